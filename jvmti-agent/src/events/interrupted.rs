//! The work of HotSpot's that an event may have interrupted, and that Java would disturb.

use std::any::Any;

use jni::objects::{JClass, JThread};
use jvmti_classfile::may_link_class;

use super::SampledObjectAlloc;
use crate::env::Jvmti;
use crate::env::java_bar::{FindWork, JavaBar};
use crate::env::memory::view;
use crate::{EventId, VmKind, sys};

/// These allocate an array where a class could otherwise be linked: in native code, or by an intrinsic's call.
const ARRAY_MAKERS: [&str; 3] =
    ["java.lang.Object.clone", "java.lang.reflect.Array.", "java.util.Arrays.copyOf"];

pub(super) const fn may_interrupt(event: EventId) -> bool {
    use EventId as E;
    matches!(
        event,
        E::SAMPLED_OBJECT_ALLOC
            | E::RESOURCE_EXHAUSTED
            | E::MONITOR_CONTENDED_ENTER
            | E::MONITOR_CONTENDED_ENTERED
    )
}

/// # Safety
/// The result does not outlive the event.
#[inline(always)]
pub(super) unsafe fn bar_java(jvmti: &Jvmti, id: EventId, event: &dyn Any) -> Option<JavaBar> {
    let (find, subject): (FindWork, _) = match event.downcast_ref::<SampledObjectAlloc>() {
        Some(sample) => (in_allocation, sample.class().as_raw()),
        None if id == EventId::RESOURCE_EXHAUSTED => (in_deoptimization, std::ptr::null_mut()),
        None => (in_wait, std::ptr::null_mut()),
    };
    // SAFETY: the class is the event's.
    (jvmti.vm_kind() == VmKind::HotSpot).then(|| unsafe { JavaBar::new(find, subject) })
}

/// It allocates the objects that compiled code did without. The thread keeps that code, and an exception that is on its
/// way, where Java would overwrite both.
///
/// # Safety
/// `jni` is the current thread's.
unsafe fn in_deoptimization(jvmti: &Jvmti, jni: *mut sys::JNIEnv, _: sys::jobject) -> Option<&'static str> {
    // SAFETY: there the `JNIEnv` is a member of the thread, and the next is `_deopt_mark`, which only it writes.
    (jvmti.version().jdk() <= 25 && unsafe { jni.add(1).cast::<usize>().read() } != 0)
        .then_some("deoptimizes")
}

/// A class's code has been rewritten, and not marked as that, when it gets the `Object[]` for its constants. From JDK 23
/// on, an array class is not listed yet when it gets its `Class`. Java that needed either would make it again.
///
/// # Safety
/// `jni` is the current thread's, and `class` is that of the new object.
unsafe fn in_allocation(jvmti: &Jvmti, jni: *mut sys::JNIEnv, class: sys::jobject) -> Option<&'static str> {
    // SAFETY: the caller vouches for both.
    let (work, class): (_, &JClass<'_>) = unsafe { (in_deoptimization(jvmti, jni, class), view(&class)) };
    let top = || {
        let frame = jvmti.frame(&JThread::null(), 0).ok()?;
        Some((frame, jvmti.method_name(frame.method()).ok()?))
    };
    work.or_else(|| match jvmti.raw_class_signature(class).ok()?.to_bytes() {
        b"[Ljava/lang/Object;" => {
            let is_own = top().is_some_and(|(frame, name)| {
                let (name, code) = (name.to_string(), || jvmti.bytecodes(frame.method()).ok());
                let opcode = usize::try_from(frame.location()).ok().and_then(|at| code()?.get(at).copied());
                ARRAY_MAKERS.iter().any(|maker| name.starts_with(maker))
                    || opcode.is_some_and(|it| !may_link_class(it))
            });
            (!is_own).then_some("may be linking a class")
        }
        b"Ljava/lang/Class;" if jvmti.version().jdk() >= 23 => {
            let is_defined = top().is_some_and(|(_, name)| name.name().starts_with("defineClass"));
            (!is_defined).then_some("may be making an array class")
        }
        _ => None,
    })
}

/// A wait that has timed out enters its monitor as any thread does. Java that waited now would take over the locks that
/// the JVM has put off restoring for it.
fn in_wait(jvmti: &Jvmti, _: *mut sys::JNIEnv, _: sys::jobject) -> Option<&'static str> {
    let frame = (jvmti.version().jdk() >= 16).then(|| jvmti.frame(&JThread::null(), 0).ok())??;
    let name = jvmti.method_name(frame.method()).ok()?;
    (name.class() == "java.lang.Object" && name.name().starts_with("wait")).then_some("ends a wait")
}
