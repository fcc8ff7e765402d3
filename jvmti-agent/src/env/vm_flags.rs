//! HotSpot's `-XX` flags, read from the tables in which it describes its own data for debuggers.
//!
//! That works in every phase and runs no Java. It gives the value in effect, whichever option, file or environment
//! variable set it.

use std::ffi::CStr;

use super::Jvmti;
use super::vm_structs::{read, text};

/// The C++ class of a flag, since JDK 11 and before.
const FLAG_CLASSES: [&CStr; 2] = [c"JVMFlag", c"Flag"];

impl Jvmti {
    /// The value of a flag, or `None` if this JVM does not have or describe it.
    ///
    /// # Safety
    /// Any HotSpot flag of this name is a `bool` that does not change once the options are parsed.
    pub(crate) unsafe fn boolean_flag(&self, name: &CStr) -> Option<bool> {
        // SAFETY: the caller vouches for the type.
        self.flag_address(name).map(|address| unsafe { read::<u8>(address, 0) } != 0)
    }

    pub(crate) fn flag_address(&self, name: &CStr) -> Option<*mut u8> {
        let field = |name| self.vm_field(&FLAG_CLASSES, name);
        let (name_at, value_at) = (field(c"_name")?.offset, field(c"_addr")?.offset);
        let size = self.vm_class_size(&FLAG_CLASSES)?;
        // SAFETY: the two static fields hold the array of flags and its length, and each flag has a pointer to its name
        // and one to its value, null in the last flag.
        unsafe {
            let flags: *const u8 = read(field(c"flags")?.address, 0);
            let count: usize = read(field(c"numFlags")?.address, 0);
            let flag = (0..count)
                .map(|index| flags.add(index * size))
                .find(|&flag| text(flag, name_at) == Some(name))?;
            Some(read(flag, value_at))
        }
    }
}
