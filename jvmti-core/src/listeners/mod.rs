//! Who gets which event: the one mechanism behind an agent's switches and a VM's environments.
//!
//! Writers keep each subscriber's masks under a lock, and publish one route for each event. Readers load that route
//! alone, so those who did not ask for the event cost them nothing.
#![forbid(unsafe_code)]

mod route;
mod routes;
mod sharded;

use std::sync::{Arc, Mutex, MutexGuard};

use self::route::Route;
use crate::types::poison::IgnorePoison;

pub use self::route::Subscriber;
use self::routes::Routes;
pub use self::sharded::ShardedMap;
use crate::events::mask::AtomicMask;
use crate::{Error, ErrorCode, EventId, EventMask, Result};

/// A thread, by a number that its VM chooses. No two live threads share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThreadId(pub u64);

/// Whom an event is enabled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    /// All threads, and events that have no thread.
    Global,
    /// One thread.
    Thread(ThreadId),
}

/// A subscriber's place in the order of creation. It is never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SubscriberId(u64);

/// Where events come from. The calls for one event and target alternate, and are made under the writers' lock.
pub trait Sources {
    /// The first subscriber has come.
    fn turn_on(&self, event: EventId, target: Target) -> Result<()>;
    /// The last subscriber has left.
    fn turn_off(&self, event: EventId, target: Target);
}

/// The subscribers of one source of events, each with a payload.
pub struct Router<S> {
    anywhere: AtomicMask,
    routes: Routes<S>,
    state: Mutex<State<S>>,
}

struct State<S> {
    next: u64,
    /// Ordered by id. Every agent links this code, and a `BTreeMap` here and for the masks would add 30 kB to each.
    members: Vec<Member<S>>,
    /// Held so that a reader's is never the last reference, which would run the destructor on its thread.
    retired: Vec<Arc<Subscriber<S>>>,
}

struct Member<S> {
    subscriber: Arc<Subscriber<S>>,
    /// Ordered by target. No mask here is empty.
    masks: Vec<(Target, EventMask)>,
}

impl<S> State<S> {
    fn position(&self, id: SubscriberId) -> Result<usize> {
        self.members.binary_search_by_key(&id, |member| member.subscriber.id).map_err(|_| unknown())
    }

    fn member(&mut self, id: SubscriberId) -> Result<&mut Member<S>> {
        self.position(id).map(|position| &mut self.members[position])
    }
}

impl<S> Default for Router<S> {
    fn default() -> Self {
        Self {
            anywhere: AtomicMask::new(),
            routes: Routes::default(),
            state: Mutex::new(State { next: 0, members: Vec::new(), retired: Vec::new() }),
        }
    }
}

impl<S> Router<S> {
    /// The events that anyone has enabled, for any target.
    #[inline(always)]
    pub fn anywhere(&self) -> EventMask {
        self.anywhere.load()
    }

    /// Calls `f` for each subscriber of `event` in order of creation, from a snapshot and with no lock held.
    /// `thread` is asked only if someone has enabled the event for a single thread.
    #[inline(always)]
    pub fn for_each(
        &self,
        event: EventId,
        thread: impl FnOnce() -> Option<ThreadId>,
        f: impl FnMut(&Subscriber<S>),
    ) {
        self.routes.with(event, move |route| route.for_each(thread, f));
    }

    /// As [`for_each`](Self::for_each), with those that `is_first` accepts before all others.
    pub(crate) fn for_each_in_two_groups(
        &self,
        event: EventId,
        thread: impl FnOnce() -> Option<ThreadId>,
        is_first: impl Fn(&S) -> bool,
        mut f: impl FnMut(&S),
    ) {
        let thread = std::cell::LazyCell::new(thread);
        self.routes.with(event, |route| {
            for group in [true, false] {
                route.for_each(
                    || *thread,
                    |subscriber| {
                        if is_first(&subscriber.payload) == group {
                            f(&subscriber.payload);
                        }
                    },
                );
            }
        });
    }

    /// Whether anyone has enabled `event` for exactly this target.
    pub fn is_on(&self, event: EventId, target: Target) -> bool {
        self.routes.with(event, |route| !route.of(target).is_empty()) == Some(true)
    }

    /// Every subscriber, in order of creation.
    pub fn ids(&self) -> Vec<SubscriberId> {
        self.lock().members.iter().map(|member| member.subscriber.id).collect()
    }

    /// Adds a subscriber that has nothing enabled.
    pub fn add(&self, payload: S) -> SubscriberId {
        let mut state = self.lock();
        let id = SubscriberId(state.next);
        state.next += 1;
        state.members.push(Member { subscriber: Arc::new(Subscriber { id, payload }), masks: Vec::new() });
        id
    }

    /// A subscriber that has not been removed.
    pub fn get(&self, id: SubscriberId) -> Result<Arc<Subscriber<S>>> {
        Ok(Arc::clone(&self.lock().member(id)?.subscriber))
    }

    /// The union of a subscriber's masks for the targets that `pick` accepts.
    pub(crate) fn mask(&self, id: SubscriberId, pick: impl Fn(Target) -> bool) -> Result<EventMask> {
        let mut state = self.lock();
        let masks = state.member(id)?.masks.iter();
        Ok(masks
            .filter(|(target, _)| pick(*target))
            .fold(EventMask::NONE, |union, (_, mask)| union.union(*mask)))
    }

    /// Gives a subscriber a new payload. A dispatch that has begun keeps the old one.
    pub(crate) fn update(&self, id: SubscriberId, update: impl FnOnce(&S) -> S) -> Result<()> {
        let mut state = self.lock();
        let member = state.member(id)?;
        let new = Arc::new(Subscriber { id, payload: update(&member.subscriber.payload) });
        let old = std::mem::replace(&mut member.subscriber, Arc::clone(&new));
        let events = member.masks.iter().fold(EventMask::NONE, |union, (_, mask)| union.union(*mask));
        for event in events.iter() {
            let targets = member.masks.iter().filter(|(_, mask)| mask.contains(event));
            self.publish(event, |route| {
                targets.for_each(|&(target, _)| _ = route.put(target, id, Some(&new)))
            });
        }
        state.retired.push(old);
        Ok(())
    }

    /// Enables or disables. A source is turned on after the route is published, which is undone if that fails.
    pub fn set(
        &self,
        id: SubscriberId,
        event: EventId,
        target: Target,
        on: bool,
        sources: &dyn Sources,
    ) -> Result<()> {
        let mut state = self.lock();
        let member = state.member(id)?;
        if !on {
            self.disable(member, event, target, sources);
        } else if self.change(member, event, target, true) {
            sources.turn_on(event, target).inspect_err(|_| _ = self.change(member, event, target, false))?;
        }
        Ok(())
    }

    /// Disables everything that a subscriber has, and retires it. Gives the threads that it had masks for.
    pub fn remove(&self, id: SubscriberId, sources: &dyn Sources) -> Result<Vec<ThreadId>> {
        let mut state = self.lock();
        let position = state.position(id)?;
        let mut member = state.members.remove(position);
        let mut threads = Vec::new();
        for (target, mask) in member.masks.clone() {
            mask.iter().for_each(|event| self.disable(&mut member, event, target, sources));
            if let Target::Thread(thread) = target {
                threads.push(thread);
            }
        }
        state.retired.push(member.subscriber);
        Ok(threads)
    }

    /// Disables each event of each subscriber, unless `is_kept`.
    pub fn retain(&self, is_kept: &dyn Fn(SubscriberId, EventId) -> bool, sources: &dyn Sources) {
        for member in &mut self.lock().members {
            let id = member.subscriber.id;
            for (target, mask) in member.masks.clone() {
                let unwanted = mask.iter().filter(|&event| !is_kept(id, event));
                unwanted.for_each(|event| self.disable(member, event, target, sources));
            }
        }
    }

    /// Disables everything that was enabled for a thread alone.
    pub fn forget_thread(&self, thread: ThreadId, sources: &dyn Sources) {
        let target = Target::Thread(thread);
        // Most threads have no mask, and end without the lock.
        if !self.has_masks(thread) {
            return;
        }
        let mut state = self.lock();
        for event in self.anywhere().iter() {
            let Some(route) = self.routes.get(event) else { continue };
            for subscriber in route.of(target) {
                if let Ok(member) = state.member(subscriber.id) {
                    self.disable(member, event, target, sources);
                }
            }
        }
    }

    /// The subscribers that have enabled anything for a thread alone, each once.
    pub fn of_thread(&self, thread: ThreadId) -> Vec<Arc<Subscriber<S>>> {
        let mut found = Vec::<Arc<Subscriber<S>>>::new();
        for route in self.anywhere().iter().filter_map(|event| self.routes.get(event)) {
            for own in route.of(Target::Thread(thread)) {
                if let Err(place) = found.binary_search_by_key(&own.id, |other| other.id) {
                    found.insert(place, Arc::clone(own));
                }
            }
        }
        found
    }

    /// Whether anything is enabled for this thread alone.
    pub fn has_masks(&self, thread: ThreadId) -> bool {
        self.anywhere().iter().any(|event| self.is_on(event, Target::Thread(thread)))
    }

    pub(crate) fn has_retired(&self) -> bool {
        !self.lock().retired.is_empty()
    }

    /// Hands over those retired subscribers that `pick` accepts and no reader has any more. Also says whether any
    /// that it accepts are left.
    pub fn collect(&self, pick: impl Fn(SubscriberId) -> bool) -> (Vec<Arc<Subscriber<S>>>, bool) {
        let retired = &mut self.lock().retired;
        let free =
            retired.extract_if(.., |retired| pick(retired.id) && Arc::strong_count(retired) == 1).collect();
        (free, retired.iter().any(|retired| pick(retired.id)))
    }

    fn disable(&self, member: &mut Member<S>, event: EventId, target: Target, sources: &dyn Sources) {
        if self.change(member, event, target, false) {
            sources.turn_off(event, target);
        }
    }

    /// Updates the mask and the route. Says whether the target went from nobody to somebody, or back.
    fn change(&self, member: &mut Member<S>, event: EventId, target: Target, on: bool) -> bool {
        let found = member.masks.binary_search_by_key(&target, |&(other, _)| other);
        let mask = found.map_or(EventMask::NONE, |place| member.masks[place].1);
        if mask.contains(event) == on {
            return false;
        }
        match (found, if on { mask.union(EventMask::of(event)) } else { mask.without(EventMask::of(event)) })
        {
            (Ok(place), EventMask::NONE) => _ = member.masks.remove(place),
            (Ok(place), mask) => member.masks[place].1 = mask,
            (Err(place), mask) => member.masks.insert(place, (target, mask)),
        }
        let mut subscribers = 0;
        self.publish(event, |route| {
            subscribers = route.put(target, member.subscriber.id, on.then_some(&member.subscriber))
        });
        subscribers == usize::from(on)
    }

    fn publish(&self, event: EventId, edit: impl FnOnce(&mut Route<S>)) {
        let mut route = self.routes.get(event).as_deref().cloned().unwrap_or_default();
        edit(&mut route);
        let is_used = !route.is_empty();
        self.routes.set(event, is_used.then(|| Arc::new(route)));
        self.anywhere.set(event, is_used);
    }

    /// A source that panics leaves masks and routes in agreement.
    fn lock(&self) -> MutexGuard<'_, State<S>> {
        self.state.lock().ignore_poison()
    }
}

fn unknown() -> Error {
    Error::with_code(ErrorCode::INVALID_ENVIRONMENT, "the environment was disposed of")
}

impl<S> std::fmt::Debug for Router<S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Router").field("enabled", &self.anywhere()).finish_non_exhaustive()
    }
}
