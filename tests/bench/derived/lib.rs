//! The handlers of `listed`, as the fields of derived listeners.
#![forbid(unsafe_code)]

#[path = "../listed/handlers.rs"]
mod handlers;

use handlers::{first, report, second, third};
use jvmti_agent::prelude::*;

#[derive(Default, Listener)]
struct Inner(first, second);

#[derive(Default, Listener)]
struct Outer {
    inner: Inner,
    rest: (third, report),
}

impl Agent for Outer {
    fn load(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self::default())
    }
}

export_agent!(Outer);
