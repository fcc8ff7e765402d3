//! Sets the breakpoints again when a retransformation has removed them.
//!
//! No event follows a retransformation. The first step of the thread that made it is the next best thing, and a thread
//! of ours looks too, for one that runs no Java. The events are those of an environment of its own, because the
//! capability to see retransformations would change what the agent's load hook gets.
#![forbid(unsafe_code)]

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use jni::objects::JClass;

use super::record;
use crate::env::state::EnvState;
use crate::events::{ClassFileLoadHook, SingleStep};
use crate::functions::classes::read_back;
use crate::functions::classes::redefinition::is_redefining;
use crate::functions::system::environments::empty;
use crate::instrumentation::lock;
use crate::instrumentation::woven::batches;
use crate::notification::attached;
use crate::subscriptions::{IntoListener, listen, subscribe_thread, worker};
use crate::{Capabilities, Jvmti, MethodId, Result, Subscription, WeakRef};

/// The thread of ours looks after this time, and then after twice as long each time, for about five minutes.
const FIRST_LOOK: Duration = Duration::from_millis(10);
const LOOKS: u32 = 16;

/// No lock in here is held over a call to the JVM.
#[derive(Default)]
struct Keeper {
    side: OnceLock<Jvmti>,
    hook: Mutex<Option<Subscription>>,
}

/// One class that is being redefined or retransformed.
struct Redefinition {
    jvmti: Jvmti,
    class: WeakRef<JClass<'static>>,
    count: Option<i32>,
    /// The agent's own breakpoints, and the code that each was in.
    requested: Vec<((MethodId, i64), Vec<u8>)>,
    is_over: AtomicBool,
    steps: Mutex<Option<Subscription>>,
}

/// Follows retransformations for as long as there are breakpoints. A VM that cannot has none to follow.
pub(super) fn update(jvmti: &Jvmti) {
    let Ok(keeper) = record::stored::<Keeper>(jvmti) else { return };
    // Another thread may set or clear one meanwhile.
    loop {
        let is_wanted = !record::is_empty(jvmti);
        if is_wanted == lock(&keeper.hook).is_some() || jvmti.is_scripted() {
            return;
        }
        let Ok(new) = is_wanted.then(|| keeper.start(jvmti)).transpose() else { return };
        let old = std::mem::replace(&mut *lock(&keeper.hook), new);
        drop(old);
    }
}

/// For a detach.
pub(super) fn end(jvmti: &Jvmti) {
    let Ok(keeper) = jvmti.local_storage::<Keeper>() else { return };
    let hook = lock(&keeper.hook).take();
    drop(hook);
    keeper.side.get().inspect(|side| empty(side));
}

impl Keeper {
    fn start(&self, jvmti: &Jvmti) -> Result<Subscription> {
        let side = match self.side.get() {
            Some(side) => side,
            None => {
                let new = jvmti.side_environment(Capabilities::RETRANSFORM_CLASSES)?;
                self.side.get_or_init(|| new)
            }
        };
        let jvmti = jvmti.clone();
        listen(side, move |event: &ClassFileLoadHook| match event.class_being_redefined() {
            Some(class)
                if !batches::is_running()
                    && !read_back::is_reading()
                    && jvmti.env_state() == EnvState::Live =>
            {
                follow(&jvmti, event.jvmti(), class)
            }
            _ => Ok(()),
        })
    }
}

fn follow(jvmti: &Jvmti, side: &Jvmti, class: &JClass<'_>) -> Result<()> {
    let requested = if is_redefining() { Vec::new() } else { jvmti.requested_breakpoints(class)? };
    if requested.is_empty() && record::deoptimized_in(jvmti, class)?.is_empty() {
        return Ok(());
    }
    let requested = requested.into_iter().map(|place| Ok((place, jvmti.bytecodes(place.0)?)));
    let own = Arc::new(Redefinition {
        jvmti: jvmti.clone(),
        class: jvmti.weak_ref(class)?,
        count: jvmti.own_redefinitions(class)?,
        requested: requested.collect::<Result<_>>()?,
        is_over: false.into(),
        steps: Mutex::default(),
    });
    let (looking, since, looks) = (Arc::clone(&own), Instant::now(), AtomicU32::new(0));
    worker::tidy(Arc::as_ptr(&own).addr(), move || {
        if !looking.is_over.load(Relaxed) && since.elapsed() >= FIRST_LOOK * (1 << looks.load(Relaxed)) {
            let is_last = looks.fetch_add(1, Relaxed) + 1 == LOOKS;
            if attached(&looking.jvmti, Box::new(|| looking.look())).is_err() || is_last {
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
        // Where there are no single steps, the thread of ours is enough.
        let steps = subscribe_thread(side, &thread, step.into_listener(), |_, _| Ok(None)).ok();
        *lock(&own.steps) = steps;
        Ok(())
    })
}

impl Redefinition {
    fn look(&self) -> Result<()> {
        if let Some(class) = self.class.upgrade()? {
            let count = self.jvmti.own_redefinitions(&class)?;
            if count.is_some() && count == self.count {
                return Ok(());
            }
            record::restore_deoptimized(&self.jvmti, &class)?;
            self.requested.iter().try_for_each(|(place, code)| record::restore(&self.jvmti, *place, code))?;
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
