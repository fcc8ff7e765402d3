//! Weaves a class when it is loaded, redefined or retransformed, and writes down what became of it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use jni::objects::{JClass, JThread};
use jvmti_classfile::{Bootstraps, MethodInfo, Probes, Reason, Woven};

use super::ledger::{Loader, SharedRecord, Version};
use super::left_alone::tell_left_alone;
use super::line_sites::LineSites;
use super::others_work::FAITHFUL_JDK;
use super::wanted::Wanted;
use super::{batches, guesses, visibility};
use crate::env::method_name::unloaded_method_name;
use crate::events::ClassFileLoadHook;
use crate::functions::classes::read_back;
use crate::instrumentation::hooks::loaded::{Described, decode, facts_of, may_match};
use crate::instrumentation::hooks::need::Need;
use crate::instrumentation::hooks::watchable::is_watchable;
use crate::instrumentation::{HotSpot, lock};
use crate::syntax::pattern::ClassFacts;
use crate::{Error, Jvmti, LeftAlone, MethodName, Result};

/// One class in the hook.
struct Hook<'a> {
    backend: &'a HotSpot,
    probe_class: &'a str,
    event: &'a ClassFileLoadHook,
    name: &'a str,
    wanted: &'a Wanted,
}

pub(super) fn handle(backend: &HotSpot, probe_class: &str, event: &ClassFileLoadHook) -> Result<()> {
    let name = match event.name() {
        Some(name) => name.to_str().replace('/', "."),
        None => {
            jvmti_classfile::class_name(event.class_data()).map(decode).unwrap_or_default().replace('/', ".")
        }
    };
    if name.is_empty() || !is_watchable(&name) {
        return Ok(());
    }
    let hook = Hook { backend, probe_class, event, name: &name, wanted: &backend.woven.load_full() };
    let bytes = match event.class_being_redefined() {
        None => hook.load()?,
        Some(class) if read_back::is_reading() => hook.repeat(class)?,
        Some(class) => hook.redefine(class)?,
    };
    // SAFETY: the patcher keeps each member and what it does, and a class that would pass verification still would.
    // The classes that cannot bear a call to the probes are never woven. It starts from bytes that the JVM was about
    // to take for this class, or has taken.
    bytes.map_or(Ok(()), |bytes| unsafe { event.set_class_data_unchecked(bytes) })
}

impl Hook<'_> {
    fn load(&self) -> Result<Option<Vec<u8>>> {
        let (class, bytes) = (ClassFacts::named(self.name), self.event.class_data());
        let Some((record, plan)) = self.plan(class, bytes)? else { return Ok(None) };
        let (version, woven) = self.weave(&record, plan, bytes);
        let mut locked = lock(&record);
        // A loader may try to define a name again. That fails, and the class stays as it is.
        if !locked.version.is_woven || (version.is_woven && locked.version.count.is_none()) {
            locked.has_class_file = version.is_woven;
            locked.version = version;
        }
        drop(locked);
        tell_left_alone(self.backend, &record);
        Ok(woven)
    }

    fn redefine(&self, class: &JClass<'_>) -> Result<Option<Vec<u8>>> {
        let (jvmti, given) = (&self.backend.jvmti, self.event.class_data());
        let (is_own, known) = (batches::note_hook(), self.loader()?.find(self.name));
        if known.is_none() && !may_match(&self.wanted.selections, &ClassFacts::named(self.name), None) {
            return Ok(None);
        }
        let count = jvmti.own_redefinitions(class)?;
        let earlier = known.as_ref().and_then(|record| redefinition(record, count));
        let redefined = match earlier {
            _ if jvmti.version().jdk() >= FAITHFUL_JDK => None,
            earlier if is_own || is_in_java_retransformation(jvmti) => earlier,
            _ => Some(given.into()),
        };
        let mut bytes = Cow::Borrowed(redefined.as_deref().unwrap_or(given));
        let names = known.iter().filter(|_| is_own).flat_map(|record| lock(record).parameter_names.clone());
        if let names @ [_, ..] = &names.collect::<Vec<_>>()[..]
            && let Ok(named) = jvmti_classfile::with_parameter_names(&bytes, names)
        {
            bytes = named.into();
        }
        let planned = self.plan(facts_of(jvmti, class, self.name, &self.wanted.selections)?, &bytes)?;
        let Some((record, plan)) = planned.or(known.map(|record| (record, HashMap::new()))) else {
            return Ok(None);
        };
        let (version, woven) = self.weave(&record, plan, &bytes);
        // HotSpot keeps the bytes of a class that a hook has answered for. Were it to rebuild them from the merged
        // pool each time, every NaN in there would double, since it equals no other.
        let answer = woven.or_else(|| (is_own || *bytes != *given).then(|| bytes.into_owned()));
        lock(&record).proposed =
            Some(Version { count: count.map(|count| count + 1), is_own, redefined, ..version });
        Ok(answer)
    }

    /// Answers a reading as the class was last answered for, so that the reader can compare the two.
    fn repeat(&self, class: &JClass<'_>) -> Result<Option<Vec<u8>>> {
        let Some(record) = self.loader()?.find(self.name) else { return Ok(None) };
        let redefined = redefinition(&record, self.backend.jvmti.own_redefinitions(class)?);
        let plan = lock(&record).version.plan.clone();
        let (_, woven) = self.weave(&record, plan, redefined.as_deref().unwrap_or(self.event.class_data()));
        Ok(woven.or(redefined.as_deref().map(<[u8]>::to_vec)))
    }

    /// Chooses the methods to weave, if there are any, and gives each a site.
    fn plan(
        &self,
        mut class: ClassFacts,
        bytes: &[u8],
    ) -> Result<Option<(SharedRecord, HashMap<MethodName, Need>)>> {
        let (backend, selections) = (self.backend, &self.wanted.selections);
        if !selections.iter().any(|selection| selection.methods.may_match_file(&class, bytes)) {
            return Ok(None);
        }
        if selections
            .iter()
            .any(|selection| selection.methods.place.is_some() || !selection.need.lines.is_empty())
        {
            let file = jvmti_classfile::source_file(bytes).ok().flatten();
            class.source_file = Some(file.map(decode).unwrap_or_default().into());
            if !may_match(selections, &class, None) {
                return Ok(None);
            }
        }
        // The JVM has its own words for a malformed class, and the application must get those.
        let Ok(outline) = jvmti_classfile::outline(bytes).inspect_err(|error| self.leave_class(error)) else {
            return Ok(None);
        };
        let mut described =
            Described::from_class_file(class, &outline, selections).with_debug_info(bytes, selections);
        if described.members.is_empty() {
            return Ok(None);
        }
        let loader = self.loader()?;
        // What holds for these selections may not for later ones, so the sites get the facts as they are.
        let class = Arc::new(described.class.clone());
        let is_open = |member| selections.iter().any(|one| described.is_selected(member, one).is_none());
        if described.members.iter().any(is_open) {
            described.class.has_all_supertypes =
                guesses::has_no_root_above(backend, self.wanted, (&loader, self.event.loader()), &class);
        }
        let need = |member| {
            Need::of(
                selections
                    .iter()
                    .filter(|one| described.is_selected(member, one) != Some(false))
                    .map(|one| &one.need),
            )
        };
        let chosen: Vec<_> =
            described.members.iter().filter_map(|member| Some((member, need(member)?))).collect();
        if chosen.is_empty() {
            return Ok(None);
        }
        backend.ledger.grow(chosen.len(), &backend.sites);
        let (record, mut plan) = (loader.record(self.name), HashMap::new());
        for (member, need) in chosen {
            let (mut locked, key) = (lock(&record), (member.name.clone(), need.shape()));
            let Some(site) = backend.sites.put(locked.sites.get(&key).copied(), &class, member, need.calls())
            else {
                drop(locked);
                self.leave_class("too many methods are woven already");
                break;
            };
            locked.sites.insert(key, site);
            plan.insert(member.name.clone(), need);
        }
        Ok(Some((record, plan)))
    }

    /// Gives the class file too, if that has changed.
    fn weave(
        &self,
        record: &SharedRecord,
        plan: HashMap<MethodName, Need>,
        bytes: &[u8],
    ) -> (Version, Option<Vec<u8>>) {
        if plan.is_empty() {
            return (Version::default(), None);
        }
        let name = |name: &[u8], descriptor: &[u8]| {
            unloaded_method_name(self.name, &decode(name), &decode(descriptor))
        };
        let mut select = |method: &MethodInfo<'_>| {
            let method = unloaded_method_name(self.name, &decode(method.name), &decode(method.descriptor));
            let need @ &Need { entry, exit, unwind, keeps_this, min, hooks, .. } = plan.get(&method)?;
            let id = *lock(record).sites.get(&(method, need.shape()))? as i32;
            let min_nanos = min.as_nanos().try_into().unwrap_or(i64::MAX);
            Some(Probes { id, entry, exit, unwind, keeps_this, min_nanos, hooks })
        };
        let mut lines = LineSites::new(self.backend, record, self.name, &plan);
        let woven = lines.weave(bytes, self.probe_class).and_then(|with_lines| {
            let Woven { bytes, woven, left_alone } = jvmti_classfile::weave(
                with_lines.as_deref().unwrap_or(bytes),
                self.probe_class,
                &mut select,
            )?;
            let left_alone =
                Vec::from_iter(left_alone.iter().map(|one| (name(one.name, one.descriptor), one.reason)));
            Ok(((woven > 0).then(|| bytes.into_owned()).or(with_lines), left_alone))
        });
        let is_usable = match &woven {
            Ok((Some(bytes), _)) => {
                self.check(bytes).and_then(|()| visibility::sees_probes(self.event, self.probe_class))
            }
            _ => Ok(true),
        };
        match woven {
            Ok(_) if !matches!(is_usable, Ok(true)) => {
                lines.give_up();
                if let Err(error) = is_usable {
                    // Once the JVM is dead no loader can be asked, which is not worth a message.
                    if !self.backend.jvmti.is_dying() {
                        self.leave_class(error);
                    }
                    return (Version::default(), None);
                }
                let left_alone = plan.keys().map(|method| (method.clone(), Reason::Loader)).collect();
                let lines_left_alone =
                    plan.keys().map(|method| (method.clone(), None, Reason::Loader.to_string())).collect();
                (Version { plan, left_alone, lines_left_alone, ..Version::default() }, None)
            }
            Ok((bytes, left_alone)) => {
                let lines_left_alone = lines.finish();
                (
                    Version {
                        plan,
                        left_alone,
                        lines_left_alone,
                        is_woven: bytes.is_some(),
                        ..Version::default()
                    },
                    bytes,
                )
            }
            Err(error) => {
                lines.give_up();
                self.leave_class(error);
                (Version::default(), None)
            }
        }
    }

    /// Refuses what HotSpot could crash on, now or when the code is taken out. A batch is checked as a whole.
    fn check(&self, woven: &[u8]) -> Result<()> {
        let class = self.event.class_being_redefined();
        if class.is_some() && (batches::is_running() || read_back::is_reading()) {
            return Ok(());
        }
        self.backend
            .jvmti
            .hazard(class, woven, Bootstraps::Kept)?
            .map_or(Ok(()), |hazard| Err(Error::msg(hazard)))
    }

    fn leave_class(&self, reason: impl ToString) {
        let (mut selections, class) = (self.wanted.selections.clone(), ClassFacts::named(self.name));
        selections.retain(|selection| selection.methods.may_match(&class, None));
        self.backend.leave_alone(
            &selections,
            LeftAlone { class: class.name, method: None, reason: reason.to_string() },
        );
    }

    fn loader(&self) -> Result<Arc<Loader>> {
        self.backend.ledger.loader(&self.backend.jvmti, self.event.loader().map(AsRef::as_ref))
    }
}

/// The class file of another agent's redefinition, if that is still the class's latest.
///
/// The JVM redefines a class on one thread at a time, so in the hook an earlier proposal is either taken or dead.
fn redefinition(record: &SharedRecord, count: Option<i32>) -> Option<Arc<[u8]>> {
    let mut record = lock(record);
    record.catch_up(count);
    record.proposed = None;
    record.version.redefined.clone().filter(|_| record.version.count == count)
}

/// The hook is not told whether the bytes are an agent's new ones. Of a Java agent, the stack tells.
fn is_in_java_retransformation(jvmti: &Jvmti) -> bool {
    let caller = jvmti.frame(&JThread::null(), 0).and_then(|frame| jvmti.method_name(frame.method()));
    caller.is_ok_and(|caller| caller.to_string() == "sun.instrument.InstrumentationImpl.retransformClasses0")
}
