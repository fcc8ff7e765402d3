//! The host's questions, answered from what the test has declared.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::{ptr, thread};

use jvmti_core::__private::grantable_capabilities;

use super::world::{Id, Life, Member, World, pointer};
use super::{agent_threads, lock};
use crate::host::{
    AgentThread, Environment, FieldDescription, MethodDescription, Reference, Request, Status,
    ThreadDescription, ThreadId, Vm,
};
use crate::report::Sink;
use crate::{Capabilities, ErrorCode, EventId, FieldId, Frame, MethodId, Phase, VmKind, sys};

#[repr(transparent)]
pub(super) struct Table(pub(super) sys::JNINativeInterface_);

// SAFETY: it holds only functions, and is never changed.
unsafe impl Send for Table {}

// SAFETY: as above.
unsafe impl Sync for Table {}

/// Its address is also its `JNIEnv`, on every thread.
#[repr(C)]
pub(super) struct Script {
    jni: &'static Table,
    world: Arc<Mutex<World>>,
    reports: Sink,
    /// Only this thread ever stands for a thread that the test has declared, which `PerThread` relies on.
    owner: thread::ThreadId,
    kind: VmKind,
}

impl Script {
    pub(super) fn new(kind: VmKind, jni: &'static Table, reports: Sink) -> Self {
        Self { jni, world: Arc::new(Mutex::new(World::new())), reports, owner: thread::current().id(), kind }
    }

    pub(super) fn world(&self) -> MutexGuard<'_, World> {
        lock(&self.world)
    }

    fn thread(&self, thread: Reference<'_>) -> Status<(MutexGuard<'_, World>, Id)> {
        let world = self.world();
        let id = world.resolve(thread.as_raw()).filter(|id| world.threads.contains_key(id));
        Ok((world, id.ok_or(ErrorCode::INVALID_THREAD)?))
    }

    fn class(&self, class: Reference<'_>) -> Status<(MutexGuard<'_, World>, Id)> {
        let world = self.world();
        let id = world.resolve(class.as_raw()).filter(|id| world.classes.contains_key(id));
        Ok((world, id.ok_or(ErrorCode::INVALID_CLASS)?))
    }

    fn method<T>(&self, method: MethodId, f: impl FnOnce(&Member) -> T) -> Status<T> {
        self.world().methods.get(&method.as_raw().addr()).map(f).ok_or(ErrorCode::INVALID_METHODID)
    }
}

pub(super) fn method_id(id: Id) -> MethodId {
    // SAFETY: a scripted VM looks each id up.
    unsafe { MethodId::from_raw(pointer(id)) }
}

pub(super) fn field_id(id: Id) -> FieldId {
    // SAFETY: a scripted VM looks each id up.
    unsafe { FieldId::from_raw(pointer(id)) }
}

fn members(all: &BTreeMap<Id, Member>, class: Id) -> impl Iterator<Item = Id> {
    all.iter().filter(move |(_, member)| member.class == class).map(|(&id, _)| id)
}

// SAFETY: the `JNIEnv` works on every thread, and references and ids are numbers that stay valid.
unsafe impl Vm for Script {
    fn capabilities(&self, phase: Phase) -> Capabilities {
        grantable_capabilities(phase != Phase::ONLOAD)
    }

    fn vm_kind(&self) -> VmKind {
        self.kind
    }

    fn jni_env(&self) -> *mut sys::JNIEnv {
        ptr::from_ref(self).cast_mut().cast()
    }

    fn current_thread(&self) -> Option<ThreadId> {
        let (world, here) = (self.world(), thread::current().id());
        let id = if here == self.owner { world.current } else { *world.running.get(&here)? };
        (world.threads[&id].life == Life::Alive).then_some(ThreadId(id as u64))
    }

    fn thread_id(&self, thread: Reference<'_>) -> Status<ThreadId> {
        let (world, id) = self.thread(thread)?;
        (world.threads[&id].life == Life::Alive)
            .then_some(ThreadId(id as u64))
            .ok_or(ErrorCode::THREAD_NOT_ALIVE)
    }

    fn thread_reference(&self, thread: ThreadId) -> Status<sys::jthread> {
        Ok(pointer(thread.0 as Id))
    }

    fn thread_info(&self, thread: Reference<'_>) -> Status<ThreadDescription> {
        let (world, id) = self.thread(thread)?;
        let (data, priority) = (&world.threads[&id], world.threads[&id].agent_priority);
        let description = ThreadDescription::new(&data.name).daemon(priority.is_some());
        Ok(description.priority(priority.unwrap_or(sys::JVMTI_THREAD_NORM_PRIORITY)))
    }

    fn thread_state(&self, thread: Reference<'_>) -> Status<sys::jint> {
        let (world, id) = self.thread(thread)?;
        Ok(match world.threads[&id].life {
            Life::Unstarted => 0,
            Life::Alive => sys::JVMTI_THREAD_STATE_ALIVE | sys::JVMTI_THREAD_STATE_RUNNABLE,
            Life::Ended => sys::JVMTI_THREAD_STATE_TERMINATED,
        })
    }

    fn all_threads(&self) -> Status<Vec<sys::jthread>> {
        Ok(self
            .world()
            .threads
            .iter()
            .filter(|(_, data)| data.life == Life::Alive)
            .map(|(&id, _)| pointer(id))
            .collect())
    }

    fn start_thread(&self, thread: Reference<'_>, body: AgentThread) -> Status {
        let id = self.thread(thread)?.1;
        agent_threads::start(&self.world, self.reports, id, body)
    }

    fn stack(&self, thread: ThreadId) -> Status<Vec<Frame>> {
        self.world()
            .threads
            .get(&(thread.0 as Id))
            .map(|data| data.stack.clone())
            .ok_or(ErrorCode::INVALID_THREAD)
    }

    fn loaded_classes(&self) -> Status<Vec<sys::jclass>> {
        Ok(self.world().classes.keys().map(|&id| pointer(id)).collect())
    }

    fn class_signature(&self, class: Reference<'_>) -> Status<String> {
        self.class(class).map(|(world, id)| world.classes[&id].signature.clone())
    }

    fn class_status(&self, class: Reference<'_>) -> Status<sys::jint> {
        Ok(match self.class_signature(class)?.as_bytes() {
            [b'[', ..] => sys::JVMTI_CLASS_STATUS_ARRAY,
            [_] => sys::JVMTI_CLASS_STATUS_PRIMITIVE,
            _ => {
                sys::JVMTI_CLASS_STATUS_VERIFIED
                    | sys::JVMTI_CLASS_STATUS_PREPARED
                    | sys::JVMTI_CLASS_STATUS_INITIALIZED
            }
        })
    }

    fn source_file(&self, class: Reference<'_>) -> Status<String> {
        let (world, id) = self.class(class)?;
        world.classes[&id].source_file.clone().ok_or(ErrorCode::ABSENT_INFORMATION)
    }

    fn class_methods(&self, class: Reference<'_>) -> Status<Vec<MethodId>> {
        self.class(class).map(|(world, id)| members(&world.methods, id).map(method_id).collect())
    }

    fn class_fields(&self, class: Reference<'_>) -> Status<Vec<FieldId>> {
        self.class(class).map(|(world, id)| members(&world.fields, id).map(field_id).collect())
    }

    fn field_info(&self, _: Reference<'_>, field: FieldId) -> Status<FieldDescription> {
        let world = self.world();
        let field = world.fields.get(&field.as_raw().addr()).ok_or(ErrorCode::INVALID_FIELDID)?;
        Ok(FieldDescription::new(&field.name, &field.descriptor))
    }

    fn method_info(&self, method: MethodId) -> Status<MethodDescription> {
        self.method(method, |method| {
            MethodDescription::new(&method.name, &method.descriptor).native(method.is_native)
        })
    }

    fn method_modifiers(&self, method: MethodId) -> Status<sys::jint> {
        const PUBLIC: sys::jint = 0x1;
        const NATIVE: sys::jint = 0x100;
        self.method(method, |method| if method.is_native { PUBLIC | NATIVE } else { PUBLIC })
    }

    fn is_method_obsolete(&self, method: MethodId) -> Status<bool> {
        // Nothing is ever redefined.
        self.method(method, |_| false)
    }

    fn declaring_class(&self, method: MethodId) -> Status<sys::jclass> {
        self.method(method, |method| pointer(method.class))
    }

    fn line_table(&self, method: MethodId) -> Status<Vec<sys::jvmtiLineNumberEntry>> {
        let lines = self.method(method, |method| method.lines.clone())?;
        if lines.is_empty() { Err(ErrorCode::ABSENT_INFORMATION) } else { Ok(lines) }
    }

    fn hash_code(&self, object: Reference<'_>) -> Status<sys::jint> {
        self.world().resolve(object.as_raw()).map(|id| id as sys::jint).ok_or(ErrorCode::INVALID_OBJECT)
    }

    fn set_tag(&self, env: &Environment<Self>, object: Reference<'_>, tag: i64) -> Status {
        let mut world = self.world();
        let id = world.resolve(object.as_raw()).ok_or(ErrorCode::INVALID_OBJECT)?;
        world.tags.insert((env.id(), id), tag);
        Ok(())
    }

    fn get_tag(&self, env: &Environment<Self>, object: Reference<'_>) -> Status<i64> {
        let world = self.world();
        let id = world.resolve(object.as_raw()).ok_or(ErrorCode::INVALID_OBJECT)?;
        Ok(world.tags.get(&(env.id(), id)).copied().unwrap_or(0))
    }

    fn posts_extension_event(&self, _: EventId) -> bool {
        true
    }

    /// The test posts the samples.
    fn set_heap_sampling_interval(&self, _: &Environment<Self>, _: usize) -> Status {
        Ok(())
    }

    fn check_request(&self, request: Request) -> Status {
        match request {
            Request::Breakpoint(frame) => self.method(frame.method(), |_| ()),
            Request::FieldAccess(field) | Request::FieldModification(field) => {
                self.world().fields.get(&field.as_raw().addr()).map(drop).ok_or(ErrorCode::INVALID_FIELDID)
            }
            _ => Err(ErrorCode::NOT_AVAILABLE),
        }
    }
}
