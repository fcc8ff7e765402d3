//! Tells the user what came of selections.
#![forbid(unsafe_code)]

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use super::loaded;
use super::selection::Selection;
use crate::env::slow_path::SlowPathGuard;
use crate::env::state::{EnvState, env_state};
use crate::functions::classes::read_back::ClassReader;
use crate::instrumentation::{HotSpot, lock};
use crate::report::report;
use crate::subscriptions::coverage::Coverage;
use crate::syntax::pattern::ClassFacts;
use crate::{Error, LeftAlone, MethodName, Result};

/// How many of one selection's are printed, and how many are kept.
const PRINTED: usize = 100;
const KEPT: usize = 10_000;

/// The findings of one subscription. It must not keep the handlers alive.
pub(crate) struct Lists {
    pub(crate) backend: &'static HotSpot,
    pub(crate) selections: Vec<Weak<Selection>>,
}

impl Coverage for Lists {
    fn selected_methods(&self) -> Result<Vec<MethodName>> {
        let (backend, mut all) = (self.backend, Vec::new());
        // Nothing is watched before the JVM is live.
        if env_state(&backend.jvmti) != EnvState::Starting {
            let _guard = SlowPathGuard::begin();
            backend.jvmti.with_jni(|_| {
                let mut selections = self.selections.iter().filter_map(Weak::upgrade);
                selections.try_for_each(|one| backend.selected_methods(&one).map(|some| all.extend(some)))
            })?;
        }
        Ok(all)
    }

    fn left_alone(&self) -> Vec<LeftAlone> {
        let selections = self.selections.iter().filter_map(Weak::upgrade);
        selections.flat_map(|selection| lock(&selection.findings.left_alone).clone()).collect()
    }
}

impl HotSpot {
    /// Names it at once, unless each of these selections knows of it.
    pub(crate) fn leave_alone(&self, selections: &[Arc<Selection>], item: LeftAlone) {
        let place = |selection: &Arc<Selection>| {
            let mut all = lock(&selection.findings.left_alone);
            (all.len() < KEPT && all.insert(item.clone())).then(|| all.len())
        };
        let Some(place) = selections.iter().filter_map(place).min() else { return };
        if item.method.is_some() { &self.methods_left_alone } else { &self.classes_left_alone }
            .fetch_add(1, Relaxed);
        if place <= PRINTED {
            report(format_args!("not watched: {item}"));
        }
    }

    /// The methods that it watches in the classes that are loaded.
    fn selected_methods(&self, selection: &Arc<Selection>) -> Result<Vec<MethodName>> {
        if self.is_scripted.load(Relaxed) {
            return Err(Error::msg("a `TestVm` weaves nothing, so it has no list of methods"));
        }
        if selection.is_woven() && (selection.is_hook() || !self.is_interpreting.load(Relaxed)) {
            self.ledger.sweep(&self.sites);
            return Ok(self.ledger.woven_for(selection, &self.sites));
        }
        let (mut reader, mut found) = (ClassReader::new(&self.jvmti), Vec::new());
        let is_wanted = |name: &str| selection.methods.may_match(&ClassFacts::named(name), None);
        for (class, name) in loaded::classes(&self.jvmti, &is_wanted)? {
            // A class that the JVM cannot read cannot run either.
            found.extend(
                loaded::selected_in(&self.jvmti, &mut reader, (&class, &name), selection).unwrap_or_default(),
            );
        }
        Ok(found)
    }

    /// Names each pattern of these that has matched nothing. `tense` is for the message.
    pub(crate) fn report_unmatched(&self, selections: &[Arc<Selection>], tense: &str) {
        if self.is_scripted.load(Relaxed) {
            return;
        }
        let has_matched = |selection: &Arc<Selection>| {
            let findings = &selection.findings;
            // The interpreter learns of a method only when it is called.
            findings.has_matched.load(Relaxed)
                || !lock(&findings.left_alone).is_empty()
                || self.selected_methods(selection).is_ok_and(|methods| !methods.is_empty())
        };
        for alike in by_pattern(selections).filter(|alike| !alike.iter().copied().any(has_matched)) {
            let advice = match alike.iter().any(|one| one.findings.has_matched_without_code.load(Relaxed)) {
                true => " that has code; for the implementations of an abstract one, write `Type+.method`",
                false => "",
            };
            report(format_args!("the pattern `{}` {tense}{advice}", alike[0].methods.pattern()));
        }
    }

    /// Says of selections that are ending what has not been said.
    pub(crate) fn report_end(&self, selections: &[Arc<Selection>]) {
        self.report_unmatched(selections, "matched no method");
        for alike in by_pattern(selections) {
            let most = alike.iter().map(|one| lock(&one.findings.left_alone).len()).max().unwrap_or(0);
            if most > PRINTED {
                let (more, pattern) = (most - PRINTED, alike[0].methods.pattern());
                let bound = if most == KEPT { "at least " } else { "" };
                report(format_args!("not watched: {bound}{more} more methods and classes of `{pattern}`"));
            }
        }
    }
}

fn by_pattern(selections: &[Arc<Selection>]) -> impl Iterator<Item = Vec<&Arc<Selection>>> {
    let mut seen = HashSet::new();
    let patterns =
        selections.iter().map(|one| one.methods.pattern()).filter(move |pattern| seen.insert(*pattern));
    patterns.map(|pattern| selections.iter().filter(|one| one.methods.pattern() == pattern).collect())
}
