//! Threads.

use jni::objects::JThread;

use super::Jvmti;
use super::memory::{Temporary, Text};
use crate::{Result, sys};

impl Jvmti {
    /// The thread's name. A virtual thread's is empty unless it was given one.
    pub fn thread_name(&self, thread: &JThread<'_>) -> Result<String> {
        // SAFETY: the reference is valid. The name and the two references in the result are ours to release.
        unsafe {
            let info: sys::jvmtiThreadInfo = get!(self, GetThreadInfo, thread.as_raw())?;
            drop((Temporary::new(self, info.thread_group), Temporary::new(self, info.context_class_loader)));
            Ok(Text::new(self, info.name).to_string())
        }
    }
}
