//! Tells a Rust program's caches of feature detection from the statics that its host code sets.
//!
//! A kernel's own code cannot show that: it may fill a static from `cpuid` while `main` stores 77
//! in it. So feature detection is first folded in all the code that may write the static. If every
//! store in the program then gives one constant, the static is a cache.

use warpway_cache::Key;
use warpway_image::Host;
use warpway_llvm::{Linkage, Module};

use super::writers;
use crate::frontends::libraries::{Libraries, absorb_with_unwinding};
use crate::frontends::{Resources, c, host};
use crate::{Result, ir, passes};

/// Puts each mutable static of `kernels` that is no cache into the section [`ir::SET_BY_HOST`].
/// That makes the verdict a part of each kernel's input, and so of its key in the cache on disk.
pub(crate) fn mark_set_by_host(
    resources: &Resources,
    crates: impl FnOnce() -> Libraries,
    kernels: &Module,
) -> Result<()> {
    let mut caches = writers::possible_caches(kernels);
    if !caches.is_empty() {
        let mut module = writers::collect(kernels.context(), &crates(), kernels, &caches)?;
        module.strip_debug_info();
        let parts = ["caches".into(), resources.versions()?, caches.join(" "), module.to_text()];
        let key = Key::of(&parts.each_ref().map(String::as_bytes));
        let verdicts = match resources.cache.as_ref().and_then(|cache| cache.get(key)) {
            Some(verdicts) => verdicts,
            None => judge(resources, module, &caches).inspect(|verdicts| {
                resources.cache.iter().for_each(|cache| cache.put(key, verdicts));
            })?,
        };
        let mut verdicts = verdicts.into_iter();
        caches.retain(|_| verdicts.next() == Some(1));
    }
    for variable in kernels.variables() {
        let is_mutable = !variable.is_read_only() && !variable.is_declaration();
        if is_mutable && !caches.contains(&variable.name()) {
            variable.set_section(ir::SET_BY_HOST);
        }
    }
    Ok(())
}

/// For each of `statics`, 1 if it is a cache in `writers`, and otherwise 0.
fn judge(resources: &Resources, mut writers: Module, statics: &[String]) -> Result<Vec<u8>> {
    // The host unwinds, and may write a static while it does.
    resources.standard_library.resolve_with(&mut writers, |_| true, absorb_with_unwinding)?;
    writers.strip_debug_info();
    for symbol in writers.symbols().into_iter().filter(|it| !it.is_declaration()) {
        if !symbol.name().starts_with(&writers::holder("")) {
            symbol.set_linkage(Linkage::Internal);
        }
    }
    let first = [
        host::strip_host_attributes,
        super::hide_host_state,
        host::translate_assembly,
        passes::declare_builtins,
        c::declare_endings,
    ];
    let asks =
        (resources.toolchain.host == Host::ArmLinux).then_some(host::aarch64::ask_for_features);
    first.into_iter().chain(asks).try_for_each(|pass| pass.apply(&mut writers))?;
    let are_hosts = |module: &Module| -> Vec<bool> {
        let visible = module.variables().into_iter().filter(|it| !it.is_local());
        let hosts = Vec::from_iter(visible.filter_map(ir::host_state_name));
        statics.iter().map(|name| hosts.contains(name)).collect()
    };
    let before = are_hosts(&writers);
    let then = [passes::flatten, passes::simplify, host::fold_cpuid];
    then.into_iter().try_for_each(|pass| pass.apply(&mut writers))?;
    Ok(before.into_iter().zip(are_hosts(&writers)).map(|(was, is)| u8::from(was && !is)).collect())
}
