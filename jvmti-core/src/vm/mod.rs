//! The VM's side of JVMTI events: environments, their masks and callbacks, and dispatch.
//!
//! A VM implements [`Owner`], keeps one [`EventHandler`], and calls its `dispatch_` functions. Errors are the codes
//! that the JVMTI function of the same name returns.
//!
//! - An event that names no thread is matched against the masks of [`Owner::current_thread`]. Without that method,
//!   such an event cannot be enabled for one thread.
//! - Environments with `can_generate_early_vmstart` get VMStart first. In the primordial phase, ClassFileLoadHook
//!   reaches only those with both `can_generate_early_class_hook_events` and `can_generate_all_class_hook_events`.
//! - ClassFileLoadHook and NativeMethodBind pass their result from one environment to the next.
//! - Breakpoints, watches and frame pops reach only the environments that asked, through `add_request` and
//!   `notify_frame_pop`.
//! - A vendor's event in the spec, such as `ClassUnload`, has a `dispatch_` function like any other. Agents see those
//!   for which [`Owner::posts_extension_event`] is true. Answer `GetExtensionEvents` from `extension_events`, and
//!   forward `SetExtensionEventCallback`.
//! - `post_compiled_method` builds the address map and the inline records from a [`CompiledMethod`].

mod chains;
mod compiled;
mod compiled_method;
mod dispatch;
mod extension_info;
mod extensions;
mod filters;
mod owner;

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering, fence};
use std::{fmt, ptr};

use self::compiled::PendingUnloads;

pub use self::compiled_method::CompiledMethod;
use self::dispatch::NAMES_ITS_THREAD;
pub use self::extension_info::{ExtensionEvent, ExtensionParam};
use self::extensions::ExtensionCallbacks;
use self::filters::Filters;
pub use self::filters::Request;
pub use self::owner::Owner;
use crate::listeners::{Router, Sources, SubscriberId};
pub use crate::listeners::{Target, ThreadId};
use crate::{
    Capabilities, Error, ErrorCode, Event, EventCallbacks, EventId, EventInfo, EventMask, Phase, sys,
};

/// A result with JVMTI's error code.
pub type Status<T = ()> = Result<T, ErrorCode>;

/// An environment of an [`EventHandler`]. Ids ascend in order of creation, and none is used twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EnvironmentId(SubscriberId);

/// A VM's event system.
///
/// Dispatch serves the environments in order of creation, from a snapshot and with no lock held: a change that a
/// callback makes affects later events only. An event is sent only in the phases that the spec gives it, and no
/// callback begins once VMDeath has been dispatched.
pub struct EventHandler<O> {
    owner: O,
    router: Router<Client>,
    phase: AtomicU32,
    /// Written by the hooks, which the router runs one at a time.
    has_allocation_listener: AtomicBool,
    filters: Filters,
    unloads: PendingUnloads,
}

/// An environment, as one snapshot has it.
#[derive(Clone, Copy)]
struct Client {
    /// The exposed address of its `jvmtiEnv`.
    env: usize,
    capabilities: Capabilities,
    callbacks: EventCallbacks,
    extensions: ExtensionCallbacks,
}

impl<O: Owner> EventHandler<O> {
    /// A handler without environments, in the onload phase.
    pub fn new(owner: O) -> Self {
        Self {
            owner,
            router: Router::default(),
            phase: AtomicU32::new(Phase::ONLOAD.as_raw()),
            has_allocation_listener: AtomicBool::new(false),
            filters: Filters::default(),
            unloads: PendingUnloads::default(),
        }
    }

    /// The VM.
    pub fn owner(&self) -> &O {
        &self.owner
    }

    /// The phase. Dispatching VMStart and VMInit begins the start and the live phase, and VMDeath ends the latter.
    #[inline]
    pub fn phase(&self) -> Phase {
        Phase::from_raw(self.phase.load(Ordering::Acquire))
    }

    /// Sets the phase: the primordial one after the agents have loaded, or the live one in a VM that already runs.
    ///
    /// Nothing follows the dead phase: agents may have freed what their callbacks use.
    pub fn set_phase(&self, phase: Phase) {
        let unless_dead = |old| (old != Phase::DEAD.as_raw()).then_some(phase.as_raw());
        let _ = self.phase.fetch_update(Ordering::AcqRel, Ordering::Acquire, unless_dead);
    }

    /// Whether any environment has enabled `E`, for any thread. Ask this before building an event's arguments:
    /// it is one load and one test.
    ///
    /// Dispatch VMStart, VMInit, VMDeath, the ends of threads, and the pop of a requested frame whatever this says.
    #[inline(always)]
    pub fn is_enabled<E: Event>(&self) -> bool {
        self.router.anywhere().contains(E::ID)
    }

    /// The events that any environment has enabled, for any thread.
    pub fn enabled_anywhere(&self) -> EventMask {
        self.router.anywhere()
    }

    /// Adds an environment that has no capabilities, callbacks or events.
    ///
    /// Its callbacks get `env`, even those that are running when it is disposed of, so do not free it then.
    pub fn add_environment(&self, env: *mut sys::jvmtiEnv) -> EnvironmentId {
        let (capabilities, callbacks, extensions) = Default::default();
        EnvironmentId(self.router.add(Client {
            env: env.expose_provenance(),
            capabilities,
            callbacks,
            extensions,
        }))
    }

    /// Disables all of an environment's events, with the hooks that this causes, and drops its requests.
    pub fn dispose_environment(&self, env: EnvironmentId) -> Status {
        self.router.remove(env.0, &Hooks(self)).map_err(code)?;
        self.filters.forget_environment(env);
        self.router.collect(|_| true);
        Ok(())
    }

    /// The capabilities that an environment holds.
    pub fn capabilities(&self, env: EnvironmentId) -> Status<Capabilities> {
        Ok(self.client(env)?.capabilities)
    }

    /// Records the capabilities that an environment holds. Which it may have is for the VM to decide.
    pub fn set_capabilities(&self, env: EnvironmentId, capabilities: Capabilities) -> Status {
        self.update(env, |client| client.capabilities = capabilities)
    }

    /// Copies as many whole slots of `callbacks` as both sides know, and clears the rest. Null clears them all.
    ///
    /// # Safety
    /// `callbacks` is null or points to `size` bytes of a callback table, whose functions are fit to be called with
    /// this environment for as long as the handler dispatches.
    pub unsafe fn set_event_callbacks(
        &self,
        env: EnvironmentId,
        callbacks: *const EventCallbacks,
        size: sys::jint,
    ) -> Status {
        const SLOT: usize = size_of::<*const ()>();
        self.client(env)?;
        let size = usize::try_from(size).map_err(|_| ErrorCode::ILLEGAL_ARGUMENT)?;
        let mut table = EventCallbacks::default();
        if !callbacks.is_null() {
            let bytes = size.min(size_of::<EventCallbacks>()) / SLOT * SLOT;
            // SAFETY: both sides have that many bytes, and a whole slot is null or a function of the right type.
            unsafe { ptr::copy_nonoverlapping(callbacks.cast::<u8>(), (&raw mut table).cast(), bytes) };
        }
        self.update(env, |client| client.callbacks = table)
    }

    /// Enables or disables an event for one thread, or with a null `thread` for all. Enables are not counted, and
    /// disabling for a thread does not override the global mask.
    ///
    /// # Safety
    /// `thread` is null, or what [`Owner::thread_id`] asks for.
    pub unsafe fn set_event_notification_mode(
        &self,
        env: EnvironmentId,
        mode: sys::jvmtiEventMode,
        event: EventId,
        thread: sys::jthread,
    ) -> Status {
        let client = self.client(env)?;
        let on = match mode {
            sys::JVMTI_ENABLE => true,
            sys::JVMTI_DISABLE => false,
            _ => return Err(ErrorCode::ILLEGAL_ARGUMENT),
        };
        let exists =
            |info: &&EventInfo| info.extension_id().is_none() || self.owner.posts_extension_event(event);
        let info = event.info().filter(exists).ok_or(ErrorCode::INVALID_EVENT_TYPE)?;
        if on && !client.capabilities.contains(info.required) {
            return Err(ErrorCode::MUST_POSSESS_CAPABILITY);
        }
        if thread.is_null() {
            return self.router.set(env.0, event, Target::Global, on, &Hooks(self)).map_err(code);
        }
        let knows_thread = || {
            NAMES_ITS_THREAD.contains(event) || self.owner.current_thread() != Err(ErrorCode::NOT_AVAILABLE)
        };
        if !info.is_per_thread() || !knows_thread() {
            return Err(ErrorCode::ILLEGAL_ARGUMENT);
        }
        // SAFETY: the caller vouches for `thread`.
        let thread_id = || unsafe { self.owner.thread_id(thread) };
        let id = thread_id()?;
        self.router.set(env.0, event, Target::Thread(id), on, &Hooks(self)).map_err(code)?;
        // A thread that ended meanwhile has not seen this mask. The fence pairs with that of `forget_thread`.
        fence(Ordering::SeqCst);
        thread_id().map(drop).inspect_err(|_| self.forget_thread(id))
    }

    /// What an environment has enabled for exactly this target.
    pub fn mask(&self, env: EnvironmentId, target: Target) -> Status<EventMask> {
        self.router.mask(env.0, |other| other == target).map_err(code)
    }

    /// The union of an environment's masks for single threads.
    pub fn thread_union(&self, env: EnvironmentId) -> Status<EventMask> {
        self.router.mask(env.0, |target| target != Target::Global).map_err(code)
    }

    /// Drops a thread's masks and frame-pop requests, with the hooks that this causes.
    ///
    /// Dispatching the thread's end does this. Where other threads may enable events for it at that moment, call it
    /// again once [`Owner::thread_id`] refuses the thread.
    pub fn forget_thread(&self, thread: ThreadId) {
        fence(Ordering::SeqCst);
        self.router.forget_thread(thread, &Hooks(self));
        self.filters.forget_thread(thread);
        self.owner.forget_thread(thread);
    }

    fn client(&self, env: EnvironmentId) -> Status<Client> {
        Ok(self.router.get(env.0).map_err(code)?.payload)
    }

    fn update(&self, env: EnvironmentId, edit: impl FnOnce(&mut Client)) -> Status {
        let edited = |old: &Client| {
            let mut new = *old;
            edit(&mut new);
            new
        };
        self.router.update(env.0, edited).map_err(code)?;
        self.router.collect(|_| true);
        Ok(())
    }
}

impl<O> fmt::Debug for EventHandler<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventHandler").field("enabled", &self.router.anywhere()).finish_non_exhaustive()
    }
}

/// The owner's hooks, as the router's sources.
struct Hooks<'a, O>(&'a EventHandler<O>);

impl<O: Owner> Hooks<'_, O> {
    fn follow_allocations(&self) {
        let is_wanted = self.0.router.anywhere().contains(EventId::VM_OBJECT_ALLOC);
        if self.0.has_allocation_listener.swap(is_wanted, Ordering::Relaxed) != is_wanted {
            self.0.owner.set_allocation_listener(is_wanted);
        }
    }
}

impl<O: Owner> Sources for Hooks<'_, O> {
    fn turn_on(&self, event: EventId, target: Target) -> crate::Result<()> {
        self.0.owner.first_enable(event, target).map_err(|code| Error::with_code(code, code))?;
        self.follow_allocations();
        Ok(())
    }

    fn turn_off(&self, event: EventId, target: Target) {
        self.0.owner.last_disable(event, target);
        self.follow_allocations();
    }
}

fn code(error: Error) -> ErrorCode {
    error.code().unwrap_or(ErrorCode::INTERNAL)
}
