//! Structs, unions, enums and callback types.

use std::fs;
use std::mem::offset_of;

use jvmti_core::sys;
use jvmti_tests::workspace_dir;

use super::c_type::{CType, named, spell_field};
use super::claims::Claims;
use super::events;
use super::header::{self, assert_same_names};

/// Fails to compile if the struct has a field that is not listed.
macro_rules! exhaust {
    (struct $name:ident $($field:ident)*) => { let _ = |sys::$name { $($field: _),* }: sys::$name| (); };
    (union $($rest:ident)*) => {};
}

macro_rules! records {
    ($($kind:ident $name:ident { $($field:ident)* })*) => {
        named! { $(sys::$name => stringify!($name),)* }

        const RECORDS: &[&str] = &[$(stringify!($name)),*];

        #[test]
        fn each_struct_and_union_has_its_layout() {
            let mut claims = Claims::default();
            $(
                exhaust!($kind $name $($field)*);
                assert_eq!(header::members(stringify!($name)), [$(stringify!($field)),*], stringify!($name));
                claims.layout::<sys::$name>();
                $(
                    let ours = spell_field(|record: &sys::$name| &raw const record.$field);
                    claims.member(stringify!($name), stringify!($field), offset_of!(sys::$name, $field), &ours);
                )*
            )*
            claims.assert();
        }
    };
}

records! {
    struct jvmtiClassDefinition { klass class_byte_count class_bytes }
    struct jvmtiLineNumberEntry { start_location line_number }
    struct jvmtiLocalVariableEntry { start_location length name signature generic_signature slot }
    struct jvmtiAddrLocationMap { start_address location }
    struct jvmtiCompiledMethodLoadRecordHeader { kind majorinfoversion minorinfoversion next }
    struct PCStackInfo { pc numstackframes methods bcis }
    struct jvmtiCompiledMethodLoadInlineRecord { header numpcs pcinfo }
    struct jvmtiCompiledMethodLoadDummyRecord { header message }
    struct jvmtiParamInfo { name kind base_type null_ok }
    struct jvmtiExtensionFunctionInfo { func id short_description param_count params error_count errors }
    struct jvmtiExtensionEventInfo { extension_event_index id short_description param_count params }
    struct jvmtiHeapReferenceInfoField { index }
    struct jvmtiHeapReferenceInfoArray { index }
    struct jvmtiHeapReferenceInfoConstantPool { index }
    struct jvmtiHeapReferenceInfoStackLocal { thread_tag thread_id depth method location slot }
    struct jvmtiHeapReferenceInfoJniLocal { thread_tag thread_id depth method }
    struct jvmtiHeapReferenceInfoReserved {
        reserved1 reserved2 reserved3 reserved4 reserved5 reserved6 reserved7 reserved8
    }
    union jvmtiHeapReferenceInfo { field array constant_pool stack_local jni_local other }
    struct jvmtiHeapCallbacks {
        heap_iteration_callback heap_reference_callback primitive_field_callback
        array_primitive_value_callback string_primitive_value_callback reserved5 reserved6 reserved7 reserved8
        reserved9 reserved10 reserved11 reserved12 reserved13 reserved14 reserved15
    }
    struct jvmtiThreadInfo { name priority is_daemon thread_group context_class_loader }
    struct jvmtiThreadGroupInfo { parent name max_priority is_daemon }
    struct jvmtiFrameInfo { method location }
    struct jvmtiStackInfo { thread state frame_buffer frame_count }
    struct jvmtiMonitorStackDepthInfo { monitor stack_depth }
    struct jvmtiMonitorUsage { owner entry_count waiter_count waiters notify_waiter_count notify_waiters }
    struct jvmtiTimerInfo { max_value may_skip_forward may_skip_backward kind reserved1 reserved2 }
}

macro_rules! aliases {
    ($($name:ident)*) => {
        const ALIASES: &[&str] = &[$(stringify!($name)),*];

        #[test]
        fn each_enum_callback_and_alias_has_its_type() {
            let mut claims = Claims::default();
            $(claims.same_type(stringify!($name), &sys::$name::spell());)*
            claims.assert();
        }
    };
}

aliases! {
    jvmtiCMLRKind jvmtiParamTypes jvmtiParamKind jvmtiExtensionFunction jvmtiExtensionEvent
    jvmtiHeapReferenceKind jvmtiPrimitiveType jvmtiHeapIterationCallback jvmtiHeapReferenceCallback
    jvmtiPrimitiveFieldCallback jvmtiArrayPrimitiveValueCallback jvmtiStringPrimitiveValueCallback
    jvmtiReservedCallback jvmtiEnv jthread jthreadGroup jlocation jniNativeInterface jvmtiEventCallbacks
    jvmtiEvent jvmtiError jrawMonitorID jvmtiHeapObjectFilter jvmtiHeapRootKind jvmtiObjectReferenceKind
    jvmtiIterationControl jvmtiHeapObjectCallback jvmtiHeapRootCallback jvmtiStackReferenceCallback
    jvmtiObjectReferenceCallback jvmtiStartFunction jvmtiPhase jvmtiEventMode jvmtiVerboseFlag
    jvmtiJlocationFormat jvmtiTimerKind
}

#[test]
fn no_type_is_missing_on_either_side() {
    let mut ours = [RECORDS, ALIASES, &["jvmtiCapabilities"]].concat();
    let mut unlisted = declared_in_sys(&["struct", "union", "type"]);
    unlisted.retain(|name| !ours.contains(&name.as_str()));
    assert_eq!(unlisted, ["FunctionInfo", "_jrawMonitorID"], "add the others to this test");

    let callbacks: Vec<_> = events::due().iter().map(|event| format!("jvmtiEvent{}", event.name)).collect();
    ours.extend(callbacks.iter().map(String::as_str));
    ours.extend(["jvmtiInterface_1", "jvmtiEventReserved"]);
    assert_same_names(ours, header::typedefs());
}

/// The names of the public items of these kinds that are written out in `sys`, sorted.
pub(super) fn declared_in_sys(kinds: &[&str]) -> Vec<String> {
    let mut names = Vec::new();
    for file in fs::read_dir(workspace_dir().join("jvmti-core/src/sys")).unwrap() {
        let text = fs::read_to_string(file.unwrap().path()).unwrap();
        for line in text.lines().filter(|line| line.starts_with("pub ")) {
            if let [_, kind, name, ..] = header::words(line).collect::<Vec<_>>()[..]
                && kinds.contains(&kind)
            {
                names.push(name.to_owned());
            }
        }
    }
    names.sort();
    names
}
