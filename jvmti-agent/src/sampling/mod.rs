//! Starts and stops the handlers of `StackSampled`. Each has a sampler of its own.

#[cfg_attr(
    not(all(
        target_os = "linux",
        target_pointer_width = "64",
        any(target_arch = "x86_64", target_arch = "aarch64")
    )),
    path = "unsupported.rs"
)]
mod timed;

use std::ops::Deref;
use std::sync::{Arc, Condvar, Mutex, Weak};
use std::thread::{self, ThreadId};
use std::time::Duration;

use jni::objects::JThread;
use jvmti_core::__private::IgnorePoison;

use crate::events::sampled::Sample;
use crate::events::{StackSampled, VmLive};
use crate::listener::admission::blame;
use crate::listener::delivery::Path;
use crate::listener::instance::Instance;
use crate::listener::plan::{HandlerInfo, HandlerSet};
use crate::subscriptions::listen;
use crate::{Error, EventId, GlobalRef, HandlerOff, Jvmti, Listener, Result, Sampling, Subscription, VmKind};

/// How long a stop waits for the last samples. Their handler may be waiting for whoever stops it.
const PATIENCE: Duration = Duration::from_secs(2);

static ALL: Mutex<Vec<Weak<Sampler>>> = Mutex::new(Vec::new());

type Handler = Arc<dyn Fn(Sample) + Send + Sync>;

/// What a handler's sampler shares with whoever stops it.
#[allow(dead_code, reason = "a platform without timers reads little of it")]
struct Sampler {
    jvmti: Jvmti,
    sampling: Sampling,
    /// The one thread that is sampled, if not all are.
    only: Option<GlobalRef<JThread<'static>>>,
    /// Never held over a handler or a call into the JVM.
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    /// There is none once the sampler has ended.
    handler: Option<Handler>,
    is_stopping: bool,
    /// Whether it has a thread, and which once that runs.
    thread: Option<Option<ThreadId>>,
}

/// The samplers of one listener. Dropping this stops them, once they have delivered what they have.
#[derive(Default)]
pub(crate) struct Samplers {
    /// Each with what begins it when the JVM is live.
    running: Vec<(Arc<Sampler>, Option<Subscription>)>,
    left_out: Vec<Arc<HandlerOff>>,
}

impl Samplers {
    /// Starts them, or on an error none. `given` is for the handlers whose attribute does not say.
    pub(crate) fn start<L, I>(
        instance: I,
        handler_set: &HandlerSet,
        given: Option<Sampling>,
        only: Option<&JThread<'_>>,
    ) -> Result<Self>
    where
        L: Listener,
        I: Deref<Target = Instance<L>> + Clone + Send + Sync + 'static,
    {
        let mut samplers = Self::default();
        for (index, (info, is_on)) in handler_set.0.iter().enumerate() {
            if *is_on && info.event.id() == EventId::STACK_SAMPLED {
                let own = instance.clone();
                let handler = Arc::new(move |sample| {
                    let event = StackSampled { jvmti: own.handlers.jvmti_of(index).clone(), sample };
                    // Only the fallible path returns an error.
                    let _ = own.deliver(&event, Path::Picked(index));
                });
                samplers.add(&instance.handlers.jvmti, info, given, only, handler)?;
            }
        }
        Ok(samplers)
    }

    fn add(
        &mut self,
        jvmti: &Jvmti,
        info: &HandlerInfo,
        given: Option<Sampling>,
        only: Option<&JThread<'_>>,
        handler: Handler,
    ) -> Result<()> {
        let refuse = |cause| Err(blame(info, Error::msg(cause)));
        let Some(sampling) = info.sampling.or(given) else {
            return refuse("give it `cpu = \"10ms\"` or `wall = \"10ms\"`, or use `subscribe_samples`");
        };
        if let Some(fault) = sampling.fault() {
            return refuse(fault);
        }
        if info.manual {
            return refuse("it cannot be `manual`; subscribe it when it is needed");
        }
        let hold = |thread: &JThread<'_>| match thread.is_null() {
            true => jvmti.with_jni(|env| jvmti.global_ref(&jvmti.current_thread(env)?)),
            false => jvmti.global_ref(thread),
        };
        let state = Mutex::new(State { handler: Some(handler), is_stopping: false, thread: None });
        let (only, changed) = (only.map(hold).transpose()?, Condvar::new());
        let sampler = Arc::new(Sampler { jvmti: jvmti.clone(), sampling, only, state, changed });
        let (waiting, is_scripted) =
            (Arc::clone(&sampler), jvmti.vm_kind() == VmKind::Host && cfg!(feature = "testing"));
        let begin = move |_: &VmLive| timed::begin(&waiting);
        let live = (!is_scripted).then(|| timed::prepare(jvmti).and_then(|()| listen(jvmti, begin)));
        match live.transpose() {
            Ok(live) => {
                let mut all = ALL.lock().ignore_poison();
                all.retain(|other| other.strong_count() > 0);
                all.push(Arc::downgrade(&sampler));
                self.running.push((sampler, live));
            }
            Err(error) if info.optional => {
                let (name, cause) = (info.to_string(), error.to_string());
                self.left_out.push(jvmti.list_as_off(HandlerOff { name, cause }));
            }
            Err(error) => return Err(blame(info, error)),
        }
        Ok(())
    }
}

impl Drop for Samplers {
    fn drop(&mut self) {
        stop(&Vec::from_iter(self.running.iter().map(|(sampler, _)| Arc::clone(sampler))));
    }
}

/// Delivers the environment's last samples, before the handlers of `VmDeath` write their reports.
pub(crate) fn finish(jvmti: &Jvmti) {
    stop(&samplers_of(jvmti));
}

/// Gives a test's sample to the handlers that would get it.
#[cfg(feature = "testing")]
pub(crate) fn post(jvmti: &Jvmti, is_wall: bool, sample: &Sample) {
    let key = |thread: &JThread<'_>| jvmti.thread_key(thread).ok();
    for sampler in samplers_of(jvmti).iter().filter(|sampler| sampler.sampling.is_wall == is_wall) {
        if sampler
            .only
            .as_ref()
            .is_none_or(|only| sample.thread.as_ref().is_some_and(|own| key(own) == key(only)))
        {
            let handler = sampler.state.lock().ignore_poison().handler.clone();
            handler.inspect(|handler| handler(sample.clone()));
        }
    }
}

fn samplers_of(jvmti: &Jvmti) -> Vec<Arc<Sampler>> {
    let all = Vec::from_iter(ALL.lock().ignore_poison().iter().filter_map(Weak::upgrade));
    all.into_iter().filter(|sampler| sampler.jvmti.as_raw() == jvmti.as_raw()).collect()
}

fn stop(samplers: &[Arc<Sampler>]) {
    for sampler in samplers {
        let mut state = sampler.state.lock().ignore_poison();
        state.is_stopping = true;
        let unused = state.thread.is_none().then(|| state.handler.take());
        drop(state);
        sampler.changed.notify_all();
        drop(unused);
    }
    let own = Some(Some(thread::current().id()));
    for sampler in samplers {
        let is_running = |state: &mut State| state.thread.is_some() && state.thread != own;
        drop(sampler.changed.wait_timeout_while(sampler.state.lock().ignore_poison(), PATIENCE, is_running));
    }
}
