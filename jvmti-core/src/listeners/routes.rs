//! Where each event's route is published.

use std::sync::{Arc, Mutex};

use arc_swap::ArcSwapOption;

use super::route::Route;
use crate::events::mask::CAPACITY;
use crate::types::poison::IgnorePoison;
use crate::{EventId, EventMask};

pub(super) struct Routes<S> {
    swapped: [ArcSwapOption<Route<S>>; CAPACITY],
    /// A thread's first use of arc-swap registers a destructor, which waits for any running `dlopen`. That must not
    /// happen while the collector has the application stopped, so these events have a lock instead. It is held over one clone or one swap.
    restricted: Mutex<[Option<Arc<Route<S>>>; CAPACITY]>,
}

impl<S> Default for Routes<S> {
    fn default() -> Self {
        Self {
            swapped: [const { ArcSwapOption::const_empty() }; CAPACITY],
            restricted: Mutex::new([const { None }; CAPACITY]),
        }
    }
}

impl<S> Routes<S> {
    /// Lends the route to `f`, which may take any time, and may change any route.
    #[inline(always)]
    pub(super) fn with<R>(&self, event: EventId, f: impl FnOnce(&Route<S>) -> R) -> Option<R> {
        let route = if EventMask::RESTRICTED.contains(event) {
            arc_swap::Guard::from_inner(self.get(event))
        } else {
            self.swapped[EventMask::index(event)].load()
        };
        match &*route {
            Some(used) => {
                let result = f(used);
                // Here the compiler knows that there is a route to give back.
                drop(route);
                Some(result)
            }
            None => None,
        }
    }

    pub(super) fn get(&self, event: EventId) -> Option<Arc<Route<S>>> {
        let index = EventMask::index(event);
        if EventMask::RESTRICTED.contains(event) {
            return self.restricted.lock().ignore_poison()[index].clone();
        }
        self.swapped[index].load_full()
    }

    pub(super) fn set(&self, event: EventId, mut route: Option<Arc<Route<S>>>) {
        let index = EventMask::index(event);
        if EventMask::RESTRICTED.contains(event) {
            std::mem::swap(&mut self.restricted.lock().ignore_poison()[index], &mut route);
        } else {
            self.swapped[index].store(route);
        }
    }
}
