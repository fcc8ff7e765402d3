//! Posting the calls of selected methods.

use std::sync::Arc;
use std::time::Duration;

use jni::JValue;
use jni::objects::{JObject, JThrowable};
use jvmti_classfile::java_name;

use super::{Object, TestVm, Thread};
use crate::events::{MethodEntered, MethodExited, MethodUnwound};
use crate::instrumentation::Happening;
use crate::instrumentation::hooks::call::Hook;
use crate::instrumentation::scripted::{self, Posted};
use crate::syntax::pattern::ClassFacts;
use crate::{Event, MethodId};

impl TestVm {
    /// Posts [`MethodEntered`] to the handlers whose pattern matches. `this` is `None` for a static method.
    #[track_caller]
    pub fn method_entered(&self, thread: Thread, method: MethodId, this: Option<Object>) {
        self.post_call::<MethodEntered>((thread, method, this), Duration::ZERO, None, &Happening::Entered);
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
        self.post_call::<MethodExited>(
            (thread, method, this),
            elapsed,
            None,
            &Happening::Exited(return_value),
        );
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
        let exception = exception.as_ref().map(|exception| self.throwable(exception));
        self.post_call::<MethodUnwound>(
            (thread, method, this),
            elapsed,
            None,
            &Happening::Unwound(exception),
        );
    }

    /// What patterns can ask of a method's class, and the method's own annotations.
    #[track_caller]
    pub(super) fn facts(&self, method: MethodId) -> (ClassFacts, Vec<String>) {
        let (method, world) = (self.own(method).addr(), self.world());
        let Some(method) = world.methods.get(&method) else { return Default::default() };
        let family = world.family(method.class);
        let mut names = family.iter().filter_map(|id| Some(java_name(&world.classes.get(id)?.signature)));
        let class = ClassFacts {
            name: names.next().unwrap_or_default(),
            supertypes: names.chain(["java.lang.Object".to_owned()]).collect(),
            has_all_supertypes: true,
            annotations: world
                .classes
                .get(&method.class)
                .map(|class| class.annotations.clone())
                .unwrap_or_default(),
            source_file: Some(
                world
                    .classes
                    .get(&method.class)
                    .and_then(|class| class.source_file.clone())
                    .unwrap_or_default(),
            ),
        };
        (class, method.annotations.clone())
    }

    /// Makes an exception of an object.
    #[track_caller]
    pub(super) fn throwable<'a>(&self, exception: &'a Object) -> &'a JThrowable<'a> {
        self.own(*exception);
        // SAFETY: both are transparent pointers, and a scripted VM looks each reference up, whatever its type.
        unsafe { &*std::ptr::from_ref::<JObject<'_>>(exception).cast() }
    }

    #[track_caller]
    pub(super) fn post_call<E: Event>(
        &self,
        (thread, method, this): (Thread, MethodId, Option<Object>),
        elapsed: Duration,
        hook: Option<&Hook<'_>>,
        happening: &Happening<'_>,
    ) {
        let (class, annotations) = self.facts(method);
        self.own(this);
        let reached_by = Arc::clone(self.world().reached_by.entry(method.as_raw().addr()).or_default());
        let (class, annotations, reached_by) = (&class, &annotations[..], &*reached_by);
        let posted = Posted {
            thread: &thread,
            method,
            class,
            annotations,
            this: this.as_deref(),
            elapsed,
            hook,
            reached_by,
        };
        let mut result = Ok(());
        self.post::<E>(self.own(thread).cast(), |_| {
            result = self
                .agents()
                .iter()
                .try_for_each(|agent| scripted::notify(agent.jvmti(), &posted, happening));
        });
        if let Err(error) = result {
            panic!("{error}");
        }
    }
}
