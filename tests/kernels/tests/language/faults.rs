//! After a fault that only a device has, memory is as the source program left it.

use std::hint::black_box;
use std::sync::Mutex;

use kernels::{device, fault_of};
use warpway::{Element, Grid, Slot, barrier, kernel, local_index};

#[derive(Clone, Copy, Debug, PartialEq, Element)]
enum Cell {
    Number(u32),
    Letter(char),
}

/// Runs `work` between two stores to a cell. Without the first one's `char`, which the second
/// overwrites, the cell would be a `Letter` with the bits of the old number.
fn faults_between_stores(words: &str, work: impl Fn(u64) -> u64 + Copy + Send + 'static) {
    let device = device();
    device.set_heap_size(1 << 16).unwrap();
    let (mut cells, huge) = (device.filled(1, Cell::Number(u32::MAX)).unwrap(), 1 << 40);
    let launch = device.update(&mut cells, (), move |_, cell, ()| {
        *cell = Cell::Letter('a');
        let result = work(huge);
        if let Cell::Letter(letter) = cell {
            *letter = char::from(result as u8);
        }
    });
    let fault = fault_of(&device, launch).unwrap();
    assert!(fault.message.contains(words), "{fault}");
    assert!(cells.to_vec().unwrap() == [Cell::Letter('a')]);
}

#[test]
fn a_stack_overflow() {
    fn depth(n: u64) -> u64 {
        if n == 0 { 1 } else { (depth(n.wrapping_sub(1)).wrapping_mul(3) % 1001) ^ n }
    }
    faults_between_stores("stack overflow", depth);
}

#[test]
fn a_stack_overflow_through_a_pointer_that_the_optimiser_resolves() {
    struct Step(fn(&Step, u64) -> u64);
    static STEP: Step = Step(depth);
    fn depth(_: &Step, n: u64) -> u64 {
        if n == 0 { 1 } else { (STEP.0(&STEP, n.wrapping_sub(1)).wrapping_mul(3) % 1001) ^ n }
    }
    faults_between_stores("stack overflow", |n| depth(&STEP, n));
}

#[test]
fn a_full_heap() {
    faults_between_stores("heap", |n| black_box(Vec::<u8>::with_capacity(n as usize)).len() as u64);
}

#[test]
fn a_lock_that_is_held() {
    faults_between_stores("deadlock", |n| {
        let lock = Mutex::new(n);
        let _held = lock.lock();
        lock.lock().map_or(0, |value| *value)
    });
}

#[test]
#[cfg(target_arch = "aarch64")]
fn an_instruction_that_is_reported_absent() {
    faults_between_stores("reported absent", |n| match n {
        0 => std::arch::is_aarch64_feature_detected!("crc").into(),
        // SAFETY: this runs only on the device.
        _ => unsafe { std::arch::aarch64::__crc32w(1, (n >> 40) as u32).into() },
    });
}

#[test]
#[cfg(target_arch = "x86_64")]
fn an_instruction_that_is_reported_absent() {
    use std::arch::x86_64::*;
    #[target_feature(enable = "aes")]
    fn scramble(x: i32) -> i32 {
        _mm_cvtsi128_si32(_mm_aesimc_si128(_mm_set1_epi32(x)))
    }
    faults_between_stores("reported absent", |n| match n {
        0 => is_x86_feature_detected!("aes").into(),
        // SAFETY: this runs only on the device.
        _ => unsafe { scramble((n >> 40) as i32) as u64 },
    });
}

#[kernel]
fn first_waits(mut cell: Slot<Cell>) {
    cell.set(Cell::Letter('a'));
    if local_index() == 0 {
        barrier();
    }
    cell.set(Cell::Letter('b'));
}

#[test]
fn a_barrier_that_the_rest_of_the_group_does_not_reach() {
    let device = device();
    let mut cells = device.filled(2, Cell::Number(u32::MAX)).unwrap();
    let fault = fault_of(&device, first_waits(&device, Grid::groups([1], [2]), &mut cells));
    assert!(fault.unwrap().message.contains("only part of the group"));
    assert_eq!(cells.to_vec().unwrap(), [Cell::Letter('a'), Cell::Letter('b')]);
}
