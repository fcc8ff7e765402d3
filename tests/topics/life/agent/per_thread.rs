//! State for each Java thread.

use std::collections::HashSet;
use std::sync::{Arc, Barrier};
use std::thread::{self, ThreadId};

use jvmti_agent::prelude::*;

#[derive(Default)]
struct Tally {
    name: String,
    count: u32,
    carriers: HashSet<ThreadId>,
    has_ended: bool,
}

impl Drop for Tally {
    fn drop(&mut self) {
        if self.count > 0 {
            println!("dropped {} count={} ended={}", self.name, self.count, self.has_ended);
        }
        if self.carriers.len() > 1 {
            println!("moved {}", self.name);
        }
    }
}

#[derive(Default)]
struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        panic!("boom");
    }
}

pub(crate) struct Values {
    bombs: [PerThread<Bomb>; 2],
    tally: PerThread<Tally>,
}

impl Agent for Values {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let jvmti = vm.jvmti();
        let values =
            Self { bombs: [PerThread::new(jvmti)?, PerThread::new(jvmti)?], tally: PerThread::new(jvmti)? };
        println!("too early: {}", values.tally.with(|_| ()).unwrap_err());
        Ok(values)
    }
}

#[jvmti_listener]
impl Values {
    #[jvmti_event]
    fn signalled(&self, event: &Exception) -> Result<()> {
        match crate::signal(event)?.as_str() {
            "count" => {
                let name = event.jvmti().thread_name(event.thread())?;
                self.tally.with(|tally| {
                    tally.name = name;
                    tally.count += 1;
                    tally.carriers.insert(thread::current().id());
                })?;
            }
            "nest" => println!("nested: {}", self.tally.with(|_| self.tally.with(|_| ()))?.unwrap_err()),
            "stranger" => {
                let result = thread::scope(|scope| scope.spawn(|| self.tally.with(|_| ())).join().unwrap());
                println!("stranger: {}", result.unwrap_err());
            }
            "discard" => discard(event.jvmti())?,
            "arm" => self.bombs.iter().try_for_each(|bomb| bomb.with(|_| ()))?,
            "exit" => self.tally.with(|_| crate::exit(event.jvmti(), 6))??,
            _ => {}
        }
        Ok(())
    }

    #[jvmti_event]
    fn ended(&self, _: &ThreadEnd) {
        if let Err(error) = self.tally.with(|tally| tally.has_ended = true) {
            println!("at the end: {error}");
        }
    }

    #[jvmti_event(optional)]
    fn virtual_ended(&self, _: &VirtualThreadEnd) -> Result<()> {
        self.tally.with(|tally| tally.has_ended = true)
    }
}

/// Drops a `PerThread` while this thread and another, which both have a value, are alive.
fn discard(jvmti: &Jvmti) -> Result<()> {
    let (token, steps) = (Arc::new(()), Barrier::new(2));
    let fill =
        |values: Arc<PerThread<Option<Arc<()>>>>| values.with(|value| *value = Some(Arc::clone(&token)));
    let values = Arc::new(PerThread::new(jvmti)?);
    fill(Arc::clone(&values))?;
    thread::scope(|scope| {
        let shared = Arc::clone(&values);
        let other = scope.spawn(|| {
            jvmti.with_jni(|_| {
                let filled = fill(shared);
                steps.wait();
                steps.wait();
                filled
            })
        });
        steps.wait();
        let before = Arc::strong_count(&token) - 1;
        drop(values);
        println!("values before and after the drop: {before}, {}", Arc::strong_count(&token) - 1);
        steps.wait();
        other.join().unwrap()
    })
}
