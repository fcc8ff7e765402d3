//! Listeners within listeners.

use jvmti_agent::EventId;
use jvmti_agent::prelude::*;
use jvmti_agent::testing::TestVm;

use crate::Log;

struct Named(&'static str, Log);

#[jvmti_listener]
impl Named {
    #[jvmti_event]
    fn started(&self, _: &VmInit) {
        self.1.add(self.0);
        assert_ne!(self.0, "panics");
    }

    #[jvmti_event]
    fn ended(&self, _: &VmDeath) {
        self.1.add(self.0.to_uppercase());
    }

    #[cfg_attr(all(), jvmti_event)]
    fn prepared(&self, _: &ClassPrepare) {}

    #[cfg_attr(any(), jvmti_event)]
    #[expect(dead_code, reason = "the condition makes it no handler")]
    fn loaded(&self, _: &ClassLoad) {}
}

#[jvmti_event]
fn entered(_: &MethodEntry) {}

#[derive(Listener)]
enum Mode {
    Off,
    Calls(entered),
    Both {
        first: Named,
        #[listener(skip)]
        _unused: u8,
        second: Named,
    },
}

#[derive(Listener)]
struct Service {
    many: Vec<Vec<Named>>,
    none: Option<Vec<Named>>,
    mode: Mode,
    pair: [(Named, Option<Named>); 1],
    #[listener(skip)]
    log: Log,
}

#[jvmti_listener(with_fields)]
impl Service {
    #[jvmti_event]
    fn started(&self, _: &VmInit) -> Result<(), Box<dyn std::error::Error>> {
        self.log.add("own");
        Err("as asked".into())
    }
}

impl Agent for Service {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let log = Log::default();
        let named = |name| Named(name, log.clone());
        let mode = match vm.options().as_str() {
            "both" => Mode::Both { first: named("c"), _unused: 0, second: named("d") },
            "calls" => Mode::Calls(entered {}),
            _ => Mode::Off,
        };
        let many = vec![vec![named("a"), named("panics")], Vec::new(), vec![named("b")]];
        Ok(Self { many, none: None, mode, pair: [(named("e"), None)], log })
    }
}

#[test]
fn fields_run_in_order_before_the_types_own_handlers_and_fail_alone() -> Result<()> {
    for (mode, started) in
        [("both", "a panics b c d e own"), ("calls", "a panics b e own"), ("", "a panics b e own")]
    {
        let vm = TestVm::new();
        let service = vm.load::<Service>(mode)?;
        vm.start();
        assert_eq!(service.log.take().join(" "), started);
        let reports = vm.take_reports();
        assert!(reports[0].starts_with("handler `Named::started` is switched off"), "{reports:?}");
        assert_eq!(reports[1..], ["handler `Service::started` failed: as asked"]);
        assert_eq!(service.is_enabled(EventId::METHOD_ENTRY), mode == "calls");
        assert_eq!(
            service.capabilities().contains(Capabilities::GENERATE_METHOD_ENTRY_EVENTS),
            mode == "calls"
        );
        assert!(service.is_enabled(EventId::CLASS_PREPARE) && !service.is_enabled(EventId::CLASS_LOAD));
        vm.shut_down();
        assert_eq!(service.log.take().join(" ") + " OWN", started.to_uppercase());
    }
    Ok(())
}

#[test]
fn a_vec_of_listeners_is_subscribed_as_one() -> Result<()> {
    let (vm, log) = (TestVm::new(), Log::default());
    let agent = vm.load::<entered>("")?;
    let _subscription =
        agent.jvmti().subscribe(Vec::from(["a", "b"].map(|name| Named(name, log.clone()))))?;
    vm.start();
    assert_eq!(log.take(), ["a", "b"]);
    Ok(())
}
