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
    /// How often each [`Asker`] has asked for a method. No method has only zeros.
    deoptimized: HashMap<MethodId, [usize; 2]>,
    allocation_users: usize,
}

/// Who wants a method deoptimized.
#[derive(Clone, Copy)]
enum Asker {
    Caller,
    Backend,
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

    /// Whether [`force_interpret_only`](Self::force_interpret_only) has been called.
    pub fn is_interpret_only_forced(&self) -> bool {
        self.modes().levels.contains_key(&Client::Forced)
    }

    /// Runs one method in the interpreter, where its locations can be followed. Calls are counted.
    pub fn deoptimize(&self, method: MethodId) -> Result<()> {
        self.count_up(method, Asker::Caller)
    }

    /// Undoes one [`deoptimize`](Self::deoptimize).
    pub fn undeoptimize(&self, method: MethodId) -> Result<()> {
        self.count_down(&mut self.modes(), method, Asker::Caller, 1)
    }

    /// As `deoptimize` or `undeoptimize`, for the back end's own listeners. No other call undoes it.
    #[doc(hidden)]
    pub fn keep_deoptimized(&self, method: MethodId, on: bool) -> Result<()> {
        if on {
            self.count_up(method, Asker::Backend)
        } else {
            self.count_down(&mut self.modes(), method, Asker::Backend, 1)
        }
    }

    /// Undoes [`deoptimize_everything`](Self::deoptimize_everything) and every [`deoptimize`](Self::deoptimize).
    /// Levels that were asked for by key, and forced interpretation, stay.
    ///
    /// What the back end refuses stays deoptimized. The rest is undone all the same, and the first error is given.
    pub fn undo_all_deoptimization(&self) -> Result<()> {
        let methods = {
            let mut modes = self.modes();
            let counts =
                modes.deoptimized.iter().map(|(&method, counts)| (method, counts[Asker::Caller as usize]));
            let counts: Vec<_> = counts.collect();
            counts
                .into_iter()
                .map(|(method, count)| self.count_down(&mut modes, method, Asker::Caller, count))
                .fold(Ok(()), Result::and)
        };
        methods.and(self.undeoptimize_everything())
    }

    /// Forgets the deoptimized methods that `is_unloaded` accepts, without a call of the back end. A VM calls it when
    /// it unloads classes, before it uses their ids again. `is_unloaded` runs under a lock, as the back end does.
    pub fn forget_unloaded_methods(&self, mut is_unloaded: impl FnMut(MethodId) -> bool) {
        self.modes().deoptimized.retain(|&method, _| !is_unloaded(method));
    }

    /// Whether this method was deoptimized by itself.
    pub fn is_deoptimized(&self, method: MethodId) -> bool {
        self.modes().deoptimized.contains_key(&method)
    }

    /// Asks for the allocation entry points that report. Calls are counted.
    pub fn instrument_allocations(&self) -> Result<()> {
        {
            let mut modes = self.modes();
            if modes.allocation_users == 0 {
                self.backend.set_allocations_instrumented(true)?;
            }
            modes.allocation_users += 1;
        }
        // A later caller settles too, so that it does not return before the first one's change is in place.
        self.backend.settle().inspect_err(|_| _ = self.uninstrument_allocations())
    }

    /// Undoes one [`instrument_allocations`](Self::instrument_allocations).
    pub fn uninstrument_allocations(&self) -> Result<()> {
        {
            let mut modes = self.modes();
            match modes.allocation_users {
                0 => return Err(Error::msg("allocations are not instrumented")),
                1 => self.backend.set_allocations_instrumented(false)?,
                _ => {}
            }
            modes.allocation_users -= 1;
        }
        self.backend.settle()
    }

    fn count_up(&self, method: MethodId, asker: Asker) -> Result<()> {
        let mut modes = self.modes();
        if !modes.deoptimized.contains_key(&method) {
            self.backend.set_deoptimized(method, true)?;
        }
        modes.deoptimized.entry(method).or_default()[asker as usize] += 1;
        Ok(())
    }

    fn count_down(&self, modes: &mut Modes, method: MethodId, asker: Asker, by: usize) -> Result<()> {
        let mut counts = modes.deoptimized.get(&method).copied().unwrap_or_default();
        let own = &mut counts[asker as usize];
        *own = own.checked_sub(by).ok_or_else(|| Error::msg("the method is not deoptimized"))?;
        if counts == [0, 0] {
            self.backend.set_deoptimized(method, false)?;
            modes.deoptimized.remove(&method);
        } else {
            modes.deoptimized.insert(method, counts);
        }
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
