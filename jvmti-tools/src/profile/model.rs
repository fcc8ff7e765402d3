//! What a profile says, in no particular format.

use std::iter;
use std::ops::AddAssign;
use std::sync::Arc;

/// An index into [`Tree::nodes`].
pub(crate) type NodeId = u32;
/// An index into [`Tree::names`].
pub(crate) type NameId = u32;

/// The node that all stacks grow from. It is no frame, and is its own parent.
pub(crate) const ROOT: NodeId = 0;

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

/// A frame, or the leaf that a tool puts at the end of a stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub(crate) parent: NodeId,
    pub(crate) name: NameId,
}

/// Stacks that share their outer frames. A node comes after its parent.
#[derive(Clone, Debug)]
pub(crate) struct Tree {
    pub(crate) names: Vec<Arc<str>>,
    pub(crate) nodes: Vec<Node>,
}

impl Tree {
    /// The stack that ends in `node`, innermost first.
    pub(crate) fn stack(&self, node: NodeId) -> impl Iterator<Item = NameId> {
        iter::successors(Some(node), |&node| Some(self.nodes[node as usize].parent))
            .take_while(|&node| node != ROOT)
            .map(|node| self.nodes[node as usize].name)
    }
}

/// The words with which a file says what its figures are.
#[derive(Debug, Default)]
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

#[derive(Debug)]
pub(crate) struct Profile {
    pub(crate) tree: Tree,
    /// Each stack once, by its last node.
    pub(crate) stacks: Vec<(NodeId, Weight)>,
    pub(crate) legend: Legend,
    /// The mean amount between two samples.
    pub(crate) period: u64,
}
