//! The stacks that were sampled. Their names are text, so classes are free to go and the names stay right.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::Arc;

use ahash::HashMap;

use super::model::{NameId, Node, NodeId, ROOT, Tree, Weight};

/// Stands for frames that are left out.
pub(crate) const TRUNCATED: &str = "[truncated]";
/// The stack of that name alone, which needs no room.
const OVERFLOW: NodeId = 1;

/// About how many bytes the table may take.
const CAPACITY: usize = 17 << 20;
/// The last of them take no frames, so that a stack that is cut short still gets its leaf.
const RESERVE: usize = 3 << 20;
/// What an entry takes with its share of the maps.
const NODE_BYTES: usize = 40;
const NAME_BYTES: usize = 96;
const TOTAL_BYTES: usize = 48;

/// How many methods' names are remembered by id. Then all are forgotten.
const METHODS: usize = 50_000;

/// `M` identifies a method, and is never reused for another.
#[derive(Debug)]
pub(crate) struct Table<M> {
    tree: Tree,
    name_ids: HashMap<Arc<str>, NameId>,
    node_ids: HashMap<Node, NodeId>,
    totals: BTreeMap<NodeId, Weight>,
    methods: HashMap<M, NameId>,
    /// The outer frames of the latest sample. The next one mostly has the same, and this is quicker than the maps.
    latest: Vec<(M, NodeId)>,
    room: usize,
    cut_short: u64,
}

impl<M: Copy + Eq + Hash> Table<M> {
    pub(crate) fn new() -> Self {
        let mut table = Self {
            tree: Tree { names: Vec::new(), nodes: vec![Node { parent: ROOT, name: 0 }] },
            name_ids: HashMap::default(),
            node_ids: HashMap::default(),
            totals: BTreeMap::new(),
            methods: HashMap::default(),
            latest: Vec::new(),
            room: CAPACITY,
            cut_short: 0,
        };
        table.child(ROOT, TRUNCATED, 0);
        table
    }

    /// Follows a stack, outermost first, as far as that takes no name. Gives the number of frames and the last node.
    pub(crate) fn follow(&mut self, stack: impl Iterator<Item = M> + Clone) -> (usize, NodeId) {
        let shared = stack.clone().zip(&self.latest).take_while(|(method, (was, _))| method == was).count();
        self.latest.truncate(shared);
        let mut node = self.latest.last().map_or(ROOT, |&(_, node)| node);
        for method in stack.skip(shared) {
            let Some(&name) = self.methods.get(&method) else { break };
            let Some(child) = self.node(Node { parent: node, name }, RESERVE) else { break };
            self.latest.push((method, child));
            node = child;
        }
        (self.latest.len(), node)
    }

    /// Adds a sample whose stack goes on from `outer` with `frames` and ends in `leaf`, and gives its last node.
    ///
    /// A full table keeps the frames that it knows, and always the weight.
    pub(crate) fn add(
        &mut self,
        outer: NodeId,
        frames: &[(Option<M>, String)],
        leaf: &str,
        weight: Weight,
    ) -> NodeId {
        let known = frames.iter().try_fold(outer, |parent, (method, name)| {
            let name = self.name(name, RESERVE).ok_or(parent)?;
            if self.methods.len() == METHODS {
                self.methods.clear();
            }
            self.methods.extend(method.map(|method| (method, name)));
            self.node(Node { parent, name }, RESERVE).ok_or(parent)
        });
        let caller = known.map_or_else(|node| self.child(node, TRUNCATED, RESERVE / 2), Some);
        let last = self.child(caller.unwrap_or(OVERFLOW), leaf, 0);
        self.cut_short += u64::from(known.is_err() || last.is_none());
        let last = last.unwrap_or(OVERFLOW);
        *self.totals.entry(last).or_insert_with(|| {
            self.room = self.room.saturating_sub(TOTAL_BYTES);
            Weight::default()
        }) += weight;
        last
    }

    pub(crate) fn tree(&self) -> &Tree {
        &self.tree
    }

    pub(crate) fn totals(&self) -> &BTreeMap<NodeId, Weight> {
        &self.totals
    }

    /// How many samples lost frames for want of room.
    pub(crate) fn cut_short(&self) -> u64 {
        self.cut_short
    }

    /// Finds a node, or makes it if that leaves `reserve` bytes.
    fn child(&mut self, parent: NodeId, name: &str, reserve: usize) -> Option<NodeId> {
        let name = self.name(name, reserve)?;
        self.node(Node { parent, name }, reserve)
    }

    fn node(&mut self, node: Node, reserve: usize) -> Option<NodeId> {
        if let Some(&id) = self.node_ids.get(&node) {
            return Some(id);
        }
        self.spend(NODE_BYTES, reserve)?;
        let id = self.tree.nodes.len() as NodeId;
        self.tree.nodes.push(node);
        self.node_ids.insert(node, id);
        Some(id)
    }

    fn name(&mut self, name: &str, reserve: usize) -> Option<NameId> {
        if let Some(&id) = self.name_ids.get(name) {
            return Some(id);
        }
        self.spend(NAME_BYTES + name.len(), reserve)?;
        let (id, name) = (self.tree.names.len() as NameId, Arc::from(name));
        self.tree.names.push(Arc::clone(&name));
        self.name_ids.insert(name, id);
        Some(id)
    }

    fn spend(&mut self, bytes: usize, reserve: usize) -> Option<()> {
        self.room = self.room.checked_sub(bytes).filter(|&left| left >= reserve)?;
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adds a sample as a sampler does, with a name's hash as its id, and reads it back.
    fn add(table: &mut Table<u64>, frames: &[&str], leaf: &str) -> String {
        let id = |name: &&str| ahash::RandomState::with_seeds(1, 2, 3, 4).hash_one(name);
        let (known, outer) = table.follow(frames.iter().map(id));
        let rest: Vec<_> = frames[known..].iter().map(|name| (Some(id(name)), (*name).to_owned())).collect();
        let last = table.add(outer, &rest, leaf, Weight { count: 1.0, amount: 8.0 });
        let names = table.tree.stack(last).map(|name| &*table.tree.names[name as usize]);
        names.collect::<Vec<_>>().join(" < ")
    }

    #[test]
    fn a_stack_is_the_same_whatever_came_before_it() {
        let (mut table, mut seed) = (Table::new(), 1_u64);
        let mut stacks = std::collections::HashSet::new();
        for _ in 0..5000 {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let frames: Vec<_> =
                (0..seed >> 61).map(|at| ["a", "b"][(seed >> (40 + at)) as usize % 2]).collect();
            let expected: Vec<_> = ["T"].into_iter().chain(frames.iter().rev().copied()).collect();
            assert_eq!(add(&mut table, &frames, "T"), expected.join(" < "));
            stacks.insert(frames);
        }
        assert_eq!(table.totals.len(), stacks.len());
    }

    #[test]
    fn the_ids_of_methods_that_share_a_name_are_bounded() {
        let mut table = Table::new();
        (0..=METHODS).for_each(|id| _ = table.add(ROOT, &[(Some(id), "m".into())], "T", Weight::default()));
        assert_eq!((table.methods.len(), table.totals.len()), (1, 1));
    }

    #[test]
    fn a_full_table_stops_growing_and_loses_no_weight() {
        let mut table = Table::new();
        assert_eq!(add(&mut table, &["main", "early"], "int[]"), "int[] < early < main");
        for number in 0..20_000 {
            add(&mut table, &["main", &format!("{number:1000}")], "int[]");
        }
        assert_eq!(add(&mut table, &["main", &"late".repeat(500)], "A"), "A < [truncated] < main");
        for number in 0..5_000 {
            add(&mut table, &["main"], &format!("T{number:1000}"));
        }
        assert_eq!(add(&mut table, &["main"], &"B".repeat(2000)), "[truncated]");
        assert_eq!(add(&mut table, &["main", "early"], "int[]"), "int[] < early < main");

        assert!(table.tree.names.iter().map(|name| name.len()).sum::<usize>() < CAPACITY);
        assert_eq!(table.totals.values().map(|weight| weight.count).sum::<f64>(), 25_004.0);
        let is_cut = |node| table.tree.stack(node).any(|name| &*table.tree.names[name as usize] == TRUNCATED);
        let cut = table.totals.iter().filter(|&(&node, _)| is_cut(node)).map(|(_, weight)| weight.count);
        assert_eq!(cut.sum::<f64>(), table.cut_short as f64);
    }
}
