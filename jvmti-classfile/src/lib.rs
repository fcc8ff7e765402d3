//! Reads, analyzes and weaves Java class files, for `jvmti-agent`. Each folder uses only those before it: `parse`,
//! `analyze`, `weave`.
#![forbid(unsafe_code)]

mod analyze;
mod parse;
mod weave;

pub use analyze::annotations::hide_component_types;
pub use analyze::bootstraps::Bootstraps;
pub use analyze::code_hashes::{CodeHashes, RunningPool};
pub use analyze::constructor::is_init_call;
pub use analyze::flow::{Body, Operands, Outlook};
pub use analyze::hazards::{HotSpotState, hazard};
pub use analyze::same_code::{RunningMethod, has_same_code};
pub use parse::debug_info::{MethodDebugInfo, debug_info, source_file};
pub use parse::error::{Error, Result};
pub use parse::facts::{MethodOutline, Outline, outline, pool_texts};
pub use parse::header::{class_name, superclass_name};
pub use parse::instructions::{
    can_throw_at, has_handlers, has_subroutine, instruction_starts, is_at_monitor, jumps_to_itself,
    may_hold_lock, may_make_array, returns_at, stores, takes_lock,
};
pub use parse::java_names::{java_name, return_tag, split_descriptor};
pub use parse::opcodes::{GETFIELD, INVOKESTATIC, PUTFIELD};
pub use parse::pool::standardize_tags;
pub use weave::changes::Change;
pub use weave::class::{MethodInfo, Woven, weave, weave_lines};
pub use weave::form::{DIRECT_VALUES, FEW_VALUES, VALUES};
pub use weave::lines::{LineProbe, LineStart, LocalInScope};
pub use weave::parameter_names::{ParameterNames, with_parameter_names};
pub use weave::probe::{Hooks, Probes, SPENT_PLACES, classes_needed};
pub use weave::probe_class::{class_of_natives, probe_class};
pub use weave::reason::{LeftAlone, Reason};
