//! Tries a range of seeds on all cores, keeps each failure as a small file, and counts what was tested.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use warpway::Device;

use crate::generate::{THEMES, generate};
use crate::program::{Language, Program};
use crate::trial::{Difference, Laboratory, Subject};
use crate::{Options, Result, compile, print, shrink};

/// From this many programs on, each path that the devices have must be taken.
const ENOUGH: usize = 2 * THEMES.len();
/// A fault often shows in many programs, and shrinking one takes up to minutes.
const MOST_SHRUNK: usize = 3;

#[derive(Default)]
struct Tally {
    programs: usize,
    /// How many programs agreed on each device, took each path, and so on.
    counts: BTreeMap<String, usize>,
    failures: usize,
}

pub fn hunt(options: &Options) -> Result {
    let (subjects, queue, tally) =
        (subjects(options)?, Mutex::new(options.seeds.clone()), Mutex::default());
    let work = || -> Result {
        let mut laboratory = Laboratory::new(options)?;
        let next = || queue.lock().expect("no thread panics").next();
        std::iter::from_fn(next).try_for_each(|seed| {
            let tried = try_seed(&mut laboratory, seed, &subjects, &tally, options);
            tried.map_err(|error| format!("seed {seed}: {error}").into())
        })
    };
    std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("no thread panics"))
    })?;
    report(
        &tally.into_inner().expect("no thread panics"),
        &subjects,
        options.host.as_deref().is_some_and(|it| it.starts_with("aarch64")),
    )
}

/// `cpu` stands for each instruction set that the processor has.
fn subjects(options: &Options) -> Result<Vec<Subject>> {
    let mut all = Vec::new();
    for device in &options.devices {
        if device != "cpu" {
            let target = warpway::raw::target_of(&Device::open_named(device)?)
                + if options.basic { ":basic" } else { "" };
            all.push(Subject { device: device.clone(), target });
            continue;
        }
        for level in ["cpu:baseline", "cpu:avx2", "cpu:avx512"] {
            match Device::open_named(level) {
                Ok(_) => all.push(Subject { device: level.into(), target: level.into() }),
                Err(lack) => println!("NOT CHECKED: {level}: {lack}"),
            }
        }
    }
    Ok(all)
}

fn try_seed(
    laboratory: &mut Laboratory,
    seed: u64,
    subjects: &[Subject],
    tally: &Mutex<Tally>,
    options: &Options,
) -> Result {
    let ((program, launches), mut subjects) = (generate(seed), subjects.to_vec());
    // The target `cpu` has its own code for SSE2, but also compiles what this processor may lack.
    if seed.is_multiple_of(5) {
        let on_cpu = subjects.iter_mut().filter(|it| it.device.starts_with("cpu:"));
        on_cpu.for_each(|it| it.target = "cpu".into());
    }
    let verdict = laboratory.try_out(&program, &launches, &subjects)?;
    let level = if program.form.level > 0 { "optimised" } else { "unoptimised" };
    let labels: BTreeSet<_> = (verdict.agreed.iter().map(|device| format!("agree on {device}")))
        .chain(verdict.paths.iter().map(|path| format!("take the path: {path}")))
        .chain([format!("are in {:?}, {level}", program.form.language)])
        .chain(
            verdict.has_skipped.then(|| "have a launch with subnormal numbers: NOT CHECKED".into()),
        )
        .chain(verdict.has_faulted.then(|| "fault in some launch".into()))
        .collect();
    let mut counted = tally.lock().expect("no thread panics");
    labels.into_iter().for_each(|label| *counted.counts.entry(label).or_default() += 1);
    counted.programs += 1;
    if counted.programs.is_multiple_of(1000) {
        eprintln!("{} programs, {} failures", counted.programs, counted.failures);
    }
    let Some(difference) = verdict.differences.into_iter().next() else { return Ok(()) };
    counted.failures += 1;
    let is_shrunk = counted.failures <= MOST_SHRUNK;
    drop(counted);
    let (program, difference) = match is_shrunk {
        true => shrink::shrink(laboratory, program, &launches, difference)?,
        false => (program, difference),
    };
    keep(seed, &program, &difference, options)
}

fn keep(seed: u64, program: &Program, difference: &Difference, options: &Options) -> Result {
    let folder = &options.failures;
    let Difference { subject, launch, what } = difference;
    let mut notes = vec![format!("On {}, {what}", subject.device)];
    notes.extend(launch.map(|launch| format!("{launch:?}")));
    notes.extend(
        compile::front_end(program.form, options.host.as_deref())
            .map(|command| format!("Built by: {command:?}")),
    );
    if program.form.forces_paths {
        notes.push(format!("Linked with:\n{}", print::FORCE_PATHS.trim_end()));
    }
    let mark = if program.form.language == Language::Llvm { ";" } else { "//" };
    let notes: String = notes.join("\n").lines().map(|line| format!("{mark} {line}\n")).collect();
    let name =
        format!("{seed}-{}.{}", subject.device.replace(':', "-"), compile::extension(program.form));
    std::fs::create_dir_all(folder)?;
    std::fs::write(folder.join(&name), notes + &print::source(program))?;
    println!("{}: {}", folder.join(name).display(), what.lines().next().unwrap_or_default());
    Ok(())
}

fn report(tally: &Tally, subjects: &[Subject], has_neon: bool) -> Result {
    println!("Of {} programs:", tally.programs);
    tally.counts.iter().for_each(|(label, count)| println!("{count:>8} {label}"));
    let has = |start: &str| subjects.iter().any(|it| it.target.starts_with(start));
    let has_vectors = has("cpu:avx") || has_neon && has("cpu");
    let has_shortcuts = ["ptx", "gcn", "spirv", "vulkan", "emulate"].into_iter().any(has);
    let has_subgroups = ["ptx", "gcn", "metal", "emulate"].into_iter().any(has);
    // Each path, whether a subject has it, and how many programs are sure to hold one that takes it.
    let paths = [
        ("vector code", has_vectors, ENOUGH),
        ("collected counters", has("cpu"), ENOUGH),
        ("shortcut", has_shortcuts, ENOUGH),
        ("bounded dividend", has_shortcuts, 8 * ENOUGH),
        ("shared functions", has("vulkan"), ENOUGH),
        ("flat functions", has("vulkan"), ENOUGH),
        ("vote", true, ENOUGH),
        ("state machine", true, ENOUGH),
        ("agreed rounds", has_vectors, 4 * ENOUGH),
        ("grouped loads", has_vectors, 4 * ENOUGH),
        ("second version", has_vectors, 4 * ENOUGH),
        ("known lanes", has_vectors, 8 * ENOUGH),
        ("light checks", has("ptx") || has("emulate:ptx"), 4 * ENOUGH),
        ("stepped loop", true, 4 * ENOUGH),
        ("subgroup vote", has_subgroups, 4 * ENOUGH),
    ];
    let is_unused = |path| !tally.counts.contains_key(&format!("take the path: {path}"));
    match paths
        .into_iter()
        .find(|&(path, is_there, enough)| is_there && tally.programs >= enough && is_unused(path))
    {
        _ if tally.failures > 0 => Err(format!("{} programs differ", tally.failures).into()),
        Some((path, ..)) => Err(format!("no program took the path: {path}").into()),
        _ => Ok(()),
    }
}
