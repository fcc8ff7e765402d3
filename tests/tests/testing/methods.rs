//! Handlers that select methods.

use std::time::Duration;

use jvmti_agent::prelude::*;
use jvmti_agent::testing::TestVm;

use crate::Log;

#[derive(Default)]
struct Tracer(Log);

default_agent!(Tracer);

#[jvmti_listener]
impl Tracer {
    #[jvmti_event(methods = "shop.*.pay*")]
    fn entered(&self, event: &MethodEntered) -> Result<()> {
        let this = event.this()?.map(|this| event.jvmti().object_class_name(this)).transpose()?;
        self.0.add(format!("{} {this:?} in {}", event.method(), event.jvmti().thread_name(event.thread())?));
        Ok(())
    }

    #[jvmti_event(methods = "shop.*.pay*", min = "5ms")]
    fn exited(&self, event: &MethodExited) {
        self.0.add(format!("{:?} after {:?}", event.return_value(), event.elapsed()));
    }

    #[jvmti_event(methods = "shop.*", min = "1ms")]
    fn unwound(&self, event: &MethodUnwound) -> Result<()> {
        let exception = event.exception().ok_or_else(|| Error::msg("no exception"))?;
        self.0.add(format!("{} after {:?}", event.jvmti().object_class_name(exception)?, event.elapsed()));
        Ok(())
    }

    #[jvmti_event(methods = "never.Called.*")]
    fn unmatched(&self, _: &MethodEntered) {
        self.0.add("unmatched");
    }
}

#[test]
fn calls_reach_the_handlers_whose_pattern_and_minimum_they_meet() -> Result<()> {
    for is_attach in [false, true] {
        let vm = TestVm::new();
        let tracer =
            if is_attach { vm.attach::<Tracer>("")? } else { vm.load("").inspect(|_| vm.start())? };
        let (worker, cart) = (vm.thread("worker"), vm.class("shop.Cart"));
        let (pay, add) = (vm.method(cart, "pay", "()I"), vm.method(cart, "add", "()I"));
        let exception = Some(vm.object(vm.class("java.io.IOException")));
        vm.method_entered(worker, pay, Some(vm.object(cart)));
        vm.method_entered(worker, add, None);
        vm.method_entered(worker, vm.native_method(cart, "payNatively", "()V"), None);
        for (method, millis) in [(pay, 0), (pay, 5), (add, 9)] {
            vm.method_exited(worker, method, None, JValue::Int(3), Duration::from_millis(millis));
            vm.method_unwound(worker, method, None, exception, Duration::from_millis(millis));
        }
        let expected = [
            "shop.Cart.pay Some(\"shop.Cart\") in worker",
            "Int(3) after 5ms",
            "java.io.IOException after 5ms",
            "java.io.IOException after 9ms",
        ];
        assert_eq!(tracer.0.take(), expected);
        assert!(!tracer.is_enabled(jvmti_agent::EventId::CLASS_FILE_LOAD_HOOK));
        assert!(vm.leaks().is_empty());
        vm.shut_down();
        assert_eq!(vm.take_reports(), [""; 0]);
    }
    Ok(())
}

#[test]
fn a_subscription_gets_calls_until_it_is_dropped() -> Result<()> {
    let (vm, log) = (TestVm::new(), Log::default());
    let tracer = vm.load::<Tracer>("")?;
    // As on HotSpot, the interpreter level must first be asked for at start-up.
    drop(tracer.jvmti().subscribe_methods(Methods::matching("Job.*")?.interpreted(), |_: &MethodExited| {})?);
    vm.start();
    let run = vm.method(vm.class("Job"), "run", "()V");
    for methods in [Methods::matching("Job.run")?, Methods::matching("Job.*")?.interpreted()] {
        let seen = log.clone();
        let subscription = tracer.jvmti().subscribe_methods(
            methods.min_duration(Duration::from_secs(2)),
            move |event: &MethodExited| seen.add(event.elapsed().as_secs()),
        )?;
        let exit = |seconds| {
            vm.method_exited(vm.main_thread(), run, None, JValue::Void, Duration::from_secs(seconds))
        };
        exit(1);
        exit(2);
        drop(subscription);
        exit(3);
        assert_eq!(log.take(), ["2"]);
    }
    Ok(())
}

#[test]
fn a_handlers_error_is_reported() -> Result<()> {
    let vm = TestVm::new();
    vm.attach::<Tracer>("")?;
    let new = vm.method(vm.class("shop.Cart"), "<init>", "()V");
    vm.method_unwound(vm.main_thread(), new, None, None, Duration::from_secs(1));
    assert!(vm.take_reports().concat().contains("no exception"));
    Ok(())
}

#[test]
#[should_panic = "is not of the declared type `I`"]
fn a_value_of_the_wrong_type_panics() {
    let vm = TestVm::new();
    vm.start();
    let size = vm.method(vm.class("shop.Cart"), "size", "()I");
    vm.method_exited(vm.main_thread(), size, None, JValue::Void, Duration::ZERO);
}

#[test]
#[should_panic = "call `start` first"]
fn a_call_before_the_start_panics() {
    let vm = TestVm::new();
    vm.method_entered(vm.main_thread(), vm.method(vm.class("Job"), "run", "()V"), None);
}

/// Takes its pattern from the options.
struct Chosen(Log);

impl Agent for Chosen {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let min = vm.options().duration("min")?.unwrap_or_default();
        for pattern in vm.options().required::<String>("methods")?.split('+') {
            vm.select_methods(Methods::matching(pattern)?.min_duration(min))?;
        }
        Ok(Self(Log::default()))
    }
}

#[jvmti_listener]
impl Chosen {
    #[jvmti_event]
    fn exited(&self, event: &MethodExited) {
        self.0.add(format!("{} {:?}", event.method(), event.elapsed()));
    }
}

#[test]
fn an_agent_selects_methods_for_its_own_handlers_once() -> Result<()> {
    let vm = TestVm::new();
    let refusal = vm.attach::<Chosen>("methods=a.*+b.*").err().context("it loaded")?.to_string();
    assert!(refusal.contains("`a.*` is selected already"), "{refusal}");
    let chosen = vm.attach::<Chosen>("methods=a.*,min=1.5ms")?;
    for (class, millis) in [("a.B", 1), ("a.B", 2), ("b.B", 2)] {
        let method = vm.method(vm.class(class), "run", "()V");
        vm.method_exited(vm.main_thread(), method, None, JValue::Void, Duration::from_millis(millis));
    }
    assert_eq!(chosen.0.take(), ["a.B.run 2ms"]);
    Ok(())
}

#[derive(Default)]
struct Queries(Log);

default_agent!(Queries);

#[jvmti_listener]
impl Queries {
    #[jvmti_event(methods = "java.sql.Statement+.execute*(String, ..)", outermost)]
    fn executed(&self, event: &MethodExited) {
        self.0.add(format!("executed {}", event.method()));
    }

    #[jvmti_event(methods = "@Path @GET|!*.close")]
    fn served(&self, event: &MethodEntered) {
        self.0.add(format!("served {}", event.method()));
    }
}

#[test]
fn patterns_see_declared_supertypes_and_annotations_and_the_nesting_of_calls() -> Result<()> {
    let vm = TestVm::new();
    let queries = vm.attach::<Queries>("")?;
    let [statement, prepared, pool, driver, other] =
        ["java.sql.Statement", "a.Prepared", "a.Pool", "a.Driver", "a.Other"].map(|name| vm.class(name));
    vm.set_supertypes(prepared, &[statement]);
    [pool, driver].into_iter().for_each(|class| vm.set_supertypes(class, &[prepared]));
    let [outer, inner, unrelated] =
        [pool, driver, other].map(|class| vm.method(class, "execute", "(Ljava/lang/String;)V"));
    vm.annotate_class(other, "jakarta.ws.rs.Path");
    [unrelated, outer].into_iter().for_each(|method| vm.annotate_method(method, "jakarta.ws.rs.GET"));
    for nested in [&[unrelated, outer, inner][..], &[inner]] {
        nested.iter().for_each(|&method| vm.method_entered(vm.main_thread(), method, None));
        for &method in nested.iter().rev() {
            vm.method_exited(vm.main_thread(), method, None, JValue::Void, Duration::ZERO);
        }
    }
    assert_eq!(
        queries.0.take(),
        ["served a.Other.execute", "executed a.Pool.execute", "executed a.Driver.execute"]
    );
    Ok(())
}
