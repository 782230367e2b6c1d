//! Finds the checks that the launcher can make for all items at once, from its arguments and its
//! grid. A shortcut leaves those out, and runs only where none of them could fail. So a launch that
//! faults still meets every check, in the host's order. What holds for any launch, such as an index
//! below the size of a group, needs no shortcut.
//!
//! ```text
//! before:  %i = call i64 @warpway_global_id(i32 0)
//!          %fits = icmp ult i64 %i, %length
//!          br i1 %fits, label %read, label %fault
//! after:   br i1 true, label %read, label %fault        ; claimed: the grid ends before %length
//! ```

use std::collections::HashSet;

use warpway_llvm::{Block, Module, Opcode, Value};

use crate::analysis::flow::{leading_to, returns};
use crate::analysis::ranges::{Launches, Ranges};
use crate::{Result, ir, passes};

/// Drops the checks that no launch can fail.
pub(crate) fn drop_proved_checks(module: &mut Module) -> Result<()> {
    let kernel = ir::kernel(module);
    let checks =
        ProvedChecks::find(&leading_to(kernel, returns), &mut Ranges::of(kernel, Launches::All));
    if checks.count() > 0 {
        checks.drop_all();
        passes::drop_settled_branches.apply(module)?;
    }
    Ok(())
}

/// The branches that `ranges` now claims never to fault, each with its condition's outcome.
pub(crate) struct ProvedChecks<'m>(Vec<(Value<'m>, bool)>);

impl<'m> ProvedChecks<'m> {
    pub(crate) fn find(blocks: &[Block<'m>], ranges: &mut Ranges<'m>) -> ProvedChecks<'m> {
        let faultless: HashSet<_> = blocks.iter().collect();
        let check = |block: &Block<'m>| match block.successors()[..] {
            [then, otherwise] if block.terminator().is(Opcode::Br) => {
                let outcome = faultless.contains(&then);
                (outcome != faultless.contains(&otherwise)).then_some((block.terminator(), outcome))
            }
            _ => None,
        };
        let checks = blocks.iter().filter_map(check);
        ProvedChecks(
            checks.filter(|&(branch, outcome)| ranges.try_settle(branch, outcome)).collect(),
        )
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn drop_all(self) {
        for (branch, outcome) in self.0 {
            branch.set_operand(0, branch.module().bool(outcome));
        }
    }
}
