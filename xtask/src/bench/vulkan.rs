//! The kernels against their twins in GLSL: their time on lavapipe, and what AMD's compiler makes of them.

use super::code::KERNELS;
use super::running::{results, rows};
use super::{Bench, Comparison, Row};
use crate::Result;
use crate::vulkan::{Driver, Radv, build_peers};

pub(super) fn run(bench: &Bench) -> Result<Vec<Comparison>> {
    let (folder, radv) =
        (bench.program.parent().ok_or("the program has no folder")?, Radv::install()?);
    build_peers(folder, true)?;
    let [mut registers, mut instructions] = <[Vec<_>; 2]>::default();
    for kernel in
        KERNELS.map(|it| it.0).into_iter().filter(|it| folder.join(format!("{it}.spv")).is_file())
    {
        let group = match kernel {
            "multiply" => [16, 16],
            "stencil" | "mandelbrot" => [32, 8],
            _ => [256, 1],
        };
        let ours = radv.build(&bench.files(kernel, "vulkan", ".spv")?[0], group)?;
        let theirs = radv.build(&folder.join(format!("{kernel}.spv")), group)?;
        let spills =
            ["Spilled VGPRs", "Spilled SGPRs", "Scratch size"].iter().any(|&it| ours[it] > 0.0);
        let name = if spills { format!("{kernel}, WITH SPILLS") } else { kernel.into() };
        registers.push(Row::exact(&name, ours["VGPRs"], theirs["VGPRs"]));
        instructions.push(Row::exact(kernel, ours["Instructions"], theirs["Instructions"]));
    }
    build_peers(folder, false)?;
    let results = results(&mut Driver::lavapipe()?.command(&bench.program))?;
    let compare = |what: &str, unit, goal, rows| Comparison {
        title: format!("vulkan against GLSL {what}"),
        unit,
        goal,
        rows,
    };
    Ok(vec![
        compare("on lavapipe", "microseconds", "1.15", rows(&results, "device", "c", false)),
        compare(
            "on lavapipe: an empty launch",
            "microseconds",
            "1.1",
            rows(&results, "device", "c", true),
        ),
        compare("by RADV for navi31: vector registers", "registers", "1.15", registers),
        compare("by RADV for navi31: all the code", "instructions", "1.15", instructions),
    ])
}
