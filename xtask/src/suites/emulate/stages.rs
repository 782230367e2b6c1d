//! Checks that each dumped stage stands on its own: it is read in a fresh context, written as
//! bitcode and read in another, and it verifies each time. The verifier also holds stack slots to
//! the address space that the data layout names.

use std::path::Path;
use std::process::Command;

use warpway_llvm::{Context, Llvm};

use crate::{Result, project};

/// `dumps` holds a folder for each build.
pub(super) fn check(dumps: &Path) -> Result {
    let sysroot = Command::new("rustc").args(["--print", "sysroot"]).output()?.stdout;
    let llvm = Llvm::load(&Llvm::locate(|| Ok(String::from_utf8_lossy(&sysroot).trim().into()))?)?;
    let mut count = 0;
    for folder in project::files(dumps, "")?.into_iter().filter(|folder| folder.is_dir()) {
        let mut files = project::files(&folder, ".ll")?;
        files.retain(|file| {
            file.file_name().is_some_and(|it| it.to_string_lossy().starts_with("corpus"))
        });
        for file in files {
            round_trip(llvm, &file).map_err(|error| format!("{}: {error}", file.display()))?;
            count += 1;
        }
    }
    eprintln!("read {count} stages back");
    if count > 0 { Ok(()) } else { Err("no stage of the corpus was dumped".into()) }
}

fn round_trip(llvm: &Llvm, file: &Path) -> Result {
    let text = Context::new(llvm).parse("text", &std::fs::read(file)?)?;
    text.verify()?;
    Ok(Context::new(llvm).parse("bitcode", &text.to_bitcode())?.verify()?)
}
