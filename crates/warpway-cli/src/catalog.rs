//! The file in which a build lists a program's kernels, so that the explorer can run the same jobs.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use warpway_compiler::RustKernel;

use crate::failure::{Failure, Result};

pub(crate) const EXTENSION: &str = "kernels";

#[derive(Serialize, Deserialize)]
pub(crate) struct Catalog {
    /// The name of the program's crate.
    pub(crate) warpway_program: String,
    pub(crate) rustc: PathBuf,
    /// What the program was built for, as in `--target`.
    pub(crate) host: String,
    pub(crate) targets: Vec<String>,
    pub(crate) kernels: Vec<RustKernel>,
}

impl Catalog {
    /// The catalog at `path`, unless the file is something else.
    pub(crate) fn read(path: &Path) -> Option<Catalog> {
        let file = std::fs::File::open(Some(path).filter(|path| path.is_file())?).ok()?;
        let mut catalog: Catalog = serde_json::from_reader(std::io::BufReader::new(file)).ok()?;
        // The folder may have moved.
        catalog.kernels.iter_mut().for_each(|it| it.move_to(path.with_added_extension("bc")));
        Some(catalog)
    }

    pub(crate) fn write(&self, path: &Path) -> Result<()> {
        let bytes = serde_json::to_vec(self).map_err(|error| Failure::io("write", path, error))?;
        crate::dep_info::write_witness(path, &bytes)
    }
}
