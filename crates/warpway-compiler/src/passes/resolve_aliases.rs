//! Makes each user of an alias use its target. PTX cannot spell most aliases, and passes recognise
//! functions by their own names.
//!
//! ```text
//! before:  @same = alias void (), ptr @real
//!          call void @same()
//! after:   call void @real()
//! ```

use warpway_llvm::Module;

pub(crate) fn resolve_aliases(module: &Module) {
    for alias in module.aliases() {
        alias.replace_uses(alias.operand(0));
    }
}
