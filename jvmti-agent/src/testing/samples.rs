//! Posting samples of stacks.
#![forbid(unsafe_code)]

use std::sync::Arc;
use std::time::Duration;

use super::{TestVm, Thread};
use crate::events::sampled::Sample;
use crate::events::{SampleFailure, StackSampled};
use crate::{Frame, Result, ThreadState, sampling};

impl TestVm {
    /// Posts [`StackSampled`] to the handlers of CPU time. `stack` has the frames, innermost first, or why there are none.
    #[track_caller]
    pub fn cpu_sampled(&self, thread: Thread, stack: Result<&[Frame], SampleFailure>, weight: Duration) {
        self.post_sample(false, thread, stack, weight);
    }

    /// The same for the handlers of wall time.
    #[track_caller]
    pub fn wall_sampled(&self, thread: Thread, stack: Result<&[Frame], SampleFailure>, weight: Duration) {
        self.post_sample(true, thread, stack, weight);
    }

    #[track_caller]
    fn post_sample(
        &self,
        is_wall: bool,
        thread: Thread,
        stack: Result<&[Frame], SampleFailure>,
        weight: Duration,
    ) {
        let (frames, failure) = (Arc::<[Frame]>::from(stack.unwrap_or_default()), stack.err());
        frames.iter().for_each(|frame| _ = self.own(frame.method()));
        self.own(thread);
        let (state, weight, mut posted) = (ThreadState::running(false), weight.as_nanos() as u64, Ok(()));
        self.post::<StackSampled>(std::ptr::null_mut(), |_| {
            posted = self.agents().iter().map(|agent| agent.jvmti()).try_for_each(|jvmti| -> Result<()> {
                let (thread_name, thread) =
                    (jvmti.thread_name(&thread)?.into(), Some(Arc::new(jvmti.global_ref(&*thread)?)));
                sampling::post(
                    jvmti,
                    is_wall,
                    &Sample { thread, thread_name, state, frames: Arc::clone(&frames), failure, weight },
                );
                Ok(())
            });
        });
        if let Err(error) = posted {
            panic!("{error}");
        }
    }
}
