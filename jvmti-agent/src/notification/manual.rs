//! The switches of `manual` handlers.

use std::sync::atomic::Ordering::{Acquire, Release};

use jni::objects::JThread;
use jvmti_core::__private::IgnorePoison;
use jvmti_core::__private::{Target, none_on};

use crate::env::notification_state::{ManualSwitch, NotificationModes};
use crate::{Context, Error, ErrorCode, Event, EventId, Jvmti, Result};

impl Jvmti {
    /// Turns on the caller's `manual` handlers of an event, for one thread or for all.
    ///
    /// Those are the handlers of the listener that was given this `Jvmti`, or if it has none for the event, those of
    /// the nearest listener around it. Another [component](crate::Load::component)'s stay as they are.
    ///
    /// Enables are not counted. Those for a thread end with it, and are independent of the one for all threads.
    /// In `Agent::load`, this takes effect when the load is done.
    pub fn enable_event(&self, event: EventId, thread: Option<&JThread<'_>>) -> Result<()> {
        self.switch_manual(event, thread, true)
    }

    /// Undoes [`enable_event`](Self::enable_event). Handlers that are running are not waited for.
    pub fn disable_event(&self, event: EventId, thread: Option<&JThread<'_>>) -> Result<()> {
        self.switch_manual(event, thread, false)
    }

    fn switch_manual(&self, event: EventId, thread: Option<&JThread<'_>>, on: bool) -> Result<()> {
        let (Some(switches), Some(layout)) = (self.0.modes.manual.get(), self.0.layout.get()) else {
            return self.switch_after_load(event, thread, on);
        };
        let is_wanted =
            |index: usize| layout.handlers[index].is_manual && layout.handlers[index].event == event;
        let reached = layout
            .reach(self.1, event, |handler| handler.is_manual)
            .context(format_args!("cannot switch {event}"))?;
        let own: Vec<_> = reached.into_iter().filter_map(|index| switches[index].as_ref()).collect();
        if own.is_empty() || event.info().is_none() {
            let whose = if (0..switches.len()).any(|index| switches[index].is_some() && is_wanted(index)) {
                "this component"
            } else {
                "the agent"
            };
            let message = format_args!("{whose} has no `manual` handler for {event} in this JVM");
            return Err(Error::with_code(ErrorCode::INVALID_EVENT_TYPE, message));
        }
        self.update_modes_for(thread, &|sources, target| {
            own.iter().try_for_each(|own| {
                let switch = || self.switch(sources, own.id, event, target, on);
                if on { self.while_frames_stay(event, thread, &switch) } else { switch() }?;
                if target == Target::Global {
                    own.is_global.store(on, Release);
                }
                Ok(())
            })
        })
    }

    fn switch_after_load(&self, event: EventId, thread: Option<&JThread<'_>>, on: bool) -> Result<()> {
        let hold = |thread: &JThread<'_>| {
            let thread = self.resolve_thread(thread)?;
            // SAFETY: it is a thread.
            self.global_ref(unsafe { thread.view::<JThread<'_>>() })
        };
        // This also refuses an environment whose load has failed.
        self.phase()?;
        let (jvmti, held) = (self.clone(), thread.map(hold).transpose()?);
        let mut early = self.0.modes.early_switches.lock().ignore_poison();
        if self.0.modes.manual.get().is_some() {
            drop(early);
            return self.switch_manual(event, thread, on);
        }
        early.push(Box::new(move || jvmti.switch_manual(event, held.as_deref(), on)));
        Ok(())
    }
}

/// Gives a switch to each handler that `has_switch`, and sets those that the load asked for. The layout is known.
pub(crate) fn declare_manual(jvmti: &Jvmti, has_switch: &mut dyn Iterator<Item = bool>) -> Result<()> {
    let NotificationModes { router, manual, early_switches, .. } = &jvmti.0.modes;
    let switch = || ManualSwitch { id: router.add(None), is_global: false.into() };
    manual.get_or_init(|| has_switch.map(|has_switch| has_switch.then(switch)).collect());
    let early = std::mem::take(&mut *early_switches.lock().ignore_poison());
    for switch in early {
        // The load could not know that its handler would be left out, or that the thread would end.
        none_on(ErrorCode::THREAD_NOT_ALIVE, none_on(ErrorCode::INVALID_EVENT_TYPE, switch()))?;
    }
    Ok(())
}

/// Whether `event` is for the `manual` handler at `index` too, and did not come only because another part wants it.
#[inline]
pub(crate) fn is_manually_enabled<E: Event>(jvmti: &Jvmti, index: usize, event: &E) -> bool {
    let NotificationModes { router, threads, manual, .. } = &jvmti.0.modes;
    let Some(Some(switch)) = manual.get().and_then(|switches| switches.get(index)) else { return false };
    let mut is_enabled = switch.is_global.load(Acquire);
    if !is_enabled {
        router.for_each(
            E::ID,
            || threads.of_event(jvmti, event.raw_thread()),
            |subscriber| is_enabled |= subscriber.id == switch.id,
        );
    }
    is_enabled
}
