//! A map for snapshots: a clone shares everything, and a change copies one shard.

use std::sync::Arc;

const SHARD_BITS: u32 = u64::BITS.ilog2();
const SLOTS_PER_ENTRY: usize = 8;
/// Beyond every entry.
const FREE: u32 = u32::MAX;

/// A map whose clones share what they have not changed.
#[derive(Debug, Clone)]
pub struct ShardedMap<V> {
    /// A bit for each shard that has an entry. Only those exist, so a small map is cheap to clone.
    used: u64,
    /// In the order of their bits.
    shards: Vec<Arc<Shard<V>>>,
}

impl<V> Default for ShardedMap<V> {
    fn default() -> Self {
        Self { used: 0, shards: Vec::new() }
    }
}

impl<V: Clone> ShardedMap<V> {
    /// Whether it has no entry.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.used == 0
    }

    /// The value of `key`.
    #[inline]
    pub fn get(&self, key: u64) -> Option<&V> {
        // If the key's shard does not exist, this is the next one, which cannot have the key.
        self.shards.get(self.place(key).1)?.get(key)
    }

    /// Sets or removes the value of `key`.
    pub fn put(&mut self, key: u64, value: Option<V>) {
        let (bit, index) = self.place(key);
        let old = (self.used & bit != 0).then(|| self.shards.remove(index));
        let others = old.iter().flat_map(|old| &old.entries).filter(|(other, _)| *other != key).cloned();
        let entries: Vec<_> = others.chain(value.map(|value| (key, value))).collect();
        if entries.is_empty() {
            self.used &= !bit;
        } else {
            self.used |= bit;
            self.shards.insert(index, Arc::new(Shard::new(entries)));
        }
    }

    /// The bit of the key's shard, and where that shard is or would be.
    #[inline]
    fn place(&self, key: u64) -> (u64, usize) {
        let bit = 1 << shard_of(key);
        (bit, (self.used & (bit - 1)).count_ones() as usize)
    }
}

/// A hash table that is rebuilt on each change. It is so sparse that nearly every miss ends at the first slot.
#[derive(Debug)]
struct Shard<V> {
    entries: Vec<(u64, V)>,
    /// Indices of entries, or [`FREE`]. The length is a power of two.
    slots: Vec<u32>,
}

impl<V> Shard<V> {
    fn new(entries: Vec<(u64, V)>) -> Self {
        let mut slots = vec![FREE; (entries.len() * SLOTS_PER_ENTRY).next_power_of_two()];
        for (index, (key, _)) in (0..).zip(&entries) {
            let mut slot = mix(*key) as usize & (slots.len() - 1);
            while slots[slot] != FREE {
                slot = (slot + 1) & (slots.len() - 1);
            }
            slots[slot] = index;
        }
        Self { entries, slots }
    }

    #[inline]
    fn get(&self, key: u64) -> Option<&V> {
        let mut slot = mix(key) as usize;
        loop {
            let (other, value) = self.entries.get(self.slots[slot & (self.slots.len() - 1)] as usize)?;
            if *other == key {
                return Some(value);
            }
            slot = slot.wrapping_add(1);
        }
    }
}

/// Takes the highest bits, as a shard takes the lowest.
#[inline]
fn shard_of(key: u64) -> usize {
    (mix(key) >> (u64::BITS - SHARD_BITS)) as usize
}

/// Keys are counters or aligned addresses that the VM chose, so one multiplication spreads them well enough.
#[inline]
fn mix(key: u64) -> u64 {
    let product = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ (product >> 32)
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn agrees_with_a_hash_map_and_leaves_clones_alone() {
        let (mut map, mut model, mut seed) = (ShardedMap::default(), HashMap::new(), 1_u64);
        let keys: Vec<u64> = (0..1000).flat_map(|n| [n, n << 12, !n]).collect();
        for step in 0..10_000 {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let (key, value) = (keys[(seed >> 33) as usize % keys.len()], (step % 3 > 0).then_some(step));
            let before = map.clone();
            map.put(key, value);
            assert_eq!(before.get(key).copied(), model.insert(key, value).flatten());
        }
        for key in keys {
            assert_eq!(map.get(key).copied(), model.remove(&key).flatten());
            map.put(key, None);
        }
        assert!(map.is_empty() && map.shards.is_empty());
    }
}
