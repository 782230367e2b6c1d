use kernels::{compare_by, mix, words};
use rand::prelude::*;

use crate::agree;

#[test]
fn fastrand() {
    agree(|i, _| {
        let mut rng = fastrand::Rng::with_seed(i as u64);
        mix(rng.u128(5..1 << 100) as u64, rng.f64().to_bits()) ^ u64::from(rng.alphanumeric())
    });
}

#[test]
fn rand() {
    agree(|i, _| {
        let mut rng = StdRng::seed_from_u64(i as u64);
        let mut deck: [u64; 20] = std::array::from_fn(|card| card as u64);
        deck.shuffle(&mut rng);
        deck.into_iter().fold(rng.random_range(10..1000), mix)
    });
}

#[test]
fn rand_distr() {
    let sample = |i, _: &[u32]| {
        let mut rng = SmallRng::seed_from_u64(i as u64);
        let normal = rand_distr::Normal::new(20.0, 3.0).unwrap().sample(&mut rng);
        normal + rand_distr::Gamma::new(2.0, 5.0).unwrap().sample(&mut rng)
    };
    assert_eq!(compare_by(32, &words(1), sample, |a: f64, b| (a - b).abs() < 1e-10), 0);
}
