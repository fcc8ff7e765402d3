//! Passes on a tool's JSON lines, and words them for a terminal.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::time::Duration;

use cargo_jvmti::console::escape;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value};

/// Far above any line of a tool's.
const MAX_LINE: u64 = 8 << 20;

/// Copies lines until `from` ends, or nobody reads `to`.
pub(super) fn forward(from: impl Read, mut to: impl Write, is_worded: bool) -> io::Result<()> {
    let (mut from, mut line) = (BufReader::new(from), Vec::new());
    while from.by_ref().take(MAX_LINE).read_until(b'\n', &mut line)? > 0 {
        // A JVM that is killed can leave half a line.
        if let Some(json) = line.strip_suffix(b"\n").map(String::from_utf8_lossy) {
            let text = is_worded.then(|| word(&json)).flatten();
            match to.write_all((escape(text.as_deref().unwrap_or(&json)) + "\n").as_bytes()) {
                Err(error) if error.kind() == ErrorKind::BrokenPipe => break,
                written => written?,
            }
        }
        line.clear();
    }
    Ok(())
}

#[derive(Deserialize)]
struct Line {
    time: u64,
    thread: String,
    method: String,
    arguments: Option<IndexMap<String, Value>>,
    locals: Option<IndexMap<String, Value>>,
    duration_ns: Option<u64>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

/// A line of a shape that is not known stays JSON.
fn word(json: &str) -> Option<String> {
    let Line { time, thread, method, arguments, locals, duration_ns, rest } =
        serde_json::from_str(json).ok()?;
    let (hour, minute, second) = (time / 3_600_000 % 24, time / 60_000 % 60, time / 1000 % 60);
    let mut text = format!("{hour:02}:{minute:02}:{second:02}.{:03}Z [{thread}] {method}", time % 1000);
    if let Some(locals) = locals {
        let file = rest.get("file").and_then(Value::as_str).unwrap_or("?");
        text += format!(" at {file}:{}  {}", rest.get("line")?, list(&locals)).trim_end();
    } else {
        text += &format!("({})", arguments.as_ref().map_or("..".to_owned(), list));
        text.extend(rest.get("result").map(|result| format!(" = {}", show(result))));
        text.extend(rest.get("exception").and_then(Value::as_str).map(|thrown| format!(" threw {thrown}")));
        text += &format!("  {:.1?}", Duration::from_nanos(duration_ns?));
    }
    text.extend(rest.get("dropped").map(|dropped| format!("  ({dropped} dropped before this)")));
    Some(text)
}

fn list(variables: &IndexMap<String, Value>) -> String {
    variables.iter().map(|(name, value)| format!("{name}={}", show(value))).collect::<Vec<_>>().join(", ")
}

fn show(value: &Value) -> String {
    match value {
        // The description of an object is full of double quotes.
        Value::String(text) if text.contains('"') && !text.contains(['\'', '\\']) => format!("'{text}'"),
        _ => value.to_string(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn lines_are_worded_and_reach_no_terminal_as_escapes() {
        let head = r#""time":86399999,"thread":"a\u001b[2J\n","method":"A.b""#;
        let lines = [
            format!(
                r#"{{{head},"arguments":{{"z":"\u009b","a":"[\"x\"]"}},"result":null,"duration_ns":4100}}"#
            ),
            format!(r#"{{{head},"arguments":null,"exception":"E: no","duration_ns":2000000,"dropped":3}}"#),
            format!(r#"{{{head},"file":"A.java","line":9,"locals":{{"n":1}}}}"#),
            "{\"other\":\"\u{202e}\"}\n{\"half".to_owned(),
        ];
        let mut worded = Vec::new();
        super::forward(lines.join("\n").as_bytes(), &mut worded, true).unwrap();
        let head = r"23:59:59.999Z [a\u001b[2J\u000a] A.b";
        let expected = [
            format!(r#"{head}(z="\u009b", a='["x"]') = null  4.1µs"#),
            format!("{head}(..) threw E: no  2.0ms  (3 dropped before this)"),
            format!("{head} at A.java:9  n=1"),
            "{\"other\":\"\\u202e\"}\n".to_owned(),
        ];
        assert_eq!(String::from_utf8(worded).unwrap(), expected.join("\n"));
    }
}
