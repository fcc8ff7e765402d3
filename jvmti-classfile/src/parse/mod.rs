//! The class file format: its structures, instructions and descriptors.

pub(crate) mod bytes;
pub(crate) mod class;
pub(crate) mod code;
pub(crate) mod debug_info;
pub(crate) mod descriptor;
pub(crate) mod error;
pub(crate) mod facts;
pub(crate) mod header;
pub(crate) mod instructions;
pub(crate) mod java_names;
pub(crate) mod limits;
pub(crate) mod opcodes;
pub(crate) mod pool;
pub(crate) mod stack_map;
