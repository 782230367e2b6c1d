//! Finds what is left in a kernel that no device can do.
//!
//! This runs after optimisation, so host-only code that can never run is harmless. Every target
//! gets the same verdict: the CPU device refuses what a GPU would.

mod problems;
mod services;

use std::collections::HashMap;

use warpway_llvm::{Module, Value};

use super::host::HOST_FLAGS;
use crate::analysis::graph::{mentioned, reachable_from, symbols_in};
use crate::passes::{diagnose, find, verdict};
use crate::{Code, Diagnostic, Frame, Result, ir};

pub(super) fn validate(module: &Module) -> Result<()> {
    let (host_flags, mut in_data) = (HOST_FLAGS.of(ir::kernel(module)), HashMap::new());
    let mut findings = find(module, |instruction| {
        problems::in_instruction(instruction, host_flags.as_deref()).or_else(|| {
            symbols_in(instruction.operands()).into_iter().find_map(|symbol| {
                // A constant is as bad as anything that it points to.
                let within = |it: Value<'_>| it.is_function() || problems::in_symbol(it).is_some();
                let all = || {
                    let next = |it| if within(it) { Vec::new() } else { mentioned(it) };
                    reachable_from([symbol], next)
                };
                in_data
                    .entry(symbol)
                    .or_insert_with(|| all().into_iter().find_map(problems::in_symbol))
                    .clone()
            })
        })
    });
    findings.iter_mut().for_each(services::explain);
    let mut diagnostics = diagnose(module, findings);
    if let Some(list) =
        module.variable("llvm.global_ctors").filter(|list| list.content_type().len() > 0)
    {
        let frame = |it| Frame { function: ir::path_of(it), location: None };
        diagnostics.push(Diagnostic::new(
            Code::Unsupported,
            "the input has constructors, which would have to run before the kernel".into(),
            "give its variables constant initial values".into(),
            mentioned(list).into_iter().map(frame).collect(),
        ));
    }
    verdict(diagnostics)
}
