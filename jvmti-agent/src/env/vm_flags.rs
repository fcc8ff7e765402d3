//! HotSpot's `-XX` flags, read from the tables in which it describes its own data for debuggers.
//!
//! That works in every phase and runs no Java. It gives the value in effect, whichever option, file or environment
//! variable set it.

use std::ffi::{CStr, CString, c_char};

use super::Jvmti;

/// The C++ class of a flag, since JDK 11 and before.
const FLAG_CLASSES: [&CStr; 2] = [c"JVMFlag", c"Flag"];

impl Jvmti {
    /// The value of a flag, or `None` if this JVM does not have or describe it.
    ///
    /// # Safety
    /// Any HotSpot flag of this name is a `bool` that does not change once the options are parsed.
    pub(crate) unsafe fn boolean_flag(&self, name: &CStr) -> Option<bool> {
        let (fields, types) = (Table::new(self, "Struct")?, Table::new(self, "Type")?);
        let (field_name, address, offset) =
            (fields.column("FieldName")?, fields.column("Address")?, fields.column("Offset")?);
        // SAFETY: each column is read as the type that HotSpot gives it. The two static fields hold the array of flags
        // and its length, and each flag has a pointer to its name and one to its value, null in the last flag.
        unsafe {
            let field = |wanted| fields.of_flag_class().find(|&row| text(row, field_name) == Some(wanted));
            let flags: *const u8 = read(read(field(c"flags")?, address), 0);
            let count: usize = read(read(field(c"numFlags")?, address), 0);
            let name_at = read::<u64>(field(c"_name")?, offset) as usize;
            let value_at = read::<u64>(field(c"_addr")?, offset) as usize;
            let size = read::<u64>(types.of_flag_class().next()?, types.column("Size")?) as usize;
            let flag = (0..count)
                .map(|index| flags.add(index * size))
                .find(|&flag| text(flag, name_at) == Some(name))?;
            Some(read::<u8>(read(flag, value_at), 0) != 0)
        }
    }
}

/// An array of rows that ends with one without a type name. Exported numbers give its layout.
struct Table<'a> {
    jvmti: &'a Jvmti,
    kind: &'static str,
    rows: *const u8,
    stride: usize,
    type_name: usize,
}

impl<'a> Table<'a> {
    fn new(jvmti: &'a Jvmti, kind: &'static str) -> Option<Self> {
        let rows = jvmti.export(&CString::new(format!("gHotSpotVM{kind}s")).ok()?)?;
        // SAFETY: the symbol is a pointer to the first row.
        let mut table = Self { jvmti, kind, rows: unsafe { read(rows.cast(), 0) }, stride: 0, type_name: 0 };
        (table.stride, table.type_name) = (table.number("ArrayStride")?, table.column("TypeName")?);
        Some(table)
    }

    fn number(&self, name: &str) -> Option<usize> {
        let address =
            self.jvmti.export(&CString::new(format!("gHotSpotVM{}Entry{name}", self.kind)).ok()?)?;
        // SAFETY: each such symbol is a `uint64_t`.
        Some(unsafe { read::<u64>(address.cast(), 0) } as usize)
    }

    fn column(&self, name: &str) -> Option<usize> {
        self.number(&format!("{name}Offset"))
    }

    fn of_flag_class(&self) -> impl Iterator<Item = *const u8> {
        let rows = (0..).map(|index| self.rows.wrapping_add(index * self.stride));
        // SAFETY: no row after the last is read, and the column holds null or a constant string.
        rows.map_while(|row| Some((row, unsafe { text(row, self.type_name) }?)))
            .filter_map(|(row, class)| FLAG_CLASSES.contains(&class).then_some(row))
    }
}

/// # Safety
/// A `T` is at that offset.
unsafe fn read<T>(base: *const u8, offset: usize) -> T {
    // SAFETY: the caller vouches for it.
    unsafe { base.add(offset).cast::<T>().read_unaligned() }
}

/// # Safety
/// Null or a pointer to a constant string is at that offset.
unsafe fn text(base: *const u8, offset: usize) -> Option<&'static CStr> {
    // SAFETY: the caller vouches for it.
    unsafe { read::<*const c_char>(base, offset).as_ref().map(|_| CStr::from_ptr(read(base, offset))) }
}
