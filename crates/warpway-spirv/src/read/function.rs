//! One function's body. Blocks that nothing reaches are left out.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;
use std::ops::Range;

use rspirv::spirv::{LoopControl, Op};

use super::decode::Instruction;
use super::error::{Result, invalid};
use super::flow::Flow;
use super::symbols::Signature;
use super::text::{identifier, list};
use super::types::Type;
use super::values::{Known, Value, wide};
use super::{Entry, Reader};

/// Where a value is defined if it is in no block.
pub(super) const EVERYWHERE: usize = usize::MAX;

/// The function that is being read.
#[derive(Default)]
pub(super) struct Body {
    pub(super) is_open: bool,
    /// The text of the block that is being read.
    pub(super) out: String,
    /// The `alloca`s.
    pub(super) slots: String,
    /// What ends each instruction.
    pub(super) location: String,
    /// What the next names start with.
    stem: String,
    count: u32,
    /// The numbers that the current instruction may give its values, which LLVM reads faster than
    /// names. They must rise through the text, so each instruction has its own few.
    numbers: Range<usize>,
    pub(super) block: usize,
    flow: Flow,
}

struct Phi<'a> {
    at: usize,
    value: Value,
    /// The id for each predecessor's label.
    sources: HashMap<u32, &'a u32>,
    incoming: Vec<String>,
}

impl Body {
    /// Parameters keep their names only if they have no dot, so these are unlike them.
    pub(super) fn fresh(&mut self) -> String {
        self.count += 1;
        format!("%{}.{}", self.stem, self.count)
    }

    /// The name of a value that stays at its place in the block.
    pub(super) fn next(&mut self) -> String {
        self.numbers.next().map_or_else(|| self.fresh(), |number| format!("%{number}"))
    }

    /// Whether what `block` defines can be used here.
    pub(super) fn sees(&self, block: usize) -> bool {
        block == EVERYWHERE || self.flow.dominators.dominates(block, self.block)
    }
}

impl<'a> Reader<'a> {
    fn name_after(&mut self, id: u32, otherwise: &str) {
        let given = self.preamble.names.get(&id).and_then(|it| identifier(it));
        let is_numbered = given.is_none() && self.at < 1 << 28;
        self.body.numbers = if is_numbered { 8 * self.at..8 * self.at + 8 } else { 0..0 };
        self.body.stem.clear();
        self.body.stem += given.unwrap_or(otherwise);
    }

    /// Defines the parameters, and gives their text.
    pub(super) fn parameters(&mut self, signature: &Signature) -> Result<Vec<String>> {
        self.body = Body::default();
        let (mut taken, mut texts) = (HashSet::new(), Vec::new());
        for parameter in &signature.parameters {
            self.name_after(parameter.id, "v");
            let is_named = self.preamble.names.get(&parameter.id) == Some(&self.body.stem);
            let name = match &self.body.stem {
                stem if is_named && !stem.contains('.') && taken.insert(stem.clone()) => {
                    format!("%{stem}")
                }
                _ => self.body.fresh(),
            };
            texts.push(format!("{}{} {name}", parameter.ty, parameter.attributes));
            self.define(parameter.id, Value::new(&parameter.ty, &name, Known::Nothing))?;
        }
        Ok(texts)
    }

    pub(super) fn define(&mut self, id: u32, value: Value) -> Result<()> {
        let block = if self.body.is_open { self.body.block } else { EVERYWHERE };
        let index = self.index(id)?;
        self.entries[index] = Entry::Value(value, block);
        Ok(())
    }

    /// The text of the blocks in `range`.
    pub(super) fn blocks(&mut self, range: Range<usize>, result: &Type) -> Result<String> {
        let flow = self.flow(range)?;
        let (blocks, order) = (flow.blocks.clone(), flow.dominators.order.clone());
        (self.body.flow, self.body.is_open) = (flow, true);
        let (mut labels, mut phis, mut loops) = (Vec::new(), Vec::new(), HashMap::new());
        for (number, block) in blocks.iter().enumerate() {
            self.body.block = number;
            self.name_after(self.instructions[block.start].id, "b");
            labels.push(self.body.fresh());
            phis.push(self.phis(block.clone())?);
            if let Some(hint) = self.loop_hint(block.clone()) {
                loops.insert(number, hint);
            }
        }
        let mut texts = BTreeMap::new();
        for number in order {
            let Range { start, end } = blocks[number];
            self.body.block = number;
            self.set_line(None);
            for at in start + 1..end - 1 {
                self.begin(at);
                self.instruction(self.instructions[at])?;
            }
            self.body.numbers = 0..0;
            self.feed_phis(self.instructions[start].id, &labels[number], &mut phis)?;
            self.begin(end - 1);
            let successors = &self.body.flow.successors[number];
            let targets: Vec<_> = successors.iter().map(|&it| labels[it].as_str()).collect();
            let hint =
                successors.iter().filter(|&&it| self.body.sees(it)).find_map(|it| loops.get(it));
            let text = self.terminator(self.instructions[end - 1], &targets, result)?;
            self.statement(format_args!("{text}{}", hint.map_or("", String::as_str)))?;
            texts.insert(number, std::mem::take(&mut self.body.out));
        }
        let mut out = String::new();
        for (number, text) in texts {
            let _ =
                write!(out, "{}:\n{}", &labels[number][1..], std::mem::take(&mut self.body.slots));
            for Phi { value, incoming, .. } in &phis[number] {
                let _ = writeln!(out, "  {} = phi {} {}", value.text, value.ty, list(incoming));
            }
            out += &text;
        }
        Ok(out)
    }

    fn begin(&mut self, at: usize) {
        self.at = at;
        self.name_after(self.instructions[at].id, "v");
        self.marks.add(&mut self.body.out, self.instructions[at]);
    }

    fn phis(&mut self, block: Range<usize>) -> Result<Vec<Phi<'a>>> {
        let mut phis = Vec::new();
        for at in block.filter(|&at| self.instructions[at].op == Op::Phi).collect::<Vec<_>>() {
            let it = self.instructions[at];
            self.at = at;
            self.name_after(it.id, "v");
            let (ty, (pairs, rest)) = (self.ty(it.ty)?, it.words.as_chunks());
            if !rest.is_empty() || self.body.block == 0 || ty.size.is_none() {
                return invalid("a phi needs a sized type, predecessors, and a value for each");
            }
            let mut sources = HashMap::new();
            if pairs
                .iter()
                .any(|[id, label]| sources.insert(*label, id).is_some_and(|other| other != id))
            {
                return invalid("a predecessor has two values");
            }
            let value = Value::new(&ty, &self.body.fresh(), Known::Nothing);
            self.define(it.id, value.clone())?;
            phis.push(Phi { at, value, sources, incoming: Vec::new() });
        }
        Ok(phis)
    }

    /// Gives each phi that this block leads to its value, once for each edge.
    fn feed_phis(&mut self, id: u32, label: &str, phis: &mut [Vec<Phi<'a>>]) -> Result<()> {
        let mut edges = BTreeMap::new();
        for &successor in &self.body.flow.successors[self.body.block] {
            *edges.entry(successor).or_insert(0) += 1;
        }
        for (successor, count) in edges {
            for phi in &mut phis[successor] {
                self.at = phi.at;
                let Some(&&source) = phi.sources.get(&id) else {
                    return invalid(format!("there is no value for the predecessor %{id}"));
                };
                let entry =
                    format!("[ {}, {label} ]", self.value(source)?.expect(&phi.value.ty)?.text);
                self.spend((entry.len() + size_of::<String>()).saturating_mul(count))?;
                phi.incoming.extend(std::iter::repeat_n(entry, count));
            }
        }
        Ok(())
    }

    /// What a branch back to this block says about unrolling.
    fn loop_hint(&mut self, block: Range<usize>) -> Option<String> {
        let merge = self.instructions[block].iter().find(|it| it.op == Op::LoopMerge)?;
        let control = LoopControl::from_bits_truncate(merge.word(2).ok()?);
        let hint = match () {
            _ if control.contains(LoopControl::DONT_UNROLL) => {
                "!\"llvm.loop.unroll.disable\"".into()
            }
            _ if control.contains(LoopControl::PARTIAL_COUNT) => {
                let index = 3 + (control.bits() & 0xf8).count_ones() as usize;
                format!("!\"llvm.loop.unroll.count\", i32 {}", merge.word(index).ok()?)
            }
            _ if control.contains(LoopControl::UNROLL) => "!\"llvm.loop.unroll.enable\"".into(),
            _ => return None,
        };
        let itself = self.sections.next_node();
        Some(format!(
            ", !llvm.loop {}",
            self.sections.node(&format!("distinct !{{{itself}, !{{{hint}}}}}"))
        ))
    }

    fn terminator(
        &mut self,
        it: Instruction<'a>,
        targets: &[&str],
        result: &Type,
    ) -> Result<String> {
        Ok(match it.op {
            Op::Branch => format!("br label {}", targets[0]),
            Op::BranchConditional => {
                let condition = self.value(it.word(0)?)?.expect(&Type::int(1))?;
                format!("br {condition}, label {}, label {}", targets[0], targets[1])
            }
            Op::Switch => {
                let ([selector], mut seen) = (self.first(it)?, HashSet::new());
                let mut text = format!("switch {selector}, label {} [", targets[0]);
                for (case, target) in self.cases(it)?.zip(&targets[1..]) {
                    let case = Value::number(&selector.ty, wide(&case[..case.len() - 1]));
                    if !seen.insert(case.as_bits()) {
                        return invalid(format!("the case {} is there twice", case.text));
                    }
                    let _ = write!(text, " {case}, label {target}");
                }
                text + " ]"
            }
            Op::Return if result.is_void() => "ret void".into(),
            Op::Return => return invalid("the function must return a value"),
            Op::ReturnValue => format!("ret {}", self.value(it.word(0)?)?.expect(result)?),
            _ => "unreachable".into(),
        })
    }

    fn instruction(&mut self, it: Instruction<'a>) -> Result<()> {
        match it.op {
            // What is known of lifetimes only helps an optimiser.
            Op::LifetimeStart | Op::LifetimeStop => return Ok(()),
            Op::Nop | Op::Phi => return Ok(()),
            Op::SelectionMerge | Op::LoopMerge | Op::LoopControlINTEL => return Ok(()),
            Op::Line | Op::NoLine => return self.line(it),
            Op::Store => return self.write_memory(it),
            Op::CopyMemory | Op::CopyMemorySized => return self.copy_memory(it),
            _ if self.is_ignored(it) => return self.line(it),
            _ => {}
        }
        let ty = if it.ty == 0 { Type::void() } else { self.ty(it.ty)? };
        let value = match it.op {
            Op::Load => self.read_memory(it, &ty)?,
            Op::Variable | Op::UntypedVariableKHR => self.local_variable(it, &ty)?,
            Op::Undef => ty.bytes().map(|_| Value::undefined(&ty))?,
            _ => match self.compute(it, &ty)? {
                Some(value) => value,
                None => self.call(it, &ty)?,
            },
        };
        let value = value.expect(&ty)?.retyped(&ty);
        if ty.is_void() { Ok(()) } else { self.define(it.id, value) }
    }
}
