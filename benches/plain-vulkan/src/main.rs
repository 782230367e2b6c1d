//! `plain-vulkan FILE X Y` has the driver build a shader for groups of X by Y items, as Warpway's launcher
//! would for a usual launch, and prints each of its counts after its name and a tab. Nothing is run.

use plain_vulkan::{Host, Result};

fn main() -> Result {
    let [_, file, x, y] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: plain-vulkan FILE X Y".into());
    };
    let (host, constants) =
        (Host::open(true)?, [(0, x.parse()?), (1, y.parse()?), (5, 1), (6, 1), (8, 1), (9, 1)]);
    // SAFETY: whoever runs this has had the module validated.
    let pipeline = unsafe { host.pipeline(&std::fs::read(file)?, &constants) }?;
    host.statistics(pipeline)?.iter().for_each(|(name, count)| println!("{name}\t{count}"));
    Ok(())
}
