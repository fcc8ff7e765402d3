//! Breakpoints.

use super::Jvmti;
use super::claims::Purpose;
use crate::classfile::instruction_starts;
use crate::{Error, ErrorCode, MethodId, Result, VmKind};

impl Jvmti {
    /// Asks for a `Breakpoint` event at a bytecode index, where an instruction must start.
    ///
    /// The method must not be native, abstract or obsolete. Redefining its class removes the breakpoint.
    /// While another thread does that, this waits for up to a second, and is then an error.
    pub fn set_breakpoint(&self, method: MethodId, location: i64) -> Result<()> {
        let class = self.declaring_class(method)?;
        // SAFETY: it is a class.
        let _unchanged = self.claim(Purpose::Breakpoint, &[unsafe { class.view() }])?;
        self.check_breakable(method)?;
        // HotSpot checks only the range, and would overwrite an operand. ART has dex, and overwrites nothing.
        if location != 0
            && self.vm_kind() != VmKind::Art
            && !instruction_starts(&self.bytecodes(method)?).any(|start| start as i64 == location)
        {
            let message =
                format!("no instruction of {} starts at index {location}", self.method_name(method)?);
            return Err(Error::with_code(ErrorCode::INVALID_LOCATION, message));
        }
        // SAFETY: the id is valid while its class is held, and the claim keeps an instruction at the location.
        unsafe { call!(self, SetBreakpoint, method.as_raw(), location) }
    }

    /// Removes a breakpoint.
    pub fn clear_breakpoint(&self, method: MethodId, location: i64) -> Result<()> {
        let class = self.declaring_class(method)?;
        // SAFETY: it is a class.
        let _unchanged = self.claim(Purpose::Breakpoint, &[unsafe { class.view() }])?;
        // SAFETY: the id is valid while its class is held, and the JVM refuses a location that has no breakpoint.
        unsafe { call!(self, ClearBreakpoint, method.as_raw(), location) }
    }

    fn check_breakable(&self, method: MethodId) -> Result<()> {
        let (code, kind) = if self.is_method_native(method)? {
            (ErrorCode::NATIVE_METHOD, "native")
        } else if self.method_modifiers(method)?.is_abstract() {
            (ErrorCode::INVALID_LOCATION, "abstract")
        } else if self.is_method_obsolete(method)? {
            // HotSpot would also patch the current version of the method, whose instructions start elsewhere.
            (ErrorCode::INVALID_METHODID, "obsolete")
        } else {
            return Ok(());
        };
        let name = self.method_name(method)?;
        Err(Error::with_code(code, format_args!("{name} is {kind}, so it cannot have a breakpoint")))
    }
}
