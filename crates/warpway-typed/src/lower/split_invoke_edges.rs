//! Gives an `invoke` a block of its own to return to, if a phi takes the pointer that it returns.
//! The phi may want another pointee, and no cast can follow a terminator.
//!
//! ```text
//! before:  %p = invoke ptr @get() to label %join unwind label %pad
//! after:   %p = invoke ptr @get() to label %returned unwind label %pad
//!          returned:
//!            br label %join
//! ```

use warpway_llvm::{Builder, Opcode, Value};

pub(super) fn split_invoke_edge(invoke: Value<'_>) {
    let from = invoke.block();
    let to = from.successors()[0];
    let mut phis = to.instructions();
    phis.retain(|it| it.is(Opcode::Phi));
    let is_taken = phis.iter().any(|phi| phi.incoming().contains(&(invoke, from)));
    if !is_taken || !invoke.ty().scalar().is_pointer() {
        return;
    }
    let between = to.insert_before("returned");
    Builder::at_end(between).located_at(invoke).jump(to);
    from.redirect(to, between);
    for phi in phis {
        let rebuilt = Builder::before(phi).phi(phi.ty());
        for (value, block) in phi.incoming() {
            rebuilt.add_incoming(value, if block == from { between } else { block });
        }
        phi.replace_with(rebuilt);
    }
}
