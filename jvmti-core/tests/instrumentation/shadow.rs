//! The shadow stack, beside a real one.

use jvmti_core::instrumentation::ShadowStack;

use crate::{Random, method};

#[test]
fn each_end_gets_the_value_of_its_own_entry() {
    for seed in 0..50 {
        let (mut random, mut shadow) = (Random(seed), ShadowStack::default());
        // Some frames were running before, and not every entry is seen.
        let mut real = vec![(method(0), None); 5];
        for number in 0..300 {
            if random.below(2) == 0 {
                let (method, value) = (method(random.below(2)), (random.below(4) > 0).then_some(number));
                real.push((method, value));
                value.into_iter().for_each(|value| shadow.push(real.len(), method, value));
            } else if let Some((method, value)) = real.pop() {
                assert_eq!(shadow.pop(real.len() + 1, method), value, "seed {seed}");
                assert_eq!(shadow.pop(real.len() + 1, method), None, "an activation ends once");
            }
            assert_eq!(shadow.len(), real.iter().filter(|frame| frame.1.is_some()).count());
        }
    }
}

#[test]
fn frames_whose_end_was_missed_are_forgotten() {
    let mut shadow = ShadowStack::default();
    (1..=5).for_each(|height| shadow.push(height, method(0), height));
    shadow.push(4, method(0), 40);
    assert_eq!((shadow.len(), shadow.pop(4, method(0))), (4, Some(40)));
    assert_eq!(shadow.pop(3, method(1)), None, "another method is there now");
    assert_eq!(shadow.pop(1, method(0)), Some(1));
    assert!(shadow.is_empty());
}
