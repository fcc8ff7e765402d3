//! Rules out a class file without parsing it: the names that a pattern fits stand in the file as they are.

/// How many places are compared at once.
const LANES: usize = 32;

/// Whether `file` has the longest word of `glob`. Letters and digits are the same in each way to write a name.
pub(super) fn has_word_of(glob: &str, file: &[u8]) -> bool {
    let words = glob.split(|c: char| !c.is_ascii_alphanumeric());
    contains(file, words.max_by_key(|word| word.len()).unwrap_or_default().as_bytes())
}

/// The loop over a block has no branch, so that the compiler vectorizes it. Few blocks pass.
fn contains(text: &[u8], word: &[u8]) -> bool {
    let Some(last) = word.len().checked_sub(1) else { return true };
    let is_in = |part: &[u8]| part.windows(word.len()).any(|found| found == word);
    let (middle, mut rest) = (last / 2, text);
    while let Some(block) = rest.get(..LANES + last) {
        let (mut lane, mut may_start) = (0, false);
        while lane < LANES {
            may_start |= (block[lane] == word[0])
                & (block[middle + lane] == word[middle])
                & (block[last + lane] == word[last]);
            lane += 1;
        }
        if may_start && is_in(block) {
            return true;
        }
        rest = &rest[LANES..];
    }
    is_in(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_found_at_each_place_and_a_near_miss_at_none() {
        for word in ["x", "run", "execute", &"ab".repeat(LANES)] {
            for (before, after) in
                (0..3 * LANES).flat_map(|before| [0, 1, LANES].map(|after| (before, after)))
            {
                let mut text = [&"-".repeat(before), word, &"-".repeat(after)].concat().into_bytes();
                assert!(contains(&text, word.as_bytes()), "{word} at {before}");
                text[before + word.len() / 4] = b'-';
                assert!(!contains(&text, word.as_bytes()), "{word} at {before}");
            }
        }
    }
}
