//! The crates of a program, as their records link them.

use std::collections::HashSet;
use std::path::PathBuf;

use super::compilation::Compilation;
use super::record::Record;
use super::units;
use crate::failure::{Failure, Result};

/// The folder of each crate's bitcode, and whether the crate can launch. The program's own, whose
/// record is `root`, comes first. Fails unless this compiler can use every library.
pub(super) fn crates_of(program: &Compilation, root: &Record) -> Result<Vec<(PathBuf, bool)>> {
    let mut crates = vec![(program.kept(units::EXTENSION), true)];
    let (mut pending, mut seen) = (root.dependencies(&Record::path_of(program)), HashSet::new());
    while let Some(path) = pending.pop() {
        if !seen.insert(path.clone()) {
            continue;
        }
        let Some(record) = Record::read(&path) else {
            return Err(Failure::refused(format!(
                "a library of `{}` was compiled without Warpway, or {} is lost; run `cargo clean`",
                program.name(),
                path.display()
            )));
        };
        record.launcher.iter().try_for_each(|launcher| launcher.check())?;
        let folder = path.with_extension(units::EXTENSION);
        if !folder.is_dir() {
            return Err(Failure::refused(format!(
                "the compilation of `{}` has left no bitcode in {}, so kernels cannot use it\n\
                 another rustc wrapper causes this if it does not run the compiler that it is \
                 given, as in a distributed build; run `cargo clean`, and build without that wrapper",
                record.name,
                folder.display()
            )));
        }
        crates.push((folder, record.launches));
        pending.extend(record.dependencies(&path));
    }
    Ok(crates)
}

/// The rlib of the crate `warpway`, unless a record on the way to it is lost, or it is the program.
pub(super) fn launcher_of(program: &Compilation, root: &Record) -> Option<PathBuf> {
    let mut paths = root.dependencies(&Record::path_of(program));
    loop {
        let read = |path: PathBuf| Some((Record::read(&path).filter(|it| it.launches)?, path));
        let (record, path) = paths.into_iter().find_map(read)?;
        if record.launcher.is_some() {
            let folder = path.parent()?.parent()?;
            return Some(folder.join(path.file_name()?).with_extension("rlib"));
        }
        paths = record.dependencies(&path);
    }
}
