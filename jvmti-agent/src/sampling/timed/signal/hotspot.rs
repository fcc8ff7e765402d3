//! What a walk needs to know of HotSpot's own data.

use std::ffi::{CStr, c_void};
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use jni::objects::JThread;
use jni::{Env, jni_sig, jni_str};

use super::guard::peek;
use crate::env::vm_release::Release;
use crate::{Context, Error, Jvmti, Result};

/// Values of `JavaThreadState`. Each is followed by that for leaving it.
pub(super) const IN_NATIVE: u32 = 4;
pub(super) const IN_VM: u32 = 6;
pub(super) const IN_JAVA: u32 = 8;
const BLOCKED: u32 = 10;

const THREAD: &[&CStr] = &[c"JavaThread", c"Thread"];

static LAYOUT: OnceLock<Layout> = OnceLock::new();
static LIVE: OnceLock<Live> = OnceLock::new();

/// The offsets are within a `JavaThread`, except `tid`.
pub(super) struct Layout {
    pub(super) async_get_call_trace: usize,
    size: usize,
    state: usize,
    os_thread: usize,
    tid: usize,
    pub(super) stack_base: usize,
    pub(super) last_sp: usize,
    pub(super) last_pc: usize,
    /// Where the flag is that this release forgets to set during a walk.
    pub(super) walk_flag: Option<usize>,
}

/// What can be learnt only from a live JVM.
pub(super) struct Live {
    /// Under this, each of HotSpot's threads has its own address.
    key: libc::pthread_key_t,
    pub(super) jni: usize,
    pub(super) code_cache: Range<usize>,
}

pub(super) fn known() -> Option<(&'static Layout, &'static Live)> {
    LAYOUT.get().zip(LIVE.get())
}

pub(super) fn walk_function() -> Option<usize> {
    LAYOUT.get().map(|layout| layout.async_get_call_trace)
}

fn missing(what: &CStr) -> Error {
    Error::msg(format_args!("sampling needs `{}`, which this JVM does not export", what.to_string_lossy()))
}

fn offset(jvmti: &Jvmti, classes: &[&CStr], field: &CStr) -> Result<usize> {
    jvmti.vm_field(classes, field).map(|field| field.offset).ok_or_else(|| missing(field))
}

fn address(jvmti: &Jvmti, classes: &[&CStr], field: &CStr) -> Result<*const u8> {
    jvmti
        .vm_field(classes, field)
        .map(|field| field.address)
        .filter(|at| !at.is_null())
        .ok_or_else(|| missing(field))
}

pub(super) fn describe(jvmti: &Jvmti) -> Result<()> {
    if LAYOUT.get().is_some() {
        return Ok(());
    }
    let version = jvmti.hotspot_version().ok_or_else(|| missing(c"_s_vm_release"))?;
    let release = Release::new(jvmti.version().jdk(), version);
    release.check(version)?;
    let (anchor, function) = (offset(jvmti, THREAD, c"_anchor")?, c"AsyncGetCallTrace");
    let layout = Layout {
        async_get_call_trace: jvmti.export(function).ok_or_else(|| missing(function))?.expose_provenance(),
        size: jvmti.vm_class_size(&THREAD[..1]).ok_or_else(|| missing(THREAD[0]))?,
        state: offset(jvmti, THREAD, c"_thread_state")?,
        os_thread: offset(jvmti, THREAD, c"_osthread")?,
        tid: offset(jvmti, &[c"OSThread"], c"_thread_id")?,
        stack_base: offset(jvmti, THREAD, c"_stack_base")?,
        last_sp: anchor + offset(jvmti, &[c"JavaFrameAnchor"], c"_last_Java_sp")?,
        last_pc: anchor + offset(jvmti, &[c"JavaFrameAnchor"], c"_last_Java_pc")?,
        // The word before `_threadObj` begins with the flag that is set, the one that is asked, and `_on_thread_list`.
        walk_flag: release
            .forgets_walk_flag()
            .then(|| offset(jvmti, THREAD, c"_threadObj").map(|at| at - 7))
            .transpose()?,
    };
    LAYOUT.get_or_init(|| layout);
    Ok(())
}

/// The guard must be installed.
pub(super) fn learn_threads(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let (Some(layout), None) = (LAYOUT.get(), LIVE.get()) else { return Ok(()) };
    let (jni, own) = (env.get_raw().expose_provenance(), super::clock::current_tid());
    // SAFETY: this only asks. The C library answers for any key below its limit.
    let (keys, value) =
        unsafe { (libc::sysconf(libc::_SC_THREAD_KEYS_MAX), |key| libc::pthread_getspecific(key).addr()) };
    let is_own = |thread: usize| {
        (1..layout.size).contains(&jni.wrapping_sub(thread)) && JavaThread(thread).tid() == own
    };
    let key = (0..keys.clamp(0, 1024) as libc::pthread_key_t).find(|&key| is_own(value(key)));
    let key = key.context("sampling cannot find where this JVM keeps its current thread")?;
    let thread = value(key);
    if layout.walk_flag.is_some_and(|flag| peek(thread + flag - 1).to_ne_bytes()[..3] != [0, 0, 1]) {
        return Err(Error::msg(
            "sampling can crash this update of JDK 17 (JDK-8352649); use 17.0.16 or a later one",
        ));
    }
    let live = Live { key, jni: jni - thread, code_cache: code_cache(jvmti)? };
    LIVE.get_or_init(|| live);
    Ok(())
}

fn code_cache(jvmti: &Jvmti) -> Result<Range<usize>> {
    let field = |name| address(jvmti, &[c"CodeCache"], name).map(|at| peek(at.addr()));
    if let (Ok(low), Ok(high)) = (field(c"_low_bound"), field(c"_high_bound")) {
        return Ok(low..high);
    }
    // JDK 8 has one heap.
    let space = field(c"_heap")? + offset(jvmti, &[c"CodeHeap"], c"_memory")?;
    let bound = |name| offset(jvmti, &[c"VirtualSpace"], name).map(|at| peek(space + at));
    Ok(bound(c"_low_boundary")?..bound(c"_high_boundary")?)
}

/// Tells the compilers whether to record where each instruction comes from, and says whether that is a change.
pub(crate) fn record_inlining(jvmti: &Jvmti, on: bool) -> bool {
    static FLAG: OnceLock<Option<&AtomicU8>> = OnceLock::new();
    let find = || jvmti.flag_address(c"DebugNonSafepoints").filter(|flag| !flag.is_null());
    // SAFETY: the flag is a static `bool`, which each compilation reads once, at its start.
    let flag = FLAG.get_or_init(|| find().map(|flag| unsafe { AtomicU8::from_ptr(flag) }));
    flag.is_some_and(|flag| flag.swap(on.into(), Relaxed) != u8::from(on))
}

/// The address of HotSpot's object for a thread. The JVM may have freed it, so it is read only with `peek`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct JavaThread(pub(super) usize);

impl JavaThread {
    /// It may be another kind of HotSpot's threads. A signal handler can call this.
    pub(crate) fn current() -> Option<Self> {
        // SAFETY: the key is the JVM's, which never deletes it.
        let thread: *mut c_void = unsafe { libc::pthread_getspecific(LIVE.get()?.key) };
        (!thread.is_null()).then(|| Self(thread.expose_provenance()))
    }

    /// A thread that is not running has none, and nor has a virtual one.
    pub(crate) fn of(env: &mut Env<'_>, thread: &JThread<'_>) -> Result<Option<Self>> {
        // By the class, since a subclass may have a field of that name.
        let field = env.get_field_id(jni_str!("java/lang/Thread"), jni_str!("eetop"), jni_sig!("J"))?;
        // SAFETY: the object is a thread, and the field is a `long`.
        let address = unsafe { raw_jni!(env.get_raw(), GetLongField, thread.as_raw(), field.into_raw()) };
        Ok((address != 0).then_some(Self(address as usize)))
    }

    pub(crate) fn tid(self) -> libc::pid_t {
        LAYOUT.get().map_or(0, |layout| {
            peek(peek(self.0.wrapping_add(layout.os_thread)).wrapping_add(layout.tid)) as libc::pid_t
        })
    }

    pub(super) fn state(self) -> u32 {
        LAYOUT.get().map_or(0, |layout| peek(self.0.wrapping_add(layout.state)) as u32 & !1)
    }

    /// Whether it waits or runs native code, so that its Java frames stand still.
    pub(crate) fn is_at_rest(self) -> bool {
        matches!(self.state(), IN_NATIVE | BLOCKED)
    }
}
