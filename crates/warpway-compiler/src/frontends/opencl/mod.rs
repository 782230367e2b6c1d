//! Turns `spir64` IR, as clang makes from OpenCL C and as SPIR-V is read, into what a C compiler
//! would make for the host: one address space, and the device's own builtins.
//!
//! ```text
//! before:  @tile = internal addrspace(3) global [64 x float] undef
//!          %i = call spir_func i64 @_Z12get_local_idj(i32 0)
//!          %at = getelementptr float, ptr addrspace(3) @tile, i64 %i
//! after:   %tile = call ptr @warpway_shared(i64 256, i64 4)        ; both once inlined
//!          %i = call i64 @warpway_local_id(i32 0)
//!          %at = getelementptr float, ptr %tile, i64 %i
//! ```

mod body;
mod builtins;
mod launch;
mod printf;
mod separate_called_kernels;
mod types;

use warpway_llvm::{Builder, Linkage, Module, Opcode, TypeKind, Value, ValueKind};

use super::input::text;
use crate::Result;
use crate::ir::{self, Arithmetic, Builtin, define, replace_operand};
use crate::passes::legalize;
pub(super) use launch::adapt_kernel;
pub(super) use separate_called_kernels::separate_called_kernels;

/// The address space of `local` memory.
const LOCAL: TypeKind = TypeKind::Pointer(3);

pub(in crate::frontends) fn is_opencl(module: &Module) -> bool {
    module.triple().starts_with("spir")
}

pub(in crate::frontends) fn lower(module: Module) -> Result<Module> {
    launch::note_kernels(&module);
    let name = |variable: Value<'_>| {
        variable.set_name(&format!("local.{}", ir::identifier(&variable.name())));
        variable.name()
    };
    let locals = module.variables().into_iter().filter(|it| it.ty().kind() == LOCAL);
    let locals: Vec<_> = locals.map(name).collect();
    let mut module = text::flatten(&module)?;
    crate::frontends::input::drop_idle_casts(&module);
    for instruction in module.instructions() {
        match instruction.opcode() {
            Some(Opcode::Call) => instruction.set_convention(0),
            Some(Opcode::UDiv | Opcode::URem) => guard_division(instruction, false),
            Some(Opcode::SDiv | Opcode::SRem) => guard_division(instruction, true),
            _ => {}
        }
    }
    module.functions().into_iter().for_each(|function| function.set_convention(0));
    printf::rewrite(&module);
    if !locals.is_empty() {
        legalize::expand_constants.apply(&mut module)?;
        locals.iter().filter_map(|name| module.variable(name)).for_each(share);
    }
    builtins::define(&mut module)?;
    module.verify()?;
    Ok(module)
}

/// In OpenCL C, dividing by zero or overflowing gives an unspecified value, and does not trap.
fn guard_division(division: Value<'_>, is_signed: bool) {
    let (builder, [dividend, divisor]) =
        (Builder::before(division), [0, 1].map(|at| division.operand(at)));
    if divisor.as_i64().is_some_and(|known| known > 0) {
        return;
    }
    let (ty, zero) = (divisor.ty(), divisor.ty().zero());
    let equal = |a, b| builder.equal(a, b);
    let every_lane = |opcode, one| match ty.scalar().kind() {
        TypeKind::Int(1) => one,
        _ => builder.cast(opcode, one, ty),
    };
    let mut is_undefined = equal(divisor, zero);
    if is_signed {
        let by_minus_one = equal(divisor, every_lane(Opcode::SExt, equal(zero, zero)));
        let is_own_negative = equal(dividend, builder.sub(zero, dividend));
        let overflows = builder.and(by_minus_one, is_own_negative);
        is_undefined = builder.or(is_undefined, overflows);
    }
    let one = every_lane(Opcode::ZExt, equal(zero, zero));
    division.set_operand(1, builder.select(is_undefined, one, divisor));
}

/// Gives a `local` variable a block of shared memory. It is left undefined, so that validation
/// refuses any use that cannot be given the block.
fn share(variable: Value<'_>) {
    let (module, ty) = (variable.module(), variable.content_type());
    let is_blank = variable.initializer().is_some_and(|it| it.kind() == ValueKind::Undefined);
    variable.set_initializer(None);
    variable.set_linkage(Linkage::External);
    if !is_blank {
        return;
    }
    // Each call of `warpway_shared` is a block of its own, so there must be only one.
    let name = ir::own_name(variable.name());
    let accessor = module.add_function(&name, module.ptr().function(&[]));
    let (builder, layout) = (define(accessor), module.layout());
    let extent = [layout.size(ty), variable.align().max(layout.align(ty)).into()];
    let block = Builtin::Shared.call(&builder, &extent.map(|it| module.i64(it)));
    builder.ret(Some(block));
    for user in variable.users().into_iter().filter(|it| it.is_instruction()) {
        if user.is_erased() {
            continue;
        }
        let address = Builder::at_start(user.parent()).call(accessor, &[]);
        if user.is(Opcode::Freeze) {
            user.replace_with(address);
            continue;
        }
        replace_operand(user, variable, address);
    }
}
