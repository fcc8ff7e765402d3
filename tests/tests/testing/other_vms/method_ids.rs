//! Method ids that go stale, and come back as other methods.

use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use jvmti_agent::__private::View;
use jvmti_agent::__private::{EnvState, create, dispose};
use jvmti_agent::host::{Host, Vm};
use jvmti_agent::prelude::*;
use jvmti_agent::{ErrorCode, Frame, VmKind, sys};
use jvmti_core::raw;

use super::OTHERS;
use super::unloading_vm::UnloadingVm;

/// Runs `test` on a live VM, and checks that it never showed the VM a stale id or left it a reference.
fn on(kind: VmKind, test: impl FnOnce(&UnloadingVm, &Jvmti) -> Result<()>) -> Result<()> {
    let host = Host::new(UnloadingVm::new(kind));
    host.start()?;
    host.initialize()?;
    // SAFETY: the host is live, and outlives the environment.
    let jvmti = unsafe { create(host.java_vm(), EnvState::Live) }?;
    test(host.vm(), &jvmti)?;
    dispose(&jvmti);
    assert_eq!((host.vm().stale_uses.load(Relaxed), host.vm().kept_references.load(Relaxed)), (0, 0));
    Ok(())
}

fn load(vm: &UnloadingVm, class: usize, id: usize, descriptor: &'static str) -> MethodId {
    // SAFETY: this VM only looks ids up.
    let method = unsafe { MethodId::from_raw(ptr::without_provenance_mut(id)) };
    vm.classes.lock().unwrap().insert(class, (method, descriptor));
    method
}

fn unload(vm: &UnloadingVm, class: usize) {
    vm.classes.lock().unwrap().remove(&class);
}

#[test]
fn a_stale_id_never_reaches_the_vm() -> Result<()> {
    OTHERS.into_iter().try_for_each(|kind| {
        on(kind, |vm, jvmti| {
            let [seen, unseen] = [1, 2].map(|class| load(vm, class, 8 * class, "()V"));
            assert_eq!(jvmti.method_name(seen)?.class(), "C1");
            unload(vm, 1);
            unload(vm, 2);
            for method in [seen, unseen] {
                let errors = [jvmti.method_name(method).err(), jvmti.is_method_native(method).err()];
                assert_eq!(errors.map(|error| error?.code()), [Some(ErrorCode::INVALID_METHODID); 2]);
            }
            Ok(())
        })
    })
}

#[test]
fn a_reused_id_has_the_new_methods_names_and_result() -> Result<()> {
    on(VmKind::OpenJ9, |vm, jvmti| {
        let method = load(vm, 1, 8, "()Ljava/lang/Object;");
        assert_eq!(jvmti.method_name(method)?.class(), "C1");
        unload(vm, 1);
        load(vm, 2, 8, "()I");
        let args = raw::MethodExit {
            jni_env: vm.jni_env(),
            thread: ptr::dangling_mut(),
            method: method.as_raw(),
            was_popped_by_exception: false,
            return_value: sys::jvalue { j: 0x7_0000_0007 },
        };
        // SAFETY: the arguments are this VM's, and the value is valid as an `int`.
        let exit = unsafe { MethodExit::receive(jvmti, args) }.unwrap();
        assert!(matches!(exit.return_value()?, Some(JValue::Int(7))));
        assert_eq!(jvmti.method_name(method)?.class(), "C2");
        Ok(())
    })
}

#[test]
fn classes_are_searched_once_and_not_for_a_running_method() -> Result<()> {
    on(VmKind::OpenJ9, |vm, jvmti| {
        let [running, other] = [1, 2].map(|class| load(vm, class, 8 * class, "()V"));
        vm.stack.lock().unwrap().push(Frame::new(running, 0));
        for (method, searches) in [(running, 0), (other, 1), (other, 1)] {
            jvmti.method_name(method)?;
            assert_eq!(vm.searches.load(Relaxed), searches);
        }
        Ok(())
    })
}

#[test]
fn the_weak_references_are_bounded() -> Result<()> {
    on(VmKind::Art, |vm, jvmti| {
        for class in 1..=5000 {
            jvmti.method_name(load(vm, class, 8 * class, "()V"))?;
            unload(vm, class);
        }
        assert!(vm.kept_references.load(Relaxed) <= 4096);
        Ok(())
    })
}
