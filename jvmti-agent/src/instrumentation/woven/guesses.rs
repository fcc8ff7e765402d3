//! Selects subtypes, although the load hook comes before a class's supertypes are loaded.
//!
//! A method that may turn out to be selected is woven, so that its first call is not missed. Its site gets the
//! handler once the class is prepared or the method is called, and a wrong guess gets its own code back soon after.
#![forbid(unsafe_code)]

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use jni::objects::JClass;
use jvmti_core::instrumentation::Backend;

use super::ledger::{Loader, SharedRecord};
use super::left_alone::tell_left_alone;
use super::wanted::Wanted;
use crate::Result;
use crate::instrumentation::hooks::call::PROBE_FRAMES;
use crate::instrumentation::hooks::carriers::JDK_FAMILY;
use crate::instrumentation::hooks::loaded::facts_of;
use crate::instrumentation::hooks::sites::SiteRef;
use crate::instrumentation::hooks::stub::Stub;
use crate::instrumentation::hooks::watchable::is_watchable;
use crate::instrumentation::{HotSpot, lock};
use crate::subscriptions::worker;
use crate::syntax::pattern::ClassFacts;

/// How long wrong guesses are gathered. The first go before the JIT has compiled them into their callers, which a
/// retransformation would throw away. Then the time doubles, so that a program's start has few pauses for them.
const GATHERING: RangeInclusive<Duration> = Duration::from_millis(50)..=Duration::from_secs(1);

/// Whether no supertype that the class file does not name can be a root.
pub(super) fn has_no_root_above(
    backend: &HotSpot,
    wanted: &Wanted,
    loader: &Loader,
    class: &ClassFacts,
) -> bool {
    let is_known = |loader: &Loader, name: &str| {
        let (generation, names) = &*lock(&loader.unrelated);
        *generation == wanted.generation && names.contains(name)
    };
    let is_root_in_jdk =
        wanted.selections.iter().any(|selection| selection.methods.may_have_root_in(&JDK_FAMILY));
    // A loader gets the same class for a name that it has defined, or that only the JDK may. For any other name it
    // may yet load a class of its own, whatever its parent has.
    class.supertypes.iter().all(|name| match name.starts_with("java.") {
        true => name == "java.lang.Object" || !is_root_in_jdk || is_known(&backend.ledger.bootstrap, name),
        false => is_known(loader, name),
    })
}

/// Takes note of a loaded class's supertypes, for its own sites and for the classes that will extend it.
pub(super) fn learn(
    backend: &HotSpot,
    wanted: &Wanted,
    loader: &Loader,
    class: &ClassFacts,
) -> Option<SharedRecord> {
    note_if_unrelated(backend, wanted, loader, class);
    let record = loader.find(&class.name)?;
    if class.has_all_supertypes {
        backend.sites.decide(lock(&record).sites.values().copied(), &class.supertypes);
    }
    tell_left_alone(backend, &record);
    Some(record)
}

fn note_if_unrelated(backend: &HotSpot, wanted: &Wanted, loader: &Loader, class: &ClassFacts) {
    let is_root = |name: &String| wanted.selections.iter().any(|selection| selection.methods.is_root(name));
    if class.has_all_supertypes && !class.supertypes.iter().chain([&class.name]).any(is_root) {
        let owner = if class.name.starts_with("java.") { &backend.ledger.bootstrap } else { loader };
        let mut unrelated = lock(&owner.unrelated);
        if unrelated.0 < wanted.generation {
            *unrelated = (wanted.generation, HashSet::new());
        }
        if unrelated.0 == wanted.generation {
            unrelated.1.insert(class.name.as_str().into());
        }
    }
}

pub(super) fn prepared(backend: &'static HotSpot, class: &JClass<'_>) -> Result<()> {
    let (jvmti, wanted) = (&backend.jvmti, backend.woven.load_full());
    let name = jvmti.class_name(class)?;
    if !is_watchable(&name) {
        return Ok(());
    }
    let mut near = ClassFacts::named(&name);
    let loader = jvmti.with_jni(|env| {
        for parent in jvmti.direct_supertypes(env, class)? {
            near.supertypes.push(jvmti.class_name(&parent)?);
        }
        backend.ledger.loader(jvmti, jvmti.class_loader(env, class)?.as_deref())
    })?;
    backend.ledger.grow(0, &backend.sites);
    // Most classes have no site, and what is known of their direct supertypes spares the walk through all.
    near.has_all_supertypes = has_no_root_above(backend, &wanted, &loader, &near);
    if near.has_all_supertypes && loader.find(&name).is_none() {
        note_if_unrelated(backend, &wanted, &loader, &near);
        return Ok(());
    }
    let facts = facts_of(jvmti, class, &name, &wanted.selections)?;
    let is_wrong = |record: SharedRecord| {
        let record = lock(&record);
        record.version.is_woven && !record.is_right_for(&wanted.selections, &backend.sites)
    };
    if learn(backend, &wanted, &loader, &facts).is_some_and(is_wrong) {
        let class = (jvmti.weak_ref(class)?, name);
        let mut wrong = lock(&backend.wrong_guesses);
        wrong.push(class);
        if wrong.len() == 1 {
            let factor = 2u32.saturating_pow(wanted.restorations.fetch_add(1, Relaxed));
            let end = Instant::now() + GATHERING.start().saturating_mul(factor).min(*GATHERING.end());
            // A failure leaves woven code that reaches no handler, and the next change tries again.
            let restore = move || Instant::now() < end || backend.settle().is_ok_and(|()| false);
            worker::tidy(std::ptr::from_ref(&backend.wrong_guesses).addr(), restore);
        }
    }
    Ok(())
}

/// For a call that has overtaken its class's `ClassPrepare` on another thread. The site is then decided for good.
#[cold]
pub(super) fn decide_now(stub: Stub<'_>, number: usize) -> Option<SiteRef> {
    let (backend, jvmti) = (stub.engine.backend(), &stub.engine.backend().jvmti);
    // The site keeps its handlers so far, and the next call tries again.
    let _ = jvmti.with_jni(|env| {
        let class = jvmti.method_declaring_class(env, jvmti.frame(stub.thread, PROBE_FRAMES)?.method())?;
        let facts = facts_of(jvmti, &class, &jvmti.class_name(&class)?, &backend.selections.load_full())?;
        let loader = backend.ledger.loader_of(jvmti, &class)?;
        learn(backend, &backend.woven.load_full(), &loader, &facts);
        Ok(())
    });
    backend.sites.get(number)
}
