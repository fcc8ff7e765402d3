//! The function table. Every slot checks what the spec says of its function, and then asks the VM.

use std::ffi::{c_char, c_uchar, c_void};
use std::slice;

use super::Environment;
use super::arguments::{Argument, read_all};
use super::hosted::contain;
use super::results::Out;
use super::{Status, Vm};
use crate::ErrorCode;
use crate::report::report;
use crate::sys::*;

jvmti_macros::host_slots!();

pub(super) fn new<V: Vm>() -> jvmtiInterface_1 {
    let mut table = jvmtiInterface_1::default();
    fill::<V>(&mut table);
    const SLOTS: usize = size_of::<jvmtiInterface_1>() / size_of::<*const ()>();
    // SAFETY: the table is an array of pointers. Only the reserved ones are still null, and they take any value.
    let slots = unsafe { slice::from_raw_parts_mut((&raw mut table).cast::<*const ()>(), SLOTS) };
    slots.iter_mut().filter(|slot| slot.is_null()).for_each(|slot| *slot = reserved as *const ());
    table
}

/// It takes a trait object so that it is compiled once, and not for each function.
///
/// # Safety
/// `env` is null or an environment of a live `Host<V>`.
unsafe fn enter<V: Vm>(
    env: *mut jvmtiEnv,
    function: &FunctionInfo,
    body: &dyn Fn(&Environment<V>) -> Status,
) -> jvmtiError {
    let call = || {
        // SAFETY: the caller vouches for `env`.
        let env = unsafe { env.cast::<Environment<V>>().as_ref() }.ok_or(ErrorCode::INVALID_ENVIRONMENT)?;
        env.admit(function)?;
        body(env)
    };
    let status = contain(function.name, call).unwrap_or(Err(ErrorCode::INTERNAL));
    status.map_or_else(ErrorCode::as_raw, |()| JVMTI_ERROR_NONE)
}

/// Keeps an array of the wrong length from the agent, which would read past it or be overwritten.
fn expect_length(function: &FunctionInfo, fits: bool) -> Status {
    if !fits {
        report(format_args!("in {}, the VM gave an array of the wrong length", function.name));
    }
    fits.then_some(()).ok_or(ErrorCode::INTERNAL)
}

extern "C" fn reserved() -> jvmtiError {
    JVMTI_ERROR_NOT_AVAILABLE
}
