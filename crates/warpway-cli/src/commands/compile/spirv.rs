//! What a SPIR-V module of ours asks of its host. `docs/opencl.md` has the conventions.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::Op;
use warpway_image::Bound;

const INITIALIZER: &str = "warpway_initialize";

pub(super) struct Module {
    /// Each parameter of the kernel, unless it is an argument.
    pub(super) parameters: Vec<Option<Bound>>,
    /// The kernel that must run once before the other.
    pub(super) initializer: Option<&'static str>,
    /// The bytes that it has set aside for recursion.
    pub(super) stack: Option<u64>,
}

impl Module {
    pub(super) fn read(bytes: &[u8], entry: &str) -> Option<Module> {
        let module = rspirv::dr::load_bytes(bytes).ok()?;
        let kernel = |name| module.entry_points.iter().filter_map(named).find(|it| it.1 == name);
        let id = kernel(entry)?.0;
        let function = module.functions.iter().find(|function| function.def_id() == Some(id))?;
        let bound = |parameter: &Instruction| {
            let mut names = module.debug_names.iter().filter_map(named);
            match names.find(|it| Some(it.0) == parameter.result_id)?.1 {
                "warpway.shared" => Some(Bound::Shared),
                name => name.strip_prefix("warpway.state.")?.parse().ok().map(Bound::State),
            }
        };
        let stack = |it: &Instruction| match (it.class.opcode, &it.operands[..]) {
            (Op::SpecConstant, &[Operand::LiteralBit32(bytes)]) => Some(bytes.into()),
            _ => None,
        };
        Some(Module {
            parameters: function.parameters.iter().map(bound).collect(),
            initializer: kernel(INITIALIZER).map(|_| INITIALIZER),
            stack: module.types_global_values.iter().find_map(stack),
        })
    }
}

/// The id that an `OpName` or an `OpEntryPoint` is about, and its name.
fn named(instruction: &Instruction) -> Option<(u32, &str)> {
    instruction.operands.windows(2).find_map(|pair| match pair {
        [Operand::IdRef(id), Operand::LiteralString(name)] => Some((*id, name.as_str())),
        _ => None,
    })
}
