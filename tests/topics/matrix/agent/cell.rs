//! One call of the matrix: what a row is given.

use std::any::Any;

use jvmti_agent::prelude::*;
use jvmti_agent::{FieldId, RestrictedJvmti};

use crate::dice::Dice;

/// What an event brings along.
#[derive(Default)]
pub(crate) struct Occasion<'a> {
    pub(crate) event: Option<&'a dyn Any>,
    pub(crate) restricted: Option<&'a RestrictedJvmti>,
    pub(crate) thread: Option<&'a JThread<'a>>,
    pub(crate) class: Option<&'a JClass<'a>>,
    pub(crate) object: Option<&'a JObject<'a>>,
    pub(crate) method: Option<MethodId>,
    pub(crate) field: Option<FieldId>,
}

pub(crate) struct Cell<'a> {
    /// Kept from the load, so it is there in restricted events too.
    pub(crate) jvmti: &'a Jvmti,
    pub(crate) occasion: &'a Occasion<'a>,
    pub(crate) is_restricted: bool,
    pub(crate) subject: &'static str,
    pub(crate) dice: Dice,
}

/// The answer or the refusal. `None` if there was nothing to make the call on.
pub(crate) type Outcome = Option<Result<()>>;

impl Cell<'_> {
    pub(crate) fn event<E: Any>(&self) -> Option<&E> {
        self.occasion.event?.downcast_ref()
    }

    pub(crate) fn depth(&self) -> usize {
        self.dice.among([0, 0, 0, 1, 1, 2, 3, 1000, usize::MAX])
    }

    pub(crate) fn max_depth(&self) -> usize {
        self.dice.among([0, 1, 8, 64, usize::MAX])
    }

    pub(crate) fn location(&self) -> i64 {
        self.dice.among([0, 0, 1, 2, 3, 4, 7, -1, i64::MAX])
    }

    pub(crate) fn slot(&self) -> u16 {
        self.dice.among([0, 0, 1, 1, 2, 3, 4, 5, 6, u16::MAX])
    }
}
