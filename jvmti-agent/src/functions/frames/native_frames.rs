//! Native methods that are running under a compiled frame. HotSpot crashes when one of them uses a watched field.

use std::ffi::c_void;

use jni::objects::JClass;

use crate::env::Jvmti;
use crate::env::polling::wait_briefly;
use crate::env::vm_structs::read;
use crate::{Capabilities, Error, ErrorCode, MethodId, MethodName, Result, VmKind};

/// Native methods that run Java for their caller, and so stay on a stack for long. They use no field.
const CALLERS: [&str; 4] = ["doPrivileged", "forName0", "invoke0", "newInstance0"];

/// Where HotSpot's `Method` has a native method's compiled wrapper, and the function that it is bound to.
#[derive(Clone, Copy)]
struct Layout {
    wrapper: usize,
    function: usize,
}

impl Jvmti {
    /// Whether any of these classes is the application's, and has a native method that is bound to a library.
    pub(crate) fn have_native_code(&self, classes: &[JClass<'_>]) -> Result<bool> {
        let layout = self.method_layout();
        for class in classes {
            if self.is_jdk_class(class)? {
                continue;
            }
            // One that is not prepared is refused, and has nothing bound.
            for method in self.class_methods(class).unwrap_or_default() {
                // SAFETY: the method is native, its class is held, and the layout is this JVM's.
                if self.is_method_native(method)? && unsafe { self.binding(method, layout) }.is_foreign {
                    return Ok(true);
                }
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
        let layout = self.method_layout();
        if self.version().jdk() >= 21 {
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
            for method in methods {
                // It has returned if its class is gone.
                let Ok(class) = self.method_declaring_class(env, method) else { continue };
                let (name, is_jdk) = (self.method_name(method)?, self.is_jdk_class(&class)?);
                if is_jdk && (!counts_jdk || CALLERS.contains(&name.name()))
                    || !self.is_method_native(method)?
                {
                    continue;
                }
                // SAFETY: the method is native, its class is held, and the layout is this JVM's.
                let Binding { is_foreign, is_compiled } = unsafe { self.binding(method, layout) };
                if is_foreign && is_compiled {
                    found.push((name, is_jdk));
                }
            }
            Ok(found)
        })
    }

    /// From JDK 26 on, an id is no address.
    fn method_layout(&self) -> Option<Layout> {
        let wrapper = self.vm_field(&[c"Method"], c"_code").filter(|_| self.version().jdk() < 26)?.offset;
        Some(Layout { wrapper, function: self.vm_class_size(&[c"Method"])? })
    }

    /// Without a layout, it assumes the worst.
    ///
    /// # Safety
    /// The method is native, its class stays loaded, and the layout is this JVM's.
    unsafe fn binding(&self, method: MethodId, layout: Option<Layout>) -> Binding {
        // SAFETY: an id points to its `Method`, or to null. The words in that are only compared.
        let words = layout.and_then(|Layout { wrapper, function }| unsafe {
            let method = read::<*const u8>(method.as_raw().cast(), 0);
            (!method.is_null())
                .then(|| [wrapper, function].map(|offset| read::<*const c_void>(method, offset)))
        });
        Binding {
            is_compiled: words.is_none_or(|[wrapper, _]| !wrapper.is_null()),
            is_foreign: words.is_none_or(|[_, function]| self.is_foreign_code(function)),
        }
    }
}

struct Binding {
    /// Without a wrapper, each of the method's frames is the interpreter's.
    is_compiled: bool,
    /// The JVM's own functions use no field through JNI, and this library's check first. A method that is not bound
    /// has one of the JVM's.
    is_foreign: bool,
}
