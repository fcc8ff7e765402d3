//! The work of HotSpot's that an event may have interrupted, and that Java would disturb.

use std::any::Any;
use std::sync::OnceLock;

use jni::objects::{JClass, JThread};
use jvmti_classfile::{INVOKESTATIC, may_make_array};

use super::{ResourceExhausted, SampledObjectAlloc};
use crate::env::Jvmti;
use crate::env::java_bar::{FindWork, JavaBar};
use crate::env::memory::view;
use crate::env::thread_flags::ThreadFlag;
use crate::{EventId, VmKind, sys};

/// These allocate an array where a class could otherwise be linked: in native code, or by a static intrinsic's call.
const ARRAY_MAKERS: [&str; 8] = [
    "java.lang.Object.clone",
    "java.lang.Throwable.fillInStackTrace",
    "java.lang.reflect.Array.multiNewArray",
    "java.lang.reflect.Array.new",
    "java.util.ArrayList.<init>",
    "java.util.ArrayList.toArray",
    "java.util.Arrays$ArrayList.toArray",
    "java.util.Arrays.copyOf",
];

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
    (jvmti.vm_kind() == VmKind::HotSpot).then_some(())?;
    let (find, subject): (FindWork, _) = match event.downcast_ref::<SampledObjectAlloc>() {
        Some(sample) => {
            _ = jvmti.note_if_clone(sample.thread(), sample.object());
            let is_nested = ThreadFlag::OwnJni.is_current();
            (if is_nested { in_allocation::<true> } else { in_allocation::<false> }, sample.class().as_raw())
        }
        None if event.downcast_ref().is_some_and(is_metaspace) => (in_profiling, std::ptr::null_mut()),
        None if id == EventId::RESOURCE_EXHAUSTED => (in_deoptimization, std::ptr::null_mut()),
        None => (in_wait, std::ptr::null_mut()),
    };
    // SAFETY: the class is the event's.
    Some(unsafe { JavaBar::new(find, subject) })
}

fn is_metaspace(event: &ResourceExhausted) -> bool {
    !event.is_heap() && !event.is_threads()
}

/// Before JDK 21 it holds a lock while it makes a method's profile, which any Java that gets hot needs too. A native
/// method, as defines a class, has no profile.
///
/// # Safety
/// `jni` is the current thread's.
unsafe fn in_profiling(jvmti: &Jvmti, jni: *mut sys::JNIEnv, none: sys::jobject) -> Option<&'static str> {
    let is_in_java = || jvmti.frame(&JThread::null(), 0).is_ok_and(|frame| frame.location() >= 0);
    // SAFETY: the caller vouches for `jni`.
    unsafe { in_deoptimization(jvmti, jni, none) }.or_else(|| {
        (jvmti.version().jdk() < 21 && is_in_java()).then_some("may be making a method's profile")
    })
}

/// Whether a clone's header is reset after its event, which loses a monitor that Java has given it.
fn resets_clones(jvmti: &Jvmti) -> bool {
    static HAS_MONITOR_TABLE: OnceLock<bool> = OnceLock::new();

    // SAFETY: the flag is a `bool` that is final.
    let find = || unsafe { jvmti.boolean_flag(c"UseObjectMonitorTable") } == Some(true);
    jvmti.version().jdk() < 15 || *HAS_MONITOR_TABLE.get_or_init(find)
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
/// In an event that `with_jni` has caused, the innermost frame may be that of the outer event, and explains nothing.
///
/// # Safety
/// `jni` is the current thread's, and `class` is that of the new object.
unsafe fn in_allocation<const IS_NESTED: bool>(
    jvmti: &Jvmti,
    jni: *mut sys::JNIEnv,
    class: sys::jobject,
) -> Option<&'static str> {
    // SAFETY: the caller vouches for both.
    let (work, class): (_, &JClass<'_>) = unsafe { (in_deoptimization(jvmti, jni, class), view(&class)) };
    let top = || jvmti.frame(&JThread::null(), 0).ok();
    if resets_clones(jvmti) && top().is_some_and(|frame| jvmti.is_cloning(frame)) {
        return Some("has yet to fill a clone");
    }
    let cause = || {
        top().filter(|_| !IS_NESTED).and_then(|frame| Some((frame, jvmti.method_name(frame.method()).ok()?)))
    };
    work.or_else(|| match jvmti.raw_class_signature(class).ok()?.to_bytes() {
        b"[Ljava/lang/Object;" => {
            let is_own = cause().is_some_and(|(frame, name)| {
                let (name, code) = (name.to_string(), || jvmti.bytecodes(frame.method()).ok());
                let is_maker = ARRAY_MAKERS.iter().any(|maker| name.starts_with(maker));
                let opcode = usize::try_from(frame.location()).ok().and_then(|at| code()?.get(at).copied());
                opcode.is_some_and(may_make_array) || (is_maker && opcode.is_none_or(|it| it == INVOKESTATIC))
            });
            (!is_own).then_some("may be linking a class")
        }
        b"Ljava/lang/Class;" if jvmti.version().jdk() >= 23 => {
            let is_defined = cause().is_some_and(|(_, name)| name.name().starts_with("defineClass"));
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
