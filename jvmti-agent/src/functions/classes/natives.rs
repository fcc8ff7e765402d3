//! Rust functions as Java native methods.
//!
//! A `jni::NativeMethod` is not enough to bind safely. It does not say whether it is static, which jni checks
//! only until one call has passed; it may claim any type for its receiver; and for a class that jni has no type
//! for, it may return any object. So `native_method!` makes a narrower kind, which is checked at each binding.

use std::any::Any;
use std::ffi::c_void;
use std::fmt;

use jni::Env;
use jni::errors::ErrorPolicy;
use jni::objects::JClass;
use jni::strings::JNIStr;
use jvmti_core::__private::{none_on, panics};

use crate::env::Jvmti;
use crate::env::arguments::java_string;
use crate::env::memory::Temporary;
use crate::{Error, ErrorCode, MethodId, Result, sys};

const ACC_STATIC: sys::jint = 0x0008;
const ACC_NATIVE: sys::jint = 0x0100;

/// The classes for which the function's Rust return type proves the Java one.
const RETURNABLE: [&str; 5] = ["Object", "String", "Class", "Thread", "Throwable"];

/// A Rust function that can implement a Java native method. `native_method!` makes one.
#[derive(Clone, Copy)]
pub struct NativeMethod {
    raw: sys::JNINativeMethod,
    is_static: bool,
}

// SAFETY: it points to two constant strings and a function.
unsafe impl Send for NativeMethod {}
// SAFETY: as above.
unsafe impl Sync for NativeMethod {}

/// For `native_method!`: refuses the text of a signature that would not mean the same to Rust and to the JVM.
///
/// jni copies a quoted class name into the descriptor, where `;` would begin another parameter, and `/` would name
/// a class that jni has not recognized. An escape could spell either, and `=` would set one of jni's properties.
#[track_caller]
pub const fn check_signature(source: &str) {
    let mut rest = source.as_bytes();
    while let [byte, others @ ..] = rest {
        assert!(
            !matches!(byte, b';' | b'/' | b'\\' | b'='),
            "write a class name with dots and without escapes, as in `java.util.List`"
        );
        rest = others;
    }
}

/// For `native_method!`.
///
/// # Safety
/// The function never unwinds. Its receiver is a `JClass` if `is_static` and otherwise a `JObject`, and its other
/// types are those that jni itself gives to the descriptor's.
pub const unsafe fn native_method(method: jni::NativeMethod<'static>, is_static: bool) -> NativeMethod {
    // SAFETY: jni's type is a transparent `JNINativeMethod`.
    let raw = unsafe { std::mem::transmute::<jni::NativeMethod<'static>, sys::JNINativeMethod>(method) };
    NativeMethod { raw, is_static }
}

impl NativeMethod {
    fn name(&self) -> &JNIStr {
        // SAFETY: it is a `&'static JNIStr`.
        unsafe { JNIStr::from_ptr(self.raw.name) }
    }

    fn descriptor(&self) -> &JNIStr {
        // SAFETY: it is a `&'static JNIStr`.
        unsafe { JNIStr::from_ptr(self.raw.signature) }
    }

    /// The function's address, if it may be bound to `method`. The names need not agree.
    pub(crate) fn address_for(&self, jvmti: &Jvmti, method: MethodId) -> Result<*mut c_void> {
        let [_, expected] = jvmti.method_name_and_descriptor(method)?;
        // SAFETY: the JVM refuses a stale id.
        let modifiers: sys::jint = unsafe { get!(jvmti, GetMethodModifiers, method.as_raw()) }?;
        let fault = if *expected != *self.descriptor() {
            format!("is {}, but the implementation is {}", &*expected, self.descriptor())
        } else if modifiers & ACC_NATIVE == 0 {
            "is not native".to_owned()
        } else if self.is_static && modifiers & ACC_STATIC == 0 {
            "is not static, but the implementation is".to_owned()
        } else if !self.is_static && modifiers & ACC_STATIC != 0 {
            "is static, but the implementation is not".to_owned()
        } else if !is_returnable(&expected.to_str()) {
            let classes = RETURNABLE.join(", ");
            format!("has a return type that cannot be checked; use a primitive, {classes} or an array of one")
        } else {
            return Ok(self.raw.fnPtr);
        };
        Err(Error::msg(format_args!("{} {fault}", jvmti.method_name(method)?)))
    }
}

fn is_returnable(descriptor: &str) -> bool {
    // A class name may contain `)`, so the end of the parameters is found by walking them.
    let mut rest = descriptor;
    while let Some(first) = rest.chars().next().filter(|&first| first != ')') {
        rest =
            if first == 'L' { rest.split_once(';').unwrap_or_default().1 } else { &rest[first.len_utf8()..] };
    }
    let element = rest.trim_start_matches([')', '[']);
    let class = element.strip_prefix("Ljava/lang/").and_then(|class| class.strip_suffix(';'));
    element.len() == 1 || class.is_some_and(|class| RETURNABLE.contains(&class))
}

impl fmt::Debug for NativeMethod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", if self.is_static { "static " } else { "" }, self.name(), self.descriptor())
    }
}

impl Jvmti {
    /// Binds native methods that a prepared class declares. It does not initialize the class, so a `ClassPrepare`
    /// handler can do it before any of the class's code runs.
    ///
    /// If one does not fit its Java method, none is bound, and the error says why. The JDK's own methods are refused.
    /// So is one like `my_getClass`, whose function a [prefix](Self::set_native_method_prefix) would pass on to a method
    /// of the JDK, or from a static method to one that is not, or the reverse.
    ///
    /// On JDK 8, and before the live phase, every class of the bootstrap, platform or extension loader counts as the
    /// JDK's.
    ///
    /// To fit, the class declares the method as `native`, with the same descriptor, and static exactly if the
    /// function is. The JVM trusts whatever comes back, so for a type that `native_method!` cannot return, declare
    /// `Object` and cast in Java. The functions reach the agent through [`running`](crate::running):
    ///
    /// ```
    /// use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
    ///
    /// use jvmti_agent::prelude::*;
    /// use jvmti_agent::running;
    ///
    /// #[derive(Default)]
    /// struct Classes(AtomicI64);
    ///
    /// #[jvmti_listener]
    /// impl Classes {
    ///     #[jvmti_event]
    ///     fn prepared(&self, event: &ClassPrepare) -> Result<()> {
    ///         self.0.fetch_add(1, Relaxed);
    ///         if event.jvmti().class_name(event.class())? == "com.example.Stats" {
    ///             let natives = [native_method! { static fn class_count() -> jlong }];
    ///             event.jvmti().register_natives(event.class(), &natives)?;
    ///         }
    ///         Ok(())
    ///     }
    /// }
    ///
    /// /// `static native long classCount();`
    /// fn class_count<'l>(_: &mut jni::Env<'l>, _: JClass<'l>) -> Result<i64> {
    ///     Ok(running::listener::<Classes>()?.0.load(Relaxed))
    /// }
    /// ```
    pub fn register_natives(&self, class: &JClass<'_>, methods: &[NativeMethod]) -> Result<()> {
        let check = |method| self.check_replaceable(method, "register_natives_unchecked");
        // SAFETY: the check passes no method of the JDK.
        unsafe { self.bind_natives(class, methods, &check) }
    }

    /// As [`register_natives`](Self::register_natives), for the JDK's methods too. Each must still fit.
    ///
    /// # Safety
    /// Each function does all that the JDK and the JVM rely on its method to do, also when it fails or panics. That
    /// includes any method for which a prefix makes it stand.
    pub unsafe fn register_natives_unchecked(
        &self,
        class: &JClass<'_>,
        methods: &[NativeMethod],
    ) -> Result<()> {
        // SAFETY: the caller vouches for the functions.
        unsafe { self.bind_natives(class, methods, &|_| Ok(())) }
    }

    /// # Safety
    /// Each function can stand in for its method, if `check` passes that.
    unsafe fn bind_natives(
        &self,
        class: &JClass<'_>,
        methods: &[NativeMethod],
        check: &dyn Fn(MethodId) -> Result<()>,
    ) -> Result<()> {
        self.with_jni(|env| {
            let declared = self.class_methods(class)?;
            let _loaded = self.hold_non_null(class)?;
            let mut checked = Vec::new();
            for native in methods {
                let method = self.counterpart(class, &declared, native)?;
                native.address_for(self, method)?;
                check(method)?;
                checked.push(native.raw);
            }
            // HotSpot crashes on a primitive class, which declares nothing and so gets only this far.
            // A stop that the checks have made pending becomes the error.
            if checked.is_empty() || env.exception_check() {
                return Ok(());
            }
            let count = sys::jint::try_from(checked.len())?;
            // SAFETY: the class is held and declares methods, and each function fits the one that it names.
            match unsafe { raw_jni!(env.get_raw(), RegisterNatives, class.as_raw(), checked.as_ptr(), count) }
            {
                sys::JNI_OK => Ok(()),
                status => Err(Error::msg(format_args!("RegisterNatives gave {status}"))),
            }
        })
        .map_err(|error| error.context("cannot register native methods"))
    }

    /// Refuses a native method of the JDK, which takes what those return for addresses, sizes and types. Also one whose
    /// function a prefix could pass to such a method, or to one with another kind of receiver.
    pub(crate) fn check_replaceable(&self, method: MethodId, twin: &str) -> Result<()> {
        let refuse = |fault: fmt::Arguments<'_>| {
            let name = self.method_name(method)?;
            let message =
                format!("{name} {fault}; if you can vouch for the function, use the unsafe `{twin}`");
            Err(Error::with_code(ErrorCode::ILLEGAL_ARGUMENT, message))
        };
        if self.with_declaring_class(method, |class| self.is_jdks_own(class))? {
            return refuse(format_args!("is the JDK's, which relies on what it does"));
        }
        for heir in self.with_declaring_class(method, |class| self.heirs_of_function(class, method))? {
            if self.method_modifiers(heir)?.is_static() != self.method_modifiers(method)?.is_static()
                || self.with_declaring_class(heir, |class| self.is_jdks_own(class))?
            {
                return refuse(format_args!("would stand for {} under a prefix", self.method_name(heir)?));
            }
        }
        Ok(())
    }

    fn with_declaring_class<T>(
        &self,
        method: MethodId,
        f: impl FnOnce(&JClass<'_>) -> Result<T>,
    ) -> Result<T> {
        // SAFETY: the method has just been found valid, and the result is a new local reference to a class.
        let class = unsafe { Temporary::new(self, get!(self, GetMethodDeclaringClass, method.as_raw())?) };
        // SAFETY: it is a class.
        f(unsafe { class.view() })
    }

    fn is_jdks_own(&self, class: &JClass<'_>) -> Result<bool> {
        // A VM on a `Host` has no loaders.
        let is_jdks = none_on(ErrorCode::NOT_AVAILABLE, self.is_jdk_class(class))?.unwrap_or(false);
        Ok(is_jdks && !self.is_outside_modules(class).unwrap_or(false))
    }

    /// Tells an agent's helper on the bootstrap path from the JDK, which is all in named modules. It is an error on
    /// JDK 8 and before the live phase.
    fn is_outside_modules(&self, class: &JClass<'_>) -> Result<bool> {
        let name = self.class_name(class)?.replace('.', "/");
        let package = java_string("package", name.rsplit_once('/').unwrap_or_default().0)?;
        self.with_class_loader(class, |loader| {
            let loader = loader.map_or(std::ptr::null_mut(), |loader| loader.as_raw());
            // SAFETY: it is null or a loader, and the result is null or a new local reference.
            let module =
                unsafe { Temporary::new(self, get!(self, GetNamedModule, loader, package.as_ptr())?) };
            Ok(module.as_raw().is_null())
        })?
    }

    /// The method with this name and descriptor, or else one with the name, for the error to describe.
    fn counterpart(
        &self,
        class: &JClass<'_>,
        declared: &[MethodId],
        native: &NativeMethod,
    ) -> Result<MethodId> {
        let mut namesake = None;
        for &method in declared {
            let [name, descriptor] = self.method_name_and_descriptor(method)?;
            if *name == *native.name() {
                if *descriptor == *native.descriptor() {
                    return Ok(method);
                }
                namesake = Some(method);
            }
        }
        let Some(method) = namesake else {
            let message = format!("{} declares no method `{}`", self.class_name(class)?, native.name());
            return Err(Error::with_code(ErrorCode::NOT_FOUND, message));
        };
        Ok(method)
    }
}

/// For `native_method!`: an error or a panic becomes a `RuntimeException` in the Java caller.
#[derive(Debug)]
pub struct ThrowToCaller;

impl<T: Default, E: fmt::Display> ErrorPolicy<T, E> for ThrowToCaller {
    type Captures<'l: 'm, 'm> = ();

    fn on_error<'l: 'm, 'm>(env: &mut Env<'l>, (): &mut (), error: E) -> jni::errors::Result<T> {
        if !env.exception_check() {
            // jni reports a successful throw as an error.
            let _ = env.throw(error.to_string());
        }
        Ok(T::default())
    }

    fn on_panic<'l: 'm, 'm>(
        env: &mut Env<'l>,
        (): &mut (),
        payload: Box<dyn Any + Send>,
    ) -> jni::errors::Result<T> {
        env.exception_clear();
        let _ = env.throw(format!("the native method {}", panics::describe(payload)));
        Ok(T::default())
    }

    /// The error's `Display` or destructor panicked. jni would drop the payload, outside any catch.
    fn on_internal_panic<'l: 'm, 'm>((): &mut (), payload: Box<dyn Any + Send>) -> T {
        jvmti_core::__private::report::report(format_args!(
            "a native method's error {}",
            panics::describe(payload)
        ));
        T::default()
    }
}

#[cfg(test)]
mod tests {
    use super::is_returnable;

    #[test]
    fn only_a_return_type_that_rust_proves_is_accepted() {
        for good in ["()V", "(LFoo;I)[[J", "([LFoo;)Ljava/lang/String;", "(La)b;)[Ljava/lang/Thread;"] {
            assert!(is_returnable(good), "{good}");
        }
        for bad in ["()LFoo;", "()[Ljava/lang/Integer;", "()La)Ljava/lang/String;", "(Ljava/lang/String;)LI;"]
        {
            assert!(!is_returnable(bad), "{bad}");
        }
    }
}
