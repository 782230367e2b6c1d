//! What clang's metadata says of a kernel: its parameters in OpenCL C, and its attributes.

use std::fmt::Write;

use rspirv::spirv::{Decoration, ExecutionMode, FunctionParameterAttribute, Op};

use super::Reader;
use super::error::{Result, invalid};
use super::symbols::{Kernel, Parameter, Signature};
use super::text::{list, quoted};
use super::types::Type;
use super::values::Value;
use crate::handle::{ACCESS_QUALIFIERS, Handle};
use crate::notes;

impl Reader<'_> {
    /// The attachments of a kernel's header.
    pub(super) fn kernel_metadata(
        &mut self,
        kernel: &Kernel,
        signature: &Signature,
    ) -> Result<String> {
        const KINDS: [&str; 6] =
            ["addr_space", "access_qual", "type", "base_type", "type_qual", "name"];
        let rows =
            signature.parameters.iter().map(|it| self.describe(it)).collect::<Result<Vec<_>>>()?;
        let mut out = String::new();
        for (column, kind) in KINDS.iter().enumerate() {
            let noted = self.preamble.lists.get(&format!(
                "kernel_arg_{}.{}",
                kind.replace("base_", ""),
                kernel.name
            ));
            let noted = noted.map(|it| notes::items(it)).filter(|it| it.len() == rows.len());
            let items =
                noted.unwrap_or_else(|| rows.iter().map(|it| it[column].as_str()).collect());
            let item = |text: &&str| {
                if column == 0 { format!("i32 {text}") } else { format!("!{}", quoted(text)) }
            };
            let _ = write!(out, " !kernel_arg_{kind} !{{{}}}", list(items.iter().map(item)));
        }
        let start = self.at;
        for at in self.preamble.modes.get(&kernel.entry).cloned().unwrap_or_default() {
            self.at = at;
            out += &self.mode(&format!("@{}", quoted(&kernel.name)))?;
        }
        self.at = start;
        self.spend(out.len()).map(|()| out)
    }

    fn describe(&self, parameter: &Parameter) -> Result<[String; 6]> {
        let (id, mut ty) = (parameter.id, parameter.ty.clone());
        let has = |attribute| self.parameter_has(id, attribute);
        if has(FunctionParameterAttribute::ByVal) && ty.space().is_some() {
            ty = self.typed_pointee(&ty)?;
        }
        let access = ty.handle().and_then(Handle::access);
        let name = match ty.handle() {
            Some(handle) => handle.source_name(),
            None => self.c_type(&ty, !has(FunctionParameterAttribute::Zext)).source_name(),
        };
        let qualifiers = [
            (has(FunctionParameterAttribute::NoAlias), "restrict"),
            (has(FunctionParameterAttribute::NoWrite) || ty.space() == Some(2), "const"),
            (self.preamble.has(id, Decoration::Volatile), "volatile"),
            (matches!(ty.handle(), Some(Handle::Pipe(_))), "pipe"),
        ];
        let given = self.preamble.names.get(&id).cloned().unwrap_or_default();
        self.spend(given.len() + name.len() + 200)?;
        Ok([
            ty.space().unwrap_or(access.is_some().into()).to_string(),
            access.map_or("none", |it| ACCESS_QUALIFIERS[it as usize]).into(),
            name.clone(),
            name,
            qualifiers.iter().filter(|it| it.0).map(|it| it.1).collect::<Vec<_>>().join(" "),
            given,
        ])
    }

    /// The attachment for the current execution mode. Without one, it goes in the module's list.
    fn mode(&mut self, kernel: &str) -> Result<String> {
        use ExecutionMode::*;
        let it = self.instructions[self.at];
        self.spend(kernel.len() + 16 * it.words.len() + 32)?;
        let mode = it.choice(1, ExecutionMode::from_u32)?;
        let number = |&word| match it.op {
            Op::ExecutionModeId => self.literal(word).map(|it| it as u32),
            _ => Ok(word),
        };
        // It only allows what is never done here.
        if mode == FPFastMathDefault {
            return Ok(String::new());
        }
        let numbers = it.from(2).iter().map(number).collect::<Result<Vec<_>>>()?;
        let operands = list(numbers.iter().map(|&it| Value::word(it)));
        let name = match (mode, &numbers[..]) {
            (LocalSize | LocalSizeId, [_, _, _]) => "reqd_work_group_size",
            (LocalSizeHint | LocalSizeHintId, [_, _, _]) => "work_group_size_hint",
            (SubgroupSize, [_]) => "intel_reqd_sub_group_size",
            (VecTypeHint, &[hint]) => {
                let scalar = match hint & 0xffff {
                    kind @ 0..4 => Type::int(8 << kind),
                    kind @ 4..7 => Type::float(1 << kind),
                    _ => return invalid("the hint names no type"),
                };
                let hint = Value::undefined(&scalar.vector((hint >> 16).max(1)));
                return Ok(format!(
                    " !vec_type_hint !{{{hint}, i32 {}}}",
                    u32::from(scalar.is_int())
                ));
            }
            (
                LocalSize | LocalSizeId | LocalSizeHint | LocalSizeHintId | SubgroupSize
                | VecTypeHint,
                _,
            ) => {
                return invalid("the mode has the wrong number of operands");
            }
            (Initializer | Finalizer, _) => {
                self.add_structor(usize::from(mode == Finalizer), kernel);
                return Ok(String::new());
            }
            _ => {
                let mode =
                    if mode == SubgroupsPerWorkgroupId { SubgroupsPerWorkgroup } else { mode };
                let comma = if numbers.is_empty() { "" } else { ", " };
                let node = self
                    .sections
                    .node(&format!("!{{ptr {kernel}, i32 {}{comma}{operands}}}", mode as u32));
                self.modes.push(node);
                return Ok(String::new());
            }
        };
        Ok(format!(" !{name} !{{{operands}}}"))
    }
}
