//! What an event handler asks of its VM.

use jni::strings::JNIStr;

use super::{CompiledMethod, Status, Target, ThreadId};
use crate::{ErrorCode, EventId, sys};

/// The VM that owns an [`EventHandler`](super::EventHandler).
///
/// The three hooks run one at a time under the handler's lock, so they must not dispatch, and may ask the handler
/// only for `is_enabled`, `enabled_anywhere` and `phase`.
#[allow(unused_variables, reason = "the names document the parameters")]
pub trait Owner {
    /// The thread's number, or `INVALID_THREAD` for what is not a thread, or `THREAD_NOT_ALIVE`. A thread is alive
    /// while its end is dispatched.
    ///
    /// # Safety
    /// `thread` is a reference that this VM gave out, and that is valid on the current thread.
    unsafe fn thread_id(&self, thread: sys::jthread) -> Status<ThreadId>;

    /// The current thread's number, or `UNATTACHED_THREAD`. An event that names no thread, such as
    /// ClassFileLoadHook, is this thread's. It is also asked while a collection has the application stopped.
    ///
    /// While it gives `NOT_AVAILABLE`, such an event cannot be enabled for one thread.
    fn current_thread(&self) -> Status<ThreadId> {
        Err(ErrorCode::NOT_AVAILABLE)
    }

    /// Frees memory from this VM's `Allocate`: class bytes that a later environment has replaced.
    ///
    /// # Safety
    /// `memory` came from `Allocate`, and nothing uses it again.
    unsafe fn deallocate(&self, memory: *mut u8);

    /// Whether this VM dispatches an extension event of the spec, such as `ClassUnload`. Agents see no others.
    fn posts_extension_event(&self, event: EventId) -> bool {
        false
    }

    /// Hook: `event` has gone from nobody to somebody for `target`, and the masks already say so. Install its source.
    /// An error undoes the enabling, and is what the agent gets.
    fn first_enable(&self, event: EventId, target: Target) -> Status {
        Ok(())
    }

    /// Hook: `event` has gone from somebody to nobody for `target`. Remove its source.
    fn last_disable(&self, event: EventId, target: Target) {}

    /// Hook: VMObjectAlloc is now enabled for some target, or for none. While it is, report each allocation to
    /// `dispatch_vm_object_alloc`.
    fn set_allocation_listener(&self, is_installed: bool) {}

    /// The handler has dropped a thread's masks, after its end. Drop what else agents keep for it.
    fn forget_thread(&self, thread: ThreadId) {}

    /// Runs one environment's callback. Release the local references that it made. `jni` is the event's, or null.
    #[inline]
    fn with_local_frame(&self, jni: *mut sys::JNIEnv, callback: &mut dyn FnMut()) {
        callback();
    }

    /// How many frames a thread has. While a frame's pop is dispatched, that frame still counts.
    fn frame_count(&self, thread: ThreadId) -> Status<usize> {
        Err(ErrorCode::NOT_AVAILABLE)
    }

    /// Lists the compiled methods that exist, for GenerateEvents. `each` calls agents, so hold no lock over it.
    fn compiled_methods(&self, each: &mut dyn FnMut(&CompiledMethod)) {}

    /// Lists the name, address and size of the code that the VM has made for itself, as `compiled_methods` does.
    fn dynamic_code(&self, each: &mut dyn FnMut(&JNIStr, usize, usize)) {}
}
