//! Symbol names. Both formats take any text on one line, without NUL.

use std::borrow::Cow;

use jvmti_agent::{Jvmti, MethodId};

/// The most bytes of a class's, a method's, a stub's or a file's name.
const PART_LIMIT: usize = 256;
/// The most bytes of an inlined stack's name.
const STACK_LIMIT: usize = 2048;
const CUT: &str = "...";

/// Writes what would end a name, or a frame in it, as `\u{a}`, and cuts a long name.
pub(super) fn escape(text: &str) -> Cow<'_, str> {
    let is_plain = |byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'\\' | b';');
    if text.len() <= PART_LIMIT - CUT.len() && text.bytes().all(is_plain) {
        return text.into();
    }
    let mut name = String::with_capacity(text.len().min(PART_LIMIT));
    for c in text.chars() {
        let before = name.len();
        if c.is_control() || matches!(c, '\\' | ';') || (c.is_whitespace() && c != ' ') {
            name.extend(c.escape_unicode());
        } else {
            name.push(c);
        }
        if name.len() > PART_LIMIT - CUT.len() {
            name.truncate(before);
            return (name + CUT).into();
        }
    }
    name.into()
}

pub(super) fn stub(name: &str) -> String {
    if name.trim().is_empty() { "[stub]".to_owned() } else { escape(name).into() }
}

/// As `package.Class.method`. The class may have been unloaded since the method was compiled.
pub(super) fn method(jvmti: &Jvmti, method: MethodId) -> String {
    match jvmti.method_name(method) {
        Ok(name) => [&escape(name.class()), ".", &escape(name.name())].concat(),
        Err(_) => "[unloaded]".to_owned(),
    }
}

/// Joins frames with `;`, as flame graphs do. A deep stack keeps its root and its innermost frames.
pub(super) fn stack<'a>(root: &str, innermost_first: impl Iterator<Item = &'a str>) -> String {
    let mut length = root.len() + 1 + CUT.len();
    let mut frames = Vec::new();
    for frame in innermost_first {
        length += 1 + frame.len();
        if length > STACK_LIMIT {
            frames.push(CUT);
            break;
        }
        frames.push(frame);
    }
    frames.push(root);
    frames.reverse();
    frames.join(";")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_one_short_line() {
        assert_eq!(escape("a\n\0;\\\u{2028} \"<😀"), r#"a\u{a}\u{0}\u{3b}\u{5c}\u{2028} "<😀"#);
        for unit in ["x", "😀", "\n"] {
            let name = escape(&unit.repeat(65_535)).into_owned();
            assert!(name.len() <= PART_LIMIT && name.ends_with(&*(escape(unit) + CUT)), "{name}");
        }
    }

    #[test]
    fn a_deep_stack_keeps_both_ends() {
        assert_eq!(stack("root", ["leaf", "middle"].into_iter()), "root;middle;leaf");
        let name = stack("root", ["leaf"].into_iter().chain(["middle"; 1000]));
        assert!(name.len() <= STACK_LIMIT, "{name}");
        assert!(name.starts_with("root;...;middle;") && name.ends_with(";middle;leaf"), "{name}");
    }
}
