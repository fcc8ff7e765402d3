//! What only `unsafe` code can do.

use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use jvmti_agent::__private::View;
use jvmti_agent::prelude::*;
use jvmti_agent::sys;
use jvmti_agent::testing::TestVm;
use jvmti_core::raw;

#[jvmti_event]
fn forgetful(event: &DataDumpRequest) {
    let (env, mut memory) = (event.jvmti().as_raw(), ptr::null_mut());
    // SAFETY: the environment is valid, and `memory` is a place for the result.
    assert_eq!(unsafe { (**env).Allocate.unwrap()(env, 8, &raw mut memory) }, sys::JVMTI_ERROR_NONE);
}

#[test]
fn memory_that_is_not_deallocated_is_a_leak() -> Result<()> {
    let vm = TestVm::new();
    vm.attach::<forgetful>("")?;
    vm.data_dump_request();
    vm.data_dump_request();
    assert_eq!(vm.leaks().allocations(), 2);
    Ok(())
}

/// Reads a list of records as a later JVM might give it: an unknown kind, an unknown version, and then a known one.
#[jvmti_event]
fn read_records(event: &DataDumpRequest) {
    type Header = sys::jvmtiCompiledMethodLoadRecordHeader;
    let header = |kind, majorinfoversion, next: *const Header| Header {
        kind,
        majorinfoversion,
        minorinfoversion: 0,
        next: next.cast_mut(),
    };
    let (mut method, mut location) = (ptr::dangling_mut(), 3);
    let (methods, bcis) = (&raw mut method, &raw mut location);
    let mut stack =
        sys::PCStackInfo { pc: ptr::without_provenance_mut(110), numstackframes: 1, methods, bcis };
    let known = sys::jvmtiCompiledMethodLoadInlineRecord {
        header: header(sys::JVMTI_CMLR_INLINE_INFO, 1, ptr::null()),
        numpcs: 1,
        pcinfo: &raw mut stack,
    };
    let newer = header(sys::JVMTI_CMLR_INLINE_INFO, 2, (&raw const known).cast());
    let unknown = header(77, 1, &raw const newer);
    let alone = header(77, 1, ptr::null());
    for (list, expected) in [(ptr::null(), &[][..]), (&raw const alone, &[]), (&raw const unknown, &[110])] {
        let args = raw::CompiledMethodLoad {
            method,
            code_size: 20,
            code_address: ptr::without_provenance(100),
            map_length: 0,
            map: ptr::null(),
            compile_info: list.cast(),
        };
        // SAFETY: the records outlive the event, and its code is not read.
        let load = unsafe { CompiledMethodLoad::receive(event.jvmti(), args) }.unwrap();
        assert_eq!(load.inline_records().map(|record| record.address()).collect::<Vec<_>>(), expected);
        assert!(load.location_ranges().into_iter().eq(expected.iter().map(|&end| (100..end, 3))));
    }
    HAS_READ.store(true, Relaxed);
}

static HAS_READ: AtomicBool = AtomicBool::new(false);

#[test]
fn compiler_records_of_an_unknown_kind_or_version_are_passed_over() -> Result<()> {
    let vm = TestVm::new();
    vm.attach::<read_records>("")?;
    vm.data_dump_request();
    assert!(HAS_READ.load(Relaxed));
    Ok(())
}
