//! The one way into the JVMTI function table, and the errors that come back.

use super::detaching::Stage;
use super::thread_flags::ThreadFlag;
use super::{EnvState, Jvmti};
use crate::sys::functions::FunctionInfo;
use crate::{Capabilities, Error, ErrorCode, Phase, Result, Version, sys};

/// Calls a JVMTI function and gives a `Result<()>`. It needs an `unsafe` block, which vouches for the arguments.
macro_rules! call {
    ($jvmti:expr, $function:ident $(, $arg:expr)* $(,)?) => {{
        let jvmti: &$crate::Jvmti = $jvmti;
        let info = &$crate::sys::functions::$function;
        let _reallocating = info.reallocates.then(|| $crate::env::thread_flags::ThreadFlag::Allocating.enter());
        // An older JVM's table may end before the slot, so it is read only once the function is admitted.
        match jvmti.admit(info).map(|env| (env, (**env).$function)) {
            Ok((env, Some(function))) => jvmti.check(info, function(env $(, $arg)*)),
            Ok((_, None)) => jvmti.check(info, $crate::sys::JVMTI_ERROR_NOT_AVAILABLE),
            Err(error) => Err(error),
        }
    }};
}

/// As `call!`, for a function whose last parameter receives its result. Gives that result.
macro_rules! get {
    ($jvmti:expr, $function:ident $(, $arg:expr)* $(,)?) => {{
        let mut out = ::std::mem::zeroed();
        call!($jvmti, $function $(, $arg)*, &raw mut out).map(|()| out)
    }};
}

/// As `call!`, for a function that may run Java in the live phase, and so needs the guards of `with_jni`.
macro_rules! call_java {
    ($jvmti:expr, $function:ident $(, $arg:expr)* $(,)?) => {
        $jvmti.running_java(&$crate::sys::functions::$function, || call!($jvmti, $function $(, $arg)*))
    };
}

/// Calls a JNI function through a raw `JNIEnv`. It needs an `unsafe` block.
macro_rules! raw_jni {
    ($env:expr, $function:ident $(, $arg:expr)* $(,)?) => {{
        let env: *mut $crate::sys::JNIEnv = $env;
        ((**env).v1_6.$function)(env $(, $arg)*)
    }};
}

impl Jvmti {
    /// Refuses a call that this JVM, this thread or this environment cannot take now.
    #[inline]
    pub(crate) fn admit(&self, function: &FunctionInfo) -> Result<*mut sys::jvmtiEnv> {
        if self.version() < since(function)
            || self.env_state() == EnvState::Disposed
            || (!function.callback_safe && ThreadFlag::Restricted.is_current())
            || (function.runs_java && ThreadFlag::Leaving.is_current())
        {
            return Err(self.refusal(function));
        }
        Ok(self.as_raw())
    }

    #[inline]
    pub(crate) fn check(&self, function: &FunctionInfo, code: sys::jvmtiError) -> Result<()> {
        if code == sys::JVMTI_ERROR_NONE {
            Ok(())
        } else {
            Err(self.failure(function, ErrorCode::from_raw(code)))
        }
    }

    pub(crate) fn running_java(
        &self,
        function: &FunctionInfo,
        call: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        self.admit(function)?;
        if self.phase().is_ok_and(|phase| phase != Phase::LIVE) {
            return call();
        }
        self.with_jni(|_| Ok(call())).map_err(|error| error.context(function.name))?
    }

    #[cold]
    fn refusal(&self, function: &FunctionInfo) -> Error {
        let name = function.name;
        if self.version() < since(function) {
            let (needed, running) = (since(function).jdk(), self.version().jdk());
            Error::with_code(
                ErrorCode::NOT_AVAILABLE,
                format_args!("{name} needs JDK {needed} or later, and this is JDK {running}"),
            )
        } else if self.env_state() == EnvState::Disposed {
            Error::with_code(
                ErrorCode::INVALID_ENVIRONMENT,
                format_args!("{name} was called after the agent failed to load"),
            )
        } else if function.runs_java && ThreadFlag::Leaving.is_current() {
            Error::msg(format_args!("{name} cannot be called while the thread is about to leave its frame"))
        } else {
            Error::msg(format_args!("{name} cannot be called in a restricted event or a heap walk"))
        }
    }

    /// Advises adding the capability only if that can work.
    fn capability_advice(&self, missing: Capabilities) -> String {
        if self.has_reached(Stage::Detached) {
            return "; the agent is detached".to_owned();
        }
        // SAFETY: the only argument is the result. It starts as zeros, since HotSpot writes only a part.
        match unsafe { get!(self, GetPotentialCapabilities) }.map(Capabilities::from_raw) {
            Ok(potential) if !potential.contains(missing) && self.0.is_attached => {
                format!("; {}", missing.explain_absence(self.version(), true, potential))
            }
            _ => missing.advice(),
        }
    }

    #[cold]
    pub(crate) fn failure(&self, function: &FunctionInfo, code: ErrorCode) -> Error {
        let advice = match (code, function.capability) {
            (ErrorCode::MUST_POSSESS_CAPABILITY, Some(bit)) => {
                let advice = |bit| self.capability_advice(Capabilities::from_bit(bit));
                advice(bit) + &function.also_needs.map(advice).unwrap_or_default()
            }
            (ErrorCode::WRONG_PHASE, _) => {
                let phases: Vec<_> =
                    function.phases.iter().map(|&phase| Phase::from_raw(phase).to_string()).collect();
                format!("; it works in the {} phase", phases.join(" or "))
            }
            (ErrorCode::UNATTACHED_THREAD, _) => "; call it inside `Jvmti::with_jni`".to_owned(),
            _ => String::new(),
        };
        Error::with_code(code, format_args!("{} failed: {code}{advice}", function.name))
    }
}

#[inline]
fn since(function: &FunctionInfo) -> Version {
    Version::new(function.since_major, function.since_minor)
}
