//! Reads from a SPIR-V module how its kernel is launched. `docs/opencl.md` has the conventions.

use std::collections::{BTreeSet, HashMap};

use super::words::{self, *};

/// The bits of a memory order.
const ACQUIRES_OR_RELEASES: usize = 0xe;
const SEQUENTIAL: usize = 0x10;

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
    /// The optional kinds of atomics and fences that it has.
    pub(super) features: BTreeSet<&'static str>,
    /// The offset in the module of the word that gives the stack's size.
    pub(super) stack_size_at: Option<usize>,
}

impl Interface {
    /// `None` if the module is damaged, or has no kernel called `entry`.
    pub(super) fn read(module: &[u8], entry: &str) -> Option<Interface> {
        let (words, mut interface) = (words::of(module), Interface::default());
        // The bytes of each type, or of what it points to, and the value of each constant.
        let (mut numbers, mut kinds, mut slots) =
            (HashMap::<u32, usize>::new(), HashMap::new(), HashMap::new());
        let (mut kernel, mut function) = (None, None);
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
                    numbers.extend(number(pointee).map(|size| (*id, size)));
                    kinds.extend(match *class {
                        GLOBAL => Some((*id, Kind::Address)),
                        SHARED => Some((*id, Kind::Shared)),
                        _ => None,
                    });
                }
                (VARIABLE, [ty, _, GLOBAL, ..]) => {
                    interface.largest_variable = interface.largest_variable.max(number(ty)?)
                }
                (SPEC_CONSTANT, [_, _, _]) => interface.stack_size_at = Some(4 * (at + 3)),
                (FUNCTION, &[_, id, ..]) => function = Some(id),
                (FUNCTION_PARAMETER, [ty, id]) if function == kernel => {
                    let kind = kinds.get(ty).copied().or_else(|| number(ty).map(Kind::Bytes))?;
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
