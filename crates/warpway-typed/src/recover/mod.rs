//! Recovers pointee types by unification.
//!
//! Every pointer, in a register or in a field, points at an unknown. Evidence is then applied from
//! the strongest to the weakest, and what contradicts the evidence before it is passed over:
//!
//! 1. what a definition holds, and what the caller, LLVM or a mangled name prescribes;
//! 2. how the pointer is indexed, accessed or called;
//! 3. what it flows to or from, through choices, calls, fields and initialisers.

mod declared;
mod opencl;
mod solver;
mod uses;

use std::collections::HashMap;

use warpway_llvm::{Module, Opcode, Type, TypeKind, Value, ValueKind};

use crate::types::{Shape, Types, members};
pub(crate) use opencl::TargetTypes;
use solver::{Resolver, Solver, Term};
pub(crate) use uses::access;

/// Pointee types that the caller prescribes. Only an attribute such as `byval` overrides them.
#[derive(Default)]
pub struct Fixed<'m> {
    parameters: Vec<(Value<'m>, Type<'m>)>,
}

impl<'m> Fixed<'m> {
    /// Makes a parameter of a definition or a declaration point at `pointee`.
    pub fn pointee(&mut self, parameter: Value<'m>, pointee: Type<'m>) {
        assert!(parameter.kind() == ValueKind::Argument && parameter.ty().is_pointer());
        self.parameters.push((parameter, pointee));
    }
}

pub(crate) fn recover<'m>(
    module: &'m Module,
    fixed: &Fixed<'m>,
    target_types: TargetTypes,
) -> Types<'m> {
    let target_types = target_types.for_module(module);
    let instructions = module.instructions();
    let mut recovery = Recovery::new(module, target_types);
    recovery.apply_declarations(fixed);
    recovery.apply_uses(&instructions);

    let Recovery { solver, pointers, registers, fields, .. } = recovery;
    let mut types = Types::new(module, target_types);
    let mut resolver = Resolver::new(&solver, &types, types.plain(module.int(8)));
    // A cycle is cut where it is first entered, so the order must not depend on addresses.
    let pointers = pointers.resolve(|&term| resolver.resolve_pointer(term));
    let plain = registers.resolve(|&term| resolver.resolve(term));
    let fields = fields.resolve(|terms| terms.iter().map(|&it| resolver.resolve(it)).collect());
    (types.pointers, types.fields) = (pointers, fields);
    types.plain.get_mut().extend(plain);
    types.enforce(&instructions);
    types
}

/// The field that an index of a `getelementptr` picks, if it indexes a struct.
pub(crate) fn field_index(index: Value<'_>) -> u32 {
    let is_splat = index.ty().kind() == TypeKind::Vector && index.is_constant();
    let scalar = if is_splat { index.member(0) } else { Some(index) };
    scalar.and_then(Value::as_u64).unwrap_or(0) as u32
}

/// A map that remembers the order of its entries.
struct Table<K, V> {
    order: Vec<K>,
    entries: HashMap<K, V>,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Table { order: Vec::new(), entries: HashMap::new() }
    }
}

impl<K: Copy + Eq + std::hash::Hash, V> Table<K, V> {
    fn insert(&mut self, key: K, value: V) {
        self.order.push(key);
        self.entries.insert(key, value);
    }

    fn resolve<U>(&self, mut resolve: impl FnMut(&V) -> U) -> HashMap<K, U> {
        self.order.iter().map(|key| (*key, resolve(&self.entries[key]))).collect()
    }
}

struct Recovery<'m> {
    module: &'m Module,
    target_types: TargetTypes,
    solver: Solver<'m>,
    pointers: Table<Value<'m>, Term>,
    /// The typing that all registers of a type share, unless they are pointers.
    registers: Table<Type<'m>, Term>,
    /// The fields of each named struct.
    fields: Table<Type<'m>, Vec<Term>>,
    holds_pointer: HashMap<Type<'m>, bool>,
}

impl<'m> Recovery<'m> {
    fn new(module: &'m Module, target_types: TargetTypes) -> Recovery<'m> {
        let (solver, pointers, registers, fields, holds_pointer) = Default::default();
        Recovery { module, target_types, solver, pointers, registers, fields, holds_pointer }
    }

    fn pointer_to(&mut self, space: u32, pointee: Term) -> Term {
        self.solver.known(Shape::Pointer { space, pointee })
    }

    fn opaque_pointer(&mut self, space: u32, name: String) -> Term {
        let pointee = self.solver.known(Shape::Opaque(name));
        self.pointer_to(space, pointee)
    }

    /// The term for one more register or field of type `ty`: new for a pointer, else shared.
    fn register(&mut self, ty: Type<'m>) -> Term {
        if let TypeKind::Pointer(space) = ty.kind() {
            let pointee = self.solver.unknown();
            return self.pointer_to(space, pointee);
        }
        if let Some(&term) = self.registers.entries.get(&ty) {
            return term;
        }
        let term = match self.target_types.as_pointer(ty) {
            Some((space, name)) => self.opaque_pointer(space, name),
            None => {
                let shape = Shape::of(ty).map(|part| self.register(part));
                match shape {
                    Shape::Struct(_) => {
                        let fields = members(ty).into_iter().map(|it| self.register(it)).collect();
                        self.fields.insert(ty, fields);
                    }
                    Shape::Vector(_, lane) => {
                        let byte = self.register(self.module.int(8));
                        self.point(lane, byte);
                    }
                    _ => {}
                }
                self.solver.known(shape)
            }
        };
        self.registers.insert(ty, term);
        term
    }

    /// The term for one more signature, or piece of memory, of type `ty`. Two tables of pointers
    /// that have the same length need not hold the same kind.
    fn memory(&mut self, ty: Type<'m>) -> Term {
        self.memory_sharing(ty, &mut HashMap::new())
    }

    fn memory_sharing(&mut self, ty: Type<'m>, seen: &mut HashMap<Type<'m>, Term>) -> Term {
        if let Some(&term) = seen.get(&ty) {
            return term;
        }
        let shape = match ty.kind() {
            TypeKind::Function => Shape::of(ty).map(|part| self.parameter(part)),
            TypeKind::Array | TypeKind::Struct if self.holds_pointer(ty) => {
                Shape::of(ty).map(|part| self.memory_sharing(part, seen))
            }
            _ => return self.register(ty),
        };
        let term = self.solver.known(shape);
        if ty.kind() != TypeKind::Function {
            seen.insert(ty, term);
        }
        term
    }

    /// As `register`, but the lanes of a vector of pointers are open: a gather prescribes them.
    fn parameter(&mut self, ty: Type<'m>) -> Term {
        if ty.kind() != TypeKind::Vector || !ty.scalar().is_pointer() {
            return self.register(ty);
        }
        let shape = Shape::of(ty).map(|lane| self.register(lane));
        self.solver.known(shape)
    }

    /// Whether a pointer lies in a type, outside its named structs.
    fn holds_pointer(&mut self, ty: Type<'m>) -> bool {
        if let Some(&known) = self.holds_pointer.get(&ty) {
            return known;
        }
        let holds =
            ty.is_pointer() || Shape::of(ty).parts().into_iter().any(|it| self.holds_pointer(it));
        self.holds_pointer.insert(ty, holds);
        holds
    }

    /// The term for a value. `null` and `undef` have no type of their own, and get a new one.
    fn value(&mut self, value: Value<'m>) -> Term {
        if let Some(&term) = self.pointers.entries.get(&value) {
            return term;
        }
        let TypeKind::Pointer(space) = value.ty().kind() else { return self.register(value.ty()) };
        let term = match value.kind() {
            ValueKind::Data | ValueKind::Undefined | ValueKind::Other => {
                return self.register(value.ty());
            }
            ValueKind::Argument => {
                let function = value.parent();
                self.value(function);
                return self.pointers.entries[&value];
            }
            _ => {
                let content = match value.kind() {
                    _ if value.is_symbol() => self.memory(value.content_type()),
                    ValueKind::Assembly => self.memory(value.assembly_form().signature),
                    _ if value.is(Opcode::Alloca) => self.memory(value.allocated_type()),
                    _ => self.solver.unknown(),
                };
                self.pointer_to(space, content)
            }
        };
        self.pointers.insert(value, term);
        if value.is_function() {
            let signature = self.signature(value);
            for (parameter, &term) in value.parameters().into_iter().zip(&signature[1..]) {
                if parameter.ty().is_pointer() {
                    self.pointers.insert(parameter, term);
                }
            }
        }
        term
    }

    fn pointee(&self, pointer: Term) -> Option<Term> {
        match self.solver.shape(pointer)? {
            Shape::Pointer { pointee, .. } => Some(*pointee),
            _ => None,
        }
    }

    /// The terms for a function's result and parameters.
    fn signature(&mut self, function: Value<'m>) -> Vec<Term> {
        let pointer = self.value(function);
        let signature = self.pointee(pointer).and_then(|it| self.solver.shape(it));
        signature.expect("a function points at its signature").parts()
    }

    /// Wishes that `pointer` pointed at `pointee`.
    fn point(&mut self, pointer: Term, pointee: Term) {
        if let Some(current) = self.pointee(pointer) {
            self.solver.unify(current, pointee);
        }
    }

    /// Member `index` of an aggregate.
    fn member(&self, whole: Term, index: u32) -> Option<Term> {
        match self.solver.shape(whole)? {
            Shape::Array(_, element) | Shape::Vector(_, element) => Some(*element),
            Shape::Record { fields, .. } => fields.get(index as usize).copied(),
            Shape::Struct(named) => self.fields.entries[named].get(index as usize).copied(),
            _ => None,
        }
    }
}
