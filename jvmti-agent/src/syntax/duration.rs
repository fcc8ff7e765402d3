//! Durations as options and attributes write them. The parser is `const`, for the attributes.
#![forbid(unsafe_code)]

use std::time::Duration;

pub(crate) const SYNTAX: &str = "a number and a unit, as in 250us or 1.5s: ns, us, ms, s, m or h";

/// What is below a nanosecond is cut off. The longest duration is 584 years.
pub(crate) const fn parse(text: &str) -> Option<Duration> {
    /// Few enough that no product below overflows.
    const MAX_DIGITS: u32 = 24;

    let (mut rest, mut number, mut digits, mut before_point) = (text.as_bytes(), 0u128, 0, None);
    loop {
        match rest {
            [digit @ b'0'..=b'9', more @ ..] if digits < MAX_DIGITS => {
                (number, digits, rest) = (number * 10 + (*digit - b'0') as u128, digits + 1, more);
            }
            [b'.', b'0'..=b'9', ..] if digits > 0 && before_point.is_none() => {
                (before_point, rest) = (Some(digits), rest.split_at(1).1);
            }
            _ => break,
        }
    }
    let unit = match rest.trim_ascii_start() {
        _ if digits == 0 => return None,
        b"" if number == 0 => 1,
        b"ns" => 1,
        // The micro sign, and the Greek letter.
        b"us" | b"\xc2\xb5s" | b"\xce\xbcs" => 1_000,
        b"ms" => 1_000_000,
        b"s" | b"sec" => 1_000_000_000,
        b"m" | b"min" => 60_000_000_000,
        b"h" => 3_600_000_000_000,
        _ => return None,
    };
    let decimals = if let Some(whole) = before_point { digits - whole } else { 0 };
    let nanos = number * unit / 10u128.pow(decimals);
    if nanos > u64::MAX as u128 { None } else { Some(Duration::from_nanos(nanos as u64)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_needs_a_number_and_a_unit() {
        for (text, nanos) in [
            ("0", 0),
            ("1 ms", 1_000_000),
            ("7\u{b5}s", 7_000),
            ("2 min", 120_000_000_000),
            ("7ns", 7),
            ("0.9ns", 0),
            ("7us", 7_000),
            ("0.25ms", 250_000),
            ("1.5s", 1_500_000_000),
            ("2m", 120_000_000_000),
            ("1h", 3_600_000_000_000),
        ] {
            assert_eq!(parse(text), Some(Duration::from_nanos(nanos)), "{text}");
        }
        let (long, longer) = ("9".repeat(24) + "h", "9".repeat(99) + "h");
        for text in ["", "ms", "7", "7d", ".5s", "5.s", "1.2.3s", "-1s", "1,5s", &long, &longer] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
