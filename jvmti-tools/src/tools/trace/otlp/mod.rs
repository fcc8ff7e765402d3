//! Sends the spans to an OpenTelemetry collector, from a thread of its own.

mod client;
mod endpoint;
mod nesting;
mod outbox;
mod span;

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};
use std::{env, process, thread};

use jvmti_agent::prelude::*;
use opentelemetry::{InstrumentationScope, KeyValue};
use opentelemetry_otlp::{Protocol, SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::SpanExporter as _;

use self::client::Client;
use self::endpoint::Endpoint;
use self::nesting::Nesting;
use self::outbox::Outbox;
use self::span::Span;
use super::call::Call;
use crate::lock::lock;
use crate::tool::Moment;

/// How long the last spans may take at exit, and at a `dump` or `stop`, which only whoever attached waits for.
const EXIT_PATIENCE: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub(super) struct Otlp {
    outbox: Arc<Outbox>,
    /// The sender takes it.
    exporter: Mutex<Option<SpanExporter>>,
}

/// What one thread's spans share.
#[derive(Default)]
pub(super) struct OpenSpans {
    nesting: Nesting,
    /// Read anew for each trace, since a pool may rename its thread and the system's clock may be set.
    trace: Option<Surroundings>,
}

struct Surroundings {
    thread: Arc<str>,
    /// The same instant by the JVM's clock and by the system's.
    now: (i64, SystemTime),
}

impl Otlp {
    /// Reads the environment's `OTEL_` variables, and sends nothing.
    pub(super) fn new(url: &str) -> Result<Self> {
        let endpoint = Endpoint::parse(url)?;
        let outbox = Arc::new(Outbox::new(endpoint.clone()));
        let mut exporter = SpanExporter::builder()
            .with_http()
            .with_protocol(Protocol::HttpBinary)
            .with_endpoint(endpoint.uri().to_string())
            .with_http_client(Client::new(&endpoint, Arc::clone(&outbox))?)
            .build()
            .context("option `otlp`")?;
        exporter.set_resource(&resource());
        Ok(Self { outbox, exporter: Mutex::new(Some(exporter)) })
    }

    pub(super) fn begin(&self) -> Result<()> {
        let Some(exporter) = lock(&self.exporter).take() else { return Ok(()) };
        let (thread, outbox) =
            (thread::Builder::new().name("jvmti-otlp".to_owned()), Arc::clone(&self.outbox));
        thread.spawn(move || send(&outbox, &exporter)).map(drop).context("cannot start a thread")
    }

    pub(super) fn record(&self, open: &mut OpenSpans, call: &Call<'_>, name: &str) -> Result<()> {
        let Surroundings { thread, now: (nanos, time) } = match &mut open.trace {
            Some(trace) if !open.nesting.is_empty() => trace,
            trace => trace.insert(Surroundings {
                thread: call.jvmti.thread_name(call.thread)?.into(),
                now: (call.jvmti.time()?, SystemTime::now()),
            }),
        };
        // Java code can forge a call, with any time.
        let gap = Duration::from_nanos(call.start.abs_diff(*nanos));
        let start = if call.start < *nanos { time.checked_sub(gap) } else { time.checked_add(gap) };
        self.outbox.push(Span {
            ids: open.nesting.end(call.start..=call.end(), call.depth)?,
            name: name.into(),
            thread: Arc::clone(thread),
            start: start.unwrap_or(*time),
            elapsed: call.elapsed,
            exception: call.exception.map(Box::from),
        });
        Ok(())
    }

    /// Gives a line for the table, if spans are missing.
    pub(super) fn settle(&self, moment: Moment) -> Option<String> {
        let missing = match moment {
            Moment::Period | Moment::Exhausted => None,
            Moment::Dump | Moment::Stop => self.outbox.flush(PATIENCE),
            Moment::Exit => self.outbox.flush(EXIT_PATIENCE),
        };
        if matches!(moment, Moment::Stop | Moment::Exit) {
            self.outbox.close();
        }
        missing
    }
}

impl Drop for Otlp {
    fn drop(&mut self) {
        self.outbox.close();
    }
}

fn resource() -> Resource {
    // The SDK lets `OTEL_RESOURCE_ATTRIBUTES` override this, and the specification does not.
    let service = env::var("OTEL_SERVICE_NAME").ok().filter(|name| !name.is_empty());
    Resource::builder()
        .with_attribute(KeyValue::new("process.pid", i64::from(process::id())))
        .with_attributes(service.map(|name| KeyValue::new("service.name", name)))
        .build()
}

fn send(outbox: &Outbox, exporter: &SpanExporter) {
    let scope = InstrumentationScope::builder("jvmti-tools").with_version(env!("CARGO_PKG_VERSION")).build();
    while let Some(spans) = outbox.take() {
        let count = spans.len() as u64;
        let batch = spans.into_iter().map(|span| span.into_data(&scope)).collect();
        let outcome = futures_executor::block_on(exporter.export(batch));
        outbox.note_batch(count, outcome.map_err(|error| error.to_string()));
    }
}
