//! The handlers that run on the application's threads.

use std::sync::{Arc, Mutex};

use jvmti_agent::prelude::*;

use super::Results;
use super::call::Call;
use super::chrome::{Span, Track};
use super::otlp::OpenSpans;
use crate::lock::lock;

#[derive(Debug)]
pub(super) struct Recorder {
    results: Arc<Results>,
    threads: PerThread<Thread>,
    pause_start: Mutex<Option<i64>>,
}

#[derive(Default)]
struct Thread {
    track: Option<Track>,
    spans: OpenSpans,
}

impl Recorder {
    pub(super) fn new(jvmti: &Jvmti, results: Arc<Results>) -> Result<Self> {
        Ok(Self { results, threads: PerThread::new(jvmti)?, pause_start: Mutex::default() })
    }

    fn record(&self, call: Call<'_>) -> Result<()> {
        let Results { file, table, otlp } = &*self.results;
        let (name, start, exception) = (call.method.to_string(), call.start, call.exception);
        self.threads.with(|thread| {
            let end = call.end();
            table.record(&name, end.abs_diff(start), exception.is_some());
            let track = match &mut thread.track {
                Some(track) => track,
                none => none.insert(file.track(call.jvmti.thread_name(call.thread)?)),
            };
            file.call(track, Span { name: &name, start, end, exception })?;
            otlp.iter().try_for_each(|otlp| otlp.record(&mut thread.spans, &call, &name))
        })?
    }
}

#[jvmti_listener]
impl Recorder {
    #[jvmti_event]
    fn exited(&self, event: &MethodExited) -> Result<()> {
        self.record(Call {
            jvmti: event.jvmti(),
            thread: event.thread(),
            method: event.method(),
            start: event.start_time(),
            elapsed: event.elapsed(),
            depth: &|| event.depth(),
            exception: None,
        })
    }

    #[jvmti_event]
    fn unwound(&self, event: &MethodUnwound) -> Result<()> {
        let class = event.exception().map(|thrown| event.jvmti().object_class_name(thrown)).transpose()?;
        self.record(Call {
            jvmti: event.jvmti(),
            thread: event.thread(),
            method: event.method(),
            start: event.start_time(),
            elapsed: event.elapsed(),
            depth: &|| event.depth(),
            // Only a constructor whose `super(..)` threw has no exception.
            exception: Some(class.as_deref().unwrap_or("unknown")),
        })
    }

    #[jvmti_event]
    fn paused(&self, event: &GarbageCollectionStart) -> Result<()> {
        let now = event.jvmti().time()?;
        lock(&self.pause_start).get_or_insert(now);
        Ok(())
    }

    #[jvmti_event]
    fn resumed(&self, event: &GarbageCollectionFinish) -> Result<()> {
        let start = lock(&self.pause_start).take();
        start.map_or(Ok(()), |start| self.results.file.pause(start, event.jvmti().time()?))
    }
}
