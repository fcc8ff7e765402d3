//! Event numbers and the callback table.

use jvmti_core::{Event, EventCallbacks, RawEvent, events};
use jvmti_spec::snake_case;

use super::c_type::CType;
use super::claims::Claims;
use super::header::{self, assert_same_names, is_due};

/// The events that the JDK under test must have.
pub(super) fn due() -> Vec<jvmti_spec::Event> {
    jvmti_spec::events().unwrap().events.into_iter().filter(|event| is_due(event.since)).collect()
}

pub(super) fn constant(event: &jvmti_spec::Event) -> String {
    format!("JVMTI_EVENT_{}", snake_case(&event.name).to_uppercase())
}

#[test]
fn each_event_has_its_number_its_slot_and_its_type() {
    let due = due();
    let members = header::members("jvmtiEventCallbacks");
    assert_same_names(
        due.iter().map(|event| &event.name),
        members.iter().copied().filter(|name| !name.starts_with("reserved")),
    );

    let mut claims = Claims::default();
    let mut numbers = Vec::new();
    macro_rules! claim {
        ($($event:ident $_function:ident),*) => {$({
            type E = events::$event;
            if let Some(event) = due.iter().find(|event| event.name == E::INFO.name()) {
                claims.equal(&constant(event), E::ID.as_raw());
                // `EventCallbacks` has private fields, and asserts at compile time that each is at its `SLOT`.
                let offset = E::SLOT * size_of::<*const ()>();
                let ours = <Option<<E as RawEvent>::Callback>>::spell();
                claims.member("jvmtiEventCallbacks", &event.name, offset, &ours);
                numbers.push(E::ID.as_raw());
            }
        })*};
    }
    jvmti_core::for_each_raw_event!(claim);
    assert_eq!(numbers.len(), due.len());
    claims.equal("JVMTI_MIN_EVENT_TYPE_VAL", numbers.iter().min().unwrap());
    claims.equal("JVMTI_MAX_EVENT_TYPE_VAL", numbers.iter().max().unwrap());
    if due.len() == jvmti_spec::events().unwrap().events.len() {
        claims.layout::<EventCallbacks>();
    }
    claims.assert();
}

/// Neither compiler can tell aliases such as `jthread` and `jclass` apart.
#[test]
fn the_spec_spells_each_parameter_as_the_header_does() {
    for event in due() {
        let mut ours = vec!["jvmtiEnv*"];
        ours.extend(event.params.iter().map(|param| param.ty.c_name()));
        assert_eq!(ours, header::param_types(&format!("jvmtiEvent{}", event.name)), "{}", event.name);
    }
}
