//! Finds what is left in a kernel that no device can do.
//!
//! This runs after optimisation, so host-only code that can never run is harmless. Every target
//! gets the same verdict: the CPU device refuses what a GPU would.

mod causes;
mod problems;
mod services;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use warpway_llvm::{Attribute, Module, Place, Value};

use crate::analysis::graph::{closure, mentioned, symbols_in};
use crate::{Code, Diagnostic, Error, Evidence, Frame, Result, names};
use causes::Finding;

/// More would bury the first.
const MOST_DIAGNOSTICS: usize = 32;

/// The variable that stands for the current task of a Julia program.
pub(crate) const JULIA_TASK: &str = "julia.task";
/// Starts the name of each that stands for one of its objects.
pub(crate) const JULIA_OBJECT: &str = "julia.object";
/// The attributes that [`explain`] leaves.
const EXPLANATION: [&str; 3] = ["warpway-code", "warpway-message", "warpway-help"];

/// Says how to refuse a kernel that reaches `function`, should nothing have defined it by then.
pub(crate) fn explain(function: Value<'_>, code: Code, message: &str, help: &str) {
    for (key, value) in EXPLANATION.into_iter().zip([&code.to_string(), message, help]) {
        function.add_attribute(Place::Function, Attribute::Text(key, value));
    }
}

/// What a kernel does, and what to do instead.
#[derive(Clone)]
struct Problem {
    code: Code,
    message: String,
    help: String,
    /// The path of the function or variable that it is about.
    symbol: Option<String>,
}

/// `host_flags` is what the input was compiled with beyond the x86-64 baseline, if anything.
pub(crate) fn validate(module: &Module, host_flags: Option<&str>) -> Result<()> {
    let mut in_data = HashMap::new();
    let mut findings = find(module, |instruction| {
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
    });
    findings.iter_mut().for_each(services::explain);
    let mut diagnostics = diagnose(module, findings);
    if let Some(list) =
        module.variable("llvm.global_ctors").filter(|list| list.content_type().len() > 0)
    {
        let frame = |it| Frame { function: names::path_of(it), location: None };
        diagnostics.push(Diagnostic::new(
            Code::Unsupported,
            "the input has constructors, which would have to run before the kernel".into(),
            "give its variables constant initial values".into(),
            mentioned(list).into_iter().map(frame).collect(),
        ));
    }
    verdict(diagnostics)
}

/// Fails if `check` finds a problem in any instruction that the kernel reaches. It returns what the
/// kernel does, and what to do instead.
pub(crate) fn refuse_as<'m>(
    code: Code,
    module: &'m Module,
    mut check: impl FnMut(Value<'m>) -> Option<(String, String)>,
) -> Result<()> {
    let problem = |(message, help)| Problem { code, message, help, symbol: None };
    verdict(diagnose(module, find(module, |instruction| check(instruction).map(problem))))
}

fn verdict(diagnostics: Vec<Diagnostic>) -> Result<()> {
    if diagnostics.is_empty() { Ok(()) } else { Err(Error::Refused(diagnostics)) }
}

fn find<'m>(
    module: &'m Module,
    mut check: impl FnMut(Value<'m>) -> Option<Problem>,
) -> Vec<Finding<'m>> {
    let kernel = names::kernel(module);
    let called = |function: Value<'m>| {
        function.instructions().into_iter().filter_map(Value::called_function)
    };
    let instructions = closure([kernel], called).into_iter().flat_map(Value::instructions);
    let found: Vec<_> = instructions.filter_map(|it| Some((it, check(it)?))).collect();
    let reached_by = if found.is_empty() { HashMap::new() } else { shortest_calls(kernel) };
    let finding = |(instruction, problem)| {
        let calls = std::iter::successors(Some(instruction), |last: &Value<'m>| {
            reached_by.get(&last.parent()).copied().flatten()
        });
        let frames = calls.flat_map(Value::frames).map(Frame::from);
        let chain = frames.filter(|frame| !frame.function.starts_with("warpway.")).collect();
        Finding { instruction, problem, chain }
    };
    found.into_iter().map(finding).collect()
}

/// For each function, the call that reaches it through the fewest frames, inlined ones included.
fn shortest_calls(kernel: Value<'_>) -> HashMap<Value<'_>, Option<Value<'_>>> {
    let (mut reached_by, mut offers) = (HashMap::new(), vec![(kernel, None)]);
    let mut nearest = BinaryHeap::from([Reverse((0, 0))]);
    while let Some(Reverse((depth, offer))) = nearest.pop() {
        let (function, call) = offers[offer];
        if reached_by.contains_key(&function) {
            continue;
        }
        reached_by.insert(function, call);
        for call in function.instructions() {
            if let Some(callee) = call.called_function().filter(|it| !it.is_declaration()) {
                nearest.push(Reverse((depth + call.frames().len(), offers.len())));
                offers.push((callee, Some(call)));
            }
        }
    }
    reached_by
}

fn diagnose(module: &Module, findings: Vec<Finding<'_>>) -> Vec<Diagnostic> {
    let (instructions, mut diagnostics): (Vec<_>, Vec<_>) =
        causes::group(findings).into_iter().take(MOST_DIAGNOSTICS).unzip();
    if diagnostics.is_empty() {
        return diagnostics;
    }
    // A tag is the one way to find an instruction again in the module's text.
    let tag = |index: usize| format!("warpway.refused.{index}");
    let set_tags = |present| {
        instructions.iter().enumerate().for_each(|(index, it)| it.set_tag(&tag(index), present));
    };
    set_tags(true);
    let text = module.to_text();
    set_tags(false);
    for (index, diagnostic) in diagnostics.iter_mut().enumerate() {
        let tag = format!("!{} ", tag(index));
        let line = text.lines().position(|line| line.contains(&tag));
        diagnostic.evidence = line.map(|line| Evidence { module: text.clone(), line });
    }
    diagnostics
}
