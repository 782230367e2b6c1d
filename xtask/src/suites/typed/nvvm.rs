//! NVIDIA's own compiler, which reads the bitcode of LLVM 7, on the IR that becomes our PTX.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::{build, folder, translate};
use crate::Result;
use crate::checkers::Checker;
use crate::project::{self, root};
use crate::suites::{Tests, on_all_cores, output};

const NVVM: Checker = Checker { name: "nvvm", packages: &["cuda-nvvm-impl=13.2"] };

pub(super) fn run(tests: &Tests) -> Result {
    let Some(prefix) = tests.checker(NVVM.install(), "libNVVM") else { return Ok(()) };
    let libraries = prefix.join("nvvm/lib64");
    let compiler = build("nvvm", &format!("-Lnative={}", libraries.display()))?;
    let mut modules = project::files(&tests.kernels()?.dump, ".5-legal.ll")?;
    modules.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("corpus") && name.contains(".ptx")
    });
    if modules.is_empty() {
        return Err("no stage of the corpus was dumped for PTX".into());
    }
    modules.push(root().join("crates/warpway-typed/tests/modules/nvvm.ll"));
    on_all_cores(&modules, |module| {
        check(Command::new(&compiler).env("LD_LIBRARY_PATH", &libraries), module)
            .map_err(|error| format!("{}: {error}", module.display()).into())
    })?;
    eprintln!("libNVVM compiled {} modules", modules.len());
    Ok(())
}

fn check(compiler: &mut Command, module: &Path) -> Result {
    let copy = folder().join(module.file_name().unwrap_or_default());
    fs::copy(module, &copy)?;
    let bitcode = translate(&copy, "nvvm.bc", &["--llvm=7"])?;
    let ptx = output(compiler.stdin(fs::File::open(bitcode)?))?;
    if ptx.contains(".entry") { Ok(()) } else { Err("libNVVM found no kernel".into()) }
}
