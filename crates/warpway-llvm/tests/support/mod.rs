//! The toolchain's LLVM.

use std::process::Command;

use warpway_llvm::Llvm;

pub fn llvm() -> &'static Llvm {
    let sysroot = || {
        let answer = Command::new("rustc").args(["--print", "sysroot"]).output().unwrap();
        Ok(String::from_utf8(answer.stdout).unwrap().trim_end().into())
    };
    Llvm::load(&Llvm::locate(sysroot).unwrap()).unwrap()
}
