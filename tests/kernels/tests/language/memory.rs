//! Copies, fills and comparisons of any length and alignment, and state machines.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use kernels::{agree, compare_by, hash, mix, words};

#[test]
fn copies_fills_and_comparisons() {
    let item = |i: usize, words: &[u32]| {
        let (from, to) = (i % 9, i / 9 % 9);
        let length = [0, 1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 33, 64, 130][i / 81];
        // SAFETY: any memory that has a value can be read as bytes.
        let input = unsafe { &words.align_to::<u8>().1[from..] };
        let mut bytes = [0xaa; 144];
        bytes[to..to + length].copy_from_slice(&input[..length]);
        bytes[words[i % 64] as usize % 144] ^= 0x80;
        let (mine, theirs) = (&bytes[to..to + length], &input[..length]);
        let (order, equal, copied) = (mine.cmp(theirs), mine == theirs, hash(bytes));
        bytes.copy_within(to..to + length, from);
        let moved = hash(bytes);
        bytes[from..from + length].fill(i as u8);
        // These have a constant size, which the optimiser makes into wide loads and stores.
        bytes[to..to + 16].copy_from_slice(&input[..16]);
        bytes.copy_within(from..from + 24, to + 3);
        (order, equal, bytes[to..to + 8] == input[..8], copied, moved, hash(bytes))
    };
    assert_eq!(compare_by(81 * 14, &words(64), item, |a, b| a == b), 0);
}

#[test]
fn async_functions_run_to_their_end() {
    async fn pause(mut times: u32) {
        let poll = |context: &mut Context<'_>| {
            context.waker().wake_by_ref();
            times
                .checked_sub(1)
                .map(|left| times = left)
                .map_or(Poll::Ready(()), |()| Poll::Pending)
        };
        std::future::poll_fn(poll).await;
    }
    async fn sum(words: &[u32]) -> u64 {
        // The iterator points into the future that holds it.
        let (own, mut sum) = ([words[0], words[1], words[2]], 0);
        for &word in &own {
            pause(word % 3).await;
            sum = mix(sum, word.into());
        }
        sum
    }
    agree(|i, words| {
        let mut task = pin!(async { sum(&words[i..]).await ^ sum(&words[i + 3..]).await });
        let mut context = Context::from_waker(Waker::noop());
        (0..100).find_map(|polls| match task.as_mut().poll(&mut context) {
            Poll::Ready(sum) => Some((polls, sum)),
            Poll::Pending => None,
        })
    });
}

/// For a kernel so plain that a driver's vectoriser takes it, which that of [`agree`] is not.
fn agree_plainly(f: impl Fn(usize, &[u32]) -> u32 + Copy + Send + 'static) {
    let device = kernels::device();
    let (words, mut out) = (kernels::words(256), device.zeros(256).unwrap());
    device.tabulate(&mut out, &device.upload(&words).unwrap(), f).unwrap();
    assert_eq!(out.to_vec().unwrap(), Vec::from_iter((0..256).map(|i| f(i, &words))));
}

#[test]
fn a_chosen_address_stays_in_the_items_own_array() {
    agree_plainly(|i, words| {
        let mut own = [1, 2, 3, 4, 5, i as u32];
        own[usize::from(words[i] & 3 == 0)] = i as u32 + 50;
        own[i % 6]
    });
}

#[test]
fn every_item_gets_an_array_that_all_fill_alike() {
    let byte = std::hint::black_box(64u8);
    agree_plainly(move |i, _| [byte; 9][i % 9].into());
}
