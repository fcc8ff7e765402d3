//! The JVM as a whole: its logging, its conventions, and the code that it has generated.

use jni::objects::JObject;

use crate::env::Jvmti;
use crate::env::memory::{Text, get_array};
use crate::env::thread_flags::ThreadFlag;
use crate::{Error, ErrorCode, EventId, GlobalRef, Result, sys};

/// A kind of logging, as `-verbose:` names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VerboseFlag {
    /// Garbage collections.
    Gc,
    /// Loading and unloading of classes.
    Class,
    /// Binding of native methods.
    Jni,
    /// Anything else. HotSpot has nothing.
    Other,
}

/// What the locations in methods are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocationFormat(sys::jvmtiJlocationFormat);

impl LocationFormat {
    /// Indices into the bytecode, as on HotSpot.
    pub const BYTECODE_INDEX: Self = Self(sys::JVMTI_JLOCATION_JVMBCI);
    /// Addresses of machine code.
    pub const MACHINE_ADDRESS: Self = Self(sys::JVMTI_JLOCATION_MACHINEPC);
    /// Something else.
    pub const OTHER: Self = Self(sys::JVMTI_JLOCATION_OTHER);
}

impl Jvmti {
    /// Turns a kind of the JVM's logging on or off.
    pub fn set_verbose_flag(&self, flag: VerboseFlag, on: bool) -> Result<()> {
        let flag = match flag {
            VerboseFlag::Gc => sys::JVMTI_VERBOSE_GC,
            VerboseFlag::Class => sys::JVMTI_VERBOSE_CLASS,
            VerboseFlag::Jni => sys::JVMTI_VERBOSE_JNI,
            VerboseFlag::Other => sys::JVMTI_VERBOSE_OTHER,
        };
        // SAFETY: the arguments are numbers.
        unsafe { call!(self, SetVerboseFlag, flag, on) }
    }

    /// What this JVM's locations are.
    pub fn location_format(&self) -> Result<LocationFormat> {
        // SAFETY: the only argument is the result.
        unsafe { get!(self, GetJLocationFormat) }.map(LocationFormat)
    }

    /// The JVM's name for a code, such as `JVMTI_ERROR_WRONG_PHASE`. It may know codes that this crate does not.
    pub fn error_name(&self, code: ErrorCode) -> Result<String> {
        // SAFETY: the JVM refuses a code that it does not know, and the result is ours to free.
        unsafe { Ok(Text::new(self, get!(self, GetErrorName, code.as_raw())?).to_string()) }
    }

    /// The references are global, because `-Xcheck:jni` counts each local one against the handlers. A Java array would
    /// cause `ResourceExhausted` in a full heap, whose handler may be the caller.
    fn hold_loaded_classes(&self) -> Result<Vec<GlobalRef<JObject<'static>>>> {
        // SAFETY: the result is an array of new local references, and any object is a `JObject`.
        unsafe {
            // A pending exception is set aside first: JNI takes no other call until it has been told of them.
            let all = self
                .with_quiet_jni(|_| get_array!(self, GetLoadedClasses).map(|all| self.temporaries(&all)))??;
            all.iter().map(|class| self.global_ref(class.view::<JObject<'_>>())).collect()
        }
    }

    /// Sends `CompiledMethodLoad` or `DynamicCodeGenerated` for all code that exists, and waits for the handlers.
    /// HotSpot runs them on this thread.
    ///
    /// It is refused during an event that has no JNI, as those two are.
    pub fn generate_events(&self, event: EventId) -> Result<()> {
        if event != EventId::COMPILED_METHOD_LOAD && event != EventId::DYNAMIC_CODE_GENERATED {
            let message =
                format!("GenerateEvents sends CompiledMethodLoad or DynamicCodeGenerated, not {event}");
            return Err(Error::with_code(ErrorCode::ILLEGAL_ARGUMENT, message));
        }
        // It would call the running handler without end, or wait for a lock that the JVM holds around it.
        if ThreadFlag::NoJni.is_current() {
            return Err(Error::msg("GenerateEvents cannot be called during an event that has no JNI"));
        }
        // Old HotSpot goes on reading a method's code after a collection has unloaded its classes.
        let is_fragile = event == EventId::COMPILED_METHOD_LOAD
            && self.vm_kind() == crate::VmKind::HotSpot
            && self.version().jdk() < 17;
        // Where this fails, so does the next call.
        let classes = is_fragile.then(|| self.hold_loaded_classes());
        // SAFETY: the argument is a number.
        let sent = unsafe { call!(self, GenerateEvents, event.as_raw()) };
        drop(classes);
        if is_fragile {
            self.release_dropped();
        }
        sent.map_err(|error| match (error.code(), event.info()) {
            (Some(ErrorCode::MUST_POSSESS_CAPABILITY), Some(info)) => {
                error.context(format_args!("{event} needs {}", info.capabilities()))
            }
            _ => error,
        })
    }
}
