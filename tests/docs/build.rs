//! Turns the Rust examples of the manual and of rustdoc into tests. Doctests never reach the
//! wrapper, so they run only on `host`.
//!
//! - In Markdown, a `rust` block is run and a `rust,no_run` block is only compiled. A comment
//!   `<!-- setup: CODE -->` just before it holds lines that the reader is spared.
//! - In rustdoc, a block without tags is run.
//!
//! A block is a program with its own `main`, or else the body of one that can use `?`.

use std::path::{Path, PathBuf};
use std::{env, fs};

const CRATES: [&str; 3] = ["warpway", "warpway-device", "warpway-macros"];

struct Block {
    /// Of the opening fence, from 1.
    line: usize,
    tags: Vec<String>,
    code: String,
}

fn main() {
    let root = Path::new("../..");
    // The pages about the compiler are its doctests, and launch nothing through the wrapper.
    let compiler = root.join("crates/warpway-compiler/src/lib.rs");
    let doctests = fs::read_to_string(watched(&compiler)).unwrap();
    let mut tests = String::new();
    let pages = ["README.md", "docs", "tests/docs/first-release.md"];
    for path in pages.iter().flat_map(|page| files(&root.join(page), "md")) {
        let name = path.strip_prefix(root).unwrap().display().to_string();
        if doctests.contains(&format!("/{name}\")]")) {
            continue;
        }
        for block in blocks(fs::read_to_string(&path).unwrap().lines()) {
            match &Vec::from_iter(block.tags.iter().map(String::as_str))[..] {
                ["rust"] => tests += &test(&name, &block, true),
                ["rust", "no_run"] => tests += &test(&name, &block, false),
                ["rust", ..] => panic!("{name}:{}: this example would go unchecked", block.line),
                _ => {}
            }
        }
    }
    let crates = root.join("crates");
    for path in CRATES.iter().flat_map(|name| files(&crates.join(name).join("src"), "rs")) {
        let name = path.strip_prefix(&crates).unwrap().display().to_string();
        for block in blocks(fs::read_to_string(&path).unwrap().lines().map(documentation)) {
            if block.tags == [""] {
                tests += &test(&name, &block, true);
            }
        }
    }
    assert!(tests.contains("mod readme_"), "the README's example was not found");
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap()).join("examples.rs"), tests).unwrap();
}

fn watched(path: &Path) -> &Path {
    println!("cargo::rerun-if-changed={}", path.display());
    path
}

fn files(path: &Path, extension: &str) -> Vec<PathBuf> {
    if watched(path).is_dir() {
        let mut entries: Vec<_> =
            fs::read_dir(path).unwrap().map(|it| it.unwrap().path()).collect();
        entries.sort();
        return entries.iter().flat_map(|entry| files(entry, extension)).collect();
    }
    Vec::from_iter(path.extension().is_some_and(|it| it == extension).then(|| path.to_owned()))
}

/// What a line of Rust adds to the documentation, with rustdoc's hidden code shown.
fn documentation(line: &str) -> &str {
    let text = ["///", "//!"].iter().find_map(|mark| line.trim().strip_prefix(mark));
    let text = text.unwrap_or_default().trim_start();
    text.strip_prefix("# ").unwrap_or(if text == "#" { "" } else { text })
}

fn blocks<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Block> {
    let (mut lines, mut blocks, mut prose) = ((1..).zip(lines), Vec::new(), String::new());
    while let Some((line, text)) = lines.next() {
        let Some(tags) = text.trim().strip_prefix("```") else {
            prose += &format!("{text}\n");
            continue;
        };
        let comment = prose.rsplit_once("<!-- setup:").map(|(_, rest)| rest.trim_end());
        let setup = comment.and_then(|it| it.strip_suffix("-->")).unwrap_or_default();
        let shown = lines.by_ref().map(|(_, text)| text).take_while(|text| text.trim() != "```");
        let code = Vec::from_iter([setup].into_iter().chain(shown.map(|it| it as &str))).join("\n");
        blocks.push(Block { line, tags: tags.split(',').map(String::from).collect(), code });
        prose.clear();
    }
    blocks
}

fn test(file: &str, block: &Block, runs: bool) -> String {
    let name = file.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "_");
    let code = block.code.trim_end();
    let program = if code.contains("fn main()") {
        code.to_owned()
    } else {
        // A doctest says how it fails by ending in `Ok::<(), E>(())`.
        let body = code.rsplit_once("\nOk::<").map_or(code, |(body, _)| body);
        format!("fn main() -> Result<(), Box<dyn std::error::Error>> {{\n{body}\nOk(())\n}}")
    };
    let run = "#[test] fn runs() -> impl std::process::Termination { main() }";
    let (line, run) = (block.line, if runs { run } else { "" });
    format!("#[allow(unused, clippy::all)]\nmod {name}_{line} {{\n{program}\n{run}\n}}\n")
}
