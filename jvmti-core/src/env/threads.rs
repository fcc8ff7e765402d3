//! Threads.

use jni::Env;
use jni::objects::JThread;

use super::Jvmti;
use super::memory::{Locals, Temporary, Text, get_array};
use crate::{Result, sys};

impl Jvmti {
    /// The platform threads that are alive.
    pub fn all_threads<'l>(&self, env: &mut Env<'l>) -> Result<Vec<JThread<'l>>> {
        let locals = Locals::new(env);
        // SAFETY: the result is an array of new local references to threads.
        unsafe { Ok(locals.all::<JThread<'_>>(&get_array!(self, GetAllThreads)?)) }
    }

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
