//! Native methods that are running under a compiled frame. HotSpot crashes when one of them uses a watched field.

use jni::objects::JClass;

use crate::env::Jvmti;
use crate::env::polling::wait_briefly;
use crate::env::vm_structs::read;
use crate::functions::classes::natives::is_registered;
use crate::{Capabilities, Error, ErrorCode, MethodId, MethodName, Result, VmKind};

/// Classes, and beginnings of names, whose native methods are the JVM's own or this crate's, and use no field through JNI.
const WITHOUT_FIELDS: [&str; 11] = [
    "java.lang.Class",
    "java.lang.Object",
    "java.lang.Thread",
    "java.lang.ref.Reference",
    "java.security.AccessController",
    "jdk.internal.misc.Unsafe",
    "jdk.internal.reflect.",
    "jdk.internal.vm.Continuation",
    "sun.misc.Unsafe",
    "sun.reflect.",
    "java.lang.JvmtiProbe$",
];

impl Jvmti {
    /// Whether the class has a native method of the application's own.
    pub(crate) fn has_native_code(&self, class: &JClass<'_>) -> Result<bool> {
        if self.is_jdk_class(class)? {
            return Ok(false);
        }
        for method in self.class_methods(class)? {
            if self.is_method_native(method)? && !is_registered(method) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Under `-Xcomp`, compiled code that loads a class goes on into its compiled method, whatever was asked for meanwhile.
    pub(crate) fn compiles_at_once(&self) -> bool {
        // SAFETY: it is a `bool` that the options set.
        unsafe { self.boolean_flag(c"UseInterpreter") == Some(false) }
    }

    /// Waits briefly for the compiled native methods to return, once all threads have gone to the interpreter.
    ///
    /// It fails if one of the application's has not. With `counts_jdk`, it gives one of the JDK's that has not.
    pub(crate) fn await_compiled_natives(&self, counts_jdk: bool) -> Result<Option<MethodName>> {
        if self.vm_kind() != VmKind::HotSpot {
            return Ok(None);
        }
        let mut running = Ok(Vec::new());
        wait_briefly(|| {
            running = self.compiled_natives(counts_jdk);
            !running.as_ref().is_ok_and(|running| !running.is_empty())
        });
        match running?.into_iter().min_by_key(|&(_, is_jdk)| is_jdk) {
            Some((name, false)) => Err(Error::with_code(
                ErrorCode::OPAQUE_FRAME,
                format_args!(
                    "the native method `{name}` is running under a compiled frame, where HotSpot crashes if it uses \
                     a watched field; try again later, or watch from the JVM's start"
                ),
            )),
            other => Ok(other.map(|(name, _)| name)),
        }
    }

    /// Each with whether it is the JDK's. A virtual thread in native code shows only by its own stack.
    fn compiled_natives(&self, counts_jdk: bool) -> Result<Vec<(MethodName, bool)>> {
        let jdk = self.version().jdk();
        // From JDK 26 on, an id is no address.
        let code = self.vm_field(&[c"Method"], c"_code").filter(|_| jdk < 26).map(|field| field.offset);
        if jdk >= 21 {
            self.add_capabilities(Capabilities::SUPPORT_VIRTUAL_THREADS)?;
        }
        self.with_jni(|env| {
            let mut methods = Vec::new();
            for (thread, stack) in self.all_stacks(env, usize::MAX)? {
                let mounted = Vec::from_iter(self.virtual_thread(env, &thread).ok().flatten());
                let stacks = self.stacks(&mounted, usize::MAX)?;
                let frames = stacks.iter().chain([&stack]).flat_map(|stack| stack.frames());
                methods.extend(frames.filter(|frame| frame.location() < 0).map(|frame| frame.method()));
            }
            let mut found = Vec::new();
            for method in methods.into_iter().filter(|&method| !is_registered(method)) {
                // It has returned if its class is gone.
                let Ok(class) = self.method_declaring_class(env, method) else { continue };
                let (name, is_jdk) = (self.method_name(method)?, self.is_jdk_class(&class)?);
                let counts = !is_jdk || counts_jdk && may_use_fields(name.class());
                // SAFETY: the class is held, and the offset is HotSpot's own.
                if counts && code.is_none_or(|code| unsafe { is_compiled(method, code) }) {
                    found.push((name, is_jdk));
                }
            }
            Ok(found)
        })
    }
}

fn may_use_fields(class: &str) -> bool {
    !WITHOUT_FIELDS.iter().any(|&name| class == name || name.ends_with(['.', '$']) && class.starts_with(name))
}

/// Whether the JIT has made a wrapper for the method. Without one, each of its frames is the interpreter's.
///
/// # Safety
/// The method's class is loaded, its id points to its `Method`, and `code` is the offset of `_code` in that.
unsafe fn is_compiled(method: MethodId, code: usize) -> bool {
    // SAFETY: the caller vouches for it. The second word is only compared.
    unsafe {
        let method = read::<*const u8>(method.as_raw().cast(), 0);
        method.is_null() || read::<usize>(method, code) != 0
    }
}
