//! Requests for levels, deoptimized methods and instrumented allocation.

use std::cmp::Ordering;
use std::collections::HashMap;

use super::{Backend, Instrumentation, Level};
use crate::{Error, MethodId, Result};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Client {
    Named(String),
    Tracing,
    Everything,
    Forced,
}

#[derive(Default)]
pub(super) struct Modes {
    levels: HashMap<Client, Level>,
    /// No count is zero.
    deoptimized: HashMap<MethodId, usize>,
    allocation_users: usize,
}

impl<B: Backend> Instrumentation<B> {
    /// Sets the level that the client `key` needs; [`Level::Nothing`] withdraws its request. The highest one wins.
    pub fn request_level(&self, key: &str, level: Level) -> Result<()> {
        self.request(Client::Named(key.to_owned()), level)
    }

    /// The highest level that anyone asks for.
    pub fn level(&self) -> Level {
        self.modes().levels.values().copied().max().unwrap_or_default()
    }

    /// Asks for the stubs level, or stops asking.
    pub fn set_method_tracing(&self, on: bool) -> Result<()> {
        self.request(Client::Tracing, if on { Level::Stubs } else { Level::Nothing })
    }

    /// Asks for the interpreter level.
    pub fn deoptimize_everything(&self) -> Result<()> {
        self.request(Client::Everything, Level::Interpreter)
    }

    /// Undoes [`deoptimize_everything`](Self::deoptimize_everything). Single methods stay deoptimized.
    pub fn undeoptimize_everything(&self) -> Result<()> {
        self.request(Client::Everything, Level::Nothing)
    }

    /// Whether everything runs in the interpreter, whoever asked.
    pub fn is_everything_deoptimized(&self) -> bool {
        self.level() == Level::Interpreter
    }

    /// Asks for the interpreter level, for good.
    pub fn force_interpret_only(&self) -> Result<()> {
        self.request(Client::Forced, Level::Interpreter)
    }

    /// Runs one method in the interpreter, where its locations can be followed. Calls are counted.
    pub fn deoptimize(&self, method: MethodId) -> Result<()> {
        let mut modes = self.modes();
        if !modes.deoptimized.contains_key(&method) {
            self.backend.set_deoptimized(method, true)?;
        }
        *modes.deoptimized.entry(method).or_default() += 1;
        Ok(())
    }

    /// Undoes one [`deoptimize`](Self::deoptimize).
    pub fn undeoptimize(&self, method: MethodId) -> Result<()> {
        let mut modes = self.modes();
        match modes.deoptimized.get_mut(&method) {
            None => return Err(Error::msg("the method is not deoptimized")),
            Some(1) => {
                self.backend.set_deoptimized(method, false)?;
                modes.deoptimized.remove(&method);
            }
            Some(count) => *count -= 1,
        }
        Ok(())
    }

    /// Whether this method was deoptimized by itself.
    pub fn is_deoptimized(&self, method: MethodId) -> bool {
        self.modes().deoptimized.contains_key(&method)
    }

    /// Asks for the allocation entry points that report. Calls are counted.
    pub fn instrument_allocations(&self) -> Result<()> {
        let mut modes = self.modes();
        if modes.allocation_users == 0 {
            self.backend.set_allocations_instrumented(true)?;
        }
        modes.allocation_users += 1;
        Ok(())
    }

    /// Undoes one [`instrument_allocations`](Self::instrument_allocations).
    pub fn uninstrument_allocations(&self) -> Result<()> {
        let mut modes = self.modes();
        match modes.allocation_users {
            0 => return Err(Error::msg("allocations are not instrumented")),
            1 => self.backend.set_allocations_instrumented(false)?,
            _ => {}
        }
        modes.allocation_users -= 1;
        Ok(())
    }

    fn request(&self, client: Client, level: Level) -> Result<()> {
        let (previous, change) = self.record(client.clone(), level)?;
        match change {
            Ordering::Equal => Ok(()),
            Ordering::Less => self.backend.settle(),
            Ordering::Greater => self.backend.settle().inspect_err(|_| {
                _ = self.record(client, previous).and_then(|_| self.backend.settle());
            }),
        }
    }

    /// Gives the client's previous level, and which way the highest one has moved.
    fn record(&self, client: Client, level: Level) -> Result<(Level, Ordering)> {
        let mut modes = self.modes();
        let others =
            modes.levels.iter().filter(|(other, _)| **other != client).map(|(_, level)| *level).max();
        let others = others.unwrap_or_default();
        let previous = modes.levels.get(&client).copied().unwrap_or_default();
        let (old, new) = (others.max(previous), others.max(level));
        if new != old {
            self.backend.set_level(new)?;
        }
        match level {
            Level::Nothing => modes.levels.remove(&client),
            _ => modes.levels.insert(client, level),
        };
        Ok((previous, new.cmp(&old)))
    }
}
