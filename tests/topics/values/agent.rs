//! Calls, reads and describes what the program offers.
#![forbid(unsafe_code)]

#[path = "../steps.rs"]
mod steps;

use std::fmt::Debug;

use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;
use jvmti_agent::running;

const PROGRAM: &str = "Values";

fn show(what: &str, result: Result<impl Debug>) {
    match result {
        Ok(value) => println!("{what}: {value:?}"),
        Err(error) => println!("{what}: error: {error}"),
    }
}

fn run<'l>(_: &mut Env<'l>, _: JClass<'l>, step: JString<'l>, subject: JObject<'l>) -> Result<()> {
    let jvmti = &running::jvmti()?;
    let (step, value) = (jvmti.value(&step)?.get::<String>()?, &jvmti.value(&subject)?);
    match step.as_str() {
        "calls" => calls(jvmti, value)?,
        "fields" => fields(value)?,
        "statics" => statics(jvmti)?,
        "jdk" => jdk(jvmti, value)?,
        "twins" => twins(&value.call("get", 0)?, &value.call("get", 1)?)?,
        "unfinished" => {
            show("unfinished string", value.call("get", 0)?.call("intern", ()));
            let (class, loader) = (jvmti.find_class("java.lang.Class")?, value.call("get", 1)?);
            show("unfinished loader", class.call_static("forName", ("Values", false, &loader)));
            unfinished(jvmti, value)?;
        }
        "finished getter" => show("finished getter", value.call("invokeWithArguments", &holders(jvmti)?)),
        "unfinished variable" => show("unfinished variable", value.call("varType", ())),
        "half made" => {
            let classes = ["java.lang.reflect.Field", "java.lang.reflect.AccessibleObject"];
            half_made(jvmti, classes, jvmti.value(value)?)?;
        }
        "updater" => {
            let base = "java.util.concurrent.atomic.AtomicReferenceFieldUpdater";
            half_made(jvmti, [&format!("{base}$*"), base], jvmti.value(value)?)?;
        }
        "array for a call" => {
            let arguments = (&value.field("ptypes")?, &jvmti.find_class("java.lang.Object")?);
            show("filled", jvmti.find_class("java.util.Arrays")?.call_static("fill", arguments));
            let words =
                jvmti.find_class("java.lang.String")?.call_static("valueOf", 1)?.call("split", ",")?;
            show("refilled", jvmti.find_class("java.util.Arrays")?.call_static("fill", (&words, "1")));
            let arrays = jvmti.find_class("java.lang.reflect.Array")?;
            let rows = arrays.call_static("newInstance", (&jvmti.find_class("[I")?, 1))?;
            jvmti.with_jni(|env| {
                let (rows, row) = (
                    env.as_cast::<jni::objects::JObjectArray<'_>>(rows.as_jvalue().l()?)?,
                    env.new_int_array(2)?,
                );
                Ok(rows.set_element(env, 0, &row)?)
            })?;
            show("rows", jvmti.find_class("java.util.Arrays")?.call_static("deepToString", &rows));
            show("listed", jvmti.find_class("java.util.Arrays")?.call_static("toString", arguments.0));
        }
        "array for a hook" => {
            let types = value.field("ptypes")?;
            let give = move |event: &MethodEntered| show("given", event.return_early(&types));
            jvmti.subscribe_methods(Methods::matching("Kept.scratch")?.with_changes(), give)?.keep();
        }
        "array for a local" => {
            let (thread, types) = (JThread::null(), value.field("ptypes")?);
            let variables = jvmti.local_variables(jvmti.frame(&thread, 1)?.method())?;
            let local =
                variables.iter().flatten().find(|it| it.name() == "local").context("no such variable")?;
            show("assigned", jvmti.set_local(&thread, 1, local.slot(), types.as_jvalue()));
        }
        "own array" => own_array(jvmti)?,
        "collection" => collections(jvmti, value)?,
        "addresses" => addresses(jvmti)?,
        "local address" => {
            let thread = JThread::null();
            show("local address", jvmti.set_local(&thread, 1, 0, JValue::Long(8)));
        }
        "task" => tasks(jvmti, value)?,
        "buffer" => show("buffer", value.call("remaining", ()).and_then(|_| value.call("get", 1 << 20))),
        "kept buffer" => {
            let (lists, buffers) =
                (jvmti.find_class("java.util.Collections")?, jvmti.find_class("java.nio.ByteBuffer")?);
            show("kept buffer", lists.call_static("singletonList", value));
            let bindings = jvmti.with_jni(|env| {
                jvmti.value(&env.new_object(jni_str!("javax/script/SimpleBindings"), jni_sig!("()V"), &[])?)
            })?;
            show("bound buffer", bindings.call("put", ("key", value)));
            let deflater = jvmti.with_jni(|env| {
                jvmti.value(&env.new_object(jni_str!("java/util/zip/Deflater"), jni_sig!("()V"), &[])?)
            })?;
            show("input", deflater.call("setInput", value));
            let array = jvmti.with_jni(|env| {
                let array = env.new_object_array(1, jni_str!("java/lang/Object"), value.as_jvalue().l()?)?;
                jvmti.value(&array)
            })?;
            show("buffer in an array", jvmti.find_class("java.util.Arrays")?.call_static("asList", &array));
            let give = move |event: &MethodEntered| show("buffer for a hook", event.return_early(&array));
            jvmti.subscribe_methods(Methods::matching("Kept.buffers")?.with_changes(), give)?.keep();
            let copy =
                buffers.call_static("allocate", 40 << 20)?.call("put", &value.call("duplicate", ())?)?;
            show("copied buffer", lists.call_static("singletonList", &copy)?.call("size", ()));
        }
        "view" => show("view", value.call("get", 0)),
        "bare" => show("bare", value.call("getLocalPart", ())),
        "image" => {
            let open = jvmti
                .find_class("jdk.internal.jimage.ImageReader$SharedImageReader")?
                .static_field("OPEN_FILES")?;
            let image = open.call("get", value)?;
            show("image", image.field("memoryMap")?.field("att")?.call("put", (0, 0i8)));
        }
        "free" => show("free", value.field("cleaner")?.field("thunk")?.call("run", ())),
        "first field" => show("first field", value.call("getName", ())),
        "unfinished class" => unfinished_class(jvmti)?,
        "many" => {
            // The JNI checks of JDK 8 to 17 would report references that pile up.
            let once =
                |n: i32| value.call("same", n)?.call("toString", ())?.get::<String>().map(|text| text.len());
            show("many", (0..300).map(once).sum::<Result<usize>>());
            show("other thread", std::thread::scope(|scope| scope.spawn(|| once(1000)).join().unwrap()));
        }
        _ => println!("{step}: {value}"),
    }
    Ok(())
}

fn calls(jvmti: &Jvmti, subject: &JavaValue) -> Result<()> {
    let builder = jvmti.find_class("java.nio.CharBuffer")?.call_static("wrap", "text")?;
    let picked = [
        subject.call("pick", 1),
        subject.call("pick", 1i8),
        subject.call("pick", 1i64),
        subject.call("pick", 1f32),
        subject.call("pick", true),
        subject.call("pick", "text"),
        subject.call("pick", &builder),
        subject.call("pick", &subject.field("numbers")?),
        subject.call("pick", &subject.field("boxed")?),
    ];
    show(
        "picked",
        picked.into_iter().map(|name| name?.get()).collect::<Result<Vec<String>>>().map(|all| all.join(" ")),
    );
    show("all", subject.call("all", (true, -1i8, 99u16, -2i16, 3, 4i64, 0.5f32, 0.25)));
    show("slice", subject.call("twice", &[JValue::Int(4)][..]));
    show("unboxed", subject.call("twice", &subject.field("boxed")?));
    show("text", subject.call("same", "\0é😀".to_owned())?.get::<String>().map(|text| text == "\0é😀"));
    show("none", subject.call("same", None::<&str>)?.get::<Option<String>>());
    show("void", subject.call("count", ()));
    show("private", subject.call("secret", ()));
    show("default", subject.call("name", ()));
    show("covariant", subject.call("covariant", ()));
    show("ambiguous", subject.call("both", ("a", "b")));
    show("wrong class", subject.call("size", "text"));
    show("wrong count", subject.call("size", ()));
    show("narrowing", subject.call("twice", 1.0));
    show("null for primitive", subject.call("twice", &JObject::null()));
    show("unknown", subject.call("absent", ()));
    show("constructor", subject.call("<init>", ()));
    show("throws", subject.call("fail", ()));
    show("on null", subject.field("nothing")?.call("length", ()));
    show("on primitive", jvmti.value(1)?.call("toString", ()));
    show("on array", subject.field("numbers")?.call("getClass", ()));
    Ok(())
}

fn fields(subject: &JavaValue) -> Result<()> {
    show("hiding", subject.field("hidden"));
    show("inherited", subject.field("inherited")?.get::<i64>());
    show("widened", subject.field("boxed")?.get::<f64>());
    show("narrowed", subject.field("inherited")?.get::<i32>());
    show("null string", subject.field("nothing")?.get::<String>());
    show("not a string", subject.get::<String>());
    show("length", subject.field("numbers")?.field("length"));
    show("static", subject.field("made"));
    show("constant", subject.field("LABEL"));
    show("no field", subject.field("absent"));
    Ok(())
}

fn statics(jvmti: &Jvmti) -> Result<()> {
    let lazy = jvmti.find_class("Values$Lazy")?;
    show("lazy", lazy.static_field("state"));
    show("add", lazy.call_static("add", (1, 2)));
    show("class's own", lazy.call("getSimpleName", ()));
    show("of interface", jvmti.find_class("java.util.Comparator")?.call_static("naturalOrder", ()));
    show("instance method", jvmti.find_class("Values$Subject")?.call_static("count", ()));
    show("instance field", jvmti.find_class("Values$Subject")?.static_field("boxed"));
    show(
        "broken",
        jvmti.find_class("Values$Broken")?.static_field("value").map_err(|_| Error::msg("refused")),
    );
    show(
        "primitive class",
        jvmti.find_class("java.lang.Integer")?.static_field("TYPE")?.call_static("any", ()),
    );
    show("no class", jvmti.value("text")?.call_static("valueOf", 1));
    show(
        "absent class",
        jvmti.find_class("Absent").map_err(|error| Error::msg(error.to_string().contains("Absent"))),
    );
    Ok(())
}

fn jdk(jvmti: &Jvmti, path: &JavaValue) -> Result<()> {
    show("internal class", path.call("getFileName", ())?.call("toString", ()));
    show("internal field", jvmti.find_class("java.util.Optional")?.call_static("of", 3)?.field("value"));
    show(
        "protected",
        path.call("finalize", ()).map_err(|error| Error::msg(error.to_string().contains("internal"))),
    );
    show("unsafe", jvmti.find_class("sun.misc.Unsafe")?.static_field("theUnsafe")?.call("addressSize", ()));
    Ok(())
}

fn twins(isolated: &JavaValue, own: &JavaValue) -> Result<()> {
    show("same loader", isolated.call("meet", isolated));
    show("system loader", own.call("meet", own));
    show("other loader", isolated.call("meet", own));
    let class = isolated.find_class("Values$Twin")?;
    show("found beside", class.call("isInstance", isolated));
    show("its static", class.static_field("own"));
    show("described", Ok(isolated));
    Ok(())
}

/// `all` has a string, a loader, a method, a field, a constructor and a method type, and then a `Lookup`.
fn unfinished(jvmti: &Jvmti, all: &JavaValue) -> Result<()> {
    let (program, lookup) = (jvmti.find_class("Values")?, all.call("get", 6)?);
    show("unfinished method", all.call("get", 2)?.call("getParameters", ()));
    show("unfinished field", lookup.call("unreflectGetter", &all.call("get", 3)?));
    show("unfinished constructor", all.call("get", 4)?.call("getParameters", ()));
    show("unfinished type", lookup.call("findStatic", (&program, "given", &all.call("get", 5)?)));
    show("void class", jvmti.find_class("java.lang.Void")?.static_field("TYPE")?.call("getName", ()));

    let string = all.call("get", 0)?;
    let give = move |event: &MethodEntered| show("unfinished result", event.return_early(&string));
    jvmti.subscribe_methods(Methods::matching("Values.given")?.with_changes(), give)?.keep();
    let hash = |event: &MethodExited| -> Result<()> {
        show("unfinished buffer", event.jvmti().value(event.this()?)?.call("hashCode", ()));
        Ok(())
    };
    jvmti.subscribe_methods(Methods::matching("java.nio.MappedByteBuffer.<init>")?.with_this(), hash)?.keep();

    let (holders, first) = (holders(jvmti)?, std::sync::Once::new());
    let read = move |event: &MethodExited| -> Result<()> {
        let handle = event.jvmti().value(event.this()?)?;
        if handle.field("fieldOffset").is_ok() {
            first.call_once(|| show("unfinished getter", handle.call("invokeWithArguments", &holders)));
        }
        Ok(())
    };
    jvmti
        .subscribe_methods(
            Methods::matching("java.lang.invoke.DirectMethodHandle.<init>")?.with_this(),
            read,
        )?
        .keep();
    Ok(())
}

/// Passes on the array that a call has, unchanged.
fn own_array(jvmti: &Jvmti) -> Result<()> {
    let pass = |event: &MethodEntered| -> Result<()> {
        event.set_argument(0, event.arguments()?.next().context("no argument")?.value())
    };
    jvmti.subscribe_methods(Methods::matching("Kept.read")?.with_changes().with_arguments(), pass)?.keep();
    Ok(())
}

/// Empties a collection of the JDK's, which on JDK 8 holds a loader's native libraries, and then one of the program's.
fn collections(jvmti: &Jvmti, own: &JavaValue) -> Result<()> {
    let (class, field) = match jvmti.version().jdk() {
        ..9 => ("java.lang.ClassLoader", "systemNativeLibraries"),
        _ => ("jdk.internal.jimage.ImageReader$SharedImageReader", "OPEN_FILES"),
    };
    let kept = jvmti.find_class(class)?.static_field(field)?;
    show("cleared", kept.call("clear", ()));
    show("passed on", own.call("add", &kept));
    show("kept is empty", kept.call("isEmpty", ()));
    show("own is empty", own.call("clear", ()).and_then(|_| own.call("isEmpty", ())));
    Ok(())
}

/// Gives each method of `Raw` the address 8, or the largest index.
fn addresses(jvmti: &Jvmti) -> Result<()> {
    let change = |event: &MethodEntered| show(&event.method().to_string(), event.set_argument(0, 8i64));
    jvmti.subscribe_methods(Methods::matching("Raw$*.use")?.with_changes(), change)?.keep();
    let change = |event: &MethodEntered| show(&event.method().to_string(), event.set_argument(0, i32::MAX));
    jvmti.subscribe_methods(Methods::matching("Raw$*.element")?.with_changes(), change)?.keep();
    Ok(())
}

/// Closes the buffer in which this thread passes a path to the system, and runs the task that frees it, twice.
fn first_element(jvmti: &Jvmti, array: &JavaValue) -> Result<JavaValue> {
    jvmti.with_jni(|env| {
        let array = array.as_jvalue().l()?;
        let first = env.as_cast::<jni::objects::JObjectArray<'_>>(array)?.get_element(env, 0)?;
        jvmti.value(&first)
    })
}

fn tasks(jvmti: &Jvmti, future: &JavaValue) -> Result<()> {
    let cache = jvmti.find_class("sun.nio.fs.NativeBuffers")?.static_field("threadLocal")?.call("get", ())?;
    show("task in an array", jvmti.find_class("java.util.Arrays")?.call_static("asList", &cache));
    let buffer = first_element(jvmti, &cache)?;
    let cleaner = buffer.field("cleaner").or_else(|_| buffer.field("cleanable"))?;
    let task = cleaner.field("thunk").or_else(|_| cleaner.field("action"))?;
    show("task", task.call("run", ()).and_then(|_| task.call("run", ())));
    show("task's cleaner", cleaner.call("enqueue", ()));
    show(
        "task in another",
        jvmti.find_class("java.util.concurrent.Executors")?.call_static("callable", &task),
    );
    show("task's class", task.call("getClass", ()));
    show("executor's task", future.field("callable")?.call("call", ()));
    Ok(())
}

/// Reads `holder` through each new object of a class, at each line of its constructor.
fn half_made(jvmti: &Jvmti, [class, superclass]: [&str; 2], holder: JavaValue) -> Result<()> {
    static NEWEST: std::sync::Mutex<Option<JavaValue>> = std::sync::Mutex::new(None);
    let keep = |event: &MethodExited| -> Result<()> {
        let field = event.jvmti().value(event.this()?)?;
        *NEWEST.lock().unwrap() = Some(field);
        Ok(())
    };
    let read = move |_: &LineReached| {
        if let Some(field) = &*NEWEST.lock().unwrap() {
            show("half made", field.call("get", &holder));
        }
    };
    jvmti.subscribe_methods(Methods::matching(&format!("{class}.<init>"))?, read)?.keep();
    jvmti.subscribe_methods(Methods::matching(&format!("{superclass}.<init>"))?.with_this(), keep)?.keep();
    Ok(())
}

fn holders(jvmti: &Jvmti) -> Result<JavaValue> {
    jvmti.find_class("Values")?.static_field("HOLDERS")
}

fn unfinished_class(jvmti: &Jvmti) -> Result<()> {
    let allocated = |event: &SampledObjectAlloc| -> Result<()> {
        if event.jvmti().object_class_name(event.object())? == "java.lang.Class" {
            show("unfinished class", event.jvmti().value(event.object())?.call("getNestHost", ()));
        }
        Ok(())
    };
    jvmti.subscribe(allocated)?.keep();
    jvmti.set_heap_sampling_interval(0)
}

#[derive(Listener)]
struct Locals;

impl Agent for Locals {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        if vm.options().flag("locals") {
            vm.jvmti().add_capabilities(Capabilities::ACCESS_LOCAL_VARIABLES)?;
        }
        Ok(Self)
    }
}

export_agent!(Locals, steps::bind);
