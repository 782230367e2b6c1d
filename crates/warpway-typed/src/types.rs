//! Types whose pointers say what they point at, and the one that each value of a module has.
//!
//! Recovery only suggests. The rules that make a module valid are enforced here: a symbol, a stack
//! slot or a `byval` parameter points at what it holds, and every aggregate in a register has the
//! one typing of its LLVM type, so that only pointers ever need a cast.

use std::cell::RefCell;
use std::collections::HashMap;

use warpway_llvm::AttributeValue;
use warpway_llvm::{Module, Opcode, Place, Type, TypeKind, Value, ValueKind};

use crate::recover::{self, Fixed, TargetTypes};

/// A type of one [`Types`]. Equal types are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty(u32);

/// The outermost layer of a type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape<'m, T = Ty> {
    /// A type without parts: `void`, a number, a target extension type.
    Leaf(Type<'m>),
    /// A named struct, which may point at itself. [`Types::fields`] has its fields.
    Struct(Type<'m>),
    /// A named struct whose fields are unknown, such as `opencl.image2d_ro_t`.
    Opaque(String),
    /// A pointer.
    #[allow(missing_docs)]
    Pointer { space: u32, pointee: T },
    /// An array of this length.
    Array(u64, T),
    /// A vector of this length.
    Vector(u32, T),
    /// A literal struct.
    #[allow(missing_docs)]
    Record { fields: Vec<T>, packed: bool },
    /// A function's signature.
    #[allow(missing_docs)]
    Function { result: T, parameters: Vec<T>, variadic: bool },
}

impl<'m, T: Copy> Shape<'m, T> {
    /// The same layer around other parts.
    pub(crate) fn map<U>(&self, mut change: impl FnMut(T) -> U) -> Shape<'m, U> {
        match self {
            Shape::Leaf(ty) => Shape::Leaf(*ty),
            Shape::Struct(ty) => Shape::Struct(*ty),
            Shape::Opaque(name) => Shape::Opaque(name.clone()),
            &Shape::Pointer { space, pointee } => {
                Shape::Pointer { space, pointee: change(pointee) }
            }
            &Shape::Array(length, element) => Shape::Array(length, change(element)),
            &Shape::Vector(length, element) => Shape::Vector(length, change(element)),
            Shape::Record { fields, packed } => Shape::Record {
                fields: fields.iter().copied().map(change).collect(),
                packed: *packed,
            },
            Shape::Function { result, parameters, variadic } => Shape::Function {
                result: change(*result),
                parameters: parameters.iter().copied().map(change).collect(),
                variadic: *variadic,
            },
        }
    }

    /// The parts, a signature's result first. A named struct has none.
    pub(crate) fn parts(&self) -> Vec<T> {
        let mut parts = Vec::new();
        self.map(|part| parts.push(part));
        parts
    }
}

impl<'m> Shape<'m, Type<'m>> {
    /// The outermost layer of an LLVM type, in which a pointer points at `i8`.
    pub(crate) fn of(ty: Type<'m>) -> Self {
        match ty.kind() {
            TypeKind::Pointer(space) => Shape::Pointer { space, pointee: ty.module().int(8) },
            TypeKind::Array => Shape::Array(ty.len(), ty.member(0)),
            TypeKind::Vector => Shape::Vector(ty.len() as u32, ty.member(0)),
            TypeKind::Function => Shape::Function {
                result: ty.result(),
                parameters: ty.parameters(),
                variadic: ty.is_variadic(),
            },
            _ => match ty.struct_form() {
                None => Shape::Leaf(ty),
                Some(form) => match form.name {
                    None => Shape::Record { fields: members(ty), packed: form.is_packed },
                    Some(name) if form.is_opaque && !name.is_empty() => Shape::Opaque(name),
                    Some(_) => Shape::Struct(ty),
                },
            },
        }
    }
}

/// The fields of a struct.
pub(crate) fn members(ty: Type<'_>) -> Vec<Type<'_>> {
    (0..ty.len() as u32).map(|index| ty.member(index)).collect()
}

/// The type that an attribute such as `byval` says a parameter or an argument points at.
pub(crate) fn attribute_type(function_or_call: Value<'_>, index: usize) -> Option<Type<'_>> {
    let attributes = function_or_call.builtin_attributes(Place::Parameter(index as u32));
    attributes.into_iter().find_map(|(_, value)| match value {
        AttributeValue::Type(ty) => Some(ty),
        AttributeValue::Number(_) => None,
    })
}

/// The recovered types of one module.
pub struct Types<'m> {
    module: &'m Module,
    pub(crate) target_types: TargetTypes,
    shapes: RefCell<Vec<(Shape<'m>, Option<Type<'m>>)>>,
    known: RefCell<HashMap<Shape<'m>, Ty>>,
    /// The typing of each aggregate in a register.
    pub(crate) plain: RefCell<HashMap<Type<'m>, Ty>>,
    pub(crate) fields: HashMap<Type<'m>, Vec<Ty>>,
    /// The type of each pointer that is not a plain constant.
    pub(crate) pointers: HashMap<Value<'m>, Ty>,
}

impl<'m> Types<'m> {
    pub(crate) fn new(module: &'m Module, target_types: TargetTypes) -> Types<'m> {
        let (shapes, known, plain, fields, pointers) = Default::default();
        Types { module, target_types, shapes, known, plain, fields, pointers }
    }

    /// Recovers the types of a valid module.
    pub fn recover(module: &'m Module, fixed: &Fixed<'m>) -> Types<'m> {
        recover::recover(module, fixed, TargetTypes::Kept)
    }

    /// The type that has this shape.
    pub fn intern(&self, shape: Shape<'m>) -> Ty {
        if let Some(&ty) = self.known.borrow().get(&shape) {
            return ty;
        }
        let (erased, ty) = (self.erase_shape(&shape), Ty(self.shapes.borrow().len() as u32));
        self.shapes.borrow_mut().push((shape.clone(), erased));
        self.known.borrow_mut().insert(shape, ty);
        ty
    }

    fn erase_shape(&self, shape: &Shape<'m>) -> Option<Type<'m>> {
        let all = |parts: &[Ty]| parts.iter().map(|&it| self.erase(it)).collect::<Option<Vec<_>>>();
        Some(match shape {
            Shape::Leaf(ty) | Shape::Struct(ty) => *ty,
            Shape::Opaque(_) => return None,
            Shape::Pointer { space, .. } => self.module.ptr_in(*space),
            Shape::Array(length, element) => self.erase(*element)?.array(*length),
            Shape::Vector(length, element) => self.erase(*element)?.vector(*length),
            Shape::Record { fields, packed: false } => self.module.struct_of(&all(fields)?),
            Shape::Record { fields, packed: true } => {
                let fields: Vec<_> = all(fields)?.into_iter().map(Type::poison).collect();
                self.module.const_packed(&fields).ty()
            }
            Shape::Function { result, parameters, variadic } => {
                self.erase(*result)?.signature(&all(parameters)?, *variadic)
            }
        })
    }

    /// The outermost layer of a type.
    pub fn shape(&self, ty: Ty) -> Shape<'m> {
        self.shapes.borrow()[ty.0 as usize].0.clone()
    }

    /// The LLVM type that is left when pointees are forgotten. An opaque struct has none.
    pub fn erase(&self, ty: Ty) -> Option<Type<'m>> {
        self.shapes.borrow()[ty.0 as usize].1
    }

    /// A pointer into `space`.
    pub fn pointer(&self, space: u32, pointee: Ty) -> Ty {
        self.intern(Shape::Pointer { space, pointee })
    }

    /// What a pointer points at.
    pub fn pointee(&self, ty: Ty) -> Option<Ty> {
        self.as_pointer(ty).map(|(_, pointee)| pointee)
    }

    fn as_pointer(&self, ty: Ty) -> Option<(u32, Ty)> {
        match self.shapes.borrow()[ty.0 as usize].0 {
            Shape::Pointer { space, pointee } => Some((space, pointee)),
            _ => None,
        }
    }

    /// The type of a pointer like `pointer` that points at `pointee`.
    pub(crate) fn repoint(&self, pointer: Ty, pointee: Ty) -> Ty {
        self.as_pointer(pointer).map_or(pointer, |(space, _)| self.pointer(space, pointee))
    }

    /// The fields of a named or literal struct.
    pub fn fields(&self, ty: Ty) -> Vec<Ty> {
        match self.shape(ty) {
            Shape::Record { fields, .. } => fields,
            Shape::Struct(named) => self.fields.get(&named).cloned().unwrap_or_else(|| {
                members(named).into_iter().map(|field| self.plain(field)).collect()
            }),
            _ => Vec::new(),
        }
    }

    /// Field `index` of a struct, or the element of an array or vector.
    ///
    /// # Panics
    /// If the type has no such member.
    pub fn member(&self, ty: Ty, index: u32) -> Ty {
        match self.shape(ty) {
            Shape::Array(_, element) | Shape::Vector(_, element) => element,
            _ => self.fields(ty)[index as usize],
        }
    }

    /// The typing that every value of type `ty` has, unless it is a pointer. For `ptr` it is `i8*`.
    pub fn plain(&self, ty: Type<'m>) -> Ty {
        if let Some(&known) = self.plain.borrow().get(&ty) {
            return known;
        }
        let plain = match self.target_types.as_pointer(ty) {
            Some((space, name)) => self.pointer(space, self.intern(Shape::Opaque(name))),
            None => self.intern(Shape::of(ty).map(|part| self.plain(part))),
        };
        self.plain.borrow_mut().insert(ty, plain);
        plain
    }

    /// The type of a value. A symbol is a pointer to what it holds. A constant other than a symbol
    /// or an expression can be written with any typing, and has the plain one here.
    pub fn of(&self, value: Value<'m>) -> Ty {
        self.pointers.get(&value).copied().unwrap_or_else(|| self.plain(value.ty()))
    }

    /// The typing of `content` that needs no cast of `pointer`, or else the plain one.
    pub(crate) fn behind(&self, pointer: Ty, content: Type<'m>) -> Ty {
        let plain = self.plain(content);
        let fits =
            |&pointee: &Ty| self.erase(pointee).is_some_and(|it| Some(it) == self.erase(plain));
        self.pointee(pointer).filter(fits).unwrap_or(plain)
    }

    /// The type that a `getelementptr` steps over, and the type that its result then has, which may
    /// differ from [`Types::of`].
    pub fn indexed(&self, address: Value<'m>) -> (Ty, Ty) {
        let source = self.behind(self.of(address.operand(0)), address.indexed_type());
        let step = |ty, index: Value<'m>| self.member(ty, recover::field_index(index));
        let target = address.operands().skip(2).fold(source, step);
        (source, self.aim(address, target))
    }

    /// The type of a pointer or vector of pointers like `value`, that points at `pointee`.
    pub(crate) fn aim(&self, value: Value<'m>, pointee: Ty) -> Ty {
        let pointer = self.repoint(self.plain(value.ty().scalar()), pointee);
        match value.ty().kind() {
            TypeKind::Vector => self.intern(Shape::Vector(value.ty().len() as u32, pointer)),
            _ => pointer,
        }
    }

    /// The signature that a call assumes. The callee needs a cast unless it points at this.
    pub fn signature(&self, call: Value<'m>) -> Ty {
        let signature = self.valid_signature(self.of(call.callee()), call.call_signature(), call);
        match self.shape(signature) {
            // No cast can follow an `invoke`.
            Shape::Function { parameters, variadic, .. } if call.is(Opcode::Invoke) => {
                self.intern(Shape::Function { result: self.of(call), parameters, variadic })
            }
            _ => signature,
        }
    }

    /// The type with which a call passes argument `index`, given its signature's `parameters`.
    pub(crate) fn argument(&self, call: Value<'m>, parameters: &[Ty], index: usize) -> Ty {
        parameters.get(index).copied().unwrap_or_else(|| {
            let argument = call.operand(index as u32);
            self.valid_parameter(self.of(argument), argument.ty(), call, index)
        })
    }

    fn valid_parameter(&self, wish: Ty, ty: Type<'m>, owner: Value<'m>, index: usize) -> Ty {
        match ty.scalar().is_pointer().then(|| attribute_type(owner, index)) {
            None => self.plain(ty),
            Some(None) => wish,
            Some(Some(content)) => self.repoint(wish, self.behind(wish, content)),
        }
    }

    /// The signature nearest to what `pointer` points at that a function or call can have.
    fn valid_signature(&self, pointer: Ty, ty: Type<'m>, owner: Value<'m>) -> Ty {
        let wishes = self.shape(self.behind(pointer, ty)).parts();
        let parameter = |(index, ty)| self.valid_parameter(wishes[index + 1], ty, owner, index);
        let is_free = ty.result().scalar().is_pointer();
        self.intern(Shape::Function {
            result: if is_free { wishes[0] } else { self.plain(ty.result()) },
            parameters: ty.parameters().into_iter().enumerate().map(parameter).collect(),
            variadic: ty.is_variadic(),
        })
    }

    /// Corrects the types that recovery suggested, where a value can have only one.
    pub(crate) fn enforce(&mut self, instructions: &[Value<'m>]) {
        let resolvers = self.module.resolvers().into_iter().map(|(symbol, _)| symbol);
        for symbol in self.module.symbols().into_iter().chain(resolvers) {
            let (wish, content) = (self.of(symbol), symbol.content_type());
            let pointee = match symbol.kind() {
                ValueKind::Function => {
                    let signature = self.valid_signature(wish, content, symbol);
                    let parameters = self.shape(signature).parts().into_iter().skip(1);
                    self.pointers.extend(symbol.parameters().into_iter().zip(parameters));
                    signature
                }
                _ => self.behind(wish, content),
            };
            self.pointers.insert(symbol, self.repoint(wish, pointee));
        }
        for &instruction in instructions {
            let wish = self.pointers.get(&instruction).copied();
            let ty = match (instruction.opcode(), wish) {
                (Some(Opcode::Alloca), Some(wish)) => {
                    self.repoint(wish, self.behind(wish, instruction.allocated_type()))
                }
                (Some(Opcode::Call | Opcode::Invoke), Some(_))
                    if instruction.called_function().is_some() =>
                {
                    let (callee, ty) =
                        (self.of(instruction.callee()), instruction.call_signature());
                    self.shape(self.behind(callee, ty)).parts()[0]
                }
                _ => continue,
            };
            self.pointers.insert(instruction, ty);
        }
    }
}
