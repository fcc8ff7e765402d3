//! Passes on which methods the weaver has left alone.

use super::ledger::SharedRecord;
use crate::instrumentation::hooks::selection::Selection;
use crate::instrumentation::{HotSpot, lock};
use crate::{LeftAlone, MethodName};

/// Tells the selections of each method that is left alone. That waits until they are known to match it.
pub(super) fn tell_left_alone(backend: &HotSpot, record: &SharedRecord) {
    let record = lock(record);
    let told = |method: &MethodName, reason: String, is_for: &dyn Fn(&Selection) -> bool| {
        let mut selections = record.site(method, &backend.sites)?.selections.clone();
        selections.retain(|selection| selection.is_woven() && is_for(selection));
        Some((
            selections,
            LeftAlone { class: method.class().to_owned(), method: Some(method.clone()), reason },
        ))
    };
    let calls = (record.version.left_alone.iter()).filter_map(|(method, reason)| {
        told(method, reason.to_string(), &|selection| selection.need.lines.is_empty())
    });
    let lines = record.version.lines_left_alone.iter().filter_map(|(method, need, reason)| {
        told(method, reason.clone(), &|one| {
            one.need.lines.iter().any(|own| need.as_ref().is_none_or(|need| need == own))
        })
    });
    let all: Vec<_> = calls.chain(lines).collect();
    drop(record);
    all.into_iter().for_each(|(selections, item)| backend.leave_alone(&selections, item));
}
