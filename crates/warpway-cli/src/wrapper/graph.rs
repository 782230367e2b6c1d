//! The crates of a program, as their records link them.

use std::collections::HashMap;
use std::path::PathBuf;

use super::record::Record;
use crate::failure::{Failure, Result};

/// A program's crates, each after those that it depends on.
pub(super) struct Graph {
    pub(super) crates: Vec<Crate>,
    workspace: Option<PathBuf>,
}

pub(super) struct Crate {
    pub(super) record: Record,
    pub(super) dependencies: Vec<usize>,
    /// Whether it is the launcher or depends on it, and so can hold kernels.
    pub(super) launches: bool,
}

impl Graph {
    /// The graph of the program that `root` compiles, if that can hold kernels.
    pub(super) fn of_launching(root: Record) -> Result<Option<Graph>> {
        let workspace = root.workspace().map(PathBuf::from);
        let (mut graph, mut unknown) = (Graph { crates: Vec::new(), workspace }, Vec::new());
        let root = graph.add(root, &mut HashMap::new(), &mut unknown);
        let is_launcher = |path: &PathBuf| {
            path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"libwarpway-"))
        };
        match unknown.first() {
            Some(library) if graph.crates[root].launches || unknown.iter().any(is_launcher) => {
                Err(Failure::refused(format!(
                    "there is no record of how {} was compiled, so it cannot be compiled for a device; run `cargo clean`",
                    library.display()
                )))
            }
            _ => Ok(graph.crates[root].launches.then_some(graph)),
        }
    }

    fn add(
        &mut self,
        record: Record,
        known: &mut HashMap<PathBuf, usize>,
        unknown: &mut Vec<PathBuf>,
    ) -> usize {
        let mut dependencies = Vec::new();
        for library in record.externs() {
            let path = Record::path_for(&library).unwrap_or_default();
            if let Some(&index) = known.get(&path) {
                dependencies.push(index);
            } else if let Some(record) = Record::of(&library) {
                let record = record.follow(&library, self.workspace.as_deref());
                let index = self.add(record, known, unknown);
                known.insert(path, index);
                dependencies.push(index);
            } else if library.extension().is_none_or(|extension| extension != "so") {
                // A procedural macro has no record, and serves both builds.
                unknown.push(library);
            }
        }
        let is_launcher = record.package() == "warpway" && record.invocation.is_library();
        let launches = is_launcher || dependencies.iter().any(|&index| self.crates[index].launches);
        self.crates.push(Crate { record, dependencies, launches });
        self.crates.len() - 1
    }

    pub(super) fn root(&self) -> &Record {
        &self.crates[self.crates.len() - 1].record
    }
}
