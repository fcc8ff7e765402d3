use super::*;

fn options(text: &str) -> Options {
    Options::from_bytes(text.as_bytes()).unwrap()
}

/// The message of a load that reads `depth` and `verbose`.
fn refusal(text: impl AsRef<[u8]>) -> String {
    let load = |options: Options| {
        options.flag("verbose");
        options.value::<u8>("depth")?;
        options.finish()
    };
    Options::from_bytes(text.as_ref()).and_then(load).unwrap_err().to_string()
}

#[test]
fn a_comma_between_parentheses_belongs_to_the_value() {
    let options = options("methods=A.b(int, ..)|C.d(a,b),open=(,shut=),on");
    let values = ["methods", "open", "shut", "on"].map(|key| options.get(key).unwrap());
    assert_eq!(values, ["A.b(int, ..)|C.d(a,b)", "(", ")", ""]);
}

#[test]
fn reads_values_and_flags() {
    let options = options(r#" a = 1 , on,off=false,, eq=x=y ,list=" p,'q " ,it='"',mid=it's,empty=,"#);
    assert_eq!(options.value::<u8>("a").unwrap(), Some(1));
    assert_eq!(options.value::<u8>("absent").unwrap(), None);
    assert_eq!(["on", "off", "absent"].map(|key| options.flag(key)), [true, false, false]);
    let values = ["on", "eq", "list", "it", "mid", "empty"].map(|key| options.get(key).unwrap());
    assert_eq!(values, ["", "x=y", " p,'q ", "\"", "it's", ""]);
    options.finish().unwrap();
}

#[test]
fn a_missing_option_and_a_bad_duration_are_named() {
    let given = options("method=A.b,min=1.5ms,max=3");
    assert_eq!(given.required::<String>("method").unwrap(), "A.b");
    assert_eq!(
        given.required::<String>("methods").unwrap_err().to_string(),
        "option `methods` is required; the options given are `method`, `min`, `max`"
    );
    assert_eq!(given.duration("min").unwrap(), Some(Duration::from_micros(1500)));
    assert_eq!(given.duration("absent").unwrap(), None);
    let refusal = given.duration("max").unwrap_err().to_string();
    assert!(refusal.starts_with("option `max` cannot be `3`: expected a number and a unit"), "{refusal}");
}

#[test]
fn each_mistake_is_named() {
    for (text, message) in [
        ("dpeth=1", "unknown option `dpeth`; the options are `depth`, `verbose`"),
        ("a\nb", "unknown option `a\\nb`; the options are `depth`, `verbose`"),
        ("depth=1,depth=1", "option `depth` is repeated; give it once"),
        ("depth=\"1,verbose", "option `depth` has an unclosed quote; end its value with \""),
        ("depth='1'2", "option `depth` has `2` after its closing quote; expected a comma"),
        ("=1", "the option value `1` has no key; write `key=value`"),
        ("depth=x", "option `depth` cannot be `x`: expected u8 (invalid digit found in string)"),
        ("verbose=yes", "option `verbose` cannot be `yes`: expected `true`, `false` or no value"),
        ("depth", &format!("option `depth` needs a value, as in `depth=VALUE`; {JCMD_ADVICE}")),
    ] {
        assert_eq!(refusal(text), message);
    }
    assert_eq!(refusal(b"verbose,depth=\xff"), "the options are not valid UTF-8: byte \\xff after `depth=`");
}

#[test]
fn the_length_is_limited() {
    assert!(refusal("x".repeat(MAX_BYTES)).starts_with(&format!("unknown option `{}...`;", "x".repeat(80))));
    assert_eq!(refusal("x".repeat(MAX_BYTES + 1)), "the options are 65537 bytes long; the limit is 65536");
}

#[test]
fn an_agent_that_never_looked_takes_no_options() {
    options(" , ").finish().unwrap();
    let error = options("a=1").finish().unwrap_err();
    assert_eq!(error.to_string(), "unknown option `a`; this agent takes no options");
}

#[test]
fn an_agent_with_its_own_syntax_is_exempt() {
    let options = options("a,a,b='");
    assert_eq!(options.as_str(), "a,a,b='");
    options.finish().unwrap();
}

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    fn text(&mut self, parts: &[&str], limit: usize) -> String {
        (0..self.below(limit)).map(|_| parts[self.below(parts.len())]).collect()
    }
}

#[test]
fn written_values_are_read_back() {
    let mut random = Random(1);
    for _ in 0..2000 {
        let (mut text, mut values) = (String::new(), Vec::new());
        for index in 0..random.below(5) {
            let (quote, value) = match random.below(3) {
                0 => ("", random.text(&["a", "=", "é", "a b", "a'", "\\"], 5)),
                1 => ("'", random.text(&["a", "=", ",", " ", "\"", "\\"], 8)),
                _ => ("\"", random.text(&["é", "=", ",", "\n", "'", "\\"], 8)),
            };
            let [a, b, c, d] = [(); 4].map(|()| random.text(&[" ", "\t"], 3));
            text += &format!("{a}k{index}{b}={c}{quote}{value}{quote}{d},");
            values.push(value);
        }
        let options =
            options(if random.below(2) == 0 { &text } else { text.strip_suffix(',').unwrap_or("") });
        for (index, value) in values.iter().enumerate() {
            assert_eq!(options.get(&format!("k{index}")), Some(value.as_str()), "{text:?}");
        }
        options.finish().unwrap();
    }
}

#[test]
fn any_bytes_are_refused_in_one_line() {
    let mut random = Random(2);
    for _ in 0..5000 {
        let text = random.text(&["depth", "verbose", "=", ",", "'", "\"", " ", "\n", "é", "1"], 12);
        let mut bytes = format!("{text},stray").into_bytes();
        if random.below(4) == 0 {
            bytes.insert(random.below(bytes.len()), 0x80 | random.below(128) as u8);
        }
        let message = refusal(&bytes);
        assert!(message.contains("option") && !message.contains(char::is_control), "{message:?}");
    }
}

#[cfg(feature = "serde")]
mod structs {
    use std::collections::BTreeMap;
    use std::num::NonZeroU8;
    use std::path::PathBuf;

    use serde::Deserialize;

    use super::*;

    #[derive(Debug, Default, Deserialize, PartialEq)]
    #[serde(rename_all = "lowercase")]
    enum Mode {
        #[default]
        Cpu,
        Wall,
    }

    #[derive(Debug, Default, Deserialize, PartialEq)]
    struct Settings<'a> {
        file: PathBuf,
        label: Option<&'a str>,
        depth: Option<NonZeroU8>,
        #[serde(default)]
        rate: f64,
        #[serde(default, alias = "v")]
        verbose: bool,
        #[serde(default)]
        mode: Mode,
    }

    #[test]
    fn fields_are_filled() {
        let all = options("file='a,b',label=7,depth=3,rate=-0.5,v,mode=wall");
        let (file, label, depth) = ("a,b".into(), Some("7"), NonZeroU8::new(3));
        let expected = Settings { file, label, depth, rate: -0.5, verbose: true, mode: Mode::Wall };
        assert_eq!(all.parse::<Settings<'_>>().unwrap(), expected);
        all.finish().unwrap();
        assert_eq!(options("file=").parse::<Settings<'_>>().unwrap(), Settings::default());
    }

    #[test]
    fn other_keys_are_left_to_other_agents() {
        let options = options("file=a,theirs=1");
        options.parse::<Settings<'_>>().unwrap();
        let message = options.finish().unwrap_err().to_string();
        assert!(
            message.starts_with("unknown option `theirs`; the options are `depth`, `file`,"),
            "{message}"
        );
        assert_eq!(options.parse::<BTreeMap<&str, &str>>().unwrap()["theirs"], "1");
        options.finish().unwrap();
    }

    #[test]
    fn each_mistake_is_named() {
        for (text, start, end) in [
            ("flie=a", "option `file` is required, and `flie` was given; the options are `file`,", "`mode`"),
            ("verbose", "option `file` is required;", JCMD_ADVICE),
            ("file", "option `file` needs a value", JCMD_ADVICE),
            ("mode", "option `mode` needs a value", JCMD_ADVICE),
            ("mode=io", "option `mode` cannot be `io`", "expected one of `cpu`, `wall`"),
            ("depth=300", "option `depth` cannot be `300`: expected u8", ")"),
            ("depth=0", "option `depth` cannot be `0`", "expected a nonzero u8"),
            ("file=a,file=b", "option `file` is repeated", "once"),
        ] {
            let message = options(text).parse::<Settings<'_>>().unwrap_err().to_string();
            assert!(message.starts_with(start) && message.ends_with(end), "{text}: {message}");
        }
    }
}
