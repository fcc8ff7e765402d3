//! Taking and giving up capabilities.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use jvmti_core::__private::IgnorePoison;

use crate::env::Jvmti;
use crate::env::components::Origin;
use crate::env::polling::wait_briefly;
use crate::env::state::EnvState;
use crate::{Capabilities, Error, ErrorCode, Result, VmKind};

/// How many threads are giving capabilities back. A lock could be held by one that is suspended in the call.
static GIVING_BACK: AtomicUsize = AtomicUsize::new(0);

impl Jvmti {
    /// The capabilities that the agent has or could add now.
    pub fn potential_capabilities(&self) -> Result<Capabilities> {
        // SAFETY: the only argument is the result. It starts as zeros, since HotSpot writes only a part.
        let offered = unsafe { get!(self, GetPotentialCapabilities) }.map(Capabilities::from_raw)?;
        Ok(offered.without(self.withheld_capabilities()))
    }

    /// With an early start, HotSpot 19 to 25 gives `main` a JVMTI state before it has a `Thread`. Any agent's call that
    /// looks the state up by that object makes a second, and the first still points to the thread once it is freed.
    fn withheld_capabilities(&self) -> Capabilities {
        match (self.vm_kind(), self.version().jdk()) {
            (VmKind::HotSpot, 19..=25) => Capabilities::GENERATE_EARLY_VMSTART,
            _ => Capabilities::NONE,
        }
    }

    /// Takes all of `wanted`, or none. Those that handlers need are taken without asking.
    ///
    /// Many are granted only at start-up, so call this in `Agent::load`. `GENERATE_EARLY_VMSTART` is refused on HotSpot 19
    /// to 25, which can crash with it. An agent that ends its load with `POP_FRAME` keeps HotSpot's compiler from removing
    /// allocations.
    pub fn add_capabilities(&self, wanted: Capabilities) -> Result<()> {
        self.refuse_from(crate::env::detaching::Stage::Detached)?;
        if wanted.without(self.withheld_capabilities()) != wanted {
            let reason = "with can_generate_early_vmstart, HotSpot 19 to 25 can crash once the thread `main` has ended";
            return Err(Error::with_code(ErrorCode::NOT_AVAILABLE, reason));
        }
        // An old JVM silently accepts some bits that it does not know.
        let potential = self.potential_capabilities()?;
        let missing = wanted.without(potential);
        if !missing.is_empty() {
            let reason =
                missing.explain_absence(self.version(), self.env_state() != EnvState::Starting, potential);
            return Err(Error::with_code(ErrorCode::NOT_AVAILABLE, reason));
        }
        if wanted.contains(Capabilities::GENERATE_FIELD_ACCESS_EVENTS)
            || wanted.contains(Capabilities::GENERATE_FIELD_MODIFICATION_EVENTS)
        {
            self.interpret_native_calls()?;
        }
        let changing =
            [Capabilities::FORCE_EARLY_RETURN, Capabilities::POP_FRAME, Capabilities::SIGNAL_THREAD];
        if changing.into_iter().any(|one| wanted.contains(one)) {
            crate::env::slow_path::follow_execution();
        }
        if wanted.contains(Capabilities::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS) {
            self.state_marks()
                .inspect(|marks| _ = marks.fetch_or(crate::env::attaching::HAS_BARE_STATE, SeqCst));
        }
        // They are listed first, so that nobody begins to give them back. Whoever has begun finishes before the call.
        let mut new = wanted;
        self.edit_own_capabilities(|own| {
            new = wanted.without(own);
            own | wanted
        });
        wait_briefly(|| GIVING_BACK.load(SeqCst) == 0);
        // SAFETY: the JVM only reads the struct.
        unsafe { call!(self, AddCapabilities, &wanted.as_raw()) }
            .inspect_err(|_| _ = self.edit_own_capabilities(|own| own.without(new)))?;
        if wanted.contains(Capabilities::POP_FRAME) {
            self.keep_allocations(true);
        }
        if wanted.contains(Capabilities::FORCE_EARLY_RETURN) {
            self.prepare_result_keeper();
        }
        if wanted.contains(Capabilities::GENERATE_BREAKPOINT_EVENTS)
            || wanted.contains(Capabilities::SIGNAL_THREAD)
        {
            self.reserve_single_steps();
        }
        Ok(())
    }

    /// HotSpot grants single steps later only if some environment has had them at start-up. A step is the first sign
    /// that a retransformation has removed breakpoints, and the place where a thread that runs is stopped.
    fn reserve_single_steps(&self) {
        if self.vm_kind() == VmKind::HotSpot
            && self.env_state() == EnvState::Starting
            && let Ok(side) = self.side_environment(Capabilities::GENERATE_SINGLE_STEP_EVENTS)
        {
            super::environments::release(&side);
        }
    }

    /// Gives up capabilities. Those that the agent does not have are ignored, and those that another
    /// [component](crate::Load::component) has are kept for it. Field watches end with their capability.
    pub fn relinquish_capabilities(&self, unwanted: Capabilities) -> Result<()> {
        self.disown_capabilities(Some(unwanted))
    }

    /// A handle whose capabilities are listed apart from the caller's.
    pub(crate) fn in_new_scope(&self) -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        self.with_origin(Origin { scope: NEXT.fetch_add(1, SeqCst), ..self.1 })
    }

    /// Gives back those of `unwanted`, or else of the caller's own, that no other component or scope has.
    pub(crate) fn disown_capabilities(&self, mut unwanted: Option<Capabilities>) -> Result<()> {
        GIVING_BACK.fetch_add(1, SeqCst);
        let kept = self.edit_own_capabilities(|own| own.without(*unwanted.get_or_insert(own)));
        let given = self.give_back(unwanted.unwrap_or(Capabilities::NONE).without(kept));
        GIVING_BACK.fetch_sub(1, SeqCst);
        given
    }

    pub(crate) fn give_back(&self, unwanted: Capabilities) -> Result<()> {
        if unwanted.contains(Capabilities::SUSPEND) && self.capabilities()?.contains(Capabilities::SUSPEND) {
            crate::env::suspend_retries::restore();
        }
        if unwanted.contains(Capabilities::POP_FRAME)
            && self.capabilities()?.contains(Capabilities::POP_FRAME)
        {
            self.keep_allocations(false);
        }
        // HotSpot would keep the watches, and nobody could clear them.
        if unwanted.contains(Capabilities::GENERATE_FIELD_ACCESS_EVENTS) {
            self.0.detaching.clear_access_watches.run(self)?;
        }
        if unwanted.contains(Capabilities::GENERATE_FIELD_MODIFICATION_EVENTS) {
            self.0.detaching.clear_modification_watches.run(self)?;
        }
        // SAFETY: the JVM only reads the struct.
        unsafe { call!(self, RelinquishCapabilities, &unwanted.as_raw()) }
    }

    /// Gives what all components and scopes then have.
    fn edit_own_capabilities(&self, edit: impl FnOnce(Capabilities) -> Capabilities) -> Capabilities {
        let (mut all, own) = (self.0.capabilities.lock().ignore_poison(), (self.1.component, self.1.scope));
        let held = all.iter().position(|&(holder, _)| holder == own).map(|at| all.swap_remove(at).1);
        all.extend(
            Some((own, edit(held.unwrap_or(Capabilities::NONE)))).filter(|(_, held)| !held.is_empty()),
        );
        all.iter().fold(Capabilities::NONE, |union, &(_, one)| union | one)
    }

    /// Runs `f`, taking `capability` first if `f` turns out to lack it. This is for those capabilities that cost
    /// the application nothing and that HotSpot grants at any time.
    pub(crate) fn with_free_capability<T>(
        &self,
        capability: Capabilities,
        f: impl Fn() -> Result<T>,
    ) -> Result<T> {
        match f() {
            Err(error) if error.code() == Some(ErrorCode::MUST_POSSESS_CAPABILITY) => {
                self.add_capabilities(capability)?;
                f()
            }
            other => other,
        }
    }
}
