//! Handlers that are exported one by one.
#![forbid(unsafe_code)]

mod handlers;

use handlers::{first, report, second, third};

jvmti_agent::export_agent!(first, second, third, report);
