//! Holds a method's loader before HotSpot is asked for the method's class.
//!
//! A collector that unloads classes beside the application does not notice the reference that this question makes, and
//! frees the class under it. It does notice one that comes from a weak reference, or from the list of all classes. That
//! list is slow and keeps each class from the current collection, so after one the new loaders are followed.

use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use jni::objects::{JClass, JThread};
use jvmti_core::__private::IgnorePoison;
use jvmti_core::{EventCallbacks, events};

use super::loader_data::{Loader, Ways};
use crate::env::Jvmti;
use crate::env::aligned_stack::AlignedStack;
use crate::env::memory::{Temporary, get_array, view};
use crate::env::thread_flags::ThreadFlag;
use crate::env::wild_ids::{Read, reader};
use crate::functions::system::environments::release;
use crate::{Capabilities, ErrorCode, EventId, MethodId, Result, sys};

/// The environment that follows new loaders. It stops by itself, as after a detach.
static FOLLOWER: OnceLock<Jvmti> = OnceLock::new();
/// When a new method's loader was last looked for.
static LAST_NEED: Mutex<Option<Instant>> = Mutex::new(None);
const FOLLOWING: Duration = Duration::from_secs(60);

impl Jvmti {
    /// A class that keeps the method's loaded, or `None` if HotSpot can be asked without one.
    pub(super) fn hold_loader(&self, method: MethodId) -> Result<Option<Temporary<'_>>> {
        let Some(ways) = self.ways_to_loaders() else { return Ok(None) };
        let function = &sys::functions::GetMethodDeclaringClass;
        self.admit(function)?;
        let held = self.hold_known_method(method)?.map_or_else(|| self.find_loader(ways, method), Ok)?;
        held.map(Some).ok_or_else(|| self.failure(function, ErrorCode::INVALID_METHODID))
    }

    /// Call it when ids of the class's methods are given out.
    pub(super) fn note_loader(&self, class: &JClass<'_>) {
        if let Some(ways) = self.ways_to_loaders()
            && let (Some(mut read), Ok(class)) = (reader(), self.hold_non_null(class))
        {
            // SAFETY: it is a class.
            _ = self.learn_loader(ways, &mut read, unsafe { class.view() });
        }
    }

    #[cold]
    fn find_loader(&self, ways: Ways, method: MethodId) -> Result<Option<Temporary<'_>>> {
        *LAST_NEED.lock().ignore_poison() = Some(Instant::now());
        // The thread may be making an array class there, under a lock that the list needs.
        let cannot_list = ThreadFlag::Exhausted.is_current() || ThreadFlag::Collecting.is_current();
        // SAFETY: the JVM refuses a stale id, and a running method's class stays loaded. Without the list, nothing holds
        // that of another, which is among the limits in `docs/safety.md`.
        let ask = || unsafe { self.ask_declaring_class(method) };
        let Some(mut read) = reader() else {
            return if cannot_list { ask() } else { self.find_owner(method) }.map(Some);
        };
        let Some(loader) = ways.of_method(&mut read, method) else { return Ok(None) };
        if let Some(held) = self.hold_known_loader(loader, Some(method))? {
            return Ok(Some(held));
        } else if cannot_list || self.is_running_here(method) {
            let class = ask()?;
            // SAFETY: it is a class.
            self.remember_loader(loader, unsafe { class.view() })?;
            return self.hold_known_loader(loader, Some(method));
        }
        // Without that, there are only more lists.
        _ = self.follow_loaders();
        // SAFETY: the result is an array of new local references to classes.
        unsafe {
            let classes = self.temporaries(&get_array!(self, GetLoadedClasses)?);
            // HotSpot lists the newest loaders first.
            for class in &classes {
                if self.learn_loader(ways, &mut read, class.view())? == Some(loader) {
                    break;
                }
            }
            self.hold_known_loader(loader, Some(method))
        }
    }

    /// Gives the loader, if it was new. `class` is a local reference.
    fn learn_loader(&self, ways: Ways, read: Read<'_>, class: &JClass<'_>) -> Result<Option<Loader>> {
        if let Some(guess) = ways.guess(read, class)
            && self.hold_known_loader(guess, None)?.is_some()
        {
            return Ok(None);
        }
        let loader = ways.of_class(self, read, class);
        loader.map(|loader| self.remember_loader(loader, class).map(|()| loader)).transpose()
    }

    fn follow_loaders(&self) -> Result<()> {
        if FOLLOWER.get().is_none() {
            let (side, mut callbacks) =
                (self.side_environment(Capabilities::NONE)?, EventCallbacks::default());
            callbacks.set::<events::ClassPrepare>(Some(prepared));
            // SAFETY: the callback may run on any thread, and its library stays mapped.
            if unsafe { side.set_callbacks(&callbacks) }.is_err() || FOLLOWER.set(side.clone()).is_err() {
                release(&side);
            }
        }
        let _turn = self.turn_to_switch(true);
        FOLLOWER
            .get()
            .map_or(Ok(()), |side| side.switch_in_jvm(EventId::CLASS_PREPARE, &JThread::null(), true))
    }
}

unsafe extern "system" fn prepared(
    _: *mut sys::jvmtiEnv,
    _: *mut sys::JNIEnv,
    _: sys::jthread,
    class: sys::jclass,
) {
    let _aligned = AlignedStack::HERE;
    let (Some(side), last_need) = (FOLLOWER.get(), *LAST_NEED.lock().ignore_poison()) else { return };
    if last_need.is_some_and(|last| last.elapsed() > FOLLOWING) {
        _ = side.switch_in_jvm(EventId::CLASS_PREPARE, &JThread::null(), false);
    } else if let (Some(ways), Some(mut read)) = (side.ways_to_loaders(), reader()) {
        // SAFETY: it is the event's reference to a class.
        _ = side.learn_loader(ways, &mut read, unsafe { view(&class) });
    }
}
