use super::*;

const SAMPLE: &str = "\
capability 0 can_fly
    doc Leave the ground.
    since 1.1
    on-attach no
    solo yes
capability 1 can_swim
    doc Cross water.
    since 21
    on-attach yes
    solo no
error 0 NONE
    doc all is well
error 7 WET
    doc it rained
    since 9
";

#[track_caller]
fn refuses(from: &str, to: &str, line: usize, cause: &str) {
    let error = parse(&SAMPLE.replacen(from, to, 1)).unwrap_err().to_string();
    assert!(error.starts_with(&format!("spec/constants.spec:{line}: ")) && error.contains(cause), "{error}");
}

#[test]
fn reads_every_column() {
    let spec = parse(SAMPLE).unwrap();
    let fly = Capability {
        bit: 0,
        name: "can_fly".into(),
        doc: "Leave the ground.".into(),
        since: Version { major: 1, minor: 1 },
        on_attach: false,
        solo: true,
    };
    assert_eq!(spec.capability("can_fly"), Some(&fly));
    assert_eq!(spec.capability("can_dig"), None);
    assert_eq!(fly.constant_name(), "FLY");
    let since = Version { major: 9, minor: 0 };
    assert_eq!(spec.errors[1], ErrorCode { number: 7, name: "WET".into(), doc: "it rained".into(), since });
    assert_eq!(spec.errors[0].since, Version { major: 1, minor: 0 });
}

#[test]
fn has_every_capability_and_error_of_jdk_25() {
    let spec = constants().unwrap();
    assert!(spec.capabilities.iter().map(|capability| capability.bit).eq(0..45));
    assert_eq!(spec.errors.len(), 53);
}

#[test]
fn accepts_crlf() {
    assert_eq!(parse(&SAMPLE.replace('\n', "\r\n")).unwrap(), parse(SAMPLE).unwrap());
}

#[test]
fn names_each_mistake_with_its_line() {
    refuses("capability 1", "ability 1", 6, "not `ability`");
    refuses("capability 1", "capability one", 6, "expected `capability NUMBER Name`");
    refuses("capability 1", "capability 0", 6, "0 already belongs to `can_fly`");
    refuses("capability 1", "capability 128", 6, "bit 128 is past");
    refuses("can_swim", "can_fly", 6, "`can_fly` is defined twice");
    for name in ["swim", "can_", "can_2", "can_Swim"] {
        refuses("can_swim", name, 6, "in lower case and start with `can_`");
    }
    refuses("    solo no\n", "", 6, "lacks `solo`");
    refuses("doc Cross water.", "doc", 7, "`doc` is empty");
    refuses("since 21", "since 8", 8, "`8` is not a JVMTI version");
    refuses("solo no", "solo maybe", 10, "one of yes, no, not `maybe`");
    refuses("solo no", "alone no", 10, "unknown key `alone`");
    refuses("solo no", "since 9", 10, "`since` is given twice");
    refuses("error 7", "error 0", 13, "0 already belongs to `NONE`");
    refuses("WET", "NONE", 13, "`NONE` is defined twice");
    refuses("WET", "Wet", 13, "upper case");
    refuses("WET", "JVMTI_ERROR_WET", 13, "without `JVMTI_ERROR_`");
    refuses("    doc it rained\n", "", 13, "lacks `doc`");
    refuses("since 9", "solo no", 15, "unknown key `solo`");
    refuses("capability 0", " capability 0", 1, "needs a heading");
}
