//! A VM whose handles are numbers, and callbacks that write down what they get.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::ptr::{self, null_mut};
use std::rc::Rc;

use jvmti_core::jni::jni_str;
use jvmti_core::jni::strings::JNIStr;
use jvmti_core::vm::{CompiledMethod, EnvironmentId, EventHandler, Owner, Status, Target, ThreadId};
use jvmti_core::{Capabilities, ErrorCode, EventCallbacks, EventId, EventMask, MethodId, Phase, events, sys};

pub(crate) const NOT_A_THREAD: usize = 999;
pub(crate) const EVERYTHING: Capabilities =
    Capabilities::from_raw(sys::jvmtiCapabilities::from_bits(u128::MAX));

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Hook {
    On(EventId, Target),
    Off(EventId, Target),
    Listener(bool),
}

#[derive(Default)]
pub(crate) struct Vm {
    pub(crate) hooks: RefCell<Vec<Hook>>,
    pub(crate) fails: Cell<bool>,
    pub(crate) dead: RefCell<HashSet<usize>>,
    /// `None` in a VM that cannot tell.
    pub(crate) current: Cell<Option<Status<ThreadId>>>,
    pub(crate) extensions: Cell<EventMask>,
    pub(crate) frames: Cell<usize>,
    pub(crate) freed: RefCell<Vec<usize>>,
    pub(crate) code: RefCell<Vec<CompiledMethod>>,
    pub(crate) notes_local_frames: Cell<bool>,
}

impl Owner for Vm {
    unsafe fn thread_id(&self, thread: sys::jthread) -> Status<ThreadId> {
        match thread.addr() {
            NOT_A_THREAD => Err(ErrorCode::INVALID_THREAD),
            number if self.dead.borrow().contains(&number) => Err(ErrorCode::THREAD_NOT_ALIVE),
            number => Ok(ThreadId(number as u64)),
        }
    }

    fn current_thread(&self) -> Status<ThreadId> {
        self.current.get().unwrap_or(Err(ErrorCode::NOT_AVAILABLE))
    }

    fn posts_extension_event(&self, event: EventId) -> bool {
        self.extensions.get().contains(event)
    }

    unsafe fn deallocate(&self, memory: *mut u8) {
        self.freed.borrow_mut().push(memory.addr());
    }

    fn first_enable(&self, event: EventId, target: Target) -> Status {
        self.hooks.borrow_mut().push(Hook::On(event, target));
        react("hook");
        if self.fails.get() { Err(ErrorCode::OUT_OF_MEMORY) } else { Ok(()) }
    }

    fn last_disable(&self, event: EventId, target: Target) {
        self.hooks.borrow_mut().push(Hook::Off(event, target));
    }

    fn set_allocation_listener(&self, is_installed: bool) {
        self.hooks.borrow_mut().push(Hook::Listener(is_installed));
    }

    fn with_local_frame(&self, jni: *mut sys::JNIEnv, callback: &mut dyn FnMut()) {
        let mark = |what| self.notes_local_frames.get().then(|| note(format!("{what} {}", jni.addr())));
        mark("push");
        callback();
        mark("pop");
    }

    fn frame_count(&self, _: ThreadId) -> Status<usize> {
        react("frame count");
        Ok(self.frames.get())
    }

    fn compiled_methods(&self, each: &mut dyn FnMut(&CompiledMethod)) {
        self.code.borrow().iter().for_each(each);
    }

    fn dynamic_code(&self, each: &mut dyn FnMut(&JNIStr, usize, usize)) {
        each(jni_str!("stub"), 900, 9);
    }
}

type Reaction = (&'static str, Box<dyn FnOnce()>);

thread_local! {
    static NOTES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    static REACTION: RefCell<Option<Reaction>> = const { RefCell::new(None) };
}

pub(crate) fn note(text: String) {
    NOTES.with_borrow_mut(|notes| notes.push(text.clone()));
    react(&text);
}

/// What was noted since the last call.
pub(crate) fn notes() -> Vec<String> {
    NOTES.take()
}

fn react(text: &str) {
    if let Some((_, reaction)) = REACTION.with_borrow_mut(|slot| slot.take_if(|(cue, _)| *cue == text)) {
        reaction();
    }
}

pub(crate) fn handle<T>(number: usize) -> *mut T {
    ptr::without_provenance_mut(number)
}

pub(crate) fn method(number: usize) -> MethodId {
    // SAFETY: this VM's ids are numbers, and no JVM gets one.
    unsafe { MethodId::from_raw(handle(number)) }
}

/// Callbacks that note the environment's number and a word.
pub(crate) fn noting() -> EventCallbacks {
    let mut table = EventCallbacks::default();
    macro_rules! note {
        ($($event:ident $word:literal ($($ty:ty),*))*) => {$({
            extern "system" fn callback(env: *mut sys::jvmtiEnv $(, _: $ty)*) {
                note(format!("{} {}", env.addr(), $word));
            }
            table.set::<events::$event>(Some(callback));
        })*};
    }
    type Jni = *mut sys::JNIEnv;
    use sys::{jfieldID, jmethodID, jobject};
    note! {
        VmStart "start" (Jni)
        VmInit "init" (Jni, jobject)
        VmDeath "death" (Jni)
        ThreadStart "thread" (Jni, jobject)
        ThreadEnd "end" (Jni, jobject)
        VirtualThreadEnd "end" (Jni, jobject)
        MethodEntry "entry" (Jni, jobject, jmethodID)
        VmObjectAlloc "alloc" (Jni, jobject, jobject, jobject, i64)
        GarbageCollectionStart "gc" ()
        ResourceExhausted "exhausted" (Jni, i32, *const std::ffi::c_void, *const std::ffi::c_char)
        Breakpoint "break" (Jni, jobject, jmethodID, i64)
        FieldAccess "read" (Jni, jobject, jmethodID, i64, jobject, jobject, jfieldID)
        FieldModification "write" (Jni, jobject, jmethodID, i64, jobject, jobject, jfieldID, std::ffi::c_char, sys::jvalue)
        FramePop "pop" (Jni, jobject, jmethodID, bool)
    }
    table
}

/// A live VM. Threads are numbers, and 0 is none.
#[derive(Clone)]
pub(crate) struct Rig(Rc<EventHandler<Vm>>);

impl std::ops::Deref for Rig {
    type Target = EventHandler<Vm>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Rig {
    pub(crate) fn new() -> Self {
        let handler = EventHandler::new(Vm::default());
        handler.set_phase(Phase::LIVE);
        Self(Rc::new(handler))
    }

    /// An environment with every capability, these callbacks, and these events enabled globally.
    pub(crate) fn env(&self, number: usize, table: EventCallbacks, events: &[EventId]) -> EnvironmentId {
        let env = self.add_environment(handle(number));
        self.set_capabilities(env, EVERYTHING).unwrap();
        // SAFETY: the size is the table's, and its callbacks are written for this VM's arguments.
        unsafe { self.set_event_callbacks(env, &table, size_of_val(&table) as i32) }.unwrap();
        events.iter().for_each(|&event| self.set(env, true, event, 0).unwrap());
        env
    }

    pub(crate) fn set(&self, env: EnvironmentId, on: bool, event: EventId, thread: usize) -> Status {
        // SAFETY: the owner takes any number for a thread.
        unsafe { self.set_event_notification_mode(env, on.into(), event, handle(thread)) }
    }

    /// Dispatches MethodEntry, and gives the notes.
    pub(crate) fn enter(&self, thread: usize) -> Vec<String> {
        // SAFETY: handles are numbers in this VM, and neither its owner nor a callback reads through one.
        unsafe { self.dispatch_method_entry(handle(7), handle(thread), null_mut()) };
        notes()
    }

    /// Runs `reaction` once, inside the callback that notes `cue`, or the owner's `hook` or `frame count`.
    pub(crate) fn on(&self, cue: &'static str, reaction: impl FnOnce(&Self) + 'static) {
        let rig = self.clone();
        REACTION.set(Some((cue, Box::new(move || reaction(&rig)))));
    }
}
