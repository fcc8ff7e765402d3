//! Any text gives an error or a pattern, whose filters let through all that it matches.
#![no_main]

// Matching is private to the crate.
#[allow(dead_code)]
#[path = "../../jvmti-agent/src/syntax/pattern/mod.rs"]
mod pattern;

use jvmti_agent::{Error, Result};
use pattern::{ClassFacts, MethodFacts, Methods, pattern_fault};

libfuzzer_sys::fuzz_target!(|text: &str| {
    // The lines after the pattern describe a method.
    let mut lines = text.split('\n');
    let [pattern, class, name, descriptor, supertype, annotation] =
        [(); 6].map(|()| lines.next().unwrap_or("a"));
    let parsed = Methods::matching(pattern);
    assert_eq!(parsed.is_err(), pattern_fault(pattern).is_some());
    let Ok(methods) = parsed else { return };
    if name.is_empty() || name.contains('.') {
        return;
    }
    let annotations = [annotation.to_owned()];
    let method = MethodFacts { name, descriptor, annotations: &annotations, lines: &[] };
    let loading = ClassFacts::named(class);
    let loaded =
        ClassFacts { supertypes: vec![supertype.to_owned()], has_all_supertypes: true, ..loading.clone() };
    let verdict = methods.matches(&loaded, method).expect("all is known");
    assert!(methods.matches(&loading, method).is_none_or(|early| early == verdict));
    if verdict {
        assert!(methods.may_match(&loading, None) && methods.may_match(&loading, Some(name)));
        assert!(methods.may_match_with(&annotations));
        let file = [class, name, annotation].join("\0").replace('.', "/");
        assert!(methods.may_match_file(&loading, file.as_bytes()));
    }
});
