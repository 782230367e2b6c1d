//! Finds what is left in a kernel that no device can do.
//!
//! This runs after optimisation, so host-only code that can never run is harmless. Every target
//! gets the same verdict: the CPU device refuses what a GPU would.

mod problems;

use std::collections::HashMap;

use warpway_llvm::{Module, Value};

use crate::analysis::graph::{closure, mentioned, symbols_in};
use crate::error::primary;
use crate::{Diagnostic, Error, Frame, Result, names};

/// More would bury the first.
const MOST_DIAGNOSTICS: usize = 12;

/// What a kernel does, and what to do instead.
pub(crate) type Problem = (String, String);

/// `host_flags` is what the input was compiled with beyond the x86-64 baseline, if anything.
pub(crate) fn validate(module: &Module, host_flags: Option<&str>) -> Result<()> {
    let mut in_data = HashMap::new();
    refuse(module, |instruction| {
        problems::in_instruction(instruction, host_flags).or_else(|| {
            symbols_in(instruction.operands()).into_iter().find_map(|symbol| {
                // A constant is as bad as anything that it points to.
                let within = |it: Value<'_>| it.is_function() || problems::in_symbol(it).is_some();
                let all =
                    || closure([symbol], |it| if within(it) { Vec::new() } else { mentioned(it) });
                in_data
                    .entry(symbol)
                    .or_insert_with(|| all().into_iter().find_map(problems::in_symbol))
                    .clone()
            })
        })
    })?;
    match module.variable("llvm.global_ctors").filter(|list| list.content_type().len() > 0) {
        None => Ok(()),
        Some(list) => Err(Error::Refused(vec![Diagnostic {
            message: "the input has constructors, which would have to run before the kernel".into(),
            help: "give its variables constant initial values".into(),
            chain: mentioned(list)
                .into_iter()
                .map(|it| Frame { function: names::path_of(it), location: None })
                .collect(),
        }])),
    }
}

/// Fails if `check` finds a problem in any instruction that the kernel reaches.
pub(crate) fn refuse<'m>(
    module: &'m Module,
    mut check: impl FnMut(Value<'m>) -> Option<Problem>,
) -> Result<()> {
    let kernel = names::kernel(module);
    // For each function, the call through which it is first reached.
    let mut reached_by = HashMap::new();
    let functions = closure([kernel], |function| {
        let calls = function
            .instructions()
            .into_iter()
            .filter_map(|call| Some((call.called_function()?, call)));
        let callees: Vec<_> = calls.filter(|(callee, _)| *callee != kernel).collect();
        for &(callee, call) in &callees {
            reached_by.entry(callee).or_insert(call);
        }
        callees.into_iter().map(|(callee, _)| callee)
    });

    let mut diagnostics = Vec::<Diagnostic>::new();
    for instruction in functions.into_iter().flat_map(Value::instructions) {
        let Some((message, help)) = check(instruction) else { continue };
        let calls = std::iter::successors(Some(instruction), |last| {
            reached_by.get(&last.parent()).copied()
        });
        let frames = calls.flat_map(Value::frames).map(Frame::from);
        let chain: Vec<_> =
            frames.filter(|frame| !frame.function.starts_with("warpway.")).collect();
        // One line of the user's can lead to dozens of system calls; the nearest explains it.
        let repeats = |other: &Diagnostic| match primary(&chain) {
            Some(place) => other.location() == Some(place),
            None => other.message == message,
        };
        if diagnostics.len() < MOST_DIAGNOSTICS && !diagnostics.iter().any(repeats) {
            diagnostics.push(Diagnostic { message, help, chain });
        }
    }
    if diagnostics.is_empty() { Ok(()) } else { Err(Error::Refused(diagnostics)) }
}
