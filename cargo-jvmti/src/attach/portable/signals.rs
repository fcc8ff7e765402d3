//! The ways in which an operator ends a command.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// Ctrl-C or SIGTERM. The first only asks the command to end. A later Ctrl-C ends it at once.
#[derive(Debug)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn catch() -> io::Result<Self> {
        let has_come = Arc::default();
        flag::register_conditional_shutdown(SIGINT, 128 + SIGINT, Arc::clone(&has_come))?;
        for signal in [SIGINT, SIGTERM] {
            flag::register(signal, Arc::clone(&has_come))?;
        }
        Ok(Self(has_come))
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// Here it takes a write to find out.
pub fn is_stdout_closed() -> bool {
    false
}
