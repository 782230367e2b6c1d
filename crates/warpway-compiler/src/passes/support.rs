//! Small changes that several passes make.

use warpway_llvm::{Attribute, Builder, Linkage, Module, Opcode, Place, Type, TypeKind, Value};

use crate::{Result, names};

/// Gives `function` a new body of one block, which is inlined wherever it is called.
pub(crate) fn define(function: Value<'_>) -> Builder<'_> {
    function.delete_body();
    for attribute in
        ["noinline", "optnone", "allockind", "allocsize", "alloc-family", "alloc-variant-zeroed"]
    {
        function.unmark(attribute);
        function.calls().into_iter().for_each(|call| call.unmark(attribute));
    }
    function.mark("alwaysinline");
    function.set_linkage(Linkage::Internal);
    Builder::at_end(function.add_block("start"))
}

/// Calls the function called `name`, declaring it to suit the arguments if there is none.
pub(super) fn call_named<'m>(
    builder: &Builder<'m>,
    name: &str,
    result: Type<'m>,
    arguments: &[Value<'m>],
) -> Value<'m> {
    let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    builder.call(builder.module().declare(name, result.function(&parameters)), arguments)
}

/// Calls a routine of the device runtime.
pub(super) fn call_routine<'m>(
    builder: &Builder<'m>,
    routine: &str,
    result: Type<'m>,
    arguments: &[Value<'m>],
) -> Value<'m> {
    call_named(builder, &format!("{}{routine}", names::RUNTIME), result, arguments)
}

/// The address of a constant that holds `text` and a NUL.
pub(super) fn c_string<'m>(module: &'m Module, text: &str) -> Value<'m> {
    module.add_constant("warpway.text", module.const_bytes(&[text.as_bytes(), &[0]].concat()), 1)
}

/// Adds a last variable that takes over the name and the traits of `old`, and starts as `value`.
/// Once the caller has replaced the uses of `old`, `globaldce` drops that.
pub(crate) fn remake_variable<'m>(
    old: Value<'m>,
    value: Option<Value<'m>>,
    address_space: Option<u32>,
) -> Value<'m> {
    let TypeKind::Pointer(old_space) = old.ty().kind() else { unreachable!("it is an address") };
    let (name, ty) = (old.name(), value.map_or(old.content_type(), Value::ty));
    old.set_name("");
    let new = old.module().add_variable(&name, ty, address_space.unwrap_or(old_space));
    new.set_initializer(value);
    new.set_read_only(old.is_read_only());
    new.set_linkage(old.linkage());
    new.set_align(old.align().max(1));
    old.set_initializer(Some(old.content_type().zero()));
    old.set_linkage(Linkage::Private);
    new
}

/// Adds a call that faults with `message`, in which `{0}` to `{3}` stand for `words`.
pub(super) fn fault<'m>(builder: &Builder<'m>, message: &str, words: &[Value<'m>]) -> Value<'m> {
    let module = builder.module();
    let words = (0..4).map(|index| words.get(index).copied().unwrap_or(module.i64(0)));
    let arguments: Vec<_> = [c_string(module, message)].into_iter().chain(words).collect();
    call_named(builder, names::FAULT, module.void(), &arguments)
}

/// Erases `instruction` and what follows it in its block, which must have no successors.
pub(crate) fn erase_from(instruction: Value<'_>) {
    let doomed: Vec<_> = std::iter::successors(Some(instruction), |last| last.next()).collect();
    doomed.into_iter().for_each(Value::erase);
}

/// Ends the path before `instruction`, and returns a builder for a new end. What followed is left
/// in a block that nothing reaches.
pub(super) fn cut_before(instruction: Value<'_>) -> Builder<'_> {
    if instruction.next().is_some_and(|next| next.is(Opcode::Unreachable)) {
        let builder = Builder::at_end(instruction.block()).located_at(instruction);
        erase_from(instruction);
        return builder;
    }
    let builder = Builder::at_end(instruction.split_before()).located_at(instruction);
    instruction.erase();
    builder
}

/// Applies `scalar` to each lane of the vectors among `operands`, or once if `result` is no vector.
pub(super) fn map_lanes<'m>(
    builder: &Builder<'m>,
    result: Type<'m>,
    operands: &[Value<'m>],
    mut scalar: impl FnMut(&[Value<'m>]) -> Value<'m>,
) -> Value<'m> {
    if result.scalar() == result {
        return scalar(operands);
    }
    let lanes = (0..result.len() as u32).map(|lane| {
        let pick = |&it: &Value<'m>| {
            if it.ty().scalar() == it.ty() { it } else { builder.extract(it, lane) }
        };
        scalar(&operands.iter().map(pick).collect::<Vec<_>>())
    });
    builder.compose(result, lanes)
}

/// Drops what the optimiser has concluded about functions whose bodies are about to do more: read
/// the device's state, or return after a fault. It concludes them anew.
pub(crate) fn forget_inferred_attributes(module: &Module) {
    let mut functions = module.functions();
    functions.retain(|function| !function.is_intrinsic());
    for function in functions {
        let parameters = function.content_type().parameters().len() as u32;
        for holder in function.calls().into_iter().chain([function]) {
            for attribute in
                ["memory", "noreturn", "willreturn", "speculatable", "nosync", "nofree"]
            {
                holder.unmark(attribute);
            }
            for place in (0..parameters).map(Place::Parameter) {
                holder.remove_attribute(place, "initializes");
                holder.remove_attribute(place, "returned");
            }
        }
    }
}

/// Brings the entry block's fixed slots to its start, and returns what follows them.
pub(crate) fn first_after_slots(function: Value<'_>) -> Value<'_> {
    let is_slot = |it: &Value<'_>| it.is(Opcode::Alloca) && it.operand(0).is_constant();
    let instructions = function.entry().instructions();
    let position =
        instructions.iter().position(|it| !is_slot(it)).expect("a block has a terminator");
    let builder = Builder::before(instructions[position]);
    instructions[position..].iter().filter(|it| is_slot(it)).for_each(|&slot| builder.take(slot));
    instructions[position]
}

/// Defines those functions of the LLVM text `text` that `module` calls, to be inlined.
pub(super) fn link_text(module: &mut Module, text: &str) -> Result<()> {
    let is_wanted =
        |it: Value<'_>| it.is_declaration() && text.contains(&format!("@{}(", it.name()));
    if !module.functions().into_iter().any(is_wanted) {
        return Ok(());
    }
    let header = format!("target datalayout = \"{}\"\n", module.layout_text());
    let source = module.context().parse("builtins", (header + text).as_bytes())?;
    let names: Vec<_> = source.definitions().into_iter().map(Value::name).collect();
    for function in source.definitions() {
        function.set_linkage(Linkage::LinkOnce);
        function.mark("alwaysinline");
        function.add_attribute(Place::Function, Attribute::Text("no-builtins", ""));
    }
    module.link(source)?;
    let linked =
        names.iter().filter_map(|name| module.function(name)).filter(|it| !it.is_declaration());
    linked.for_each(|function| function.set_linkage(Linkage::Internal));
    Ok(())
}
