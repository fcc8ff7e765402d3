//! The JDK's work on native memory that Java must not interrupt. Plain Java cannot get there, but a handler can.
#![forbid(unsafe_code)]

use jni::objects::JThread;

use super::members::Members;
use crate::env::Jvmti;
use crate::{Error, ErrorCode, MethodId, Result};

/// Each thread has native memory of its own for these. Any I/O meanwhile could free it.
const OF_THE_THREAD: [&str; 4] =
    ["sun.nio.ch.IOUtil", "sun.nio.ch.IOVecWrapper", "sun.nio.ch.Util", "sun.nio.fs.NativeBuffers"];
/// This guards its memory with locks, which do not keep their own thread out.
const ZIP: &str = "java.util.zip.";
/// More than those have above them, with the frames of a hook.
const DEPTH: usize = 16;

impl Jvmti {
    /// Call it before the current thread runs `method` with objects of these classes.
    pub(crate) fn check_may_interrupt<'m>(
        &self,
        method: MethodId,
        mut given: impl Iterator<Item = &'m Members>,
    ) -> Result<()> {
        let called = self.method_name(method)?;
        // These do no I/O, and run none of the application's code.
        if called.class().starts_with("java.nio.") && called.class().contains("Buffer") {
            return Ok(());
        }
        let may_free = matches!(called.name(), "close" | "end");
        // There a `ZipFile`'s stream closes itself at its end.
        let may_read = self.version().jdk() < 9
            && given.any(|class| class.extends("java.io.InputStream") || class.extends("java.io.Reader"));
        for frame in self.frames(&JThread::null(), DEPTH)? {
            let name = self.method_name(frame.method())?;
            let outer = name.class().split('$').next().unwrap_or_default();
            if OF_THE_THREAD.contains(&outer)
                || (may_free && outer.starts_with(ZIP))
                || (may_read && outer == "java.util.zip.ZipFile")
            {
                let message =
                    format_args!("this thread is in {name}, whose native memory the call could free");
                return Err(Error::with_code(ErrorCode::OPAQUE_FRAME, message));
            }
            if !["java.", "jdk.", "sun."].iter().any(|prefix| outer.starts_with(prefix)) {
                break;
            }
        }
        Ok(())
    }
}
