//! Patterns over `package.Class.method`. The check is `const`, so that attributes get it too.
#![forbid(unsafe_code)]

use std::time::Duration;

use crate::{Error, Result};

const LIMIT: usize = 1024;

/// Which methods a listener is for, and how they are watched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Methods {
    pattern: Box<str>,
    pub(crate) min_duration: Duration,
    pub(crate) is_interpreted: bool,
    pub(crate) keeps_this: bool,
}

impl Methods {
    /// The methods whose `package.Class.method` matches `pattern`, in which `*` stands for any text, dots included.
    ///
    /// A nested class is `Outer$Inner`, and a constructor is `<init>`. A pattern has at most 1,024 bytes.
    pub fn matching(pattern: &str) -> Result<Self> {
        if let Some(fault) = pattern_fault(pattern) {
            let start: String = pattern.chars().take(80).collect();
            return Err(Error::msg(format_args!("bad pattern `{}`: {fault}", start.escape_debug())));
        }
        Ok(Self {
            pattern: pattern.into(),
            min_duration: Duration::ZERO,
            is_interpreted: false,
            keeps_this: false,
        })
    }

    /// Leaves out the exits and unwinds of shorter calls, which then never leave Java. Entries are not affected.
    #[must_use]
    pub fn min_duration(self, min_duration: Duration) -> Self {
        Self { min_duration, ..self }
    }

    /// Keeps each call's `this` for `MethodExited` and `MethodUnwound`, so that it cannot be collected before the call
    /// ends. A `#[jvmti_event]` that calls `this()` in its own body asks for this by itself.
    #[must_use]
    pub fn with_this(self) -> Self {
        Self { keeps_this: true, ..self }
    }

    /// Asks for the interpreter level, which changes no bytecode and slows the whole program.
    #[must_use]
    pub fn interpreted(self) -> Self {
        Self { is_interpreted: true, ..self }
    }

    /// The pattern.
    pub fn pattern(&self) -> &str {
        &self.pattern
    }

    pub(crate) fn matches(&self, class: &str, method: &str) -> bool {
        glob(&self.pattern, &[class, ".", method].concat())
    }

    /// Whether a method of `class` could match, whatever its name.
    pub(crate) fn may_match_in(&self, class: &str) -> bool {
        // A method's name has no dot, so the dot before it is the pattern's last, or falls to a star after that.
        let tail = self.pattern.rfind('.').map_or(0, |dot| dot + 1);
        let by_dot = || tail > 0 && glob(&self.pattern[..tail - 1], class);
        let by_star = |star| glob(&self.pattern[..=tail + star], &[class, "."].concat());
        by_dot() || self.pattern[tail..].find('*').is_some_and(by_star)
    }
}

/// Between two stars, the earliest place where a piece fits is always as good as any.
fn glob(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    inner
        .and_then(|inner| middle.split('*').try_fold(inner, |text, piece| Some(text.split_once(piece)?.1)))
        .is_some()
}

/// What is wrong with a pattern, if anything.
pub(crate) const fn pattern_fault(pattern: &str) -> Option<&'static str> {
    let bytes = pattern.as_bytes();
    if bytes.len() > LIMIT {
        return Some("a pattern has at most 1,024 bytes");
    }
    let (mut index, mut has_dot_or_star) = (0, false);
    while index < bytes.len() {
        match bytes[index] {
            b'/' => return Some("write packages with dots, as in `com.acme.Server.handle`"),
            b'(' | b')' | b';' | b'[' => {
                return Some("a pattern has no parameters or descriptor; it matches every overload");
            }
            b',' | b'|' | b'?' => return Some("a pattern is one name, and `*` is its only wildcard"),
            b'.' if index == 0 || index + 1 == bytes.len() || bytes[index + 1] == b'.' => {
                return Some("a name is missing beside a dot; use `*` for any");
            }
            b'.' | b'*' => has_dot_or_star = true,
            byte if byte.is_ascii_whitespace() => {
                return Some("a pattern has no spaces; use `*` where a name has one");
            }
            _ => {}
        }
        index += 1;
    }
    if has_dot_or_star {
        None
    } else {
        Some("a pattern names a class and a method, as in `Main.run` or `Main.*`")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn naive(pattern: &[u8], text: &[u8]) -> bool {
        match pattern {
            [] => text.is_empty(),
            [b'*', rest @ ..] => (0..=text.len()).any(|skip| naive(rest, &text[skip..])),
            [byte, rest @ ..] => text.first() == Some(byte) && naive(rest, &text[1..]),
        }
    }

    /// Every string over `alphabet` of 1 to `length` letters.
    fn strings(alphabet: &str, length: usize) -> Vec<String> {
        let longer = |shorter: &Vec<String>| {
            Some(
                shorter.iter().flat_map(|text| alphabet.chars().map(move |c| format!("{text}{c}"))).collect(),
            )
        };
        std::iter::successors(Some(vec![String::new()]), longer).skip(1).take(length).flatten().collect()
    }

    #[test]
    fn matching_and_the_class_filter_agree_with_a_naive_matcher() {
        let (classes, names) = (strings("ab.", 3), strings("ab", 4));
        for methods in strings("ab.*", 4).iter().filter_map(|pattern| Methods::matching(pattern).ok()) {
            for class in &classes {
                let expected =
                    |name: &String| naive(methods.pattern.as_bytes(), format!("{class}.{name}").as_bytes());
                assert!(
                    names.iter().all(|name| methods.matches(class, name) == expected(name)),
                    "{methods:?} {class}"
                );
                assert_eq!(methods.may_match_in(class), names.iter().any(expected), "{methods:?} {class}");
            }
        }
    }

    #[test]
    fn a_malformed_pattern_is_refused_with_its_cause() {
        let long = "a.".repeat(600) + "b";
        for (pattern, cause) in [
            ("", "a class and a method"),
            ("Main", "a class and a method"),
            ("a/B.c", "with dots"),
            ("A.b()", "no parameters"),
            ("A.b|A.c", "only wildcard"),
            ("a..B.c", "missing"),
            ("A.", "missing"),
            ("A. b", "no spaces"),
            (&long, "at most"),
        ] {
            assert!(Methods::matching(pattern).unwrap_err().to_string().contains(cause), "{pattern}");
        }
    }
}
