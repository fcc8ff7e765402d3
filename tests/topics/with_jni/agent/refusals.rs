//! Asks a kept `Jvmti` for JNI wherever that would crash the JVM, and prints each distinct answer.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use jvmti_agent::Phase;
use jvmti_agent::prelude::*;

pub(crate) struct Refusals {
    kept: Jvmti,
    is_live: AtomicBool,
    printed: Mutex<BTreeSet<String>>,
}

impl Agent for Refusals {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        start_early(vm)?;
        let refusals = Self { kept: vm.jvmti().clone(), is_live: false.into(), printed: Mutex::default() };
        refusals.ask("load");
        Ok(refusals)
    }
}

#[jvmti_listener]
impl Refusals {
    fn ask(&self, place: &str) {
        self.print(place, self.kept.with_jni(|env| Ok(env.new_string("text").map(drop)?)));
    }

    fn ask_once_live(&self, place: &str) {
        if self.is_live.load(Relaxed) {
            self.ask(place);
        }
    }

    fn print(&self, place: &str, answer: Result<()>) {
        let line =
            format!("{place}: {}", answer.map_or_else(|error| error.to_string(), |()| "granted".into()));
        if self.printed.lock().unwrap().insert(line.clone()) {
            println!("{line}");
        }
    }

    #[jvmti_event]
    fn hook(&self, event: &ClassFileLoadHook) -> Result<()> {
        if event.jvmti().phase()? == Phase::PRIMORDIAL {
            self.ask("primordial, kept");
            self.print("primordial, event", event.with_jni(|env| Ok(env.new_string("text").map(drop)?)));
        }
        Ok(())
    }

    #[jvmti_event]
    fn init(&self, _: &VmInit) {
        self.is_live.store(true, Relaxed);
        self.ask("init");
    }

    #[jvmti_event]
    fn gc_start(&self, _: &GarbageCollectionStart) {
        self.ask_once_live("gc start");
    }

    #[jvmti_event]
    fn gc_finish(&self, _: &GarbageCollectionFinish) {
        self.ask_once_live("gc finish");
    }

    #[jvmti_event]
    fn compiled(&self, _: &CompiledMethodLoad) {
        self.ask_once_live("compiled");
    }

    #[jvmti_event]
    fn generated(&self, _: &DynamicCodeGenerated) {
        self.ask_once_live("generated");
    }
}

/// Takes the capabilities that make events arrive sooner, as far as the JVM has them.
fn start_early(vm: &Load<'_>) -> Result<()> {
    vm.jvmti().add_capabilities(Capabilities::GENERATE_ALL_CLASS_HOOK_EVENTS)?;
    if vm.jvmti().version().jdk() > 8 {
        vm.jvmti().add_capabilities(Capabilities::GENERATE_EARLY_CLASS_HOOK_EVENTS)?;
        if let Err(error) = vm.jvmti().add_capabilities(Capabilities::GENERATE_EARLY_VMSTART) {
            println!("no early start: {error}");
        }
    }
    Ok(())
}
