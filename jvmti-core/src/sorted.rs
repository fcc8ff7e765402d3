//! A map in one sorted vector. Each kind of `BTreeMap` would add about 10 kB to every agent.
#![forbid(unsafe_code)]

/// A change moves the entries behind it.
#[derive(Clone, Debug)]
pub struct SortedMap<K, V>(Vec<(K, V)>);

impl<K, V> Default for SortedMap<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: Copy + Ord, V> SortedMap<K, V> {
    /// Adds or replaces the value of `key`.
    pub fn insert(&mut self, key: K, value: V) {
        match self.place(key) {
            Ok(index) => self.0[index].1 = value,
            Err(index) => self.0.insert(index, (key, value)),
        }
    }

    pub(crate) fn get(&self, key: K) -> Option<&V> {
        self.place(key).ok().map(|index| &self.0[index].1)
    }

    pub(crate) fn get_mut(&mut self, key: K) -> Option<&mut V> {
        self.place(key).ok().map(|index| &mut self.0[index].1)
    }

    pub(crate) fn remove(&mut self, key: K) -> Option<V> {
        self.place(key).ok().map(|index| self.0.remove(index).1)
    }

    /// In the order of the keys.
    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> {
        self.0.iter().map(|(key, value)| (*key, value))
    }

    fn place(&self, key: K) -> Result<usize, usize> {
        self.0.binary_search_by_key(&key, |&(key, _)| key)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn agrees_with_a_b_tree() {
        let (mut map, mut model, mut seed) = (SortedMap::default(), BTreeMap::new(), 1_u64);
        for step in 0..2000 {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let key = seed >> 59;
            assert_eq!(map.get(key), model.get(&key));
            if step % 3 == 0 {
                assert_eq!(map.remove(key), model.remove(&key));
            } else {
                map.insert(key, step);
                model.insert(key, step);
            }
            assert!(map.iter().eq(model.iter().map(|(&key, value)| (key, value))));
        }
    }
}
