//! A map for snapshots: a clone shares everything, and a change copies one shard.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::Arc;

const SHARD_BITS: u32 = u64::BITS.ilog2();

type Shard<V> = HashMap<u64, V, BuildHasherDefault<Mixer>>;

#[derive(Clone)]
pub(crate) struct ShardedMap<V> {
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
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.used == 0
    }

    #[inline]
    pub(crate) fn get(&self, key: u64) -> Option<&V> {
        let (bit, index) = self.place(key);
        if self.used & bit == 0 { None } else { self.shards[index].get(&key) }
    }

    /// Sets or removes the value of `key`.
    pub(crate) fn put(&mut self, key: u64, value: Option<V>) {
        let (bit, index) = self.place(key);
        if self.used & bit == 0 {
            self.used |= bit;
            self.shards.insert(index, Arc::default());
        }
        let shard = Arc::make_mut(&mut self.shards[index]);
        match value {
            Some(value) => shard.insert(key, value),
            None => shard.remove(&key),
        };
        if shard.is_empty() {
            self.used &= !bit;
            self.shards.remove(index);
        }
    }

    /// The bit of the key's shard, and where that shard is or would be.
    #[inline]
    fn place(&self, key: u64) -> (u64, usize) {
        let bit = 1 << shard_of(key);
        (bit, (self.used & (bit - 1)).count_ones() as usize)
    }
}

/// Takes bits that the hash table, which uses the lowest and the top seven, leaves alone.
#[inline]
fn shard_of(key: u64) -> usize {
    (mix(key) >> 48) as usize & ((1 << SHARD_BITS) - 1)
}

/// Keys are counters or aligned addresses that the VM chose, so one multiplication spreads them well enough.
#[inline]
fn mix(key: u64) -> u64 {
    let product = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ (product >> 32)
}

#[derive(Default)]
struct Mixer(u64);

impl Hasher for Mixer {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    #[inline]
    fn write_u64(&mut self, key: u64) {
        self.0 = mix(self.0 ^ key);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
