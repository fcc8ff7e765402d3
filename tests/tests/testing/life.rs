//! Loading, attaching, reporting and shutting down.
#![forbid(unsafe_code)]

use std::sync::Barrier;
use std::thread;

use jvmti_agent::prelude::*;
use jvmti_agent::testing::TestVm;
use jvmti_agent::{ErrorCode, EventId};

use crate::Log;

struct Named {
    name: String,
    log: Log,
}

impl Agent for Named {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let name = vm.options().get("name").ok_or_else(|| Error::msg("no name"))?;
        Ok(Self { name: name.to_owned(), log: Log::default() })
    }
}

#[jvmti_listener]
impl Named {
    #[jvmti_event]
    fn live(&self, event: &VmLive) {
        self.log.add(format_args!("live {}", event.is_attach()));
    }

    #[jvmti_event]
    fn again(&self, event: &Reattach) {
        self.log.add(format_args!("again {:?}", event.options().get("do")));
    }

    #[jvmti_event]
    fn died(&self, _: &VmDeath) {
        self.log.add("died");
    }

    #[jvmti_event]
    fn unloaded(&self, _: &AgentUnload) {
        self.log.add("unloaded");
    }

    #[jvmti_event]
    fn freed(&self, event: &ObjectFree) -> Result<()> {
        match event.tag() {
            -1 => return Err(Error::msg(&self.name)),
            -2 => panic!("too low"),
            tag => self.log.add(format_args!("{} {tag}", self.name)),
        }
        Ok(())
    }
}

#[test]
fn an_agent_lives_from_load_to_unload() -> Result<()> {
    let vm = TestVm::new();
    let early = vm.load::<Named>("name=early")?;
    assert_eq!(early.capabilities(), Capabilities::GENERATE_OBJECT_FREE_EVENTS);
    assert!(early.is_enabled(EventId::OBJECT_FREE) && !early.is_enabled(EventId::METHOD_ENTRY));
    assert!(early.reattach("").unwrap_err().to_string().contains("nothing can attach"));
    let late = vm.attach::<Named>("name=late")?;
    assert!(vm.load::<Named>("name=x").unwrap_err().to_string().contains("`attach`"));
    late.reattach("do=dump")?;
    vm.shut_down();
    vm.shut_down();
    assert_eq!(early.log.take(), ["live false", "died", "unloaded"]);
    assert_eq!(late.log.take(), ["live true", "again Some(\"dump\")", "died", "unloaded"]);
    assert!(vm.attach::<Named>("name=x").is_err());
    Ok(())
}

#[jvmti_event]
fn entered(event: &MethodEntry) -> Result<()> {
    event.with_jni(|_| Ok(()))
}

#[test]
fn a_failed_load_gives_its_error_and_leaves_nothing() {
    let vm = TestVm::new();
    assert_eq!(vm.load::<Named>("").unwrap_err().to_string(), "no name");
    assert!(vm.load::<Named>("name=a,typo=1").unwrap_err().to_string().contains("typo"));
    let error = vm.attach::<entered>("").unwrap_err();
    assert!(error.to_string().contains("only granted at start-up"), "{error}");
    assert!(vm.leaks().is_empty());
}

#[test]
fn errors_and_panics_are_reported_to_the_test() -> Result<()> {
    let vm = TestVm::new();
    let agent = vm.attach::<Named>("name=a")?;
    agent.log.take();
    [-1, 1, -2, 2].into_iter().for_each(|tag| vm.object_free(tag));
    let reports = vm.take_reports();
    assert!(
        matches!(&reports[..], [error, panic] if error.ends_with("failed: a") && panic.contains("too low"))
    );
    assert_eq!(agent.log.take(), ["a 1"]);
    Ok(())
}

#[test]
#[should_panic(expected = "failed: overlooked")]
fn a_report_that_is_not_taken_fails_the_test() {
    let vm = TestVm::new();
    vm.attach::<Named>("name=overlooked").unwrap();
    vm.object_free(-1);
}

#[test]
fn jni_is_refused_and_its_singleton_stays_empty() -> Result<()> {
    let vm = TestVm::new();
    let agent = vm.load::<entered>("")?;
    vm.start();
    vm.method_entry(vm.main_thread(), vm.method(vm.class("A"), "m", "()V"));
    assert!(matches!(&vm.take_reports()[..], [report] if report.contains("there is no JVM in a test")));
    let jvmti = agent.jvmti().clone();
    let error = thread::spawn(move || jvmti.with_jni(|_| Ok(()))).join().unwrap().unwrap_err();
    assert_eq!(error.code(), Some(ErrorCode::NOT_AVAILABLE));
    assert!(jni::JavaVM::singleton().is_err());
    Ok(())
}

#[test]
fn parallel_vms_with_one_agent_type_share_nothing() {
    let all_loaded = Barrier::new(8);
    thread::scope(|scope| {
        for number in 0..8 {
            let all_loaded = &all_loaded;
            scope.spawn(move || {
                let vm = TestVm::new();
                let agent = vm.attach::<Named>(&format!("name=n{number}"));
                all_loaded.wait();
                let agent = agent.unwrap();
                agent.log.take();
                (-1..100).for_each(|tag| vm.object_free(tag));
                assert_eq!(
                    agent.log.take(),
                    (0..100).map(|tag| format!("n{number} {tag}")).collect::<Vec<_>>()
                );
                assert!(
                    matches!(&vm.take_reports()[..], [report] if report.ends_with(&format!("n{number}")))
                );
            });
        }
    });
}

#[jvmti_event(replay)]
fn replayed(event: &ClassLoad) -> Result<()> {
    Err(Error::msg(event.jvmti().class_name(event.class())?))
}

#[test]
fn replay_says_that_it_needs_a_jvm() -> Result<()> {
    let vm = TestVm::new();
    vm.load::<replayed>("")?;
    vm.start();
    vm.class_load(None, vm.class("Posted"));
    let reports = vm.take_reports();
    assert!(matches!(&reports[..], [first, next] if first.contains("no JVM") && next.ends_with("Posted")));
    assert!(vm.attach::<replayed>("").unwrap_err().to_string().contains("no JVM"));
    Ok(())
}

#[test]
fn a_panic_in_a_stored_value_does_not_escape_from_a_failed_load() {
    struct Undroppable;
    impl Drop for Undroppable {
        fn drop(&mut self) {
            panic!("dropped");
        }
    }
    #[derive(Listener)]
    struct Failing(Option<Named>);
    impl Agent for Failing {
        fn load(vm: &mut Load<'_>) -> Result<Self> {
            vm.jvmti().set_local_storage(Undroppable)?;
            Err(Error::msg("no luck"))
        }
    }
    let vm = TestVm::new();
    assert_eq!(vm.load::<Failing>("").unwrap_err().to_string(), "no luck");
    assert_eq!(vm.take_reports(), ["a stored value's destructor panicked: dropped"]);
}

#[derive(Default)]
struct Last(Log);

default_agent!(Last);

#[jvmti_listener]
impl Last {
    #[jvmti_event]
    fn died(&self, event: &VmDeath) -> Result<()> {
        event.jvmti().thread_name(&JThread::null()).map(|name| self.0.add(name))
    }
}

#[test]
fn vm_death_has_a_current_thread_even_after_the_main_one() -> Result<()> {
    for (ends_main, name) in [(false, "main"), (true, "DestroyJavaVM")] {
        let vm = TestVm::new();
        let last = vm.attach::<Last>("")?;
        if ends_main {
            vm.thread_end(vm.main_thread());
        }
        vm.shut_down();
        assert_eq!(last.0.take(), [name]);
    }
    Ok(())
}

#[test]
fn an_agent_reads_the_tests_properties_and_the_time() -> Result<()> {
    let vm = TestVm::new();
    vm.set_property("shop.port", "8080");
    let jvmti = vm.attach::<Last>("")?.jvmti().clone();
    assert_eq!(jvmti.system_property("shop.port")?, Some(b"8080".into()));
    assert!(jvmti.time()? <= jvmti.time()?);
    Ok(())
}
