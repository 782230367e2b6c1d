//! The one computation in `long double` that `<random>` leaves for run time.

/// `value` rounded to `digits` binary digits, to the nearest and ties to even.
fn rounded(value: u128, digits: u32) -> u128 {
    let unit = 1 << (u128::BITS - value.leading_zeros()).saturating_sub(digits);
    let (rest, floor) = (value & (unit - 1), value & !(unit - 1));
    if 2 * rest > unit || 2 * rest == unit && floor & unit != 0 { floor + unit } else { floor }
}

super::routines! {
    /// The product of `x` and a whole number, rounded first to `long` digits and then to `short`.
    fn times_long(x: f64, factor: f64, long: u32, short: u32) -> f64 {
        if !x.is_finite() {
            return x;
        }
        let [(x_digits, x_power), (digits, power)] = [x.abs(), factor].map(|it| {
            let (fraction, power) = libm::frexp(it);
            (u128::from(libm::scalbn(fraction, 53) as u64), power - 53)
        });
        let product = rounded(rounded(x_digits * digits, long), short);
        libm::scalbn(product as f64, x_power + power).copysign(x)
    }
}
