//! Any bytes give an error or a class that the patcher can weave again.
#![no_main]

use std::borrow::Cow;

use jvmti_classfile::{
    Hooks, LineProbe, LineStart, MethodInfo, Probes, class_name, debug_info, source_file, weave, weave_lines,
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The choice depends on the length, so that an ordinary class file is a good seed.
    let choice = bytes.len();
    let probes = Probes {
        id: if choice & 8 == 0 { 7 } else { i32::MAX },
        entry: choice & 1 == 0,
        exit: choice & 2 == 0,
        unwind: choice & 4 == 0,
        keeps_this: choice & 16 == 0,
        min_nanos: [0, 0, 1, 1_000_000][choice >> 5 & 3],
        hooks: [Hooks::NONE, Hooks { entry_arguments: 255, end_arguments: 5, changes: true, carries: true }]
            [choice >> 7 & 1],
    };
    let _ = (debug_info(bytes), source_file(bytes));
    let mut probe = |_: &MethodInfo<'_>, start: &LineStart<'_>| {
        Some(LineProbe { id: 7, locals: (0..start.locals.len()).collect(), passes_this: true })
    };
    if let Ok(lines) = weave_lines(bytes, "Probe", &mut |_| Some(true), &mut probe) {
        assert_eq!(class_name(&lines.bytes).unwrap(), class_name(bytes).unwrap());
    }
    let Ok(first) = weave(bytes, "Probe", &mut |_| Some(probes)) else { return };
    assert_eq!(first.woven == 0, matches!(first.bytes, Cow::Borrowed(_)));
    assert_eq!(class_name(&first.bytes).unwrap(), class_name(bytes).unwrap());
    // The rest of a method that is left alone may be malformed, and so may that of one which needs no clock.
    let is_read_in_full = || weave(bytes, "Probe", &mut |_| Some(Probes { min_nanos: 0, ..probes })).is_ok();
    if first.left_alone.is_empty() && is_read_in_full() {
        let second = weave(&first.bytes, "Probe", &mut |_| Some(probes)).unwrap();
        assert!(second.woven + second.left_alone.len() >= first.woven);
    }
});
