//! Checks the class files of a retransformation, which no caller has in hand.
//!
//! As in `read_back`, the newest environment's load hook gets what the others have made of a class. This one answers a
//! harmful file with bytes that are no class file, at which HotSpot gives up.

use std::cell::Cell;
use std::ffi::{c_char, c_uchar};
use std::ptr;

use jni::objects::JClass;
use jvmti_classfile::Bootstraps;

use crate::env::Jvmti;
use crate::env::aligned_stack::AlignedStack;
use crate::env::memory::{slice, view};
use crate::functions::system::environments::release;
use crate::{Capabilities, Error, ErrorCode, Result, sys};

const NO_CLASS_FILE: [u8; 8] = [0; 8];

struct Look {
    side: Jvmti,
    refusal: Cell<Option<Error>>,
}

thread_local! {
    /// Null, or that of the retransformation which this thread is in.
    static LOOK: Cell<*const Look> = const { Cell::new(ptr::null()) };
}

impl Jvmti {
    /// Runs `retransform`, which must not unwind, and makes it fail at a class file that HotSpot could crash on.
    pub(super) fn with_last_look(&self, retransform: impl FnOnce() -> Result<()>) -> Result<()> {
        let capabilities = Capabilities::RETRANSFORM_CLASSES | Capabilities::GET_CONSTANT_POOL;
        // SAFETY: the hook may run on any thread.
        let side = unsafe { self.last_load_hook(capabilities, inspect) }?;
        let look = Look { side, refusal: Cell::new(None) };
        let outer = LOOK.replace(&raw const look);
        let result = retransform();
        LOOK.set(outer);
        release(&look.side);
        result.map_err(|error| look.refusal.take().unwrap_or(error))
    }

    fn check_retransformed(&self, class: &JClass<'_>, bytes: &[u8]) -> Result<()> {
        let Some(hazard) = self.hazard(Some(class), bytes, Bootstraps::Kept)? else { return Ok(()) };
        let message = format!("cannot retransform {}: {hazard}", self.class_name(class)?);
        Err(Error::with_code(ErrorCode::ILLEGAL_ARGUMENT, message))
    }
}

unsafe extern "system" fn inspect(
    env: *mut sys::jvmtiEnv,
    _: *mut sys::JNIEnv,
    class: sys::jclass,
    _: sys::jobject,
    _: *const c_char,
    _: sys::jobject,
    length: sys::jint,
    bytes: *const c_uchar,
    new_length: *mut sys::jint,
    new_bytes: *mut *mut c_uchar,
) {
    let _aligned = AlignedStack::HERE;
    // SAFETY: a look outlives the call that runs this, and the rest are the JVM's arguments. It frees the answer.
    unsafe {
        if let Some(Look { side, refusal }) = LOOK.get().as_ref()
            && side.as_raw() == env
            && !class.is_null()
            && let Err(error) = side.check_retransformed(view(&class), slice(bytes, length))
            && let Ok(answer) = side.allocate_copy(&NO_CLASS_FILE)
        {
            (*new_bytes, *new_length) = (answer, NO_CLASS_FILE.len() as sys::jint);
            refusal.set(Some(error));
        }
    }
}
