//! HotSpot's extension functions.

use std::ptr;

use jni::Env;
use jni::objects::JThread;

use crate::env::Jvmti;
use crate::env::memory::{Locals, Temporary};
use crate::functions::system::extensions::{ParamKind, ParamType};
use crate::{Capabilities, Error, ErrorCode, Result, sys};

/// HotSpot's extension functions. On a JVM without one, the error is [`ErrorCode::NOT_AVAILABLE`].
impl Jvmti {
    /// Whether the JVM unloads classes, which `-Xnoclassgc` prevents.
    pub fn is_class_unloading_enabled(&self) -> Result<bool> {
        const NAME: &str = "IsClassUnloadingEnabled";
        let function = self.hotspot_function(NAME, &[(ParamKind::OUT, ParamType::JBOOLEAN)])?;
        let mut is_enabled = 0_u8;
        // SAFETY: the JVM reports this parameter.
        check(NAME, unsafe { function(self.as_raw(), &raw mut is_enabled) })?;
        Ok(is_enabled != 0)
    }

    /// The virtual thread that is mounted on a platform thread, if any. Null stands for the current carrier.
    /// Needs JDK 21 and [`SUPPORT_VIRTUAL_THREADS`](Capabilities::SUPPORT_VIRTUAL_THREADS).
    pub fn virtual_thread<'l>(
        &self,
        env: &mut Env<'l>,
        carrier: &JThread<'_>,
    ) -> Result<Option<JThread<'l>>> {
        self.related_thread("GetVirtualThread", env, carrier)
    }

    /// The platform thread that a virtual thread is mounted on, if any.
    /// Needs JDK 21 and [`SUPPORT_VIRTUAL_THREADS`](Capabilities::SUPPORT_VIRTUAL_THREADS).
    pub fn carrier_thread<'l>(&self, env: &mut Env<'l>, thread: &JThread<'_>) -> Result<Option<JThread<'l>>> {
        if !thread.is_null() {
            return self.related_thread("GetCarrierThread", env, thread);
        }
        // SAFETY: the result is null or a new local reference to a thread. The extension does not promise to take null.
        unsafe {
            let current = Temporary::new(self, get!(self, GetCurrentThread)?);
            self.related_thread("GetCarrierThread", env, current.view())
        }
    }

    fn related_thread<'l>(
        &self,
        name: &str,
        env: &mut Env<'l>,
        thread: &JThread<'_>,
    ) -> Result<Option<JThread<'l>>> {
        let params = [(ParamKind::IN, ParamType::JTHREAD), (ParamKind::OUT, ParamType::JTHREAD)];
        let function = self.hotspot_function(name, &params)?;
        let (locals, mut related) = (Locals::new(env), ptr::null_mut());
        // SAFETY: the JVM reports these parameters. It does not check the phase or the calling thread, but the
        // listing has checked the one and `env` proves the other. The result is null or a new local reference.
        unsafe {
            check(name, function(self.as_raw(), self.thread_argument(thread)?, &raw mut related))?;
            let related: sys::jthread = related;
            Ok((!related.is_null()).then(|| locals.one::<JThread<'_>>(related)))
        }
    }

    /// Listing the functions for each call also refuses the phases and the threads in which none may be called.
    fn hotspot_function(
        &self,
        name: &str,
        expected: &[(ParamKind, ParamType)],
    ) -> Result<sys::jvmtiExtensionFunction> {
        let absent = |why: String| Error::with_code(ErrorCode::NOT_AVAILABLE, format_args!("{name} {why}"));
        let functions = self.extension_functions().map_err(|error| error.context(name))?;
        let found =
            functions.iter().find(|info| info.id().strip_prefix("com.sun.hotspot.functions.") == Some(name));
        let Some((info, function)) = found.and_then(|info| Some((info, info.as_raw()?))) else {
            return Err(absent(format!(
                "is not an extension of this JVM, which is JDK {}",
                self.version().jdk()
            )));
        };
        let params: Vec<_> = info.params().iter().map(|param| (param.kind(), param.base_type())).collect();
        if params != expected {
            return Err(absent(format!("has the parameters {params:?} in this JVM, and not {expected:?}")));
        }
        Ok(function)
    }
}

fn check(name: &str, code: sys::jvmtiError) -> Result<()> {
    if code == sys::JVMTI_ERROR_NONE {
        return Ok(());
    }
    let code = ErrorCode::from_raw(code);
    let advice = if code == ErrorCode::MUST_POSSESS_CAPABILITY {
        Capabilities::SUPPORT_VIRTUAL_THREADS.advice()
    } else {
        String::new()
    };
    Err(Error::with_code(code, format_args!("{name} failed: {code}{advice}")))
}
