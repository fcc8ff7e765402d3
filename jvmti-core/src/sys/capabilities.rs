//! The capability set, which C declares as bit-fields.

/// A set of capabilities, in the layout of C's 128 bit-fields.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct jvmtiCapabilities {
    /// The storage. The order of bits in a word depends on the target, so prefer the methods.
    pub bits: [u32; 4],
}

impl jvmtiCapabilities {
    /// The set that has capability `n` wherever `bits` has `1 << n`.
    pub const fn from_bits(bits: u128) -> Self {
        Self {
            bits: [
                c_order(bits as u32),
                c_order((bits >> 32) as u32),
                c_order((bits >> 64) as u32),
                c_order((bits >> 96) as u32),
            ],
        }
    }

    /// The inverse of [`from_bits`](Self::from_bits).
    pub const fn to_bits(self) -> u128 {
        let [a, b, c, d] = self.bits;
        c_order(a) as u128
            | (c_order(b) as u128) << 32
            | (c_order(c) as u128) << 64
            | (c_order(d) as u128) << 96
    }
}

/// Big-endian ABIs hand out bit-fields from the top of each word.
const fn c_order(word: u32) -> u32 {
    if cfg!(target_endian = "big") { word.reverse_bits() } else { word }
}
