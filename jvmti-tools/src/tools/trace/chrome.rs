//! The Chrome trace format, as a JSON array. Viewers read that form even if its end is missing.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use jvmti_agent::Result;
use serde::Serialize;
use serde_json::json;

use crate::output::{Destination, Layout, Stream};
use crate::tool::Moment;

/// Tracks are numbered from above any process id, since viewers take that number for the main thread.
const GC_TRACK: u32 = 10_000_000;
/// How often the file is extended. The last spans before a kill may be the ones that matter.
const PERIOD: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub(super) struct TraceFile {
    /// There is none if only the table is wanted.
    stream: Option<Stream>,
    pid: u32,
    /// The JVM's time at the trace's zero.
    origin: i64,
    threads: AtomicU32,
}

/// A thread's row in the viewer.
pub(super) struct Track {
    id: u32,
    /// The record with its name. It goes with a span, so that the two are kept or dropped together.
    name: Vec<u8>,
    /// The last file that has the name.
    file: Option<u64>,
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
    pub(super) fn new(destination: Option<Destination>, origin: i64) -> Result<Self> {
        let pid = std::process::id();
        let mut header = b"[\n".to_vec();
        serde_json::to_writer(&mut header, &track_name(pid, GC_TRACK, "GC pauses"))?;
        let stream = destination.map(|to| Stream::new(to, Layout::framed(header, b"\n]\n"))).transpose()?;
        Ok(Self { stream, pid, origin, threads: 0.into() })
    }

    /// A new track. Most virtual threads have no name, and get a number.
    pub(super) fn track(&self, name: String) -> Track {
        let number = self.threads.fetch_add(1, Relaxed).wrapping_add(1);
        let name = if name.is_empty() { format!("unnamed thread {number}") } else { name };
        let id = GC_TRACK.wrapping_add(number);
        Track { id, name: format!(",\n{}", track_name(self.pid, id, &name)).into_bytes(), file: None }
    }

    pub(super) fn call(&self, track: &mut Track, span: Span<'_>) -> Result<()> {
        let Some(stream) = &self.stream else { return Ok(()) };
        let category = if span.exception.is_some() { "unwound" } else { "call" };
        stream.push_after(&track.name, &mut track.file, &record(&self.complete(category, track.id, span))?);
        Ok(())
    }

    pub(super) fn pause(&self, start: i64, end: i64) -> Result<()> {
        let Some(stream) = &self.stream else { return Ok(()) };
        stream.push(&record(&self.complete(
            "gc",
            GC_TRACK,
            Span { name: "GC pause", start, end, exception: None },
        ))?);
        Ok(())
    }

    pub(super) fn exists(&self) -> bool {
        self.stream.is_some()
    }

    pub(super) fn begin(&self) {
        self.stream.iter().for_each(|stream| stream.begin(PERIOD));
    }

    pub(super) fn settle(&self, moment: Moment) -> Result<()> {
        self.stream.iter().try_for_each(|stream| stream.settle(moment))
    }

    fn complete<'a>(&self, cat: &'static str, tid: u32, span: Span<'a>) -> Complete<'a> {
        // A call that an earlier trace saw begin is cut at zero: viewers drop negative times.
        let [start, end] = [span.start, span.end].map(|time| time.saturating_sub(self.origin).max(0));
        let [ts, dur] = [start, end - start].map(|nanos| nanos as f64 / 1000.0);
        let args = span.exception.map(|exception| Unwind { exception });
        Complete { ph: "X", cat, name: span.name, pid: self.pid, tid, ts, dur, args }
    }
}

fn track_name(pid: u32, tid: u32, name: &str) -> serde_json::Value {
    json!({ "ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": { "name": name } })
}

fn record(event: &impl Serialize) -> Result<Vec<u8>> {
    let mut record = Vec::with_capacity(256);
    record.extend_from_slice(b",\n");
    serde_json::to_writer(&mut record, event)?;
    Ok(record)
}
