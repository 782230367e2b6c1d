//! Compiles a program's kernels, from the bitcode of its crates.

use std::path::PathBuf;

use warpway_compiler::{Job, Program, RustKernel, Source};

use super::compilation::Compilation;
use super::parts::compile_all;
use super::settings::Settings;
use crate::catalog::{self, Catalog};
use crate::environment::variable;
use crate::failure::{Failure, Result};
use crate::progress::Progress;
use crate::report::{Origin, warn};

/// Returns the images, one after the other.
pub(super) fn compile(
    root: &Compilation,
    crates: Vec<(PathBuf, bool)>,
    settings: &Settings,
) -> Result<Vec<u8>> {
    let (program, progress) =
        (Program { crates, output: root.kept("kernels.bc") }, Progress::under_cargo());
    let toolchain = root.toolchain()?;
    let mut first = crate::worker::new(&toolchain)?;
    progress.say(format!("finding the kernels of {}", root.name()));
    let mut kernels = first.gather(&program)?;
    kernels.retain(|kernel| !kernel.targets(&settings.targets).is_empty());
    let catalog = Catalog {
        warpway_program: root.name().into(),
        rustc: root.invocation.rustc.clone(),
        host: toolchain.target().into(),
        targets: settings.targets.clone(),
        kernels,
    };
    let (kernels, catalog_path) = (&catalog.kernels, root.kept(catalog::EXTENSION));
    catalog.write(&catalog_path)?;

    let job = |kernel: &RustKernel| {
        let mut job = Job::new(Source::Rust(kernel.clone()), kernel.targets(&settings.targets));
        job.dump = settings.dump.as_ref().map(|dump| dump.of(kernel));
        job
    };
    let jobs: Vec<_> = kernels.iter().map(job).collect();
    let results = compile_all(&jobs, (first, &toolchain), |worker, number, job| {
        let kernel = &kernels[number];
        progress.say(format!("compiling kernel {}/{}: {}", number + 1, jobs.len(), kernel.name()));
        worker.compile(job).map_err(|error| {
            let arguments = [catalog_path.as_ref(), "--kernel".as_ref(), kernel.symbol().as_ref()];
            let listed = Some((catalog_path.clone(), kernel.symbol().into()));
            Failure::from(error).of(&Origin::new(kernel.name(), listed, &arguments))
        })
    });
    drop(progress);
    let (mut done, mut failures) = (Vec::new(), Vec::new());
    for (kernel, result) in kernels.iter().zip(&results) {
        match result {
            Ok(compiled) => done.push((kernel.name(), compiled)),
            Err(failure) => failures.push(failure.clone()),
        }
    }
    if let Some(failure) = Failure::join(failures) {
        return Err(failure);
    }
    for (name, compiled) in &done {
        let tell = |it| warn(&format!("{it}\nin the kernel `{name}`"), root.invocation.format());
        compiled.warnings.iter().for_each(tell);
    }
    if variable("WARPWAY_TIMINGS").is_some() {
        crate::timings::show(&done);
    }
    let images: Vec<_> = done.iter().map(|(_, compiled)| &compiled.image[..]).collect();
    Ok(images.concat())
}
