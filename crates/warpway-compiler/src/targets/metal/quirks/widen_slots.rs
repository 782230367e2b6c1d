//! Makes each stack slot an array of words. The driver's optimiser cuts an array of bytes into
//! single unaligned bytes. And an atomic on a byte works on the word around it, so slots and shared
//! variables must end at a word's end.
//!
//! ```text
//! before:  %slot = alloca [13 x i8], align 8
//! after:   %slot = alloca [2 x i64], align 8
//! ```

use warpway_llvm::{Builder, Linkage, Module, Opcode};

use crate::analysis::addresses::slot_size;
use crate::ir::Space;

const WORD: u32 = 4;

pub(super) fn widen_slots(module: &Module) {
    let layout = module.layout();
    for slot in module.instructions().into_iter().filter(|it| it.is(Opcode::Alloca)) {
        let Some(size) = slot_size(&layout, slot) else { continue };
        let unit = slot.align().clamp(WORD, 8);
        let ty = module.int(8 * unit).array(size.max(1).div_ceil(unit.into()));
        slot.replace_with(Builder::before(slot).alloca(ty, slot.align().max(WORD)));
    }
    for old in module.variables().into_iter().filter(|it| Space::of(it.ty()) == Some(Space::Shared))
    {
        let (name, size) = (old.name(), layout.size(old.content_type()));
        old.set_name("");
        let ty = module.int(8 * WORD).array(size.div_ceil(WORD.into()));
        let new = module.add_variable(&name, ty, Space::Shared as u32);
        new.set_initializer(Some(ty.poison()));
        new.set_linkage(Linkage::Internal);
        new.set_align(old.align().max(WORD));
        old.replace_uses(new);
    }
}
