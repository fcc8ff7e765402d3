//! Making a thread leave its innermost frame.

use jni::JValue;
use jni::objects::JThread;

use super::Jvmti;
use super::assignment::Stored;
use super::marks::{Mark, marks, unmark};
use crate::context::{self, Context};
use crate::names::split_descriptor;
use crate::{Error, ErrorCode, Result};

impl Jvmti {
    /// Makes the innermost method of a thread return `value` when the thread goes on. `finally` blocks do not run.
    ///
    /// The value is checked as by [`set_local`](Self::set_local); a `void` method takes `JValue::Void`.
    ///
    /// The thread is suspended, or is the current one in a handler of `Breakpoint`, `SingleStep`, `MethodEntry`,
    /// `FieldAccess` or `FieldModification`, outside `with_jni`. The JVM would apply the return to any Java method
    /// that it ran next, so `with_jni` is an error for the rest of that event.
    pub fn force_early_return(&self, thread: &JThread<'_>, value: JValue<'_>) -> Result<()> {
        self.leave_frame(thread, || {
            let method = self.frame(thread, 0)?.method();
            let name = self.method_name(method)?;
            let value = self.fit(value, split_descriptor(name.descriptor()).1, method);
            let thread = thread.as_raw();
            // SAFETY: the references are valid, the frame stays, and the value has the method's return type.
            unsafe {
                match value.map_err(|error| error.context(format_args!("cannot return from {name}")))? {
                    Stored::Int(value) => call!(self, ForceEarlyReturnInt, thread, value),
                    Stored::Long(value) => call!(self, ForceEarlyReturnLong, thread, value),
                    Stored::Float(value) => call!(self, ForceEarlyReturnFloat, thread, value),
                    Stored::Double(value) => call!(self, ForceEarlyReturnDouble, thread, value),
                    Stored::Object(value) => call!(self, ForceEarlyReturnObject, thread, value.as_raw()),
                    Stored::Void => call!(self, ForceEarlyReturnVoid, thread),
                }
            }
        })
    }

    /// Drops the innermost frame of a suspended thread, which repeats the call when it is resumed. Changes to the
    /// arguments stay.
    ///
    /// If the thread is in a handler, the limits of [`force_early_return`](Self::force_early_return) apply.
    pub fn pop_frame(&self, thread: &JThread<'_>) -> Result<()> {
        if self.is_current_thread(thread)? {
            let message = "a thread cannot pop its own frame";
            return Err(Error::with_code(ErrorCode::THREAD_NOT_SUSPENDED, message));
        }
        // SAFETY: the reference is valid, and the JVM checks both frames.
        self.leave_frame(thread, || unsafe { call!(self, PopFrame, thread.as_raw()) })
    }

    /// Runs `request`, if the next Java code that the thread runs is sure to be that of its innermost frame.
    fn leave_frame(&self, thread: &JThread<'_>, request: impl FnOnce() -> Result<()>) -> Result<()> {
        let refuse = |reason| Err(Error::with_code(ErrorCode::OPAQUE_FRAME, reason));
        let twice = "the thread is already about to leave its frame";
        let pinned = "a thread in the agent's code can leave its frame only in Breakpoint, SingleStep, \
            MethodEntry or a field event, outside `with_jni`";
        let Some(_still) = self.keep_still(thread)? else {
            if !context::can_leave_frame() {
                return refuse(if Context::Leaving.is_current() { twice } else { pinned });
            }
            return request().map(|()| Context::Leaving.enter_for_event());
        };
        let key = self.thread_key(thread)?;
        let leaving = Mark::Leaving { thread: key, is_virtual: self.is_virtual(thread)? };
        let is_in_native = self.thread_state(thread)?.is_in_native();
        let mut found = marks();
        let is_parked = found.contains(&Mark::Parked(key));
        if found.contains(&leaving) {
            return refuse(twice);
        } else if found.contains(&Mark::Pinned(key)) {
            return refuse(pinned);
        } else if is_in_native && !is_parked {
            return refuse("the thread was suspended in native code");
        }
        found.push(leaving);
        drop(found);
        let result = request();
        if result.is_err() {
            unmark(leaving);
        } else if is_parked {
            marks().push(Mark::Warned(key));
        }
        result
    }
}
