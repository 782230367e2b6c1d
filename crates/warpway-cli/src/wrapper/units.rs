//! Keeps a crate's bitcode: a folder with a file for each codegen unit, as it was before LLVM's
//! first pass. The host's machine code is made from the same units.

use std::collections::HashSet;
use std::fs;

use super::compilation::Compilation;
use super::{entries, remove_folder, temporaries};
use crate::failure::{Failure, Result};

/// The extension of the folder.
pub(super) const EXTENSION: &str = "units";
/// The kind of temporary file that is kept.
pub(super) const UNOPTIMIZED: &str = "no-opt.bc";

/// Takes the units that rustc has just made. Of the earlier ones, only those stay that an
/// incremental compilation has used again, for which it leaves an object and no such bitcode.
pub(super) fn keep(compilation: &Compilation) -> Result<()> {
    let (folder, files) = (compilation.kept(EXTENSION), temporaries::files(compilation));
    let current: HashSet<_> = files.iter().map(|file| format!("{}.bc", file.unit)).collect();
    let replace = || -> std::io::Result<()> {
        for old in
            entries(&folder).filter(|it| !current.contains(&*it.file_name().to_string_lossy()))
        {
            fs::remove_file(old.path())?;
        }
        for file in files.iter().filter(|file| file.kind == UNOPTIMIZED) {
            fs::create_dir_all(&folder)?;
            fs::rename(&file.path, folder.join(format!("{}.bc", file.unit)))?;
        }
        Ok(())
    };
    replace().map_err(|error| Failure::io("write to", &folder, error))?;
    // The lack of the folder tells a program that this crate has no bitcode.
    if entries(&folder).next().is_none() { forget(compilation) } else { Ok(()) }
}

/// Removes the units of earlier compilations.
pub(super) fn forget(compilation: &Compilation) -> Result<()> {
    remove_folder(&compilation.kept(EXTENSION))
}
