//! Types, each with its text in LLVM and its layout in OpenCL.

use std::fmt;
use std::rc::Rc;

use rspirv::spirv::{Decoration, Op, StorageClass};

use super::decode::Instruction;
use super::error::{Problem, Result, invalid, unsupported};
use super::text::quoted;
use super::{Entry, Reader};
use crate::Environment;
use crate::handle::{Handle, Image};

/// SPIR-V's own limit for structs. LLVM recurses over types and constants.
pub(super) const MOST_DEPTH: u32 = 255;
pub(super) const GENERIC: u32 = 4;

#[derive(Clone)]
pub(super) struct Type(Rc<Details>);

pub(super) struct Details {
    pub(super) kind: Kind,
    pub(super) text: String,
    /// In bytes, unless it has no size.
    pub(super) size: Option<u64>,
    pub(super) align: u64,
    depth: u32,
}

pub(super) enum Kind {
    Void,
    /// A Boolean has one bit.
    Int(u32),
    Float(u32),
    Vector(Type, u32),
    /// Also a matrix.
    Array(Type, u64),
    Struct {
        members: Vec<Type>,
        is_packed: bool,
    },
    Opaque,
    /// The pointee is an id, because it may be defined later.
    Pointer {
        class: StorageClass,
        space: u32,
        pointee: Option<u32>,
    },
    /// The result, and then the parameters.
    Function(Vec<Type>),
    Handle(Handle),
}

impl std::ops::Deref for Type {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

/// Types are equal if they are in LLVM.
impl PartialEq for Type {
    fn eq(&self, other: &Type) -> bool {
        Rc::ptr_eq(&self.0, &other.0) || self.text == other.text
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl Type {
    fn simple(kind: Kind, text: String, bytes: Option<u64>) -> Type {
        let size = bytes.map(u64::next_power_of_two);
        Type(Rc::new(Details { kind, text, size, align: size.unwrap_or(1), depth: 0 }))
    }

    pub(super) fn void() -> Type {
        Type::simple(Kind::Void, "void".into(), None)
    }

    pub(super) fn int(bits: u32) -> Type {
        Type::simple(Kind::Int(bits), format!("i{bits}"), Some(bits.div_ceil(8).into()))
    }

    pub(super) fn float(bits: u32) -> Type {
        let text = ["half", "float", "double"][bits as usize / 32];
        Type::simple(Kind::Float(bits), text.into(), Some(u64::from(bits / 8)))
    }

    /// One lane is the scalar itself.
    pub(super) fn vector(&self, count: u32) -> Type {
        if count == 1 {
            return self.clone();
        }
        let bits = self.bits().map_or(self.align * 8, u64::from) * u64::from(count);
        Type::simple(
            Kind::Vector(self.clone(), count),
            format!("<{count} x {self}>"),
            Some(bits.div_ceil(8)),
        )
    }

    pub(super) fn array(&self, count: u64) -> Result<Type> {
        let size = self.bytes()?.checked_mul(count);
        let (kind, text) = (Kind::Array(self.clone(), count), format!("[{count} x {self}]"));
        Type::nested(Details { kind, text, size, align: self.align, depth: self.depth + 1 })
    }

    /// A struct without a name has its members for text.
    pub(super) fn structure(
        name: Option<String>,
        members: Vec<Type>,
        is_packed: bool,
    ) -> Result<Type> {
        let (offsets, align) = layout(&members, is_packed)?;
        let (size, depth) = (offsets.last().copied(), members.iter().map(|it| it.depth + 1).max());
        let text = name.unwrap_or_else(|| braces(&members, is_packed));
        let kind = Kind::Struct { members, is_packed };
        Type::nested(Details { kind, text, size, align, depth: depth.unwrap_or(0) })
    }

    fn nested(details: Details) -> Result<Type> {
        match details.size {
            _ if details.depth > MOST_DEPTH => Err(Problem::Limit("255 nested types")),
            Some(..0x1000_0000_0000) => Ok(Type(Rc::new(details))),
            _ => Err(Problem::Limit("16 TiB in one type")),
        }
    }

    pub(super) fn bytes(&self) -> Result<u64> {
        self.size.map_or_else(|| invalid(format!("`{self}` has no size")), Ok)
    }

    pub(super) fn scalar(&self) -> &Type {
        if let Kind::Vector(lane, _) = &self.kind { lane } else { self }
    }

    pub(super) fn lanes(&self) -> u32 {
        if let Kind::Vector(_, count) = self.kind { count } else { 1 }
    }

    /// As many lanes, of another type.
    pub(super) fn with_scalar(&self, scalar: Type) -> Type {
        scalar.vector(self.lanes())
    }

    /// The width of a number, or of each lane.
    pub(super) fn bits(&self) -> Option<u32> {
        if let Kind::Int(bits) | Kind::Float(bits) = self.scalar().kind { Some(bits) } else { None }
    }

    pub(super) fn is_void(&self) -> bool {
        matches!(self.kind, Kind::Void)
    }

    pub(super) fn is_int(&self) -> bool {
        matches!(self.scalar().kind, Kind::Int(_))
    }

    pub(super) fn is_float(&self) -> bool {
        matches!(self.scalar().kind, Kind::Float(_))
    }

    /// The address space of a pointer.
    pub(super) fn space(&self) -> Option<u32> {
        if let Kind::Pointer { space, .. } = self.kind { Some(space) } else { None }
    }

    pub(super) fn handle(&self) -> Option<Handle> {
        if let Kind::Handle(handle) = self.kind { Some(handle) } else { None }
    }

    /// How many members a composite has.
    pub(super) fn count(&self) -> Result<u64> {
        match &self.kind {
            Kind::Vector(_, count) => Ok((*count).into()),
            Kind::Array(_, count) => Ok(*count),
            Kind::Struct { members, .. } => Ok(members.len() as u64),
            _ => invalid(format!("`{self}` is not a composite")),
        }
    }

    pub(super) fn member(&self, index: u64) -> Result<&Type> {
        match &self.kind {
            _ if index >= self.count()? => invalid(format!("`{self}` has no member {index}")),
            Kind::Struct { members, .. } => Ok(&members[index as usize]),
            Kind::Array(member, _) => Ok(member),
            _ => Ok(self.scalar()),
        }
    }

    /// What stands for a number, a vector or a pointer in the name of an intrinsic.
    pub(super) fn suffix(&self) -> String {
        match &self.kind {
            Kind::Vector(lane, count) => format!("v{count}{}", lane.suffix()),
            Kind::Float(bits) => format!("f{bits}"),
            Kind::Pointer { space, .. } => format!("p{space}"),
            _ => self.text.clone(),
        }
    }
}

/// The offset of each member and then the size, and the alignment.
fn layout(members: &[Type], is_packed: bool) -> Result<(Vec<u64>, u64)> {
    let (mut offsets, mut end, mut most) = (Vec::new(), 0u64, 1);
    for member in members {
        let align = if is_packed { 1 } else { member.align };
        offsets.push(end.next_multiple_of(align));
        (end, most) = (end.next_multiple_of(align) + member.bytes()?, most.max(align));
    }
    offsets.push(end.next_multiple_of(most));
    Ok((offsets, most))
}

pub(super) fn braces(members: &[impl fmt::Display], is_packed: bool) -> String {
    let list = super::text::list(members);
    if is_packed { format!("<{{ {list} }}>") } else { format!("{{ {list} }}") }
}

impl<'a> Reader<'a> {
    pub(super) fn ty(&self, id: u32) -> Result<Type> {
        match &self.entries[self.index(id)?] {
            Entry::Type(ty) => self.spend(ty.text.len()).map(|()| ty.clone()),
            _ => invalid(format!("%{id} is not a type that has been defined")),
        }
    }

    pub(super) fn size_type(&self) -> Type {
        Type::int(self.preamble.size_bits)
    }

    pub(super) fn pointer_type(&self, class: StorageClass, pointee: Option<u32>) -> Result<Type> {
        use StorageClass::*;
        let space = match class {
            Function | Private | Input | CodeSectionINTEL => 0,
            Workgroup => 3,
            CrossWorkgroup | UniformConstant | Generic if self.is_host() => 0,
            CrossWorkgroup => 1,
            UniformConstant => 2,
            Generic => GENERIC,
            _ => return unsupported(format!("the storage class {class:?} in a kernel")),
        };
        let text = if space == 0 { "ptr".into() } else { format!("ptr addrspace({space})") };
        Ok(Type::simple(Kind::Pointer { class, space, pointee }, text, self.size_type().size))
    }

    pub(super) fn private_pointer(&self) -> Result<Type> {
        self.pointer_type(StorageClass::Function, None)
    }

    /// What a pointer points to, unless it is untyped.
    pub(super) fn pointee(&self, pointer: &Type) -> Result<Option<Type>> {
        match pointer.kind {
            Kind::Pointer { pointee, .. } => pointee.map(|id| self.ty(id)).transpose(),
            _ => invalid(format!("`{pointer}` is not a pointer")),
        }
    }

    pub(super) fn typed_pointee(&self, pointer: &Type) -> Result<Type> {
        self.pointee(pointer)?.map_or_else(|| invalid("the pointer must have a type"), Ok)
    }

    pub(super) fn handle_type(&self, handle: Handle) -> Result<Type> {
        let text = match handle {
            Handle::PipeStorage => "ptr addrspace(1)".into(),
            // OpenCL C has no such type, so it is the two that it was made from.
            Handle::SampledImage(image) if self.options.environment != Environment::SpirvIr => {
                let members =
                    [Handle::Image(image), Handle::Sampler].map(|it| self.handle_type(it));
                return Type::structure(None, members.into_iter().collect::<Result<_>>()?, false);
            }
            _ => handle.to_string(),
        };
        Ok(Type::simple(Kind::Handle(handle), text, self.size_type().size))
    }

    /// Defines a type, unless the instruction is something else.
    pub(super) fn define_type(&mut self, it: Instruction<'a>) -> Result<bool> {
        let ty = match it.op {
            Op::TypeVoid => Type::void(),
            Op::TypeBool => Type::int(1),
            Op::TypeInt => match it.word(0)? {
                bits @ 1..=128 => Type::int(bits),
                bits => return unsupported(format!("an integer of {bits} bits")),
            },
            Op::TypeFloat => match it.words {
                [bits @ (16 | 32 | 64)] => Type::float(*bits),
                _ => return unsupported("a float other than IEEE's of 16, 32 or 64 bits"),
            },
            Op::TypeVector => match (self.ty(it.word(0)?)?, it.word(1)?) {
                (lane, count @ 2..=16) if lane.lanes() == 1 && lane.bits().is_some() => {
                    lane.vector(count)
                }
                (lane, count) => return unsupported(format!("a vector of {count} `{lane}`")),
            },
            Op::TypeMatrix => match (self.ty(it.word(0)?)?, it.word(1)?) {
                (column, count @ 2..=4) if column.is_float() => column.array(count.into())?,
                _ => return invalid("a matrix has 2 to 4 columns of floats"),
            },
            Op::TypeArray | Op::TypeRuntimeArray => {
                let element = self.ty(it.word(0)?)?;
                self.check_stride(it.id, &element)?;
                element.array(if it.op == Op::TypeArray {
                    self.literal(it.word(1)?)?
                } else {
                    0
                })?
            }
            Op::TypeStruct => self.structure(it)?,
            Op::TypeOpaque => {
                let name = self.struct_name(Some(&it.string(0)?.0), it.id);
                self.sections.types += &format!("{name} = type opaque\n");
                Type::simple(Kind::Opaque, name, None)
            }
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                let pointee = (it.op == Op::TypePointer).then(|| it.word(1)).transpose()?;
                self.pointer_type(it.choice(0, StorageClass::from_u32)?, pointee)?
            }
            Op::TypeForwardPointer => {
                return match self.definition(it.word(0)?)? {
                    pointer if pointer.op == Op::TypePointer => self.define_type(pointer),
                    _ => invalid("only a pointer type can be declared ahead"),
                };
            }
            Op::TypeFunction => {
                let types = it.words.iter().map(|&id| self.ty(id)).collect::<Result<Vec<_>>>()?;
                if types.first().is_none_or(|it| matches!(it.kind, Kind::Function(_))) {
                    return invalid("a function type needs a result that is no function");
                }
                types[1..].iter().try_for_each(|it| it.bytes().map(drop))?;
                Type::simple(Kind::Function(types), "a function".into(), None)
            }
            _ => match self.handle(it)? {
                Some(handle) => self.handle_type(handle)?,
                None => return Ok(false),
            },
        };
        let index = self.index(it.id)?;
        self.entries[index] = Entry::Type(ty);
        Ok(true)
    }

    fn handle(&self, it: Instruction<'a>) -> Result<Option<Handle>> {
        Ok(Some(match it.op {
            Op::TypeImage => {
                it.word(6)?;
                let image = Image(std::array::from_fn(|index| it.word(index + 1).unwrap_or(0)));
                if !image.is_opencl() {
                    return unsupported("an image with a dimension or an access that OpenCL lacks");
                }
                Handle::Image(image)
            }
            Op::TypeSampledImage => match self.ty(it.word(0)?)?.handle() {
                Some(Handle::Image(image)) => Handle::SampledImage(image),
                _ => return invalid("only an image can be sampled"),
            },
            Op::TypePipe => match it.word(0)? {
                access @ 0..3 => Handle::Pipe(access),
                access => return invalid(format!("{access} is no access qualifier")),
            },
            Op::TypeSampler => Handle::Sampler,
            Op::TypeEvent => Handle::Event,
            Op::TypeDeviceEvent => Handle::DeviceEvent,
            Op::TypeReserveId => Handle::ReserveId,
            Op::TypeQueue => Handle::Queue,
            Op::TypePipeStorage => Handle::PipeStorage,
            Op::TypeNamedBarrier => Handle::NamedBarrier,
            _ => return Ok(None),
        }))
    }

    pub(super) fn check_stride(&self, id: u32, element: &Type) -> Result<()> {
        match self.preamble.number(id, Decoration::ArrayStride) {
            Some(stride) if Some(stride.into()) != element.size => {
                unsupported("a stride other than the element's size")
            }
            _ => Ok(()),
        }
    }

    fn structure(&mut self, it: Instruction<'a>) -> Result<Type> {
        let members = it.words.iter().map(|&id| self.ty(id)).collect::<Result<Vec<_>>>()?;
        let is_packed = self.preamble.has(it.id, Decoration::CPacked);
        let (offsets, _) = layout(&members, is_packed)?;
        let mut given = self.preamble.offsets.get(&it.id).into_iter().flatten();
        if given.any(|&(member, offset)| offsets.get(member as usize) != Some(&offset.into())) {
            return unsupported("a member at an offset other than OpenCL's");
        }
        let given = self.preamble.names.get(&it.id).cloned();
        let name = self.struct_name(given.as_deref(), it.id);
        self.sections.types += &format!("{name} = type {}\n", braces(&members, is_packed));
        Type::structure(Some(name), members, is_packed)
    }

    fn struct_name(&mut self, given: Option<&str>, id: u32) -> String {
        let stem = given.filter(|it| (1..=200).contains(&it.len())).unwrap_or("struct");
        format!("%{}", quoted(&self.struct_names.claim(stem, id)))
    }
}
