//! Checks each class file as HotSpot is about to merge it. No caller has that in hand: hooks make or change it.
//!
//! As in `read_back`, the newest environment's load hook gets what the others have made of a class. This one answers a
//! harmful file with bytes that are no class file, at which HotSpot gives up, unless it can be mended.

use std::cell::Cell;
use std::ffi::{c_char, c_uchar};
use std::ptr;

use jni::objects::JClass;
use jvmti_classfile::Bootstraps;

use crate::env::Jvmti;
use crate::env::aligned_stack::AlignedStack;
use crate::env::memory::{slice, view};
use crate::functions::system::environments::release;
use crate::{Capabilities, Error, ErrorCode, Result, VmKind, sys};

const NO_CLASS_FILE: [u8; 8] = [0; 8];

struct Look {
    side: Jvmti,
    /// What is being done, for a message.
    verb: &'static str,
    refusal: Cell<Option<Error>>,
}

thread_local! {
    /// Null, or that of the change which this thread is in.
    static LOOK: Cell<*const Look> = const { Cell::new(ptr::null()) };
}

impl Jvmti {
    /// Has `change`, which must not unwind, change `count` classes, and makes it fail at a class file that HotSpot could
    /// crash on.
    pub(super) fn with_last_look(
        &self,
        verb: &'static str,
        needed: Capabilities,
        count: usize,
        change: &dyn Fn(usize) -> Result<()>,
    ) -> Result<()> {
        if self.vm_kind() != VmKind::HotSpot {
            return change(count);
        }
        // The JVM refuses this before another environment takes a capability, which has lasting effects.
        if !self.capabilities()?.contains(needed) {
            change(0)?;
        }
        let capabilities = Capabilities::RETRANSFORM_CLASSES | Capabilities::GET_CONSTANT_POOL;
        // SAFETY: the hook may run on any thread.
        let side = unsafe { self.last_load_hook(capabilities, inspect) }?;
        let look = Look { side, verb, refusal: Cell::new(None) };
        let outer = LOOK.replace(&raw const look);
        let result = change(count);
        LOOK.set(outer);
        release(&look.side);
        result.map_err(|error| look.refusal.take().unwrap_or(error))
    }
}

impl Look {
    /// What the JVM is to get in place of `bytes`.
    fn answer(&self, class: &JClass<'_>, bytes: &[u8]) -> Result<Option<Vec<u8>>> {
        let Self { side, verb, .. } = self;
        let Some(hazard) = side.hazard(Some(class), bytes, Bootstraps::Kept)? else {
            return side.mended(Some(class), bytes);
        };
        let message = format!("cannot {verb} {}: {hazard}", side.class_name(class)?);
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
        if let Some(look) = LOOK.get().as_ref()
            && look.side.as_raw() == env
            && !class.is_null()
            && let Some(answer) = look.answer(view(&class), slice(bytes, length)).unwrap_or_else(|error| {
                look.refusal.set(Some(error));
                Some(NO_CLASS_FILE.into())
            })
            && let Ok(copy) = look.side.allocate_copy(&answer)
        {
            (*new_bytes, *new_length) = (copy, answer.len() as sys::jint);
        }
    }
}
