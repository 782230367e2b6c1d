//! Hands a module to the SPIR-V writer, and tells that what its functions and pointers are.

use std::collections::HashMap;

use warpway_device::abi::{slot, symbol};
use warpway_image::Bound;
use warpway_llvm::{Module, Opcode, Ordering, Value};
use warpway_spirv::{BuiltIn, Kernels, Primitive, Space as Storage, Written};

use super::pass_parameters::BOUND;
use super::quirks::VECTOR_HINT;
use crate::analysis::graph::reachable_from;
use crate::analysis::spaces::{Instance, Spaces};
use crate::ir::Space;
use crate::ir::facts::GROUP_SHAPE;
use crate::ir::{self, Builtin};
use crate::{Error, Result};

/// Half of the constant memory that OpenCL guarantees.
pub(super) const CONSTANT_BYTES: u64 = 32 << 10;
/// Each may count as one of the constant arguments, of which OpenCL guarantees this many.
const CONSTANT_VARIABLES: u32 = 8;
/// SPIR-V's names for [`Builtin::POSITIONS`].
const POSITIONS: [BuiltIn; 5] = {
    use BuiltIn::*;
    [GlobalInvocationId, LocalInvocationId, WorkgroupId, WorkgroupSize, NumWorkgroups]
};
const STORAGE: [(Space, Storage); 4] = [
    (Space::Private, Storage::Private),
    (Space::Global, Storage::Global),
    (Space::Shared, Storage::Shared),
    (Space::Constant, Storage::Constant),
];

pub(super) fn write(module: &Module, has_generic: bool) -> Result<Written> {
    let entries = Vec::from_iter(
        module.function(symbol::INITIALIZER).into_iter().chain([ir::kernel(module)]),
    );
    warpway_spirv::write(&entries, primitive, &Variables::of(module, has_generic))
        .map_err(|why| Error::Input(why.to_string()))
}

fn primitive(function: Value<'_>) -> Option<Primitive> {
    let name = function.name();
    Some(match (Builtin::of(function), ir::strip_own(&name)) {
        (Some(Builtin::Barrier), _) => Primitive::Barrier,
        (Some(Builtin::MultiplyHigh), _) => Primitive::MultiplyHigh,
        (Some(Builtin::StackMemory), _) => Primitive::Stack,
        (_, Some("spirv.to_global" | "spirv.to_shared")) => Primitive::Narrow,
        (_, Some("spirv.opaque")) => Primitive::Nothing,
        _ => Primitive::Position(
            POSITIONS[Builtin::POSITIONS.iter().position(|it| super::position(it.0) == name)?],
        ),
    })
}

/// Where each variable lies, and whether there are generic pointers.
struct Variables<'m>(HashMap<Value<'m>, Spaces>, bool);

impl<'m> Variables<'m> {
    fn of(module: &'m Module, has_generic: bool) -> Variables<'m> {
        let (layout, mut room, mut count) = (module.layout(), CONSTANT_BYTES, 0);
        let mut place = |variable: Value<'m>| match (
            Space::of_variable(variable),
            layout.size(variable.content_type()),
        ) {
            (space, _) if !has_generic => space,
            (Space::Constant, size)
                if count < CONSTANT_VARIABLES && size <= room && is_only_loaded(variable) =>
            {
                (room, count) = (room - size, count + 1);
                Space::Constant
            }
            (Space::Shared, _) => Space::Shared,
            _ => Space::Global,
        };
        Variables(
            module.variables().into_iter().map(|it| (it, place(it).into())).collect(),
            has_generic,
        )
    }
}

/// A pointer to constant memory cannot be made generic.
fn is_only_loaded(variable: Value<'_>) -> bool {
    let derives = |it: &Value<'_>| it.is(Opcode::GetElementPtr) || it.is(Opcode::Freeze);
    let pointers =
        reachable_from([variable], |pointer| pointer.users().into_iter().filter(derives));
    let mut users = pointers.into_iter().flat_map(Value::users);
    users.all(|user| {
        derives(&user) || user.is(Opcode::Load) && user.ordering() == Ordering::NotAtomic
    })
}

/// Null is the same in global and in generic memory, and need not be in any other.
fn storage(spaces: Spaces) -> Storage {
    let space = spaces.native().or(spaces.only().filter(|&space| space == Space::Global));
    STORAGE.iter().find(|pair| Some(pair.0) == space).map_or(Storage::Generic, |pair| pair.1)
}

impl<'m> Kernels<'m> for Variables<'m> {
    fn variable(&self, variable: Value<'m>) -> Storage {
        storage(self.0[&variable])
    }

    fn pointers(&self, function: Value<'m>, parameters: &[Storage]) -> HashMap<Value<'m>, Storage> {
        if !self.1 {
            return HashMap::new();
        }
        let spaces = |class| {
            let found = STORAGE.iter().find(|pair| pair.1 == class);
            found.map_or(Spaces::ESCAPED, |pair| pair.0.into())
        };
        let mut known = self.0.clone();
        known.extend(
            function.parameters().into_iter().zip(parameters.iter().map(|&class| spaces(class))),
        );
        loop {
            let found = Instance::analyze(function, known.clone(), |_, _| Spaces::ESCAPED).values;
            // What is only a number is written as a generic pointer, and so is all that it flows into.
            let numbers =
                Vec::from_iter(found.iter().filter(|(_, spaces)| **spaces == Spaces::NUMBER));
            if numbers.is_empty() {
                return found
                    .into_iter()
                    .map(|(pointer, spaces)| (pointer, storage(spaces)))
                    .collect();
            }
            known.extend(numbers.into_iter().map(|(&number, _)| (number, Spaces::ESCAPED)));
        }
    }

    fn has_generic_pointers(&self) -> bool {
        self.1
    }

    fn has_vector_hint(&self, kernel: Value<'m>) -> bool {
        VECTOR_HINT.is_on(kernel)
    }

    fn group_shape(&self, kernel: Value<'m>) -> Option<[u32; 3]> {
        // Constructors run in a group of one.
        let constructs = |&it: &Value<'m>| BOUND.of(it) == Some(Bound::State(slot::CONSTRUCT));
        let shape = GROUP_SHAPE.of(kernel).filter(|_| !kernel.parameters().iter().any(constructs));
        shape.map(|extents| extents.map(|it| it as u32))
    }
}
