//! A HotSpot JVM as the list of processes and its performance counters show it.

use std::cell::{RefCell, RefMut};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{env, io, thread};

use anyhow::{Context, Result, bail, ensure};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::relay::Relay;
use super::temporary::Temporary;
use crate::attach::counters::Counters;
use crate::attach::launch::{is_java, main_class};

/// By this age, a JVM handles the signal of an attach. Before, it may die of it.
const START_UP: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub struct Jvm {
    pid: Pid,
    /// In seconds since 1970. A later process with the same id has another.
    start_time: u64,
    arguments: Vec<Vec<u8>>,
    is_own: bool,
    relay: RefCell<Option<(Relay, Temporary)>>,
}

impl Jvm {
    /// Every HotSpot JVM that can be seen, by process id.
    pub fn all() -> Result<Vec<Self>> {
        let system = processes(ProcessesToUpdate::All, details())?;
        let mut all: Vec<_> =
            system.processes().values().filter_map(|process| Self::of(&system, process)).collect();
        all.sort_by_key(Self::pid);
        Ok(all)
    }

    pub fn inspect(pid: i32) -> Result<Self> {
        let id = Pid::from_u32(pid.cast_unsigned());
        let system = processes(ProcessesToUpdate::Some(&[id, own_pid()]), details())?;
        let Some(process) = system.process(id) else { bail!("there is no process {pid}") };
        Self::of(&system, process)
            .with_context(|| format!("process {pid} ({}) is not a HotSpot JVM", process.name().display()))
    }

    fn of(system: &System, process: &Process) -> Option<Self> {
        let jvm = Self {
            pid: process.pid(),
            start_time: process.start_time(),
            arguments: process.cmd().iter().map(|argument| argument.as_encoded_bytes().to_owned()).collect(),
            is_own: process.user_id() == system.process(own_pid()).and_then(Process::user_id),
            relay: RefCell::default(),
        };
        (is_java(&process.name().to_string_lossy()) || jvm.counters_file().is_some()).then_some(jvm)
    }

    pub fn pid(&self) -> i32 {
        self.pid.as_u32().cast_signed()
    }

    pub fn user_name(&self) -> String {
        self.counters_file().map_or_else(|| "?".to_owned(), |(user, _)| user)
    }

    /// The main class, the jar or the source file.
    pub fn main_class(&self) -> Option<String> {
        main_class(&self.counters(), &self.arguments)
    }

    /// Such as `21.0.2`.
    pub fn version(&self) -> Option<String> {
        self.counters().text("java.property.java.version")
    }

    /// They cannot be read here.
    pub fn thread_names(&self) -> Option<Vec<String>> {
        None
    }

    pub fn has_exited(&self) -> bool {
        let is_alive = |process: &Process| {
            process.start_time() == self.start_time && process.status() != ProcessStatus::Zombie
        };
        processes(ProcessesToUpdate::Some(&[self.pid]), ProcessRefreshKind::nothing())
            .is_ok_and(|system| !system.process(self.pid).is_some_and(is_alive))
    }

    /// Fails if this user cannot attach, or has no JDK to do it with.
    pub fn check_access(&self) -> Result<()> {
        self.relay().map(drop)
    }

    pub(super) fn relay(&self) -> Result<RefMut<'_, Relay>> {
        let mut relay = self.relay.borrow_mut();
        if relay.is_none() {
            let pid = self.pid();
            // Windows decides by the user's rights. On macOS, the socket is in the user's own temporary folder.
            ensure!(
                cfg!(windows) || self.is_own,
                "process {pid} belongs to another user; attach as that user"
            );
            ensure!(
                !self.counters().refuses_attach(&self.arguments),
                "process {pid} runs with -XX:+DisableAttachMechanism"
            );
            let folder = Temporary::new().context("cannot make a temporary folder")?;
            *relay = Some((Relay::start(pid, folder.path())?, folder));
            if cfg!(unix) {
                let ready = UNIX_EPOCH + Duration::from_secs(self.start_time) + START_UP;
                thread::sleep(ready.duration_since(SystemTime::now()).unwrap_or_default().min(START_UP));
            }
        }
        Ok(RefMut::map(relay, |relay| &mut relay.as_mut().expect("it has been started").0))
    }

    /// What commands lock to take turns. One file serves all JVMs, since nobody could remove it.
    pub(crate) fn lock_file(&self) -> io::Result<File> {
        File::options().write(true).create(true).truncate(false).open(env::temp_dir().join("jvmti.lock"))
    }

    fn counters(&self) -> Counters {
        self.counters_file().and_then(|(_, file)| Counters::read(file)).unwrap_or_default()
    }

    /// The file, after the name of the user who has it.
    fn counters_file(&self) -> Option<(String, File)> {
        static FOLDERS: LazyLock<Vec<(String, PathBuf)>> = LazyLock::new(|| {
            let entries = fs::read_dir(env::temp_dir()).into_iter().flatten().flatten();
            let user = |name: &OsStr| Some(name.to_str()?.strip_prefix("hsperfdata_")?.to_owned());
            entries.filter_map(|entry| Some((user(&entry.file_name())?, entry.path()))).collect()
        });
        FOLDERS.iter().find_map(|(user, folder)| {
            let path = folder.join(self.pid.to_string());
            let changed = path.metadata().ok().filter(|file| file.is_file())?.modified().ok()?;
            // A killed JVM with the same id may have left its file behind.
            let is_current = changed >= UNIX_EPOCH + Duration::from_secs(self.start_time);
            Some((user.clone(), is_current.then(|| File::open(path).ok())??))
        })
    }

    // The JVM has no root of its own, and the system's loader knows a library by any spelling of its path.

    pub(crate) fn open(&self, path: &Path) -> io::Result<File> {
        File::open(path)
    }

    pub(crate) fn strip_root(&self, _: &Path) -> Option<PathBuf> {
        None
    }

    pub(crate) fn can_load(&self, _: &Path, _: &File) -> bool {
        true
    }

    pub(crate) fn names_of(&self, library: &Path) -> Vec<PathBuf> {
        vec![library.to_owned()]
    }

    pub(crate) fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        dunce::canonicalize(path)
    }
}

fn own_pid() -> Pid {
    Pid::from_u32(std::process::id())
}

fn details() -> ProcessRefreshKind {
    ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always).with_user(UpdateKind::Always)
}

fn processes(which: ProcessesToUpdate<'_>, details: ProcessRefreshKind) -> Result<System> {
    let mut system = System::new().context("cannot list processes")?;
    system.refresh_processes_specifics(which, true, details.without_tasks());
    Ok(system)
}
