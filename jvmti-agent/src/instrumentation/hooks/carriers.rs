//! Keeps handlers from running while a virtual thread changes carrier.
//!
//! The JDK runs its own Java code then, which may be woven. HotSpot hides its events during that time, and a JVMTI
//! call about a thread waits for it to end. So the JDK's methods are reported on a carrier only between the mount and
//! unmount events, and not while the mounted thread passes as its carrier to talk to the scheduler.
#![forbid(unsafe_code)]

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use jni::objects::{JClass, JThread};

use crate::events::{VirtualThreadMount, VirtualThreadUnmount};
use crate::instrumentation::Methods;
use crate::subscriptions::listen;
use crate::{Event, Jvmti, Result, Subscription};

const JDK_PACKAGES: [&str; 3] = ["java.", "jdk.", "sun."];

/// Where the supertypes of the JDK's classes are.
pub(crate) const JDK_FAMILY: [&str; 8] =
    ["java.", "javax.", "jdk.", "sun.", "com.sun.", "org.ietf.", "org.w3c.", "org.xml."];

/// What an OS thread is running.
#[derive(Clone, Copy)]
enum Running {
    Unknown,
    Platform,
    Mounted,
    Between,
}

thread_local! {
    /// With the period in which it was found.
    static RUNNING: Cell<(usize, Running)> = const { Cell::new((0, Running::Unknown)) };
}

/// Woven code may outlive the events, and then must not trust what they have said.
static PERIOD: AtomicUsize = AtomicUsize::new(0);

fn running() -> Running {
    let (period, running) = RUNNING.get();
    if period == PERIOD.load(Relaxed) { running } else { Running::Unknown }
}

/// Taken from the first mount. Looking it up would initialize it, and start the scheduler.
static VIRTUAL_THREAD: OnceLock<JClass<'static>> = OnceLock::new();

pub(crate) fn is_jdk_class(class: &str) -> bool {
    JDK_PACKAGES.iter().any(|package| class.starts_with(package))
}

/// Whether `methods` needs [`follow`] in this JVM.
pub(crate) fn concern(jvmti: &Jvmti, methods: &Methods) -> bool {
    jvmti.version() >= VirtualThreadMount::INFO.since()
        && JDK_PACKAGES.iter().any(|package| methods.may_match_in(package, &JDK_FAMILY))
}

/// The mounts are followed while this lives.
pub(crate) struct Following(#[expect(dead_code, reason = "they are only dropped")] [Subscription; 2]);

impl Drop for Following {
    fn drop(&mut self) {
        PERIOD.fetch_add(1, Relaxed);
    }
}

pub(crate) fn follow(jvmti: &Jvmti) -> Result<Following> {
    let period = PERIOD.load(Relaxed);
    let unmounts = listen(jvmti, move |_: &VirtualThreadUnmount| RUNNING.set((period, Running::Between)))?;
    Ok(Following([listen(jvmti, move |event: &VirtualThreadMount| mounted(event, period))?, unmounts]))
}

fn mounted(event: &VirtualThreadMount, period: usize) -> Result<()> {
    if VIRTUAL_THREAD.get().is_none() {
        let class = event.with_jni(|env| event.jvmti().global_ref(&env.get_object_class(event.thread())?))?;
        VIRTUAL_THREAD.get_or_init(|| class.leak());
    }
    RUNNING.set((period, Running::Mounted));
    Ok(())
}

/// Whether a method of the JDK may be reported now.
#[inline(never)]
pub(crate) fn is_reportable(jvmti: &Jvmti, thread: &JThread<'_>) -> bool {
    if let Running::Unknown = running() {
        let found = match jvmti.object_class_name(thread).as_deref() {
            // It was mounted before the mounts were followed, or is being mounted now.
            Ok("java.lang.VirtualThread") | Err(_) => return false,
            Ok("jdk.internal.misc.CarrierThread") => Running::Between,
            Ok(_) => Running::Platform,
        };
        RUNNING.set((PERIOD.load(Relaxed), found));
    }
    !is_changing(jvmti, thread)
}

/// Whether the thread is known to be changing.
pub(crate) fn is_changing(jvmti: &Jvmti, thread: &JThread<'_>) -> bool {
    match (running(), VIRTUAL_THREAD.get()) {
        (Running::Unknown | Running::Platform, _) => false,
        (Running::Mounted, Some(class)) => {
            !jvmti.with_jni(|env| Ok(env.is_instance_of(thread, class)?)).unwrap_or(false)
        }
        (Running::Mounted | Running::Between, _) => true,
    }
}
