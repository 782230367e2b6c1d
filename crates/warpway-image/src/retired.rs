//! Reads the kinds of code that version 1 had, in which the ABI was only in the vendor's file, and the only host was
//! x86-64 Linux.

use warpway_device::abi::symbol;

use crate::spirv::words::{self, ENTRY_POINT, FUNCTION, FUNCTION_PARAMETER, NAME};
use crate::wire::Wire;
use crate::{Bound, Code, Host, SpirvCode};

pub(crate) fn read_code(tag: u8, input: &mut &[u8]) -> Option<Code> {
    let names_state = |file: &[u8]| {
        let name = symbol::STATE.to_bytes();
        file.windows(name.len()).any(|window| window == name)
    };
    match tag {
        0 => Some(Code::Cpu(Host::X86Linux, Wire::read(input)?)),
        1 => {
            let (capability, entry) = (Wire::read(input)?, Wire::read(input)?);
            let text = Vec::read(input)?;
            Some(Code::Ptx(capability, entry, names_state(&text), text))
        }
        2 => spirv(Wire::read(input)?, Wire::read(input)?, Wire::read(input)?).map(Code::Spirv),
        3 => {
            let (processor, entry) = (Wire::read(input)?, Wire::read(input)?);
            let object = Vec::read(input)?;
            Some(Code::Gcn(processor, entry, names_state(&object), object))
        }
        _ => None,
    }
}

/// What a parameter is, and whether there are statics, was told by their names.
fn spirv(features: Vec<String>, entry: String, module: Vec<u8>) -> Option<SpirvCode> {
    let words = words::of(&module);
    let mut code = SpirvCode::measure(features, entry, module)?;
    let (mut slots, mut function, mut next) = (Vec::new(), None, 0);
    for (_, opcode, operands) in words::instructions(&words)? {
        match (opcode, operands) {
            (ENTRY_POINT, [_, _, name @ ..]) => {
                let name = words::text(name);
                if name == symbol::INITIALIZER && name != code.entry {
                    code.initializer = Some(name);
                }
            }
            (NAME, [id, name @ ..]) => {
                let name = words::text(name);
                let slot = name.strip_prefix(symbol::STATE_PARAMETER);
                slots.extend(slot.and_then(|slot| Some((*id, slot.parse().ok()?))));
                code.has_statics |= name.contains(symbol::STATIC_OF_VERSION_1);
            }
            (FUNCTION, [_, id, ..]) => function = Some(*id),
            (FUNCTION_PARAMETER, [_, id]) if function == Some(code.function) => {
                if let Some(&(_, slot)) = slots.iter().find(|(named, _)| named == id) {
                    code.bindings.get_mut(next)?.value = Bound::State(slot);
                }
                next += 1;
            }
            _ => {}
        }
    }
    Some(code)
}
