//! Prepares the `jni` crate for a JVM that has no stack or heap left.
//!
//! When a class look-up fails, `jni` looks up exception classes to learn why. If those fail too, it recurses until
//! the process dies. It keeps each class that it has found, so finding them early ends the recursion.

use jni::exceptions::{
    JClassCircularityError, JClassFormatError, JClassNotFoundException, JExceptionInInitializerError,
    JLinkageError, JNoClassDefFoundError, JOutOfMemoryError, JSecurityException,
};
use jni::objects::{JClass, JClassLoader, JString, JThread, JThrowable};
use jni::refs::{LoaderContext, Reference};
use jvmti_core::__private::with_passing_care;

use crate::{Jvmti, Result};

pub(crate) fn run(jvmti: &Jvmti) -> Result<()> {
    with_passing_care(|| {
        jvmti.with_jni(|env| {
        let bootstrap = JClassLoader::null();
        let loader = LoaderContext::Loader(&bootstrap);
        macro_rules! look_up {
            ($($class:ident)*) => { $($class::lookup_class(env, &loader)?;)* };
        }
        look_up!(JClass JClassLoader JString JThread JThrowable);
        look_up!(JClassCircularityError JClassFormatError JClassNotFoundException JExceptionInInitializerError);
        look_up!(JLinkageError JNoClassDefFoundError JOutOfMemoryError JSecurityException);
        Ok(())
    })
    })
}
