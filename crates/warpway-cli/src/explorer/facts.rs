//! What a kernel costs on a target, and where it can still fault.

use std::path::Path;
use std::process::Command;

use warpway_compiler::Stage;
use warpway_image::{Code, Report, Site};

use super::pane::read_source;
use super::track::Track;

pub(super) fn of(track: &Track) -> Vec<String> {
    let build = match &track.outcome {
        Ok(build) => build,
        Err(_) => {
            let reasons = track.verdict().err().map(|failure| failure.to_string());
            return reasons.unwrap_or_default().trim_end().lines().map(String::from).collect();
        }
    };
    let recursion = if build.needs.recursion { ", and more when it recurses" } else { "" };
    let mut lines = vec![
        format!("target: {}", track.name()),
        format!("stack: at most {} bytes{recursion}", build.needs.stack),
        format!("shared: {} bytes", build.needs.shared),
        format!("registers: {}", registers(track, &build.code).unwrap_or_else(|why| why.into())),
    ];
    lines.extend(
        matches!(build.code, Code::Cpu(..)).then(|| format!("vectors: {}", vectors(track))),
    );
    lines.push(format!("fault checks: {}", build.sites.len()));
    let mut checks: Vec<_> = build.sites.iter().map(describe).collect();
    checks.sort();
    lines.extend(checks.chunk_by(String::eq).map(|same| match same.len() {
        1 => same[0].clone(),
        count => format!("{}  ({count} checks)", same[0]),
    }));
    lines
}

/// The compiler leaves this as a flag of the module.
fn vectors(track: &Track) -> String {
    let text =
        track.find(Some(Stage::Optimized)).map(|step| track.steps[step].text()).unwrap_or_default();
    let line =
        text.rsplit_once("!\"warpway vectors: ").and_then(|(_, rest)| rest.split('"').next());
    line.unwrap_or(
        "one item at a time, because on x86-64 only `cpu:avx2` and `cpu:avx512` get vector code",
    )
    .into()
}

fn describe(site: &Site) -> String {
    let source = site.location.as_ref().and_then(|location| source_at(location));
    let what = match &site.report {
        Report::Text(text) => source.unwrap_or(text.clone()),
        _ => source.unwrap_or("a panic".into()),
    };
    format!("  {}  {what}", site.location.as_deref().unwrap_or("(no line)"))
}

fn source_at(location: &str) -> Option<String> {
    let mut parts = location.rsplitn(3, ':').skip(1);
    let (line, file) = (parts.next()?.parse::<usize>().ok()?, parts.next()?);
    Some(read_source(Path::new(file))?.get(line.checked_sub(1)?)?.trim().into())
}

fn registers(track: &Track, code: &Code) -> Result<String, &'static str> {
    const UNKNOWN: &str = "not known for this target";
    let assembly = &track.steps[track.find(Some(Stage::Asm)).ok_or(UNKNOWN)?];
    if let Code::Ptx(capability, ..) = code {
        // From version 13 on, `ptxas` has no older GPU.
        let capability = capability.max(&75);
        let answer = Command::new("ptxas")
            .args(["--verbose", "--output-file=/dev/null", &format!("--gpu-name=sm_{capability}")])
            .arg(&assembly.path)
            .output()
            .map_err(|_| "put NVIDIA's `ptxas` on the path to count them")?;
        let log = String::from_utf8_lossy(&answer.stderr);
        let used = log.split_once("Used ").and_then(|(_, rest)| rest.split(' ').next());
        return used.map(|count| format!("{count}, says ptxas")).ok_or("`ptxas` does not say");
    }
    let text = assembly.text();
    let count = |key| text.split_once(key)?.1.split_whitespace().next();
    let (vector, scalar) = count(".vgpr_count:").zip(count(".sgpr_count:")).ok_or(UNKNOWN)?;
    Ok(format!("{vector} vector and {scalar} scalar"))
}
