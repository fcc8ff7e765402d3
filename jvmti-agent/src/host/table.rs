//! The function table. Every slot checks what the spec says of its function, and then does it or refuses.

use std::ffi::{CStr, c_char, c_void};
use std::{mem, slice};

use super::arguments::{Argument, Class, Name, Object, Out, Thread};
use super::environment::Environment;
use super::hosted::contain;
use super::{Status, Vm};
use crate::sys::*;
use crate::{Capabilities, ErrorCode, EventId, FieldId, MethodId};

pub(super) fn new<V: Vm>() -> jvmtiInterface_1 {
    let mut table = jvmtiInterface_1::default();
    macro_rules! refuse {
        ($($function:ident)*) => {
            $(table.$function = Slot::refusal::<V, { functions::$function.slot }>();)*
        };
    }
    jvmti_macros::for_each_function!(refuse);

    macro_rules! serve {
        ($($function:ident: $method:ident($($name:ident: $type:ty),*);)*) => {$(
            #[allow(non_snake_case, reason = "the name is C's")]
            unsafe extern "system" fn $function<V: Vm>(
                env: *mut jvmtiEnv,
                $($name: <$type as Argument>::Raw),*
            ) -> jvmtiError {
                // SAFETY: these are an agent's arguments to this function of a host's environment.
                unsafe { enter::<V>(env, &functions::$function, |env| env.$method($(Argument::check($name)?),*)) }
            }
            table.$function = Some($function::<V>);
        )*};
    }
    serve! {
        GetVersionNumber: version(out: Out<jint>);
        GetPhase: phase(out: Out<jvmtiPhase>);
        GetSystemProperty: property(name: &CStr, out: Out<*mut c_char>);
        DisposeEnvironment: dispose();
        GetErrorName: error_name(error: jvmtiError, out: Out<*mut c_char>);
        GetEnvironmentLocalStorage: storage(out: Out<*mut c_void>);
        SetEnvironmentLocalStorage: set_storage(data: *const c_void);
        Allocate: allocate(size: jlong, out: Out<*mut u8>);
        Deallocate: deallocate(memory: *mut u8);

        GetPotentialCapabilities: potential_capabilities(out: Out<jvmtiCapabilities>);
        GetCapabilities: capabilities(out: Out<jvmtiCapabilities>);
        AddCapabilities: add_capabilities(wanted: Capabilities);
        RelinquishCapabilities: relinquish_capabilities(unwanted: Capabilities);

        SetEventCallbacks: set_callbacks(callbacks: *const jvmtiEventCallbacks, size: jint);
        GenerateEvents: generate_events(event: EventId);
        GetExtensionEvents: extension_events(length: Out<jint>, out: Out<*mut jvmtiExtensionEventInfo>);
        SetExtensionEventCallback: set_extension_callback(index: jint, callback: Option<jvmtiExtensionEvent>);
        SetBreakpoint: set_breakpoint(method: MethodId, location: jlocation);
        ClearBreakpoint: clear_breakpoint(method: MethodId, location: jlocation);
        SetFieldAccessWatch: watch_access(class: Class, field: FieldId);
        ClearFieldAccessWatch: unwatch_access(class: Class, field: FieldId);
        SetFieldModificationWatch: watch_modification(class: Class, field: FieldId);
        ClearFieldModificationWatch: unwatch_modification(class: Class, field: FieldId);
        NotifyFramePop: notify_frame_pop(thread: Thread, depth: jint);

        CreateRawMonitor: create_monitor(name: Name, out: Out<jrawMonitorID>);
        DestroyRawMonitor: destroy_monitor(monitor: jrawMonitorID);
        RawMonitorEnter: enter_monitor(monitor: jrawMonitorID);
        RawMonitorExit: exit_monitor(monitor: jrawMonitorID);
        RawMonitorWait: wait(monitor: jrawMonitorID, millis: jlong);
        RawMonitorNotify: notify(monitor: jrawMonitorID);
        RawMonitorNotifyAll: notify_all(monitor: jrawMonitorID);

        GetCurrentThread: current_thread(out: Out<jthread>);
        GetAllThreads: all_threads(length: Out<jint>, out: Out<*mut jthread>);
        GetThreadInfo: thread_info(thread: Thread, out: Out<jvmtiThreadInfo>);
        GetThreadState: thread_state(thread: Thread, out: Out<jint>);
        GetThreadLocalStorage: thread_storage(thread: Thread, out: Out<*mut c_void>);
        SetThreadLocalStorage: set_thread_storage(thread: Thread, data: *const c_void);
        RunAgentThread: run_agent_thread(thread: Thread, body: jvmtiStartFunction, data: *const c_void, priority: jint);
        GetFrameCount: frame_count(thread: Thread, out: Out<jint>);
        GetFrameLocation: frame_location(thread: Thread, depth: jint, method: Out<jmethodID>, at: Out<jlocation>);
        GetStackTrace: stack_trace(thread: Thread, start: jint, limit: jint, out: Out<jvmtiFrameInfo>, length: Out<jint>);

        GetLoadedClasses: loaded_classes(length: Out<jint>, out: Out<*mut jclass>);
        GetClassSignature: class_signature(class: Class, plain: OptionalText, generic: OptionalText);
        GetClassStatus: class_status(class: Class, out: Out<jint>);
        GetSourceFileName: source_file(class: Class, out: Out<*mut c_char>);
        GetClassMethods: class_methods(class: Class, length: Out<jint>, out: Out<*mut jmethodID>);
        GetMethodName: method_name(method: MethodId, name: OptionalText, plain: OptionalText, generic: OptionalText);
        GetMethodDeclaringClass: declaring_class(method: MethodId, out: Out<jclass>);
        GetLineNumberTable: line_table(method: MethodId, length: Out<jint>, out: Out<*mut jvmtiLineNumberEntry>);
        IsMethodNative: is_native(method: MethodId, out: Out<jboolean>);
        IsMethodObsolete: is_obsolete(method: MethodId, out: Out<jboolean>);
        GetMethodModifiers: method_modifiers(method: MethodId, out: Out<jint>);
        GetClassFields: class_fields(class: Class, length: Out<jint>, out: Out<*mut jfieldID>);
        GetFieldName: field_name(class: Class, field: FieldId, name: OptionalText, plain: OptionalText, generic: OptionalText);
        GetObjectHashCode: hash_code(object: Object, out: Out<jint>);
    }
    // SAFETY: every C ABI passes a variadic function's named arguments as it does another's, and no other is read.
    table.SetEventNotificationMode = Some(unsafe { mem::transmute::<FixedSetMode, SetMode>(set_mode::<V>) });

    const SLOTS: usize = size_of::<jvmtiInterface_1>() / size_of::<*const ()>();
    // SAFETY: the table is an array of pointers. Only the reserved ones are still null, and they take any value.
    let slots = unsafe { slice::from_raw_parts_mut((&raw mut table).cast::<*const ()>(), SLOTS) };
    slots.iter_mut().filter(|slot| slot.is_null()).for_each(|slot| *slot = reserved as *const ());
    table
}

pub(super) type OptionalText = Option<Out<*mut c_char>>;
type SetMode = unsafe extern "C" fn(*mut jvmtiEnv, jvmtiEventMode, jvmtiEvent, jthread, ...) -> jvmtiError;
type FixedSetMode = unsafe extern "C" fn(*mut jvmtiEnv, jvmtiEventMode, jvmtiEvent, jthread) -> jvmtiError;

/// # Safety
/// `env` is null or an environment of a live `Host<V>`.
unsafe fn enter<V: Vm>(
    env: *mut jvmtiEnv,
    function: &FunctionInfo,
    body: impl FnOnce(&Environment<V>) -> Status,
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

unsafe extern "C" fn set_mode<V: Vm>(
    env: *mut jvmtiEnv,
    mode: jvmtiEventMode,
    event: jvmtiEvent,
    thread: jthread,
) -> jvmtiError {
    // SAFETY: these are an agent's arguments to this function of a host's environment.
    unsafe {
        enter::<V>(env, &functions::SetEventNotificationMode, |env| {
            env.events().set_event_notification_mode(env.id(), mode, EventId::from_raw(event), thread)
        })
    }
}

extern "C" fn reserved() -> jvmtiError {
    JVMTI_ERROR_NOT_AVAILABLE
}

/// The type of a slot.
trait Slot: Sized {
    /// A function of this type that gives `NOT_AVAILABLE`, if the call is otherwise in order.
    fn refusal<V: Vm, const SLOT: u32>() -> Option<Self>;
}

impl Slot for SetMode {
    /// Rust cannot define one, and the only such slot is served.
    fn refusal<V: Vm, const SLOT: u32>() -> Option<Self> {
        None
    }
}

macro_rules! slots {
    ($(($($parameter:ident)*))*) => {$(
        impl<$($parameter),*> Slot for unsafe extern "system" fn(*mut jvmtiEnv, $($parameter),*) -> jvmtiError {
            fn refusal<V: Vm, const SLOT: u32>() -> Option<Self> {
                unsafe extern "system" fn function<V: Vm, const SLOT: u32, $($parameter),*>(
                    env: *mut jvmtiEnv,
                    $(_: $parameter),*
                ) -> jvmtiError {
                    // SAFETY: an agent calls this with a host's environment.
                    unsafe { refuse::<V>(env, SLOT) }
                }
                Some(function::<V, SLOT, $($parameter),*>)
            }
        }
    )*};
}

slots!(() (A) (A B) (A B C) (A B C D) (A B C D E));

/// # Safety
/// As for `enter`.
unsafe fn refuse<V: Vm>(env: *mut jvmtiEnv, slot: u32) -> jvmtiError {
    let function = functions::ALL[functions::ALL.partition_point(|function| function.slot < slot)];
    // SAFETY: the caller's promise is the same.
    unsafe { enter::<V>(env, function, |_| Err(ErrorCode::NOT_AVAILABLE)) }
}
