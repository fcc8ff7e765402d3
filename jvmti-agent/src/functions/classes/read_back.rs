//! Gets the class file of a loaded class, and changes nothing.
//!
//! JVMTI shows it only to the load hook of a retransformation. So this begins one, takes the bytes in an environment
//! of its own, and leaves an exception pending, at which HotSpot gives up before it has parsed them. That environment
//! is the newest, so it gets what the other agents' hooks have made of the class.

use std::cell::Cell;
use std::ffi::{c_char, c_uchar};
use std::ptr;

use jni::objects::{JClass, JObject};
use jni::{jni_sig, jni_str};

use crate::env::Jvmti;
use crate::env::aligned_stack::AlignedStack;
use crate::env::memory::slice;
use crate::functions::system::environments::release;
use crate::{Capabilities, Error, GlobalRef, Result, sys};

struct Request {
    class: sys::jclass,
    exception: sys::jthrowable,
    bytes: Cell<Option<Vec<u8>>>,
}

thread_local! {
    /// Null, or that of the `read` which this thread is in.
    static REQUEST: Cell<*const Request> = const { Cell::new(ptr::null()) };
}

/// Whether this thread's retransformation is one that will be given up.
pub(crate) fn is_reading() -> bool {
    !REQUEST.get().is_null()
}

/// It makes its environment on first use, and ends it when it is dropped.
pub(crate) struct ClassReader<'a> {
    jvmti: &'a Jvmti,
    side: Option<(Jvmti, GlobalRef<JObject<'static>>)>,
}

impl<'a> ClassReader<'a> {
    pub(crate) fn new(jvmti: &'a Jvmti) -> Self {
        Self { jvmti, side: None }
    }

    /// The class file that a retransformation would install now.
    pub(crate) fn read(&mut self, class: &JClass<'_>) -> Result<Vec<u8>> {
        let (side, exception) = match &mut self.side {
            Some(side) => side,
            none => none.insert(open(self.jvmti)?),
        };
        let request =
            Request { class: class.as_raw(), exception: exception.as_raw(), bytes: Cell::new(None) };
        let outer = REQUEST.replace(&raw const request);
        // Nothing in here unwinds: the handlers that it runs are caught.
        let result = side.retransform_classes(&[class]);
        REQUEST.set(outer);
        let failure = || result.err().unwrap_or_else(|| Error::msg("the JVM did not show the class file"));
        request.bytes.take().ok_or_else(failure)
    }
}

impl Drop for ClassReader<'_> {
    fn drop(&mut self) {
        self.side.iter().for_each(|(side, _)| release(side));
    }
}

fn open(jvmti: &Jvmti) -> Result<(Jvmti, GlobalRef<JObject<'static>>)> {
    let exception = jvmti.with_jni(|env| {
        jvmti.global_ref(&env.new_object(jni_str!("java/lang/Error"), jni_sig!("()V"), &[])?)
    })?;
    // SAFETY: the hook may run on any thread.
    Ok((unsafe { jvmti.last_load_hook(Capabilities::RETRANSFORM_CLASSES, take) }?, exception))
}

unsafe extern "system" fn take(
    _: *mut sys::jvmtiEnv,
    jni: *mut sys::JNIEnv,
    class: sys::jclass,
    _: sys::jobject,
    _: *const c_char,
    _: sys::jobject,
    length: sys::jint,
    bytes: *const c_uchar,
    _: *mut sys::jint,
    _: *mut *mut c_uchar,
) {
    let _aligned = AlignedStack::HERE;
    // SAFETY: a request and its references outlive the call that runs this, and the rest are the JVM's arguments.
    // Another thread's reader has this hook too, and may have thrown already.
    unsafe {
        if let Some(request) = REQUEST.get().as_ref()
            && !raw_jni!(jni, ExceptionCheck)
            && raw_jni!(jni, IsSameObject, class, request.class)
        {
            request.bytes.set(Some(slice(bytes, length).to_vec()));
            raw_jni!(jni, Throw, request.exception);
        }
    }
}
