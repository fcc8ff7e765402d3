//! The threads that agents start. Each really runs, beside the test's.
#![forbid(unsafe_code)]

use std::sync::{Arc, Mutex};
use std::{panic, thread};

use super::world::{Id, Life, World};
use super::{TestVm, lock};
use crate::ErrorCode;
use crate::host::{AgentThread, Status};
use crate::report::{Sink, with_sink};

impl TestVm {
    /// Waits until the threads of this name that agents have started have ended, `ThreadEnd` included. Their errors
    /// and panics are in [`take_reports`](Self::take_reports) by then.
    ///
    /// # Panics
    /// If no agent has started such a thread.
    #[track_caller]
    pub fn join(&self, name: &str) {
        let of_name = |(other, handle): &mut (String, Option<_>)| (other == name).then(|| handle.take());
        let handles: Vec<_> = self.world().started.iter_mut().filter_map(of_name).collect();
        assert!(!handles.is_empty(), "no agent has started a thread named `{name}`");
        self.act(|| {
            for handle in handles.into_iter().flatten() {
                handle.join().unwrap_or_else(|payload| panic::resume_unwind(payload));
            }
        });
    }
}

/// Runs `body` as the unstarted thread `id`.
pub(super) fn start(shared: &Arc<Mutex<World>>, reports: Sink, id: Id, body: AgentThread) -> Status {
    // The new thread waits for this lock at its first question, and so finds itself alive.
    let world = &mut *lock(shared);
    let data = world.threads.get_mut(&id).filter(|data| data.life == Life::Unstarted);
    let data = data.ok_or(ErrorCode::INVALID_THREAD)?;
    let (priority, shared) = (body.priority(), Arc::clone(shared));
    let run = move || {
        with_sink(Some(reports), || body.run()).expect("the thread is one of the VM's");
        let mut world = lock(&shared);
        world.running.remove(&thread::current().id());
        world.threads.entry(id).and_modify(|data| data.life = Life::Ended);
    };
    let handle = thread::Builder::new().name(data.name.replace('\0', " ")).spawn(run);
    let handle = handle.map_err(|_| ErrorCode::OUT_OF_MEMORY)?;
    (data.life, data.agent_priority) = (Life::Alive, Some(priority));
    world.running.insert(handle.thread().id(), id);
    world.started.push((data.name.clone(), Some(handle)));
    Ok(())
}
