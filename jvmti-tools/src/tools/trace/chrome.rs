//! The Chrome trace format, as a JSON array. Viewers read that form even if its end is missing.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use jvmti_agent::Result;
use serde::Serialize;
use serde_json::json;

use crate::output::Stream;

/// Tracks are numbered from above any process id, since viewers take that number for the main thread.
const GC_TRACK: u32 = 10_000_000;
/// How often the file is extended. The last spans before a kill may be the ones that matter.
const PERIOD: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub(super) struct TraceFile {
    stream: Stream,
    pid: u32,
    /// The JVM's time at the trace's zero.
    origin: i64,
    threads: AtomicU32,
}

/// A thread's row in the viewer.
pub(super) struct Track {
    id: u32,
    /// The name, until it is in the file. It goes with a span, so that the two are kept or dropped together.
    unwritten_name: Option<String>,
}

/// Times are the JVM's, in nanoseconds.
pub(super) struct Span<'a> {
    pub(super) name: &'a str,
    pub(super) start: i64,
    pub(super) end: i64,
    /// The class of the exception that ended the call.
    pub(super) exception: Option<&'a str>,
}

/// A "complete" event. Times are in microseconds.
#[derive(Serialize)]
struct Complete<'a> {
    ph: &'static str,
    cat: &'static str,
    name: &'a str,
    pid: u32,
    tid: u32,
    ts: f64,
    dur: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    args: Option<Unwind<'a>>,
}

#[derive(Serialize)]
struct Unwind<'a> {
    exception: &'a str,
}

impl TraceFile {
    pub(super) fn new(path: PathBuf, origin: i64) -> Result<Self> {
        let pid = std::process::id();
        let mut header = b"[\n".to_vec();
        serde_json::to_writer(&mut header, &track_name(pid, GC_TRACK, "GC pauses"))?;
        Ok(Self { stream: Stream::new(path, header, b"\n]\n")?, pid, origin, threads: 0.into() })
    }

    /// A new track. Most virtual threads have no name, and get a number.
    pub(super) fn track(&self, name: String) -> Track {
        let number = self.threads.fetch_add(1, Relaxed).wrapping_add(1);
        let name = if name.is_empty() { format!("unnamed thread {number}") } else { name };
        Track { id: GC_TRACK.wrapping_add(number), unwritten_name: Some(name) }
    }

    pub(super) fn call(&self, track: &mut Track, span: Span<'_>) -> Result<()> {
        let mut record = Vec::with_capacity(256);
        if let Some(name) = &track.unwritten_name {
            append(&mut record, &track_name(self.pid, track.id, name))?;
        }
        let category = if span.exception.is_some() { "unwound" } else { "call" };
        append(&mut record, &self.complete(category, track.id, span))?;
        if self.stream.push(&record) {
            track.unwritten_name = None;
        }
        Ok(())
    }

    pub(super) fn pause(&self, start: i64, end: i64) -> Result<()> {
        let (mut record, span) = (Vec::new(), Span { name: "GC pause", start, end, exception: None });
        append(&mut record, &self.complete("gc", GC_TRACK, span))?;
        self.stream.push(&record);
        Ok(())
    }

    pub(super) fn begin(&self) -> Result<()> {
        self.stream.begin(PERIOD)
    }

    pub(super) fn flush(&self) {
        self.stream.flush();
    }

    pub(super) fn close(&self) {
        self.stream.close();
    }

    fn complete<'a>(&self, cat: &'static str, tid: u32, span: Span<'a>) -> Complete<'a> {
        // A call that an earlier trace saw begin is cut at zero: viewers drop negative times.
        let [start, end] = [span.start, span.end].map(|time| time.saturating_sub(self.origin).max(0));
        let [ts, dur] = [start, end - start].map(|nanos| nanos as f64 / 1000.0);
        let args = span.exception.map(|exception| Unwind { exception });
        Complete { ph: "X", cat, name: span.name, pid: self.pid, tid, ts, dur, args }
    }
}

fn track_name(pid: u32, tid: u32, name: &str) -> impl Serialize {
    json!({ "ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": { "name": name } })
}

fn append(record: &mut Vec<u8>, event: &impl Serialize) -> Result<()> {
    record.extend_from_slice(b",\n");
    Ok(serde_json::to_writer(record, event)?)
}
