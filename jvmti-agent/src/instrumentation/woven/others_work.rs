//! What a retransformation would take from a class besides woven code: breakpoints, other agents' changes, and the
//! names of parameters.
#![forbid(unsafe_code)]

use jvmti_classfile::RunningMethod;

use super::survey::Change;
use crate::functions::classes::read_back::ClassReader;
use crate::instrumentation::breakpoints::record::deoptimized_in;
use crate::instrumentation::hooks::loaded::pool_of;
use crate::instrumentation::hooks::watchable::CLASS_PREFIX;
use crate::instrumentation::{HotSpot, lock};
use crate::{Capabilities, Error, Jvmti, Result};

/// Before this JDK, HotSpot starts each retransformation from the bytes that an agent first changed, whatever the
/// class has been redefined as since. And where it rebuilds a class file, it leaves out the parameters' names.
pub(super) const FAITHFUL_JDK: u16 = 20;

const ATTEMPTS: usize = 8;

pub(super) const HAS_BREAKPOINTS: &str = "it has breakpoints, which a retransformation would remove";
pub(super) const IS_CHANGED: &str = "another agent has changed it, which a retransformation would undo";

/// Whether it has any that instrumentation has not set, and so cannot set again.
pub(super) fn has_breakpoints(backend: &HotSpot, change: &Change) -> Result<bool> {
    let jvmti = &backend.jvmti;
    match jvmti.has_any_breakpoint(&change.class)? {
        Some(false) => Ok(false),
        // One environment at a time can have breakpoints, so beside instrumentation's there are only the agent's.
        // HotSpot may keep the record of one that was cleared.
        Some(true)
            if !jvmti.capabilities()?.contains(Capabilities::GENERATE_BREAKPOINT_EVENTS)
                && deoptimized_in(jvmti, &change.class)?.is_empty() =>
        {
            Ok(true)
        }
        _ => Ok(!jvmti.requested_breakpoints(&change.class)?.is_empty()),
    }
}

/// Whether the class runs other code than a retransformation would give it, woven code aside.
///
/// That is so after a transformer has come and gone, and before JDK 20 after a redefinition that the hook did not see.
pub(super) fn is_changed(
    jvmti: &Jvmti,
    reader: &mut ClassReader<'_>,
    change: &Change,
    probe_class: &str,
) -> Result<bool> {
    // Another agent may retransform the class between the two readings.
    for _ in 0..ATTEMPTS {
        let before = jvmti.redefinitions(&change.class)?;
        let verdict = differs(jvmti, reader, change, probe_class);
        if matches!(verdict, Ok(false)) || jvmti.redefinitions(&change.class)? == before {
            return verdict;
        }
    }
    Ok(true)
}

fn differs(jvmti: &Jvmti, reader: &mut ClassReader<'_>, change: &Change, probe_class: &str) -> Result<bool> {
    let (class, count) = (&*change.class, jvmti.own_redefinitions(&change.class)?);
    let is_as_left = |version: &super::ledger::Version| version.is_own && version.count == count;
    if is_as_left(&lock(&change.record).version)
        || jvmti.redefinitions(class)?.unwrap_or(0) == 0
        // A redefinition links the class.
        || !jvmti.class_status(class)?.is_prepared()
    {
        return Ok(false);
    }
    let (class_file, mut running) = (reader.read(class)?, Vec::new());
    for method in jvmti.class_methods(class)? {
        if !jvmti.is_method_native(method)? {
            let [name, descriptor] =
                jvmti.method_name_and_descriptor(method)?.map(|text| text.to_bytes().to_vec());
            running.push(RunningMethod { name, descriptor, code: jvmti.bytecodes(method)? });
        }
    }
    // An agent that has gone may have left its woven code behind.
    let probes = CLASS_PREFIX.replace('.', "/");
    let is_probe = |text: &[u8]| text.starts_with(probes.as_bytes());
    // Another agent of ours answers with the code that it wants, which it may be about to install.
    let own = probe_class.replace('.', "/");
    let is_others = |text: &[u8]| is_probe(text) && text != own.as_bytes();
    let is_same =
        jvmti_classfile::has_same_code(&class_file, &pool_of(jvmti, class)?, &running, &is_probe, &is_others);
    Ok(!is_same.map_err(Error::msg)?)
}

/// Leaves them with the record, for the hook to put back.
pub(super) fn save_parameter_names(jvmti: &Jvmti, change: &Change) -> Result<()> {
    if jvmti.version().jdk() >= FAITHFUL_JDK || lock(&change.record).has_class_file {
        return Ok(());
    }
    let pool = pool_of(jvmti, &change.class)?;
    if jvmti_classfile::pool_texts(&pool).map_err(Error::msg)?.contains(&&b"MethodParameters"[..]) {
        let names = jvmti.parameter_names(&change.class)?;
        lock(&change.record).parameter_names = names;
    }
    Ok(())
}
