//! Makes a switch's last case its default, where the default cannot be reached. Written as a
//! return, that default would look to a driver like a way to skip a barrier.
//!
//! ```text
//! before:  switch i8 %tag, label %never [ i8 0, label %a  i8 1, label %b ]
//! after:   switch i8 %tag, label %b [ i8 0, label %a ]
//! ```

use warpway_llvm::{Builder, Module, Opcode};

use crate::Result;

pub(super) fn drop_unreachable_defaults(module: &mut Module) -> Result<()> {
    for block in module.definitions().into_iter().flat_map(|function| function.blocks()) {
        let old = block.terminator();
        if !old.is(Opcode::Switch)
            || !block.successors()[0].first().is_some_and(|it| it.is(Opcode::Unreachable))
        {
            continue;
        }
        if let Some(((_, last), others)) = old.cases().split_last() {
            let new = Builder::before(old).switch(old.operand(0), *last);
            others.iter().for_each(|&(value, target)| new.add_case(value, target));
            old.erase();
        }
    }
    Ok(module.run_passes("function(unreachableblockelim)", None)?)
}
