//! Builds the device runtime with the user's `rustc`, once, and keeps it in the cache.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Error, Result, Toolchain};

const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// `libm` takes square roots in software unless it can use the host's assembly.
const NATIVE_SQRT: &str = r#"
mod native {
    unsafe extern "C" {
        pub safe fn sqrt(x: f64) -> f64;
        pub safe fn sqrtf(x: f32) -> f32;
    }
}
pub fn sqrt(x: f64) -> f64 { native::sqrt(x) }
pub fn sqrtf(x: f32) -> f32 { native::sqrtf(x) }
"#;

const FLAGS: [&str; 9] = [
    "--crate-type=rlib",
    "--cap-lints=allow",
    "-Copt-level=2",
    "-Ccodegen-units=1",
    // Stops the optimiser before it unrolls and vectorises for the host.
    "-Clinker-plugin-lto",
    "-Cembed-bitcode=yes",
    "-Cpanic=abort",
    "-Cmetadata=warpway-runtime",
    "-Csymbol-mangling-version=v0",
];

const LIBM: [&str; 4] = ["libm/lib.rs", "--crate-name=libm", "--edition=2021", "-oliblibm.rlib"];
const RUNTIME: [&str; 7] = [
    "runtime/lib.rs",
    "--crate-name=warpway_runtime",
    "--edition=2024",
    "--cfg=warpway_runtime",
    "--cfg=feature=\"runtime\"",
    "--extern=libm=liblibm.rlib",
    "-oruntime.rlib",
];

/// The user's cache, or for one without a usable home a folder that is theirs alone.
fn cache() -> Result<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    if let Some(chosen) = variable("WARPWAY_CACHE") {
        fs::create_dir_all(&chosen).map_err(|error| Error::io("create", &chosen, error))?;
        return std::path::absolute(&chosen).map_err(|error| Error::io("use", &chosen, error));
    }
    let usual = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    let beside_us = std::env::current_exe().ok().map(|exe| exe.with_file_name(".cache"));
    [usual, beside_us]
        .into_iter()
        .flatten()
        .map(|folder| folder.join("warpway"))
        .find(|folder| fs::create_dir_all(folder).is_ok() && tempfile::tempfile_in(folder).is_ok())
        .ok_or_else(|| {
            Error::Environment("found no folder for the cache; set WARPWAY_CACHE".into())
        })
}

/// The rlibs of the runtime and of its `libm`.
pub(crate) fn libraries(toolchain: &Toolchain) -> Result<Vec<PathBuf>> {
    let mut hasher = DefaultHasher::new();
    let rlibs = toolchain.standard_library()?;
    let names: Vec<_> = rlibs.iter().map(|path| path.file_name()).collect();
    (SOURCES, NATIVE_SQRT, FLAGS, names).hash(&mut hasher);
    let cache = cache()?;
    let folder = cache.join(format!("runtime-{:016x}", hasher.finish()));
    let libraries = vec![folder.join("runtime.rlib"), folder.join("liblibm.rlib")];
    let ready = || libraries.iter().all(|library| library.is_file());
    if !ready() {
        let lock = cache.join("runtime.lock");
        let _held = File::create(&lock)
            .and_then(|file| file.lock().map(|()| file))
            .map_err(|it| Error::io("lock", &lock, it))?;
        if !ready() {
            let scratch = tempfile::tempdir_in(&cache)
                .map_err(|error| Error::io("write to", &cache, error))?;
            build(toolchain, scratch.path())?;
            fs::create_dir_all(&folder).map_err(|error| Error::io("create", &folder, error))?;
            for library in &libraries {
                let built = scratch.path().join(library.file_name().unwrap_or_default());
                fs::rename(built, library).map_err(|error| Error::io("write", library, error))?;
            }
        }
    }
    Ok(libraries)
}

fn build(toolchain: &Toolchain, folder: &Path) -> Result<()> {
    for &(name, text) in SOURCES {
        let path = folder.join(name);
        let text = if name == "libm/math/sqrt.rs" { NATIVE_SQRT } else { text };
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, text))
            .map_err(|error| Error::io("write", &path, error))?;
    }
    for arguments in [&LIBM[..], &RUNTIME[..]] {
        let answer = Command::new(&toolchain.rustc)
            .args(arguments)
            .args(FLAGS)
            .current_dir(folder)
            .output()
            .map_err(|error| Error::io("run", &toolchain.rustc, error))?;
        if !answer.status.success() {
            let errors = String::from_utf8_lossy(&answer.stderr);
            return Err(Error::Environment(format!(
                "rustc cannot build the device runtime:\n{errors}"
            )));
        }
    }
    Ok(())
}
