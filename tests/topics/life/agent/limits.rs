//! Handlers in a JVM that has run out of memory or stack.

use jvmti_agent::EventId;
use jvmti_agent::prelude::*;

#[jvmti_event]
pub(crate) fn exhausted(event: &ResourceExhausted) -> Result<()> {
    let jvmti = event.jvmti();
    event.with_jni(|env| {
        for thread in jvmti.all_threads(env)? {
            if jvmti.thread_name(&thread)? == "main" {
                eprintln!("exhausted {event:?}\n{}", jvmti.stack_trace(&thread, 20)?);
            }
        }
        Ok(())
    })
}

#[jvmti_event]
pub(crate) fn asks_java(event: &ResourceExhausted) {
    let found = event.with_jni(|env| Ok(env.load_class(jni_str!("no.such.Class")).map(drop)?));
    eprintln!("asked Java in vain: {}", found.is_err());
}

#[jvmti_event]
pub(crate) fn lists_code(event: &ResourceExhausted) -> Result<()> {
    event.jvmti().add_capabilities(Capabilities::GENERATE_COMPILED_METHOD_LOAD_EVENTS)?;
    println!("listed: {:?}", event.jvmti().generate_events(EventId::COMPILED_METHOD_LOAD));
    Ok(())
}

pub(crate) struct Overflow {
    calls: PerThread<u64>,
}

impl Agent for Overflow {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        Ok(Self { calls: PerThread::new(vm.jvmti())? })
    }
}

fn is_overflow(event: &Exception) -> Result<bool> {
    Ok(event.jvmti().object_class_name(event.exception())? == "java.lang.StackOverflowError")
}

#[jvmti_listener]
impl Overflow {
    #[jvmti_event]
    fn entered(&self, event: &MethodEntry) -> Result<()> {
        if event.jvmti().method_name(event.method()).is_ok_and(|method| method.name() == "descend") {
            self.calls.with(|calls| *calls += 1)?;
        }
        Ok(())
    }

    #[jvmti_event]
    fn traces(&self, event: &Exception) -> Result<()> {
        if is_overflow(event)? {
            let trace = event.jvmti().stack_trace(event.thread(), 2)?;
            println!("calls={}\n{trace}", self.calls.with(|calls| *calls)?);
        }
        Ok(())
    }

    #[jvmti_event]
    fn calls_java(&self, event: &Exception) -> Result<()> {
        if !is_overflow(event)? {
            return Ok(());
        }
        event.with_jni(|env| {
            env.call_static_method(jni_str!("Limits"), jni_str!("descend"), jni_sig!("()V"), &[])?;
            Ok(())
        })
    }

    #[jvmti_event]
    fn panics(&self, event: &Exception) -> Result<()> {
        assert!(!is_overflow(event)?, "at the bottom");
        Ok(())
    }
}

/// Looks a class up at each attach, as soon as it can.
#[derive(Listener)]
pub(crate) struct LooksUp(looks_up_again);

impl Agent for LooksUp {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        look_up(vm.jvmti());
        Ok(Self(looks_up_again {}))
    }
}

#[jvmti_event]
fn looks_up_again(event: &Reattach) {
    // Longer than the pause after a failed attempt.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    look_up(event.jvmti());
}

fn look_up(jvmti: &Jvmti) {
    let found = jvmti.with_jni(|env| Ok(env.load_class(jni_str!("java.util.BitSet")).map(drop)?));
    println!("look-up: {found:?}");
}
