//! Finds the files that `-Csave-temps` leaves beside a crate's outputs, and clears them away.

use std::fs::{self, File};
use std::path::PathBuf;

use super::compilation::{Compilation, FOLDER};
use super::entries;

/// A file called `STEM.UNIT.rcgu.KIND`. An incremental compilation puts a random word after `UNIT`.
pub(super) struct Temporary {
    pub(super) path: PathBuf,
    pub(super) unit: String,
    pub(super) kind: String,
}

/// The objects and the bitcode that rustc has left for this crate.
pub(super) fn files(compilation: &Compilation) -> Vec<Temporary> {
    let prefix = compilation.stem() + ".";
    let is_incremental = compilation.invocation.last("-Cincremental").is_some();
    let read = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let (unit, kind) = name.strip_prefix(&prefix)?.rsplit_once(".rcgu.")?;
        let unit = unit.rsplit_once('.').filter(|_| is_incremental).map_or(unit, |(unit, _)| unit);
        // With `-Csplit-debuginfo`, other files of such names are outputs.
        let is_temporary = kind == "o" || kind.ends_with("bc");
        is_temporary.then(|| Temporary { path: entry.path(), unit: unit.into(), kind: kind.into() })
    };
    entries(&compilation.folder).filter_map(read).collect()
}

pub(super) fn remove_files(compilation: &Compilation) {
    files(compilation).into_iter().for_each(|file| drop(fs::remove_file(file.path)));
}

/// Lives while rustc runs, and then removes what that has left.
///
/// Rustc also leaves folders, whose random names do not say whose they are. So every compilation
/// shares a lock on its output folder, and one that ends while no other runs there removes them all.
pub(super) struct Temporaries<'a> {
    compilation: &'a Compilation,
    lock: Option<File>,
}

impl<'a> Temporaries<'a> {
    pub(super) fn of(compilation: &'a Compilation) -> Temporaries<'a> {
        let lock = File::open(&compilation.folder).ok().filter(|it| it.lock_shared().is_ok());
        Temporaries { compilation, lock }
    }
}

impl Drop for Temporaries<'_> {
    fn drop(&mut self) {
        // The user may have asked for these files too.
        if self.compilation.invocation.last("-Csave-temps").is_some() {
            return;
        }
        remove_files(self.compilation);
        let (folder, is_alone) =
            (&self.compilation.folder, |it: &File| it.unlock().is_ok() && it.try_lock().is_ok());
        if !folder.join(FOLDER).is_dir() || !self.lock.as_ref().is_some_and(is_alone) {
            return;
        }
        for entry in entries(folder) {
            let name = entry.file_name().into_string().unwrap_or_default();
            let random = name.strip_prefix("rustc").or(name.strip_prefix("rmeta"));
            if random
                .is_some_and(|it| it.len() == 6 && it.bytes().all(|it| it.is_ascii_alphanumeric()))
            {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }
}
