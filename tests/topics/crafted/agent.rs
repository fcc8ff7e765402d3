//! At the index `at` of `T.m`, changes the variable in `slot`, or without one pops the frame.
//!
//! With `other`, another thread changes the variable. With `twice`, the pop follows a forced return and a resume.
#![forbid(unsafe_code)]

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;

use jvmti_agent::jni::JValue;
use jvmti_agent::prelude::*;

struct Crafted {
    at: i64,
    slot: Option<u16>,
    is_number: bool,
    is_by_other: bool,
    is_twice: bool,
    is_done: AtomicBool,
}

impl Agent for Crafted {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        vm.jvmti().add_capabilities(
            Capabilities::ACCESS_LOCAL_VARIABLES
                | Capabilities::POP_FRAME
                | Capabilities::SUSPEND
                | Capabilities::FORCE_EARLY_RETURN,
        )?;
        let options = vm.options();
        let (at, slot, is_number) = (options.required("at")?, options.value("slot")?, options.flag("number"));
        let (is_by_other, is_twice) = (options.flag("other"), options.flag("twice"));
        Ok(Self { at, slot, is_number, is_by_other, is_twice, is_done: false.into() })
    }
}

#[jvmti_listener]
impl Crafted {
    #[jvmti_event]
    fn prepared(&self, event: &ClassPrepare) -> Result<()> {
        let jvmti = event.jvmti();
        if jvmti.class_name(event.class())? != "T" {
            return Ok(());
        }
        jvmti.set_breakpoint(jvmti.class_methods(event.class())?[0], self.at)
    }

    #[jvmti_event(methods = "java.lang.Class.forName(String, boolean, ClassLoader)", reentrant)]
    fn looked_up(&self, _: &MethodEntered, name: Option<String>) {
        println!("looked up: {}", name.unwrap_or_default());
    }

    #[jvmti_event]
    fn reached(&self, event: &Breakpoint) -> Result<()> {
        if self.is_done.swap(true, SeqCst) {
            return Ok(());
        }
        let (jvmti, own) = (event.jvmti(), &event.jvmti().global_ref(event.thread())?);
        let change = || match self.slot {
            Some(slot) if self.is_number => jvmti.set_local(own, 0, slot, JValue::Int(100_000_000)),
            Some(slot) => {
                jvmti.with_jni(|env| jvmti.set_local(own, 0, slot, JValue::Object(&*env.new_string("text")?)))
            }
            None => jvmti.pop_frame(own),
        };
        let from_outside = || {
            jvmti.with_jni(|_| {
                while !jvmti.thread_state(own)?.is_suspended() {
                    thread::yield_now();
                }
                if self.is_twice {
                    jvmti.force_early_return(own, JValue::Void)?;
                    jvmti.resume_thread(own).and_then(|()| jvmti.suspend_thread(own))?;
                }
                change().and(jvmti.resume_thread(own))
            })
        };
        let changed = match self.slot {
            Some(_) if !self.is_by_other => change(),
            _ => thread::scope(|scope| {
                let other = scope.spawn(from_outside);
                jvmti.suspend_thread(own).and(other.join().expect("no panic"))
            }),
        };
        println!("changed: {}", changed.map_or_else(|error| error.to_string(), |()| "ok".to_owned()));
        Ok(())
    }
}

export_agent!(Crafted);
