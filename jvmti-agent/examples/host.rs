//! Runs agents, in C or in Rust, on a scripted VM: `cargo run --example host -- LIBRARY[=OPTIONS]...`
#![deny(unsafe_code)]
use std::env;
use std::process::ExitCode;

use jvmti_agent::prelude::*;
use jvmti_agent::testing::TestVm;

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("{error}");
    ExitCode::FAILURE
}

fn run() -> Result<()> {
    if env::args_os().len() < 2 {
        return Err(Error::msg("usage: host LIBRARY[=OPTIONS]..."));
    }
    let vm = TestVm::new();
    for agent in env::args_os().skip(1) {
        load(&vm, agent.to_str().ok_or_else(|| Error::msg(format!("{agent:?} is not UTF-8")))?)?;
    }
    vm.start();
    play(&vm);
    vm.shut_down();
    Ok(())
}

#[expect(unsafe_code, reason = "a library can do anything")]
fn load(vm: &TestVm, agent: &str) -> Result<()> {
    let (library, options) =
        agent.split_once('=').map_or((agent, None), |(library, options)| (library, Some(options)));
    // SAFETY: as with `java -agentpath`, whoever names the library vouches for it. There is no other VM.
    unsafe { vm.load_library(library, options) }
}

/// `Calls.main` calls `Calls.leaf` three times, each call allocates an `Item`, and then the collector runs.
fn play(vm: &TestVm) {
    let thread = vm.main_thread();
    let [_, calls, item] = ["java.lang.Object", "Calls", "Item"].map(|name| {
        let class = vm.class(name);
        vm.class_load(Some(thread), class);
        vm.class_prepare(Some(thread), class);
        class
    });
    let (main, leaf) = (vm.method(calls, "main", "([Ljava/lang/String;)V"), vm.method(calls, "leaf", "()I"));
    vm.set_stack(thread, &[(main, 0)]);
    vm.method_entry(thread, main);
    for round in 0..3 {
        vm.set_stack(thread, &[(leaf, 0), (main, 4)]);
        vm.method_entry(thread, leaf);
        vm.vm_object_alloc(Some(thread), vm.object(item), item, 16);
        vm.method_exit(thread, leaf, false, JValue::Int(round));
    }
    vm.set_stack(thread, &[(main, 12)]);
    vm.garbage_collection_start();
    vm.garbage_collection_finish();
    vm.method_exit(thread, main, false, JValue::Void);
    vm.set_stack(thread, &[]);
}
