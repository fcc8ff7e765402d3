//! Splitting a method's code by its inline records.

use std::ops::Range;

/// Ranges that cover `code` exactly, in order, none empty and no two neighbours alike.
///
/// Each record is an address and what the code *before* that address is. `rest` is the code after the last one.
pub(super) fn tile<T: PartialEq>(
    code: Range<usize>,
    records: impl Iterator<Item = (usize, T)>,
    rest: T,
) -> Vec<(Range<usize>, T)> {
    let mut records: Vec<_> = records.filter(|&(end, _)| end <= code.end).collect();
    records.sort_by_key(|&(end, _)| end);
    let mut ranges: Vec<(Range<usize>, T)> = Vec::new();
    let mut start = code.start;
    for (end, what) in records.into_iter().chain([(code.end, rest)]) {
        if end <= start {
            continue;
        }
        match ranges.last_mut() {
            Some((range, last)) if *last == what => range.end = end,
            _ => ranges.push((start..end, what)),
        }
        start = end;
    }
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_ends_its_range() {
        let records = [(110, 'a'), (120, 'b'), (125, 'b')].into_iter();
        assert_eq!(tile(100..130, records, 'r'), [(100..110, 'a'), (110..125, 'b'), (125..130, 'r')]);
        assert_eq!(tile(100..130, [].into_iter(), 'r'), [(100..130, 'r')]);
    }

    /// The records are out of order, repeated, and outside the code.
    #[test]
    fn any_records_tile_the_code() {
        let mut seed = 1_u64;
        let mut below = |limit: usize| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (seed >> 33) as usize % limit
        };
        for _ in 0..5000 {
            let start = below(20);
            let code = start..start + below(30);
            let records: Vec<_> = (0..below(12)).map(|_| (below(60), below(3))).collect();
            let ranges = tile(code.clone(), records.iter().copied(), 0);

            let owner = |byte| {
                let later = records.iter().filter(|&&(end, _)| byte < end && end <= code.end);
                later.min_by_key(|(end, _)| end).map_or(0, |&(_, what)| what)
            };
            let bytes = ranges.iter().flat_map(|(range, what)| range.clone().map(|byte| (byte, *what)));
            assert!(bytes.eq(code.clone().map(|byte| (byte, owner(byte)))), "{code:?} {records:?}");
            assert!(ranges.iter().all(|(range, _)| !range.is_empty()), "{ranges:?}");
            assert!(ranges.windows(2).all(|pair| pair[0].1 != pair[1].1), "{ranges:?}");
        }
    }
}
