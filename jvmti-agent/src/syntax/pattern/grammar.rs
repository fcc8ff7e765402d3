//! Divides a pattern into its parts. It is all `const`, so that attributes are checked by the same code.
//!
//! ```text
//! pattern = term { "|" term }
//! term    = [ "!" ] { "@" type " " } [ name ] [ "(" [ parameter { "," parameter } ] ")" ]
//! name    = glob | type "+" | type "+." method | type [ "+" ] ( "#" | "::" ) method
//! ```

const LIMIT: usize = 1024;

pub(super) type Checked<T> = Result<T, &'static str>;

/// `?`, which a `const fn` cannot use.
macro_rules! check {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(fault) => return Err(fault),
        }
    };
}

/// One term, as it is written.
#[derive(Clone, Copy)]
pub(super) struct Parts<'a> {
    pub(super) is_exclusion: bool,
    /// Each with its `@`, between spaces.
    pub(super) annotations: &'a str,
    /// It may be empty after an annotation.
    pub(super) name: &'a str,
    /// The class with any `+`, and the method, where the name says which is which.
    pub(super) divided: Option<(&'a str, &'a str)>,
    /// What is between the parentheses.
    pub(super) parameters: Option<&'a str>,
}

/// What is wrong with a pattern, if anything.
pub(crate) const fn pattern_fault(pattern: &str) -> Option<&'static str> {
    if pattern.len() > LIMIT {
        return Some("a pattern has at most 1,024 bytes");
    }
    let (mut rest, mut selects) = (Some(pattern), false);
    while let Some(text) = rest {
        let term;
        (term, rest) = cut(text, b'|');
        match parts(term) {
            Ok(parts) => selects |= !parts.is_exclusion,
            Err(fault) => return Some(fault),
        }
    }
    if selects {
        None
    } else {
        Some("`!` only takes methods away; say from which, as in `com.acme.*|!*.get*`")
    }
}

pub(super) const fn parts(term: &str) -> Checked<Parts<'_>> {
    let term = term.trim_ascii();
    let is_exclusion = matches!(term.as_bytes(), [b'!', ..]);
    let term = if is_exclusion { term.split_at(1).1.trim_ascii() } else { term };
    let (head, parameters) = match cut(term, b'(') {
        (head, None) => (head, None),
        (head, Some(rest)) => (head.trim_ascii(), Some(check!(parameter_list(rest)))),
    };
    let mut name = head;
    while let [b'@', ..] = name.as_bytes() {
        let (annotation, rest) = cut(name.split_at(1).1, b' ');
        check!(check_type(annotation));
        name = if let Some(rest) = rest { rest.trim_ascii() } else { "" };
    }
    let annotations = head.split_at(head.len() - name.len()).0;
    if name.is_empty() && parameters.is_some() && !annotations.is_empty() {
        return Err("an annotation's values cannot be matched; for parameters write `@Timed *(String)`");
    }
    if name.is_empty() && annotations.is_empty() {
        return Err("a pattern names a class or a method, as in `Main.run` or `Main.*`");
    }
    let divided = divide(name);
    if let Some((class, method)) = divided {
        check!(check_name(if let [.., b'+'] = class.as_bytes() { without_last(class, 1) } else { class }));
        check!(check_name(method));
    } else if !name.is_empty() {
        check!(check_name(name));
    }
    Ok(Parts { is_exclusion, annotations, name, divided, parameters })
}

/// Looks back from the end to the last dot.
const fn divide(name: &str) -> Option<(&str, &str)> {
    let mut before = name.as_bytes();
    loop {
        let separator = match before {
            [.., b'#'] | [.., b'+', b'.'] => 1,
            [.., b':', b':'] => 2,
            [] | [.., b'.'] => break,
            [rest @ .., _] => {
                before = rest;
                continue;
            }
        };
        let (class, method) = name.split_at(before.len());
        return Some((without_last(class, separator), method));
    }
    match name.as_bytes() {
        // `Vector.+` is a method of that name.
        [.., last, b'+'] if *last != b'.' => Some((name, "*")),
        _ => None,
    }
}

/// Takes what follows the opening parenthesis.
const fn parameter_list(text: &str) -> Checked<&str> {
    let list = match cut(text, b')') {
        (_, None) => return Err("the parameters have no closing parenthesis"),
        (_, Some(rest)) if !rest.is_empty() => {
            return Err("nothing follows the parameters; write them as in Java: `Shop.price(String, int)`");
        }
        (list, Some(_)) => list.trim_ascii(),
    };
    let (mut rest, mut has_gap) = (if list.is_empty() { None } else { Some(list) }, false);
    while let Some(text) = rest {
        let parameter;
        (parameter, rest) = cut(text, b',');
        match parameter.trim_ascii().as_bytes() {
            b".." if has_gap => return Err("`..` stands for any parameters, and may come once"),
            b".." => has_gap = true,
            _ => check!(check_type(element_type(parameter.trim_ascii()).0)),
        }
    }
    Ok(list)
}

/// A parameter's type without its `[]` and `...`, and how many of those it has.
pub(super) const fn element_type(mut parameter: &str) -> (&str, usize) {
    let mut dimensions = 0;
    loop {
        parameter = match parameter.as_bytes() {
            [.., b'.', b'.', b'.'] if dimensions == 0 => without_last(parameter, 3),
            [.., b'[', b']'] => without_last(parameter, 2),
            _ => return (parameter, dimensions),
        };
        dimensions += 1;
    }
}

const fn check_type(name: &str) -> Checked<()> {
    if cut(name, b'<').1.is_some() {
        return Err("a class file has no type arguments; write `List` for `List<String>`");
    }
    if cut(name, b'+').1.is_some() {
        return Err("`+` is for the method's class; other types are matched as they are declared");
    }
    if cut(name, b' ').1.is_some() {
        return Err("a parameter is a type without a name, as in `Shop.price(String, int)`");
    }
    check_name(name)
}

const fn check_name(name: &str) -> Checked<()> {
    const MISSING: &str = "a name is missing; use `*` for any";
    let mut rest = name.as_bytes();
    if let [] | [b'.', ..] = rest {
        return Err(MISSING);
    }
    while let [byte, after @ ..] = rest {
        match (*byte, after) {
            (b'/', _) => return Err("write packages with dots, as in `com.acme.Server.handle`"),
            (b'(' | b')' | b';' | b'[', _) => {
                return Err(
                    "a pattern has no descriptor; write parameters as in Java: `Shop.price(String, int[])`",
                );
            }
            (b',', _) => return Err("separate several patterns with `|`"),
            (b'?', _) => return Err("`*` is a pattern's only wildcard"),
            (b'.', [] | [b'.', ..]) => return Err(MISSING),
            _ if byte.is_ascii_whitespace() => return Err("a name has no spaces; use `*` where it has one"),
            _ => rest = after,
        }
    }
    Ok(())
}

/// What comes before the first `separator`, which is ASCII, and what comes after it.
pub(super) const fn cut(text: &str, separator: u8) -> (&str, Option<&str>) {
    let mut index = 0;
    while index < text.len() {
        if text.as_bytes()[index] == separator {
            return (text.split_at(index).0, Some(text.split_at(index + 1).1));
        }
        index += 1;
    }
    (text, None)
}

const fn without_last(text: &str, bytes: usize) -> &str {
    text.split_at(text.len() - bytes).0
}
