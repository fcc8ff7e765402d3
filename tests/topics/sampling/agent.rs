//! Samples in the ways that its options name, and writes folded stacks, each under its thread's name and state.
//!
//! Options: `out=FILE`, and `declared`, `cpu=INTERVAL` or `wall=INTERVAL`, the latter two with `only=THREAD`. `stall`
//! makes the handler wait at its first sample until a later attach. That can also say `stop`.
#![forbid(unsafe_code)]

use std::collections::HashMap;
use std::fs;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use jvmti_agent::prelude::*;

#[derive(Default)]
struct Profile {
    stacks: Mutex<HashMap<String, u64>>,
    stall: Mutex<Option<Receiver<()>>>,
}

impl Profile {
    fn add(&self, event: &StackSampled) -> Result<()> {
        let stall = self.stall.lock().unwrap().take();
        stall.map(|stall| stall.recv());
        let mut stack = format!("{};{}", event.thread_name(), event.state());
        for frame in event.frames().iter().rev() {
            stack += &event
                .jvmti()
                .method_name(frame.method())
                .map_or(";[unknown]".to_owned(), |name| format!(";{name}"));
        }
        stack.extend(event.failure().map(|failure| format!(";[failed: {failure}]")));
        *self.stacks.lock().unwrap().entry(stack).or_default() += event.weight();
        // JNI works here.
        event
            .with_jni(|env| {
                Ok(event.thread().map(|thread| env.get_object_class(thread).map(drop)).transpose()?)
            })
            .map(drop)
    }
}

struct Declared(Arc<Profile>);

#[jvmti_listener]
impl Declared {
    #[jvmti_event(cpu = "10ms")]
    fn sampled(&self, event: &StackSampled) -> Result<()> {
        self.0.add(event)
    }
}

#[derive(Listener)]
struct Sampler {
    declared: Option<Declared>,
    #[listener(skip)]
    run: Run,
}

struct Run {
    profile: Arc<Profile>,
    out: String,
    only: Option<(String, Sampling)>,
    subscription: Mutex<Option<Subscription>>,
    go_on: Sender<()>,
}

impl Agent for Sampler {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let (options, (go_on, stall)) = (vm.options(), channel());
        let profile =
            Arc::new(Profile { stall: options.flag("stall").then_some(stall).into(), ..Profile::default() });
        let sampling =
            options.duration("cpu")?.map(Sampling::cpu).or(options.duration("wall")?.map(Sampling::wall));
        let (only, shared) = (options.value("only")?.zip(sampling), Arc::clone(&profile));
        let add = move |event: &StackSampled| shared.add(event);
        let subscription =
            sampling.filter(|_| only.is_none()).map(|sampling| vm.jvmti().subscribe_samples(sampling, add));
        let declared = options.flag("declared").then(|| Declared(Arc::clone(&profile)));
        let subscription = subscription.transpose()?.into();
        Ok(Self { declared, run: Run { profile, out: options.required("out")?, only, subscription, go_on } })
    }
}

#[jvmti_listener(with_fields)]
impl Sampler {
    #[jvmti_event]
    fn started(&self, event: &ThreadStart) -> Result<()> {
        let (jvmti, profile) = (event.jvmti(), Arc::clone(&self.run.profile));
        if let Some((name, sampling)) = &self.run.only
            && jvmti.thread_name(event.thread()).is_ok_and(|own| own == *name)
        {
            jvmti
                .subscribe_thread_samples(event.thread(), *sampling, move |event: &StackSampled| {
                    profile.add(event)
                })?
                .keep();
        }
        Ok(())
    }

    #[jvmti_event]
    fn command(&self, event: &Reattach) {
        let _ = self.run.go_on.send(());
        if event.options().flag("stop") {
            *self.run.subscription.lock().unwrap() = None;
        }
    }

    #[jvmti_event]
    fn ended(&self, _: &VmDeath) -> Result<()> {
        let stacks = self.run.profile.stacks.lock().unwrap();
        Ok(fs::write(
            &self.run.out,
            stacks.iter().map(|(stack, weight)| format!("{stack} {weight}\n")).collect::<String>(),
        )?)
    }
}

export_agent!(Sampler);
