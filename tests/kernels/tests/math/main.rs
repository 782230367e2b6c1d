//! The float methods of `std` give the host's results, exactly or within OpenCL's bounds.

mod methods;

use kernels::{device, mix};
use methods::METHODS;

macro_rules! width {
    ($name:ident, $near_zero:ident, $check:ident, $ty:ty) => {
        #[test]
        fn $name() {
            $check(false);
        }

        #[test]
        fn $near_zero() {
            $check(true);
        }

        /// Checks the cases in which a step may well meet a subnormal number, or all the others.
        fn $check(near_zero: bool) {
            let is_tiny = |x: $ty| x != 0.0 && x.abs() < <$ty>::MIN_POSITIVE / <$ty>::EPSILON;
            let special: [$ty; 16] = [
                0.0,
                -0.0,
                1.0,
                -1.0,
                0.5,
                -2.5,
                3.0,
                (0.5 as $ty).next_down(),
                1.0 / <$ty>::EPSILON + 1.0,
                2147483648.0,
                <$ty>::MAX,
                <$ty>::MIN_POSITIVE,
                <$ty>::from_bits(3),
                <$ty>::INFINITY,
                <$ty>::NEG_INFINITY,
                <$ty>::NAN,
            ];
            let mut pairs: Vec<_> = special.iter().flat_map(|&x| special.map(|y| (x, y))).collect();
            // Half lie anywhere in the whole range, and half are of everyday size.
            let draw = |seed: u64, salt| match mix(mix(seed, salt), 1).rotate_left(32) {
                bits if seed % 2 == 0 => <$ty>::from_bits(bits as _),
                bits => bits as i64 as $ty / (1u64 << (55 + seed % 9)) as $ty,
            };
            // On AArch64, the host's own `min` and `max` return a signalling NaN, against Rust's word.
            let quiet =
                |x: $ty| if cfg!(target_arch = "aarch64") && x.is_nan() { <$ty>::NAN } else { x };
            pairs.extend((0..768).map(|seed| (quiet(draw(seed, 1)), quiet(draw(seed, 2)))));

            let item = |i: usize, pairs: &[($ty, $ty)]| {
                let (x, y) = pairs[i % 1024];
                methods::$name(i / 1024, x, y)
            };
            let device = device();
            let mut out = device.zeros(METHODS.len() * 1024).unwrap();
            device.tabulate(&mut out, &device.upload(&pairs).unwrap(), item).unwrap();
            let mut wrong = Vec::new();
            for (i, got) in out.to_vec().unwrap().into_iter().enumerate() {
                let ((method, ulps), host) = (METHODS[i / 1024], item(i, &pairs));
                let (x, y) = pairs[i % 1024];
                // Wine 8's own library gives NaN for the first, and +inf for the second.
                let host = match method {
                    "x.cbrt()" if cfg!(windows) && host.is_nan() => 2.0 * (x / 8.0).cbrt(),
                    "x.log2()" if cfg!(windows) && x == 0.0 => <$ty>::NEG_INFINITY,
                    _ => host,
                };
                // A negative power is the inverse of a positive one.
                let power = if method.contains("powi") {
                    x.powi((y as i8).unsigned_abs().into())
                } else {
                    0.0
                };
                let is_narrowed = method.contains("as f32") && (x as f32).is_subnormal();
                if ([x, y, host, power].into_iter().any(is_tiny) || is_narrowed) != near_zero {
                    continue;
                }
                let apart = u64::from(got.to_bits().abs_diff(host.to_bits()));
                if got.is_nan() != host.is_nan() || apart > ulps && !host.is_nan() {
                    wrong.push(format!("{method} of {:?}: {got:?}, not {host:?}", pairs[i % 1024]));
                }
            }
            assert!(wrong.is_empty(), "{}", wrong.join("\n"));
        }
    };
}

width!(single, single_near_subnormals, check_singles, f32);
width!(double, double_near_subnormals, check_doubles, f64);
