//! Properties, verbose flags, timers and the machine.
#![forbid(unsafe_code)]

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::thread;
use std::time::Instant;

use super::Environment;
use super::results::count;
use super::{ExtensionFunction, Host, Status, Vm, lock};
use crate::env::vm_kind::{VM_NAME, vm_name};
use crate::{ErrorCode, VmKind, sys};

pub(super) struct System {
    properties: Mutex<BTreeMap<String, String>>,
    verbose: Mutex<BTreeSet<sys::jvmtiVerboseFlag>>,
    started: Instant,
}

impl System {
    pub(super) fn new(kind: VmKind) -> Self {
        let properties = BTreeMap::from([(VM_NAME.to_owned(), vm_name(kind).to_owned())]);
        Self { properties: Mutex::new(properties), verbose: Mutex::default(), started: Instant::now() }
    }
}

impl<V: Vm> Host<V> {
    /// Defines or changes a system property. Agents can read it, and while they load they can change it, unless its
    /// name starts with `java.vm.`.
    ///
    /// A new host has only `java.vm.name`, by which agents [tell what VM they are in](crate::Jvmti::vm_kind).
    pub fn set_property(&self, name: &str, value: &str) {
        lock(&self.0.system.properties).insert(name.to_owned(), value.to_owned());
    }

    /// The system properties, with what agents have made of them.
    pub fn properties(&self) -> BTreeMap<String, String> {
        lock(&self.0.system.properties).clone()
    }

    /// Whether an agent has switched on one of the `JVMTI_VERBOSE_` kinds of output.
    pub fn is_verbose(&self, flag: sys::jvmtiVerboseFlag) -> bool {
        lock(&self.0.system.verbose).contains(&flag)
    }
}

#[allow(missing_docs, reason = "each is the JVMTI function of its name")]
impl<V: Vm> Environment<V> {
    pub fn get_system_properties(&self) -> Status<Vec<String>> {
        Ok(lock(&self.shared().system.properties).keys().cloned().collect())
    }

    pub fn get_system_property(&self, name: String) -> Status<String> {
        lock(&self.shared().system.properties).get(&name).cloned().ok_or(ErrorCode::NOT_AVAILABLE)
    }

    pub fn set_system_property(&self, name: String, value: Option<String>) -> Status {
        let mut properties = lock(&self.shared().system.properties);
        let old = properties.get_mut(&name).filter(|_| !name.starts_with("java.vm."));
        let old = old.ok_or(ErrorCode::NOT_AVAILABLE)?;
        if let Some(value) = value {
            *old = value;
        }
        Ok(())
    }

    pub fn set_verbose_flag(&self, flag: sys::jvmtiVerboseFlag, is_on: bool) -> Status {
        if ![
            sys::JVMTI_VERBOSE_OTHER,
            sys::JVMTI_VERBOSE_GC,
            sys::JVMTI_VERBOSE_CLASS,
            sys::JVMTI_VERBOSE_JNI,
        ]
        .contains(&flag)
        {
            return Err(ErrorCode::ILLEGAL_ARGUMENT);
        }
        let mut verbose = lock(&self.shared().system.verbose);
        _ = if is_on { verbose.insert(flag) } else { verbose.remove(&flag) };
        Ok(())
    }

    pub fn get_jlocation_format(&self) -> Status<sys::jvmtiJlocationFormat> {
        Ok(sys::JVMTI_JLOCATION_JVMBCI)
    }

    pub fn get_extension_functions(&self) -> Status<Vec<ExtensionFunction>> {
        Ok(Vec::new())
    }

    pub fn get_available_processors(&self) -> Status<sys::jint> {
        count(thread::available_parallelism().map_or(1, usize::from))
    }

    pub fn get_time(&self) -> Status<sys::jlong> {
        Ok(self.shared().system.started.elapsed().as_nanos() as sys::jlong)
    }

    pub fn get_timer_info(&self) -> Status<sys::jvmtiTimerInfo> {
        Ok(steady_timer(sys::JVMTI_TIMER_ELAPSED))
    }

    /// It asks [`Vm::get_thread_cpu_time`].
    pub fn get_current_thread_cpu_time(&self) -> Status<sys::jlong> {
        self.vm().get_thread_cpu_time(self, None)
    }

    pub fn get_current_thread_cpu_timer_info(&self) -> Status<sys::jvmtiTimerInfo> {
        self.vm().get_thread_cpu_timer_info(self)
    }

    pub fn get_thread_cpu_timer_info(&self) -> Status<sys::jvmtiTimerInfo> {
        Ok(steady_timer(sys::JVMTI_TIMER_TOTAL_CPU))
    }
}

/// One that never skips, and uses all 64 bits.
fn steady_timer(kind: sys::jvmtiTimerKind) -> sys::jvmtiTimerInfo {
    sys::jvmtiTimerInfo { max_value: -1, kind, ..Default::default() }
}
