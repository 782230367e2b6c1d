//! `warpway new`.

mod dependency;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use dependency::Dependency;

use crate::environment::this_command;
use crate::failure::{Failure, Result};
use crate::report::{Format, quote, warn};

pub(super) const EXAMPLES: &str = "\
Examples:
  warpway new demo && cd demo && cargo run
  warpway new . --name ray-tracer";

/// Cargo has folders of the first four names beside a program, and Rust has uses for the rest.
const RESERVED: [&str; 12] = [
    "build",
    "deps",
    "examples",
    "incremental",
    "alloc",
    "core",
    "proc_macro",
    "std",
    "test",
    "crate",
    "self",
    "super",
];

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The folder to create, or an empty one
    folder: PathBuf,
    /// The package's name [default: the folder's]
    #[arg(long)]
    name: Option<String>,
}

pub(super) fn run(Arguments { folder, name }: &Arguments) -> Result<()> {
    let whole = folder.canonicalize().or_else(|_| std::path::absolute(folder));
    let whole = whole.map_err(|error| Failure::io("create", folder, error))?;
    let name = name
        .clone()
        .unwrap_or_else(|| whole.file_name().unwrap_or_default().to_string_lossy().into());
    check_is_free(folder, &whole)?;
    check_name(&name).map_err(|why| {
        Failure::usage(format!(
            "`{name}` cannot be a package's name: {why}; give another with --name"
        ))
    })?;

    let dependency = write_package(folder, &whole, &name)?;
    if let Some((other, origin)) =
        crate::cargo::wrapper_in_variables().filter(|it| !crate::cargo::is_warpway(&it.0))
    {
        let why = format!("{origin} is {}, so plain cargo would build no kernels", other.display());
        warn(&format!("{why}; use `cargo warpway run`, which runs both"), Format::Human);
    }
    let shown = folder.to_string_lossy();
    let shown = quote(&if shown.starts_with('-') { format!("./{shown}") } else { shown.into() });
    super::print(format!(
        "Created `{name}`, with `warpway` from {dependency}. To run it:\n  cd {shown} && cargo run\n"
    ))
}

/// Writes all of the package to `whole`, which the user calls `folder`, or none of it.
pub(super) fn write_package(folder: &Path, whole: &Path, name: &str) -> Result<Dependency> {
    let dependency = Dependency::of_this_program();
    let is_nested = whole.ancestors().any(|above| above.join("Cargo.toml").is_file());
    let (manifest, config) = (manifest(name, &dependency, is_nested), config()?);
    let own = [
        ("Cargo.toml", &*manifest),
        (".cargo/config.toml", &config),
        (".gitignore", "/target\n"),
        ("src/main.rs", include_str!("new/main.rs.in")),
    ];
    let own = own.into_iter().map(|(path, text)| (PathBuf::from(path), text.as_bytes()));
    let mut created = Vec::new();
    for (path, content) in own.chain(dependency.files()) {
        if let Err(error) = create(&whole.join(path), content, &mut created) {
            for path in created.iter().rev() {
                let _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path));
            }
            return Err(Failure::io("create", folder, error));
        }
    }
    Ok(dependency)
}

/// A folder may already be a new repository.
fn check_is_free(folder: &Path, whole: &Path) -> Result<()> {
    let is_used = |entries: fs::ReadDir| entries.flatten().any(|it| it.file_name() != ".git");
    let what = match fs::read_dir(whole).map(is_used) {
        Ok(true) => "is not empty",
        Err(_) if whole.symlink_metadata().is_ok_and(|it| !it.is_dir()) => "is not a folder",
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            return Err(Failure::io("create", folder, error));
        }
        _ => return Ok(()),
    };
    Err(Failure::refused(format!(
        "{} exists and {what}; name a new or empty folder",
        folder.display()
    )))
}

fn check_name(name: &str) -> std::result::Result<(), &'static str> {
    let plain = name.replace('-', "_");
    if !plain.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_') {
        Err("it may hold only ASCII letters, digits, `-` and `_`")
    } else if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        Err("it must start with a letter")
    } else if name.len() > 64 {
        Err("it is longer than 64 letters")
    } else if RESERVED.contains(&&*plain) {
        Err("Rust or cargo has a use for it")
    } else if dependency::is_ours(&plain.replace('_', "-")) {
        Err("one of Warpway's crates has it")
    } else {
        Ok(())
    }
}

fn manifest(name: &str, dependency: &Dependency, is_nested: bool) -> String {
    let workspace = match (is_nested, dependency) {
        (false, _) => String::new(),
        (true, Dependency::Copy) => {
            format!("\n[workspace]\nexclude = [\"{}\"]\n", dependency::COPY)
        }
        (true, _) => "\n[workspace]\n".into(),
    };
    format!(
        "[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\n\
         [package.metadata.warpway]\n\
         # Add \"gcn:gfx11-generic\", or its like, for an AMD GPU.\n\
         targets = [\"cpu\", \"ptx\", \"spirv\", \"vulkan\"]\n{workspace}\n\
         [dependencies]\nwarpway = {}\n",
        dependency.in_manifest()
    )
}

fn config() -> Result<String> {
    let command = this_command();
    let why =
        || Failure::refused(format!("cargo cannot name {}, which is not UTF-8", command.display()));
    let wrapper = toml::Value::from(command.to_str().ok_or_else(why)?);
    Ok(format!("[build]\n# Has cargo compile the kernels too.\nrustc-wrapper = {wrapper}\n"))
}

/// Writes a new file, and notes it and the new folders above it in `created`.
fn create(path: &Path, content: &[u8], created: &mut Vec<PathBuf>) -> io::Result<()> {
    let missing: Vec<_> = path.ancestors().skip(1).take_while(|it| !it.exists()).collect();
    for folder in missing.into_iter().rev() {
        fs::create_dir(folder)?;
        created.push(folder.into());
    }
    let mut file = File::create_new(path)?;
    created.push(path.into());
    file.write_all(content)
}
