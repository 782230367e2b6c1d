//! Builds the device runtime with the user's `rustc`, once, and keeps it in the cache.

use std::fs;
use std::path::Path;
use std::process::Command;

use warpway_cache::Key;

use crate::{Cache, Error, Result, Toolchain};

const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// `libm` takes square roots in software unless it can use the host's assembly.
const SQRT: &str = "libm/math/sqrt.rs";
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

/// The rlibs of the runtime and of its `libm`.
pub(crate) fn libraries(toolchain: &Toolchain, cache: Option<&Cache>) -> Result<[Vec<u8>; 2]> {
    let identity = toolchain.identity()?;
    let texts = SOURCES.iter().flat_map(|&(name, text)| [name, text]);
    let parts = texts.chain(FLAGS).chain([NATIVE_SQRT, &identity]).map(str::as_bytes);
    let key = Key::of(&parts.collect::<Vec<_>>());
    let make = || -> Result<Vec<u8>> {
        let scratch = tempfile::tempdir()
            .or_else(|error| cache.map_or(Err(error), |it| tempfile::tempdir_in(it.folder())))
            .map_err(|error| Error::io("write to", &std::env::temp_dir(), error))?;
        build(toolchain, scratch.path())?;
        let [runtime, libm] = ["runtime.rlib", "liblibm.rlib"].map(|name| {
            let path = scratch.path().join(name);
            fs::read(&path).map_err(|error| Error::io("read", &path, error))
        });
        let runtime = runtime?;
        Ok([&runtime.len().to_le_bytes()[..], &runtime[..], &libm?[..]].concat())
    };
    let packed = cache.map_or_else(make, |cache| cache.get_or_make(key, make))?;
    let (length, both) = packed.split_first_chunk().expect("`make` wrote a length");
    let (runtime, libm) = both.split_at(usize::from_le_bytes(*length));
    Ok([runtime, libm].map(Vec::from))
}

fn build(toolchain: &Toolchain, folder: &Path) -> Result<()> {
    assert!(SOURCES.iter().any(|&(name, _)| name == SQRT), "libm has moved its square root");
    for &(name, text) in SOURCES {
        let path = folder.join(name);
        let text = if name == SQRT { NATIVE_SQRT } else { text };
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, text))
            .map_err(|error| Error::io("write", &path, error))?;
    }
    for arguments in [&LIBM[..], &RUNTIME[..]] {
        let answer = Command::new(&toolchain.rustc)
            .args(arguments)
            .args(FLAGS)
            .args(["--target", toolchain.target()])
            // The folder's name would end up in the code.
            .arg(format!("--remap-path-prefix={}=", folder.display()))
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

#[cfg(test)]
mod tests {
    use warpway_llvm::Context;

    use super::*;
    use crate::frontends::{Resources, libraries::bitcode_in};

    #[test]
    fn the_cached_runtime_agrees_with_its_layout() {
        let toolchain = Toolchain::find().unwrap();
        let llvm = Resources::new(toolchain.clone()).unwrap().llvm;
        for bytes in libraries(&toolchain, crate::Cache::find().as_ref()).unwrap() {
            let archive = object::read::archive::ArchiveFile::parse(&*bytes).unwrap();
            let members =
                archive.members().map(Result::unwrap).filter(|it| it.name().ends_with(b".o"));
            let check = |member: object::read::archive::ArchiveMember<'_>| {
                let bitcode = bitcode_in(member.data(&*bytes).unwrap()).unwrap();
                let first = Context::new(llvm).parse("cached", bitcode).unwrap();
                let second = Context::new(llvm).parse("again", &first.to_bitcode()).unwrap();
                second.verify().unwrap();
                assert_eq!(second.triple(), toolchain.target());
            };
            assert!(members.map(check).count() > 0);
        }
    }
}
