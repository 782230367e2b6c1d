//! Places in the source, and the chains of calls between them.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::ir;

/// In the paths of the standard libraries of Rust, C++, clang, Julia and Zig.
const LIBRARIES: [&str; 6] = [
    "/rust/deps/",
    "/rustlib/src/rust/",
    "/include/c++/",
    "/lib/clang/",
    "/share/julia/",
    "/lib/zig/",
];

/// A function, and a place within it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Frame {
    /// The function's path, without generic arguments.
    pub function: String,
    /// The place, if the input has line tables.
    pub location: Option<Location>,
}

/// A position in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    /// The file, as its compiler was given it.
    pub file: String,
    /// The folder that `file` is relative to.
    pub directory: String,
    /// From 1; 0 if unknown.
    pub line: u32,
    /// From 1; 0 if unknown.
    pub column: u32,
}

/// Whose a source file is, from the nearest to the user to the farthest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    /// A package on the user's disk.
    User,
    /// A package from a registry or a git repository.
    Dependency,
    /// The language's standard library.
    Std,
    /// The launcher and the device API.
    Warpway,
}

impl From<warpway_llvm::Frame> for Frame {
    fn from(frame: warpway_llvm::Frame) -> Frame {
        let location =
            frame.location.map(|warpway_llvm::Location { file, directory, line, column }| {
                Location { file, directory, line, column }
            });
        Frame { function: function_name(&frame.function), location }
    }
}

impl Frame {
    /// Whether it is in the user's code, or in a crate of their choice.
    pub(crate) fn is_theirs(&self) -> bool {
        self.owner().is_some_and(|owner| owner < Owner::Std)
    }

    pub(crate) fn owner(&self) -> Option<Owner> {
        self.location.as_ref().map(Location::owner)
    }
}

/// A symbol as people write it: demangled, and without generic arguments.
pub fn function_name(symbol: &str) -> String {
    // Julia ends the name of an inlined function with a semicolon.
    let path = ir::demangle(symbol.trim_end_matches(';')).replace("->", "\u{2192}");
    let (mut name, mut hidden) = (String::new(), 0);
    for letter in path.chars() {
        match letter {
            '<' if hidden > 0
                || name.ends_with(|it: char| it.is_alphanumeric() || "_:}".contains(it)) =>
            {
                name.truncate(name.trim_end_matches("::").len());
                hidden += 1;
            }
            '>' if hidden > 0 => hidden -= 1,
            _ if hidden == 0 => name.push(letter),
            _ => {}
        }
    }
    // The brackets round the type of an inherent method say nothing.
    let inherent = name.strip_prefix('<').and_then(|rest| rest.split_once('>'));
    match inherent.filter(|(ty, _)| !ty.contains([' ', '<'])) {
        Some((ty, rest)) => format!("{ty}{rest}"),
        None if hidden > 0 => path,
        None => name.replace('\u{2192}', "->"),
    }
}

impl Location {
    /// The file's whole path.
    pub fn path(&self) -> PathBuf {
        // Rust's standard library for Windows was built there.
        let file = if self.file.starts_with("/rustc/") {
            self.file.replace('\\', "/")
        } else {
            self.file.clone()
        };
        Path::new(&self.directory).join(file)
    }

    /// Whose the file is.
    #[doc(hidden)]
    pub fn owner(&self) -> Owner {
        let path = self.path().to_string_lossy().into_owned();
        let has = |parts: &[&str]| parts.iter().any(|part| path.contains(part));
        let is_julia_base =
            self.directory == "." && self.file.ends_with(".jl") && !self.file.starts_with('/');
        if ["/warpway/warpway/", "/warpway/warpway_device/"].iter().any(|it| path.starts_with(it)) {
            Owner::Warpway
        } else if path.starts_with("/rustc/") || has(&LIBRARIES) || is_julia_base {
            Owner::Std
        } else if has(&["/registry/src/", "/git/checkouts/"]) {
            Owner::Dependency
        } else {
            Owner::User
        }
    }

    /// The file as it is shown: from the working directory if it is the user's, else from the
    /// folder of its package or of Rust's libraries.
    #[doc(hidden)]
    pub fn short_path(&self) -> String {
        self.path_from(&std::env::current_dir().unwrap_or_default())
    }

    fn path_from(&self, here: &Path) -> String {
        let path = self.path();
        let text = path.to_string_lossy();
        let in_std = || text.find("/library/").map(|at| &text[at + 1..]);
        let in_registry = || Some(text.split_once("/registry/src/")?.1.split_once('/')?.1);
        match self.owner() {
            Owner::Std => in_std().unwrap_or(&text).into(),
            Owner::Dependency => in_registry().unwrap_or(&text).into(),
            _ => path.strip_prefix(here).unwrap_or(&path).display().to_string(),
        }
    }
}

/// With `{:#}`, the same wherever it is shown: from the folder in which its compiler ran.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path =
            if f.alternate() { self.path_from(self.directory.as_ref()) } else { self.short_path() };
        match (path, self.line, self.column) {
            (path, 0, _) => write!(f, "{path}"),
            (path, line, 0) => write!(f, "{path}:{line}"),
            (path, line, column) => write!(f, "{path}:{line}:{column}"),
        }
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Some(location) => write!(f, "{} at ", self.function).and_then(|()| location.fmt(f)),
            None => write!(f, "{}", self.function),
        }
    }
}

/// The innermost place in `chain` that is as near to the user's own code as any.
pub(crate) fn primary(chain: &[Frame]) -> Option<&Location> {
    let locations = chain.iter().filter_map(|frame| frame.location.as_ref());
    locations.min_by_key(|location| (location.owner(), location.line == 0))
}

/// The frames of `chain`, which has the innermost first, that mean something to the user: not the
/// launcher's, and of a run of calls within `std` only the outermost.
pub(crate) fn abridge(chain: &[Frame]) -> Vec<&Frame> {
    let end =
        chain.iter().rposition(Frame::is_theirs).map_or(chain.len(), |outermost| outermost + 1);
    let in_std = |index: usize| chain[..end].get(index).and_then(Frame::owner) == Some(Owner::Std);
    let is_ours = |frame: &Frame| {
        frame.owner() == Some(Owner::Warpway) || crate::ir::is_own_or_routine(&frame.function)
    };
    let shown = |&index: &usize| !(is_ours(&chain[index]) || in_std(index) && in_std(index + 1));
    (0..end).filter(shown).map(|index| &chain[index]).collect()
}

#[cfg(test)]
mod tests {
    use super::function_name;

    #[test]
    fn names_lose_their_generic_arguments() {
        for (long, short) in [
            ("<std::LocalKey<Cell<u64>>>::with::<a::{closure#0}, u64>", "std::LocalKey::with"),
            ("<a::B<u8> as core::Add<u8>>::add", "<a::B as core::Add>::add"),
            ("call::<fn(u8) -> u8>::{closure#0}", "call::{closure#0}"),
            ("operator<", "operator<"),
        ] {
            assert_eq!(function_name(long), short);
        }
    }
}
