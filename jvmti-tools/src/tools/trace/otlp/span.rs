//! A call as OpenTelemetry describes it.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use opentelemetry::trace::{SpanContext, SpanKind, Status, TraceFlags, TraceState};
use opentelemetry::{InstrumentationScope, KeyValue};
use opentelemetry_sdk::trace::SpanData;

use super::nesting::Ids;

/// The form in which it waits, which is a fraction of the size of the SDK's.
#[derive(Debug)]
pub(super) struct Span {
    pub(super) ids: Ids,
    pub(super) name: Box<str>,
    pub(super) thread: Arc<str>,
    pub(super) start: SystemTime,
    pub(super) elapsed: Duration,
    pub(super) exception: Option<Box<str>>,
}

impl Span {
    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>()
            + self.name.len()
            + self.thread.len()
            + self.exception.as_deref().map_or(0, str::len)
    }

    pub(super) fn into_data(self, scope: &InstrumentationScope) -> SpanData {
        let (Ids { trace, span, parent }, exception) = (self.ids, self.exception.map(String::from));
        let mut attributes = vec![KeyValue::new("thread.name", self.thread)];
        attributes.extend(exception.clone().map(|class| KeyValue::new("error.type", class)));
        SpanData {
            span_context: SpanContext::new(trace, span, TraceFlags::SAMPLED, false, TraceState::NONE),
            parent_span_id: parent,
            parent_span_is_remote: false,
            span_kind: SpanKind::Internal,
            name: String::from(self.name).into(),
            start_time: self.start,
            end_time: self.start + self.elapsed,
            attributes,
            dropped_attributes_count: 0,
            events: Default::default(),
            links: Default::default(),
            status: exception.map_or(Status::Unset, Status::error),
            instrumentation_scope: scope.clone(),
        }
    }
}
