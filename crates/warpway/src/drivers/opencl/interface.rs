//! Reads from a SPIR-V module how its kernel is launched. `docs/opencl.md` has the conventions.

use std::collections::HashMap;

const NAME: u32 = 5;
const ENTRY_POINT: u32 = 15;
const TYPE_INT: u32 = 21;
const TYPE_FLOAT: u32 = 22;
const TYPE_ARRAY: u32 = 28;
const TYPE_STRUCT: u32 = 30;
const TYPE_POINTER: u32 = 32;
const CONSTANT: u32 = 43;
const SPEC_CONSTANT: u32 = 50;
const FUNCTION: u32 = 54;
const FUNCTION_PARAMETER: u32 = 55;

const HEADER_WORDS: usize = 5;
const WORKGROUP: u32 = 4;
const CROSS_WORKGROUP: u32 = 5;

/// The kernel that must run once before the other.
pub(super) const INITIALIZE: &std::ffi::CStr = c"warpway_initialize";

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Address,
    Bytes(usize),
    Shared,
}

pub(super) struct Interface {
    /// Each parameter, with the slot of the launcher's state that it takes, if it is no argument.
    pub(super) parameters: Vec<(Kind, Option<usize>)>,
    pub(super) has_initializer: bool,
    /// The offset in the module of the word that gives the stack's size.
    pub(super) stack_size_at: Option<usize>,
}

impl Interface {
    /// `None` if the module is damaged, or has no kernel called `entry`.
    pub(super) fn read(module: &[u8], entry: &str) -> Option<Interface> {
        let words: Vec<_> =
            module.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let text = |words: &[u32]| {
            let bytes =
                words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
            bytes.map(char::from).collect::<String>()
        };
        let mut interface =
            Interface { parameters: Vec::new(), has_initializer: false, stack_size_at: None };
        // The bytes of each type, and the value of each constant.
        let (mut numbers, mut kinds, mut slots) =
            (HashMap::<u32, usize>::new(), HashMap::new(), HashMap::new());
        let (mut at, mut kernel, mut function) = (HEADER_WORDS, None, None);
        while let Some(&first) = words.get(at) {
            let end = at + (first as usize >> 16);
            let number = |id| numbers.get(id).copied();
            match (first & 0xffff, words.get(at + 1..end)?) {
                (ENTRY_POINT, [_, id, name @ ..]) if text(name) == entry => kernel = Some(*id),
                (ENTRY_POINT, [_, _, name @ ..]) => {
                    interface.has_initializer |= text(name).as_bytes() == INITIALIZE.to_bytes()
                }
                (NAME, [id, name @ ..]) => slots.extend(
                    text(name)
                        .strip_prefix("warpway.state.")
                        .and_then(|it| Some((*id, it.parse().ok()?))),
                ),
                (TYPE_INT | TYPE_FLOAT, &[id, bits, ..]) => {
                    _ = numbers.insert(id, bits as usize / 8)
                }
                (CONSTANT, &[_, id, low, ..]) => _ = numbers.insert(id, low as usize),
                (TYPE_ARRAY, [id, element, count]) => {
                    numbers.extend(
                        number(element)
                            .zip(number(count))
                            .map(|(each, count)| (*id, each.saturating_mul(count))),
                    );
                }
                (TYPE_STRUCT, [id, member]) => {
                    numbers.extend(number(member).map(|size| (*id, size)))
                }
                (TYPE_POINTER, &[id, CROSS_WORKGROUP, _]) => _ = kinds.insert(id, Kind::Address),
                (TYPE_POINTER, &[id, WORKGROUP, _]) => _ = kinds.insert(id, Kind::Shared),
                (TYPE_POINTER, [id, _, pointee]) => {
                    numbers.extend(number(pointee).map(|size| (*id, size)))
                }
                (SPEC_CONSTANT, [_, _, _]) => interface.stack_size_at = Some(4 * (at + 3)),
                (FUNCTION, &[_, id, ..]) => function = Some(id),
                (FUNCTION_PARAMETER, [ty, id]) if function == kernel => {
                    let kind = kinds.get(ty).copied().or_else(|| number(ty).map(Kind::Bytes))?;
                    interface.parameters.push((kind, slots.get(id).copied()));
                }
                _ => {}
            }
            at = end;
        }
        kernel.map(|_| interface)
    }
}
