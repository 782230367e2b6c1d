//! Loops whose values depend on the item only through a condition that it has tested before.

use kernels::{compare_by, words};

/// `f` gets the item, a number and a count of rounds. The last two are the same for all items.
fn check(f: impl Fn(usize, u32, u32) -> u32 + Copy + Send + 'static) {
    let run = move |i, words: &[u32]| f(i, words[0], words[1] % 4 + 2);
    assert_eq!(compare_by(64, &words(2), run, |a, b| a == b), 0);
}

fn repeat(start: u32, rounds: u32, step: impl Fn(u32) -> u32) -> u32 {
    (0..rounds).fold(start, |value, _| step(value))
}

fn square_plus(value: u32, addend: u32) -> u32 {
    value.wrapping_mul(value).wrapping_add(addend)
}

#[test]
fn each_way_has_its_own_loop() {
    check(|i, start, rounds| match i % 2 {
        0 => repeat(start, rounds, |value| square_plus(value, 1)),
        _ => repeat(start, rounds + 1, |value| square_plus(value, value >> 3)),
    });
}

#[test]
fn one_loop_chooses_by_the_item() {
    check(|i, start, rounds| {
        repeat(start, rounds, |value| square_plus(value, if i > 1 { value >> 3 } else { 3 }))
    });
    check(|i, start, rounds| {
        repeat(
            start,
            rounds,
            |value| if i % 2 == 0 { square_plus(value, 1) } else { value / rounds },
        )
    });
}

#[test]
fn the_loops_are_in_functions_of_their_own() {
    #[inline(never)]
    fn grow<const ADDEND: u32>(start: u32, rounds: u32) -> u32 {
        repeat(start, rounds, |value| square_plus(value, ADDEND))
    }
    check(
        |i, start, rounds| {
            if i % 3 == 0 { grow::<1>(start, rounds) } else { grow::<5>(start, rounds) }
        },
    );
}
