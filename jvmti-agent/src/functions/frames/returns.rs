//! Making a thread leave its innermost frame.

use jni::JValue;
use jni::objects::JThread;
use jvmti_classfile::split_descriptor;

use super::assignment::SlotValue;
use super::guards::{FrameUse, end_use, frame_uses};
use crate::env::Jvmti;
use crate::env::suspend_retries::WithRetries;
use crate::env::thread_flags::{self, ThreadFlag};
use crate::{Error, ErrorCode, Result};

/// Who answers for a change to a frame being harmless.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Trust {
    Check,
    Caller,
}

impl Jvmti {
    /// Makes the innermost method of a thread return `value` when the thread goes on. `finally` blocks do not run.
    ///
    /// The value is checked as by [`set_local`](Self::set_local); a `void` method takes `JValue::Void`.
    ///
    /// The thread is in a handler of `Breakpoint`, `SingleStep`, `MethodEntry`, `FieldAccess` or
    /// `FieldModification`, outside `with_jni`. It is the current one, or has suspended itself there. The JVM would
    /// apply the return to any Java method that it ran next, so `with_jni` is an error for the rest of that event.
    ///
    /// These are refused:
    /// - a method of the JDK, and a constructor that has yet to call one of the JDK's other than `Object`'s;
    /// - a value in the middle of an expression that begins with a reference, as at a `getfield`;
    /// - before JDK 17, an object anywhere but there, or at a return instruction. On later JDKs that holds only in
    ///   an `UncaughtExceptionHandler`, a `synchronized` block, or a `try` of a `synchronized` method;
    /// - a return in the event of a field that is internal to `java.lang`, which another agent may be reading;
    /// - a frame that may still run the code from before a redefinition, here and in the `_unchecked` function;
    /// - the current thread after `throw_new` or a stop. A stop that arrives later in the event is reported and dropped.
    ///
    /// To return an object, make a `global_ref` of it first. A collection during the exit reads the operand stack as
    /// the current instruction would have left it, and that decides where a method can return what:
    ///
    /// | Where | A primitive | An object | `null` or nothing |
    /// |---|---|---|---|
    /// | At its return instruction | yes | yes | yes |
    /// | At its start, or that of a statement | yes | from JDK 17 | yes |
    /// | In an expression that begins with a reference, as at `getfield` | no | yes | yes |
    /// | At a call, with a reference on the stack | no | no | only nothing |
    ///
    /// While the JVM counts an exception as uncaught, an object is treated as before JDK 17. Outside an
    /// `UncaughtExceptionHandler`, as under JNI's `ExceptionDescribe` or after the JVM has swallowed one, that shows
    /// only during the exit, and the method throws an `InternalError`.
    ///
    /// A thread cannot both throw and leave its frame, so `throw_new` and `stop_thread` are refused after this. An
    /// exception that is there regardless when the event ends, as when another thread asked for the return, is
    /// reported and dropped. After a return from a `synchronized` block, or from a `try` in a `synchronized` method, the
    /// same holds in its `MethodExit` and `FramePop`.
    pub fn force_early_return(&self, thread: &JThread<'_>, value: JValue<'_>) -> Result<()> {
        // SAFETY: all is checked.
        unsafe { self.force(thread, value, Trust::Check) }
    }

    /// As [`force_early_return`](Self::force_early_return), also in the JDK's code, in any constructor, and for a
    /// thread that another has suspended.
    ///
    /// # Safety
    /// - The caller can take the result, which may be an address, and the JDK's code does without what is skipped.
    /// - A thread that another has suspended is neither in a handler nor inside the JVM, as it is while it resolves a
    ///   class or makes an exception. The next Java method that it ran from there would be left instead.
    pub unsafe fn force_early_return_unchecked(&self, thread: &JThread<'_>, value: JValue<'_>) -> Result<()> {
        // SAFETY: the caller vouches for it.
        unsafe { self.force(thread, value, Trust::Caller) }
    }

    /// Drops the innermost frame of a thread that has suspended itself in a handler. It repeats the call when it is
    /// resumed, and changes to the arguments stay.
    ///
    /// The events are those of [`force_early_return`](Self::force_early_return). A method of the JDK is refused, and
    /// so are a constructor that calls one of the JDK's other than `Object`'s, and a method that has put another type
    /// into a parameter's slot. To see that, a method that assigns to an object parameter needs
    /// [`ACCESS_LOCAL_VARIABLES`](crate::Capabilities::ACCESS_LOCAL_VARIABLES).
    ///
    /// A frame of a virtual thread is refused too, and one that was called through a method handle, as reflection does
    /// from JDK 18 on. So is one that may still run the code from before a redefinition.
    ///
    /// A collection could lose `this` or an object argument. So a method that has one is refused before JDK 17 if it
    /// takes a lock. From JDK 16 on, it needs an agent that has had the capability since start-up, or
    /// `-XX:-EliminateAllocations`. It is always refused with JVMCI, as under Graal, or with the Vector API.
    pub fn pop_frame(&self, thread: &JThread<'_>) -> Result<()> {
        // SAFETY: all is checked.
        unsafe { self.pop(thread, Trust::Check) }
    }

    /// As [`pop_frame`](Self::pop_frame), for any method, and for a thread that another has suspended.
    ///
    /// # Safety
    /// As for [`force_early_return_unchecked`](Self::force_early_return_unchecked). The JDK's code can also take
    /// being run again, and each parameter's slot holds a value of its type. A virtual thread has not yielded since the
    /// call, and a call through a method handle did not come from compiled code. No collection moves an argument before the
    /// call is repeated.
    pub unsafe fn pop_frame_unchecked(&self, thread: &JThread<'_>) -> Result<()> {
        // SAFETY: the caller vouches for it.
        unsafe { self.pop(thread, Trust::Caller) }
    }

    /// # Safety
    /// With `Trust::Caller`, as for `force_early_return_unchecked`.
    unsafe fn force(&self, thread: &JThread<'_>, value: JValue<'_>, trust: Trust) -> Result<()> {
        self.leave_frame(thread, trust, || {
            let frame = self.frame(thread, 0)?;
            let (method, raw) = (frame.method(), thread.as_raw());
            let name = self.method_name(method)?;
            let attempt = || {
                if frame.location() < 0 {
                    return Err(Error::with_code(ErrorCode::OPAQUE_FRAME, "it is native"));
                } else if trust == Trust::Check {
                    self.check_not_jdk(method)?;
                    self.check_no_address(value, method)?;
                    self.check_construction(method, Some(frame.location()))?;
                }
                let copy = if trust == Trust::Check { self.hand_over(value)? } else { None };
                let value = copy.as_deref().map_or(value, JValue::Object);
                let value = self.fit(value, split_descriptor(name.descriptor()).1, method)?;
                // SAFETY: the references are valid, the frame stays, and the value has the method's return type.
                let force = || unsafe {
                    match &value {
                        SlotValue::Int(value) => call!(self, ForceEarlyReturnInt, raw, *value),
                        SlotValue::Long(value) => call!(self, ForceEarlyReturnLong, raw, *value),
                        SlotValue::Float(value) => call!(self, ForceEarlyReturnFloat, raw, *value),
                        SlotValue::Double(value) => call!(self, ForceEarlyReturnDouble, raw, *value),
                        SlotValue::Object(value) => call!(self, ForceEarlyReturnObject, raw, value.as_raw()),
                        SlotValue::Void => call!(self, ForceEarlyReturnVoid, raw),
                    }
                };
                let needs_keeper = self.check_result(frame, &value)?;
                self.check_unchanged(thread, 0, frame)?;
                if needs_keeper { self.keep_result(thread, force) } else { force() }
            };
            attempt().map_err(|error| error.context(format_args!("cannot return from {name}")))
        })
    }

    /// # Safety
    /// With `Trust::Caller`, as for `pop_frame_unchecked`.
    unsafe fn pop(&self, thread: &JThread<'_>, trust: Trust) -> Result<()> {
        if self.is_current_thread(thread)? {
            let message = "a thread cannot pop its own frame";
            return Err(Error::with_code(ErrorCode::THREAD_NOT_SUSPENDED, message));
        }
        self.leave_frame(thread, trust, || {
            if trust == Trust::Check {
                let frame = self.frame(thread, 0)?;
                let method = frame.method();
                let name = self.method_name(method)?;
                self.check_not_jdk(method)
                    .and_then(|()| self.check_construction(method, None))
                    .and_then(|()| self.check_call_is_repeated(thread))
                    .and_then(|()| self.check_parameters(thread, method))
                    .and_then(|()| self.check_arguments_stay(method))
                    .and_then(|()| self.check_unchanged(thread, 0, frame))
                    .map_err(|error| error.context(format_args!("cannot pop {name}")))?;
            }
            // SAFETY: the reference is valid, and the JVM checks both frames.
            unsafe { call!(self, PopFrame, thread.as_raw()) }
        })
    }

    /// Runs `request`, if the next Java code that the thread runs is sure to be that of its innermost frame.
    fn leave_frame(
        &self,
        thread: &JThread<'_>,
        trust: Trust,
        request: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let refuse = |reason| Err(Error::with_code(ErrorCode::OPAQUE_FRAME, reason));
        let twice = "the thread is already about to leave its frame";
        let pinned = "a thread in the agent's code can leave its frame only in Breakpoint, SingleStep, \
            MethodEntry or a field event, outside `with_jni`";
        self.check_state_is_found(thread)?;
        let _turn = self.keep_alive(thread)?;
        let Some(_still) = self.keep_still(thread)? else {
            if !thread_flags::can_leave_frame() {
                return refuse(if ThreadFlag::Leaving.is_current() { twice } else { pinned });
            } else if self.is_about_to_throw()? {
                return refuse("the thread is about to throw an exception");
            }
            return request().map(|()| ThreadFlag::Leaving.enter_for_event());
        };
        let key = self.thread_key(thread)?;
        let leaving = FrameUse::Leaving { thread: key, is_virtual: self.is_virtual(thread)? };
        let is_in_native = self.thread_state(thread)?.is_in_native();
        let mut found = frame_uses();
        let is_parked = found.contains(&FrameUse::Parked(key));
        if found.contains(&leaving) || found.contains(&FrameUse::Warned(key)) {
            return refuse(twice);
        } else if found.contains(&FrameUse::Pinned(key)) {
            return refuse(pinned);
        } else if is_in_native && !is_parked {
            return refuse("the thread was suspended in native code");
        } else if trust == Trust::Check && !is_parked {
            return refuse(
                "a thread that another has suspended may be inside the JVM; let it suspend itself in a \
                Breakpoint or SingleStep handler",
            );
        }
        found.push(leaving);
        found.extend(is_parked.then_some(FrameUse::Warned(key)));
        drop(found);
        let _retries = WithRetries::begin();
        let result = request();
        if result.is_err() {
            end_use(leaving);
            end_use(FrameUse::Warned(key));
        }
        result
    }
}
