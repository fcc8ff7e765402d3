//! What a class file extends.

use super::bytes::Reader;
use super::class::Class;

/// The internal name of the superclass. `None` if there is none, or the file is malformed up to there.
pub(crate) fn superclass_name(bytes: &[u8]) -> Option<&[u8]> {
    let class = Class::read(bytes).ok()?;
    // The flags and the class itself come between.
    let index = Reader(bytes.get(class.pool_end + 4..)?).u16().ok()?;
    class.pool.class_name(index).ok()
}
