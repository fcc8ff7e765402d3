//! The subscribers of one event, as a snapshot that is copied on write.

use std::sync::Arc;

use super::{ShardedMap, SubscriberId, Target, ThreadId};

/// One party to a router.
#[derive(Debug)]
pub struct Subscriber<S> {
    /// Its place in the order of delivery.
    pub id: SubscriberId,
    /// What its owner keeps with it.
    pub payload: S,
}

/// Ordered by id.
type List<S> = Vec<Arc<Subscriber<S>>>;

pub(super) struct Route<S> {
    global: List<S>,
    /// No list here is empty.
    threads: ShardedMap<List<S>>,
}

impl<S> Default for Route<S> {
    fn default() -> Self {
        Self { global: Vec::new(), threads: ShardedMap::default() }
    }
}

impl<S> Clone for Route<S> {
    fn clone(&self) -> Self {
        Self { global: self.global.clone(), threads: self.threads.clone() }
    }
}

impl<S> Route<S> {
    pub(super) fn is_empty(&self) -> bool {
        self.global.is_empty() && self.threads.is_empty()
    }

    pub(super) fn of(&self, target: Target) -> &[Arc<Subscriber<S>>] {
        match target {
            Target::Global => &self.global,
            Target::Thread(thread) => self.threads.get(thread.0).map_or(&[], Vec::as_slice),
        }
    }

    /// Adds, replaces or removes the subscriber `id`. Gives the number of subscribers that the target then has.
    pub(super) fn put(
        &mut self,
        target: Target,
        id: SubscriberId,
        subscriber: Option<&Arc<Subscriber<S>>>,
    ) -> usize {
        let mut list = self.of(target).to_vec();
        list.retain(|other| other.id != id);
        if let Some(subscriber) = subscriber {
            list.insert(list.partition_point(|other| other.id < id), Arc::clone(subscriber));
        }
        let len = list.len();
        match target {
            Target::Global => self.global = list,
            Target::Thread(thread) => self.threads.put(thread.0, (len > 0).then_some(list)),
        }
        len
    }

    #[inline(always)]
    pub(super) fn for_each(
        &self,
        thread: impl FnOnce() -> Option<ThreadId>,
        mut f: impl FnMut(&Subscriber<S>),
    ) {
        if self.threads.is_empty() {
            self.global.iter().for_each(|global| f(global))
        } else {
            self.merge(thread(), f)
        }
    }

    /// A subscriber that is in both the global list and the thread's comes once.
    #[inline(never)]
    fn merge(&self, thread: Option<ThreadId>, mut f: impl FnMut(&Subscriber<S>)) {
        let mut own = thread.map_or(&[][..], |thread| self.of(Target::Thread(thread))).iter().peekable();
        for global in &self.global {
            while let Some(earlier) = own.next_if(|own| own.id <= global.id) {
                if earlier.id < global.id {
                    f(earlier);
                }
            }
            f(global);
        }
        own.for_each(|later| f(later));
    }
}
