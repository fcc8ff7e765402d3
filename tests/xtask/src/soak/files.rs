//! The tools' files: what asks for them, and reading them back.

use std::ops::AddAssign;
use std::path::Path;
use std::{fmt, fs};

use jvmti_tests::jdk;
use serde_json::Value;

/// How many records the files had.
#[derive(Default)]
pub(crate) struct Records {
    spans: usize,
    pauses: usize,
    stacks: usize,
    symbols: usize,
    dumped: usize,
}

fn has_alloc() -> bool {
    jdk().version() >= 11
}

pub(crate) fn options(dir: &Path) -> String {
    let dir = dir.display();
    let others =
        format!("trace={dir}/trace.json,methods=Traced*,perfmap={dir}/perf.map,inline,jitdump={dir}");
    if has_alloc() { format!("{others},alloc={dir}/live.folded,interval=32768,live") } else { others }
}

/// Checks the files of tools that have stopped, and removes them. One that is wrong stays.
pub(crate) fn take(dir: &Path, pid: u32) -> Records {
    let (spans, pauses) = read(&dir.join("trace.json"), spans);
    Records {
        spans,
        pauses,
        stacks: if has_alloc() { read(&dir.join("live.folded"), stacks) } else { 0 },
        symbols: read(&dir.join("perf.map"), symbols),
        dumped: read(&dir.join(format!("jit-{pid}.dump")), code_loads),
    }
}

fn read<T>(path: &Path, count: fn(&[u8]) -> Result<T, String>) -> T {
    let counted = fs::read(path).map_err(|error| error.to_string()).and_then(|bytes| count(&bytes));
    let counted = counted.unwrap_or_else(|cause| panic!("{}: {cause}", path.display()));
    fs::remove_file(path).expect("a file of ours");
    counted
}

fn require(holds: bool, cause: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(cause.to_owned()) }
}

fn text(bytes: &[u8]) -> Result<&str, String> {
    require(bytes.ends_with(b"\n"), "the last line is cut")?;
    str::from_utf8(bytes).map_err(|error| error.to_string())
}

/// Counts all spans, and the pauses among them. It parses event by event, since a tree of all would be large.
fn spans(bytes: &[u8]) -> Result<(usize, usize), String> {
    let array = text(bytes)?.strip_prefix("[\n").and_then(|rest| rest.strip_suffix("\n]\n"));
    let (mut spans, mut missing) =
        (0, vec!["TracedTask.twice", "TracedTask.fail", "TracedPlugin.applyAsInt"]);
    let mut pauses = 0;
    for line in array.ok_or("it is not an array")?.split(",\n") {
        let event: Value = serde_json::from_str(line).map_err(|error| format!("{error} in `{line}`"))?;
        if event["ph"] == "X" {
            let is_unwound = event["args"]["exception"] == "java.lang.IllegalStateException";
            require(is_unwound == (event["name"] == "TracedTask.fail"), line)?;
            missing.retain(|name| event["name"] != *name);
            spans += 1;
            pauses += usize::from(event["cat"] == "gc");
        }
    }
    require(missing.is_empty(), &format!("it has no span for {missing:?}")).map(|()| (spans, pauses))
}

fn stacks(bytes: &[u8]) -> Result<usize, String> {
    let text = text(bytes)?;
    for line in text.lines() {
        require(line.rsplit_once(' ').is_some_and(|(_, bytes)| bytes.parse::<u64>().is_ok()), line)?;
    }
    require(text.contains("Soak.keepArrays;byte[] "), "it lacks the arrays that survive")?;
    Ok(text.lines().count())
}

fn symbols(bytes: &[u8]) -> Result<usize, String> {
    let text = text(bytes)?;
    let is_hex = |word| u64::from_str_radix(word, 16).is_ok_and(|number| number > 0);
    for line in text.lines() {
        let words: Vec<_> = line.splitn(3, ' ').collect();
        require(
            matches!(words[..], [start, size, name] if is_hex(start) && is_hex(size) && !name.is_empty()),
            line,
        )?;
    }
    require(text.contains(";java.lang."), "it has no inlined method")?;
    Ok(text.lines().count())
}

fn code_loads(bytes: &[u8]) -> Result<usize, String> {
    const MAGIC: usize = 0x4A69_5444;
    const CODE_LOAD: usize = 0;
    const RECORD_HEADER_SIZE: usize = 16;
    let word = |offset: usize| {
        let word = bytes.get(offset..).and_then(<[u8]>::first_chunk).ok_or("the last record is cut");
        word.map(|&word| u32::from_ne_bytes(word) as usize)
    };
    require(word(0)? == MAGIC, "it is not a jitdump")?;
    let (mut offset, mut loads) = (word(8)?, 0);
    while offset != bytes.len() {
        let (kind, size) = (word(offset)?, word(offset + 4)?);
        require(size >= RECORD_HEADER_SIZE, "a record is too short")?;
        loads += usize::from(kind == CODE_LOAD);
        offset += size;
    }
    require(loads > 0, "it has no code").map(|()| loads)
}

impl Records {
    pub(crate) fn has_pauses(&self) -> bool {
        self.pauses > 0
    }
}

impl AddAssign for Records {
    fn add_assign(&mut self, more: Self) {
        self.spans += more.spans;
        self.pauses += more.pauses;
        self.stacks += more.stacks;
        self.symbols += more.symbols;
        self.dumped += more.dumped;
    }
}

impl fmt::Display for Records {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stacks = if has_alloc() { self.stacks.to_string() } else { "no alloc".to_owned() };
        write!(f, "{}\t{stacks}\t{}\t{}", self.spans, self.symbols, self.dumped)
    }
}
