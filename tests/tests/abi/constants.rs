//! Capability bits, error codes and the other constants.

use jvmti_core::{Capabilities, ErrorCode, sys};
use jvmti_tests::jdk;

use super::claims::Claims;
use super::events;
use super::header::{self, assert_same_names, is_due};
use super::types::declared_in_sys;

macro_rules! values {
    ($($name:ident)*) => { [$((stringify!($name), sys::$name as i64)),*] };
}

/// What every JDK has.
const CONSTANTS: &[(&str, i64)] = &values! {
    JVMTI_CLASS_STATUS_VERIFIED JVMTI_CLASS_STATUS_PREPARED JVMTI_CLASS_STATUS_INITIALIZED
    JVMTI_CLASS_STATUS_ERROR JVMTI_CLASS_STATUS_ARRAY JVMTI_CLASS_STATUS_PRIMITIVE JVMTI_CMLR_MAJOR_VERSION_1
    JVMTI_CMLR_MINOR_VERSION_0 JVMTI_CMLR_MAJOR_VERSION JVMTI_CMLR_MINOR_VERSION JVMTI_CMLR_DUMMY
    JVMTI_CMLR_INLINE_INFO JVMTI_TYPE_JBYTE JVMTI_TYPE_JCHAR JVMTI_TYPE_JSHORT JVMTI_TYPE_JINT
    JVMTI_TYPE_JLONG JVMTI_TYPE_JFLOAT JVMTI_TYPE_JDOUBLE JVMTI_TYPE_JBOOLEAN JVMTI_TYPE_JOBJECT
    JVMTI_TYPE_JTHREAD JVMTI_TYPE_JCLASS JVMTI_TYPE_JVALUE JVMTI_TYPE_JFIELDID JVMTI_TYPE_JMETHODID
    JVMTI_TYPE_CCHAR JVMTI_TYPE_CVOID JVMTI_TYPE_JNIENV JVMTI_KIND_IN JVMTI_KIND_IN_PTR JVMTI_KIND_IN_BUF
    JVMTI_KIND_ALLOC_BUF JVMTI_KIND_ALLOC_ALLOC_BUF JVMTI_KIND_OUT JVMTI_KIND_OUT_BUF JVMTI_HEAP_FILTER_TAGGED
    JVMTI_HEAP_FILTER_UNTAGGED JVMTI_HEAP_FILTER_CLASS_TAGGED JVMTI_HEAP_FILTER_CLASS_UNTAGGED
    JVMTI_VISIT_OBJECTS JVMTI_VISIT_ABORT JVMTI_HEAP_REFERENCE_CLASS JVMTI_HEAP_REFERENCE_FIELD
    JVMTI_HEAP_REFERENCE_ARRAY_ELEMENT JVMTI_HEAP_REFERENCE_CLASS_LOADER JVMTI_HEAP_REFERENCE_SIGNERS
    JVMTI_HEAP_REFERENCE_PROTECTION_DOMAIN JVMTI_HEAP_REFERENCE_INTERFACE JVMTI_HEAP_REFERENCE_STATIC_FIELD
    JVMTI_HEAP_REFERENCE_CONSTANT_POOL JVMTI_HEAP_REFERENCE_SUPERCLASS JVMTI_HEAP_REFERENCE_JNI_GLOBAL
    JVMTI_HEAP_REFERENCE_SYSTEM_CLASS JVMTI_HEAP_REFERENCE_MONITOR JVMTI_HEAP_REFERENCE_STACK_LOCAL
    JVMTI_HEAP_REFERENCE_JNI_LOCAL JVMTI_HEAP_REFERENCE_THREAD JVMTI_HEAP_REFERENCE_OTHER
    JVMTI_PRIMITIVE_TYPE_BOOLEAN JVMTI_PRIMITIVE_TYPE_BYTE JVMTI_PRIMITIVE_TYPE_CHAR
    JVMTI_PRIMITIVE_TYPE_SHORT JVMTI_PRIMITIVE_TYPE_INT JVMTI_PRIMITIVE_TYPE_LONG JVMTI_PRIMITIVE_TYPE_FLOAT
    JVMTI_PRIMITIVE_TYPE_DOUBLE JVMTI_HEAP_OBJECT_TAGGED JVMTI_HEAP_OBJECT_UNTAGGED JVMTI_HEAP_OBJECT_EITHER
    JVMTI_HEAP_ROOT_JNI_GLOBAL JVMTI_HEAP_ROOT_SYSTEM_CLASS JVMTI_HEAP_ROOT_MONITOR
    JVMTI_HEAP_ROOT_STACK_LOCAL JVMTI_HEAP_ROOT_JNI_LOCAL JVMTI_HEAP_ROOT_THREAD JVMTI_HEAP_ROOT_OTHER
    JVMTI_REFERENCE_CLASS JVMTI_REFERENCE_FIELD JVMTI_REFERENCE_ARRAY_ELEMENT JVMTI_REFERENCE_CLASS_LOADER
    JVMTI_REFERENCE_SIGNERS JVMTI_REFERENCE_PROTECTION_DOMAIN JVMTI_REFERENCE_INTERFACE
    JVMTI_REFERENCE_STATIC_FIELD JVMTI_REFERENCE_CONSTANT_POOL JVMTI_ITERATION_CONTINUE JVMTI_ITERATION_IGNORE
    JVMTI_ITERATION_ABORT JVMTI_THREAD_STATE_ALIVE JVMTI_THREAD_STATE_TERMINATED JVMTI_THREAD_STATE_RUNNABLE
    JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER JVMTI_THREAD_STATE_WAITING
    JVMTI_THREAD_STATE_WAITING_INDEFINITELY JVMTI_THREAD_STATE_WAITING_WITH_TIMEOUT
    JVMTI_THREAD_STATE_SLEEPING JVMTI_THREAD_STATE_IN_OBJECT_WAIT JVMTI_THREAD_STATE_PARKED
    JVMTI_THREAD_STATE_SUSPENDED JVMTI_THREAD_STATE_INTERRUPTED JVMTI_THREAD_STATE_IN_NATIVE
    JVMTI_THREAD_STATE_VENDOR_1 JVMTI_THREAD_STATE_VENDOR_2 JVMTI_THREAD_STATE_VENDOR_3
    JVMTI_JAVA_LANG_THREAD_STATE_MASK JVMTI_JAVA_LANG_THREAD_STATE_NEW JVMTI_JAVA_LANG_THREAD_STATE_TERMINATED
    JVMTI_JAVA_LANG_THREAD_STATE_RUNNABLE JVMTI_JAVA_LANG_THREAD_STATE_BLOCKED
    JVMTI_JAVA_LANG_THREAD_STATE_WAITING JVMTI_JAVA_LANG_THREAD_STATE_TIMED_WAITING JVMTI_THREAD_MIN_PRIORITY
    JVMTI_THREAD_NORM_PRIORITY JVMTI_THREAD_MAX_PRIORITY JVMTI_VERSION_1 JVMTI_VERSION_1_0 JVMTI_VERSION_1_1
    JVMTI_VERSION_1_2 JVMTI_VERSION_INTERFACE_JNI JVMTI_VERSION_INTERFACE_JVMTI
    JVMTI_VERSION_MASK_INTERFACE_TYPE JVMTI_VERSION_MASK_MAJOR JVMTI_VERSION_MASK_MINOR
    JVMTI_VERSION_MASK_MICRO JVMTI_VERSION_SHIFT_MAJOR JVMTI_VERSION_SHIFT_MINOR JVMTI_VERSION_SHIFT_MICRO
    JVMTI_PHASE_ONLOAD JVMTI_PHASE_PRIMORDIAL JVMTI_PHASE_START JVMTI_PHASE_LIVE JVMTI_PHASE_DEAD JVMTI_ENABLE
    JVMTI_DISABLE JVMTI_VERBOSE_OTHER JVMTI_VERBOSE_GC JVMTI_VERBOSE_CLASS JVMTI_VERBOSE_JNI
    JVMTI_JLOCATION_JVMBCI JVMTI_JLOCATION_MACHINEPC JVMTI_JLOCATION_OTHER JVMTI_RESOURCE_EXHAUSTED_OOM_ERROR
    JVMTI_RESOURCE_EXHAUSTED_JAVA_HEAP JVMTI_RESOURCE_EXHAUSTED_THREADS JVMTI_TIMER_USER_CPU
    JVMTI_TIMER_TOTAL_CPU JVMTI_TIMER_ELAPSED JVMTI_ERROR_MAX
};

/// What came with the JDK that its name ends in.
const VERSIONS: &[(&str, i64)] =
    &values! { JVMTI_VERSION_9 JVMTI_VERSION_11 JVMTI_VERSION_19 JVMTI_VERSION_21 };

#[test]
fn each_constant_has_its_value() {
    let listed = |name: &str| CONSTANTS.iter().chain(VERSIONS).any(|constant| constant.0 == name);
    let unlisted: Vec<_> = declared_in_sys(&["const"]).into_iter().filter(|name| !listed(name)).collect();
    assert_eq!(unlisted, ["JVMTI_VERSION"], "add the others to this test");

    let is_out = |name: &str| jdk().version() >= name.rsplit('_').next().unwrap().parse().unwrap();
    let versions = VERSIONS.iter().filter(|(name, _)| is_out(name));
    let constants: Vec<_> = CONSTANTS.iter().chain(versions).collect();
    let mut ours: Vec<_> = constants.iter().map(|(name, _)| name.to_string()).collect();
    ours.extend(errors().map(|error| format!("JVMTI_ERROR_{}", error.name)));
    ours.extend(events::due().iter().map(events::constant));
    ours.extend(["JVMTI_VERSION", "JVMTI_MIN_EVENT_TYPE_VAL", "JVMTI_MAX_EVENT_TYPE_VAL"].map(String::from));
    assert_same_names(ours, header::names_with("JVMTI_"));

    let mut claims = Claims::default();
    for (name, value) in constants {
        claims.equal(name, value);
    }
    // Each header's `JVMTI_VERSION` is its own, and ours is that of JDK 25.
    claims.equal(&format!("JVMTI_VERSION == {}", sys::JVMTI_VERSION), u8::from(jdk().version() == 25));
    claims.assert();
}

fn errors() -> impl Iterator<Item = jvmti_spec::ErrorCode> {
    jvmti_spec::constants().unwrap().errors.into_iter().filter(|error| is_due(error.since))
}

#[test]
fn each_error_has_its_number() {
    let mut claims = Claims::default();
    for error in errors() {
        let name = ErrorCode::from_raw(error.number).name().expect("a known code");
        assert_eq!(name, error.name);
        claims.equal(&format!("JVMTI_ERROR_{name}"), error.number);
    }
    claims.equal("JVMTI_ERROR_NONE", sys::JVMTI_ERROR_NONE);
    claims.equal("JVMTI_ERROR_WRONG_PHASE", sys::JVMTI_ERROR_WRONG_PHASE);
    claims.assert();
}

#[test]
fn each_capability_has_its_bit() {
    let mut due = jvmti_spec::constants().unwrap().capabilities;
    due.retain(|capability| is_due(capability.since));
    assert_same_names(due.iter().map(|capability| &capability.name), header::names_with("can_"));

    let mut claims = Claims::default();
    claims.layout::<sys::jvmtiCapabilities>();
    for capability in due {
        let raw = sys::jvmtiCapabilities::from_bits(1 << capability.bit);
        assert_eq!(raw.to_bits(), 1 << capability.bit);
        assert_eq!(Capabilities::from_raw(raw).to_string(), capability.name);
        claims.capability(&capability.name, raw);
    }
    claims.assert();
}
