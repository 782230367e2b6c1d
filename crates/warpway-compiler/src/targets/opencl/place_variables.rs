//! Readies the variables for `remove_generic_pointers`, which makes one block of constant memory of those that are
//! read only. That memory is small, and can hold the addresses only of its own parts. So if it will not do, the
//! constants go to global memory, which not every device can give a module.
//!
//! ```text
//! before:  @table = constant [65536 x i8] c"..."
//! after:   @table = global [65536 x i8] c"..."
//! ```

use warpway_llvm::Module;

use super::writer::CONSTANT_BYTES;
use crate::Result;
use crate::ir::{self, Space};
use crate::passes::legalize;

pub(super) fn place_variables(module: &mut Module) -> Result<()> {
    module.run_passes("globaldce", None)?;
    let variables = || module.variables().into_iter().filter(|&it| !ir::is_shared(it));
    let bytes: u64 = variables().map(ir::block_size).sum();
    if bytes <= CONSTANT_BYTES && variables().all(|it| Space::of_variable(it) == Space::Constant) {
        return Ok(());
    }
    variables().for_each(|it| it.set_read_only(false));
    legalize::store_initial_pointers.apply(module)
}
