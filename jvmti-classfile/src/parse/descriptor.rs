//! Field and method descriptors.

use super::limits::{Step, Stop};

const MALFORMED: Stop = Stop::Malformed("a descriptor is malformed");

/// The descriptors of a method's parameters, and of its result.
pub(crate) fn split(descriptor: &[u8]) -> Step<(Vec<&[u8]>, &[u8])> {
    let mut rest = descriptor.strip_prefix(b"(").ok_or(MALFORMED)?;
    let mut parameters = Vec::new();
    loop {
        if let [b')', result @ ..] = rest {
            return Ok((parameters, result));
        }
        let dimensions = rest.iter().take_while(|&&byte| byte == b'[').count();
        let last = match rest.get(dimensions) {
            Some(b'L') => rest.iter().position(|&byte| byte == b';').ok_or(MALFORMED)?,
            Some(b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z') => dimensions,
            _ => return Err(MALFORMED),
        };
        parameters.push(rest.split_off(..=last).ok_or(MALFORMED)?);
    }
}

/// How many slots a value of this type takes.
pub(crate) fn slots(descriptor: &[u8]) -> usize {
    match descriptor {
        b"V" => 0,
        b"J" | b"D" => 2,
        _ => 1,
    }
}
