//! The table that `--timings` shows.

use std::fmt::Write;
use std::time::Duration;

use warpway_compiler::{Compiled, Stage};

/// For each kernel a line, then a line a target, with milliseconds by stage.
pub(crate) fn show(kernels: &[(&str, &Compiled)]) {
    let heads = Stage::ALL.map(|stage| format!("{:>10}", stage.to_string())).concat();
    let mut text = format!("{:<22}{heads}\n", "milliseconds");
    for (name, Compiled { timings, .. }) in kernels {
        let total: Duration = timings.iter().map(|(.., time)| *time).sum();
        let cached = if timings.len() == 1 { ", from the cache" } else { "" };
        let _ = writeln!(text, "{name}: {:.1} in all{cached}", total.as_secs_f64() * 1e3);
        for row in timings.chunk_by(|a, b| a.1 == b.1) {
            let cell = |stage| match row.iter().find(|(done, ..)| *done == stage) {
                Some((.., time)) => format!("{:>10.1}", time.as_secs_f64() * 1e3),
                None => " ".repeat(10),
            };
            let target = if row[0].1.is_empty() { "all targets" } else { &row[0].1 };
            let _ = writeln!(text, "  {target:<20}{}", Stage::ALL.map(cell).concat().trim_end());
        }
    }
    let _ = std::io::Write::write_all(&mut std::io::stderr(), text.as_bytes());
}
