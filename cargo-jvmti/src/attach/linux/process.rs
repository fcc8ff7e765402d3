//! A HotSpot JVM as `/proc` shows it, and the files that it sees.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::{Mode, OFlags, StatVfsMountFlags, fstatvfs, openat};
use rustix::process::{Gid, Uid, getegid, geteuid};

use super::paths::{READ, by_descriptor, is_same, list, open_at, open_in_root, ordinary};
use super::user::User;

#[derive(Debug)]
pub struct Jvm {
    pid: i32,
    /// The id that the JVM has for itself, which differs in a container.
    pub(super) own_pid: String,
    pub(super) user: User,
    /// Its folder in `/proc`, which never passes to a later process with the same id.
    pub(super) proc: File,
    root: File,
    /// What `/proc` puts before the JVM's own paths. That is more than `/` after a `chroot`.
    prefix: PathBuf,
    pub(super) start_awaited: Once,
}

/// The text of `/proc/PID/status`.
pub(super) struct Status(String);

impl Status {
    pub(super) fn words(&self, name: &str) -> impl DoubleEndedIterator<Item = &str> {
        let value = self.0.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
        value.unwrap_or("").split_whitespace()
    }

    fn user(&self) -> Option<User> {
        let effective = |name| self.words(name).nth(1)?.parse().ok();
        let groups = self.words("Groups").filter_map(|group| group.parse().ok()).map(Gid::from_raw).collect();
        Some(User { uid: Uid::from_raw(effective("Uid")?), gid: Gid::from_raw(effective("Gid")?), groups })
    }
}

impl Jvm {
    /// Every HotSpot JVM that can be seen, by process id.
    pub fn all() -> Result<Vec<Self>> {
        let names = File::open("/proc").and_then(|proc| list(&proc)).context("cannot read /proc")?;
        let mut pids: Vec<i32> = names.iter().filter_map(|name| name.parse().ok()).collect();
        pids.sort_unstable();
        Ok(pids.into_iter().filter_map(|pid| Self::find(pid, |_| {}).ok()).collect())
    }

    pub fn inspect(pid: i32) -> Result<Self> {
        Self::find(pid, Self::await_launcher)
    }

    fn find(pid: i32, wait: fn(&Self)) -> Result<Self> {
        let opened = File::open(format!("/proc/{pid}")).and_then(|proc| Ok((read(&proc, "status")?, proc)));
        let (status, proc) = match opened {
            Err(error) if error.kind() == ErrorKind::NotFound => bail!("there is no process {pid}"),
            opened => opened.with_context(|| format!("cannot inspect process {pid}"))?,
        };
        let (status, id) = (Status(String::from_utf8_lossy(&status).into_owned()), pid.to_string());
        let group = status.words("Tgid").next().unwrap_or(&id);
        ensure!(group == id, "{pid} is a thread of process {group}");
        let user = status.user().with_context(|| format!("process {pid} has no user"))?;
        let root = || Ok(openat(&proc, "root", OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?.into());
        // A process with a capability hides its root from its own user. It can be reached if it shares our `/tmp`.
        let root = user.run_if_denied(root).or_else(|_| File::open("/"))?;
        let (own_pid, prefix) =
            (status.words("NSpid").next_back().unwrap_or(&id), fs::read_link(by_descriptor(&root))?);
        let jvm =
            Self { pid, own_pid: own_pid.to_owned(), user, proc, root, prefix, start_awaited: Once::new() };
        let name = status.words("Name").collect::<Vec<_>>().join(" ");
        wait(&jvm);
        ensure!(jvm.is_hotspot(), "process {pid} ({name}) is not a HotSpot JVM");
        Ok(jvm)
    }

    pub fn pid(&self) -> i32 {
        self.pid
    }

    pub fn user_name(&self) -> String {
        self.user.name()
    }

    pub fn has_exited(&self) -> bool {
        !self.status().is_ok_and(|status| !matches!(status.words("State").next(), Some("Z" | "X")))
    }

    /// HotSpot lets in its own user with its own group. Root becomes both.
    pub fn check_access(&self) -> Result<()> {
        let (pid, is_root) = (self.pid, geteuid().is_root());
        ensure!(
            is_root || self.user.uid == geteuid(),
            "process {pid} belongs to user {}; attach as that user, or as root",
            self.user.name()
        );
        ensure!(
            is_root || self.user.gid == getegid(),
            "process {pid} runs with group {}, and lets in no other; attach with that group (`sg`), or as root",
            self.user.gid.as_raw()
        );
        Ok(())
    }

    pub(super) fn is_hotspot(&self) -> bool {
        if let Some(maps) = self.maps() {
            // OpenJ9 has a libjvm.so too.
            return maps.contains("/libjvm.so") && !maps.contains("/libj9vm");
        }
        self.thread_names().iter().flatten().any(|name| name == "VM Thread")
    }

    /// Anybody can read them. Each is cut to 15 bytes.
    pub fn thread_names(&self) -> Option<Vec<String>> {
        let tasks = open_at(&self.proc, "task", READ, 0).and_then(|tasks| list(&tasks)).unwrap_or_default();
        let names = tasks.iter().flat_map(|task| read(&self.proc, &format!("task/{task}/comm")));
        Some(names.map(|name| String::from_utf8_lossy(name.trim_ascii_end()).into_owned()).collect())
    }

    pub(super) fn status(&self) -> io::Result<Status> {
        Ok(Status(String::from_utf8_lossy(&read(&self.proc, "status")?).into_owned()))
    }

    /// A process with a capability hides these too.
    pub(super) fn maps(&self) -> Option<String> {
        let maps = self.user.run_if_denied(|| read(&self.proc, "maps")).ok()?;
        Some(String::from_utf8_lossy(&maps).into_owned())
    }

    /// Whether `root` is known to be the JVM's own.
    pub(super) fn has_known_root(&self) -> bool {
        self.working_folder().is_ok()
            || read(&self.proc, "mountinfo").ok() == fs::read("/proc/self/mountinfo").ok()
    }

    pub(super) fn arguments(&self) -> Vec<Vec<u8>> {
        read(&self.proc, "cmdline").unwrap_or_default().split(|&byte| byte == 0).map(Vec::from).collect()
    }

    /// What commands lock to take turns with this JVM.
    pub(crate) fn lock_file(&self) -> io::Result<File> {
        open_at(&self.proc, ".", READ, 0)
    }

    /// Opens a file to read, as the JVM would.
    pub(crate) fn open(&self, path: &Path) -> io::Result<File> {
        let path = if path.is_absolute() { path.to_owned() } else { self.working_folder()?.join(path) };
        ordinary(self.user.run(|| open_in_root(&self.root, &path, READ))?)
    }

    pub(super) fn open_folder(&self, path: &Path) -> io::Result<File> {
        self.user.run(|| open_in_root(&self.root, path, OFlags::PATH | OFlags::DIRECTORY))
    }

    pub(super) fn working_folder(&self) -> io::Result<PathBuf> {
        Ok(self.own_path(&self.user.run_if_denied(|| fs::read_link(by_descriptor(&self.proc).join("cwd")))?))
    }

    /// The JVM's path, without links, of a file that it can open.
    pub(crate) fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(self.own_path(&fs::read_link(by_descriptor(&self.open(path)?))?))
    }

    /// The JVM's path of a file that `/proc` has named.
    pub(super) fn own_path(&self, path: &Path) -> PathBuf {
        Path::new("/").join(path.strip_prefix(&self.prefix).unwrap_or(path))
    }

    /// The JVM's path of `/proc/PID/root/PATH`.
    pub(crate) fn strip_root(&self, path: &Path) -> Option<PathBuf> {
        Some(Path::new("/").join(path.strip_prefix(format!("/proc/{}/root", self.pid)).ok()?))
    }

    /// Whether the JVM finds this very file at `path`, and may run its code.
    pub(crate) fn can_load(&self, path: &Path, file: &File) -> bool {
        self.open(path).is_ok_and(|seen| is_same(&seen, file) && allows_code(&seen))
    }

    /// How the JVM's command line spells a library, and then its path.
    pub(crate) fn names_of(&self, library: &Path) -> Vec<PathBuf> {
        let arguments = self.arguments();
        let paths = arguments
            .iter()
            .filter_map(|arg| arg.strip_prefix(b"-agentpath:")?.split(|&byte| byte == b'=').next());
        let names = paths.map(|path| PathBuf::from(OsStr::from_bytes(path)));
        names
            .filter(|name| self.real_path(name).is_ok_and(|real| real == library))
            .chain([library.to_owned()])
            .collect()
    }
}

pub(super) fn allows_code(file: &File) -> bool {
    fstatvfs(file).is_ok_and(|mount| !mount.f_flag.contains(StatVfsMountFlags::NOEXEC))
}

fn read(proc: &File, name: &str) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open_at(proc, name, READ, 0)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}
