//! A VM that supplies a function of each topic of JVMTI, and prints what each is given.
//!
//! `supplying_vm LIBRARY` attaches the agent. References and ids are numbers.

use std::collections::HashMap;
use std::ffi::c_void;
use std::ptr::{null_mut, without_provenance_mut as handle};
use std::sync::Mutex;
use std::{env, mem};

use jvmti_agent::host::*;
use jvmti_agent::sys::{self, jint, jlong, jobject};
use jvmti_agent::{Capabilities, ErrorCode, EventId, FieldId, Frame, MethodId, Phase, Result};

#[derive(Default)]
struct Supplying {
    tags: Mutex<HashMap<(EnvironmentId, usize), jlong>>,
    /// Its own heap, by address.
    blocks: Mutex<HashMap<usize, Vec<u128>>>,
}

type Env = Environment<Supplying>;

fn number<'a>(reference: impl Into<Option<Reference<'a>>>) -> usize {
    reference.into().map_or(0, |reference| reference.as_raw().addr())
}

fn frames(locations: &[i64]) -> Vec<Frame> {
    // SAFETY: it is this VM's id.
    locations.iter().map(|&location| Frame::new(unsafe { MethodId::from_raw(handle(9)) }, location)).collect()
}

extern "C" fn answer(_: *mut sys::jvmtiEnv) -> sys::jvmtiError {
    42
}

// SAFETY: nothing reads through a reference or an id, and its blocks are aligned and stay until they are freed.
unsafe impl Vm for Supplying {
    fn capabilities(&self, _: Phase) -> Capabilities {
        Capabilities::from_raw(sys::jvmtiCapabilities::from_bits(u128::MAX))
    }

    fn allocate(&self, _: &Env, size: jlong) -> Status<*mut u8> {
        let mut block = vec![0u128; size as usize / 16 + 1];
        let memory = block.as_mut_ptr().cast::<u8>();
        self.blocks.lock().unwrap().insert(memory.addr(), block);
        Ok(memory)
    }

    unsafe fn deallocate(&self, _: &Env, memory: *mut u8) -> Status {
        assert!(memory.is_null() || self.blocks.lock().unwrap().remove(&memory.addr()).is_some());
        Ok(())
    }

    fn suspend_thread_list(&self, _: &Env, threads: Vec<Option<Reference<'_>>>) -> Status<Vec<Status>> {
        Ok(threads.iter().map(|thread| thread.map(drop).ok_or(ErrorCode::INVALID_THREAD)).collect())
    }

    /// One too many for the agent's array.
    fn resume_thread_list(&self, _: &Env, threads: Vec<Option<Reference<'_>>>) -> Status<Vec<Status>> {
        Ok(vec![Ok(()); threads.len() + 1])
    }

    fn get_thread_group_info(&self, _: &Env, group: Reference<'_>) -> Status<GroupDescription> {
        Ok(GroupDescription {
            name: format!("group {}", number(group)),
            parent: handle(4),
            max_priority: 9,
            is_daemon: true,
        })
    }

    fn get_thread_list_stack_traces(
        &self,
        _: &Env,
        threads: Vec<Reference<'_>>,
        limit: usize,
    ) -> Status<Vec<StackDescription>> {
        let stack = |thread: &Reference<'_>| StackDescription {
            thread: thread.as_raw(),
            state: 5,
            frames: frames(&[10, 20, 30][..number(*thread).min(limit)]),
        };
        Ok(threads.iter().map(stack).collect())
    }

    fn force_early_return_double(&self, _: &Env, thread: Option<Reference<'_>>, value: f64) -> Status {
        println!("vm: thread {} returns {value}", number(thread));
        Ok(())
    }

    fn set_tag(&self, env: &Env, object: Reference<'_>, tag: jlong) -> Status {
        self.tags.lock().unwrap().insert((env.id(), number(object)), tag);
        Ok(())
    }

    fn get_objects_with_tags(&self, env: &Env, wanted: Vec<jlong>) -> Status<(Vec<jobject>, Vec<jlong>)> {
        let tags = self.tags.lock().unwrap();
        let found = tags.iter().filter(|((owner, _), tag)| *owner == env.id() && wanted.contains(tag));
        Ok(found.map(|(&(_, object), &tag)| (handle::<sys::_jobject>(object), tag)).unzip())
    }

    unsafe fn iterate_over_heap(
        &self,
        _: &Env,
        _: sys::jvmtiHeapObjectFilter,
        callback: sys::jvmtiHeapObjectCallback,
        data: *const c_void,
    ) -> Status {
        // SAFETY: the agent gave both, and the tag is valid for the call.
        unsafe { callback(0, 24, &mut 0, data.cast_mut()) };
        Ok(())
    }

    fn get_local_long(
        &self,
        _: &Env,
        thread: Option<Reference<'_>>,
        depth: usize,
        slot: jint,
    ) -> Status<jlong> {
        println!("vm: slot {slot} at depth {depth} of thread {}", number(thread));
        Ok(5_000_000_000)
    }

    fn set_breakpoint(&self, env: &Env, method: MethodId, location: sys::jlocation) -> Status {
        env.set_breakpoint(method, location).inspect(|()| println!("vm: breakpoint at {location}"))
    }

    fn set_field_access_watch(&self, _: &Env, class: Reference<'_>, field: FieldId) -> Status {
        println!("vm: watch field {} of class {}", field.as_raw().addr(), number(class));
        Ok(())
    }

    fn get_named_module(&self, _: &Env, loader: Option<Reference<'_>>, package: String) -> Status<jobject> {
        println!("vm: module of {package} in loader {}", number(loader));
        Ok(null_mut())
    }

    fn redefine_classes(&self, _: &Env, classes: Vec<ClassDefinition<'_>>) -> Status {
        classes.iter().for_each(|new| println!("vm: class {} becomes {:?}", number(new.class), new.bytes));
        Err(ErrorCode::INVALID_CLASS_FORMAT)
    }

    fn get_constant_pool(&self, _: &Env, _: Reference<'_>) -> Status<(jint, Vec<u8>)> {
        Ok((2, vec![7, 0, 1]))
    }

    fn get_object_monitor_usage(&self, _: &Env, _: Reference<'_>) -> Status<MonitorDescription> {
        Ok(MonitorDescription {
            owner: handle(1),
            entry_count: 2,
            waiters: vec![handle(3)],
            notify_waiters: vec![handle(4), handle(5)],
        })
    }

    fn is_field_synthetic(&self, _: &Env, _: Reference<'_>, field: FieldId) -> Status<bool> {
        Ok(field.as_raw().addr() == 8)
    }

    fn get_local_variable_table(&self, _: &Env, _: MethodId) -> Status<Vec<VariableDescription>> {
        let (name, descriptor) = ("count".into(), "I".into());
        Ok(vec![VariableDescription {
            name,
            descriptor,
            generic_signature: None,
            start_location: 1,
            length: 2,
            slot: 3,
        }])
    }

    fn set_native_method_prefixes(&self, _: &Env, prefixes: Vec<String>) -> Status {
        println!("vm: prefixes {prefixes:?}");
        Ok(())
    }

    fn create_raw_monitor(&self, env: &Env, name: String) -> Status<sys::jrawMonitorID> {
        println!("vm: monitor {name}");
        env.create_raw_monitor(name)
    }

    fn get_jni_function_table(&self, _: &Env) -> Status<sys::jniNativeInterface> {
        const SLOTS: usize = size_of::<sys::jniNativeInterface>() / size_of::<usize>();
        // SAFETY: the table is an array of pointers, and the agent calls none.
        Ok(unsafe { mem::transmute::<[*mut (); SLOTS], sys::jniNativeInterface>([handle(77); SLOTS]) })
    }

    fn set_event_notification_mode(
        &self,
        _: &Env,
        mode: sys::jvmtiEventMode,
        event: EventId,
        thread: Option<Reference<'_>>,
    ) -> Status {
        println!("vm: mode {mode} of {event} for thread {}", number(thread));
        Ok(())
    }

    fn get_extension_functions(&self, _: &Env) -> Status<Vec<ExtensionFunction>> {
        Ok(vec![ExtensionFunction {
            // SAFETY: it reads no argument.
            function: unsafe {
                mem::transmute::<*const (), sys::jvmtiExtensionFunction>(answer as *const ())
            },
            id: "com.acme.Answer",
            description: "Answers.",
            params: &[ExtensionParam {
                name: "question",
                kind: sys::JVMTI_KIND_IN,
                base_type: sys::JVMTI_TYPE_JINT,
                is_nullable: false,
            }],
            errors: &[ErrorCode::ABSENT_INFORMATION],
        }])
    }

    fn relinquish_capabilities(&self, env: &Env, unwanted: Capabilities) -> Status {
        println!("vm: gives up {unwanted}");
        env.relinquish_capabilities(unwanted)
    }

    fn get_thread_cpu_time(&self, _: &Env, thread: Option<Reference<'_>>) -> Status<jlong> {
        Ok(1000 + number(thread) as jlong)
    }

    fn add_to_bootstrap_class_loader_search(&self, _: &Env, segment: String) -> Status {
        println!("vm: search {segment}");
        Ok(())
    }

    fn get_system_properties(&self, env: &Env) -> Status<Vec<String>> {
        Ok([env.get_system_properties()?, vec!["acme.version".into()]].concat())
    }

    fn dispose_environment(&self, env: &Env) -> Status {
        self.tags.lock().unwrap().retain(|(owner, _), _| *owner != env.id());
        env.dispose_environment()
    }

    fn set_heap_sampling_interval(&self, _: &Env, bytes: usize) -> Status {
        println!("vm: sample every {bytes}");
        Ok(())
    }
}

fn main() -> Result<()> {
    let host = Host::new(Supplying::default());
    host.events().set_phase(Phase::LIVE);
    // SAFETY: the test names an agent, which uses no JNI and leaves nothing behind.
    unsafe { host.load_library(env::args().nth(1).expect("a library"), None) }?;
    let (tags, blocks) = (host.vm().tags.lock().unwrap().len(), host.vm().blocks.lock().unwrap().len());
    println!("left: {tags} tags, {blocks} blocks, {} of the host's", host.outstanding_allocations());
    Ok(())
}
