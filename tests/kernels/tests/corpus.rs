//! Every runnable case of the corpus gives the host's values, or the host's panic.

use corpus::{Kind, WORK_ITEMS, input};

fn same(kind: Kind, device: u64, host: u64) -> bool {
    let close = |a: f64, b: f64, error: f64| {
        a == b || (a - b).abs() <= error * b.abs() || a.is_nan() && b.is_nan()
    };
    match kind {
        Kind::ApproxF32 => {
            close(f32::from_bits(device as u32).into(), f32::from_bits(host as u32).into(), 1e-4)
        }
        Kind::ApproxF64 => close(f64::from_bits(device), f64::from_bits(host), 1e-10),
        _ => device == host,
    }
}

macro_rules! case {
    ($name:ident, $kind:ident) => {
        #[test]
        fn $name() {
            let same = |device, host| same(Kind::$kind, device, host);
            let panics = kernels::compare_by(WORK_ITEMS, &input(), corpus::$name::run, same);
            assert_eq!(panics > 0, Kind::$kind == Kind::Panics);
        }
    };
}

corpus::for_each_case!(case);
corpus::for_each_alloc_case!(case);
corpus::for_each_std_case!(case);
