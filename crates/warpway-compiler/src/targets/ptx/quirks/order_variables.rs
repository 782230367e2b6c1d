//! Puts each variable after those that its initial value names, as PTX needs. The back end would do
//! that too, but in the order of their addresses in memory, which differs from run to run.
//!
//! ```text
//! before:  @pair = constant [2 x ptr] [ptr @a, ptr @b]      after:  @a = constant i8 1
//!          @a = constant i8 1                                       @b = constant i8 2
//!          @b = constant i8 2                                       @pair = constant [2 x ptr] [ptr @a, ptr @b]
//! ```

use std::collections::HashMap;

use warpway_llvm::{Module, Value, ValueKind};

use crate::Result;
use crate::analysis::graph::{components, mentioned};
use crate::ir::remake_variable;

/// The variables must form no cycle.
pub(super) fn order_variables(module: &mut Module) -> Result<()> {
    let variables = module.variables();
    let mut places: HashMap<_, _> = variables.iter().copied().zip(0..).collect();
    for variable in components(variables.iter().copied(), needed).concat() {
        if needed(variable).iter().any(|it| places[it] > places[&variable]) {
            let last = remake_variable(variable, variable.initializer(), None);
            variable.replace_uses(last);
            places.insert(last, places.len());
        }
    }
    if places.len() > variables.len() {
        module.run_passes("globaldce", None)?;
    }
    Ok(())
}

fn needed(variable: Value<'_>) -> Vec<Value<'_>> {
    mentioned(variable).into_iter().filter(|it| it.kind() == ValueKind::Variable).collect()
}
