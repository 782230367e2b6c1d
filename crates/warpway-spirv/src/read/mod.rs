//! SPIR-V to LLVM's text, in safe Rust and without LLVM.
//!
//! The reader checks what it needs to understand a module, and is no validator. Its time and memory
//! are bounded by one allowance, which each use of a type or a value and each line of text draws on.

mod arithmetic;
mod build;
mod builtins;
mod calls;
mod composites;
mod decode;
mod enqueue;
mod error;
mod flow;
mod fold;
mod function;
mod host;
mod images;
mod kernels;
mod lines;
mod marks;
mod memory;
mod preamble;
mod symbols;
mod text;
mod types;
mod values;
mod variables;

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::rc::Rc;

use rspirv::spirv::{Op, SourceLanguage};
use warpway_llvm::{Context, Module};

use self::decode::Instruction;
pub use self::decode::is_spirv;
pub use self::error::{Problem, ReadError};
use self::error::{Result, invalid, unsupported};
use self::marks::{Marks, locate};
use self::text::{Names, list, quoted};
use crate::{Environment, ReadOptions, data_layout};

/// The allowance is this much, and [`PER_BYTE`] more for each byte of the module.
const ALLOWANCE: usize = 16 << 20;
const PER_BYTE: usize = 64;

/// What an instruction has defined.
#[derive(Clone)]
enum Entry {
    Nothing,
    Type(types::Type),
    /// With the number of its block.
    Value(values::Value, usize),
}

/// The parts of the text.
#[derive(Default)]
struct Sections {
    types: String,
    variables: String,
    functions: String,
    declarations: String,
    metadata: String,
    nodes: usize,
}

struct Reader<'a> {
    options: &'a ReadOptions,
    instructions: &'a [Instruction<'a>],
    definitions: &'a [u32],
    /// The index of the instruction that an error is about.
    at: usize,
    marks: Marks,
    allowance: Cell<usize>,
    preamble: preamble::Preamble<'a>,
    /// One for each instruction.
    entries: Vec<Entry>,
    symbols: HashMap<u32, symbols::Symbol>,
    signatures: HashMap<u32, Rc<symbols::Signature>>,
    kernels: HashMap<u32, Vec<symbols::Kernel>>,
    struct_names: Names,
    symbol_names: Names,
    /// The names that the text has in any way, and those of them that are not imported functions.
    declared: HashSet<String>,
    defined: HashSet<String>,
    specialized: HashSet<u32>,
    /// The priority and the symbol of each constructor, and of each destructor.
    structors: [Vec<(u32, Rc<str>)>; 2],
    /// The list, the priority and the function of those that had an entry point only to be called.
    wrapped_structors: Vec<(usize, u32, u32)>,
    /// The nodes of `spirv.ExecutionMode`.
    modes: Vec<String>,
    lines: lines::Lines,
    body: function::Body,
    sections: Sections,
}

/// Translates a module for OpenCL to LLVM's text. LLVM may still refuse the text of an invalid
/// module: [`read_module`] also reports that at its place in the SPIR-V.
pub fn read(bytes: &[u8], options: &ReadOptions) -> std::result::Result<String, ReadError> {
    read_with(bytes, options, Marks::Off)
}

fn read_with(
    bytes: &[u8],
    options: &ReadOptions,
    marks: Marks,
) -> std::result::Result<String, ReadError> {
    let words = decode::words(bytes)?;
    if (words[1] >> 8) as u8 > options.max_version.0 {
        let problem =
            Problem::Options(format!("its version is later than {}", options.max_version));
        return Err(ReadError { offset: 1, opcode: None, problem });
    }
    let decoded = decode::decode(&words, bytes.len().is_multiple_of(4));
    let mut reader = Reader {
        options,
        instructions: &decoded.instructions,
        definitions: &decoded.definitions,
        at: 0,
        marks,
        allowance: Cell::new(ALLOWANCE.saturating_add(bytes.len().saturating_mul(PER_BYTE))),
        preamble: Default::default(),
        entries: vec![Entry::Nothing; decoded.instructions.len()],
        symbols: HashMap::new(),
        signatures: HashMap::new(),
        kernels: HashMap::new(),
        struct_names: Names::default(),
        symbol_names: Names::default(),
        declared: HashSet::new(),
        defined: HashSet::new(),
        specialized: HashSet::new(),
        structors: Default::default(),
        wrapped_structors: Vec::new(),
        modes: Vec::new(),
        lines: Default::default(),
        body: Default::default(),
        sections: Sections::default(),
    };
    reader.read_preamble().map_err(|problem| reader.blame(problem))?;
    if let Some(error) = &decoded.error {
        return Err(error.clone());
    }
    reader.module().map_err(|problem| reader.blame(problem))
}

/// Translates a module for OpenCL to one of LLVM's, which has been verified.
pub fn read_module(
    context: &Context,
    name: &str,
    bytes: &[u8],
    options: &ReadOptions,
) -> std::result::Result<Module, ReadError> {
    let parse = |text: &str| {
        let module = context.parse("", text.as_bytes())?;
        module.set_name(name);
        module.verify().map(|()| module)
    };
    parse(&read(bytes, options)?).or_else(|_| {
        let text = read_with(bytes, options, Marks::On)?;
        parse(&text).map_err(|error| locate(&text, &error.to_string()))
    })
}

impl Sections {
    fn next_node(&self) -> String {
        format!("!{}", self.nodes)
    }

    /// Adds a node of metadata, and gives its name.
    fn node(&mut self, text: &str) -> String {
        let name = self.next_node();
        let _ = writeln!(self.metadata, "{name} = {text}");
        self.nodes += 1;
        name
    }
}

impl<'a> Reader<'a> {
    fn blame(&self, problem: Problem) -> ReadError {
        let it = self.instructions.get(self.at);
        ReadError {
            offset: it.map_or(5, |it| it.offset as usize),
            opcode: it.map(|it| it.op as u16),
            problem,
        }
    }

    fn spend(&self, amount: usize) -> Result<()> {
        let left = self.allowance.get().checked_sub(amount);
        self.allowance.set(left.unwrap_or(0));
        left.map(drop).ok_or(Problem::Limit("its translation's size, 16 MiB and 64 times its own"))
    }

    fn is_host(&self) -> bool {
        self.preamble.host.is_some()
    }

    /// The index of the instruction that defines an id.
    fn index(&self, id: u32) -> Result<usize> {
        match self.definitions.get(id as usize) {
            Some(&place @ 1..) => Ok(place as usize - 1),
            _ => invalid(format!("%{id} is not defined")),
        }
    }

    fn definition(&self, id: u32) -> Result<Instruction<'a>> {
        self.index(id).map(|index| self.instructions[index])
    }

    fn module(&mut self) -> Result<String> {
        if self.preamble.size_bits == 0 {
            return invalid("the module ends without a memory model");
        }
        let (functions, globals) = self.outline()?;
        let is_variable = |&&at: &&usize| {
            matches!(self.instructions[at].op, Op::Variable | Op::UntypedVariableKHR)
        };
        let variables: Vec<_> = globals.iter().filter(is_variable).copied().collect();
        self.name_symbols(&functions, &variables)?;
        type Step<'a> = fn(&mut Reader<'a>, Instruction<'a>) -> Result<()>;
        let steps: [(&[usize], Step<'a>); 3] = [
            (&variables, Self::announce_variable),
            (&globals, Self::global),
            (&variables, Self::write_variable),
        ];
        for (indices, step) in steps {
            for &at in indices {
                self.at = at;
                step(self, self.instructions[at])?;
            }
        }
        if let Some(number) =
            self.options.constants.0.keys().find(|it| !self.specialized.contains(it))
        {
            return Err(Problem::Options(format!(
                "the module has no specialisation constant {number}"
            )));
        }
        for function in &functions {
            let signature = self.signature(function)?;
            self.signatures.insert(self.instructions[function.start].id, signature.into());
        }
        functions.iter().try_for_each(|function| self.function(function))?;
        self.write_structors()?;
        Ok(self.text())
    }

    /// The functions, and the indices of what lies outside them and is not in the preamble.
    fn outline(&mut self) -> Result<(Vec<symbols::Extent>, Vec<usize>)> {
        let (mut functions, mut globals, mut start) = (Vec::new(), Vec::new(), None);
        for (at, &it) in self.instructions.iter().enumerate() {
            self.at = at;
            match (it.op, start) {
                (Op::Function, None) => start = Some(at),
                (Op::Function, Some(_)) => return invalid("the function before has no end"),
                (Op::FunctionEnd, Some(first)) => {
                    functions.push(first..at);
                    start = None;
                }
                (Op::Line | Op::NoLine, _) | (_, Some(_)) => {}
                (op, None) if preamble::covers(op) || self.is_ignored(it) => {}
                _ => globals.push(at),
            }
        }
        if start.is_some() {
            invalid("the file ends inside a function")
        } else {
            Ok((functions, globals))
        }
    }

    fn global(&mut self, it: Instruction<'a>) -> Result<()> {
        self.marks.add(&mut self.sections.types, it);
        if self.define_type(it)? {
            return Ok(());
        } else if it.ty == 0 {
            return unsupported("this instruction, outside the functions of a kernel,");
        }
        let ty = self.ty(it.ty)?;
        let value = match it.op {
            Op::Variable | Op::UntypedVariableKHR => self.global_variable(it, &ty)?,
            _ => match self.constant(it, &ty)? {
                Some(value) => value.expect(&ty)?.retyped(&ty),
                None => return unsupported("this instruction, outside the functions of a kernel,"),
            },
        };
        self.define(it.id, value)
    }

    fn text(&mut self) -> String {
        let (triple, layout) = match (self.preamble.host.clone(), self.preamble.size_bits) {
            (Some(host), _) => host,
            (_, 32) => ("spir-unknown-unknown".into(), data_layout(32)),
            _ => ("spir64-unknown-unknown".into(), data_layout(64)),
        };
        let mut named = Vec::new();
        if let Some(unit) = self.lines.unit.take() {
            named.push(("llvm.dbg.cu", unit));
            named.push((
                "llvm.module.flags",
                self.sections.node("!{i32 2, !\"Debug Info Version\", i32 3}"),
            ));
        }
        if !self.modes.is_empty() {
            named.push(("spirv.ExecutionMode", list(&self.modes)));
        }
        if !self.is_host() {
            let (major, minor) = match self.preamble.source {
                (language, number @ 100_000..400_000)
                    if language == SourceLanguage::OpenCL_C as u32 =>
                {
                    (number / 100_000, number / 1000 % 100)
                }
                _ if self.options.environment == Environment::OpenCl12 => (1, 2),
                _ => (2, 0),
            };
            let node = self.sections.node(&format!("!{{i32 {major}, i32 {minor}}}"));
            named.extend([("opencl.ocl.version", node.clone()), ("opencl.spir.version", node)]);
        }
        let Sections { types, variables, functions, declarations, metadata, .. } = &self.sections;
        let header = format!(
            "target datalayout = {}\ntarget triple = {}\n",
            quoted(&layout),
            quoted(&triple)
        );
        let named: String =
            named.iter().map(|(name, nodes)| format!("!{name} = !{{{nodes}}}\n")).collect();
        [&header, types, variables, functions, declarations, &named, metadata]
            .map(String::as_str)
            .concat()
    }
}
