//! Makes every nth call of some methods fail: `methods=com.acme.Store.save,throw=java.io.IOException,every=3`.
#![forbid(unsafe_code)]
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jvmti_agent::jni::strings::JNIString;
use jvmti_agent::prelude::*;

#[derive(Listener)]
struct Faults;

impl Agent for Faults {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let options = vm.options();
        let methods = Methods::matching(&options.required::<String>("methods")?)?.with_changes();
        let class = JNIString::new(options.required::<String>("throw")?.replace('.', "/"));
        let every = options.value("every")?.unwrap_or(NonZeroU64::MIN);
        let calls = AtomicU64::new(1);
        let inject = move |event: &MethodEntered| match calls.fetch_add(1, Relaxed) % every {
            0 => event.throw_new(&class, "injected"),
            _ => Ok(()),
        };
        vm.jvmti().subscribe_methods(methods, inject)?.keep();
        Ok(Self)
    }
}

export_agent!(Faults);
