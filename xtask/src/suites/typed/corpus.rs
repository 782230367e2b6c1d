//! The whole corpus as the optimised IR of one host program, with all of `std` that it reaches.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use warpway_llvm::{Builder, Context, Llvm, Module, Value};

use super::{Old, build, folder, translate};
use crate::Result;
use crate::suites::{on_all_cores, output};

/// The programs run for milliseconds, so compiling them well is a waste.
const QUICK: &[&str] = &["-O0"];

pub(super) fn run(versions: &[Old]) -> Result {
    let whole = folder().join("corpus.bc");
    let program = build("corpus", &format!("--emit=link,llvm-bc={}", whole.display()))?;
    let expected = output(Command::new(program).env("RUST_BACKTRACE", "0"))?;

    let spirv = translate(&portable_copy(&whole)?, "spv", &[])?;
    let jobs: Vec<_> = versions.iter().flat_map(|old| [(old, &whole), (old, &spirv)]).collect();
    on_all_cores(&jobs, |&(old, input)| match old.write(input)? {
        // LLVM 7 cannot assemble the operands of today's inline assembly.
        _ if old.version == 7 && input == &whole => Ok(()),
        program => old.expect(&program, QUICK, &expected),
    })?;
    eprintln!("compared the {} results of the corpus with the host's", expected.lines().count());
    Ok(())
}

/// SPIR-V has neither unwinding nor x86's instructions. In this copy a panic goes straight on to the
/// next work item, and the processor has no optional features.
fn portable_copy(whole: &Path) -> Result<PathBuf> {
    let sysroot = output(Command::new("rustc").args(["--print", "sysroot"]))?;
    let llvm = Llvm::load(&Llvm::locate(|| Ok(sysroot.trim().into()))?)?;
    let mut module = Context::new(llvm).parse("corpus", &fs::read(whole)?)?;
    module.strip_debug_info();
    resume_after_panics(&module)?;
    module.instructions().into_iter().filter(|it| it.is_call()).for_each(replace_x86);
    module.run_passes("function(lower-invoke,unreachableblockelim)", None)?;
    module.definitions().into_iter().for_each(Value::clear_personality);
    module.run_passes("globaldce", None)?;
    let path = folder().join("corpus-portable.bc");
    fs::write(&path, module.to_bitcode())?;
    Ok(path)
}

fn resume_after_panics(module: &Module) -> Result {
    let main = module.function("main").ok_or("the corpus has no `main`")?;
    for function in module.definitions().into_iter().filter(|&it| it != main && it.has("noreturn"))
    {
        let linkage = function.linkage();
        function.delete_body();
        let builder = Builder::at_end(function.add_block(""));
        builder.call(main, &[]);
        builder.unreachable();
        function.set_linkage(linkage);
    }
    Ok(())
}

fn replace_x86(call: Value<'_>) {
    const GREATER: u32 = 2;
    let (builder, callee) = (Builder::before(call), call.callee());
    match callee.as_assembly().map_or_else(|| callee.name(), |(text, _)| text) {
        text if text.starts_with("sqrtsd ") => {
            let root = call.module().intrinsic("llvm.sqrt", &[call.ty()]);
            call.replace_with(builder.call(root, &call.arguments()));
        }
        name if name == "llvm.x86.sse.max.ps" => {
            let (a, b) = (call.operand(0), call.operand(1));
            call.replace_with(builder.select(builder.compare_floats(GREATER, a, b), a, b));
        }
        // What is left is `cpuid`, what runs only if that finds something, and mere hints.
        name if name.starts_with("llvm.x86.") || callee.as_assembly().is_some() => {
            if call.ty().is_void() { call.erase() } else { call.replace_with(call.ty().zero()) }
        }
        _ => {}
    }
}
