//! Modules, from JDK 9 on. The JVM itself refuses an object that is not a `java.lang.Module`.

use jni::Env;
use jni::objects::{JClass, JObject};

use crate::Result;
use crate::env::Jvmti;
use crate::env::arguments::java_string;
use crate::env::memory::{Locals, get_array};

impl Jvmti {
    /// Every module, the unnamed ones included. Like all module functions, it needs JDK 9.
    pub fn all_modules<'l>(&self, env: &mut Env<'l>) -> Result<Vec<JObject<'l>>> {
        let locals = Locals::new(env);
        // SAFETY: the result is an array of new local references.
        unsafe { Ok(locals.all::<JObject<'_>>(&get_array!(self, GetAllModules)?)) }
    }

    /// The named module of `loader` that has a package, given as `java.lang` or `java/lang`.
    /// `None` is the bootstrap loader.
    pub fn named_module<'l>(
        &self,
        env: &mut Env<'l>,
        loader: Option<&JObject<'_>>,
        package: &str,
    ) -> Result<Option<JObject<'l>>> {
        let locals = Locals::new(env);
        let package = java_string("package", &package.replace('.', "/"))?;
        let loader = self.checked_loader(loader)?;
        // SAFETY: it is null or a class loader, and the result is null or a new local reference.
        let module = unsafe {
            locals.one::<JObject<'_>>(get!(self, GetNamedModule, loader.as_raw(), package.as_ptr())?)
        };
        Ok((!module.is_null()).then_some(module))
    }

    /// Whether the `add_module_` functions can change the module.
    pub fn is_modifiable_module(&self, module: &JObject<'_>) -> Result<bool> {
        // SAFETY: the reference is valid, and the JVM checks its type.
        unsafe { get!(self, IsModifiableModule, module.as_raw()) }
    }

    /// Lets `module` read `other`.
    pub fn add_module_reads(&self, module: &JObject<'_>, other: &JObject<'_>) -> Result<()> {
        // SAFETY: the references are valid, and the JVM checks their types.
        unsafe { call_java!(self, AddModuleReads, module.as_raw(), other.as_raw()) }
    }

    /// Exports a package of `module`, given as `java.lang` or `java/lang`, to the module `to`.
    pub fn add_module_exports(&self, module: &JObject<'_>, package: &str, to: &JObject<'_>) -> Result<()> {
        let name = java_string("package", &package.replace('/', "."))?;
        // SAFETY: the references are valid, and the JVM checks their types.
        unsafe { call_java!(self, AddModuleExports, module.as_raw(), name.as_ptr(), to.as_raw()) }
            .map_err(|error| error.context(format_args!("cannot export `{package}`")))
    }

    /// Opens a package of `module`, given as `java.lang` or `java/lang`, to reflection by the module `to`.
    pub fn add_module_opens(&self, module: &JObject<'_>, package: &str, to: &JObject<'_>) -> Result<()> {
        let name = java_string("package", &package.replace('/', "."))?;
        // SAFETY: the references are valid, and the JVM checks their types.
        unsafe { call_java!(self, AddModuleOpens, module.as_raw(), name.as_ptr(), to.as_raw()) }
            .map_err(|error| error.context(format_args!("cannot open `{package}`")))
    }

    /// Lets `module` load a service.
    pub fn add_module_uses(&self, module: &JObject<'_>, service: &JClass<'_>) -> Result<()> {
        // SAFETY: the references are valid, and the JVM checks their types.
        unsafe { call_java!(self, AddModuleUses, module.as_raw(), service.as_raw()) }
    }

    /// Makes `module` provide a service.
    pub fn add_module_provides(
        &self,
        module: &JObject<'_>,
        service: &JClass<'_>,
        provider: &JClass<'_>,
    ) -> Result<()> {
        // SAFETY: the references are valid, and the JVM checks their types.
        unsafe { call_java!(self, AddModuleProvides, module.as_raw(), service.as_raw(), provider.as_raw()) }
    }
}
