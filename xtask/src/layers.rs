//! Tests that the sources keep to the layers that `docs/contributing/architecture.md` describes.

use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::project::root;

/// A module may name those of its own group and of earlier ones. `/` joins those that must not name each other.
const COMPILER: &[&str] = &[
    "ir",
    "error job toolchain",
    "analysis",
    "passes",
    "frontends/targets",
    "pipeline",
    "compiler jit locate translate worker",
];
const COMMAND_LINE: &[&str] = &[
    "environment",
    "progress/report",
    "failure",
    "cargo/dep_info/stdout/timings",
    "catalog/worker",
    "release",
    "explorer/wrapper",
    "commands",
];

type Names = Vec<String>;

/// Each Rust file below `folder` that is not only a test, with its tokens up to its tests.
fn sources(folder: &Path) -> Vec<(PathBuf, TokenStream)> {
    let read = |path: PathBuf| match path.extension() {
        _ if path.is_dir() => sources(&path),
        Some(extension) if extension == "rs" && !path.ends_with("tests.rs") => {
            let text = std::fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            vec![(path, code.parse().unwrap())]
        }
        _ => Vec::new(),
    };
    folder.read_dir().unwrap().flat_map(|entry| read(entry.unwrap().path())).collect()
}

/// Adds every path in `tokens` to `found`. Each starts with `prefix`, as it does within the braces of a `use`.
fn paths(tokens: TokenStream, prefix: &[String], found: &mut Vec<Names>) {
    let (mut path, mut goes_on) = (prefix.to_vec(), true);
    for token in tokens {
        let is_name = matches!(token, TokenTree::Ident(_)) || token.to_string() == "*";
        let is_joint = token.to_string() == ":";
        let is_list =
            matches!(&token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
        if !is_joint && !(goes_on && (is_name || is_list)) {
            found.push(std::mem::replace(&mut path, prefix.to_vec()));
        }
        match token {
            TokenTree::Group(group) => {
                paths(group.stream(), &std::mem::replace(&mut path, prefix.to_vec()), found)
            }
            name if is_name => path.push(name.to_string()),
            _ => {}
        }
        goes_on = is_joint || !is_name;
    }
    found.push(path);
}

/// What the module at `module` names by way of `crate` or `super`, as paths from the crate's root.
fn imports(module: &[String], tokens: TokenStream) -> Vec<Names> {
    let mut found = Vec::new();
    paths(tokens, &[], &mut found);
    let resolve = |path: Names| match path.iter().take_while(|name| *name == "super").count() {
        0 => Some(path.strip_prefix(&["crate".to_owned()])?.to_vec()),
        ups => Some([&module[..module.len() - ups], &path[ups..]].concat()),
    };
    found.into_iter().filter(|path| path.len() > 1).filter_map(resolve).collect()
}

/// The imports among `files` that go against `layers`. `exports` are the paths that the root has.
fn violations(layers: &[&str], exports: &[Names], files: Vec<(Names, TokenStream)>) -> Vec<String> {
    let layer =
        |name: &str| layers.iter().position(|group| group.split([' ', '/']).any(|it| it == name));
    let is_target = |name: &String| {
        files.iter().any(|(module, _)| module.starts_with(&["targets".into(), name.clone()]))
    };
    let mut found = Vec::new();
    for (module, tokens) in &files {
        let own = layer(&module[0]).unwrap_or_else(|| panic!("`{}` is in no layer", module[0]));
        for path in imports(module, tokens.clone()) {
            let is_origin =
                |export: &&Names| export.last() == path.first() && layer(&export[0]).is_some();
            let path = exports
                .iter()
                .find(is_origin)
                .filter(|_| layer(&path[0]).is_none())
                .unwrap_or(&path);
            let is_wrong = match (&module[..], &path[..]) {
                ([top, from, ..], [same, to, ..]) if top == "targets" && same == top => {
                    to == "*" || to != from && is_target(to)
                }
                ([from, ..], [to, ..]) if from != to => {
                    to == "*"
                        || layer(to).is_some_and(|other| {
                            other > own || other == own && layers[own].contains('/')
                        })
                }
                _ => false,
            };
            found.extend(
                is_wrong.then(|| format!("{} names {}", module.join("::"), path.join("::"))),
            );
        }
    }
    found
}

fn check(package: &str, layers: &[&str]) {
    let (folder, mut exports, mut files) =
        (root().join("crates").join(package).join("src"), Vec::new(), Vec::new());
    for (path, tokens) in sources(&folder) {
        let path = path.strip_prefix(&folder).unwrap().with_extension("");
        let module: Names = path
            .iter()
            .map(|name| name.display().to_string())
            .filter(|name| name != "mod")
            .collect();
        match module[0].as_str() {
            "lib" | "main" => paths(tokens, &[], &mut exports),
            "bin" => {}
            _ => files.push((module, tokens)),
        }
    }
    exports.retain(|path| path.len() > 1);
    assert_eq!(violations(layers, &exports, files), [""; 0]);
}

#[test]
fn the_compiler_has_no_import_that_points_up_or_across() {
    check("warpway-compiler", COMPILER);
}

#[test]
fn the_command_line_has_no_import_that_points_up_or_across() {
    check("warpway-cli", COMMAND_LINE);
}

#[test]
fn each_kind_of_wrong_import_is_found() {
    let names = |path: &str| Vec::from_iter(path.split("::").map(String::from));
    for (module, code, count) in [
        ("passes::a", "use crate::{ir::{self, Fact}, analysis::flow};", 0),
        ("passes::a", "use crate::{ir, targets::{Target, Variant}};", 2),
        ("passes::a", "fn f(_: &crate::Compiler) {}", 1),
        ("passes", "table! { a = super::pipeline::b, }", 1),
        ("ir", "use crate::*;", 1),
        ("targets::gcn", "use super::{Target, adopt};", 0),
        ("targets::gcn", "use super::ptx;", 1),
        ("targets::gcn::a", "fn f() { super::super::ptx::g() }", 1),
        ("targets::gcn", "use crate::frontends::rust;", 1),
    ] {
        let files = vec![
            (names(module), code.parse().unwrap()),
            (names("targets::ptx"), TokenStream::new()),
        ];
        assert_eq!(
            violations(COMPILER, &[names("compiler::Compiler")], files).len(),
            count,
            "{code}"
        );
    }
}

/// The string literals among `tokens`, but for comments and other attributes.
fn strings(tokens: TokenStream) -> Vec<String> {
    let of = |token| match token {
        TokenTree::Group(group) if !group.stream().to_string().starts_with("doc =") => {
            strings(group.stream())
        }
        TokenTree::Literal(literal) => vec![literal.to_string()],
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(of).collect()
}

#[test]
fn only_the_ir_layer_and_the_device_runtime_spell_reserved_names() {
    // None of these is a name of the IR.
    const OTHERS: &[&[&str]] = &[
        // Files, and a manifest's key.
        &["warpway.h", "warpway.jl", "warpway.fish", "warpway.unit", "metadata.warpway."],
        // Crates, and their `cfg`s.
        &["warpway_device/", "warpway_runtime", "warpway_wrapper"],
        // The section and the symbol by which a program finds its images.
        &["warpway_images", "warpway_image_span"],
    ];
    let crates = root().join("crates");
    let is_exempt = |path: &Path| {
        let path = path.strip_prefix(&crates).unwrap();
        let is_product = path.iter().nth(1).is_some_and(|folder| folder == "src");
        !is_product
            || path.starts_with("warpway-compiler/src/ir")
            || path.starts_with("warpway-device")
// The strings that a translated SPIR-V file has for what it cannot say otherwise.
|| path == Path::new("warpway-spirv/src/notes.rs")
    };
    let mut found = Vec::new();
    for (path, tokens) in sources(&crates).into_iter().filter(|(path, _)| !is_exempt(path)) {
        for text in strings(tokens) {
            let rest =
                OTHERS.concat().iter().fold(text.clone(), |rest, other| rest.replace(other, ""));
            if rest.contains("warpway.") || rest.contains("warpway_") {
                found.push(format!("{}: {text}", path.display()));
            }
        }
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}
