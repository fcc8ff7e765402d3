//! Unit tests for agents, with a scripted VM in place of a JVM.
//!
//! ```
//! use std::sync::Mutex;
//! use jvmti_agent::prelude::*;
//! use jvmti_agent::testing::TestVm;
//!
//! #[derive(Default)]
//! struct Calls(Mutex<Vec<String>>);
//!
//! impl Agent for Calls {
//!     fn load(_: &mut Load<'_>) -> Result<Self> {
//!         Ok(Self::default())
//!     }
//! }
//!
//! #[jvmti_listener]
//! impl Calls {
//!     #[jvmti_event]
//!     fn entered(&self, event: &MethodEntry) -> Result<()> {
//!         let name = event.jvmti().method_name(event.method())?;
//!         self.0.lock().unwrap().push(name.to_string());
//!         Ok(())
//!     }
//! }
//!
//! # fn main() -> Result<()> {
//! let vm = TestVm::new();
//! let calls = vm.load::<Calls>("")?;
//! vm.start();
//! let pay = vm.method(vm.class("shop.Cart"), "pay", "()V");
//! vm.method_entry(vm.main_thread(), pay);
//! assert_eq!(*calls.0.lock().unwrap(), ["shop.Cart.pay"]);
//! # Ok(())
//! # }
//! ```
//!
//! # Events
//!
//! - An event reaches only agents that have enabled it. A breakpoint, a field event or a frame pop must also have
//!   been asked for.
//! - `class_file_load_hook` gives the final bytes. Before `start`, it reaches only agents with the early and the
//!   all-classes capability.
//! - Machine code is given as bytes, whose address the event then has. Post one buffer twice to reuse an address.
//! - The events of selected methods have their `frame()` at index 0, and a call starts at time 0. They do not reach
//!   an agent that `load_library` loaded.
//!
//! # What is missing
//!
//! `with_jni` is an error that says that there is no JVM in a test. Heap walks, locals, suspension and
//! redefinition give `NOT_AVAILABLE`. So does a breakpoint at an index other than 0, since methods have no bytecode.
//! `replay` fails an attach. At start-up it is reported, and the handler then gets the events that are posted.
//! Classes have no superclass, and nothing is collected.
//!
//! # Threads
//!
//! `spawn_thread` starts a real thread, which runs beside the test. It gets `ThreadStart` and `ThreadEnd` on itself,
//! has its own `PerThread` values, and can call whatever a handler can. Like a daemon in a JVM, it is not stopped by
//! `shut_down`.
//!
//! ```
//! use std::sync::Mutex;
//! use jvmti_agent::prelude::*;
//! use jvmti_agent::testing::TestVm;
//!
//! static SEEN: Mutex<String> = Mutex::new(String::new());
//!
//! #[jvmti_event]
//! fn live(event: &VmLive) -> Result<()> {
//!     event.jvmti().spawn_thread("reporter", |jvmti| {
//!         *SEEN.lock().unwrap() = jvmti.thread_name(&JThread::null())?;
//!         Ok(())
//!     })?;
//!     Ok(())
//! }
//!
//! fn main() -> Result<()> {
//!     let vm = TestVm::new();
//!     vm.attach::<live>("")?;
//!     vm.join("reporter");
//!     assert_eq!(*SEEN.lock().unwrap(), "reporter");
//!     Ok(())
//! }
//! ```
//!
//! A thread from `std::thread` can subscribe and call the same functions, but is no Java thread: a call about the
//! current thread gives `UNATTACHED_THREAD`. A JVM is stricter, and wants most of that thread's calls inside
//! `with_jni`.

mod agent_threads;
mod calls;
mod declaring;
mod handles;
mod hooks;
mod jni_table;
mod loaded;
mod posting;
#[cfg(feature = "sampling")]
mod samples;
mod script;
mod world;

use std::cell::RefCell;
use std::path::Path;
use std::sync::{Mutex, MutexGuard};
use std::{fmt, mem, thread};

use jvmti_core::__private::lock;

use crate::env::state::release_dropped;

pub use self::handles::{Class, Object, Thread};
pub use self::hooks::{Changed, TestCall, TestValue};
pub use self::loaded::Loaded;
use self::script::Script;
use self::world::World;
use crate::host::{Host, Vm};
use crate::report::{Sink, with_sink};
use crate::subscriptions::worker;
use crate::{Jvmti, Phase, Result, VmKind, sys};

/// A VM that does only what a test says. Any number can exist at once, each on the thread that made it.
///
/// A posting function, such as [`method_entry`](Self::method_entry), runs the handlers on the calling thread, as the
/// Java thread that it names or else as the main one. It returns when they, and the subscriptions that they changed,
/// are done.
///
/// Like a JVM, it never frees an agent, so a [`Jvmti`] or a [`Subscription`](crate::Subscription) may outlive it.
///
/// # Panics
/// When a test asks for what no JVM does: an event in the wrong phase or on a thread that has ended, a value of the
/// wrong type, or a handle of another `TestVm`. Also when it is dropped with [reports](Self::take_reports) that the
/// test has not taken, so that a handler's failure fails the test.
pub struct TestVm {
    /// Leaked, so that no environment dangles, or has the address of an earlier one.
    host: &'static Host<Script>,
    reports: Sink,
    agents: RefCell<Vec<&'static dyn loaded::AnyAgent>>,
}

/// What the agents hold of the VM's. It is all zero by default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Leaks {
    allocations: usize,
    references: usize,
    raw_monitors: usize,
}

impl Leaks {
    /// Whether the agents hold nothing.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The blocks of JVMTI memory.
    pub fn allocations(&self) -> usize {
        self.allocations
    }

    /// The global and weak references. A thread that has an event enabled for it alone counts as one.
    pub fn references(&self) -> usize {
        self.references
    }

    /// The raw monitors.
    pub fn raw_monitors(&self) -> usize {
        self.raw_monitors
    }
}

impl TestVm {
    /// A VM that has a main thread and has not started.
    pub fn new() -> Self {
        Self::posing_as(VmKind::Host)
    }

    /// As [`new`](Self::new), with another answer for [`Jvmti::vm_kind`]. The VM itself behaves the same.
    ///
    /// [`leaks`](Self::leaks) then also counts a weak reference for each class whose methods were looked up.
    pub fn posing_as(kind: VmKind) -> Self {
        /// Being reachable, they are no leak to valgrind or LeakSanitizer.
        static KEPT: Mutex<Vec<(&Host<Script>, Sink)>> = Mutex::new(Vec::new());
        let reports: Sink = Box::leak(Box::default());
        let host: &_ = Box::leak(Box::new(Host::new(Script::new(kind, jni_table::table(), reports))));
        lock(&KEPT).push((host, reports));
        Self { host, reports, agents: RefCell::default() }
    }

    /// Loads an agent library: as `-agentpath` does before [`start`](Self::start), and as an attach afterwards.
    ///
    /// It reports to standard error. A JNI call that needs a JVM ends the process with a message.
    ///
    /// It may be written in Rust or C. For `RunAgentThread`, it can call `Thread(String)` through `NewObjectA`.
    ///
    /// # Safety
    /// The library is a JVMTI agent that keeps JVMTI's rules, and that no other VM of this process has loaded.
    pub unsafe fn load_library(&self, path: impl AsRef<Path>, options: Option<&str>) -> Result<()> {
        // SAFETY: the caller vouches for the library, and the host is never dropped.
        self.act(|| unsafe { self.host.load_library(path, options) })
    }

    /// Posts `VmStart`, `VmInit` and the main thread's `ThreadStart`.
    #[track_caller]
    pub fn start(&self) {
        self.vm_start();
        self.vm_init(self.main_thread());
        self.thread_start(self.main_thread());
    }

    /// Posts `VmDeath` if the VM is live, and then `AgentUnload`, once.
    ///
    /// If the main thread has ended, a thread named `DestroyJavaVM` starts for `VmDeath`, as on HotSpot.
    pub fn shut_down(&self) {
        let has_unloaded = mem::replace(&mut self.world().has_unloaded, true);
        if !has_unloaded {
            if self.phase() == Phase::LIVE {
                self.vm_death();
            }
            self.act(|| {
                self.host.shut_down();
                self.agents().into_iter().for_each(loaded::AnyAgent::unload);
            });
        }
    }

    /// Takes what would have gone to standard error since the last call, such as handlers' errors and panics.
    pub fn take_reports(&self) -> Vec<String> {
        mem::take(&mut lock(self.reports))
    }

    /// What the agents have got and not given back.
    pub fn leaks(&self) -> Leaks {
        for agent in self.agents() {
            // SAFETY: this VM's `JNIEnv` works on every thread and in every phase.
            unsafe { release_dropped(agent.jvmti(), self.jni()) };
        }
        Leaks {
            allocations: self.host.outstanding_allocations(),
            references: self.world().globals.len(),
            raw_monitors: self.host.outstanding_raw_monitors(),
        }
    }

    /// Runs agents' code, and what it defers, with its reports captured.
    fn act<T>(&self, f: impl FnOnce() -> T) -> T {
        let result = with_sink(Some(self.reports), f);
        let environments: Vec<Jvmti> = self.agents().iter().map(|agent| agent.jvmti().clone()).collect();
        worker::finish(self.reports, &environments);
        result
    }

    fn agents(&self) -> Vec<&'static dyn loaded::AnyAgent> {
        self.agents.borrow().clone()
    }

    fn world(&self) -> MutexGuard<'static, World> {
        self.host.vm().world()
    }

    fn jni(&self) -> *mut sys::JNIEnv {
        self.host.vm().jni_env()
    }

    fn phase(&self) -> Phase {
        self.host.events().phase()
    }
}

impl Default for TestVm {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for TestVm {
    fn drop(&mut self) {
        let reports = self.take_reports();
        if !reports.is_empty() {
            let reports = reports.join("\n");
            let message = format!("the test did not take these reports with `take_reports`:\n{reports}");
            if thread::panicking() { eprintln!("{message}") } else { panic!("{message}") }
        }
    }
}

impl fmt::Debug for TestVm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TestVm").field("phase", &self.phase()).finish_non_exhaustive()
    }
}
