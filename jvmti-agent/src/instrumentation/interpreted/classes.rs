//! Breakpoints and watches, which must be set class by class, also in those that are prepared later.
#![forbid(unsafe_code)]

use std::sync::{Arc, Mutex};

use jni::objects::JClass;
use jvmti_core::__private::IgnorePoison;

use crate::env::requests::Request;
use crate::events::ClassPrepare;
use crate::functions::classes::read_back::ClassReader;
use crate::functions::classes::watches::{READ_BY_US, UNWATCHABLE};
use crate::instrumentation::breakpoints::record::unless_harmless;
use crate::instrumentation::hooks::carriers::JDK_FAMILY;
use crate::instrumentation::hooks::selection::Selection;
use crate::instrumentation::hooks::{loaded, watchable};
use crate::instrumentation::{Engine, HotSpot};
use crate::report::report;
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

/// A watch on every field that the followed methods can name, for reads or for writes.
///
/// The JDK's internal fields are left out where possible, since `JavaValue` reads some of them through JNI.
pub(crate) struct Watches {
    kind: EventId,
    has_internals: bool,
    subscription: Subscription,
}

impl Watches {
    /// Keeps `earlier` if that has all that is needed now.
    pub(crate) fn set(engine: &Engine, kind: EventId, earlier: Option<Self>) -> Result<Self> {
        let HotSpot { jvmti, selections, .. } = engine.backend();
        let follows_jdk = |selection: &Arc<Selection>| {
            selection.kinds.contains(kind)
                && JDK_FAMILY.iter().any(|package| selection.methods.may_match_in(package, &JDK_FAMILY))
        };
        let has_internals = engine.was_observed(kind) || selections.load().iter().any(follows_jdk);
        let _earlier = match earlier {
            Some(earlier) if earlier.has_internals || !has_internals => return Ok(earlier),
            earlier => earlier,
        };
        let subscription = follow(jvmti, move |jvmti, class| watch(jvmti, class, kind, has_internals));
        let subscription = subscription.inspect_err(|_| _ = unwatch_all(jvmti, kind))?;
        Ok(Self { kind, has_internals, subscription })
    }

    pub(crate) fn clear(self, jvmti: &Jvmti) -> Result<()> {
        drop(self.subscription);
        unwatch_all(jvmti, self.kind)
    }
}

fn unwatch_all(jvmti: &Jvmti, kind: EventId) -> Result<()> {
    let clear = match kind {
        EventId::FIELD_READ => Jvmti::clear_field_access_watch,
        _ => Jvmti::clear_field_modification_watch,
    };
    for_each_prepared(jvmti, &|jvmti, class| {
        jvmti
            .class_fields(class)?
            .into_iter()
            .try_for_each(|field| unless_harmless(clear(jvmti, class, field)))
    })
}

fn watch(jvmti: &Jvmti, class: &JClass<'_>, kind: EventId, has_internals: bool) -> Result<()> {
    let request = if kind == EventId::FIELD_READ { Request::AccessWatch } else { Request::ModificationWatch };
    let name = jvmti.class_name(class)?;
    let has_all = has_internals || !JDK_FAMILY.iter().any(|package| name.starts_with(package));
    let spared = match READ_BY_US.iter().find(|(holder, _)| kind == EventId::FIELD_READ && *holder == name) {
        Some((_, None)) => return Ok(()),
        // This crate also writes the probe's fields.
        _ if name.starts_with(watchable::CLASS_PREFIX) => return Ok(()),
        Some((_, Some(names))) => *names,
        None => &[],
    };
    let unwatchable =
        if kind == EventId::FIELD_READ { Vec::new() } else { jvmti.unwatchable_fields(class)? };
    for field in jvmti.class_fields(class)? {
        if !spared.is_empty() && spared.contains(&&*jvmti.field_name(class, field)?) {
            continue;
        }
        if has_all || jvmti.field_modifiers(class, field).map(|it| it.is_public() || it.is_protected())? {
            if unwatchable.contains(&field) {
                report(format_args!(
                    "not watched: {name}.{}: it {UNWATCHABLE}",
                    jvmti.field_name(class, field)?
                ));
            } else {
                unless_harmless(jvmti.set_watch(class, field, request))?;
            }
        }
    }
    Ok(())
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
