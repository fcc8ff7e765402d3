//! Breakpoints, watches and frame pops, which reach only the environments that asked for them.
#![forbid(unsafe_code)]

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use arc_swap::ArcSwap;

use super::{EnvironmentId, EventHandler, Owner, Status, ThreadId};
use crate::types::poison::IgnorePoison;
use crate::{Capabilities, ErrorCode, FieldId, Frame};

/// A place that an environment wants events from, until it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Request {
    /// A breakpoint.
    Breakpoint(Frame),
    /// The reads of a field. The VM's field ids must differ from class to class.
    FieldAccess(FieldId),
    /// The writes of a field.
    FieldModification(FieldId),
}

impl Request {
    fn capability(self) -> Capabilities {
        match self {
            Self::Breakpoint(_) => Capabilities::GENERATE_BREAKPOINT_EVENTS,
            Self::FieldAccess(_) => Capabilities::GENERATE_FIELD_ACCESS_EVENTS,
            Self::FieldModification(_) => Capabilities::GENERATE_FIELD_MODIFICATION_EVENTS,
        }
    }
}

type Requests = HashMap<Request, Vec<EnvironmentId>>;
/// For each thread: the height of a frame, which stays the same while it is on the stack, and who asked.
type FramePops = HashMap<ThreadId, Vec<(usize, EnvironmentId)>>;

#[derive(Default)]
pub(super) struct Filters {
    requests: ArcSwap<Requests>,
    /// A dispatch uses a request up, so it is a writer here. The lock is not held over a callback.
    frame_pops: Mutex<FramePops>,
    has_frame_pops: AtomicBool,
}

impl<O: Owner> EventHandler<O> {
    /// SetBreakpoint, SetFieldAccessWatch or SetFieldModificationWatch. The VM has checked the place.
    pub fn add_request(&self, env: EnvironmentId, request: Request) -> Status {
        self.require(env, request.capability())?;
        let before = self.filters.edit_requests(|requests| {
            let asked = requests.entry(request).or_default();
            if !asked.contains(&env) {
                asked.push(env);
            }
        });
        if before.get(&request).is_some_and(|asked| asked.contains(&env)) {
            return Err(ErrorCode::DUPLICATE);
        }
        self.confirm_requests(env)
    }

    /// ClearBreakpoint, ClearFieldAccessWatch or ClearFieldModificationWatch.
    pub fn remove_request(&self, env: EnvironmentId, request: Request) -> Status {
        self.require(env, request.capability())?;
        let before = self
            .filters
            .edit_requests(|requests| requests.entry(request).or_default().retain(|other| *other != env));
        if before.get(&request).is_some_and(|asked| asked.contains(&env)) {
            Ok(())
        } else {
            Err(ErrorCode::NOT_FOUND)
        }
    }

    /// Whether any environment has this request, so that the VM must report the place.
    pub fn is_requested(&self, request: Request) -> bool {
        self.filters.requests.load().contains_key(&request)
    }

    /// NotifyFramePop. The request is used up when that frame's pop is dispatched, even if the event is off.
    pub fn notify_frame_pop(&self, env: EnvironmentId, thread: ThreadId, depth: usize) -> Status {
        self.require(env, Capabilities::GENERATE_FRAME_POP_EVENTS)?;
        let height = self.owner.frame_count(thread)?.checked_sub(depth).filter(|&height| height > 0);
        let request = (height.ok_or(ErrorCode::NO_MORE_FRAMES)?, env);
        self.filters.edit_frame_pops(|pops| {
            let own = pops.entry(thread).or_default();
            if own.contains(&request) {
                return Err(ErrorCode::DUPLICATE);
            }
            own.push(request);
            Ok(())
        })?;
        self.confirm_requests(env)
    }

    /// ClearAllFramePops: drops an environment's requests for one thread.
    pub fn clear_frame_pops(&self, env: EnvironmentId, thread: ThreadId) -> Status {
        self.require(env, Capabilities::GENERATE_FRAME_POP_EVENTS)?;
        self.filters.edit_frame_pops(|pops| {
            pops.entry(thread).or_default().retain(|(_, other)| *other != env);
            pops.retain(|_, own| !own.is_empty());
        });
        Ok(())
    }

    /// Whether any frame's pop is asked for. While one is, dispatch every pop.
    #[inline]
    pub fn has_frame_pop_requests(&self) -> bool {
        self.filters.has_frame_pops()
    }

    /// Takes back a new request if a disposal came in between, which has not seen it.
    fn confirm_requests(&self, env: EnvironmentId) -> Status {
        self.client(env).map(drop).inspect_err(|_| self.filters.forget_environment(env))
    }

    pub(super) fn require(&self, env: EnvironmentId, capability: Capabilities) -> Status {
        if self.capabilities(env)?.contains(capability) {
            Ok(())
        } else {
            Err(ErrorCode::MUST_POSSESS_CAPABILITY)
        }
    }
}

impl Filters {
    /// Lends a snapshot of the environments that have this request, if any does.
    pub(super) fn with_requesters(&self, request: Request, f: impl FnOnce(&[EnvironmentId])) {
        if let Some(asked) = self.requests.load().get(&request) {
            f(asked);
        }
    }

    #[inline]
    pub(super) fn has_frame_pops(&self) -> bool {
        self.has_frame_pops.load(Ordering::Acquire)
    }

    pub(super) fn take_frame_pop(&self, thread: ThreadId, height: usize) -> Vec<EnvironmentId> {
        self.edit_frame_pops(|pops| {
            let Some(own) = pops.get_mut(&thread) else { return Vec::new() };
            let asked = own.extract_if(.., |request| request.0 == height).map(|(_, env)| env).collect();
            if own.is_empty() {
                pops.remove(&thread);
            }
            asked
        })
    }

    pub(super) fn forget_thread(&self, thread: ThreadId) {
        if self.has_frame_pops() {
            self.edit_frame_pops(|pops| pops.remove(&thread));
        }
    }

    pub(super) fn forget_environment(&self, env: EnvironmentId) {
        self.edit_requests(|requests| {
            requests.values_mut().for_each(|asked| asked.retain(|other| *other != env))
        });
        self.edit_frame_pops(|pops| {
            pops.values_mut().for_each(|own| own.retain(|(_, other)| *other != env));
            pops.retain(|_, own| !own.is_empty());
        });
    }

    /// Gives the requests as they were before.
    fn edit_requests(&self, edit: impl Fn(&mut Requests)) -> Arc<Requests> {
        self.requests.rcu(|old| {
            let mut new = Requests::clone(old);
            edit(&mut new);
            new.retain(|_, asked| !asked.is_empty());
            new
        })
    }

    fn edit_frame_pops<T>(&self, edit: impl FnOnce(&mut FramePops) -> T) -> T {
        let mut pops = self.frame_pops.lock().ignore_poison();
        let result = edit(&mut pops);
        self.has_frame_pops.store(!pops.is_empty(), Ordering::Release);
        result
    }
}
