//! Tells `replay` handlers of the classes and threads that were there before them.

use jvmti_core::raw;

use super::delivery::Path;
use super::instance::Instance;
use crate::events::sealed::View;
use crate::events::{ClassLoad, ClassPrepare, ThreadStart, VmLive};
use crate::{Event, Listener, Result};

impl<A: Listener> Instance<A> {
    /// Delivers `event` and replays what came before, the first time.
    pub(crate) fn go_live(&self, event: &VmLive, path: Path) -> Result<()> {
        if !self.handlers.begin_life() {
            return Ok(());
        }
        self.deliver(event, path)?;
        run(self, event.is_attach)
    }
}

/// The handlers are switched on before the lists are taken, so that nothing falls between the two.
fn run<A: Listener>(instance: &Instance<A>, is_attach: bool) -> Result<()> {
    if !const { A::PLAN.has_replay() } {
        return Ok(());
    }
    let events = instance.handlers.start_replay();
    if events.is_empty() {
        return Ok(());
    }
    let jvmti = &instance.handlers.jvmti;
    jvmti.with_jni(|env| {
        let jni_env = env.get_raw();
        let wants_classes = events.contains(ClassLoad::ID) || events.contains(ClassPrepare::ID);
        // Both lists and each status are taken before any handler runs and loads more.
        let mut threads = if events.contains(ThreadStart::ID) { jvmti.all_threads(env)? } else { Vec::new() };
        let classes = if wants_classes { jvmti.loaded_classes(env)? } else { Vec::new() };
        let statuses = classes.iter().map(|class| jvmti.class_status(class)).collect::<Result<Vec<_>>>()?;
        // The main thread's own ThreadStart follows VMInit.
        if !is_attach {
            let main = jvmti.current_thread(env)?;
            threads.retain(|thread| !env.is_same_object(thread, &main).unwrap_or(false));
        }
        for thread in threads {
            // SAFETY: the `JNIEnv` is this thread's, and the reference outlives the call.
            unsafe {
                deliver::<A, ThreadStart>(instance, raw::ThreadStart { jni_env, thread: thread.as_raw() })
            }?;
        }
        for (class, status) in classes.iter().zip(statuses) {
            let (class, thread) = (class.as_raw(), std::ptr::null_mut());
            // SAFETY: as above. Both events allow a null thread, and the JVM sends neither for an array.
            unsafe {
                if !status.is_array() {
                    deliver::<A, ClassLoad>(instance, raw::ClassLoad { jni_env, thread, class })?;
                }
                if status.is_prepared() {
                    deliver::<A, ClassPrepare>(instance, raw::ClassPrepare { jni_env, thread, class })?;
                }
            }
        }
        Ok(())
    })
}

/// # Safety
/// `args` are as valid on this thread, for this call, as those of a callback.
unsafe fn deliver<A: Listener, E: View>(instance: &Instance<A>, args: E::Args) -> Result<()> {
    // SAFETY: the caller vouches for `args`, and the event ends here.
    let event = unsafe { E::receive(&instance.handlers.jvmti, args) };
    event.map_or(Ok(()), |event| instance.deliver(&event, Path::Replay))
}
