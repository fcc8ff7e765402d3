//! Keeps a class's original bytes through a redefinition that fails on JDK 8.
//!
//! HotSpot saves them when an agent first changes the class, and shares them with each new version. If JDK 8 gives a
//! version up late in parsing, as on a full heap, a later collection frees them while the class still points to them.

use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

use jni::objects::JClass;

use crate::env::Jvmti;
use crate::env::wild_ids::reader;
use crate::{Context, Error, ErrorCode, Phase, Result, VmKind, sys};

/// What such a failure is reported as.
const LATE_FAILURES: [ErrorCode; 3] =
    [ErrorCode::OUT_OF_MEMORY, ErrorCode::FAILS_VERIFICATION, ErrorCode::INTERNAL];

/// Only a collection makes one fail.
const ATTEMPTS: usize = 100;

/// A copy of one class's saved bytes, which begin with their length.
struct Spare<'a> {
    field: &'a AtomicPtr<u8>,
    original: *mut u8,
    copy: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Offsets {
    /// In a `Class` object, of the pointer to HotSpot's class.
    class: usize,
    /// In that, of the pointer back, and of the one to the bytes.
    mirror: usize,
    bytes: usize,
}

impl Jvmti {
    /// Runs a redefinition of `classes`, which are global references to modifiable classes.
    pub(super) fn keeping_cached_bytes(
        &self,
        classes: &[&JClass<'_>],
        redefine: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        static OFFSETS: OnceLock<Option<Offsets>> = OnceLock::new();

        if self.vm_kind() != VmKind::HotSpot || self.version().jdk() > 8 || self.phase()? != Phase::LIVE {
            return redefine();
        }
        let offsets = OFFSETS.get().copied().unwrap_or_else(|| self.cached_bytes_offsets());
        let Some(offsets) = *OFFSETS.get_or_init(|| offsets) else { return redefine() };
        let (mut read, mut spares) = (reader().context("cannot open a pipe")?, Vec::new());
        for class in classes {
            let address = self.hotspot_class(class, offsets, &mut read)?;
            // SAFETY: a modifiable class is an `InstanceKlass`, which stays while its object is held. The field is null,
            // or points to a length and that many bytes, which a redefinition leaves as they are.
            unsafe {
                let field =
                    AtomicPtr::<u8>::from_ptr(ptr::with_exposed_provenance_mut(address + offsets.bytes));
                let original = field.load(SeqCst);
                spares.extend(original.cast::<sys::jint>().as_ref().map(|&length| {
                    let copy = std::slice::from_raw_parts(original, size_of_val(&length) + length as usize);
                    Spare { field, original, copy: copy.to_vec() }
                }));
            }
        }
        drop(read);
        // The JVM does not say which class has failed, so the old bytes of the others are lost memory.
        redefine().inspect_err(|error| {
            if error.code().is_some_and(|code| LATE_FAILURES.contains(&code)) {
                spares.iter().for_each(|spare| self.put_in_place(spare));
            }
        })
    }

    fn cached_bytes_offsets(&self) -> Option<Offsets> {
        let at = |class, field| Some(self.vm_field(&[class], field)?.offset);
        let class = self.class_pointer_offset()? as usize;
        // HotSpot does not describe the field. It is the second of two between fields that it does describe.
        let bytes = at(c"InstanceKlass", c"_breakpoints")? + 2 * size_of::<usize>();
        (at(c"InstanceKlass", c"_idnum_allocated_count")? == bytes + size_of::<usize>()).then_some(Offsets {
            class,
            mirror: at(c"Klass", c"_java_mirror")?,
            bytes,
        })
    }

    /// Runs no Java, for which there may be no heap or stack. A collection can move the object meanwhile, so a result
    /// must lead back to it, and come again after a call that waits for the pause.
    fn hotspot_class(
        &self,
        class: &JClass<'_>,
        offsets: Offsets,
        read: &mut impl FnMut(usize) -> Option<usize>,
    ) -> Result<usize> {
        let mut follow = || {
            let object = read(class.as_raw().addr())?;
            let address = read(object.wrapping_add(offsets.class))?;
            (read(address.wrapping_add(offsets.mirror))? == object).then_some(address)
        };
        for _ in 0..ATTEMPTS {
            let first = follow();
            self.class_status(class)?;
            if let Some(address) = first.filter(|_| first == follow()) {
                return Ok(address);
            }
        }
        Err(Error::msg("cannot find HotSpot's data for a class"))
    }

    fn put_in_place(&self, Spare { field, original, copy }: &Spare<'_>) {
        // SAFETY: the new memory has the copy's size, and is from the allocator to which HotSpot gives the field back.
        unsafe {
            let Ok(own) = get!(self, Allocate, copy.len() as sys::jlong) else { return };
            own.copy_from_nonoverlapping(copy.as_ptr(), copy.len());
            if field.compare_exchange(*original, own, SeqCst, SeqCst).is_err() {
                _ = call!(self, Deallocate, own);
            }
        }
    }
}
