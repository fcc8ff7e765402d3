//! The stubs level at run time: the class that woven code calls, and its native methods.

use std::cell::Cell;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use jni::objects::{JClassLoader, JObject, JThread, JThrowable};
use jni::strings::JNIString;
use jni::{JValue, jni_sig, jni_str};
use jvmti_core::instrumentation::Happening;

use super::constructors;
use super::hand_over::hand_over;
use crate::env::state::{EnvState, env_state};
use crate::events::ClassFileLoadHook;
use crate::instrumentation::Engine;
use crate::instrumentation::hooks::call::{Place, Timing};
use crate::instrumentation::hooks::carriers;
use crate::instrumentation::hooks::sites::{Site, SiteRef};
use crate::instrumentation::hooks::stub::Stub;
use crate::instrumentation::hooks::watchable::{BINDER_PREFIX, CLASS_PREFIX};
use crate::subscriptions::listen;
use crate::sys::{JNIEnv, jboolean, jclass, jint, jlong};
use crate::{Error, Result, Subscription};

/// Null, or leaked. It is replaced when an attach follows one that failed.
static ENGINE: AtomicPtr<Engine> = AtomicPtr::new(ptr::null_mut());

thread_local! {
    /// What `bind` has to tell `define`, past the Java frames between them. It has no destructor.
    static BOUND: ManuallyDrop<Cell<Option<Result<()>>>> = const { ManuallyDrop::new(Cell::new(None)) };
}

/// Defines the class, and gives its internal name.
///
/// In `java.lang` it is visible to every module and through every class loader, since none may define that package.
pub(crate) fn define(engine: &'static Engine) -> Result<String> {
    ENGINE.store(ptr::from_ref(engine).cast_mut(), Ordering::Release);
    let (name, binder) = (class_name(CLASS_PREFIX, engine), class_name(BINDER_PREFIX, engine));
    let _hook = keep_out_of_archives(engine, [name.clone(), binder.clone()])?;
    engine.backend().jvmti.with_jni(|env| {
        let [probe, binder] = [&name, &binder].map(|name| {
            env.define_class(
                Some(JNIString::new(name)),
                JClassLoader::null(),
                &jvmti_classfile::probe_class(name),
            )
        });
        let (_, binder) = (probe?, binder?);
        // SAFETY: `bind` takes a class and then this static method's parameters.
        unsafe {
            let (name, descriptor) = (jni_str!("initialized"), jni_str!("(Ljava/lang/Thread;IJ)V"));
            let native = jni::NativeMethod::from_raw_parts(name, descriptor, bind as _);
            env.register_native_methods(&binder, &[native])?;
        }
        env.call_static_method(
            &binder,
            jni_str!("afterInit"),
            jni_sig!("(IJ)V"),
            &[JValue::Int(0), JValue::Long(0)],
        )?;
        BOUND
            .with(|bound| bound.take())
            .unwrap_or_else(|| Err(Error::msg("the probes' native methods were not registered")))
    })?;
    Ok(name)
}

/// A JVM that records its classes for an archive would list these as the boot loader's, and the JVM that builds the
/// archive would fail to find them. It leaves out a class whose bytes have come from the load hook.
fn keep_out_of_archives(engine: &Engine, names: [String; 2]) -> Result<Subscription> {
    listen(&engine.backend().jvmti, move |event: &ClassFileLoadHook| {
        if !event.name().is_some_and(|name| names.iter().any(|own| own.as_bytes() == name.to_bytes())) {
            return Ok(());
        }
        // SAFETY: these are the bytes that the class has.
        unsafe { event.set_class_data_unchecked(event.class_data().to_vec()) }
    })
}

/// The address sets it apart from the classes of other agents, and of an earlier attach that failed.
fn class_name(prefix: &str, engine: &Engine) -> String {
    format!("{prefix}{:x}", ptr::from_ref(engine).addr()).replace('.', "/")
}

/// HotSpot warns on the program's standard output when natives of `java.base` are registered, unless the caller is a
/// class of the boot loader. So a twin of the probe class, outside any named module, calls this to register them.
extern "system" fn bind(_: *mut JNIEnv, _: jclass, _: JThread<'_>, _: jint, _: jlong) {
    let result = engine().map(register);
    BOUND.with(|bound| bound.set(result));
}

fn register(engine: &Engine) -> Result<()> {
    let natives = [
        (jni_str!("entered"), jni_str!("(Ljava/lang/Thread;Ljava/lang/Object;I)V"), entered as *mut c_void),
        (
            jni_str!("exited"),
            jni_str!("(Ljava/lang/Thread;Ljava/lang/Object;ZIJJJLjava/lang/Object;)V"),
            exited as _,
        ),
        (
            jni_str!("unwound"),
            jni_str!("(Ljava/lang/Thread;Ljava/lang/Object;ZIJJLjava/lang/Throwable;)V"),
            unwound as _,
        ),
        (jni_str!("initializing"), jni_str!("(Ljava/lang/Thread;IJI)V"), initializing as _),
        (jni_str!("initialized"), jni_str!("(Ljava/lang/Thread;IJ)V"), initialized as _),
    ];
    engine.backend().jvmti.with_jni(|env| {
        let class = env.find_class(JNIString::new(class_name(CLASS_PREFIX, engine)))?;
        // SAFETY: each function takes a class and then its descriptor's types, as these static methods pass them.
        unsafe {
            let natives = natives
                .map(|(name, descriptor, code)| jni::NativeMethod::from_raw_parts(name, descriptor, code));
            Ok(env.register_native_methods(&class, &natives)?)
        }
    })
}

#[inline(always)]
fn engine() -> Option<&'static Engine> {
    // SAFETY: the pointer is null, or to a value that is never freed.
    unsafe { ENGINE.load(Ordering::Acquire).as_ref() }
}

impl<'a> Stub<'a> {
    /// Woven code goes on running after VMDeath and after a failed load, when no handler may.
    #[inline(always)]
    fn new(thread: &'a JThread<'a>) -> Option<Self> {
        let engine = engine()?;
        (env_state(&engine.backend().jvmti) == EnvState::Live).then_some(Self { engine, thread })
    }

    /// Any Java code can call the wrappers, so the number is not trusted.
    #[inline(always)]
    fn site(self, number: jint) -> Option<SiteRef> {
        let backend = self.engine.backend();
        let site = backend.sites.get(number as usize)?;
        if site.is_in_jdk && !carriers::is_reportable(&backend.jvmti, self.thread) {
            return None;
        }
        if site.is_undecided { super::guesses::decide_now(self, site.number) } else { Some(site) }
    }
}

// The references are the JVM's arguments to a native method, which last until it returns. Nothing here panics:
// handlers and observers are caught, each by itself.

extern "system" fn entered(_: *mut JNIEnv, _: jclass, thread: JThread<'_>, this: JObject<'_>, site: jint) {
    let Some(stub) = Stub::new(&thread) else { return };
    let Some(site) = &stub.site(site) else { return };
    if !hand_over(stub, site) {
        stub.notify(site, Some(&this), Timing::default(), Place::PROBE, &Happening::Entered);
    }
}

extern "system" fn exited(
    _: *mut JNIEnv,
    _: jclass,
    thread: JThread<'_>,
    this: JObject<'_>,
    is_kept: jboolean,
    site: jint,
    start: jlong,
    nanos: jlong,
    bits: jlong,
    object: JObject<'_>,
) {
    let Some(stub) = Stub::new(&thread) else { return };
    let Some(site) = &stub.site(site) else { return };
    let value = match site.method.return_tag() {
        b'Z' => JValue::Bool(bits & 1 != 0),
        b'B' => JValue::Byte(bits as i8),
        b'C' => JValue::Char(bits as u16),
        b'S' => JValue::Short(bits as i16),
        b'I' => JValue::Int(bits as i32),
        b'J' => JValue::Long(bits),
        b'F' => JValue::Float(f32::from_bits(bits as u32)),
        b'D' => JValue::Double(f64::from_bits(bits as u64)),
        b'V' => JValue::Void,
        _ => JValue::Object(&object),
    };
    end(stub, site, is_kept.then_some(&this), Timing::new(start, nanos), &Happening::Exited(value));
}

extern "system" fn unwound(
    _: *mut JNIEnv,
    _: jclass,
    thread: JThread<'_>,
    this: JObject<'_>,
    is_kept: jboolean,
    site: jint,
    start: jlong,
    nanos: jlong,
    exception: JThrowable<'_>,
) {
    let Some(stub) = Stub::new(&thread) else { return };
    let Some(site) = &stub.site(site) else { return };
    let exception = (!exception.is_null()).then_some(&exception);
    let timing = Timing::new(start, nanos);
    end(stub, site, is_kept.then_some(&this), timing, &Happening::Unwound(exception));
    if site.method.name() == "<init>" {
        constructors::unwind_callers(stub, timing, exception);
    }
}

#[inline(always)]
fn end(stub: Stub<'_>, site: &Site, this: Option<&JObject<'_>>, timing: Timing, happening: &Happening<'_>) {
    constructors::catch_up(stub, timing.start);
    hand_over(stub, site);
    stub.notify(site, this, timing, Place::PROBE, happening);
}

extern "system" fn initializing(
    _: *mut JNIEnv,
    _: jclass,
    thread: JThread<'_>,
    site: jint,
    start: jlong,
    location: jint,
) {
    let Some(stub) = Stub::new(&thread) else { return };
    let Some(site) = &stub.site(site) else { return };
    constructors::begin(stub, site, start, location as u16);
}

extern "system" fn initialized(_: *mut JNIEnv, _: jclass, thread: JThread<'_>, site: jint, start: jlong) {
    let Some(stub) = Stub::new(&thread) else { return };
    let Some(site) = &stub.engine.backend().sites.get(site as usize) else { return };
    if !carriers::is_changing(&stub.engine.backend().jvmti, &thread) {
        constructors::end(stub, site, start);
    }
}
