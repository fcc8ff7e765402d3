//! Functions that take no subject.

use std::path::{self, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use jvmti_agent::prelude::*;
use jvmti_agent::{ErrorCode, EventId, RawMonitorGuard, VerboseFlag, Walk};

use crate::redefinition::alone;

/// No other row needs it in order to be answered.
const SPARE: Capabilities = Capabilities::MAINTAIN_ORIGINAL_METHOD_ORDER;

/// A jar without entries, in the working directory.
static JAR: LazyLock<PathBuf> = LazyLock::new(|| {
    let path = path::absolute("empty.jar").unwrap();
    std::fs::write(&path, [b"PK\x05\x06".as_slice(), &[0; 18]].concat()).unwrap();
    path
});

rows! {
    ROWS: 1 x NOTHING, with_nothing, |cell, jvmti, ()|
    version { Ok(jvmti.version()) };
    as_raw { Ok(jvmti.as_raw()) };
    vm_kind { Ok(jvmti.vm_kind()) };
    phase();
    time();
    timer_info();
    current_thread_cpu_time();
    current_thread_cpu_timer_info();
    thread_cpu_timer_info();
    available_processors();
    location_format();
    error_name(ErrorCode::from_raw(cell.dice.among([0, 10, 99, 116, 117, u32::MAX])));
    set_verbose_flag(cell.dice.among([VerboseFlag::Gc, VerboseFlag::Class, VerboseFlag::Jni]), false);
    capabilities();
    potential_capabilities();
    add_capabilities(cell.dice.among([SPARE, Capabilities::SUSPEND]));
    relinquish_capabilities(SPARE);
    capability_scope { jvmti.capability_scope().add_capabilities(SPARE) };
    extension_functions();
    extension_events();
    is_class_unloading_enabled();
    system_properties();
    system_property(cell.dice.among(["java.home", "matrix", ""]));
    set_system_property(cell.dice.among(["matrix", "no.such"]), "value");
    add_to_bootstrap_class_loader_search(&*JAR);
    add_to_system_class_loader_search { alone(|| jvmti.add_to_system_class_loader_search(&*JAR))? };
    set_native_method_prefix(cell.dice.among([None, Some("wrapped_")]));
    set_native_method_prefixes(&["one_", ""][..cell.dice.below(3)]);
    generate_events(cell.dice.among([EventId::COMPILED_METHOD_LOAD, EventId::DYNAMIC_CODE_GENERATED]));
    set_heap_sampling_interval(cell.dice.among([0, 256, 4096]));
    force_garbage_collection();
    iterate_over_heap(cell.dice.among([None, Some(true)]), |_| Walk::Abort);
    iterate_over_reachable_objects(|_, _, _| Walk::Skip);
    objects_with_tags(env, &[1, 2, -1]);
    loaded_classes(env);
    all_modules(env);
    all_threads(env);
    all_stacks(env, cell.max_depth());
    current_thread(env);
    top_thread_groups(env);
    spawn_thread("spawned", |jvmti| jvmti.phase().map(drop));
    with_jni(|env| Ok(env.new_string("garbage").map(drop)?));
    handlers_off { Ok(jvmti.handlers_off()) };
    set_local_storage(7_u8);
    local_storage { jvmti.local_storage::<u8>() };
    raw_monitor("matrix", ());
    RawMonitor::lock { locked(jvmti, |_| Ok(())) };
    RawMonitorGuard::wait { locked(jvmti, |guard| guard.wait(Some(Duration::from_millis(1)))) };
    RawMonitorGuard::notify { locked(jvmti, |guard| guard.notify()) };
    RawMonitorGuard::notify_all { locked(jvmti, |guard| guard.notify_all()) };
    PerThread::new { PerThread::<u8>::new(jvmti) };
    PerThread::with { PerThread::<Vec<u8>>::new(jvmti).and_then(|state| state.with(|bytes| bytes.push(1))) };
    Subscribe::subscribe {
        match cell.dice.below(3) {
            0 => jvmti.subscribe(|_: &MethodEntry| {}),
            1 => jvmti.subscribe(|_: &ClassLoad| {}),
            _ => jvmti.subscribe(|_: &GarbageCollectionStart| {}),
        }
    };
    Subscribe::subscribe_samples {
        let sampling = cell.dice.among([Sampling::cpu, Sampling::wall])(Duration::from_millis(1));
        jvmti.subscribe_samples(sampling, |_: &StackSampled| {})
    };
    Subscribe::subscribe_methods {
        let methods = Methods::matching("VictimWoven.*").unwrap();
        alone(|| jvmti.subscribe_methods(methods, |_: &MethodEntered| {}).map(drop))?
    };
}

/// The monitor is new, so a restricted event never waits for another thread.
fn locked(jvmti: &Jvmti, f: impl FnOnce(&mut RawMonitorGuard<'_, ()>) -> Result<()>) -> Result<()> {
    f(&mut jvmti.raw_monitor("matrix", ())?.lock()?)
}
