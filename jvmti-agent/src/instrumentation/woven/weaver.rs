//! The stubs level at load time: weaves the selected methods, and restores those that no longer are.
#![forbid(unsafe_code)]

use std::sync::Arc;

use jni::objects::JClass;

use super::others_work::{self, IS_CHANGED};
use super::survey::Survey;
use super::wanted::Wanted;
use super::{batches, constructors, guesses, lambdas, load_hook, probes, spent};
use crate::events::{ClassFileLoadHook, ClassLoad, ClassPrepare, ThreadEnd, VirtualThreadEnd};
use crate::functions::classes::read_back::ClassReader;
use crate::instrumentation::hooks::selection::Selection;
use crate::instrumentation::hooks::stub::Stub;
use crate::instrumentation::hooks::{carriers, loaded};
use crate::instrumentation::{Engine, HotSpot, lock};
use crate::subscriptions::listen;
use crate::syntax::pattern::ClassFacts;
use crate::{Capabilities, CapabilityScope, EventId, GlobalRef, Jvmti, Result, Subscription};

/// For looking at loaded classes.
const READING: Capabilities = Capabilities::GET_BYTECODES
    .union(Capabilities::GET_CONSTANT_POOL)
    .union(Capabilities::GET_LINE_NUMBERS)
    .union(Capabilities::GET_SOURCE_FILE_NAME)
    .union(Capabilities::GET_SYNTHETIC_ATTRIBUTE);

/// Takes all that weaving may use in the name of `user`, so that none is left once that gives its own back.
pub(crate) fn take_capabilities(user: &Jvmti) -> Result<()> {
    let lacking = READING.without(user.potential_capabilities()?);
    user.add_capabilities(Capabilities::RETRANSFORM_CLASSES | READING.without(lacking)).map_err(|error| {
        error.context(
            "weaving needs can_retransform_classes, which must be added before ClassFileLoadHook is enabled",
        )
    })
}

#[derive(Default)]
pub(crate) struct Weaver {
    probe_class: Option<Arc<str>>,
    hook: Option<Subscription>,
    /// To `ClassLoad` and `ClassPrepare`, while a selection asks for subtypes.
    guesses: Option<[Subscription; 2]>,
    thread_ends: Vec<Subscription>,
    carriers: Option<carriers::Following>,
    /// Has the capabilities of those two.
    scope: Option<CapabilityScope>,
}

impl Weaver {
    /// Makes the loaded classes, and those to come, have the stubs that `wanted` needs and no others.
    pub(crate) fn apply(&mut self, engine: &'static Engine, wanted: Vec<Arc<Selection>>) -> Result<()> {
        let backend = engine.backend();
        let old = backend.woven.load_full();
        let mut added = wanted.clone();
        added.retain(|new| !old.selections.iter().any(|old| Arc::ptr_eq(old, new)));
        let wrong_guesses = std::mem::take(&mut *lock(&backend.wrong_guesses));
        if added.is_empty() && wanted.len() == old.selections.len() {
            let alive =
                wrong_guesses.into_iter().filter_map(|(class, name)| Some((class.upgrade().ok()??, name)));
            let probe_class = self.probe_class.as_deref().unwrap_or_default();
            return if self.hook.is_some() {
                update(backend, probe_class, &old, &[], alive.collect())
            } else {
                Ok(())
            };
        }
        self.follow(engine, &wanted)?;
        let wanted = Arc::new(Wanted { selections: wanted, ..Wanted::default() });
        backend.woven.store(Arc::clone(&wanted));
        if !added.is_empty() || wanted.selections.is_empty() {
            spent::renew_all(backend);
        }
        backend.ledger.sweep(&backend.sites);
        let known = backend.ledger.names();
        let is_wanted = |name: &str| {
            known.contains(name)
                || have_roots(&added)
                || loaded::may_match(&added, &ClassFacts::named(name), None)
        };
        let mut result = loaded::classes(&backend.jvmti, &is_wanted).and_then(|all| {
            update(backend, self.probe_class.as_deref().unwrap_or_default(), &wanted, &added, all)
        });
        if have_roots(&added) {
            result = result.and_then(|()| lambdas::tell_of_loaded(backend, &added));
        }
        if !have_roots(&wanted.selections) && self.guesses.take().is_some() {
            backend.ledger.loaders().iter().for_each(|loader| *lock(&loader.defined) = Default::default());
        }
        if wanted.selections.is_empty() {
            self.hook = None;
        }
        result
    }

    /// Turns on the events that `wanted` needs.
    fn follow(&mut self, engine: &'static Engine, wanted: &[Arc<Selection>]) -> Result<()> {
        let backend = engine.backend();
        if self.hook.is_none() {
            let probe_class = match &self.probe_class {
                Some(name) => Arc::clone(name),
                None => Arc::clone(self.probe_class.insert(probes::define(engine)?.into())),
            };
            let weave = move |event: &ClassFileLoadHook| load_hook::handle(backend, &probe_class, event);
            self.hook = Some(listen(&backend.jvmti, weave)?);
        }
        if self.guesses.is_none() && have_roots(wanted) {
            // Where these fail, the first call decides, and the next change of the selections restores.
            let decide = move |event: &ClassLoad| _ = guesses::loaded(backend, event.class());
            let restore = move |event: &ClassPrepare| {
                let _ = guesses::prepared(backend, event.class());
                let _ = lambdas::tell(backend, event.class(), &backend.woven.load_full().selections);
            };
            self.guesses = Some([listen(&backend.jvmti, restore)?, listen(&backend.jvmti, decide)?]);
        }
        if self.thread_ends.is_empty()
            && wanted.iter().any(|selection| selection.kind == EventId::METHOD_UNWOUND)
        {
            self.follow_thread_ends(engine)?;
        }
        if wanted.iter().any(|selection| selection.need.hooks.carries) {
            backend.keep_thread_state()?;
        }
        if self.carriers.is_none()
            && wanted.iter().any(|selection| carriers::concern(&backend.jvmti, &selection.methods))
        {
            self.carriers = Some(carriers::follow(&self.scoped(backend))?);
        }
        Ok(())
    }

    fn scoped(&mut self, backend: &HotSpot) -> Jvmti {
        Jvmti::clone(self.scope.get_or_insert_with(|| backend.jvmti.capability_scope()))
    }

    /// For when nothing is selected.
    pub(crate) fn stop_following_threads(&mut self) {
        self.thread_ends.clear();
        self.carriers = None;
        self.scope = None;
    }

    fn follow_thread_ends(&mut self, engine: &'static Engine) -> Result<()> {
        let jvmti = &self.scoped(engine.backend());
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

fn have_roots(selections: &[Arc<Selection>]) -> bool {
    selections.iter().any(|selection| selection.methods.has_roots())
}

/// Retransforms those of `classes` that do not have the code that is wanted.
fn update(
    backend: &HotSpot,
    probe_class: &str,
    wanted: &Wanted,
    added: &[Arc<Selection>],
    classes: Vec<(GlobalRef<JClass<'static>>, String)>,
) -> Result<()> {
    if classes.is_empty() {
        return Ok(());
    }
    let jvmti = &backend.jvmti;
    // Linking runs class loaders, and handlers must not hear of that.
    let result = jvmti.with_jni(|_| {
        let (mut survey, mut changes) =
            (Survey { backend, wanted, added, reader: ClassReader::new(jvmti) }, Vec::new());
        for (class, name) in classes {
            let Some(change) = survey.look_at(class, name)? else { continue };
            let saved = others_work::save_parameter_names(jvmti, &change);
            match saved
                .and_then(|()| others_work::is_changed(jvmti, &mut survey.reader, &change, probe_class))
            {
                Ok(false) => changes.push(change),
                Ok(true) => change.give_up(backend, IS_CHANGED.to_owned()),
                Err(error) => change.fail(backend, error)?,
            }
        }
        drop(survey);
        batches::retransform(backend, &changes)
    });
    // Dropping only queues the deletions. An agent that has stopped makes no further call, and would keep the classes.
    result.and(jvmti.with_jni(|_| Ok(())))
}
