//! Breakpoints and watches, which must be set class by class, also in those that are prepared later.
#![forbid(unsafe_code)]

use std::sync::{Arc, Mutex};

use jni::objects::JClass;
use jvmti_core::__private::IgnorePoison;

use crate::events::ClassPrepare;
use crate::functions::classes::read_back::ClassReader;
use crate::instrumentation::Engine;
use crate::instrumentation::breakpoints::record::unless_harmless;
use crate::instrumentation::hooks::selection::Selection;
use crate::instrumentation::hooks::{loaded, watchable};
use crate::subscriptions::listen;
use crate::{EventId, Jvmti, MethodId, Result, Subscription};

/// Runs `each` for every prepared class, now and until the subscription is dropped. It may see a class twice.
fn follow(
    jvmti: &Jvmti,
    each: impl Fn(&Jvmti, &JClass<'_>) -> Result<()> + Send + Sync + 'static,
) -> Result<Subscription> {
    let each = Arc::new(each);
    let later = Arc::clone(&each);
    let subscription = listen(jvmti, move |event: &ClassPrepare| later(event.jvmti(), event.class()))?;
    for_each_prepared(jvmti, &*each).map(|()| subscription)
}

fn for_each_prepared(jvmti: &Jvmti, each: &dyn Fn(&Jvmti, &JClass<'_>) -> Result<()>) -> Result<()> {
    jvmti.with_jni(|env| {
        for class in jvmti.loaded_classes(env)? {
            if jvmti.class_status(&class)?.is_prepared() {
                each(jvmti, &class)?;
            }
        }
        Ok(())
    })
}

/// A watch on every field, for reads or for writes.
pub(crate) struct Watches {
    kind: EventId,
    subscription: Subscription,
}

impl Watches {
    pub(crate) fn set(jvmti: &Jvmti, kind: EventId) -> Result<Self> {
        let subscription = follow(jvmti, move |jvmti, class| watch(jvmti, class, kind, true));
        Ok(Self { kind, subscription: subscription.inspect_err(|_| _ = unwatch_all(jvmti, kind))? })
    }

    pub(crate) fn clear(self, jvmti: &Jvmti) -> Result<()> {
        drop(self.subscription);
        unwatch_all(jvmti, self.kind)
    }
}

fn unwatch_all(jvmti: &Jvmti, kind: EventId) -> Result<()> {
    for_each_prepared(jvmti, &|jvmti, class| watch(jvmti, class, kind, false))
}

fn watch(jvmti: &Jvmti, class: &JClass<'_>, kind: EventId, on: bool) -> Result<()> {
    let change = match (kind == EventId::FIELD_READ, on) {
        (true, true) => Jvmti::set_field_access_watch,
        (true, false) => Jvmti::clear_field_access_watch,
        (false, true) => Jvmti::set_field_modification_watch,
        (false, false) => Jvmti::clear_field_modification_watch,
    };
    jvmti.class_fields(class)?.into_iter().try_for_each(|field| unless_harmless(change(jvmti, class, field)))
}

/// The methods of one selection, each deoptimized by itself.
pub(crate) struct Deoptimized {
    /// `None` once they are released, so that a class which is prepared just then is left out.
    methods: Arc<Mutex<Option<Vec<MethodId>>>>,
    subscription: Subscription,
}

impl Deoptimized {
    pub(crate) fn new(engine: &'static Engine, selection: Arc<Selection>) -> Result<Self> {
        let methods = Arc::new(Mutex::new(Some(Vec::new())));
        let found = Arc::clone(&methods);
        let subscription = follow(&engine.backend().jvmti, move |jvmti, class| {
            let name = jvmti.class_name(class)?;
            if !watchable::is_watchable(&name) {
                return Ok(());
            }
            let selected =
                loaded::selected_in(jvmti, &mut ClassReader::new(jvmti), (class, &name), &selection)?;
            if selected.is_empty() {
                return Ok(());
            }
            for method in jvmti.class_methods(class)? {
                if selected.contains(&jvmti.method_name(method)?)
                    && let Some(found) = &mut *found.lock().ignore_poison()
                {
                    engine.keep_deoptimized(method, true)?;
                    found.push(method);
                }
            }
            Ok(())
        });
        let subscription = subscription.inspect_err(|_| _ = release(engine, &methods))?;
        Ok(Self { methods, subscription })
    }

    pub(crate) fn release(self, engine: &Engine) -> Result<()> {
        drop(self.subscription);
        release(engine, &self.methods)
    }
}

fn release(engine: &Engine, methods: &Mutex<Option<Vec<MethodId>>>) -> Result<()> {
    let methods = methods.lock().ignore_poison().take();
    methods
        .into_iter()
        .flatten()
        .map(|method| engine.keep_deoptimized(method, false))
        .fold(Ok(()), Result::and)
}
