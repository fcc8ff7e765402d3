//! What only `unsafe` code can do.

use jvmti_agent::prelude::*;
use jvmti_agent::sys;
use jvmti_agent::testing::TestVm;

#[jvmti_event]
fn forgetful(event: &DataDumpRequest) {
    let (env, mut memory) = (event.jvmti().as_raw(), std::ptr::null_mut());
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
