//! OpenCL C's builtins as SPIR-V's operations. The reader and the writer use the same rows, one from
//! each side.

mod table;

use std::collections::HashMap;
use std::sync::LazyLock;

use rspirv::spirv::{BuiltIn, Op, OpenclStd100Op as Cl};

use crate::grammar::Operation;
use crate::handle::Handle;

/// One overload, or family of overloads, of a function.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub(crate) name: String,
    pub(crate) operation: Operation,
    pub(crate) class: Class,
    /// In SPIR-V's order.
    pub(crate) operands: Vec<Slot>,
    pub(crate) result: Returns,
    pub(crate) guard: Guard,
    /// OpenCL C 2.0 has another name for it.
    pub(crate) is_legacy: bool,
}

/// The numbers that a row is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Any,
    Integer,
    Signed,
    Unsigned,
    Float,
}

/// What the data must be for the reader to take a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Guard {
    None,
    Bits(u32),
    Lanes(u32),
}

/// Where an operand comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Argument(usize, Parameter),
    /// A vector of the arguments from the first number on, with as many lanes as the second says.
    Gather(usize, u32),
    /// A constant of 32 bits.
    Is(u32),
    /// The `size_t` 1.
    One,
    Literal(u32),
    /// The scope of the device, which also serves for any narrower one.
    Device,
    /// The semantics of an atomic with this order, whichever memory they name.
    Ordered(u32),
    /// Semantics from the fence flags in the first argument.
    Fence(Order),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Argument(usize),
    Is(u32),
    /// A barrier's, which is as strong as any.
    Strongest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Parameter {
    /// Of the row's class. The first such argument, or else the result, is the row's data.
    Data,
    Signed,
    Unsigned,
    /// An `int` in C and a Boolean in SPIR-V.
    Flag,
    Scope,
    Order,
    Pointer(Access, Target),
    /// A pointer to what a compare-and-exchange expects, which gets what it finds.
    Expected,
    Handle(Handle),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Plain,
    Const,
    /// To global or local memory.
    Volatile,
    /// Generic in C.
    Atomic,
}

/// What a pointer points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Data,
    /// One lane of the data.
    Lane,
    Half,
    /// An `int` for each lane of the data.
    Ints,
    Void,
    Handle(Handle),
    /// Whatever its type says.
    Declared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Returns {
    Same,
    /// SPIR-V's Boolean is 1 in an `int`, or all ones in lanes as wide as the data's.
    Flag,
    Bool,
    /// C's enumeration starts at this number, and SPIR-V's at zero.
    From(u32),
    /// Fence flags in C and semantics in SPIR-V.
    Fence,
    Handle(Handle),
}

/// `memory_scope` and `Scope`. The first of each such list stands in for an unknown number.
pub(crate) const SCOPES: [(u32, u32); 5] = [(3, 0), (2, 1), (1, 2), (4, 3), (0, 4)];
/// `memory_order` and its bit of the semantics.
pub(crate) const ORDERS: [(u32, u32); 5] = [(5, SEQ_CST), (0, 0), (2, 2), (3, 4), (4, 8)];
pub(crate) const SEQ_CST: u32 = 16;
pub(crate) const ORDER_BITS: u32 = 0x1e;
/// Each of `cl_mem_fence_flags`, and how far to the left it is in the semantics.
pub(crate) const FENCE_SHIFTS: [(u32, u32); 2] = [(3, 8), (4, 9)];
/// By `FPRoundingMode`.
pub(crate) const ROUNDINGS: [&str; 4] = ["_rte", "_rtz", "_rtp", "_rtn"];

/// `ArgumentAttributeINTEL`, a decoration that the grammar lacks.
pub(crate) const ARGUMENT_ATTRIBUTE: u32 = 6409;

/// What a builtin variable holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holds {
    /// A `size_t` for each of three dimensions, and this number for any other.
    Sizes(u32),
    Size,
    Uint,
    Mask,
}

pub(crate) const VARIABLES: [(BuiltIn, &str, Holds); 22] = [
    (BuiltIn::GlobalInvocationId, "get_global_id", Holds::Sizes(0)),
    (BuiltIn::LocalInvocationId, "get_local_id", Holds::Sizes(0)),
    (BuiltIn::WorkgroupId, "get_group_id", Holds::Sizes(0)),
    (BuiltIn::GlobalOffset, "get_global_offset", Holds::Sizes(0)),
    (BuiltIn::GlobalSize, "get_global_size", Holds::Sizes(1)),
    (BuiltIn::WorkgroupSize, "get_local_size", Holds::Sizes(1)),
    (BuiltIn::EnqueuedWorkgroupSize, "get_enqueued_local_size", Holds::Sizes(1)),
    (BuiltIn::NumWorkgroups, "get_num_groups", Holds::Sizes(1)),
    (BuiltIn::GlobalLinearId, "get_global_linear_id", Holds::Size),
    (BuiltIn::LocalInvocationIndex, "get_local_linear_id", Holds::Size),
    (BuiltIn::WorkDim, "get_work_dim", Holds::Uint),
    (BuiltIn::SubgroupSize, "get_sub_group_size", Holds::Uint),
    (BuiltIn::SubgroupMaxSize, "get_max_sub_group_size", Holds::Uint),
    (BuiltIn::NumSubgroups, "get_num_sub_groups", Holds::Uint),
    (BuiltIn::NumEnqueuedSubgroups, "get_enqueued_num_sub_groups", Holds::Uint),
    (BuiltIn::SubgroupId, "get_sub_group_id", Holds::Uint),
    (BuiltIn::SubgroupLocalInvocationId, "get_sub_group_local_id", Holds::Uint),
    (BuiltIn::SubgroupEqMask, "get_sub_group_eq_mask", Holds::Mask),
    (BuiltIn::SubgroupGeMask, "get_sub_group_ge_mask", Holds::Mask),
    (BuiltIn::SubgroupGtMask, "get_sub_group_gt_mask", Holds::Mask),
    (BuiltIn::SubgroupLeMask, "get_sub_group_le_mask", Holds::Mask),
    (BuiltIn::SubgroupLtMask, "get_sub_group_lt_mask", Holds::Mask),
];

/// The variable that `__spirv_BuiltInNAME` stands for.
pub(crate) fn variable_named(name: &str) -> Option<(BuiltIn, &'static str, Holds)> {
    let name = name.strip_prefix("__spirv_BuiltIn")?.trim_end_matches("KHR");
    VARIABLES.into_iter().find(|it| format!("{:?}", it.0) == name)
}

/// LLVM's intrinsics that `OpenCL.std` has. The reader takes the first for an instruction.
pub(crate) const INTRINSICS: [(&str, Cl); 43] = [
    ("acos", Cl::acos),
    ("asin", Cl::asin),
    ("atan", Cl::atan),
    ("atan2", Cl::atan2),
    ("ceil", Cl::ceil),
    ("copysign", Cl::copysign),
    ("cos", Cl::cos),
    ("cosh", Cl::cosh),
    ("exp", Cl::exp),
    ("exp2", Cl::exp2),
    ("exp10", Cl::exp10),
    ("fabs", Cl::fabs),
    ("floor", Cl::floor),
    ("fma", Cl::fma),
    ("fmuladd", Cl::mad),
    ("ldexp", Cl::ldexp),
    ("log", Cl::log),
    ("log2", Cl::log2),
    ("log10", Cl::log10),
    ("maxnum", Cl::fmax),
    ("minnum", Cl::fmin),
    ("pow", Cl::pow),
    ("powi", Cl::pown),
    ("rint", Cl::rint),
    ("nearbyint", Cl::rint),
    ("roundeven", Cl::rint),
    ("round", Cl::round),
    ("sin", Cl::sin),
    ("sinh", Cl::sinh),
    ("sqrt", Cl::sqrt),
    ("tan", Cl::tan),
    ("tanh", Cl::tanh),
    ("trunc", Cl::trunc),
    ("ctlz", Cl::clz),
    ("cttz", Cl::ctz),
    ("smax", Cl::s_max),
    ("umax", Cl::u_max),
    ("smin", Cl::s_min),
    ("umin", Cl::u_min),
    ("sadd.sat", Cl::s_add_sat),
    ("uadd.sat", Cl::u_add_sat),
    ("ssub.sat", Cl::s_sub_sat),
    ("usub.sat", Cl::u_sub_sat),
];

/// The comparisons of `fcmp`, in the order of LLVM's predicates from 1.
pub(crate) const FLOAT_COMPARISONS: [(&str, Op); 14] = [
    ("oeq", Op::FOrdEqual),
    ("ogt", Op::FOrdGreaterThan),
    ("oge", Op::FOrdGreaterThanEqual),
    ("olt", Op::FOrdLessThan),
    ("ole", Op::FOrdLessThanEqual),
    ("one", Op::FOrdNotEqual),
    ("ord", Op::Ordered),
    ("uno", Op::Unordered),
    ("ueq", Op::FUnordEqual),
    ("ugt", Op::FUnordGreaterThan),
    ("uge", Op::FUnordGreaterThanEqual),
    ("ult", Op::FUnordLessThan),
    ("ule", Op::FUnordLessThanEqual),
    ("une", Op::FUnordNotEqual),
];

/// The queries about a block, which take an `ndrange_t` first if the last field says so.
pub(crate) const BLOCK_QUERIES: [(&str, Op, bool); 4] = [
    ("__get_kernel_work_group_size_impl", Op::GetKernelWorkGroupSize, false),
    (
        "__get_kernel_preferred_work_group_size_multiple_impl",
        Op::GetKernelPreferredWorkGroupSizeMultiple,
        false,
    ),
    ("__get_kernel_max_sub_group_size_for_ndrange_impl", Op::GetKernelNDrangeMaxSubGroupSize, true),
    ("__get_kernel_sub_group_count_for_ndrange_impl", Op::GetKernelNDrangeSubGroupCount, true),
];

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(table::rows);

fn index<K: std::hash::Hash + Eq>(key: fn(&'static Row) -> K) -> HashMap<K, Vec<&'static Row>> {
    let mut index = HashMap::<_, Vec<_>>::new();
    ROWS.iter().for_each(|row| index.entry(key(row)).or_default().push(row));
    index
}

/// The rows for an operation, best first.
pub(crate) fn rows_for(operation: Operation) -> &'static [&'static Row] {
    static INDEX: LazyLock<HashMap<Operation, Vec<&Row>>> =
        LazyLock::new(|| index(|row| row.operation));
    INDEX.get(&operation).map_or(&[], Vec::as_slice)
}

pub(crate) fn rows_named(name: &str) -> &'static [&'static Row] {
    static INDEX: LazyLock<HashMap<&str, Vec<&Row>>> =
        LazyLock::new(|| index(|row| row.name.as_str()));
    INDEX.get(name).map_or(&[], Vec::as_slice)
}

impl Row {
    /// Clang calls a few builtins by plain names of its own.
    pub(crate) fn is_mangled(&self) -> bool {
        !self.name.starts_with("__")
    }

    /// How many arguments the function takes.
    pub(crate) fn arity(&self) -> usize {
        let end = |slot: &Slot| match *slot {
            Slot::Argument(index, _) | Slot::Fence(Order::Argument(index)) => index + 1,
            Slot::Gather(first, count) => first + count as usize,
            Slot::Fence(_) => 1,
            _ => 0,
        };
        self.operands.iter().map(end).max().unwrap_or(0)
    }

    /// Which operand is the row's data, and which argument.
    pub(crate) fn data(&self) -> Option<(usize, usize)> {
        self.operands.iter().enumerate().find_map(|(operand, slot)| match *slot {
            Slot::Argument(argument, Parameter::Data) => Some((operand, argument)),
            _ => None,
        })
    }
}

/// Each conversion of numbers, with the signs of its operand and of its result. A float has none.
pub(crate) const CONVERSIONS: [(Op, [Option<bool>; 2]); 9] = [
    (Op::ConvertFToU, [None, Some(false)]),
    (Op::ConvertFToS, [None, Some(true)]),
    (Op::ConvertUToF, [Some(false), None]),
    (Op::ConvertSToF, [Some(true), None]),
    (Op::UConvert, [Some(false), Some(false)]),
    (Op::SConvert, [Some(true), Some(true)]),
    (Op::SatConvertSToU, [Some(true), Some(false)]),
    (Op::SatConvertUToS, [Some(false), Some(true)]),
    (Op::FConvert, [None, None]),
];

pub(crate) fn conversion(op: Op) -> Option<[Option<bool>; 2]> {
    CONVERSIONS.iter().find(|it| it.0 == op).map(|it| it.1)
}
