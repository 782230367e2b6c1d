//! Which memories each pointer may point into, for each way in which its function is called.
//!
//! Metal gives its pointers types by this, SPIR-V its storage classes, and every GPU its atomics.

use std::collections::{HashMap, HashSet};
use std::ops::BitOr;

use warpway_llvm::{Module, Opcode, Value, ValueKind};

use super::addresses::origins;
use super::graph::{callees, cyclic_components, reachable_from};
use crate::ir::facts::{PLAIN, has_attribute};
use crate::ir::{self, Builtin, Space};

/// Past this many instances of a function, its other callers share one that knows nothing of its pointers.
const MOST_INSTANCES: usize = 12;

/// What a pointer may be. The empty set is that of an undefined one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Spaces(u8);

impl Spaces {
    /// Null, a dangling pointer or a function: a number through which nothing is accessed.
    pub(crate) const NUMBER: Spaces = Spaces(1 << 4);
    /// From memory or an integer: into any space whose pointers the module lets escape there.
    pub(crate) const ESCAPED: Spaces = Spaces(1 << 5);

    pub(crate) fn has(self, other: impl Into<Spaces>) -> bool {
        self.0 & other.into().0 != 0
    }

    /// Whether an access through it may go to `space`.
    pub(crate) fn may_be(self, space: Space) -> bool {
        self.has(space) || self.has(Spaces::ESCAPED)
    }

    /// The space of every access, if that is known.
    pub(crate) fn only(self) -> Option<Space> {
        Space::ALL.into_iter().find(|&space| self | Spaces::NUMBER == Spaces::NUMBER | space.into())
    }

    /// The space whose own pointers can stand for this one. Null is no such pointer, because an item's
    /// or a group's memory may start at the address 0.
    pub(crate) fn native(self) -> Option<Space> {
        self.only().filter(|&space| self == space.into())
    }
}

impl From<Space> for Spaces {
    fn from(space: Space) -> Spaces {
        Spaces(1 << space as u8)
    }
}

impl BitOr for Spaces {
    type Output = Spaces;

    fn bitor(self, other: Spaces) -> Spaces {
        Spaces(self.0 | other.0)
    }
}

/// A function, for one combination of its parameters' spaces.
pub(crate) struct Instance<'m> {
    pub(crate) function: Value<'m>,
    pub(crate) values: HashMap<Value<'m>, Spaces>,
    pub(crate) result: Spaces,
    /// The number of the instance that each call goes to.
    pub(crate) callees: HashMap<Value<'m>, usize>,
}

impl<'m> Instance<'m> {
    /// Follows the pointers of one function, from what is `known` of its parameters and of any other
    /// values. `call` gives the spaces that a call of a defined function returns.
    pub(crate) fn analyze(
        function: Value<'m>,
        known: HashMap<Value<'m>, Spaces>,
        mut call: impl FnMut(&mut Instance<'m>, Value<'m>) -> Spaces,
    ) -> Instance<'m> {
        let (result, callees) = Default::default();
        let mut instance = Instance { function, values: known, result, callees };
        let blocks = function.reverse_postorder().into_iter();
        let instructions: Vec<_> = blocks.flat_map(|block| block.instructions()).collect();
        let is_defined =
            |it: Value<'_>| it.called_function().is_some_and(|callee| !callee.is_declaration());
        let mut pointers = instructions.clone();
        pointers.retain(|it| it.ty().is_pointer());
        // Sets only grow, and one round after the last change every call has its final callee.
        for is_settled in [false, true] {
            let mut has_changed = true;
            while std::mem::take(&mut has_changed) {
                for &pointer in &pointers {
                    let old = instance.of(pointer);
                    let new = match is_defined(pointer) {
                        true => old | call(&mut instance, pointer),
                        false => old | instance.derive(pointer, is_settled),
                    };
                    instance.values.insert(pointer, new);
                    has_changed |= new != old;
                }
            }
        }
        for instruction in instructions {
            if instruction.is(Opcode::Ret) {
                instance.result = instance.result | instance.of_any(instruction);
            } else if is_defined(instruction) && !instruction.ty().is_pointer() {
                call(&mut instance, instruction);
            }
        }
        instance
    }

    pub(crate) fn of(&self, value: Value<'m>) -> Spaces {
        self.values.get(&value).copied().filter(|_| value.ty().is_pointer()).unwrap_or_else(|| {
            match value.kind() {
                _ if !value.ty().is_pointer() => Spaces::default(),
                ValueKind::Variable => Space::of_variable(value).into(),
                ValueKind::Data => Spaces::NUMBER,
                ValueKind::Expression => self.derive(value, true),
                _ => Spaces::default(),
            }
        })
    }

    fn of_any(&self, user: Value<'m>) -> Spaces {
        user.operands().map(|operand| self.of(operand)).fold(Spaces::default(), BitOr::bitor)
    }

    /// `is_settled` says that a pointer which is still only a number will stay one.
    fn derive(&self, pointer: Value<'m>, is_settled: bool) -> Spaces {
        use Opcode::*;
        let is_fixed = |it: Value<'_>| {
            (if it.is(Freeze) { it.operand(0) } else { it }).kind() == ValueKind::Int
        };
        match (pointer.opcode().expect("it is computed"), Builtin::called_by(pointer)) {
            (Alloca, _) | (_, Some(Builtin::StackMemory)) => Space::Private.into(),
            (Load, _) if origins(pointer.operand(0)).into_iter().all(ir::is_state) => {
                Space::Global.into()
            }
            (IntToPtr, _) if is_fixed(pointer.operand(0)) => Spaces::NUMBER,
            // An offset from null is an address that is made from an integer.
            (GetElementPtr, _) if is_settled && self.of_any(pointer) == Spaces::NUMBER => {
                Spaces::ESCAPED
            }
            (GetElementPtr | AddrSpaceCast | BitCast | Freeze | Phi | Select, _) => {
                self.of_any(pointer)
            }
            (opcode, _) => match Space::of(pointer.ty()) {
                Some(space @ (Space::Global | Space::Shared)) if opcode == Call => space.into(),
                Some(space @ (Space::Global | Space::Shared)) => Spaces::NUMBER | space.into(),
                _ => Spaces::ESCAPED,
            },
        }
    }
}

/// The spaces of all the pointers of a module that has no indirect calls. Each function that is not
/// local is an entry, whose pointers are to global memory unless they are `byval` or to shared memory.
#[derive(Default)]
pub(crate) struct Inference<'m> {
    /// By number. Some were only steps on the way, and are never called.
    pub(crate) instances: Vec<Instance<'m>>,
    /// The numbers of those that are called, the entries first.
    pub(crate) reached: Vec<usize>,
    known: HashMap<Value<'m>, HashMap<Vec<Spaces>, usize>>,
    /// Each of these has one instance, which knows nothing of its parameters or its result.
    recursive: HashSet<Value<'m>>,
}

impl<'m> Inference<'m> {
    pub(crate) fn of(module: &'m Module) -> Inference<'m> {
        let mut entries = module.definitions();
        entries.retain(|function| !function.is_local());
        let recursive = cyclic_components(entries.clone(), callees).into_iter().flatten().collect();
        let mut inference = Inference { recursive, ..Inference::default() };
        let spaces = |entry: Value<'m>| entry.parameters().into_iter().map(of_entry).collect();
        let entries =
            Vec::from_iter(entries.into_iter().map(|it| inference.instance(it, spaces(it))));
        inference.reached = reachable_from(entries, |number| {
            let instance = &inference.instances[number];
            let calls = instance.function.instructions().into_iter();
            calls.filter_map(|call| instance.callees.get(&call).copied()).collect::<Vec<_>>()
        });
        inference
    }

    /// Where `pointer`, as `user` has it, may point in any call of that one's function.
    pub(crate) fn at(&self, user: Value<'m>, pointer: Value<'m>) -> Spaces {
        let (instances, function) =
            (self.reached.iter().map(|&it| &self.instances[it]), user.parent());
        let own = instances.filter(|instance| instance.function == function);
        own.map(|instance| instance.of(pointer)).fold(Spaces::default(), BitOr::bitor)
    }

    fn instance(&mut self, function: Value<'m>, mut parameters: Vec<Spaces>) -> usize {
        let (known, number) = (self.known.entry(function).or_default(), self.instances.len());
        let is_recursive = self.recursive.contains(&function);
        if is_recursive || known.len() >= MOST_INSTANCES && !known.contains_key(&parameters) {
            parameters.fill(Spaces::ESCAPED);
        }
        if let Some(&number) = known.get(&parameters) {
            return number;
        }
        let values = function.parameters().into_iter().zip(parameters.iter().copied()).collect();
        known.insert(parameters, number);
        // This is what a recursion sees of it meanwhile.
        let (nothing, callees) = Default::default();
        self.instances.push(Instance {
            function,
            values: nothing,
            result: Spaces::ESCAPED,
            callees,
        });
        self.instances[number] =
            Instance::analyze(function, values, |caller, call| self.call(caller, call));
        number
    }

    /// Chooses the instance that `call` goes to, and gives the spaces of its result.
    fn call(&mut self, caller: &mut Instance<'m>, call: Value<'m>) -> Spaces {
        let passed = |argument| Some(caller.of(argument)).filter(|spaces| spaces.only().is_some());
        let parameters =
            call.arguments().into_iter().map(|it| passed(it).unwrap_or(Spaces::ESCAPED));
        let number = self.instance(call.callee(), parameters.collect());
        caller.callees.insert(call, number);
        self.instances[number].result
    }
}

fn of_entry(parameter: Value<'_>) -> Spaces {
    match Space::of(parameter.ty()) {
        _ if has_attribute(parameter, "byval") => Space::Private.into(),
        _ if PLAIN.is_on(parameter.parent()) => Spaces::ESCAPED,
        Some(Space::Shared) => Space::Shared.into(),
        _ => Space::Global.into(),
    }
}
