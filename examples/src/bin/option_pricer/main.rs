//! Prices options by Monte Carlo: a work item for each path, then a reduction. `model.rs` knows no
//! device.
#![forbid(unsafe_code)]

mod model;

use std::process::ExitCode;

use examples::{Options, Result, progress};
use model::{MARKET, NAMES, Tally};
use warpway::Device;

const USAGE: &str = "\
Prices three call options by simulating their share.

  --paths N   by default 4000000
  --check     simulate again on the host, which must agree to four digits";

/// The most paths of one launch.
const BATCH: usize = 1 << 18;

fn main() -> ExitCode {
    examples::run(USAGE, price)
}

fn price(mut options: Options) -> Result {
    let (paths, check) = (options.count("--paths", 4_000_000)?, options.check()?);

    let (device, market) = (Device::open()?, MARKET);
    let mut tallies = device.zeros::<Tally>(paths.min(BATCH))?;
    let (total, took) = device.time(|| {
        let mut total = Tally::default();
        for first in (0..paths).step_by(BATCH) {
            let mut batch = tallies.slice_mut(..BATCH.min(paths - first))?;
            device.tabulate(&mut batch, (), move |i, ()| market.simulate(first + i))?;
            total = total.merge(device.reduce(&batch, Tally::merge)?.unwrap_or_default());
            progress("batches", first / BATCH + 1, paths.div_ceil(BATCH));
        }
        Ok(total)
    })?;
    let rate = paths as f64 / took.as_secs_f64() / 1e6;
    println!("Priced on {device} in {took:.1?}, {rate:.2} million paths a second");
    for (name, (price, error)) in NAMES.into_iter().zip(total.prices()) {
        println!("{name:>12} {price:8.4} ± {error:.4}");
    }
    println!("Black and Scholes give {:.4} for the European", market.exact_european());

    if check {
        let on_host =
            (0..paths).map(|path| market.simulate(path)).fold(Tally::default(), Tally::merge);
        // `exp`, `ln` and `sin_cos` may differ in their last bits.
        let pairs = total.prices().into_iter().zip(on_host.prices());
        for (name, ((found, _), (expected, _))) in NAMES.into_iter().zip(pairs) {
            if !(0.0..=1e-4 * expected).contains(&(found - expected).abs()) {
                return Err(format!("the {name} costs {found}, but {expected} on the host").into());
            }
        }
        println!("The host agrees");
    }
    Ok(())
}
