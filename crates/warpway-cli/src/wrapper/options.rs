//! What the wrapper adds to rustc's options. None of it changes what the host's code does.

use std::path::Path;

use super::compilation::Compilation;
use super::launcher::Launcher;

/// The options that make rustc leave bitcode from which kernels can be compiled. They follow
/// cargo's, and so take their place.
pub(super) fn for_bitcode(compilation: &Compilation, launches: bool) -> Vec<String> {
    let invocation = &compilation.invocation;
    // Mere line tables lack the paths of inlined functions, and only full debug information says
    // what a closure captures. Cargo strips it from a program whose profile asks for none.
    let is_full = launches || matches!(invocation.last("-Cdebuginfo"), Some("2" | "full"));
    let mut options = vec![
        // Among these files is each codegen unit as it was before LLVM's first pass.
        "-Csave-temps".to_owned(),
        // These names are unique, and say which instance a function is.
        "-Csymbol-mangling-version=v0".to_owned(),
        format!("-Cdebuginfo={}", if is_full { 2 } else { 1 }),
    ];
    if Launcher::is(compilation) {
        options.push("--cfg=warpway_wrapper".into());
        // Diagnostics recognise the launcher's frames by this, and leave them out.
        let folder = invocation.source().and_then(Path::parent).unwrap_or(Path::new("src"));
        let name = compilation.name();
        options.push(format!("--remap-path-prefix={}=/warpway/{name}", folder.display()));
    }
    options
}
