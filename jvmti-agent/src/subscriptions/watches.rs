//! Setting field watches so that no native method meets one under a compiled frame, where HotSpot crashes.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock};

use jni::objects::JClass;
use jvmti_core::__private::IgnorePoison;

use super::{Subscription, listen};
use crate::env::requests::Request;
use crate::events::{FieldAccess, FieldModification, NativeMethodBind};
use crate::{Error, ErrorCode, EventId, FieldId, Jvmti, Result, VmKind};

type Kind = fn(i32, FieldId) -> Request;

/// What the watches of one kind share. An event that is on for all threads keeps them in the interpreter.
type Interpreting = Arc<OnceLock<Subscription>>;

#[derive(Default)]
struct Guard {
    follows_bindings: AtomicBool,
    has_native_code: AtomicBool,
    /// Never held over a call to the JVM.
    watches: Mutex<HashMap<Request, Interpreting>>,
}

impl Jvmti {
    /// Asks for a `FieldAccess` event whenever the field is read. Each [component](crate::Load::component) has its
    /// own watches.
    ///
    /// HotSpot crashes if JNI uses a watched field under a compiled frame, and the JDK's native code uses the JDK's
    /// fields. So those are refused, unless the agent was loaded at start-up with a handler for the event that is not
    /// `manual`. That keeps all threads in the interpreter.
    ///
    /// For any other agent, a watch does the same while it is set, once the application has native code of its own.
    /// The watch is then refused while such a method is still running under a compiled frame.
    pub fn set_field_access_watch(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        self.set_guarded_watch(class, field, Request::AccessWatch)
    }

    /// Asks for a `FieldModification` event whenever the field is written. The JDK's fields are refused as by
    /// [`set_field_access_watch`](Self::set_field_access_watch).
    pub fn set_field_modification_watch(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        self.set_guarded_watch(class, field, Request::ModificationWatch)
    }

    /// As [`set_field_access_watch`](Self::set_field_access_watch), for any of the JDK's fields.
    ///
    /// # Safety
    /// Nothing reads the field through JNI while its thread's innermost frame is compiled. This crate itself reads
    /// fields of `Class`, `ClassLoader`, `VirtualThread` and `Throwable`.
    pub unsafe fn set_field_access_watch_unchecked(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        self.set_watch(class, field, Request::AccessWatch)
    }

    /// As [`set_field_modification_watch`](Self::set_field_modification_watch), for any of the JDK's fields.
    ///
    /// # Safety
    /// Nothing writes the field through JNI while its thread's innermost frame is compiled.
    pub unsafe fn set_field_modification_watch_unchecked(
        &self,
        class: &JClass<'_>,
        field: FieldId,
    ) -> Result<()> {
        self.set_watch(class, field, Request::ModificationWatch)
    }

    /// Undoes [`set_field_access_watch`](Self::set_field_access_watch).
    pub fn clear_field_access_watch(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        self.clear_guarded_watch(class, field, Request::AccessWatch)
    }

    /// Undoes [`set_field_modification_watch`](Self::set_field_modification_watch).
    pub fn clear_field_modification_watch(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        self.clear_guarded_watch(class, field, Request::ModificationWatch)
    }

    fn set_guarded_watch(&self, class: &JClass<'_>, field: FieldId, kind: Kind) -> Result<()> {
        let request = kind(self.holder_key(class, field)?, field);
        if self.vm_kind() != VmKind::HotSpot || self.is_on_for_good(request.event()) {
            return self.set_watch(class, field, kind);
        }
        self.refuse_field_of_jdk(class, field, request.event())?;
        // Another thread may come first.
        let _ = self.local_storage::<Guard>().map(drop).or_else(|_| self.set_local_storage(Guard::default()));
        let guard = self.local_storage::<Guard>()?;
        let set = guard.admit(self, request).and_then(|()| self.set_watch(class, field, kind));
        set.inspect_err(|_| guard.release(self, request))
    }

    /// Sets a watch with no guard, which a detach clears.
    pub(crate) fn set_watch(&self, class: &JClass<'_>, field: FieldId, kind: Kind) -> Result<()> {
        self.0.detaching.clear_watches.set(clear_all);
        self.watch(class, field, kind, true)
    }

    fn clear_guarded_watch(&self, class: &JClass<'_>, field: FieldId, kind: Kind) -> Result<()> {
        self.watch(class, field, kind, false)?;
        if let Ok(guard) = self.local_storage::<Guard>() {
            guard.release(self, kind(self.holder_key(class, field)?, field));
        }
        Ok(())
    }

    fn refuse_field_of_jdk(&self, class: &JClass<'_>, field: FieldId, event: EventId) -> Result<()> {
        if self.with_holder(class, field, &|holder| self.is_jdk_class(holder))?? {
            let name = self.field_name(class, field)?;
            let message = format_args!(
                "`{name}` is a field of the JDK, whose native code may use it under a compiled frame; \
                 load the agent at start-up, with a handler for {event} that is not `manual`"
            );
            return Err(Error::with_code(ErrorCode::OPAQUE_FRAME, message));
        }
        Ok(())
    }
}

impl Guard {
    fn admit(&self, jvmti: &Jvmti, request: Request) -> Result<()> {
        let mut watches = self.watches.lock().ignore_poison();
        let alike = watches.iter().find(|(other, _)| other.event() == request.event());
        let interpreting = alike.map(|(_, shared)| Arc::clone(shared)).unwrap_or_default();
        watches.insert(request, Arc::clone(&interpreting));
        drop(watches);
        if !self.follows_bindings.load(SeqCst) {
            self.follow_bindings(jvmti)?;
        }
        if self.has_native_code.load(SeqCst) && interpreting.get().is_none() {
            let subscription = interpret(jvmti, request.event())?;
            jvmti.await_compiled_natives(false)?;
            interpreting.get_or_init(|| subscription);
        }
        Ok(())
    }

    fn release(&self, jvmti: &Jvmti, request: Request) {
        if !jvmti.requests().contains_key(&request) {
            let ended = self.watches.lock().ignore_poison().remove(&request);
            drop(ended);
        }
    }

    fn follow_bindings(&self, jvmti: &Jvmti) -> Result<()> {
        let bound = |event: &NativeMethodBind| event.jvmti().local_storage::<Self>()?.bound(event);
        let subscription = listen(jvmti, bound)?;
        jvmti.with_jni(|env| {
            let has_native_code =
                jvmti.compiles_at_once() || jvmti.have_native_code(&jvmti.loaded_classes(env)?)?;
            self.has_native_code.fetch_or(has_native_code, SeqCst);
            Ok(())
        })?;
        if !self.follows_bindings.swap(true, SeqCst) {
            subscription.keep();
        }
        Ok(())
    }

    /// The method has not run yet.
    fn bound(&self, event: &NativeMethodBind) -> Result<()> {
        let jvmti = event.jvmti();
        if self.has_native_code.load(SeqCst)
            || !jvmti.is_foreign_code(std::ptr::without_provenance(event.address()))
            || jvmti
                .with_jni(|env| jvmti.is_jdk_class(&jvmti.method_declaring_class(env, event.method())?))?
        {
            return Ok(());
        }
        self.has_native_code.store(true, SeqCst);
        let watches = self.watches.lock().ignore_poison().clone();
        for (request, interpreting) in watches.iter().filter(|(_, shared)| shared.get().is_none()) {
            let subscription = interpret(jvmti, request.event())?;
            interpreting.get_or_init(|| subscription);
        }
        Ok(())
    }
}

fn interpret(jvmti: &Jvmti, event: EventId) -> Result<Subscription> {
    if event == EventId::FIELD_ACCESS {
        listen(jvmti, |_: &FieldAccess| {})
    } else {
        listen(jvmti, |_: &FieldModification| {})
    }
}

/// For a detach. A single one may fail, because it has ended with its class.
fn clear_all(jvmti: &Jvmti) -> Result<()> {
    let mut by_class = HashMap::<i32, Vec<(FieldId, Kind)>>::new();
    for request in jvmti.take_requests(|request| request.event() != EventId::BREAKPOINT) {
        let (class, field, kind): (_, _, Kind) = match request {
            Request::AccessWatch(class, field) => (class, field, Request::AccessWatch),
            Request::ModificationWatch(class, field) => (class, field, Request::ModificationWatch),
            Request::Breakpoint(..) => continue,
        };
        by_class.entry(class).or_default().push((field, kind));
    }
    if by_class.is_empty() || jvmti.is_scripted() {
        return Ok(());
    }
    jvmti.with_jni(|env| {
        for class in jvmti.loaded_classes(env)? {
            for &(field, kind) in by_class.get(&jvmti.object_hash_code(&class)?).into_iter().flatten() {
                _ = jvmti.clear_guarded_watch(&class, field, kind);
            }
        }
        Ok(())
    })
}
