//! The kernels' times. The two OpenCL runtimes cannot share a process, so the program runs once for
//! each, and every ratio is taken within one of those runs.

use std::process::Command;

use serde_json::Value;

use super::{Bench, Comparison, Row};
use crate::Result;
use crate::checkers::{OPENCL_RUNTIMES, opencl_variables};
use crate::project::output;

/// The benchmark of a launch that does nothing.
const EMPTY: &str = "nothing";

pub(super) fn run(bench: &Bench) -> Result<Vec<Comparison>> {
    let mut runs = Vec::new();
    for runtime in &OPENCL_RUNTIMES {
        let mut command = Command::new(&bench.program);
        command
            .arg("--json")
            .env("WARPWAY_DEVICE", "opencl")
            .envs(opencl_variables(&runtime.install()?));
        runs.push(serde_json::from_str::<Value>(&output(&mut command)?)?["results"].take());
    }
    let compare =
        |title: String, goal, rows| Comparison { title, unit: "microseconds", goal, rows };
    let [on_pocl, on_intel] = [0, 1].map(|at| rows(&runs[at], "cpu", "c", false));
    let harder =
        on_pocl.into_iter().zip(on_intel).map(|(a, b)| if a.theirs.0 < b.theirs.0 { a } else { b });
    let mut all = vec![
        compare(
            "cpu against rayon".into(),
            "0.5, none above 1.1",
            rows(&runs[1], "cpu", "rayon", false),
        ),
        compare(
            "cpu against OpenCL C on the faster runtime".into(),
            "1.0, none above 1.5",
            harder.collect(),
        ),
    ];
    let mut launches = rows(&runs[1], "cpu", "rayon", true);
    launches[0].name = "cpu against rayon".into();
    for (run, runtime) in runs.iter().zip(&OPENCL_RUNTIMES) {
        all.push(compare(
            format!("spirv against OpenCL C on {}", runtime.name),
            "1.1",
            rows(run, "device", "c", false),
        ));
        launches.extend(
            rows(run, "device", "c", true)
                .into_iter()
                .map(|row| Row { name: runtime.name.into(), ..row }),
        );
    }
    all.push(compare("an empty launch against the raw driver".into(), "none above 1.1", launches));
    Ok(all)
}

/// The programs of the prelude.
pub(super) fn loops(bench: &Bench) -> Result<Vec<Comparison>> {
    let mut command = Command::new(&bench.program);
    let report = output(command.args(["--loops", "--json"]).env("WARPWAY_DEVICE", "cpu"))?;
    let results = serde_json::from_str::<Value>(&report)?["results"].take();
    let compare = |(device, goal)| Comparison {
        title: format!("the prelude on {device} against rayon"),
        unit: "microseconds",
        goal,
        rows: rows(&results, device, "rayon", false),
    };
    Ok([("cpu", "0.7, none above 1.15"), ("host", "1.15")].map(compare).into())
}

pub(super) fn algorithms(bench: &Bench) -> Result<Vec<Comparison>> {
    let run = || -> Result<Value> {
        let mut command = Command::new(&bench.program);
        let report = output(command.args(["--algorithms", "--json"]).env("WARPWAY_DEVICE", "cpu"))?;
        Ok(serde_json::from_str::<Value>(&report)?["results"].take())
    };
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
        .filter(|it| (it["benchmark"] == EMPTY) == are_empty)
        .map(row)
        .collect()
}
