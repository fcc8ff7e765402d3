//! Taking and giving up capabilities.

use crate::env::Jvmti;
use crate::env::state::EnvState;
use crate::{Capabilities, Error, ErrorCode, Result};

impl Jvmti {
    /// The capabilities that the agent has.
    pub fn capabilities(&self) -> Result<Capabilities> {
        // SAFETY: the only argument is the result.
        unsafe { get!(self, GetCapabilities) }.map(Capabilities::from_raw)
    }

    /// The capabilities that the agent has or could add now.
    pub fn potential_capabilities(&self) -> Result<Capabilities> {
        // SAFETY: the only argument is the result. It starts as zeros, since HotSpot writes only a part.
        unsafe { get!(self, GetPotentialCapabilities) }.map(Capabilities::from_raw)
    }

    /// Takes all of `wanted`, or none. Those that handlers need are taken without asking.
    ///
    /// Many are granted only at start-up, so call this in `Agent::load`.
    pub fn add_capabilities(&self, wanted: Capabilities) -> Result<()> {
        // An old JVM silently accepts some bits that it does not know.
        let missing = wanted.without(self.potential_capabilities()?);
        if !missing.is_empty() {
            let reason = missing.explain_absence(self.version(), self.env_state() != EnvState::Starting);
            return Err(Error::with_code(ErrorCode::NOT_AVAILABLE, reason));
        }
        if wanted.contains(Capabilities::FORCE_EARLY_RETURN) || wanted.contains(Capabilities::POP_FRAME) {
            crate::env::slow_path::follow_execution();
        }
        // SAFETY: the JVM only reads the struct.
        unsafe { call!(self, AddCapabilities, &wanted.as_raw()) }?;
        if wanted.contains(Capabilities::FORCE_EARLY_RETURN) {
            self.prepare_result_keeper();
        }
        Ok(())
    }

    /// Gives up capabilities. Those that the agent does not have are ignored.
    pub fn relinquish_capabilities(&self, unwanted: Capabilities) -> Result<()> {
        // SAFETY: the JVM only reads the struct.
        unsafe { call!(self, RelinquishCapabilities, &unwanted.as_raw()) }
    }

    /// Runs `f`, taking `capability` first if `f` turns out to lack it. This is for those capabilities that cost
    /// the application nothing and that HotSpot grants at any time.
    pub(crate) fn with_free_capability<T>(
        &self,
        capability: Capabilities,
        f: impl Fn() -> Result<T>,
    ) -> Result<T> {
        match f() {
            Err(error) if error.code() == Some(ErrorCode::MUST_POSSESS_CAPABILITY) => {
                self.add_capabilities(capability)?;
                f()
            }
            other => other,
        }
    }
}
