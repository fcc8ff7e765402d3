//! Which breakpoints there should be. The agent's own are among its requests, and the deoptimized methods are here.
//!
//! The JVM has one breakpoint at a location, which stays while either wants it.
#![forbid(unsafe_code)]

use std::collections::BTreeSet;
use std::sync::Mutex;

use jni::objects::JClass;
use jvmti_classfile::instruction_starts;

use crate::env::requests::Request;
use crate::functions::frames::breakpoints::Checked;
use crate::instrumentation::lock;
use crate::report::report;
use crate::{Error, ErrorCode, Jvmti, MethodId, Result};

#[derive(Default)]
struct Deoptimized {
    /// Held over one change of a method's breakpoints.
    turn: Mutex<()>,
    /// The lock is never held over a call to the JVM.
    methods: Mutex<BTreeSet<MethodId>>,
}

/// The environment's value of this type, which is made on first use.
pub(super) fn stored<T: Default + Send + Sync + 'static>(jvmti: &Jvmti) -> Result<&T> {
    jvmti.local_storage().or_else(|_| {
        // Another thread may come first.
        let _ = jvmti.set_local_storage(T::default());
        jvmti.local_storage()
    })
}

fn with_methods<T: Default>(jvmti: &Jvmti, f: impl FnOnce(&BTreeSet<MethodId>) -> T) -> T {
    jvmti.local_storage().map(|all: &Deoptimized| f(&lock(&all.methods))).unwrap_or_default()
}

pub(super) fn is_empty(jvmti: &Jvmti) -> bool {
    !with_methods(jvmti, |methods| !methods.is_empty())
        && !jvmti.requests().keys().any(|request| matches!(request, Request::Breakpoint(..)))
}

pub(super) fn deoptimized(jvmti: &Jvmti) -> Vec<MethodId> {
    with_methods(jvmti, |methods| methods.iter().copied().collect())
}

pub(crate) fn deoptimized_in(jvmti: &Jvmti, class: &JClass<'_>) -> Result<Vec<MethodId>> {
    let mut methods = deoptimized(jvmti);
    jvmti.retain_in_class(&mut methods, class, |&method| method).map(|()| methods)
}

/// Takes one of the agent's own from the JVM, once it is no longer requested.
pub(super) fn clear(jvmti: &Jvmti, method: MethodId, location: i64, was_requested: bool) -> Result<()> {
    match with_methods(jvmti, |methods| methods.contains(&method)) {
        false => jvmti.uninstall_breakpoint(method, location),
        true if was_requested => Ok(()),
        true => Err(Error::with_code(ErrorCode::NOT_FOUND, "the agent has set no breakpoint there")),
    }
}

pub(super) fn set_deoptimized(jvmti: &Jvmti, method: MethodId, is_deoptimized: bool) -> Result<()> {
    let all: &Deoptimized = stored(jvmti)?;
    let _turn = lock(&all.turn);
    if is_deoptimized {
        let _change = jvmti.begin_change()?;
        set_each(jvmti, method).inspect_err(|_| _ = clear_each(jvmti, method))?;
        lock(&all.methods).insert(method);
    } else if lock(&all.methods).contains(&method) {
        clear_each(jvmti, method)?;
        lock(&all.methods).remove(&method);
    }
    Ok(())
}

/// A retransformation has cleared the breakpoints of this class, and may have moved its instructions.
pub(crate) fn restore_deoptimized(jvmti: &Jvmti, class: &JClass<'_>) -> Result<()> {
    let Ok(all) = jvmti.local_storage::<Deoptimized>() else { return Ok(()) };
    let methods = deoptimized_in(jvmti, class)?;
    let _turn = lock(&all.turn);
    let mut methods = methods.into_iter().filter(|method| lock(&all.methods).contains(method));
    methods.try_for_each(|method| unless_harmless(set_each(jvmti, method)))
}

/// Sets one of the agent's own again, in a method that had the code `old`, or else says that it is lost.
pub(super) fn restore(jvmti: &Jvmti, (method, location): (MethodId, i64), old: &[u8]) -> Result<()> {
    let request = Request::Breakpoint(method, location);
    let Ok(_change) = jvmti.begin_change() else { return Ok(()) };
    if !jvmti.requests().contains_key(&request) {
        return Ok(());
    }
    // The operands are not compared, since the constants get other numbers.
    let before = |code: &[u8]| {
        let starts = instruction_starts(code).take_while(|&start| (start as i64) < location);
        starts.map(|start| (start, code[start])).collect::<Vec<_>>()
    };
    let restored = if before(old) == before(&jvmti.bytecodes(method)?) {
        unless_harmless(jvmti.install_breakpoint(method, location))
    } else {
        Err(Error::msg("the code before it has changed"))
    };
    // Two threads may be at this, and one says it.
    let is_lost = restored.is_err() && jvmti.requests().remove(&request).is_some();
    // It is lost, or the agent has cleared it meanwhile.
    if !jvmti.requests().contains_key(&request) {
        _ = clear(jvmti, method, location, false);
    }
    if let (Err(cause), true) = (restored, is_lost) {
        let name = jvmti.method_name(method)?;
        report(format_args!(
            "the breakpoint at index {location} of {name} is lost to another agent's change: {cause}"
        ));
    }
    Ok(())
}

fn set_each(jvmti: &Jvmti, method: MethodId) -> Result<()> {
    let mut checked = Checked::default();
    for start in instruction_starts(&jvmti.bytecodes(method)?) {
        match jvmti.install_next_breakpoint(method, start as i64, &mut checked) {
            // At the first instruction, the cause is the method's.
            Err(error) if error.code() == Some(ErrorCode::INVALID_LOCATION) && start == 0 => {
                report(format_args!("locations are not followed: {error}"));
                break;
            }
            // A field instruction of a class that was redefined cannot have one.
            Err(error) if error.code() == Some(ErrorCode::INVALID_LOCATION) => {}
            result => unless_harmless(result)?,
        }
    }
    Ok(())
}

fn clear_each(jvmti: &Jvmti, method: MethodId) -> Result<()> {
    let is_unwanted =
        |&location: &i64| !jvmti.requests().contains_key(&Request::Breakpoint(method, location));
    unless_harmless(jvmti.bytecodes(method).and_then(|code| {
        let mut locations = instruction_starts(&code).map(|start| start as i64).filter(is_unwanted);
        locations.try_for_each(|location| unless_harmless(jvmti.uninstall_breakpoint(method, location)))
    }))
}

/// Drops an error that only says that a breakpoint or a watch is as it should be already, or that its class is gone.
pub(crate) fn unless_harmless(result: Result<()>) -> Result<()> {
    result.or_else(|error| match error.code() {
        Some(ErrorCode::DUPLICATE | ErrorCode::NOT_FOUND | ErrorCode::INVALID_METHODID) => Ok(()),
        _ => Err(error),
    })
}
