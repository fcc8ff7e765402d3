//! Threads.

use jni::objects::{JClassLoader, JObject, JThread};
use jni::{Env, jni_sig, jni_str};

use super::state::ThreadState;
use crate::env::Jvmti;
use crate::env::arguments::length;
use crate::env::memory::{Array, Locals, Temporary, Text, get_array};
use crate::{Capabilities, Error, ErrorCode, Result, VmKind, sys};

/// What a thread says about itself.
#[derive(Debug)]
pub struct ThreadInfo<'l> {
    name: String,
    priority: i32,
    is_daemon: bool,
    group: JObject<'l>,
    context_class_loader: JClassLoader<'l>,
}

impl<'l> ThreadInfo<'l> {
    /// The name. A virtual thread's is empty unless it was given one.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The priority, from 1 to 10.
    pub fn priority(&self) -> i32 {
        self.priority
    }

    /// Whether the JVM can exit while the thread runs.
    pub fn is_daemon(&self) -> bool {
        self.is_daemon
    }

    /// The `ThreadGroup`. A thread that has ended has none.
    pub fn group(&self) -> Option<&JObject<'l>> {
        Some(&self.group).filter(|group| !group.is_null())
    }

    /// The context class loader.
    pub fn context_class_loader(&self) -> Option<&JClassLoader<'l>> {
        Some(&self.context_class_loader).filter(|loader| !loader.is_null())
    }
}

impl Jvmti {
    /// The platform threads that are alive.
    pub fn all_threads<'l>(&self, env: &mut Env<'l>) -> Result<Vec<JThread<'l>>> {
        let locals = Locals::new(env);
        // SAFETY: the result is an array of new local references to threads.
        unsafe { Ok(locals.all::<JThread<'_>>(&get_array!(self, GetAllThreads)?)) }
    }

    /// The current thread, which may be a virtual one. It is null early in the start phase.
    pub fn current_thread<'l>(&self, env: &mut Env<'l>) -> Result<JThread<'l>> {
        let locals = Locals::new(env);
        // SAFETY: the result is null or a new local reference to a thread.
        unsafe { Ok(locals.one::<JThread<'_>>(get!(self, GetCurrentThread)?)) }
    }

    /// The thread's name. A virtual thread's is empty unless it was given one.
    pub fn thread_name(&self, thread: &JThread<'_>) -> Result<String> {
        // SAFETY: the reference is valid. The name and the two references in the result are ours to release.
        unsafe {
            let info: sys::jvmtiThreadInfo = get!(self, GetThreadInfo, self.thread_argument(thread)?)?;
            drop((Temporary::new(self, info.thread_group), Temporary::new(self, info.context_class_loader)));
            Ok(Text::new(self, info.name).to_string())
        }
    }

    /// The thread's name, priority, group and class loader.
    pub fn thread_info<'l>(&self, env: &mut Env<'l>, thread: &JThread<'_>) -> Result<ThreadInfo<'l>> {
        let locals = Locals::new(env);
        // SAFETY: the reference is valid. The name and the two references in the result are ours.
        unsafe {
            let info: sys::jvmtiThreadInfo = get!(self, GetThreadInfo, self.thread_argument(thread)?)?;
            Ok(ThreadInfo {
                name: Text::new(self, info.name).to_string(),
                priority: info.priority,
                is_daemon: info.is_daemon,
                group: locals.one::<JObject<'_>>(info.thread_group),
                context_class_loader: locals.one::<JClassLoader<'_>>(info.context_class_loader),
            })
        }
    }

    /// What the thread is doing. On JDK 8, asking about another thread pauses them all.
    pub fn thread_state(&self, thread: &JThread<'_>) -> Result<ThreadState> {
        // A thread that has ended has a state too.
        let _turn = self.keep_alive(thread);
        let thread = self.thread_argument(thread)?;
        // SAFETY: the reference is valid. The list's result is one allocation, which repeats that reference.
        unsafe {
            // Outside a pause, nothing keeps JDK 8 from freeing a thread that ends while it is read.
            if self.vm_kind() == VmKind::HotSpot && self.version().jdk() < 11 && !thread.is_null() {
                let stacks = get!(self, GetThreadListStackTraces, 1, &raw const thread, 0)?;
                let state = Array::new(self, stacks, 1).first().map(|info| ThreadState::from_raw(info.state));
                return state
                    .ok_or_else(|| Error::with_code(ErrorCode::INVALID_THREAD, "the thread has no state"));
            }
            get!(self, GetThreadState, thread).map(ThreadState::from_raw)
        }
    }

    /// Interrupts a thread, as `Thread.interrupt` does.
    pub fn interrupt_thread(&self, thread: &JThread<'_>) -> Result<()> {
        let _alive = self.keep_alive(thread)?;
        let held = self.resolve_thread(thread)?;
        // SAFETY: it is a thread.
        let thread = unsafe { held.view::<JThread<'_>>() };
        if self.interrupts_in_java(thread) {
            let interrupt = |env: &mut Env<'_>| {
                Ok(env.call_method(thread, jni_str!("interrupt"), jni_sig!("()V"), &[]).map(drop)?)
            };
            return self.running_java(&sys::functions::InterruptThread, || self.with_jni(interrupt));
        }
        // SAFETY: the reference is valid.
        unsafe { call_java!(self, InterruptThread, thread.as_raw()) }
    }

    /// For a virtual thread HotSpot calls `interrupt` too, and keeps all threads from being resumed meanwhile. If the
    /// caller is suspended there, that is for ever. What is to be refused is left to the JVM.
    fn interrupts_in_java(&self, thread: &JThread<'_>) -> bool {
        self.vm_kind() == VmKind::HotSpot
            && self.version().jdk() >= 19
            && self.capabilities().is_ok_and(|held| held.contains(Capabilities::SIGNAL_THREAD))
            && self.is_virtual(thread).unwrap_or(false)
            && self.thread_state(thread).is_ok_and(ThreadState::is_alive)
    }

    /// A list of threads as JVMTI takes it: the length and the references.
    pub(crate) fn thread_list(&self, threads: &[&JThread<'_>]) -> Result<(sys::jint, Vec<sys::jthread>)> {
        let list: Vec<_> =
            threads.iter().map(|thread| self.thread_argument(thread)).collect::<Result<_>>()?;
        if let Some(index) = list.iter().position(|thread| thread.is_null()) {
            return Err(Error::with_code(
                ErrorCode::INVALID_THREAD,
                format_args!("thread {index} of the list is null"),
            ));
        }
        Ok((length("threads", list.len())?, list))
    }

    pub(crate) fn is_current_thread(&self, thread: &JThread<'_>) -> Result<bool> {
        if thread.is_null() {
            return Ok(true);
        }
        let current = self.resolve_thread(&JThread::null())?;
        // SAFETY: any object is a `JObject`.
        self.is_same_object(unsafe { current.view() }, thread)
    }
}

/// Asks each item once: the agent's `AsRef` could name one thread for a check, and another for the call.
pub(crate) fn resolved<'a, 'l>(threads: &'a [impl AsRef<JThread<'l>>]) -> Vec<&'a JThread<'l>> {
    threads.iter().map(AsRef::as_ref).collect()
}
