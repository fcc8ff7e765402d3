//! Modules, from JDK 9 on.

use jni::Env;
use jni::objects::{JClass, JObject};

use crate::env::Jvmti;
use crate::env::arguments::java_string;
use crate::env::memory::{Locals, get_array};
use crate::env::thread_flags::{FlagGuard, ThreadFlag};
use crate::{Error, ErrorCode, MethodName, Result, sys};

/// The classes whose code an `add_module_` function runs, with those nested in them.
const MODULE_CODE: [&str; 3] = ["java.lang.Module", "java.lang.WeakPairMap", "jdk.internal.module.Modules"];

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
        // SAFETY: the reference is valid, and each module is checked.
        unsafe { get!(self, IsModifiableModule, self.module_argument(module)?) }
    }

    /// Lets `module` read `other`.
    ///
    /// Each `add_module_` function is refused in a handler that one of them has caused, and while the JDK's code for
    /// modules loads a class or allocates.
    pub fn add_module_reads(&self, module: &JObject<'_>, other: &JObject<'_>) -> Result<()> {
        let _alone = self.change_alone()?;
        // SAFETY: the references are valid, and each module is checked.
        unsafe {
            call_java!(self, AddModuleReads, self.module_argument(module)?, self.module_argument(other)?)
        }
    }

    /// Exports a package of `module`, given as `java.lang` or `java/lang`, to the module `to`.
    pub fn add_module_exports(&self, module: &JObject<'_>, package: &str, to: &JObject<'_>) -> Result<()> {
        let _alone = self.change_alone()?;
        let name = java_string("package", &package.replace('/', "."))?;
        // SAFETY: the references are valid, and each module is checked.
        unsafe {
            call_java!(
                self,
                AddModuleExports,
                self.module_argument(module)?,
                name.as_ptr(),
                self.module_argument(to)?
            )
        }
        .map_err(|error| error.context(format_args!("cannot export `{package}`")))
    }

    /// Opens a package of `module`, given as `java.lang` or `java/lang`, to reflection by the module `to`.
    pub fn add_module_opens(&self, module: &JObject<'_>, package: &str, to: &JObject<'_>) -> Result<()> {
        let _alone = self.change_alone()?;
        let name = java_string("package", &package.replace('/', "."))?;
        // SAFETY: the references are valid, and each module is checked.
        unsafe {
            call_java!(
                self,
                AddModuleOpens,
                self.module_argument(module)?,
                name.as_ptr(),
                self.module_argument(to)?
            )
        }
        .map_err(|error| error.context(format_args!("cannot open `{package}`")))
    }

    /// Lets `module` load a service.
    pub fn add_module_uses(&self, module: &JObject<'_>, service: &JClass<'_>) -> Result<()> {
        let _alone = self.change_alone()?;
        // SAFETY: the references are valid, and each module is checked.
        unsafe { call_java!(self, AddModuleUses, self.module_argument(module)?, service.as_raw()) }
    }

    /// Makes `module` provide a service.
    pub fn add_module_provides(
        &self,
        module: &JObject<'_>,
        service: &JClass<'_>,
        provider: &JClass<'_>,
    ) -> Result<()> {
        let _alone = self.change_alone()?;
        // SAFETY: the references are valid, and each module is checked.
        unsafe {
            call_java!(
                self,
                AddModuleProvides,
                self.module_argument(module)?,
                service.as_raw(),
                provider.as_raw()
            )
        }
    }

    /// HotSpot refuses an object that is not a module. OpenJ9 reads from it first.
    fn module_argument(&self, module: &JObject<'_>) -> Result<sys::jobject> {
        if !self.vm_kind().is_like_hotspot() && !self.extends_core_class(module, "java.lang.Module")? {
            let message = format!("a {} is not a module", self.object_class_name(module)?);
            return Err(Error::with_code(ErrorCode::INVALID_MODULE, message));
        }
        Ok(module.as_raw())
    }

    /// Java that needs the class which its thread is loading fails, and does so for good, also for the application.
    fn change_alone(&self) -> Result<FlagGuard> {
        // The application or another agent may have called that code.
        let is_for_modules =
            |method: &MethodName| MODULE_CODE.iter().any(|&it| method.class().split('$').next() == Some(it));
        if ThreadFlag::ChangingModule.is_current()
            || ThreadFlag::Loading.is_current() && self.is_above(&is_for_modules)
        {
            return Err(Error::msg(
                "this thread is already changing a module or asking one, and may be loading a class for that",
            ));
        }
        Ok(ThreadFlag::ChangingModule.enter())
    }
}
