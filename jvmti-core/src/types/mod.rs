//! Plain values.

pub(crate) mod capabilities;
pub(crate) mod error;
pub(crate) mod frame;
pub(crate) mod ids;
pub(crate) mod phase;
pub(crate) mod poison;
pub(crate) mod version;
