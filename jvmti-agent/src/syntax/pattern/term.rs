//! What one term of a pattern matches.

use jvmti_classfile::{java_name, split_descriptor};

use super::grammar::{Parts, element_type};
use super::words::has_word_of;
use super::{ClassFacts, MethodFacts};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Term {
    pub(super) is_exclusion: bool,
    pub(super) annotations: Vec<Box<str>>,
    /// The ways to read its name. Any may fit.
    readings: Vec<Reading>,
    parameters: Option<Vec<Parameter>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Reading {
    /// A glob over `package.Class.method`.
    Joined(Box<str>),
    /// Every method of the class with just this name.
    Class(Box<str>),
    Divided {
        class: Box<str>,
        has_subtypes: bool,
        method: Box<str>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Parameter {
    /// Any number of any types.
    Gap,
    Type {
        element: Box<str>,
        dimensions: usize,
    },
}

impl Term {
    pub(super) fn new(parts: Parts<'_>) -> Self {
        let parameter = |text: &str| match (text, element_type(text)) {
            ("..", _) => Parameter::Gap,
            (_, (element, dimensions)) => Parameter::Type { element: element.into(), dimensions },
        };
        let annotations =
            parts.annotations.split_ascii_whitespace().filter_map(|word| word.strip_prefix('@'));
        Self {
            is_exclusion: parts.is_exclusion,
            annotations: annotations.map(Box::from).collect(),
            readings: readings(parts),
            parameters: (parts.parameters)
                .map(|list| list.split_terminator(',').map(|text| parameter(text.trim_ascii())).collect()),
        }
    }

    /// `None` if it depends on supertypes that are not known.
    pub(super) fn matches(&self, class: &ClassFacts, method: MethodFacts<'_>) -> Option<bool> {
        let by_name = self.matches_names(class, Some(method.name));
        let fits = by_name != Some(false)
            && self.is_annotated(class.annotations.iter().chain(method.annotations))
            && self.parameters.as_ref().is_none_or(|wanted| takes(wanted, method.descriptor));
        if fits { by_name } else { Some(false) }
    }

    /// Without a method, it says whether one of some name would match.
    pub(super) fn matches_names(&self, class: &ClassFacts, method: Option<&str>) -> Option<bool> {
        any(self.readings.iter().map(|reading| reading.matches(class, method)))
    }

    pub(super) fn may_match_file(&self, class: &ClassFacts, file: &[u8]) -> bool {
        let mut readings = self.readings.iter().filter(|reading| reading.matches(class, None) != Some(false));
        readings.any(|reading| match reading {
            Reading::Joined(pattern) | Reading::Divided { method: pattern, .. } => has_word_of(pattern, file),
            Reading::Class(_) => true,
        }) && self.annotations.iter().all(|pattern| has_word_of(pattern, file))
    }

    pub(super) fn is_annotated<'a>(&self, present: impl Iterator<Item = &'a String> + Clone) -> bool {
        self.annotations.iter().all(|wanted| present.clone().any(|name| is_type(wanted, name)))
    }

    /// The types whose subtypes it asks for.
    pub(super) fn roots(&self) -> impl Iterator<Item = &str> {
        self.readings.iter().filter_map(|reading| match reading {
            Reading::Divided { class, has_subtypes: true, .. } => Some(&**class),
            _ => None,
        })
    }

    /// Whether it could name a class in a package that starts so.
    pub(super) fn may_name(&self, package: &str) -> bool {
        self.readings.iter().any(|reading| match reading {
            Reading::Joined(pattern) | Reading::Class(pattern) => may_start_with(pattern, package),
            Reading::Divided { class, .. } => may_be_in(class, package),
        })
    }
}

impl Reading {
    fn matches(&self, class: &ClassFacts, method: Option<&str>) -> Option<bool> {
        match (self, method) {
            (Self::Joined(pattern), _) if starts_differently(pattern, &class.name) => Some(false),
            (Self::Joined(pattern), Some(method)) => {
                Some(glob(pattern, &[&class.name, ".", method].concat()))
            }
            (Self::Joined(pattern), None) => Some(has_method_for(pattern, &class.name)),
            (Self::Class(name), _) => Some(**name == class.name),
            (Self::Divided { method: pattern, .. }, Some(method)) if !glob(pattern, method) => Some(false),
            (Self::Divided { class: pattern, .. }, _) if is_type(pattern, &class.name) => Some(true),
            (Self::Divided { has_subtypes: false, .. }, _) => Some(false),
            (Self::Divided { class: pattern, .. }, _) => {
                let is_subtype = class.supertypes.iter().any(|supertype| is_type(pattern, supertype));
                (is_subtype || class.has_all_supertypes).then_some(is_subtype)
            }
        }
    }
}

fn readings(parts: Parts<'_>) -> Vec<Reading> {
    let divided = |class: &str, method: &str| Reading::Divided {
        class: class.strip_suffix('+').unwrap_or(class).into(),
        has_subtypes: class.ends_with('+'),
        method: if method == "new" { "<init>" } else { method }.into(),
    };
    let name = parts.name;
    // A class file allows `+`, `#` and `:` in a name, so each name is also read as it stands.
    let joined = Reading::Joined(name.into());
    if let Some((class, method)) = parts.divided {
        return vec![divided(class, method), joined];
    }
    let is_plain = !parts.is_exclusion && parts.annotations.is_empty() && parts.parameters.is_none();
    let mut readings = match name.rsplit_once('.') {
        None if name.is_empty() => return vec![divided("*", "*")],
        None if !name.contains('*') => return vec![divided(name, "*")],
        // `!*.set*` is about setters, and not about the package `settings`.
        Some((class, method))
            if !is_plain && class.ends_with('*') && method.starts_with(|c: char| c.is_lowercase()) =>
        {
            return vec![divided(class, method)];
        }
        Some((class, method)) if !is_plain => vec![divided(class, method), joined],
        _ => vec![joined],
    };
    readings.extend((!name.contains('*')).then(|| Reading::Class(name.into())));
    readings
}

/// `or`, where `None` is not known.
pub(super) fn any(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(false);
    for answer in answers {
        match answer {
            Some(true) => return answer,
            None => result = None,
            Some(false) => {}
        }
    }
    result
}

fn takes(wanted: &[Parameter], descriptor: &str) -> bool {
    let fits = |(wanted, descriptor): (&Parameter, &&str)| {
        let Parameter::Type { element, dimensions } = wanted else { return false };
        let actual = descriptor.trim_start_matches('[');
        match (&**element, descriptor.len() - actual.len()) {
            ("*", actual) => actual >= *dimensions,
            (_, count) => count == *dimensions && is_type(element, &java_name(actual)),
        }
    };
    let actual = split_descriptor(descriptor).0;
    match wanted.iter().position(|parameter| *parameter == Parameter::Gap) {
        None => wanted.len() == actual.len() && wanted.iter().zip(&actual).all(fits),
        Some(gap) => {
            actual.len() + 1 >= wanted.len()
                && wanted[..gap].iter().zip(&actual).all(fits)
                && wanted[gap + 1..].iter().rev().zip(actual.iter().rev()).all(fits)
        }
    }
}

/// Whether `pattern` is a way to write the type: with or without its package and its outer classes, and with `.` or
/// `$` before a nested one.
pub(super) fn is_type(pattern: &str, name: &str) -> bool {
    // Each way to write it has the same end.
    if pattern
        .bytes()
        .next_back()
        .is_some_and(|last| !b"*.".contains(&last) && name.bytes().next_back() != Some(last))
    {
        return false;
    }
    let simple = name.rfind('.').map_or(0, |dot| dot + 1);
    let nested = name[simple..].match_indices('$').map(|(at, _)| simple + at + 1);
    [0, simple].into_iter().chain(nested).map(|start| &name[start..]).any(|name| {
        glob(pattern, name) || (name.contains('$') && pattern.contains('.') && is_dotted(pattern, name))
    })
}

/// A star would take an outer class for a package.
fn is_dotted(pattern: &str, name: &str) -> bool {
    pattern.len() == name.len()
        && pattern.bytes().zip(name.bytes()).all(|pair| pair.0 == pair.1 || pair == (b'.', b'$'))
}

/// Whether a pattern for [`is_type`] could fit in a package that starts so.
pub(super) fn may_be_in(pattern: &str, package: &str) -> bool {
    !pattern.contains('.') || pattern.starts_with(char::is_uppercase) || may_start_with(pattern, package)
}

fn may_start_with(pattern: &str, package: &str) -> bool {
    let start = pattern.split('*').next().unwrap_or_default();
    start.starts_with(package) || package.starts_with(start)
}

/// Whether a glob over `package.Class.method` fits some method of `class`.
fn has_method_for(pattern: &str, class: &str) -> bool {
    // A method's name has no dot, so the dot before it is the pattern's last, or falls to a star after that.
    let tail = pattern.rfind('.').map_or(0, |dot| dot + 1);
    let by_dot = || tail > 0 && glob(&pattern[..tail - 1], class);
    let by_star = |star| glob(&pattern[..=tail + star], &[class, "."].concat());
    by_dot() || pattern[tail..].find('*').is_some_and(by_star)
}

/// Whether the two differ before the first star. Most texts fail so, after a byte or two.
fn starts_differently(pattern: &str, text: &str) -> bool {
    pattern.bytes().take_while(|&byte| byte != b'*').zip(text.bytes()).any(|(wanted, found)| wanted != found)
}

/// Between two stars, the earliest place where a piece fits is always as good as any.
fn glob(pattern: &str, text: &str) -> bool {
    if starts_differently(pattern, text) {
        return false;
    }
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    inner
        .and_then(|inner| middle.split('*').try_fold(inner, |text, piece| Some(text.split_once(piece)?.1)))
        .is_some()
}
