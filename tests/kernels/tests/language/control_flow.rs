//! Loops with a block that every item reaches, but not every item in the same round.

use kernels::agree;

fn power(mut base: u32, mut exponent: u32) -> u32 {
    let mut product = 1u32;
    loop {
        if exponent & 1 == 1 {
            product = product.wrapping_mul(base);
            if exponent == 1 {
                return product;
            }
        }
        exponent >>= 1;
        base = base.wrapping_mul(base);
    }
}

#[test]
fn powers_by_squaring() {
    let (device, base) = (kernels::device(), std::hint::black_box(3));
    let exponents: Vec<u32> = (1..=64).collect();
    let powers = device.map(&device.upload(&exponents).unwrap(), move |it| power(base, it));
    let expected: Vec<_> = exponents.iter().map(|&it| base.wrapping_pow(it)).collect();
    assert_eq!(powers.unwrap().to_vec().unwrap(), expected);
}

#[test]
fn a_loop_with_two_ways_back() {
    agree(|i, words| {
        let (mut sum, mut bits, mut state) = (i as u32, words[i], 5u32);
        loop {
            (sum, bits) = (sum.wrapping_add(10), bits.wrapping_add(words[0] | 1));
            if bits & 1 == 1 {
                continue;
            }
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            if state & 3 == 1 {
                return [sum, bits, state];
            }
        }
    });
}
