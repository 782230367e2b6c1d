//! What checks cost on a GPU. `cargo xtask test ptx` reads these kernels' PTX: each `checked_NAME`
//! makes no call, has no local memory, and takes at most 8 registers more than `unchecked_NAME`.

use kernels::{device, fault_of, on_host, words};
use warpway::{Slot, global_id, kernel};

#[derive(Debug)]
#[allow(dead_code)]
enum Invalid {
    Odd(u32),
    Large { by: u64, ratio: f32 },
}

fn halve(word: u32) -> Result<u32, Invalid> {
    match word {
        1.. if word % 2 == 1 => Err(Invalid::Odd(word)),
        5000.. => Err(Invalid::Large { by: u64::from(word) - 5000, ratio: word as f32 * 0.0002 }),
        _ => Ok(word / 2),
    }
}

macro_rules! pair {
    ($name:ident, $checked:ident, $unchecked:ident, |$xs:ident, $i:ident, $x:ident| $with:expr, $without:expr) => {
        #[kernel]
        fn $checked($xs: &[u32], mut out: Slot<u32>) {
            let ($i, $x) = (global_id()[0], $xs[global_id()[0]]);
            out.set($with);
        }

        #[kernel]
        unsafe fn $unchecked($xs: &[u32], mut out: Slot<u32>) {
            let $i = global_id()[0];
            // SAFETY: the test passes values for which every check would hold.
            unsafe {
                let $x = *$xs.as_ptr().wrapping_add($i);
                out.set($without);
            }
        }

        #[test]
        fn $name() -> Result<(), warpway::Error> {
            let device = device();
            let xs =
                device.upload(&words(64).iter().map(|word| word % 32 * 2).collect::<Vec<_>>())?;
            let (mut checked, mut unchecked) = (device.zeros(64)?, device.zeros(64)?);
            $checked(&device, 64, &xs, &mut checked)?;
            // SAFETY: as above.
            unsafe { $unchecked(&device, 64, &xs, &mut unchecked)? };
            assert_eq!(checked.to_vec()?, unchecked.to_vec()?);
            Ok(())
        }
    };
}

pair!(
    bounds,
    checked_bounds,
    unchecked_bounds,
    |xs, i, x| xs[x as usize] ^ xs[i / 2..][0],
    *xs.as_ptr().add(x as usize) ^ *xs.as_ptr().add(i / 2)
);
pair!(
    overflow,
    checked_overflow,
    unchecked_overflow,
    |xs, i, x| x.strict_mul(x).strict_add(i as u32),
    x.wrapping_mul(x).wrapping_add(i as u32)
);
pair!(
    clamp,
    checked_clamp,
    unchecked_clamp,
    |xs, i, x| (i as f32).clamp(x as f32, 70.0) as u32,
    (i as f32).max(x as f32).min(70.0) as u32
);
pair!(
    equal,
    checked_equal,
    unchecked_equal,
    |xs, i, x| {
        assert_eq!(x % 2, 0, "at {i}");
        x
    },
    x
);
pair!(
    unwrap,
    checked_unwrap,
    unchecked_unwrap,
    |xs, _i, x| halve(x).unwrap(),
    halve(x).unwrap_or(0)
);

/// On a GPU the launches in bounds run a shortcut, and the others the whole kernel.
#[test]
fn one_kernel_can_be_in_and_out_of_bounds_by_turns() -> Result<(), warpway::Error> {
    let device = device();
    let rows: Vec<_> = (0..40u32).map(|row| [row, row * 2, row * 3, row * 4]).collect();
    let (input, mut out) = (device.upload(&rows)?, device.zeros::<u32>(30)?);
    for shift in [10, 11, 0, 1 << 32, 3, usize::MAX, 10] {
        let item = move |i: usize, rows: &[[u32; 4]]| rows[i.wrapping_add(shift)].iter().sum();
        let expected: Result<Vec<u32>, _> = (0..30).map(|i| on_host(|| item(i, &rows))).collect();
        match (fault_of(&device, device.tabulate(&mut out, &input, item)), expected) {
            (None, Ok(expected)) => assert_eq!(out.to_vec()?, expected),
            (Some(fault), Err(_)) => {
                let panic = on_host(|| item(fault.item[0], &rows)).unwrap_err();
                assert_eq!((fault.location, fault.message), (Some(panic.0), panic.1));
            }
            (fault, expected) => panic!("with {shift}: {fault:?} against {expected:?}"),
        }
    }
    Ok(())
}
