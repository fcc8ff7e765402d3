//! The JVM's breakpoints, with their checks. The public functions are in `instrumentation`, which keeps them set.

use std::sync::OnceLock;

use jni::objects::JClass;
use jvmti_classfile::{GETFIELD, PUTFIELD, instruction_starts};

use crate::env::Jvmti;
use crate::env::requests::Request;
use crate::functions::classes::redefinition_lock::Purpose;
use crate::{Error, ErrorCode, MethodId, Result, VmKind};

/// What was found out about one method, which holds until its class is redefined.
#[derive(Default)]
pub(crate) struct Checked {
    /// How often that had happened. `None` until the method has passed, and on a VM that does not count.
    redefinitions: Option<i32>,
    /// Where each instruction starts, and its opcode.
    instructions: Option<Vec<(i64, u8)>>,
}

impl Jvmti {
    /// Has the JVM set one, and records nothing.
    pub(crate) fn install_breakpoint(&self, method: MethodId, location: i64) -> Result<()> {
        self.install_next_breakpoint(method, location, &mut Checked::default())
    }

    /// As `install_breakpoint`, for one of many in the same method.
    pub(crate) fn install_next_breakpoint(
        &self,
        method: MethodId,
        location: i64,
        checked: &mut Checked,
    ) -> Result<()> {
        let held = self.declaring_class(method)?;
        // SAFETY: it is a class.
        let class = unsafe { held.view() };
        let _unchanged = self.lock_redefinition(Purpose::Breakpoint, &[class])?;
        let redefinitions = self.redefinitions(class)?;
        if redefinitions.is_none() || redefinitions != checked.redefinitions {
            self.check_breakable(method)?;
            self.check_old_versions(class, method)?;
            *checked = Checked { redefinitions, instructions: None };
        }
        // ART has dex, and overwrites nothing. The first instruction cannot use a field of an object.
        if location != 0 && self.vm_kind() != VmKind::Art {
            self.check_instruction(method, location, checked)?;
        }
        let was_redefined = redefinitions != Some(0);
        // SAFETY: the class is held, and the claim keeps an instruction at the location.
        unsafe { self.set_counted_breakpoint(method, location, was_redefined) }?;
        if was_redefined { self.keep_recorded(class) } else { Ok(()) }
    }

    pub(crate) fn uninstall_breakpoint(&self, method: MethodId, location: i64) -> Result<()> {
        let held = self.declaring_class(method)?;
        // SAFETY: it is a class.
        let class = unsafe { held.view() };
        let _unchanged = self.lock_redefinition(Purpose::Breakpoint, &[class])?;
        // SAFETY: the id is valid while its class is held, and the JVM refuses a location that has no breakpoint.
        let cleared = unsafe { call!(self, ClearBreakpoint, method.as_raw(), location) };
        self.release_unrecorded(class);
        cleared
    }

    /// Those that the agent has asked for in this class.
    pub(crate) fn requested_breakpoints(&self, class: &JClass<'_>) -> Result<Vec<(MethodId, i64)>> {
        let mut all = Vec::new();
        for request in self.requests().keys() {
            if let Request::Breakpoint(method, location) = *request {
                all.push((method, location));
            }
        }
        self.retain_in_class(&mut all, class, |&(method, _)| method)?;
        Ok(all)
    }

    /// Keeps the items whose method the class declares.
    pub(crate) fn retain_in_class<T>(
        &self,
        items: &mut Vec<T>,
        class: &JClass<'_>,
        method: fn(&T) -> MethodId,
    ) -> Result<()> {
        if !items.is_empty() {
            let name = self.class_name(class)?;
            items.retain(|item| self.method_name(method(item)).is_ok_and(|method| method.class() == name));
        }
        if !items.is_empty() {
            // One that is not prepared has none, and only shares the name.
            let own = self.class_methods(class).unwrap_or_default();
            items.retain(|item| own.contains(&method(item)));
        }
        Ok(())
    }

    /// For the agent's own redefinition of a class, which has removed them.
    pub(crate) fn forget_breakpoints(&self, class: &JClass<'_>) {
        for (method, location) in self.requested_breakpoints(class).unwrap_or_default() {
            self.requests().remove(&Request::Breakpoint(method, location));
        }
    }

    /// Whether any agent, such as a debugger's, has one in a class that is no array. Only HotSpot shows that.
    pub(crate) fn has_any_breakpoint(&self, class: &JClass<'_>) -> Result<Option<bool>> {
        /// Where a `Class` object has the pointer to HotSpot's class, and where that has its list of breakpoints.
        static OFFSETS: OnceLock<Option<(i32, usize)>> = OnceLock::new();

        let find = || {
            Some((self.class_pointer_offset()?, self.vm_field(&[c"InstanceKlass"], c"_breakpoints")?.offset))
        };
        if self.vm_kind() != VmKind::HotSpot || !self.is_modifiable_class(class)? {
            return Ok(None);
        }
        let offsets = OFFSETS.get().copied().unwrap_or_else(find);
        let Some((in_mirror, in_class)) = *OFFSETS.get_or_init(|| offsets) else { return Ok(None) };
        self.with_jni(|env| {
            let class = env.new_local_ref(class)?;
            let address = self.class_pointer(env, &class, in_mirror)?;
            let list = std::ptr::with_exposed_provenance::<usize>(address.wrapping_add(in_class));
            // SAFETY: a modifiable class is an `InstanceKlass`, which stays while its object is held. The JVM changes
            // the pointer only while it has stopped the application, with one aligned store.
            Ok((address != 0).then(|| unsafe { list.read_volatile() } != 0))
        })
    }

    fn check_instruction(&self, method: MethodId, location: i64, checked: &mut Checked) -> Result<()> {
        // By any agent, and a superclass counts too.
        let was_redefined = self.vm_kind() == VmKind::HotSpot && checked.redefinitions != Some(0);
        let all = match &mut checked.instructions {
            Some(all) => all,
            none => {
                let code = self.bytecodes(method)?;
                none.insert(instruction_starts(&code).map(|start| (start as i64, code[start])).collect())
            }
        };
        let fault = match all
            .binary_search_by_key(&location, |&(start, _)| start)
            .ok()
            .map(|index| all[index].1)
        {
            // HotSpot checks only the range, and would overwrite an operand.
            None => format!("no instruction of {} starts at index {location}", self.method_name(method)?),
            // HotSpot replaces these with faster ones once their field is resolved. It keeps one record of what is
            // under a breakpoint for all versions of a method, so a version that has not resolved it would run that.
            Some(GETFIELD | PUTFIELD) if was_redefined => {
                format!(
                    "{} uses a field at index {location}, where it cannot have a breakpoint since its class was redefined",
                    self.method_name(method)?
                )
            }
            Some(_) => return Ok(()),
        };
        Err(Error::with_code(ErrorCode::INVALID_LOCATION, fault))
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
