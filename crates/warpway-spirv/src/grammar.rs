//! SPIR-V's grammar, indexed.

use std::collections::HashMap;
use std::sync::LazyLock;

use rspirv::grammar::{
    INSTRUCTION_TABLE, Instruction, LogicalOperand, OPENCL_STD_100_INSTRUCTION_TABLE, OperandKind,
};
use rspirv::spirv::{Op, OpenclStd100Op};

/// What a builtin does: an instruction of SPIR-V, or one of `OpenCL.std`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operation {
    Core(Op),
    Extended(OpenclStd100Op),
}

pub(crate) fn of(opcode: u32) -> Option<&'static Instruction<'static>> {
    static BY_OPCODE: LazyLock<Vec<Option<&Instruction<'_>>>> = LazyLock::new(|| {
        let mut table = vec![None; 1 << 16];
        INSTRUCTION_TABLE.iter().for_each(|it| table[it.opcode as usize] = Some(it));
        table
    });
    *BY_OPCODE.get(opcode as usize)?
}

impl Operation {
    pub(crate) fn all() -> impl Iterator<Item = Operation> {
        let extended = OPENCL_STD_100_INSTRUCTION_TABLE.iter();
        let extended = extended.filter_map(|it| OpenclStd100Op::from_u32(it.opcode.into()));
        let core = INSTRUCTION_TABLE.iter().map(|it| Operation::Core(it.opcode));
        core.chain(extended.map(Operation::Extended))
    }

    /// What follows `__spirv_` in the name of the function that stands for it.
    pub(crate) fn name(self) -> String {
        match self {
            Operation::Core(op) => format!("{op:?}"),
            Operation::Extended(op) => format!("ocl_{op:?}"),
        }
    }

    pub(crate) fn named(name: &str) -> Option<Operation> {
        static BY_NAME: LazyLock<HashMap<String, Operation>> =
            LazyLock::new(|| Operation::all().map(|it| (it.name(), it)).collect());
        BY_NAME.get(name).copied()
    }

    /// The operands that follow the result.
    pub(crate) fn operands(self) -> &'static [LogicalOperand] {
        let all = match self {
            Operation::Core(op) => of(op as u32).map(|it| it.operands),
            Operation::Extended(op) => {
                OPENCL_STD_100_INSTRUCTION_TABLE.lookup_opcode(op as u32).map(|it| it.operands)
            }
        };
        let all = all.unwrap_or_default();
        let is_result = |it: &&LogicalOperand| {
            matches!(it.kind, OperandKind::IdResultType | OperandKind::IdResult)
        };
        &all[all.iter().take_while(is_result).count()..]
    }

    /// Whether the operand at `index` is a number and not an id. Ids follow an image's mask.
    pub(crate) fn takes_literal(self, index: usize) -> bool {
        use OperandKind::{IdMemorySemantics, IdRef, IdScope};
        self.operands()
            .get(index)
            .is_some_and(|it| !matches!(it.kind, IdRef | IdScope | IdMemorySemantics))
    }
}
