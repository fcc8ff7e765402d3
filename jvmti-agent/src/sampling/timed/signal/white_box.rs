//! Has HotSpot discard the compiled code of one method, through the `WhiteBox` interface that it has for its own tests.
//!
//! JVMTI's only way is a retransformation. Before JDK 22, the first one after an attach discards all compiled code.

use std::cell::Cell;
use std::ffi::CStr;
use std::ptr;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Once, OnceLock};

use jni::objects::{JClass, JClassLoader, JObject};
use jni::refs::Reference;
use jni::strings::JNIString;
use jni::{Env, JValue, jni_sig, jni_str};

use crate::instrumentation::woven::probes::keep_out_of_archives;
use crate::sys::{JNIEnv, JNINativeMethod, jclass, jint, jmethodID, jobject};
use crate::{Context, GlobalRef, Jvmti, MethodId, Result};

type RegisterNatives = unsafe extern "system" fn(*mut JNIEnv, jclass, *const JNINativeMethod, jint) -> jint;
type FromReflectedMethod = unsafe extern "system" fn(*mut JNIEnv, jobject) -> jmethodID;

/// From JDK 9 on, a `0` follows.
const DEOPTIMIZE: &str = "deoptimizeMethod";

/// Set before HotSpot binds the class's native.
static BINDING: OnceLock<Binding> = OnceLock::new();

thread_local! {
    /// The method whose code this thread is discarding.
    static MEANT: Cell<jmethodID> = const { Cell::new(ptr::null_mut()) };
}

/// Our class, and the JVM's own functions.
struct Binding {
    class: GlobalRef<JClass<'static>>,
    /// A `java.lang.reflect.Method` that stands for `MEANT`. To get a method's own would load the classes that it names,
    /// and to get from that back to its id would wait until its class is initialized, which may be never.
    stand_in: GlobalRef<JObject<'static>>,
    register_natives: RegisterNatives,
    from_reflected_method: FromReflectedMethod,
}

/// The JVM compiles the method anew, with the profile that it has. A call that is running goes on in the interpreter.
///
/// `side` may use the load hook, after which an environment can never take the capability to retransform.
pub(crate) fn deoptimize(jvmti: &Jvmti, side: &Jvmti, method: MethodId) -> Result<()> {
    let name = format!("{DEOPTIMIZE}{}", if jvmti.version().jdk() > 8 { "0" } else { "" });
    jvmti.with_jni(|env| {
        let binding = binding(side, env, &name)?;
        // The local reference keeps the method loaded. An obsolete one has no code, and may be freed. A native one has
        // nothing inlined, and HotSpot cannot do without the code of some.
        let Ok(_class) = jvmti.method_declaring_class(env, method) else { return Ok(()) };
        if !matches!(
            (jvmti.is_method_native(method), jvmti.is_method_obsolete(method)),
            (Ok(false), Ok(false))
        ) {
            return Ok(());
        }
        MEANT.set(method.as_raw());
        // The code for entering a running loop is apart from that for a call. It goes first, since each step also
        // discards what has been compiled since the one before, and a call's code is soon compiled again.
        [true, false].into_iter().try_for_each(|is_for_loop| {
            let signature = jni_sig!("(Ljava/lang/reflect/Executable;Z)I");
            let arguments = [JValue::Object(&binding.stand_in), JValue::Bool(is_for_loop)];
            binding.intercept(jvmti, env, |env| {
                env.call_static_method(&*binding.class, JNIString::new(&name), signature, &arguments)
                    .map(drop)
            })
        })
    })
}

impl Binding {
    /// `WhiteBox` calls JNI as any native code does. During `call`, this thread has two of our functions in their place.
    fn intercept(
        &self,
        jvmti: &Jvmti,
        env: &mut Env<'_>,
        call: impl FnOnce(&mut Env<'_>) -> jni::errors::Result<()>,
    ) -> Result<()> {
        let jni = env.get_raw();
        // SAFETY: a table that another agent replaces meanwhile has one of its two functions in each place. The pointer
        // to the table is this thread's own, and is restored before the copy is freed.
        unsafe {
            let table = jvmti.jni_function_table()?;
            (*table.as_raw()).v1_1.RegisterNatives = register_one;
            (*table.as_raw()).v1_2.FromReflectedMethod = from_stand_in;
            let own_table = jni.replace(table.as_raw());
            let called = call(env);
            jni.write(own_table);
            Ok(called?)
        }
    }
}

/// A class whose private native `name` is bound to HotSpot's function of that name.
fn binding(jvmti: &Jvmti, env: &mut Env<'_>, name: &str) -> Result<&'static Binding> {
    static TRIED: Once = Once::new();

    let mut bound = Ok(());
    TRIED.call_once(|| bound = bind(jvmti, env, name));
    bound?;
    BINDING.get().context("this JVM has no `WhiteBox`")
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
    let (bind, signature) = (jni_str!("bind"), jni_sig!("()V"));
    let id = env.get_static_method_id(&class, bind, &signature)?;
    let stand_in = env.to_reflected_static_method(&class, id)?;
    let flag = jvmti.flag_address(c"WhiteBoxAPI").filter(|flag| !flag.is_null());
    let flag = flag.context("this JVM has no `WhiteBox`")?;
    // SAFETY: each JVM with JVMTI has JNI 1.2. The flag is a static `bool`, which changes nothing else while no test
    // holds the compilers or the collector.
    let (table, flag) = unsafe { ((**env.get_raw()).v1_2, AtomicU8::from_ptr(flag)) };
    let binding = Binding {
        class: jvmti.global_ref(&class)?,
        stand_in: jvmti.global_ref(&stand_in)?,
        register_natives: table.RegisterNatives,
        from_reflected_method: table.FromReflectedMethod,
    };
    let (binding, was_on) = (BINDING.get_or_init(|| binding), flag.swap(1, Relaxed));
    let bound =
        binding.intercept(jvmti, env, |env| env.call_static_method(&class, bind, signature, &[]).map(drop));
    flag.store(was_on, Relaxed);
    bound
}

unsafe extern "system" fn from_stand_in(jni: *mut JNIEnv, method: jobject) -> jmethodID {
    let Some(binding) = BINDING.get() else { return ptr::null_mut() };
    // SAFETY: these are the arguments of `FromReflectedMethod`.
    unsafe {
        let is_stand_in = raw_jni!(jni, IsSameObject, method, binding.stand_in.as_raw());
        if is_stand_in { MEANT.get() } else { (binding.from_reflected_method)(jni, method) }
    }
}

/// HotSpot registers hundreds of natives one by one, and warns on the program's output of each that the class lacks.
unsafe extern "system" fn register_one(
    jni: *mut JNIEnv,
    class: jclass,
    methods: *const JNINativeMethod,
    count: jint,
) -> jint {
    let Some(binding) = BINDING.get() else { return crate::sys::JNI_ERR };
    // SAFETY: these are the arguments of `RegisterNatives`, so each method has a name.
    unsafe {
        let is_unwanted = count == 1
            && raw_jni!(jni, IsSameObject, class, binding.class.as_raw())
            && !CStr::from_ptr((*methods).name).to_bytes().starts_with(DEOPTIMIZE.as_bytes());
        if is_unwanted { crate::sys::JNI_OK } else { (binding.register_natives)(jni, class, methods, count) }
    }
}
