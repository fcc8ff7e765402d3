//! Subscribes and unsubscribes for as long as the JVM runs, and counts what it hears. `leak` makes it leak.
#![forbid(unsafe_code)]

mod counts;
mod listeners;
mod unloading;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use std::{mem, thread};

use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;

use self::counts::count;

const TICK: Duration = Duration::from_millis(50);

type Start = fn(&Jvmti) -> Result<Subscription>;

/// Each is on for that many ticks, and then off for as many. The numbers are prime, so that all overlaps occur.
const CYCLES: [(u64, Start); 7] = [
    (2, listeners::exceptions),
    (3, listeners::monitors),
    (5, listeners::new_threads),
    (7, listeners::old_thread),
    (11, listeners::code),
    (13, listeners::collections),
    (17, listeners::methods),
];

static WANTS_REST: AtomicBool = AtomicBool::new(false);
static IS_RESTING: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
struct Soak {
    leaks: bool,
    /// The subscriptions begin with the first plug-in, when the workers run.
    has_begun: AtomicBool,
}

impl Agent for Soak {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        vm.jvmti().add_capabilities(
            Capabilities::TAG_OBJECTS
                | Capabilities::RETRANSFORM_CLASSES
                | Capabilities::GENERATE_EXCEPTION_EVENTS
                | Capabilities::GENERATE_METHOD_ENTRY_EVENTS,
        )?;
        counts::expect(vm.jvmti().version().jdk());
        Ok(Self { leaks: vm.options().flag("leak"), ..Self::default() })
    }
}

#[jvmti_listener]
impl Soak {
    #[jvmti_event]
    fn prepared(&self, event: &ClassPrepare) -> Result<()> {
        let jvmti = event.jvmti();
        match jvmti.class_name(event.class())?.as_str() {
            "Soak" => {
                let natives = [
                    native_method! { static fn agent_counts() -> JString },
                    native_method! { static fn let_agent_rest(rests: jboolean) },
                ];
                jvmti.register_natives(event.class(), &natives)
            }
            "Filling" => {
                let methods = jvmti.class_methods(event.class())?;
                methods.into_iter().try_for_each(|method| jvmti.method_name(method).map(drop))
            }
            "TracedPlugin" => {
                if !self.has_begun.swap(true, Relaxed) {
                    begin(jvmti)?;
                }
                if self.leaks {
                    leak(jvmti)?;
                }
                unloading::remember(jvmti, event.class())
            }
            _ => Ok(()),
        }
    }
}

export_agent!(Soak, unloading::unloaded);

fn agent_counts<'l>(env: &mut Env<'l>, _: JClass<'l>) -> Result<JString<'l>> {
    Ok(env.new_string(counts::all())?)
}

/// Memory is measured while the subscriber rests. In the middle of weaving it holds every plug-in.
fn let_agent_rest<'l>(_: &mut Env<'l>, _: JClass<'l>, rests: bool) -> Result<()> {
    WANTS_REST.store(rests, Relaxed);
    wait_until(&IS_RESTING, rests);
    Ok(())
}

fn wait_until(flag: &AtomicBool, value: bool) {
    while flag.load(Relaxed) != value {
        thread::sleep(TICK / 5);
    }
}

fn begin(jvmti: &Jvmti) -> Result<()> {
    jvmti.spawn_thread("subscriber", cycle)?;
    let jvmti = jvmti.clone();
    // The JVM does not know this thread. It ends with the JVM, or on a failure, which stops its count.
    thread::spawn(move || {
        while let Ok(subscription) = jvmti.subscribe(|_: &ClassLoad| count("class_loads")) {
            thread::sleep(3 * TICK);
            drop(subscription);
            count("foreign_subscriptions");
        }
    });
    Ok(())
}

fn cycle(jvmti: &Jvmti) -> Result<()> {
    let mut subscriptions = CYCLES.map(|_| None);
    for tick in 0_u64.. {
        for ((period, start), subscription) in CYCLES.iter().zip(&mut subscriptions) {
            if tick.is_multiple_of(*period) && subscription.take().is_none() {
                *subscription = Some(start(jvmti)?);
                count("subscriptions");
            }
        }
        unloading::check(jvmti)?;
        if WANTS_REST.load(Relaxed) {
            subscriptions.fill_with(|| None);
            // This deletes the references that the listeners have dropped.
            jvmti.with_jni(|_| Ok(()))?;
            IS_RESTING.store(true, Relaxed);
            wait_until(&WANTS_REST, false);
            IS_RESTING.store(false, Relaxed);
        }
        thread::sleep(TICK);
    }
    Ok(())
}

/// Loses Rust's memory, and references, with the JVM's memory for them.
fn leak(jvmti: &Jvmti) -> Result<()> {
    mem::forget(std::hint::black_box(vec![1_u8; 32 << 10]));
    jvmti.with_jni(|env| {
        let thread = jvmti.current_thread(env)?;
        (0..1024).try_for_each(|_| jvmti.global_ref(&thread).map(mem::forget))
    })
}
