//! Tells the optimiser what a kernel has promised about its groups. With a fixed size, the checks of
//! indices into shared memory mostly go, and so do the loops over an item's slots.
//!
//! ```text
//! before:  %n = call i64 @warpway_group_size(i32 0)        ; groups of 16 by 16
//!          %x = call i64 @warpway_local_id(i32 0)
//!          %z = call i64 @warpway_local_id(i32 2)
//! after:   %x = call range(i64 0, 16) i64 @warpway_local_id(i32 0)        ; %n is 16, and %z is 0
//! ```

use warpway_llvm::Module;

use crate::ir::facts::{GROUP_LIMIT, GROUP_SHAPE};
use crate::ir::{self, Builtin};

pub(crate) fn bound_positions(module: &Module) {
    let (shape, Some(limit)) =
        (GROUP_SHAPE.of(ir::kernel(module)), GROUP_LIMIT.of(ir::kernel(module)))
    else {
        return;
    };
    for (builtin, is_size) in [(Builtin::GroupSize, true), (Builtin::LocalId, false)] {
        for call in builtin.calls(module).into_iter().filter(|it| it.ty() == module.int(64)) {
            let dimension = call.arguments().first().and_then(|it| it.as_u64());
            let extent =
                shape.zip(dimension).and_then(|(shape, at)| shape.get(at as usize).copied());
            match (is_size, extent) {
                (true, Some(extent)) => call.replace_with(module.i64(extent)),
                (true, None) => call.promise_range(1..limit + 1),
                (false, Some(1)) => call.replace_with(module.i64(0)),
                (false, extent) => call.promise_range(0..extent.unwrap_or(limit)),
            }
        }
    }
}
