//! Reaches a JVM's attach socket, and asks the JVM to open it.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::{AtFlags, OFlags, unlinkat};
use rustix::io::Errno;
use rustix::net::sockopt;
use rustix::process::{Pid, Signal, kill_process, pidfd_send_signal};

use super::paths::{by_descriptor, open_at};
use super::process::Jvm;
use super::signals::{self, is_in_mask};
use super::user::User;
use crate::console::note;

/// A JVM that is starting may lose a signal, so there are several. More would each risk a thread dump.
const SIGNALS: u32 = 3;
const WAIT: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(20);
/// HotSpot always uses its own `/tmp`, whatever `java.io.tmpdir` says.
const TMP: &str = "/tmp";

impl Jvm {
    /// Connects, after asking the JVM to listen if it does not yet.
    pub(super) fn connect(&self) -> Result<UnixStream> {
        let pid = self.pid();
        let has_counters = self.counters().has_started().is_some();
        self.start_awaited.call_once(|| self.await_start());
        if let Some(socket) = self.connect_if_listening()? {
            return Ok(socket);
        }
        // With this file there, SIGQUIT starts the listener and prints no thread dump.
        let _trigger = Trigger::create(self, Path::new(TMP))
            .or_else(|error| {
                self.working_folder().and_then(|folder| Trigger::create(self, &folder)).map_err(|_| error)
            })
            .with_context(|| {
                format!("cannot create .attach_pid{} in the {TMP} of process {pid}", self.own_pid)
            })?;
        for _ in 0..SIGNALS {
            self.signal()?;
            let began = Instant::now();
            while began.elapsed() < WAIT {
                thread::sleep(POLL);
                if let Some(socket) = self.connect_if_listening()? {
                    // A JVM can catch SIGQUIT before it has counters, and listen before it is live.
                    if !has_counters {
                        self.await_start();
                    }
                    return Ok(socket);
                }
                ensure!(!signals::is_interrupted() || began.elapsed() < WAIT / 5, "interrupted");
            }
        }
        bail!("process {pid} did not open its attach socket in {} seconds", (WAIT * SIGNALS).as_secs())
    }

    /// A JVM that is starting loads no agent. The wait has an end, because a debugger may hold one that does.
    fn await_start(&self) {
        let is_starting = || {
            let counters = self.counters();
            let has_started = counters.has_started().unwrap_or_else(|| {
                self.catches_quit().unwrap_or(true) || !matches!(self.connect_if_listening(), Ok(None))
            });
            !has_started && !counters.refuses_attach(&self.arguments()) && !self.has_exited()
        };
        self.wait_while(is_starting);
    }

    /// Java's launcher reads its arguments before it loads the JVM.
    pub(super) fn await_launcher(&self) {
        let is_launcher = |maps: String| maps.contains("/libjli.so") && !maps.contains("/libjvm.so");
        self.wait_while(|| self.maps().is_some_and(is_launcher));
    }

    fn wait_while(&self, is_starting: impl Fn() -> bool) {
        if is_starting() {
            note(&format!("Waiting for process {} to finish starting", self.pid()));
            let began = Instant::now();
            while began.elapsed() < WAIT && !signals::is_interrupted() && is_starting() {
                thread::sleep(POLL);
            }
        }
    }

    fn catches_quit(&self) -> io::Result<bool> {
        Ok(self.status()?.words("SigCgt").any(|mask| is_in_mask(mask, Signal::QUIT)))
    }

    fn connect_if_listening(&self) -> Result<Option<UnixStream>> {
        let (pid, name) = (self.pid(), format!(".java_pid{}", self.own_pid));
        ensure!(!self.has_exited(), "process {pid} has exited");
        ensure!(!matches!(self.status()?.words("State").next(), Some("T" | "t")), "process {pid} is stopped");
        self.check_access()?;
        let tmp = self
            .open_folder(Path::new(TMP))
            .with_context(|| format!("cannot open the {TMP} of process {pid}"))?;
        let Ok(file) = self.user.run(|| open_at(&tmp, &name, OFlags::PATH, 0)) else { return Ok(None) };
        let metadata = file.metadata()?;
        ensure!(
            metadata.file_type().is_socket() && metadata.uid() == self.user.uid.as_raw(),
            "{TMP}/{name} is not a socket of the user of process {pid}"
        );
        let socket = match self.user.run(|| UnixStream::connect(by_descriptor(&file))) {
            // A killed JVM with the same id has left it behind.
            Err(error) if error.kind() == ErrorKind::ConnectionRefused => return Ok(None),
            connected => {
                connected.with_context(|| format!("cannot connect to {TMP}/{name} of process {pid}"))?
            }
        };
        // Containers that share a `/tmp` can each have a JVM with this id.
        ensure!(
            sockopt::socket_peercred(&socket).is_ok_and(|peer| Some(peer.pid) == Pid::from_raw(pid)),
            "another process than {pid} listens on its {TMP}/{name}"
        );
        Ok(Some(socket))
    }

    fn signal(&self) -> Result<()> {
        let pid = self.pid();
        ensure!(self.is_hotspot(), "process {pid} is no longer a JVM");
        // It would not see the trigger, and print a thread dump.
        ensure!(
            self.has_known_root() || self.counters().text("sun.rt.jvmCapabilities").is_some(),
            "process {pid} has a {TMP} of its own, and hides it; attach from inside its container, or as root"
        );
        ensure!(
            !self.counters().refuses_attach(&self.arguments()),
            "process {pid} runs with -XX:+DisableAttachMechanism"
        );
        ensure!(
            self.catches_quit()?,
            "process {pid} is not ready for an attach: it is still starting, or runs with -Xrs and has no socket"
        );
        let id = Pid::from_raw(pid).context("a process id is positive")?;
        let send = || match pidfd_send_signal(&self.proc, Signal::QUIT) {
            // Linux before 5.1 lacks the call, and older sandboxes forbid it.
            Err(Errno::NOSYS | Errno::PERM) => Ok(kill_process(id, Signal::QUIT)?),
            sent => Ok(sent?),
        };
        self.user.run_if_denied(send).with_context(|| format!("cannot signal process {pid}"))
    }
}

/// A file that is removed on drop, unless another attach made it.
struct Trigger<'a> {
    user: &'a User,
    folder: File,
    name: Option<String>,
}

impl<'a> Trigger<'a> {
    fn create(jvm: &'a Jvm, folder: &Path) -> io::Result<Self> {
        let (user, folder, name) =
            (&jvm.user, jvm.open_folder(folder)?, format!(".attach_pid{}", jvm.own_pid));
        let is_new = user.run(|| {
            let owner = || open_at(&folder, &name, OFlags::PATH, 0)?.metadata().map(|file| file.uid());
            match open_at(&folder, &name, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL, 0o600) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists && owner()? == user.uid.as_raw() => {
                    Ok(false)
                }
                created => created.map(|_| true),
            }
        })?;
        Ok(Self { user, folder, name: is_new.then_some(name) })
    }
}

impl Drop for Trigger<'_> {
    fn drop(&mut self) {
        if let Some(name) = &self.name {
            let _ = self.user.run(|| Ok(unlinkat(&self.folder, name, AtFlags::empty())?));
        }
    }
}
