//! Prints the result of each work item of each case of the corpus, or nothing where it panics.
#![no_main]

use std::ffi::{c_char, c_int};
use std::sync::atomic::{AtomicUsize, Ordering};

use corpus::WORK_ITEMS;

unsafe extern "C" {
    fn printf(format: *const c_char, ...) -> c_int;
    safe fn exit(status: c_int) -> !;
}

type Case = (&'static str, fn(usize, &[u32]) -> u64);

static INPUT: [u32; 1024] = corpus::input();
static NEXT: AtomicUsize = AtomicUsize::new(0);

fn cases() -> Vec<Case> {
    let mut cases: Vec<Case> = Vec::new();
    macro_rules! add {
        ($name:ident, $kind:ident) => {
            cases.push((concat!(stringify!($name), "\0"), corpus::$name::run));
        };
    }
    corpus::for_each_case!(add);
    corpus::for_each_alloc_case!(add);
    corpus::for_each_std_case!(add);
    cases
}

/// `rustc` would link a cube root of its own, where `lli` finds the C library's.
#[unsafe(no_mangle)]
extern "C" fn cbrt(x: f64) -> f64 {
    x.abs().powf(1.0 / 3.0).copysign(x)
}

/// Goes on from wherever the last call stopped, so a panic that cannot unwind may call it again.
#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    let cases = std::hint::black_box(cases());
    loop {
        let next = NEXT.fetch_add(1, Ordering::Relaxed);
        let (case, item) = (next / WORK_ITEMS, next % WORK_ITEMS);
        let Some(&(name, run)) = cases.get(case) else { exit(0) };
        if let Ok(result) = std::panic::catch_unwind(|| run(item, &INPUT)) {
            // SAFETY: both strings end in NUL, and the arguments are what the format says.
            unsafe { printf(c"%s %zu %lx\n".as_ptr(), name.as_ptr(), item, result) };
        }
    }
}
