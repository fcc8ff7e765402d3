//! The stacks that were sampled. It holds text and no ids, so classes are free to go and their names stay right.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::profile::{NameId, Node, NodeId, ROOT, Tree, Weight};

/// Stands for frames that are left out.
pub(super) const TRUNCATED: &str = "[truncated]";
/// The stack of that name alone, which needs no room.
const OVERFLOW: NodeId = 1;

/// About how many bytes the table may take.
const CAPACITY: usize = 17 << 20;
/// The last of them take no frames, so that a stack that is cut short still gets its type.
const RESERVE: usize = 3 << 20;
/// What an entry takes with its share of the maps.
const NODE_BYTES: usize = 40;
const NAME_BYTES: usize = 96;
const TOTAL_BYTES: usize = 48;

#[derive(Debug)]
pub(super) struct Table {
    tree: Tree,
    name_ids: HashMap<Arc<str>, NameId>,
    node_ids: HashMap<Node, NodeId>,
    totals: BTreeMap<NodeId, Weight>,
    room: usize,
    cut_short: u64,
}

impl Table {
    pub(super) fn new() -> Self {
        let mut table = Self {
            tree: Tree { names: Vec::new(), nodes: vec![Node { parent: ROOT, name: 0 }] },
            name_ids: HashMap::new(),
            node_ids: HashMap::new(),
            totals: BTreeMap::new(),
            room: CAPACITY,
            cut_short: 0,
        };
        table.child(ROOT, TRUNCATED, 0);
        table
    }

    /// Adds a sample, whose frames come outermost first, and gives its last node.
    ///
    /// A full table keeps the frames that it knows, and always the weight.
    pub(super) fn add<'a>(
        &mut self,
        frames: impl IntoIterator<Item = &'a str>,
        class: &str,
        weight: Weight,
    ) -> NodeId {
        let known =
            frames.into_iter().try_fold(ROOT, |node, frame| self.child(node, frame, RESERVE).ok_or(node));
        let caller = known.map_or_else(|node| self.child(node, TRUNCATED, RESERVE / 2), Some);
        let last = self.child(caller.unwrap_or(OVERFLOW), class, 0);
        self.cut_short += u64::from(known.is_err() || last.is_none());
        let last = last.unwrap_or(OVERFLOW);
        *self.totals.entry(last).or_insert_with(|| {
            self.room = self.room.saturating_sub(TOTAL_BYTES);
            Weight::default()
        }) += weight;
        last
    }

    pub(super) fn tree(&self) -> &Tree {
        &self.tree
    }

    pub(super) fn totals(&self) -> &BTreeMap<NodeId, Weight> {
        &self.totals
    }

    /// How many samples lost frames for want of room.
    pub(super) fn cut_short(&self) -> u64 {
        self.cut_short
    }

    /// Finds a node, or makes it if that leaves `reserve` bytes.
    fn child(&mut self, parent: NodeId, name: &str, reserve: usize) -> Option<NodeId> {
        let node = Node { parent, name: self.name(name, reserve)? };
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

    #[test]
    fn a_full_table_stops_growing_and_loses_no_weight() {
        let mut table = Table::new();
        let add = |table: &mut Table, frames: &[&str], class: &str| {
            let last = table.add(frames.iter().copied(), class, Weight { objects: 1.0, bytes: 8.0 });
            let names = table.tree.stack(last).map(|name| &*table.tree.names[name as usize]);
            names.collect::<Vec<_>>().join(" < ")
        };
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
        assert_eq!(table.totals.values().map(|weight| weight.objects).sum::<f64>(), 25_004.0);
        let is_cut = |node| table.tree.stack(node).any(|name| &*table.tree.names[name as usize] == TRUNCATED);
        let cut = table.totals.iter().filter(|&(&node, _)| is_cut(node)).map(|(_, weight)| weight.objects);
        assert_eq!(cut.sum::<f64>(), table.cut_short as f64);
    }
}
