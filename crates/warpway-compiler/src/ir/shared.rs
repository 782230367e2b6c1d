//! Kinds of memory, and the blocks of shared memory.
//!
//! A block is a variable in address space 3, which is shared memory in PTX, GCN, SPIR-V and Metal alike.
//! Code reaches it through an accessor that is inlined late, so that the CPU can put something else there.

use warpway_llvm::{Linkage, Module, Type, TypeKind, Value};

use super::{Mark, collectives, define, own_name};

/// On the function that returns the address of a block.
const ACCESSOR: Mark = Mark::new("accessor");

/// A kind of memory, with its number in Metal and in OpenCL's SPIR alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    Private = 0,
    Global = 1,
    Constant = 2,
    Shared = 3,
}

impl Space {
    pub(crate) const ALL: [Space; 4] =
        [Space::Global, Space::Constant, Space::Shared, Space::Private];

    /// The space that a pointer's type names. Only `Global` and `Shared` mean anything while there are
    /// generic pointers.
    pub(crate) fn of(ty: Type<'_>) -> Option<Space> {
        Space::ALL.into_iter().find(|&space| ty.kind() == TypeKind::Pointer(space as u32))
    }

    pub(crate) fn pointer(self, module: &Module) -> Type<'_> {
        module.ptr_in(self as u32)
    }

    pub(crate) fn of_variable(variable: Value<'_>) -> Space {
        match Space::of(variable.ty()) {
            Some(Space::Shared) => Space::Shared,
            _ if variable.is_read_only() => Space::Constant,
            _ => Space::Global,
        }
    }
}

/// Whether a pointer's type says that it points into shared memory.
pub(crate) fn is_shared(pointer: Value<'_>) -> bool {
    Space::of(pointer.ty()) == Some(Space::Shared)
}

/// Adds a block, and returns its accessor.
pub(crate) fn add_shared_block<'m>(
    module: &'m Module,
    name: &str,
    size: u64,
    align: u64,
) -> Value<'m> {
    let name = own_name(format_args!("shared.{name}"));
    let variable = module.add_variable(&name, module.bytes(size), Space::Shared as u32);
    variable.set_initializer(Some(module.bytes(size).poison()));
    variable.set_linkage(Linkage::Internal);
    variable.set_align(align as u32);
    let accessor = module.declare(&format!("{name}.address"), module.ptr().function(&[]));
    define_accessor(accessor, variable);
    accessor
}

/// Adds the block that is sized at launch, with `accessor` as its accessor.
pub(crate) fn add_dynamic_block(accessor: Value<'_>, align: u32) {
    let (module, name) = (accessor.module(), own_name("shared.dynamic"));
    let variable = module.add_variable(&name, module.bytes(0), Space::Shared as u32);
    variable.set_align(align);
    define_accessor(accessor, variable);
}

fn define_accessor(accessor: Value<'_>, variable: Value<'_>) {
    define(accessor).ret(Some(variable.const_address_space_cast(variable.module().ptr())));
    accessor.unmark("alwaysinline");
    accessor.mark("noinline");
    ACCESSOR.put_on(accessor);
}

/// The block that is sized at launch, if it is in use. It is the one without a definition.
pub(crate) fn dynamic_block(module: &Module) -> Option<Value<'_>> {
    module.variables().into_iter().find(|&it| is_shared(it) && it.is_declaration())
}

/// Whether an instruction gives the address of a block.
pub(crate) fn calls_accessor(instruction: Value<'_>) -> bool {
    instruction.called_function().is_some_and(|callee| ACCESSOR.is_on(callee))
}

/// Each block that is in use, with its accessor.
pub(crate) fn shared_blocks(module: &Module) -> Vec<(Value<'_>, Value<'_>)> {
    let with_accessor = |variable| {
        let users = Value::users(variable).into_iter().flat_map(Value::users);
        let mut functions = users.filter(|user| user.is_instruction()).map(Value::parent);
        Some((variable, functions.find(|&function| ACCESSOR.is_on(function))?))
    };
    module.variables().into_iter().filter(|&it| is_shared(it)).filter_map(with_accessor).collect()
}

/// The bytes that a block takes.
pub(crate) fn block_size(variable: Value<'_>) -> u64 {
    let size = variable.module().layout().size(variable.content_type());
    size.next_multiple_of(variable.align().max(1).into())
}

/// Whether the kernel's items wait for each other or share memory.
pub(crate) fn is_cooperative(module: &Module) -> bool {
    collectives(module).iter().any(|it| !it.calls().is_empty()) || !shared_blocks(module).is_empty()
}
