//! Reads a watched field in an event that comes from compiled code.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use jvmti_agent::jni::Env;
use jvmti_agent::jni::objects::JClassLoader;
use jvmti_agent::prelude::*;

static EVENTS: AtomicUsize = AtomicUsize::new(0);

/// `Watched.subject`
struct Reader(JavaValue);

#[jvmti_listener]
impl Reader {
    #[jvmti_event(reentrant)]
    fn allocated(&self, event: &SampledObjectAlloc) -> Result<()> {
        if event.jvmti().object_class_name(event.object())? == "Watched[]" {
            // Either may be refused.
            (0..20).for_each(|_| _ = self.0.field("value"));
            _ = self.0.call("fail", ());
            EVENTS.fetch_add(1, Relaxed);
        }
        Ok(())
    }
}

/// Keeps its thread under the compiled frame while the JDK's fields come to be watched.
struct Follower;

#[jvmti_listener]
impl Follower {
    #[jvmti_event(reentrant)]
    fn allocated(&self, event: &SampledObjectAlloc) -> Result<()> {
        let jvmti = event.jvmti();
        if jvmti.object_class_name(event.object())? != "Watched[]" || EVENTS.fetch_add(1, Relaxed) > 0 {
            return Ok(());
        }
        let follow =
            || jvmti.subscribe_methods(Methods::matching("java.util.BitSet.isEmpty")?, |_: &FieldRead| {});
        let _reads = std::thread::scope(|scope| scope.spawn(follow).join().unwrap())?;
        println!("failure: {}", jvmti.find_class("Absent").is_err());
        event.with_jni(|env| {
            let loader = JClassLoader::get_system_class_loader(env)?;
            println!("module: {}", jvmti.named_module(env, Some(&loader), "absent")?.is_some());
            println!("paths: {}", jvmti.root_paths(&[&loader])?.len());
            Ok(())
        })
    }
}

pub(crate) fn follow_inside(jvmti: &Jvmti) -> Result<()> {
    let _follower = jvmti.subscribe(Follower)?;
    jvmti.find_class("Watched")?.call_static("allocate", ()).map(drop)
}

pub(crate) fn run(jvmti: &Jvmti, env: &mut Env<'_>, case: &str, other: &JThread<'_>) -> Result<()> {
    let _event = jvmti.subscribe_thread(other, |_: &FieldAccess| {})?;
    let _reader = jvmti.subscribe(Reader(jvmti.find_class("Watched")?.static_field("subject")?))?;
    let class =
        env.find_class(if case == "message" { jni_str!("Watched$Odd") } else { jni_str!("Watched") })?;
    let field = jvmti.class_fields(&class)?[0];
    let allocate = || jvmti.find_class("Watched")?.call_static("allocate", ()).map(drop);
    jvmti.set_field_access_watch(&class, field)?;
    match case {
        "message" => allocate()?,
        "breakpoint" => {
            let _stops = jvmti.subscribe(|event: &Breakpoint| -> Result<()> {
                let watched = event.jvmti().find_class("Watched")?;
                println!("at the breakpoint: {}", watched.static_field("subject")?.field("value")?);
                watched.call_static("allocate", ()).map(drop)
            })?;
            for method in jvmti.class_methods(&class)? {
                if jvmti.method_name(method)?.name() == "stop" {
                    jvmti.set_breakpoint(method, 0)?;
                }
            }
            env.call_static_method(&class, jni_str!("stop"), jni_sig!("()V"), &[])?;
        }
        _ => std::thread::scope(|scope| {
            let allocator = scope.spawn(allocate);
            while !allocator.is_finished() {
                jvmti.clear_field_access_watch(&class, field)?;
                std::thread::yield_now();
                jvmti.set_field_access_watch(&class, field)?;
            }
            allocator.join().unwrap()
        })?,
    }
    println!("{case} had events: {}", EVENTS.load(Relaxed) > 0);
    jvmti.clear_field_access_watch(&class, field)
}
