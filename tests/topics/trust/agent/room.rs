//! JNI and the JVM's deepest functions, with little stack or heap left.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use jvmti_agent::prelude::*;

use crate::show;

/// Knows whether `VmInit` has come.
pub(crate) struct Room(AtomicBool);

impl Room {
    pub(crate) fn new(jvmti: &Jvmti) -> Result<Self> {
        jvmti
            .add_capabilities(Capabilities::RETRANSFORM_CLASSES | Capabilities::GENERATE_BREAKPOINT_EVENTS)?;
        Ok(Self(AtomicBool::new(false)))
    }
}

fn look_up(env: &mut jni::Env<'_>) -> Result<()> {
    env.load_class(jni_str!("java.lang.Thread"))?;
    Ok(())
}

#[jvmti_listener]
impl Room {
    #[jvmti_event]
    fn prepared(&self, event: &ClassPrepare) -> Result<()> {
        let jvmti = event.jvmti();
        if jvmti.class_name(event.class())? == "Exhausted" {
            for method in jvmti.class_methods(event.class())? {
                if jvmti.method_name(method)?.name() == "mark" {
                    jvmti.set_breakpoint(method, 0)?;
                }
            }
        }
        Ok(())
    }

    /// The first time it makes no look-up, which would prepare `jni` for the later ones.
    #[jvmti_event]
    fn marked(&self, event: &Breakpoint) {
        static IS_FULL: AtomicBool = AtomicBool::new(false);
        if IS_FULL.swap(true, Relaxed) {
            show("early, heap", event.with_jni(look_up));
        } else {
            show("early", event.with_jni(|env| Ok(env.new_byte_array(1).map(drop)?)));
        }
    }

    #[jvmti_event]
    fn thrown(&self, event: &Exception) -> Result<()> {
        let jvmti = event.jvmti();
        if jvmti.object_class_name(event.exception())? != "java.lang.StackOverflowError" {
            return Ok(());
        }
        if !self.0.load(Relaxed) {
            show("early, stack", event.with_jni(look_up));
            return Ok(());
        }
        show("late, stack", event.with_jni(look_up));
        event.with_jni(|env| {
            let class = env.get_object_class(event.exception())?;
            show("late, retransform", jvmti.retransform_classes(&[&class]));
            Ok(())
        })
    }

    #[jvmti_event]
    fn init(&self, event: &VmInit) -> Result<()> {
        self.0.store(true, Relaxed);
        // Growing, since the C library may give a thread the larger stack of an earlier one.
        for kib in (32..=192).step_by(4) {
            let jvmti = event.jvmti().clone();
            let thread =
                thread::Builder::new().stack_size(kib << 10).spawn(move || jvmti.with_jni(look_up))?;
            show(&format!("thread of {kib}"), thread.join().unwrap());
        }
        Ok(())
    }
}
