//! The members of the probe class that pass values, change calls and report lines.

use super::builder::{Builder, PRIVATE, PUBLIC};
use crate::parse::bytes::Write;
use crate::parse::class::{ACC_STATIC, OBJECT};
use crate::parse::limits::Step;
use crate::parse::opcodes::*;
use crate::parse::stack_map::Type;
use crate::weave::calls::load_of;
use crate::weave::changes::Change;
use crate::weave::form::{DIRECT_VALUES, FEW_VALUES, Form, PARAMETERS, VALUES};
use crate::weave::probe::*;

const SPENT: Signature<'_> = ("spent", "[B");

fn native(name: &'static str, values: &str, rest: &str) -> (&'static str, String) {
    (name, format!("(Ljava/lang/Thread;{values}ILjava/lang/Object;{rest}"))
}

impl Builder<'_> {
    pub(super) fn hook_wrappers(&mut self) -> Step<()> {
        let natives = [
            native("hookEntered", VALUES, "ZI)J"),
            native("fewEntered", FEW_VALUES, "ZI)J"),
            native("hookEnded", VALUES, "ZJIJJJLjava/lang/Object;Ljava/lang/Throwable;)V"),
            native("lineReached", VALUES, "I)V"),
        ];
        let natives = natives.each_ref().map(|(name, descriptor)| (*name, &**descriptor));
        natives.into_iter().try_for_each(|signature| self.native(signature))?;
        let [entered, few_entered, ended, reached] = natives;

        for form in Form::all() {
            // Each of a native's parameters costs the JVM some instructions, which counts where no clock is read.
            let (native, wide) =
                if form.is_within(Form::FEW) { (few_entered, Form::FEW) } else { (entered, Form::FULL) };
            let this = self.pass_values(form, wide, 0)?;
            self.access([(ILOAD, this + 1), (ILOAD, this + 2)]);
            self.call(self.name, native)?;
            let (name, descriptor) = enter_hook(form);
            self.wrapper((&name, &descriptor), this + 3, &[LRETURN], &[])?;
            for opcode in (IRETURN..=RETURN).chain([ATHROW]) {
                self.leaving_hook(opcode, form, false, ended)?;
                self.leaving_hook(opcode, form, true, ended)?;
            }
        }
        self.line_wrappers(reached)?;
        self.change_members()?;
        self.conversions()
    }

    /// Pushes the thread, the values that begin at `slot`, which of them are strings, and the `this` after them. It
    /// gives the slot of that.
    fn pass_values(&mut self, form: Form, wide: Form, slot: u16) -> Step<u16> {
        let (this, references) = self.push_values(form, wide, slot)?;
        for (number, slot) in (0..).zip(references) {
            self.access([(ALOAD, slot)]);
            self.code.tagged(INSTANCEOF, self.pool.class(b"java/lang/String")?);
            self.code.extend([ICONST_0 + number, ISHL, IOR]);
        }
        self.access([(ALOAD, this)]);
        Ok(this)
    }

    /// Pushes the thread, the values as a native of the form `wide` takes them, and a 0. It gives
    /// the next slot, and those of the direct references.
    fn push_values(&mut self, form: Form, wide: Form, mut slot: u16) -> Step<(u16, Vec<u16>)> {
        let mut references = Vec::with_capacity(DIRECT_VALUES);
        self.current_thread()?;
        for (number, kind) in PARAMETERS.into_iter().enumerate() {
            if form.has(number) {
                self.access([(load_of(kind), slot)]);
                references.extend((kind == Type::Named(OBJECT)).then_some(slot));
                slot += kind.slots() as u16;
            } else if wide.has(number) {
                self.code.push(if kind == Type::LONG { LCONST_0 } else { ACONST_NULL });
            }
        }
        self.code.push(ICONST_0);
        Ok((slot, references))
    }

    fn leaving_hook(&mut self, opcode: u8, form: Form, has_state: bool, native: Signature<'_>) -> Step<()> {
        let values = Operand::of(opcode).slots as u16;
        let changes = values + form.slots() + 1;
        let (token, time) = (changes + 1, if has_state { changes + 3 } else { changes });
        let [minimum, id, elapsed] = [2, 3, 4].map(|distance| time + distance);
        let has_not_started = self.compare_start(time, IFEQ);
        if has_state {
            // With a token, which is positive, the minimum becomes 0.
            self.access([(LLOAD, token)]);
            self.code.extend([LCONST_1, LSUB, BIPUSH, 63, LSHR, L2I]);
            self.access([(ILOAD, minimum)]);
            self.code.push(IAND);
            self.access([(ISTORE, minimum)]);
        }
        let is_short = self.jump_if_shorter(time, minimum, elapsed)?;
        self.pass_values(form, Form::FULL, values)?;
        if has_state {
            self.access([(ILOAD, changes), (LLOAD, token)]);
        } else {
            self.code.extend([ICONST_0, LCONST_0]);
        }
        self.access([(ILOAD, id), (LLOAD, time), (LLOAD, elapsed)]);
        if opcode == ATHROW {
            self.code.extend([LCONST_0, ACONST_NULL]);
        }
        self.outcome(opcode)?;
        self.code.extend((opcode != ATHROW).then_some(ACONST_NULL));
        self.call(self.name, native)?;
        let (name, descriptor) = leave_hook(opcode, form, has_state);
        self.wrapper((&name, &descriptor), elapsed + 2, &[RETURN], &[has_not_started, is_short])
    }

    fn line_wrappers(&mut self, native: Signature<'_>) -> Step<()> {
        self.field(PRIVATE | ACC_STATIC, SPENT)?;
        let is_spent = self.jump_if_spent(0)?;
        self.push_values(Form::EMPTY, Form::FULL, 0)?;
        self.code.push(ACONST_NULL);
        self.access([(ILOAD, 0)]);
        self.last_call(native)?;
        self.wrapper(LINE, 3, &[RETURN], &[is_spent])?;

        for form in Form::all() {
            let id = form.slots() + 1;
            let is_spent = self.jump_if_spent(id)?;
            self.pass_values(form, Form::FULL, 0)?;
            self.access([(ILOAD, id)]);
            self.last_call(native)?;
            let (name, descriptor) = line_hook(form);
            self.wrapper((&name, &descriptor), id + 3, &[RETURN], &[is_spent])?;
        }

        // A compiled method that calls another checks for the room that it would need in the interpreter, if that is
        // more than a page. HotSpot inlines nothing above its `FreqInlineSize`.
        const PAGE_OF_LOCALS: u16 = 520;
        const INLINE_LIMIT: usize = 325;
        let callee = ("leaf", "()V");
        self.code.resize(INLINE_LIMIT, NOP);
        self.wrapper(callee, 0, &[RETURN], &[])?;
        self.call(self.name, callee)?;
        self.code.resize(INLINE_LIMIT, NOP);
        self.code.push(RETURN);
        self.method(ROOM, PAGE_OF_LOCALS, PAGE_OF_LOCALS)
    }

    /// `id` is the last parameter's slot. The array may be null or too short.
    fn jump_if_spent(&mut self, id: u16) -> Step<usize> {
        let (spent, place) = (id + 1, id + 2);
        self.code.tagged(GETSTATIC, self.pool.field(self.name, SPENT.0, SPENT.1)?);
        self.access([(ASTORE, spent), (ALOAD, spent)]);
        let is_null = self.jump(IFNULL);
        self.access([(ILOAD, id)]);
        self.code.tagged(LDC_W, self.pool.integer(SPENT_PLACES as i32 - 1)?);
        self.code.push(IAND);
        self.access([(ISTORE, place), (ILOAD, place), (ALOAD, spent)]);
        self.code.push(ARRAYLENGTH);
        let is_beyond = self.jump(IF_ICMPGE);
        self.access([(ALOAD, spent), (ILOAD, place)]);
        self.code.push(BALOAD);
        let is_spent = self.jump(IFNE);
        self.land(&[is_null, is_beyond]);
        Ok(is_spent)
    }

    fn change_members(&mut self) -> Step<()> {
        for field in [Change::TARGET, Change::BITS, Change::REFERENCE, Change::EXCEPTION, Change::NEXT] {
            self.field(PUBLIC, field)?;
        }
        self.access([(ALOAD, 0)]);
        let is_null = self.jump(IFNULL);
        self.access([(ALOAD, 0)]);
        self.code.push(ATHROW);
        self.land(&[is_null]);
        self.code.push(RETURN);
        self.method(RETHROW, 1, 1)
    }

    fn conversions(&mut self) -> Step<()> {
        self.access([(ILOAD, 0)]);
        self.code.tagged(ANEWARRAY, self.pool.class(OBJECT)?);
        self.code.push(ARETURN);
        self.method(NEW_REFERENCES, 1, 1)?;
        for (signature, opcode) in [(FLOAT_BITS, FRETURN), (DOUBLE_BITS, DRETURN)] {
            self.outcome(opcode)?;
            self.code.extend([POP, LRETURN]);
            self.method(signature, 3, 2)?;
        }
        self.access([(LLOAD, 0)]);
        self.code.push(L2I);
        self.call(b"java/lang/Float", ("intBitsToFloat", "(I)F"))?;
        self.code.push(FRETURN);
        self.method(TO_FLOAT, 2, 2)?;
        self.access([(LLOAD, 0)]);
        self.call(b"java/lang/Double", ("longBitsToDouble", "(J)D"))?;
        self.code.push(DRETURN);
        self.method(TO_DOUBLE, 2, 2)
    }
}
