//! Classes and their members, modules, and redefinition.

mod cached_bytes;
pub(crate) mod class_files;
pub(crate) mod field_offsets;
pub(crate) mod fields;
pub(crate) mod info;
mod instances;
mod last_look;
mod loader_data;
mod method_loaders;
pub(crate) mod method_owners;
pub(crate) mod methods;
pub(crate) mod modifiers;
pub(crate) mod modules;
pub(crate) mod natives;
pub(crate) mod old_versions;
pub(crate) mod pins;
mod prefixes;
pub(crate) mod read_back;
pub(crate) mod redefinition;
pub(crate) mod redefinition_lock;
pub(crate) mod reflection;
mod undefined;
pub(crate) mod verification;
mod watched;
pub(crate) mod watches;
mod witnesses;
