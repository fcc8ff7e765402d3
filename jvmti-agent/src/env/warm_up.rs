//! Prepares the `jni` crate for a JVM that has no stack or heap left.
//!
//! When a class look-up fails, `jni` looks up exception classes to learn why. If those fail too, it recurses until
//! the process dies. It keeps each class that it has found, so finding them early ends the recursion. That takes
//! memory as well, so an agent that is attached to a full heap gets no JNI until there is room.
//!
//! The look-ups run Java, so they wait for the JVM to go live. Until then JNI is lent only with room for them.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::time::{Duration, Instant};

use jni::exceptions::{
    JClassCircularityError, JClassFormatError, JClassNotFoundException, JExceptionInInitializerError,
    JLinkageError, JNoClassDefFoundError, JOutOfMemoryError, JSecurityException,
};
use jni::objects::{JClass, JClassLoader, JString, JThread, JThrowable};
use jni::refs::{LoaderContext, Reference};
use jni::strings::JNIStr;
use jni::{Env, errors};

use super::stack_room::check_stack;
use super::{Jvmti, slow_path};
use crate::{Error, Phase, Result, VmKind, sys};

/// Many times what the look-ups allocate.
const ROOM: sys::jint = 16 << 10;
/// An attempt on a full heap costs a full collection.
const PAUSE: Duration = Duration::from_secs(1);

/// No attempt may be made yet.
const EARLY: u8 = 0;
/// The first attempt is being made. The events that it causes may use JNI.
const BEGUN: u8 = 1;
const OWED: u8 = 2;
const DONE: u8 = 3;

static STATE: AtomicU8 = AtomicU8::new(EARLY);
/// When an attempt last failed. It is held over one, and never waited for.
static FAILED: Mutex<Option<Instant>> = Mutex::new(None);

type LookUp = fn(&mut Env<'_>, &LoaderContext<'_, '_>) -> errors::Result<()>;
type Name = fn() -> std::borrow::Cow<'static, JNIStr>;

macro_rules! classes {
    ($($class:ident)*) => {
        &[$(($class::class_name, |env, loader| $class::lookup_class(env, loader).map(drop))),*]
    };
}

const CLASSES: &[(Name, LookUp)] = classes! {
    JClass JClassLoader JString JThread JThrowable JOutOfMemoryError JClassCircularityError JClassFormatError
    JClassNotFoundException JExceptionInInitializerError JLinkageError JNoClassDefFoundError JSecurityException
};

/// Call it once the JVM is live. A failure shows in each later `with_jni`, which tries again.
pub(crate) fn warm_up(jvmti: &Jvmti) {
    let _guard = slow_path::SlowPathGuard::begin();
    STATE.fetch_max(BEGUN, Relaxed);
    let _ = jvmti.with_jni(|env| attempt(jvmti, env));
    STATE.fetch_max(OWED, Relaxed);
}

/// Makes up for a warm-up that failed, or says why JNI cannot be used.
#[inline]
pub(crate) fn catch_up(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    if STATE.load(Relaxed) == DONE { Ok(()) } else { admit_unprepared(jvmti, env) }
}

#[cold]
#[inline(never)]
fn admit_unprepared(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    check_stack("JNI cannot be used on this thread yet", "try again higher in its stack, or raise -Xss")?;
    // JDK 8 exits if it must collect before it is live, so there the garbage would only do harm.
    let can_collect = || jvmti.version().jdk() > 8 || jvmti.phase().is_ok_and(|phase| phase == Phase::LIVE);
    match STATE.load(Relaxed) {
        EARLY if can_collect() && !has_heap(env) => {
            Err(Error::msg("JNI cannot be used yet: the heap is full, and the JVM is starting"))
        }
        OWED => attempt(jvmti, env),
        _ => Ok(()),
    }
}

fn attempt(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let refusal =
        || Error::msg("JNI cannot be used yet: the JVM has been out of memory since the agent came");
    let Ok(mut failed) = FAILED.try_lock() else { return Err(refusal()) };
    if failed.is_some_and(|failed| failed.elapsed() < PAUSE) {
        return Err(refusal());
    }
    let bootstrap = JClassLoader::null();
    let loader = LoaderContext::Loader(&bootstrap);
    let is_done = has_room(env) && CLASSES.iter().all(|(_, look_up)| look_up(env, &loader).is_ok());
    if is_done {
        jvmti.find_thread_id_field(env);
    }
    if is_done && jvmti.vm_kind() == VmKind::HotSpot && jvmti.find_reader(env).is_none() {
        env.exception_clear();
    }
    if is_done && jvmti.find_arena_classes(env).is_none() {
        // A runtime that lacks the classes has no such arenas.
        env.exception_clear();
    }
    STATE.fetch_max(if is_done { DONE } else { OWED }, Relaxed);
    *failed = (!is_done).then(Instant::now);
    if is_done { Ok(()) } else { Err(refusal()) }
}

/// Loads the classes and makes some garbage, through plain JNI, where a failure is only a null.
fn has_room(env: &mut Env<'_>) -> bool {
    let jni = env.get_raw();
    let is_loaded = |(name, _): &(Name, _)| {
        let mut path = name().as_cstr().to_bytes_with_nul().to_vec();
        path.iter_mut().filter(|byte| **byte == b'.').for_each(|dot| *dot = b'/');
        // SAFETY: JNI is usable, no exception is pending, and the name ends in NUL.
        unsafe { is_made(jni, raw_jni!(jni, FindClass, path.as_ptr().cast())) }
    };
    CLASSES.iter().all(is_loaded) && has_heap(env)
}

fn has_heap(env: &mut Env<'_>) -> bool {
    let jni = env.get_raw();
    // SAFETY: JNI is usable, and no exception is pending.
    unsafe { is_made(jni, raw_jni!(jni, NewByteArray, ROOM)) }
}

/// # Safety
/// JNI is usable, and `object` is null, with an exception pending, or a new local reference, which this deletes.
unsafe fn is_made(jni: *mut sys::JNIEnv, object: sys::jobject) -> bool {
    // SAFETY: the caller vouches for both.
    unsafe {
        if object.is_null() {
            raw_jni!(jni, ExceptionClear);
        } else {
            raw_jni!(jni, DeleteLocalRef, object);
        }
    }
    !object.is_null()
}
