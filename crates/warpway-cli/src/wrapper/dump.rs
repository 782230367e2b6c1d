//! A program's files in the folder that `WARPWAY_DUMP` names, which many programs may share.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use warpway_compiler::RustKernel;

use super::compilation::Compilation;
use crate::failure::{Failure, Result};

pub(super) struct Dump {
    folder: PathBuf,
    /// Starts each file's name. It is the same whatever the profile, features and targets.
    prefix: String,
    /// Cargo builds the program again if this goes missing, with the folder or to another profile.
    pub(super) witness: PathBuf,
}

impl Dump {
    /// Removes what earlier builds of the program have left in `folder`.
    pub(super) fn start(folder: &Path, program: &Compilation) -> Result<Dump> {
        // A crate's name does not tell a program from its own tests, or from another package's.
        let mut hasher = DefaultHasher::new();
        (&program.package, program.source(), program.invocation.last("--test")).hash(&mut hasher);
        let prefix = format!("{}-{:08x}.", program.name(), hasher.finish() as u32);

        let clear = || -> std::io::Result<()> {
            fs::create_dir_all(folder)?;
            for entry in fs::read_dir(folder)? {
                let name = entry?.file_name();
                if name.to_string_lossy().trim_start_matches('.').starts_with(&prefix) {
                    fs::remove_file(folder.join(name))?;
                }
            }
            Ok(())
        };
        clear().map_err(|error| Failure::io("write to WARPWAY_DUMP,", folder, error))?;
        let mut hasher = DefaultHasher::new();
        program.dep_info().hash(&mut hasher);
        let witness = folder.join(format!(".{prefix}{:08x}", hasher.finish() as u32));
        crate::dep_info::write_witness(&witness, &[])?;
        Ok(Dump { folder: folder.into(), prefix, witness })
    }

    pub(super) fn of(&self, kernel: &RustKernel) -> PathBuf {
        self.folder.join(format!("{}{}", self.prefix, kernel.symbol()))
    }
}
