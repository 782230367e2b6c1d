//! Measures a module of the `spirv` target for its image, so that a launcher need not.

pub mod words;

use std::collections::{BTreeSet, HashMap};

use crate::{Binding, Bound, SpirvCode};
use words::*;

/// The bits of a memory order.
const ACQUIRES_OR_RELEASES: u64 = 0xe;
const SEQUENTIAL: u64 = 0x10;
/// A bit of a function's control word.
const DONT_INLINE: u32 = 2;

impl SpirvCode {
    /// Fills in what the module's types and instructions tell. Every parameter that is no shared memory
    /// counts as an argument. `None` if the module is damaged, or has no kernel called `entry`.
    pub fn measure(features: Vec<String>, entry: String, module: Vec<u8>) -> Option<SpirvCode> {
        let words = words::of(&module);
        let mut code = SpirvCode { features, entry, module, ..SpirvCode::default() };
        // The bytes of each type, and the value of each constant.
        let (mut numbers, mut classes) = (HashMap::<u32, u64>::new(), HashMap::new());
        let mut orderings = BTreeSet::new();
        // The bytes that each type of pointer points to.
        let mut pointees = HashMap::new();
        let (mut kernel, mut function, mut may_be_inlined) = (None, None, false);
        code.own_variables = Some(0);
        for (at, opcode, operands) in instructions(&words)? {
            let number = |id| numbers.get(id).copied();
            match (opcode, operands) {
                (ENTRY_POINT, [_, id, name @ ..]) if text(name) == code.entry => kernel = Some(*id),
                (TYPE_INT | TYPE_FLOAT, &[id, bits, ..]) => {
                    _ = numbers.insert(id, u64::from(bits) / 8)
                }
                (CONSTANT, &[_, id, low, ..]) => _ = numbers.insert(id, low.into()),
                (TYPE_ARRAY, [id, element, count]) => {
                    let factors = number(element).zip(number(count));
                    numbers.extend(factors.map(|(each, count)| (*id, each.saturating_mul(count))));
                }
                // The members all have one type, so there is no padding.
                (TYPE_STRUCT, [id, members @ ..]) => {
                    let size =
                        members.iter().try_fold(0u64, |sum, it| sum.checked_add(number(it)?));
                    numbers.extend(size.map(|size| (*id, size)))
                }
                (TYPE_POINTER, [id, class, pointee]) => {
                    pointees.extend(number(pointee).map(|size| (*id, size)));
                    numbers.insert(*id, 8);
                    classes.insert(*id, *class);
                }
                (VARIABLE, [ty, _, GLOBAL, ..]) => {
                    code.largest_variable = code.largest_variable.max(*pointees.get(ty)?)
                }
                (VARIABLE, [ty, _, PRIVATE, ..]) if may_be_inlined => {
                    let size = pointees.get(ty).copied().unwrap_or(0);
                    code.own_variables = code.own_variables.map(|it| it.saturating_add(size));
                }
                (CONTROL_BARRIER, _) if function != kernel => code.own_variables = None,
                (SPEC_CONSTANT, [_, _, _]) => code.stack_size_at = Some(4 * (at as u64 + 3)),
                (FUNCTION, &[_, id, control, ..]) => {
                    function = Some(id);
                    may_be_inlined = function == kernel || control & DONT_INLINE == 0;
                }
                (FUNCTION_PARAMETER, [ty, _]) if function == kernel => {
                    let index = code.bindings.len() as u32;
                    let (value, size) = match classes.get(ty) {
                        Some(&SHARED) => (Bound::Shared, 0),
                        Some(&GLOBAL) => (Bound::Argument(index), 0),
                        _ => (Bound::Argument(index), pointees.get(ty).copied().or(number(ty))?),
                    };
                    code.bindings.push(Binding { value, index, offset: None, size });
                }
                (MEMORY_BARRIER, [_, order]) => {
                    let is_sequential = number(order)? & SEQUENTIAL != 0;
                    orderings.insert("fences");
                    orderings.extend(is_sequential.then_some("sequential-fences"));
                }
                (ATOMIC_STORE, [_, _, order, _])
                | (ATOMIC_LOAD..=ATOMIC_XOR, [_, _, _, _, order, ..]) => {
                    orderings.extend(match number(order)? {
                        bits if bits & SEQUENTIAL != 0 => Some("sequential-atomics"),
                        bits => (bits & ACQUIRES_OR_RELEASES != 0).then_some("ordered-atomics"),
                    })
                }
                _ => {}
            }
        }
        let orderings = orderings.into_iter().map(String::from).collect();
        Some(SpirvCode { function: kernel?, orderings, ..code })
    }

    /// The bytes of all arguments.
    pub fn argument_bytes(&self) -> u64 {
        let size = |binding: &Binding| if binding.size == 0 { 8 } else { binding.size };
        self.bindings.iter().map(size).fold(0, u64::saturating_add)
    }

    /// The bytes that the module sets aside for recursion.
    pub fn stack_size(&self) -> Option<u64> {
        let word = self.module.get(self.stack_size_at? as usize..)?.first_chunk()?;
        Some(u32::from_le_bytes(*word).into())
    }
}
