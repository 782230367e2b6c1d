//! Writes a kernel as a compute shader for Vulkan 1.2.
//!
//! The module is scalar, has no `switch` and no recursion, and each pointer names its address space. A shader has no
//! pointers to compute with, so all are integers here: a global one is a buffer's address, and a private or shared one
//! is a signed offset into the one array that each of those memories is.

mod arrange;
mod body;
mod flat;
mod flow;
mod graph;
mod instructions;
mod lavapipe;
mod memory;
mod structure;

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::ops::Range;

use rspirv::spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op, Word};
use warpway_llvm::{Opcode, Type, TypeKind, Value, ValueKind};

use super::{Result, Written, refuse, unsupported};

/// What a function without a body stands for.
#[derive(Clone, Copy)]
pub enum ShaderCall {
    /// The 32 or 64 bits of the launch's arguments at a constant offset.
    Argument,
    /// Likewise the address of memory that nothing writes during the launch.
    ReadOnlyArgument,
    /// The specialisation constant with this number, which is 0 unless the host says.
    Specialised(u32),
    /// The item's position in its group, along a constant axis.
    LocalId,
    /// The group's position in its dispatch.
    GroupId,
    /// The size of a group. These are the specialisation constants 0 to 2.
    GroupSize,
    /// Waits for the group.
    Barrier,
    /// The upper half of an unsigned product.
    MultiplyHigh,
    /// The address of an element, by its index from a slot, a variable or null. Only the accesses beside it use it.
    Element,
    /// The address of the stack for recursion, with which private memory ends.
    Stack,
    /// Not 0 if a multiply-add of 32 or 64 bits is rounded once. These are the specialisation constants 5 and 6.
    Fuses,
}

/// What the writer must be told of a kernel.
pub struct ShaderPlan<'m> {
    /// The entry, which has no parameters.
    pub kernel: Value<'m>,
    /// The meaning of a declared function.
    pub call: fn(Value<'_>) -> Option<ShaderCall>,
    /// For a function that is to be written without jumps, how many of its blocks may lie within each other.
    pub flat: fn(Value<'_>) -> Option<usize>,
    /// The offset of each stack slot and shared variable in its memory.
    pub offsets: HashMap<Value<'m>, u32>,
    /// The bytes of each slot that is an array of its own. One that is neither is only loaded and stored as a whole.
    pub arrays: HashMap<Value<'m>, u32>,
    /// The bytes of private and of shared memory, unless the host says. The specialisation constant 4 is the number of
    /// words of private memory.
    pub sizes: [u32; 2],
    /// The offset of [`ShaderCall::Stack`].
    pub stack: u32,
    /// The bytes of an element of shared memory, which every access there has. The specialisation constant 3 is the
    /// number of those.
    pub shared_unit: u32,
    /// The arguments from this offset on lie in a buffer, whose address the push constants have here.
    pub pushed: u32,
}

/// A written shader.
pub struct ShaderModule {
    /// Its binary form.
    pub bytes: Vec<u8>,
    /// What not every device has: `f64`, `atomics64`, `shared-atomics64`, `denormals`, `denormals64`, `deep`; and
    /// `fma` and `fma64` if it asks [`ShaderCall::Fuses`].
    pub features: BTreeSet<&'static str>,
    /// The bytes that must go where a device has none of some features.
    pub requests: Vec<(Vec<&'static str>, Range<usize>)>,
}

/// The feature of keeping subnormal numbers, for each width.
const DENORMALS: [(Word, &str); 2] = [(32, "denormals"), (64, "denormals64")];

/// The id of the instruction set `GLSL.std.450`, and that of the entry.
const GLSL: Word = 1;
const ENTRY: Word = 2;

struct Shader<'m> {
    plan: &'m ShaderPlan<'m>,
    bound: Word,
    capabilities: BTreeSet<Word>,
    decorations: Vec<Word>,
    /// Types, constants and variables, each once.
    declarations: Vec<Word>,
    declared: HashMap<Vec<Word>, Word>,
    /// The variables that the entry uses, by their storage class and their builtin.
    globals: Vec<((Word, Word), Word)>,
    specialised: HashMap<Word, Word>,
    features: BTreeSet<&'static str>,
    float_widths: BTreeSet<Word>,
    functions: Vec<Word>,
    ids: HashMap<Value<'m>, Word>,
    unwritten: VecDeque<Value<'m>>,
    arranged: HashMap<Value<'m>, arrange::Arranged<'m>>,
}

fn add(section: &mut Vec<Word>, op: Op, operands: &[Word]) {
    section.push((operands.len() as Word + 1) << 16 | op as Word);
    section.extend(operands);
}

fn text(text: &str) -> Vec<Word> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize(bytes.len() / 4 * 4 + 4, 0);
    bytes.as_chunks().0.iter().map(|&word| Word::from_le_bytes(word)).collect()
}

/// Writes the kernel, and what it calls. Its entry is called `main`.
pub fn write_shader<'m>(plan: &'m ShaderPlan<'m>) -> Result<ShaderModule> {
    use Capability::{PhysicalStorageBufferAddresses, VulkanMemoryModel};
    let capabilities = [Capability::Shader, PhysicalStorageBufferAddresses, VulkanMemoryModel]
        .map(|it| it as Word)
        .into();
    let (
        decorations,
        declarations,
        declared,
        globals,
        specialised,
        features,
        float_widths,
        functions,
    ) = Default::default();
    let (ids, unwritten) = ([(plan.kernel, ENTRY)].into(), [plan.kernel].into());
    let mut shader = Shader {
        plan,
        bound: ENTRY + 1,
        capabilities,
        decorations,
        declarations,
        declared,
        globals,
        specialised,
        features,
        float_widths,
        functions,
        ids,
        unwritten,
        arranged: arrange::arrange(plan),
    };
    shader
        .features
        .extend(shader.arranged[&plan.kernel].is_too_deep_for_lavapipe().then_some("deep"));
    let extents = [0, 1, 2].map(|number| shader.specialised(number, 1));
    let (word, size) = (shader.int(32), shader.id());
    let vector = shader.declare(Op::TypeVector, None, &[word, 3]);
    add(
        &mut shader.declarations,
        Op::SpecConstantComposite,
        &[&[vector, size][..], &extents].concat(),
    );
    shader.decorate(size, Decoration::BuiltIn, &[BuiltIn::WorkgroupSize as Word]);
    while let Some(function) = shader.unwritten.pop_front() {
        shader.define(function)?;
    }
    Ok(shader.finish())
}

/// The text form of a binary module.
pub fn disassemble(bytes: &[u8]) -> Result<String> {
    let module = rspirv::dr::load_bytes(bytes)
        .or_else(|error| refuse(format!("the module is malformed: {error}")));
    Ok(Written(module?).to_text())
}

impl<'m> Shader<'m> {
    fn finish(mut self) -> ShaderModule {
        const PHYSICAL_ADDRESSES: Word = 5348;
        const VULKAN: Word = 3;
        const COMPUTE: Word = 5;
        if !self.float_widths.is_empty() {
            self.require(Capability::SignedZeroInfNanPreserve);
            self.require(Capability::RoundingModeRTE);
        }
        let mut words = vec![rspirv::spirv::MAGIC_NUMBER, 0x0001_0500, 0, self.bound, 0];
        self.capabilities
            .iter()
            .for_each(|&capability| add(&mut words, Op::Capability, &[capability]));
        let (kept, mut requests) = (
            Vec::from_iter(DENORMALS.into_iter().filter(|it| self.features.contains(it.1))),
            Vec::new(),
        );
        let mut request = |words: &mut Vec<Word>, features, op, operands: &[Word]| {
            let start = 4 * words.len();
            add(words, op, operands);
            requests.push((features, start..4 * words.len()));
        };
        if !kept.is_empty() {
            request(
                &mut words,
                kept.iter().map(|it| it.1).collect(),
                Op::Capability,
                &[Capability::DenormPreserve as Word],
            );
        }
        add(&mut words, Op::ExtInstImport, &[vec![GLSL], text("GLSL.std.450")].concat());
        add(&mut words, Op::MemoryModel, &[PHYSICAL_ADDRESSES, VULKAN]);
        let interface = self.globals.iter().map(|global| global.1).collect();
        add(&mut words, Op::EntryPoint, &[vec![COMPUTE, ENTRY], text("main"), interface].concat());
        add(&mut words, Op::ExecutionMode, &[ENTRY, ExecutionMode::LocalSize as Word, 1, 1, 1]);
        for &width in &self.float_widths {
            for mode in [ExecutionMode::SignedZeroInfNanPreserve, ExecutionMode::RoundingModeRTE] {
                add(&mut words, Op::ExecutionMode, &[ENTRY, mode as Word, width]);
            }
        }
        for (width, feature) in kept {
            request(
                &mut words,
                vec![feature],
                Op::ExecutionMode,
                &[ENTRY, ExecutionMode::DenormPreserve as Word, width],
            );
        }
        add(
            &mut words,
            Op::Name,
            &[vec![ENTRY], text(&self.plan.kernel.name().chars().take(200).collect::<String>())]
                .concat(),
        );
        let all = [words, self.decorations, self.declarations, self.functions].concat();
        ShaderModule {
            bytes: all.into_iter().flat_map(Word::to_le_bytes).collect(),
            features: self.features,
            requests,
        }
    }

    fn id(&mut self) -> Word {
        self.bound += 1;
        self.bound - 1
    }

    fn require(&mut self, capability: Capability) {
        self.capabilities.insert(capability as Word);
    }

    fn decorate(&mut self, id: Word, decoration: Decoration, details: &[Word]) {
        add(&mut self.decorations, Op::Decorate, &[&[id, decoration as Word], details].concat());
    }

    /// A type, or with `ty` a constant.
    fn declare(&mut self, op: Op, ty: Option<Word>, operands: &[Word]) -> Word {
        let key = [&[op as Word], ty.as_slice(), operands].concat();
        if let Some(&id) = self.declared.get(&key) {
            return id;
        }
        let id = self.id();
        add(&mut self.declarations, op, &[ty.as_slice(), &[id], operands].concat());
        self.declared.insert(key, id);
        id
    }

    fn specialised(&mut self, number: Word, default: Word) -> Word {
        if let Some(&id) = self.specialised.get(&number) {
            return id;
        }
        let (ty, id) = (self.int(32), self.id());
        self.specialised.insert(number, id);
        add(&mut self.declarations, Op::SpecConstant, &[ty, id, default]);
        self.decorate(id, Decoration::SpecId, &[number]);
        id
    }

    /// Notes that a device which flushes subnormal numbers of this type could give another result.
    fn computes_with(&mut self, ty: Type<'m>) {
        self.features
            .extend(DENORMALS.iter().find(|it| ty.kind() == TypeKind::Float(it.0)).map(|it| it.1));
    }

    fn bool(&mut self) -> Word {
        self.declare(Op::TypeBool, None, &[])
    }

    fn int(&mut self, bits: u32) -> Word {
        match bits {
            8 => self.require(Capability::Int8),
            16 => self.require(Capability::Int16),
            64 => self.require(Capability::Int64),
            _ => {}
        }
        self.declare(Op::TypeInt, None, &[bits, 0])
    }

    fn pointer(&mut self, storage: Word, pointee: Word) -> Word {
        self.declare(Op::TypePointer, None, &[storage, pointee])
    }

    fn ty(&mut self, ty: Type<'m>) -> Result<Word> {
        Ok(match (ty.kind(), bits_of(ty)) {
            (TypeKind::Void, _) => self.declare(Op::TypeVoid, None, &[]),
            (TypeKind::Int(1), _) => self.bool(),
            (TypeKind::Int(_) | TypeKind::Pointer(_), bits @ (8 | 16 | 32 | 64)) => self.int(bits),
            (TypeKind::Float(bits @ (32 | 64)), _) => {
                if bits == 64 {
                    self.require(Capability::Float64);
                    self.features.insert("f64");
                }
                self.float_widths.insert(bits);
                self.declare(Op::TypeFloat, None, &[bits])
            }
            (TypeKind::Struct | TypeKind::Array, _) => {
                let members = (0..ty.len() as u32).map(|index| self.ty(ty.member(index)));
                let members: Vec<_> = members.collect::<Result<_>>()?;
                self.declare(Op::TypeStruct, None, &members)
            }
            _ => return unsupported(ty),
        })
    }

    fn number(&mut self, bits: u32, value: u64) -> Word {
        let ty = self.int(bits);
        self.scalar(ty, bits, value)
    }

    fn scalar(&mut self, ty: Word, bits: u32, value: u64) -> Word {
        let value = value & u64::MAX >> (64 - bits);
        self.declare(
            Op::Constant,
            Some(ty),
            &[value as Word, (value >> 32) as Word][..bits.div_ceil(32) as usize],
        )
    }

    fn word(&mut self, value: u32) -> Word {
        self.number(32, value.into())
    }

    fn constant(&mut self, value: Value<'m>) -> Result<Word> {
        let (ty, bits) = (self.ty(value.ty())?, bits_of(value.ty()));
        if let Some(&offset) = self.plan.offsets.get(&value) {
            return Ok(self.word(offset));
        }
        Ok(match (value.kind(), value.ty().kind()) {
            _ if value.kind() == ValueKind::Undefined || value.is_zero() => {
                self.declare(Op::ConstantNull, Some(ty), &[])
            }
            (ValueKind::Int, TypeKind::Int(1)) => self.declare(Op::ConstantTrue, Some(ty), &[]),
            (ValueKind::Int | ValueKind::Data, TypeKind::Int(_) | TypeKind::Float(_)) => {
                let Some(&[number, ..]) = value.as_words().as_deref() else {
                    return unsupported(value);
                };
                self.scalar(ty, bits, number)
            }
            (ValueKind::Aggregate | ValueKind::Data, TypeKind::Struct | TypeKind::Array) => {
                let member = |index| {
                    value.member(index).map_or_else(|| unsupported(value), |it| self.constant(it))
                };
                let members: Vec<_> =
                    (0..value.ty().len() as u32).map(member).collect::<Result<_>>()?;
                self.declare(Op::ConstantComposite, Some(ty), &members)
            }
            _ if value.is(Opcode::IntToPtr) && value.operand(0).as_u64().is_some() => {
                self.scalar(ty, bits, value.operand(0).as_u64().unwrap_or(0))
            }
            _ => return unsupported(value),
        })
    }

    fn function(&mut self, function: Value<'m>) -> Word {
        self.ids.get(&function).copied().unwrap_or_else(|| {
            let id = self.id();
            self.ids.insert(function, id);
            self.unwritten.push_back(function);
            id
        })
    }
}

/// The bits of the number that stands for a scalar or a pointer, or else 0.
fn bits_of(ty: Type<'_>) -> u32 {
    match ty.kind() {
        TypeKind::Int(bits) | TypeKind::Float(bits) => bits,
        TypeKind::Pointer(memory::GLOBAL) => 64,
        TypeKind::Pointer(_) => 32,
        _ => 0,
    }
}
