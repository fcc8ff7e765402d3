//! Breakpoints.

use jvmti_classfile::{GETFIELD, PUTFIELD, instruction_starts};

use crate::env::Jvmti;
use crate::env::memory::Temporary;
use crate::functions::classes::redefinition_lock::Purpose;
use crate::{Error, ErrorCode, MethodId, Result, VmKind};

impl Jvmti {
    /// Asks for a `Breakpoint` event at a bytecode index, where an instruction must start.
    ///
    /// The method must not be native, abstract or obsolete. Redefining its class removes the breakpoint.
    /// While another thread does that, this waits for up to a second, and is then an error.
    ///
    /// On HotSpot, a `getfield` or `putfield` is refused once the class or a superclass has been redefined.
    pub fn set_breakpoint(&self, method: MethodId, location: i64) -> Result<()> {
        let class = self.declaring_class(method)?;
        // SAFETY: it is a class.
        let _unchanged = self.lock_redefinition(Purpose::Breakpoint, &[unsafe { class.view() }])?;
        self.check_breakable(method)?;
        // ART has dex, and overwrites nothing. The first instruction cannot use a field of an object.
        if location != 0 && self.vm_kind() != VmKind::Art {
            self.check_instruction(&class, method, location)?;
        }
        // SAFETY: the id is valid while its class is held, and the claim keeps an instruction at the location.
        unsafe { call!(self, SetBreakpoint, method.as_raw(), location) }
    }

    /// Removes a breakpoint.
    pub fn clear_breakpoint(&self, method: MethodId, location: i64) -> Result<()> {
        let class = self.declaring_class(method)?;
        // SAFETY: it is a class.
        let _unchanged = self.lock_redefinition(Purpose::Breakpoint, &[unsafe { class.view() }])?;
        // SAFETY: the id is valid while its class is held, and the JVM refuses a location that has no breakpoint.
        unsafe { call!(self, ClearBreakpoint, method.as_raw(), location) }
    }

    fn check_instruction(&self, class: &Temporary<'_>, method: MethodId, location: i64) -> Result<()> {
        let code = self.bytecodes(method)?;
        let fault = match instruction_starts(&code).find(|&start| start as i64 == location) {
            // HotSpot checks only the range, and would overwrite an operand.
            None => format!("no instruction of {} starts at index {location}", self.method_name(method)?),
            // HotSpot replaces these with faster ones once their field is resolved. It keeps one record of what is
            // under a breakpoint for all versions of a method, so a version that has not resolved it would run that.
            Some(start) if matches!(code[start], GETFIELD | PUTFIELD) && self.was_redefined(class)? => {
                format!(
                    "{} uses a field at index {location}, where it cannot have a breakpoint since its class was redefined",
                    self.method_name(method)?
                )
            }
            Some(_) => return Ok(()),
        };
        Err(Error::with_code(ErrorCode::INVALID_LOCATION, fault))
    }

    /// Whether any agent has redefined or retransformed the class or a superclass, on HotSpot.
    fn was_redefined(&self, class: &Temporary<'_>) -> Result<bool> {
        if self.vm_kind() != VmKind::HotSpot {
            return Ok(false);
        }
        // SAFETY: the class is held, and its field is read as the `int` that it is.
        self.with_quiet_jni(|jni| unsafe {
            let mirror = Temporary::new(self, raw_jni!(jni, GetObjectClass, class.as_raw()));
            let count =
                raw_jni!(jni, GetFieldID, mirror.as_raw(), c"classRedefinedCount".as_ptr(), c"I".as_ptr());
            count.is_null() || raw_jni!(jni, GetIntField, class.as_raw(), count) != 0
        })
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
