//! Methods.

use std::hash::Hash;
use std::mem::ManuallyDrop;
use std::ops::RangeInclusive;
use std::ptr;

use jni::Env;
use jni::objects::JClass;
use jvmti_core::__private::none_on;

use super::modifiers::Modifiers;
use crate::env::Jvmti;
use crate::env::memory::{Array, Locals, Temporary, Text, get_array};
use crate::env::method_name::MethodName;
use crate::{Capabilities, ErrorCode, MethodId, Result, sys};

/// The place in a method where a source line begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LineStart {
    location: i64,
    line: u32,
}

impl LineStart {
    /// The bytecode index.
    pub fn location(self) -> i64 {
        self.location
    }

    /// The source line.
    pub fn line(self) -> u32 {
        self.line
    }
}

impl Jvmti {
    /// The method's names.
    ///
    /// They are cached: after the first call there is no JVMTI call, lock or allocation. The cache holds up to
    /// 65,536 methods and no Java object, so a method whose class is gone is named until newer ones displace it.
    /// Other VMs than HotSpot and the host may reuse an id, so there each call asks the VM.
    #[inline]
    pub fn method_name(&self, method: MethodId) -> Result<MethodName> {
        match self.0.methods.get(method) {
            Some(name) => Ok(name),
            None => self.resolve_method_name(method),
        }
    }

    #[cold]
    fn resolve_method_name(&self, method: MethodId) -> Result<MethodName> {
        // The reference keeps the class loaded for the other calls.
        let class = self.declaring_class(method)?;
        // SAFETY: it is a class.
        let class_name = self.class_name(unsafe { class.view() })?;
        let [name, descriptor] = self.method_name_and_descriptor(method)?;
        let name = MethodName::new(method, &class_name, &name.to_str(), &descriptor.to_str());
        if self.vm_kind().is_like_hotspot() {
            self.0.methods.insert(&name);
        }
        Ok(name)
    }

    /// Refuses a stale id. Any other stays valid while the result is held.
    pub(crate) fn declaring_class(&self, method: MethodId) -> Result<Temporary<'_>> {
        if !self.vm_kind().is_like_hotspot() {
            return self.find_owner(method);
        }
        let _loader = self.hold_loader(method)?;
        // SAFETY: this VM refuses a stale id.
        unsafe { self.ask_declaring_class(method) }
    }

    /// # Safety
    /// The id is valid, or the VM refuses a stale one.
    pub(crate) unsafe fn ask_declaring_class(&self, method: MethodId) -> Result<Temporary<'_>> {
        // SAFETY: the caller vouches for the id, and the result is a new local reference.
        unsafe {
            get!(self, GetMethodDeclaringClass, method.as_raw()).map(|class| Temporary::new(self, class))
        }
    }

    /// The method is being bound, or the caller holds its class.
    pub(crate) fn method_name_and_descriptor(&self, method: MethodId) -> Result<[Text<'_>; 2]> {
        let (mut name, mut descriptor) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the class is loaded, the generic signature may be left out, and both results are ours.
        unsafe {
            call!(self, GetMethodName, method.as_raw(), &raw mut name, &raw mut descriptor, ptr::null_mut())?;
            Ok([Text::new(self, name), Text::new(self, descriptor)])
        }
    }

    /// The source line of a bytecode index, if the class file records it.
    ///
    /// Lines are not cached, because redefining a class changes them and keeps the ids.
    pub fn line_number(&self, method: MethodId, location: i64) -> Result<Option<u32>> {
        if location < 0 {
            return Ok(None);
        }
        let Some(table) = self.line_table(method)? else { return Ok(None) };
        let entry = table
            .iter()
            .filter(|entry| entry.start_location <= location)
            .max_by_key(|entry| entry.start_location);
        Ok(entry.and_then(|entry| entry.line_number.try_into().ok()))
    }

    /// Where each source line begins, by ascending location. A line may begin in several places.
    ///
    /// It is empty if the method has no bytecode, or the class file records no lines.
    pub fn line_number_table(&self, method: MethodId) -> Result<Vec<LineStart>> {
        let table = self.line_table(method)?;
        let mut lines: Vec<_> = (table.as_deref().unwrap_or_default().iter())
            .map(|entry| LineStart { location: entry.start_location, line: entry.line_number as u32 })
            .collect();
        lines.sort_by_key(|start| start.location);
        Ok(lines)
    }

    fn line_table(&self, method: MethodId) -> Result<Option<Array<'_, sys::jvmtiLineNumberEntry>>> {
        let _loaded = self.declaring_class(method)?;
        // SAFETY: the id is valid while its class is held.
        let table = || unsafe { get_array!(self, GetLineNumberTable, method.as_raw()) };
        let table = none_on(
            ErrorCode::NATIVE_METHOD,
            self.with_free_capability(Capabilities::GET_LINE_NUMBERS, table),
        );
        Ok(none_on(ErrorCode::ABSENT_INFORMATION, table)?.flatten())
    }

    /// The method's bytecode. Constant pool indices in it are those of [`constant_pool`](Self::constant_pool),
    /// and may differ from those of the class file.
    pub fn bytecodes(&self, method: MethodId) -> Result<Vec<u8>> {
        let _loaded = self.declaring_class(method)?;
        // SAFETY: the id is valid while its class is held.
        let code = || unsafe { get_array!(self, GetBytecodes, method.as_raw()) };
        Ok(self.with_free_capability(Capabilities::GET_BYTECODES, code)?.to_vec())
    }

    /// The class that declares the method. It stays loaded for as long as the reference lives.
    pub fn method_declaring_class<'l>(&self, env: &mut Env<'l>, method: MethodId) -> Result<JClass<'l>> {
        let locals = Locals::new(env);
        let class = ManuallyDrop::new(self.declaring_class(method)?);
        // SAFETY: it is a new local reference to a class, and nothing else deletes it.
        unsafe { Ok(locals.one::<JClass<'_>>(class.as_raw())) }
    }

    /// The signature with its type variables, as in `(TT;)TT;`, if it has any generic type.
    pub fn method_generic_signature(&self, method: MethodId) -> Result<Option<String>> {
        let _loaded = self.declaring_class(method)?;
        // SAFETY: the id is valid while its class is held, two results may be left out, and the third is ours.
        unsafe {
            let signature = get!(self, GetMethodName, method.as_raw(), ptr::null_mut(), ptr::null_mut())?;
            Ok(Text::new(self, signature).non_empty())
        }
    }

    /// The first and the last bytecode index, or `None` for a native or abstract method.
    pub fn method_location(&self, method: MethodId) -> Result<Option<RangeInclusive<i64>>> {
        let _loaded = self.declaring_class(method)?;
        let mut first = 0;
        // SAFETY: the id is valid while its class is held.
        let last = unsafe { get!(self, GetMethodLocation, method.as_raw(), &raw mut first) };
        Ok(none_on(ErrorCode::NATIVE_METHOD, last)?.filter(|&last| last >= 0).map(|last| first..=last))
    }

    /// Whether the compiler made the method up, as it does a bridge or the body of a lambda.
    pub fn is_method_synthetic(&self, method: MethodId) -> Result<bool> {
        let _loaded = self.declaring_class(method)?;
        // SAFETY: the id is valid while its class is held.
        let ask = || unsafe { get!(self, IsMethodSynthetic, method.as_raw()) };
        self.with_free_capability(Capabilities::GET_SYNTHETIC_ATTRIBUTE, ask)
    }

    /// The access flags.
    pub fn method_modifiers(&self, method: MethodId) -> Result<Modifiers> {
        let _loaded = self.declaring_class(method)?;
        // SAFETY: the id is valid while its class is held.
        unsafe { get!(self, GetMethodModifiers, method.as_raw()) }.map(Modifiers::new)
    }

    /// The number of local variable slots, arguments included. It is an error for a native method.
    pub fn max_locals(&self, method: MethodId) -> Result<u32> {
        let _loaded = self.declaring_class(method)?;
        // SAFETY: the id is valid while its class is held.
        unsafe { get!(self, GetMaxLocals, method.as_raw()) }.map(|slots: sys::jint| slots as u32)
    }

    /// The number of slots that the arguments take: one for `this`, and two for a `long` or a `double`.
    /// It is an error for a native method.
    pub fn arguments_size(&self, method: MethodId) -> Result<u32> {
        let _loaded = self.declaring_class(method)?;
        // SAFETY: the id is valid while its class is held.
        unsafe { get!(self, GetArgumentsSize, method.as_raw()) }.map(|slots: sys::jint| slots as u32)
    }

    /// Whether the method is native.
    pub fn is_method_native(&self, method: MethodId) -> Result<bool> {
        let _loaded = self.declaring_class(method)?;
        // SAFETY: the id is valid while its class is held.
        unsafe { get!(self, IsMethodNative, method.as_raw()) }
    }

    /// Whether this is the old code of a redefined method. Frames that still run it have an id of their own.
    pub fn is_method_obsolete(&self, method: MethodId) -> Result<bool> {
        let _loaded = self.declaring_class(method)?;
        // SAFETY: the id is valid while its class is held.
        unsafe { get!(self, IsMethodObsolete, method.as_raw()) }
    }
}
