//! The agent's breakpoints and watches. The JVM has each once, however many components have set it.

use std::collections::{HashMap, VecDeque};
use std::sync::MutexGuard;

use jvmti_core::__private::{IgnorePoison, none_on};

use super::{Jvmti, slow_path};
use crate::{Error, ErrorCode, EventId, EventMask, FieldId, MethodId, Result};

/// What the JVM keeps for the agent without regard to its events and capabilities. A class is known by its hash code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Request {
    Breakpoint(MethodId, i64),
    AccessWatch(i32, FieldId),
    ModificationWatch(i32, FieldId),
}

impl Request {
    pub(crate) fn event(self) -> EventId {
        match self {
            Self::Breakpoint(..) => EventId::BREAKPOINT,
            Self::AccessWatch(..) => EventId::FIELD_ACCESS,
            Self::ModificationWatch(..) => EventId::FIELD_MODIFICATION,
        }
    }
}

/// Each request, with its owners as `Origin::owner` gives them.
pub(crate) type Requests = HashMap<Request, Vec<Option<usize>>>;

/// The latest requests that were cleared, each with its last owner. Their events may still be on the way.
pub(crate) type Cleared = VecDeque<(Request, Option<usize>)>;

const MOST_CLEARED: usize = 256;

impl Jvmti {
    /// The lock is never held over a call to the JVM.
    pub(crate) fn requests(&self) -> MutexGuard<'_, Requests> {
        self.0.requests.lock().ignore_poison()
    }

    /// Makes the caller an owner of `request`, which `set` gives to the JVM.
    pub(crate) fn add_request(&self, request: Request, set: &dyn Fn() -> Result<()>) -> Result<()> {
        let (_change, own) = (self.begin_change()?, self.1.owner());
        if own.is_some() && self.may_have_components() {
            slow_path::require(EventMask::of(request.event()));
        }
        // It is listed first, so that a thread which is clearing it sets it again.
        let mut requests = self.requests();
        let owners = requests.entry(request).or_default();
        let is_new = !owners.contains(&own);
        owners.extend(is_new.then_some(own));
        drop(requests);
        if !is_new {
            return set();
        }
        let done = none_on(ErrorCode::DUPLICATE, set());
        done.map(drop).inspect_err(|_| _ = disown(&mut self.requests(), request, &|owner| owner == own))
    }

    /// Ends the caller's own `request`, or else those whose events it gets. The last one goes to `clear`.
    pub(crate) fn remove_request(
        &self,
        request: Request,
        clear: &dyn Fn(bool) -> Result<()>,
        set: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        let (_change, own) = (self.count_change(), self.1.owner());
        let mut requests = self.requests();
        let is_own = requests.get(&request).is_some_and(|owners| owners.contains(&own));
        let is_meant = |owner| if is_own { owner == own } else { self.hears(owner, request.event()) };
        let former = disown(&mut requests, request, &is_meant);
        let was_listed = !former.is_empty();
        if let Some(&owner) = former.last() {
            let mut cleared = self.0.cleared.lock().ignore_poison();
            cleared.truncate(MOST_CLEARED - 1);
            cleared.push_front((request, owner));
        }
        match (requests.contains_key(&request), was_listed) {
            (true, true) => return Ok(()),
            (true, false) => {
                return Err(Error::with_code(
                    ErrorCode::NOT_FOUND,
                    "only another part of the agent has set it",
                ));
            }
            (false, _) => drop(requests),
        }
        let cleared = clear(was_listed);
        if self.requests().contains_key(&request) {
            none_on(ErrorCode::DUPLICATE, set())?;
        }
        cleared
    }

    /// Removes those that `pick` accepts, whoever owns them. The JVM still has them.
    pub(crate) fn take_requests(&self, pick: impl Fn(&Request) -> bool) -> Vec<Request> {
        self.requests().extract_if(|request, _| pick(request)).map(|(request, _)| request).collect()
    }

    /// Whether the event of `request` is for the caller. Instrumentation gets all.
    pub(crate) fn is_audience_of(&self, request: Request) -> bool {
        let (requests, hears) = (self.requests(), |&owner: &_| self.hears(owner, request.event()));
        if self.1.owner().is_none() {
            true
        } else if let Some(owners) = requests.get(&request) {
            owners.iter().any(hears)
        } else {
            let cleared = self.0.cleared.lock().ignore_poison();
            cleared.iter().find(|cleared| cleared.0 == request).is_some_and(|(_, owner)| hears(owner))
        }
    }

    fn hears(&self, owner: Option<usize>, event: EventId) -> bool {
        let (Some(own), Some(owner)) = (self.1.owner(), owner) else { return false };
        self.0.layout.get().map_or(own == owner, |layout| layout.hears(own, owner, event))
    }
}

/// Gives the owners that it has removed.
fn disown(
    requests: &mut Requests,
    request: Request,
    is_meant: &dyn Fn(Option<usize>) -> bool,
) -> Vec<Option<usize>> {
    let Some(owners) = requests.get_mut(&request) else { return Vec::new() };
    let former = owners.extract_if(.., |owner| is_meant(*owner)).collect();
    if owners.is_empty() {
        requests.remove(&request);
    }
    former
}
