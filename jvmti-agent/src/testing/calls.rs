//! Posting the calls of selected methods.

use std::time::Duration;

use jni::JValue;
use jni::objects::JThrowable;
use jvmti_classfile::java_name;

use super::{Object, TestVm, Thread};
use crate::events::{MethodEntered, MethodExited, MethodUnwound};
use crate::instrumentation::{Happening, scripted};
use crate::syntax::pattern::ClassFacts;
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

    /// What patterns can ask of a method's class, and the method's own annotations.
    #[track_caller]
    fn facts(&self, method: MethodId) -> (ClassFacts, Vec<String>) {
        let (method, world) = (self.own(method).addr(), self.world());
        let Some(method) = world.methods.get(&method) else { return Default::default() };
        let (mut family, mut next) = (vec![method.class], 0);
        while let Some(class) = family.get(next).and_then(|id| world.classes.get(id)) {
            let new: Vec<_> = class.supertypes.iter().filter(|id| !family.contains(id)).collect();
            family.extend(new);
            next += 1;
        }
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
        };
        (class, method.annotations.clone())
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
        let (class, annotations) = self.facts(method);
        self.own(this);
        self.post::<E>(self.own(thread).cast(), |_| {
            for agent in self.agents() {
                scripted::notify(
                    agent.jvmti(),
                    &thread,
                    method,
                    (&class, &annotations),
                    this.as_deref(),
                    elapsed,
                    happening,
                )
                .expect("the method and the object are this VM's");
            }
        });
    }
}
