//! Moves the formatting of panics to the host. On a GPU it costs hundreds of registers.
//!
//! Each panic becomes a fault that records a few words, and a case of the *reporter*: a function
//! that the launcher runs on the CPU, which rebuilds the arguments from the record and panics in the
//! same way. A panic that is not understood is left, and formats its message on the device.
//!
//! ```text
//! before:    call void @panic_bounds_check(i64 %i, i64 %len, ptr @at)
//! after:     call void @warpway_fault(ptr @case.0, i64 %i, i64 %len, i64 0, i64 0)
//! reporter:  %i = call i64 @__warpway_get_word(ptr %record, i64 0)
//!            %len = call i64 @__warpway_get_word(ptr %record, i64 1)
//!            call void @panic_bounds_check(i64 %i, i64 %len, ptr @at)
//! ```

mod emit;
mod footprint;
mod messages;
mod plan;

use warpway_llvm::{Builder, Module, Opcode, TypeKind, Value};

use crate::analysis::graph::{mentioned, reachable, reachable_from, symbols_in};
use crate::ir::facts::KERNEL;
use crate::ir::{self, Builtin};
use crate::passes::{self, Run};

pub(super) use messages::saves_a_reporter;

/// Gives the run the reporter's module, if any panic can be moved to it.
pub(super) fn capture_panics(run: &Run<'_>, module: &Module) {
    expand_panic_messages(module);
    // The host needs functions as they were: one that it calls may hold a panic of its own.
    let host = module.clone();
    let planned = plans(&host);
    if planned.is_empty() {
        return;
    }
    // It takes a record and the number of a case.
    let reporter = host
        .add_function(&ir::own_name("reporter"), host.void().function(&[host.ptr(), host.int(32)]));
    let (start, unknown) = (reporter.add_block("start"), reporter.add_block("unknown"));
    let switch = Builder::at_end(start).switch(reporter.parameters()[1], unknown);
    Builder::at_end(unknown).ret(None);
    for (case, (call, plan)) in (0..).zip(planned) {
        let block = reporter.add_block("case");
        switch.add_case(host.i32(case), block);
        emit::on_host(call, &plan, block);
    }
    KERNEL.take_off(ir::kernel(&host));
    KERNEL.put_on(reporter);
    passes::keep_only(&host, reporter);

    // The two modules were equal, so the cases come out in the same order.
    for (case, (call, plan)) in (0..).zip(plans(module)) {
        emit::on_device(call, &plan, case);
    }
    run.products.borrow_mut().reporter = Some(host);
}

/// The part of [`capture_panics`] that is worth doing early too, since it leaves `core`'s formatting
/// unused before time is spent on it.
pub(crate) fn expand_panic_messages(module: &Module) {
    panics(module).into_iter().for_each(messages::expand);
}

/// Each panic that the kernel reaches and that can be moved, with how to move it.
fn plans(module: &Module) -> Vec<(Value<'_>, plan::Site<'_>)> {
    panics(module).into_iter().filter_map(|call| Some((call, plan::site(call)?))).collect()
}

fn panics(module: &Module) -> Vec<Value<'_>> {
    let mut calls = Vec::new();
    reachable_from([ir::kernel(module)], |symbol| {
        if !symbol.is_function() {
            return mentioned(symbol);
        }
        // What only a moved call reaches goes with it.
        let (moved, kept): (Vec<_>, Vec<_>) =
            symbol.instructions().into_iter().partition(|&it| is_portable_call(it));
        calls.extend(moved.into_iter().chain(kept.iter().copied().filter(|&it| is_panic(it))));
        symbols_in(kept.into_iter().flat_map(Value::operands))
    });
    calls
}

fn is_panic(instruction: Value<'_>) -> bool {
    instruction.called_function().is_some_and(|callee| ir::is_routine(callee, "panic"))
}

/// Whether `call` can be repeated on the host as it is: a panic helper of the standard library,
/// with numbers and constants for arguments.
pub(super) fn is_portable_call(call: Value<'_>) -> bool {
    let Some(callee) = call.is(Opcode::Call).then(|| call.called_function()).flatten() else {
        return false;
    };
    let is_number =
        |it: Value<'_>| matches!(it.ty().kind(), TypeKind::Int(..=128) | TypeKind::Float(..=64));
    let in_std = |path: String| {
        ["core::", "alloc::", "std::"].iter().any(|it| path.trim_start_matches('<').starts_with(it))
    };
    callee.has("noreturn")
        && !callee.is_declaration()
        && call
            .arguments()
            .into_iter()
            .all(|it| is_number(it) || it.is_constant() && runs_on_host(it))
        && in_std(ir::path_of(callee))
        && runs_on_host(callee)
}

/// Whether all that a constant reaches means the same in the reporter: no variable that the kernel
/// can change, and no question to the device.
fn runs_on_host(constant: Value<'_>) -> bool {
    reachable(constant).into_iter().all(|symbol| match symbol.is_function() {
        // A formatter's own panics are faults by now.
        true => matches!(Builtin::of(symbol), None | Some(Builtin::Opaque | Builtin::Fault)),
        false => symbol.is_read_only(),
    })
}
