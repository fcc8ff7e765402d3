//! Acts as the user of another process.

use std::{io, panic, thread};

use rustix::process::{Gid, Uid, getegid, geteuid};
use rustix::thread::{set_thread_groups, set_thread_res_gid, set_thread_res_uid};

/// A process's effective ids, as this process's user namespace numbers them.
#[derive(Clone, Debug)]
pub(super) struct User {
    pub(super) uid: Uid,
    pub(super) gid: Gid,
    pub(super) groups: Vec<Gid>,
}

impl User {
    /// Root runs `work` on a thread that has this user's ids and rights. Anybody else runs it as they are.
    pub(super) fn run<T: Send>(&self, work: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
        if !geteuid().is_root() || (self.uid.is_root() && self.gid == getegid()) {
            return work();
        }
        // The real id stays root's, so the user cannot signal or trace the thread.
        let switched = || {
            set_thread_groups(&self.groups)?;
            set_thread_res_gid(None, self.gid, None)?;
            set_thread_res_uid(None, self.uid, None)?;
            work()
        };
        thread::scope(|scope| {
            thread::Builder::new()
                .spawn_scoped(scope, switched)?
                .join()
                .unwrap_or_else(|cause| panic::resume_unwind(cause))
        })
    }

    /// For `/proc` and signals: in a container, root often lacks the capabilities for what the user may do.
    pub(super) fn run_if_denied<T: Send>(&self, work: impl Fn() -> io::Result<T> + Sync) -> io::Result<T> {
        match work() {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => self.run(&work),
            done => done,
        }
    }

    /// The name, or else the number.
    pub(super) fn name(&self) -> String {
        let uid = self.uid.as_raw();
        uzers::get_user_by_uid(uid)
            .map_or_else(|| uid.to_string(), |user| user.name().to_string_lossy().into())
    }
}
