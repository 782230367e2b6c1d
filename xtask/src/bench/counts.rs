//! What the benchmarks' program counts of the algorithms without a GPU. Counts do not vary, so a suite holds them to
//! their goals too.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::{Bench, Comparison, Row};
use crate::Result;
use crate::project::{output, root, run, target};

/// A name, a count, and the most that it should be.
pub(crate) type Count = (String, f64, Option<f64>);

/// The sectors on `emulate:ptx`, and the calls of the mock of CUDA.
pub(crate) fn measure(program: &Path) -> Result<[Vec<Count>; 2]> {
    let mocks = target().join("mocks");
    std::fs::create_dir_all(&mocks)?;
    let source = root().join("crates/warpway-cli/tests/gpu/mock.c");
    run(Command::new("cc")
        .args(["-shared", "-fPIC", "-o"])
        .arg(mocks.join("libcuda.so.1"))
        .arg(source))?;
    let count = |flag| {
        let mut command = Command::new(program);
        command
            .arg(flag)
            .env("LD_LIBRARY_PATH", &mocks)
            .env("MOCK_PROGRAM", "1")
            .env("MOCK_SM", "90");
        let row = |it: &Value| {
            Some((it["benchmark"].as_str()?.to_owned(), it["count"].as_f64()?, it["goal"].as_f64()))
        };
        let rows: Vec<Value> = serde_json::from_str(&output(&mut command)?)?;
        Result::Ok(rows.iter().map(row).collect::<Option<_>>().ok_or("a row is incomplete")?)
    };
    Ok([count("--sectors")?, count("--calls")?])
}

pub(super) fn compare(bench: &Bench) -> Result<Vec<Comparison>> {
    let [sectors, calls] = measure(&bench.program)?;
    let sectors =
        sectors.into_iter().filter_map(|(name, count, goal)| Some(Row::exact(&name, count, goal?)));
    // A goal of none would have no ratio.
    let calls = calls
        .into_iter()
        .filter_map(|(name, count, goal)| Some(Row::exact(&name, count + 1.0, goal? + 1.0)));
    let compare = |title: &str, unit, rows| Comparison {
        title: title.into(),
        unit,
        goal: "none above 1",
        rows,
    };
    Ok(vec![
        compare(
            "sectors on emulate:ptx against their goals",
            "multiples of the bytes needed",
            sectors.collect(),
        ),
        compare("calls of the CUDA driver against their goals", "calls plus one", calls.collect()),
    ])
}
