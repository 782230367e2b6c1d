//! Tells a Rust program's caches of feature detection from the statics that its host code sets.
//!
//! A kernel's own code cannot show that: it may fill a static from `cpuid` while `main` stores 77
//! in it. So feature detection is first folded in all the code that may write the static. If every
//! store in the program then gives one constant, the static is a cache.

use warpway_cache::Key;
use warpway_llvm::{Linkage, Module};

use super::cached::versions;
use super::portable::{FLATTEN, SIMPLIFY};
use crate::frontends::writers;
use crate::libraries::{Libraries, absorb_with_unwinding};
use crate::{Compiler, Result, names, passes};

/// Puts each mutable static of `kernels` that is no cache into the section [`names::SET_BY_HOST`].
/// That makes the verdict a part of each kernel's input, and so of its key in the cache on disk.
pub(crate) fn mark_set_by_host(
    compiler: &Compiler,
    crates: impl FnOnce() -> Libraries,
    kernels: &Module,
) -> Result<()> {
    let mut caches = writers::possible_caches(kernels);
    if !caches.is_empty() {
        let mut module = writers::collect(kernels.context(), &crates(), kernels, &caches)?;
        module.strip_debug_info();
        let parts = ["caches".into(), versions(compiler)?, caches.join(" "), module.to_text()];
        let key = Key::of(&parts.each_ref().map(String::as_bytes));
        let verdicts = match compiler.cache.as_ref().and_then(|cache| cache.get(key)) {
            Some(verdicts) => verdicts,
            None => judge(compiler, module, &caches).inspect(|verdicts| {
                compiler.cache.iter().for_each(|cache| cache.put(key, verdicts));
            })?,
        };
        let mut verdicts = verdicts.into_iter();
        caches.retain(|_| verdicts.next() == Some(1));
    }
    for variable in kernels.variables() {
        let is_mutable = !variable.is_read_only() && !variable.is_declaration();
        if is_mutable && !caches.contains(&variable.name()) {
            variable.set_section(names::SET_BY_HOST);
        }
    }
    Ok(())
}

/// For each of `statics`, 1 if it is a cache in `writers`, and otherwise 0.
fn judge(compiler: &Compiler, mut writers: Module, statics: &[String]) -> Result<Vec<u8>> {
    // The host unwinds, and may write a static while it does.
    compiler.standard_library.resolve_with(&mut writers, |_| true, absorb_with_unwinding)?;
    writers.strip_debug_info();
    for symbol in writers.symbols().into_iter().filter(|it| !it.is_declaration()) {
        if !symbol.name().starts_with(writers::HOLDER) {
            symbol.set_linkage(Linkage::Internal);
        }
    }
    passes::strip_host_attributes(&writers);
    passes::hide_host_state(&writers, false);
    passes::translate_assembly(&writers);
    passes::declare_builtins(&writers);
    let are_hosts = |module: &Module| -> Vec<bool> {
        let find = |name| module.variable(&format!("{}{name}", names::HOST_STATE));
        statics.iter().map(|name| find(name).is_some_and(|it| !it.is_local())).collect()
    };
    let before = are_hosts(&writers);
    let optimize = |module: &mut Module| Ok(module.run_passes(SIMPLIFY, None)?);
    writers.run_passes(FLATTEN, None)?;
    optimize(&mut writers)?;
    passes::fold_feature_detection(&mut writers, false, optimize)?;
    Ok(before.into_iter().zip(are_hosts(&writers)).map(|(was, is)| u8::from(was && !is)).collect())
}
