//! `core::sync::atomic`, and the locks that are built on it.

use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::*;
use std::sync::{Condvar, LazyLock, Mutex, OnceLock, RwLock};

use kernels::{agree, device, fault_of, mix, words};

/// For an update, a load and a store.
const ORDERINGS: [[Ordering; 3]; 5] = [
    [Relaxed, Relaxed, Relaxed],
    [Acquire, Acquire, Relaxed],
    [Release, Relaxed, Release],
    [AcqRel, Acquire, Release],
    [SeqCst, SeqCst, SeqCst],
];

macro_rules! every_operation {
    ($name:ident, $atomic:ty, $ty:ty) => {
        /// Most items use a buffer, where neighbours lie side by side, and some their stack.
        #[test]
        fn $name() {
            let item = |i: usize, (cells, words): (&[$atomic], &[u32])| {
                let ([update, load, store], own) = (ORDERINGS[i % 5], <$atomic>::new(0));
                let cell = if i % 8 == 0 { &own } else { &cells[i] };
                let value = |at: usize| mix(1, words[i + at].into()) as $ty;
                cell.store(value(0), store);
                fence(SeqCst);
                let olds = [
                    cell.fetch_add(value(1), update),
                    cell.fetch_sub(value(2), update),
                    cell.fetch_and(value(3), Acquire),
                    cell.fetch_or(value(4), Release),
                    cell.fetch_xor(value(5), AcqRel),
                    cell.fetch_nand(value(6), SeqCst),
                    cell.fetch_min(value(7), Relaxed),
                    cell.fetch_max(value(8), Relaxed),
                    cell.swap(value(9), update),
                ];
                compiler_fence(AcqRel);
                (olds, cell.compare_exchange(value(9 + i % 2), 5, update, load), cell.load(load))
            };
            let (device, words) = (device(), words(128));
            let (mut cells, mut out) =
                (device.zeros::<$ty>(80).unwrap(), device.filled(80, ([0; 9], Ok(0), 0)).unwrap());
            let input = device.upload(&words).unwrap();
            device.tabulate(&mut out, (cells.atomic(), &input), item).unwrap();
            let host = [const { <$atomic>::new(0) }; 80];
            let expected: Vec<_> = (0..80).map(|i| item(i, (&host, &words))).collect();
            assert_eq!(out.to_vec().unwrap(), expected);
            assert_eq!(cells.to_vec().unwrap(), host.map(<$atomic>::into_inner));
        }
    };
}

every_operation!(of_8_bits, AtomicU8, u8);
every_operation!(of_16_bits, AtomicI16, i16);
every_operation!(of_32_bits, AtomicI32, i32);
every_operation!(of_64_bits, AtomicU64, u64);

#[test]
fn no_update_is_lost_and_the_last_item_sees_all() {
    const ITEMS: usize = 1000;
    let device = device();
    let (mut counts, mut bytes) = (device.zeros::<u32>(2).unwrap(), device.zeros::<u8>(3).unwrap());
    let (mut flags, mut out) = (device.zeros::<bool>(ITEMS).unwrap(), device.zeros(ITEMS).unwrap());
    let inputs = (counts.atomic(), bytes.atomic(), flags.atomic());
    let launch = device.tabulate(&mut out, inputs, |i, (counts, bytes, flags)| {
        bytes[i % 3].fetch_add(1, Relaxed);
        #[allow(deprecated, reason = "its new name needs Rust 1.95")]
        counts[1].fetch_update(Relaxed, Relaxed, |count| Some(count + 3)).unwrap();
        flags[i].store(true, Relaxed);
        let is_last = counts[0].fetch_add(1, AcqRel) as usize == ITEMS - 1;
        if is_last { flags.iter().filter(|flag| flag.load(Relaxed)).count() } else { 0 }
    });
    launch.unwrap();
    assert_eq!(out.to_vec().unwrap().iter().sum::<usize>(), ITEMS);
    assert_eq!(counts.to_vec().unwrap(), [1000, 3000]);
    assert_eq!(bytes.to_vec().unwrap(), [78, 77, 77]);
}

#[test]
fn locks_and_pointers_on_the_stack() {
    agree(|i, words| {
        let (mutex, shared, once) = (Mutex::new(1), RwLock::new(2), OnceLock::new());
        let (lazy, mut places) = (LazyLock::new(|| words[i] / 7), [words[i], words[i + 1]]);
        let chosen = AtomicPtr::new(&raw mut places[0]);
        for &word in &words[i..i + i % 4] {
            *mutex.lock().unwrap() ^= word;
            *shared.write().unwrap() ^= *once.get_or_init(|| word) ^ *lazy;
            chosen.swap(&raw mut places[1], AcqRel);
        }
        Condvar::new().notify_all();
        let (held, read) = (mutex.lock().unwrap(), shared.read().unwrap());
        let busy = [mutex.try_lock().is_err(), shared.try_write().is_err()];
        // SAFETY: it points into `places`.
        let place = unsafe { *chosen.load(Acquire) };
        (*held, *read, busy, mutex.is_poisoned(), std::thread::panicking(), place)
    });
}

#[test]
fn a_deadlock_is_a_fault() {
    let device = device();
    let launch = device.tabulate(&mut device.zeros(4).unwrap(), (), |i, ()| {
        let mutex = Mutex::new(i);
        let _held = (i == 2).then(|| mutex.lock());
        *mutex.lock().unwrap()
    });
    let fault = fault_of(&device, launch).unwrap();
    assert!(fault.item[0] == 2 && fault.message.contains("deadlock"), "{fault}");
}
