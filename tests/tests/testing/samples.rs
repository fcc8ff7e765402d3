//! Samples that a test posts.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use jvmti_agent::prelude::*;
use jvmti_agent::testing::TestVm;
use jvmti_agent::{Frame, VmKind};

const TICK: Duration = Duration::from_millis(10);

#[derive(Default)]
struct Seen(Arc<Mutex<Vec<String>>>);

default_agent!(Seen);

fn describe(kind: &str, event: &StackSampled) -> Result<String> {
    let top = event.frames().first().map(|top| event.jvmti().method_name(top.method())).transpose()?;
    let place = top.map(|top| top.to_string()).or(event.failure().map(|failure| failure.to_string()));
    Ok(format!("{kind} {} {} {}", event.thread_name(), place.unwrap_or_default(), event.weight()))
}

#[jvmti_listener]
impl Seen {
    #[jvmti_event(cpu = "10ms")]
    fn running(&self, event: &StackSampled) -> Result<()> {
        self.0.lock().unwrap().push(describe("cpu", event)?);
        Ok(())
    }
}

#[test]
fn each_reaches_the_handlers_of_its_time_and_thread() -> Result<()> {
    let vm = TestVm::new();
    let agent = vm.load::<Seen>("")?;
    vm.start();
    let (worker, seen) = (vm.thread("worker"), Arc::clone(&agent.0));
    let stack = [Frame::new(vm.method(vm.class("a.B"), "run", "()V"), 0)];
    let waiting =
        move |event: &StackSampled| describe("wall", event).map(|line| seen.lock().unwrap().push(line));
    let subscription = agent.jvmti().subscribe_thread_samples(&worker, Sampling::wall(TICK), waiting)?;

    vm.cpu_sampled(vm.main_thread(), Err(SampleFailure::GcActive), TICK);
    vm.wall_sampled(vm.main_thread(), Ok(&stack), TICK);
    vm.wall_sampled(worker, Ok(&stack), 2 * TICK);
    drop(subscription);
    vm.wall_sampled(worker, Ok(&stack), TICK);
    assert_eq!(*agent.0.lock().unwrap(), ["cpu main GC active 10000000", "wall worker a.B.run 20000000"]);
    Ok(())
}

#[test]
fn what_cannot_work_is_refused_with_the_reason() -> Result<()> {
    let error = TestVm::posing_as(VmKind::OpenJ9).load::<Seen>("").unwrap_err().to_string();
    assert!(error.contains("handler `Seen::running` cannot get StackSampled: sampling needs "), "{error}");

    let vm = TestVm::new();
    let agent = vm.attach::<Seen>("")?;
    let (jvmti, handler) = (agent.jvmti(), |_: &StackSampled| {});
    for (refused, cause) in [
        (jvmti.subscribe(handler), "use `subscribe_samples`"),
        (jvmti.subscribe_samples(Sampling::cpu(Duration::ZERO), handler), "from 100us to 1h"),
        (jvmti.subscribe_samples(Sampling::cpu(TICK), |_: &ClassLoad| {}), "no handler for `StackSampled`"),
    ] {
        let error = refused.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    Ok(())
}
