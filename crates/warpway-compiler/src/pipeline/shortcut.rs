//! A second version of a kernel, for the launches in which its indices are known to be good.

use warpway_image::{Code, Premise};
use warpway_llvm::Module;

use super::Run;
use crate::analysis::ranges::{Launches, Ranges};
use crate::passes::{NarrowIndices, ProvedChecks, align_buffers, faultless_blocks};
use crate::{Result, names};

/// Follows a target's name where the stages of its shortcut are named.
pub(crate) const SHORTCUT: &str = ":shortcut";
/// How many instructions are worth compiling again for a check, and for any smaller gain.
const FOR_A_CHECK: usize = 300;
const FOR_LESS: usize = 20;
/// A longer premise would slow every launch.
const MOST_STEPS: usize = 1500;

/// The `portable` module as a shortcut for a target that has made `code`, if one is worth having.
pub(super) fn shortcut(
    run: &Run<'_>,
    portable: &Module,
    code: &Code,
) -> Result<Option<(Premise, Module)>> {
    // The CPU's vector code checks once for all lanes, and the other targets have no launcher.
    // OpenCL's compilers for CPUs lose sight of neighbouring addresses in 32 bits.
    let narrows = match code {
        Code::Ptx(..) | Code::Gcn(..) | Code::Emulated(..) => true,
        Code::Spirv(..) => false,
        _ => return Ok(None),
    };
    if !run.job().makes_shortcuts || run.is_function() || has_own_state(portable) {
        return Ok(None);
    }
    let mut module = portable.clone();
    let premise = run.pass("shortcut", &mut module, |module| {
        let Some(premise) = specialize(module, narrows) else { return Ok(None) };
        module.run_passes("function(simplifycfg,adce),globaldce", None)?;
        Ok(Some(premise))
    })?;
    Ok(premise.map(|premise| (premise, module)))
}

/// Two builds would each have their own copy of a variable, unless that is in shared memory.
fn has_own_state(module: &Module) -> bool {
    module.variables().into_iter().any(|it| !it.is_read_only() && it.ty() != module.ptr_in(3))
}

pub(crate) fn specialize(module: &Module, narrows: bool) -> Option<Premise> {
    let (kernel, size) = (names::kernel(module), module.instructions().len());
    let (blocks, mut ranges) = (faultless_blocks(kernel), Ranges::of(kernel, Launches::Likely));
    let checks = ProvedChecks::find(&blocks, &mut ranges);
    let indices = NarrowIndices::find(if narrows { &blocks } else { &[] }, &mut ranges);
    let mut draft = ranges.draft;
    let aligned = if narrows { align_buffers(kernel, &mut draft) } else { 0 };
    let gain = FOR_A_CHECK * (checks.count() + aligned) + FOR_LESS * indices.count();
    checks.drop_all();
    indices.narrow_all();
    Some(draft.finish()).filter(|premise| gain >= size && premise.steps.len() <= MOST_STEPS)
}
