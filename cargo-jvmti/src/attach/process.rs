//! Checks that a process is a HotSpot JVM, and reaches its attach socket.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, geteuid, kill_process};

/// A JVM that is starting may lose a signal, so there are several. More would each risk a thread dump.
const SIGNALS: u32 = 3;
const WAIT: Duration = Duration::from_secs(10);

/// What `/proc` said about a HotSpot JVM of this user.
pub(super) struct Jvm {
    pid: i32,
    /// The id that the JVM has for itself, which differs in a container.
    own_pid: String,
    maps: String,
    catches_quit: bool,
    is_stopped: bool,
}

impl Jvm {
    pub(super) fn inspect(pid: i32) -> Result<Self> {
        let read = |file: &str| match fs::read(format!("/proc/{pid}/{file}")) {
            Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
            Err(error) if error.kind() == ErrorKind::NotFound => bail!("there is no process {pid}"),
            Err(error) => Err(error).with_context(|| format!("cannot inspect process {pid}")),
        };
        let status = read("status")?;
        let field = |name: &str| {
            let value = status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
            value.unwrap_or("").split_whitespace()
        };
        let id = pid.to_string();
        let group = field("Tgid").next().unwrap_or(&id);
        ensure!(group == id, "{pid} is a thread of process {group}");
        let user = field("Uid").nth(1).unwrap_or("?");
        ensure!(
            user.parse() == Ok(geteuid().as_raw()),
            "process {pid} belongs to user {user}; attach as that user"
        );
        let maps = read("maps")?;
        // OpenJ9 has a libjvm.so too.
        ensure!(
            maps.contains("/libjvm.so") && !maps.contains("/libj9vm"),
            "process {pid} ({}) is not a HotSpot JVM",
            field("Name").collect::<Vec<_>>().join(" ")
        );
        let caught = field("SigCgt").next().and_then(|mask| u128::from_str_radix(mask, 16).ok());
        Ok(Self {
            pid,
            own_pid: field("NSpid").next_back().unwrap_or(&id).to_owned(),
            maps,
            catches_quit: caught.is_some_and(|mask| mask & (1 << (Signal::QUIT.as_raw() - 1)) != 0),
            is_stopped: matches!(field("State").next(), Some("T" | "t")),
        })
    }

    /// Whether the JVM has mapped a file of this name that has since been replaced.
    pub(super) fn has_older_copy_of(&self, library: &Path) -> bool {
        self.maps.contains(&format!(" {} (deleted)\n", library.display()))
    }

    /// The files whose code the JVM has mapped, by the paths that they have or had.
    pub(super) fn libraries(&self) -> BTreeSet<PathBuf> {
        let code =
            self.maps.lines().filter(|line| line.split(' ').nth(1).is_some_and(|mode| mode.contains('x')));
        code.filter_map(|line| Some(line[line.find('/')?..].trim_end_matches(" (deleted)").into())).collect()
    }

    /// Where this process finds a path of the JVM's.
    pub(super) fn file(&self, path: &Path) -> PathBuf {
        match path.strip_prefix("/") {
            Ok(rest) => Path::new(&format!("/proc/{}/root", self.pid)).join(rest),
            Err(_) => Path::new(&format!("/proc/{}/cwd", self.pid)).join(path),
        }
    }

    /// How the JVM's command line spells a library, and then its path.
    pub(super) fn names_of(&self, library: &Path) -> Vec<PathBuf> {
        let line = fs::read(format!("/proc/{}/cmdline", self.pid)).unwrap_or_default();
        let paths = line
            .split(|&byte| byte == 0)
            .filter_map(|arg| arg.strip_prefix(b"-agentpath:")?.split(|&byte| byte == b'=').next());
        let names = paths.map(|path| PathBuf::from(OsStr::from_bytes(path)));
        names
            .filter(|name| self.file(name).canonicalize().is_ok_and(|real| real == library))
            .chain([library.to_owned()])
            .collect()
    }

    /// Connects, after asking the JVM to listen if it does not yet.
    pub(super) fn connect(&self) -> Result<UnixStream> {
        let pid = self.pid;
        ensure!(!self.is_stopped, "process {pid} is stopped");
        if let Some(socket) = self.try_connect()? {
            return Ok(socket);
        }
        // With this file there, SIGQUIT starts the listener and prints no thread dump.
        let _trigger = Trigger::create(self.temporary_file(".attach_pid"))?;
        for _ in 0..SIGNALS {
            Self::inspect(pid)?.signal()?;
            let deadline = Instant::now() + WAIT;
            while Instant::now() < deadline {
                thread::sleep(Duration::from_millis(20));
                if let Some(socket) = self.try_connect()? {
                    return Ok(socket);
                }
            }
        }
        bail!("process {pid} did not open its attach socket in {} seconds", (WAIT * SIGNALS).as_secs())
    }

    fn signal(&self) -> Result<()> {
        let pid = self.pid;
        ensure!(!self.refuses_attach(), "process {pid} runs with -XX:+DisableAttachMechanism");
        ensure!(
            self.catches_quit,
            "process {pid} is not ready for an attach: it is still starting, or runs with -Xrs and has no socket"
        );
        let id = Pid::from_raw(pid).context("a process id is positive")?;
        kill_process(id, Signal::QUIT).with_context(|| format!("cannot signal process {pid}"))
    }

    /// Asks the JVM's performance counters, or its command line if it shares none.
    fn refuses_attach(&self) -> bool {
        const COUNTER: &[u8] = b"sun.rt.jvmCapabilities\0";
        let from_counters = || {
            let suffix = format!("/{}", self.own_pid);
            let line =
                self.maps.lines().find(|line| line.contains("/hsperfdata_") && line.ends_with(&suffix))?;
            let data = fs::read(format!("/proc/{}/root{}", self.pid, &line[line.find('/')?..])).ok()?;
            let end = data.windows(COUNTER.len()).position(|name| name == COUNTER)? + COUNTER.len();
            // Padding comes before the value, whose first digit says whether attaching works.
            data[end..].iter().find(|&&byte| byte != 0).map(|&digit| digit == b'0')
        };
        from_counters().unwrap_or_else(|| {
            let line = fs::read(format!("/proc/{}/cmdline", self.pid)).unwrap_or_default();
            line.split(|&byte| byte == 0).any(|arg| arg == b"-XX:+DisableAttachMechanism")
        })
    }

    fn try_connect(&self) -> Result<Option<UnixStream>> {
        let path = self.temporary_file(".java_pid");
        let Ok(metadata) = fs::symlink_metadata(&path) else { return Ok(None) };
        ensure!(
            metadata.file_type().is_socket() && metadata.uid() == geteuid().as_raw(),
            "{} is not a socket of this user",
            path.display()
        );
        match UnixStream::connect(&path) {
            Ok(socket) => Ok(Some(socket)),
            // A killed JVM with the same id has left it behind.
            Err(error) if matches!(error.kind(), ErrorKind::ConnectionRefused | ErrorKind::NotFound) => {
                Ok(None)
            }
            Err(error) => Err(error).with_context(|| format!("cannot connect to {}", path.display())),
        }
    }

    /// HotSpot always uses its own `/tmp`, whatever `java.io.tmpdir` says.
    fn temporary_file(&self, prefix: &str) -> PathBuf {
        format!("/proc/{}/root/tmp/{prefix}{}", self.pid, self.own_pid).into()
    }
}

/// A file that is removed on drop, unless another attach made it.
struct Trigger(Option<PathBuf>);

impl Trigger {
    fn create(path: PathBuf) -> Result<Self> {
        let is_ours = || fs::symlink_metadata(&path).is_ok_and(|file| file.uid() == geteuid().as_raw());
        match File::create_new(&path) {
            Ok(_) => Ok(Self(Some(path))),
            Err(error) if error.kind() == ErrorKind::AlreadyExists && is_ours() => Ok(Self(None)),
            Err(error) => Err(error).with_context(|| format!("cannot create {}", path.display())),
        }
    }
}

impl Drop for Trigger {
    fn drop(&mut self) {
        let _ = self.0.as_ref().map(fs::remove_file);
    }
}
