//! Sets instrumentation's breakpoints again when a retransformation has removed them.
//!
//! No event follows a retransformation. The first step of the thread that made it is the next best thing, and a thread
//! of ours looks too, for one that runs no Java.
#![forbid(unsafe_code)]

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jni::objects::JClass;

use super::classes::{set_breakpoints, unless_harmless};
use crate::events::{ClassFileLoadHook, SingleStep};
use crate::functions::classes::read_back;
use crate::instrumentation::woven::batches;
use crate::instrumentation::{HotSpot, lock};
use crate::notification::attached;
use crate::subscriptions::{IntoListener, listen, subscribe_thread, worker};
use crate::{Capabilities, MethodId, Result, Subscription, WeakRef};

/// The thread of ours looks after this time, and then after twice as long each time, for about five minutes.
const FIRST_LOOK: Duration = Duration::from_millis(10);
const LOOKS: u32 = 16;

impl HotSpot {
    /// The methods with a breakpoint at each instruction, in the classes of these names.
    pub(crate) fn broken_methods(&self, is_class: &dyn Fn(&str) -> bool) -> Vec<MethodId> {
        let mut methods = Vec::from_iter(lock(&self.with_breakpoints).iter().copied());
        methods.retain(|&method| self.jvmti.method_name(method).is_ok_and(|name| is_class(name.class())));
        methods
    }

    pub(crate) fn restore_breakpoints(&self, is_class: &dyn Fn(&str) -> bool) -> Result<()> {
        let (methods, still) = (self.broken_methods(is_class), lock(&self.with_breakpoints));
        let mut methods = methods.into_iter().filter(|method| still.contains(method));
        methods.try_for_each(|method| unless_harmless(set_breakpoints(&self.jvmti, method, true)))
    }
}

/// One class that is being redefined or retransformed.
struct Redefinition {
    backend: &'static HotSpot,
    class: WeakRef<JClass<'static>>,
    name: String,
    count: Option<i32>,
    is_over: AtomicBool,
    steps: Mutex<Option<Subscription>>,
}

pub(crate) fn keep_breakpoints(backend: &'static HotSpot) -> Result<Subscription> {
    // It is too late for that if the agent has the hook on, which then shows only redefinitions.
    let _ = backend.jvmti.add_capabilities(Capabilities::RETRANSFORM_CLASSES);
    listen(&backend.jvmti, move |event: &ClassFileLoadHook| match event.class_being_redefined() {
        Some(class) if !batches::is_running() && !read_back::is_reading() => follow(backend, class),
        _ => Ok(()),
    })
}

fn follow(backend: &'static HotSpot, class: &JClass<'_>) -> Result<()> {
    let (jvmti, name) = (&backend.jvmti, backend.jvmti.class_name(class)?);
    if backend.broken_methods(&|class| class == name).is_empty() {
        return Ok(());
    }
    let (count, class) = (jvmti.own_redefinitions(class)?, jvmti.weak_ref(class)?);
    let own = Arc::new(Redefinition {
        backend,
        class,
        name,
        count,
        is_over: false.into(),
        steps: Mutex::default(),
    });
    let (looking, since, looks) = (Arc::clone(&own), Instant::now(), AtomicU32::new(0));
    worker::tidy(Arc::as_ptr(&own).addr(), move || {
        if !looking.is_over.load(Relaxed) && since.elapsed() >= FIRST_LOOK * (1 << looks.load(Relaxed)) {
            let is_last = looks.fetch_add(1, Relaxed) + 1 == LOOKS;
            if attached(&backend.jvmti, Box::new(|| looking.look())).is_err() || is_last {
                looking.end();
            }
        }
        !looking.is_over.load(Relaxed)
    });
    jvmti.with_jni(|env| {
        let thread = jvmti.current_thread(env)?;
        // The transformers' code runs above these, and the first of them may be native.
        let callers = jvmti.frames(&thread, 2)?;
        if callers.is_empty() {
            return Ok(());
        }
        let stepping = Arc::clone(&own);
        let step = move |event: &SingleStep| {
            if callers.iter().all(|caller| caller.method() != event.method()) {
                return Ok(());
            }
            let looked = stepping.look();
            stepping.end();
            looked
        };
        let steps = subscribe_thread(jvmti, &thread, step.into_listener())?;
        *lock(&own.steps) = Some(steps);
        Ok(())
    })
}

impl Redefinition {
    fn look(&self) -> Result<()> {
        if let Some(class) = self.class.upgrade()? {
            let count = self.backend.jvmti.own_redefinitions(&class)?;
            if count.is_some() && count == self.count {
                return Ok(());
            }
            self.backend.restore_breakpoints(&|class| class == self.name)?;
            // A JVM that does not count may not have begun yet.
            if count.is_none() {
                return Ok(());
            }
        }
        self.end();
        Ok(())
    }

    fn end(&self) {
        self.is_over.store(true, Relaxed);
        let steps = lock(&self.steps).take();
        drop(steps);
    }
}
