//! Small modules. One that defines `i64 @f(i64, i64)` is run, also after a trip through SPIR-V, and
//! must print what it does under the current LLVM. Comments in a module ask for more:
//!
//! ```text
//! ; has 14 15: TEXT        the `llvm-dis` of these versions prints this
//! ; lacks 7: TEXT          or does not
//! ; refused 7: TEXT        the module cannot be written, and the error says this
//! ; not through SPIR-V
//! ```

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Old, folder, random, translate};
use crate::Result;
use crate::project::{self, root};
use crate::random::seeds;
use crate::suites::{on_all_cores, output};

const DRIVER: &str = include_str!("driver.ll");
const AS_HOST: [&str; 2] =
    ["-mtriple=x86_64-unknown-linux-gnu", "-data-layout=e-m:e-i64:64-f80:128-n8:16:32:64-S128"];

pub(super) fn run(versions: &[Old], host: &Old) -> Result {
    let folders = ["tests/ir", "crates/warpway-typed/tests/modules"];
    let mut modules = Vec::new();
    for name in folders {
        modules.extend(project::files(&root().join(name), ".ll")?);
    }
    on_all_cores(&modules, |module| check(module, versions, host))?;
    eprintln!("checked {} modules with {} versions of LLVM", modules.len(), versions.len());
    Ok(())
}

/// The old back ends fail or hang on these programs' wide integers, so the current LLVM runs what
/// the old ones have verified.
pub(super) fn run_random(versions: &[Old], host: &Old) -> Result {
    let differ = crate::differ::build()?;
    let jobs: Vec<_> = seeds(0..12)?.zip(versions.iter().cycle()).collect();
    on_all_cores(&jobs, |&(seed, old)| {
        let program = folder().join(format!("program-{seed}.ll"));
        let text = output(Command::new(&differ).arg(format!("--print-module={seed}")))?;
        fs::write(&program, text + DRIVER)?;
        let expected = output(host.tool("lli").arg("-O0").arg(&program))?;
        let returned = translate(&translate(&program, "spv", &[])?, "bc", &[])?;
        [returned, old.write(&program)?]
            .iter()
            .try_for_each(|it| host.expect(it, &["-O0"], &expected))
    })
}

/// A copy of a module, with the driver if it can be run.
fn prepare(module: &Path) -> Result<(PathBuf, String)> {
    let mut text = fs::read_to_string(module)?;
    if text.lines().any(|line| line.starts_with("define") && line.contains(" i64 @f(i64 ")) {
        text += DRIVER;
    }
    let copy = folder().join(module.file_name().unwrap_or_default());
    fs::write(&copy, &text)?;
    Ok((copy, text))
}

fn check(module: &Path, versions: &[Old], host: &Old) -> Result {
    let (copy, text) = prepare(module)?;
    let expected = text.ends_with(DRIVER).then(|| run_on_host(&copy, &text, host)).transpose()?;
    let travels = expected.is_some() && !text.contains("; not through SPIR-V");
    let spirv = travels.then(|| translate(&copy, "spv", &[])).transpose()?;
    for old in versions {
        let bitcode = match (old.write(&copy), wishes(&text, "refused", old).next()) {
            (Err(error), Some(reason)) if error.to_string().contains(reason) => continue,
            (Ok(_), Some(_)) => return Err(format!("{} is not refused", module.display()).into()),
            (written, _) => written?,
        };
        check_text(&bitcode, &text, old)?;
        if let Some(expected) = expected.as_ref().filter(|_| can_run(&text, old)) {
            if text.contains("target triple") {
                output(old.tool("opt").args(AS_HOST).arg(&bitcode).arg("-o").arg(&bitcode))?;
            }
            old.expect(&bitcode, &[], expected)?;
            if let Some(spirv) = spirv.as_ref().filter(|_| old.version > 7) {
                old.expect(&old.write(spirv)?, &[], expected)?;
            }
        }
    }
    Ok(())
}

/// The `lli` of LLVM 7 runs constructors in the order of their list, whatever their priorities.
fn can_run(text: &str, old: &Old) -> bool {
    let priority = |entry: &str| entry.split_once(", ptr @")?.0.parse::<u32>().ok();
    let lists = text.lines().filter(|line| line.starts_with("@llvm.global_ctors"));
    old.version > 7 || lists.flat_map(|list| list.split("{ i32 ")).filter_map(priority).is_sorted()
}

fn run_on_host(copy: &Path, text: &str, host: &Old) -> Result<String> {
    let lines: Vec<_> = text.lines().filter(|line| !line.starts_with("target ")).collect();
    let program = copy.with_extension("for-host.ll");
    fs::write(&program, lines.join("\n"))?;
    output(host.tool("lli").arg(program))
}

/// The texts of the comments that start with `verb` and name this version.
fn wishes<'a>(text: &'a str, verb: &'a str, old: &Old) -> impl Iterator<Item = &'a str> {
    let version = old.version.to_string();
    text.lines().filter_map(move |line| {
        let (versions, wish) = line.strip_prefix("; ")?.strip_prefix(verb)?.split_once(": ")?;
        versions.split(' ').any(|it| it == version).then_some(wish)
    })
}

fn check_text(bitcode: &Path, text: &str, old: &Old) -> Result {
    let mut all = ["has", "lacks"]
        .into_iter()
        .flat_map(|verb| wishes(text, verb, old).map(move |wish| (verb, wish)))
        .peekable();
    if all.peek().is_none() {
        return Ok(());
    }
    let printed = output(old.tool("llvm-dis").arg(bitcode).arg("-o=-"))?;
    let broken: Vec<_> =
        all.filter(|&(verb, wish)| printed.contains(wish) != (verb == "has")).collect();
    if broken.is_empty() {
        return Ok(());
    }
    Err(format!("{} is not as its comments say: {broken:#?}", bitcode.display()).into())
}

pub(super) fn verify_random(versions: &[Old]) -> Result {
    let jobs: Vec<_> = seeds(0..12)?.zip(versions.iter().cycle()).collect();
    on_all_cores(&jobs, |&(seed, old)| {
        let module = folder().join(format!("random-{seed}.ll"));
        fs::write(&module, random::module(seed))?;
        old.write(&module).map(drop)
    })
}

/// From opaque pointers the Khronos translator writes a list of constructors that point at bytes.
pub(super) fn restore_lost_types(versions: &[Old]) -> Result {
    const SPIR: &str = "target triple = \"spir64-unknown-unknown\"\n";
    const WISH: &str =
        "; has 7 14 15: @llvm.global_ctors = appending global [1 x { i32, void ()*, i8* }]";
    let module = fs::read_to_string(root().join("tests/ir/ctors.ll"))?;
    let [text, bitcode, spirv] = ["lost.ll", "lost.bc", "lost.spv"].map(|name| folder().join(name));
    fs::write(
        &text,
        format!(
            "{SPIR}{}",
            module
                .replace(" global ", " addrspace(1) global ")
                .replace("ptr @g", "ptr addrspace(1) @g")
        ),
    )?;
    output(Command::new("llvm-as-15").arg("-opaque-pointers").arg(&text).arg("-o").arg(&bitcode))?;
    let mut khronos = Command::new("llvm-spirv-15");
    output(
        khronos.arg("--spirv-ext=+SPV_INTEL_function_pointers").arg(&bitcode).arg("-o").arg(&spirv),
    )?;
    versions.iter().try_for_each(|old| check_text(&old.write(&spirv)?, WISH, old))
}
