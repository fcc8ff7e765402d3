//! The local variables of a frame.

use jni::objects::{JObject, JThread};
use jni::{Env, JValue, JValueOwned};
use jvmti_classfile::{java_name, split_descriptor, stores};
use jvmti_core::__private::none_on;

use super::assignment::SlotValue;
use super::returns::Trust;
use super::stacks::raw_depth;
use crate::env::Jvmti;
use crate::env::memory::{Locals, Text, get_array};
use crate::{Error, ErrorCode, Frame, MethodId, Result, sys};

/// A local variable or parameter, as the class file records it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LocalVariable {
    name: String,
    descriptor: String,
    generic_signature: Option<String>,
    slot: u16,
    start: i64,
    end: i64,
}

impl LocalVariable {
    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type, as in `Ljava/util/List;`.
    pub fn descriptor(&self) -> &str {
        &self.descriptor
    }

    /// The type as Java names it, as in `java.util.List`.
    pub fn type_name(&self) -> String {
        java_name(&self.descriptor)
    }

    /// The type with its arguments, if it is generic: `Ljava/util/List<TT;>;`.
    pub fn generic_signature(&self) -> Option<&str> {
        self.generic_signature.as_deref()
    }

    /// Its slot in the frame, which other variables may use outside its scope.
    pub fn slot(&self) -> u16 {
        self.slot
    }

    /// The bytecode indices at which it has a value.
    pub fn scope(&self) -> std::ops::Range<i64> {
        self.start..self.end
    }
}

impl Jvmti {
    /// The variables of a method, if the class file records them, as it does after `javac -g`.
    pub fn local_variables(&self, method: MethodId) -> Result<Option<Vec<LocalVariable>>> {
        let _loaded = self.declaring_class(method)?;
        // SAFETY: the id is valid while its class is held.
        let table = unsafe { get_array!(self, GetLocalVariableTable, method.as_raw()) };
        let variable = |entry: &sys::jvmtiLocalVariableEntry| {
            // SAFETY: each string is null or an allocation of its own, and each entry is read once.
            let [name, descriptor, generic] = [entry.name, entry.signature, entry.generic_signature]
                .map(|text| unsafe { Text::new(self, text) }.to_string());
            LocalVariable {
                name,
                descriptor,
                generic_signature: Some(generic).filter(|generic| !generic.is_empty()),
                slot: entry.slot as u16,
                start: entry.start_location,
                end: entry.start_location + i64::from(entry.length),
            }
        };
        Ok(none_on(ErrorCode::ABSENT_INFORMATION, table)?.map(|table| table.iter().map(variable).collect()))
    }

    /// The value in a slot of the frame at `depth`. The thread is the current one, or suspended.
    ///
    /// The slot is that of a [variable](Self::local_variables) in scope. In a method that records no variables, it
    /// is that of a parameter that the method never assigns to.
    pub fn local<'l>(
        &self,
        env: &mut Env<'l>,
        thread: &JThread<'_>,
        depth: usize,
        slot: u16,
    ) -> Result<JValueOwned<'l>> {
        let (_turn, _still) = (self.keep_alive(thread)?, self.keep_still(thread)?);
        let (_, descriptor) = self.typed_slot(thread, depth, slot)?;
        let locals = Locals::new(env);
        let (thread, depth, slot) = (thread.as_raw(), raw_depth(depth), slot.into());
        // SAFETY: the reference is valid, the frame stays, and the slot has the type that is asked for.
        unsafe {
            let int = || -> Result<sys::jint> { get!(self, GetLocalInt, thread, depth, slot) };
            Ok(match descriptor.as_str() {
                "Z" => JValueOwned::Bool(int()? != 0),
                "B" => JValueOwned::Byte(int()? as i8),
                "C" => JValueOwned::Char(int()? as u16),
                "S" => JValueOwned::Short(int()? as i16),
                "I" => JValueOwned::Int(int()?),
                "J" => JValueOwned::Long(get!(self, GetLocalLong, thread, depth, slot)?),
                "F" => JValueOwned::Float(get!(self, GetLocalFloat, thread, depth, slot)?),
                "D" => JValueOwned::Double(get!(self, GetLocalDouble, thread, depth, slot)?),
                _ => JValueOwned::Object(locals.one::<JObject<'_>>(get!(
                    self,
                    GetLocalObject,
                    thread,
                    depth,
                    slot
                )?)),
            })
        }
    }

    /// Changes a slot that [`local`](Self::local) can read, other than `this`.
    ///
    /// The value has the declared type; an `Int` will also do for a `byte`, `char` or `short` that can hold it. To
    /// check an object, the method's class loader is asked for the declared class, and for those that the code takes
    /// the variable for. That can run Java.
    ///
    /// A frame of the JDK's own code is refused, and so is an object of the JDK whose constructor has not run.
    /// So is a frame of a class that has `Unsafe`, and a `long` in one that has a native method that takes a `long`.
    /// So is one that may still run the code from before a redefinition, which HotSpot does not always show.
    pub fn set_local(&self, thread: &JThread<'_>, depth: usize, slot: u16, value: JValue<'_>) -> Result<()> {
        // SAFETY: all is checked.
        unsafe { self.assign(thread, depth, slot, value, Trust::Check) }
    }

    /// As [`set_local`](Self::set_local), also in the JDK's code, and by the declared type alone.
    ///
    /// # Safety
    /// The code can take the value: an index or an address there may go to memory unchecked. The method's
    /// `LocalVariableTable` is true of the code that the frame runs, which may be from before a redefinition.
    pub unsafe fn set_local_unchecked(
        &self,
        thread: &JThread<'_>,
        depth: usize,
        slot: u16,
        value: JValue<'_>,
    ) -> Result<()> {
        // SAFETY: the caller vouches for it.
        unsafe { self.assign(thread, depth, slot, value, Trust::Caller) }
    }

    /// # Safety
    /// With `Trust::Caller`, as for `set_local_unchecked`.
    unsafe fn assign(
        &self,
        thread: &JThread<'_>,
        depth: usize,
        slot: u16,
        value: JValue<'_>,
        trust: Trust,
    ) -> Result<()> {
        let (_turn, _still) = (self.keep_alive(thread)?, self.keep_still(thread)?);
        let (frame, descriptor) = self.typed_slot(thread, depth, slot)?;
        if slot == 0 && self.has_this(frame.method())? {
            return Err(Error::with_code(ErrorCode::INVALID_SLOT, "`this` cannot be changed"));
        }
        let (given, copy) = (value, if trust == Trust::Check { self.hand_over(value)? } else { None });
        let value = self.fit(copy.as_deref().map_or(value, JValue::Object), &descriptor, frame.method())?;
        if trust == Trust::Check {
            let name = self.method_name(frame.method())?;
            let blame = |error: Error| error.context(format_args!("cannot change slot {slot} of {name}"));
            self.check_not_jdk(frame.method()).map_err(blame)?;
            self.check_no_address(given, frame.method()).map_err(blame)?;
            self.check_no_subroutine(frame.method()).map_err(blame)?;
            if let SlotValue::Object(object) = &value {
                // SAFETY: any object is a `JObject`.
                self.check_uses((thread, depth, frame), (slot, &descriptor), unsafe { object.view() })
                    .map_err(blame)?;
            }
            self.check_unchanged(thread, depth, frame).map_err(blame)?;
        }
        let (thread, depth, slot) = (thread.as_raw(), raw_depth(depth), slot.into());
        // SAFETY: the references are valid, the frame stays, and the value has the slot's type.
        unsafe {
            match value {
                SlotValue::Int(value) => call!(self, SetLocalInt, thread, depth, slot, value),
                SlotValue::Long(value) => call!(self, SetLocalLong, thread, depth, slot, value),
                SlotValue::Float(value) => call!(self, SetLocalFloat, thread, depth, slot, value),
                SlotValue::Double(value) => call!(self, SetLocalDouble, thread, depth, slot, value),
                SlotValue::Object(value) => call!(self, SetLocalObject, thread, depth, slot, value.as_raw()),
                SlotValue::Void => {
                    Err(Error::with_code(ErrorCode::TYPE_MISMATCH, "a variable cannot be void"))
                }
            }
        }
    }

    /// `this` in the frame at `depth`, or `None` in a static method. The thread is the current one, or suspended.
    ///
    /// A native frame of a virtual thread is refused.
    pub fn local_instance<'l>(
        &self,
        env: &mut Env<'l>,
        thread: &JThread<'_>,
        depth: usize,
    ) -> Result<Option<JObject<'l>>> {
        let (_turn, _still) = (self.keep_alive(thread)?, self.keep_still(thread)?);
        let frame = self.frame(thread, depth)?;
        if !self.has_this(frame.method())? {
            return Ok(None);
        }
        // From JDK 24 on a thread can leave its carrier in `Object.wait`, and HotSpot looks for that frame on a stack.
        if frame.location() < 0 && self.is_virtual(thread)? {
            return Err(Error::with_code(
                ErrorCode::OPAQUE_FRAME,
                "it is a native frame of a virtual thread",
            ));
        }
        let locals = Locals::new(env);
        // SAFETY: the reference is valid, the frame stays and has a `this`, and the result is null or a new local one.
        unsafe {
            Ok(Some(locals.one::<JObject<'_>>(get!(
                self,
                GetLocalInstance,
                thread.as_raw(),
                raw_depth(depth)
            )?)))
        }
    }

    pub(crate) fn has_this(&self, method: MethodId) -> Result<bool> {
        Ok(!self.method_modifiers(method)?.is_static())
    }

    /// The frame at `depth`, and the descriptor of one of its slots.
    fn typed_slot(&self, thread: &JThread<'_>, depth: usize, slot: u16) -> Result<(Frame, String)> {
        loop {
            let frame = self.frame(thread, depth)?;
            let descriptor = self.slot_type(frame, slot);
            // A redefinition meanwhile gave the id to new code with other variables, and the frame another id.
            if self.frame(thread, depth)? == frame {
                return Ok((frame, descriptor?));
            }
        }
    }

    /// The descriptor of what a slot holds. Without a table, old HotSpot would believe any type.
    fn slot_type(&self, frame: Frame, slot: u16) -> Result<String> {
        let (method, location) = (frame.method(), frame.location());
        let name = self.method_name(method)?;
        if location < 0 {
            return Err(Error::with_code(ErrorCode::OPAQUE_FRAME, format_args!("{name} is native")));
        }
        let refuse = |reason| {
            Error::with_code(ErrorCode::INVALID_SLOT, format_args!("slot {slot} of {name} {reason}"))
        };
        if let Some(variables) = self.local_variables(method)? {
            let mut found =
                variables.into_iter().filter(|found| found.slot == slot && found.scope().contains(&location));
            let first = found.next().ok_or_else(|| refuse("has no variable in scope"))?;
            if found.any(|other| other.descriptor != first.descriptor) {
                return Err(refuse("is recorded with two types"));
            }
            return Ok(first.descriptor);
        }
        self.unchanged_parameter(method, slot)?.ok_or_else(|| {
            refuse(
                "has no known type: it is not an unchanged parameter, and the class was compiled without -g",
            )
        })
    }

    /// The descriptor of the parameter in `slot`, if the method never assigns to it.
    pub(crate) fn unchanged_parameter(&self, method: MethodId, slot: u16) -> Result<Option<String>> {
        let Some(parameter) = self.parameter_in(method, slot)? else { return Ok(None) };
        let (start, code) = (usize::from(slot), self.bytecodes(method)?);
        let end = start + width(&parameter);
        Ok((!stores(&code).any(|(slots, _)| slots.start < end && start < slots.end)).then_some(parameter))
    }

    /// The descriptor of the parameter that `slot` starts with.
    pub(super) fn parameter_in(&self, method: MethodId, slot: u16) -> Result<Option<String>> {
        let this = self.has_this(method)?.then_some("Ljava/lang/Object;");
        let (name, mut next) = (self.method_name(method)?, 0);
        let found = this.into_iter().chain(split_descriptor(name.descriptor()).0).find(|parameter| {
            let start = next;
            next += width(parameter);
            start == usize::from(slot)
        });
        Ok(found.map(str::to_owned))
    }
}

/// How many slots a value of this type takes.
pub(super) fn width(descriptor: &str) -> usize {
    if matches!(descriptor, "J" | "D") { 2 } else { 1 }
}
