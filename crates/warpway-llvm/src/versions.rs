//! All that depends on LLVM's version.
//!
//! The C API has renumbered its kinds of value, and has split the opcode of `br`. So these numbers are
//! not listed by version: they are read off a sample module when the library is loaded. Whatever has
//! a number that is neither in the sample nor in [`Opcode`] is unknown, and an error.

use std::ffi::{CStr, c_char};
use std::ptr::null_mut;
use std::sync::OnceLock;

use crate::sys::{NO_NAME, Ref, llvm, owned};
use crate::{Module, Opcode, Value};

pub(crate) const OLDEST: u32 = 21;
/// The newest major version that the tests run on.
pub const NEWEST_TESTED: u32 = 23;

/// The command line that LLVM gets, from the program's name on.
pub(crate) fn options(major: u32) -> Vec<*const c_char> {
    // With this step, LLVM's readers verify a module that has debug information, and abort if
    // it is invalid. `Module::drop_invalid_debug_info` does the rest of its work.
    let always = [c"warpway", c"-disable-auto-upgrade-debug-info"];
    // An atomic sum of `f32`s stays one instruction of PTX. The target itself keeps subnormals from it.
    let sums = (major >= 23).then_some(c"-nvptx-allow-ftz-atomics");
    always.into_iter().chain(sums).map(CStr::as_ptr).collect()
}

/// A kind of value, as the C API tells them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Argument,
    Block,
    Function,
    Alias,
    Resolver,
    Variable,
    BlockAddress,
    Expression,
    Array,
    Struct,
    Vector,
    Undef,
    Poison,
    Zeros,
    DataArray,
    DataVector,
    Int,
    Float,
    Null,
    NoToken,
    NoTarget,
    SignedPointer,
    /// `no_cfi` or `dso_local_equivalent`, which the C API takes for instructions.
    QualifiedAddress,
    Metadata,
    Instruction,
    Assembly,
}

/// A value of each class that can be an argument.
const ARGUMENTS: [(Class, &str); 23] = [
    (Class::Argument, "i1 %argument"),
    (Class::Function, "ptr @function"),
    (Class::Alias, "ptr @alias"),
    (Class::Resolver, "ptr @resolver"),
    (Class::Variable, "ptr @variable"),
    (Class::BlockAddress, "ptr blockaddress(@function, %next)"),
    (Class::Expression, "i64 ptrtoint (ptr @variable to i64)"),
    (Class::Array, "[1 x ptr] [ptr @variable]"),
    (Class::Struct, "{ ptr } { ptr @variable }"),
    (Class::Vector, "<2 x ptr> <ptr @variable, ptr null>"),
    (Class::Undef, "i8 undef"),
    (Class::Poison, "i8 poison"),
    (Class::Zeros, "{ i8 } zeroinitializer"),
    (Class::DataArray, "[2 x i8] [i8 1, i8 2]"),
    (Class::DataVector, "<2 x i8> <i8 1, i8 2>"),
    (Class::Int, "i8 1"),
    (Class::Float, "float 1.0"),
    (Class::Null, "ptr null"),
    (Class::NoToken, "token none"),
    (Class::NoTarget, "target(\"spirv.Event\") zeroinitializer"),
    (Class::SignedPointer, "ptr ptrauth (ptr @variable, i32 0)"),
    (Class::Metadata, "metadata !{}"),
    (Class::Instruction, "i1 %instruction"),
];

const SAMPLE: &str = "
@variable = global i8 0
@alias = alias i8, ptr @variable
@resolver = ifunc void (), ptr @function
define ptr @function(i1 %argument) {
start:
  %instruction = freeze i1 %argument
  call void @function($ARGUMENTS)
  br label %next
next:
  call void asm \"\", \"\"()
  br i1 %argument, label %next, label %next
}";

struct Dialect {
    /// The class that each number stands for.
    classes: [Option<Class>; 64],
    /// The opcodes of `br` without a condition and with one.
    branches: [u32; 2],
    /// From 22 on, the values of a `switch` are no longer among its operands.
    case_value: Option<unsafe extern "C" fn(Ref, u32) -> Ref>,
}

static DIALECT: OnceLock<Dialect> = OnceLock::new();

/// Learns the numbers of `library`, whose functions have been resolved.
pub(crate) fn learn(library: &'static libloading::Library) -> Result<(), String> {
    let text = SAMPLE.replace("$ARGUMENTS", &ARGUMENTS.map(|(_, text)| text).join(", "));
    let (context, mut module, mut message) = (llvm!(LLVMContextCreate()), null_mut(), null_mut());
    let buffer =
        llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(text.as_ptr().cast(), text.len(), NO_NAME));
    let dialect = match llvm!(LLVMParseIRInContext(context, buffer, &mut module, &mut message)) {
        0 => read_sample(module, library)
            .ok_or("it has merged kinds of value that were apart".into()),
        _ => Err(format!("it cannot read IR that earlier versions could: {}", owned(message))),
    };
    llvm!(LLVMContextDispose(context));
    dialect.map(|dialect| _ = DIALECT.set(dialect))
}

fn read_sample(module: Ref, library: &'static libloading::Library) -> Option<Dialect> {
    let function = llvm!(LLVMGetFirstFunction(module));
    let start = llvm!(LLVMGetFirstBasicBlock(function));
    let [jump, branch] = [start, llvm!(LLVMGetNextBasicBlock(start))]
        .map(|block| llvm!(LLVMGetBasicBlockTerminator(block)));
    let [call, statement] = [jump, branch].map(|end| llvm!(LLVMGetPreviousInstruction(end)));
    let passed = (0..).zip(ARGUMENTS).map(|(index, (class, _))| (call, index, class));
    let others = [(jump, 0, Class::Block), (statement, 0, Class::Assembly)];
    let mut classes = [None; 64];
    for (user, index, class) in passed.chain(others) {
        let operand = llvm!(LLVMGetOperand(user, index));
        let number = llvm!(LLVMGetValueKind(operand));
        classes.get_mut(number as usize)?.replace(class).is_none().then_some(())?;
    }
    // SAFETY: the type is the header's, and the library is never unloaded.
    let case_value = unsafe { library.get(&b"LLVMGetSwitchCaseValue"[..]) }.ok().map(|it| *it);
    let branches = [jump, branch].map(|it| llvm!(LLVMGetInstructionOpcode(it)));
    Some(Dialect { classes, branches, case_value })
}

fn dialect() -> &'static Dialect {
    DIALECT.get().expect("handles come from a loaded LLVM")
}

/// The class of a live value, unless it is unknown.
pub(crate) fn class(value: Ref) -> Option<Class> {
    match (*dialect().classes.get(llvm!(LLVMGetValueKind(value)) as usize)?)? {
        Class::Instruction if llvm!(LLVMIsConstant(value)) != 0 => Some(Class::QualifiedAddress),
        class => Some(class),
    }
}

/// The opcode that has this number, unless it is unknown.
pub(crate) fn opcode(number: u32) -> Option<Opcode> {
    match Opcode::from(number) {
        Opcode::Other => dialect().branches.contains(&number).then_some(Opcode::Br),
        known => Some(known),
    }
}

/// The value that leads to successor `index` of a `switch`, which is not its default.
pub(crate) fn case_value(switch: Value<'_>, index: u32) -> Value<'_> {
    match dialect().case_value {
        // SAFETY: the caller passes a live `switch` that has this successor.
        Some(function) => switch.module.value(unsafe { function(switch.raw, index) }),
        None => switch.operand(2 * index),
    }
}

/// The message for a value of an unknown class, or with an unknown opcode.
pub(crate) fn unknown(value: Value<'_>) -> String {
    format!("`{value}` is of a kind that this version of Warpway does not know")
}

/// The first of an instruction and its operands that is unknown.
pub(crate) fn find_unknown(instruction: Value<'_>) -> Option<Value<'_>> {
    match opcode(llvm!(LLVMGetInstructionOpcode(instruction.raw))) {
        None => Some(instruction),
        Some(_) => instruction.operands().find(|operand| class(operand.raw).is_none()),
    }
}

impl Module {
    /// From 23 on, a call lists the functions that it was inlined through. This must come before such
    /// a function is replaced with what is no function.
    #[doc(hidden)]
    pub fn forget_inlining(&self) {
        let calls = self.instructions().into_iter().filter(|it| it.is_call());
        calls.for_each(|call| call.set_tag("inline_history", false));
    }
}
