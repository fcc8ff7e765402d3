//! One empty type for each event. It is the key under which [`EventCallbacks::get`] finds the event's callback, with
//! the type that the spec gives it. What a handler borrows is the type of the same name in `jvmti-agent`.

#[macro_use]
pub(crate) mod id;
pub(crate) mod mask;
pub(crate) mod table;

use self::id::EventInfo;
use self::table::{Event, JvmEvent, RawEvent, Sealed};
use crate::{EventCallbacks, raw, sys};

jvmti_macros::event_keys!();
