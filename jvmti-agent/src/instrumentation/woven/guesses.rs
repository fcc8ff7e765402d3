//! Selects subtypes, although the load hook comes before a class's supertypes are loaded.
//!
//! A method that may turn out to be selected is woven, so that its first call is not missed. Its site gets the
//! handler once the class is loaded or the method is called. A wrong guess gets its own code back soon after the class is
//! prepared, since a retransformation before that would link it.
#![forbid(unsafe_code)]

use std::ops::RangeInclusive;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::{Duration, Instant};

use jni::objects::{JClass, JClassLoader, JString};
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
    (loader, object): (&Loader, Option<&JClassLoader<'_>>),
    class: &ClassFacts,
) -> bool {
    let (jvmti, patterns) = (&backend.jvmti, || wanted.selections.iter().map(|selection| &selection.methods));
    let is_root_in_jdk = patterns().any(|methods| methods.may_have_root_in(&JDK_FAMILY));
    let may_have_root =
        |name: &&String| *name != "java.lang.Object" && (is_root_in_jdk || !name.starts_with("java."));
    let is_loaded = |name: &String| lock(&owner(backend, loader, name).defined).contains(&**name);
    let has_root = |name: &String| {
        // It is loaded, and the JVM is about to ask this loader for it in the same way.
        let above = jvmti.with_jni(|env| {
            let name = JString::from_str(env, name)?;
            let parent =
                JClass::for_name_with_loader(env, name, false, object.unwrap_or(&JClassLoader::null()))?;
            jvmti.supertype_names(&parent)
        });
        above.map_or(true, |above| above.iter().any(|name| patterns().any(|methods| methods.is_root(name))))
    };
    let mut open = class.supertypes.iter().filter(may_have_root);
    open.clone().all(is_loaded) && !open.any(has_root)
}

/// A loader gets the same class for a name that it has defined, or that only the JDK may. For any other name it may
/// yet load a class of its own, whatever its parent has.
fn owner<'a>(backend: &'a HotSpot, loader: &'a Loader, name: &str) -> &'a Loader {
    if name.starts_with("java.") { &backend.ledger.bootstrap } else { loader }
}

/// Takes note of a loaded class's supertypes for its own sites, and of its name for the classes that will extend it.
pub(super) fn learn(backend: &HotSpot, loader: &Loader, class: &ClassFacts) -> Option<SharedRecord> {
    let record = loader.find(&class.name);
    if class.has_all_supertypes {
        lock(&owner(backend, loader, &class.name).defined).insert(class.name.as_str().into());
        backend.sites.decide(lock(record.as_ref()?).sites.values().copied(), &class.supertypes);
    }
    record.inspect(|record| tell_left_alone(backend, record))
}

/// The verifier loads many a class long before it is prepared, and its subclasses with it.
pub(super) fn loaded(backend: &'static HotSpot, class: &JClass<'_>) -> Result<()> {
    let jvmti = &backend.jvmti;
    let name = jvmti.class_name(class)?;
    if !is_watchable(&name) {
        return Ok(());
    }
    let loader = backend.ledger.loader_of(jvmti, class)?;
    backend.ledger.grow(0, &backend.sites);
    // Most classes have no site, and few are ever asked about as a supertype.
    if loader.find(&name).is_none() {
        lock(&owner(backend, &loader, &name).defined).insert(name.into());
        return Ok(());
    }
    let wanted = backend.woven.load_full();
    let facts = facts_of(jvmti, class, &name, &wanted.selections)?;
    if learn(backend, &loader, &facts).is_some_and(|record| is_wrong(backend, &wanted, &record)) {
        backend.has_guessed_wrong.store(true, SeqCst);
        // Another thread may have been quicker.
        if jvmti.class_status(class)?.is_prepared() {
            return prepared(backend, class);
        }
    }
    Ok(())
}

pub(super) fn prepared(backend: &'static HotSpot, class: &JClass<'_>) -> Result<()> {
    if !backend.has_guessed_wrong.load(SeqCst) {
        return Ok(());
    }
    let (jvmti, wanted) = (&backend.jvmti, backend.woven.load_full());
    let name = jvmti.class_name(class)?;
    if backend.ledger.loader_of(jvmti, class)?.find(&name).is_some_and(|it| is_wrong(backend, &wanted, &it)) {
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

fn is_wrong(backend: &HotSpot, wanted: &Wanted, record: &SharedRecord) -> bool {
    let record = lock(record);
    record.version.is_woven && !record.is_right_for(&wanted.selections, &backend.sites)
}

/// For a call that has overtaken its class's `ClassLoad` on another thread. The site is then decided for good.
#[cold]
pub(super) fn decide_now(stub: Stub<'_>, number: usize) -> Option<SiteRef> {
    let (backend, jvmti) = (stub.engine.backend(), &stub.engine.backend().jvmti);
    // The site keeps its handlers so far, and the next call tries again.
    let _ = jvmti.with_jni(|env| {
        let class = jvmti.method_declaring_class(env, jvmti.frame(stub.thread, PROBE_FRAMES)?.method())?;
        let facts = facts_of(jvmti, &class, &jvmti.class_name(&class)?, &backend.selections.load_full())?;
        let loader = backend.ledger.loader_of(jvmti, &class)?;
        learn(backend, &loader, &facts);
        Ok(())
    });
    backend.sites.get(number)
}
