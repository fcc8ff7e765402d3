//! The stubs level at load time: weaves the selected methods, and restores those that no longer are.

use std::ffi::CString;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jni::objects::JClass;
use jni::strings::JNIStr;
use jvmti_classfile::{MethodInfo, Probes};

use super::{constructors, probes, visibility};
use crate::env::method_name::unloaded_method_name;
use crate::events::{ClassFileLoadHook, ThreadEnd, VirtualThreadEnd};
use crate::instrumentation::Engine;
use crate::instrumentation::hooks::carriers;
use crate::instrumentation::hooks::selection::Selection;
use crate::instrumentation::hooks::stub::Stub;
use crate::instrumentation::hooks::watchable::concerns;
use crate::subscriptions::listen;
use crate::{EventId, Result, Subscription};

#[derive(Default)]
pub(crate) struct Weaver {
    probe_class: Option<Arc<str>>,
    hook: Option<Subscription>,
    thread_ends: Vec<Subscription>,
    follows_carriers: bool,
}

impl Weaver {
    /// Makes the loaded classes, and those to come, have the stubs that `wanted` needs and no others.
    pub(crate) fn apply(&mut self, engine: &'static Engine, wanted: Vec<Arc<Selection>>) -> Result<()> {
        let backend = engine.backend();
        let old = backend.woven.load_full();
        let lacking = |these: &[Arc<Selection>], other: &Arc<Selection>| {
            !these.iter().any(|this| Arc::ptr_eq(this, other))
        };
        let added = wanted.iter().filter(|new| lacking(&old, new));
        let changed: Vec<_> = added.chain(old.iter().filter(|old| lacking(&wanted, old))).cloned().collect();
        if changed.is_empty() {
            return Ok(());
        }
        if self.hook.is_none() {
            let probe_class = match &self.probe_class {
                Some(name) => Arc::clone(name),
                None => Arc::clone(self.probe_class.insert(probes::define(engine)?.into())),
            };
            self.hook = Some(listen(&backend.jvmti, move |event: &ClassFileLoadHook| {
                weave(engine, &probe_class, event)
            })?);
        }
        if self.thread_ends.is_empty()
            && wanted.iter().any(|selection| selection.kind == EventId::METHOD_UNWOUND)
        {
            self.follow_thread_ends(engine)?;
        }
        if !self.follows_carriers
            && wanted.iter().any(|selection| carriers::concern(&backend.jvmti, &selection.methods))
        {
            carriers::follow(&backend.jvmti)?;
            self.follows_carriers = true;
        }
        let is_needed = !wanted.is_empty();
        backend.woven.store(Arc::new(wanted));
        let result = retransform(engine, &changed);
        if !is_needed {
            self.hook = None;
        }
        result
    }

    fn follow_thread_ends(&mut self, engine: &'static Engine) -> Result<()> {
        let jvmti = &engine.backend().jvmti;
        engine.backend().keep_thread_state()?;
        let ended =
            move |event: &ThreadEnd| constructors::unwind_all(Stub { engine, thread: event.thread() });
        self.thread_ends.push(listen(jvmti, ended)?);
        if jvmti.version().jdk() >= 21 {
            let ended = move |event: &VirtualThreadEnd| {
                constructors::unwind_all(Stub { engine, thread: event.thread() })
            };
            self.thread_ends.push(listen(jvmti, ended)?);
        }
        Ok(())
    }
}

fn retransform(engine: &Engine, changed: &[Arc<Selection>]) -> Result<()> {
    let (backend, jvmti) = (engine.backend(), &engine.backend().jvmti);
    // Global references, because `-Xcheck:jni` counts this thread's local ones against each agent that transforms.
    let kept = jvmti.with_jni(|env| {
        let mut kept = Vec::new();
        for class in jvmti.loaded_classes(env)? {
            if concerns(changed.iter(), &jvmti.class_name(&class)?) && jvmti.is_modifiable_class(&class)? {
                kept.push(jvmti.global_ref(&class)?);
            }
        }
        Ok(kept)
    })?;
    let classes: Vec<&JClass<'_>> = kept.iter().map(|class| &**class).collect();
    // Linking runs class loaders, and handlers must not hear of that.
    let result = jvmti.with_jni(|_| {
        // One class that the JVM refuses, such as one that cannot be linked, fails its whole batch.
        let mut batches = vec![classes.as_slice()];
        while let Some(batch) = batches.pop().filter(|batch| !batch.is_empty()) {
            match (jvmti.retransform_classes(batch), batch) {
                (Ok(()), _) => {}
                (Err(error), _) if error.code().is_none_or(|code| code == crate::ErrorCode::WRONG_PHASE) => {
                    return Err(error);
                }
                (Err(_), [_]) => _ = backend.classes_left_alone.fetch_add(1, Relaxed),
                (Err(_), _) => batches.extend(<[_; 2]>::from(batch.split_at(batch.len() / 2))),
            }
        }
        Ok(())
    });
    // Dropping only queues the deletions. An agent that has stopped makes no further call, and would keep the classes.
    drop(kept);
    result.and(jvmti.with_jni(|_| Ok(())))
}

fn weave(engine: &Engine, probe_class: &str, event: &ClassFileLoadHook) -> Result<()> {
    let backend = engine.backend();
    let class = match event.name() {
        Some(name) => name.to_str().replace('/', "."),
        None => {
            jvmti_classfile::class_name(event.class_data()).map(decode).unwrap_or_default().replace('/', ".")
        }
    };
    let selections = backend.woven.load_full();
    if class.is_empty() || !concerns(selections.iter(), &class) {
        return Ok(());
    }
    let mut select = |method: &MethodInfo<'_>| {
        let name = decode(method.name);
        let matching: Vec<_> =
            selections.iter().filter(|selection| selection.methods.matches(&class, &name)).collect();
        matching.first()?;
        matching.iter().for_each(|selection| selection.note_match());
        let Some(site) =
            backend.sites.number(unloaded_method_name(&class, &name, &decode(method.descriptor)))
        else {
            backend.methods_left_alone.fetch_add(1, Relaxed);
            return None;
        };
        let has = |kind| matching.iter().any(|selection| selection.kind == kind);
        let ends = matching.iter().filter(|selection| selection.kind != EventId::METHOD_ENTERED);
        let keeps_this = ends.clone().any(|selection| selection.methods.keeps_this);
        let min = ends.map(|selection| selection.methods.min_duration).min().unwrap_or_default();
        Some(Probes {
            id: site as i32,
            entry: has(EventId::METHOD_ENTERED),
            exit: has(EventId::METHOD_EXITED),
            unwind: has(EventId::METHOD_UNWOUND),
            keeps_this,
            min_nanos: min.as_nanos().try_into().unwrap_or(i64::MAX),
        })
    };
    // The JVM has its own words for a malformed class, and the application must get those.
    let Ok(woven) = jvmti_classfile::weave(event.class_data(), probe_class, &mut select) else {
        backend.classes_left_alone.fetch_add(1, Relaxed);
        return Ok(());
    };
    backend.methods_left_alone.fetch_add(woven.left_alone.len(), Relaxed);
    if woven.woven == 0 {
        return Ok(());
    }
    if !visibility::sees_probes(event, probe_class) {
        backend.methods_left_alone.fetch_add(woven.woven, Relaxed);
        return Ok(());
    }
    // SAFETY: the patcher keeps each member and what it does, and a class that would pass verification still would.
    // The classes that cannot bear a call to the probes are never woven.
    unsafe { event.set_class_data_unchecked(woven.bytes) }
}

/// Decodes modified UTF-8 as names from JVMTI are, so that the two compare equal.
fn decode(bytes: &[u8]) -> String {
    let text = CString::new(bytes).ok().and_then(|text| Some(JNIStr::from_cstr(&text)?.to_string()));
    text.unwrap_or_else(|| String::from_utf8_lossy(bytes).into_owned())
}
