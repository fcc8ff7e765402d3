//! Functions that change what a thread does. They are aimed at the classes `Victim*`, which tolerate that.

use jvmti_agent::MethodName;
use jvmti_agent::prelude::*;

use super::threads::{resume, suspended};
use crate::cell::{Cell, Outcome};
use crate::subjects::{OBJECTS, STOP};
use crate::suspension::{Errand, in_turn};

rows! {
    ROWS: 4 x VICTIMS, with_thread, |cell, jvmti, thread|
    force_early_return {
        park(cell, thread, |jvmti, thread| {
            let null = JObject::null();
            let value = primitive(&returned(jvmti, thread), 1).unwrap_or(JValue::Object(&null));
            let _ = jvmti.force_early_return(thread, value);
        });
        aimed(cell, thread, 0, || {
            with_value(cell, &returned(jvmti, thread), |value| jvmti.force_early_return(thread, value))
        })?
    };
    set_local {
        let depth = cell.dice.among([0, 0, 1, 2]);
        aimed(cell, thread, depth, || {
            let table = jvmti.frame(thread, depth).and_then(|frame| jvmti.local_variables(frame.method()));
            let table = table.ok().flatten().unwrap_or_default();
            let (slot, descriptor) =
                cell.dice.pick(&table).map_or((cell.slot(), "I"), |local| (local.slot(), local.descriptor()));
            with_value(cell, descriptor, |value| jvmti.set_local(thread, depth, slot, value))
        })?
    };
    pop_frame {
        park(cell, thread, |jvmti, thread| _ = jvmti.pop_frame(thread));
        aimed(cell, thread, 0, || Some(jvmti.pop_frame(thread)))?
    };
    stop_thread {
        let stop = STOP.get()?;
        suspended(cell, thread, || may_stop(jvmti, thread).then(|| jvmti.stop_thread(thread, stop)))?
    };
}

/// Has a victim suspend itself in its event, for the rescuer to act on its frame.
fn park(cell: &Cell<'_>, thread: &JThread<'_>, errand: Errand) {
    let jvmti = cell.jvmti;
    if cell.subject == "event-thread" && is_in_victim(jvmti, thread) {
        in_turn(cell, thread, errand, || Some(jvmti.suspend_thread(thread).map(|()| resume(jvmti, thread))));
    }
}

/// Runs `f` unless the frame is one that steers the workload. The JDK's frames are for the API to refuse.
fn aimed(cell: &Cell<'_>, thread: &JThread<'_>, depth: usize, f: impl FnOnce() -> Outcome) -> Outcome {
    let steers =
        |name: MethodName| ["Matrix", "Subjects", "Threads"].iter().any(|own| name.class().starts_with(own));
    suspended(cell, thread, || (!method_at(cell.jvmti, thread, depth).is_ok_and(steers)).then(f)?)
}

fn method_at(jvmti: &Jvmti, thread: &JThread<'_>, depth: usize) -> Result<MethodName> {
    jvmti.method_name(jvmti.frame(thread, depth)?.method())
}

/// The descriptor of what the innermost method returns.
fn returned(jvmti: &Jvmti, thread: &JThread<'_>) -> String {
    let name = method_at(jvmti, thread, 0).ok();
    name.as_ref().and_then(|name| name.descriptor().rsplit(')').next()).unwrap_or("V").to_owned()
}

fn is_in_victim(jvmti: &Jvmti, thread: &JThread<'_>) -> bool {
    method_at(jvmti, thread, 0).is_ok_and(|name| name.class().starts_with("Victim"))
}

/// The JVM's own threads are for the API to refuse.
fn may_stop(jvmti: &Jvmti, thread: &JThread<'_>) -> bool {
    jvmti.thread_name(thread).ok().is_none_or(|name| name.ends_with("victim") || name == "Finalizer")
}

/// Mostly a value of that type.
fn with_value(cell: &Cell<'_>, descriptor: &str, f: impl Fn(JValue<'_>) -> Result<()>) -> Outcome {
    let descriptor =
        cell.dice.among([descriptor, descriptor, descriptor, cell.dice.among(["V", "I", "J", "L"])]);
    // Small numbers keep the victims' loops short.
    match primitive(descriptor, cell.dice.below(4) as i32) {
        Some(value) => Some(f(value)),
        None => cell.with_object(cell.dice.pick(OBJECTS)?, |object| Some(f(JValue::Object(object)))),
    }
}

fn primitive<'a>(descriptor: &str, number: i32) -> Option<JValue<'a>> {
    Some(match descriptor {
        "V" => JValue::Void,
        "Z" => JValue::Bool(number > 1),
        "B" | "C" | "S" | "I" => JValue::Int(number),
        "J" => JValue::Long(number.into()),
        "F" => JValue::Float(number as f32),
        "D" => JValue::Double(number.into()),
        _ => return None,
    })
}
