//! A VM's answers in C's form, in memory that the agent deallocates.

use std::ffi::{c_char, c_void};
use std::ptr::{self, NonNull};

use jni::strings::JNIString;

use super::Environment;
use super::blocks::Unit;
use super::descriptions::*;
use super::{ExtensionEvent, ExtensionParam, Status, Vm};
use crate::{Capabilities, ErrorCode, FieldId, Frame, MethodId, Phase, sys};

/// Where a result goes, if the agent wants it. The place may be uninitialized.
pub(super) struct Out<T>(Option<NonNull<T>>);

impl<T> Out<T> {
    /// # Safety
    /// `raw` is null or a place for a `T`, for as long as the result lives.
    pub(super) unsafe fn new(raw: *mut T) -> Self {
        Self(NonNull::new(raw))
    }

    pub(super) fn put<V: Vm>(self, env: &Environment<V>, value: impl Answer<Raw = T>) -> Status {
        // SAFETY: `new` was promised room for one.
        unsafe { self.put_all(env, [value]) }
    }

    /// # Safety
    /// The place is an array with room for all of `values`.
    pub(super) unsafe fn put_all<V: Vm>(
        self,
        env: &Environment<V>,
        values: impl IntoIterator<Item: Answer<Raw = T>>,
    ) -> Status {
        let Some(place) = self.0 else { return Ok(()) };
        for (index, value) in values.into_iter().enumerate() {
            // SAFETY: the caller vouches for the room.
            unsafe { place.add(index).write(value.into_raw(env)?) };
        }
        Ok(())
    }
}

pub(super) trait Answer {
    type Raw;

    fn into_raw<V: Vm>(self, env: &Environment<V>) -> Status<Self::Raw>;
}

macro_rules! answers {
    ($($answer:ty => $raw:ty: |$value:ident, $env:pat_param| $convert:expr;)*) => {$(
        impl Answer for $answer {
            type Raw = $raw;

            fn into_raw<V: Vm>(self, $env: &Environment<V>) -> Status<$raw> {
                let $value = self;
                Ok($convert)
            }
        }
    )*};
    ($($plain:ty),*) => {
        answers!($($plain => $plain: |value, _| value;)*);
    };
}

answers!(bool, u8, u32, i32, i64, f32, f64, *mut u8, *mut c_void, sys::jobject, sys::jrawMonitorID);
answers!(sys::jvmtiLineNumberEntry, sys::jvmtiMonitorStackDepthInfo, sys::jvmtiTimerInfo);

answers! {
    usize => sys::jint: |length, _| count(length)?;
    MethodId => sys::jmethodID: |method, _| method.as_raw();
    FieldId => sys::jfieldID: |field, _| field.as_raw();
    Phase => sys::jvmtiPhase: |phase, _| phase.as_raw();
    Capabilities => sys::jvmtiCapabilities: |capabilities, _| capabilities.as_raw();
    ErrorCode => sys::jvmtiError: |code, _| code.as_raw();
    Status => sys::jvmtiError: |status, _| status.map_or_else(ErrorCode::as_raw, |()| sys::JVMTI_ERROR_NONE);
    &str => *mut c_char: |text, env| JNIString::new(text).as_cstr().to_bytes_with_nul().to_vec().into_raw(env)?.cast();
    String => *mut c_char: |text, env| text.as_str().into_raw(env)?;
    Option<String> => *mut c_char: |text, env| text.map_or(Ok(ptr::null_mut()), |text| text.into_raw(env))?;
    Frame => sys::jvmtiFrameInfo: |frame, _| sys::jvmtiFrameInfo { method: frame.method().as_raw(), location: frame.location() };
    sys::jniNativeInterface => *mut sys::jniNativeInterface: |table, env| {
        let copy = allocate::<_, sys::jniNativeInterface>(env, size_of_val(&table))?;
        // SAFETY: the block is new, aligned, and as large as the table.
        unsafe { copy.write(table) };
        copy
    };
    ThreadDescription => sys::jvmtiThreadInfo: |thread, env| sys::jvmtiThreadInfo { name: thread.name.into_raw(env)?, ..thread.info };
    GroupDescription => sys::jvmtiThreadGroupInfo: |group, env| sys::jvmtiThreadGroupInfo {
        parent: group.parent,
        name: group.name.into_raw(env)?,
        max_priority: group.max_priority,
        is_daemon: group.is_daemon,
    };
    MonitorDescription => sys::jvmtiMonitorUsage: |monitor, env| sys::jvmtiMonitorUsage {
        owner: monitor.owner,
        entry_count: monitor.entry_count,
        waiter_count: count(monitor.waiters.len())?,
        waiters: monitor.waiters.into_raw(env)?,
        notify_waiter_count: count(monitor.notify_waiters.len())?,
        notify_waiters: monitor.notify_waiters.into_raw(env)?,
    };
    VariableDescription => sys::jvmtiLocalVariableEntry: |variable, env| sys::jvmtiLocalVariableEntry {
        start_location: variable.start_location,
        length: variable.length,
        name: variable.name.into_raw(env)?,
        signature: variable.descriptor.into_raw(env)?,
        generic_signature: variable.generic_signature.into_raw(env)?,
        slot: variable.slot,
    };
    ExtensionParam => sys::jvmtiParamInfo: |param, env| sys::jvmtiParamInfo {
        name: param.name.into_raw(env)?,
        kind: param.kind,
        base_type: param.base_type,
        null_ok: param.is_nullable,
    };
    ExtensionEvent => sys::jvmtiExtensionEventInfo: |event, env| sys::jvmtiExtensionEventInfo {
        extension_event_index: event.event.as_raw().cast_signed(),
        id: event.id.into_raw(env)?,
        short_description: event.description.into_raw(env)?,
        param_count: count(event.params.len())?,
        params: event.params.to_vec().into_raw(env)?,
    };
    ExtensionFunction => sys::jvmtiExtensionFunctionInfo: |function, env| sys::jvmtiExtensionFunctionInfo {
        func: Some(function.function),
        id: function.id.into_raw(env)?,
        short_description: function.description.into_raw(env)?,
        param_count: count(function.params.len())?,
        params: function.params.to_vec().into_raw(env)?,
        error_count: count(function.errors.len())?,
        errors: function.errors.to_vec().into_raw(env)?,
    };
}

impl<T: Answer> Answer for Vec<T> {
    type Raw = *mut T::Raw;

    fn into_raw<V: Vm>(self, env: &Environment<V>) -> Status<Self::Raw> {
        let array = allocate(env, self.len().saturating_mul(size_of::<T::Raw>()))?;
        // SAFETY: the block is new, aligned, and has room for each item.
        unsafe { Out::new(array).put_all(env, self) }.map(|()| array)
    }
}

/// The agent deallocates these once, so the frames follow the entries in one block.
impl Answer for Vec<StackDescription> {
    type Raw = *mut sys::jvmtiStackInfo;

    fn into_raw<V: Vm>(self, env: &Environment<V>) -> Status<Self::Raw> {
        let entries = (self.len() * size_of::<sys::jvmtiStackInfo>())
            .next_multiple_of(align_of::<sys::jvmtiFrameInfo>());
        let frames =
            self.iter().map(|stack| stack.frames.len() * size_of::<sys::jvmtiFrameInfo>()).sum::<usize>();
        let block = allocate::<_, sys::jvmtiStackInfo>(env, entries + frames)?;
        let mut frame_buffer = block.wrapping_byte_add(entries).cast::<sys::jvmtiFrameInfo>();
        for (index, StackDescription { thread, state, frames }) in self.into_iter().enumerate() {
            let (length, frame_count) = (frames.len(), count(frames.len())?);
            // SAFETY: the block is new and aligned, and has room for each entry and then for each frame.
            unsafe {
                block.add(index).write(sys::jvmtiStackInfo { thread, state, frame_buffer, frame_count });
                Out::new(frame_buffer).put_all(env, frames)?;
                frame_buffer = frame_buffer.add(length);
            }
        }
        Ok(block)
    }
}

/// A block from the VM's `Allocate`, which is the host's unless the VM supplies it. It is null for no bytes.
fn allocate<V: Vm, T>(env: &Environment<V>, size: usize) -> Status<*mut T> {
    const { assert!(align_of::<T>() <= align_of::<Unit>()) };
    let block = env.vm().allocate(env, size.try_into().map_err(|_| ErrorCode::OUT_OF_MEMORY)?)?.cast::<T>();
    assert!(block.is_aligned() && (size == 0 || !block.is_null()), "`allocate` gave no usable block");
    Ok(block)
}

pub(super) fn count(length: usize) -> Status<sys::jint> {
    length.try_into().map_err(|_| ErrorCode::OUT_OF_MEMORY)
}
