//! What the framework leaves undone, or does otherwise, on a VM that is not HotSpot.

mod method_ids;
mod unloading_vm;

use std::ffi::c_void;
use std::ptr;

use jvmti_agent::__private::View;
use jvmti_agent::__private::{EnvState, create, dispose};
use jvmti_agent::host::Host;
use jvmti_agent::prelude::*;
use jvmti_agent::testing::TestVm;
use jvmti_agent::{VmKind, sys};
use jvmti_core::raw;

use self::unloading_vm::UnloadingVm;

const OTHERS: [VmKind; 3] = [VmKind::OpenJ9, VmKind::Art, VmKind::Other];

#[derive(Default)]
struct Idle;

default_agent!(Idle);

#[jvmti_listener]
impl Idle {
    #[jvmti_event]
    fn dump(&self, _: &DataDumpRequest) {}
}

#[test]
fn an_agent_knows_its_vm_from_the_load_on() -> Result<()> {
    assert_eq!(TestVm::new().load::<Idle>("")?.jvmti().vm_kind(), VmKind::Host);
    for kind in OTHERS {
        let vm = TestVm::posing_as(kind);
        assert_eq!(vm.load::<Idle>("")?.jvmti().vm_kind(), kind);
        assert_eq!(vm.attach::<Idle>("")?.jvmti().vm_kind(), kind);
        assert!(vm.leaks().is_empty());
    }
    Ok(())
}

#[test]
fn neither_code_nor_compiler_records_are_read() -> Result<()> {
    let wild = ptr::without_provenance(8);
    for kind in OTHERS {
        let vm = TestVm::posing_as(kind);
        let agent = vm.attach::<Idle>("")?;
        let method = raw::CompiledMethodLoad {
            method: ptr::dangling_mut(),
            code_size: 20,
            code_address: wild,
            map_length: 0,
            map: ptr::null(),
            compile_info: wild,
        };
        // SAFETY: such a VM promises nothing about the two pointers.
        let method = unsafe { CompiledMethodLoad::receive(agent.jvmti(), method) }.unwrap();
        assert_eq!((method.inline_records().count(), method.copy_code()), (0, vec![]));

        let stub = raw::DynamicCodeGenerated { name: c"stub".as_ptr(), code_address: wild, code_size: 20 };
        // SAFETY: as above.
        assert_eq!(unsafe { DynamicCodeGenerated::receive(agent.jvmti(), stub) }.unwrap().copy_code(), []);
    }
    Ok(())
}

#[test]
fn a_failed_load_frees_its_environment_only_where_a_callback_survives_that() {
    for (kind, left) in [(VmKind::Host, 0), (VmKind::HotSpot, 0), (VmKind::Art, 1), (VmKind::Other, 1)] {
        let host = Host::new(UnloadingVm::new(kind));
        // SAFETY: the host outlives the environment, and has not started.
        dispose(&unsafe { create(host.java_vm(), EnvState::Starting) }.unwrap());
        assert_eq!(host.environments().len(), left, "{kind:?}");
    }
}

#[test]
fn an_android_app_that_is_not_debuggable_grants_a_version_of_its_own() -> Result<()> {
    #[repr(C)]
    struct Android(sys::JavaVM, *mut sys::JavaVM);

    unsafe extern "system" fn get_env(vm: *mut sys::JavaVM, out: *mut *mut c_void, version: i32) -> i32 {
        if version != 0x7001_0200 {
            return sys::JNI_EVERSION;
        }
        // SAFETY: only an `Android` has this function, and its host is alive.
        unsafe {
            let host = (*vm.cast::<Android>()).1;
            ((**host).v1_2.GetEnv)(host, out, 0x3001_0200)
        }
    }

    let host = Host::new(UnloadingVm::new(VmKind::Art));
    // SAFETY: the host's table is valid, and the changed copy outlives the environment, as the host does.
    unsafe {
        let mut table = (*host.java_vm()).read();
        table.v1_2.GetEnv = get_env;
        let mut android = Android(&raw const table, host.java_vm());
        assert_eq!(create((&raw mut android).cast(), EnvState::Starting)?.vm_kind(), VmKind::Art);
    }
    Ok(())
}

#[test]
fn a_breakpoint_in_dex_is_not_checked_as_java_bytecode() -> Result<()> {
    let vm = TestVm::posing_as(VmKind::Art);
    let agent = vm.load::<Idle>("")?;
    agent.jvmti().add_capabilities(Capabilities::GENERATE_BREAKPOINT_EVENTS)?;
    vm.start();
    agent.jvmti().set_breakpoint(vm.method(vm.class("a.B"), "run", "()V"), 3)
}

#[jvmti_event]
fn append(event: &ClassFileLoadHook) -> Result<()> {
    event.set_class_data([event.class_data(), b"!"].concat())
}

#[test]
fn new_class_data_is_dex_on_art_and_only_there() -> Result<()> {
    let (dex, class) = (&b"dex\n039\0"[..], &b"\xca\xfe\xba\xbe"[..]);
    for (kind, good, bad, fault) in
        [(VmKind::Art, dex, class, "not a dex file"), (VmKind::OpenJ9, class, dex, "not a class file")]
    {
        let vm = TestVm::posing_as(kind);
        vm.attach::<append>("")?;
        let loader = vm.object(vm.class("a.Loader"));
        let load = |bytes| vm.class_file_load_hook(None, Some(loader), Some("a/B"), None, bytes);
        assert_eq!(load(good), [good, b"!"].concat());
        assert_eq!(load(bad), bad);
        assert!(vm.take_reports().concat().contains(fault));
    }
    Ok(())
}

#[test]
fn an_object_that_is_no_module_is_refused() -> Result<()> {
    let vm = TestVm::posing_as(VmKind::OpenJ9);
    let agent = vm.attach::<Idle>("")?;
    let (sender, answers) = std::sync::mpsc::channel();
    let ask = move |event: &ThreadStart| _ = sender.send(event.jvmti().is_modifiable_module(event.thread()));
    let _subscription = agent.jvmti().subscribe(ask)?;
    vm.thread_start(vm.thread("worker"));
    assert_eq!(answers.try_recv()?.unwrap_err().to_string(), "a java.lang.Thread is not a module");
    Ok(())
}
