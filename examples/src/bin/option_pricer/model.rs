//! Options on a share whose price follows geometric Brownian motion.

use std::f32::consts::TAU;
use std::f64::consts::FRAC_1_SQRT_2;

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use warpway::Element;

/// The calls that each path prices. All have one strike and one expiry.
pub const NAMES: [&str; 3] = ["European", "Asian", "up-and-out"];
/// The share's price is looked at this often until the expiry: weekly, for a year.
const DATES: usize = 52;

#[derive(Clone, Copy)]
pub struct Market {
    pub spot: f32,
    pub strike: f32,
    /// The up-and-out call is void once the share is seen at this price.
    pub barrier: f32,
    pub rate: f32,
    pub volatility: f32,
    pub years: f32,
}

pub const MARKET: Market =
    Market { spot: 100.0, strike: 105.0, barrier: 140.0, rate: 0.03, volatility: 0.25, years: 1.0 };

/// The discounted payoffs of some paths. A path needs only `f32`, but sums of millions need `f64`.
#[derive(Clone, Copy, Default, Element)]
pub struct Tally {
    paths: u64,
    sums: [f64; 3],
    squares: [f64; 3],
}

impl Tally {
    pub fn merge(self, other: Tally) -> Tally {
        let add = |a: [f64; 3], b: [f64; 3]| std::array::from_fn(|at| a[at] + b[at]);
        Tally {
            paths: self.paths + other.paths,
            sums: add(self.sums, other.sums),
            squares: add(self.squares, other.squares),
        }
    }

    /// Each option's price, with its standard error.
    pub fn prices(&self) -> [(f64, f64); 3] {
        let paths = self.paths as f64;
        std::array::from_fn(|at| {
            let mean = self.sums[at] / paths;
            (mean, ((self.squares[at] / paths - mean * mean).max(0.0) / paths).sqrt())
        })
    }
}

impl Market {
    /// Simulates the path numbered `path`.
    pub fn simulate(&self, path: usize) -> Tally {
        let mut random = SmallRng::seed_from_u64(path as u64);
        let step = self.years / DATES as f32;
        let drift = (self.rate - 0.5 * self.volatility * self.volatility) * step;
        let (mut price, mut sum, mut highest) = (self.spot, 0.0, self.spot);
        for _ in 0..DATES / 2 {
            for shock in normal_pair(&mut random) {
                price *= (drift + self.volatility * step.sqrt() * shock).exp();
                (sum, highest) = (sum + price, highest.max(price));
            }
        }
        let call = |price: f32| (price - self.strike).max(0.0) * (-self.rate * self.years).exp();
        let knocked = if highest < self.barrier { call(price) } else { 0.0 };
        let payoffs = [call(price), call(sum / DATES as f32), knocked].map(f64::from);
        Tally { paths: 1, sums: payoffs, squares: payoffs.map(|payoff| payoff * payoff) }
    }

    /// The European call's exact price, by Black and Scholes.
    pub fn exact_european(&self) -> f64 {
        let [spot, strike, rate, volatility, years] =
            [self.spot, self.strike, self.rate, self.volatility, self.years].map(f64::from);
        let below = |x: f64| 0.5 * libm::erfc(-x * FRAC_1_SQRT_2);
        let (spread, discounted) = (volatility * years.sqrt(), strike * (-rate * years).exp());
        let upper = (spot / discounted).ln() / spread + spread / 2.0;
        spot * below(upper) - discounted * below(upper - spread)
    }
}

/// Two independent standard normal numbers, by Box and Muller.
fn normal_pair(random: &mut SmallRng) -> [f32; 2] {
    let radius = (-2.0 * (1.0 - random.random::<f32>()).ln()).sqrt();
    let (sine, cosine) = (TAU * random.random::<f32>()).sin_cos();
    [radius * sine, radius * cosine]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_formula_gives_a_known_price() {
        let market = Market { strike: 100.0, rate: 0.05, volatility: 0.2, ..MARKET };
        assert!((market.exact_european() - 10.4506).abs() < 1e-4);
    }

    #[test]
    fn paths_agree_with_the_formula() {
        let tally = (0..20_000).map(|path| MARKET.simulate(path)).reduce(Tally::merge).unwrap();
        let [(european, error), (asian, _), (knocked, _)] = tally.prices();
        assert!(error < 0.15 && (european - MARKET.exact_european()).abs() < 3.0 * error);
        assert!(0.0 < knocked && knocked < asian && asian < european);
    }
}
