//! The names that a class file gives for itself and its superclass.

use super::bytes::Reader;
use super::class::Class;
use super::error::Result;

/// The internal name of the class in `bytes`, in modified UTF-8. Nothing after the name is read.
pub fn class_name(bytes: &[u8]) -> Result<&[u8]> {
    Ok(Class::read(bytes)?.name)
}

/// The internal name of the superclass. `None` if there is none, or the file is malformed up to there.
pub fn superclass_name(bytes: &[u8]) -> Option<&[u8]> {
    let class = Class::read(bytes).ok()?;
    // The flags and the class itself come between.
    let index = Reader(bytes.get(class.pool_end + 4..)?).u16().ok()?;
    class.pool.class_name(index).ok()
}
