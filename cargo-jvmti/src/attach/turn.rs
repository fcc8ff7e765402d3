//! Has the JVM call a library's `Agent_OnAttach`, and finds out what came of it.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;

use super::library;
use super::properties::Properties;
use super::system::{Jvm, request};

/// Options that `jvmti-agent` keeps for itself. They do nothing, and succeed if the agent is running.
const STATUS: &str = "jvmti-agent:status";
/// After this, it takes `%XX` for a byte. Windows would else convert its options to the ANSI code page.
const ESCAPED: &str = "jvmti-agent:escaped:";
/// Anybody can hold the lock, so nobody waits for it for long.
const LOCK_PATIENCE: Duration = Duration::from_secs(10);

/// While it lives, other commands leave this JVM alone. Their attaches would replace the messages of ours, and they
/// could copy in the same library.
#[derive(Debug)]
pub struct Turn<'a> {
    jvm: &'a Jvm,
    _lock: Option<File>,
}

#[derive(Debug)]
pub struct Outcome {
    /// What the agent has said, in whole lines.
    pub messages: String,
    pub failure: Option<String>,
}

impl<'a> Turn<'a> {
    pub fn take(jvm: &'a Jvm) -> Result<Self> {
        jvm.check_access()?;
        let (lock, began) = (jvm.lock_file().ok(), Instant::now());
        let is_taken = |file: &File| matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        while lock.as_ref().is_some_and(is_taken) && began.elapsed() < LOCK_PATIENCE {
            thread::sleep(Duration::from_millis(10));
        }
        Ok(Self { jvm, _lock: lock })
    }

    /// `name` is a path as the JVM sees it.
    pub fn load(&self, name: &Path, options: &[u8]) -> Result<Outcome> {
        let began = SystemTime::now();
        let returned = self.call(name, options)?;
        // A JVM with a full heap cannot list them, which does not undo the load.
        let properties = Properties::fetch(self.jvm).unwrap_or_default();
        let failure = match returned {
            Ok(0) => None,
            Ok(code) => Some(properties.since(began, "jvmti-agent.failure").unwrap_or_else(|| {
                format!("Agent_OnAttach returned {code}; the JVM's standard error may say why")
            })),
            Err(reason) => Some(reason),
        };
        Ok(Outcome { messages: properties.since(began, "jvmti-agent.messages").unwrap_or_default(), failure })
    }

    /// If the agent in a loaded library of `jvmti-agent` is running, the name that reaches it.
    pub fn running(&self, library: &Path) -> Result<Option<PathBuf>> {
        // Once the file has been replaced, only the name by which it was loaded leads to the running build.
        for name in self.jvm.names_of(library) {
            if self.call(&name, STATUS.as_bytes())? == Ok(0) {
                return Ok(Some(name));
            }
        }
        Ok(None)
    }

    /// What `Agent_OnAttach` returned, or why the JVM did not call it.
    fn call(&self, name: &Path, options: &[u8]) -> Result<Result<i32, String>> {
        let _folder = library::guard(self.jvm, name)?;
        let escapes =
            cfg!(windows) && !options.is_ascii() && library::takes_commands(self.jvm, name) == Some(true);
        let options = if escapes { escape(options).into_bytes() } else { options.to_vec() };
        let reply = request(self.jvm, "load", [name.as_os_str().as_encoded_bytes(), b"true", &options])?;
        let text = reply.text.trim();
        // JDK 8 gives the bare number.
        Ok(match text.strip_prefix("return code: ").unwrap_or(text).parse() {
            Ok(code) if reply.is_ok || code != 0 => Ok(code),
            Err(_) if !text.is_empty() => Err(text.to_owned()),
            _ => Err("the JVM cannot open it, or it has no Agent_OnAttach".to_owned()),
        })
    }
}

fn escape(options: &[u8]) -> String {
    let spell = |&byte: &u8| {
        if byte.is_ascii() && byte != b'%' { char::from(byte).into() } else { format!("%{byte:02X}") }
    };
    [ESCAPED.to_owned()].into_iter().chain(options.iter().map(spell)).collect()
}
