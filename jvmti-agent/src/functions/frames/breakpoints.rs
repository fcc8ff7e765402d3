//! Breakpoints.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, OnceLock};

use jni::objects::JClass;
use jni::{JValue, jni_sig, jni_str};
use jvmti_classfile::{GETFIELD, PUTFIELD, instruction_starts};
use jvmti_core::__private::IgnorePoison;

use crate::env::Jvmti;
use crate::env::detaching::Request;
use crate::env::memory::Temporary;
use crate::env::vm_structs::read;
use crate::functions::classes::redefinition_lock::Purpose;
use crate::{Error, ErrorCode, MethodId, Result, VmKind};

/// Those that the agent has set itself. The lock is never held over a call to the JVM.
#[derive(Default)]
struct OwnBreakpoints(Mutex<HashSet<(MethodId, i64)>>);

impl Jvmti {
    /// Asks for a `Breakpoint` event at a bytecode index, where an instruction must start.
    ///
    /// The method must not be native, abstract or obsolete. Redefining its class removes the breakpoint, so
    /// instrumentation leaves that class alone. While another thread redefines it, this waits for up to a second, and
    /// is then an error.
    ///
    /// On HotSpot, a `getfield` or `putfield` is refused once the class or a superclass has been redefined.
    pub fn set_breakpoint(&self, method: MethodId, location: i64) -> Result<()> {
        self.set_unlisted_breakpoint(method, location)?;
        self.own_breakpoints()?.insert((method, location));
        Ok(())
    }

    /// For a caller that sets it again after a redefinition.
    pub(crate) fn set_unlisted_breakpoint(&self, method: MethodId, location: i64) -> Result<()> {
        let _change = self.begin_change()?;
        let class = self.declaring_class(method)?;
        // SAFETY: it is a class.
        let _unchanged = self.lock_redefinition(Purpose::Breakpoint, &[unsafe { class.view() }])?;
        self.check_breakable(method)?;
        // SAFETY: it is a class.
        self.check_old_versions(unsafe { class.view() }, method)?;
        // ART has dex, and overwrites nothing. The first instruction cannot use a field of an object.
        if location != 0 && self.vm_kind() != VmKind::Art {
            self.check_instruction(&class, method, location)?;
        }
        // SAFETY: the id is valid while its class is held, and the claim keeps an instruction at the location.
        unsafe { call!(self, SetBreakpoint, method.as_raw(), location) }?;
        self.requests().insert(Request::Breakpoint(method, location));
        Ok(())
    }

    /// Removes a breakpoint.
    pub fn clear_breakpoint(&self, method: MethodId, location: i64) -> Result<()> {
        self.own_breakpoints()?.remove(&(method, location));
        self.requests().remove(&Request::Breakpoint(method, location));
        let class = self.declaring_class(method)?;
        // SAFETY: it is a class.
        let _unchanged = self.lock_redefinition(Purpose::Breakpoint, &[unsafe { class.view() }])?;
        // SAFETY: the id is valid while its class is held, and the JVM refuses a location that has no breakpoint.
        unsafe { call!(self, ClearBreakpoint, method.as_raw(), location) }
    }

    fn own_breakpoints(&self) -> Result<MutexGuard<'_, HashSet<(MethodId, i64)>>> {
        let OwnBreakpoints(all) = self.local_storage().or_else(|_| {
            // Another thread may come first.
            let _ = self.set_local_storage(OwnBreakpoints::default());
            self.local_storage()
        })?;
        Ok(all.lock().ignore_poison())
    }

    /// Whether `set_breakpoint` has set one in a class of this name, and `clear_breakpoint` has not removed it.
    pub(crate) fn has_own_breakpoint(&self, class: &JClass<'_>) -> Result<bool> {
        let methods: HashSet<_> = self.own_breakpoints()?.iter().map(|&(method, _)| method).collect();
        let name = self.class_name(class)?;
        Ok(methods
            .into_iter()
            .any(|method| self.method_name(method).is_ok_and(|method| method.class() == name)))
    }

    /// Whether any agent, such as a debugger's, has one in a class that is no array. Only HotSpot shows that.
    pub(crate) fn has_any_breakpoint(&self, class: &JClass<'_>) -> Result<Option<bool>> {
        /// Where a `Class` object has the pointer to HotSpot's class, and where that has its list of breakpoints.
        static OFFSETS: OnceLock<Option<(i32, usize)>> = OnceLock::new();

        let find = || {
            let in_mirror = self.vm_field(&[c"java_lang_Class"], c"_klass_offset")?.address;
            let in_class = self.vm_field(&[c"InstanceKlass"], c"_breakpoints")?.offset;
            // SAFETY: it is a static `int`, which is set before any class is loaded.
            (!in_mirror.is_null()).then(|| (unsafe { read(in_mirror, 0) }, in_class))
        };
        if self.vm_kind() != VmKind::HotSpot || !self.is_modifiable_class(class)? {
            return Ok(None);
        }
        let offsets = OFFSETS.get().copied().unwrap_or_else(find);
        let Some((in_mirror, in_class)) = *OFFSETS.get_or_init(|| offsets) else { return Ok(None) };
        self.with_jni(|env| {
            let class = env.new_local_ref(class)?;
            let (owner, signature) = match self.version().jdk() {
                ..=8 => (jni_str!("sun/misc/Unsafe"), jni_sig!("Lsun/misc/Unsafe;")),
                _ => (jni_str!("jdk/internal/misc/Unsafe"), jni_sig!("Ljdk/internal/misc/Unsafe;")),
            };
            let reader = env.get_static_field(owner, jni_str!("theUnsafe"), signature)?.l()?;
            let place = [JValue::Object(&class), JValue::Long(in_mirror.into())];
            let address = if size_of::<usize>() == 8 {
                env.call_method(&reader, jni_str!("getLong"), jni_sig!("(Ljava/lang/Object;J)J"), &place)?
                    .j()? as usize
            } else {
                env.call_method(&reader, jni_str!("getInt"), jni_sig!("(Ljava/lang/Object;J)I"), &place)?
                    .i()? as usize
            };
            let list = std::ptr::with_exposed_provenance::<usize>(address.wrapping_add(in_class));
            // SAFETY: a modifiable class is an `InstanceKlass`, which stays while its object is held. The JVM changes
            // the pointer only while it has stopped the application, with one aligned store.
            Ok((address != 0).then(|| unsafe { list.read_volatile() } != 0))
        })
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
        // SAFETY: it is a class.
        Ok(self.vm_kind() == VmKind::HotSpot && self.redefinitions(unsafe { class.view() })? != Some(0))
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
