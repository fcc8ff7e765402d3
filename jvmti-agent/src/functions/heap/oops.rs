//! Reads the object that a heap callback of HotSpot's is about, to which JVMTI gives only a tag.
//!
//! The tag that a callback may change is a member of a C++ object, after the object's address and its size. The
//! application is stopped, so the object stays there. A walk of the roots alone tries that out on `java.lang.Class`.

use std::ffi::{CStr, c_void};
use std::ptr;

use jni::objects::JClass;

use super::items::HeapTags;
use crate::env::Jvmti;
use crate::env::aligned_stack::AlignedStack;
use crate::env::vm_structs::read;
use crate::functions::system::environments::release;
use crate::sys::{jint, jlong};
use crate::{Capabilities, Error, Result, sys};

/// The address of HotSpot's own data for a class.
pub(super) type Klass = usize;

/// Where an object has its class, and how wide its references are.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// The base and the shift of compressed class pointers.
    compression: Option<(usize, u32)>,
    has_compact_headers: bool,
    has_compressed_oops: bool,
    /// The offset in a `Class` object of the class that it stands for.
    mirrored_at: usize,
}

/// An object's address.
#[derive(Clone, Copy)]
pub(super) struct Oop(*const u8);

impl Oop {
    /// # Safety
    /// These are the tags of the object, and not the referrer, of a running callback of a JVM that has a [`Layout`].
    /// The result is not used after that callback.
    pub(super) unsafe fn of(tags: HeapTags<'_>) -> Self {
        // SAFETY: the caller vouches for the C++ object around the tag.
        Self(unsafe { read(ptr::with_exposed_provenance(tags.address() - 16), 0) })
    }
}

impl Layout {
    pub(super) fn klass(&self, object: Oop) -> Klass {
        // SAFETY: every object begins with a header of this form.
        unsafe {
            let Some((base, shift)) = self.compression else { return read(object.0, 8) };
            let narrow = match self.has_compact_headers {
                true => read::<u32>(object.0, 4) >> 10,
                false => read(object.0, 8),
            };
            base + ((narrow as usize) << shift)
        }
    }

    /// # Safety
    /// The object has a reference at this offset.
    pub(super) unsafe fn is_null(&self, object: Oop, offset: usize) -> bool {
        // SAFETY: the caller vouches for the field. ZGC has colours in the lowest 16 bits, also of null.
        unsafe {
            match self.has_compressed_oops {
                true => read::<u32>(object.0, offset) == 0,
                false => read::<u64>(object.0, offset) >> 16 == 0,
            }
        }
    }
}

impl Jvmti {
    /// `None`, unless this HotSpot is as the file says. `class_class` is `java.lang.Class`.
    pub(super) fn object_layout(&self, class_class: &JClass<'_>) -> Result<Option<Layout>> {
        let Some(layout) = self.described_layout().filter(|_| cfg!(target_pointer_width = "64")) else {
            return Ok(None);
        };
        let found = self.read_root(layout, class_class)?;
        Ok(found.filter(|mirror| mirror.own == mirror.mirrored).map(|_| layout))
    }

    /// A primitive class gives 0. HotSpot does not report every local reference as a root, so this makes a global one.
    pub(super) fn klass_of(&self, layout: Layout, class: &JClass<'_>) -> Result<Klass> {
        // SAFETY: JNI is usable, and the references are valid. A `GlobalRef` would be deleted later, and be a root until then.
        self.with_quiet_jni(|jni| unsafe {
            let root = raw_jni!(jni, NewGlobalRef, class.as_raw());
            let klass = self.klass_of_root(layout, class);
            raw_jni!(jni, DeleteGlobalRef, root);
            klass
        })?
    }

    /// The class is the bootstrap loader's, or has a global reference.
    pub(super) fn klass_of_root(&self, layout: Layout, class: &JClass<'_>) -> Result<Klass> {
        let found = self.read_root(layout, class)?.map(|mirror| mirror.mirrored);
        found.ok_or_else(|| Error::msg("a class is missing among the heap's roots"))
    }

    fn described_layout(&self) -> Option<Layout> {
        // SAFETY: each of these flags is a `bool` that is final.
        let flag = |name: &CStr| unsafe { self.boolean_flag(name) };
        let compressed = |old: &CStr, new: &CStr| {
            let field = |name| self.vm_field(&[c"CompressedKlassPointers"], name);
            Some(field(old).or_else(|| field(new))?.address)
        };
        let (base, shift) =
            (compressed(c"_narrow_klass._base", c"_base")?, compressed(c"_narrow_klass._shift", c"_shift")?);
        let mirrored_at = self.vm_field(&[c"java_lang_Class"], c"_klass_offset")?.address;
        // SAFETY: the static fields are an address and two `int`s, which are final in the live phase.
        let (compression, mirrored_at) =
            unsafe { ((read(base, 0), read(shift, 0)), read::<u32>(mirrored_at, 0)) };
        Some(Layout {
            compression: flag(c"UseCompressedClassPointers").unwrap_or(true).then_some(compression),
            has_compact_headers: flag(c"UseCompactObjectHeaders").unwrap_or(false),
            has_compressed_oops: flag(c"UseCompressedOops")?,
            mirrored_at: mirrored_at as usize,
        })
    }

    fn read_root(&self, layout: Layout, class: &JClass<'_>) -> Result<Option<Mirror>> {
        let (side, mut search) =
            (self.side_environment(Capabilities::TAG_OBJECTS)?, Search { layout, found: None });
        let callbacks =
            sys::jvmtiHeapCallbacks { heap_reference_callback: Some(on_root), ..Default::default() };
        let (none, data) = (ptr::null_mut(), (&raw mut search).cast_const().cast());
        // SAFETY: the callback is the one for this data, and enters no object.
        let walk = |()| unsafe { call!(&side, FollowReferences, 0, none, none, &raw const callbacks, data) };
        let walked = side.set_tag(class, 1).and_then(walk);
        release(&side);
        walked.map(|()| search.found)
    }
}

/// A `Class` object.
struct Mirror {
    own: Klass,
    mirrored: Klass,
}

struct Search {
    layout: Layout,
    found: Option<Mirror>,
}

unsafe extern "system" fn on_root(
    _: sys::jvmtiHeapReferenceKind,
    _: *const sys::jvmtiHeapReferenceInfo,
    class_tag: jlong,
    _: jlong,
    size: jlong,
    tag: *mut jlong,
    _: *mut jlong,
    _: jint,
    data: *mut c_void,
) -> jint {
    let _aligned = AlignedStack::HERE;
    // SAFETY: these are HotSpot's arguments in the walk of `read_root`, whose caller waits. The tag is on the JVM's
    // stack, so its neighbours can be read, and they show whether the address is before them.
    unsafe {
        if *tag == 0 {
            return 0;
        }
        if (*tag.sub(1), *tag.add(1)) == (size, class_tag) {
            let (search, mirror) = (&mut *data.cast::<Search>(), Oop::of(HeapTags::new(tag, class_tag)));
            let mirrored = read(mirror.0, search.layout.mirrored_at);
            search.found = Some(Mirror { own: search.layout.klass(mirror), mirrored });
        }
    }
    sys::JVMTI_VISIT_ABORT
}
