//! Reads, analyzes and weaves Java class files, for `jvmti-agent`. Each folder uses only those before it: `parse`,
//! `analyze`, `weave`.
#![forbid(unsafe_code)]

mod analyze;
mod parse;
mod weave;

pub use analyze::flow::{Body, Operands, Outlook};
pub use parse::error::{Error, Result};
pub use parse::header::{class_name, superclass_name};
pub use parse::instructions::{instruction_starts, may_hold_lock, stores};
pub use parse::java_names::{java_name, return_tag, split_descriptor};
pub use parse::opcodes::{GETFIELD, PUTFIELD};
pub use weave::class::{MethodInfo, Woven, weave};
pub use weave::probe::{Probes, classes_needed, probe_class};
pub use weave::reason::{LeftAlone, Reason};
