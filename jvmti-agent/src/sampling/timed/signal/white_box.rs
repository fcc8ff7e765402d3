//! Has HotSpot discard the compiled code of one method, through the `WhiteBox` interface that it has for its own tests.
//!
//! JVMTI's only way is a retransformation. Before JDK 22, the first one after an attach discards all compiled code.

use std::ffi::CStr;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Once, OnceLock};

use jni::objects::{JClass, JClassLoader, JObject};
use jni::refs::Reference;
use jni::strings::JNIString;
use jni::{Env, JValue, jni_sig, jni_str};

use crate::instrumentation::woven::probes::keep_out_of_archives;
use crate::sys::{JNIEnv, JNINativeMethod, jclass, jint};
use crate::{Context, GlobalRef, Jvmti, MethodId, Result};

type RegisterNatives = unsafe extern "system" fn(*mut JNIEnv, jclass, *const JNINativeMethod, jint) -> jint;

/// From JDK 9 on, a `0` follows.
const DEOPTIMIZE: &str = "deoptimizeMethod";

/// Our class, and the JVM's own function. They are set before HotSpot binds the class's native.
static BINDING: OnceLock<(GlobalRef<JClass<'static>>, RegisterNatives)> = OnceLock::new();

/// The JVM compiles the method anew, with the profile that it has. A call that is running goes on in the interpreter.
///
/// `side` may use the load hook, after which an environment can never take the capability to retransform.
pub(crate) fn deoptimize(jvmti: &Jvmti, side: &Jvmti, method: MethodId) -> Result<()> {
    let name = format!("{DEOPTIMIZE}{}", if jvmti.version().jdk() > 8 { "0" } else { "" });
    jvmti.with_jni(|env| {
        let white_box = white_box(side, env, &name)?;
        let Some(reflected) = reflect(jvmti, env, method) else { return Ok(()) };
        // The code for entering a running loop is apart from that for a call. It goes first, since each step also
        // discards what has been compiled since the one before, and a call's code is soon compiled again.
        [true, false].into_iter().try_for_each(|is_for_loop| {
            let signature = jni_sig!("(Ljava/lang/reflect/Executable;Z)I");
            let arguments = [JValue::Object(&reflected), JValue::Bool(is_for_loop)];
            Ok(env.call_static_method(white_box, JNIString::new(&name), signature, &arguments).map(drop)?)
        })
    })
}

/// There is none for a method that is gone, that names a missing class, or that reflection does not know. A native one
/// has nothing inlined, and HotSpot cannot do without the code of some. It would also wait for a class that is being
/// initialized, which may take as long as the program runs.
fn reflect<'l>(jvmti: &Jvmti, env: &mut Env<'l>, method: MethodId) -> Option<JObject<'l>> {
    let class = jvmti.method_declaring_class(env, method).ok()?;
    let modifiers = jvmti.method_modifiers(method).ok()?;
    if jvmti.is_method_native(method).ok()?
        || jvmti.method_name(method).ok()?.name() == "<clinit>"
        || !jvmti.class_status(&class).ok()?.is_initialized()
    {
        return None;
    }
    // SAFETY: the method is one of the class, which the local reference keeps loaded. The result is a new one, or null.
    let reflected = unsafe {
        let (class, method) = (class.as_raw(), method.as_raw());
        JObject::from_raw(
            env,
            raw_jni!(env.get_raw(), ToReflectedMethod, class, method, modifiers.is_static()),
        )
    };
    env.exception_clear();
    (!reflected.is_null()).then_some(reflected)
}

/// A class whose private native `name` is bound to HotSpot's function of that name.
fn white_box(jvmti: &Jvmti, env: &mut Env<'_>, name: &str) -> Result<&'static JClass<'static>> {
    static TRIED: Once = Once::new();

    let mut bound = Ok(());
    TRIED.call_once(|| bound = bind(jvmti, env, name));
    bound?;
    Ok(&BINDING.get().context("this JVM has no `WhiteBox`")?.0)
}

fn bind(jvmti: &Jvmti, env: &mut Env<'_>, name: &str) -> Result<()> {
    // HotSpot takes any native of the bootstrap loader for `WhiteBox.registerNatives` whose JNI name begins alike. So
    // the real class, and those of other libraries, can be there too.
    let package = if jvmti.version().jdk() < 21 { "sun/hotspot" } else { "jdk/test/whitebox" };
    let class_name = format!("{package}/WhiteBox/registerNatives{:x}", (&raw const BINDING).addr());
    let natives = [("bind", "()V"), (name, "(Ljava/lang/reflect/Executable;Z)I")];
    let _hook = keep_out_of_archives(jvmti, vec![class_name.clone()])?;
    let bytes = jvmti_classfile::class_of_natives(&class_name, &natives);
    let class = env.define_class(Some(JNIString::new(&class_name)), JClassLoader::null(), &bytes)?;
    let (kept, jni) = (jvmti.global_ref(&class)?, env.get_raw());
    let flag = jvmti.flag_address(c"WhiteBoxAPI").filter(|flag| !flag.is_null());
    let flag = flag.context("this JVM has no `WhiteBox`")?;
    // SAFETY: a table that another agent replaces meanwhile has one of its two functions in each place. The pointer to
    // the table is this thread's own, and is restored before the copy is freed. The flag is a static `bool`, which
    // changes nothing else while no test holds the compilers or the collector.
    unsafe {
        let (table, flag) = (jvmti.jni_function_table()?, AtomicU8::from_ptr(flag));
        let register = std::mem::replace(&mut (*table.as_raw()).v1_1.RegisterNatives, register_one);
        BINDING.get_or_init(|| (kept, register));
        let (own_table, was_on) = (jni.replace(table.as_raw()), flag.swap(1, Relaxed));
        let bound = env.call_static_method(&class, jni_str!("bind"), jni_sig!("()V"), &[]);
        flag.store(was_on, Relaxed);
        jni.write(own_table);
        Ok(bound.map(drop)?)
    }
}

/// HotSpot registers hundreds of natives one by one, and warns on the program's output of each that the class lacks.
unsafe extern "system" fn register_one(
    jni: *mut JNIEnv,
    class: jclass,
    methods: *const JNINativeMethod,
    count: jint,
) -> jint {
    let Some((ours, register)) = BINDING.get() else { return crate::sys::JNI_ERR };
    // SAFETY: these are the arguments of `RegisterNatives`, so each method has a name.
    unsafe {
        let is_unwanted = count == 1
            && raw_jni!(jni, IsSameObject, class, ours.as_raw())
            && !CStr::from_ptr((*methods).name).to_bytes().starts_with(DEOPTIMIZE.as_bytes());
        if is_unwanted { crate::sys::JNI_OK } else { register(jni, class, methods, count) }
    }
}
