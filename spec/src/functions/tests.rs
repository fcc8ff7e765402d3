use super::*;

const SAMPLE: &str = "\
reserved 1
function 2 First
    since 1.0
    phases any
function 3 Second
    since 11
    phases onload live
    capability can_suspend
    callback-safe yes
    param const unsigned char** bytes
    param jvmtiStartFunction body | nullable
    variadic yes
";

fn parse_text(text: &str) -> Result<Functions> {
    parse(text, &constants()?)
}

#[track_caller]
fn refuses(from: &str, to: &str, line: usize, cause: &str) {
    let error = parse_text(&SAMPLE.replacen(from, to, 1)).unwrap_err().to_string();
    assert!(error.starts_with(&format!("spec/functions.spec:{line}: ")) && error.contains(cause), "{error}");
}

#[test]
fn reads_every_column() {
    let spec = parse_text(SAMPLE).unwrap();
    assert_eq!(spec.reserved, [1]);
    let [first, second] = &spec.functions[..] else { panic!("{spec:?}") };
    assert!(!first.variadic && !first.callback_safe && first.capability.is_none());
    assert_eq!(first.phases.len(), 5);
    let expected = Function {
        slot: 3,
        name: "Second".into(),
        params: vec![
            FunctionParam {
                name: "bytes".into(),
                base: "unsigned char".into(),
                pointers: 2,
                is_const: true,
                flags: ParamFlags::default(),
            },
            FunctionParam {
                name: "body".into(),
                base: "jvmtiStartFunction".into(),
                pointers: 0,
                is_const: false,
                flags: ParamFlags { nullable: true, ..ParamFlags::default() },
            },
        ],
        variadic: true,
        since: Version { major: 11, minor: 0 },
        phases: vec![Phase::OnLoad, Phase::Live],
        capability: constants().unwrap().capability("can_suspend").cloned(),
        also_needs: None,
        is_hosted: false,
        callback_safe: true,
        runs_java: false,
        reallocates: false,
    };
    assert_eq!(second, &expected);
    assert!(!second.params[0].is_callback() && second.params[1].is_callback());
}

#[test]
fn has_every_function_of_jdk_25() {
    let spec = functions().unwrap();
    assert_eq!(spec.functions.len(), 151);
    assert_eq!(spec.reserved, [1, 105, 113, 117, 141]);
}

#[test]
fn accepts_crlf() {
    assert_eq!(parse_text(&SAMPLE.replace('\n', "\r\n")).unwrap(), parse_text(SAMPLE).unwrap());
}

#[test]
fn names_each_mistake_with_its_line() {
    refuses("reserved 1", "reserved one", 1, "expected `reserved NUMBER`");
    refuses("reserved 1", "reserved 1\n    since 9", 2, "has no keys");
    refuses("function 3", "method 3", 5, "not `method`");
    refuses("function 3", "function", 5, "expected `function NUMBER Name`");
    refuses("function 3", "function 2", 5, "expected slot 3, not 2");
    refuses("function 3", "function 4", 5, "expected slot 3, not 4");
    refuses("Second", "First", 5, "`First` is defined twice");
    refuses("    since 11\n", "", 5, "lacks `since`");
    refuses("    phases onload live\n", "", 5, "lacks `phases`");
    refuses("since 11", "since 1.3", 6, "not a JVMTI version");
    refuses("onload live", "onload alive", 7, "not `alive`");
    refuses("onload live", "", 7, "names no phase");
    refuses("can_suspend", "can_fly", 8, "unknown capability `can_fly`");
    refuses("callback-safe yes", "callback-safe", 9, "one of yes, no");
    refuses("callback-safe yes", "safe yes", 9, "unknown key `safe`");
    refuses("callback-safe yes", "since 9", 9, "`since` is given twice");
    refuses("char** bytes", "char **bytes", 10, "expected `param C-TYPE name`");
    refuses("jvmtiStartFunction body", "jint", 11, "expected `param C-TYPE name`");
    refuses("jvmtiStartFunction", "size_t", 11, "unknown type `size_t`");
    refuses("jvmtiStartFunction", "void", 11, "`void` must be behind a pointer");
    refuses("jvmtiStartFunction", "const jint", 11, "`const jint` must be behind a pointer");
    refuses("body", "bytes", 11, "already a parameter `bytes`");
    refuses("body", "env", 11, "already a parameter `env`");
    refuses("body", "type", 11, "`type` cannot name a parameter");
    refuses("nullable", "maybe", 11, "unknown flag `maybe`");
    refuses("nullable", "out", 11, "cannot be `out`");
    refuses("nullable", "unsigned", 11, "cannot be `unsigned`");
    refuses("nullable", "optional", 11, "cannot be `optional`");
    refuses("nullable", "null-pointer", 11, "only for references");
    refuses("jvmtiStartFunction", "jint", 11, "cannot be nullable");
    refuses("bytes", "bytes | len=body", 10, "the `len=` of the array `bytes`");
    refuses("jvmtiStartFunction body | nullable", "jint* all | out len=all", 11, "`max=` names");
}
