//! What is noted of each library, for the programs that depend on it.

use std::fs;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::compilation::{Compilation, FOLDER};
use super::launcher::Launcher;
use crate::failure::{Failure, Result};

const EXTENSION: &str = "json";

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) name: String,
    /// The records of the libraries that it names. The paths start from this record's folder,
    /// because cargo finds a library fresh after its target folder has been moved or copied.
    dependencies: Vec<PathBuf>,
    /// Whether it is the launcher or depends on it, and so can hold kernels.
    pub(super) launches: bool,
    /// If it is one of Warpway's own crates.
    pub(super) launcher: Option<Launcher>,
}

impl Record {
    pub(super) fn capture(compilation: &Compilation) -> Record {
        let (mut dependencies, mut launches) = (Vec::new(), compilation.is_library_of("warpway"));
        for library in compilation.externs() {
            let name = library.file_name().unwrap_or_default();
            let path = library.with_file_name(FOLDER).join(name).with_extension(EXTENSION);
            launches |= match Record::read(&path) {
                Some(dependency) => dependency.launches,
                // A procedural macro has no record, and none of its code is in the program.
                None if library
                    .extension()
                    .is_some_and(|extension| extension == std::env::consts::DLL_EXTENSION) =>
                {
                    continue;
                }
                None => name.as_encoded_bytes().starts_with(b"libwarpway-"),
            };
            dependencies.push(relative(&path, &compilation.folder.join(FOLDER)));
        }
        let (name, launcher) = (compilation.name().into(), Launcher::of(compilation));
        Record { name, dependencies, launches, launcher }
    }

    pub(super) fn path_of(compilation: &Compilation) -> PathBuf {
        compilation.kept(EXTENSION)
    }

    pub(super) fn read(path: &Path) -> Option<Record> {
        serde_json::from_slice(&fs::read(path).ok()?).ok()
    }

    pub(super) fn save(&self, compilation: &Compilation) -> Result<()> {
        let path = Record::path_of(compilation);
        let write = || {
            fs::create_dir_all(compilation.folder.join(FOLDER))?;
            fs::write(&path, serde_json::to_vec(self)?)
        };
        write().map_err(|error| Failure::io("write", &path, error))
    }

    /// Where the records of its dependencies are, if this one is at `path`.
    pub(super) fn dependencies(&self, path: &Path) -> Vec<PathBuf> {
        let follow = |dependency: &PathBuf| {
            let mut found = path.parent().unwrap_or(path).to_owned();
            for step in dependency.components() {
                match step {
                    Component::ParentDir => drop(found.pop()),
                    _ => found.push(step),
                }
            }
            found
        };
        self.dependencies.iter().map(follow).collect()
    }
}

/// The way from `folder` to `path`, which are both absolute.
fn relative(path: &Path, folder: &Path) -> PathBuf {
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(path.components().skip(shared)).collect()
}

#[test]
fn a_dependency_is_found_after_the_target_folder_has_moved() {
    let dependency = relative("/old/build/a/warpway/a.json".as_ref(), "/old/deps/warpway".as_ref());
    let record = Record {
        name: "b".into(),
        dependencies: vec![dependency],
        launches: false,
        launcher: None,
    };
    let found = record.dependencies("/new/place/deps/warpway/b.json".as_ref());
    assert_eq!(found, [Path::new("/new/place/build/a/warpway/a.json")]);
}
