//! Where one bytecode instruction ends and the next begins.

const IINC: u8 = 0x84;
const TABLESWITCH: u8 = 0xaa;
const LOOKUPSWITCH: u8 = 0xab;
const WIDE: u8 = 0xc4;

/// The index of each instruction, up to the first that is malformed.
pub(crate) fn instruction_starts(code: &[u8]) -> impl Iterator<Item = usize> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = next;
        next += instruction_length(code, start)?;
        Some(start)
    })
}

/// Each local slot that a store instruction writes. `iinc` is none: it cannot change a type.
pub(crate) fn stored_slots(code: &[u8]) -> impl Iterator<Item = usize> {
    instruction_starts(code).flat_map(|start| {
        // The kinds are int, long, float, double and reference.
        let (kind, slot) = match code[start..] {
            [store @ 0x36..=0x3a, slot, ..] => (store - 0x36, usize::from(slot)),
            [WIDE, store @ 0x36..=0x3a, high, low, ..] => {
                (store - 0x36, u16::from_be_bytes([high, low]).into())
            }
            [store @ 0x3b..=0x4e, ..] => ((store - 0x3b) / 4, usize::from(store - 0x3b) % 4),
            _ => return 0..0,
        };
        slot..slot + 1 + usize::from(kind % 2)
    })
}

/// The length of the instruction at `start`, if it is a known one that ends within `code`.
fn instruction_length(code: &[u8], start: usize) -> Option<usize> {
    // A switch's operands are words, aligned from the start of the code.
    let operands = (start + 4) & !3;
    let word =
        |index: usize| Some(i64::from(i32::from_be_bytes(*code.get(operands + 4 * index..)?.first_chunk()?)));
    let switch = |words: i64| usize::try_from(4 * words).ok()?.checked_add(operands - start);
    let length = match *code.get(start)? {
        0x10 | 0x12 | 0x15..=0x19 | 0x36..=0x3a | 0xa9 | 0xbc => 2,
        0x11 | 0x13 | 0x14 | IINC | 0x99..=0xa8 | 0xb2..=0xb8 | 0xbb | 0xbd | 0xc0 | 0xc1 | 0xc6 | 0xc7 => 3,
        0xc5 => 4,
        0xb9 | 0xba | 0xc8 | 0xc9 => 5,
        WIDE if *code.get(start + 1)? == IINC => 6,
        WIDE => 4,
        TABLESWITCH => switch(3 + Some(word(2)? - word(1)? + 1).filter(|&cases| cases > 0)?)?,
        LOOKUPSWITCH => switch(2 + 2 * word(1).filter(|&pairs| pairs >= 0)?)?,
        0xca.. => return None,
        _ => 1,
    };
    (length <= code.len() - start).then_some(length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_every_form_of_store() {
        let code = [0x10, 0x3b, 0x4c, 0x41, 0x38, 9, WIDE, 0x39, 1, 0, IINC, 7, 1];
        assert_eq!(stored_slots(&code).collect::<Vec<_>>(), [1, 2, 3, 9, 256, 257]);
    }

    #[test]
    fn steps_over_operands_and_padding() {
        let mut code = vec![0x10, 7, TABLESWITCH, 0];
        code.extend([0, 1, 2, 0, 0].map(i32::to_be_bytes).as_flattened());
        code.extend([WIDE, IINC, 0, 0, 0, 0, LOOKUPSWITCH, 0]);
        code.extend([0, 1, 5, 0].map(i32::to_be_bytes).as_flattened());
        code.extend([0xb1, 0x11, 0]);
        assert_eq!(instruction_starts(&code).collect::<Vec<_>>(), [0, 2, 24, 30, 48]);
    }
}
