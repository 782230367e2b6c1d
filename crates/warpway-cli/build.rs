//! Embeds the source of the `warpway` crate and of the crates of ours that it depends on.
//!
//! A program must depend on the launcher that this executable was built with. `warpway new` writes
//! these files out where no registry, repository or checkout is known to have it.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use toml::{Table, Value};

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let device = env::var("DEP_WARPWAY_DEVICE_SOURCE").expect("warpway-device names its source");
    println!("cargo::rustc-env=DEVICE_SOURCE={device}");
    // Our crates lie side by side: in the repository, in cargo's registry and among vendored ones.
    let crates = Path::new(&device).ancestors().nth(2).expect("a crate lies in a folder");
    let list = launcher(crates, &out).unwrap_or_default();
    fs::write(out.join("launcher.rs"), format!("&[\n{list}]\n")).expect("OUT_DIR is writable");
}

/// Each file's path and content, as Rust, unless a crate is not in `crates`.
fn launcher(crates: &Path, out: &Path) -> Option<String> {
    let workspace =
        read(&crates.with_file_name("Cargo.toml")).and_then(|mut it| it.remove("workspace"));
    let (mut names, mut done, mut list) = (vec!["warpway".to_owned()], 0, String::new());
    while let Some(name) = names.get(done).cloned() {
        let folders = [format!("{name}-{}", env!("CARGO_PKG_VERSION")), name.clone()];
        let folder = folders.into_iter().map(|it| crates.join(it)).find(|it| it.is_dir())?;
        let mut manifest = read(&folder.join("Cargo.toml"))?;
        make_standalone(&mut manifest, workspace.as_ref(), &mut names)?;
        let rewritten = out.join(&name).with_added_extension("toml");
        fs::write(&rewritten, manifest.to_string()).expect("OUT_DIR is writable");
        embed(&rewritten, &format!("{name}/Cargo.toml"), &mut list);
        for part in ["src", "build.rs", "LICENSE-MIT", "LICENSE-APACHE"] {
            let path = folder.join(part);
            if path.exists() {
                println!("cargo::rerun-if-changed={}", path.display());
                embed(&path, &format!("{name}/{part}"), &mut list);
            }
        }
        done += 1;
    }
    Some(list)
}

fn read(path: &Path) -> Option<Table> {
    let text = fs::read_to_string(path).ok()?;
    println!("cargo::rerun-if-changed={}", path.display());
    text.parse().ok()
}

/// Leaves a manifest for the library alone, which needs no workspace and finds our other crates
/// beside it. Those are added to `names`.
fn make_standalone(
    manifest: &mut Table,
    workspace: Option<&Value>,
    names: &mut Vec<String>,
) -> Option<()> {
    manifest.retain(|key, _| !["dev-dependencies", "example", "test", "bench"].contains(&key));
    let package = manifest.get_mut("package")?.as_table_mut()?;
    package.remove("readme");
    for (key, value) in package {
        inherit(value, || workspace?.get("package")?.get(key))?;
    }
    if let Some(lints) = manifest.get_mut("lints") {
        inherit(lints, || workspace?.get("lints"))?;
    }
    let (platforms, mut sections): (Vec<_>, Vec<_>) =
        manifest.iter_mut().partition(|(key, _)| *key == "target");
    for (_, platform) in platforms.into_iter().filter_map(|(_, it)| it.as_table_mut()).flatten() {
        let platform = platform.as_table_mut()?;
        platform.remove("dev-dependencies");
        sections.extend(platform);
    }
    let sections = sections.into_iter().filter(|(key, _)| key.ends_with("dependencies"));
    for (name, dependency) in sections.filter_map(|(_, it)| it.as_table_mut()).flatten() {
        let own = dependency.as_table().filter(|it| it.contains_key("workspace")).cloned();
        inherit(dependency, || workspace?.get("dependencies")?.get(name))?;
        if let Some(version) = dependency.as_str() {
            *dependency = Table::from_iter([("version".into(), version.into())]).into();
        }
        let dependency = dependency.as_table_mut()?;
        for (key, value) in own.into_iter().flatten().filter(|(key, _)| key != "workspace") {
            match (dependency.get_mut(&key), value) {
                (Some(Value::Array(features)), Value::Array(more)) => features.extend(more),
                (_, value) => drop(dependency.insert(key, value)),
            }
        }
        if name.starts_with("warpway") {
            dependency.remove("registry-index");
            dependency.insert("path".into(), format!("../{name}").into());
            names.extend((!names.contains(name)).then(|| name.clone()));
        }
    }
    Some(())
}

/// Replaces `{ workspace = true }` with what the workspace has for it.
fn inherit<'a>(value: &mut Value, shared: impl FnOnce() -> Option<&'a Value>) -> Option<()> {
    if value.get("workspace").is_some() {
        *value = shared()?.clone();
    }
    Some(())
}

fn embed(path: &Path, name: &str, list: &mut String) {
    let Ok(entries) = fs::read_dir(path) else {
        return writeln!(list, "    ({name:?}, include_bytes!({path:?})),").expect("strings grow");
    };
    let mut parts: Vec<_> = entries.flatten().map(|entry| entry.file_name()).collect();
    parts.sort();
    // Editors leave hidden files here, some of them dangling links.
    for part in parts.iter().filter(|it| !it.as_encoded_bytes().starts_with(b".")) {
        embed(&path.join(part), &format!("{name}/{}", part.display()), list);
    }
}
