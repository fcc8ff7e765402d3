//! Functions that change what a thread does. They are aimed at the classes `Victim*`, which tolerate that.

use jvmti_agent::prelude::*;

use super::threads::{resume, suspended};
use crate::cell::{Cell, Outcome};
use crate::subjects::{OBJECTS, STOP};
use crate::suspension::in_turn;

rows! {
    ROWS: 4 x VICTIMS, with_thread, |cell, jvmti, thread|
    force_early_return {
        aimed(cell, thread, 0, || {
            let name = jvmti.frame(thread, 0).and_then(|frame| jvmti.method_name(frame.method()));
            let returned = name.as_ref().ok().and_then(|name| name.descriptor().split_once(')'));
            with_value(cell, returned.map_or("V", |(_, returned)| returned), |value| {
                jvmti.force_early_return(thread, value)
            })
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
        if cell.subject == "event-thread" && is_in_victim(jvmti, thread, 0) {
            // A thread cannot pop its own frame, so it suspends itself for the rescuer to do that.
            let pop = |jvmti: &Jvmti, thread: &JThread<'_>| _ = jvmti.pop_frame(thread);
            in_turn(cell, thread, pop, || Some(jvmti.suspend_thread(thread).map(|()| resume(jvmti, thread))));
        }
        aimed(cell, thread, 0, || Some(jvmti.pop_frame(thread)))?
    };
    stop_thread {
        let stop = STOP.get()?;
        suspended(cell, thread, || may_stop(jvmti, thread).then(|| jvmti.stop_thread(thread, stop)))?
    };
}

/// Runs `f` if the frame is a victim's, or if there is no such frame to harm.
fn aimed(cell: &Cell<'_>, thread: &JThread<'_>, depth: usize, f: impl FnOnce() -> Outcome) -> Outcome {
    let jvmti = cell.jvmti;
    suspended(cell, thread, || {
        (jvmti.frame(thread, depth).is_err() || is_in_victim(jvmti, thread, depth)).then(f)?
    })
}

fn is_in_victim(jvmti: &Jvmti, thread: &JThread<'_>, depth: usize) -> bool {
    let name = jvmti.frame(thread, depth).and_then(|frame| jvmti.method_name(frame.method()));
    name.is_ok_and(|name| name.class().starts_with("Victim"))
}

/// A victim may be stopped anywhere but in the scheduler of virtual threads, which all of those share.
fn may_stop(jvmti: &Jvmti, thread: &JThread<'_>) -> bool {
    match jvmti.thread_name(thread).as_deref() {
        Ok("victim") | Err(_) => true,
        Ok("virtual victim") => is_in_victim(jvmti, thread, 0),
        Ok(_) => false,
    }
}

/// Mostly a value of that type. Numbers are small, so that the victims' loops stay short.
fn with_value(cell: &Cell<'_>, descriptor: &str, f: impl Fn(JValue<'_>) -> Result<()>) -> Outcome {
    let number = cell.dice.below(4) as i32;
    let other = cell.dice.among(["V", "I", "J", "L"]);
    Some(f(match cell.dice.among([descriptor, descriptor, descriptor, other]) {
        "V" => JValue::Void,
        "Z" => JValue::Bool(number > 1),
        "B" | "C" | "S" | "I" => JValue::Int(number),
        "J" => JValue::Long(number.into()),
        "F" => JValue::Float(number as f32),
        "D" => JValue::Double(number.into()),
        _ => return cell.with_object(cell.dice.pick(OBJECTS)?, |object| Some(f(JValue::Object(object)))),
    }))
}
