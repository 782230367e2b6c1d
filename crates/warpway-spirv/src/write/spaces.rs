//! The kinds of memory, and what the compiler's target tells the writer about a module.

use std::collections::HashMap;

use rspirv::spirv::StorageClass;
use warpway_llvm::{TypeKind, Value};

/// A kind of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// An item's own.
    Private,
    /// The device's.
    Global,
    /// A group's.
    Shared,
    /// Cannot be made generic, so it is only for variables whose address goes nowhere.
    Constant,
    /// Any of the first three.
    Generic,
    /// That of builtin variables.
    Input,
}

impl Space {
    pub(super) fn class(self) -> StorageClass {
        match self {
            Space::Private => StorageClass::Function,
            Space::Global => StorageClass::CrossWorkgroup,
            Space::Shared => StorageClass::Workgroup,
            Space::Constant => StorageClass::UniformConstant,
            Space::Generic => StorageClass::Generic,
            Space::Input => StorageClass::Input,
        }
    }

    /// The space that a pointer's type names.
    pub(super) fn declared(pointer: Value<'_>) -> Option<Space> {
        match pointer.ty().kind() {
            TypeKind::Pointer(1) => Some(Space::Global),
            TypeKind::Pointer(3) => Some(Space::Shared),
            _ => None,
        }
    }
}

pub(super) type Spaces<'m> = HashMap<Value<'m>, Space>;

/// What an undefined function does, if it is no intrinsic.
#[derive(Clone, Copy)]
pub enum Primitive {
    /// `void ()`: waits for the group, and orders shared and global memory within it.
    Barrier,
    /// `i64 (i64, i64)`: the upper half of an unsigned product.
    MultiplyHigh,
    /// `ptr ()`: private memory, aligned to 16, whose size is the specialisation constant 0.
    Stack,
    /// Gives its argument if that points into the space of its result, and otherwise null.
    Narrow,
    /// Does nothing.
    Nothing,
    /// `i64 (i32)`: reads a constant dimension of this position.
    Position(rspirv::spirv::BuiltIn),
}

/// Says what an undefined function does.
pub type Primitives = fn(Value<'_>) -> Option<Primitive>;

/// What [`write()`](crate::write()) cannot see in a module.
pub trait Kernels<'m> {
    /// Where a variable lies.
    fn variable(&self, variable: Value<'m>) -> Space;
    /// Where a function's parameters and instructions point, for these spaces of its parameters. A
    /// pointer that is in memory or that a call returns is generic, so the writer only ever widens.
    fn pointers(&self, function: Value<'m>, parameters: &[Space]) -> Spaces<'m>;
    /// If not, each pointer's type names its space, where 0 is private memory and 2 is constant.
    fn has_generic_pointers(&self) -> bool;
    /// Whether a kernel gets the `vec_type_hint` of `float4`.
    fn has_vector_hint(&self, kernel: Value<'m>) -> bool;
    /// The size that every group of a kernel has, if it is fixed.
    fn group_shape(&self, kernel: Value<'m>) -> Option<[u32; 3]>;
}
