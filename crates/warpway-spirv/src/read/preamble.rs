//! What a module says before its types: its environment, names, decorations and entry points.

use std::collections::HashMap;

use rspirv::spirv::{
    AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel, Op,
};

use super::Reader;
use super::decode::Instruction;
use super::error::{Problem, Result, invalid, unsupported};
use crate::notes;

const EXTENSIONS: [&str; 33] = [
    "SPV_ALTERA_arbitrary_precision_integers",
    "SPV_EXT_optnone",
    "SPV_EXT_relaxed_printf_string_address_space",
    "SPV_EXT_shader_atomic_float16_add",
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
    "SPV_GOOGLE_decorate_string",
    "SPV_GOOGLE_hlsl_functionality1",
    "SPV_INTEL_arbitrary_precision_integers",
    "SPV_INTEL_fp_fast_math_mode",
    "SPV_INTEL_function_pointers",
    "SPV_INTEL_memory_access_aliasing",
    "SPV_INTEL_optnone",
    "SPV_INTEL_split_barrier",
    "SPV_INTEL_subgroups",
    "SPV_INTEL_unstructured_loop_controls",
    "SPV_INTEL_variable_length_array",
    "SPV_KHR_16bit_storage",
    "SPV_KHR_bit_instructions",
    "SPV_KHR_expect_assume",
    "SPV_KHR_float_controls",
    "SPV_KHR_float_controls2",
    "SPV_KHR_fma",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_linkonce_odr",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_relaxed_extended_instruction",
    "SPV_KHR_shader_ballot",
    "SPV_KHR_shader_clock",
    "SPV_KHR_subgroup_rotate",
    "SPV_KHR_uniform_group_instructions",
    "SPV_KHR_untyped_pointers",
];

/// No id has more decorations than this, so looking one up is quick.
const MOST_DECORATIONS: usize = 1024;

/// An extended instruction set.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Set {
    OpenCl,
    /// Debug information, of which the lines are read.
    Lines,
    Ignored,
}

pub(super) struct EntryPoint {
    /// The index of its instruction.
    pub(super) at: usize,
    pub(super) function: u32,
    pub(super) name: String,
}

#[derive(Default)]
pub(super) struct Preamble<'a> {
    /// The width of a pointer, or zero before `OpMemoryModel`.
    pub(super) size_bits: u32,
    /// The triple and the data layout, if the module was host IR.
    pub(super) host: Option<(String, String)>,
    /// The language and its version.
    pub(super) source: (u32, u32),
    pub(super) sets: HashMap<u32, Set>,
    pub(super) names: HashMap<u32, String>,
    pub(super) strings: HashMap<u32, String>,
    /// The lists about kernels' parameters, by the start of their strings.
    pub(super) lists: HashMap<String, String>,
    pub(super) entry_points: Vec<EntryPoint>,
    /// The indices of each function's execution modes.
    pub(super) modes: HashMap<u32, Vec<usize>>,
    /// Each is a decoration and then its operands.
    decorations: HashMap<u32, Vec<&'a [u32]>>,
    /// The `Offset` decorations of each struct, with the member.
    pub(super) offsets: HashMap<u32, Vec<(u32, u32)>>,
}

impl<'a> Preamble<'a> {
    pub(super) fn all_decorations(&self, id: u32) -> &[&'a [u32]] {
        self.decorations.get(&id).map_or(&[], Vec::as_slice)
    }

    /// The operands of each decoration of one kind.
    pub(super) fn decorations(&self, id: u32, kind: Decoration) -> impl Iterator<Item = &'a [u32]> {
        self.all_decorations(id).iter().filter(move |it| it[0] == kind as u32).map(|it| &it[1..])
    }

    pub(super) fn has(&self, id: u32, kind: Decoration) -> bool {
        self.decorations(id, kind).next().is_some()
    }

    pub(super) fn number(&self, id: u32, kind: Decoration) -> Option<u32> {
        self.decorations(id, kind).next()?.first().copied()
    }

    fn decorate(&mut self, id: u32, decoration: &'a [u32]) -> Result<()> {
        let all = self.decorations.entry(id).or_default();
        all.push(decoration);
        if all.len() > MOST_DECORATIONS {
            Err(Problem::Limit("1024 decorations on one id"))
        } else {
            Ok(())
        }
    }
}

/// Whether [`Reader::read_preamble`] does all that there is to do for an instruction.
pub(super) fn covers(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Nop | Capability
            | Extension
            | ExtInstImport
            | MemoryModel
            | EntryPoint
            | ExecutionMode
            | ExecutionModeId
            | String
            | Source
            | SourceContinued
            | SourceExtension
            | Name
            | MemberName
            | ModuleProcessed
            | Decorate
            | DecorateId
            | DecorateString
            | MemberDecorate
            | MemberDecorateString
            | DecorationGroup
            | GroupDecorate
            | GroupMemberDecorate
            | AliasDomainDeclINTEL
            | AliasScopeDeclINTEL
            | AliasScopeListDeclINTEL
    )
}

impl<'a> Reader<'a> {
    pub(super) fn read_preamble(&mut self) -> Result<()> {
        // Being a shader explains more than any extension that a shader has.
        for step in [Self::refuse_shader, Self::note] {
            for (at, &instruction) in self.instructions.iter().enumerate() {
                self.at = at;
                step(self, instruction)?;
            }
        }
        Ok(())
    }

    fn refuse_shader(&mut self, it: Instruction<'a>) -> Result<()> {
        let shader = |why: String| Err(Problem::Shader(why));
        match it.op {
            Op::MemoryModel => match it.choice(1, MemoryModel::from_u32)? {
                model @ (MemoryModel::GLSL450 | MemoryModel::Vulkan) => {
                    shader(format!("its memory model is {model:?}"))
                }
                _ => Ok(()),
            },
            Op::EntryPoint => match it.choice(0, ExecutionModel::from_u32)? {
                ExecutionModel::Kernel => Ok(()),
                model => shader(format!("its execution model is {model:?}")),
            },
            _ => Ok(()),
        }
    }

    fn note(&mut self, it: Instruction<'a>) -> Result<()> {
        let preamble = &mut self.preamble;
        match it.op {
            Op::Capability => drop(it.word(0)?),
            Op::Extension => {
                let (name, _) = it.string(0)?;
                if !EXTENSIONS.contains(&name.as_str()) {
                    return Err(Problem::Extension(name));
                } else if !self.options.extensions.allows(&name) {
                    return Err(Problem::Options(format!("the extension `{name}` is turned off")));
                }
            }
            Op::ExtInstImport => {
                let (name, _) = it.string(0)?;
                let set = match name.as_str() {
                    "OpenCL.std" => Set::OpenCl,
                    "OpenCL.DebugInfo.100" | "DebugInfo" | "SPIRV.debug" => Set::Ignored,
                    _ if name.starts_with("NonSemantic.Shader.DebugInfo.") => Set::Lines,
                    _ if name.starts_with("NonSemantic.") => Set::Ignored,
                    _ => return Err(Problem::Extension(name)),
                };
                preamble.sets.insert(it.id, set);
            }
            Op::MemoryModel => {
                let is_kernel = |it: &Instruction<'_>| {
                    it.op == Op::Capability && it.words == [Capability::Kernel as u32]
                };
                preamble.size_bits = match it.choice(0, AddressingModel::from_u32)? {
                    _ if preamble.size_bits != 0 => return invalid("there are two memory models"),
                    AddressingModel::Physical32 => 32,
                    AddressingModel::Physical64 => 64,
                    AddressingModel::Logical if self.instructions.iter().any(is_kernel) => 64,
                    model => return Err(Problem::Shader(format!("its addressing is {model:?}"))),
                };
            }
            Op::EntryPoint => {
                let (function, (name, _)) = (it.word(1)?, it.string(2)?);
                preamble.entry_points.push(EntryPoint { at: self.at, function, name });
            }
            Op::ExecutionMode | Op::ExecutionModeId => {
                it.choice(1, ExecutionMode::from_u32)?;
                preamble.modes.entry(it.word(0)?).or_default().push(self.at);
            }
            Op::Source => preamble.source = (it.word(0)?, it.word(1)?),
            Op::Name => drop(preamble.names.insert(it.word(0)?, it.string(1)?.0)),
            Op::String => {
                let (text, _) = it.string(0)?;
                if let Some((triple, layout)) = notes::read_host(&text) {
                    preamble.host = Some((triple.into(), layout.into()));
                } else if let Some((key, list)) = notes::read_list(&text) {
                    preamble.lists.insert(key.into(), list.into());
                }
                preamble.strings.insert(it.id, text);
            }
            Op::Decorate | Op::DecorateId | Op::DecorateString => {
                if it.word(1)? == Decoration::FunctionRoundingModeINTEL as u32 {
                    return unsupported("a rounding mode on a function");
                }
                preamble.decorate(it.word(0)?, it.from(1))?;
            }
            Op::MemberDecorate if it.word(2)? == Decoration::Offset as u32 => {
                preamble.offsets.entry(it.word(0)?).or_default().push((it.word(1)?, it.word(3)?));
            }
            Op::GroupDecorate => {
                let group = preamble.all_decorations(it.word(0)?).to_vec();
                self.spend(group.len() * it.words.len() * 16)?;
                for &target in it.from(1) {
                    group
                        .iter()
                        .try_for_each(|decoration| self.preamble.decorate(target, decoration))?;
                }
            }
            Op::GroupMemberDecorate => {
                if let Some(offset) = preamble.number(it.word(0)?, Decoration::Offset) {
                    for &[target, member] in it.from(1).as_chunks().0 {
                        preamble.offsets.entry(target).or_default().push((member, offset));
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}
