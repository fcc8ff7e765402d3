//! Switching an agent's events on and off.
//!
//! The JVM has one switch for each event and target. Plain handlers, `manual` ones, subscriptions and this crate all share it, each
//! as a subscriber of one router: the first turns it on and the last turns it off.

pub(crate) mod manual;
pub(crate) mod per_thread;
mod sources;
pub(crate) mod subscribers;
pub(crate) mod thread_records;

use std::sync::MutexGuard;

use jni::objects::JThread;
use jvmti_core::__private::IgnorePoison;

use self::sources::JvmSources;
use crate::env::detaching::Stage;
use crate::env::notification_state::{Installed, NotificationModes};

pub(crate) use self::sources::{check_available, enable_deferred, update_callbacks};
use crate::env::Jvmti;
use crate::env::slow_path;
use crate::env::state::EnvState;
use crate::env::thread_flags::ThreadFlag;
use crate::{Error, ErrorCode, Event, EventId, EventMask, Result, events, sys};
use jvmti_core::__private::{SubscriberId, Target};

impl Jvmti {
    fn switch(
        &self,
        sources: &JvmSources<'_>,
        id: SubscriberId,
        event: EventId,
        target: Target,
        on: bool,
    ) -> Result<()> {
        if on {
            self.refuse_from(Stage::Silent)?;
        }
        // A restricted event cannot ask which thread it is on.
        let is_global = event.info().is_some_and(|info| !info.is_per_thread() || info.is_restricted());
        if on && target != Target::Global && is_global {
            let message = format_args!("the JVM sends {event} for all threads or for none");
            return Err(Error::with_code(ErrorCode::ILLEGAL_ARGUMENT, message));
        }
        let is_late = on
            && target == Target::Global
            && EventMask::NEEDS_MOUNTS.contains(event)
            && self.env_state() == EnvState::Live;
        if is_late && self.version() >= events::VirtualThreadMount::INFO.since() {
            // A JVM without the extension does not have the fault either.
            let _ = self.set_mounts(sources, true);
        }
        self.0.modes.router.set(id, event, target, on, sources)
    }

    fn set_mounts(&self, sources: &JvmSources<'_>, on: bool) -> Result<()> {
        let NotificationModes { router, mounts, .. } = &self.0.modes;
        router.set(*mounts, EventId::VIRTUAL_THREAD_MOUNT, Target::Global, on, sources)
    }

    /// Whether this thread can change the switches now.
    fn can_update_modes() -> bool {
        !ThreadFlag::Restricted.is_current() && !ThreadFlag::UpdatingModes.is_current()
    }

    /// Runs `f` as the only writer. A thread of Rust's own is attached for it.
    #[inline(never)]
    fn update_modes(&self, f: &mut dyn FnMut(&JvmSources<'_>) -> Result<()>) -> Result<()> {
        if !Self::can_update_modes() {
            return Err(Error::msg(
                "events cannot be switched in a restricted event, a heap walk, or an event that a switch causes",
            ));
        }
        let locked = || {
            let _updating = ThreadFlag::UpdatingModes.enter();
            let sources = JvmSources::new(self, self.0.modes.lock());
            let result = f(&sources);
            let router = &self.0.modes.router;
            let are_mounts_idle = router.anywhere().contains(EventId::VIRTUAL_THREAD_MOUNT)
                && !EventMask::NEEDS_MOUNTS.iter().any(|event| router.is_on(event, Target::Global));
            let unmounted = if are_mounts_idle { self.set_mounts(&sources, false) } else { Ok(()) };

            unmounted.and(result)
        };
        attached(self, Box::new(locked))
    }

    /// As `update_modes`, and gives `f` the target for `thread`.
    fn update_modes_for(
        &self,
        thread: Option<&JThread<'_>>,
        f: &dyn Fn(&JvmSources<'_>, Target) -> Result<()>,
    ) -> Result<()> {
        let Some(thread) = thread else {
            return self.update_modes(&mut |sources| f(sources, Target::Global));
        };
        self.0.modes.forget_masks.get_or_init(|| Self::forget_masks);
        self.watch_thread_ends_for_good()?;
        let _alive = self.keep_alive(thread)?;
        let NotificationModes { router, threads, .. } = &self.0.modes;
        self.update_modes(&mut |sources| {
            self.check_state_is_found(thread)?;
            let id = threads.register(self, thread)?;
            // Registered first, so a thread that ends later finds its entry, and one that ended before is seen here.
            let result = self.check_not_ended(thread).and_then(|()| f(sources, Target::Thread(id)));
            if !router.has_masks(id) {
                threads.remove(id);
            }
            result
        })
    }

    /// Drops the masks of a thread that is ending, and removes the receivers that were for it alone.
    fn forget_masks(&self, thread: sys::jthread) -> Result<()> {
        let NotificationModes { router, threads, .. } = &self.0.modes;
        let Some(id) = threads.find(self, thread) else { return Ok(()) };
        self.update_modes(&mut |sources| {
            // Removed first, so that the JVM is not asked to switch off what it is about to discard.
            threads.remove(id);
            for subscriber in router.of_thread(id) {
                if let Some(receiver) = &subscriber.payload {
                    router.remove(subscriber.id, sources)?;
                    receiver.thread_ended();
                }
            }
            router.forget_thread(id, sources);
            Ok(())
        })
    }
}

impl NotificationModes {
    fn lock(&self) -> MutexGuard<'_, Installed> {
        self.installed.lock().ignore_poison()
    }
}

/// Turns an event on for all threads, for good.
pub(crate) fn enable(jvmti: &Jvmti, event: EventId) -> Result<()> {
    jvmti
        .update_modes(&mut |sources| jvmti.switch(sources, jvmti.0.modes.always, event, Target::Global, true))
}

/// Turns off the JVM's events, but for those by which this crate follows the end of threads and of the JVM.
pub(crate) fn silence(jvmti: &Jvmti) -> Result<()> {
    let NotificationModes { router, always, thread_ends, .. } = &jvmti.0.modes;
    let is_kept = |id, event: EventId| {
        let is_end = matches!(event, EventId::THREAD_END | EventId::VIRTUAL_THREAD_END | EventId::VM_DEATH);
        event.info().is_none() || ([*always, *thread_ends].contains(&id) && is_end)
    };
    jvmti.update_modes(&mut |sources| {
        router.retain(&is_kept, sources);
        Ok(())
    })
}

/// Turns off all that the agent has turned on.
pub(crate) fn switch_all_off(jvmti: &Jvmti) -> Result<()> {
    jvmti.update_modes(&mut |sources| {
        for id in jvmti.0.modes.router.ids() {
            jvmti.0.modes.router.remove(id, sources)?;
        }
        jvmti.0.modes.threads.clear();
        Ok(())
    })
}

/// Runs `f` where JVMTI can be called: a thread of Rust's own is attached for it.
#[inline(never)]
pub(crate) fn attached(jvmti: &Jvmti, f: Box<dyn FnOnce() -> Result<()> + '_>) -> Result<()> {
    // SAFETY: the `JavaVM` outlives the environment.
    if jvmti.env_state() == EnvState::Live && !unsafe { crate::env::state::is_attached(jvmti.0.vm) } {
        // Attaching is no reason to slow the execution events for good.
        let _guard = slow_path::SlowPathGuard::begin();
        jvmti.with_jni(|_| f())
    } else {
        f()
    }
}
