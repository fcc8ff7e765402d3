//! Keeps `GetObjectMonitorUsage` clear of the launcher, whose `main` thread ends and attaches again to shut the JVM down.
//!
//! From JDK 23 on, that function crashes on a thread that is attaching. So an environment of its own holds `main` at its
//! end until the calls are over, and later ones wait until the thread is back. Its name can be changed, but it is the
//! first of the JVM's threads for as long as it lives.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use jni::objects::JThread;
use jvmti_core::{EventCallbacks, events};

use crate::env::Jvmti;
use crate::env::aligned_stack::AlignedStack;
use crate::env::polling::wait_briefly;
use crate::functions::system::environments::release;
use crate::{Capabilities, Error, EventId, Result, VmKind, sys};

static READERS: AtomicUsize = AtomicUsize::new(0);
/// Whether `main` may have ended and not be back.
static IS_AWAY: AtomicBool = AtomicBool::new(false);

/// While this lives, `main` does not get past its end.
pub(super) struct Reading(());

impl Reading {
    fn begin() -> Self {
        READERS.fetch_add(1, SeqCst);
        Self(())
    }
}

impl Drop for Reading {
    fn drop(&mut self) {
        READERS.fetch_sub(1, SeqCst);
    }
}

impl Jvmti {
    /// Hold the result over the call.
    pub(super) fn avoid_launcher(&self) -> Result<Option<Reading>> {
        static OWN: OnceLock<Jvmti> = OnceLock::new();

        if self.vm_kind() != VmKind::HotSpot || self.version().jdk() < 23 || self.is_scripted() {
            return Ok(None);
        }
        if OWN.get().is_none() {
            let own = self.side_environment(Capabilities::NONE)?;
            self.follow_main(&own).inspect_err(|_| release(&own))?;
            _ = OWN.set(own).map_err(|own| release(&own));
        }
        let reading = Reading::begin();
        if !IS_AWAY.load(SeqCst) {
            return Ok(Some(reading));
        }
        drop(reading);
        // Another handler may keep it in `ThreadEnd`, and this may be that handler.
        match self.for_main(&|main| Ok(self.thread_key(main)? == self.thread_key(&JThread::null())?))? {
            Some(true) => return Ok(None),
            Some(false) if !wait_briefly(|| !matches!(self.for_main(&|_| Ok(true)), Ok(Some(_)))) => {
                return Err(Error::msg("this JDK cannot tell a monitor's usage while the main thread ends"));
            }
            _ => {}
        }
        // A program that embeds the JVM need not come back.
        wait_briefly(|| self.is_back().unwrap_or(true));
        IS_AWAY.store(false, SeqCst);
        Ok(Some(Reading::begin()))
    }

    fn follow_main(&self, own: &Jvmti) -> Result<()> {
        let mut callbacks = EventCallbacks::default();
        callbacks.set::<events::ThreadEnd>(Some(ended));
        callbacks.set::<events::ClassLoad>(Some(ignore));
        // SAFETY: the callbacks use only statics.
        unsafe { own.set_callbacks(&callbacks) }?;
        // If the JVM's first event of single threads were for one alone, later ones would miss the others that live now.
        own.switch_in_jvm(EventId::CLASS_LOAD, &JThread::null(), true)?;
        let follow = |main: &JThread<'_>| Ok(own.switch_in_jvm(EventId::THREAD_END, main, true).is_ok());
        let is_followed = self.for_main(&follow)? == Some(true);
        own.switch_in_jvm(EventId::CLASS_LOAD, &JThread::null(), false)?;
        IS_AWAY.fetch_or(!is_followed, SeqCst);
        Ok(())
    }

    /// `None` once `main` is gone. The next thread is one of the JDK's daemons.
    fn for_main(&self, f: &dyn Fn(&JThread<'_>) -> Result<bool>) -> Result<Option<bool>> {
        self.with_jni(|env| {
            let Some(first) = self.all_threads(env)?.into_iter().next() else { return Ok(None) };
            (!self.thread_info(env, &first)?.is_daemon()).then(|| f(&first)).transpose()
        })
    }

    fn is_back(&self) -> Result<bool> {
        let is_it = |thread: &JThread<'_>| self.thread_name(thread).is_ok_and(|name| name == "DestroyJavaVM");
        self.with_jni(|env| Ok(self.all_threads(env)?.iter().any(is_it)))
    }
}

extern "system" fn ended(_: *mut sys::jvmtiEnv, _: *mut sys::JNIEnv, _: sys::jthread) {
    let _aligned = AlignedStack::HERE;
    IS_AWAY.store(true, SeqCst);
    wait_briefly(|| READERS.load(SeqCst) == 0);
}

extern "system" fn ignore(_: *mut sys::jvmtiEnv, _: *mut sys::JNIEnv, _: sys::jthread, _: sys::jclass) {}
