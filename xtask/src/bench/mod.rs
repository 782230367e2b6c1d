//! `cargo xtask bench`: every speed goal, as a ratio within one run. `docs/performance.md` has the
//! methods. A goal that is missed is shown, and is no failure.

mod builds;
mod code;
mod compiling;
pub(crate) mod counts;
mod ispc;
mod running;
mod sass;
mod vulkan;

use std::path::PathBuf;

use serde_json::json;

use crate::Result;
use crate::checkers::Checker;
use crate::project::{Project, executables, target};

pub(crate) const CUDA: Checker =
    Checker { name: "cuda-peers", packages: &["cuda-nvrtc=13.2", "cuda-nvdisasm=13.2"] };

type Part = fn(&Bench) -> Result<Vec<Comparison>>;

const PARTS: [(&str, Part); 11] = [
    ("cpu", running::on_cpu),
    ("opencl", running::on_opencl),
    ("loops", running::loops),
    ("algorithms", running::algorithms),
    ("gpt2", running::gpt2),
    ("counts", counts::compare),
    ("code", code::run),
    ("vulkan", vulkan::run),
    ("compile", compiling::against_nvrtc),
    ("scale", compiling::scale),
    ("build", builds::run),
];

/// What the parts share.
struct Bench {
    project: Project,
    /// The program of the package `benches`, and the folder with every stage of its kernels.
    program: PathBuf,
    dump: PathBuf,
}

/// Ours against a peer, in some rows.
struct Comparison {
    title: String,
    unit: &'static str,
    goal: &'static str,
    rows: Vec<Row>,
}

struct Row {
    name: String,
    /// Each a figure and its spread, as a part of it.
    ours: (f64, f64),
    theirs: (f64, f64),
}

impl Row {
    fn exact(name: &str, ours: f64, theirs: f64) -> Row {
        Row { name: name.into(), ours: (ours, 0.0), theirs: (theirs, 0.0) }
    }

    fn ratio(&self) -> f64 {
        self.ours.0 / self.theirs.0
    }
}

impl Comparison {
    fn mean(&self) -> f64 {
        (self.rows.iter().map(|row| row.ratio().ln()).sum::<f64>() / self.rows.len() as f64).exp()
    }

    fn worst(&self) -> f64 {
        self.rows.iter().map(Row::ratio).fold(0.0, f64::max)
    }
}

/// The median of some figures, and the distance between their quartiles as a part of it.
fn summary(mut figures: Vec<f64>) -> (f64, f64) {
    figures.sort_by(f64::total_cmp);
    let [low, median, high] = [1, 2, 3].map(|quarter| figures[quarter * figures.len() / 4]);
    (median, (high - low) / median)
}

pub(crate) fn run(arguments: &[String]) -> Result {
    let (flags, names): (Vec<_>, Vec<_>) = arguments.iter().partition(|it| *it == "--json");
    if let Some(unknown) = names.iter().find(|name| PARTS.iter().all(|(known, _)| known != **name))
    {
        return Err(format!(
            "there is no part `{unknown}`; try {}",
            PARTS.map(|(name, _)| name).join(", ")
        )
        .into());
    }
    let times_compiler = names.is_empty()
        || names.iter().any(|it| ["compile", "scale", "build"].contains(&it.as_str()));
    let (project, dump) = (
        Project::build_in(if times_compiler { "release" } else { "dev" })?,
        target().join("dump/benches"),
    );
    // The host's side of each comparison gets every instruction of this machine.
    let mut cargo = project.warpway("build", ".");
    cargo.env("RUSTFLAGS", "-Ctarget-cpu=native").env("CARGO_TARGET_DIR", target().join("native"));
    cargo
        .env("WARPWAY_TARGETS", "cpu,spirv,vulkan,ptx:sm_90,gcn:gfx942,emulate:ptx")
        .env("WARPWAY_DUMP", &dump);
    let needs_program = names.is_empty()
        || names.iter().any(|it| !["gpt2", "scale", "build"].contains(&it.as_str()));
    std::fs::create_dir_all(&dump)?;
    let program = match needs_program {
        true => executables(cargo.args(["--release", "--package=benches"]))?.remove("benches"),
        false => Some(PathBuf::new()),
    };
    let bench = Bench { project, program: program.ok_or("cargo built no benchmarks")?, dump };

    let mut all = Vec::new();
    for (name, part) in
        PARTS.iter().filter(|(name, _)| names.is_empty() || names.iter().any(|it| it == name))
    {
        eprintln!("measuring `{name}`");
        all.extend(part(&bench)?);
    }
    if flags.is_empty() {
        print_table(&all)
    } else {
        print_json(&all)
    }
    Ok(())
}

fn print_table(all: &[Comparison]) {
    let cell = |(figure, spread): (f64, f64)| {
        let spread = if spread > 0.0 { format!("±{:.0}%", spread * 50.0) } else { String::new() };
        format!("{figure:>12.1} {spread:<5}")
    };
    for Comparison { title, unit, rows, .. } in all {
        println!("{title}, in {unit}");
        rows.iter().for_each(|row| {
            println!("  {:<48}{}{}{:>7.2}", row.name, cell(row.ours), cell(row.theirs), row.ratio())
        });
    }
    println!("\n{:<64}{:>7}{:>7}  goal", "geometric means", "mean", "worst");
    all.iter().for_each(|it| {
        println!("{:<64}{:>7.2}{:>7.2}  {}", it.title, it.mean(), it.worst(), it.goal)
    });
}

fn print_json(all: &[Comparison]) {
    let side = |(median, spread): (f64, f64)| json!({"median": median, "spread": spread});
    let row = |row: &Row| json!({"name": row.name, "ours": side(row.ours), "theirs": side(row.theirs), "ratio": row.ratio()});
    let whole = |it: &Comparison| {
        let rows: Vec<_> = it.rows.iter().map(row).collect();
        json!({"title": it.title, "unit": it.unit, "goal": it.goal, "mean": it.mean(), "worst": it.worst(), "rows": rows})
    };
    println!("{:#}", serde_json::Value::from_iter(all.iter().map(whole)));
}
