//! The stacks of several threads at one moment.

use std::ptr;

use jni::Env;
use jni::objects::JThread;

use super::stacks::SHALLOW;
use crate::env::Jvmti;
use crate::env::confirmed_ids::{are_real, confirm};
use crate::env::memory::{Array, Locals, Temporary, slice};
use crate::functions::threads::info::resolved;
use crate::functions::threads::state::ThreadState;
use crate::{ErrorCode, Frame, MethodId, Result, sys};

/// A thread's state and frames.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ThreadStack {
    state: ThreadState,
    frames: Vec<Frame>,
}

impl ThreadStack {
    /// # Safety
    /// The JVM filled in `info`, whose memory is not yet freed.
    unsafe fn copy(info: &sys::jvmtiStackInfo) -> Self {
        // SAFETY: the frames are in the same allocation as `info`.
        let frames = unsafe { slice(info.frame_buffer, info.frame_count) };
        let frames = frames.iter().map(|raw| Frame::new(MethodId::new(raw.method), raw.location)).collect();
        Self { state: ThreadState::from_raw(info.state), frames }
    }

    /// What the thread was doing.
    pub fn state(&self) -> ThreadState {
        self.state
    }

    /// The frames, innermost first. [`Jvmti::describe_frames`] names them.
    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }
}

/// The depth to ask for first, or after `previous` was too little. HotSpot allocates room for the whole depth, for
/// each thread, and aborts if it cannot; so a huge one is asked for only as far as the stacks need it.
fn next_limit(previous: sys::jint, max_depth: usize) -> sys::jint {
    (previous as usize).saturating_mul(8).max(SHALLOW).min(max_depth).try_into().unwrap_or(sys::jint::MAX)
}

fn is_complete(stacks: &[sys::jvmtiStackInfo], limit: sys::jint, max_depth: usize) -> bool {
    next_limit(limit, max_depth) == limit || stacks.iter().all(|stack| stack.frame_count < limit)
}

impl Jvmti {
    /// Every live platform thread with its innermost `max_depth` frames, all at the same moment.
    pub fn all_stacks<'l>(
        &self,
        env: &mut Env<'l>,
        max_depth: usize,
    ) -> Result<Vec<(JThread<'l>, ThreadStack)>> {
        let locals = Locals::new(env);
        let mut limit = 0;
        loop {
            limit = next_limit(limit, max_depth);
            let mut stacks = ptr::null_mut();
            // SAFETY: the result is one allocation, in which each thread is a new local reference.
            unsafe {
                let count = get!(self, GetAllStackTraces, limit, &raw mut stacks)?;
                let stacks = Array::new(self, stacks, count);
                locals.account_for(stacks.len());
                if is_complete(&stacks, limit, max_depth) {
                    let pair = |info: &sys::jvmtiStackInfo| {
                        (locals.one::<JThread<'_>>(info.thread), ThreadStack::copy(info))
                    };
                    return Ok(stacks.iter().map(pair).collect());
                }
                stacks.iter().for_each(|info| drop(Temporary::new(self, info.thread)));
            }
        }
    }

    /// The innermost `max_depth` frames of each thread, in order and all at the same moment. A thread that is not
    /// alive has none.
    pub fn stacks<'l>(
        &self,
        threads: &[impl AsRef<JThread<'l>>],
        max_depth: usize,
    ) -> Result<Vec<ThreadStack>> {
        let threads = &resolved(threads);
        let stacks = self.read_stacks(threads, max_depth)?;
        let again = || {
            self.read_stacks(threads, max_depth)
                .into_iter()
                .flatten()
                .flat_map(|stack| stack.frames)
                .collect()
        };
        // For a list of one, newer HotSpot needs no pause.
        match &stacks[..] {
            [only] if !are_real(&only.frames, &again) => {
                Ok(vec![self.stack_in_pause(threads[0], max_depth)?])
            }
            _ => Ok(stacks),
        }
    }

    /// Its method ids are real.
    pub(super) fn stack_in_pause(&self, thread: &JThread<'_>, max_depth: usize) -> Result<ThreadStack> {
        let held = self.resolve_thread(thread)?;
        // SAFETY: it is a thread.
        let stack = self.read_stacks(&[unsafe { held.view() }; 2], max_depth)?.swap_remove(0);
        confirm(&stack.frames);
        Ok(stack)
    }

    fn read_stacks(&self, threads: &[&JThread<'_>], max_depth: usize) -> Result<Vec<ThreadStack>> {
        let (count, list) = self.thread_list(threads)?;
        if count == 0 {
            return Ok(Vec::new());
        }
        let mut limit = 0;
        loop {
            limit = next_limit(limit, max_depth);
            // SAFETY: the list has `count` valid references, which the result repeats. It is one allocation.
            unsafe {
                let stacks = match get!(self, GetThreadListStackTraces, count, list.as_ptr(), limit) {
                    Ok(stacks) => Array::new(self, stacks, count),
                    Err(error) if count == 1 && error.code() == Some(ErrorCode::THREAD_NOT_ALIVE) => {
                        Array::new(self, ptr::null_mut(), 0)
                    }
                    Err(error) => return Err(error),
                };
                // For a list of one, newer HotSpot gives an error or nothing if that thread is not alive.
                if stacks.is_empty() && count == 1 {
                    let state = self.thread_state(threads[0])?;
                    return Ok(vec![ThreadStack { state, frames: Vec::new() }]);
                }
                if is_complete(&stacks, limit, max_depth) {
                    return Ok(stacks.iter().map(|info| ThreadStack::copy(info)).collect());
                }
            }
        }
    }
}
