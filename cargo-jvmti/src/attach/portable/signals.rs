//! The ways in which an operator ends a command.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// As a shell reports an end by SIGINT.
const EXIT_CODE: i32 = 130;

/// Ctrl-C, or on macOS SIGTERM. The first only asks the command to end. A later Ctrl-C ends it at once.
#[derive(Debug)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    #[cfg(unix)]
    pub fn catch() -> io::Result<Self> {
        use signal_hook::consts::{SIGINT, SIGTERM};
        use signal_hook::flag;

        let has_come = Arc::default();
        flag::register_conditional_shutdown(SIGINT, EXIT_CODE, Arc::clone(&has_come))?;
        for signal in [SIGINT, SIGTERM] {
            flag::register(signal, Arc::clone(&has_come))?;
        }
        Ok(Self(has_come))
    }

    #[cfg(windows)]
    pub fn catch() -> io::Result<Self> {
        let has_come = Arc::<AtomicBool>::default();
        let caught = Self(Arc::clone(&has_come));
        let handler = move || {
            if has_come.swap(true, Relaxed) {
                std::process::exit(EXIT_CODE);
            }
        };
        ctrlc::set_handler(handler).map(|()| caught).map_err(io::Error::other)
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// Here it takes a write to find out.
pub fn is_stdout_closed() -> bool {
    false
}
