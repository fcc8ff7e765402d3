//! Attaching, watching and detaching an agent.

use jvmti_agent::EventId;
use jvmti_agent::prelude::*;
use jvmti_agent::testing::TestVm;

use crate::Log;

#[jvmti_event]
fn started(_: &VmInit) {}

#[jvmti_event]
fn ended(_: &VmDeath) {}

#[jvmti_event]
fn live(_: &VmLive) {}

#[jvmti_event(optional)]
fn entered(_: &MethodEntry) {}

#[test]
fn an_attach_after_which_no_handler_can_run_fails() -> Result<()> {
    let vm = TestVm::new();
    let late = "handler `started` never runs: VmInit has passed; `VmLive` also comes after an attach";
    assert_eq!(vm.attach::<started>("").unwrap_err().to_string(), late);
    assert!(vm.attach::<entered>("").unwrap_err().to_string().starts_with("none of its handlers can run"));
    vm.attach::<(started, live)>("")?;
    vm.attach::<(started, ended)>("")?;
    assert_eq!(vm.take_reports(), [late]);
    Ok(())
}

#[test]
fn the_handlers_that_are_off_are_listed_and_a_closure_by_its_place() -> Result<()> {
    let vm = TestVm::new();
    let agent = vm.attach::<(entered, ended)>("")?;
    let off = || {
        Vec::from_iter(
            agent
                .jvmti()
                .handlers_off()
                .iter()
                .map(|off| (off.name().to_owned(), off.to_string().contains("it panicked"))),
        )
    };
    let (subscription, line) = (agent.jvmti().subscribe(|_: &ClassLoad| assert_eq!(1, 2))?, line!());
    assert_eq!(off(), [("entered".to_owned(), false)]);
    vm.class_load(Some(vm.main_thread()), vm.class("A"));
    assert!(
        matches!(&off()[..], [_, (name, true)] if name.starts_with(&format!("closure at {}:{line}:", file!()))),
        "{:?}",
        off()
    );
    assert_eq!(vm.take_reports(), [agent.jvmti().handlers_off()[1].to_string()]);
    drop(subscription);
    assert_eq!(off().len(), 1);
    Ok(())
}

#[derive(Default)]
struct Service(Log);

default_agent!(Service);

#[jvmti_listener]
impl Service {
    #[jvmti_event]
    fn entered(&self, event: &MethodEntry) {
        self.0.add("entry");
        event.jvmti().detach();
    }

    #[jvmti_event(methods = "shop.*")]
    fn selected(&self, _: &MethodEntered) {
        self.0.add("selected");
    }

    #[jvmti_event]
    fn ended(&self, _: &VmDeath) {
        self.0.add("death");
    }

    #[jvmti_event]
    fn detached(&self, event: &Detach) -> Result<()> {
        self.0.add(format!("detach with capabilities: {}", !event.jvmti().capabilities()?.is_empty()));
        Ok(())
    }

    #[jvmti_event]
    fn unloaded(&self, _: &AgentUnload) {
        self.0.add("unload");
    }
}

#[test]
fn a_detach_ends_everything_once() -> Result<()> {
    for is_own_wish in [false, true] {
        let vm = TestVm::new();
        let agent = vm.load::<Service>("")?;
        vm.start();
        let (main, pay) = (vm.main_thread(), vm.method(vm.class("shop.Cart"), "pay", "()V"));
        let (log, held) = (agent.0.clone(), std::sync::Arc::new(()));
        let kept = std::sync::Arc::clone(&held);
        agent.jvmti().subscribe(move |_: &Detach| log.add(format!("subscriber {kept:?}")))?.keep();
        if is_own_wish {
            vm.method_entry(main, pay)
        } else {
            agent.detach()?
        }
        agent.detach()?;
        vm.method_entry(main, pay);
        vm.method_entered(main, pay, None);
        assert!(agent.capabilities().is_empty() && !agent.is_enabled(EventId::METHOD_ENTRY));
        assert_eq!(std::sync::Arc::strong_count(&held), 1);
        assert_eq!(agent.jvmti().subscribe(ended).unwrap_err().to_string(), "the agent is detached");
        vm.shut_down();
        let all = ["entry", "detach with capabilities: true", "subscriber ()", "unload"];
        assert_eq!(agent.0.take(), all[usize::from(!is_own_wish)..]);
        assert!(vm.leaks().is_empty());
    }
    Ok(())
}
