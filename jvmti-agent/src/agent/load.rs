//! How an agent comes to be.

use jvmti_core::EventMask;

use crate::instrumentation::Methods;
use crate::{Error, EventId, Jvmti, Listener, Options, Result};

/// A listener that [`export_agent!`](crate::export_agent) can create.
///
/// Its state is never dropped once it has loaded, because handlers may run until the process ends.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say how it is created",
    label = "needs `impl Agent for {Self}`",
    note = "write `fn load(vm: &mut Load<'_>) -> Result<Self>` there"
)]
pub trait Agent: Listener {
    /// Creates the agent, at start-up or on attach. No handler runs before this returns.
    ///
    /// An error or a panic is printed and fails the load: at start-up the JVM exits, and on attach it goes on.
    fn load(vm: &mut Load<'_>) -> Result<Self>;
}

/// The JVM, as an agent sees it while it loads.
#[derive(Debug)]
pub struct Load<'a> {
    jvmti: &'a Jvmti,
    options: &'a Options,
    is_attach: bool,
    pub(crate) skipped: EventMask,
    pub(crate) methods: Option<Methods>,
}

impl<'a> Load<'a> {
    pub(crate) fn new(jvmti: &'a Jvmti, options: &'a Options, is_attach: bool) -> Self {
        Self { jvmti, options, is_attach, skipped: EventMask::NONE, methods: None }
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
        self.is_attach
    }

    /// Gives `methods` to each exported handler for [`MethodEntered`] and its kin that has no pattern of its own.
    ///
    /// A library selects once. For more patterns, or one that changes, use
    /// [`subscribe_methods`](crate::Subscribe::subscribe_methods).
    ///
    /// [`MethodEntered`]: crate::events::MethodEntered
    pub fn select_methods(&mut self, methods: Methods) -> Result<()> {
        if let Some(first) = &self.methods {
            let first = first.pattern();
            return Err(Error::msg(format_args!(
                "`{first}` is selected already; use `subscribe_methods` for more"
            )));
        }
        self.methods = Some(methods);
        Ok(())
    }

    /// Leaves out every handler of `event`, so that it takes no capability and is never enabled.
    pub fn skip(&mut self, event: EventId) {
        self.skipped = self.skipped.union(EventMask::of(event));
    }
}
