//! Passes on which methods the weaver has left alone.

use super::ledger::SharedRecord;
use crate::LeftAlone;
use crate::instrumentation::{HotSpot, lock};

/// Tells the selections of each method that is left alone. That waits until they are known to match it.
pub(super) fn tell_left_alone(backend: &HotSpot, record: &SharedRecord) {
    let record = lock(record);
    let site = |method| record.site(method, &backend.sites);
    let all = record.version.left_alone.iter().filter_map(|(method, reason)| Some((site(method)?, *reason)));
    let all: Vec<_> =
        all.map(|(site, reason)| (site.method.clone(), site.selections.clone(), reason)).collect();
    drop(record);
    for (method, mut selections, reason) in all {
        selections.retain(|selection| selection.is_woven());
        let (class, reason) = (method.class().to_owned(), reason.to_string());
        backend.leave_alone(&selections, LeftAlone { class, method: Some(method), reason });
    }
}
