//! Names of classes that are the same in each run, so that profiles can be compared and added up.

/// The classes that the JDK numbers in the order in which it generates them, by how their simple names begin.
const NUMBERED: [&str; 4] = [
    "$Proxy",
    "GeneratedMethodAccessor",
    "GeneratedConstructorAccessor",
    "GeneratedSerializationConstructorAccessor",
];

/// Takes addresses and serial numbers out of a name from `Jvmti::class_name`.
pub(super) fn stable(class: &str) -> String {
    let (element, brackets) = class.split_at(class.find('[').unwrap_or(class.len()));
    // Only a hidden class has a slash.
    let name = element.split('/').next().unwrap_or(element);
    let unnumbered = without_digits(name);
    let (package, simple) = unnumbered.rsplit_once('.').unwrap_or(("", unnumbered));

    if let Some(host) = name.strip_suffix("$$Lambda").or(unnumbered.strip_suffix("$$Lambda$")) {
        // A host that is hidden itself has its address after an underscore.
        let address =
            host.rsplit_once("_0x").filter(|(_, hex)| hex.bytes().all(|digit| digit.is_ascii_hexdigit()));
        format!("{}$$Lambda{brackets}", address.map_or(host, |(host, _)| host))
    } else if simple == "$Proxy" && without_digits(package) == "jdk.proxy" {
        format!("jdk.proxy.$Proxy{brackets}")
    } else {
        [if NUMBERED.contains(&simple) { unnumbered } else { name }, brackets].concat()
    }
}

fn without_digits(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::stable;

    #[test]
    fn generated_classes_lose_their_numbers() {
        for (name, expected) in [
            ("a.Jobs$$Lambda$12/1831932724", "a.Jobs$$Lambda"),
            ("a.Jobs$$Lambda$12[]", "a.Jobs$$Lambda[]"),
            ("Jobs$$Lambda$1/0x00007f3c5c000a08", "Jobs$$Lambda"),
            ("Jobs$$Lambda/0x00007f3c5c000a08[][]", "Jobs$$Lambda[][]"),
            ("Rule2_0x00007f3c5c000400$$Lambda/0x00007f3c5c000a08", "Rule2$$Lambda"),
            ("Rule2/0x00007f3c5c000400", "Rule2"),
            ("java.lang.invoke.LambdaForm$MH/0x00007f3c5c000400", "java.lang.invoke.LambdaForm$MH"),
            ("jdk.proxy2.$Proxy31", "jdk.proxy.$Proxy"),
            ("com.sun.proxy.$Proxy0[]", "com.sun.proxy.$Proxy[]"),
            ("jdk.internal.reflect.GeneratedMethodAccessor7", "jdk.internal.reflect.GeneratedMethodAccessor"),
        ] {
            assert_eq!(stable(name), expected);
        }
    }

    #[test]
    fn other_classes_keep_theirs() {
        for name in ["Jobs$1", "a.Sha256[]", "v2.Lambda$1", "Jobs$Proxy1", "Mask_0x1f", "int[][]"] {
            assert_eq!(stable(name), name);
        }
    }
}
