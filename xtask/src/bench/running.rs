//! The kernels' times. The two OpenCL runtimes cannot share a process, so the program runs once for
//! each, and every ratio is taken within one of those runs.

use std::process::Command;

use serde_json::Value;

use super::{Bench, Comparison, Row};
use crate::Result;
use crate::checkers::{OPENCL_RUNTIMES, opencl_variables};
use crate::project::{output, target};

/// The benchmark of a launch that does nothing.
const EMPTY: &str = "nothing";

pub(super) fn results(command: &mut Command) -> Result<Value> {
    Ok(serde_json::from_str::<Value>(&output(command.arg("--json"))?)?["results"].take())
}

fn compare(title: &str, goal: &'static str, rows: Vec<Row>) -> Comparison {
    Comparison { title: title.into(), unit: "microseconds", goal, rows }
}

/// Of the same rows against several peers, those against the fastest.
fn hardest(all: impl IntoIterator<Item = Vec<Row>>) -> Vec<Row> {
    let harder = |(a, b): (Row, Row)| if a.theirs.0 < b.theirs.0 { a } else { b };
    all.into_iter().reduce(|a, b| a.into_iter().zip(b).map(harder).collect()).unwrap_or_default()
}

pub(super) fn on_cpu(bench: &Bench) -> Result<Vec<Comparison>> {
    let (libraries, mut command) = (super::ispc::build(&bench.dump)?, Command::new(&bench.program));
    command.args(libraries.iter().map(|it| format!("--ispc={}", it.display())));
    let run = results(command.env("WARPWAY_DEVICE", "cpu"))?;
    let widths =
        (0..libraries.len()).map(|number| rows(&run, "cpu", &format!("ispc{number}"), false));
    Ok(vec![
        compare("cpu against ISPC at its fastest width", "1.0, none above 1.3", hardest(widths)),
        compare(
            "cpu against the same closure under rayon",
            "none above 1.1",
            rows(&run, "cpu", "rayon", false),
        ),
        compare("cpu against matrixmultiply", "1.5", rows(&run, "cpu", "matrixmultiply", false)),
        compare("cpu against rayon: an empty launch", "1.1", rows(&run, "cpu", "rayon", true)),
    ])
}

pub(super) fn on_opencl(bench: &Bench) -> Result<Vec<Comparison>> {
    let (mut all, mut of_cpu, mut launches) = (Vec::new(), Vec::new(), Vec::new());
    for runtime in &OPENCL_RUNTIMES {
        let mut command = Command::new(&bench.program);
        command.env("WARPWAY_DEVICE", "opencl").envs(opencl_variables(&runtime.install()?));
        let (run, checked) =
            (results(&mut command)?, results(command.env("WARPWAY_SHORTCUTS", "0"))?);
        let title = format!("spirv against OpenCL C on {}", runtime.name);
        all.push(compare(&title, "1.1, none above 1.5", rows(&run, "device", "c", false)));
        all.push(compare(
            &(title + ", without shortcuts"),
            "none",
            rows(&checked, "device", "c", false),
        ));
        of_cpu.push(rows(&run, "cpu", "c", false));
        launches.extend(
            rows(&run, "device", "c", true)
                .into_iter()
                .map(|row| Row { name: runtime.name.into(), ..row }),
        );
    }
    all.push(compare(
        "cpu against OpenCL C on the faster runtime",
        "1.0, none above 1.5",
        hardest(of_cpu),
    ));
    all.push(compare("an empty launch against the raw driver", "none above 1.1", launches));
    Ok(all)
}

/// The programs of the prelude.
pub(super) fn loops(bench: &Bench) -> Result<Vec<Comparison>> {
    let results =
        results(Command::new(&bench.program).arg("--loops").env("WARPWAY_DEVICE", "cpu"))?;
    let compare = |(device, goal)| Comparison {
        title: format!("the prelude on {device} against rayon"),
        unit: "microseconds",
        goal,
        rows: rows(&results, device, "rayon", false),
    };
    Ok([("cpu", "0.7, none above 1.1"), ("host", "1.15")].map(compare).into())
}

/// The median time of a token of distilgpt2, which is downloaded.
pub(super) fn gpt2(bench: &Bench) -> Result<Vec<Comparison>> {
    let mut cargo = bench.project.warpway("run", "examples/gpt2");
    cargo.env("RUSTFLAGS", "-Ctarget-cpu=native").env("CARGO_TARGET_DIR", target().join("native"));
    cargo.env("WARPWAY_TARGETS", "cpu").env("WARPWAY_DEVICE", "cpu");
    let report = output(cargo.args([
        "--release",
        "--",
        "--check",
        "--temperature=0",
        "--tokens=200",
        "A compiler is",
    ]))?;
    let last = report.rsplit_once("agrees with rayon: ").map_or("", |it| it.1);
    let [ours, theirs] = Vec::from_iter(last.split(' ').filter_map(|it| it.parse().ok()))[..]
    else {
        return Err(format!("gpt2 gave no times:\n{report}").into());
    };
    Ok(vec![Comparison {
        unit: "milliseconds",
        ..compare(
            "a token of distilgpt2 on cpu against rayon",
            "0.9",
            vec![Row::exact("token", ours, theirs)],
        )
    }])
}

pub(super) fn algorithms(bench: &Bench) -> Result<Vec<Comparison>> {
    let run =
        || results(Command::new(&bench.program).arg("--algorithms").env("WARPWAY_DEVICE", "cpu"));
    // On shared cores, a few cases of each run are disturbed throughout. So each takes its middle ratio of three.
    let runs = [run()?, run()?, run()?];
    let [first, second, third] = runs.each_ref().map(|it| rows(it, "cpu", "rayon", false));
    let middle = |((a, b), c)| {
        let mut three: [Row; 3] = [a, b, c];
        three.sort_by(|a, b| a.ratio().total_cmp(&b.ratio()));
        let [_, middle, _] = three;
        middle
    };
    // Memory comes in pages of 2 MiB, so only the larger size shows it.
    let largest =
        runs[0].as_array().into_iter().flatten().filter(|it| it["size"].as_u64() > Some(1 << 20));
    let memory = |it: &Value| {
        Row::exact(
            it["benchmark"].as_str().unwrap_or_default(),
            1.0 + it["copies"].as_f64().unwrap_or(f64::NAN),
            2.0,
        )
    };
    Ok(vec![
        Comparison {
            title: "the algorithms on cpu against rayon".into(),
            unit: "microseconds",
            goal: "0.7, none above 1.1",
            rows: first.into_iter().zip(second).zip(third).map(middle).collect(),
        },
        Comparison {
            title: "their input and temporaries against two copies".into(),
            unit: "copies of the input",
            goal: "none above 1, but for the rounding to pages",
            rows: largest.map(memory).collect(),
        },
    ])
}

pub(super) fn rows(results: &Value, ours: &str, theirs: &str, are_empty: bool) -> Vec<Row> {
    let row = |result: &Value| {
        let time = |side: &str| {
            let [median, spread] = ["median", "spread"]
                .map(|key| result["seconds"][side][key].as_f64().unwrap_or(f64::NAN));
            (median * 1e6, spread)
        };
        let size = result["size"].as_u64().map(|size| format!(" {size}")).unwrap_or_default();
        let name = result["benchmark"].as_str().unwrap_or_default().to_owned() + &size;
        Row { name, ours: time(ours), theirs: time(theirs) }
    };
    results
        .as_array()
        .into_iter()
        .flatten()
        .filter(|it| (it["benchmark"] == EMPTY) == are_empty && it["seconds"][theirs].is_object())
        .map(row)
        .collect()
}
