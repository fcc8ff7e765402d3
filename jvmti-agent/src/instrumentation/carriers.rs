//! Keeps handlers from running while a virtual thread changes carrier.
//!
//! The JDK runs its own Java code then, which may be woven. HotSpot hides its events during that time, and a JVMTI
//! call about a thread waits for it to end. So the JDK's methods are reported on a carrier only between the mount and
//! unmount events.
#![forbid(unsafe_code)]

use std::cell::Cell;

use jni::objects::JThread;

use super::Methods;
use crate::events::{VirtualThreadMount, VirtualThreadUnmount};
use crate::{Event, Jvmti, Result, Subscribe};

const JDK_PACKAGES: [&str; 3] = ["java.", "jdk.", "sun."];

thread_local! {
    /// Whether this OS thread runs a platform thread or a mounted virtual one, once that is known.
    static IS_SETTLED: Cell<Option<bool>> = const { Cell::new(None) };
}

pub(super) fn is_jdk_class(class: &str) -> bool {
    JDK_PACKAGES.iter().any(|package| class.starts_with(package))
}

/// Whether `methods` needs [`follow`] in this JVM.
pub(super) fn concern(jvmti: &Jvmti, methods: &Methods) -> bool {
    let start = methods.pattern().split('*').next().unwrap_or_default();
    jvmti.version() >= VirtualThreadMount::INFO.since()
        && (is_jdk_class(start) || JDK_PACKAGES.iter().any(|package| package.starts_with(start)))
}

/// Follows the mounts for good, since woven code may outlive its listeners.
pub(super) fn follow(jvmti: &Jvmti) -> Result<()> {
    jvmti.subscribe(|_: &VirtualThreadUnmount| IS_SETTLED.set(Some(false)))?.keep();
    jvmti.subscribe(|_: &VirtualThreadMount| IS_SETTLED.set(Some(true)))?.keep();
    Ok(())
}

/// Whether a method of the JDK may be reported now.
pub(super) fn is_settled(jvmti: &Jvmti, thread: &JThread<'_>) -> bool {
    IS_SETTLED.get().unwrap_or_else(|| match jvmti.object_class_name(thread).as_deref() {
        // It was mounted before the mounts were followed, or is being mounted now.
        Ok("java.lang.VirtualThread") | Err(_) => false,
        Ok(class) => {
            let is_settled = class != "jdk.internal.misc.CarrierThread";
            IS_SETTLED.set(Some(is_settled));
            is_settled
        }
    })
}

/// Whether this is a carrier with no virtual thread mounted.
pub(super) fn is_between_threads() -> bool {
    IS_SETTLED.get() == Some(false)
}
