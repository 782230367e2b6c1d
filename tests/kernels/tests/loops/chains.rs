//! Random chains of adaptors on random lengths, against rayon; and floats, against the `host` device.

use kernels::{mix, words};
use warpway::Device;

/// A chain is a type, so what is random is what its links do. Each of them can also do nothing.
macro_rules! chain {
    ($name:ident, $prelude:ident) => {
        fn $name(values: &[u32], [skip, step, take, every, repeats, other]: [usize; 6]) -> String {
            use $prelude::prelude::*;
            let indexed = || {
                let pairs = values.par_iter().copied().skip(skip).step_by(step).rev().take(take);
                pairs.zip(0..other).enumerate().map(|(at, (x, y))| x as usize % 1000 + at * y)
            };
            let filtered = || indexed().filter(|x| x % every == 0);
            let flat = || filtered().flat_map_iter(|x| (0..x % repeats).map(move |y| x + y));
            let collected: [Vec<_>; 3] =
                [indexed().collect(), filtered().collect(), flat().collect()];
            let found =
                (indexed().position_first(|x| x % 1009 == 3), flat().find_first(|x| x % 997 == 5));
            let reduced = (flat().sum::<usize>(), filtered().min_by_key(|x| x % 10));
            format!("{:?}", (indexed().len(), found, reduced, collected))
        }
    };
}
chain!(ours, warpway);
chain!(theirs, rayon);

#[test]
fn random_chains_give_what_rayon_gives() {
    for seed in 0..48 {
        let pick = |salt, choices: &[usize]| {
            choices[(mix(mix(seed, salt), 0) >> 40) as usize % choices.len()]
        };
        let len = pick(0, &[0, 1, 2, 31, 32, 33, 500, 4095, 4096, 4097, 8193, 21_000]);
        let [skip, take, other] =
            [1, 2, 3].map(|salt| pick(salt, &[0, 1, 7, len / 3, len / 2, len, len + 1, len, len]));
        let skip = if seed % 3 == 0 { skip } else { skip % 8 };
        let parameters = [
            skip,
            pick(4, &[1, 1, 1, 2, 5, 4096]),
            take,
            pick(5, &[1, 1, 2, 50]),
            pick(6, &[1, 2, 4]),
            other,
        ];
        let values = words(len);
        assert!(
            ours(&values, parameters) == theirs(&values, parameters),
            "{len} values, {parameters:?}"
        );
    }
}

#[test]
fn floats_are_combined_as_on_the_host() {
    use warpway::prelude::*;
    let host = Device::open_named("host").unwrap();
    for len in [0, 5, 4097, 50_001] {
        let values = Vec::from_iter(
            words(len).into_iter().map(|word| (word as i32) as f32 / (word % 977 + 1) as f32),
        );
        let totals = || {
            let by_reduce = values.par_iter().copied().reduce(|| 0.0, |a, b| a + b);
            let by_fold: f32 = values.par_iter().fold(|| 0.0, |a, b| a + b).sum();
            [values.par_iter().sum(), by_reduce, by_fold].map(f32::to_bits)
        };
        assert_eq!(totals(), host.install(totals), "{len} values");
    }
}
