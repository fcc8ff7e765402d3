//! Typed hooks without a JVM.

use std::time::Duration;

use jvmti_agent::prelude::*;
use jvmti_agent::testing::{Changed, Loaded, TestValue, TestVm};

use crate::Log;

#[derive(Default)]
struct Shop(Log);

default_agent!(Shop);

struct Span(i32);

#[jvmti_listener]
impl Shop {
    #[jvmti_event(methods = "Shop.price", changes)]
    fn entered(&self, event: &MethodEntered, item: Option<String>, count: i32) -> Result<()> {
        event.carry(Span(count))?;
        match item.as_deref() {
            Some("gift") => event.return_early(0),
            Some("poison") => event.throw_new(jni_str!("java/lang/SecurityException"), "blocked"),
            Some("coffee") => event.set_argument(0, "tea"),
            Some(_) => event.set_argument(1, count + 1),
            None => event.set_argument(0, JValue::Object(event.thread())),
        }
    }

    #[jvmti_event(methods = "Shop.price", min = "1ms", changes)]
    fn exited(&self, event: &MethodExited, item: Option<String>) -> Result<()> {
        let span = event.carried::<Span>()?.map(|span| span.0);
        self.0.add(format!("{item:?} {span:?} {}", event.arguments()?.len()));
        event.set_return_value(7)
    }

    #[jvmti_event(methods = "Shop.price", changes)]
    fn unwound(&self, event: &MethodUnwound) -> Result<()> {
        event.set_return_value(-1)
    }

    #[jvmti_event(line = "Shop.java:9", once)]
    fn priced(&self, event: &LineReached, item: Option<String>, total: i32) {
        self.0.add(format!("{:?}:{} {item:?} {total}", event.source_file(), event.line()));
    }
}

fn load(vm: &TestVm) -> (Loaded<'_, Shop>, MethodId) {
    let class = vm.class("Shop");
    vm.set_source_file(class, "Shop.java");
    (vm.attach("").unwrap(), vm.method(class, "price", "(Ljava/lang/String;I)I"))
}

#[test]
fn a_call_has_its_arguments_and_what_was_carried_and_gives_its_changes() {
    let vm = TestVm::new();
    let (shop, price) = load(&vm);
    let [tea, coffee, gift, poison] = ["tea", "coffee", "gift", "poison"].map(|text| vm.string(text));
    let call = |item| vm.call(vm.main_thread(), price, None, &[JValue::Object(item), JValue::Int(2)]);
    assert_eq!(call(&gift).changes(), [Changed::Returns(TestValue::Int(0))]);
    assert_eq!(call(&poison).changes(), [Changed::Throws("java.lang.SecurityException: blocked".into())]);
    assert_eq!(call(&tea).changes(), [Changed::Argument(1, TestValue::Int(3))]);
    let [Changed::Argument(0, TestValue::Object(Some(item)))] = *call(&coffee).changes() else {
        panic!("{:?}", vm.take_reports())
    };
    assert_eq!(vm.text(item).as_deref(), Some("tea"));
    assert_eq!(call(&tea).exit(JValue::Int(1), Duration::ZERO), None);
    assert_eq!(
        call(&tea).exit(JValue::Int(1), Duration::from_secs(1)),
        Some(Changed::Returns(TestValue::Int(7)))
    );
    let error = vm.object(vm.class("java.lang.Error"));
    assert_eq!(call(&tea).unwind(error, Duration::ZERO), Some(Changed::Returns(TestValue::Int(-1))));
    assert_eq!(shop.0.take(), ["Some(\"tea\") Some(2) 2"]);
}

#[test]
fn a_value_of_the_wrong_class_changes_nothing() {
    let vm = TestVm::new();
    let (_shop, price) = load(&vm);
    assert_eq!(
        vm.call(vm.main_thread(), price, None, &[JValue::Object(&JObject::null()), JValue::Int(2)]).changes(),
        []
    );
    assert!(vm.take_reports().concat().contains("a java.lang.Thread does not fit java.lang.String"));
}

#[test]
fn a_line_has_its_locals_once() {
    let vm = TestVm::new();
    let (shop, price) = load(&vm);
    let tea = vm.string("tea");
    vm.line_reached(vm.main_thread(), price, None, 9, &[("total", JValue::Long(1))]);
    assert!(
        vm.take_reports()
            .concat()
            .contains("line 9 has no local `java.lang.String item`; in scope: long total")
    );
    for (line, total) in [(8, 1), (9, 2), (9, 3)] {
        vm.line_reached(
            vm.main_thread(),
            price,
            None,
            line,
            &[("total", total.into()), ("item", JValue::Object(&tea))],
        );
    }
    assert_eq!(shop.0.take(), ["Some(\"Shop.java\"):9 Some(\"tea\") 2"]);
}

#[test]
#[should_panic(expected = "post it with `TestVm::call`")]
fn a_call_without_its_arguments_is_refused() {
    let vm = TestVm::new();
    let (_shop, price) = load(&vm);
    vm.method_entered(vm.main_thread(), price, None);
}
