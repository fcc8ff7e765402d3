//! The part of JNI that runs no Java: references, an exception that is never pending, and `new Thread(name)`.

use std::ffi::{CStr, c_char};
use std::sync::{LazyLock, MutexGuard};
use std::{process, ptr};

use jni::strings::JNIStr;

use super::script::{Script, Table};
use super::world::{Life, World, new_id, pointer};
use crate::env::jni_scope::NO_JAVA;
use crate::report::{report, with_sink};
use crate::sys::{self, JNIEnv, jint, jobject};

const SLOTS: usize = size_of::<sys::JNINativeInterface_>() / size_of::<*const ()>();

pub(super) fn table() -> &'static Table {
    static TABLE: LazyLock<Table> = LazyLock::new(|| {
        // SAFETY: the table is an array of pointers, and `missing` reads no argument and never returns.
        let mut table: sys::JNINativeInterface_ =
            unsafe { std::mem::transmute([missing as *const (); SLOTS]) };
        table.v1_6.PushLocalFrame = push_frame;
        table.v1_6.EnsureLocalCapacity = ensure_capacity;
        table.v1_6.ExceptionOccurred = exception;
        table.v1_6.ExceptionCheck = has_exception;
        table.v1_6.ExceptionClear = clear_exception;
        table.v1_6.NewLocalRef = new_local;
        table.v1_6.DeleteLocalRef = delete_local;
        table.v1_6.NewGlobalRef = new_global;
        table.v1_6.DeleteGlobalRef = delete_global;
        // Nothing is ever collected.
        table.v1_6.NewWeakGlobalRef = new_global;
        table.v1_6.DeleteWeakGlobalRef = delete_global;
        table.v1_6.IsSameObject = is_same;
        table.v1_6.GetObjectClass = class_of;
        table.v1_6.GetSuperclass = superclass;
        table.v1_6.FindClass = find_class;
        table.v1_6.GetMethodID = find_method;
        table.v1_6.NewStringUTF = new_string;
        table.v1_6.NewObjectA = new_thread;
        Table(table)
    });
    &TABLE
}

/// Safe code cannot get here, since `with_jni` stops at `push_frame`. No result would be true.
extern "system" fn missing() -> ! {
    with_sink(None, || {
        report(format_args!("an agent called a JNI function that needs a JVM, and `TestVm` has none"))
    });
    process::abort()
}

/// # Safety
/// `env` is the `JNIEnv` of a `Script`, which is never freed.
unsafe fn world(env: *mut JNIEnv) -> MutexGuard<'static, World> {
    // SAFETY: the caller vouches for `env`.
    unsafe { &*env.cast::<Script>() }.world()
}

extern "system" fn push_frame(_: *mut JNIEnv, _: jint) -> jint {
    NO_JAVA
}

extern "system" fn ensure_capacity(_: *mut JNIEnv, _: jint) -> jint {
    sys::JNI_OK
}

extern "system" fn exception(_: *mut JNIEnv) -> jobject {
    ptr::null_mut()
}

extern "system" fn has_exception(_: *mut JNIEnv) -> bool {
    false
}

extern "system" fn clear_exception(_: *mut JNIEnv) {}

extern "system" fn delete_local(_: *mut JNIEnv, _: jobject) {}

/// No class is declared with one.
extern "system" fn superclass(_: *mut JNIEnv, _: jobject) -> jobject {
    ptr::null_mut()
}

unsafe extern "system" fn new_local(env: *mut JNIEnv, object: jobject) -> jobject {
    // SAFETY: only a `Script` has this table.
    pointer(unsafe { world(env) }.resolve(object).unwrap_or(0))
}

unsafe extern "system" fn new_global(env: *mut JNIEnv, object: jobject) -> jobject {
    // SAFETY: only a `Script` has this table.
    let mut world = unsafe { world(env) };
    let Some(object) = world.resolve(object) else { return ptr::null_mut() };
    let id = new_id();
    world.globals.insert(id, object);
    pointer(id)
}

unsafe extern "system" fn delete_global(env: *mut JNIEnv, reference: jobject) {
    // SAFETY: only a `Script` has this table.
    unsafe { world(env) }.globals.remove(&reference.addr());
}

unsafe extern "system" fn is_same(env: *mut JNIEnv, first: jobject, second: jobject) -> bool {
    // SAFETY: only a `Script` has this table.
    let world = unsafe { world(env) };
    world.resolve(first).unwrap_or(first.addr()) == world.resolve(second).unwrap_or(second.addr())
}

unsafe extern "system" fn class_of(env: *mut JNIEnv, object: jobject) -> jobject {
    // SAFETY: only a `Script` has this table.
    let world = unsafe { world(env) };
    pointer(world.resolve(object).map_or(0, |id| world.objects[&id]))
}

const THREAD: &str = "Ljava/lang/Thread;";
/// The id of `Thread(String)`. It is below every id of a world.
const CONSTRUCTOR: usize = 1;

unsafe extern "system" fn find_class(env: *mut JNIEnv, name: *const c_char) -> jobject {
    // SAFETY: only a `Script` has this table, and JNI asks for a string.
    let (mut world, name) = unsafe { (world(env), CStr::from_ptr(name)) };
    if name == c"java/lang/Thread" { pointer(world.class(THREAD)) } else { missing() }
}

unsafe extern "system" fn find_method(
    env: *mut JNIEnv,
    class: jobject,
    name: *const c_char,
    descriptor: *const c_char,
) -> sys::jmethodID {
    // SAFETY: only a `Script` has this table, and JNI asks for two strings.
    let (mut world, method) = unsafe { (world(env), [name, descriptor].map(|text| CStr::from_ptr(text))) };
    let is_thread = world.resolve(class) == Some(world.class(THREAD));
    if is_thread && method == [c"<init>", c"(Ljava/lang/String;)V"] {
        pointer(CONSTRUCTOR)
    } else {
        missing()
    }
}

unsafe extern "system" fn new_string(env: *mut JNIEnv, text: *const c_char) -> jobject {
    if text.is_null() {
        return ptr::null_mut();
    }
    // SAFETY: only a `Script` has this table, and JNI asks for modified UTF-8.
    let (mut world, text) = unsafe { (world(env), JNIStr::from_ptr(text).to_string()) };
    pointer(world.add_string(text))
}

unsafe extern "system" fn new_thread(
    env: *mut JNIEnv,
    _: jobject,
    constructor: sys::jmethodID,
    arguments: *const sys::jvalue,
) -> jobject {
    if constructor.addr() != CONSTRUCTOR {
        missing();
    }
    // SAFETY: only a `Script` has this table, and the constructor takes one reference.
    let (mut world, name) = unsafe { (world(env), (*arguments).l) };
    let Some(name) = world.resolve(name).and_then(|id| world.strings.get(&id)).cloned() else { missing() };
    pointer(world.add_thread(&name, Life::Unstarted))
}
