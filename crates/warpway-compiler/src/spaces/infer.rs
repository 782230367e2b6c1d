//! Which memories each pointer may point into, for each way in which its function is called.

use std::collections::HashMap;
use std::ops::BitOr;

use warpway_llvm::{Module, Opcode, Place, Value, ValueKind};

use super::Space;
use crate::analysis::graph::closure;

/// Past this many clones of a function, its other callers share one that carries every pointer.
const MOST_CLONES: usize = 12;

/// What a pointer may be. The empty set is that of an undefined one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Spaces(u8);

impl Spaces {
    /// Null, a dangling pointer or a function: a number through which nothing is accessed.
    const NUMBER: Spaces = Spaces(1 << 4);
    /// From memory or an integer: into any space whose pointers the module lets escape there.
    pub(super) const ESCAPED: Spaces = Spaces(1 << 5);

    pub(super) fn has(self, other: impl Into<Spaces>) -> bool {
        self.0 & other.into().0 != 0
    }

    /// The space of every access, if that is known.
    pub(super) fn only(self) -> Option<Space> {
        Space::ALL.into_iter().find(|&space| self | Spaces::NUMBER == Spaces::NUMBER | space.into())
    }

    /// The space whose own pointers can stand for this one. Otherwise it is carried. Null is no
    /// such pointer, because an item's or a group's memory may start at the address 0.
    pub(super) fn native(self) -> Option<Space> {
        self.only().filter(|&space| space != Space::Constant && self == space.into())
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
pub(super) struct Instance<'m> {
    pub(super) function: Value<'m>,
    values: HashMap<Value<'m>, Spaces>,
    pub(super) result: Spaces,
    /// The number of the instance that each call goes to.
    pub(super) callees: HashMap<Value<'m>, usize>,
}

impl<'m> Instance<'m> {
    pub(super) fn of(&self, value: Value<'m>) -> Spaces {
        match value.kind() {
            _ if !value.ty().is_pointer() => Spaces::default(),
            ValueKind::Variable => Space::of_variable(value).into(),
            ValueKind::Data => Spaces::NUMBER,
            _ => self.values.get(&value).copied().unwrap_or_default(),
        }
    }
}

/// The spaces of a module's pointers. It has no constant expressions and no recursion.
#[derive(Default)]
pub(crate) struct Inference<'m> {
    /// By number. Some were only steps on the way, and are never called.
    pub(super) instances: Vec<Instance<'m>>,
    /// The numbers of those that are called, the entries first.
    pub(super) reached: Vec<usize>,
    known: HashMap<Value<'m>, HashMap<Vec<Spaces>, usize>>,
}

impl<'m> Inference<'m> {
    pub(crate) fn of(module: &'m Module) -> Inference<'m> {
        let mut inference = Inference::default();
        let entries = module.definitions().into_iter().filter(|function| !function.is_local());
        let entries: Vec<_> = entries.map(|it| inference.instance(it, of_entry(it))).collect();
        inference.reached = closure(entries, |number| {
            let instance = &inference.instances[number];
            let calls = instance.function.instructions().into_iter();
            calls.filter_map(|call| instance.callees.get(&call).copied()).collect::<Vec<_>>()
        });
        inference
    }

    /// Whether `pointer`, as `user` has it, never points to what another item could write.
    pub(crate) fn is_unshared(&self, user: Value<'m>, pointer: Value<'m>) -> bool {
        let shared = Spaces::ESCAPED | Space::Global.into() | Space::Shared.into();
        let instances = self.reached.iter().map(|&number| &self.instances[number]);
        let mut sets = instances.filter(|it| it.function == user.parent()).map(|it| it.of(pointer));
        sets.all(|spaces| !spaces.has(shared) && spaces != Spaces::NUMBER)
    }

    fn instance(&mut self, function: Value<'m>, mut parameters: Vec<Spaces>) -> usize {
        let known = self.known.entry(function).or_default();
        if known.len() >= MOST_CLONES && !known.contains_key(&parameters) {
            parameters.fill(Spaces::ESCAPED);
        }
        if let Some(&number) = known.get(&parameters) {
            return number;
        }
        let instance = self.analyze(function, &parameters);
        self.instances.push(instance);
        self.known.entry(function).or_default().insert(parameters, self.instances.len() - 1);
        self.instances.len() - 1
    }

    fn analyze(&mut self, function: Value<'m>, parameters: &[Spaces]) -> Instance<'m> {
        let values = function.parameters().into_iter().zip(parameters.iter().copied()).collect();
        let mut instance =
            Instance { function, values, result: Spaces::default(), callees: HashMap::new() };
        let blocks = function.reverse_postorder().into_iter();
        let instructions: Vec<_> = blocks.flat_map(|block| block.instructions()).collect();
        let mut pointers = instructions.clone();
        pointers.retain(|it| it.ty().is_pointer());
        // Sets only grow, and one round after the last change every call has its final callee.
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &pointer in &pointers {
                let old = instance.of(pointer);
                let new = old | self.derive(&mut instance, pointer);
                instance.values.insert(pointer, new);
                has_changed |= new != old;
            }
        }
        for instruction in instructions {
            if instruction.is(Opcode::Ret) {
                let returned = instruction.operands().map(|value| instance.of(value));
                instance.result = returned.fold(instance.result, BitOr::bitor);
            } else if instruction.is(Opcode::Call) && !instruction.ty().is_pointer() {
                self.call(&mut instance, instruction);
            }
        }
        instance
    }

    fn derive(&mut self, instance: &mut Instance<'m>, pointer: Value<'m>) -> Spaces {
        use Opcode::*;
        let is_fixed =
            |it: Value<'_>| it.is_constant() || it.is(Freeze) && it.operand(0).is_constant();
        match pointer.opcode().expect("it is an instruction") {
            Alloca => Space::Private.into(),
            Call => self.call(instance, pointer),
            IntToPtr if is_fixed(pointer.operand(0)) => Spaces::NUMBER,
            // An offset from null is an address that is made from an integer.
            GetElementPtr if instance.of(pointer.operand(0)) == Spaces::NUMBER => Spaces::ESCAPED,
            GetElementPtr | AddrSpaceCast | BitCast | Freeze | Phi | Select => {
                pointer.operands().map(|it| instance.of(it)).fold(Spaces::default(), BitOr::bitor)
            }
            _ => match Space::of(pointer.ty()) {
                Some(space @ (Space::Global | Space::Shared)) => Spaces::NUMBER | space.into(),
                _ => Spaces::ESCAPED,
            },
        }
    }

    /// Chooses the instance that `call` goes to, and gives the spaces of its result.
    fn call(&mut self, instance: &mut Instance<'m>, call: Value<'m>) -> Spaces {
        let Some(callee) = call.called_function().filter(|it| !it.is_declaration()) else {
            return Space::of(call.ty()).map_or(Spaces::ESCAPED, Spaces::from);
        };
        let passed = |argument| Some(instance.of(argument)).filter(|it| it.only().is_some());
        let parameters =
            call.arguments().into_iter().map(|it| passed(it).unwrap_or(Spaces::ESCAPED));
        let number = self.instance(callee, parameters.collect());
        instance.callees.insert(call, number);
        self.instances[number].result
    }
}

fn of_entry(function: Value<'_>) -> Vec<Spaces> {
    let space = |(index, ty)| match Space::of(ty) {
        _ if function.byval_type(Place::Parameter(index)).is_some() => Space::Private,
        Some(Space::Shared) => Space::Shared,
        _ => Space::Global,
    };
    (0..).zip(function.content_type().parameters()).map(|it| space(it).into()).collect()
}
