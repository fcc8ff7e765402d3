//! Waits for the locks of `java.util.concurrent`. The hooks are in code that taking a free lock does not reach.

use std::sync::Arc;

use jvmti_agent::prelude::*;

use super::waits::Waits;
use crate::profile::Weight;

/// A thread that waits for one of these parks on an object of its nested class. A condition, a latch, a future and an
/// idle pool have other blockers.
const LOCKS: [&str; 3] = [
    "java.util.concurrent.locks.ReentrantLock",
    "java.util.concurrent.locks.ReentrantReadWriteLock",
    "java.util.concurrent.Semaphore",
];

pub(super) struct Parks(Arc<Waits>);

impl Parks {
    pub(super) fn subscribe(jvmti: &Jvmti, waits: Arc<Waits>) -> Result<Subscription> {
        // Otherwise a program that uses neither would be told that a pattern has matched nothing.
        jvmti.with_jni(|env| {
            env.find_class(jni_str!("java/util/concurrent/locks/LockSupport"))?;
            env.find_class(jni_str!("java/util/concurrent/locks/StampedLock"))?;
            Ok(())
        })?;
        jvmti.subscribe(Self(waits))
    }

    fn add(&self, event: &MethodExited, class: &str, weight: Weight) -> Result<()> {
        self.0.add(event.jvmti(), event.thread(), Some(event.frame()?.method()), class, weight)
    }
}

#[jvmti_listener]
impl Parks {
    #[jvmti_event(methods = "java.util.concurrent.locks.LockSupport.park*(Object, ..)")]
    fn unparked(&self, event: &MethodExited, blocker: Option<&JObject<'_>>) -> Result<()> {
        let Some((blocker, weight)) = blocker.zip(self.0.draw(event.elapsed())) else { return Ok(()) };
        let class = event.jvmti().object_class_name(blocker)?;
        let lock = class.split_once('$').map(|(outer, _)| outer).filter(|outer| LOCKS.contains(outer));
        lock.map_or(Ok(()), |lock| self.add(event, lock, weight))
    }

    /// It spins for a while, and on JDK 8 it parks without `LockSupport`. So its slow paths are timed whole.
    #[jvmti_event(methods = "java.util.concurrent.locks.StampedLock.acquire*")]
    fn stamped(&self, event: &MethodExited) -> Result<()> {
        let weight = self.0.draw(event.elapsed());
        weight.map_or(Ok(()), |weight| self.add(event, "java.util.concurrent.locks.StampedLock", weight))
    }
}
