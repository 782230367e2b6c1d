//! What each pointer is accessed as. This is all that a kernel needs once it has been reduced to
//! scalars and byte offsets, and unlike [`crate::Types`] it never answers with an aggregate that a
//! stack slot or a variable happens to hold.

use std::collections::{HashMap, VecDeque};

use warpway_llvm::{Layout, Module, Opcode, Type, Value};

use crate::recover::access;

/// The type that each pointer of a module had best be declared with.
pub struct Pointees<'m> {
    types: HashMap<Value<'m>, Type<'m>>,
    byte: Type<'m>,
}

/// Each pointer's neighbours, with a number of bytes that divides the distance to them.
type Links<'m> = HashMap<Value<'m>, Vec<(Value<'m>, u64)>>;

impl<'m> Pointees<'m> {
    /// Gives each pointer the type of the nearest access that it reaches through choices, calls,
    /// and offsets of whole elements.
    pub fn of(module: &'m Module) -> Pointees<'m> {
        let layout = module.layout();
        let (mut links, mut pending) = (Links::new(), VecDeque::new());
        for instruction in module.instructions() {
            pending.extend(access(instruction).map(|(address, content)| (address, content.ty())));
            for (a, b, step) in ties(&layout, instruction) {
                // Null, and a variable that many use, would tie pointers that are unrelated.
                if a.ty().is_pointer() && !a.is_constant() && !b.is_constant() {
                    links.entry(a).or_default().push((b, step));
                    links.entry(b).or_default().push((a, step));
                }
            }
        }
        let mut types = HashMap::new();
        while let Some((pointer, ty)) = pending.pop_front() {
            types.entry(pointer).or_insert_with(|| {
                let (size, neighbours) = (layout.size(ty), links.remove(&pointer));
                let whole = |&(_, step): &(Value<'m>, u64)| step.is_multiple_of(size);
                pending.extend(neighbours.into_iter().flatten().filter(whole).map(|it| (it.0, ty)));
                ty
            });
        }
        Pointees { types, byte: module.int(8) }
    }

    /// What `pointer` points at: `i8`, if nothing says otherwise.
    pub fn get(&self, pointer: Value<'m>) -> Type<'m> {
        self.types.get(&pointer).copied().unwrap_or(self.byte)
    }
}

fn ties<'m>(layout: &Layout, instruction: Value<'m>) -> Vec<(Value<'m>, Value<'m>, u64)> {
    let same = |operand| (instruction, operand, 0);
    match instruction.opcode() {
        Some(Opcode::Call) => {
            let callee = instruction.called_function().filter(|it| !it.is_declaration());
            let parameters = callee.map(Value::parameters).unwrap_or_default();
            parameters.into_iter().zip(instruction.operands()).map(|(a, b)| (a, b, 0)).collect()
        }
        _ if !instruction.ty().is_pointer() => Vec::new(),
        Some(Opcode::Phi | Opcode::Freeze | Opcode::AddrSpaceCast) => {
            instruction.operands().map(same).collect()
        }
        Some(Opcode::Select) => instruction.operands().skip(1).map(same).collect(),
        Some(Opcode::GetElementPtr) if instruction.operands().count() == 2 => {
            let count = instruction.operand(1).as_i64().map_or(1, i64::unsigned_abs);
            let step = layout.size(instruction.indexed_type()).wrapping_mul(count);
            vec![(instruction, instruction.operand(0), step)]
        }
        _ => Vec::new(),
    }
}
