//! Agents that start threads.
#![forbid(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, mpsc};
use std::thread;

use jvmti_agent::ErrorCode;
use jvmti_agent::prelude::*;
use jvmti_agent::testing::TestVm;

use crate::Log;

/// Names methods on a thread of its own, until the VM has no more for it.
#[derive(Default)]
struct Namer {
    queue: Mutex<Option<mpsc::Sender<MethodId>>>,
    log: Log,
}

default_agent!(Namer);

#[jvmti_listener]
impl Namer {
    #[jvmti_event]
    fn live(&self, event: &VmLive) -> Result<()> {
        let ((queue, methods), log) = (mpsc::channel(), self.log.clone());
        *self.queue.lock().unwrap() = Some(queue);
        let body = move |jvmti: &Jvmti| {
            log.add(format_args!("in {}", jvmti.thread_name(&JThread::null())?));
            methods.iter().try_for_each(|method| jvmti.method_name(method).map(|name| log.add(name)))
        };
        event.jvmti().spawn_thread("namer 🦀", body).map(drop)
    }

    #[jvmti_event]
    fn entered(&self, event: &MethodEntry) {
        self.queue.lock().unwrap().as_ref().unwrap().send(event.method()).unwrap();
    }

    #[jvmti_event]
    fn dump(&self, _: &DataDumpRequest) {
        self.queue.lock().unwrap().take();
    }

    #[jvmti_event]
    fn started(&self, event: &ThreadStart) -> Result<()> {
        let name = event.jvmti().thread_name(event.thread())?;
        if name != "main" {
            self.log.add(format_args!("start {name}"));
        }
        Ok(())
    }

    #[jvmti_event]
    fn ended(&self, event: &ThreadEnd) -> Result<()> {
        event.jvmti().thread_name(event.thread()).map(|name| self.log.add(format_args!("end {name}")))
    }
}

#[test]
fn an_agent_thread_runs_beside_the_test_between_its_own_events() -> Result<()> {
    let vm = TestVm::new();
    let namer = vm.load::<Namer>("")?;
    vm.start();
    vm.method_entry(vm.main_thread(), vm.method(vm.class("shop.Cart"), "pay", "()V"));
    vm.data_dump_request();
    vm.join("namer 🦀");
    assert_eq!(namer.log.take(), ["start namer 🦀", "in namer 🦀", "shop.Cart.pay", "end namer 🦀"]);
    assert!(vm.leaks().is_empty());
    Ok(())
}

#[jvmti_event]
fn idle(_: &VmDeath) {}

#[test]
fn an_agent_thread_has_values_of_its_own_until_it_ends() -> Result<()> {
    let vm = TestVm::new();
    let jvmti = vm.attach::<idle>("")?.jvmti().clone();
    let values = std::sync::Arc::new(PerThread::<u32>::new(&jvmti)?);
    values.with(|value| *value = 7)?;
    let ((tell, told), (release, released), shared) =
        (mpsc::channel(), mpsc::channel::<()>(), values.clone());
    let thread = jvmti.spawn_thread("worker", move |_| {
        tell.send(shared.with(|value| std::mem::replace(value, 9))?)?;
        Ok(released.recv()?)
    })?;
    assert_eq!((told.recv()?, values.with(|value| *value)?), (0, 7));
    assert!(jvmti.thread_state(&thread)?.is_alive());
    release.send(())?;
    vm.join("worker");
    vm.join("worker");
    assert!(!jvmti.thread_state(&thread)?.is_alive());
    Ok(())
}

#[test]
fn an_agent_threads_failure_is_a_report_and_a_wrong_name_is_refused() -> Result<()> {
    let vm = TestVm::new();
    let agent = vm.attach::<idle>("")?;
    agent.jvmti().spawn_thread("failing", |_| Err(Error::msg("no luck")))?;
    vm.join("failing");
    assert_eq!(vm.take_reports(), ["thread `failing` failed: no luck"]);
    agent.jvmti().spawn_thread("panicking", |_| panic!("trouble"))?;
    vm.join("panicking");
    assert!(vm.take_reports().concat().contains("trouble"));
    assert!(catch_unwind(AssertUnwindSafe(|| vm.join("main"))).is_err());
    Ok(())
}

#[test]
fn a_thread_of_rusts_own_asks_subscribes_and_starts_an_agent_thread() -> Result<()> {
    let (vm, log) = (TestVm::new(), Log::default());
    let jvmti = vm.attach::<idle>("")?.jvmti().clone();
    let (pay, own) = (vm.method(vm.class("shop.Cart"), "pay", "()V"), log.clone());
    let body = move || {
        own.add(jvmti.method_name(pay)?);
        assert_eq!(
            jvmti.thread_name(&JThread::null()).unwrap_err().code(),
            Some(ErrorCode::UNATTACHED_THREAD)
        );
        let other = own.clone();
        jvmti.spawn_thread("second", move |jvmti| {
            jvmti.thread_name(&JThread::null()).map(|name| other.add(name))
        })?;
        jvmti.subscribe(move |event: &ObjectFree| own.add(event.tag()))
    };
    let _subscription = thread::spawn(body).join().unwrap()?;
    vm.join("second");
    vm.object_free(5);
    assert_eq!(log.take(), ["shop.Cart.pay", "second", "5"]);
    Ok(())
}
