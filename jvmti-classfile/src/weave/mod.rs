//! Weaves calls to a probe class into methods.
//!
//! It rewrites the `Code` attribute of the selected methods and appends to the constant pool. Every other byte is
//! copied, and no member is added, so the result is fit for `RetransformClasses`.

pub(crate) mod calls;
pub(crate) mod changes;
pub(crate) mod class;
pub(crate) mod ends;
pub(crate) mod form;
pub(crate) mod frames;
pub(crate) mod layout;
pub(crate) mod lines;
pub(crate) mod method;
pub(crate) mod parameter_names;
pub(crate) mod plan;
pub(crate) mod probe;
pub(crate) mod probe_class;
pub(crate) mod reason;
pub(crate) mod stubs;
pub(crate) mod tables;
pub(crate) mod weaver;
