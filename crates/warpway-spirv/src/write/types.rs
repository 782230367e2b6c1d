//! SPIR-V's types, and the ones that LLVM's become.

use std::collections::HashMap;
use std::rc::Rc;

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, Decoration, Op, Word};
use warpway_llvm::{Layout, Type, TypeKind};
use warpway_typed::{Shape, Ty, Types};

use super::module::{ids, literals, statement, text};
use super::spaces::Space;
use super::{Result, Writer, unsupported};
use crate::handle::Handle;

/// SPIR-V's limit on the members of a struct.
pub(super) const MOST_MEMBERS: usize = 16383;

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Kind {
    Void,
    /// A Boolean has one bit.
    Int(u32),
    Float(u32),
    Vector(Word, u32),
    Array(Word),
    Struct(Rc<[Word]>),
    Pointer(Space, Word),
    /// The result, and then the parameters.
    Function(Rc<[Word]>),
    Handle(Handle),
    Opaque,
}

#[derive(Default)]
pub(super) struct Table<'m> {
    kinds: HashMap<Word, Kind>,
    lowered: HashMap<Ty, Word>,
    fitting: HashMap<Type<'m>, bool>,
    packed: HashMap<Vec<Word>, Word>,
    pointers: HashMap<(Space, Word), Word>,
    /// The named structs whose fields are being written, and the id of each that was needed ahead.
    open: Vec<Ty>,
    reserved: HashMap<Ty, Word>,
    /// The pointers that have been declared ahead, by their pointee.
    forward: Vec<(Ty, Word)>,
}

/// Whether SPIR-V has a type, and lays it out in memory as the type's module does.
pub fn has_type(ty: Type<'_>) -> bool {
    match ty.kind() {
        TypeKind::Void | TypeKind::Pointer(_) => true,
        TypeKind::Int(bits) => matches!(bits, 1 | 8 | 16 | 32 | 64),
        _ => natural(&ty.module().layout(), ty).is_some(),
    }
}

/// A type's size and alignment in OpenCL, if it has the type and the size is also LLVM's.
fn natural(layout: &Layout, ty: Type<'_>) -> Option<(u64, u64)> {
    let (size, align) = match ty.kind() {
        TypeKind::Int(1) => (1, 1),
        TypeKind::Int(bits @ (8 | 16 | 32 | 64)) | TypeKind::Float(bits @ (16 | 32 | 64)) => {
            (u64::from(bits / 8), u64::from(bits / 8))
        }
        TypeKind::Vector if ty.scalar().is_pointer() || !matches!(ty.len(), 2 | 3 | 4 | 8 | 16) => {
            return None;
        }
        TypeKind::Vector if ty.scalar().kind() == TypeKind::Int(1) => (layout.size(ty), 1),
        TypeKind::Vector => natural(layout, ty.scalar())
            .map(|it| it.0 * ty.len().next_power_of_two())
            .map(|it| (it, it))?,
        TypeKind::Array if ty.len() > 0 => {
            natural(layout, ty.member(0)).map(|it| (it.0.saturating_mul(ty.len()), it.1))?
        }
        TypeKind::Struct if ty.is_sized() && ty.len() <= MOST_MEMBERS as u64 => {
            let (is_packed, mut end, mut most) = (ty.struct_form()?.is_packed, 0u64, 1);
            for index in 0..ty.len() as u32 {
                let (size, align) = natural(layout, ty.member(index))?;
                let align = if is_packed { 1 } else { align };
                (end.next_multiple_of(align) == layout.offset(ty, index)).then_some(())?;
                (end, most) = (end.next_multiple_of(align) + size, most.max(align));
            }
            (end.next_multiple_of(most), most)
        }
        TypeKind::Pointer(_) => (layout.size(ty), layout.size(ty)),
        TypeKind::Other if handle_of(ty).is_some() && ty.is_sized() => {
            (layout.size(ty), layout.size(ty))
        }
        _ => return None,
    };
    (size == layout.size(ty)).then_some((size, align))
}

fn handle_of(ty: Type<'_>) -> Option<Handle> {
    ty.as_target_type().and_then(|_| Handle::from_spirv_name(&ty.to_string()))
}

impl<'m> Writer<'m> {
    pub(super) fn kind(&self, ty: Word) -> &Kind {
        self.types.kinds.get(&ty).unwrap_or(&Kind::Opaque)
    }

    fn made(&mut self, kind: Kind, op: Op, operands: Vec<Operand>) -> Word {
        let id = self.intern(op, None, operands);
        self.types.kinds.entry(id).or_insert(kind);
        id
    }

    pub(super) fn void(&mut self) -> Word {
        self.made(Kind::Void, Op::TypeVoid, Vec::new())
    }

    pub(super) fn int(&mut self, bits: u32) -> Word {
        match bits {
            1 => return self.made(Kind::Int(1), Op::TypeBool, Vec::new()),
            8 => self.require(Capability::Int8),
            16 => self.require(Capability::Int16),
            64 => self.require(Capability::Int64),
            _ => {}
        }
        self.made(Kind::Int(bits), Op::TypeInt, literals(&[bits, 0]).collect())
    }

    pub(super) fn float(&mut self, bits: u32) -> Word {
        match bits {
            16 => self.require(Capability::Float16Buffer),
            64 => self.require(Capability::Float64),
            _ => {}
        }
        self.made(Kind::Float(bits), Op::TypeFloat, literals(&[bits]).collect())
    }

    /// One lane is the scalar itself.
    pub(super) fn vector(&mut self, lane: Word, count: u32) -> Word {
        match count {
            1 => return lane,
            8.. => self.require(Capability::Vector16),
            _ => {}
        }
        self.made(
            Kind::Vector(lane, count),
            Op::TypeVector,
            vec![Operand::IdRef(lane), Operand::LiteralBit32(count)],
        )
    }

    /// The scalar, and how many lanes of it there are.
    pub(super) fn lanes(&self, ty: Word) -> (Word, u32) {
        if let &Kind::Vector(lane, count) = self.kind(ty) { (lane, count) } else { (ty, 1) }
    }

    pub(super) fn scalar(&self, ty: Word) -> &Kind {
        self.kind(self.lanes(ty).0)
    }

    /// Integers, as many as `ty` has lanes.
    pub(super) fn ints_like(&mut self, ty: Word, bits: u32) -> Word {
        let lane = self.int(bits);
        self.vector(lane, self.lanes(ty).1)
    }

    pub(super) fn pointer(&mut self, space: Space, pointee: Word) -> Word {
        self.types.pointers.get(&(space, pointee)).copied().unwrap_or_else(|| {
            let id = self.reserve_pointer(space, pointee);
            self.declare_pointer(id);
            id
        })
    }

    fn reserve_pointer(&mut self, space: Space, pointee: Word) -> Word {
        let id = self.id();
        if space == Space::Generic {
            self.require(Capability::GenericPointer);
        }
        self.types.pointers.insert((space, pointee), id);
        self.types.kinds.insert(id, Kind::Pointer(space, pointee));
        id
    }

    fn declare_pointer(&mut self, id: Word) {
        if let &Kind::Pointer(space, pointee) = self.kind(id) {
            self.declare_as(
                id,
                Op::TypePointer,
                None,
                vec![space.class().into(), Operand::IdRef(pointee)],
            );
        }
    }

    pub(super) fn array(&mut self, element: Word, count: u64) -> Word {
        let count = self.number(if count > i32::MAX as u64 { 64 } else { self.size_bits }, count);
        self.array_of(element, count.id)
    }

    pub(super) fn array_of(&mut self, element: Word, count: Word) -> Word {
        self.made(Kind::Array(element), Op::TypeArray, ids(&[element, count]))
    }

    pub(super) fn bytes(&mut self, count: u64) -> Word {
        let byte = self.int(8);
        self.array(byte, count.max(1))
    }

    /// A struct without a name.
    pub(super) fn record(&mut self, fields: &[Word], is_packed: bool) -> Word {
        if !is_packed {
            return self.made(Kind::Struct(fields.into()), Op::TypeStruct, ids(fields));
        }
        self.types.packed.get(fields).copied().unwrap_or_else(|| {
            let id = self.id();
            self.declare_struct(id, fields, true);
            self.types.packed.insert(fields.into(), id);
            id
        })
    }

    fn declare_struct(&mut self, id: Word, fields: &[Word], is_packed: bool) {
        self.declare_as(id, Op::TypeStruct, None, ids(fields));
        self.types.kinds.insert(id, Kind::Struct(fields.into()));
        if is_packed {
            self.decorate(id, Decoration::CPacked, None);
        }
    }

    /// From the result, and then the parameters.
    pub(super) fn signature(&mut self, types: &[Word]) -> Word {
        self.made(Kind::Function(types.into()), Op::TypeFunction, ids(types))
    }

    pub(super) fn member(&self, ty: Word, index: usize) -> Word {
        match self.kind(ty) {
            Kind::Struct(fields) => fields[index],
            &Kind::Array(element) | &Kind::Vector(element, _) => element,
            _ => ty,
        }
    }

    pub(super) fn handle(&mut self, handle: Handle) -> Word {
        let (op, operands) = match handle {
            Handle::Image(image) => {
                self.require(Capability::ImageBasic);
                match image.0[0] {
                    0 => self.require(Capability::Sampled1D),
                    5 => self.require(Capability::SampledBuffer),
                    _ if image.is_opencl() => {}
                    _ => self.out.refusal = Some(format!("OpenCL has no such image as `{handle}`")),
                }
                if image.0[6] == 2 {
                    self.require(Capability::ImageReadWrite);
                }
                (Op::TypeImage, ids(&[self.void()]).into_iter().chain(literals(&image.0)).collect())
            }
            Handle::SampledImage(image) => {
                (Op::TypeSampledImage, ids(&[self.handle(Handle::Image(image))]))
            }
            Handle::Pipe(access) => (Op::TypePipe, literals(&[access]).collect()),
            Handle::Sampler => (Op::TypeSampler, Vec::new()),
            Handle::Event => (Op::TypeEvent, Vec::new()),
            Handle::DeviceEvent => (Op::TypeDeviceEvent, Vec::new()),
            Handle::ReserveId => (Op::TypeReserveId, Vec::new()),
            Handle::Queue => (Op::TypeQueue, Vec::new()),
            Handle::PipeStorage => (Op::TypePipeStorage, Vec::new()),
            Handle::NamedBarrier => (Op::TypeNamedBarrier, Vec::new()),
        };
        self.made(Kind::Handle(handle), op, operands)
    }

    /// [`has_type`], remembered.
    pub(super) fn fits(&mut self, ty: Type<'m>) -> bool {
        *self.types.fitting.entry(ty).or_insert_with(|| natural(&self.layout, ty).is_some())
    }

    /// The memory that one of LLVM's address spaces is.
    pub(super) fn space_numbered(&self, number: u32) -> Result<Space> {
        Ok(match number {
            0 if self.is_flat => Space::Generic,
            0 | 9 => Space::Private,
            // Intel's two kinds of unified memory are parts of global memory.
            1 | 5 | 6 if self.is_opencl || number == 1 => Space::Global,
            2 if self.is_opencl || self.is_target() => Space::Constant,
            3 => Space::Shared,
            4 if self.is_opencl => Space::Generic,
            _ => return unsupported(format!("addrspace({number})")),
        })
    }

    /// The type of a value of which nothing else is known. For the target, a pointer is generic if it can be.
    pub(super) fn ty(&mut self, ty: Type<'m>) -> Result<Word> {
        Ok(match (ty.kind(), self.recovered()) {
            (TypeKind::Void, _) => self.void(),
            (TypeKind::Int(bits @ (1 | 8 | 16 | 32 | 64)), _) => self.int(bits),
            (TypeKind::Float(bits @ (32 | 64)), _) | (TypeKind::Float(bits @ 16), Some(_)) => {
                self.float(bits)
            }
            (TypeKind::Pointer(number), None) => {
                let byte = self.int(8);
                self.pointer(
                    if self.is_flat { Space::Generic } else { self.space_numbered(number)? },
                    byte,
                )
            }
            (TypeKind::Int(_) | TypeKind::Float(_), _) | (_, None) => return unsupported(ty),
            (TypeKind::Other, _) => {
                handle_of(ty).map_or_else(|| unsupported(ty), |it| Ok(self.handle(it)))?
            }
            (_, Some(types)) => self.lower(&types, types.plain(ty))?,
        })
    }

    /// A recovered type, as a register has it.
    pub(super) fn lower(&mut self, types: &Types<'m>, ty: Ty) -> Result<Word> {
        if let Some(&known) = self.types.lowered.get(&ty) {
            return Ok(known);
        }
        let mut all = |parts: &[Ty]| {
            parts.iter().map(|&it| self.lower(types, it)).collect::<Result<Vec<_>>>()
        };
        let id = match types.shape(ty) {
            Shape::Leaf(leaf) => self.ty(leaf)?,
            Shape::Struct(named) if named.is_sized() => return self.named_struct(types, ty, named),
            Shape::Struct(_) => self.made(Kind::Opaque, Op::TypeOpaque, vec![text("opaque")]),
            Shape::Opaque(name) => self.made(Kind::Opaque, Op::TypeOpaque, vec![text(&name)]),
            Shape::Record { fields, packed } => {
                all(&fields).map(|fields| self.record(&fields, packed))?
            }
            Shape::Array(count @ 1.., element) => {
                all(&[element]).map(|it| self.array(it[0], count))?
            }
            Shape::Vector(count @ (2 | 3 | 4 | 8 | 16), lane) if types.pointee(lane).is_none() => {
                all(&[lane]).map(|it| self.vector(it[0], count))?
            }
            Shape::Function { result, parameters, variadic: false } => {
                all(&[&[result], &parameters[..]].concat()).map(|it| self.signature(&it))?
            }
            Shape::Pointer { space, pointee } => self.lower_pointer(types, space, pointee)?,
            _ => {
                return unsupported(
                    types.erase(ty).map_or("an opaque type".into(), |it| it.to_string()),
                );
            }
        };
        Ok(*self.types.lowered.entry(ty).or_insert(id))
    }

    /// A recovered type, as memory has it: bytes, if SPIR-V has nothing with its layout.
    pub(super) fn lower_content(&mut self, types: &Types<'m>, ty: Ty) -> Result<Word> {
        let is_plain = |ty: &Type<'_>| has_type(*ty);
        match types.erase(ty) {
            Some(llvm) if llvm.kind() == TypeKind::Function => {
                let is_sound = !llvm.is_variadic()
                    && llvm.parameters().iter().chain([&llvm.result()]).all(is_plain);
                let may_point = self.out.options.extensions.allows(super::calls::FUNCTION_POINTERS);
                if is_sound && may_point { self.lower(types, ty) } else { Ok(self.int(8)) }
            }
            Some(llvm) if llvm.is_sized() && !self.fits(llvm) => {
                Ok(self.bytes(self.layout.size(llvm)))
            }
            Some(llvm) if !llvm.is_sized() && llvm.kind() != TypeKind::Struct => Ok(self.int(8)),
            _ => self.lower(types, ty),
        }
    }

    fn lower_pointer(&mut self, types: &Types<'m>, number: u32, pointee: Ty) -> Result<Word> {
        if let Shape::Opaque(name) = types.shape(pointee)
            && let Some(handle) = Handle::from_struct_name(&name).filter(|_| self.is_opencl)
        {
            return Ok(self.handle(handle));
        }
        let space = self.space_numbered(number)?;
        let pointee = match types.shape(pointee) {
            _ if !self.holds_open(types, pointee) => self.lower_content(types, pointee)?,
            Shape::Struct(named) if self.fits(named) => {
                let target = self.reserve(pointee);
                if !self.types.pointers.contains_key(&(space, target)) {
                    let id = self.reserve_pointer(space, target);
                    let ahead = statement(
                        Op::TypeForwardPointer,
                        vec![Operand::IdRef(id), space.class().into()],
                    );
                    self.out.module.types_global_values.push(ahead);
                    self.types.forward.push((pointee, id));
                }
                target
            }
            // Only a pointer to a struct can be declared ahead.
            _ => self.int(8),
        };
        Ok(self.pointer(space, pointee))
    }

    fn reserve(&mut self, named: Ty) -> Word {
        let id = self.id();
        *self.types.reserved.entry(named).or_insert(id)
    }

    /// Whether a type cannot be declared until some open struct has been.
    fn holds_open(&self, types: &Types<'m>, ty: Ty) -> bool {
        if self.types.open.is_empty() || self.types.lowered.contains_key(&ty) {
            return false;
        }
        let parts = match types.shape(ty) {
            Shape::Array(_, element) => vec![element],
            Shape::Function { result, parameters, .. } => [vec![result], parameters].concat(),
            _ => types.fields(ty),
        };
        self.types.open.contains(&ty) || parts.into_iter().any(|it| self.holds_open(types, it))
    }

    fn named_struct(&mut self, types: &Types<'m>, ty: Ty, named: Type<'m>) -> Result<Word> {
        let (id, form) = (self.reserve(ty), named.struct_form().expect("this is a struct"));
        self.types.open.push(ty);
        let fields = types
            .fields(ty)
            .into_iter()
            .map(|it| self.lower(types, it))
            .collect::<Result<Vec<_>>>()?;
        self.types.open.pop();
        self.declare_struct(id, &fields, form.is_packed);
        self.name(id, &form.name.unwrap_or_default());
        self.types.lowered.insert(ty, id);
        let ready: Vec<_> = self.types.forward.extract_if(.., |it| it.0 == ty).collect();
        ready.into_iter().for_each(|(_, pointer)| self.declare_pointer(pointer));
        while let Some(&(waiting, _)) =
            self.types.forward.first().filter(|_| self.types.open.is_empty())
        {
            self.lower(types, waiting)?;
        }
        Ok(id)
    }
}
