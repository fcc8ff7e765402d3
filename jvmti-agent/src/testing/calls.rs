//! Posting the calls of selected methods.

use std::time::Duration;

use jni::JValue;
use jni::objects::JThrowable;

use super::{Object, TestVm, Thread};
use crate::events::{MethodEntered, MethodExited, MethodUnwound};
use crate::instrumentation::{Happening, scripted};
use crate::{Event, MethodId};

impl TestVm {
    /// Posts [`MethodEntered`] to the handlers whose pattern matches. `this` is `None` for a static method.
    #[track_caller]
    pub fn method_entered(&self, thread: Thread, method: MethodId, this: Option<Object>) {
        self.post_call::<MethodEntered>(thread, method, this, Duration::ZERO, &Happening::Entered);
    }

    /// Posts [`MethodExited`] to the handlers whose pattern matches and whose minimum duration `elapsed` reaches.
    #[track_caller]
    pub fn method_exited(
        &self,
        thread: Thread,
        method: MethodId,
        this: Option<Object>,
        return_value: JValue<'_>,
        elapsed: Duration,
    ) {
        self.check_return(method, false, return_value);
        // This refuses an object of another VM.
        self.value(return_value);
        self.post_call::<MethodExited>(thread, method, this, elapsed, &Happening::Exited(return_value));
    }

    /// Posts [`MethodUnwound`] to the handlers whose pattern matches and whose minimum duration `elapsed` reaches.
    #[track_caller]
    pub fn method_unwound(
        &self,
        thread: Thread,
        method: MethodId,
        this: Option<Object>,
        exception: Option<Object>,
        elapsed: Duration,
    ) {
        self.own(exception);
        // SAFETY: both are transparent pointers, and a scripted VM looks each reference up, whatever its type.
        let exception = exception
            .as_deref()
            .map(|object| unsafe { &*std::ptr::from_ref(object).cast::<JThrowable<'_>>() });
        self.post_call::<MethodUnwound>(thread, method, this, elapsed, &Happening::Unwound(exception));
    }

    #[track_caller]
    fn post_call<E: Event>(
        &self,
        thread: Thread,
        method: MethodId,
        this: Option<Object>,
        elapsed: Duration,
        happening: &Happening<'_>,
    ) {
        self.own(method);
        self.own(this);
        self.post::<E>(self.own(thread).cast(), |_| {
            for agent in self.agents() {
                scripted::notify(agent.jvmti(), &thread, method, this.as_deref(), elapsed, happening)
                    .expect("the method and the object are this VM's");
            }
        });
    }
}
