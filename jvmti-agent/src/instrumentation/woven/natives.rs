//! The native methods that tell of calls.

use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use jni::objects::{JObject, JThread, JThrowable};
use jvmti_core::instrumentation::Happening;

use super::constructors;
use super::hand_over::hand_over;
use crate::env::stack_room::is_too_deep;
use crate::env::state::{EnvState, env_state};
use crate::instrumentation::Engine;
use crate::instrumentation::hooks::call::{Call, Place, Timing};
use crate::instrumentation::hooks::carriers;
use crate::instrumentation::hooks::sites::{Site, SiteRef};
use crate::instrumentation::hooks::stub::Stub;
use crate::instrumentation::hooks::values::{Direct, from_bits};
use crate::sys::{JNIEnv, jboolean, jclass, jint, jlong};

/// Null, or leaked. It is replaced when an attach follows one that failed.
static ENGINE: AtomicPtr<Engine> = AtomicPtr::new(ptr::null_mut());

pub(super) fn serve(engine: &'static Engine) {
    ENGINE.store(ptr::from_ref(engine).cast_mut(), Ordering::Release);
}

#[inline(always)]
pub(super) fn engine() -> Option<&'static Engine> {
    // SAFETY: the pointer is null, or to a value that is never freed.
    unsafe { ENGINE.load(Ordering::Acquire).as_ref() }
}

impl<'a> Stub<'a> {
    /// Woven code goes on running after VMDeath and after a failed load, when no handler may.
    #[inline(always)]
    pub(super) fn new(thread: &'a JThread<'a>) -> Option<Self> {
        let engine = engine()?;
        (env_state(&engine.backend().jvmti) == EnvState::Live && !is_too_deep())
            .then_some(Self { engine, thread })
    }

    /// Any Java code can call the wrappers, so the number is not trusted.
    ///
    /// `held` gets what keeps the site alive. It is the caller's, because moving a guard stalls the processor.
    #[inline(always)]
    pub(super) fn site(self, number: jint, held: &mut Option<SiteRef>) -> Option<&Site> {
        match self.engine.backend().sites.kept(number as usize) {
            Some(site) => self.can_report(site).then_some(site),
            None => self.hold(number as usize, held),
        }
    }

    #[inline(never)]
    fn hold(self, number: usize, held: &mut Option<SiteRef>) -> Option<&Site> {
        let sites = &self.engine.backend().sites;
        *held = sites.get(number);
        let site = held.as_deref().filter(|site| self.can_report(site))?;
        sites.note_call(site);
        if site.is_undecided {
            *held = super::guesses::decide_now(self, number);
        }
        held.as_deref()
    }

    #[inline(always)]
    fn can_report(self, site: &Site) -> bool {
        !site.is_in_jdk || carriers::is_reportable(&self.engine.backend().jvmti, self.thread)
    }
}

// The references are the JVM's arguments to a native method, which last until it returns. Nothing here panics:
// handlers and observers are caught, each by itself.

pub(super) extern "system" fn entered(
    jni: *mut JNIEnv,
    _: jclass,
    thread: JThread<'_>,
    this: JObject<'_>,
    site: jint,
) {
    let Some(stub) = Stub::new(&thread) else { return };
    let held = &mut None;
    let Some(site) = stub.site(site, held) else { return };
    if !stub.enter_directly(site, &this, &Direct::none(jni)) {
        tell_entry(stub, site, &this);
    }
}

#[inline(never)]
fn tell_entry(stub: Stub<'_>, site: &Site, this: &JObject<'_>) {
    let call = stub.call(site, Some(this), Timing::default(), Place::PROBE);
    stub.notify(site, &call, &Happening::Entered, hand_over(stub, site));
}

pub(super) extern "system" fn exited(
    _: *mut JNIEnv,
    _: jclass,
    thread: JThread<'_>,
    this: JObject<'_>,
    is_kept: jboolean,
    site: jint,
    start: jlong,
    nanos: jlong,
    bits: jlong,
    object: JObject<'_>,
) {
    let Some(stub) = Stub::new(&thread) else { return };
    let held = &mut None;
    let Some(site) = stub.site(site, held) else { return };
    let call = stub.call(site, is_kept.then_some(&this), Timing::new(start, nanos), Place::PROBE);
    end(stub, site, &call, &Happening::Exited(from_bits(site.method.return_tag(), bits, &object)));
}

pub(super) extern "system" fn unwound(
    _: *mut JNIEnv,
    _: jclass,
    thread: JThread<'_>,
    this: JObject<'_>,
    is_kept: jboolean,
    site: jint,
    start: jlong,
    nanos: jlong,
    exception: JThrowable<'_>,
) {
    let Some(stub) = Stub::new(&thread) else { return };
    let held = &mut None;
    let Some(site) = stub.site(site, held) else { return };
    let exception = (!exception.is_null()).then_some(&exception);
    let call = stub.call(site, is_kept.then_some(&this), Timing::new(start, nanos), Place::PROBE);
    end(stub, site, &call, &Happening::Unwound(exception));
    if site.method.name() == "<init>" {
        constructors::unwind_callers(stub, call.timing, exception);
    }
}

#[inline(always)]
pub(super) fn end(stub: Stub<'_>, site: &Site, call: &Call<'_>, happening: &Happening<'_>) {
    constructors::catch_up(stub, call.timing.start);
    hand_over(stub, site);
    stub.notify(site, call, happening, false);
}

pub(super) extern "system" fn initializing(
    _: *mut JNIEnv,
    _: jclass,
    thread: JThread<'_>,
    site: jint,
    start: jlong,
    location: jint,
) {
    let Some(stub) = Stub::new(&thread) else { return };
    let held = &mut None;
    let Some(site) = stub.site(site, held) else { return };
    constructors::begin(stub, site, start, location as u16);
}

pub(super) extern "system" fn initialized(
    _: *mut JNIEnv,
    _: jclass,
    thread: JThread<'_>,
    site: jint,
    start: jlong,
) {
    let Some(stub) = Stub::new(&thread) else { return };
    let Some(site) = &stub.engine.backend().sites.get(site as usize) else { return };
    if !carriers::is_changing(&stub.engine.backend().jvmti, &thread) {
        constructors::end(stub, site, start);
    }
}
