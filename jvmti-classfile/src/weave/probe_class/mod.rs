//! The class that woven code calls: small public wrappers around private natives.

mod builder;
mod hooks;

use self::builder::Builder;
use super::probe::*;
use crate::parse::bytes::Write;
use crate::parse::class::{MAGIC, OBJECT};
use crate::parse::instructions::write_access;
use crate::parse::limits::Step;
use crate::parse::opcodes::*;

const ENTERED: Signature<'_> = ("entered", "(Ljava/lang/Thread;Ljava/lang/Object;I)V");
const EXITED: Signature<'_> = ("exited", "(Ljava/lang/Thread;Ljava/lang/Object;ZIJJJLjava/lang/Object;)V");
const UNWOUND: Signature<'_> =
    ("unwound", "(Ljava/lang/Thread;Ljava/lang/Object;ZIJJLjava/lang/Throwable;)V");
const INITIALIZING: Signature<'_> = ("initializing", "(Ljava/lang/Thread;IJI)V");
const INITIALIZED: Signature<'_> = ("initialized", "(Ljava/lang/Thread;IJ)V");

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
/// long hookEntered(Thread thread, VALUES, int strings, Object self, boolean changes, int id)
/// long fewEntered(Thread thread, FEW_VALUES, int strings, Object self, boolean changes, int id)
/// void hookEnded(Thread thread, VALUES, int strings, Object self, boolean changes, long token, int id, long start,
///     long elapsed, long bits, Object reference, Throwable exception)
/// void lineReached(Thread thread, VALUES, int strings, Object self, int id)
/// ```
///
/// `self` is null in static methods and constructors, and unless `kept`, which is [`Probes::keeps_this`]. The times
/// are those of `System.nanoTime`. `bits` holds a primitive result, sign-extended from 32 bits unless it is a `long`
/// or `double`. `initializing` and `initialized` surround a constructor's call to `super(..)` or `this(..)`, which no handler may cover,
/// if [`Probes::unwind`] is set and the callee is not `Object`'s. The low 16 bits of `location` say where that call is.
/// With a minimum, each is called only once the constructor has taken 0.4% of it, and never if nothing before that call
/// may be slow.
///
/// For the rest see [`VALUES`](crate::VALUES) and [`Change`](crate::Change). Bit `n` of `strings` says that the `n`th
/// direct reference is a `String`. A line stays in Java while the static `byte[] spent` has a mark at its id's place.
///
/// # Panics
///
/// If `name` takes more than 65535 bytes.
pub fn probe_class(name: &str) -> Vec<u8> {
    build(&encode(name)).expect("a class name has at most 65535 bytes")
}

/// The class file of a class that has only private static natives, each given by its name and descriptor.
///
/// # Panics
///
/// If the names are more than a class file can hold.
pub fn class_of_natives(name: &str, natives: &[(&str, &str)]) -> Vec<u8> {
    let build = |name| {
        let mut class = Builder::new(name)?;
        natives.iter().try_for_each(|&native| class.native(native))?;
        class.finish(OBJECT)
    };
    build(&encode(name)).expect("the names fit a class file")
}

fn build(name: &[u8]) -> Step<Vec<u8>> {
    let mut class = Builder::new(name)?;
    for native in [ENTERED, EXITED, UNWOUND, INITIALIZING, INITIALIZED] {
        class.native(native)?;
    }
    class.entering_wrappers()?;
    class.hook_wrappers()?;
    for opcode in (IRETURN..=RETURN).chain([ATHROW]) {
        class.leaving_wrapper(opcode, false)?;
        class.leaving_wrapper(opcode, true)?;
    }
    class.finish(THROWABLE.as_bytes())
}

impl Builder<'_> {
    fn finish(mut self, superclass: &[u8]) -> Step<Vec<u8>> {
        const PUBLIC_FINAL_SUPER: u16 = 0x31;
        let (this, superclass) = (self.pool.class(self.name)?, self.pool.class(superclass)?);
        let mut out = MAGIC.to_vec();
        [0, 52, self.pool.count()].into_iter().for_each(|value| out.u16(value));
        out.extend(self.pool.bytes());
        [PUBLIC_FINAL_SUPER, this, superclass, 0].into_iter().for_each(|value| out.u16(value));
        for members in [self.fields, self.methods] {
            out.size(members.len())?;
            out.extend(members.concat());
        }
        out.u16(0);
        Ok(out)
    }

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
        self.wrapper((&name, &descriptor), elapsed + 2, &[RETURN], &[has_not_started, is_short])
    }
}
