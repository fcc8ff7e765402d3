//! Every posting function brings its arguments to a handler.
#![forbid(unsafe_code)]

use std::collections::BTreeSet;

use jvmti_agent::prelude::*;
use jvmti_agent::testing::TestVm;

use crate::Log;

#[derive(Default)]
struct All(Log);

macro_rules! handlers {
    ($($name:ident $event:ident |$e:ident, $vm:ident| [$($shown:expr),*];)*) => {
        #[jvmti_listener]
        impl All {$(
            #[jvmti_event]
            fn $name(&self, $e: &$event) -> Result<()> {
                let $vm = $e.jvmti();
                let shown: &[String] = &[$(format!("{:?}", $shown)),*];
                self.0.add(format!("{} {}", stringify!($name), shown.join(" ")).replace('"', "").trim());
                Ok(())
            }
        )*}
    };
}

handlers! {
    vm_start VmStart |e, _vm| [];
    vm_init VmInit |e, vm| [vm.thread_name(e.thread())?];
    vm_death VmDeath |e, _vm| [];
    thread_start ThreadStart |e, vm| [vm.thread_name(e.thread())?];
    thread_end ThreadEnd |e, vm| [vm.thread_name(&JThread::null())?];
    virtual_thread_start VirtualThreadStart |e, vm| [vm.thread_name(e.thread())?];
    virtual_thread_end VirtualThreadEnd |e, vm| [vm.thread_name(e.thread())?];
    class_file_load_hook ClassFileLoadHook |e, _vm| [
        e.class_being_redefined().is_some(), e.loader().is_some(), e.name().map(|name| name.to_string()),
        e.protection_domain().is_some(), e.class_data()
    ];
    class_load ClassLoad |e, vm| [e.thread().is_some(), vm.class_name(e.class())?];
    class_prepare ClassPrepare |e, vm| [e.thread().is_some(), vm.class_methods(e.class())?.len()];
    exception Exception |e, vm| [e.location(), vm.object_class_name(e.exception())?, e.catch_location()];
    exception_catch ExceptionCatch |e, _vm| [e.location(), e.exception().is_some()];
    single_step SingleStep |e, vm| [vm.method_name(e.method())?, e.location()];
    frame_pop FramePop |e, _vm| [e.was_popped_by_exception()];
    breakpoint Breakpoint |e, _vm| [e.location()];
    field_access FieldAccess |e, vm| [vm.field_name(e.field_class(), e.field())?, e.object().is_some()];
    field_modification FieldModification |e, _vm| [e.object().is_some(), e.new_value()];
    method_entry MethodEntry |e, vm| [vm.thread_name(e.thread())?, vm.method_name(e.method())?];
    method_exit MethodExit |e, _vm| [e.return_value()?];
    native_method_bind NativeMethodBind |e, vm| [vm.is_method_native(e.method())?, e.address()];
    compiled_method_load CompiledMethodLoad |e, _vm| [e.code_size(), e.copy_code(), e.map()];
    compiled_method_unload CompiledMethodUnload |e, _vm| [e.code_address()];
    dynamic_code_generated DynamicCodeGenerated |e, _vm| [e.name().to_string(), e.copy_code(), e.code_size()];
    data_dump_request DataDumpRequest |e, _vm| [];
    monitor_wait MonitorWait |e, vm| [vm.object_class_name(e.object())?, e.timeout()];
    monitor_waited MonitorWaited |e, _vm| [e.timed_out()];
    monitor_contended_enter MonitorContendedEnter |e, vm| [vm.object_class_name(e.object())?];
    monitor_contended_entered MonitorContendedEntered |e, vm| [vm.object_class_name(e.object())?];
    resource_exhausted ResourceExhausted |e, _vm| [e.is_heap(), e.description().to_string()];
    garbage_collection_start GarbageCollectionStart |e, _vm| [];
    garbage_collection_finish GarbageCollectionFinish |e, _vm| [];
    object_free ObjectFree |e, _vm| [e.tag()];
    vm_object_alloc VmObjectAlloc |e, vm| [vm.class_name(e.class())?, e.size()];
    sampled_object_alloc SampledObjectAlloc |e, vm| [vm.object_class_name(e.object())?, e.size()];
}

#[test]
fn every_event_arrives_with_its_arguments() -> Result<()> {
    let vm = TestVm::new();
    let all = vm.load::<All>("")?;
    let (main, worker, fiber) = (vm.main_thread(), vm.thread("wörker 🦀"), vm.thread("fiber"));
    let (class, longs) = (vm.class("a.B"), vm.class("long[][]"));
    let (method, native) = (vm.method(class, "m", "()J"), vm.native_method(class, "n", "()V"));
    let (field, object, array) = (vm.field(class, "f", "D"), vm.object(class), vm.object(longs));

    let mut posted = BTreeSet::new();
    macro_rules! check {
        ($($name:ident($($argument:expr),*) $(-> $result:expr)?, $shown:literal;)*) => {$(
            let _result = vm.$name($($argument),*);
            $(assert_eq!(_result, $result);)?
            assert_eq!(all.0.take(), [concat!(stringify!($name), " ", $shown).trim()]);
            posted.insert(stringify!($name));
        )*};
    }
    check! {
        vm_start(), "";
        class_file_load_hook(None, None, None, None, &[]) -> [0u8; 0], "false false None false []";
        vm_init(main), "main";
        thread_start(worker), "wörker 🦀";
    }
    vm.set_stack(worker, &[(method, 0)]);
    all.jvmti().notify_frame_pop(&worker, 0)?;
    all.jvmti().set_breakpoint(method, 0)?;
    all.jvmti().set_field_access_watch(&class, field)?;
    all.jvmti().set_field_modification_watch(&class, field)?;
    check! {
        class_file_load_hook(Some(class), None, Some("a/B"), Some(object), &[1, 2]) -> [1, 2],
            "true false Some(a/B) true [1, 2]";
        class_load(None, class), "false a.B";
        class_prepare(Some(worker), class), "true 2";
        exception(worker, method, 3, object, Some(method), 9), "3 a.B Some(9)";
        exception(worker, method, 3, object, None, 0), "3 a.B None";
        exception_catch(worker, method, 9, Some(object)), "9 true";
        single_step(worker, method, 4), "a.B.m()J 4";
        frame_pop(worker, method, true), "true";
        breakpoint(worker, method, 0), "0";
        field_access(worker, method, 1, class, Some(object), field), "f true";
        field_modification(worker, method, 1, class, None, field, JValue::Double(1.5)), "false Double(1.5)";
        method_entry(main, method), "main a.B.m()J";
        method_exit(main, method, false, JValue::Long(-7)), "Some(Long(-7))";
        method_exit(main, method, true, JValue::Void), "None";
        native_method_bind(Some(main), native, 64) -> 64, "true 64";
        compiled_method_load(method, &[144, 195], &[(4100, 2)]), "2 [144, 195] [0x1004@2]";
        compiled_method_unload(method, 4096), "4096";
        dynamic_code_generated("stub", &[195]), "stub [195] 1";
        data_dump_request(), "";
        monitor_wait(worker, object, 50), "a.B 50";
        monitor_waited(worker, object, true), "true";
        monitor_contended_enter(worker, class.into()), "java.lang.Class";
        monitor_contended_entered(worker, main.into()), "java.lang.Thread";
        resource_exhausted(2, "heap"), "true heap";
        garbage_collection_start(), "";
        object_free(11), "11";
        garbage_collection_finish(), "";
        vm_object_alloc(None, array, longs, 24), "long[][] 24";
        sampled_object_alloc(worker, object, class, 16), "a.B 16";
        virtual_thread_start(fiber), "fiber";
        virtual_thread_end(fiber), "fiber";
        thread_end(worker), "wörker 🦀";
        vm_death(), "";
    }
    macro_rules! names {
        ($($event:ident $name:ident),*) => { BTreeSet::from([$(stringify!($name)),*]) };
    }
    assert_eq!(posted, jvmti_core::for_each_raw_event!(names));
    assert!(vm.leaks().is_empty(), "{:?}", vm.leaks());
    Ok(())
}

#[test]
fn an_event_that_must_be_asked_for_reaches_nobody_else() -> Result<()> {
    let vm = TestVm::new();
    let all = vm.load::<All>("")?;
    vm.start();
    all.0.take();
    let (main, class) = (vm.main_thread(), vm.class("a.B"));
    let method = vm.method(class, "m", "()V");
    vm.breakpoint(main, method, 0);
    vm.frame_pop(main, method, false);
    vm.field_access(main, method, 0, class, None, vm.field(class, "f", "I"));
    assert!(all.0.take().is_empty());
    Ok(())
}

#[jvmti_event]
fn append(event: &ClassFileLoadHook) -> Result<()> {
    event.set_class_data([event.class_data(), &[7]].concat())
}

#[test]
fn class_bytes_pass_through_each_agent_and_come_back() -> Result<()> {
    let vm = TestVm::new();
    vm.load::<append>("")?;
    vm.load::<append>("")?;
    assert_eq!(vm.class_file_load_hook(None, None, None, None, b"early"), b"early");
    vm.start();
    let bytes = vm.class_file_load_hook(None, None, Some("a/B"), None, b"\xca\xfe\xba\xbe");
    assert_eq!(bytes, b"\xca\xfe\xba\xbe\x07\x07");
    assert!(vm.leaks().is_empty());
    Ok(())
}

default_agent!(All);

#[test]
fn an_event_that_names_no_thread_reaches_the_current_threads_subscribers() -> Result<()> {
    let (vm, log) = (TestVm::new(), Log::default());
    let jvmti = vm.attach::<append>("")?.jvmti().clone();
    let subscribe = |thread, name: &'static str| {
        let log = log.clone();
        jvmti.subscribe_thread(thread, move |_: &ResourceExhausted| log.add(name))
    };
    let (main, other) = (vm.main_thread(), vm.thread("other"));
    let _subscriptions = [subscribe(&main, "main")?, subscribe(&other, "other")?];
    vm.resource_exhausted(1, "heap");
    assert_eq!(log.take(), ["main"]);
    let refusal = jvmti.subscribe_thread(&main, |_: &GarbageCollectionStart| ()).unwrap_err();
    assert!(refusal.to_string().contains("for all threads or for none"), "{refusal}");
    Ok(())
}
