//! A private file of JSON lines, which takes only so many a second.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};

use jvmti_agent::prelude::*;
use jvmti_agent::{MethodName, Options};
use serde::Serialize;

use super::rate::Rate;
use crate::entry::Parameter;
use crate::output::{Destination, Layout, Stream, say};
use crate::tool::{Moment, Tool, Writer};

pub(super) const RATE: Parameter =
    Parameter::optional("rate", "LINES", "The most lines a second; 1000 by default");
const DEFAULT_RATE: NonZeroU32 = NonZeroU32::new(1000).unwrap();
/// How often the file is extended.
const PERIOD: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub(super) struct Settings {
    destination: Destination,
    rate: NonZeroU32,
}

impl Settings {
    pub(super) fn read(tool: &str, file: &str, options: &Options) -> Result<Self> {
        Ok(Self {
            destination: Destination::read(tool, file, options)?,
            rate: options.value("rate")?.unwrap_or(DEFAULT_RATE),
        })
    }
}

#[derive(Debug)]
pub(super) struct Journal {
    limit: NonZeroU32,
    stream: Stream,
    began: Instant,
    rate: Rate,
    written: AtomicU64,
    over_rate: AtomicU64,
    /// Those that were dropped, for any reason, since the last line.
    gap: AtomicU64,
}

#[derive(Serialize)]
struct Line<'a, T> {
    /// Milliseconds since 1970.
    time: u64,
    thread: String,
    method: &'a str,
    #[serde(flatten)]
    details: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    dropped: Option<u64>,
}

impl Journal {
    pub(super) fn new(settings: Settings) -> Result<Arc<Self>> {
        let (stream, rate) =
            (Stream::new(settings.destination, Layout::private())?, Rate::new(settings.rate));
        let [written, over_rate, gap] = [0; 3].map(AtomicU64::new);
        Ok(Arc::new(Self {
            limit: settings.rate,
            stream,
            began: Instant::now(),
            rate,
            written,
            over_rate,
            gap,
        }))
    }

    /// Adds a line. Over the rate, it reads no value.
    pub(super) fn add<T: Serialize>(
        &self,
        jvmti: &Jvmti,
        thread: &JThread<'_>,
        method: &MethodName,
        details: impl FnOnce() -> Result<T>,
    ) -> Result<()> {
        if !self.rate.admits(self.began.elapsed()) {
            self.over_rate.fetch_add(1, Relaxed);
            self.gap.fetch_add(1, Relaxed);
            return Ok(());
        }
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        let (thread, details, gap) = (jvmti.thread_name(thread)?, details()?, self.gap.swap(0, Relaxed));
        let dropped = (gap > 0).then_some(gap);
        let mut line =
            serde_json::to_vec(&Line { time, thread, method: &method.to_string(), details, dropped })?;
        line.push(b'\n');
        if self.stream.push(&line) {
            self.written.fetch_add(1, Relaxed);
        } else {
            self.gap.fetch_add(gap + 1, Relaxed);
        }
        Ok(())
    }

    fn report(&self) {
        let (path, rate, lines) = (self.stream.path(), self.limit, self.written.load(Relaxed));
        let over = self.over_rate.load(Relaxed);
        say(format_args!("{lines} lines for {}, and {over} dropped over `rate={rate}`", path.display()));
    }
}

impl Tool for Journal {
    fn begin(&self) {
        self.stream.begin(PERIOD);
    }

    fn collect(self: Arc<Self>, _: &Jvmti, moment: Moment) -> Result<Writer> {
        Ok(Box::new(move || {
            self.stream.settle(moment)?;
            if moment != Moment::Period {
                self.report();
            }
            Ok(())
        }))
    }
}
