//! The class file format, and a patcher that weaves calls to a probe class into methods.
//!
//! The patcher rewrites the `Code` attribute of the selected methods and appends to the constant pool. Every other
//! byte is copied, and no member is added, so the result is fit for `RetransformClasses`.
#![forbid(unsafe_code)]

mod bytes;
mod class;
mod code;
mod constructor;
mod descriptor;
mod flow;
mod frames;
mod instructions;
mod layout;
mod limits;
mod method;
mod opcodes;
mod pool;
mod probe;
mod stubs;
mod superclass;
mod weave;

pub(crate) use flow::{Body, Operands};
pub use instructions::instruction_starts;
pub(crate) use instructions::{may_hold_lock, stores};
pub(crate) use opcodes::{GETFIELD, PUTFIELD};
pub use probe::probe_class;
pub(crate) use superclass::superclass_name;
pub use weave::{MethodInfo, Probes, Woven, class_name, weave};
