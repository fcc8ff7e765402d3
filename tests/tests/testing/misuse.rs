//! A test that goes wrong gets a message or an error.
#![forbid(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind};

use jvmti_agent::ErrorCode;
use jvmti_agent::prelude::*;
use jvmti_agent::testing::TestVm;

#[jvmti_event]
fn idle(_: &VmDeath) {}

#[track_caller]
fn refused<T>(message: &str, f: impl FnOnce() -> T) {
    let Err(panic) = catch_unwind(AssertUnwindSafe(f)) else { panic!("it was accepted") };
    let found =
        panic.downcast_ref::<String>().map_or_else(|| *panic.downcast_ref::<&str>().unwrap(), String::as_str);
    assert!(found.contains(message), "{found}");
}

#[test]
fn what_no_jvm_does_is_refused() {
    let vm = TestVm::new();
    let (main, class) = (vm.main_thread(), vm.class("A"));
    let (method, field) = (vm.method(class, "m", "()[I"), vm.field(class, "f", "LA;"));
    refused("call `start` first", || vm.method_entry(main, method));
    vm.start();
    refused("does not send VMStart", || vm.vm_start());
    refused("does not send VMInit", || vm.vm_init(main));
    refused("declared type `[I`", || vm.method_exit(main, method, false, JValue::Long(1)));
    refused("declared type `LA;`", || {
        vm.field_modification(main, method, 0, class, None, field, JValue::Int(1))
    });
    refused("2 GiB", || vm.dynamic_code_generated("big", &vec![0; 1 << 31]));
    for name in ["", "a/B", "a..B", "[I", "[]"] {
        refused("not a class name", || vm.class(name));
    }
    for descriptor in ["", "V", "(", "()", "(V)V", "(LA)V", "()II", "()[V", "(é)V"] {
        refused("not a method descriptor", || vm.method(class, "m", descriptor));
    }
    refused("not a field descriptor", || vm.field(class, "f", "int"));
    let worker = vm.thread("worker");
    vm.thread_end(worker);
    refused("`worker` has ended", || vm.method_entry(worker, method));
    vm.shut_down();
    refused("dead phase", || vm.method_entry(main, method));
}

#[test]
fn the_handles_of_another_vm_are_refused() -> Result<()> {
    let (vm, other) = (TestVm::new(), TestVm::new());
    let agent = vm.attach::<idle>("")?;
    let (thread, class) = (other.main_thread(), other.class("A"));
    let (method, object) = (other.method(class, "m", "()V"), other.object(class));
    let (main, own) = (vm.main_thread(), vm.method(vm.class("A"), "m", "()LA;"));
    refused("another `TestVm`", || vm.method_entry(thread, own));
    refused("another `TestVm`", || vm.method_entry(main, method));
    refused("another `TestVm`", || vm.method_exit(main, own, false, JValue::Object(&object)));
    refused("another `TestVm`", || vm.object(class));
    refused("another `TestVm`", || vm.set_stack(main, &[(method, 0)]));

    let jvmti = agent.jvmti();
    assert_eq!(jvmti.thread_name(&thread).unwrap_err().code(), Some(ErrorCode::INVALID_THREAD));
    assert_eq!(jvmti.class_name(&class).unwrap_err().code(), Some(ErrorCode::INVALID_CLASS));
    assert_eq!(jvmti.method_name(method).unwrap_err().code(), Some(ErrorCode::INVALID_METHODID));
    assert!(jvmti.object_class_name(&object).is_err() && jvmti.global_ref(&*object).is_err());
    Ok(())
}

#[test]
fn an_environment_and_a_subscription_outlive_their_vm() -> Result<()> {
    let vm = TestVm::new();
    let (jvmti, worker) = (vm.attach::<idle>("")?.jvmti().clone(), vm.thread("worker"));
    let subscription = jvmti.subscribe_thread(&worker, |_: &MonitorWait| ())?;
    drop(vm);
    let next = TestVm::new();
    assert_ne!(next.attach::<idle>("")?.jvmti().as_raw(), jvmti.as_raw());
    assert_eq!(jvmti.thread_name(&worker)?, "worker");
    std::thread::spawn(|| drop(subscription)).join().unwrap();
    Ok(())
}
