//! Another library, which uses a class while the first is retransforming it.
#![forbid(unsafe_code)]

use std::thread;

use jvmti_agent::prelude::*;

struct Second;

impl Agent for Second {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let wanted = Capabilities::RETRANSFORM_CLASSES | Capabilities::GENERATE_BREAKPOINT_EVENTS;
        vm.jvmti().add_capabilities(wanted).map(|()| Self)
    }
}

#[jvmti_listener]
impl Second {
    #[jvmti_event]
    fn changing(&self, event: &ClassFileLoadHook) -> Result<()> {
        let (jvmti, Some(class)) = (event.jvmti(), event.class_being_redefined()) else { return Ok(()) };
        let method = jvmti.class_methods(class)?[0];
        let attempt = || {
            jvmti.with_jni(|_| {
                jvmti.set_breakpoint(method, 0).and_then(|()| jvmti.clear_breakpoint(method, 0))
            })
        };
        println!("other thread: {:?}", thread::scope(|scope| scope.spawn(attempt).join().unwrap()));
        println!("same thread: {:?}", attempt());
        Ok(())
    }
}

export_agent!(Second);
