//! Marks the functions that the writer is to make *flat*: without jumps, each block behind a test of which comes next.
//!
//! Nested statements are what drivers expect, and suit a small function. Of one with 1,000 blocks, AMD's compiler makes
//! a third fewer instructions if it is flat, in half the time.
//!
//! ```text
//! before:  define void @parse()
//! after:   define void @parse() "warpway-flat"="32"
//! ```

use warpway_llvm::Module;

use crate::ir::{FORCED, Fact, OptionalPath};

/// On a function that is to be flat: how many blocks may lie within each other all the same.
pub(super) const FLAT: Fact<usize> = Fact::new("flat");

const MOST_BLOCKS_TO_NEST: usize = 128;
/// With 16, AMD's compiler makes a tenth more instructions. With 40 it makes no fewer.
const HEIGHT: usize = 32;

pub(super) fn choose_flat_functions(module: &Module) {
    for function in module.definitions() {
        let count = function.blocks().len();
        // Tests want about half of their functions flat, and as crowded as large ones get.
        let forced = FORCED.of(module).and([0, 2, HEIGHT].get(count % 6).copied());
        if let Some(height) = forced.or((count > MOST_BLOCKS_TO_NEST).then_some(HEIGHT)) {
            FLAT.set(function, &height);
            OptionalPath::FlatFunctions.note(module);
        }
    }
}
