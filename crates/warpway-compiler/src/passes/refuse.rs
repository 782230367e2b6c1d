//! Refusing a kernel: from the instructions at fault to one diagnostic for each cause.

mod causes;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use warpway_llvm::{Module, Value};

use crate::analysis::graph::reachable_from;
use crate::ir::{self, Fact};
use crate::{Code, Diagnostic, Error, Evidence, Frame, Result};
pub(crate) use causes::Finding;

/// More would bury the first.
const MOST_DIAGNOSTICS: usize = 32;

/// On a function: the code, the message and the help that [`explain`] leaves.
pub(crate) const EXPLANATION: Fact<(Code, String, String)> = Fact::new("explanation");

/// Says how to refuse a kernel that reaches `function`, should nothing have defined it by then.
pub(crate) fn explain(function: Value<'_>, code: Code, message: &str, help: &str) {
    EXPLANATION.set(function, &(code, message.into(), help.into()));
}

/// What a kernel does, and what to do instead.
#[derive(Clone)]
pub(crate) struct Problem {
    pub(crate) code: Code,
    pub(crate) message: String,
    pub(crate) help: String,
    /// The path of the function or variable that it is about.
    pub(crate) symbol: Option<String>,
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

pub(crate) fn verdict(diagnostics: Vec<Diagnostic>) -> Result<()> {
    if diagnostics.is_empty() { Ok(()) } else { Err(Error::Refused(diagnostics)) }
}

pub(crate) fn find<'m>(
    module: &'m Module,
    mut check: impl FnMut(Value<'m>) -> Option<Problem>,
) -> Vec<Finding<'m>> {
    let kernel = ir::kernel(module);
    let called = |function: Value<'m>| {
        function.instructions().into_iter().filter_map(Value::called_function)
    };
    let instructions = reachable_from([kernel], called).into_iter().flat_map(Value::instructions);
    let found: Vec<_> = instructions.filter_map(|it| Some((it, check(it)?))).collect();
    let reached_by = if found.is_empty() { HashMap::new() } else { shortest_calls(kernel) };
    let finding = |(instruction, problem)| {
        let calls = std::iter::successors(Some(instruction), |last: &Value<'m>| {
            reached_by.get(&last.parent()).copied().flatten()
        });
        let frames = calls.flat_map(Value::frames).map(Frame::from);
        let chain = frames.filter(|frame| ir::strip_own(&frame.function).is_none()).collect();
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

pub(crate) fn diagnose(module: &Module, findings: Vec<Finding<'_>>) -> Vec<Diagnostic> {
    let (instructions, mut diagnostics): (Vec<_>, Vec<_>) =
        causes::group(findings).into_iter().take(MOST_DIAGNOSTICS).unzip();
    if diagnostics.is_empty() {
        return diagnostics;
    }
    // A tag is the one way to find an instruction again in the module's text.
    let tag = |index: usize| ir::own_name(format_args!("refused.{index}"));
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
