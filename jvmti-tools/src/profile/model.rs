//! What a report says, in no particular format.

use std::iter;
use std::ops::AddAssign;
use std::sync::Arc;

/// An index into [`Tree::nodes`].
pub(crate) type NodeId = u32;
/// An index into [`Tree::names`].
pub(crate) type NameId = u32;

/// The node that all stacks grow from. It is no frame, and is its own parent.
pub(crate) const ROOT: NodeId = 0;

/// What some samples stand for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Weight {
    pub(crate) objects: f64,
    pub(crate) bytes: f64,
}

impl Weight {
    /// The gaps between samples are exponential, so an object is picked with the chance `1 - exp(-size / interval)`.
    /// Dividing by that favours neither small objects nor large ones.
    pub(crate) fn of_sample(size: f64, interval: u32) -> Self {
        let chance = -(-size / f64::from(interval)).exp_m1();
        Self { objects: 1.0, bytes: size }.times(chance.recip())
    }

    /// After a sample, JDK 11 takes the part of the object beyond the sampled byte off the next gap, if that is longer.
    /// That leaves such a gap exponential, with the chance `ratio / (exp(ratio) - 1)`. Otherwise the gap ends within
    /// one more such object, whose sample stands for itself alone.
    pub(crate) fn of_sample_on_jdk_11(size: f64, interval: u32) -> Self {
        let ratio = size / f64::from(interval);
        let as_usual = ratio / ratio.exp_m1();
        let mut weight = Self::of_sample(size, interval).times(as_usual);
        weight += Self { objects: 1.0, bytes: size }.times(1.0 - as_usual);
        weight
    }

    pub(crate) fn times(self, factor: f64) -> Self {
        Self { objects: self.objects * factor, bytes: self.bytes * factor }
    }
}

impl AddAssign for Weight {
    fn add_assign(&mut self, other: Self) {
        self.objects += other.objects;
        self.bytes += other.bytes;
    }
}

/// A frame, or at the end of a stack the allocated type.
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

#[derive(Debug)]
pub(crate) struct Profile {
    pub(crate) tree: Tree,
    /// Each stack once, by its last node.
    pub(crate) stacks: Vec<(NodeId, Weight)>,
    pub(crate) interval: u32,
    pub(crate) is_live: bool,
    /// A sentence for each limit that was reached.
    pub(crate) losses: Vec<String>,
}
