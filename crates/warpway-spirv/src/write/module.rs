//! The sections of the module that is written, and what it needs of a consumer.

use std::collections::HashMap;

use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{AddressingModel, Capability, Decoration, LinkageType, MemoryModel, Op, Word};

use super::{Result, Writer, Written, refuse};
use crate::{WriteOptions, grammar};

/// The id of the instruction set `OpenCL.std`.
pub(super) const OPENCL: Word = 1;
/// An instruction has at most this many words.
pub(super) const MOST_WORDS: usize = 65535;

pub(super) struct Output {
    pub(super) module: dr::Module,
    pub(super) options: WriteOptions,
    /// The minor version.
    version: u8,
    bound: Word,
    /// Types and constants, by their opcode, type and operands.
    interned: HashMap<(Op, Option<Word>, Vec<u32>), Word>,
    strings: HashMap<String, Word>,
    /// Why what was last written is not allowed. Whoever knows the place reports it.
    pub(super) refusal: Option<String>,
}

impl Output {
    pub(super) fn new(options: &WriteOptions) -> Output {
        let (module, interned, strings) = Default::default();
        Output {
            module,
            options: options.clone(),
            version: 0,
            bound: OPENCL + 1,
            interned,
            strings,
            refusal: None,
        }
    }
}

pub(super) fn ids(ids: &[Word]) -> Vec<Operand> {
    ids.iter().copied().map(Operand::IdRef).collect()
}

pub(super) fn literals(numbers: &[u32]) -> impl Iterator<Item = Operand> {
    numbers.iter().copied().map(Operand::LiteralBit32)
}

/// The same as `Instruction::new`, which searches the whole grammar.
pub(super) fn instruction(
    op: Op,
    ty: Option<Word>,
    id: Option<Word>,
    operands: Vec<Operand>,
) -> Instruction {
    let class = grammar::of(op as u32).expect("the grammar has every opcode");
    Instruction { class, result_type: ty, result_id: id, operands }
}

pub(super) fn statement(op: Op, operands: Vec<Operand>) -> Instruction {
    instruction(op, None, None, operands)
}

pub(super) fn text(text: &str) -> Operand {
    Operand::LiteralString(text.replace('\0', ""))
}

/// The minor version that has a capability without an extension.
fn version_of(capability: Capability) -> Option<u8> {
    use Capability::*;
    match capability {
        SubgroupDispatch | NamedBarrier | PipeStorage => Some(1),
        DenormPreserve
        | DenormFlushToZero
        | SignedZeroInfNanPreserve
        | RoundingModeRTE
        | RoundingModeRTZ => Some(4),
        DotProduct | DotProductInputAll | DotProductInput4x8Bit | DotProductInput4x8BitPacked => {
            Some(6)
        }
        _ if (GroupNonUniform as u32..=GroupNonUniformQuad as u32)
            .contains(&(capability as u32)) =>
        {
            Some(3)
        }
        _ => ((capability as u32) < GroupNonUniform as u32).then_some(0),
    }
}

impl Writer<'_> {
    pub(super) fn id(&mut self) -> Word {
        self.out.bound += 1;
        self.out.bound - 1
    }

    fn has(&self, capability: Capability) -> bool {
        self.out
            .module
            .capabilities
            .iter()
            .any(|it| matches!(it.operands[0], Operand::Capability(it) if it == capability))
    }

    /// Declares a capability, with its version or else its extension.
    pub(super) fn require(&mut self, capability: Capability) {
        if self.has(capability) {
            return;
        }
        self.out.module.capabilities.push(statement(Op::Capability, vec![capability.into()]));
        let (version, options) = (version_of(capability), &self.out.options);
        let extensions = Operand::from(capability).required_extensions();
        let allowed = extensions.iter().find(|it| options.extensions.allows(it));
        match (version, allowed.or(extensions.first())) {
            (Some(minor), _) if minor <= options.max_version.0 || allowed.is_none() => {
                self.require_version(minor, &format!("{capability:?}"));
            }
            (_, Some(extension)) => self.require_extension(extension),
            _ => {}
        }
    }

    /// Declares the first of `any` that a kernel can have, unless it has one.
    pub(super) fn require_any(&mut self, any: &[Capability]) {
        if !any.iter().any(|&it| self.has(it)) {
            match any.iter().find(|&&it| it != Capability::Shader) {
                Some(&capability) => self.require(capability),
                None if any.is_empty() => {}
                None => self.out.refusal = Some("only shaders have this".into()),
            }
        }
    }

    pub(super) fn require_version(&mut self, minor: u8, what: &str) {
        let most = self.out.options.max_version;
        self.out.version = self.out.version.max(minor);
        if minor > most.0 {
            self.out.refusal =
                Some(format!("{what} needs SPIR-V 1.{minor}, and the latest allowed is {most}"));
        }
    }

    pub(super) fn require_extension(&mut self, name: &str) {
        if !self.out.options.extensions.allows(name) {
            self.out.refusal =
                Some(format!("this needs the extension {name}, which is not allowed"));
        } else if self.out.module.extensions.iter().all(|it| it.operands[0] != text(name)) {
            self.out.module.extensions.push(statement(Op::Extension, vec![text(name)]));
        }
    }

    /// Declares what an instruction needs, whatever its operands are.
    pub(super) fn admit(&mut self, op: Op) {
        self.require_any(grammar::of(op as u32).map_or(&[], |it| it.capabilities));
        match op {
            Op::SizeOf => self.require_version(1, "OpSizeOf"),
            Op::CopyLogical | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
                self.require_version(4, &format!("Op{op:?}"))
            }
            Op::GroupNonUniformRotateKHR => self.require(Capability::GroupNonUniform),
            _ => {}
        }
    }

    pub(super) fn name(&mut self, id: Word, name: &str) {
        if !name.is_empty() {
            let name = text(&name.chars().take(4096).collect::<String>());
            self.out.module.debug_names.push(statement(Op::Name, vec![Operand::IdRef(id), name]));
        }
    }

    pub(super) fn decorate(
        &mut self,
        id: Word,
        decoration: Decoration,
        details: impl IntoIterator<Item = Operand>,
    ) {
        let operands = [Operand::IdRef(id), decoration.into()].into_iter().chain(details).collect();
        self.out.module.annotations.push(statement(Op::Decorate, operands));
    }

    pub(super) fn link(&mut self, id: Word, name: &str, linkage: LinkageType) {
        self.require(Capability::Linkage);
        if linkage == LinkageType::LinkOnceODR {
            self.require_extension("SPV_KHR_linkonce_odr");
        }
        self.decorate(id, Decoration::LinkageAttributes, [text(name), linkage.into()]);
    }

    pub(super) fn string(&mut self, content: &str) -> Word {
        self.out.strings.get(content).copied().unwrap_or_else(|| {
            let id = self.id();
            self.out.module.debug_string_source.push(instruction(
                Op::String,
                None,
                Some(id),
                vec![text(content)],
            ));
            self.out.strings.insert(content.to_owned(), id);
            id
        })
    }

    /// Adds a type, a constant or a variable, whose id may have been used ahead.
    pub(super) fn declare_as(
        &mut self,
        id: Word,
        op: Op,
        ty: Option<Word>,
        operands: Vec<Operand>,
    ) {
        self.admit(op);
        self.out.module.types_global_values.push(instruction(op, ty, Some(id), operands));
    }

    pub(super) fn declare(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.id();
        self.declare_as(id, op, ty, operands);
        id
    }

    pub(super) fn intern(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let mut key = (op, ty, Vec::new());
        operands.iter().for_each(|operand| operand.assemble_into(&mut key.2));
        self.out.interned.get(&key).copied().unwrap_or_else(|| {
            let id = self.declare(op, ty, operands);
            self.out.interned.insert(key, id);
            id
        })
    }

    pub(super) fn finish(mut self) -> Result<Written> {
        if self.out.module.entry_points.is_empty() {
            self.require(Capability::Linkage);
        }
        // From 1.4 an entry point lists every variable that it may use, and before only inputs.
        let Output { mut module, version, bound, refusal, .. } = self.out;
        let input = Operand::StorageClass(rspirv::spirv::StorageClass::Input);
        let variables =
            module.types_global_values.iter().filter(|it| it.class.opcode == Op::Variable);
        let interface: Vec<_> = variables
            .filter(|it| version >= 4 || it.operands[0] == input)
            .filter_map(|it| it.result_id)
            .collect();
        module.entry_points.iter_mut().for_each(|it| it.operands.extend(ids(&interface)));
        module.ext_inst_imports.push(instruction(
            Op::ExtInstImport,
            None,
            Some(OPENCL),
            vec![text("OpenCL.std")],
        ));
        let addressing = if self.size_bits == 32 {
            AddressingModel::Physical32
        } else {
            AddressingModel::Physical64
        };
        module.memory_model =
            Some(statement(Op::MemoryModel, vec![addressing.into(), MemoryModel::OpenCL.into()]));
        module.functions.sort_by_key(|it| !it.blocks.is_empty());
        let mut header = dr::ModuleHeader::new(bound);
        header.set_version(1, version);
        module.header = Some(header);
        let may_be_long = |it: &&Instruction| {
            it.operands.len() > 1000
                || it.operands.iter().any(|it| matches!(it, Operand::LiteralString(_)))
        };
        if let Some(long) =
            module.all_inst_iter().filter(may_be_long).find(|it| it.assemble().len() > MOST_WORDS)
        {
            return refuse(format!(
                "an Op{} would have more than {MOST_WORDS} words",
                long.class.opname
            ));
        }
        refusal.map_or(Ok(Written(module)), refuse)
    }
}
