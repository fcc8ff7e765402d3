//! Whether the code of a frame can take a change. HotSpot checks none of this.

use jni::JValue;
use jni::objects::{JObject, JThread};
use jvmti_classfile::{Body, Operands, has_subroutine, java_name, split_descriptor, stores, takes_lock};

use super::assignment::SlotValue;
use super::stacks::raw_depth;
use super::variables::width;
use crate::env::Jvmti;
use crate::env::memory::Temporary;
use crate::functions::classes::old_versions::UNKNOWN_CODE;
use crate::{Error, ErrorCode, Frame, MethodId, Result, VmKind};

fn opaque(reason: impl std::fmt::Display) -> Error {
    Error::with_code(ErrorCode::OPAQUE_FRAME, reason)
}

impl Jvmti {
    pub(crate) fn is_jdk_method(&self, method: MethodId) -> Result<bool> {
        let class = self.declaring_class(method)?;
        // SAFETY: it is a class.
        self.is_jdk_class(unsafe { class.view() })
    }

    /// The JVM trusts the JDK's code with raw memory, and with fields that it reads itself.
    pub(crate) fn check_not_jdk(&self, method: MethodId) -> Result<()> {
        if self.is_jdk_method(method)? {
            return Err(opaque("it is the JDK's own code, which only the `_unchecked` functions change"));
        }
        Ok(())
    }

    /// Refuses to skip a constructor of the JDK's, or with `None` for a location, to run one twice.
    pub(crate) fn check_construction(&self, method: MethodId, location: Option<i64>) -> Result<()> {
        if self.method_name(method)?.name() != "<init>" {
            return Ok(());
        }
        let mut lineage = Vec::new();
        let mut class = self.declaring_class(method)?;
        let ancestor = loop {
            // SAFETY: it is a class.
            let view = unsafe { class.view() };
            let signature = self.class_signature(view)?;
            lineage.push(signature.clone());
            match self.parent_class(view)? {
                Some(parent) if !self.is_jdk_class(view)? => class = parent,
                Some(_) if signature != "Ljava/lang/Record;" => break java_name(&signature),
                _ => return Ok(()),
            }
        };
        let Some(location) = location else {
            return Err(opaque(format_args!("the constructor of {ancestor} could run twice")));
        };
        let ahead = self.with_body(method, |body| body.outlook(location.try_into().ok()?, 0))?.constructors;
        if lineage.iter().take(2).any(|class| ahead.contains(class.as_bytes())) {
            return Err(opaque(format_args!(
                "the constructor of {ancestor} may not have run; return after the call of `super`"
            )));
        }
        Ok(())
    }

    /// HotSpot puts a forced result at the bottom of the operand stack. A collection during the method's exit reads
    /// that stack as the current instruction would have left it, and at a call looks for arguments at its top.
    ///
    /// Says whether the result is an object that such a collection would miss.
    pub(crate) fn check_result(&self, frame: Frame, value: &SlotValue<'_>) -> Result<bool> {
        let (slots, is_object) = match value {
            SlotValue::Void => return Ok(false),
            SlotValue::Int(_) | SlotValue::Float(_) => (1, false),
            SlotValue::Long(_) | SlotValue::Double(_) => (2, false),
            SlotValue::Object(object) => (0, !object.as_raw().is_null()),
        };
        let Operands { references, is_call } = match frame.location() {
            0 => return Ok(is_object),
            location => self.with_body(frame.method(), |body| body.operands(location.try_into().ok()?))?,
        };
        if references.iter().take(if is_call { usize::MAX } else { slots }).any(|&found| found) {
            return Err(opaque(format_args!(
                "at index {} the operand stack holds a reference where the value would go; return at the start \
                of a statement, or at a return instruction",
                frame.location()
            )));
        }
        Ok(is_object && references.first() != Some(&true))
    }

    /// A popped frame's parameter slots become the arguments of the repeated call, whatever they hold by then.
    pub(crate) fn check_parameters(&self, thread: &JThread<'_>, method: MethodId) -> Result<()> {
        let (name, code) = (self.method_name(method)?, self.bytecodes(method)?);
        let this = self.has_this(method)?.then_some("this");
        let mut next = 0;
        for parameter in this.into_iter().chain(split_descriptor(name.descriptor()).0) {
            let slot = next;
            next += width(parameter);
            let kind = match parameter.as_bytes()[0] {
                b'Z' | b'B' | b'C' | b'S' => b'I',
                b'[' => b'L',
                other => other,
            };
            let reused = || opaque(format_args!("it uses the slot of a parameter, {slot}, for another type"));
            let mut written =
                stores(&code).filter(|(slots, _)| slots.start < next && slot < slots.end).peekable();
            if written.peek().is_none() {
                continue;
            } else if written.any(|(slots, stored)| (slots.start, stored) != (slot, kind)) {
                return Err(reused());
            } else if kind == b'L' {
                self.check_no_subroutine(method)?;
                let held = self.object_in_slot(thread, 0, slot as u16)?;
                // SAFETY: any object is a `JObject`.
                self.fit(JValue::Object(unsafe { held.view() }), parameter, method).map_err(|_| reused())?;
            }
        }
        Ok(())
    }

    /// HotSpot takes a return address for an `int`, or for null.
    pub(crate) fn check_no_subroutine(&self, method: MethodId) -> Result<()> {
        if self.vm_kind() != VmKind::Art && has_subroutine(&self.bytecodes(method)?) {
            return Err(opaque("it has a subroutine, whose return address may be in the slot"));
        }
        Ok(())
    }

    /// No collection sees a popped frame's arguments until the call is repeated, so no pause may come meanwhile.
    pub(crate) fn check_arguments_stay(&self, method: MethodId) -> Result<()> {
        let name = self.method_name(method)?;
        let has_reference = self.has_this(method)?
            || split_descriptor(name.descriptor())
                .0
                .into_iter()
                .any(|parameter| parameter.starts_with(['L', '[']));
        if !has_reference || self.vm_kind() != VmKind::HotSpot {
            return Ok(());
        }
        if self.version().jdk() < 17
            && (self.method_modifiers(method)?.is_synchronized() || takes_lock(&self.bytecodes(method)?))
        {
            return Err(opaque("a collection could lose its arguments while it gives up its lock"));
        }
        if self.eliminates_allocations() {
            return Err(opaque(
                "a collection could lose its arguments; take can_pop_frame at start-up or run with \
                -XX:-EliminateAllocations, and use neither JVMCI nor the Vector API",
            ));
        }
        Ok(())
    }

    /// Nothing verifies a `LocalVariableTable`, so an object must also fit all that the code goes on to do with it.
    pub(crate) fn check_uses(
        &self,
        (thread, depth, frame): (&JThread<'_>, usize, Frame),
        (slot, declared): (u16, &str),
        object: &JObject<'_>,
    ) -> Result<()> {
        let method = frame.method();
        if object.is_null() {
            return Ok(());
        }
        // It becomes the argument if the frame is popped.
        if let Some(parameter) = self.unchanged_parameter(method, slot)? {
            return if parameter == declared {
                Ok(())
            } else {
                self.fit(JValue::Object(object), &parameter, method).map(drop)
            };
        }
        // Any agent may have asked for that already, and the frame stays until its thread is resumed.
        if depth == 0
            && !self.is_current_thread(thread)?
            && let Some(parameter) =
                self.parameter_in(method, slot)?.filter(|it| it.len() > 1 && it != declared)
        {
            self.fit(JValue::Object(object), &parameter, method)?;
        }
        let follow = |body: &Body<'_>| body.outlook(frame.location().try_into().ok()?, slot.into());
        for taken_for in self.with_body(method, follow)?.uses {
            let taken_for = String::from_utf8_lossy(&taken_for);
            if taken_for == declared || self.passes_for(object, &taken_for, method)? {
                continue;
            }
            // Verified code cannot reach a use that the present object fails: that is another variable's.
            let present = self.object_in_slot(thread, depth, slot)?;
            // SAFETY: any object is a `JObject`.
            let present = unsafe { present.view::<JObject<'_>>() };
            if present.is_null() || self.passes_for(present, &taken_for, method)? {
                let name = self.object_class_name(object)?;
                let wanted =
                    if taken_for.ends_with('[') { "an array".to_owned() } else { java_name(&taken_for) };
                let message =
                    format!("a {name} does not fit {wanted}, which the code takes the variable for");
                return Err(Error::with_code(ErrorCode::TYPE_MISMATCH, message));
            }
        }
        Ok(())
    }

    /// Call this after the other checks. A redefinition during them gives the frame's method id to other code, and
    /// the frame another id.
    pub(crate) fn check_unchanged(&self, thread: &JThread<'_>, depth: usize, frame: Frame) -> Result<()> {
        if self.frame(thread, depth)? != frame {
            return Err(opaque("its class was redefined during the call"));
        } else if self.may_run_old_version(frame.method())? {
            return Err(opaque(UNKNOWN_CODE));
        }
        Ok(())
    }

    /// `taken_for` is one of an outlook's uses.
    fn passes_for(&self, object: &JObject<'_>, taken_for: &str, method: MethodId) -> Result<bool> {
        if taken_for.ends_with(';') {
            return self.is_instance_for(object, taken_for, method);
        }
        let class = self.class_of(object)?;
        // SAFETY: it is a class.
        let signature = self.class_signature(unsafe { class.view() })?;
        Ok(signature.replace("[Z", "[B").starts_with(&taken_for.replace("[Z", "[B")))
    }

    fn object_in_slot(&self, thread: &JThread<'_>, depth: usize, slot: u16) -> Result<Temporary<'_>> {
        // SAFETY: the caller keeps the frame still. HotSpot goes by its own map of the frame, and gives null or an
        // error for a slot without a reference. Otherwise the result is a new local one.
        unsafe {
            let object = get!(self, GetLocalObject, thread.as_raw(), raw_depth(depth), slot.into())?;
            Ok(Temporary::new(self, object))
        }
    }

    fn with_body<T>(&self, method: MethodId, ask: impl FnOnce(&Body<'_>) -> Option<T>) -> Result<T> {
        let unknown = || opaque("its code cannot be followed: it has a subroutine, or was redefined");
        let (class, name) = (self.declaring_class(method)?, self.method_name(method)?);
        let code = self.bytecodes(method)?;
        // SAFETY: it is a class.
        let pool = self.constant_pool(unsafe { class.view() })?.ok_or_else(unknown)?;
        let handlers = self
            .exception_table(method, code.len())
            .into_iter()
            .flatten()
            .map(|handler| handler.start)
            .collect();
        // A redefinition gives the class another pool.
        if self.is_method_obsolete(method)? || self.bytecodes(method)? != code {
            return Err(unknown());
        }
        let pool = pool.with_count();
        let body = Body::new(&code, &pool, split_descriptor(name.descriptor()).1.as_bytes());
        body.and_then(|body| ask(&body.with_handlers(handlers))).ok_or_else(unknown)
    }
}
