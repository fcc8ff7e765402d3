//! Checks the heap of `Heap.java` when its thread "probe" starts, and prints `passed NAME` for each check.
#![forbid(unsafe_code)]

mod bare_threads;
mod extensions;
mod paths;
mod walks;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jvmti_agent::jni::Env;
use jvmti_agent::jni::strings::JNIString;
use jvmti_agent::prelude::*;
use jvmti_agent::{ErrorCode, HeapQuery, Walk};

struct Probe {
    samples: AtomicU64,
}

impl Agent for Probe {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let jvmti = vm.jvmti();
        jvmti.add_capabilities(Capabilities::TAG_OBJECTS)?;
        let early = jvmti.iterate_through_heap(HeapQuery::new(), |_| Walk::Continue);
        assert_eq!(code(early), ErrorCode::WRONG_PHASE);
        println!("unloading {}", jvmti.is_class_unloading_enabled()?);
        assert_eq!(code(jvmti.set_heap_sampling_interval(1 << 31)), ErrorCode::ILLEGAL_ARGUMENT);
        if jvmti.version().jdk() >= 11 {
            jvmti.add_capabilities(Capabilities::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS)?;
        }
        if let Err(error) = jvmti.set_heap_sampling_interval(vm.options().value("interval")?.unwrap_or(0)) {
            println!("{error}");
        }
        Ok(Self { samples: 0.into() })
    }
}

type Check = fn(&Jvmti, &mut Env<'_>) -> Result<()>;

#[jvmti_listener]
impl Probe {
    #[jvmti_event]
    fn started(&self, event: &ThreadStart) -> Result<()> {
        let jvmti = event.jvmti();
        match jvmti.thread_name(event.thread()).as_deref() {
            Ok("probe") => {}
            Ok("paths") => return event.with_jni(|env| paths::print(jvmti, env)),
            Ok("bare") => return event.with_jni(|env| bare_threads::walk(jvmti, env)),
            _ => return Ok(()),
        }
        for (name, check) in [walks::CHECKS, extensions::CHECKS].concat() {
            event.with_jni(|env| check(jvmti, env)).map_err(|error| error.context(name))?;
            println!("passed {name}");
        }
        Ok(())
    }

    #[jvmti_event(optional)]
    fn sampled(&self, event: &SampledObjectAlloc) {
        if event.jvmti().class_name(event.class()).is_ok_and(|name| name == "Heap$Sampled") {
            self.samples.fetch_add(1, Relaxed);
        }
    }

    #[jvmti_event]
    fn ended(&self, event: &VmDeath) -> Result<()> {
        println!("samples={:?}", self.samples);
        assert_eq!(code(event.jvmti().force_garbage_collection()), ErrorCode::WRONG_PHASE);
        event.jvmti().iterate_through_heap(HeapQuery::new(), |_| Walk::Abort)?;
        event.jvmti().follow_references(None, HeapQuery::new(), |_| Walk::Abort)?;
        println!("walked at death");
        Ok(())
    }
}

export_agent!(Probe);

#[track_caller]
fn code<T: std::fmt::Debug>(result: Result<T>) -> ErrorCode {
    result.unwrap_err().code().unwrap()
}

/// A static field of `Heap`.
fn field<'l>(env: &mut Env<'l>, name: &str) -> Result<JObject<'l>> {
    Ok(env.get_static_field(jni_str!("Heap"), JNIString::new(name), jni_sig!("Ljava/lang/Object;"))?.l()?)
}
