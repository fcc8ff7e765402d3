//! Why a class file was refused.

use std::fmt;

use super::limits::Stop;

/// The bytes are no class file, or one that is too large.
#[derive(Debug)]
pub struct Error(pub(crate) String);

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        Self(match stop {
            Stop::Malformed(cause) => format!("malformed class file: {cause}"),
            Stop::Unfit => "the class file is too large".to_owned(),
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
