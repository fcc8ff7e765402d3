//! What the frames under a thread's innermost one can take.
#![forbid(unsafe_code)]

use jni::objects::JThread;

use crate::env::Jvmti;
use crate::{Error, ErrorCode, Frame, MethodId, MethodName, Result};

/// An exception loses a virtual thread in the first two, and the thread that cleans in the last.
const FRAGILE: [&str; 3] = ["java.lang.VirtualThread", "jdk.internal.vm.", "jdk.internal.ref.Cleaner"];

/// They end the JVM on an exception from code that they call, which can be the application's.
const UNFORGIVING: [&str; 5] = [
    // HotSpot makes one for a fault in mapped memory, and then sets its field in whatever was thrown.
    "java.lang.InternalError.<init>",
    "sun.misc.Cleaner.",
    "jdk.internal.ref.Cleaner.",
    "jdk.internal.foreign.abi.",
    "sun.instrument.InstrumentationImpl.loadClassAndCallPremain",
];

/// The JDK's internals, and its API that owns native memory or libraries. They may be between freeing that and forgetting it.
const DELICATE: [&str; 7] = [
    "sun.",
    "com.sun.",
    "jdk.internal.",
    "jdk.jfr.internal.",
    "java.lang.ClassLoader.loadLibrary",
    "java.nio.",
    "java.util.zip.",
];

/// Those of them that only pass a call on, load a class, or wait.
const ROBUST: [&str; 6] = [
    "sun.reflect.",
    "jdk.internal.reflect.",
    "sun.misc.Launcher",
    "jdk.internal.loader.",
    "sun.misc.Unsafe.park",
    "jdk.internal.misc.Unsafe.park",
];

fn is_among(name: &MethodName, prefixes: &[&str]) -> bool {
    let name = name.to_string();
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

/// What an exception would reach first.
pub(crate) enum ExceptionPath {
    ToApplication,
    /// A method of the JDK that must not fail, such as a static initializer.
    Through(MethodName),
    /// The thread's first method, if it has a frame.
    OutOf(Option<MethodName>),
}

impl Jvmti {
    /// Whether the current thread has a frame of such a method.
    pub(crate) fn is_above(&self, is_it: &dyn Fn(&MethodName) -> bool) -> bool {
        let is_it = |frame: &Frame| self.method_name(frame.method()).is_ok_and(|name| is_it(&name));
        self.frames(&JThread::null(), usize::MAX).is_ok_and(|all| all.iter().any(is_it))
    }

    /// The JVM trusts the JDK's code with raw memory. So a call of that changes only as the application could have
    /// changed it, by being its caller; or by an exception at a public entry, if its callers can take one.
    ///
    /// The call is the current thread's at `depth`.
    pub(crate) fn check_call_may_change(
        &self,
        method: MethodId,
        depth: usize,
        throws_at_entry: bool,
    ) -> Result<()> {
        if !self.is_jdk_method(method)? {
            return Ok(());
        }
        // The JVM calls the others by itself, on top of whichever frame.
        let is_api = self.is_api_method(method)?
            // These pass on values whose types nobody checks.
            && !self.is_of_handles(method);
        let is_application = |caller: Frame| {
            Ok(!self.is_method_native(caller.method())? && !self.is_jdk_method(caller.method())?)
        };
        let refusal = if !is_api {
            "it is internal to the JDK, or works on raw memory"
        } else if throws_at_entry {
            return match self.delicate_method(&JThread::null(), depth + 1)? {
                Some(caller) if !self.declares_exceptions(method)? => {
                    let reason = format_args!("it declares no exception, and {caller} may expect none");
                    Err(Error::with_code(ErrorCode::OPAQUE_FRAME, reason))
                }
                _ => Ok(()),
            };
        } else if self.frame(&JThread::null(), depth + 1).and_then(is_application).unwrap_or(false) {
            return Ok(());
        } else {
            "it is the JDK's own, and its caller is not the application"
        };
        Err(Error::with_code(ErrorCode::OPAQUE_FRAME, refusal))
    }

    /// The first such method that an exception would cut short, on its way from `depth` to the application.
    pub(crate) fn delicate_method(&self, thread: &JThread<'_>, depth: usize) -> Result<Option<MethodName>> {
        for frame in self.frames(thread, usize::MAX)?.iter().skip(depth) {
            if !self.is_jdk_method(frame.method())? {
                break;
            }
            let name = self.method_name(frame.method())?;
            if is_among(&name, &DELICATE) && !is_among(&name, &ROBUST) {
                return Ok(Some(name));
            }
        }
        Ok(None)
    }

    fn is_of_handles(&self, method: MethodId) -> bool {
        self.method_name(method).is_ok_and(|name| name.class().starts_with("java.lang.invoke."))
    }

    /// Follows an exception from a thread's innermost frame outwards.
    pub(crate) fn exception_path(&self, thread: &JThread<'_>) -> Result<ExceptionPath> {
        let (frames, mut outermost) = (self.frames(thread, usize::MAX)?, None);
        let mut names = frames.iter().filter_map(|frame| self.method_name(frame.method()).ok());
        // On JDK 17, an upcall on a thread of native code begins in a method handle.
        let upcall = names.clone().next_back().filter(|first| is_among(first, &["java.lang.invoke."]));
        if let Some(name) = upcall.or_else(|| names.find(|name| is_among(name, &UNFORGIVING))) {
            return Ok(ExceptionPath::Through(name));
        }
        // A compiler has classes loaded from any instruction, and JDK 17 passes a `ThreadDeath` on to that.
        for (callee, &caller) in frames.iter().zip(frames.iter().skip(1)) {
            if let Ok(name) = self.method_name(callee.method())
                && name.name() == "loadClass"
                && self.exception_hazard(caller)?.is_some()
            {
                return Ok(ExceptionPath::Through(name));
            }
        }
        for frame in frames {
            if !self.is_jdk_method(frame.method())? {
                return Ok(ExceptionPath::ToApplication);
            }
            let name = self.method_name(frame.method())?;
            if (name.class(), name.name()) == ("java.lang.VirtualThread", "run") {
                return Ok(ExceptionPath::OutOf(Some(name)));
            } else if name.name() == "<clinit>" || is_among(&name, &FRAGILE) {
                return Ok(ExceptionPath::Through(name));
            }
            outermost = Some(name);
        }
        Ok(ExceptionPath::OutOf(outermost))
    }

    /// HotSpot takes an exception from a thread's task. It aborts on one from some of the JDK's methods that it calls
    /// for itself, such as `System.getProperty` at start-up, and it needs its own threads, such as the reference handler.
    pub(crate) fn check_exception_is_taken(&self) -> Result<()> {
        let is_task = |name: &MethodName| {
            name.name() == "run" && matches!(name.class(), "java.lang.Thread" | "java.lang.VirtualThread")
        };
        let reason = match self.exception_path(&JThread::null())? {
            ExceptionPath::Through(name) => format!("the thread is in {name}"),
            ExceptionPath::OutOf(Some(name)) if !is_task(&name) => {
                format!("the JVM has called {name} for itself, with none of the application's code")
            }
            _ => return Ok(()),
        };
        Err(Error::with_code(ErrorCode::OPAQUE_FRAME, reason))
    }

    /// Refuses a frame whose call HotSpot would repeat wrongly.
    pub(super) fn check_call_is_repeated(&self, thread: &JThread<'_>) -> Result<()> {
        let reason = if self.is_virtual(thread)? {
            // Once it has yielded, HotSpot returns to the caller through a stub that knows of no pop.
            "it is on a virtual thread"
        } else if self.frame(thread, 1).is_ok_and(|caller| self.is_of_handles(caller.method())) {
            // Compiled code has dropped the last argument, which names the method.
            "it was called through a method handle"
        } else {
            return Ok(());
        };
        Err(Error::with_code(ErrorCode::OPAQUE_FRAME, reason))
    }
}
