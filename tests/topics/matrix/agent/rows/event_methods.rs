//! Functions that only certain events have.

use jvmti_agent::jni::strings::JNIStr;
use jvmti_agent::prelude::*;

use crate::cell::Cell;
use crate::workload::IDLE;

rows! {
    ROWS: 4 x NOTHING, with_nothing, |cell, jvmti, ()|
    RestrictedJvmti::version { Ok(cell.occasion.restricted?.version()) };
    RestrictedJvmti::time { cell.occasion.restricted?.time() };
    RestrictedJvmti::raw_monitor { cell.occasion.restricted?.raw_monitor("matrix", ()) };
    RestrictedJvmti::local_storage { cell.occasion.restricted?.local_storage::<u8>() };
    RestrictedJvmti::set_local_storage { cell.occasion.restricted?.set_local_storage(7_u8) };
    ClassFileLoadHook::class_data { Ok(cell.event::<ClassFileLoadHook>()?.class_data().to_vec()) };
    ClassFileLoadHook::set_class_data {
        let event = cell.event::<ClassFileLoadHook>()?;
        event.set_class_data(event.class_data())
    };
    NativeMethodBind::address { Ok(cell.event::<NativeMethodBind>()?.address()) };
    NativeMethodBind::set_implementation {
        let event = cell.event::<NativeMethodBind>()?;
        // The workload needs its own. The JDK's are refused.
        let is_other = jvmti.method_name(event.method()).is_ok_and(|name| name.class() != "Matrix");
        is_other.then(|| event.set_implementation(&IDLE))?
    };
    CompiledMethodLoad::copy_code { Ok(cell.event::<CompiledMethodLoad>()?.copy_code()) };
    CompiledMethodLoad::inline_records {
        let records = cell.event::<CompiledMethodLoad>()?.inline_records();
        let frames: Vec<_> = records.flat_map(|record| record.frames()).take(100).collect();
        jvmti.describe_frames(&frames)
    };
    CompiledMethodLoad::location_ranges { Ok(cell.event::<CompiledMethodLoad>()?.location_ranges()) };
    DynamicCodeGenerated::copy_code { Ok(cell.event::<DynamicCodeGenerated>()?.copy_code()) };
    MethodExit::return_value { cell.event::<MethodExit>()?.return_value() };
    FieldModification::new_value { Ok(cell.event::<FieldModification>()?.new_value()) };
    MethodEntered::frame { cell.event::<MethodEntered>()?.frame() };
    MethodEntered::this { cell.event::<MethodEntered>()?.this() };
    MethodExited::frame { cell.event::<MethodExited>()?.frame() };
    MethodUnwound::frame { cell.event::<MethodUnwound>()?.frame() };
    MethodExited::depth { cell.event::<MethodExited>()?.depth() };
    MethodUnwound::depth { cell.event::<MethodUnwound>()?.depth() };
    LocationMoved::frame { cell.event::<LocationMoved>()?.frame() };
    LocationMoved::this { cell.event::<LocationMoved>()?.this() };
    FieldRead::field { Ok(format!("{:?}", cell.event::<FieldRead>()?.field())) };
    FieldWritten::this { cell.event::<FieldWritten>()?.this() };
    FieldWritten::new_value { Ok(cell.event::<FieldWritten>()?.new_value()) };
    ExceptionCaught::throw_frame { Ok(cell.event::<ExceptionCaught>()?.throw_frame()) };
    MethodEntry::throw_new { cell.event::<MethodEntry>()?.throw_new(thrown(cell), "thrown") };
    MethodExit::throw_new { cell.event::<MethodExit>()?.throw_new(thrown(cell), "thrown") };
}

/// Only the victims' own code tolerates an exception. Elsewhere it is a class that cannot be found.
fn thrown(cell: &Cell<'_>) -> &'static JNIStr {
    let name = cell.occasion.method.and_then(|method| cell.jvmti.method_name(method).ok());
    let is_victim = name.is_some_and(|name| name.class().starts_with("Victim"));
    if is_victim { jni_str!("java/lang/IllegalStateException") } else { jni_str!("no/Such") }
}
