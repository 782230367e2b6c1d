//! The device's heap and stack, in a program with its own allocator, and printing.

mod locks;
mod printing;

use std::alloc::{GlobalAlloc, Layout, System};
use std::backtrace::Backtrace;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::hint::black_box;
use std::io;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use kernels::{agree, device, fault_of, hash, mix};

/// No kernel could use this: it has a mutable static, and calls the host's C library.
struct Counting;

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

// SAFETY: `System` does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn collections_and_text() {
    #[repr(align(1024))]
    struct Aligned(u32);

    agree(|i, words| {
        let mut map = BTreeMap::new();
        for &word in &words[i..i + i % 20] {
            map.entry(word % 16).or_insert_with(String::new).push(char::from(word as u8));
        }
        let (shared, queue) = (Rc::new(map), VecDeque::from(vec![0u16; i]));
        let (weak, atomic) = (Rc::downgrade(&shared), Arc::<[u32]>::from(&words[..i % 5]));
        let describe: Box<dyn FnOnce() -> String> = Box::new(move || format!("{shared:?}"));
        let text = black_box(describe)() + &format!("{:>6x?}{}", atomic.clone(), queue.len());
        let aligned = black_box(Box::new(Aligned(words[i])));
        let misplaced = (&raw const *aligned).addr() % 1024;
        let refused = Vec::<u8>::new().try_reserve(usize::MAX / 2 + i).is_err();
        (hash(text), weak.upgrade().is_none(), aligned.0, misplaced, refused)
    });
    assert!(ALLOCATIONS.load(Relaxed) > 0);
}

#[test]
fn hash_maps_with_the_default_hasher() {
    agree(|i, words| {
        let mut counts = HashMap::new();
        words[i..i + i % 40].iter().for_each(|word| *counts.entry(word % 24).or_insert(0) += 1);
        let distinct: HashSet<u64> = counts.values().copied().collect();
        let any_order = counts.iter().fold(0, |sum, (&key, &count)| sum ^ mix(key.into(), count));
        (any_order, distinct.len())
    });
}

#[test]
fn errors_have_the_hosts_text_and_no_backtrace() {
    let text = |i: usize| hash(format!("{0} {0:?}", io::Error::from_raw_os_error(i as i32 - 20)));
    let device = device();
    let mut out = device.zeros(1).unwrap();
    if cfg!(windows) {
        // There the text is in the user's language, which only the system knows.
        let fault = fault_of(&device, device.tabulate(&mut out, (), move |i, ()| text(i)));
        assert_eq!(fault.unwrap().message, "asked Windows for the text of an error");
    } else {
        agree(move |i, _| text(i));
    }

    let describe = |trace: Backtrace| hash(format!("{trace} {trace:?} {:?}", trace.status()));
    device.tabulate(&mut out, (), move |_, ()| describe(Backtrace::capture())).unwrap();
    assert_eq!(out.to_vec().unwrap(), [describe(Backtrace::disabled())]);
}

#[test]
fn freed_memory_is_reused_and_exhaustion_names_the_setting() {
    let device = device();
    let mut out = device.zeros(8).unwrap();
    let mut launch = |size: usize, leak: bool| {
        let item = move |i: usize, ()| {
            (1..=64).fold(0, |sum, round| {
                let block = black_box(vec![i as u8; size * round / 64]);
                let last = usize::from(block[block.len() - 1]);
                if leak {
                    block.leak();
                }
                sum + last
            })
        };
        let fault = fault_of(&device, device.tabulate(&mut out, (), item));
        fault.map_or_else(|| Ok(out.to_vec().unwrap()), |fault| Err(fault.message))
    };
    let expected = Ok((0..8).map(|i| 64 * i).collect());
    device.set_heap_size(64 << 10).unwrap();
    assert_eq!(launch(2048, false), expected);
    let message = launch(2048, true).unwrap_err();
    assert!(message.contains("65536") && message.contains("WARPWAY_HEAP_SIZE"), "{message}");
    // What a launch has leaked is free again for the next.
    assert_eq!(launch(2048, false), expected);
    device.set_heap_size(0).unwrap();
    assert!(launch(64, false).is_err());
    device.set_heap_size(2 << 20).unwrap();
    assert_eq!(launch(2048, true), expected);
}

#[test]
fn a_stack_overflow_names_the_setting() {
    fn descend(depth: u64) -> u64 {
        if depth == 0 { 1 } else { mix(descend(depth - 1), depth) }
    }
    let device = device();
    let mut out = device.zeros(1).unwrap();
    let mut launch = |depth: u64| {
        let fault = fault_of(&device, device.tabulate(&mut out, (), move |_, ()| descend(depth)));
        fault.map_or_else(|| Ok(out.to_vec().unwrap()[0]), |fault| Err(fault.message))
    };
    let message = launch(u64::MAX).unwrap_err();
    assert!(message.contains("descend") && message.contains("WARPWAY_STACK_SIZE"), "{message}");
    device.set_stack_size(256).unwrap();
    assert!(launch(100).is_err());
    device.set_stack_size(32 << 10).unwrap();
    assert_eq!(launch(100), Ok(descend(100)));
}
