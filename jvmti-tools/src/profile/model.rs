//! What a profile says, in no particular format.

use std::iter;
use std::ops::AddAssign;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

/// An index into [`Tree::nodes`].
pub(crate) type NodeId = u32;
/// An index into [`Tree::locations`].
pub(crate) type LocationId = u32;

/// The node that all stacks grow from. It is no frame, and is its own parent.
pub(crate) const ROOT: NodeId = 0;

/// A deeper stack loses its outermost frames. Ask the JVM for one more, which shows that there were more.
pub(crate) const MAX_DEPTH: usize = 1000;

/// pprof's name for the unit of time.
pub(crate) const NANOSECONDS: &str = "nanoseconds";

/// What some samples stand for: how many things, and how much of what is measured. A [`Legend`] names both.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Weight {
    pub(crate) count: f64,
    pub(crate) amount: f64,
}

impl Weight {
    pub(crate) fn times(self, factor: f64) -> Self {
        Self { count: self.count * factor, amount: self.amount * factor }
    }
}

impl AddAssign for Weight {
    fn add_assign(&mut self, other: Self) {
        self.count += other.count;
        self.amount += other.amount;
    }
}

/// What a frame of a profile shows.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Location {
    pub(super) kind: Kind,
    pub(super) name: Box<str>,
    /// With its package's folders, as in `java/util/ArrayList.java`, or empty.
    pub(super) file: Box<str>,
    /// Or 0.
    pub(super) line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// The outermost frame. Its name is in brackets.
    Thread,
    Method,
    /// The innermost frame, such as the class that was allocated.
    Class,
    /// It stands for frames that are missing.
    Note,
}

impl Location {
    pub(super) fn new(kind: Kind, name: impl Into<Box<str>>) -> Self {
        Self { kind, name: name.into(), file: Box::default(), line: 0 }
    }

    pub(super) fn truncated() -> Self {
        Self::new(Kind::Note, "[truncated]")
    }

    /// About how much memory it takes, with its place in a map.
    pub(super) fn bytes(&self) -> usize {
        128 + self.name.len() + self.file.len()
    }
}

/// Where one sample was taken.
#[derive(Debug)]
pub(crate) struct Stack {
    /// Outermost first.
    pub(super) locations: Vec<Arc<Location>>,
    /// The memory of those that no earlier stack had.
    pub(super) new_bytes: usize,
    pub(super) is_too_deep: bool,
}

impl Stack {
    /// About how much memory it takes to keep the stack.
    pub(crate) fn bytes(&self) -> usize {
        self.new_bytes + size_of_val(&*self.locations)
    }
}

/// A frame under its callers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub(crate) parent: NodeId,
    pub(crate) location: LocationId,
}

/// Stacks that share their outer frames. A node comes after its parent.
#[derive(Clone, Debug)]
pub(crate) struct Tree {
    pub(super) locations: Vec<Arc<Location>>,
    pub(crate) nodes: Vec<Node>,
}

impl Tree {
    /// The stack that ends in `node`, innermost first.
    pub(crate) fn stack(&self, node: NodeId) -> impl Iterator<Item = LocationId> {
        iter::successors(Some(node), |&node| Some(self.nodes[node as usize].parent))
            .take_while(|&node| node != ROOT)
            .map(|node| self.nodes[node as usize].location)
    }
}

/// The words with which a file says what its figures are.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Legend {
    /// The heading of a flame graph.
    pub(crate) title: &'static str,
    /// pprof's names for the two values of a [`Weight`], and for the period.
    pub(crate) count: &'static str,
    pub(crate) amount: &'static str,
    pub(crate) period: &'static str,
    /// The unit of the amount and of the period.
    pub(crate) unit: &'static str,
}

/// A copy of a profile, for a file.
#[derive(Debug)]
pub(crate) struct Figures {
    pub(crate) tree: Tree,
    /// Each stack once, by its last node.
    pub(crate) stacks: Vec<(NodeId, Weight)>,
    pub(crate) legend: Legend,
    /// The mean amount between two samples.
    pub(crate) period: u64,
    /// When its samples began, and for how long they were taken.
    pub(crate) start: SystemTime,
    pub(crate) duration: Duration,
}
