//! Descriptors as Java programmers read them.

/// Turns a type descriptor into what `Class.getTypeName` gives.
pub fn java_name(descriptor: &str) -> String {
    let element = descriptor.trim_start_matches('[');
    let mut name = match element {
        "Z" => "boolean".to_owned(),
        "B" => "byte".to_owned(),
        "C" => "char".to_owned(),
        "S" => "short".to_owned(),
        "I" => "int".to_owned(),
        "J" => "long".to_owned(),
        "F" => "float".to_owned(),
        "D" => "double".to_owned(),
        "V" => "void".to_owned(),
        _ => class_name(element.strip_prefix('L').and_then(|rest| rest.strip_suffix(';')).unwrap_or(element)),
    };
    name.extend(std::iter::repeat_n("[]", descriptor.len() - element.len()));
    name
}

/// A hidden class has a suffix, which Java shows after a slash. JVMTI puts it after a dot, or up to JDK 14, where
/// it is a decimal number, after a slash.
fn class_name(internal: &str) -> String {
    let numbered =
        || internal.rsplit_once('/').filter(|(_, suffix)| suffix.bytes().all(|byte| byte.is_ascii_digit()));
    match internal.rsplit_once('.').or_else(numbered) {
        Some((name, suffix)) => format!("{}/{suffix}", name.replace('/', ".")),
        None => internal.replace('/', "."),
    }
}

/// The first byte of the return type in a method descriptor. A class name may contain `)`, so this walks the
/// parameters.
pub fn return_tag(descriptor: &[u8]) -> u8 {
    let mut bytes = descriptor.iter().copied();
    while let Some(byte) = bytes.next() {
        match byte {
            b'L' => drop(bytes.find(|&byte| byte == b';')),
            b')' => break,
            _ => {}
        }
    }
    bytes.next().unwrap_or(b'V')
}

/// The descriptors of a method's parameters, and of its result.
pub fn split_descriptor(descriptor: &str) -> (Vec<&str>, &str) {
    let (mut parameters, mut rest) = (Vec::new(), descriptor.strip_prefix('(').unwrap_or(descriptor));
    loop {
        let element = rest.trim_start_matches('[');
        let length = match element.bytes().next() {
            Some(b'L') => element.find(';').map_or(element.len(), |end| end + 1),
            Some(b'A'..=b'Z') => 1,
            _ => return (parameters, rest.strip_prefix(')').unwrap_or(rest)),
        };
        let (parameter, others) = rest.split_at(rest.len() - element.len() + length);
        parameters.push(parameter);
        rest = others;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_read_like_javas() {
        for (descriptor, name) in [
            ("Ljava/util/Map$Entry;", "java.util.Map$Entry"),
            ("[[I", "int[][]"),
            ("[LI;", "I[]"),
            ("V", "void"),
            ("La/B$$Lambda.0x00ab;", "a.B$$Lambda/0x00ab"),
            ("[La/B$$Lambda$1/123456;", "a.B$$Lambda$1/123456[]"),
        ] {
            assert_eq!(java_name(descriptor), name);
        }
    }

    #[test]
    fn a_parenthesis_in_a_class_name_is_not_the_end_of_the_parameters() {
        assert_eq!(split_descriptor("(J[[La)b;[I)Lc;"), (vec!["J", "[[La)b;", "[I"], "Lc;"));
        assert_eq!(return_tag(b"(La)Lb;)J"), b'J');
        assert_eq!(return_tag(b"()La)I;"), b'L');
        assert_eq!(return_tag(b"([I)[I"), b'[');
    }
}
