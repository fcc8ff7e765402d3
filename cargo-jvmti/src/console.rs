//! Standard output and standard error. Text may come from a JVM, so no terminal escape gets through.

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::{Context, Error, Result};

/// Writes to standard output. A reader that has seen enough, such as `head`, is no error.
pub fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(escape_lines(text).as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn note(line: &str) {
    let _ = io::stderr().write_all(format!("{}\n", escape_lines(line)).as_bytes());
}

/// Reports the error that ends a command.
pub fn fail(error: Error) -> ExitCode {
    note(&format!("error: {error:#}"));
    ExitCode::FAILURE
}

/// Writes what a terminal would obey as `\uXXXX`, which keeps the meaning of a JSON string.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        // These break a line, or reorder it.
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Tabs that indent a line stay, since Java's stack traces have them.
fn escape_lines(text: &str) -> String {
    let escape_line = |line: &str| {
        let rest = line.trim_start_matches('\t');
        format!("{}{}", &line[..line.len() - rest.len()], escape(rest))
    };
    text.split('\n').map(escape_line).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_line_ends_and_indentation_pass() {
        assert_eq!(
            escape_lines("open\n\tat A.b\tc\n\t\x1b[2J\r"),
            "open\n\tat A.b\\u0009c\n\t\\u001b[2J\\u000d"
        );
    }
}
