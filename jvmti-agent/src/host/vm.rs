//! What only a VM knows.

use std::ptr;

use jni::strings::JNIStr;

use super::descriptions::*;
use super::{
    AgentThread, ClassDefinition, CompiledMethod, Environment, ExtensionEvent, Reference, Request, Status,
    Target, ThreadId,
};
use crate::{Capabilities, ErrorCode, EventId, FieldId, Frame, MethodId, Phase, VmKind, sys};

/// The VM behind a [`Host`](super::Host). Every method has a default, which for most is `NOT_AVAILABLE`.
///
/// The first methods are the host's questions, from which it answers the common functions. From
/// [`set_event_notification_mode`](Self::set_event_notification_mode) on, there is one for each JVMTI function, with
/// its name. Its results are what C gets through pointers, and the host allocates them. A thread that is `None` is the
/// current one, except in that first function, where it is all.
///
/// The host has checked the phase, the capability and null arguments. An error is what the agent gets, and a panic
/// becomes `INTERNAL`. A reference or id that an agent passes may be of the wrong kind, or stale.
///
/// | In C | In the method |
/// |---|---|
/// | A reference, an id, a string | `Reference`, `MethodId`, `FieldId`, `String`, in an `Option` where null is allowed. Any other null has been refused. |
/// | A count or a depth | `usize`. A negative one has been refused. |
/// | An array and its count | A `Vec` |
/// | Pointers that receive results | The returned value, or a tuple. The host allocates, through `Vm::allocate`. |
/// | A struct that points to more | A type such as `StackDescription` |
/// | A callback, or an agent's own pointer | As in C, and the method is `unsafe` |
///
/// An array that has not the length that the agent asked for is reported, and the agent gets `INTERNAL`.
///
/// # Safety
/// Agents trust what the VM gives them, and those in safe Rust rely on more than JVMTI promises:
///
/// - Each `JNIEnv` is null or the current thread's, and each reference is a local one of the right class that is
///   valid on the current thread. Each piece of code can be read.
/// - A method id is never used for another method, and its descriptor is true: agents keep it, and read results by it.
/// - A function that it supplies does what JVMTI specifies, and `allocate` aligns as `malloc` does.
/// - A stale id, or a reference of the wrong kind, is refused.
/// - A [`ThreadId`] is the current one on one OS thread at a time, and a move to another is synchronized.
#[allow(unused_variables, reason = "the names document the parameters")]
pub unsafe trait Vm: Send + Sync + 'static {
    /// The capabilities that can be added in this phase.
    fn capabilities(&self, phase: Phase) -> Capabilities {
        Capabilities::NONE
    }

    /// What [`Jvmti::vm_kind`](crate::Jvmti::vm_kind) tells agents. Another kind serves to test what they do there.
    fn vm_kind(&self) -> VmKind {
        VmKind::Host
    }

    /// The current thread's `JNIEnv`, or null. Agents that are built with this crate make no JNI call without one.
    fn jni_env(&self) -> *mut sys::JNIEnv {
        ptr::null_mut()
    }

    /// Makes the current thread one of the VM's, and dispatches its start.
    fn attach_current_thread(&self, name: Option<&str>, is_daemon: bool) -> Status {
        Err(ErrorCode::NOT_AVAILABLE)
    }

    /// Dispatches the current thread's end, and forgets it.
    fn detach_current_thread(&self) -> Status {
        Err(ErrorCode::NOT_AVAILABLE)
    }

    /// The current thread, if it is one of the VM's.
    fn current_thread(&self) -> Option<ThreadId> {
        None
    }

    /// The thread's number, or `INVALID_THREAD`, or `THREAD_NOT_ALIVE`. A thread is alive while its end is dispatched.
    fn thread_id(&self, thread: Reference<'_>) -> Status<ThreadId> {
        Err(ErrorCode::INVALID_THREAD)
    }

    /// A reference to a live thread.
    fn thread_reference(&self, thread: ThreadId) -> Status<sys::jthread> {
        Err(ErrorCode::NOT_AVAILABLE)
    }

    /// Describes a thread, which need not be alive.
    fn thread_info(&self, thread: Reference<'_>) -> Status<ThreadDescription> {
        Err(ErrorCode::NOT_AVAILABLE)
    }

    /// A thread's `JVMTI_THREAD_STATE_` bits.
    fn thread_state(&self, thread: Reference<'_>) -> Status<sys::jint> {
        Err(ErrorCode::NOT_AVAILABLE)
    }

    /// The live threads.
    fn all_threads(&self) -> Status<Vec<sys::jthread>> {
        Err(ErrorCode::NOT_AVAILABLE)
    }

    /// Starts a new thread as a daemon, and calls [`AgentThread::run`] on it.
    fn start_thread(&self, thread: Reference<'_>, body: AgentThread) -> Status {
        Err(ErrorCode::NOT_AVAILABLE)
    }

    /// A thread's frames, innermost first. While a frame's pop is dispatched, that frame is still there.
    fn stack(&self, thread: ThreadId) -> Status<Vec<Frame>> {
        Err(ErrorCode::NOT_AVAILABLE)
    }

    /// The length of [`stack`](Self::stack).
    fn frame_count(&self, thread: ThreadId) -> Status<usize> {
        Ok(self.stack(thread)?.len())
    }

    /// The classes that are loaded.
    fn loaded_classes(&self) -> Status<Vec<sys::jclass>> {
        Err(ErrorCode::NOT_AVAILABLE)
    }

    /// A class's descriptor, such as `Ljava/lang/String;`.
    fn class_signature(&self, class: Reference<'_>) -> Status<String> {
        Err(ErrorCode::NOT_AVAILABLE)
    }

    /// A class's generic signature, if it has one.
    fn class_generic_signature(&self, class: Reference<'_>) -> Status<Option<String>> {
        Ok(None)
    }

    /// A class's `JVMTI_CLASS_STATUS_` bits.
    fn class_status(&self, class: Reference<'_>) -> Status<sys::jint> {
        Err(ErrorCode::NOT_AVAILABLE)
    }

    /// The name of a class's source file, or `ABSENT_INFORMATION`.
    fn source_file(&self, class: Reference<'_>) -> Status<String> {
        Err(ErrorCode::NOT_AVAILABLE)
    }

    /// The methods that a class declares.
    fn class_methods(&self, class: Reference<'_>) -> Status<Vec<MethodId>> {
        Err(ErrorCode::NOT_AVAILABLE)
    }

    /// The fields that a class declares.
    fn class_fields(&self, class: Reference<'_>) -> Status<Vec<FieldId>> {
        Err(ErrorCode::NOT_AVAILABLE)
    }

    /// Describes a field of a class.
    fn field_info(&self, class: Reference<'_>, field: FieldId) -> Status<FieldDescription> {
        Err(ErrorCode::NOT_AVAILABLE)
    }

    /// A method's access flags.
    fn method_modifiers(&self, method: MethodId) -> Status<sys::jint> {
        Err(ErrorCode::NOT_AVAILABLE)
    }

    /// Describes a method.
    fn method_info(&self, method: MethodId) -> Status<MethodDescription> {
        Err(ErrorCode::NOT_AVAILABLE)
    }

    /// The class that declares a method.
    fn declaring_class(&self, method: MethodId) -> Status<sys::jclass> {
        Err(ErrorCode::NOT_AVAILABLE)
    }

    /// Where each line of a method that is not native begins, or `ABSENT_INFORMATION`.
    fn line_table(&self, method: MethodId) -> Status<Vec<sys::jvmtiLineNumberEntry>> {
        Err(ErrorCode::NOT_AVAILABLE)
    }

    /// An object's identity hash code.
    fn hash_code(&self, object: Reference<'_>) -> Status<sys::jint> {
        Err(ErrorCode::NOT_AVAILABLE)
    }

    /// Refuses a breakpoint or a watch whose method, location or field does not exist.
    fn check_request(&self, request: Request) -> Status {
        Ok(())
    }

    /// As [`Owner::posts_extension_event`](super::Owner::posts_extension_event).
    fn posts_extension_event(&self, event: EventId) -> bool {
        false
    }

    /// As [`Owner::first_enable`](super::Owner::first_enable).
    fn first_enable(&self, event: EventId, target: Target) -> Status {
        Ok(())
    }

    /// As [`Owner::last_disable`](super::Owner::last_disable).
    fn last_disable(&self, event: EventId, target: Target) {}

    /// As [`Owner::set_allocation_listener`](super::Owner::set_allocation_listener).
    fn set_allocation_listener(&self, is_installed: bool) {}

    /// As [`Owner::with_local_frame`](super::Owner::with_local_frame).
    #[inline]
    fn with_local_frame(&self, jni: *mut sys::JNIEnv, callback: &mut dyn FnMut()) {
        callback();
    }

    /// As [`Owner::compiled_methods`](super::Owner::compiled_methods).
    fn compiled_methods(&self, each: &mut dyn FnMut(&CompiledMethod)) {}

    /// As [`Owner::dynamic_code`](super::Owner::dynamic_code).
    fn dynamic_code(&self, each: &mut dyn FnMut(&JNIStr, usize, usize)) {}

    jvmti_macros::host_methods!();
}
