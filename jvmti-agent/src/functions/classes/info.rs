//! Classes.

use std::ptr;

use jni::objects::{JClass, JClassLoader, JObject};
use jni::{Env, jni_sig, jni_str};
use jvmti_core::__private::none_on;

use super::modifiers::Modifiers;
use crate::env::Jvmti;
use crate::env::memory::{Locals, Temporary, Text, get_array};
use crate::{Capabilities, Error, ErrorCode, MethodId, Result, VmKind, sys};

/// How far a class has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClassStatus(sys::jint);

impl ClassStatus {
    /// Whether its bytecode has passed verification, or needs none.
    pub fn is_verified(self) -> bool {
        self.0 & sys::JVMTI_CLASS_STATUS_VERIFIED != 0
    }

    /// Whether its methods and fields can be asked for.
    pub fn is_prepared(self) -> bool {
        self.0 & sys::JVMTI_CLASS_STATUS_PREPARED != 0
    }

    /// Whether its static initializer has finished.
    pub fn is_initialized(self) -> bool {
        self.0 & sys::JVMTI_CLASS_STATUS_INITIALIZED != 0
    }

    /// Whether its initialization failed, which makes it unusable.
    pub fn is_erroneous(self) -> bool {
        self.0 & sys::JVMTI_CLASS_STATUS_ERROR != 0
    }

    /// Whether it is a class such as `int.class`, which has no other status.
    pub fn is_primitive(self) -> bool {
        self.0 & sys::JVMTI_CLASS_STATUS_PRIMITIVE != 0
    }

    /// Whether it is an array class, which has no other status.
    pub fn is_array(self) -> bool {
        self.0 & sys::JVMTI_CLASS_STATUS_ARRAY != 0
    }
}

impl Jvmti {
    /// Every loaded class, array classes included and primitive ones not.
    pub fn loaded_classes<'l>(&self, env: &mut Env<'l>) -> Result<Vec<JClass<'l>>> {
        let locals = Locals::new(env);
        // SAFETY: the result is an array of new local references to classes.
        unsafe { Ok(locals.all::<JClass<'_>>(&get_array!(self, GetLoadedClasses)?)) }
    }

    /// How far a class has come.
    pub fn class_status(&self, class: &JClass<'_>) -> Result<ClassStatus> {
        // SAFETY: the reference is valid.
        unsafe { get!(self, GetClassStatus, class.as_raw()) }.map(ClassStatus)
    }

    /// The type parameters and generic supertypes, as in `<T:Ljava/lang/Object;>Ljava/lang/Object;`, if it has any.
    pub fn class_generic_signature(&self, class: &JClass<'_>) -> Result<Option<String>> {
        // SAFETY: the reference is valid, the plain signature may be left out, and the result is ours to free.
        unsafe {
            Ok(Text::new(self, get!(self, GetClassSignature, class.as_raw(), ptr::null_mut())?).non_empty())
        }
    }

    /// The access flags. An array class has the visibility of its elements.
    pub fn class_modifiers(&self, class: &JClass<'_>) -> Result<Modifiers> {
        // SAFETY: the reference is valid.
        unsafe { get!(self, GetClassModifiers, class.as_raw()) }.map(Modifiers::new)
    }

    /// Whether the class is an interface.
    pub fn is_interface(&self, class: &JClass<'_>) -> Result<bool> {
        // SAFETY: the reference is valid.
        unsafe { get!(self, IsInterface, class.as_raw()) }
    }

    /// Whether the class is that of an array.
    pub fn is_array_class(&self, class: &JClass<'_>) -> Result<bool> {
        // SAFETY: the reference is valid.
        unsafe { get!(self, IsArrayClass, class.as_raw()) }
    }

    /// The interfaces that a prepared class names in its own declaration. An array class has none.
    pub fn implemented_interfaces<'l>(
        &self,
        env: &mut Env<'l>,
        class: &JClass<'_>,
    ) -> Result<Vec<JClass<'l>>> {
        let locals = Locals::new(env);
        // SAFETY: the reference is valid, and the result is an array of new local references to classes.
        unsafe { Ok(locals.all::<JClass<'_>>(&get_array!(self, GetImplementedInterfaces, class.as_raw())?)) }
    }

    /// The loader that defined the class, or `None` for the bootstrap loader.
    pub fn class_loader<'l>(
        &self,
        env: &mut Env<'l>,
        class: &JClass<'_>,
    ) -> Result<Option<JClassLoader<'l>>> {
        let locals = Locals::new(env);
        // SAFETY: the reference is valid, and the result is null or a new local reference to a class loader.
        let loader = unsafe { locals.one::<JClassLoader<'_>>(get!(self, GetClassLoader, class.as_raw())?) };
        Ok((!loader.is_null()).then_some(loader))
    }

    /// Lends that loader, without the cost of `with_jni`.
    pub(crate) fn with_class_loader<T>(
        &self,
        class: &JClass<'_>,
        f: impl FnOnce(Option<&JObject<'_>>) -> T,
    ) -> Result<T> {
        // SAFETY: the reference is valid, and the result is null or a new local reference, so to an object.
        unsafe {
            let loader = Temporary::new(self, get!(self, GetClassLoader, class.as_raw())?);
            Ok(f(Some(loader.view::<JObject<'_>>()).filter(|loader| !loader.is_null())))
        }
    }

    /// Whether the class belongs to the JDK: its loader is the bootstrap, the platform or the extension loader, or its
    /// package is one that the JDK trusts under other loaders too.
    pub(crate) fn is_jdk_class(&self, class: &JClass<'_>) -> Result<bool> {
        /// These have the accessors that reflection generates, and the native methods of the JDK's tools.
        const ELSEWHERE: [&[u8]; 4] =
            [b"Lsun/", b"Ljdk/internal/", b"Lcom/sun/tools/jdi/", b"Ljdk/jpackage/internal/"];
        const PLATFORM: [&str; 2] =
            ["jdk.internal.loader.ClassLoaders$PlatformClassLoader", "sun.misc.Launcher$ExtClassLoader"];

        self.with_class_loader(class, |loader| {
            let Some(loader) = loader else { return Ok(true) };
            let signature = self.raw_class_signature(class)?;
            Ok(ELSEWHERE.iter().any(|package| signature.to_bytes().starts_with(package))
                || PLATFORM.contains(&self.object_class_name(loader)?.as_str()))
        })?
    }

    /// The classes that a loader has defined, or has found by delegation. `None` is the bootstrap loader.
    pub fn class_loader_classes<'l>(
        &self,
        env: &mut Env<'l>,
        loader: Option<&JObject<'_>>,
    ) -> Result<Vec<JClass<'l>>> {
        let locals = Locals::new(env);
        let loader = self.checked_loader(loader)?;
        // SAFETY: it is null or a class loader, and the result is an array of new local references to classes.
        unsafe { Ok(locals.all::<JClass<'_>>(&get_array!(self, GetClassLoaderClasses, loader.as_raw())?)) }
    }

    /// HotSpot reads a pointer out of whatever object it is given as a loader.
    pub(crate) fn checked_loader(&self, loader: Option<&JObject<'_>>) -> Result<Temporary<'_>> {
        let Some(loader) = loader.filter(|loader| !loader.is_null()) else {
            // SAFETY: it is null.
            return Ok(unsafe { Temporary::new(self, ptr::null_mut()) });
        };
        let held = self.hold(loader)?;
        // FindClass could run Java. Only the JDK can define a class of this name.
        let mut ancestor = Some(self.class_of(loader)?);
        while let Some(base) = &ancestor {
            // SAFETY: it is a class.
            let class = unsafe { base.view() };
            if self.raw_class_signature(class)?.to_bytes() == b"Ljava/lang/ClassLoader;" {
                self.check_loader_constructed(&held, base)?;
                return Ok(held);
            }
            ancestor = self.parent_class(class)?;
        }
        let message = format!("a {} is not a class loader", self.object_class_name(loader)?);
        Err(Error::with_code(ErrorCode::ILLEGAL_ARGUMENT, message))
    }

    pub(crate) fn parent_class(&self, class: &JClass<'_>) -> Result<Option<Temporary<'_>>> {
        let class = self.hold_non_null(class)?;
        // SAFETY: it is a class and not null, and the result is null or a new local reference.
        let parent = self.with_quiet_jni(|jni| unsafe {
            Temporary::new(self, raw_jni!(jni, GetSuperclass, class.as_raw()))
        })?;
        Ok((!parent.as_raw().is_null()).then_some(parent))
    }

    /// The name of the source file, if the class file records it.
    pub fn source_file_name(&self, class: &JClass<'_>) -> Result<Option<String>> {
        // SAFETY: the reference is valid, and the result is ours to free.
        let name = || unsafe {
            get!(self, GetSourceFileName, class.as_raw()).map(|name| Text::new(self, name).to_string())
        };
        none_on(
            ErrorCode::ABSENT_INFORMATION,
            self.with_free_capability(Capabilities::GET_SOURCE_FILE_NAME, name),
        )
    }

    /// The methods that a prepared class declares, constructors and the static initializer among them.
    pub fn class_methods(&self, class: &JClass<'_>) -> Result<Vec<MethodId>> {
        // SAFETY: the reference is valid.
        let ask = || unsafe { get_array!(self, GetClassMethods, class.as_raw()) };
        let mut methods = ask()?;
        // Old HotSpot may read an id from a table that another thread has just replaced, after a redefinition.
        while self.version().jdk() < 23 && self.vm_kind() == crate::VmKind::HotSpot {
            let earlier = std::mem::replace(&mut methods, ask()?);
            if *earlier == *methods {
                break;
            }
        }
        self.note_loader(class);
        Ok(methods.iter().map(|&method| MethodId::new(method)).collect())
    }

    /// Loads a class whose identity a check relies on. Another agent's hook could change what `Class.forName` gives,
    /// but not the native method behind it.
    pub(crate) fn resolve_class<'l>(
        &self,
        env: &mut Env<'l>,
        name: &str,
        loader: &JClassLoader<'_>,
    ) -> Result<JClass<'l>> {
        let name = env.new_string(name)?;
        if self.vm_kind() != VmKind::HotSpot || self.version().jdk() > 25 {
            return Ok(JClass::for_name_with_loader(env, name, false, loader)?);
        }
        let string = env.get_object_class(&name)?;
        let (class, caller) = (env.get_object_class(&string)?, JObject::null());
        let signature =
            jni_sig!("(Ljava/lang/String;ZLjava/lang/ClassLoader;Ljava/lang/Class;)Ljava/lang/Class;");
        let arguments = [(&name).into(), false.into(), loader.into(), (&caller).into()];
        let found = env.call_static_method(&class, jni_str!("forName0"), signature, &arguments)?.l()?;
        Ok(env.cast_local::<JClass<'_>>(found)?)
    }
}
