//! The JVM's own switches and callbacks.

use std::cell::{Ref, RefCell};
use std::sync::MutexGuard;
use std::{mem, ptr};

use jvmti_core::__private::{Sources, Target};

use crate::env::notification_state::{Callbacks, Installed};
use crate::env::slow_path;
use crate::{Capabilities, Context, Error, ErrorCode, EventId, EventInfo, Jvmti, Phase, Result, sys};

/// The right to change the JVM's switches.
pub(super) struct JvmSources<'a> {
    jvmti: &'a Jvmti,
    installed: RefCell<MutexGuard<'a, Installed>>,
}

impl<'a> JvmSources<'a> {
    pub(super) fn new(jvmti: &'a Jvmti, installed: MutexGuard<'a, Installed>) -> Self {
        Self { jvmti, installed: RefCell::new(installed) }
    }

    pub(super) fn trampolines(&self) -> Ref<'_, Callbacks> {
        Ref::map(self.installed.borrow(), |installed| &installed.trampolines)
    }

    fn set(&self, event: EventId, target: Target, on: bool) -> Result<()> {
        let jvmti = self.jvmti;
        // An event that the spec lacks is one of `jvmti-agent`'s own.
        let Some(info) = event.info() else { return Ok(()) };
        let thread = match target {
            Target::Global => None,
            Target::Thread(id) => match jvmti.0.modes.threads.get(id) {
                Some(thread) => Some(thread),
                None => return Ok(()),
            },
        };
        // HotSpot starts stepping only if the event comes on in the live phase. Enabled at load, it comes on
        // earlier whenever another event gives a thread its JVMTI state during start-up, and is then never sent.
        if event == EventId::SINGLE_STEP
            && jvmti.phase().is_ok_and(|phase| phase == Phase::ONLOAD)
            && jvmti.capabilities()?.contains(Capabilities::GENERATE_SINGLE_STEP_EVENTS)
        {
            self.installed.borrow_mut().steps_deferred = on;
            return Ok(());
        }
        if jvmti.needs_relays_for(event) {
            let installed = &mut **self.installed.borrow_mut();
            if on && !installed.frees_for_good {
                let callbacks = &installed.trampolines;
                let fill = callbacks.fill_relays.context("ObjectFree has no callback")?;
                // SAFETY: these are the callbacks, and this is the right to change them.
                unsafe { jvmti.start_relays(&callbacks.table, callbacks.handled, fill) }?;
                installed.frees_for_good = true;
            }
            return Ok(());
        }
        let number = match info.extension_id() {
            Some(_) => self.install_extension(info, on)?,
            None => event.as_raw(),
        };
        let _turn = info.is_per_thread().then(|| jvmti.turn_to_switch(on));
        let thread = thread.as_ref().map_or(ptr::null_mut(), |thread| thread.as_raw());
        let mode = if on { sys::JVMTI_ENABLE } else { sys::JVMTI_DISABLE };
        // SAFETY: the JVM checks the event, and the reference is null or valid.
        unsafe { call!(jvmti, SetEventNotificationMode, mode, number, thread) }
    }

    /// Gives the event's number in this JVM. Up to JDK 17 setting a callback enables it, so that waits until now.
    fn install_extension(&self, event: &EventInfo, on: bool) -> Result<u32> {
        extern "C" fn ignore(_: *mut sys::jvmtiEnv) {}

        let (number, signature) = find_extension(self.jvmti, event)?;
        if on {
            let address = self.trampolines().extension(event.id(), signature);
            let callback = address.map_or(ignore as *const (), ptr::with_exposed_provenance);
            // SAFETY: the callback takes the parameters that the JVM reports, or a prefix of them, and
            // `find_extension` has ruled out the platform that passes variadic arguments differently.
            unsafe {
                let callback = mem::transmute::<*const (), sys::jvmtiExtensionEvent>(callback);
                call!(self.jvmti, SetExtensionEventCallback, number, Some(callback))?;
            }
        }
        Ok(number as u32)
    }
}

impl Sources for JvmSources<'_> {
    fn turn_on(&self, event: EventId, target: Target) -> Result<()> {
        self.set(event, target, true)
    }

    fn turn_off(&self, event: EventId, target: Target) {
        // This fails only once the thread or the JVM has ended, and the event with it.
        let _ = self.set(event, target, false);
    }
}

/// The number of an extension event in this JVM, and which of the spec's signatures it has.
fn find_extension(jvmti: &Jvmti, event: &EventInfo) -> Result<(sys::jint, usize)> {
    let refuse = |reason: &str| {
        Error::with_code(ErrorCode::NOT_AVAILABLE, format_args!("the extension event {reason}"))
    };
    if cfg!(all(target_vendor = "apple", target_arch = "aarch64")) {
        return Err(refuse("has a variadic callback, which Rust cannot define on this platform"));
    }
    let offered =
        jvmti.extension_events()?.into_iter().find(|offered| Some(offered.id()) == event.extension_id());
    let offered = offered.ok_or_else(|| refuse("is not offered by this JVM"))?;
    let types: Vec<_> = offered.params().iter().map(|param| param.base_type().as_raw()).collect();
    let signature = event.extension_signatures().iter().position(|signature| **signature == types);
    let signature = signature.filter(|_| offered.params().iter().all(|param| param.has_usual_kind()));
    Ok((offered.index(), signature.ok_or_else(|| refuse("has unknown parameters in this JVM"))?))
}

/// Says why this JVM cannot send `event`, if it cannot. Capabilities are not looked at.
pub(crate) fn check_available(jvmti: &Jvmti, event: &EventInfo) -> Result<()> {
    if jvmti.version() < event.since() {
        let (needed, running) = (event.since().jdk(), jvmti.version().jdk());
        let message = format_args!("the event needs JDK {needed} or later, and this is JDK {running}");
        return Err(Error::with_code(ErrorCode::NOT_AVAILABLE, message));
    }
    event.extension_id().map_or(Ok(()), |_| find_extension(jvmti, event).map(drop))
}

/// Lets `edit` change the callbacks, and gives them to the JVM if it says that it has.
///
/// # Safety
/// Each callback must be fit to run on any thread from now on.
pub(crate) unsafe fn update_callbacks(jvmti: &Jvmti, edit: &dyn Fn(&mut Callbacks) -> bool) -> Result<()> {
    jvmti.update_modes(&mut |sources| {
        let mut trampolines = sources.trampolines().clone();
        if !edit(&mut trampolines) {
            return Ok(());
        }
        // Only the slow path of the agent's own callbacks looks for subscriptions.
        slow_path::require(
            trampolines.handled.iter().filter(|&event| trampolines.subscribed.contains(event)).collect(),
        );
        // SAFETY: the caller vouches for the callbacks.
        unsafe { jvmti.set_callbacks(&trampolines.table) }?;
        sources.installed.borrow_mut().trampolines = trampolines;
        let enabled = jvmti.0.modes.router.anywhere().iter().filter_map(EventId::info);
        enabled
            .filter(|event| event.extension_id().is_some())
            .try_for_each(|event| sources.install_extension(event, true).map(drop))
    })
}

/// Turns on what had to wait for VMInit.
pub(crate) fn enable_deferred(jvmti: &Jvmti) -> Result<()> {
    jvmti.update_modes(&mut |sources| {
        let is_wanted = mem::take(&mut sources.installed.borrow_mut().steps_deferred);
        if is_wanted { sources.turn_on(EventId::SINGLE_STEP, Target::Global) } else { Ok(()) }
    })
}
