//! Adds up the stacks that were sampled, in bounded memory.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use ahash::HashMap;

use super::model::{
    Figures, Kind, Legend, Location, LocationId, MAX_DEPTH, Node, NodeId, ROOT, Stack, Tree, Weight,
};

/// About how many bytes the table may take.
const CAPACITY: usize = 17 << 20;
/// The last of them take no frames, so that a stack that is cut short still gets its class.
const RESERVE: usize = 3 << 20;
/// What an entry takes with its share of the maps.
const NODE_BYTES: usize = 40;
const TOTAL_BYTES: usize = 48;

#[derive(Debug)]
pub(crate) struct Table {
    tree: Tree,
    location_ids: HashMap<Arc<Location>, LocationId>,
    node_ids: HashMap<Node, NodeId>,
    totals: BTreeMap<NodeId, Weight>,
    /// The outer frames of the latest sample. The next one mostly has the same, and this is quicker than the maps.
    latest: Vec<(Arc<Location>, NodeId)>,
    room: usize,
    cut_short: u64,
    too_deep: u64,
    start: (SystemTime, Instant),
}

impl Table {
    /// Its time begins now.
    pub(crate) fn new() -> Self {
        Self {
            tree: Tree { locations: Vec::new(), nodes: vec![Node { parent: ROOT, location: 0 }] },
            location_ids: HashMap::default(),
            node_ids: HashMap::default(),
            totals: BTreeMap::new(),
            latest: Vec::new(),
            room: CAPACITY,
            cut_short: 0,
            too_deep: 0,
            start: (SystemTime::now(), Instant::now()),
        }
    }

    /// For stacks that were kept since `start`, and whose number is bounded already.
    pub(crate) fn unbounded(start: (SystemTime, Instant)) -> Self {
        Self { room: usize::MAX, start, ..Self::new() }
    }

    /// A full table keeps the frames that it knows, and always the weight.
    pub(crate) fn add(&mut self, stack: &Stack, weight: Weight) {
        let last = self.insert(stack).unwrap_or_else(|known| {
            self.cut_short += 1;
            self.cut(known, stack)
        });
        self.too_deep += u64::from(stack.is_too_deep);
        *self.totals.entry(last).or_insert_with(|| {
            self.room = self.room.saturating_sub(TOTAL_BYTES);
            Weight::default()
        }) += weight;
    }

    /// A copy of what there is, and a sentence for each limit that was reached.
    pub(crate) fn profile(&self, legend: Legend, period: u64) -> (Figures, Vec<String>) {
        let mut losses = Vec::new();
        if let count @ 1.. = self.cut_short {
            losses.push(format!("{count} samples lost their inner frames: the table of stacks is full"));
        }
        if let count @ 1.. = self.too_deep {
            losses.push(format!("{count} samples lost their outer frames: they had more than {MAX_DEPTH}"));
        }
        let stacks = self.totals.iter().map(|(&node, &weight)| (node, weight)).collect();
        let (start, duration) = (self.start.0, self.start.1.elapsed());
        (Figures { tree: self.tree.clone(), stacks, legend, period, start, duration }, losses)
    }

    /// The node of the whole stack, or else the last that there was room for.
    fn insert(&mut self, stack: &Stack) -> Result<NodeId, NodeId> {
        let pairs = stack.locations.iter().zip(&self.latest);
        let shared = pairs.take_while(|(location, (was, _))| Arc::ptr_eq(location, was)).count();
        self.latest.truncate(shared);
        let mut node = self.latest.last().map_or(ROOT, |&(_, node)| node);
        for location in &stack.locations[shared..] {
            let reserve = if location.kind == Kind::Class { RESERVE / 2 } else { RESERVE };
            node = self.child(node, location, reserve).ok_or(node)?;
            self.latest.push((Arc::clone(location), node));
        }
        Ok(node)
    }

    /// Ends a stack in `[truncated]` and its class, as far as there is room for those.
    fn cut(&mut self, known: NodeId, stack: &Stack) -> NodeId {
        let truncated = Arc::new(Location::truncated());
        let marked = self.child(known, &truncated, RESERVE / 2).unwrap_or_else(|| self.overflow(&truncated));
        let class = stack.locations.last().filter(|last| last.kind == Kind::Class);
        class.and_then(|class| self.child(marked, class, 0)).unwrap_or(marked)
    }

    /// The stack of `[truncated]` alone, for which there is always room.
    fn overflow(&mut self, truncated: &Arc<Location>) -> NodeId {
        let room = std::mem::replace(&mut self.room, usize::MAX);
        let node = self.child(ROOT, truncated, 0);
        self.room = room;
        node.unwrap_or(ROOT)
    }

    /// Finds a node, or makes it if that leaves `reserve` bytes.
    fn child(&mut self, parent: NodeId, location: &Arc<Location>, reserve: usize) -> Option<NodeId> {
        let node = Node { parent, location: self.location(location, reserve)? };
        if let Some(&id) = self.node_ids.get(&node) {
            return Some(id);
        }
        self.spend(NODE_BYTES, reserve)?;
        let id = self.tree.nodes.len() as NodeId;
        self.tree.nodes.push(node);
        self.node_ids.insert(node, id);
        Some(id)
    }

    fn location(&mut self, location: &Arc<Location>, reserve: usize) -> Option<LocationId> {
        if let Some(&id) = self.location_ids.get(location) {
            return Some(id);
        }
        self.spend(location.bytes(), reserve)?;
        let id = self.tree.locations.len() as LocationId;
        self.tree.locations.push(Arc::clone(location));
        self.location_ids.insert(Arc::clone(location), id);
        Some(id)
    }

    fn spend(&mut self, bytes: usize, reserve: usize) -> Option<()> {
        self.room = self.room.checked_sub(bytes).filter(|&left| left >= reserve)?;
        Some(())
    }
}

impl Figures {
    /// One profile of this time and of the `earlier` one, and a sentence if that has no room for all frames.
    pub(crate) fn after(&self, earlier: &Self) -> (Self, Option<String>) {
        let mut table = Table::new();
        for Self { tree, stacks, .. } in [earlier, self] {
            for &(node, weight) in stacks {
                let mut locations =
                    Vec::from_iter(tree.stack(node).map(|id| Arc::clone(&tree.locations[id as usize])));
                locations.reverse();
                table.add(&Stack { locations, new_bytes: 0, is_too_deep: false }, weight);
            }
        }
        let both = table.profile(self.legend, self.period).0;
        let loss = (table.cut_short > 0)
            .then(|| "some stacks lost their inner frames: the table of stacks is full".to_owned());
        (Self { start: earlier.start, duration: earlier.duration + self.duration, ..both }, loss)
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    const ONE: Weight = Weight { count: 1.0, amount: 8.0 };

    pub(in crate::profile) fn stack(methods: &[&str], class: &str) -> Stack {
        let methods = methods.iter().map(|&name| Location::new(Kind::Method, name));
        let locations = methods.chain([Location::new(Kind::Class, class)]).map(Arc::new).collect();
        Stack { locations, new_bytes: 0, is_too_deep: false }
    }

    /// The number of samples of each stack.
    fn counts(table: &Table) -> BTreeMap<String, f64> {
        let text = |node| table.tree.stack(node).map(|id| &*table.tree.locations[id as usize].name);
        let line = |node| text(node).collect::<Vec<_>>().join(" < ");
        table.totals.iter().map(|(&node, weight)| (line(node), weight.count)).collect()
    }

    #[test]
    fn a_stack_is_the_same_whatever_came_before_it() {
        let (mut table, mut seed, mut expected) = (Table::new(), 1_u64, BTreeMap::new());
        // Each name twice, as when the cache was emptied in between.
        let pool = stack(&["a", "b", "a", "b"], "T").locations;
        for _ in 0..5000 {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let picks = (0..seed >> 61).map(|at| (seed >> (40 + 2 * at)) as usize % 4).chain([4]);
            let locations: Vec<_> = picks.map(|pick| Arc::clone(&pool[pick])).collect();
            let names: Vec<_> = locations.iter().rev().map(|location| &*location.name).collect();
            *expected.entry(names.join(" < ")).or_default() += 1.0;
            table.add(&Stack { locations, new_bytes: 0, is_too_deep: false }, ONE);
        }
        assert_eq!((table.totals.len(), counts(&table)), (expected.len(), expected));
    }

    #[test]
    fn a_full_table_stops_growing_and_loses_no_weight() {
        let mut table = Table::new();
        let mut add = |methods: &[&str], class: &str| table.add(&stack(methods, class), ONE);
        add(&["main", "early"], "int[]");
        (0..20_000).for_each(|number| add(&["main", &format!("{number:1000}")], "int[]"));
        add(&["main", &"late".repeat(500)], "A");
        (0..5_000).for_each(|number| add(&["main"], &format!("T{number:1000}")));
        add(&["main", "early"], &"B".repeat(2000));
        add(&["main", "early"], "int[]");

        let counts = counts(&table);
        assert_eq!(counts["int[] < early < main"], 2.0);
        assert_eq!(counts["A < [truncated] < main"], 1.0);
        assert_eq!(counts["[truncated]"], 1.0);
        assert!(table.tree.locations.iter().map(|location| location.bytes()).sum::<usize>() < CAPACITY);
        assert_eq!(counts.values().sum::<f64>(), 25_004.0);
        let cut = counts.iter().filter(|(stack, _)| stack.contains("[truncated]"));
        assert_eq!(cut.map(|(_, count)| count).sum::<f64>(), table.cut_short as f64);
    }
}
