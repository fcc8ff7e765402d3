//! Gives each span its parent. Only the ends of calls are heard, so a parent gets its id when its first child ends.

use std::ops::RangeInclusive;

use jvmti_agent::Result;
use opentelemetry::{SpanId, TraceId};
use opentelemetry_sdk::trace::{IdGenerator, RandomIdGenerator};

/// The calls of one thread that are still open, and have a child that has ended. The innermost is last.
#[derive(Debug, Default)]
pub(super) struct Nesting {
    open: Vec<Parent>,
}

#[derive(Debug)]
struct Parent {
    trace: TraceId,
    id: SpanId,
    depth: usize,
    first_child_start: i64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Ids {
    pub(super) trace: TraceId,
    pub(super) span: SpanId,
    /// A root's is `SpanId::INVALID`.
    pub(super) parent: SpanId,
}

impl Nesting {
    /// Whether the next span begins a trace.
    pub(super) fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    /// A call has ended. `depth` is asked only if it has no children.
    pub(super) fn end(
        &mut self,
        time: RangeInclusive<i64>,
        depth: impl FnOnce() -> Result<usize>,
    ) -> Result<Ids> {
        let random = RandomIdGenerator::default();
        // It is the parent of what began in it. There are several only if an end was lost, next to a stack overflow.
        let mut own = None;
        while let Some(inner) = self.open.pop_if(|parent| time.contains(&parent.first_child_start)) {
            own = Some(inner);
        }
        let (trace, span, depth) = match own {
            Some(own) => (own.trace, own.id, own.depth),
            None => {
                let depth = depth()?;
                self.open.truncate(self.open.partition_point(|parent| parent.depth < depth));
                let trace = self.open.last().map_or_else(|| random.new_trace_id(), |parent| parent.trace);
                (trace, random.new_span_id(), depth)
            }
        };
        let parent = match (depth.checked_sub(1), self.open.last()) {
            (None, _) => SpanId::INVALID,
            (Some(depth), Some(parent)) if parent.depth == depth => parent.id,
            (Some(depth), _) => {
                self.open
                    .push_mut(Parent {
                        trace,
                        id: random.new_span_id(),
                        depth,
                        first_child_start: *time.start(),
                    })
                    .id
            }
        };
        Ok(Ids { trace, span, parent })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_leaves_ask_for_their_depth() {
        let mut nesting = Nesting::default();
        let mut end = |start, depth: Option<usize>| nesting.end(start..=9, || Ok(depth.unwrap())).unwrap();
        // root { a { x } b { y } z } next
        let (x, a, y, b) = (end(3, Some(2)), end(2, None), end(5, Some(2)), end(4, None));
        let (z, root, next) = (end(6, Some(1)), end(1, None), end(7, Some(0)));
        assert_eq!([x, y, a, b, z].map(|ids| ids.parent), [a, b, root, root, root].map(|ids| ids.span));
        assert_eq!([root.parent, next.parent], [SpanId::INVALID; 2]);
        assert!([x, y, a, b, z].iter().all(|ids| ids.trace == root.trace) && next.trace != root.trace);
        assert!(nesting.is_empty() && a.span != b.span);
    }

    #[test]
    fn a_lost_end_does_not_reach_the_next_trace() {
        let mut nesting = Nesting::default();
        let [orphan, next] =
            [(3, 2), (7, 0)].map(|(start, depth)| nesting.end(start..=9, || Ok(depth)).unwrap());
        assert!(next.parent == SpanId::INVALID && next.trace != orphan.trace && nesting.is_empty());
    }
}
