//! Instrumentation's events, as handlers get them.

use std::fmt;
use std::time::Duration;

use jni::JValue;
use jni::objects::{JObject, JThread, JThrowable};
use jvmti_core::instrumentation::{Activation, FieldRef, Happening};

use super::call::{Hook, Runner, THIS_NOT_KEPT};
use crate::events::sealed::Sealed;
use crate::instrumentation::{Call, Methods};
use crate::listener::delivery::Path;
use crate::listener::instance::Instance;
use crate::{Error, EventId, Frame, Jvmti, Listener, MethodName, Result};

/// The borrows of one notification, without their lifetimes: an event's type has none.
pub(super) struct Borrowed {
    jvmti: *const Jvmti,
    call: *const Call<'static>,
    happening: *const Happening<'static>,
    methods: *const Methods,
}

impl Borrowed {
    #[inline]
    pub(super) fn call(&self) -> &Call<'_> {
        // SAFETY: only `deliver` makes a `Borrowed`, and drops it before the borrow that it was made from ends.
        unsafe { &*self.call.cast() }
    }

    /// What the handler has asked for.
    #[inline]
    pub(super) fn methods(&self) -> &Methods {
        // SAFETY: as above.
        unsafe { &*self.methods }
    }

    #[inline]
    fn happening(&self) -> Happening<'_> {
        // SAFETY: as above.
        unsafe { *self.happening.cast() }
    }
}

const fn is_end(event: EventId) -> bool {
    matches!(event, EventId::METHOD_EXITED | EventId::METHOD_UNWOUND)
}

const fn has_this_on_request(event: EventId) -> bool {
    is_end(event) || matches!(event, EventId::LINE_REACHED)
}

macro_rules! events {
    ($($doc:literal $event:ident $id:ident $variant:ident;)*) => {
        $(
            #[doc = $doc]
            ///
            /// It comes for the methods that `#[jvmti_event(methods = "..")]` or `subscribe_methods` selects.
            pub struct $event(pub(super) Borrowed);

            impl Sealed for $event {
                #[inline(always)]
                fn raw_jni(&self) -> *mut crate::sys::JNIEnv {
                    let Some(Hook { runner: Runner::Jvm(jni), .. }) = self.0.call().hook else { return std::ptr::null_mut() };
                    *jni
                }

                #[inline(always)]
                fn commit(&self, keep: bool) {
                    if let Some(changes) = self.0.call().hook.and_then(|hook| hook.changes) {
                        changes.commit(keep);
                    }
                }
            }

            impl $event {
                /// The running method.
                #[inline]
                pub fn method(&self) -> &MethodName {
                    self.0.call().method
                }

                /// The method's id and the bytecode index, which at the stubs level counts the woven code too.
                pub fn frame(&self) -> Result<Frame> {
                    self.0.call().frame()
                }

                /// The current thread.
                #[inline]
                pub fn thread(&self) -> &JThread<'_> {
                    self.0.call().thread()
                }

                /// The method's `this`, or `None` in a static method. A constructor has one only in `MethodExited`.
                ///
                /// At a line and at the end of a call, it is an error without [`Methods::with_this`].
                pub fn this(&self) -> Result<Option<&JObject<'_>>> {
                    if has_this_on_request(EventId::$id) && !self.0.methods().keeps_this {
                        return Err(Error::msg(THIS_NOT_KEPT));
                    }
                    self.0.call().this()
                }

                /// The agent's JVMTI environment.
                #[inline]
                pub fn jvmti(&self) -> &Jvmti {
                    // SAFETY: as in `Borrowed::call`.
                    unsafe { &*self.0.jvmti }
                }

                /// Runs `f` with JNI, by the rules of [`Jvmti::with_jni`].
                pub fn with_jni<T>(&self, f: impl for<'f> FnOnce(&mut jni::Env<'f>) -> Result<T>) -> Result<T> {
                    self.jvmti().with_jni(f)
                }
            }

            impl fmt::Debug for $event {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    f.debug_struct(stringify!($event)).field("method", self.method()).finish_non_exhaustive()
                }
            }
        )*

        /// Gives a notification to the one handler at `index`, unless it ends a call that was shorter than its minimum.
        #[inline(always)]
        pub(crate) fn deliver<L: Listener>(
            instance: &Instance<L>,
            (index, path): (usize, fn(usize) -> Path),
            methods: &Methods,
            call: &Call<'_>,
            happening: &Happening<'_>,
        ) {
            let jvmti = instance.handlers.jvmti_of(index);
            let borrowed = Borrowed { jvmti, call: std::ptr::from_ref(call).cast(),
                happening: std::ptr::from_ref(happening).cast(),
                methods,
            };
            $(
                if const { L::PLAN.handles(EventId::$id) } && happening.kind() == EventId::$id {
                    if !is_end(EventId::$id) || call.timing.elapsed >= methods.min_duration {
                        // Only the fallible path returns an error.
                        let _ = instance.deliver(&$event(borrowed), path(index));
                    }
                    return;
                }
            )*
        }
    };
}

jvmti_core::for_each_kind!(events);

/// An accessor for a part of the happening, whose variant `deliver` has matched with the event's type.
macro_rules! part {
    ($(#[$doc:meta])* $event:ident.$name:ident -> $ty:ty = $pattern:pat => $value:expr) => {
        impl $event {
            $(#[$doc])*
            #[inline]
            pub fn $name(&self) -> $ty {
                let $pattern = self.0.happening() else { unreachable!("an event is made from its own kind") };
                $value
            }
        }
    };
}

part! {
    /// What the method returns.
    MethodExited.return_value -> JValue<'_> = Happening::Exited(value) => value
}
part! {
    /// The exception. It is `None` where it could not be seen: see [constructors](crate::instrumentation#constructors).
    MethodUnwound.exception -> Option<&JThrowable<'_>> = Happening::Unwound(exception) => exception
}
part! {
    /// The field.
    FieldRead.field -> FieldRef<'_> = Happening::FieldRead(field) => field
}
part! {
    /// The field.
    FieldWritten.field -> FieldRef<'_> = Happening::FieldWritten(field, _) => field
}
part! {
    /// The value that is about to be stored.
    FieldWritten.new_value -> JValue<'_> = Happening::FieldWritten(_, value) => value
}
part! {
    /// The exception.
    ExceptionCaught.exception -> &JThrowable<'_> = Happening::Caught(exception) => exception
}

part! {
    /// The line's number.
    LineReached.line -> u32 = Happening::Line(line) => line
}

impl ExceptionCaught {
    /// Where the exception was last thrown: a `finally` block on the way throws it again.
    ///
    /// It is `None` if that was before the handler was subscribed, or if other Java code has thrown since.
    pub fn throw_frame(&self) -> Option<Frame> {
        self.0.call().throw_frame()
    }
}

impl MethodExited {
    /// The time since the method was entered.
    #[inline]
    pub fn elapsed(&self) -> Duration {
        self.0.call().timing.elapsed
    }

    /// When the method was entered, by the clock of [`Jvmti::time`] and `System.nanoTime`.
    #[inline]
    pub fn start_time(&self) -> i64 {
        self.0.call().timing.start
    }
}

impl MethodUnwound {
    /// The time since the method was entered.
    #[inline]
    pub fn elapsed(&self) -> Duration {
        self.0.call().timing.elapsed
    }

    /// When the method was entered, by the clock of [`Jvmti::time`] and `System.nanoTime`.
    #[inline]
    pub fn start_time(&self) -> i64 {
        self.0.call().timing.start
    }
}
