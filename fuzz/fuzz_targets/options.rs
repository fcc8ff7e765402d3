//! Any bytes give options or an error of one line.
#![no_main]

use std::collections::BTreeMap;
use std::path::PathBuf;

use jvmti_agent::__private::read_options;
use jvmti_agent::Result;
use serde::Deserialize;

#[derive(Deserialize)]
#[expect(dead_code, reason = "only the parsing matters")]
struct Settings {
    a: PathBuf,
    b: Option<bool>,
    c: Option<char>,
    f: Option<f64>,
    m: Option<Mode>,
    n: Option<i16>,
}

#[derive(Deserialize)]
enum Mode {
    On,
    Off,
}

fn check<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| assert!(!error.to_string().contains(char::is_control), "{error:?}")).ok()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check(read_options(bytes, |options| {
        options.flag("b");
        check(options.value::<u32>("n"));
        check(options.parse::<Settings>());
    }));
    check(read_options(bytes, |options| {
        for (key, value) in check(options.parse::<BTreeMap<String, String>>()).unwrap_or_default() {
            assert_eq!(options.get(&key), Some(value.as_str()));
        }
        assert_eq!(options.as_str().as_bytes(), bytes);
    }));
});
