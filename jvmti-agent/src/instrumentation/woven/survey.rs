//! Finds the loaded classes whose code must change.
#![forbid(unsafe_code)]

use std::collections::HashMap;
use std::sync::Arc;

use jni::objects::JClass;

use super::guesses;
use super::ledger::SharedRecord;
use super::wanted::Wanted;
use crate::functions::classes::read_back::ClassReader;
use crate::instrumentation::hooks::loaded::{Described, facts_of};
use crate::instrumentation::hooks::need::Need;
use crate::instrumentation::hooks::selection::Selection;
use crate::instrumentation::hooks::sites::Site;
use crate::instrumentation::{HotSpot, lock};
use crate::report::report;
use crate::{Error, ErrorCode, GlobalRef, Jvmti, LeftAlone, Result};

/// A class to retransform.
pub(super) struct Change {
    pub(super) class: GlobalRef<JClass<'static>>,
    pub(super) name: String,
    pub(super) record: SharedRecord,
    /// Those that need it. There are none where code is only taken out.
    pub(super) selections: Vec<Arc<Selection>>,
}

pub(super) struct Survey<'a> {
    pub(super) backend: &'a HotSpot,
    pub(super) wanted: &'a Wanted,
    /// Those of `wanted` that the loaded classes have not been searched for.
    pub(super) added: &'a [Arc<Selection>],
    pub(super) reader: ClassReader<'a>,
}

impl Survey<'_> {
    pub(super) fn look_at(
        &mut self,
        class: GlobalRef<JClass<'static>>,
        name: String,
    ) -> Result<Option<Change>> {
        let (backend, jvmti, all) = (self.backend, &self.backend.jvmti, &self.wanted.selections);
        let (facts, loader) =
            (facts_of(jvmti, &class, &name, all)?, backend.ledger.loader_of(jvmti, &class)?);
        let record = guesses::learn(backend, &loader, &facts);
        let mut selections = self.added.to_vec();
        selections.retain(|selection| selection.methods.may_match(&facts, None));
        let described = match Described::from_loaded(jvmti, &mut self.reader, (&class, facts), &selections) {
            Ok(described) => described,
            Err(error) => {
                let item =
                    LeftAlone { class: name.clone(), method: None, reason: refusal(jvmti, &class, error)? };
                backend.leave_alone(&std::mem::take(&mut selections), item);
                Described { class: Default::default(), members: Vec::new() }
            }
        };
        let (mut is_stale, mut plan) = (false, HashMap::new());
        if let Some(record) = &record {
            let count = jvmti.own_redefinitions(&class)?;
            let mut record = lock(record);
            record.catch_up(count);
            is_stale = !record.is_right_for(all, &backend.sites);
            // Nothing was woven, so nothing is to be taken out.
            if is_stale && !record.version.is_woven && !record.is_selected(all, &backend.sites) {
                record.version.plan.clear();
                record.version.left_alone.clear();
                record.version.lines_left_alone.clear();
                is_stale = false;
            }
            plan = (record.version.plan.iter())
                .filter_map(|(method, need)| {
                    Some((
                        method.clone(),
                        (need.clone(), Site::clone(&*record.site(method, &backend.sites)?)),
                    ))
                })
                .collect();
        }
        // A site knows its lines only if a selection had asked for them.
        selections.retain(|selection| {
            let is_served = |(need, site): &(Need, Site)| {
                need.serves(&selection.need) && site.is_matched_by(selection) != Some(false)
            };
            described.selected_by(selection).any(|method| !plan.get(method).is_some_and(is_served))
        });
        if !is_stale && selections.is_empty() {
            return Ok(None);
        }
        Ok(Some(Change { record: record.unwrap_or_else(|| loader.record(&name)), class, name, selections }))
    }
}

impl Change {
    pub(super) fn fail(&self, backend: &HotSpot, error: Error) -> Result<()> {
        refusal(&backend.jvmti, &self.class, error).map(|reason| self.give_up(backend, reason))
    }

    /// Says that it is not made, and why.
    pub(super) fn give_up(&self, backend: &HotSpot, reason: String) {
        let is_prepared = backend.jvmti.class_status(&self.class).is_ok_and(|status| status.is_prepared());
        if !self.selections.is_empty() {
            backend
                .leave_alone(&self.selections, LeftAlone { class: self.name.clone(), method: None, reason });
        } else if is_prepared && !std::mem::replace(&mut lock(&self.record).is_stuck, true) {
            report(format_args!("{} keeps woven code that reaches no handler: {reason}", self.name));
        }
    }
}

/// Puts the JVM's refusal of one class in words. That the JVM is ending is still an error.
fn refusal(jvmti: &Jvmti, class: &JClass<'_>, error: Error) -> Result<String> {
    match error.code() {
        Some(ErrorCode::WRONG_PHASE | ErrorCode::INVALID_ENVIRONMENT) => Err(error),
        Some(ErrorCode::INVALID_CLASS | ErrorCode::CLASS_NOT_PREPARED | ErrorCode::INTERNAL)
            if !jvmti.class_status(class)?.is_prepared() =>
        {
            Ok("it cannot be linked, as when a class that it needs is missing".to_owned())
        }
        _ => Ok(error.to_string()),
    }
}
