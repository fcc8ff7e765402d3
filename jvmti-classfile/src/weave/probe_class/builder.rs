//! Assembles the members of the probe class.

use crate::parse::bytes::Write;
use crate::parse::class::ACC_STATIC;
use crate::parse::instructions::write_access;
use crate::parse::limits::Step;
use crate::parse::opcodes::*;
use crate::parse::pool::Additions;
use crate::parse::stack_map::{ONE_ITEM_EXTENDED, SAME_EXTENDED, STACK_MAP};
use crate::weave::probe::{NANO_TIME, SHIFT_BITS, STACK_OVERFLOW, SYSTEM, Signature};

pub(super) const PUBLIC: u16 = 0x1;
pub(super) const PRIVATE: u16 = 0x2;
const NATIVE: u16 = 0x100;

/// HotSpot's first compiler inlines no longer method. What it inlines enlarges each frame of the caller, and so
/// shortens a recursion. The second compiler still inlines a hot call.
const INLINE_LIMIT: usize = 35;

/// The slots that the widest native takes.
const WRAPPER_STACK: u16 = 26;

pub(super) struct Builder<'a> {
    pub(super) name: &'a [u8],
    pub(super) pool: Additions,
    pub(super) fields: Vec<Vec<u8>>,
    pub(super) methods: Vec<Vec<u8>>,
    /// The code of the next method.
    pub(super) code: Vec<u8>,
    /// Where its jumps and its handler lead, with the class of the exception there. The only locals are the parameters.
    targets: Vec<(usize, Option<u16>)>,
    /// Its exception table.
    handler: Option<[u16; 4]>,
}

impl<'a> Builder<'a> {
    pub(super) fn new(name: &'a [u8]) -> Step<Self> {
        let (fields, methods, code, targets, handler) = Default::default();
        Ok(Self { name, pool: Additions::after(1)?, fields, methods, code, targets, handler })
    }

    /// Stores the time since the start, and jumps if it is below the minimum. The arguments are slots.
    pub(super) fn jump_if_shorter(&mut self, start: u16, minimum: u16, elapsed: u16) -> Step<usize> {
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
    pub(super) fn compare_start(&mut self, slot: u16, condition: u8) -> usize {
        self.access([(LLOAD, slot)]);
        self.code.extend([LCONST_0, LCMP]);
        self.jump(condition)
    }

    /// Writes a jump that has yet to land, and gives where it is.
    pub(super) fn jump(&mut self, condition: u8) -> usize {
        self.code.tagged(condition, 0);
        self.code.len() - 3
    }

    /// Pushes the exception, or the bits and the reference of the result. That is in slot 0.
    pub(super) fn outcome(&mut self, opcode: u8) -> Step<()> {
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

    pub(super) fn access<const N: usize>(&mut self, accesses: [(u8, u16); N]) {
        for (opcode, slot) in accesses {
            write_access(&mut self.code, opcode, slot);
        }
    }

    pub(super) fn call(&mut self, class: &[u8], (name, descriptor): Signature<'_>) -> Step<()> {
        self.code.tagged(INVOKESTATIC, self.pool.method(class, name, descriptor)?);
        Ok(())
    }

    pub(super) fn nano_time(&mut self) -> Step<()> {
        self.call(SYSTEM.as_bytes(), NANO_TIME)
    }

    pub(super) fn current_thread(&mut self) -> Step<()> {
        self.call(b"java/lang/Thread", ("currentThread", "()Ljava/lang/Thread;"))
    }

    pub(super) fn forward<const N: usize>(
        &mut self,
        native: Signature<'_>,
        loads: [(u8, u16); N],
    ) -> Step<()> {
        self.current_thread()?;
        self.access(loads);
        self.call(self.name, native)
    }

    /// Makes these jumps lead to the next instruction.
    pub(super) fn land(&mut self, jumps: &[usize]) {
        let target = self.code.len();
        for &jump in jumps {
            self.code[jump + 1..jump + 3].copy_from_slice(&((target - jump) as u16).to_be_bytes());
        }
        self.targets.extend((!jumps.is_empty()).then_some((target, None)));
    }

    /// Calls a native, unless the stack has no room for that. The wrapper returns in either case.
    pub(super) fn last_call(&mut self, native: Signature<'_>) -> Step<()> {
        self.call(self.name, native)?;
        let (end, error) = (self.code.len(), self.pool.class(STACK_OVERFLOW.as_bytes())?);
        self.code.extend([RETURN, POP]);
        self.targets.push((end + 1, Some(error)));
        self.handler = Some([0, end as u16, end as u16 + 1, error]);
        Ok(())
    }

    fn header(&mut self, flags: u16, (name, descriptor): Signature<'_>, attributes: u16) -> Step<Vec<u8>> {
        let (name, descriptor) = (self.pool.utf8(name.as_bytes())?, self.pool.utf8(descriptor.as_bytes())?);
        Ok([flags, name, descriptor, attributes].map(u16::to_be_bytes).concat())
    }

    pub(super) fn field(&mut self, flags: u16, signature: Signature<'_>) -> Step<()> {
        self.header(flags, signature, 0).map(|field| self.fields.push(field))
    }

    pub(super) fn native(&mut self, signature: Signature<'_>) -> Step<()> {
        self.header(PRIVATE | ACC_STATIC | NATIVE, signature, 0).map(|method| self.methods.push(method))
    }

    /// Appends `end` to the code, and makes it a method that the first compiler does not inline. `jumps` lead to that end.
    pub(super) fn wrapper(
        &mut self,
        signature: Signature<'_>,
        locals: u16,
        end: &[u8],
        jumps: &[usize],
    ) -> Step<()> {
        self.code.resize(self.code.len().max(INLINE_LIMIT), NOP);
        self.land(jumps);
        self.code.extend(end);
        self.method(signature, WRAPPER_STACK, locals)
    }

    /// Makes the code a method. Where that is inlined, `stack` enlarges the caller's frame.
    pub(super) fn method(&mut self, signature: Signature<'_>, stack: u16, locals: u16) -> Step<()> {
        let mut code = [stack, locals].map(u16::to_be_bytes).concat();
        code.block(&std::mem::take(&mut self.code))?;
        code.u16(self.handler.is_some().into());
        self.handler.take().into_iter().flatten().for_each(|value| code.u16(value));
        code.u16((!self.targets.is_empty()).into());
        if !self.targets.is_empty() {
            let (mut frames, mut next) = (Vec::new(), 0);
            frames.size(self.targets.len())?;
            for (target, exception) in self.targets.drain(..) {
                frames.tagged(
                    if exception.is_some() { ONE_ITEM_EXTENDED } else { SAME_EXTENDED },
                    (target - next) as u16,
                );
                exception.inspect(|&class| frames.tagged(7, class));
                next = target + 1;
            }
            self.pool.attribute(&mut code, STACK_MAP, &frames)?;
        }
        let mut method = self.header(PUBLIC | ACC_STATIC, signature, 1)?;
        self.pool.attribute(&mut method, b"Code", &code)?;
        self.methods.push(method);
        Ok(())
    }
}
