//! How much of the current thread's stack is left.

use std::ops::Range;

use crate::{Error, Result};

/// HotSpot keeps this many pages at the end of a stack for noticing an overflow.
const GUARD_PAGES: usize = 4;
/// It enters no Java method with less than this above those pages.
const SHADOW: usize = 80 << 10;
/// For the frames between the check and the deepest Java method that attaching or a class look-up calls.
const FRAMES: usize = 24 << 10;

/// Whether a handler must be left out. Next to a Java overflow, HotSpot on Windows leaves native code less than a
/// handler may count on, and the process ends if that is used up. Elsewhere it leaves enough.
#[inline(always)]
pub(crate) fn is_too_deep() -> bool {
    const HANDLER: usize = 56 << 10;
    cfg!(windows) && stack_left().flatten().is_some_and(|left| left < GUARD_PAGES * page_size() + HANDLER)
}

/// `None` where the system does not tell, and `Some(None)` on another stack than the thread's own.
#[inline(always)]
fn stack_left() -> Option<Option<usize>> {
    let stack = stack()?;
    let here = std::ptr::from_ref(&stack).addr();
    Some(stack.contains(&here).then(|| here - stack.start))
}

/// Refuses `what` if the JVM could not run a few Java methods from here. It passes where the system does not tell.
pub(crate) fn check_stack(what: &str, advice: &str) -> Result<()> {
    // On a coroutine's stack, the JVM would look for its guard pages in the wrong place.
    let Some(left) = stack_left().map(Option::unwrap_or_default) else { return Ok(()) };
    let needed = GUARD_PAGES * page_size() + SHADOW + FRAMES;
    if left >= needed {
        return Ok(());
    }
    Err(Error::msg(format_args!(
        "{what}: it has {} KiB of stack left and needs {}; {advice}",
        left >> 10,
        needed >> 10
    )))
}

#[cfg(unix)]
fn page_size() -> usize {
    unsafe extern "C" {
        safe fn getpagesize() -> std::ffi::c_int;
    }

    getpagesize() as usize
}

#[cfg(windows)]
fn page_size() -> usize {
    4 << 10
}

#[cfg(target_os = "linux")]
fn stack() -> Option<Range<usize>> {
    use std::ffi::c_int;

    /// Larger than any C library's `pthread_attr_t`.
    type Attributes = [u64; 16];

    unsafe extern "C" {
        safe fn pthread_self() -> usize;
        fn pthread_getattr_np(thread: usize, attributes: *mut Attributes) -> c_int;
        fn pthread_attr_getstack(attributes: *const Attributes, low: *mut usize, size: *mut usize) -> c_int;
        fn pthread_attr_destroy(attributes: *mut Attributes) -> c_int;
    }

    let (mut attributes, mut low, mut size) = ([0; 16], 0, 0);
    // SAFETY: the attributes are read and destroyed only once they are filled in.
    unsafe {
        if pthread_getattr_np(pthread_self(), &raw mut attributes) != 0 {
            return None;
        }
        let status = pthread_attr_getstack(&raw const attributes, &raw mut low, &raw mut size);
        pthread_attr_destroy(&raw mut attributes);
        (status == 0).then_some(low..low + size)
    }
}

#[cfg(target_vendor = "apple")]
fn stack() -> Option<Range<usize>> {
    unsafe extern "C" {
        safe fn pthread_self() -> usize;
        fn pthread_get_stackaddr_np(thread: usize) -> usize;
        fn pthread_get_stacksize_np(thread: usize) -> usize;
    }

    // SAFETY: the thread is the current one.
    let (high, size) =
        unsafe { (pthread_get_stackaddr_np(pthread_self()), pthread_get_stacksize_np(pthread_self())) };
    Some(high.checked_sub(size)?..high)
}

#[cfg(windows)]
fn stack() -> Option<Range<usize>> {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetCurrentThreadStackLimits(low: *mut usize, high: *mut usize);
    }

    let (mut low, mut high) = (0, 0);
    // SAFETY: both are places for a result.
    unsafe { GetCurrentThreadStackLimits(&raw mut low, &raw mut high) };
    Some(low..high)
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple", windows)))]
fn stack() -> Option<Range<usize>> {
    None
}
