//! Gives each function its form: nested statements, or flat.
//!
//! Drivers limit how deep statements nest, and lavapipe silently ignores those past 80. So a function that would nest
//! deeply is made flat, also where the plan does not ask for that.

use std::collections::HashMap;

use warpway_llvm::Value;
use warpway_llvm::graph::reverse_postorder;

use super::graph::Graph;
use super::structure::{self, Sequence};
use super::{ShaderPlan, flat};

/// How deep a function may nest with its calls. That leaves room for its callers, which are then as flat as can be.
const DEEPEST: usize = 56;

pub(super) struct Arranged<'m> {
    pub(super) graph: Graph<'m>,
    /// There are none if it is flat.
    pub(super) statements: Option<Sequence>,
    nesting: usize,
}

impl Arranged<'_> {
    /// Loops within loops nest in any form.
    pub(super) fn is_too_deep_for_lavapipe(&self) -> bool {
        self.nesting > 80
    }
}

/// Arranges each function that the kernel reaches.
pub(super) fn arrange<'m>(plan: &ShaderPlan<'m>) -> HashMap<Value<'m>, Arranged<'m>> {
    let callees = |function: Value<'m>| {
        Vec::from_iter(function.instructions().into_iter().filter_map(Value::called_function))
    };
    let mut all = HashMap::<_, Arranged<'m>>::new();
    for function in
        reverse_postorder(plan.kernel, callees).into_iter().rev().filter(|it| !it.is_declaration())
    {
        // For each block, how deep its calls nest once a driver has inlined them.
        let nesting = |it: Value<'m>| Some(all.get(&it.called_function()?)?.nesting + 1);
        let called =
            Vec::from_iter(function.reverse_postorder().into_iter().map(|block| {
                block.instructions().into_iter().filter_map(nesting).fold(0, usize::max)
            }));
        let nested = || {
            let graph = Graph::of(function, usize::MAX);
            let statements = structure::nest(&graph, &called)?;
            Some(Arranged { graph, nesting: statements.nesting, statements: Some(statements) })
        };
        let flat = |height| {
            let graph = Graph::of(function, height);
            let depths = flat::depths(&graph).into_iter().zip(&called);
            let nesting = depths.map(|(own, called)| own + 1 + called).fold(0, usize::max);
            Arranged { graph, statements: None, nesting }
        };
        let chosen = ((plan.flat)(function).map(flat).or_else(nested).into_iter())
            .chain([24, 8].into_iter().map(flat))
            .find(|it| it.nesting <= DEEPEST)
            .unwrap_or_else(|| flat(0));
        all.insert(function, chosen);
    }
    all
}
