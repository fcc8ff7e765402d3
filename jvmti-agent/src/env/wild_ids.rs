//! Tells a real method id from a wild one where the JVM cannot be asked again: for compiled code and native methods.
//!
//! HotSpot's id points to a word that points to its method. From there the way leads over the constant pool to the
//! class, whose own pool leads back. The system does each read, and so a wild pointer is only an error.

use std::sync::OnceLock;

use super::Jvmti;
use super::confirmed_ids::{confirm, is_known};
use crate::{Frame, MethodId};

/// The offsets of the way from a method to its class, and of that class's pool.
static WAY: OnceLock<Option<[usize; 4]>> = OnceLock::new();

impl Jvmti {
    /// Call this before a redefinition, on a JVM that can give a wild id.
    pub(crate) fn learn_way_to_classes(&self) {
        if WAY.get().is_none() {
            _ = WAY.set(self.way_to_classes());
        }
    }

    pub(crate) fn way_to_classes(&self) -> Option<[usize; 4]> {
        let at = |class, field| Some(self.vm_field(&[class], field)?.offset);
        let (code, pool) = (at(c"Method", c"_constMethod")?, at(c"ConstMethod", c"_constants")?);
        Some([code, pool, at(c"ConstantPool", c"_pool_holder")?, at(c"InstanceKlass", c"_constants")?])
    }

    /// As [`real_or_null`], but a method that has been named keeps its id after its class is gone.
    #[inline]
    pub(crate) fn method_off_stack(&self, method: MethodId) -> MethodId {
        if is_known(method) || self.0.methods.get(method).is_some() { method } else { real_or_null(method) }
    }
}

/// The JVM refuses null.
pub(crate) fn real_or_null(method: MethodId) -> MethodId {
    if is_known(method) {
        return method;
    }
    let Some(&Some([code, pool, holder, own_pool])) = WAY.get() else { return method };
    // A process without a free descriptor has none, and the id is then not trusted.
    let mut read = reader();
    let mut leads_back = || {
        let read = read.as_mut()?;
        let class = follow(read, method.as_raw().addr(), &[0, code, pool, holder])?;
        (follow(read, class, &[own_pool, holder])? == class).then_some(())
    };
    // A redefinition moves a pool from one class to another.
    if leads_back().or_else(&mut leads_back).is_none() {
        return MethodId::new(std::ptr::null_mut());
    }
    confirm(&[Frame::new(method, 0)]);
    method
}

/// A [`reader`].
pub(crate) type Read<'a> = &'a mut dyn FnMut(usize) -> Option<usize>;

/// Reads the word at each offset from the one before.
pub(crate) fn follow(read: Read<'_>, start: usize, way: &[usize]) -> Option<usize> {
    way.iter().try_fold(start, |at, by| read(at.wrapping_add(*by)))
}

/// Gives the word at any address that can be read. A pipe needs no permission, where `process_vm_readv` may.
#[cfg(unix)]
pub(crate) fn reader() -> Option<impl FnMut(usize) -> Option<usize>> {
    use std::io::Read;
    use std::os::fd::AsRawFd;

    unsafe extern "C" {
        fn write(file: std::ffi::c_int, bytes: *const u8, count: usize) -> isize;
    }

    let (mut output, input) = std::io::pipe().ok()?;
    Some(move |address: usize| {
        let mut word = [0; size_of::<usize>()];
        // SAFETY: the system checks the address. An aligned word is on one page, so all of it is written or none.
        let copy =
            || unsafe { write(input.as_raw_fd(), std::ptr::with_exposed_provenance(address), word.len()) };
        (address.is_multiple_of(word.len()) && copy() > 0).then_some(())?;
        output.read_exact(&mut word).ok().map(|()| usize::from_ne_bytes(word))
    })
}

#[cfg(windows)]
pub(crate) fn reader() -> Option<impl FnMut(usize) -> Option<usize>> {
    const OWN_PROCESS: isize = -1;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn ReadProcessMemory(
            process: isize,
            from: usize,
            to: *mut usize,
            count: usize,
            done: *mut usize,
        ) -> i32;
    }

    Some(|address| {
        let (mut word, mut done) = (0, 0);
        // SAFETY: the system checks the address, and there is room for a word.
        (unsafe { ReadProcessMemory(OWN_PROCESS, address, &raw mut word, size_of::<usize>(), &raw mut done) }
            != 0)
            .then_some(word)
    })
}
