//! Stacks, references, per-thread state, switches and subscriptions.
#![forbid(unsafe_code)]

use std::sync::Mutex;

use jvmti_agent::prelude::*;
use jvmti_agent::testing::TestVm;
use jvmti_agent::{ErrorCode, EventId};

use crate::Log;

struct Calls {
    counts: PerThread<u32>,
    log: Log,
}

impl Agent for Calls {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        Ok(Self { counts: PerThread::new(vm.jvmti())?, log: Log::default() })
    }
}

#[jvmti_listener]
impl Calls {
    #[jvmti_event(manual)]
    fn entered(&self, event: &MethodEntry) -> Result<()> {
        let name = event.jvmti().thread_name(event.thread())?;
        self.counts.with(|count| {
            *count += 1;
            self.log.add(format_args!("{name} {count}"));
        })
    }
}

#[test]
fn manual_handlers_and_per_thread_values_follow_java_threads() -> Result<()> {
    let vm = TestVm::new();
    let calls = vm.load::<Calls>("")?;
    vm.start();
    let (a, b, method) = (vm.thread("a"), vm.thread("b"), vm.method(vm.class("A"), "m", "()V"));
    let call_both = || [a, b].map(|thread| vm.method_entry(thread, method));
    call_both();
    calls.jvmti().enable_event(EventId::METHOD_ENTRY, Some(&a))?;
    assert_eq!([a, b].map(|thread| calls.is_enabled_for(EventId::METHOD_ENTRY, thread)), [true, false]);
    call_both();
    calls.jvmti().enable_event(EventId::METHOD_ENTRY, None)?;
    call_both();
    assert_eq!(calls.log.take(), ["a 1", "a 2", "b 1"]);
    assert_eq!(vm.leaks().references(), 1);
    vm.thread_end(a);
    assert!(vm.leaks().is_empty());

    let counts = &calls.counts;
    assert!(std::thread::scope(|scope| scope.spawn(|| counts.with(|_| ())).join().unwrap()).is_err());
    Ok(())
}

#[derive(Default)]
struct Lazy {
    subscription: Mutex<Option<Subscription>>,
    log: Log,
}

default_agent!(Lazy);

#[jvmti_listener]
impl Lazy {
    #[jvmti_event]
    fn began(&self, event: &GarbageCollectionStart) -> Result<()> {
        let log = self.log.clone();
        let subscription = event.jvmti().subscribe(move |event: &ObjectFree| log.add(event.tag()))?;
        *self.subscription.lock().unwrap() = Some(subscription);
        Ok(())
    }

    #[jvmti_event]
    fn ended(&self, _: &GarbageCollectionFinish) {
        self.subscription.lock().unwrap().take();
    }
}

#[test]
fn a_deferred_change_is_done_when_the_posting_returns() -> Result<()> {
    let vm = TestVm::new();
    let lazy = vm.attach::<Lazy>("")?;
    for tag in 0..200 {
        vm.garbage_collection_start();
        vm.object_free(tag);
        vm.garbage_collection_finish();
        assert!(!lazy.is_enabled(EventId::OBJECT_FREE));
        assert_eq!(lazy.log.take(), [tag.to_string()]);
        assert_eq!(std::sync::Arc::strong_count(&lazy.log.0), 1, "the listener is dropped");
    }
    Ok(())
}

#[jvmti_event]
fn too_late(event: &GarbageCollectionStart) -> Result<()> {
    event.jvmti().subscribe(|_: &MethodEntry| ()).map(Subscription::keep)
}

#[test]
fn a_deferred_failure_is_reported_to_its_test() -> Result<()> {
    let vm = TestVm::new();
    vm.attach::<too_late>("")?;
    vm.garbage_collection_start();
    assert!(
        matches!(&vm.take_reports()[..], [report] if report.starts_with("a deferred subscription failed"))
    );
    Ok(())
}

#[test]
fn a_panic_in_a_subscribed_listeners_destructor_is_reported() -> Result<()> {
    struct Undroppable;
    impl Drop for Undroppable {
        fn drop(&mut self) {
            panic!("dropped");
        }
    }
    let vm = TestVm::new();
    let (lazy, undroppable) = (vm.attach::<Lazy>("")?, Undroppable);
    let subscription = lazy.jvmti().subscribe(move |_: &MonitorWait| println!("{:p}", &undroppable))?;
    *lazy.subscription.lock().unwrap() = Some(subscription);
    vm.garbage_collection_finish();
    assert_eq!(vm.take_reports(), ["a subscribed listener's destructor panicked: dropped"]);
    Ok(())
}

#[test]
fn a_subscription_for_one_thread_gets_only_its_events() -> Result<()> {
    let vm = TestVm::new();
    let lazy = vm.attach::<Lazy>("")?;
    let (a, b, lock, log) = (vm.thread("a"), vm.thread("b"), vm.object(vm.class("A")), lazy.log.clone());
    let subscription =
        lazy.jvmti().subscribe_thread(&a, move |event: &MonitorWait| log.add(event.timeout()))?;
    vm.monitor_wait(a, lock, 1);
    vm.monitor_wait(b, lock, 2);
    drop(subscription);
    vm.monitor_wait(a, lock, 3);
    assert_eq!(lazy.log.take(), ["1"]);
    assert!(vm.leaks().is_empty());
    Ok(())
}

#[test]
fn a_stack_reads_like_javas() -> Result<()> {
    let vm = TestVm::new();
    let lazy = vm.attach::<Lazy>("")?;
    let cart = vm.class("shop.Cart");
    let (pay, send) = (vm.method(cart, "pay", "(I[Lx/Y;)V"), vm.native_method(cart, "send", "()V"));
    assert_eq!(vm.method(vm.class("shop.Cart"), "pay", "(I[Lx/Y;)V"), pay);
    vm.set_source_file(cart, "Cart.java");
    vm.set_lines(pay, &[(0, 10), (5, 11), (9, 12)]);
    vm.set_stack(vm.main_thread(), &[(send, -1), (pay, 6), (vm.method(vm.class("Main"), "main", "()V"), 0)]);
    assert_eq!(
        lazy.jvmti().stack_trace(&JThread::null(), 10)?.to_string(),
        "\tat shop.Cart.send(Native Method)\n\tat shop.Cart.pay(Cart.java:11)\n\tat Main.main(Unknown Source)\n"
    );
    assert!(vm.leaks().is_empty());
    Ok(())
}

#[test]
fn a_tag_belongs_to_one_object_and_one_agent() -> Result<()> {
    let vm = TestVm::new();
    let (one, other) = (vm.attach::<Lazy>("")?, vm.attach::<Lazy>("")?);
    let (one, other) = (one.jvmti(), other.jvmti());
    let (a, b) = (vm.object(vm.class("A")), vm.object(vm.class("A")));
    assert_eq!(one.set_tag(&a, 7).unwrap_err().code(), Some(ErrorCode::MUST_POSSESS_CAPABILITY));
    one.add_capabilities(Capabilities::TAG_OBJECTS)?;
    other.add_capabilities(Capabilities::TAG_OBJECTS)?;
    one.set_tag(&a, 7)?;
    let global = one.global_ref(&*a)?;
    assert_eq!([one.tag(&a)?, one.tag(&global)?, one.tag(&b)?, other.tag(&a)?], [7, 7, 0, 0]);
    one.set_tag(&a, 0)?;
    assert_eq!(one.tag(&a)?, 0);
    Ok(())
}

#[test]
fn what_is_never_dropped_is_a_leak() -> Result<()> {
    let vm = TestVm::new();
    let lazy = vm.attach::<Lazy>("")?;
    let (jvmti, object) = (lazy.jvmti(), vm.object(vm.class("A")));
    let (global, weak) = (jvmti.global_ref(&*object)?, jvmti.weak_ref(&*object)?);
    assert_eq!(jvmti.object_class_name(&weak.upgrade()?.unwrap())?, "A");
    let monitor = jvmti.raw_monitor("lock", ())?;
    assert_eq!((vm.leaks().references(), vm.leaks().raw_monitors()), (2, 1));
    std::mem::forget(global);
    drop((weak, monitor));
    assert_eq!(vm.leaks().raw_monitors(), 0);
    vm.shut_down();
    assert_eq!((vm.leaks().references(), vm.leaks().is_empty()), (1, false));
    Ok(())
}
