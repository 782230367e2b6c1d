//! A command line of rustc's.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::report::Format;

/// The options that take a value, beside the one-letter ones.
const LONG: [&str; 21] = [
    "--cfg",
    "--check-cfg",
    "--crate-type",
    "--crate-name",
    "--edition",
    "--emit",
    "--print",
    "--out-dir",
    "--target",
    "--cap-lints",
    "--extern",
    "--sysroot",
    "--error-format",
    "--json",
    "--color",
    "--diagnostic-width",
    "--remap-path-prefix",
    "--allow",
    "--warn",
    "--deny",
    "--forbid",
];
const SHORT: [&str; 9] = ["-C", "-Z", "-L", "-l", "-o", "-A", "-W", "-D", "-F"];

pub(super) struct Invocation {
    pub(super) rustc: PathBuf,
    /// How many words stand before the options: `rustc`, and perhaps the workspace's own wrapper.
    pub(super) programs: usize,
    /// Each option with its value. Codegen options are named like `-Copt-level`.
    options: Vec<(String, Option<String>)>,
}

impl Invocation {
    /// Unless it is not text, which rustc would refuse too.
    pub(super) fn parse(arguments: &[OsString]) -> Option<Invocation> {
        let is_rustc =
            |it: &OsString| Path::new(it).file_name().is_some_and(|name| name == "rustc");
        let start = usize::from(arguments.get(1).is_some_and(is_rustc));
        let mut words = Vec::new();
        for argument in &arguments[start + 1..] {
            match argument.to_str()?.strip_prefix('@') {
                Some(file) => {
                    words.extend(std::fs::read_to_string(file).ok()?.lines().map(String::from))
                }
                None => words.push(argument.to_str()?.to_owned()),
            }
        }
        let (mut words, mut options) = (words.into_iter(), Vec::new());
        while let Some(word) = words.next() {
            let word =
                word.replacen("--codegen=", "-C", usize::from(word.starts_with("--codegen=")));
            let short = SHORT.into_iter().find(|short| word.starts_with(short));
            let (name, value) = match (short, word.split_once('=')) {
                _ if word == "--codegen" => ("-C".into(), words.next()),
                _ if short == Some(&word) || LONG.contains(&&*word) || word == "--force-warn" => {
                    (word, words.next())
                }
                (Some(short), _) => (short.to_owned(), Some(word[2..].to_owned())),
                (None, Some((name, value))) if name.starts_with("--") => {
                    (name.to_owned(), Some(value.to_owned()))
                }
                (None, _) => (word, None),
            };
            options.push(match (name.as_str(), value) {
                ("-C", Some(setting)) => {
                    let (key, value) = setting
                        .split_once('=')
                        .map_or((&*setting, None), |(key, value)| (key, Some(value)));
                    (format!("-C{}", key.replace('_', "-")), value.map(String::from))
                }
                ("-O", _) => ("-Copt-level".into(), Some("3".into())),
                ("-g", _) => ("-Cdebuginfo".into(), Some("2".into())),
                (_, value) => (name, value),
            });
        }
        Some(Invocation { rustc: arguments[start].clone().into(), programs: start + 1, options })
    }

    /// Every value of an option. One that is given without a value counts as `yes`.
    pub(super) fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.options
            .iter()
            .filter(move |(it, _)| it == name)
            .map(|(_, value)| value.as_deref().unwrap_or("yes"))
    }

    pub(super) fn last<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.all(name).last()
    }

    pub(super) fn has_type(&self, wanted: &[&str]) -> bool {
        self.all("--crate-type").flat_map(|list| list.split(',')).any(|it| wanted.contains(&it))
    }

    /// `cargo check` does not, and neither do cargo's questions.
    pub(super) fn generates_code(&self) -> bool {
        let links = self.all("--emit").flat_map(|list| list.split(',')).any(|it| it == "link");
        links && self.last("--crate-name").is_some()
    }

    pub(super) fn is_library(&self) -> bool {
        self.last("--test").is_none() && self.has_type(&["lib", "rlib", "dylib"])
    }

    /// A test without a harness has neither a type nor `--test`.
    pub(super) fn is_program(&self) -> bool {
        self.last("--test").is_some()
            || self.last("--crate-type").is_none()
            || self.has_type(&["bin", "cdylib"])
    }

    /// How the caller wants errors.
    pub(super) fn format(&self) -> Format {
        let wants = |word| self.all("--json").flat_map(|list| list.split(',')).any(|it| it == word);
        let (colour, short) = (wants("diagnostic-rendered-ansi"), wants("diagnostic-short"));
        match self.last("--error-format") {
            Some("json") => Format::Rustc { colour, short },
            _ => Format::Human,
        }
    }

    /// The crate's root file.
    pub(super) fn source(&self) -> Option<&Path> {
        self.options
            .iter()
            .find(|(name, _)| !name.starts_with('-'))
            .map(|(name, _)| Path::new(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Invocation {
        Invocation::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>()).unwrap()
    }

    #[test]
    fn every_spelling_of_an_option_is_understood() {
        let invocation = parse(
            "clippy-driver /bin/rustc a=b.rs -C opt_level=1 -Ccodegen-units=2 --codegen lto --cfg a=\"b\" -L x=y --edition=2024",
        );
        assert_eq!(invocation.rustc, Path::new("/bin/rustc"));
        assert_eq!(invocation.source(), Some(Path::new("a=b.rs")));
        let values = ["-Copt-level", "-Ccodegen-units", "-Clto", "--cfg", "-L", "--edition"];
        assert_eq!(
            values.map(|name| invocation.last(name).unwrap()),
            ["1", "2", "yes", "a=\"b\"", "x=y", "2024"]
        );
    }
}
