//! Defines the class that woven code calls, and registers its native methods.

use std::cell::Cell;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr;

use jni::objects::{JClass, JClassLoader};
use jni::strings::JNIString;
use jni::{Env, JValue, jni_sig, jni_str};
use jvmti_classfile::{FEW_VALUES, VALUES};

use super::{hook_natives, natives};
use crate::events::ClassFileLoadHook;
use crate::instrumentation::Engine;
use crate::instrumentation::hooks::watchable::{BINDER_PREFIX, CLASS_PREFIX};
use crate::subscriptions::listen;
use crate::sys::{JNIEnv, jboolean};
use crate::{Error, Jvmti, Result, Subscription};

thread_local! {
    /// What `bind` has to tell `define`, past the Java frames between them. It has no destructor.
    static BOUND: ManuallyDrop<Cell<Option<Result<()>>>> = const { ManuallyDrop::new(Cell::new(None)) };
}

/// Defines the class, and gives its internal name.
///
/// In `java.lang` it is visible to every module and through every class loader, since none may define that package.
pub(crate) fn define(engine: &'static Engine) -> Result<String> {
    natives::serve(engine);
    let (name, binder) = (class_name(CLASS_PREFIX, engine), class_name(BINDER_PREFIX, engine));
    let _hook = keep_out_of_archives(&engine.backend().jvmti, vec![name.clone(), binder.clone()])?;
    engine.backend().jvmti.with_jni(|env| {
        let mut define = |name: &str, file: Vec<u8>| {
            env.define_class(Some(JNIString::new(name)), JClassLoader::null(), &file)
        };
        let probe =
            engine.backend().jvmti.global_ref(&define(&name, jvmti_classfile::probe_class(&name))?)?;
        let binder = define(&binder, jvmti_classfile::class_of_natives(&binder, &[("bind", "(Z)V")]))?;
        engine.backend().probe_class.get_or_init(|| probe);
        // SAFETY: `bind` takes a class and then this static method's parameter.
        unsafe {
            let native = jni::NativeMethod::from_raw_parts(jni_str!("bind"), jni_str!("(Z)V"), bind as _);
            env.register_native_methods(&binder, &[native])?;
        }
        call_bind(env, &binder, false)?;
        BOUND
            .with(|bound| bound.take())
            .unwrap_or_else(|| Err(Error::msg("the probes' native methods were not registered")))
    })?;
    Ok(name)
}

/// A JVM that records its classes for an archive would list these as the boot loader's, and the JVM that builds the
/// archive would fail to find them. It leaves out a class whose bytes have come from the load hook.
pub(crate) fn keep_out_of_archives(jvmti: &Jvmti, names: Vec<String>) -> Result<Subscription> {
    listen(jvmti, move |event: &ClassFileLoadHook| {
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
/// class of the boot loader. So this method of one, outside any named module, calls itself to register them.
extern "system" fn bind(_: *mut JNIEnv, binder: JClass<'_>, has_caller: jboolean) {
    let Some(engine) = natives::engine() else { return };
    if has_caller {
        BOUND.with(|bound| bound.set(Some(register(engine))));
    } else if let Err(error) = engine.backend().jvmti.with_jni(|env| call_bind(env, &binder, true)) {
        BOUND.with(|bound| bound.set(Some(Err(error))));
    }
}

fn call_bind(env: &mut Env<'_>, binder: &JClass<'_>, has_caller: bool) -> Result<()> {
    env.call_static_method(binder, jni_str!("bind"), jni_sig!("(Z)V"), &[JValue::Bool(has_caller)])?;
    Ok(())
}

fn register(engine: &Engine) -> Result<()> {
    const OBJECT: &str = "Ljava/lang/Object;";
    const THROWABLE: &str = "Ljava/lang/Throwable;";
    // Each takes the thread first.
    let natives = [
        ("entered", format!("{OBJECT}I)V"), natives::entered as *mut c_void),
        ("exited", format!("{OBJECT}ZIJJJ{OBJECT})V"), natives::exited as _),
        ("unwound", format!("{OBJECT}ZIJJ{THROWABLE})V"), natives::unwound as _),
        ("initializing", "IJI)V".to_owned(), natives::initializing as _),
        ("initialized", "IJ)V".to_owned(), natives::initialized as _),
        ("hookEntered", format!("{VALUES}I{OBJECT}ZI)J"), hook_natives::entered as _),
        ("fewEntered", format!("{FEW_VALUES}I{OBJECT}ZI)J"), hook_natives::few_entered as _),
        ("hookEnded", format!("{VALUES}I{OBJECT}ZJIJJJ{OBJECT}{THROWABLE})V"), hook_natives::ended as _),
        ("lineReached", format!("{VALUES}I{OBJECT}I)V"), hook_natives::line_reached as _),
    ];
    let natives = natives.map(|(name, rest, code)| {
        (JNIString::new(name), JNIString::new(format!("(Ljava/lang/Thread;{rest}")), code)
    });
    engine.backend().jvmti.with_jni(|env| {
        let class = env.find_class(JNIString::new(class_name(CLASS_PREFIX, engine)))?;
        // SAFETY: each function takes a class and then its descriptor's types, as these static methods pass them.
        unsafe {
            let natives = natives
                .each_ref()
                .map(|(name, descriptor, code)| jni::NativeMethod::from_raw_parts(name, descriptor, *code));
            Ok(env.register_native_methods(&class, &natives)?)
        }
    })
}
