//! The class that woven code calls: small public wrappers around private natives.

use crate::parse::bytes::Write;
use crate::parse::class::{ACC_STATIC, MAGIC, OBJECT};
use crate::parse::instructions::write_access;
use crate::parse::limits::Step;
use crate::parse::opcodes::*;
use crate::parse::pool::Additions;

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
}

/// A static method's name and descriptor.
pub(crate) type Signature<'a> = (&'a str, &'a str);

const ENTERED: Signature<'_> = ("entered", "(Ljava/lang/Thread;Ljava/lang/Object;I)V");
const EXITED: Signature<'_> = ("exited", "(Ljava/lang/Thread;Ljava/lang/Object;ZIJJJLjava/lang/Object;)V");
const UNWOUND: Signature<'_> =
    ("unwound", "(Ljava/lang/Thread;Ljava/lang/Object;ZIJJLjava/lang/Throwable;)V");
const INITIALIZING: Signature<'_> = ("initializing", "(Ljava/lang/Thread;IJI)V");
const INITIALIZED: Signature<'_> = ("initialized", "(Ljava/lang/Thread;IJ)V");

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
pub(crate) const NANO_TIME: Signature<'_> = ("nanoTime", "()J");

/// HotSpot's first compiler inlines no longer method. What it inlines enlarges each frame of the caller, and so
/// shortens a recursion. The second compiler still inlines a hot call.
const INLINE_LIMIT: usize = 35;

/// What a return or `athrow` takes from the stack.
pub(crate) struct Operand {
    descriptor: &'static str,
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
pub(crate) fn leaving(opcode: u8, with_this: bool) -> (&'static str, String) {
    let name = match (opcode == ATHROW, with_this) {
        (false, false) => "exit",
        (false, true) => "exitWithThis",
        (true, false) => "unwind",
        (true, true) => "unwindWithThis",
    };
    let this = if with_this { "Ljava/lang/Object;" } else { "" };
    (name, format!("({}{this}JII)V", Operand::of(opcode).descriptor))
}

/// A duration in fifteen bits, rounded down: nine are a number, and the low six say how far to shift it.
pub(crate) fn packed(nanos: i64) -> u16 {
    let nanos = nanos.max(0);
    let shift = (i64::BITS - nanos.leading_zeros()).saturating_sub(9);
    ((nanos >> shift) as u16) << SHIFT_BITS | shift as u16
}

const SHIFT_BITS: u8 = 6;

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

/// The class file of the class that woven code calls. `name` is an internal name, such as `com/acme/Probe`.
///
/// Its private static natives are these. Each is called by a wrapper that the woven method calls, so that method
/// is at depth 2.
///
/// ```java
/// void entered(Thread thread, Object self, int id)
/// void exited(Thread thread, Object self, boolean kept, int id, long start, long elapsed, long bits, Object reference)
/// void unwound(Thread thread, Object self, boolean kept, int id, long start, long elapsed, Throwable exception)
/// void initializing(Thread thread, int id, long start, int location)
/// void initialized(Thread thread, int id, long start)
/// ```
///
/// `self` is null in static methods and constructors, and unless `kept`, which is [`Probes::keeps_this`]. The times
/// are those of `System.nanoTime`. `bits` holds a primitive result, sign-extended from 32 bits unless it is a `long`
/// or `double`. The last two surround a constructor's call to `super(..)` or `this(..)`, which no handler may cover,
/// if [`Probes::unwind`] is set and the callee is not `Object`'s. The low 16 bits of `location` say where that call is.
/// With a minimum, each is called only once the constructor has taken 0.4% of it, and never if nothing before that call
/// may be slow.
///
/// # Panics
///
/// If `name` takes more than 65535 bytes.
pub fn probe_class(name: &str) -> Vec<u8> {
    build(&encode(name)).expect("a class name has at most 65535 bytes")
}

fn build(name: &[u8]) -> Step<Vec<u8>> {
    const PUBLIC_FINAL_SUPER: u16 = 0x31;
    let mut class = Builder { name, pool: Additions::after(1)?, methods: Vec::new(), code: Vec::new() };
    for native in [ENTERED, EXITED, UNWOUND, INITIALIZING, INITIALIZED] {
        class.native(native)?;
    }
    class.entering_wrappers()?;
    for opcode in (IRETURN..=RETURN).chain([ATHROW]) {
        class.leaving_wrapper(opcode, false)?;
        class.leaving_wrapper(opcode, true)?;
    }
    let (this, superclass) = (class.pool.class(name)?, class.pool.class(OBJECT)?);
    let mut out = MAGIC.to_vec();
    [0, 52, class.pool.count()].into_iter().for_each(|value| out.u16(value));
    out.extend(class.pool.bytes());
    [PUBLIC_FINAL_SUPER, this, superclass, 0, 0].into_iter().for_each(|value| out.u16(value));
    out.size(class.methods.len())?;
    out.extend(class.methods.concat());
    out.u16(0);
    Ok(out)
}

struct Builder<'a> {
    name: &'a [u8],
    pool: Additions,
    methods: Vec<Vec<u8>>,
    /// The code of the next wrapper.
    code: Vec<u8>,
}

impl Builder<'_> {
    fn entering_wrappers(&mut self) -> Step<()> {
        self.forward(ENTERED, [(ALOAD, 0), (ILOAD, 1)])?;
        self.wrapper(ENTER, 2, &[RETURN], &[])?;
        self.forward(INITIALIZING, [(ILOAD, 0), (LLOAD, 1), (ILOAD, 3)])?;
        self.wrapper(BEFORE_INIT, 4, &[RETURN], &[])?;
        self.forward(INITIALIZED, [(ILOAD, 0), (LLOAD, 1)])?;
        self.wrapper(AFTER_INIT, 3, &[RETURN], &[])?;

        let is_early = self.jump_if_shorter(1, 3, 5)?;
        self.forward(INITIALIZING, [(ILOAD, 0), (LLOAD, 1), (ILOAD, 4)])?;
        self.wrapper(BEFORE_LATE_INIT, 7, &[RETURN], &[is_early])?;
        let is_early = self.jump_if_shorter(1, 3, 4)?;
        self.forward(INITIALIZED, [(ILOAD, 0), (LLOAD, 1)])?;
        self.wrapper(AFTER_LATE_INIT, 6, &[RETURN], &[is_early])?;

        let has_started = self.compare_start(0, IFNE);
        self.nano_time()?;
        self.access([(LSTORE, 0)]);
        let mut end = Vec::new();
        write_access(&mut end, LLOAD, 0);
        end.push(LRETURN);
        self.wrapper(START_ONCE, 2, &end, &[has_started])
    }

    fn leaving_wrapper(&mut self, opcode: u8, with_this: bool) -> Step<()> {
        let this = Operand::of(opcode).slots as u16;
        let time = this + u16::from(with_this);
        let (minimum, id, elapsed) = (time + 2, time + 3, time + 4);
        let has_not_started = self.compare_start(time, IFEQ);
        let is_short = self.jump_if_shorter(time, minimum, elapsed)?;
        self.current_thread()?;
        if with_this {
            self.access([(ALOAD, this)]);
        } else {
            self.code.push(ACONST_NULL);
        }
        self.code.push(ICONST_0 + u8::from(with_this));
        self.access([(ILOAD, id), (LLOAD, time), (LLOAD, elapsed)]);
        self.outcome(opcode)?;
        self.call(self.name, if opcode == ATHROW { UNWOUND } else { EXITED })?;
        let (name, descriptor) = leaving(opcode, with_this);
        self.wrapper((name, &descriptor), elapsed + 2, &[RETURN], &[has_not_started, is_short])
    }

    /// Stores the time since the start, and jumps if it is below the minimum. The arguments are slots.
    fn jump_if_shorter(&mut self, start: u16, minimum: u16, elapsed: u16) -> Step<usize> {
        self.nano_time()?;
        self.access([(LLOAD, start)]);
        self.code.extend([LSUB, DUP2]);
        self.access([(LSTORE, elapsed), (ILOAD, minimum)]);
        self.code.extend([BIPUSH, SHIFT_BITS, ISHR, I2L]);
        // A shift looks only at the low six bits of its distance.
        self.access([(ILOAD, minimum)]);
        self.code.extend([LSHL, LCMP]);
        Ok(self.jump(IFLT))
    }

    /// Compares the start time with 0, and jumps.
    fn compare_start(&mut self, slot: u16, condition: u8) -> usize {
        self.access([(LLOAD, slot)]);
        self.code.extend([LCONST_0, LCMP]);
        self.jump(condition)
    }

    /// Writes a jump to the wrapper's end, and gives where it is.
    fn jump(&mut self, condition: u8) -> usize {
        self.code.tagged(condition, 0);
        self.code.len() - 3
    }

    /// Pushes the exception, or the bits and the reference of the result.
    fn outcome(&mut self, opcode: u8) -> Step<()> {
        match opcode {
            ATHROW => self.access([(ALOAD, 0)]),
            ARETURN => {
                self.code.push(LCONST_0);
                self.access([(ALOAD, 0)]);
            }
            RETURN => self.code.push(LCONST_0),
            IRETURN => self.access([(ILOAD, 0)]),
            LRETURN => self.access([(LLOAD, 0)]),
            FRETURN => {
                self.access([(FLOAD, 0)]);
                self.call(b"java/lang/Float", ("floatToRawIntBits", "(F)I"))?;
            }
            _ => {
                self.access([(DLOAD, 0)]);
                self.call(b"java/lang/Double", ("doubleToRawLongBits", "(D)J"))?;
            }
        }
        self.code.extend(matches!(opcode, IRETURN | FRETURN).then_some(I2L));
        self.code.extend((!matches!(opcode, ATHROW | ARETURN)).then_some(ACONST_NULL));
        Ok(())
    }

    fn access<const N: usize>(&mut self, accesses: [(u8, u16); N]) {
        for (opcode, slot) in accesses {
            write_access(&mut self.code, opcode, slot);
        }
    }

    fn call(&mut self, class: &[u8], (name, descriptor): Signature<'_>) -> Step<()> {
        self.code.tagged(INVOKESTATIC, self.pool.method(class, name, descriptor)?);
        Ok(())
    }

    fn nano_time(&mut self) -> Step<()> {
        self.call(SYSTEM.as_bytes(), NANO_TIME)
    }

    fn current_thread(&mut self) -> Step<()> {
        self.call(b"java/lang/Thread", ("currentThread", "()Ljava/lang/Thread;"))
    }

    fn forward<const N: usize>(&mut self, native: Signature<'_>, loads: [(u8, u16); N]) -> Step<()> {
        self.current_thread()?;
        self.access(loads);
        self.call(self.name, native)
    }

    fn header(&mut self, flags: u16, (name, descriptor): Signature<'_>, attributes: u16) -> Step<Vec<u8>> {
        let (name, descriptor) = (self.pool.utf8(name.as_bytes())?, self.pool.utf8(descriptor.as_bytes())?);
        Ok([flags | ACC_STATIC, name, descriptor, attributes].map(u16::to_be_bytes).concat())
    }

    fn native(&mut self, signature: Signature<'_>) -> Step<()> {
        const PRIVATE_NATIVE: u16 = 0x102;
        let method = self.header(PRIVATE_NATIVE, signature, 0)?;
        self.methods.push(method);
        Ok(())
    }

    /// Appends `end` to the code, and makes it a method. `jumps` lead to that end.
    fn wrapper(&mut self, signature: Signature<'_>, locals: u16, end: &[u8], jumps: &[usize]) -> Step<()> {
        const PUBLIC: u16 = 0x1;
        const MAX_STACK: u16 = 11;
        self.code.resize(self.code.len().max(INLINE_LIMIT), NOP);
        let target = self.code.len() as u8;
        assert!(target < 64, "the shortest kind of frame reaches it");
        for &jump in jumps {
            self.code[jump + 2] = target - jump as u8;
        }
        let target = (!jumps.is_empty()).then_some(target);
        self.code.extend(end);
        let mut code = [MAX_STACK, locals].map(u16::to_be_bytes).concat();
        code.block(&std::mem::take(&mut self.code))?;
        code.u16(0);
        code.u16(target.is_some().into());
        if let Some(same_frame) = target {
            self.pool.attribute(&mut code, b"StackMapTable", &[0, 1, same_frame])?;
        }
        let mut method = self.header(PUBLIC, signature, 1)?;
        self.pool.attribute(&mut method, b"Code", &code)?;
        self.methods.push(method);
        Ok(())
    }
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
