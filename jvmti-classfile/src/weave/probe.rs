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
    /// A call that is shorter than this reaches neither `exited` nor `unwound`.
    pub min_nanos: i64,
}

/// A static method's name and descriptor.
pub(crate) type Signature = (&'static str, &'static str);

const ENTERED: Signature = ("entered", "(Ljava/lang/Thread;Ljava/lang/Object;I)V");
const EXITED: Signature = ("exited", "(Ljava/lang/Thread;Ljava/lang/Object;IJJJLjava/lang/Object;)V");
const UNWOUND: Signature = ("unwound", "(Ljava/lang/Thread;Ljava/lang/Object;IJJLjava/lang/Throwable;)V");
const INITIALIZING: Signature = ("initializing", "(Ljava/lang/Thread;IJ)V");
const INITIALIZED: Signature = ("initialized", "(Ljava/lang/Thread;)V");

/// Takes `this` and the id.
pub(crate) const ENTER: Signature = ("enter", "(Ljava/lang/Object;I)V");
/// The same, and returns the start time.
pub(crate) const ENTER_TIMED: Signature = ("enterTimed", "(Ljava/lang/Object;I)J");
pub(crate) const NOW: Signature = ("now", "()J");
/// Takes the id and the start time.
pub(crate) const BEFORE_INIT: Signature = ("beforeInit", "(IJ)V");
pub(crate) const AFTER_INIT: Signature = ("afterInit", "()V");

/// The wrapper to call before a return or `athrow`, and the slots of that instruction's operand.
///
/// It takes the operand, `this`, the id, the start time and the minimum duration.
pub(crate) fn leaving(opcode: u8) -> (Signature, u16) {
    match opcode {
        IRETURN => (("exit", "(ILjava/lang/Object;IJJ)V"), 1),
        LRETURN => (("exit", "(JLjava/lang/Object;IJJ)V"), 2),
        FRETURN => (("exit", "(FLjava/lang/Object;IJJ)V"), 1),
        DRETURN => (("exit", "(DLjava/lang/Object;IJJ)V"), 2),
        ARETURN => (("exit", "(Ljava/lang/Object;Ljava/lang/Object;IJJ)V"), 1),
        ATHROW => (("unwind", "(Ljava/lang/Throwable;Ljava/lang/Object;IJJ)V"), 1),
        _ => (("exit", "(Ljava/lang/Object;IJJ)V"), 0),
    }
}

pub(crate) const THROWABLE: &str = "java/lang/Throwable";
pub(crate) const STACK_OVERFLOW: &str = "java/lang/StackOverflowError";

/// The internal names of the classes that woven code makes the JVM ask its class loader for.
pub fn classes_needed(probe_class: &str) -> [&str; 3] {
    [probe_class, THROWABLE, STACK_OVERFLOW]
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
/// void exited(Thread thread, Object self, int id, long startNanoTime, long elapsedNanos, long bits, Object reference)
/// void unwound(Thread thread, Object self, int id, long startNanoTime, long elapsedNanos, Throwable exception)
/// void initializing(Thread thread, int id, long startNanoTime)
/// void initialized(Thread thread)
/// ```
///
/// `self` is null in static methods and constructors. `bits` holds a primitive result, sign-extended from 32 bits
/// unless it is a `long` or `double`. The last two surround a constructor's call to `super(..)` or `this(..)`,
/// which no handler may cover, if [`Probes::unwind`](crate::Probes::unwind) is set and the callee is not `Object`'s.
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
        class.leaving_wrapper(opcode)?;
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
        self.wrapper(ENTER, 2, RETURN, None)?;
        // The clock is read last, so a listener's time does not count as the method's.
        self.forward(ENTERED, [(ALOAD, 0), (ILOAD, 1)])?;
        self.nano_time()?;
        self.wrapper(ENTER_TIMED, 2, LRETURN, None)?;
        self.nano_time()?;
        self.wrapper(NOW, 0, LRETURN, None)?;
        self.forward(INITIALIZING, [(ILOAD, 0), (LLOAD, 1)])?;
        self.wrapper(BEFORE_INIT, 3, RETURN, None)?;
        self.forward(INITIALIZED, [])?;
        self.wrapper(AFTER_INIT, 0, RETURN, None)
    }

    /// Stays within the 35 bytes that HotSpot inlines at any call site.
    fn leaving_wrapper(&mut self, opcode: u8) -> Step<()> {
        let (signature, this) = leaving(opcode);
        let (id, time, minimum, elapsed) = (this + 1, this + 2, this + 4, this + 6);
        self.nano_time()?;
        self.access([(LLOAD, time)]);
        self.code.extend([LSUB, DUP2]);
        self.access([(LSTORE, elapsed), (LLOAD, minimum)]);
        self.code.push(LCMP);
        let jump = self.code.len();
        self.code.tagged(IFLT, 0);
        self.current_thread()?;
        self.access([(ALOAD, this), (ILOAD, id), (LLOAD, time), (LLOAD, elapsed)]);
        self.outcome(opcode)?;
        self.call(self.name, if opcode == ATHROW { UNWOUND } else { EXITED })?;
        let end = self.code.len() as u8;
        self.code[jump + 2] = end - jump as u8;
        self.wrapper(signature, elapsed + 2, RETURN, Some(end))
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

    fn call(&mut self, class: &[u8], (name, descriptor): Signature) -> Step<()> {
        self.code.tagged(INVOKESTATIC, self.pool.method(class, name, descriptor)?);
        Ok(())
    }

    fn nano_time(&mut self) -> Step<()> {
        self.call(b"java/lang/System", ("nanoTime", "()J"))
    }

    fn current_thread(&mut self) -> Step<()> {
        self.call(b"java/lang/Thread", ("currentThread", "()Ljava/lang/Thread;"))
    }

    fn forward<const N: usize>(&mut self, native: Signature, loads: [(u8, u16); N]) -> Step<()> {
        self.current_thread()?;
        self.access(loads);
        self.call(self.name, native)
    }

    fn header(&mut self, flags: u16, (name, descriptor): Signature, attributes: u16) -> Step<Vec<u8>> {
        let (name, descriptor) = (self.pool.utf8(name.as_bytes())?, self.pool.utf8(descriptor.as_bytes())?);
        Ok([flags | ACC_STATIC, name, descriptor, attributes].map(u16::to_be_bytes).concat())
    }

    fn native(&mut self, signature: Signature) -> Step<()> {
        const PRIVATE_NATIVE: u16 = 0x102;
        let method = self.header(PRIVATE_NATIVE, signature, 0)?;
        self.methods.push(method);
        Ok(())
    }

    /// Ends the code with `last`, and makes it a method. `target` is where its one jump leads, if it has one.
    fn wrapper(&mut self, signature: Signature, locals: u16, last: u8, target: Option<u8>) -> Step<()> {
        const PUBLIC: u16 = 0x1;
        let max_stack = if target.is_some() { 10 } else { 4 };
        self.code.push(last);
        let mut code = [max_stack, locals].map(u16::to_be_bytes).concat();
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
