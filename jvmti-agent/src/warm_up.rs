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

use crate::handlers::Handlers;
use crate::{EventId, Result};

/// The events that exhaustion itself causes. Other agents are spared, because one use of JNI slows their events.
const AT_RISK: [EventId; 3] = [EventId::EXCEPTION, EventId::EXCEPTION_CATCH, EventId::RESOURCE_EXHAUSTED];

pub(crate) fn run(handlers: &Handlers) -> Result<()> {
    if !AT_RISK.into_iter().any(|event| handlers.has_admitted(event)) {
        return Ok(());
    }
    handlers.jvmti.with_jni(|env| {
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
}
