//! What one component asks for or switches leaves the others alone.

use jvmti_agent::prelude::*;
use jvmti_agent::testing::TestVm;
use jvmti_agent::{ErrorCode, EventId};

use crate::Log;

/// A type's handlers: one to skip, one to select for, and the rest.
macro_rules! logging {
    ([$($generics:tt)*] $listener:ty $(, $option:ident)?; $($rest:tt)*) => {
        #[jvmti_listener($($option)?)]
        impl<$($generics)*> $listener {
            #[jvmti_event]
            fn prepared(&self, _: &ClassPrepare) {
                self.log.add("prepared");
            }

            #[jvmti_event]
            fn selected(&self, event: &MethodEntered) {
                self.log.add(event.method());
            }

            $($rest)*
        }
    };
}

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

logging! {
    [const NAME: char] Part<NAME>;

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
        let second = Part::load(vm)?;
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
    vm.load::<Both>("on_a,on_b")?;
    let refusal = |error: Error| error.to_string().split(';').next().unwrap().to_owned();
    let unknown = "unknown option `typo`";
    assert_eq!(
        refusal(vm.load::<(Part<'a'>, beside)>("typo").unwrap_err()),
        format!("a has not acted: {unknown}")
    );
    assert_eq!(
        refusal(vm.load::<(Part<'a'>, Part<'b'>)>("typo").unwrap_err()),
        format!("a has not acted: b has not acted: {unknown}")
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

/// It has a handler for the events that its fields skip, select or switch.
#[derive(Listener)]
struct Owner {
    first: Option<Part<'a'>>,
    second: Part<'b'>,
    #[listener(skip)]
    log: Log,
}

impl Agent for Owner {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        vm.select_methods(Methods::matching("shop.*.own")?)?;
        let first = match vm.options().get("first") {
            Some("dropped") => Part::<'a'>::load(vm).map(|_| None)?,
            Some("unnamed") => Some(Agent::load(vm)?),
            Some("wrapped") => Some(vm.component_with(Agent::load)?),
            Some("boxed") => Some(*vm.component_with(|vm| Agent::load(vm).map(Box::new))?),
            _ => Some(Part::load(vm)?),
        };
        Ok(Self { first, second: Part::load(vm)?, log: Log::default() })
    }
}

logging! {
    [] Owner, with_fields;

    #[jvmti_event(manual)]
    fn entry(&self, _: &MethodEntry) {
        self.log.add("entry");
    }
}

#[derive(Listener)]
struct Outer(Owner);

impl Agent for Outer {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        vm.select_methods(Methods::matching("shop.*")?)?;
        Owner::load(vm).map(Self)
    }
}

#[test]
fn a_field_leaves_its_owner_alone_however_it_is_loaded_and_if_it_is_dropped() -> Result<()> {
    for first in ["named", "wrapped", "dropped"] {
        let vm = TestVm::new();
        let outer = vm
            .load::<Outer>(&format!("first={first},skip_a,on_a,methods_a=shop.*.pay,methods_b=shop.*.add"))?;
        vm.start();
        let cart = vm.class("shop.Cart");
        vm.class_prepare(None, cart);
        for name in ["pay", "add", "own"] {
            vm.method_entered(vm.main_thread(), vm.method(cart, name, "()V"), None);
        }
        vm.method_entry(vm.main_thread(), vm.method(cart, "pay", "()V"));
        let Owner { first: a, second: b, log } = &outer.0;
        assert_eq!(log.take(), ["prepared", "shop.Cart.own"], "{first}");
        assert_eq!(b.log.take(), ["prepared", "shop.Cart.add"], "{first}");
        assert_eq!(
            a.as_ref().map(|a| a.log.take().join(" ")).as_deref(),
            (first != "dropped").then_some("shop.Cart.pay entry")
        );
    }
    Ok(())
}

#[test]
fn a_request_that_may_be_a_fields_or_its_owners_fails_the_load() {
    let unclear = "cannot tell whether `testing::components::Part<'a'>` or its owner asks";
    for (options, refusal) in [
        ("first=unnamed", format!("cannot skip MethodEntered: {unclear}")),
        ("first=unnamed,methods_a=a.*", "`shop.*.own` is selected already".to_owned()),
        ("first=boxed", "cannot be a component".to_owned()),
    ] {
        let error = TestVm::new().load::<Owner>(options).expect_err(options).to_string();
        assert!(error.contains(&refusal), "{error}");
    }
    let error = TestVm::new().load::<Unnamed>("methods_a=a.*").expect_err("it loaded").to_string();
    assert!(error.contains(&format!("cannot select `a.*`: {unclear}")), "{error}");
    // With one holder of such handlers, either reading means the same.
    assert!(TestVm::new().load::<Unnamed>("on_a,skip_a,methods_a=a.*,only").is_ok());
}

#[derive(Listener)]
struct Unnamed(Part<'a'>, Option<Part<'b'>>);

impl Agent for Unnamed {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let second =
            (!vm.options().flag("only")).then(|| Part { log: Log::default(), jvmti: vm.jvmti().clone() });
        Ok(Self(Agent::load(vm)?, second))
    }
}

/// It lacks the derive.
struct Forgetful(#[expect(dead_code)] Part<'a'>);

impl Agent for Forgetful {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        Part::load(vm).map(Self)
    }
}

#[jvmti_listener]
impl Forgetful {
    /// It has the name of the function that the macro would add.
    #[jvmti_event]
    fn load(&self, _: &ClassLoad) {}
}

#[test]
fn a_field_that_no_event_reaches_is_named() -> Result<()> {
    let vm = TestVm::new();
    vm.load::<Forgetful>("")?;
    let [report] = &vm.take_reports()[..] else { panic!("not one report") };
    assert!(
        report.ends_with("get no events: put `#[derive(Listener)]` on `testing::components::Forgetful`"),
        "{report}"
    );
    vm.load::<Outer>("")?;
    assert_eq!(vm.take_reports(), [""; 0]);
    Ok(())
}

thread_local! {
    static FILES: Log = Log::default();
}

/// It empties one file after `finish`, and one after the whole load.
#[derive(Listener)]
struct Writer<const NAME: char>;

impl<const NAME: char> Agent for Writer<NAME> {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let (is_full, files) = (vm.options().flag(&format!("full_{NAME}")), FILES.with(Log::clone));
        vm.options().value::<u8>(&format!("size_{NAME}"))?;
        vm.options().finish()?;
        files.add(NAME);
        vm.after_load(move || {
            files.add(NAME.to_ascii_uppercase());
            if is_full { Err(Error::msg("the disk is full")) } else { Ok(()) }
        });
        Ok(Self)
    }
}

#[derive(Listener)]
struct Writers(Writer<'a'>, Writer<'b'>);

impl Agent for Writers {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        Ok(Self(Writer::load(vm)?, Writer::load(vm)?))
    }
}

/// Whether it loads, and the files that it has emptied.
fn written<A: Agent + Send + Sync>(options: &str) -> (bool, String) {
    (TestVm::new().load::<A>(options).is_ok(), FILES.with(Log::take).concat())
}

#[test]
fn a_mistake_in_any_option_of_a_list_costs_no_file() {
    type List = ((Writer<'a'>, Writer<'b'>), (beside, Writer<'c'>));
    for (options, is_loaded, files) in [
        ("typo", false, ""),
        ("size_a=1,size_b=1,size_c=1,typo", false, ""),
        ("size_c=many", false, ""),
        ("full_b=perhaps", false, ""),
        ("size_a=1", true, "abcABC"),
        ("size_b=1", true, "bacBAC"),
        ("size_c=1", true, "cbaCBA"),
        ("full_a", false, "abcA"),
    ] {
        assert_eq!(written::<List>(options), (is_loaded, files.to_owned()), "{options}");
    }
}

#[test]
fn the_action_of_a_field_waits_until_every_option_is_known() {
    assert_eq!(written::<Writers>("typo"), (false, "ab".to_owned()));
    assert_eq!(written::<Writers>("size_b=1"), (true, "abAB".to_owned()));
    assert_eq!(written::<(Writer<'c'>, Writers)>("size_b=1"), (true, "abcABC".to_owned()));
}

/// It asks for nothing by itself.
struct Watcher<const NAME: char>(Jvmti, Log);

impl<const NAME: char> Agent for Watcher<NAME> {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        Ok(Self(vm.jvmti().clone(), Log::default()))
    }
}

#[jvmti_listener]
impl<const NAME: char> Watcher<NAME> {
    #[jvmti_event]
    fn reached(&self, _: &Breakpoint) {
        self.1.add("reached");
    }

    #[jvmti_event]
    fn read(&self, _: &FieldAccess) {
        self.1.add("read");
    }

    #[jvmti_event]
    fn written(&self, _: &FieldModification) {
        self.1.add("written");
    }

    #[jvmti_event]
    fn sampled(&self, _: &SampledObjectAlloc) {
        self.1.add("sampled");
    }
}

#[test]
fn each_has_its_own_breakpoints_and_watches() -> Result<()> {
    let vm = TestVm::new();
    let agent = vm.load::<(Watcher<'a'>, Watcher<'b'>)>("")?;
    vm.start();
    let ((a, b), main, cart) = (&*agent, vm.main_thread(), vm.class("shop.Cart"));
    let (pay, total) = (vm.method(cart, "pay", "()V"), vm.field(cart, "total", "I"));
    let set = |jvmti: &Jvmti| {
        [
            jvmti.set_breakpoint(pay, 0),
            jvmti.set_field_access_watch(&cart, total),
            jvmti.set_field_modification_watch(&cart, total),
        ]
        .map(|result| result.err().and_then(|error| error.code()))
    };
    let clear = |jvmti: &Jvmti| {
        [
            jvmti.clear_breakpoint(pay, 0),
            jvmti.clear_field_access_watch(&cart, total),
            jvmti.clear_field_modification_watch(&cart, total),
        ]
        .map(|result| result.err().and_then(|error| error.code()))
    };
    let heard = || {
        vm.breakpoint(main, pay, 0);
        vm.field_access(main, pay, 0, cart, None, total);
        vm.field_modification(main, pay, 0, cart, None, total, JValue::Int(1));
        (a.1.take().len(), b.1.take().len())
    };
    assert_eq!((set(&a.0), heard()), ([None; 3], (3, 0)));
    assert_eq!((clear(&b.0), heard()), ([Some(ErrorCode::NOT_FOUND); 3], (3, 0)));
    assert_eq!((set(&b.0), heard()), ([None; 3], (3, 3)));
    assert_eq!((set(&b.0), heard()), ([Some(ErrorCode::DUPLICATE); 3], (3, 3)));
    assert_eq!((clear(&a.0), heard()), ([None; 3], (0, 3)));
    assert_eq!((clear(&b.0), heard()), ([None; 3], (0, 0)));
    // What is outside both has no such handler, so it speaks for them.
    assert_eq!((set(agent.jvmti()), heard()), ([None; 3], (3, 3)));
    assert_eq!((clear(&a.0), heard()), ([None; 3], (0, 0)));
    Ok(())
}

#[test]
fn each_gets_samples_at_its_own_interval() -> Result<()> {
    let vm = TestVm::new();
    let agent = vm.load::<(Watcher<'a'>, Watcher<'b'>, Watcher<'c'>)>("")?;
    vm.start();
    let ((a, b, c), cart) = (&*agent, vm.class("shop.Cart"));
    let object = vm.object(cart);
    a.0.set_heap_sampling_interval(10_000)?;
    b.0.set_heap_sampling_interval(100_000)?;
    // Each range is more than eight standard deviations either way.
    for (size, expected) in [(16, 90..310), (100_000, 1090..1440), (1 << 30, 2000..2001)] {
        (0..2000).for_each(|_| vm.sampled_object_alloc(vm.main_thread(), object, cart, size));
        assert_eq!((a.1.take().len(), c.1.take().len()), (2000, 2000));
        let thinned = b.1.take().len();
        assert!(expected.contains(&thinned), "{thinned} of {size} bytes");
    }
    Ok(())
}
