//! A VM with threads, the class `Object`, and just enough JNI to make a thread.
//!
//! `small_vm jni|no-jni LIBRARY[=OPTIONS]...` loads the agents and a class, calls one method, unloads a class, ends
//! the main thread, and prints what the agents leaked.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::mem::offset_of;
use std::ptr::{self, without_provenance_mut};
use std::sync::{LazyLock, Mutex, OnceLock};
use std::{env, thread};

use jvmti_agent::host::*;
use jvmti_agent::sys::{self, JNINativeInterface_};
use jvmti_agent::{Capabilities, ErrorCode, EventId, Frame, MethodId, Phase, Result};

const OBJECT: usize = 1;
const TO_STRING: usize = 2;
const HASH_CODE: usize = 3;
const MAIN: usize = 100;

/// The name of each thread from `MAIN` on, and whether it is alive.
static THREADS: Mutex<Vec<(String, bool)>> = Mutex::new(Vec::new());

static HOST: OnceLock<Host<SmallVm>> = OnceLock::new();

thread_local!(static CURRENT: Cell<Option<ThreadId>> = const { Cell::new(None) });

struct SmallVm {
    has_jni: bool,
}

fn with_thread<T>(thread: Reference<'_>, f: impl FnOnce(&mut (String, bool)) -> T) -> Status<T> {
    let index = thread.as_raw().addr().wrapping_sub(MAIN);
    THREADS.lock().unwrap().get_mut(index).map(f).ok_or(ErrorCode::INVALID_THREAD)
}

fn become_thread(name: &str) -> sys::jthread {
    let mut threads = THREADS.lock().unwrap();
    let number = MAIN + threads.len();
    threads.push((name.into(), true));
    CURRENT.set(Some(ThreadId(number as u64)));
    without_provenance_mut(number)
}

fn of_object<T>(class: Reference<'_>, answer: T) -> Status<T> {
    (class.as_raw().addr() == OBJECT).then_some(answer).ok_or(ErrorCode::INVALID_CLASS)
}

// SAFETY: references and ids are numbers that this VM alone interprets, and its `JNIEnv` works on every thread.
unsafe impl Vm for SmallVm {
    fn capabilities(&self, _: Phase) -> Capabilities {
        Capabilities::from_raw(sys::jvmtiCapabilities::from_bits(u128::MAX))
    }

    fn jni_env(&self) -> *mut sys::JNIEnv {
        if self.has_jni { ptr::with_exposed_provenance_mut(*JNI) } else { ptr::null_mut() }
    }

    fn attach_current_thread(&self, name: Option<&str>, _: bool) -> Status {
        let thread = become_thread(name.unwrap_or("attached"));
        // SAFETY: both are this VM's.
        unsafe { HOST.wait().events().dispatch_thread_start(self.jni_env(), thread) };
        Ok(())
    }

    fn detach_current_thread(&self) -> Status {
        let thread = self.thread_reference(CURRENT.get().ok_or(ErrorCode::UNATTACHED_THREAD)?)?;
        // SAFETY: both are this VM's.
        unsafe { HOST.wait().events().dispatch_thread_end(self.jni_env(), thread) };
        THREADS.lock().unwrap()[thread.addr() - MAIN].1 = false;
        CURRENT.set(None);
        Ok(())
    }

    fn posts_extension_event(&self, event: EventId) -> bool {
        event == EventId::CLASS_UNLOAD
    }

    fn current_thread(&self) -> Option<ThreadId> {
        CURRENT.get()
    }

    fn thread_id(&self, thread: Reference<'_>) -> Status<ThreadId> {
        let id = ThreadId(thread.as_raw().addr() as u64);
        with_thread(thread, |thread| thread.1)?.then_some(id).ok_or(ErrorCode::THREAD_NOT_ALIVE)
    }

    fn thread_reference(&self, thread: ThreadId) -> Status<sys::jthread> {
        Ok(without_provenance_mut(thread.0 as usize))
    }

    fn thread_info(&self, thread: Reference<'_>) -> Status<ThreadDescription> {
        with_thread(thread, |thread| ThreadDescription::new(&thread.0))
    }

    fn thread_state(&self, thread: Reference<'_>) -> Status<sys::jint> {
        with_thread(thread, |thread| if thread.1 { sys::JVMTI_JAVA_LANG_THREAD_STATE_RUNNABLE } else { 0 })
    }

    fn start_thread(&self, thread: Reference<'_>, body: AgentThread) -> Status {
        with_thread(thread, |thread| thread.1 = true)?;
        let id = self.thread_id(thread)?;
        thread::spawn(move || {
            CURRENT.set(Some(id));
            body.run().unwrap();
        });
        Ok(())
    }

    fn stack(&self, _: ThreadId) -> Status<Vec<Frame>> {
        Ok(Vec::new())
    }

    fn loaded_classes(&self) -> Status<Vec<sys::jclass>> {
        Ok(vec![without_provenance_mut(OBJECT)])
    }

    fn class_signature(&self, class: Reference<'_>) -> Status<String> {
        of_object(class, "Ljava/lang/Object;".into())
    }

    fn class_status(&self, class: Reference<'_>) -> Status<sys::jint> {
        of_object(class, 7)
    }

    fn source_file(&self, class: Reference<'_>) -> Status<String> {
        of_object(class, "Object.java".into())
    }

    fn class_methods(&self, class: Reference<'_>) -> Status<Vec<MethodId>> {
        // SAFETY: these are this VM's ids.
        of_object(
            class,
            [TO_STRING, HASH_CODE].map(|id| unsafe { MethodId::from_raw(without_provenance_mut(id)) }).into(),
        )
    }

    fn method_info(&self, method: MethodId) -> Status<MethodDescription> {
        match method.as_raw().addr() {
            TO_STRING => Ok(MethodDescription::new("toString", "()Ljava/lang/String;")),
            HASH_CODE => Ok(MethodDescription::new("hashCode", "()I").native(true)),
            _ => Err(ErrorCode::INVALID_METHODID),
        }
    }

    fn declaring_class(&self, _: MethodId) -> Status<sys::jclass> {
        Ok(without_provenance_mut(OBJECT))
    }

    fn line_table(&self, _: MethodId) -> Status<Vec<sys::jvmtiLineNumberEntry>> {
        Ok(vec![sys::jvmtiLineNumberEntry { start_location: 0, line_number: 1 }])
    }

    fn hash_code(&self, object: Reference<'_>) -> Status<sys::jint> {
        Ok(object.as_raw().addr() as sys::jint)
    }

    fn check_request(&self, request: Request) -> Status {
        match request {
            Request::Breakpoint(place) if place.location() > 0 => Err(ErrorCode::INVALID_LOCATION),
            _ => Ok(()),
        }
    }
}

/// The address of the `JNIEnv`. A string is its own characters, and the one constructor is `Thread(String)`.
static JNI: LazyLock<usize> = LazyLock::new(|| {
    extern "system" fn found() -> usize {
        OBJECT
    }
    extern "system" fn new_string(_: usize, text: *const c_char) -> *const c_char {
        text
    }
    extern "system" fn new_thread(_: usize, _: usize, _: usize, name: &*const c_char) -> usize {
        let mut threads = THREADS.lock().unwrap();
        // SAFETY: the argument comes from `new_string`, and the agent still has its text.
        threads.push((unsafe { CStr::from_ptr(*name) }.to_string_lossy().into_owned(), false));
        MAIN + threads.len() - 1
    }
    let table = vec![ptr::null(); size_of::<JNINativeInterface_>() / size_of::<usize>()].leak();
    for (offset, function) in [
        (offset_of!(JNINativeInterface_, v1_1.FindClass), found as *const ()),
        (offset_of!(JNINativeInterface_, v1_1.GetMethodID), found as *const ()),
        (offset_of!(JNINativeInterface_, v1_1.NewStringUTF), new_string as *const ()),
        (offset_of!(JNINativeInterface_, v1_1.NewObjectA), new_thread as *const ()),
    ] {
        table[offset / size_of::<usize>()] = function;
    }
    Box::into_raw(Box::new(table.as_ptr())).expose_provenance()
});

fn main() -> Result<()> {
    let mut arguments = env::args().skip(1);
    let host =
        HOST.get_or_init(|| Host::new(SmallVm { has_jni: arguments.next().as_deref() == Some("jni") }));
    host.set_property("java.library.path", "/lib");
    let load = |agent: &str| {
        let (library, options) =
            agent.split_once('=').map_or((agent, None), |(library, rest)| (library, Some(rest)));
        // SAFETY: the tests name agents, and the host is never dropped.
        unsafe { host.load_library(library, options) }
    };
    // Those after `attach` are loaded into the live VM.
    arguments.by_ref().take_while(|agent| agent != "attach").try_for_each(|agent| load(&agent))?;
    let (main, jni) = (become_thread("main"), host.vm().jni_env());
    host.events().set_phase(Phase::PRIMORDIAL);
    let (none, name, bytes) = (ptr::null_mut(), c"java/lang/Object".as_ptr(), [0xca, 0xfe, 0xba, 0xbe]);
    let (mut new_length, mut new_bytes) = (0, ptr::null_mut());
    // SAFETY: each pointer is null where it may be, or valid for the call.
    unsafe {
        let (events, bytes) = (host.events(), bytes.as_ptr());
        events.dispatch_class_file_load_hook(
            ptr::null_mut(),
            none,
            none,
            name,
            none,
            4,
            bytes,
            &mut new_length,
            &mut new_bytes,
        );
    }
    host.start()?;
    host.initialize()?;
    arguments.try_for_each(|agent| load(&agent))?;
    // SAFETY: the handles are this VM's, and the name is a string.
    unsafe {
        host.events().dispatch_method_entry(jni, main, without_provenance_mut(TO_STRING));
        host.events().dispatch_class_unload(jni, c"Extensions$Doomed".as_ptr());
    }
    host.vm().detach_current_thread().expect("the main thread is attached");
    host.shut_down();
    eprintln!("allocations={}", host.outstanding_allocations());
    Ok(())
}
