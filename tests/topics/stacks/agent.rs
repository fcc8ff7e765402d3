//! Prints names and stack traces whenever Java waits on an object. The time limit of the wait picks what to print.
#![forbid(unsafe_code)]

use std::sync::Mutex;

use jvmti_agent::prelude::*;

const CLASS: i64 = 1;
const STACK: i64 = 2;
const KEEP: i64 = 3;
const RECALL: i64 = 4;

#[derive(Default)]
struct Namer {
    named: Mutex<Vec<MethodId>>,
    never_named: Mutex<Vec<MethodId>>,
}

impl Agent for Namer {
    fn load(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self::default())
    }
}

#[jvmti_listener]
impl Namer {
    #[jvmti_event]
    fn asked(&self, event: &MonitorWait) -> Result<()> {
        let (jvmti, thread) = (event.jvmti(), event.thread());
        match event.timeout() {
            CLASS => println!("agent class {}", jvmti.object_class_name(event.object())?),
            STACK => {
                println!("agent thread {}", jvmti.thread_name(thread)?);
                for frame in jvmti.stack_trace(thread, usize::MAX)?.frames() {
                    println!("agent frame {frame}");
                }
                for frame in jvmti.stack_trace(thread, 1)?.frames() {
                    println!("agent top {frame}");
                }
            }
            KEEP => self.keep(event)?,
            RECALL => self.recall(jvmti),
            _ => {}
        }
        Ok(())
    }
}

impl Namer {
    fn keep(&self, event: &MonitorWait) -> Result<()> {
        let jvmti = event.jvmti();
        let methods = event.with_jni(|env| jvmti.class_methods(&env.get_object_class(event.object())?))?;
        let [first, second] = methods[..] else { return Err(Error::msg("expected two methods")) };
        println!("kept {:?}", jvmti.method_name(first)?);
        self.named.lock().unwrap().push(first);
        self.never_named.lock().unwrap().push(second);
        Ok(())
    }

    fn recall(&self, jvmti: &Jvmti) {
        for (label, methods) in [("recalled", &self.named), ("late", &self.never_named)] {
            for &method in methods.lock().unwrap().iter() {
                match jvmti.method_name(method) {
                    Ok(name) => println!("{label} {name:?}"),
                    Err(error) => println!("{label} {error}"),
                }
            }
        }
    }
}

export_agent!(Namer);
