//! How an agent comes to be.

use std::any::{TypeId, type_name};
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};

use jvmti_core::__private::IgnorePoison;

use super::components::{self, Component};
use crate::env::components::Origin;
use crate::instrumentation::Methods;
use crate::listener::containers::for_each_tuple;
use crate::listener::plan::IsAgent;
use crate::listener::tree::Tree;
use crate::syntax::options::Reader;
use crate::{Error, EventId, EventMask, Jvmti, Listener, Options, Result};

/// A listener that [`export_agent!`](crate::export_agent) can create.
///
/// A tuple of agents is one too, which loads each as a [component](Load::component).
///
/// Its state is never dropped once it has loaded, because handlers may run until the process ends.
///
/// # Failed loads
///
/// A library that is given twice on the command line is refused. An attach fails if no handler could ever run, as
/// with one for `VmInit` alone. Beside other handlers, that one gets a warning, unless the agent asks
/// [`Load::is_attach`] or has a `VmLive` handler.
///
/// After a failed attach, no event reaches the agent, not even `VmDeath` or `AgentUnload`, and its capabilities are
/// free again. A `Jvmti` that it kept gives errors. The library stays mapped, so its statics and its threads live on.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say how it is created",
    label = "needs `impl Agent for {Self}`",
    note = "write `fn load(vm: &mut Load<'_>) -> Result<Self>` there"
)]
pub trait Agent: Listener {
    /// Creates the agent, at start-up or on attach. No handler runs before this returns.
    ///
    /// To create a field that is an agent type, call `Field::load(vm)`, which makes it a [component](Load::component).
    ///
    /// An error or a panic is printed and fails the load: at start-up the JVM exits, and on attach it goes on.
    fn load(vm: &mut Load<'_>) -> Result<Self>;
}

impl<A: Agent> IsAgent<A> {
    /// Hides `NotAgent`'s.
    pub const YES: bool = true;
}

macro_rules! tuple {
    ($($element:ident $index:tt)*) => {
        impl<$($element: Agent + Send),*> Agent for ($($element,)*) {
            fn load(vm: &mut Load<'_>) -> Result<Self> {
                vm.waiting = vm.waiting.saturating_sub(const { Self::PLAN.agents() });
                let loaded = ($(Loaded::<$element>::default(),)*);
                let outcome = vm.options.read_in_turn(vec![$(vm.reader(&loaded.$index)),*]);
                vm.expect_others();
                outcome.and_then(|()| Ok(($(take(&loaded.$index)?,)*)))
            }
        }
    };
}

for_each_tuple!(tuple);

/// Where an element of a tuple is left: [`Options::finish`] may load it from within the load of an earlier one.
type Loaded<A> = Arc<Mutex<Option<Result<A>>>>;

fn take<A>(loaded: &Loaded<A>) -> Result<A> {
    loaded.lock().ignore_poison().take().unwrap_or_else(|| Err(Error::msg("a component's `load` panicked")))
}

/// The JVM, as an agent sees it while it loads.
pub struct Load<'a> {
    /// Its origin is the component that is loading.
    jvmti: &'a Jvmti,
    options: &'a Options,
    is_attach: bool,
    progress: &'a Arc<Mutex<Progress>>,
    /// Whether a `load` that called this one is an author's, which may read options afterwards.
    is_nested: bool,
    is_in_agent: bool,
    /// How many agent types within this component have not begun to load.
    waiting: usize,
}

/// What the loads of all components have asked for.
#[derive(Default)]
pub(crate) struct Progress {
    pub(crate) components: Vec<Component>,
    /// Whether any has a `load` of its own, which may be all its work.
    pub(crate) has_load: bool,
    /// Whether one has called `is_attach`.
    pub(crate) has_asked_how: bool,
    /// Set by the first skip, so that an agent without any does not link it.
    pub(crate) skip: Option<components::Skip>,
    pub(crate) actions: Vec<Box<dyn FnOnce() -> Result<()> + Send>>,
}

impl fmt::Debug for Load<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Load").field("options", self.options).field("is_attach", &self.is_attach).finish()
    }
}

impl<'a> Load<'a> {
    /// Loads the exported agent.
    pub(crate) fn run<A: Agent>(jvmti: &Jvmti, options: &Options, is_attach: bool) -> Result<(A, Progress)> {
        let (agents, is_agent) = const { (A::PLAN.agents(), A::PLAN.is_agent) };
        let components = vec![Component::new::<A>(0)];
        let progress =
            &Arc::new(Mutex::new(Progress { components, has_load: agents > 0, ..Progress::default() }));
        let waiting = agents - usize::from(is_agent);
        let mut load =
            Load { jvmti, options, is_attach, progress, is_nested: false, is_in_agent: is_agent, waiting };
        load.expect_others();
        let agent = A::load(&mut load)?;
        options.expect_others(false);
        options.finish().map(|()| (agent, std::mem::take(&mut *load.progress())))
    }

    /// What loads an element of a tuple, now or later.
    fn reader<A: Agent + Send>(&self, loaded: &Loaded<A>) -> Reader {
        let (jvmti, progress, loaded) = (self.jvmti.clone(), Arc::clone(self.progress), Arc::clone(loaded));
        let (is_attach, is_nested) = (self.is_attach, self.may_read_later());
        Box::new(move |options| {
            let (jvmti, progress, waiting) = (&jvmti, &progress, const { A::PLAN.agents() });
            let mut load =
                Load { jvmti, options, is_attach, progress, is_nested, is_in_agent: is_nested, waiting };
            load.expect_others();
            let agent = load.component();
            loaded.lock().ignore_poison().insert(agent).as_ref().map(drop).map_err(Error::clone)
        })
    }

    /// Loads another agent type, to be a field of this one. `A::load(vm)` does the same where `A` is the type's name;
    /// `Agent::load(vm)`, or a type parameter's, does not.
    ///
    /// What a component asks of its `Load`, the `manual` handlers that it switches and the capabilities that it gives
    /// up concern only itself. Each type in `export_agent!` is a component too. Load several components of one type
    /// in the order of their fields.
    ///
    /// Any other code that is given this `Load` speaks for its caller. Where an agent type was created in another
    /// way, a request that could be its own or its owner's fails the load.
    ///
    /// | A component's | Concerns |
    /// |---|---|
    /// | [`skip`](Self::skip) and [`select_methods`](Self::select_methods) | Its own handlers |
    /// | `enable_event` and `disable_event` | The `manual` handlers of the listener that calls, or else of the nearest one around it |
    /// | Breakpoints and field watches | Its own handlers and subscriptions. Two can set the same one, and each clears its own. |
    /// | `set_heap_sampling_interval` | The samples that it gets |
    /// | `relinquish_capabilities` | Only what no other component has added or needs |
    /// | [`Options::finish`] | Keys that no component takes. In a field it checks only syntax and flags. |
    ///
    /// A component that has no such handler reaches the components within it, and otherwise the nearest one around
    /// it, or the exported functions. All share one environment, and so its tags, frame pops and local storage.
    pub fn component<A: Agent>(&mut self) -> Result<A> {
        if const { A::PLAN.is_agent } { self.component_with(A::load) } else { A::load(self) }
    }

    /// As [`component`](Self::component), for a listener that another function creates, as in
    /// `vm.component_with(|vm| Timer::new(vm, "sql"))`. It must not be in a container such as a `Box`.
    pub fn component_with<L: Listener>(
        &mut self,
        create: impl FnOnce(&mut Load<'_>) -> Result<L>,
    ) -> Result<L> {
        let (agents, is_agent) = const { (L::PLAN.agents(), L::PLAN.is_agent) };
        let component = self.progress().components.len();
        let jvmti = &self.jvmti.with_origin(Origin::of(component));
        self.progress().components.push(Component::new::<L>(self.jvmti.1.component));
        self.waiting = self.waiting.saturating_sub(agents);
        let (is_nested, waiting) = (self.may_read_later(), agents - usize::from(is_agent));
        let mut load = Load { jvmti, is_nested, is_in_agent: true, waiting, ..*self };
        load.expect_others();
        let listener = create(&mut load);
        self.expect_others();
        let listener = listener?;
        if !Tree::of(&listener).parts.first().is_some_and(|part| part.is(TypeId::of::<L>())) {
            let name = type_name::<L>();
            return Err(Error::msg(format_args!(
                "`{name}` cannot be a component; make one of each listener in it"
            )));
        }
        Ok(listener)
    }

    /// Runs `action` once every component has loaded, no option is unknown and the handlers have their capabilities,
    /// and before any of them runs. An error fails the load.
    ///
    /// A field of another agent type should empty its files here: [`Options::finish`] cannot tell it of a typo.
    pub fn after_load(&mut self, action: impl FnOnce() -> Result<()> + Send + 'static) {
        self.progress().actions.push(Box::new(action));
    }

    /// Whether options may still be read after a component that begins now.
    fn may_read_later(&self) -> bool {
        self.is_in_agent || self.waiting > 0
    }

    fn expect_others(&self) {
        self.options.expect_others(self.is_nested || self.waiting > 0);
    }

    /// The lock is never held over an author's code, or a call to the JVM.
    fn progress(&self) -> MutexGuard<'a, Progress> {
        self.progress.lock().ignore_poison()
    }

    /// The text after `=` in `-agentpath:LIBRARY=OPTIONS`.
    pub fn options(&self) -> &'a Options {
        self.options
    }

    /// The agent's environment. At start-up the JVM has no threads or classes yet, and `with_jni` is an error.
    pub fn jvmti(&self) -> &'a Jvmti {
        self.jvmti
    }

    /// Whether the JVM was already running.
    pub fn is_attach(&self) -> bool {
        self.progress().has_asked_how = true;
        self.is_attach
    }

    /// Gives `methods` to each of this component's handlers for [`MethodEntered`] and its kin that has no pattern of
    /// its own. If it has none, they go to those of the nearest component around it, or to the exported functions.
    ///
    /// A component selects once. For a pattern that changes, use
    /// [`subscribe_methods`](crate::Subscribe::subscribe_methods).
    ///
    /// [`MethodEntered`]: crate::events::MethodEntered
    pub fn select_methods(&mut self, methods: Methods) -> Result<()> {
        let own = &mut self.progress().components[self.jvmti.1.component];
        if let Some(first) = &own.methods {
            let first = first.pattern();
            return Err(Error::msg(format_args!(
                "`{first}` is selected already; create each part with `vm.component()` or in `vm.component_with(..)`, \
                 or use `subscribe_methods` for more"
            )));
        }
        own.methods = Some(methods);
        Ok(())
    }

    /// Leaves out this component's handlers of `event`, so that they take no capability and are never enabled. If its
    /// type has none, that goes for those of the nearest component around it, or for the exported functions.
    pub fn skip(&mut self, event: EventId) {
        let mut progress = self.progress();
        progress.skip = Some(components::skip);
        let own = &mut progress.components[self.jvmti.1.component];
        own.skipped = own.skipped.union(EventMask::of(event));
    }
}
