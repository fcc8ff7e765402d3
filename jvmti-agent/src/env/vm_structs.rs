//! The tables in which HotSpot describes its own data for debuggers.

use std::ffi::{CStr, CString, c_char};

use super::Jvmti;

impl Jvmti {
    /// Where a field is in a C++ class of HotSpot's, or for a static field its address.
    pub(crate) fn vm_field(&self, classes: &[&CStr], field: &CStr) -> Option<VmField> {
        let fields = Table::new(self, "Struct", "TypeName")?;
        let (name, address, offset) =
            (fields.column("FieldName")?, fields.column("Address")?, fields.column("Offset")?);
        // SAFETY: each column is read as the type that HotSpot gives it.
        unsafe {
            let row = fields.rows_of(classes).find(|&row| text(row, name) == Some(field))?;
            Some(VmField { address: read(row, address), offset: read::<u64>(row, offset) as usize })
        }
    }

    /// The size of the first of these C++ classes that HotSpot has.
    pub(crate) fn vm_class_size(&self, classes: &[&CStr]) -> Option<usize> {
        let types = Table::new(self, "Type", "TypeName")?;
        // SAFETY: the column is read as the type that HotSpot gives it.
        Some(unsafe { read::<u64>(types.rows_of(classes).next()?, types.column("Size")?) } as usize)
    }

    /// The value of one of HotSpot's C++ constants that is not negative.
    pub(crate) fn vm_constant(&self, name: &CStr) -> Option<usize> {
        let constants = Table::new(self, "IntConstant", "Name")?;
        // SAFETY: the column is read as the type that HotSpot gives it.
        unsafe { read::<i32>(constants.rows_of(&[name]).next()?, constants.column("Value")?) }.try_into().ok()
    }
}

pub(crate) struct VmField {
    /// Null, unless it is static.
    pub(crate) address: *const u8,
    pub(crate) offset: usize,
}

/// An array of rows that ends with one without a name. Exported numbers give its layout.
struct Table<'a> {
    jvmti: &'a Jvmti,
    kind: &'static str,
    rows: *const u8,
    stride: usize,
    name_at: usize,
}

impl<'a> Table<'a> {
    fn new(jvmti: &'a Jvmti, kind: &'static str, name_column: &str) -> Option<Self> {
        let rows = jvmti.export(&CString::new(format!("gHotSpotVM{kind}s")).ok()?)?;
        // SAFETY: the symbol is a pointer to the first row.
        let mut table = Self { jvmti, kind, rows: unsafe { read(rows.cast(), 0) }, stride: 0, name_at: 0 };
        (table.stride, table.name_at) = (table.number("ArrayStride")?, table.column(name_column)?);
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

    fn rows_of(&self, classes: &[&CStr]) -> impl Iterator<Item = *const u8> {
        let rows = (0..).map(|index| self.rows.wrapping_add(index * self.stride));
        // SAFETY: no row after the last is read, and the column holds null or a constant string.
        rows.map_while(|row| Some((row, unsafe { text(row, self.name_at) }?)))
            .filter_map(|(row, class)| classes.contains(&class).then_some(row))
    }
}

/// # Safety
/// A `T` is at that offset.
pub(crate) unsafe fn read<T>(base: *const u8, offset: usize) -> T {
    // SAFETY: the caller vouches for it.
    unsafe { base.add(offset).cast::<T>().read_unaligned() }
}

/// # Safety
/// Null or a pointer to a constant string is at that offset.
pub(crate) unsafe fn text(base: *const u8, offset: usize) -> Option<&'static CStr> {
    // SAFETY: the caller vouches for it.
    unsafe { read::<*const c_char>(base, offset).as_ref().map(|_| CStr::from_ptr(read(base, offset))) }
}
