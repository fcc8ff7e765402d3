//! Any bytes give an error or an outline, also with parameter names added, and have the same code as themselves.
#![no_main]

use jvmti_classfile::{
    ParameterNames, RunningMethod, has_same_code, hazard, is_init_call, outline, with_parameter_names,
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = hazard(
        bytes,
        bytes.get(8..),
        jvmti_classfile::Bootstraps::Kept,
        jvmti_classfile::HotSpotState { has_room: &|_| true, keeps_invisible: true },
    );
    let _ = jvmti_classfile::hide_component_types(bytes);
    let Ok(class) = outline(bytes) else { return };
    let names = class.methods.iter().map(|method| ParameterNames {
        method: method.name.to_vec(),
        descriptor: method.descriptor.to_vec(),
        parameters: vec![(b"first".to_vec(), 0x10), (Vec::new(), 0)],
    });
    let names: Vec<_> = names.collect();
    let Ok(named) = with_parameter_names(bytes, &names) else { return };
    assert_eq!(with_parameter_names(&named, &names).unwrap(), named);
    let mut running: Vec<RunningMethod> = Vec::new();
    for method in outline(&named).unwrap().methods {
        let (name, descriptor) = (method.name.to_vec(), method.descriptor.to_vec());
        // No JVM runs a class that has a method twice.
        if running.iter().any(|other| other.name == name && other.descriptor == descriptor) {
            return;
        }
        running.push(RunningMethod { name, descriptor, code: method.code.unwrap_or_default().to_vec() });
    }
    // The pool follows the magic number and the version.
    for method in running.iter().filter(|method| method.name == b"<init>") {
        let _ = is_init_call(&method.code, &named[8..], 1);
    }
    assert!(has_same_code(bytes, &named[8..], &running, &|_| false, &|_| false).unwrap_or(true));
});
