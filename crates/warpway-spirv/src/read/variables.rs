//! Global variables.

use std::fmt::Write;

use rspirv::spirv::{BuiltIn, Decoration, LinkageType, Op, StorageClass};

use super::Reader;
use super::decode::{self, Instruction};
use super::error::{Result, invalid, unsupported};
use super::symbols::linkage_text;
use super::text::{list, quoted};
use super::types::{Kind, Type};
use super::values::{Known, Lazy, Value};
use crate::builtins;
use crate::notes::STRUCTORS;

/// Where the functions without a priority run.
const LAST: u32 = 65535;

impl<'a> Reader<'a> {
    /// The address of a variable.
    pub(super) fn global_variable(&mut self, it: Instruction<'a>, ty: &Type) -> Result<Value> {
        let ((_, initial), symbol) = (self.content(it, ty)?, self.symbol(it.id)?);
        let which = match self.preamble.number(it.id, Decoration::BuiltIn) {
            Some(number) => Some(
                BuiltIn::from_u32(number).map_or_else(|| invalid("the builtin is unknown"), Ok)?,
            ),
            None => builtins::variable_named(&symbol.name).map(|it| it.0),
        };
        if let Some(which) = which {
            return self.builtin_type(which).map(|_| Value::lazy(ty, Lazy::Builtin(which, None)));
        } else if it.word(0)? == StorageClass::Input as u32 {
            return unsupported("an input that is no builtin");
        }
        match initial.and_then(|id| self.operand(id).ok()).as_ref().and_then(Value::as_lazy) {
            Some(&Lazy::Sampler(bits)) => Ok(Value::lazy(ty, Lazy::SamplerVariable(bits))),
            _ => Ok(Value::symbol(ty, &symbol.text)),
        }
    }

    /// Lets a constant name a variable that comes later, as a cycle must.
    pub(super) fn announce_variable(&mut self, it: Instruction<'a>) -> Result<()> {
        let ty = self.pointer_type(it.choice(0, StorageClass::from_u32)?, None)?;
        let pointer = self.definition(it.ty)?;
        let pointee = pointer.words.get(1).copied().filter(|_| pointer.op == Op::TypePointer);
        let Kind::Pointer { class, .. } = ty.kind else { return Ok(()) };
        let address = Value::symbol(&self.pointer_type(class, pointee)?, &self.symbol(it.id)?.text);
        self.define(it.id, address)
    }

    /// Adds the text of a variable, once all constants are known.
    pub(super) fn write_variable(&mut self, it: Instruction<'a>) -> Result<()> {
        let address = self.operand(it.id)?;
        let (content, initial) = self.content(it, &address.ty)?;
        let initial = initial
            .filter(|_| address.as_lazy().is_none())
            .map(|id| self.value(id)?.expect(&content));
        let (initial, symbol) = (initial.transpose()?, self.symbol(it.id)?);
        if address.as_lazy().is_some() || symbol.is_shadow {
            return Ok(());
        } else if symbol.name.starts_with("llvm.") {
            return self.special_variable(&symbol.name.clone(), initial);
        }
        let (class, space) =
            (it.choice(0, StorageClass::from_u32)?, address.ty.space().unwrap_or(0));
        let is_constant = class == StorageClass::UniformConstant
            || self.preamble.has(it.id, Decoration::Constant);
        let (linkage, value) = match initial {
            _ if matches!(content.kind, Kind::Void | Kind::Function(_)) => {
                return invalid("the variable holds nothing");
            }
            None if symbol.linkage == Some(LinkageType::Import) => {
                (" external", content.text.clone())
            }
            Some(value) if symbol.linkage == Some(LinkageType::Import) => {
                (" available_externally", value.to_string())
            }
            Some(value) => (linkage_text(symbol.linkage), value.to_string()),
            None => {
                let value =
                    if class == StorageClass::Workgroup { Value::undefined } else { Value::zero };
                (
                    linkage_text(symbol.linkage),
                    content.bytes().map(|_| value(&content).to_string())?,
                )
            }
        };
        let kind = if is_constant { "constant" } else { "global" };
        let mut text = format!("{} ={linkage} addrspace({space}) {kind} {value}", symbol.text);
        if let Some(align) = self.alignment_of(it.id)? {
            let _ = write!(text, ", align {align}");
        }
        let mut notes = Vec::new();
        for words in self.preamble.decorations(it.id, Decoration::UserSemantic) {
            let (note, _) = decode::string(words)?;
            self.spend(3 * note.len())?;
            notes.push(format!("!{{i32 {}, !{}}}", Decoration::UserSemantic as u32, quoted(&note)));
        }
        if !notes.is_empty() {
            let _ = write!(text, ", !spirv.Decorations !{{{}}}", list(notes));
        }
        self.marks.add(&mut self.sections.variables, it);
        let _ = writeln!(self.sections.variables, "{text}");
        Ok(())
    }

    /// LLVM prescribes the type of its own variables, which a producer without function pointers
    /// has lost: only the symbols are taken from under their casts.
    fn special_variable(&mut self, name: &str, initial: Option<Value>) -> Result<()> {
        let Some(initial) = initial else { return Ok(()) };
        let symbol = |value: &Value| match &value.known {
            Known::Expression(_, Some(symbol)) => Ok(Some(symbol.clone())),
            Known::Zero | Known::Undefined => Ok(None),
            _ => unsupported(format!("an entry of `{name}` that is no symbol")),
        };
        let entries = self.members(&initial)?;
        if let Some(which) = STRUCTORS.iter().position(|&it| it == name) {
            for entry in entries {
                let (priority, function) = (self.extract(&entry, 0)?, self.extract(&entry, 1)?);
                let priority = priority.as_bits().map_or(LAST, |it| it as u32);
                self.structors[which].extend(symbol(&function)?.map(|it| (priority, it)));
            }
        } else if matches!(name, "llvm.used" | "llvm.compiler.used") {
            let entries: Vec<_> =
                entries.iter().filter(|it| symbol(it).is_ok_and(|it| it.is_some())).collect();
            if let Some(first) = entries.first() {
                let (count, ty, entries) = (entries.len(), &first.ty, list(&entries));
                let _ = writeln!(
                    self.sections.variables,
                    "@{name} = appending global [{count} x {ty}] [{entries}], section \"llvm.metadata\""
                );
            }
        }
        Ok(())
    }

    /// Runs a kernel before the program, or after it.
    pub(super) fn add_structor(&mut self, which: usize, kernel: &str) {
        self.structors[which].push((LAST, kernel.into()));
    }

    pub(super) fn write_structors(&mut self) -> Result<()> {
        const ENTRY: &str = "{ i32, ptr, ptr }";
        for &(which, priority, function) in &self.wrapped_structors {
            let symbol = self.symbol(function)?.text.clone();
            self.structors[which].push((priority, symbol));
        }
        for (name, all) in STRUCTORS.iter().zip(&self.structors).filter(|it| !it.1.is_empty()) {
            let entries =
                list(all.iter().map(|(priority, it)| {
                    format!("{ENTRY} {{ i32 {priority}, ptr {it}, ptr null }}")
                }));
            let _ = writeln!(
                self.sections.variables,
                "@{name} = appending global [{} x {ENTRY}] [{entries}]",
                all.len()
            );
        }
        Ok(())
    }
}
