//! Constant statics that point to each other, and statics that are device state.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use kernels::{agree, compare, device, hash, mix, on_host};

struct Node {
    name: &'static str,
    step: fn(u32) -> u32,
    next: [&'static Node; 2],
}

static ALONE: Node = Node { name: "alone", step: |x| x / 3, next: [&ALONE, &RING[1]] };
static RING: [Node; 2] = [
    Node { name: "first", step: |x| !x, next: [&RING[1], &LAST] },
    Node { name: "second", step: u32::swap_bytes, next: [&RING[0], &ALONE] },
];
static LAST: Node = Node { name: "last", step: |x| x >> 1, next: [&RING[0], &ALONE] };

#[test]
fn statics_point_to_each_other_and_to_themselves() {
    agree(|i, words| {
        let (mut node, mut sum) = (&ALONE, 0);
        for &word in &words[i..i + 9] {
            node = node.next[(node.step)(word) as usize % 2];
            sum = mix(sum, hash(node.name) + u64::from(std::ptr::eq(node, &RING[1])));
        }
        sum
    });
}

warpway::device_static! {
    static CALLS: AtomicU64 = 1 << 40;
    static BINS: [AtomicU32; 4] = [0, 10, 20, 30];
    static SCALE: f32 = 0.5;
    static TABLE: [i128; 2] = [-1, i128::MAX];
    static NAME: [char; 2] = ['a', 'é'];
}

#[test]
fn device_statics_last_and_are_shared_by_kernels() {
    let (device, other) = (device(), device());
    let mut out = device.zeros(8).unwrap();
    let count = |i: usize, ()| {
        CALLS.fetch_add(1, Relaxed);
        BINS[i % 4].fetch_add(1, Relaxed);
        (i as f32 * *SCALE, TABLE[i % 2], NAME[i % 2])
    };
    assert_eq!(device.read(&SCALE).unwrap(), 0.5);
    device.tabulate(&mut out, (), count).unwrap();
    assert_eq!(out.to_vec().unwrap()[2..4], [(1.0, -1, 'a'), (1.5, i128::MAX, 'é')]);
    device.write(&SCALE, 3.0).unwrap();
    device.tabulate(&mut out, (), count).unwrap();
    assert_eq!(out.to_vec().unwrap()[2].0, 6.0);
    assert_eq!(device.read(&BINS).unwrap(), [4, 14, 24, 34]);

    let mut seen = device.zeros(1).unwrap();
    device.tabulate(&mut seen, (), |_, ()| CALLS.load(Relaxed)).unwrap();
    assert_eq!(seen.to_vec().unwrap(), [(1 << 40) + 16]);
    assert_eq!(other.read(&CALLS).unwrap(), 1 << 40);
    assert!(on_host(|| *SCALE).unwrap_err().1.contains("Device::read"));
}

const fn squares() -> [u64; 1 << 13] {
    let (mut table, mut i) = ([0; _], 0);
    while i < table.len() {
        table[i] = (i as u64 * i as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        i += 1;
    }
    table
}

static SQUARES: [u64; 1 << 13] = squares();
static TWIN: [u64; 1 << 13] = squares();

#[test]
fn large_tables_are_read_by_the_kernel_and_by_its_panics() {
    struct Square(u16);
    impl std::fmt::Display for Square {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            TWIN[usize::from(self.0) % TWIN.len()].fmt(f)
        }
    }
    let panics = compare(|i, words| {
        assert!(i != 7, "{}", Square(words[i] as u16));
        let table = [&SQUARES, &TWIN][i % 2];
        let is_twin = std::ptr::eq(std::hint::black_box(table), &TWIN);
        (table[words[i] as usize % table.len()], SQUARES[100..][i], is_twin)
    });
    assert_eq!(panics, 1);
}
