//! What one component asks for or switches leaves the others alone.

use jvmti_agent::EventId;
use jvmti_agent::prelude::*;
use jvmti_agent::testing::TestVm;

use crate::Log;

/// Its options end in its letter.
struct Part<const NAME: char> {
    log: Log,
    jvmti: Jvmti,
}

impl<const NAME: char> Agent for Part<NAME> {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let option = |key: &str| vm.options().get(&format!("{key}_{NAME}"));
        let (skips, is_on, pattern) = (option("skip").is_some(), option("on").is_some(), option("methods"));
        vm.options().finish().context(format_args!("{NAME} has not acted"))?;
        if skips {
            vm.skip(EventId::CLASS_PREPARE);
        }
        if is_on {
            vm.jvmti().enable_event(EventId::METHOD_ENTRY, None)?;
        }
        match pattern {
            Some(pattern) => vm.select_methods(Methods::matching(pattern)?)?,
            None => vm.skip(EventId::METHOD_ENTERED),
        }
        vm.jvmti().add_capabilities(Capabilities::TAG_OBJECTS)?;
        Ok(Self { log: Log::default(), jvmti: vm.jvmti().clone() })
    }
}

#[jvmti_listener]
impl<const NAME: char> Part<NAME> {
    #[jvmti_event]
    fn prepared(&self, _: &ClassPrepare) {
        self.log.add("prepared");
    }

    #[jvmti_event]
    fn selected(&self, event: &MethodEntered) {
        self.log.add(event.method());
    }

    /// The first component turns itself off.
    #[jvmti_event(manual)]
    fn entry(&self, event: &MethodEntry) -> Result<()> {
        self.log.add("entry");
        if NAME == 'a' { event.jvmti().disable_event(EventId::METHOD_ENTRY, None) } else { Ok(()) }
    }

    #[jvmti_event]
    fn command(&self, event: &Reattach) -> Result<()> {
        let is_told = event.options().flag(&format!("say_{NAME}"));
        event.options().finish()?;
        self.log.add(is_told);
        Ok(())
    }
}

#[derive(Listener)]
struct Both(Part<'a'>, Option<Part<'b'>>);

impl Agent for Both {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        if vm.options().flag("direct") {
            return Ok(Self(Agent::load(vm)?, Some(Agent::load(vm)?)));
        }
        let second = vm.component()?;
        Ok(Self(vm.component()?, Some(second)))
    }
}

/// Runs `check` on two components that are exported, and on two that are fields.
fn each(options: &str, check: impl Fn(&TestVm, &Part<'a'>, &Part<'b'>) -> Result<()>) -> Result<()> {
    let vm = TestVm::new();
    let listed = vm.load::<(Part<'a'>, Part<'b'>)>(options)?;
    vm.start();
    check(&vm, &listed.0, &listed.1)?;
    let vm = TestVm::new();
    let nested = vm.load::<Both>(options)?;
    vm.start();
    check(&vm, &nested.0, nested.1.as_ref().unwrap())
}

#[test]
fn each_skips_and_selects_for_itself() -> Result<()> {
    each("skip_a,methods_a=shop.*.pay,methods_b=shop.*.add", |vm, a, b| {
        let cart = vm.class("shop.Cart");
        vm.class_prepare(None, cart);
        for name in ["pay", "add"] {
            vm.method_entered(vm.main_thread(), vm.method(cart, name, "()V"), None);
        }
        assert_eq!(a.log.take(), ["shop.Cart.pay"]);
        assert_eq!(b.log.take(), ["prepared", "shop.Cart.add"]);
        Ok(())
    })
}

#[test]
fn each_switches_its_own_manual_handlers() -> Result<()> {
    each("on_b", |vm, a, b| {
        let (main, pay) = (vm.main_thread(), vm.method(vm.class("shop.Cart"), "pay", "()V"));
        let heard = || {
            (0..2).for_each(|_| vm.method_entry(main, pay));
            (a.log.take().len(), b.log.take().len())
        };
        assert_eq!(heard(), (0, 2));
        a.jvmti.enable_event(EventId::METHOD_ENTRY, None)?;
        assert_eq!(heard(), (1, 2));
        b.jvmti.disable_event(EventId::METHOD_ENTRY, None)?;
        assert_eq!(heard(), (0, 0));
        b.jvmti.enable_event(EventId::METHOD_ENTRY, Some(&JThread::null()))?;
        assert_eq!(heard(), (0, 2));
        Ok(())
    })
}

#[test]
fn a_capability_stays_until_all_have_given_it_up() -> Result<()> {
    each("", |_, a, b| {
        for capability in [Capabilities::TAG_OBJECTS, Capabilities::GENERATE_METHOD_ENTRY_EVENTS] {
            a.jvmti.relinquish_capabilities(capability)?;
            assert!(b.jvmti.capabilities()?.contains(capability));
            b.jvmti.relinquish_capabilities(capability)?;
            assert!(!b.jvmti.capabilities()?.contains(capability));
        }
        Ok(())
    })
}

#[jvmti_event]
fn beside(_: &ClassLoad) {}

#[test]
fn finish_refuses_a_key_once_no_other_component_can_ask_for_it() -> Result<()> {
    let vm = TestVm::new();
    vm.load::<Both>("direct,on_a,on_b")?;
    let refusal = |error: Error| error.to_string().split(';').next().unwrap().to_owned();
    let unknown = "unknown option `typo`";
    assert_eq!(
        refusal(vm.load::<(Part<'a'>, beside)>("typo").unwrap_err()),
        format!("a has not acted: {unknown}")
    );
    assert_eq!(
        refusal(vm.load::<(Part<'a'>, Part<'b'>)>("typo").unwrap_err()),
        format!("b has not acted: {unknown}")
    );
    assert_eq!(refusal(vm.load::<Both>("typo").unwrap_err()), unknown);
    Ok(())
}

#[test]
fn a_command_may_be_for_a_later_component() -> Result<()> {
    let vm = TestVm::new();
    let both = vm.load::<Both>("")?;
    vm.start();
    both.reattach("say_b")?;
    assert!(both.reattach("typo").unwrap_err().to_string().contains("unknown option `typo`"));
    assert_eq!(both.1.as_ref().unwrap().log.take(), ["true"]);
    Ok(())
}

#[derive(Listener)]
struct Settings;

impl Agent for Settings {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        vm.skip(EventId::CLASS_LOAD);
        vm.skip(EventId::CLASS_PREPARE);
        Ok(Self)
    }
}

#[test]
fn a_component_without_such_handlers_reaches_the_functions_beside_it_and_no_other_component() -> Result<()> {
    let vm = TestVm::new();
    let agent = vm.load::<(Settings, beside, Part<'a'>)>("")?;
    assert!(!agent.is_enabled(EventId::CLASS_LOAD) && agent.is_enabled(EventId::CLASS_PREPARE));
    Ok(())
}
