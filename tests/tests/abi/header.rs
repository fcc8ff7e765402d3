//! What the JDK's `jvmti.h` and `jvmticmlr.h` declare, after preprocessing.

use std::collections::BTreeSet;
use std::fs;
use std::sync::LazyLock;

use jvmti_spec::Version;
use jvmti_tests::{Scratch, cc, jdk, run_tool};

/// The declarations of both headers, without those of `jni.h`.
pub(super) static TEXT: LazyLock<String> = LazyLock::new(|| {
    let dir = Scratch::new();
    let source = dir.path().join("headers.c");
    fs::write(&source, "#include <jni.h>\nEND_OF_JNI\n#include <jvmti.h>\n#include <jvmticmlr.h>\n").unwrap();
    let output = run_tool(cc().args(["-E", "-P"]).arg(source)).stdout;
    let (_, text) = output.split_once("END_OF_JNI").expect("the marker");
    text.split_whitespace().collect::<Vec<_>>().join(" ")
});

/// Whether the JDK under test must have what came with `since`, and must lack it otherwise.
pub(super) fn is_due(since: Version) -> bool {
    // The headers of 19 and 20 have virtual threads as a preview.
    let first = if since.major == 21 { 19 } else { since.first_jdk() };
    jdk().version() >= first.into()
}

pub(super) fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

pub(super) fn names_with(prefix: &str) -> BTreeSet<&'static str> {
    words(&TEXT).filter(|word| word.starts_with(prefix)).collect()
}

/// The name of every type.
pub(super) fn typedefs() -> impl Iterator<Item = &'static str> {
    TEXT.split("typedef ").skip(1).map(|rest| {
        let end = rest.find([';', '{', ')']).expect("the end of a declaration");
        let declarator = match rest[end..].strip_prefix('{') {
            Some(body) => body.split('}').nth(1).and_then(|after| after.split(';').next()),
            None => Some(&rest[..end]),
        };
        declarator.and_then(|declarator| words(declarator).next_back()).expect("a name")
    })
}

/// The members of a struct or union, in order.
pub(super) fn members(name: &str) -> Vec<&'static str> {
    let body = match TEXT.split_once(&format!("}} {name};")) {
        Some((before, _)) => before.rsplit_once('{').expect("an opening brace").1,
        None => {
            // Older headers put an underscore before the tag.
            let (_, after) = TEXT.split_once(&format!("{name} {{")).unwrap_or_else(|| panic!("no {name}"));
            after.split_once('}').expect("a closing brace").0
        }
    };
    // A name is the last word before a parameter list, an array's length or a bit-field's width.
    let declarators = body.split(';').filter_map(|member| member.split([')', '[', ':']).next());
    declarators.filter_map(|declarator| words(declarator).next_back()).collect()
}

/// The parameter types of a function pointer, as the header spells them.
pub(super) fn param_types(name: &str) -> Vec<String> {
    let (_, after) = TEXT.split_once(&format!("*{name}) (")).unwrap_or_else(|| panic!("no {name}"));
    let list = after.split_once(')').expect("a closing parenthesis").0;
    let without_name = |param: &str| {
        param.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_').trim().replace(" *", "*")
    };
    list.split(',').map(without_name).collect()
}

#[track_caller]
pub(super) fn assert_same_names(
    ours: impl IntoIterator<Item: Into<String>>,
    theirs: impl IntoIterator<Item: Into<String>>,
) {
    let ours: BTreeSet<String> = ours.into_iter().map(Into::into).collect();
    let theirs: BTreeSet<String> = theirs.into_iter().map(Into::into).collect();
    assert!(
        ours == theirs,
        "on JDK {}, only we have {:?}, and only the header has {:?}",
        jdk().version(),
        ours.difference(&theirs),
        theirs.difference(&ours),
    );
}
