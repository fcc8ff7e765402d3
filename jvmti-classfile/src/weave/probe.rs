//! What woven code asks of the probe class.

use super::form::Form;
use crate::parse::opcodes::*;

/// What to weave into one method. With no probe set, the method counts as not selected.
#[derive(Clone, Copy, Debug)]
pub struct Probes {
    /// The number that the natives are given.
    pub id: i32,
    /// Whether to call `entered`.
    pub entry: bool,
    /// Whether to call `exited`.
    pub exit: bool,
    /// Whether to call `unwound`.
    pub unwind: bool,
    /// Whether `exited` and `unwound` are given `this`, which then stays reachable for the whole call.
    pub keeps_this: bool,
    /// A call that is shorter than this, less 0.4%, reaches neither `exited` nor `unwound`. Only an exception out of a
    /// constructor always does, since it may end a longer call of another. From a millisecond on, the clock starts at
    /// the first instruction that may be slow.
    pub min_nanos: i64,
    /// Unless these are [`Hooks::NONE`], the natives are `hookEntered` or `fewEntered`, and `hookEnded`.
    pub hooks: Hooks,
}

/// What a method's probes do besides telling of its calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hooks {
    /// How many leading arguments the entry passes, at most.
    pub entry_arguments: u8,
    /// How many an end passes. They are the values that the method's own code began with.
    pub end_arguments: u8,
    /// Whether a native may change the call.
    pub changes: bool,
    /// Whether an end is given the entry's token. Unless that is 0, the end is reported however short the call is.
    pub carries: bool,
}

impl Hooks {
    /// Nothing.
    pub const NONE: Self = Self { entry_arguments: 0, end_arguments: 0, changes: false, carries: false };

    /// Whether an end has more to pass than values.
    pub(crate) fn has_state(self) -> bool {
        self.changes || self.carries
    }
}

/// A static method's name and descriptor.
pub(crate) type Signature<'a> = (&'a str, &'a str);

/// Takes `this` and the id.
pub(crate) const ENTER: Signature<'_> = ("enter", "(Ljava/lang/Object;I)V");
/// Returns the start time that it is given, or the time now for 0.
pub(crate) const START_ONCE: Signature<'_> = ("startOnce", "(J)J");
/// Takes the id, the start time and the location of the call.
pub(crate) const BEFORE_INIT: Signature<'_> = ("beforeInit", "(IJI)V");
/// Takes the id and the start time.
pub(crate) const AFTER_INIT: Signature<'_> = ("afterInit", "(IJ)V");
/// As [`BEFORE_INIT`], with a [`packed`] duration before the location. It does nothing in a younger call.
pub(crate) const BEFORE_LATE_INIT: Signature<'_> = ("beforeLateInit", "(IJII)V");
/// As [`AFTER_INIT`], and then that duration.
pub(crate) const AFTER_LATE_INIT: Signature<'_> = ("afterLateInit", "(IJI)V");
/// Takes the id.
pub(crate) const LINE: Signature<'_> = ("line", "(I)V");
/// Overflows the stack unless that has room for any wrapper.
pub(crate) const ROOM: Signature<'_> = ("room", "()V");
/// Throws an exception, unless it is null.
pub(crate) const RETHROW: Signature<'_> = ("rethrow", "(Ljava/lang/Throwable;)V");
/// Makes an `Object[]`, without asking the class loader of woven code for `Object`.
pub(crate) const NEW_REFERENCES: Signature<'_> = ("newReferences", "(I)[Ljava/lang/Object;");
pub(crate) const FLOAT_BITS: Signature<'_> = ("bits", "(F)J");
pub(crate) const DOUBLE_BITS: Signature<'_> = ("bits", "(D)J");
pub(crate) const TO_FLOAT: Signature<'_> = ("toFloat", "(J)F");
pub(crate) const TO_DOUBLE: Signature<'_> = ("toDouble", "(J)D");
pub(crate) const NANO_TIME: Signature<'_> = ("nanoTime", "()J");

/// What a return or `athrow` takes from the stack.
pub(crate) struct Operand {
    pub(crate) descriptor: &'static str,
    pub(crate) slots: usize,
    /// The opcode that loads it.
    pub(crate) load: Option<u8>,
}

impl Operand {
    pub(crate) fn of(opcode: u8) -> Self {
        let (descriptor, slots, load) = match opcode {
            IRETURN => ("I", 1, Some(ILOAD)),
            LRETURN => ("J", 2, Some(LLOAD)),
            FRETURN => ("F", 1, Some(FLOAD)),
            DRETURN => ("D", 2, Some(DLOAD)),
            ARETURN => ("Ljava/lang/Object;", 1, Some(ALOAD)),
            ATHROW => ("Ljava/lang/Throwable;", 1, Some(ALOAD)),
            _ => ("", 0, None),
        };
        Self { descriptor, slots, load }
    }
}

/// The wrapper to call before a return or `athrow`.
///
/// It takes the operand, perhaps `this`, the start time, the [`packed`] minimum and the id. A start time of 0 says that
/// the clock has not started.
pub(crate) fn leaving(opcode: u8, with_this: bool) -> (String, String) {
    let name = match (opcode == ATHROW, with_this) {
        (false, false) => "exit",
        (false, true) => "exitWithThis",
        (true, false) => "unwind",
        (true, true) => "unwindWithThis",
    };
    let this = if with_this { "Ljava/lang/Object;" } else { "" };
    (name.to_owned(), format!("({}{this}JII)V", Operand::of(opcode).descriptor))
}

/// Ids that differ by a multiple of this have the same place in the probe class's array `spent`.
pub const SPENT_PLACES: usize = 1 << 20;

/// Takes the values, `this`, whether the call can be changed, and the id. It returns a token.
pub(crate) fn enter_hook(form: Form) -> (String, String) {
    form.signature("enterHook", "", "Ljava/lang/Object;ZI)J")
}

/// Takes the operand of a return or `athrow`, the values, `this`, and then what [`leaving`] ends with. With
/// `has_state`, whether the call can be changed and the token come after `this`.
pub(crate) fn leave_hook(opcode: u8, form: Form, has_state: bool) -> (String, String) {
    let name = if opcode == ATHROW { "unwindHook" } else { "exitHook" };
    let rest = if has_state { "Ljava/lang/Object;ZJJII)V" } else { "Ljava/lang/Object;JII)V" };
    form.signature(name, Operand::of(opcode).descriptor, rest)
}

/// Takes the values, `this` and the id.
pub(crate) fn line_hook(form: Form) -> (String, String) {
    form.signature("lineHook", "", "Ljava/lang/Object;I)V")
}

/// A duration in fifteen bits, rounded down: nine are a number, and the low six say how far to shift it.
pub(crate) fn packed(nanos: i64) -> u16 {
    let nanos = nanos.max(0);
    let shift = (i64::BITS - nanos.leading_zeros()).saturating_sub(9);
    ((nanos >> shift) as u16) << SHIFT_BITS | shift as u16
}

pub(crate) const SHIFT_BITS: u8 = 6;

pub(crate) const SYSTEM: &str = "java/lang/System";
pub(crate) const THROWABLE: &str = "java/lang/Throwable";
pub(crate) const STACK_OVERFLOW: &str = "java/lang/StackOverflowError";

/// The internal names of the classes that woven code makes the JVM ask its class loader for.
pub fn classes_needed(probe_class: &str) -> [&str; 4] {
    [probe_class, SYSTEM, THROWABLE, STACK_OVERFLOW]
}

/// `name` in modified UTF-8.
pub(crate) fn encode(name: &str) -> Vec<u8> {
    simd_cesu8::mutf8::encode(name).into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_packed_minimum_is_never_more_and_hardly_less() {
        for nanos in [0, 1, 511, 512, 1_023, 1_000_000, 999_999_999, 3_600_000_000_000, i64::MAX] {
            let packed = i16::try_from(super::packed(nanos)).unwrap();
            let unpacked = i64::from(packed >> 6) << (packed & 63);
            assert!((nanos - nanos / 256..=nanos).contains(&unpacked), "{nanos} became {unpacked}");
        }
    }
}
