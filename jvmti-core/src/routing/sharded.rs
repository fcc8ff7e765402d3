//! A map for snapshots: a clone shares everything, and a change copies one shard.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::Arc;

const SHARD_BITS: u32 = 6;

type Shard<V> = HashMap<u64, V, BuildHasherDefault<Mixer>>;

pub(crate) struct ShardedMap<V> {
    /// Empty while the map is.
    shards: Vec<Arc<Shard<V>>>,
    len: usize,
}

impl<V> Default for ShardedMap<V> {
    fn default() -> Self {
        Self { shards: Vec::new(), len: 0 }
    }
}

impl<V> Clone for ShardedMap<V> {
    fn clone(&self) -> Self {
        Self { shards: self.shards.clone(), len: self.len }
    }
}

impl<V: Clone> ShardedMap<V> {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub(crate) fn get(&self, key: u64) -> Option<&V> {
        self.shards.get(shard_of(key))?.get(&key)
    }

    /// Sets or removes the value of `key`.
    pub(crate) fn put(&mut self, key: u64, value: Option<V>) {
        if self.shards.is_empty() {
            self.shards = vec![Arc::default(); 1 << SHARD_BITS];
        }
        let shard = Arc::make_mut(&mut self.shards[shard_of(key)]);
        self.len -= shard.len();
        match value {
            Some(value) => shard.insert(key, value),
            None => shard.remove(&key),
        };
        self.len += shard.len();
        if self.len == 0 {
            self.shards = Vec::new();
        }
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
