//! A call that has ended, whether it returned or threw.

use std::time::Duration;

use jvmti_agent::MethodName;
use jvmti_agent::prelude::*;

pub(super) struct Call<'a> {
    pub(super) jvmti: &'a Jvmti,
    pub(super) thread: &'a JThread<'a>,
    pub(super) method: &'a MethodName,
    /// The JVM's time, in nanoseconds.
    pub(super) start: i64,
    pub(super) elapsed: Duration,
    /// The class of the exception that ended it.
    pub(super) exception: Option<&'a str>,
    /// How many traced calls are open around it. That walks the stack.
    #[cfg_attr(not(feature = "otlp"), expect(dead_code))]
    pub(super) depth: &'a dyn Fn() -> Result<usize>,
}

impl Call<'_> {
    pub(super) fn end(&self) -> i64 {
        self.start.saturating_add_unsigned(self.elapsed.as_nanos() as u64)
    }
}
