//! Where a frame can take an exception that its instruction did not cause.
//!
//! To find a frame's references, HotSpot follows the code into a handler only from instructions that can throw. If a
//! handler is entered from another, the next collection takes a number for a reference, or ends the JVM.

use std::ffi::CString;
use std::ops::Range;
use std::sync::OnceLock;

use jvmti_classfile::{can_throw_at, has_handlers, returns_at};

use crate::env::Jvmti;
use crate::env::wild_ids::reader;
use crate::functions::classes::old_versions::UNKNOWN_CODE;
use crate::{Frame, MethodId, Result, VmKind};

const UNEXPECTED: &str = "it is inside a `try` or `synchronized` block, at an instruction that cannot throw";

#[derive(Hash)]
pub(crate) struct Handler {
    covered: Range<usize>,
    pub(super) start: usize,
}

/// How to find the exception table, which JVMTI does not give. It is among those at the end of a `ConstMethod`.
struct Layout {
    const_method: usize,
    words: usize,
    code_size: usize,
    flags: usize,
    has_wide_flags: bool,
    /// The flag of each part, from the end backwards.
    annotations: [usize; 4],
    signature: usize,
    parameters: usize,
    checked_exceptions: usize,
    exception_table: usize,
}

impl Jvmti {
    /// Why the frame cannot take an exception, if so.
    pub(crate) fn exception_hazard(&self, frame: Frame) -> Result<Option<&'static str>> {
        if self.vm_kind() != VmKind::HotSpot || self.is_method_native(frame.method())? {
            return Ok(None);
        } else if self.may_run_old_version(frame.method())? {
            return Ok(Some(UNKNOWN_CODE));
        }
        let (code, location) = (self.bytecodes(frame.method())?, frame.location().max(0) as usize);
        // A return gives up the method's lock before its events, and a handler would go on as if it had that.
        let unlocks = || returns_at(&code, location) && self.is_synchronized(frame.method());
        let is_expected = (can_throw_at(&code, location) && !unlocks()) || !self.is_covered(frame, &code);
        Ok((!is_expected).then_some(UNEXPECTED))
    }

    /// Whether one of the method's own handlers may take an exception there.
    pub(crate) fn is_covered(&self, frame: Frame, code: &[u8]) -> bool {
        let location = frame.location().max(0) as usize;
        match self.exception_table(frame.method(), code.len()) {
            Some(table) => table.iter().any(|handler| handler.covered.contains(&location)),
            None => has_handlers(code),
        }
    }

    pub(crate) fn is_synchronized(&self, method: MethodId) -> bool {
        self.method_modifiers(method).is_ok_and(|modifiers| modifiers.is_synchronized())
    }

    /// `None` on a JVM whose method ids or tables are of another kind.
    pub(crate) fn exception_table(&self, method: MethodId, code_size: usize) -> Option<Vec<Handler>> {
        const WORD: usize = size_of::<usize>();
        static LAYOUT: OnceLock<Option<Layout>> = OnceLock::new();

        (self.vm_kind() == VmKind::HotSpot).then_some(())?;
        let layout = LAYOUT.get_or_init(|| self.method_layout()).as_ref()?;
        // A redefinition may free the method meanwhile.
        let mut read = reader()?;
        let start =
            read(method.as_raw().addr()).and_then(|method| read(method.wrapping_add(layout.const_method)))?;
        let mut number = |at: usize, size: usize| {
            let shift = if cfg!(target_endian = "little") { at % WORD } else { WORD - size - at % WORD };
            Some(read(at - at % WORD)? >> (8 * shift) & (usize::MAX >> (8 * (WORD - size))))
        };
        (number(start.checked_add(layout.code_size)?, 2)? == code_size).then_some(())?;
        let flags = number(start + layout.flags, if layout.has_wide_flags { 4 } else { 2 })?;
        if flags & layout.exception_table == 0 {
            return Some(Vec::new());
        }
        let pointers = layout.annotations.iter().filter(|&flag| flags & flag != 0).count();
        let mut end = start.checked_add(number(start + layout.words, 4)?.checked_sub(pointers)? * WORD)?;
        end -= if flags & layout.signature == 0 { 0 } else { 2 };
        // Each table ends with its length.
        for (flag, row) in [(layout.parameters, 4), (layout.checked_exceptions, 2)] {
            end -= if flags & flag == 0 { 0 } else { 2 + row * number(end - 2, 2)? };
        }
        let rows = (1..=number(end - 2, 2)?).map(|back| end - 2 - 8 * back);
        rows.map(|row| {
            Some(Handler { covered: number(row, 2)?..number(row + 2, 2)?, start: number(row + 4, 2)? })
        })
        .collect()
    }

    fn method_layout(&self) -> Option<Layout> {
        let offset = |field| Some(self.vm_field(&[c"ConstMethod"], field)?.offset);
        let wide_flags = offset(c"_flags._flags");
        let class = if wide_flags.is_some() { "ConstMethodFlags::_misc" } else { "ConstMethod::" };
        let flag = |name| self.vm_constant(&CString::new(format!("{class}_has_{name}")).ok()?);
        Some(Layout {
            const_method: self.vm_field(&[c"Method"], c"_constMethod")?.offset,
            words: offset(c"_constMethod_size")?,
            code_size: offset(c"_code_size")?,
            flags: wide_flags.or_else(|| offset(c"_flags"))?,
            has_wide_flags: wide_flags.is_some(),
            annotations: [
                flag("method_annotations")?,
                flag("parameter_annotations")?,
                flag("type_annotations")?,
                flag("default_annotations")?,
            ],
            signature: flag("generic_signature")?,
            parameters: flag("method_parameters")?,
            checked_exceptions: flag("checked_exceptions")?,
            exception_table: flag("exception_table")?,
        })
    }
}
