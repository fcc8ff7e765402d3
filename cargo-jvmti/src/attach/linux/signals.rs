//! The ways in which an operator ends a command.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{fs, io, process, thread};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::Signal;
use signal_hook::iterator::Signals;

/// `timeout` and `sudo` can deliver one signal twice.
const ECHO: Duration = Duration::from_secs(1);

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Ctrl-C, SIGTERM or a hang-up. The first only asks the command to end. A later one ends it at once.
#[derive(Debug)]
pub struct Interrupt(());

impl Interrupt {
    pub fn catch() -> io::Result<Self> {
        let status = fs::read_to_string("/proc/self/status")?;
        let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
        let is_under_nohup = ignored.is_some_and(|mask| is_in_mask(mask.trim(), Signal::HUP));
        let caught = [Signal::INT, Signal::TERM].into_iter().chain((!is_under_nohup).then_some(Signal::HUP));
        let mut signals = Signals::new(caught.map(Signal::as_raw))?;
        thread::Builder::new().spawn(move || {
            let mut first = None;
            for signal in &mut signals {
                IS_INTERRUPTED.store(true, Relaxed);
                if first.get_or_insert_with(Instant::now).elapsed() > ECHO {
                    process::exit(128 + signal);
                }
            }
        })?;
        Ok(Self(()))
    }

    pub fn has_come(&self) -> bool {
        is_interrupted()
    }
}

pub(super) fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(Relaxed)
}

/// `mask` is as in `/proc/PID/status`.
pub(super) fn is_in_mask(mask: &str, signal: Signal) -> bool {
    u128::from_str_radix(mask, 16).is_ok_and(|mask| mask & (1 << (signal.as_raw() - 1)) != 0)
}

/// Whether the reader of standard output has gone. It takes no write to find out.
pub fn is_stdout_closed() -> bool {
    let stdout = io::stdout();
    let mut polled = [PollFd::new(&stdout, PollFlags::empty())];
    poll(&mut polled, Some(&Timespec::default())).is_ok_and(|ready| ready > 0)
}
