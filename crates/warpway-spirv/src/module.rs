//! What a module's functions share: types, constants, variables, and the list of what to write.

use std::collections::{HashMap, VecDeque};

use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel,
    Op, StorageClass, Word,
};
use warpway_llvm::{Layout, Module, Place, Type, TypeKind, Value, ValueKind};
use warpway_typed::Pointees;

use crate::spaces::{self, Space, Spaces};
use crate::{Result, function, unsupported};

/// A function that is called with more combinations of spaces gets one copy for all the rest.
const MOST_COPIES: usize = 4;
/// An instruction has fewer than 65536 words, so a long initial value is an array of rows.
const ROW: usize = 4096;
/// What the stack's specialisation constant is until a loader sets it.
const STACK_BYTES: u32 = 16 << 10;

/// A function as it is written for one combination of its parameters' spaces.
#[derive(Clone)]
pub(crate) struct Instance<'m> {
    pub(crate) function: Value<'m>,
    pub(crate) spaces: Vec<Space>,
    pub(crate) id: Word,
    pub(crate) is_kernel: bool,
}

pub(crate) struct Writer<'m> {
    pub(crate) llvm: &'m Module,
    pub(crate) layout: Layout,
    pub(crate) pointees: Pointees<'m>,
    pub(crate) spaces: Spaces<'m>,
    /// The OpenCL instruction set.
    pub(crate) opencl: Word,
    out: dr::Module,
    bound: Word,
    /// Types and constants, by their opcode, type and operands.
    interned: HashMap<(Op, Option<Word>, Vec<u64>), Word>,
    variables: HashMap<Value<'m>, (Word, Word)>,
    positions: Vec<(BuiltIn, Word)>,
    files: HashMap<String, Word>,
    instances: HashMap<Value<'m>, Vec<Instance<'m>>>,
    pending: VecDeque<Instance<'m>>,
}

pub(crate) fn ids(ids: &[Word]) -> Vec<Operand> {
    ids.iter().copied().map(Operand::IdRef).collect()
}

fn statement(op: Op, operands: Vec<Operand>) -> Instruction {
    Instruction::new(op, None, None, operands)
}

fn text(text: &str) -> Operand {
    Operand::LiteralString(text.chars().filter(|&it| it != '\0').take(4096).collect())
}

impl<'m> Writer<'m> {
    pub(crate) fn new(llvm: &'m Module) -> Writer<'m> {
        Writer {
            llvm,
            layout: llvm.layout(),
            pointees: Pointees::of(llvm),
            spaces: spaces::of_variables(llvm),
            opencl: 1,
            out: dr::Module::new(),
            bound: 2,
            interned: HashMap::new(),
            variables: HashMap::new(),
            positions: Vec::new(),
            files: HashMap::new(),
            instances: HashMap::new(),
            pending: VecDeque::new(),
        }
    }

    pub(crate) fn write(mut self, entries: &[Value<'m>]) -> Result<dr::Module> {
        self.require(Capability::Addresses);
        self.require(Capability::Kernel);
        let import =
            Instruction::new(Op::ExtInstImport, None, Some(self.opencl), vec![text("OpenCL.std")]);
        self.out.ext_inst_imports.push(import);
        let model = vec![AddressingModel::Physical64.into(), MemoryModel::OpenCL.into()];
        self.out.memory_model = Some(statement(Op::MemoryModel, model));
        for &function in entries {
            let space = |(index, parameter)| match function.byval_type(Place::Parameter(index)) {
                Some(_) => Space::Private,
                None => Space::declared(parameter).unwrap_or(Space::Global),
            };
            let (id, spaces) = (self.id(), (0..).zip(function.parameters()).map(space).collect());
            self.pending.push_back(Instance { function, spaces, id, is_kernel: true });
            while let Some(instance) = self.pending.pop_front() {
                let written = function::write(&mut self, &instance)?;
                self.out.functions.push(written);
            }
            let mut entry =
                vec![ExecutionModel::Kernel.into(), Operand::IdRef(id), text(&function.name())];
            entry.extend(self.positions.iter().map(|&(_, id)| Operand::IdRef(id)));
            self.out.entry_points.push(statement(Op::EntryPoint, entry));
            let mode = vec![Operand::IdRef(id), ExecutionMode::ContractionOff.into()];
            self.out.execution_modes.push(statement(Op::ExecutionMode, mode));
        }
        let mut header = dr::ModuleHeader::new(self.bound);
        header.set_version(1, 2);
        self.out.header = Some(header);
        Ok(self.out)
    }

    pub(crate) fn id(&mut self) -> Word {
        self.bound += 1;
        self.bound - 1
    }

    pub(crate) fn require(&mut self, capability: Capability) {
        if self.out.capabilities.iter().all(|it| it.operands[0] != capability.into()) {
            self.out.capabilities.push(statement(Op::Capability, vec![capability.into()]));
        }
    }

    pub(crate) fn name(&mut self, id: Word, name: &str) {
        if !name.is_empty() {
            self.out.debug_names.push(statement(Op::Name, vec![Operand::IdRef(id), text(name)]));
        }
    }

    pub(crate) fn decorate(&mut self, id: Word, decoration: Decoration, detail: Option<Operand>) {
        let operands = [Operand::IdRef(id), decoration.into()].into_iter().chain(detail).collect();
        self.out.annotations.push(statement(Op::Decorate, operands));
    }

    pub(crate) fn file(&mut self, name: &str) -> Word {
        self.files.get(name).copied().unwrap_or_else(|| {
            let id = self.id();
            self.out.debug_string_source.push(Instruction::new(
                Op::String,
                None,
                Some(id),
                vec![text(name)],
            ));
            self.files.insert(name.to_owned(), id);
            id
        })
    }

    /// The copy of `function` that a call with pointers in `spaces` goes to.
    pub(crate) fn instance(&mut self, function: Value<'m>, mut spaces: Vec<Space>) -> Instance<'m> {
        let id = self.id();
        let copies = self.instances.entry(function).or_default();
        if copies.len() >= MOST_COPIES && copies.iter().all(|it| it.spaces != spaces) {
            let widest = |parameter| Space::declared(parameter).unwrap_or(Space::Generic);
            spaces = function.parameters().into_iter().map(widest).collect();
        }
        copies.iter().find(|it| it.spaces == spaces).cloned().unwrap_or_else(|| {
            let instance = Instance { function, spaces, id, is_kernel: false };
            copies.push(instance.clone());
            self.pending.push_back(instance.clone());
            instance
        })
    }

    fn declare(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.id();
        self.out.types_global_values.push(Instruction::new(op, ty, Some(id), operands));
        id
    }

    pub(crate) fn intern(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let number = |operand: &Operand| match *operand {
            Operand::IdRef(word) | Operand::LiteralBit32(word) => word.into(),
            Operand::LiteralBit64(number) => number,
            Operand::StorageClass(class) => class as u64,
            _ => unreachable!("no type or constant holds {operand}"),
        };
        let key = (op, ty, operands.iter().map(number).collect());
        self.interned.get(&key).copied().unwrap_or_else(|| {
            let id = self.declare(op, ty, operands);
            self.interned.insert(key, id);
            id
        })
    }

    pub(crate) fn int(&mut self, bits: u32) -> Word {
        match bits {
            1 => return self.intern(Op::TypeBool, None, Vec::new()),
            8 => self.require(Capability::Int8),
            16 => self.require(Capability::Int16),
            64 => self.require(Capability::Int64),
            _ => {}
        }
        self.intern(Op::TypeInt, None, [bits, 0].map(Operand::LiteralBit32).into())
    }

    pub(crate) fn pointer(&mut self, space: Space, pointee: Word) -> Word {
        if space == Space::Generic {
            self.require(Capability::GenericPointer);
        }
        self.intern(Op::TypePointer, None, vec![space.class().into(), Operand::IdRef(pointee)])
    }

    pub(crate) fn array(&mut self, element: Word, count: u64) -> Word {
        let count = self.number(64, count);
        self.intern(Op::TypeArray, None, ids(&[element, count]))
    }

    /// The type of a value in memory, or of a function's result: a pointer there is generic.
    pub(crate) fn ty(&mut self, ty: Type<'_>) -> Result<Word> {
        Ok(match ty.kind() {
            TypeKind::Void => self.intern(Op::TypeVoid, None, Vec::new()),
            TypeKind::Int(bits @ (1 | 8 | 16 | 32 | 64)) => self.int(bits),
            TypeKind::Float(bits @ (32 | 64)) => {
                if bits == 64 {
                    self.require(Capability::Float64);
                }
                self.intern(Op::TypeFloat, None, vec![Operand::LiteralBit32(bits)])
            }
            TypeKind::Pointer(_) => {
                let byte = self.int(8);
                self.pointer(Space::Generic, byte)
            }
            _ => return unsupported(ty),
        })
    }

    fn bits(&mut self, ty: Word, width: u32, bits: u64) -> Word {
        let (op, literal) = match width {
            1 => (if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, None),
            64 => (Op::Constant, Some(Operand::LiteralBit64(bits))),
            _ => {
                (Op::Constant, Some(Operand::LiteralBit32(bits as u32 & u32::MAX >> (32 - width))))
            }
        };
        self.intern(op, Some(ty), literal.into_iter().collect())
    }

    pub(crate) fn number(&mut self, width: u32, number: u64) -> Word {
        let ty = self.int(width);
        self.bits(ty, width, number)
    }

    pub(crate) fn null(&mut self, ty: Word) -> Word {
        self.intern(Op::ConstantNull, Some(ty), Vec::new())
    }

    /// A constant number. What is undefined becomes zero, which also makes it safe to `freeze`.
    pub(crate) fn constant(&mut self, value: Value<'_>) -> Result<Word> {
        let ty = self.ty(value.ty())?;
        let (TypeKind::Int(width) | TypeKind::Float(width)) = value.ty().kind() else {
            return unsupported(value);
        };
        let undefined = || (value.kind() == ValueKind::Undefined).then_some(0);
        match value.as_u64().or_else(|| Some(value.as_words()?[0])).or_else(undefined) {
            Some(bits) => Ok(self.bits(ty, width, bits)),
            None => unsupported(value),
        }
    }

    /// The array of words for `size` bytes. It holds whole 32-bit words, which atomics need.
    pub(crate) fn storage(&mut self, size: u64, align: u32) -> Word {
        let unit = align.clamp(4, 8);
        let word = self.int(unit * 8);
        self.array(word, size.div_ceil(unit.into()).max(1))
    }

    pub(crate) fn align(&mut self, id: Word, align: u32) {
        self.decorate(id, Decoration::Alignment, Some(Operand::LiteralBit32(align.max(4))));
    }

    /// The type of [`crate::builtin::STACK`].
    pub(crate) fn stack(&mut self) -> Word {
        let (byte, word) = (self.int(8), self.int(32));
        let size =
            self.declare(Op::SpecConstant, Some(word), vec![Operand::LiteralBit32(STACK_BYTES)]);
        self.decorate(size, Decoration::SpecId, Some(Operand::LiteralBit32(0)));
        self.intern(Op::TypeArray, None, ids(&[byte, size]))
    }

    /// A variable, and the type that it holds.
    pub(crate) fn variable(&mut self, variable: Value<'m>) -> Result<(Word, Word)> {
        if let Some(&known) = self.variables.get(&variable) {
            return Ok(known);
        }
        let Some(initial) = variable.initializer() else { return unsupported(variable) };
        let (space, size) = (self.spaces[&variable], self.layout.size(initial.ty()));
        let align = variable.align().max(self.layout.align(initial.ty()));
        let (ty, initial) = match initial.as_bytes() {
            Some(bytes) => self.initial_value(&bytes, align.clamp(4, 8) as usize),
            None if initial.is_zero() || initial.kind() == ValueKind::Undefined => {
                let ty = self.storage(size, align);
                (ty, (space != Space::Shared).then(|| self.null(ty)))
            }
            None => return unsupported(variable),
        };
        let pointer = self.pointer(space, ty);
        let operands =
            [space.class().into()].into_iter().chain(initial.map(Operand::IdRef)).collect();
        let id = self.declare(Op::Variable, Some(pointer), operands);
        self.align(id, align);
        if space == Space::Constant {
            self.decorate(id, Decoration::Constant, None);
        }
        self.name(id, &format!("v{id}.{}", variable.name()));
        self.variables.insert(variable, (id, ty));
        Ok((id, ty))
    }

    fn initial_value(&mut self, bytes: &[u8], unit: usize) -> (Word, Option<Word>) {
        let number =
            |chunk: &[u8]| chunk.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
        let mut words: Vec<_> = bytes.chunks(unit).map(number).collect();
        if words.len() > ROW {
            words.resize(words.len().next_multiple_of(ROW), 0);
        }
        let (width, mut ty) = (unit as u32 * 8, self.int(unit as u32 * 8));
        let mut members: Vec<_> =
            words.into_iter().map(|word| self.bits(ty, width, word)).collect();
        for length in [members.len().min(ROW), members.len() / ROW] {
            if length > 1 || ty == self.int(width) {
                ty = self.array(ty, length as u64);
                let rows = members
                    .chunks(length)
                    .map(|row| self.intern(Op::ConstantComposite, Some(ty), ids(row)));
                members = rows.collect();
            }
        }
        (ty, Some(members[0]))
    }

    /// The variable that holds a position in the grid, and its type.
    pub(crate) fn position(&mut self, which: BuiltIn) -> (Word, Word) {
        let size = Operand::IdRef(self.int(64));
        let vector = self.intern(Op::TypeVector, None, vec![size, Operand::LiteralBit32(3)]);
        let known = self.positions.iter().find(|it| it.0 == which).map(|it| it.1);
        let id = known.unwrap_or_else(|| {
            let pointer = self.intern(
                Op::TypePointer,
                None,
                vec![StorageClass::Input.into(), Operand::IdRef(vector)],
            );
            let id = self.declare(Op::Variable, Some(pointer), vec![StorageClass::Input.into()]);
            self.decorate(id, Decoration::BuiltIn, Some(which.into()));
            self.decorate(id, Decoration::Constant, None);
            self.name(id, &format!("__spirv_BuiltIn{which:?}"));
            self.positions.push((which, id));
            id
        });
        (id, vector)
    }
}
