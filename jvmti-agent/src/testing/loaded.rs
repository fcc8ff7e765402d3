//! An agent type in a test, through the same installation and callbacks as in a JVM.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Mutex;

use super::{TestVm, Thread, lock};
use crate::agent::detach;
use crate::agent::install::install;
use crate::agent::trampolines::Locate;
use crate::env::detaching::Stage;
use crate::host::{EnvironmentId, Target, ThreadId};
use crate::listener::instance::Instance;
use crate::{Agent, Capabilities, Error, EventId, Jvmti, Phase, Result, sys};

/// An agent in a [`TestVm`]. It derefs to the agent's state.
pub struct Loaded<'vm, A: 'static> {
    vm: &'vm TestVm,
    instance: &'static Instance<A>,
    environment: EnvironmentId,
}

impl TestVm {
    /// Loads an agent as `-agentpath` does, before [`start`](Self::start). Each load makes a new `A`, with an
    /// environment of its own. For the list in `export_agent!(A, b)`, load the tuple `(A, b)`.
    pub fn load<A: Agent + Send + Sync>(&self, options: &str) -> Result<Loaded<'_, A>> {
        if self.phase() != Phase::ONLOAD {
            return Err(Error::msg("the VM has started: call `load` before the first event, or `attach`"));
        }
        self.install(options, false)
    }

    /// Attaches an agent to the VM, which is started first if need be. As on HotSpot, some capabilities are
    /// refused by then.
    pub fn attach<A: Agent + Send + Sync>(&self, options: &str) -> Result<Loaded<'_, A>> {
        if matches!(self.phase(), Phase::ONLOAD | Phase::PRIMORDIAL) {
            self.start();
        }
        self.expect_live()?;
        self.install(options, true)
    }

    fn expect_live(&self) -> Result<()> {
        match self.phase() {
            Phase::LIVE => Ok(()),
            phase => Err(Error::msg(format_args!("nothing can attach in the {phase} phase"))),
        }
    }

    fn install<A: Agent + Send + Sync>(&self, options: &str, is_attach: bool) -> Result<Loaded<'_, A>> {
        let before = self.host.environments();
        let instance = self.act(|| {
            // SAFETY: the host is never dropped, and the caller has seen that its phase is the one for `is_attach`.
            let instance =
                unsafe { install::<ByEnvironment<A>>(self.host.java_vm(), options.as_bytes(), is_attach) }?;
            self.agents.borrow_mut().push(instance);
            Result::<_>::Ok(instance)
        })?;
        let environment = self.host.environments().into_iter().find(|id| !before.contains(id));
        let environment =
            environment.ok_or_else(|| Error::msg("the agent has disposed of its environment"))?;
        Ok(Loaded { vm: self, instance, environment })
    }
}

impl<A: Agent> Loaded<'_, A> {
    /// Attaches the agent again, which is a [`Reattach`](crate::events::Reattach).
    pub fn reattach(&self, options: &str) -> Result<()> {
        self.vm.expect_live()?;
        self.vm.act(|| self.instance.reattach(options.as_bytes()))
    }

    /// Detaches the agent, as `cargo jvmti detach` does.
    pub fn detach(&self) -> Result<()> {
        self.vm.expect_live()?;
        self.jvmti().reach_stage(Stage::Wanted);
        self.vm.act(|| detach::finish(self.jvmti()))
    }

    /// The agent's environment. Outside an event, the test's thread is the main one.
    pub fn jvmti(&self) -> &Jvmti {
        &self.instance.handlers.jvmti
    }

    /// The capabilities that the agent holds.
    pub fn capabilities(&self) -> Capabilities {
        self.vm.host.events().capabilities(self.environment).unwrap_or(Capabilities::NONE)
    }

    /// Whether the agent has turned `event` on in the VM for all threads.
    pub fn is_enabled(&self, event: EventId) -> bool {
        self.has(event, Target::Global)
    }

    /// Whether the agent has turned `event` on in the VM for this thread, alone or with all others.
    #[track_caller]
    pub fn is_enabled_for(&self, event: EventId, thread: Thread) -> bool {
        self.has(event, Target::Thread(ThreadId(self.vm.own(thread).addr() as u64))) || self.is_enabled(event)
    }

    fn has(&self, event: EventId, target: Target) -> bool {
        self.vm.host.events().mask(self.environment, target).is_ok_and(|mask| mask.contains(event))
    }
}

impl<A> Deref for Loaded<'_, A> {
    type Target = A;

    fn deref(&self) -> &A {
        &self.instance.agent
    }
}

impl<A> fmt::Debug for Loaded<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Loaded<{}>", std::any::type_name::<A>())
    }
}

/// An instance of any agent type.
pub(super) trait AnyAgent {
    fn jvmti(&self) -> &Jvmti;
    fn unload(&self);
}

impl<A: Agent> AnyAgent for Instance<A> {
    fn jvmti(&self) -> &Jvmti {
        &self.handlers.jvmti
    }

    fn unload(&self) {
        Instance::unload(self);
    }
}

/// By the address of the environment, which is never used twice.
static INSTANCES: Mutex<BTreeMap<usize, &'static (dyn Any + Send + Sync)>> = Mutex::new(BTreeMap::new());

struct ByEnvironment<A>(PhantomData<A>);

impl<A: Agent + Send + Sync> Locate for ByEnvironment<A> {
    type Agent = A;

    fn publish(instance: &'static Instance<A>) {
        lock(&INSTANCES).insert(instance.handlers.jvmti.as_raw().addr(), instance);
    }

    unsafe fn instance(env: *mut sys::jvmtiEnv) -> &'static Instance<A> {
        let instance = lock(&INSTANCES)[&env.addr()];
        instance.downcast_ref().expect("an environment has only the callbacks of its own agent")
    }
}
