//! Which memory each pointer of the target's kernels points to.
//!
//! A pointer has a specific space only if all that it can be derived from has that space. The rest
//! are generic, as is every pointer in memory or in an integer. So the writer only ever widens,
//! and cannot put a pointer in the wrong space.

use std::collections::{HashMap, HashSet};

use rspirv::spirv::StorageClass;
use warpway_llvm::{Module, Opcode, Ordering, TypeKind, Value, ValueKind};

use crate::builtin;

/// Half of the constant memory that OpenCL guarantees.
const CONSTANT_BYTES: u64 = 32 << 10;
/// Each may count as one of the constant arguments, of which OpenCL guarantees this many.
const CONSTANT_VARIABLES: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Space {
    Private,
    Global,
    Shared,
    /// Cannot be made generic, so it is given only to variables whose address goes nowhere.
    Constant,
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

pub(super) fn of_variables(module: &Module) -> Spaces<'_> {
    let (layout, mut room, mut count) = (module.layout(), CONSTANT_BYTES, 0);
    let mut place = |variable: Value<'_>| {
        let size = layout.size(variable.content_type());
        match Space::declared(variable) {
            Some(space) => space,
            None if count == CONSTANT_VARIABLES => Space::Global,
            None if variable.is_read_only() && size <= room && is_only_loaded(variable) => {
                (room, count) = (room - size, count + 1);
                Space::Constant
            }
            None => Space::Global,
        }
    };
    module.variables().into_iter().map(|variable| (variable, place(variable))).collect()
}

fn is_only_loaded(variable: Value<'_>) -> bool {
    let (mut pending, mut seen) = (variable.users(), HashSet::new());
    while let Some(user) = pending.pop() {
        match user.opcode() {
            Some(Opcode::Load) if user.ordering() == Ordering::NotAtomic => {}
            Some(Opcode::GetElementPtr | Opcode::Freeze) if seen.insert(user) => {
                pending.extend(user.users())
            }
            _ => return false,
        }
    }
    true
}

/// The spaces of a function's pointers, given those of its parameters. What is missing from the
/// result is a variable, or undefined.
pub(super) fn of_function<'m>(
    function: Value<'m>,
    parameters: &[Space],
    variables: &Spaces<'m>,
) -> Spaces<'m> {
    let mut spaces: Spaces<'m> =
        function.parameters().into_iter().zip(parameters.iter().copied()).collect();
    let mut pending = function.instructions();
    pending.retain(|instruction| instruction.ty().is_pointer());
    pending.reverse();
    let mut waiting = pending.clone();
    waiting.retain(|it| it.operands().any(|it| it.ty().is_pointer() && it.is_zero()));
    while let Some(pointer) = pending.pop() {
        let known = |value: Value<'m>| match value.kind() {
            ValueKind::Variable => variables.get(&value).copied(),
            // An offset from null is an address made from an integer.
            _ if value.is_zero() => Some(Space::Generic),
            _ => spaces.get(&value).copied(),
        };
        let join = |a, b| if a == b { a } else { Space::Generic };
        // Null is the same in global and in generic memory, and need not be in any other.
        let choose = |skipped| {
            let choices = || pointer.operands().skip(skipped);
            let others = choices().filter(|it| !it.is_zero()).filter_map(known).reduce(join);
            match others {
                Some(Space::Global) => others,
                _ if choices().all(|it| it.is_constant()) => {
                    choices().filter_map(known).reduce(join)
                }
                _ => {
                    others.map(|it| if choices().any(Value::is_zero) { Space::Generic } else { it })
                }
            }
        };
        let space = Space::declared(pointer).or_else(|| match pointer.opcode()? {
            Opcode::Alloca => Some(Space::Private),
            Opcode::Call if pointer.callee().name() == builtin::STACK => Some(Space::Private),
            Opcode::GetElementPtr | Opcode::Freeze | Opcode::AddrSpaceCast => {
                known(pointer.operand(0))
            }
            Opcode::Phi => choose(0),
            Opcode::Select => choose(1),
            _ => Some(Space::Generic),
        });
        let space = space.map(|it| spaces.get(&pointer).map_or(it, |&old| join(old, it)));
        if space.is_some_and(|space| spaces.insert(pointer, space) != Some(space)) {
            pending.extend(pointer.users().into_iter().filter(|user| user.ty().is_pointer()));
        }
        // A cycle that only null enters is an address made from an integer.
        if pending.is_empty() {
            waiting.retain(|it| !spaces.contains_key(it));
            if let Some(choice) = waiting.pop() {
                spaces.insert(choice, Space::Generic);
                pending.push(choice);
                pending.extend(choice.users().into_iter().filter(|user| user.ty().is_pointer()));
            }
        }
    }
    spaces
}
