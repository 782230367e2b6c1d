//! Keeps rustc's incremental cache and the crate's bitcode in step.
//!
//! Rustc makes no bitcode for a unit whose object it takes from its cache, so the bitcode that was
//! kept must be from the very session that it resumes. That session's name is noted. If another is
//! the newest, as after a build that was killed at the wrong moment, the cache is emptied.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::compilation::Compilation;
use super::{entries, remove_folder, units};
use crate::failure::{Failure, Result};

pub(super) struct Incremental {
    /// A cache for this crate alone, within cargo's.
    cache: PathBuf,
    /// Holds what [`Incremental::session`] gave when the units were kept. [`units::keep`] removes it.
    note: PathBuf,
    /// Tells apart the builds of a crate whose file has no hash in its name, such as a `cdylib`.
    metadata: String,
    resumed: Option<String>,
}

impl Incremental {
    /// Readies the cache and names it to `rustc`, if the compilation is incremental.
    pub(super) fn start(compilation: &Compilation, rustc: &mut Command) -> Result<Option<Self>> {
        let invocation = &compilation.invocation;
        let Some(shared) = invocation.last("-Cincremental") else { return Ok(None) };
        let mut incremental = Incremental {
            cache: Path::new(shared).join(compilation.stem() + "-warpway"),
            note: compilation.kept(units::EXTENSION).join("session"),
            metadata: invocation.all("-Cmetadata").collect(),
            resumed: None,
        };
        // Fat LTO leaves one object, so nothing would tell which units were used again.
        let is_fat = matches!(invocation.last("-Clto"), Some("fat" | "y" | "yes" | "on" | "true"));
        let noted = fs::read_to_string(&incremental.note).ok();
        incremental.resumed =
            incremental.session().filter(|it| !is_fat && Some(it) == noted.as_ref());
        if incremental.resumed.is_none() {
            remove_folder(&incremental.cache)?;
            units::forget(compilation)?;
        }
        rustc.arg(format!("-Cincremental={}", incremental.cache.display()));
        Ok(Some(incremental))
    }

    /// Notes that the units are those of the session that has just ended, if rustc could save it.
    pub(super) fn note_session(self) -> Result<()> {
        let session = self.session().filter(|it| Some(it) != self.resumed.as_ref());
        let Some(session) = session.filter(|_| self.note.parent().is_some_and(Path::is_dir)) else {
            return Ok(());
        };
        fs::write(&self.note, session).map_err(|error| Failure::io("write", &self.note, error))
    }

    /// The newest session that rustc has finished. Each is a folder whose name starts with its time.
    fn session(&self) -> Option<String> {
        let all = entries(&self.cache).flat_map(|of_crate| entries(&of_crate.path()));
        let names = all.filter(|it| it.path().is_dir()).flat_map(|it| it.file_name().into_string());
        let newest = names.filter(|name| !name.ends_with("-working")).max()?;
        Some(format!("{newest} {}", self.metadata))
    }
}
