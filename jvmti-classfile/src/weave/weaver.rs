//! What weaving calls and weaving lines have in common.

use super::layout::Layout;
use super::reason::Reason;
use super::tables::{self, Entry};
use crate::analyze::timing::Members;
use crate::parse::bytes::Write;
use crate::parse::class::{Class, Method};
use crate::parse::code::Code;
use crate::parse::debug_info::{LINES, VARIABLES};
use crate::parse::limits::{Budget, Step, fit};
use crate::parse::opcodes::RETURN;
use crate::parse::pool::Additions;
use crate::parse::stack_map::{self, STACK_MAP};

/// The attributes of code that are moved with it, and those that no JVM reads.
const KNOWN_ATTRIBUTES: [&[u8]; 6] = [
    STACK_MAP,
    LINES,
    VARIABLES,
    b"LocalVariableTypeTable",
    b"RuntimeVisibleTypeAnnotations",
    b"RuntimeInvisibleTypeAnnotations",
];

/// HotSpot's `HugeMethodLimit`.
pub(crate) const COMPILE_LIMIT: usize = 8000;

pub(crate) enum Outcome {
    /// The new contents of the method's `Code` attribute.
    Woven(Vec<u8>),
    /// No call can give the events that are asked for.
    Needless,
    LeftAlone(Reason),
}

/// What the methods of one class share.
pub(crate) struct Weaver<'a> {
    pub(crate) class: &'a Class<'a>,
    pub(crate) members: Members<'a>,
    pub(crate) probe_class: &'a [u8],
    pub(crate) pool: Additions,
    pub(crate) budget: Budget,
}

/// From JDK 12 to 23, whoever asks for the access control context makes HotSpot read the arguments of the first of
/// these, unchecked. Compiled code has them only until it calls the second, or throws.
const INSPECTED: [(&[u8], &[u8]); 2] = [
    (b"java/security/AccessController", b"executePrivileged"),
    (b"java/lang/ref/Reference", b"reachabilityFence"),
];

/// Why no stub at all may go into a method.
pub(crate) fn harm(class: &Class<'_>, method: &Method<'_>, code: &Code<'_>) -> Option<Reason> {
    if class.is_newer() && code.attributes.iter().any(|attribute| !KNOWN_ATTRIBUTES.contains(&attribute.name))
    {
        return Some(Reason::Unknown);
    }
    if INSPECTED.contains(&(class.name, method.name)) {
        return Some(Reason::Inspected);
    }
    let is_empty = code.length == 1 && code.instructions[0].opcode() == RETURN;
    (is_empty && (method.name, method.descriptor) == (b"finalize", b"()V")).then_some(Reason::EmptyFinalizer)
}

/// A method's code with its stubs.
pub(crate) struct NewCode {
    pub(crate) max_stack: usize,
    pub(crate) max_locals: u16,
    pub(crate) bytecode: Vec<u8>,
    pub(crate) handlers: Vec<Entry>,
    /// The offsets and lines of appended code.
    pub(crate) lines: Vec<(usize, u16)>,
}

impl NewCode {
    /// Whether HotSpot would compile the old code, and not this.
    pub(crate) fn is_too_long_for(&self, old: &Code<'_>) -> bool {
        old.length <= COMPILE_LIMIT && self.bytecode.len() > COMPILE_LIMIT
    }

    /// Makes it a `Code` attribute, with `frames` for its stack map and the other tables of `old`.
    pub(crate) fn write(
        &self,
        old: &Code<'_>,
        layout: &Layout<'_>,
        frames: Option<Vec<u8>>,
        pool: &mut Additions,
    ) -> Step<Outcome> {
        fit::<u16>(self.bytecode.len())?;
        let mut out = Vec::new();
        out.size(self.max_stack)?;
        out.u16(self.max_locals);
        out.block(&self.bytecode)?;
        out.size(self.handlers.len())?;
        self.handlers.iter().flatten().try_for_each(|&value| out.size(value))?;
        let mut attributes = tables::debug_tables(old, layout, &self.lines)?;
        if let Some(frames) = frames {
            let own = stack_map::table(old)?;
            attributes.push((own.map_or_else(|| pool.utf8(STACK_MAP), |own| Ok(own.name_index))?, frames));
        }
        out.size(attributes.len())?;
        for (name, contents) in attributes {
            out.u16(name);
            out.block(&contents)?;
        }
        Ok(Outcome::Woven(out))
    }
}
