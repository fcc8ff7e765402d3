//! The list of tools, from which the options, the help and the errors follow.

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

use crate::entry::Entry;
use crate::mistakes::path_in;
use crate::running::Embedded;
use crate::schedule::Schedule;
use crate::slot::Request;
use crate::tools;

/// Makes `CATALOG`, and for each tool a listener that an agent can embed.
macro_rules! catalog {
    ($($(#[$doc:meta])* $listener:ident = $entry:path;)*) => {
        pub(crate) const CATALOG: &[Entry] = &[$($entry),*];
        $(
            $(#[$doc])*
            #[derive(Debug, Listener)]
            pub struct $listener(Embedded);

            impl $listener {
                /// Starts the tool, if `options` names it. A later attach can say `dump` or `stop`.
                pub fn from_options(jvmti: &Jvmti, options: &Options) -> Result<Option<Self>> {
                    Ok(Embedded::start(jvmti, select(&[$entry], options)?)?.map(Self))
                }
            }
        )*
    };
}

// Tools are listed, started, dumped and stopped in this order.
catalog! {
    /// Estimates the bytes that each stack allocates of each type, from JDK 11 on: `alloc=FILE[,interval=BYTES][,live][,lines][,threads]`.
    ///
    /// Units are binary: `1m`, `1MB` and `1 MiB` are the same. The type is the innermost frame, and pprof has both
    /// objects and bytes. The profile is also written when the heap is exhausted for the first time.
    ///
    /// # Accuracy
    ///
    /// A sample counts as `size / (1 - exp(-size / interval))` bytes, which favours neither small objects nor large
    /// ones.
    ///
    /// HotSpot restarts its random numbers from the address of each new thread. With a thread for each task, the same
    /// few numbers then come again and again, and would skew every thread's figures. While addresses repeat, the tool
    /// has the JVM sample more often, and keeps a random share. That costs some time for each thread start, and
    /// nothing with a pool or with virtual threads. `stop` gives the JVM its default interval back.
    ///
    /// - A thread that is older than the tool, as `main` always is, is sampled once it has used up its allocation
    ///   buffer. That hides up to 2% of the young generation's size, once.
    /// - JDK 11 shortens the gap after each sample by the object's size. The weights allow for that, but objects of
    ///   about the interval's size can still be 8% off. It also misses the odd large array.
    /// - With `-XX:-UseTLAB`, the JVM may not sample what compiled code allocates.
    /// - After a method is redefined, its frames may keep their earlier line numbers.
    ///
    /// # `live`
    ///
    /// A collection tells garbage from the rest, so an object that only weak references hold does not count, and
    /// collected objects make room for new samples. A forced collection needs no memory for each object, but may
    /// touch more of the heap. At exit it runs in a shutdown hook or in `Runtime.halt`. Under
    /// `-XX:+ExitOnOutOfMemoryError`, JDK 8 to 17 exit in such a way that the tools still write, though `live` then
    /// counts some garbage.
    AllocationProfiler = tools::alloc::ALLOC;
    /// Samples where threads use the CPU, on Linux: `cpu=FILE[,interval=DURATION][,lines][,threads]`.
    CpuProfiler = tools::time::CPU;
    /// Samples where threads run or wait, on Linux: `wall=FILE[,interval=DURATION][,lines][,threads]`.
    WallProfiler = tools::time::WALL;
    /// Adds up how long each stack waits for each class of lock: `lock=FILE[,interval=DURATION][,lines][,threads]`.
    ///
    /// Each wait of at least `interval` is kept. A shorter one is kept with the chance `wait / interval` and then
    /// weighs a whole interval, so totals stay true. The tool listens to the JVM's events for contended monitors, and
    /// weaves `LockSupport` and the slow paths of `StampedLock`.
    ///
    /// - A wait counts only if it began after the tool did. A thread that is woken and parks again has waited twice.
    /// - Other subclasses of `AbstractQueuedSynchronizer` do not count, since they may be latches.
    /// - Time that a thread spins before it blocks is not seen, except with `StampedLock`. Nor is the time from a
    ///   `notify` or `signal` until the waiting thread wakes.
    /// - A wait for another thread to load or initialize a class may show too, as one for an `Object` or an `int[]`.
    /// - A monitor's stack is read while the thread holds it. If hundreds of threads wait for one, raise `interval`.
    LockProfiler = tools::contention::LOCK;
    /// Writes calls as a Chrome trace, and prints their latencies: `trace[=FILE.json],methods=PATTERN[,min=DURATION][,outermost][,otlp=URL]`.
    ///
    /// An attach says at once how many methods of the loaded classes have matched.
    ///
    /// # The file
    ///
    /// - A span is named `pkg.Class.method`, so overloads share a name. It is written when its call ends, and takes
    ///   about 100 bytes.
    /// - A thread's track has the name that the thread had at its first span.
    /// - A call that an exception ends has the category `unwound`, and the exception's class as an argument. The
    ///   class is `unknown` where a constructor's `super(..)` threw, and the span then ends where that call began.
    /// - The file is extended every 100 ms, and is valid JSON between writes. A kill in the middle of a write can cut
    ///   the last span short, and leave the array open. Perfetto 52 opens such a file without that span.
    /// - It can be a named pipe.
    ///
    /// # The table
    ///
    /// A `dump` does not reset it. Its rows are the 1,000 greatest totals, and of the rest the 100 longest calls. It
    /// keeps 24 MiB of latencies, which is about 50,000 rare methods or 2,000 busy ones. Beyond that, the half with
    /// the least time is merged into `(other methods)`, and the table says how much time a method's row may lack.
    ///
    /// # OTLP
    ///
    /// - `/v1/traces` is added to the URL, unless a part of its path is `traces` or `trace` already. Redirects are
    ///   not followed, and there is no post-quantum key exchange.
    /// - A span is sent within 200 ms of its end, and so before its parent. A call that began before its class was
    ///   last woven is no parent. A call without traced children walks its stack to find its parent.
    /// - A span has `thread.name`. One that an exception ends has the status `Error`, and the class in `error.type`.
    ///   GC pauses are not sent.
    /// - A request has 10 seconds. One that may succeed later, such as after a 503, is tried up to four times. Then
    ///   its spans are dropped, and the next are sent.
    /// - The last spans have 1 second at exit, 5 at `dump` or `stop`, and none while requests fail.
    /// - The first failure gives one message with its cause, and a line under the table counts the spans that are
    ///   missing.
    Tracer = tools::trace::TRACE;
    /// Writes calls with their values as JSON lines: `watch=FILE,methods=PATTERN[,min=DURATION][,outermost][,rate=LINES]`.
    ///
    /// `rate` is also the most lines in one burst, and no value is read for a line over it. Exit, `dump` and `stop`
    /// say how many were dropped. The file is extended as that of a [`Tracer`] is. It gets the mode 0600 also if it
    /// was there before, but a pipe or a device keeps its own, and on Windows a file has its folder's permissions.
    Watcher = tools::watch::WATCH;
    /// Writes the locals at a line as JSON lines: `log=FILE,line=FILE.java:LINE[,rate=LINES]`.
    ///
    /// Its rate and its file are as those of a [`Watcher`].
    LineLogger = tools::watch::LOG;
    /// Writes the map from which Linux `perf` names the JVM's machine code: `perfmap[=FILE][,inline]`.
    ///
    /// - An attach also records the code that is already there. `inline` splits each method into ranges that cover it
    ///   exactly. Code from before an attach is split only at calls and safepoints, unless the JVM runs with
    ///   `-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints`.
    /// - The file is extended every 500 ms. A kill loses the records since then, and can cut the last one short.
    ///   `perf` reads the others. If records were dropped, `dump` and `stop` add those whose code still exists.
    /// - Starting the tool again replaces its file. A link in the place of the default file is removed, never
    ///   followed.
    /// - In a name, control characters, `;`, `\` and white space other than a space are written like `\u{a}`.
    /// - The name of a class, method or source file ends in `...` after 256 bytes. An inlined stack has at most 2,048
    ///   bytes: the frames after the outermost become `...`, as far as needed.
    PerfMap = tools::perf::PERFMAP;
    /// Writes the `jit-PID.dump` that `perf inject --jit` reads, on Linux: `jitdump[=DIR]`.
    ///
    /// A symbol is a whole compiled method, and inlined code has its own file and line. The file and the names follow
    /// the rules of [`PerfMap`].
    JitDump = tools::perf::JITDUMP;
    /// Keeps the start-up capabilities within reach of agents that are attached later: `reserve[,no_exceptions]`.
    ///
    /// It takes those capabilities and gives them back at once. HotSpot then offers them to any agent for the rest of
    /// the JVM's life, and generates its code so that it can honour them. No event is enabled, and nothing is
    /// written. An attach is too late for it, and is refused. It can stand before or after a JDWP debugger on the
    /// command line, but breakpoints and field watches still go to one agent at a time.
    ///
    /// | A later agent gets | Capabilities |
    /// |---|---|
    /// | Breakpoints and single steps | `can_generate_breakpoint_events`, `can_generate_single_step_events` |
    /// | Locals | `can_access_local_variables` |
    /// | Exceptions | `can_generate_exception_events` |
    /// | Calls | `can_generate_method_entry_events`, `can_generate_method_exit_events`, `can_generate_frame_pop_events` |
    /// | Field watches | `can_generate_field_access_events`, `can_generate_field_modification_events` |
    /// | Early returns | `can_force_early_return`, `can_pop_frame` |
    /// | A thread's monitors | `can_get_owned_monitor_info`, `can_get_owned_monitor_stack_depth_info`, `can_get_current_contended_monitor` |
    /// | More of a class file | `can_get_source_debug_extension`, `can_maintain_original_method_order` |
    Reservation = tools::reserve::RESERVE;
}

/// Every tool, in the order in which they start.
pub fn catalog() -> &'static [Entry] {
    CATALOG
}

/// The tools that the options ask for. The others cost nothing.
#[derive(Debug, Listener)]
pub struct Tools(Option<Embedded>);

impl Tools {
    /// Starts each tool that `options` names.
    pub fn from_options(jvmti: &Jvmti, options: &Options) -> Result<Self> {
        Embedded::start(jvmti, select(CATALOG, options)?).map(Self)
    }
}

/// Reads the options of every tool before any starts, so that a mistake in them changes nothing.
pub(crate) fn select(entries: &'static [Entry], options: &Options) -> Result<Vec<Request>> {
    let mut requests = Vec::new();
    for entry in entries {
        let Some(value) = entry.value_in(options) else { continue };
        // A tool that is switched off keeps its options.
        entry.parameters().for_each(|parameter| _ = options.get(parameter.key()));
        if let Some(path) = path_in(entry.name(), value, CATALOG)? {
            let (start, schedule) = ((entry.read)(path, options)?, Schedule::read(entry, options)?);
            requests.push(Request { entry, start, schedule, exit_log: None });
        }
    }
    Ok(requests)
}
