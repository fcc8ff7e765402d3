//! Compiled code: records, pending unloads and replay.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut as null;
use std::slice;

use jvmti_core::vm::CompiledMethod;
use jvmti_core::{Capabilities, ErrorCode, EventCallbacks, EventId, Frame, events, sys};

use crate::support::{Rig, handle, method, note, notes};

const LOAD: EventId = EventId::COMPILED_METHOD_LOAD;
const UNLOAD: EventId = EventId::COMPILED_METHOD_UNLOAD;
const DYNAMIC: EventId = EventId::DYNAMIC_CODE_GENERATED;

unsafe fn array<'a, T>(start: *const T, len: i32) -> &'a [T] {
    // SAFETY: the caller vouches for `len` values.
    if len == 0 { &[] } else { unsafe { slice::from_raw_parts(start, len as usize) } }
}

unsafe extern "system" fn load(
    env: *mut sys::jvmtiEnv,
    method: sys::jmethodID,
    size: i32,
    address: *const c_void,
    map_len: i32,
    map: *const sys::jvmtiAddrLocationMap,
    info: *const c_void,
) {
    note(format!("{} load {} at {}+{size}", env.addr(), method.addr(), address.addr()));
    // SAFETY: the map has `map_len` entries until the callback returns.
    for entry in unsafe { array(map, map_len) } {
        note(format!("map {} {}", entry.start_address.addr(), entry.location));
    }
    // SAFETY: it is null, or the inline record that is the only kind that the handler makes.
    let Some(record) = (unsafe { info.cast::<sys::jvmtiCompiledMethodLoadInlineRecord>().as_ref() }) else {
        return;
    };
    let header = record.header;
    assert_eq!((header.kind, header.majorinfoversion, header.next), (sys::JVMTI_CMLR_INLINE_INFO, 1, null()));
    // SAFETY: the record has `numpcs` entries until the callback returns.
    for stack in unsafe { array(record.pcinfo, record.numpcs) } {
        // SAFETY: both arrays have `numstackframes` entries until the callback returns.
        let (methods, indices) =
            unsafe { (array(stack.methods, stack.numstackframes), array(stack.bcis, stack.numstackframes)) };
        let methods: Vec<_> = methods.iter().map(|method| method.addr()).collect();
        note(format!("pc {} {methods:?} {indices:?}", stack.pc.addr()));
    }
}

extern "system" fn unload(env: *mut sys::jvmtiEnv, method: sys::jmethodID, address: *const c_void) {
    note(format!("{} unload {} at {}", env.addr(), method.addr(), address.addr()));
}

unsafe extern "system" fn dynamic(
    env: *mut sys::jvmtiEnv,
    name: *const c_char,
    address: *const c_void,
    size: i32,
) {
    // SAFETY: the name is a C string until the callback returns.
    note(format!("{} {:?} at {}+{size}", env.addr(), unsafe { CStr::from_ptr(name) }, address.addr()));
}

fn table() -> EventCallbacks {
    let mut table = EventCallbacks::default();
    table.set::<events::CompiledMethodLoad>(Some(load));
    table.set::<events::CompiledMethodUnload>(Some(unload));
    table.set::<events::DynamicCodeGenerated>(Some(dynamic));
    table
}

#[test]
fn a_load_has_the_map_and_the_inlined_stacks_by_pc() {
    let rig = Rig::new();
    rig.env(1, table(), &[LOAD]);
    let frame = |number, location| Frame::new(method(number), location);
    let code = CompiledMethod::new(method(5), 100, 50)
        .record(120, &[frame(7, 1), frame(6, 2), frame(5, 3)])
        .record(130, &[])
        .record(110, &[frame(5, 0)])
        .record(100, &[frame(5, -1)]);
    // SAFETY: ids and addresses are numbers in this VM, and no callback reads the code.
    unsafe { rig.post_compiled_method(&code) };
    assert_eq!(
        notes(),
        [
            "1 load 5 at 100+50",
            "map 100 0",
            "map 110 3",
            "pc 100 [5] [-1]",
            "pc 110 [5] [0]",
            "pc 120 [7, 6, 5] [1, 2, 3]"
        ]
    );
}

#[test]
fn pending_unloads_come_once_and_before_a_load() {
    let rig = Rig::new();
    rig.queue_compiled_method_unload(method(1), 100);
    let env = rig.env(1, table(), &[LOAD, UNLOAD]);
    rig.queue_compiled_method_unload(method(2), 100);
    rig.queue_compiled_method_unload(method(3), 200);
    assert!(notes().is_empty());
    // SAFETY: ids and addresses are numbers in this VM, and no callback reads the code.
    unsafe { rig.post_compiled_method(&CompiledMethod::new(method(4), 100, 1)) };
    assert_eq!(notes(), ["1 unload 2 at 100", "1 unload 3 at 200", "1 load 4 at 100+1"]);

    for expected in [&["1 unload 4 at 100", "1 load 5 at 100+1"][..], &["1 unload 4 at 100"]] {
        rig.queue_compiled_method_unload(method(4), 100);
        // SAFETY: the map is empty, there is no record, and no callback reads the code.
        unsafe { rig.dispatch_compiled_method_load(handle(5), 1, handle(100), 0, null(), null()) };
        assert_eq!(notes(), expected);
        rig.set(env, false, LOAD, 0).unwrap();
    }
}

#[test]
fn a_replay_goes_to_the_one_environment_that_asked() {
    let rig = Rig::new();
    let [_, asking] = [1, 2].map(|number| rig.env(number, table(), &[LOAD, UNLOAD, DYNAMIC]));
    let disabled = rig.env(3, table(), &[]);
    rig.owner()
        .code
        .replace(vec![CompiledMethod::new(method(5), 100, 1), CompiledMethod::new(method(6), 200, 2)]);
    // SAFETY: ids and addresses are numbers in this VM, and no callback reads the code.
    let replay = |env, event| unsafe { rig.generate_events(env, event) }.map(|()| notes());
    rig.queue_compiled_method_unload(method(4), 100);
    assert_eq!(
        replay(asking, LOAD).unwrap(),
        ["1 unload 4 at 100", "2 unload 4 at 100", "2 load 5 at 100+1", "2 load 6 at 200+2"]
    );
    assert_eq!(replay(asking, DYNAMIC).unwrap(), ["2 \"stub\" at 900+9"]);
    assert_eq!(replay(disabled, LOAD), Ok(vec![]));
    assert_eq!(replay(asking, UNLOAD), Err(ErrorCode::ILLEGAL_ARGUMENT));
    rig.set_capabilities(asking, Capabilities::NONE).unwrap();
    assert_eq!(replay(asking, LOAD), Err(ErrorCode::MUST_POSSESS_CAPABILITY));
}
