//! The spans that wait for the collector, and the count of those that never got there.

use std::collections::VecDeque;
use std::mem;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::endpoint::Endpoint;
use super::span::Span;
use crate::lock::lock;
use crate::output::say;

/// The most bytes that wait, and the most in one request. Collectors commonly take 4 MiB.
const CAPACITY: usize = 16 << 20;
const BATCH: usize = 512 << 10;
/// How long a span waits for others to fill its request.
const PERIOD: Duration = Duration::from_millis(200);

#[derive(Debug)]
pub(super) struct Outbox {
    endpoint: Endpoint,
    /// Never held over I/O.
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct State {
    spans: VecDeque<Span>,
    bytes: usize,
    /// Spans that were queued, those of them that are sent or given up, and those that had no room or were given up.
    queued: u64,
    done: u64,
    dropped: u64,
    given_up: u64,
    /// Spans up to this number do not wait for others.
    urgent: u64,
    /// Why the last request failed, if it did.
    trouble: Option<String>,
    has_complained: bool,
    is_closed: bool,
}

impl Outbox {
    pub(super) fn new(endpoint: Endpoint) -> Self {
        Self { endpoint, state: Mutex::default(), changed: Condvar::new() }
    }

    pub(super) fn push(&self, span: Span) {
        let (mut state, bytes) = (lock(&self.state), span.bytes());
        if state.is_closed || state.bytes + bytes > CAPACITY {
            state.dropped += 1;
            return;
        }
        if (state.bytes..state.bytes + bytes).contains(&(BATCH - 1)) {
            self.changed.notify_all();
        }
        state.spans.push_back(span);
        state.bytes += bytes;
        state.queued += 1;
    }

    /// Waits for the spans of the next request. There are none once it is closed.
    pub(super) fn take(&self) -> Option<Vec<Span>> {
        let mut state = lock(&self.state);
        loop {
            state = self.wait(state, PERIOD, |state| {
                !state.is_closed && state.bytes < BATCH && state.urgent <= state.done
            });
            if state.is_closed {
                return None;
            }
            let (mut batch, before) = (Vec::new(), state.bytes);
            while before - state.bytes < BATCH
                && let Some(span) = state.spans.pop_front()
            {
                state.bytes -= span.bytes();
                batch.push(span);
            }
            if !batch.is_empty() {
                return Some(batch);
            }
        }
    }

    /// One attempt to send has ended. After a failure there may be another.
    pub(super) fn note_attempt(&self, trouble: Option<String>) {
        lock(&self.state).trouble = trouble;
        self.changed.notify_all();
    }

    /// The collector has taken a request, but for some of its spans.
    pub(super) fn note_rejection(&self, count: u64, reason: &str) {
        let mut state = lock(&self.state);
        state.given_up += count;
        self.complain(state, &format!("it rejects some: {reason}"));
    }

    /// What [`take`](Self::take) gave has been sent, or given up.
    pub(super) fn note_batch(&self, count: u64, outcome: Result<(), String>) {
        let mut state = lock(&self.state);
        state.done += count;
        self.changed.notify_all();
        if let Err(cause) = outcome {
            state.given_up += count;
            let cause = state.trouble.clone().unwrap_or(cause);
            self.complain(state, &cause);
        } else if state.dropped > 0 {
            self.complain(state, "they come faster than it takes them");
        }
    }

    /// Waits for what is queued, unless the collector is failing. Gives a line on the spans that it does not have.
    pub(super) fn flush(&self, patience: Duration) -> Option<String> {
        let mut state = lock(&self.state);
        let queued = state.queued;
        state.urgent = queued;
        self.changed.notify_all();
        let state = self.wait(state, patience, |state| state.done < queued && state.trouble.is_none());
        let missing = state.dropped + state.given_up + queued.saturating_sub(state.done);
        if missing == 0 {
            return None;
        }
        let line =
            format!("{missing} of {} spans have not reached the collector.", state.queued + state.dropped);
        let cause = state.trouble.clone().unwrap_or_else(|| "it does not answer in time".to_owned());
        self.complain(state, &cause);
        Some(line)
    }

    /// Gives up what still waits, and ends the sender after its request.
    pub(super) fn close(&self) {
        let mut state = lock(&self.state);
        (state.spans, state.bytes, state.is_closed, state.has_complained) = (VecDeque::new(), 0, true, true);
        self.changed.notify_all();
    }

    fn complain(&self, mut state: MutexGuard<'_, State>, cause: &str) {
        if !mem::replace(&mut state.has_complained, true) {
            drop(state);
            say(format_args!("cannot send spans to {}: {cause}", self.endpoint));
        }
    }

    fn wait<'a>(
        &self,
        state: MutexGuard<'a, State>,
        limit: Duration,
        goes_on: impl FnMut(&mut State) -> bool,
    ) -> MutexGuard<'a, State> {
        self.changed.wait_timeout_while(state, limit, goes_on).unwrap_or_else(PoisonError::into_inner).0
    }
}
