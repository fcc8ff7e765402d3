//! What JVMTI does not tell of a class, and reflection's native methods do.

use std::ffi::CStr;

use jni::objects::{JClass, JObject, JObjectArray, JString};
use jni::{Env, jni_sig, jni_str};
use jvmti_classfile::ParameterNames;

use crate::env::Jvmti;
use crate::env::thread_flags::ThreadFlag;
use crate::{MethodId, Result};

/// Its name and its access flags.
type Parameter = (Vec<u8>, u16);

impl Jvmti {
    /// The names of all that a class extends or implements, whether it is prepared or not. No class is loaded.
    pub(crate) fn supertype_names(&self, class: &JClass<'_>) -> Result<Vec<String>> {
        let mut names = Vec::new();
        self.with_jni(|env| {
            let mut open = self.direct_supertypes(env, class)?;
            while let Some(class) = open.pop() {
                let name = self.class_name(&class)?;
                if !names.contains(&name) {
                    names.push(name);
                    env.ensure_local_capacity(open.len() + 8)?;
                    open.extend(self.direct_supertypes(env, &class)?);
                }
                env.delete_local_ref(class);
            }
            Ok(())
        })?;
        Ok(names)
    }

    pub(crate) fn direct_supertypes<'l>(
        &self,
        env: &mut Env<'l>,
        class: &JClass<'_>,
    ) -> Result<Vec<JClass<'l>>> {
        let mut all = Vec::new();
        if self.class_status(class)?.is_prepared() {
            all = self.implemented_interfaces(env, class)?;
        } else {
            let array =
                env.call_method(class, jni_str!("getInterfaces0"), jni_sig!("()[Ljava/lang/Class;"), &[])?;
            let array = env.cast_local::<JObjectArray<'_>>(array.l()?)?;
            env.ensure_local_capacity(array.len(env)? + 8)?;
            for index in 0..array.len(env)? {
                let element = array.get_element(env, index)?;
                all.push(env.cast_local::<JClass<'_>>(element)?);
            }
            env.delete_local_ref(array);
        }
        all.extend(env.get_superclass(class)?);
        Ok(all)
    }

    /// Whether the current thread is in an event that loading a class can cause, or above a class loader's code.
    pub(crate) fn may_be_loading_class(&self) -> bool {
        ThreadFlag::Loading.is_current() || self.is_above(&|method| method.name() == "loadClass")
    }

    pub(super) fn is_unlinked(&self, class: &JClass<'_>) -> bool {
        self.class_status(class).is_ok_and(|status| !status.is_prepared())
    }

    /// This also loads the classes of their public fields. So it does nothing on a thread that may be loading one of
    /// those, which would then be defined twice.
    pub(super) fn try_to_link(&self, classes: &[&JClass<'_>]) {
        let mut unlinked = classes.iter().filter(|class| self.is_unlinked(class)).peekable();
        if unlinked.peek().is_none() || self.may_be_loading_class() {
            return;
        }
        let (name, signature) = (jni_str!("getDeclaredFields0"), jni_sig!("(Z)[Ljava/lang/reflect/Field;"));
        for class in unlinked {
            // It links the class first, which is all that matters here.
            _ = self
                .with_jni(|env| Ok(env.call_method(class, name, &signature, &[true.into()]).map(drop)?));
        }
    }

    /// The `MethodParameters` of a class's methods. This links it, and loads the classes in their signatures.
    ///
    /// A method is left out if one of those is missing, since reflection then cannot show it to anyone.
    pub(crate) fn parameter_names(&self, class: &JClass<'_>) -> Result<Vec<ParameterNames>> {
        self.try_to_link(&[class]);
        let mut all = Vec::new();
        for method in self.class_methods(class)? {
            let [name, descriptor] =
                self.method_name_and_descriptor(method)?.map(|text| text.to_bytes().to_vec());
            if !descriptor.starts_with(b"()")
                && let Ok(Some(parameters)) = self.with_jni(|env| self.parameters(env, class, method))
            {
                all.push(ParameterNames { method: name, descriptor, parameters });
            }
        }
        Ok(all)
    }

    /// Whether the method has a `throws` clause. This loads the classes that it names.
    pub(crate) fn declares_exceptions(&self, method: MethodId) -> Result<bool> {
        self.with_jni(|env| {
            let class = self.method_declaring_class(env, method)?;
            let Some(reflected) = self.reflect(env, &class, method)? else { return Ok(false) };
            let (name, signature) = (jni_str!("getExceptionTypes"), jni_sig!("()[Ljava/lang/Class;"));
            let types = env.call_method(&reflected, name, signature, &[])?.l()?;
            Ok(env.cast_local::<JObjectArray<'_>>(types)?.len(env)? > 0)
        })
    }

    /// With `None`, an exception may be pending.
    fn reflect<'l>(
        &self,
        env: &mut Env<'l>,
        class: &JClass<'_>,
        method: MethodId,
    ) -> Result<Option<JObject<'l>>> {
        let is_static = self.method_modifiers(method)?.is_static();
        if env.exception_check() {
            return Ok(None);
        }
        // SAFETY: the method is one of this class, and the result is null or a new local reference.
        let reflected = unsafe {
            let raw = raw_jni!(env.get_raw(), ToReflectedMethod, class.as_raw(), method.as_raw(), is_static);
            JObject::from_raw(env, raw)
        };
        Ok((!env.exception_check() && !reflected.is_null()).then_some(reflected))
    }

    fn parameters(
        &self,
        env: &mut Env<'_>,
        class: &JClass<'_>,
        method: MethodId,
    ) -> Result<Option<Vec<Parameter>>> {
        let Some(reflected) = self.reflect(env, class, method)? else { return Ok(None) };
        let signature = jni_sig!("()[Ljava/lang/reflect/Parameter;");
        let array = env.call_method(&reflected, jni_str!("getParameters0"), signature, &[])?.l()?;
        if array.is_null() {
            return Ok(None);
        }
        let array = env.cast_local::<JObjectArray<'_>>(array)?;
        let parameter = |index| {
            env.with_local_frame(8, |env| {
                let parameter = array.get_element(env, index)?;
                let flags = env.get_field(&parameter, jni_str!("modifiers"), jni_sig!("I"))?.i()?;
                let name =
                    env.get_field(&parameter, jni_str!("name"), jni_sig!("Ljava/lang/String;"))?.l()?;
                let name = match env.cast_local::<JString<'_>>(name)? {
                    name if name.is_null() => Vec::new(),
                    name => CStr::to_bytes(name.mutf8_chars(env)?.as_cstr()).to_vec(),
                };
                Ok((name, flags as u16))
            })
        };
        (0..self.with_jni(|env| Ok(array.len(env)?))?).map(parameter).collect::<Result<_>>().map(Some)
    }
}
