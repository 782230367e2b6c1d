//! Embeds the source of the device runtime and of `libm`.
//!
//! The runtime calls into `core`, so it has to be compiled by the user's own `rustc`, on first use.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let runtime =
        env::var_os("DEP_WARPWAY_DEVICE_SOURCE").expect("warpway-device names its source");
    let mut list = String::from("&[\n");
    embed(Path::new(&runtime), "runtime", &mut list);
    embed(&libm_source(&out), "libm", &mut list);
    fs::write(out.join("sources.rs"), list + "]\n").expect("OUT_DIR is writable");
}

/// Cargo tells a build script nothing about where a dependency lies, so ask it about a package
/// that has only this one.
fn libm_source(out: &Path) -> PathBuf {
    let manifest = out.join("Cargo.toml");
    let package = "[package]\nname = 'find-libm'\n[lib]\npath = 'none.rs'\n[workspace]\n\
                   [dependencies]\nlibm = { version = '0.2.15', default-features = false }\n";
    fs::write(&manifest, package).expect("OUT_DIR is writable");
    let ask = || {
        Command::new(env::var_os("CARGO").expect("cargo sets CARGO"))
            .args(["metadata", "--offline", "--format-version=1"])
            .current_dir(out)
            .output()
            .expect("cargo runs")
    };
    // The version that we are tested with, if cargo has it, and else the newest that it has.
    let (ours, lock) = (Path::new(env!("CARGO_MANIFEST_DIR")), out.join("Cargo.lock"));
    let locked = ours.ancestors().find_map(|folder| fs::read(folder.join("Cargo.lock")).ok());
    fs::write(&lock, locked.unwrap_or_default()).expect("OUT_DIR is writable");
    let mut answer = ask();
    if !answer.status.success() {
        fs::remove_file(lock).expect("OUT_DIR is writable");
        answer = ask();
    }
    let metadata: serde_json::Value = serde_json::from_slice(&answer.stdout).unwrap_or_else(|_| {
        panic!("cannot find libm: {}", String::from_utf8_lossy(&answer.stderr))
    });
    let packages = metadata["packages"].as_array().into_iter().flatten();
    let manifest =
        packages.filter(|it| it["name"] == "libm").find_map(|it| it["manifest_path"].as_str());
    Path::new(manifest.expect("the package depends on libm")).with_file_name("src")
}

fn embed(path: &Path, name: &str, list: &mut String) {
    if path.is_dir() {
        println!("cargo::rerun-if-changed={}", path.display());
        let mut entries: Vec<_> =
            fs::read_dir(path).expect("source is readable").flatten().collect();
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            embed(&entry.path(), &format!("{name}/{}", entry.file_name().display()), list);
        }
    } else if name.ends_with(".rs") {
        writeln!(list, "    ({name:?}, include_str!({path:?})),").expect("strings grow");
    }
}
