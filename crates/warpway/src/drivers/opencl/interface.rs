//! Reads from a SPIR-V module how its kernel is launched. `docs/opencl.md` has the conventions.

use std::collections::{BTreeSet, HashMap};

use super::words::{self, *};

/// The bits of a memory order.
const ACQUIRES_OR_RELEASES: usize = 0xe;
const SEQUENTIAL: usize = 0x10;
/// A bit of a function's control word.
const DONT_INLINE: u32 = 2;

/// The kernel that must run once before the other.
pub(super) const INITIALIZE: &std::ffi::CStr = c"warpway_initialize";

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Address,
    Bytes(usize),
    Shared,
}

#[derive(Default)]
pub(super) struct Interface {
    /// The id of the kernel's function.
    pub(super) function: u32,
    /// Each parameter, with the slot of the launcher's state that it takes, if it is no argument.
    pub(super) parameters: Vec<(Kind, Option<usize>)>,
    pub(super) has_initializer: bool,
    /// Whether launches change variables of the module.
    pub(super) has_statics: bool,
    /// The bytes of the largest variable in global memory.
    pub(super) largest_variable: usize,
    /// The bytes of the private variables in the kernel's own frame, once a driver has inlined what
    /// it may, without the stack for recursion. `None` if it must inline more, to get at a barrier.
    pub(super) own_variables: Option<usize>,
    /// The optional kinds of atomics and fences that it has.
    pub(super) features: BTreeSet<&'static str>,
    /// The offset in the module of the word that gives the stack's size.
    pub(super) stack_size_at: Option<usize>,
}

impl Interface {
    /// `None` if the module is damaged, or has no kernel called `entry`.
    pub(super) fn read(module: &[u8], entry: &str) -> Option<Interface> {
        let (words, mut interface) = (words::of(module), Interface::default());
        // The bytes of each type, and the value of each constant.
        let (mut numbers, mut kinds, mut slots) =
            (HashMap::<u32, usize>::new(), HashMap::new(), HashMap::new());
        // The bytes that each type of pointer points to.
        let mut pointees = HashMap::new();
        let (mut kernel, mut function, mut may_be_inlined) = (None, None, false);
        interface.own_variables = Some(0);
        for (at, opcode, operands) in instructions(&words)? {
            let number = |id| numbers.get(id).copied();
            match (opcode, operands) {
                (ENTRY_POINT, [_, id, name @ ..]) if text(name) == entry => kernel = Some(*id),
                (ENTRY_POINT, [_, _, name @ ..]) => {
                    interface.has_initializer |= text(name).as_bytes() == INITIALIZE.to_bytes()
                }
                (NAME, [id, name @ ..]) => {
                    let name = text(name);
                    let slot = name.strip_prefix("warpway.state.").and_then(|it| it.parse().ok());
                    slots.extend(slot.map(|slot| (*id, slot)));
                    interface.has_statics |= name.contains("warpway.static.");
                }
                (TYPE_INT | TYPE_FLOAT, &[id, bits, ..]) => {
                    _ = numbers.insert(id, bits as usize / 8)
                }
                (CONSTANT, &[_, id, low, ..]) => _ = numbers.insert(id, low as usize),
                (TYPE_ARRAY, [id, element, count]) => {
                    let factors = number(element).zip(number(count));
                    numbers.extend(factors.map(|(each, count)| (*id, each.saturating_mul(count))));
                }
                // The members all have one type, so there is no padding.
                (TYPE_STRUCT, [id, members @ ..]) => {
                    let size =
                        members.iter().try_fold(0usize, |sum, it| sum.checked_add(number(it)?));
                    numbers.extend(size.map(|size| (*id, size)))
                }
                (TYPE_POINTER, [id, class, pointee]) => {
                    pointees.extend(number(pointee).map(|size| (*id, size)));
                    numbers.insert(*id, 8);
                    kinds.extend(match *class {
                        GLOBAL => Some((*id, Kind::Address)),
                        SHARED => Some((*id, Kind::Shared)),
                        _ => None,
                    });
                }
                (VARIABLE, [ty, _, GLOBAL, ..]) => {
                    interface.largest_variable = interface.largest_variable.max(*pointees.get(ty)?)
                }
                (VARIABLE, [ty, _, PRIVATE, ..]) if may_be_inlined => {
                    let size = pointees.get(ty).copied().unwrap_or(0);
                    interface.own_variables =
                        interface.own_variables.map(|it| it.saturating_add(size));
                }
                (CONTROL_BARRIER, _) if function != kernel => interface.own_variables = None,
                (SPEC_CONSTANT, [_, _, _]) => interface.stack_size_at = Some(4 * (at + 3)),
                (FUNCTION, &[_, id, control, ..]) => {
                    function = Some(id);
                    may_be_inlined = function == kernel || control & DONT_INLINE == 0;
                }
                (FUNCTION_PARAMETER, [ty, id]) if function == kernel => {
                    let size = pointees.get(ty).copied().or(number(ty));
                    let kind = kinds.get(ty).copied().or(size.map(Kind::Bytes))?;
                    interface.parameters.push((kind, slots.get(id).copied()));
                }
                (MEMORY_BARRIER, [_, order]) => {
                    let is_sequential = number(order)? & SEQUENTIAL != 0;
                    interface.features.insert("fences");
                    interface.features.extend(is_sequential.then_some("sequential-fences"));
                }
                (ATOMIC_STORE, [_, _, order, _])
                | (ATOMIC_LOAD..=ATOMIC_XOR, [_, _, _, _, order, ..]) => {
                    interface.features.extend(match number(order)? {
                        bits if bits & SEQUENTIAL != 0 => Some("sequential-atomics"),
                        bits => (bits & ACQUIRES_OR_RELEASES != 0).then_some("ordered-atomics"),
                    })
                }
                _ => {}
            }
        }
        Some(Interface { function: kernel?, ..interface })
    }

    /// The bytes of all arguments.
    pub(super) fn argument_bytes(&self) -> usize {
        let size = |&(kind, _): &(Kind, _)| if let Kind::Bytes(size) = kind { size } else { 8 };
        self.parameters.iter().map(size).fold(0, usize::saturating_add)
    }
}
