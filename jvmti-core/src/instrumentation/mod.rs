//! Listeners on a program's execution, and how much of it must run slowly to serve them.
//!
//! [`Instrumentation`] keeps the listeners and the requests, and tells a [`Backend`] when their sum changes. A VM is
//! one back end; `jvmti-agent` has another, for HotSpot.
#![forbid(unsafe_code)]

mod backend;
mod contained;
mod happening;
mod modes;
mod shadow;

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

pub use self::backend::{Activation, Backend, Level};
use self::contained::Contained;
pub use self::happening::{FieldRef, Happening, KINDS};
use self::modes::Modes;
pub use self::shadow::ShadowStack;
use crate::types::poison::IgnorePoison;

use crate::events::mask::AtomicMask;
use crate::listeners::{Router, Sources, SubscriberId, Target};
use crate::{Error, EventId, EventMask, Result};

/// Something that follows execution.
pub trait Observer<B: Backend>: Send + Sync {
    /// Takes one of the kinds in its mask. It may add and remove listeners, itself included.
    ///
    /// A panic is caught and reported, and the observer is not called again.
    fn observe(&self, call: &B::Call<'_>, happening: &Happening<'_>);
}

/// A listener of an [`Instrumentation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObserverId(SubscriberId);

/// The listeners of one VM, and the level at which it runs.
pub struct Instrumentation<B: Backend> {
    backend: B,
    /// A counted listener has no observer.
    router: Router<Option<Box<dyn Observer<B>>>>,
    /// The kinds that have ever had an observer.
    observed: AtomicMask,
    /// Written by the hooks, which the router runs one at a time.
    has_alternative_handlers: AtomicBool,
    /// Held over calls to the back end, so that they come in the order of the changes.
    modes: Mutex<Modes>,
}

impl<B: Backend> Instrumentation<B> {
    /// No listeners, at [`Level::Nothing`].
    pub fn new(backend: B) -> Self {
        Self {
            backend,
            router: Router::default(),
            observed: AtomicMask::new(),
            has_alternative_handlers: false.into(),
            modes: Mutex::default(),
        }
    }

    /// The back end.
    pub fn backend(&self) -> &B {
        &self.backend
    }

    /// Adds a listener for the [`KINDS`] in `mask`. It does not raise the level: ask for one that serves it.
    pub fn add_listener(&self, observer: impl Observer<B> + 'static, mask: EventMask) -> Result<ObserverId> {
        let id = ObserverId(self.router.add(Some(Box::new(Contained::new(observer)))));
        self.set_mask(id, mask).map(|()| id).inspect_err(|_| _ = self.remove_listener(id))
    }

    /// Adds a listener that the back end tells itself. It counts for the masks and the hooks like any other.
    #[doc(hidden)]
    pub fn add_counted_listener(&self, mask: EventMask) -> Result<ObserverId> {
        let id = ObserverId(self.router.add(None));
        self.route(id, mask).map(|()| id).inspect_err(|_| _ = self.remove_listener(id))
    }

    /// Changes what a listener gets. If the back end refuses a kind, the mask stays as it was.
    pub fn set_mask(&self, id: ObserverId, mask: EventMask) -> Result<()> {
        mask.iter().for_each(|kind| self.observed.set(kind, true));
        self.route(id, mask)
    }

    fn route(&self, id: ObserverId, mask: EventMask) -> Result<()> {
        if !mask.without(KINDS).is_empty() {
            return Err(Error::msg(format_args!(
                "{:?} are not kinds of instrumentation",
                mask.without(KINDS)
            )));
        }
        let old = self.router.mask(id.0, |_| true).map_err(|_| removed())?;
        let set = |kinds: EventMask, on| {
            kinds.iter().try_for_each(|kind| self.router.set(id.0, kind, Target::Global, on, self))
        };
        let (gained, lost) = (mask.without(old), old.without(mask));
        if !gained.is_empty() {
            let added = set(gained, true).and_then(|()| self.backend.settle());
            added.inspect_err(|_| _ = set(gained, false).and_then(|()| self.backend.settle()))?;
            if lost.is_empty() {
                return Ok(());
            }
        }
        set(lost, false)?;
        self.backend.settle()
    }

    /// Removes a listener. A notification that has begun may still reach it; it is then dropped by a later
    /// [`drop_removed`](Self::drop_removed), and otherwise here.
    pub fn remove_listener(&self, id: ObserverId) -> Result<()> {
        self.router.remove(id.0, self).map_err(|_| removed())?;
        let settled = self.backend.settle();
        self.router.collect(|other| other == id.0);
        settled
    }

    /// Whether a removed listener has not been dropped yet.
    #[doc(hidden)]
    pub fn has_removed(&self) -> bool {
        self.router.has_retired()
    }

    /// Drops the removed listeners that nothing is calling any more, and says whether any are left.
    pub fn drop_removed(&self) -> bool {
        self.router.collect(|_| true).1
    }

    /// Whether any listener wants `kind`. It is one load.
    #[inline]
    pub fn has_listeners(&self, kind: EventId) -> bool {
        self.router.anywhere().contains(kind)
    }

    /// Whether an [`Observer`] has ever wanted `kind`.
    #[doc(hidden)]
    pub fn was_observed(&self, kind: EventId) -> bool {
        self.observed.load().contains(kind)
    }

    /// Whether any listener wants anything. It is one load.
    #[inline]
    pub fn is_active(&self) -> bool {
        !self.router.anywhere().is_empty()
    }

    /// Tells the listeners of its kind, in the order in which they were added, with no lock held.
    ///
    /// An activation ends in `Exited` or in `Unwound`, never both.
    #[inline(always)]
    pub fn notify(&self, call: &B::Call<'_>, happening: &Happening<'_>) {
        if self.observed.load().contains(happening.kind()) {
            self.notify_observers(call, happening);
        }
    }

    #[inline(never)]
    fn notify_observers(&self, call: &B::Call<'_>, happening: &Happening<'_>) {
        self.router.for_each(
            happening.kind(),
            || None,
            |listener| {
                if let Some(observer) = &listener.payload {
                    observer.observe(call, happening);
                }
            },
        );
    }

    fn follow_activity(&self) {
        let is_active = self.is_active();
        if self.has_alternative_handlers.swap(is_active, Relaxed) != is_active {
            self.backend.use_alternative_handlers(is_active);
        }
    }

    /// Each change is written down only once the back end has made it, so a panic there leaves this consistent.
    fn modes(&self) -> MutexGuard<'_, Modes> {
        self.modes.lock().ignore_poison()
    }
}

impl<B: Backend> Sources for Instrumentation<B> {
    fn turn_on(&self, kind: EventId, _: Target) -> Result<()> {
        self.backend.first_listener(kind)?;
        self.follow_activity();
        Ok(())
    }

    fn turn_off(&self, kind: EventId, _: Target) {
        self.backend.last_listener(kind);
        self.follow_activity();
    }
}

impl<B: Backend> fmt::Debug for Instrumentation<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Instrumentation").field("kinds", &self.router.anywhere()).finish_non_exhaustive()
    }
}

fn removed() -> Error {
    Error::msg("the listener was removed")
}
