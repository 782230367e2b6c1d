//! The loop of the README.

use warpway::prelude::*; // was: use rayon::prelude::*;

#[allow(clippy::useless_vec, reason = "a vector shows that a loop can borrow from the heap")]
fn main() -> Result<(), warpway::Error> {
    let words = vec!["warp".to_owned(), "and".to_owned(), "weft".to_owned()];
    let scores = [1, 4, 9, 16, 25];
    // A loop this small would otherwise stay on the CPU.
    let device = warpway::Device::open()?;
    let total: u32 = device.install(|| {
        words.par_iter().filter(|word| word.starts_with('w')).map(|word| scores[word.len()]).sum()
    });
    println!("the words score {total} on {device}");
    Ok(())
}
