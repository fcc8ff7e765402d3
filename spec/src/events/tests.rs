use super::*;

fn parse_text(text: &str) -> Result<Events> {
    parse(text, &crate::constants()?)
}

/// Replaces the first `from` in the real spec, and expects `cause` on that line.
#[track_caller]
fn refuses(from: &str, to: &str, cause: &str) {
    let offset = TEXT.find(from).expect("the text to break is in the spec");
    let line = TEXT[..offset].matches('\n').count() + 1;
    let error = parse_text(&TEXT.replacen(from, to, 1)).unwrap_err().to_string();
    assert!(
        error.starts_with(&format!("spec/events.spec:{line}: ")) && error.contains(cause),
        "line {line}: {error}"
    );
}

#[test]
fn has_every_event_of_jdk_25() {
    let spec = events().unwrap();
    assert_eq!(spec.events.len(), 34);
    assert_eq!(spec.reserved, [72, 77, 78, 79, 85]);
    assert_eq!(spec.events[0].type_name(), "VmInit");
}

#[test]
fn reads_the_file_as_windows_editors_save_it() {
    let saved =
        format!("\u{feff}{}", TEXT.replace("\r\n", "\n").replace('\n', " \r\n").replace("    ", "\t"));
    assert_eq!(parse_text(&saved), events());
}

#[test]
fn names_each_mistake_with_its_line() {
    refuses("event 51 VMDeath", "event 50 VMDeath", "duplicate number 50, first used on line");
    refuses("event 51 VMDeath", "event 51 VMInit", "duplicate name `VMInit`");
    refuses("event 51 VMDeath", "event VMDeath", "expected `event NUMBER Name`");
    refuses("event 51 VMDeath", "evnt 51 VMDeath", "not `evnt`");
    refuses("reserved 72", "reserved 90", "number 72 must come next");
    refuses("| jthread", "| jthred", "unknown type `jthred`");
    refuses("can_generate_breakpoint_events", "can_fly", "unknown capability `can_fly`");
    refuses("len=map_length", "", "the slice `map` lacks its length");
    refuses("len=map_length", "len=method", "must be a `jint` parameter");
    refuses("if=catch_method", "if=method", "must name a nullable parameter");
    refuses("if=catch_method", "nullable", "`jlocation` is not a pointer");
    refuses("if=catch_method", "maybe", "unknown flag `maybe`");
    refuses("if=catch_method", "out", "`out` goes with");
    refuses("as=JThrowable", "as=JString", "cannot be shown as `JString`");
    refuses("| The main thread.", "", "`thread` lacks its doc");
    refuses("phases      live", "phases      alive", "not `alive`");
    refuses("since       1.0", "since       one", "not a JVMTI version");
    refuses("calls       no-jni", "calls       jni", "go together");
    refuses("extension 48", "extension 47", "at least 48");
    refuses("JNIEnv*, jthread, jclass", "JNIEnv*, thread", "unknown type `thread`");
    refuses("calls       jni", "cals jni", "unknown key `cals`");
    refuses("event 51 VMDeath", "event 51 VmInit", "duplicate name `VmInit`");
    refuses("tag | jlong", "type | jlong", "`type` cannot name a parameter");
}

#[test]
fn a_spec_without_events_is_a_mistake() {
    for text in ["", "# Nothing.", "reserved 50", &TEXT[..TEXT.find("event 50").unwrap()]] {
        assert_eq!(parse_text(text).unwrap_err().to_string(), "spec/events.spec:1: there is no `event`");
    }
}
