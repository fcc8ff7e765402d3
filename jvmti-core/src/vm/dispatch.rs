//! From one of the VM's events to the environments' callbacks.

use std::any::Any;
use std::ptr;

use super::{Client, EnvironmentId, EventHandler, ExtensionEvent, Owner, Request, ThreadId};
use crate::{
    Capabilities, EventId, EventMask, FieldId, Frame, JvmEvent, MethodId, Phase, RawEvent, events, raw, sys,
};

/// An event's `JNIEnv` and thread. Either may be null.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub(super) jni: *mut sys::JNIEnv,
    pub(super) thread: sys::jthread,
}

impl Origin {
    pub(super) const NONE: Self = Self { jni: ptr::null_mut(), thread: ptr::null_mut() };
}

/// How an event reaches an environment: through its slot, or as an extension.
pub(super) trait Deliver: JvmEvent {
    type Callback: Copy;

    fn callback(client: &Client) -> Option<Self::Callback>;

    /// # Safety
    /// The arguments are what JVMTI promises the callback, and it is fit to run now.
    unsafe fn call(callback: Self::Callback, env: *mut sys::jvmtiEnv, args: &Self::Args);
}

impl<E: RawEvent> Deliver for E {
    type Callback = <E as RawEvent>::Callback;

    #[inline(always)]
    fn callback(client: &Client) -> Option<Self::Callback> {
        client.callbacks.get::<E>()
    }

    #[inline(always)]
    unsafe fn call(callback: Self::Callback, env: *mut sys::jvmtiEnv, args: &Self::Args) {
        // SAFETY: the caller's promise is the same.
        unsafe { <E as RawEvent>::call(callback, env, args) }
    }
}

jvmti_macros::event_dispatch!();

impl<O: Owner> EventHandler<O> {
    /// Whether there is anything to do. Some events change the handler even when nobody gets them.
    #[inline(always)]
    fn is_due<E: Deliver>(&self) -> bool {
        match E::ID {
            EventId::VM_START | EventId::VM_INIT | EventId::VM_DEATH => true,
            EventId::THREAD_END | EventId::VIRTUAL_THREAD_END => true,
            EventId::FRAME_POP => self.filters.has_frame_pops(),
            EventId::COMPILED_METHOD_LOAD => {
                let enabled = self.enabled_anywhere();
                enabled.contains(E::ID) || enabled.contains(EventId::COMPILED_METHOD_UNLOAD)
            }
            _ => self.is_enabled::<E>(),
        }
    }

    #[inline(always)]
    pub(super) fn is_in_phase<E: Deliver>(&self) -> bool {
        E::INFO.phases().contains(&self.phase())
    }

    /// Sends the event, with what its kind needs before and after.
    ///
    /// # Safety
    /// `args` are what JVMTI promises a callback of `E` on this thread, and `origin` is taken from them.
    #[inline(always)]
    unsafe fn post<E: Deliver>(&self, origin: Origin, args: E::Args) {
        match E::ID {
            EventId::VM_START if self.phase() != Phase::LIVE => self.set_phase(Phase::START),
            EventId::VM_INIT => self.set_phase(Phase::LIVE),
            EventId::COMPILED_METHOD_LOAD => self.post_pending_unloads(),
            _ => {}
        }
        let any: &dyn Any = &args;
        // SAFETY: the caller vouches for the arguments.
        unsafe {
            if let Some(args) = any.downcast_ref() {
                self.chain_class_bytes(args, false);
            } else if let Some(args) = any.downcast_ref() {
                self.chain_native_address(args);
            } else if let Some(request) = request_of(any) {
                self.filters.with_requesters(request, |asked| {
                    self.send::<E>(origin, &args, |env| asked.contains(&env))
                });
            } else if E::ID == EventId::VM_START {
                self.router.for_each_in_two_groups(
                    E::ID,
                    || None,
                    |client| client.capabilities.contains(Capabilities::GENERATE_EARLY_VMSTART),
                    |client| self.call::<E>(client, origin.jni, &args),
                );
            } else if E::ID == EventId::FRAME_POP {
                let asked = self.take_frame_pop(origin.thread).unwrap_or_default();
                self.send::<E>(origin, &args, |env| asked.contains(&env));
            } else {
                self.send::<E>(origin, &args, |_| true);
            }
        }
        match E::ID {
            EventId::VM_DEATH => self.set_phase(Phase::DEAD),
            EventId::THREAD_END | EventId::VIRTUAL_THREAD_END => {
                // SAFETY: the caller vouches for the thread.
                if let Some(thread) = unsafe { self.thread_of(origin.thread) } {
                    self.forget_thread(thread);
                }
            }
            _ => {}
        }
    }

    /// Uses up the requests for the pop of a thread's top frame, and gives the environments that made them.
    ///
    /// # Safety
    /// `thread` is the event's.
    unsafe fn take_frame_pop(&self, thread: sys::jthread) -> Option<Vec<EnvironmentId>> {
        // SAFETY: the caller vouches for the thread.
        let thread = unsafe { self.thread_of(thread) }?;
        Some(self.filters.take_frame_pop(thread, self.owner.frame_count(thread).ok()?))
    }

    /// Calls the callback of each environment that has enabled the event and that `wants` accepts.
    ///
    /// # Safety
    /// As for `post`.
    #[inline(always)]
    pub(super) unsafe fn send<E: Deliver>(
        &self,
        origin: Origin,
        args: &E::Args,
        wants: impl Fn(EnvironmentId) -> bool,
    ) {
        // With a copy of its own, the closure keeps the arguments out of memory.
        let args = *args;
        // SAFETY: the caller vouches for the arguments.
        unsafe {
            self.for_each_client::<E>(origin.thread, move |env, client| {
                if wants(env) {
                    self.call::<E>(client, origin.jni, &args);
                }
            });
        }
    }

    /// # Safety
    /// `thread` is null or the event's.
    #[inline(always)]
    pub(super) unsafe fn for_each_client<E: Deliver>(
        &self,
        thread: sys::jthread,
        mut f: impl FnMut(EnvironmentId, &Client),
    ) {
        if self.is_in_phase::<E>() {
            // SAFETY: the caller vouches for the thread.
            let thread = move || unsafe { self.thread_of(thread) };
            self.router.for_each(E::ID, thread, move |subscriber| {
                f(EnvironmentId(subscriber.id), &subscriber.payload)
            });
        }
    }

    /// # Safety
    /// As for `post`.
    #[inline(always)]
    pub(super) unsafe fn call<E: Deliver>(&self, client: &Client, jni: *mut sys::JNIEnv, args: &E::Args) {
        // The VM may have died while an earlier environment's callback ran.
        if let Some(callback) = E::callback(client)
            && self.phase() != Phase::DEAD
        {
            let env = ptr::with_exposed_provenance_mut(client.env);
            // SAFETY: the caller vouches for the arguments, and `set_event_callbacks` was promised the callback.
            self.owner.with_local_frame(jni, &mut || unsafe { E::call(callback, env, args) });
        }
    }

    /// The thread that an event names, or else the current one.
    ///
    /// # Safety
    /// `thread` is null or the event's.
    unsafe fn thread_of(&self, thread: sys::jthread) -> Option<ThreadId> {
        // SAFETY: the caller vouches for the thread.
        if thread.is_null() { self.owner.current_thread() } else { unsafe { self.owner.thread_id(thread) } }
            .ok()
    }
}

/// What an environment must have asked for to get the event with these arguments, if it is of that kind.
#[inline(always)]
fn request_of(args: &dyn Any) -> Option<Request> {
    if let Some(&raw::Breakpoint { method, location, .. }) = args.downcast_ref() {
        Some(Request::Breakpoint(Frame::new(MethodId::new(method), location)))
    } else if let Some(&raw::FieldAccess { field, .. }) = args.downcast_ref() {
        Some(Request::FieldAccess(FieldId::new(field)))
    } else {
        let &raw::FieldModification { field, .. } = args.downcast_ref()?;
        Some(Request::FieldModification(FieldId::new(field)))
    }
}
