//! Vendors' events.
#![cfg(not(all(target_vendor = "apple", target_arch = "aarch64")))]
#![forbid(unsafe_code)]

use jvmti_agent::EventId;
use jvmti_agent::events::{ClassUnload, VirtualThreadMount, VirtualThreadUnmount};
use jvmti_agent::prelude::*;
use jvmti_agent::testing::TestVm;

use crate::Log;

#[derive(Default)]
struct Vendor(Log);

default_agent!(Vendor);

#[jvmti_listener]
impl Vendor {
    #[jvmti_event]
    fn unloaded(&self, event: &ClassUnload) {
        self.0.add(format_args!("unload {:?}", event.name().map(|name| name.to_string())));
    }

    #[jvmti_event]
    fn unmounted(&self, event: &VirtualThreadUnmount) -> Result<()> {
        event.jvmti().thread_name(event.thread()).map(|name| self.0.add(format_args!("unmount {name}")))
    }
}

#[test]
fn an_agent_gets_them_whether_it_was_loaded_or_attached() -> Result<()> {
    let vm = TestVm::new();
    let agents = [vm.load::<Vendor>("")?, vm.attach::<Vendor>("")?];
    vm.class_unload(Some("shop/Cart"));
    vm.class_unload(None);
    vm.virtual_thread_unmount(vm.thread("task"));
    for agent in agents {
        assert_eq!(agent.0.take(), [r#"unload Some("shop/Cart")"#, "unload None", "unmount task"]);
        assert!(agent.is_enabled(EventId::CLASS_UNLOAD));
    }
    assert!(vm.leaks().is_empty());
    Ok(())
}

#[jvmti_event]
fn idle(_: &VmDeath) {}

#[test]
fn a_subscription_turns_one_on_and_off_also_for_one_thread() -> Result<()> {
    let (vm, log) = (TestVm::new(), Log::default());
    let (agent, [one, other]) = (vm.attach::<idle>("")?, ["one", "other"].map(|name| vm.thread(name)));
    let (unloads, mounts) = (log.clone(), log.clone());
    let subscriptions = [
        agent.jvmti().subscribe(move |_: &ClassUnload| unloads.add("unload"))?,
        agent.jvmti().subscribe_thread(&one, move |event: &VirtualThreadMount| {
            event.jvmti().thread_name(event.thread()).map(|name| mounts.add(name))
        })?,
    ];
    let post = || {
        vm.class_unload(None);
        [other, one].into_iter().for_each(|thread| vm.virtual_thread_mount(thread));
        log.take()
    };
    assert_eq!(post(), ["unload", "one"]);
    drop(subscriptions);
    assert!(post().is_empty() && !agent.is_enabled(EventId::CLASS_UNLOAD));
    Ok(())
}
