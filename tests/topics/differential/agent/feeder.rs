//! The real environment that is the VM behind the handler.

use std::ptr::{self, null_mut};
use std::sync::{LazyLock, Mutex};

use jvmti_core::vm::{EventHandler, Owner, Status, Target, ThreadId};
use jvmti_core::{Capabilities, ErrorCode, EventCallbacks, EventId, Phase, events, sys};

use crate::{WANTED, real_environment};

pub(crate) static HANDLER: LazyLock<EventHandler<Feeder>> = LazyLock::new(|| {
    let (env, capabilities) = real_environment(WANTED);
    EventHandler::new(Feeder { env: env.expose_provenance(), capabilities })
});

/// Global references. A thread's number, which is also its tag, is its place here counted from 1.
static THREADS: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// The handler must hear of these whoever has enabled them.
const ENDS: [EventId; 2] = [EventId::THREAD_END, EventId::VIRTUAL_THREAD_END];

pub(crate) struct Feeder {
    env: usize,
    capabilities: Capabilities,
}

fn env() -> *mut sys::jvmtiEnv {
    ptr::with_exposed_provenance_mut(HANDLER.owner().env)
}

pub(crate) fn has_virtual_threads() -> bool {
    HANDLER.owner().capabilities.contains(Capabilities::SUPPORT_VIRTUAL_THREADS)
}

/// Invokes `$each` with every event that is compared: its type, its dispatch function and its arguments.
macro_rules! compared_events {
    ($each:ident) => {
        $each!(ThreadStart, dispatch_thread_start,);
        $each!(ThreadEnd, dispatch_thread_end,);
        $each!(VirtualThreadStart, dispatch_virtual_thread_start,);
        $each!(VirtualThreadEnd, dispatch_virtual_thread_end,);
        $each!(ClassLoad, dispatch_class_load, _class: sys::jclass);
        $each!(ClassPrepare, dispatch_class_prepare, _class: sys::jclass);
        $each!(MethodEntry, dispatch_method_entry, method: sys::jmethodID => method);
        $each!(MethodExit, dispatch_method_exit, method: sys::jmethodID, threw: bool, _value: sys::jvalue => method, threw);
        $each!(MonitorWait, dispatch_monitor_wait, _object: sys::jobject, timeout: i64 => timeout);
        $each!(MonitorWaited, dispatch_monitor_waited, _object: sys::jobject, timed_out: bool => timed_out);
        $each!(ExceptionCatch, dispatch_exception_catch, method: sys::jmethodID, at: i64, _thrown: sys::jobject => method, at);
        $each!(
            Exception, dispatch_exception,
            method: sys::jmethodID, at: i64, _thrown: sys::jobject, catcher: sys::jmethodID, catch_at: i64
            => method, at, catcher, catch_at
        );
    };
}
pub(crate) use compared_events;

pub(crate) fn start() {
    let mut table = EventCallbacks::default();
    macro_rules! feed {
        ($event:ident, $dispatch:ident, $($arg:ident: $ty:ty),* $(=> $($logged:ident),*)?) => {{
            unsafe extern "system" fn feed(_: *mut sys::jvmtiEnv, jni: *mut sys::JNIEnv, thread: sys::jthread $(, $arg: $ty)*) {
                // SAFETY: the arguments are HotSpot's for the same event.
                unsafe { HANDLER.$dispatch(jni, thread $(, $arg)*) }
            }
            table.set::<events::$event>(Some(feed));
        }};
    }
    compared_events!(feed);
    HANDLER.set_phase(Phase::LIVE);
    // SAFETY: the table has that size.
    assert_eq!(unsafe { call!(env(), SetEventCallbacks, &table, size_of_val(&table) as i32) }, 0);
    for &event in &ENDS[..if has_virtual_threads() { 2 } else { 1 }] {
        switch(sys::JVMTI_ENABLE, event, Target::Global).unwrap();
    }
}

/// # Safety
/// `thread` is a global reference that is never deleted.
pub(crate) unsafe fn register(thread: sys::jthread) {
    let number = {
        let mut threads = THREADS.lock().unwrap();
        threads.push(thread.expose_provenance());
        threads.len()
    };
    // SAFETY: the caller vouches for the reference.
    assert_eq!(unsafe { call!(env(), SetTag, thread, number as i64) }, 0);
}

pub(crate) fn thread_count() -> u64 {
    THREADS.lock().unwrap().len() as u64
}

pub(crate) fn thread(number: u64) -> sys::jthread {
    ptr::with_exposed_provenance_mut(THREADS.lock().unwrap()[number as usize - 1])
}

/// The number of a registered thread, or 0.
///
/// # Safety
/// `thread` is null or a valid reference.
pub(crate) unsafe fn number(thread: sys::jthread) -> u64 {
    let mut tag = 0;
    // SAFETY: the caller vouches for the reference. A call that fails leaves the 0.
    unsafe { call!(env(), GetTag, thread, &mut tag) };
    tag.cast_unsigned()
}

fn status(code: sys::jvmtiError) -> Status {
    if code == 0 { Ok(()) } else { Err(ErrorCode::from_raw(code)) }
}

fn switch(mode: sys::jvmtiEventMode, event: EventId, target: Target) -> Status {
    let thread = match target {
        Target::Global => null_mut(),
        Target::Thread(ThreadId(number)) => thread(number),
    };
    // SAFETY: the thread is null or a global reference.
    status(unsafe { call!(env(), SetEventNotificationMode, mode, event.as_raw(), thread) })
}

impl Owner for Feeder {
    unsafe fn thread_id(&self, thread: sys::jthread) -> Status<ThreadId> {
        let mut state = 0;
        // SAFETY: the caller vouches for the reference.
        unsafe {
            status(call!(env(), GetThreadState, thread, &mut state))?;
            if state & sys::JVMTI_THREAD_STATE_ALIVE == 0 {
                return Err(ErrorCode::THREAD_NOT_ALIVE);
            }
            Ok(ThreadId(number(thread)))
        }
    }

    unsafe fn deallocate(&self, memory: *mut u8) {
        // SAFETY: the caller vouches for the memory.
        assert_eq!(unsafe { call!(env(), Deallocate, memory) }, 0);
    }

    fn first_enable(&self, event: EventId, target: Target) -> Status {
        if ENDS.contains(&event) { Ok(()) } else { switch(sys::JVMTI_ENABLE, event, target) }
    }

    fn last_disable(&self, event: EventId, target: Target) {
        if !ENDS.contains(&event) {
            switch(sys::JVMTI_DISABLE, event, target).unwrap();
        }
    }
}
