//! Makes a stack overflow a fault. Only recursion and stack slots of variable size need a check:
//! the launcher provides for everything else.
//!
//! ```text
//! before:  define void @recursive() {
//! after:   define void @recursive(i64 %stack_base) {
//!            ; the distance from %stack_base to a slot of this frame, against the configured size
//!            br i1 %overflow, label %fault, label %body
//! ```

use warpway_device::abi::slot;
use warpway_llvm::{Builder, Module, Opcode, Predicate, Value};

use crate::analysis::addresses::is_variable_slot;
use crate::analysis::graph::{callees, cycle_heads, reachable_from};
use crate::ir::{self, Arithmetic, Builtin, end_in_overflow, first_after_slots};
use crate::passes::thread_parameter;

const BASE: &str = "stack_base";

pub(crate) fn check_stack(module: &Module) {
    let kernel = ir::kernel(module);
    for alloca in module.instructions().into_iter().filter(|&it| is_variable_slot(it)) {
        let builder = Builder::before(alloca);
        let count = builder.resize(alloca.operand(0), module.int(64), false);
        let each = module.layout().size(alloca.allocated_type());
        check(alloca, builder.mul(count, module.i64(each)));
    }
    let heads = cycle_heads([kernel], callees);
    // Inlined, its slots would be taken at every level, whether or not that level calls it.
    for function in reachable_from(heads.iter().copied(), callees) {
        let has_slots = function.entry().instructions().iter().any(|it| it.is(Opcode::Alloca));
        if has_slots && !function.has("alwaysinline") {
            function.mark("noinline");
        }
    }
    heads.into_iter().for_each(|function| check(first_after_slots(function), module.i64(0)));
    if let Some(placeholder) = ir::own_function(module, BASE) {
        let builder = Builder::at_start(kernel);
        let base = builder.cast(Opcode::PtrToInt, builder.alloca(module.int(8), 1), module.int(64));
        thread_parameter(placeholder, kernel, base);
    }
}

/// Faults before `instruction` unless `more` bytes are left.
fn check<'m>(instruction: Value<'m>, more: Value<'m>) {
    let (module, function) = (instruction.module(), instruction.parent());
    let (word, overflow) = (module.int(64), function.add_block("overflow"));
    let frame = Builder::before(first_after_slots(function)).alloca(module.int(8), 1);
    let builder = Builder::at_end(instruction.split_before()).located_at(instruction);
    // Below a slot of variable size, a fixed one no longer tells how deep the stack is.
    let here = if more.is_zero() { frame } else { builder.alloca(module.int(8), 1) };
    let base = builder.call_named(&ir::own_name(BASE), word, &[]);
    let distance = builder.sub(base, builder.bits_of(here));
    // Stacks grow up on some targets and down on others.
    let used = builder.call(module.intrinsic("llvm.abs", &[word]), &[distance, module.bool(false)]);
    let needed = builder.call(module.intrinsic("llvm.uadd.sat", &[word]), &[used, more]);
    let size = Builtin::StateWord.call(&builder, &[module.i32(slot::STACK_SIZE)]);
    builder.branch(builder.compare(Predicate::Ugt, needed, size), overflow, instruction.block());

    end_in_overflow(&Builder::at_end(overflow).located_at(instruction), function, size);
}
