//! The values that handlers carry from the entry of a call to its end.
//!
//! They wait with their Java thread, and woven code holds the token that finds them.
#![forbid(unsafe_code)]

use std::any::Any;
use std::cell::RefCell;

use jvmti_core::__private::panics::catch_drop;

/// How many constructors' values a thread is sure to keep. One that is ended by its `super(..)` never comes for them.
const MOST_CONSTRUCTORS: usize = 4096;

/// Those of one call.
#[derive(Debug, Default)]
pub(crate) struct Carried(RefCell<Vec<Box<dyn Any + Send>>>);

impl Carried {
    pub(crate) fn put(&self, value: Box<dyn Any + Send>) {
        self.0.borrow_mut().push(value);
    }

    pub(crate) fn take<T: Any>(&self) -> Option<T> {
        let mut all = self.0.borrow_mut();
        let place = all.iter().position(|value| value.is::<T>())?;
        all.remove(place).downcast().ok().map(|value| *value)
    }

    #[inline(always)]
    pub(crate) fn is_empty(&mut self) -> bool {
        self.0.get_mut().is_empty()
    }
}

impl Drop for Carried {
    #[inline(always)]
    fn drop(&mut self) {
        while let Some(value) = self.0.get_mut().pop() {
            catch_drop("a carried value's destructor", || drop(value));
        }
    }
}

/// Those of one thread's open calls, from the outermost on. What is given up is returned, to be dropped later.
#[derive(Default)]
pub(crate) struct Waiting {
    calls: Vec<Open>,
    /// How many of those are constructors.
    constructors: usize,
    last_token: i64,
}

pub(crate) struct Open {
    token: i64,
    is_constructor: bool,
    carried: Carried,
}

impl Waiting {
    /// Gives the token, which is positive.
    pub(crate) fn begin(&mut self, carried: Carried, is_constructor: bool) -> (i64, Vec<Open>) {
        self.last_token += 1;
        self.calls.push(Open { token: self.last_token, is_constructor, carried });
        self.constructors += usize::from(is_constructor);
        if self.constructors < 2 * MOST_CONSTRUCTORS {
            return (self.last_token, Vec::new());
        }
        self.constructors -= MOST_CONSTRUCTORS;
        (
            self.last_token,
            self.calls.extract_if(.., |call| call.is_constructor).take(MOST_CONSTRUCTORS).collect(),
        )
    }

    /// The calls that began inside this one have ended too, whether they said so or not.
    pub(crate) fn end(&mut self, token: i64) -> Option<(Carried, Vec<Open>)> {
        let place = self.calls.binary_search_by_key(&token, |call| call.token).ok()?;
        self.constructors -= self.calls[place..].iter().filter(|call| call.is_constructor).count();
        let inner = self.calls.split_off(place + 1);
        Some((self.calls.pop()?.carried, inner))
    }
}
