//! Replaces each function's address with a number, and each call through a pointer with a switch
//! over the functions of that type whose address is taken.
//!
//! SPIR-V and Metal have no function pointers. Elsewhere it makes the call graph exact, so that
//! later passes can change signatures, and it drops the methods in a vtable that nothing can call.
//!
//! ```text
//! before:  %y = call i64 %pointer(i64 %x)
//! after:   %y = call i64 @warpway.dispatch(i64 %x, ptr %pointer)
//!        warpway.dispatch:
//!          switch i64 %number, label %invalid [ i64 4096, label %double  i64 4112, label %square ]
//! ```

use std::collections::HashMap;

use warpway_llvm::{Builder, Linkage, Module, Opcode, Place, Type, Value, ValueKind};

use crate::analysis::graph::{reachable_from, symbols_in};
use crate::ir;
use crate::ir::{end_in_fault, redirect_call};

/// Numbers look like aligned addresses, for code that keeps flags in the low bits.
const FIRST: u64 = 4096;
const STEP: u64 = 16;

pub(crate) fn dispatch_indirect_calls(module: &Module) {
    let mut indirect = module.instructions();
    indirect.retain(|&it| it.is(Opcode::Call) && is_indirect(it));
    let mut targets = module.functions();
    targets.retain(|&function| is_address_taken(function));

    if !targets.is_empty() {
        module.forget_inlining();
    }

    let mut dispatchers = HashMap::new();
    for call in indirect {
        let signature = call.call_signature();
        // Validation refuses a call that passes variable arguments through a pointer.
        if !signature.is_variadic() {
            let dispatcher = *dispatchers
                .entry(signature)
                .or_insert_with(|| dispatcher(signature, &targets, module));
            let arguments = [call.arguments(), vec![call.callee()]].concat();
            call.replace_with(Builder::before(call).call(dispatcher, &arguments));
        }
    }
    for (number, function) in (FIRST..).step_by(STEP as usize).zip(targets) {
        let calls = function.calls();
        function.replace_uses(function.ty().constant(number));
        for call in calls {
            redirect_call(call, function);
        }
    }
}

/// A call by name counts too if its type is not the function's.
fn is_indirect(call: Value<'_>) -> bool {
    let callee = call.callee();
    match callee.kind() {
        ValueKind::Assembly => false,
        ValueKind::Function => {
            !callee.is_declaration() && callee.content_type() != call.call_signature()
        }
        _ => true,
    }
}

pub(crate) fn is_address_taken(function: Value<'_>) -> bool {
    let through_constants = |it: Value<'_>| it.is_constant() && !it.is_symbol();
    let users = reachable_from(function.users(), |user| {
        if through_constants(user) { user.users() } else { Vec::new() }
    });
    users.into_iter().any(|user| match user.kind() {
        ValueKind::Instruction if user.is_call() && !is_indirect(user) => {
            symbols_in(user.arguments()).contains(&function)
        }
        ValueKind::Instruction => true,
        _ => user.is_symbol() && !user.name().starts_with("llvm."),
    })
}

fn dispatcher<'m>(signature: Type<'m>, targets: &[Value<'m>], module: &'m Module) -> Value<'m> {
    let parameters = [signature.parameters(), vec![module.ptr()]].concat();
    let dispatcher =
        module.add_function(&ir::own_name("dispatch"), signature.result().function(&parameters));
    dispatcher.set_linkage(Linkage::Internal);
    let mut arguments = dispatcher.parameters();
    let pointer = arguments.pop().expect("the pointer comes last");

    let (start, invalid) =
        (Builder::at_end(dispatcher.add_block("start")), dispatcher.add_block("invalid"));
    let switch = start.switch(start.cast(Opcode::PtrToInt, pointer, module.int(64)), invalid);
    let builder = Builder::at_end(invalid);
    let message =
        "called a function pointer that is invalid, or that has another type than the call";
    end_in_fault(&builder, message, &[]);
    for (number, &target) in (FIRST..).step_by(STEP as usize).zip(targets) {
        if target.content_type() == signature {
            let block = dispatcher.add_block("case");
            switch.add_case(module.i64(number), block);
            let builder = Builder::at_end(block);
            let call = builder.call(target, &arguments);
            for place in (0..arguments.len() as u32).map(Place::Parameter) {
                call.copy_attributes(place, target, place);
            }
            builder.ret((!call.ty().is_void()).then_some(call));
        }
    }
    dispatcher
}
