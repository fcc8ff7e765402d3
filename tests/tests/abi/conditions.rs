//! What no header says: each function's phases and capability, and whether it is callback safe.

use jvmti_core::sys::{self, FunctionInfo, functions, jvmtiError};
use jvmti_tests::{Java, c_agent};

use super::functions::exists;

#[test]
fn the_jvm_refuses_exactly_the_calls_that_the_spec_forbids() {
    let due: Vec<_> = functions::ALL.iter().filter(|info| exists(info)).collect();
    let option = |info: &&&FunctionInfo| format!("{}:{}", info.slot, info.capability.map_or(-1, i64::from));
    let options = due.iter().map(option).collect::<Vec<_>>().join(",");
    let output = Java::program("hello/Hello").agent_path(c_agent("abi_conditions"), options).run();

    let mut wrong = Vec::new();
    for info in due {
        let mut expect = |situation: &str, refusal: jvmtiError, is_refused: bool| {
            let code = output.number(&format!("{situation}.{}", info.slot));
            if (code == u64::from(refusal)) != is_refused {
                wrong.push(format!("{} gave {code} in `{situation}`", info.name));
            }
        };
        for (situation, phase) in [
            ("onload", sys::JVMTI_PHASE_ONLOAD),
            ("primordial", sys::JVMTI_PHASE_PRIMORDIAL),
            ("start", sys::JVMTI_PHASE_START),
            ("live", sys::JVMTI_PHASE_LIVE),
            ("dead", sys::JVMTI_PHASE_DEAD),
        ] {
            expect(situation, sys::JVMTI_ERROR_WRONG_PHASE, !info.phases.contains(&phase));
        }
        expect("live", sys::JVMTI_ERROR_MUST_POSSESS_CAPABILITY, info.capability.is_some());
        if info.capability.is_some() {
            expect("others", sys::JVMTI_ERROR_MUST_POSSESS_CAPABILITY, true);
        }
        if info.phases.contains(&sys::JVMTI_PHASE_LIVE) {
            expect("gc", sys::JVMTI_ERROR_UNATTACHED_THREAD, !info.callback_safe);
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
