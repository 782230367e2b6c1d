//! The GPU builds without a GPU: the kernel tests on both emulated devices, AMD's code objects
//! against their images, and every dumped stage through LLVM again.

mod code_objects;
mod stages;

use super::Tests;
use crate::Result;
use crate::project::target;

const DEVICES: [&str; 2] = ["emulate:ptx", "emulate:gcn"];

pub(super) fn run(tests: &Tests) -> Result {
    let emulated = tests.kernels()?;
    DEVICES.into_iter().try_for_each(|device| emulated.run(device, &[]))?;
    // Few launches would reach the builds that have every check.
    emulated.run(DEVICES[0], &[("WARPWAY_SHORTCUTS", "0".as_ref())])?;
    // AMD's back end is slow, so the corpus gets one processor for each size of wave.
    let builds: [(_, &[_]); 2] = [
        ("gcn:gfx90a,gcn:gfx1100", &["contract", "cooperative", "corpus"]),
        ("gcn:gfx942,gcn:gfx1201", &["contract", "cooperative"]),
    ];
    for (targets, only) in builds {
        for (name, program) in tests.build("kernels", "dev", targets, only)?.programs {
            code_objects::check(&program, name == "contract")?;
        }
    }
    // With those that the other suites have left, for their targets.
    stages::check(&target().join("dump"))
}
