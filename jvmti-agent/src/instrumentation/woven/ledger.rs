//! What is woven into which class, by its loader and name: the load hook has nothing else to know a class by.
//!
//! No lock in here is held over a call to the JVM. A record's is taken before that of the sites.
#![forbid(unsafe_code)]

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use jni::objects::{JClass, JObject};
use jvmti_classfile::{ParameterNames, Reason};

use crate::instrumentation::hooks::need::{LineNeed, Need, Shape};
use crate::instrumentation::hooks::selection::Selection;
use crate::instrumentation::hooks::sites::{ReachedBy, SiteRef, Sites};
use crate::instrumentation::lock;
use crate::{Jvmti, MethodName, Result, WeakRef};

/// The fewest loaders and sites that are made between two looks for loaders that are gone.
const SWEEP_AFTER: usize = 2048;

#[derive(Default)]
pub(crate) struct Ledger {
    pub(super) bootstrap: Arc<Loader>,
    /// By identity hash.
    others: Mutex<HashMap<i32, Vec<Arc<Loader>>>>,
    until_sweep: AtomicIsize,
}

#[derive(Default)]
pub(super) struct Loader {
    object: Option<WeakRef<JObject<'static>>>,
    records: Mutex<HashMap<Box<str>, SharedRecord>>,
    /// The classes that it is known to have defined, while a selection asks for subtypes.
    pub(super) defined: Mutex<HashSet<Box<str>>>,
}

pub(super) type SharedRecord = Arc<Mutex<Record>>;

/// A class that has or has had selected methods.
#[derive(Default)]
pub(super) struct Record {
    /// Each method and line that was ever woven, since its old code may still be running.
    pub(super) sites: HashMap<(MethodName, Shape), usize>,
    pub(super) reached_by: HashMap<MethodName, Arc<ReachedBy>>,
    pub(super) version: Version,
    /// What the hook last gave to a redefinition, which may yet fail.
    pub(super) proposed: Option<Version>,
    /// Whether the JVM has kept the file that the class was loaded from, as it does when a hook changes that.
    pub(super) has_class_file: bool,
    /// For the retransformation that is about to begin.
    pub(super) parameter_names: Vec<ParameterNames>,
    /// Whether it has been said that the class cannot get its own code back.
    pub(super) is_stuck: bool,
}

/// What the load hook made of a class.
#[derive(Clone, Default)]
pub(super) struct Version {
    /// The methods that were to be woven.
    pub(super) plan: HashMap<MethodName, Need>,
    pub(super) left_alone: Vec<(MethodName, Reason)>,
    /// Why a method has no probes at its lines, or at some of those that one handler needs.
    pub(super) lines_left_alone: Vec<(MethodName, Option<Arc<LineNeed>>, String)>,
    /// Whether any code was changed.
    pub(super) is_woven: bool,
    /// The [`Jvmti::own_redefinitions`] of the class while it has this version. `None` for the one it was loaded with.
    pub(super) count: Option<i32>,
    /// Whether it comes from a retransformation of ours.
    pub(super) is_own: bool,
    /// The class file of another agent's redefinition, on a JVM that would go back to an older one.
    pub(super) redefined: Option<Arc<[u8]>>,
}

impl Record {
    /// Takes the proposed version for the class's if the JVM has, which shows in its `count`.
    pub(super) fn catch_up(&mut self, count: Option<i32>) {
        if let Some(version) = self.proposed.take_if(|version| version.count <= count) {
            self.version = version;
        }
    }

    /// Whether these selections would have its methods woven as they are.
    pub(super) fn is_right_for(&self, selections: &[Arc<Selection>], sites: &Sites) -> bool {
        self.version
            .plan
            .iter()
            .all(|(method, need)| self.need(method, selections, sites).as_ref() == Some(need))
    }

    /// Whether they would have any of those woven.
    pub(super) fn is_selected(&self, selections: &[Arc<Selection>], sites: &Sites) -> bool {
        self.version.plan.keys().any(|method| self.need(method, selections, sites).is_some())
    }

    /// That of a method in the plan.
    pub(super) fn site(&self, method: &MethodName, sites: &Sites) -> Option<SiteRef> {
        sites.get(*self.sites.get(&(method.clone(), self.version.plan.get(method)?.shape()))?)
    }

    fn need(&self, method: &MethodName, selections: &[Arc<Selection>], sites: &Sites) -> Option<Need> {
        let site = self.site(method, sites)?;
        Need::of(selections.iter().filter(|one| site.is_matched_by(one) != Some(false)).map(|one| &one.need))
    }
}

impl Loader {
    pub(super) fn find(&self, class: &str) -> Option<SharedRecord> {
        lock(&self.records).get(class).cloned()
    }

    pub(super) fn record(&self, class: &str) -> SharedRecord {
        Arc::clone(lock(&self.records).entry(class.into()).or_default())
    }

    fn all(&self) -> Vec<SharedRecord> {
        lock(&self.records).values().cloned().collect()
    }
}

impl Ledger {
    /// `None` is the bootstrap loader.
    pub(super) fn loader(&self, jvmti: &Jvmti, object: Option<&JObject<'_>>) -> Result<Arc<Loader>> {
        let Some(object) = object else { return Ok(Arc::clone(&self.bootstrap)) };
        let hash = jvmti.object_hash_code(object)?;
        loop {
            let alike = lock(&self.others).get(&hash).cloned().unwrap_or_default();
            for loader in &alike {
                if loader.object.as_ref().map(|known| known.refers_to(object)).transpose()? == Some(true) {
                    return Ok(Arc::clone(loader));
                }
            }
            let new = Arc::new(Loader { object: Some(jvmti.weak_ref(object)?), ..Loader::default() });
            let mut others = lock(&self.others);
            let now = others.entry(hash).or_default();
            // Another thread may have added the same one meanwhile.
            if now.iter().map(Arc::as_ptr).eq(alike.iter().map(Arc::as_ptr)) {
                now.push(Arc::clone(&new));
                self.until_sweep.fetch_sub(1, Relaxed);
                return Ok(new);
            }
        }
    }

    pub(super) fn loader_of(&self, jvmti: &Jvmti, class: &JClass<'_>) -> Result<Arc<Loader>> {
        jvmti.with_class_loader(class, |loader| self.loader(jvmti, loader))?
    }

    pub(super) fn loaders(&self) -> Vec<Arc<Loader>> {
        lock(&self.others).values().flatten().chain([&self.bootstrap]).cloned().collect()
    }

    /// The names of the classes that have a record, under any loader.
    pub(super) fn names(&self) -> HashSet<Box<str>> {
        self.loaders()
            .iter()
            .flat_map(|loader| Vec::from_iter(lock(&loader.records).keys().cloned()))
            .collect()
    }

    pub(crate) fn woven_for(&self, selection: &Arc<Selection>, sites: &Sites) -> Vec<MethodName> {
        let mut woven = Vec::new();
        for record in self.loaders().iter().flat_map(|loader| loader.all()) {
            let record = lock(&record);
            let version = &record.version;
            let is_selected = |method: &&MethodName| {
                let site = record.site(method, sites);
                site.is_some_and(|site| site.selections.iter().any(|other| Arc::ptr_eq(other, selection)))
                    && version.plan[*method].serves(&selection.need)
                    && match selection.need.lines.is_empty() {
                        true => version.left_alone.iter().all(|(other, _)| other != *method),
                        false => version
                            .lines_left_alone
                            .iter()
                            .all(|(other, need, _)| other != *method || need.is_some()),
                    }
            };
            woven.extend(version.plan.keys().filter(is_selected).cloned());
        }
        woven
    }

    /// The site of a method that is woven, and what it is woven with.
    pub(crate) fn find(
        &self,
        jvmti: &Jvmti,
        class: &JClass<'_>,
        method: &MethodName,
        sites: &Sites,
    ) -> Result<Option<(SiteRef, Need)>> {
        let Some(record) = self.loader_of(jvmti, class)?.find(method.class()) else { return Ok(None) };
        let record = lock(&record);
        let is_woven = record.version.left_alone.iter().all(|(other, _)| other != method);
        Ok(record.site(method, sites).zip(record.version.plan.get(method).cloned()).filter(|_| is_woven))
    }

    /// Counts new sites, and sweeps when the ledger may have doubled. So the work is in proportion to the growth.
    pub(super) fn grow(&self, new_sites: usize, sites: &Sites) {
        if self.until_sweep.fetch_sub(new_sites as isize, Relaxed) <= new_sites as isize {
            self.sweep(sites);
        }
    }

    /// Forgets the loaders that were collected, and frees their sites: none of their code can run again.
    pub(crate) fn sweep(&self, sites: &Sites) {
        self.until_sweep.store(SWEEP_AFTER as isize, Relaxed);
        let (mut gone, mut size) = (HashSet::new(), 0);
        let loaders = self.loaders();
        for loader in &loaders {
            if loader.object.as_ref().is_some_and(|object| object.is_collected().unwrap_or(false)) {
                gone.insert(Arc::as_ptr(loader));
                for record in loader.all() {
                    sites.free(std::mem::take(&mut lock(&record).sites).into_values());
                }
            } else {
                size += 1 + loader.all().iter().map(|record| lock(record).sites.len()).sum::<usize>();
            }
        }
        lock(&self.others).retain(|_, alike| {
            alike.retain(|loader| !gone.contains(&Arc::as_ptr(loader)));
            !alike.is_empty()
        });
        self.until_sweep.store((size / 2).max(SWEEP_AFTER) as isize, Relaxed);
    }
}
