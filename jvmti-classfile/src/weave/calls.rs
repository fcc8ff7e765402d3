//! Writes calls of the probe class, and the values that they pass.

use super::form::{DIRECT_VALUES, Form, PARAMETERS};
use super::probe::{self, Signature};
use crate::parse::bytes::Write;
use crate::parse::instructions::write_access;
use crate::parse::limits::{Step, fit};
use crate::parse::opcodes::*;
use crate::parse::pool::Additions;
use crate::parse::stack_map::Type;

/// The most slots that passing values takes on the stack. Storing a `long` in their last array takes four more, and
/// the operands that follow them at most three.
pub(crate) fn passing_slots(form: Form) -> usize {
    usize::from(form.slots()) + 4
}

/// A local variable.
#[derive(Clone, Copy)]
pub(crate) struct Local<'a> {
    pub(crate) slot: u16,
    pub(crate) kind: Type<'a>,
}

/// One of the [`PARAMETERS`], and the locals that it is made from.
pub(crate) struct Packed<'a> {
    pub(crate) kind: Type<'static>,
    pub(crate) locals: Vec<Local<'a>>,
}

/// The opcode that loads a value of this type.
pub(crate) fn load_of(kind: Type<'_>) -> u8 {
    match kind {
        Type::INT => ILOAD,
        Type::LONG => LLOAD,
        Type::FLOAT => FLOAD,
        Type::DOUBLE => DLOAD,
        _ => ALOAD,
    }
}

pub(crate) fn store_of(kind: Type<'_>) -> u8 {
    load_of(kind) - ILOAD + ISTORE
}

/// Spreads values over the parameters of a form. The primitives keep their order, and so do the references.
pub(crate) fn pack<'a>(values: &[Local<'a>]) -> (Form, Vec<Packed<'a>>) {
    let (references, primitives): (Vec<_>, Vec<_>) =
        values.iter().partition(|local| load_of(local.kind) == ALOAD);
    let mut spread: Vec<Vec<_>> = Vec::new();
    for all in [&primitives, &references] {
        spread.extend((0..DIRECT_VALUES).map(|number| all.get(number).into_iter().copied().collect()));
    }
    spread.extend([primitives, references].map(|all| all.into_iter().skip(DIRECT_VALUES).collect()));
    let form = Form::with(|number| !spread[number].is_empty());
    let taken = spread.into_iter().enumerate().filter(|&(number, _)| form.has(number));
    (form, taken.map(|(number, locals)| Packed { kind: PARAMETERS[number], locals }).collect())
}

pub(crate) struct Calls<'a> {
    pub(crate) pool: &'a mut Additions,
    pub(crate) probe_class: &'a [u8],
}

impl Calls<'_> {
    pub(crate) fn call(&mut self, out: &mut Vec<u8>, (name, descriptor): Signature<'_>) -> Step<()> {
        out.tagged(INVOKESTATIC, self.pool.method(self.probe_class, name, descriptor)?);
        Ok(())
    }

    pub(crate) fn integer(&mut self, out: &mut Vec<u8>, value: i32) -> Step<()> {
        match i16::try_from(value) {
            Ok(value) => out.tagged(SIPUSH, value.cast_unsigned()),
            Err(_) => out.tagged(LDC_W, self.pool.integer(value)?),
        }
        Ok(())
    }

    /// Pushes one parameter: a value, an array of them, or a zero where there is none.
    pub(crate) fn push(&mut self, out: &mut Vec<u8>, packed: &Packed<'_>) -> Step<()> {
        match (packed.kind, &packed.locals[..]) {
            (Type::LONG, []) => out.push(LCONST_0),
            (_, []) => out.push(ACONST_NULL),
            (Type::Named([b'[', element, ..]), locals) => {
                const T_LONG: u8 = 11;
                self.integer(out, fit(locals.len())?)?;
                match element {
                    b'J' => out.extend([NEWARRAY, T_LONG]),
                    _ => self.call(out, probe::NEW_REFERENCES)?,
                }
                for (index, &local) in locals.iter().enumerate() {
                    out.push(DUP);
                    match i8::try_from(index) {
                        Ok(index) => out.extend([BIPUSH, index.cast_unsigned()]),
                        Err(_) => self.integer(out, fit(index)?)?,
                    }
                    self.load(out, local)?;
                    out.push(if *element == b'J' { LASTORE } else { AASTORE });
                }
            }
            (_, [local, ..]) => self.load(out, *local)?,
        }
        Ok(())
    }

    /// Pushes a reference, or the bits of a primitive.
    fn load(&mut self, out: &mut Vec<u8>, local: Local<'_>) -> Step<()> {
        write_access(out, load_of(local.kind), local.slot);
        match local.kind {
            Type::INT => out.push(I2L),
            Type::FLOAT => self.call(out, probe::FLOAT_BITS)?,
            Type::DOUBLE => self.call(out, probe::DOUBLE_BITS)?,
            _ => {}
        }
        Ok(())
    }
}
