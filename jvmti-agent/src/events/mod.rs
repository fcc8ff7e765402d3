//! One type for each event. A handler borrows it, and its arguments are its methods.
//!
//! Most are the JVM's own. [`VmLive`], [`Reattach`], [`Detach`], [`AgentUnload`] and [`ProcessExit`] follow the agent's life, and [`MethodEntered`]
//! and its kin come from [instrumentation](crate::instrumentation).
//!
//! An argument that can be null is an `Option`, and a `jvalue` is a `JValue`. An out-parameter is a setter, such as
//! `set_class_data`, and the next handler sees what the one before it left. `{event:?}` prints the arguments with
//! their names.

mod compiled;
mod interrupted;
mod life;
mod outputs;
pub(crate) mod sampled;
mod show;
mod values;

use std::any::Any;
use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use jni::Env;
use jni::objects::{JClass, JClassLoader, JObject, JThread, JThrowable};
use jni::strings::JNIStr;

use crate::EventMask;
use crate::env::java_bar::JavaBar;
use crate::env::memory::view;
use crate::env::thread_flags::{FlagGuard, ThreadFlag, defers_stop, enter_event};

pub use self::compiled::{AddressLocation, InlineRecord};
pub use self::life::{AgentUnload, Detach, ProcessExit, Reattach, VmLive};
use self::outputs::Outputs;
pub use self::sampled::{SampleFailure, StackSampled};
use self::sealed::{Sealed, TakesParameters, View};
use self::show::Shown;
use crate::env::memory::slice;
use crate::functions::classes::pins::Pin;
pub use crate::instrumentation::hooks::events::{
    ExceptionCaught, FieldRead, FieldWritten, LineReached, LocationMoved, MethodEntered, MethodExited,
    MethodUnwound,
};
use crate::{EventId, EventInfo, FieldId, Jvmti, MethodId, RestrictedJvmti, Result, VmKind, sys};
use jvmti_core::{EventCallbacks, JvmEvent, RawEvent, raw};

/// Something that a handler can be written for.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an event",
    label = "a handler's parameter selects its event",
    note = "use one of the types in `jvmti_agent::events`, such as `&VmInit` or `&ClassPrepare`"
)]
pub trait Event: Sealed + fmt::Debug + 'static {
    /// The facts about the event.
    const INFO: &'static EventInfo;

    /// The event's number.
    const ID: EventId = Self::INFO.id();
}

pub(crate) mod sealed {
    /// Implemented for nothing: an event's `JNIEnv` and references belong to one thread.
    #[diagnostic::on_unimplemented(
        message = "an event cannot be sent to another thread",
        label = "valid only on the thread of its callback",
        note = "send what you need from it: names, ids, or a global reference made in `with_jni`"
    )]
    pub trait LeavesItsThread {}

    /// Implemented for nothing. It gives `with_jni` a plain error where there is no JNI.
    #[diagnostic::on_unimplemented(
        message = "JNI cannot be used in this event",
        label = "the JVM sends it on a thread, or at a moment, at which no Java may run",
        note = "send what you need to a thread from `Jvmti::spawn_thread`, and call `with_jni` there"
    )]
    pub trait HasJni {}

    /// An event whose handlers may take Java's values as further parameters.
    #[diagnostic::on_unimplemented(
        message = "a handler of `{Self}` takes no further parameters",
        label = "the event's arguments are its methods"
    )]
    pub trait TakesParameters {
        /// Whether they are locals, and not arguments.
        const IS_BY_NAME: bool;
    }

    /// An event that the JVM sends, as a handler borrows it.
    pub trait View: super::Event + Sized {
        /// The callback's arguments after the environment.
        type Args: Copy;

        /// Wraps the arguments, unless one that the spec promises is null.
        ///
        /// # Safety
        /// `args` are those of a callback that is running on this thread. The event is dropped before that callback
        /// returns, and before `jvmti` is.
        unsafe fn receive(jvmti: &crate::Jvmti, args: Self::Args) -> Option<Self>;
    }

    /// The steps of a delivery.
    pub trait Sealed {
        /// The event's thread, or null.
        fn raw_thread(&self) -> crate::sys::jthread {
            std::ptr::null_mut()
        }

        /// The event's `JNIEnv`, or null.
        fn raw_jni(&self) -> *mut crate::sys::JNIEnv {
            std::ptr::null_mut()
        }

        /// Lends the event as one handler gets it, with that handler's `jvmti`.
        #[inline(always)]
        fn for_handler<R>(&self, _jvmti: &crate::Jvmti, f: impl FnOnce(&Self) -> R) -> R {
            f(self)
        }

        /// Keeps or drops what the last handler set.
        fn commit(&self, _keep: bool) {}

        /// Hands what was kept to the JVM.
        fn finish(&self) -> crate::Result<()> {
            Ok(())
        }
    }
}

/// Gives a type a `with_jni` that cannot be called.
macro_rules! without_jni {
    ($ty:ident) => {
        impl $ty {
            #[doc(hidden)]
            pub fn with_jni<T: sealed::HasJni>(
                &self,
                _: impl for<'f> FnOnce(&mut Env<'f>) -> Result<T>,
            ) -> Result<T> {
                unreachable!("nothing implements the bound")
            }
        }
    };
}

without_jni!(AgentUnload);
without_jni!(ProcessExit);
without_jni!(RestrictedJvmti);

jvmti_macros::event_types!();
jvmti_macros::synthetic_events!();

impl ResourceExhausted {
    /// Whether the JVM throws `OutOfMemoryError` after the event.
    pub fn throws_out_of_memory(&self) -> bool {
        self.flags() & sys::JVMTI_RESOURCE_EXHAUSTED_OOM_ERROR != 0
    }

    /// Whether the Java heap is what ran out.
    pub fn is_heap(&self) -> bool {
        self.flags() & sys::JVMTI_RESOURCE_EXHAUSTED_JAVA_HEAP != 0
    }

    /// Whether a thread could not be created.
    pub fn is_threads(&self) -> bool {
        self.flags() & sys::JVMTI_RESOURCE_EXHAUSTED_THREADS != 0
    }
}

/// Whether `E` comes from inside one of our calls that a handler must not interrupt.
#[inline(always)]
pub(crate) fn is_withheld<E: Event>() -> bool {
    matches!(E::ID, EventId::SAMPLED_OBJECT_ALLOC | EventId::RESOURCE_EXHAUSTED)
        && ThreadFlag::Allocating.is_current()
}

/// Marks the thread with what it may do during `E`.
#[inline(always)]
pub(crate) fn enter<E: Event>(jvmti: &Jvmti, event: &E, is_slow: bool) -> Option<FlagGuard> {
    let defers_stop = defers_stop(E::ID) || (is_slow && is_unwinding(event));
    let flag = match (E::INFO.is_restricted(), E::INFO.has_jni()) {
        (true, _) => Some(ThreadFlag::Restricted),
        (false, false) => Some(ThreadFlag::NoJni),
        (false, true) if const { is_for_field(E::ID) } && is_slow && may_be_agents_use(jvmti, event) => None,
        (false, true) if is_slow && EventMask::RETURNS_TO_FRAME.contains(E::ID) => {
            Some(ThreadFlag::Executing)
        }
        (false, true) if E::ID == EventId::VIRTUAL_THREAD_UNMOUNT => Some(ThreadFlag::Unmounting),
        (false, true) if E::ID == EventId::MONITOR_WAITED => Some(ThreadFlag::Waking),
        (false, true) if const { is_contention(E::ID) } && is_for_collection(jvmti, event) => {
            Some(ThreadFlag::Collecting)
        }
        (false, true) if const { may_be_loading(E::ID) } => Some(ThreadFlag::Loading),
        (false, true) if E::ID == EventId::CLASS_PREPARE => Some(ThreadFlag::Linking),
        // Inside another event's `with_jni`, these take the slow path.
        (false, true) if !is_slow && !defers_stop && EventMask::SUPPRESSED_ON_REENTRY.contains(E::ID) => {
            return None;
        }
        (false, true) => None,
    };
    let guard = enter_event(flag, defers_stop);
    if E::ID == EventId::RESOURCE_EXHAUSTED {
        ThreadFlag::Exhausted.enter_for_event();
    }
    Some(guard)
}

/// After an exception from that event, HotSpot unwinds the frame anew and sends it again.
fn is_unwinding(event: &dyn Any) -> bool {
    event.downcast_ref().is_some_and(MethodExit::was_popped_by_exception)
}

/// Guards what HotSpot is in the middle of during `E`: a class stays as it is while a redefinition would miss one of its
/// methods, and Java is barred from work that it would disturb.
///
/// Only an agent that has such an event links the destructors.
pub(crate) struct WorkGuard<'a, E: Event> {
    pin: ManuallyDrop<Option<Pin<'a>>>,
    bar: ManuallyDrop<Option<JavaBar>>,
    event: PhantomData<&'a E>,
}

impl<'a, E: Event> WorkGuard<'a, E> {
    const PINS: bool = matches!(E::ID, EventId::NATIVE_METHOD_BIND | EventId::SAMPLED_OBJECT_ALLOC);
    const BARS: bool = interrupted::may_interrupt(E::ID);

    #[inline(always)]
    pub(crate) fn new(jvmti: &'a Jvmti, event: &'a E) -> Self {
        let pin = if Self::PINS { pin_class(jvmti, event) } else { None };
        // SAFETY: the guard borrows the event.
        let bar = if Self::BARS { unsafe { interrupted::bar_java(jvmti, E::ID, event) } } else { None };
        Self { pin: ManuallyDrop::new(pin), bar: ManuallyDrop::new(bar), event: PhantomData }
    }
}

impl<E: Event> Drop for WorkGuard<'_, E> {
    #[inline(always)]
    fn drop(&mut self) {
        if Self::BARS {
            *self.bar = None;
        }
        if Self::PINS {
            *self.pin = None;
        }
    }
}

#[inline(always)]
fn pin_class<'a>(jvmti: &'a Jvmti, event: &dyn Any) -> Option<Pin<'a>> {
    match (event.downcast_ref::<NativeMethodBind>(), event.downcast_ref::<SampledObjectAlloc>()) {
        (Some(bind), _) => jvmti.pin_for_binding(bind.method()),
        (_, Some(allocation)) if jvmti.version().jdk() >= 23 => jvmti.pin_for_array_class(allocation.class()),
        _ => None,
    }
}

const fn is_for_field(event: EventId) -> bool {
    matches!(event, EventId::FIELD_ACCESS | EventId::FIELD_MODIFICATION)
}

/// Then the JVM does not go straight back to the innermost frame.
fn may_be_agents_use(jvmti: &Jvmti, event: &dyn Any) -> bool {
    let read = event.downcast_ref().map(|event: &FieldAccess| (event.field_class(), event.field()));
    let written =
        || event.downcast_ref().map(|event: &FieldModification| (event.field_class(), event.field()));
    read.or_else(written).is_some_and(|(class, field)| jvmti.may_be_agents_use(class, field))
}

const fn is_contention(event: EventId) -> bool {
    matches!(event, EventId::MONITOR_CONTENDED_ENTER | EventId::MONITOR_CONTENDED_ENTERED)
}

/// JDK 8 waits for this Java lock between giving up a thread's allocation buffer and installing the next. A buffer
/// that a handler took meanwhile would be forgotten, and leave a hole that no collection or walk can get past.
fn is_for_collection(jvmti: &Jvmti, event: &dyn Any) -> bool {
    let entering = event.downcast_ref().map(MonitorContendedEnter::object);
    let monitor = entering.or_else(|| event.downcast_ref().map(MonitorContendedEntered::object));
    let is_the_lock = |name: String| name == "java.lang.ref.Reference$Lock";
    jvmti.version().jdk() < 9
        && jvmti.vm_kind() == VmKind::HotSpot
        && monitor.is_some_and(|monitor| jvmti.object_class_name(monitor).is_ok_and(is_the_lock))
}

/// Loading a class allocates, and may run out of memory.
const fn may_be_loading(event: EventId) -> bool {
    use EventId as E;
    matches!(
        event,
        E::CLASS_FILE_LOAD_HOOK
            | E::CLASS_LOAD
            | E::SAMPLED_OBJECT_ALLOC
            | E::VM_OBJECT_ALLOC
            | E::RESOURCE_EXHAUSTED
    )
}
