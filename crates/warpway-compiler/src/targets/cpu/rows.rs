//! The loop over a row of items. The code for one item is a function of its own, *each*, so that it
//! can be vectorised; the loop calls the result, *wide*, and runs one by one what that leaves.
//!
//! ```text
//! while x < end:
//!     if end - x >= lanes and wide(x, arguments..):  x += lanes
//!     else:                                          each(x++, arguments..), up to `lanes` times
//! ```
//!
//! `lanes` and `wide` are declarations until the processor is known. A *draft* is a copy of *each*
//! without its rare paths, from which [`vectorize`](super::vectorize) makes *wide*.

use warpway_llvm::{Attribute, Builder, Machine, Module, Opcode, Place, Predicate, Value};

use super::entry::builtin;
use super::vectorize::{self, DISTINCT, Wish};
use crate::Result;
use crate::passes::define;

/// The attributes that mark the two, the second with the start of the names of `lanes` and `wide`.
const EACH: &str = "warpway-each";
const DRAFT: &str = "warpway-draft";
/// *each* takes `x` and, for [`add_loops`] to find, the end of the row. Then come its arguments.
const FIXED: u32 = 2;
/// `%item` in builtins.ll.
const ITEM_WORDS: u64 = 7;

const TIDY: &str = "sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg";
/// The part of `O3` that simplifies, without the passes that copy branches.
const SIMPLIFY: &str = "simplifycfg,sroa,early-cse<memssa>,correlated-propagation,\
    instcombine<no-verify-fixpoint>,loop-mssa(loop-rotate,licm,simple-loop-unswitch),simplifycfg,\
    instcombine<no-verify-fixpoint>,loop(indvars,loop-deletion,loop-unroll-full),sroa,gvn,sccp,\
    instcombine<no-verify-fixpoint>,dse,loop-mssa(licm),adce,simplifycfg";

/// Has `body` run for each `x` from `first` to `end` of the current row, as that item. It builds
/// into *each*, which is returned, and gets `x` and its own names for `arguments`.
pub(super) fn for_each<'m>(
    builder: &Builder<'m>,
    [first, end]: [Value<'m>; 2],
    arguments: &[Value<'m>],
    body: impl FnOnce(&Builder<'m>, Value<'m>, &[Value<'m>]),
) -> Value<'m> {
    let (module, arguments) = (builder.module(), [&[first, end], arguments].concat());
    let types: Vec<_> = arguments.iter().map(|it| it.ty()).collect();
    let each = module.add_function("warpway.cpu.each", module.void().function(&types));
    let (inner, own) = (define(each), each.parameters());
    each.add_attribute(Place::Function, Attribute::Text(EACH, ""));
    each.add_attribute(Place::Function, Attribute::Text("no-builtins", ""));
    inner.call(builtin(module, "enter"), &own[..1]);
    body(&inner, own[0], &own[FIXED as usize..]);
    inner.ret(None);
    builder.call(each, &arguments);
    each
}

/// Says that argument `index` of *each* is what that parameter of `kernel` is.
pub(super) fn promise_as(each: Value<'_>, index: u32, kernel: Value<'_>) {
    let (own, theirs) = (Place::Parameter(FIXED + index), Place::Parameter(index));
    if kernel.byval_type(theirs).is_none() {
        each.copy_attributes(own, kernel, theirs);
        each.remove_attribute(own, "sret");
    }
}

/// Replaces the call of every *each*, which now ends in the item, by the loop.
pub(super) fn add_loops(module: &Module, wants_vectors: bool) {
    for (number, each) in module.definitions().into_iter().filter(|it| it.has(EACH)).enumerate() {
        let (call, own) = (each.calls()[0], each.parameters());
        // Lanes differ in their position, so each item has a copy of the row's.
        let (builder, item) = (Builder::at_start(each), own[own.len() - 1]);
        let copy = builder.alloca(module.int(64).array(ITEM_WORDS), 8);
        item.replace_uses(copy);
        for offset in (0..ITEM_WORDS).map(|word| 8 * word) {
            let ty = if offset == 0 { module.ptr() } else { module.int(64) };
            builder.store(
                builder.load(ty, builder.offset(item, offset), 8),
                builder.offset(copy, offset),
                8,
            );
        }
        let name = format!("warpway.cpu.row{number}");
        if wants_vectors {
            add_draft(call, &name);
            each.set_name(&format!("{name}.each"));
            each.unmark("alwaysinline");
        }
        (0..own.len() as u32)
            .for_each(|index| each.remove_attribute(Place::Parameter(index), "noalias"));
        add_loop(call, wants_vectors.then_some(&name));
    }
}

fn add_draft(call: Value<'_>, name: &str) {
    let (module, each, caller) = (call.module(), call.callee(), call.parent());
    let draft = module.add_function(&format!("{name}.draft"), each.content_type());
    draft.add_attribute(Place::Function, Attribute::Text(DRAFT, name));
    draft.add_attribute(Place::Function, Attribute::Text("no-builtins", ""));
    let builder = Builder::at_end(draft.add_block("start"));
    builder.call(each, &draft.parameters()).mark("alwaysinline");
    builder.ret(None);
    let arguments = call.arguments();
    for (index, &argument) in arguments.iter().enumerate() {
        let (place, is_item) = (Place::Parameter(index as u32), index + 1 == arguments.len());
        draft.copy_attributes(place, each, place);
        let passed = caller.parameters().iter().position(|&it| it == argument);
        let is_alone =
            passed.is_some_and(|at| caller.has_attribute(Place::Parameter(at as u32), DISTINCT));
        if is_item {
            draft.add_attribute(place, Attribute::Flag("noalias"));
            draft.add_attribute(place, Attribute::Number("dereferenceable", 8 * ITEM_WORDS));
        } else if is_alone || argument.is(Opcode::Alloca) {
            draft.add_attribute(place, Attribute::Text(DISTINCT, ""));
        }
    }
}

fn add_loop<'m>(call: Value<'m>, name: Option<&String>) {
    let (module, each, arguments) = (call.module(), call.callee(), call.arguments());
    let (head, done, word) = (call.split_before(), call.block(), module.int(64));
    let [test, narrow, item] = ["row", "one.by.one", "item"].map(|name| done.insert_before(name));
    // Counted from 0, a row of a fixed length has a number of rounds that LLVM can see.
    let builder = Builder::at_end(head);
    let end = builder.binary(Opcode::Sub, arguments[1], arguments[0]);
    let at = |builder: &Builder<'m>, x| {
        [&[builder.binary(Opcode::Add, arguments[0], x)], &arguments[1..]].concat()
    };
    builder.jump(test);

    let builder = Builder::at_end(test);
    let x = builder.phi(word);
    x.add_incoming(word.zero(), head);
    let has_more = builder.compare(Predicate::Slt, x, end);
    let stop = match name {
        None => (builder.branch(has_more, narrow, done), end).1,
        Some(name) => {
            let [measure, try_wide] =
                ["measure", "side.by.side"].map(|name| narrow.insert_before(name));
            builder.branch(has_more, measure, done);
            let builder = Builder::at_end(measure);
            let lanes =
                builder.call(module.declare(&format!("{name}.lanes"), word.function(&[])), &[]);
            let next = builder.binary(Opcode::Add, x, lanes);
            let is_wide = builder.compare(Predicate::Ne, lanes, word.zero());
            let fits =
                builder.binary(Opcode::And, is_wide, builder.compare(Predicate::Sle, next, end));
            let stop = builder.select(fits, next, end);
            let expect = module.intrinsic("llvm.expect", &[fits.ty()]);
            builder.branch(builder.call(expect, &[fits, module.bool(true)]), try_wide, narrow);
            let builder = Builder::at_end(try_wide);
            let signature = module.int(1).function(&each.content_type().parameters());
            let worked =
                builder.call(module.declare(&format!("{name}.wide"), signature), &at(&builder, x));
            builder.branch(worked, test, narrow);
            x.add_incoming(next, try_wide);
            stop
        }
    };
    Builder::at_end(narrow).jump(item);
    let builder = Builder::at_end(item);
    let one = builder.phi(word);
    builder.call(each, &at(&builder, one));
    let next = builder.binary(Opcode::Add, one, word.constant(1));
    builder.branch(
        builder.compare(Predicate::Slt, next, stop),
        item,
        if name.is_some() { test } else { done },
    );
    one.add_incoming(x, narrow);
    one.add_incoming(next, item);
    if name.is_some() {
        x.add_incoming(stop, item);
    }
    call.erase();
}

/// Does what all processors share of the work on the drafts.
pub(super) fn simplify_drafts(module: &mut Module, machine: &Machine) -> Result<()> {
    let is_draft = |function: Value<'_>| function.has(DRAFT);
    if module.definitions().into_iter().any(is_draft) {
        module.run_passes("always-inline,globaldce", None)?;
        module.run_passes_on(is_draft, TIDY, Some(machine))?;
        module
            .definitions()
            .into_iter()
            .filter(|&it| is_draft(it))
            .for_each(vectorize::cut_rare_paths);
        module.run_passes_on(
            is_draft,
            &format!("{SIMPLIFY},{}", vectorize::CANONICAL),
            Some(machine),
        )?;
    }
    Ok(())
}

/// Defines every `lanes` and `wide`, without vectors if there is no wish, and drops the drafts.
pub(super) fn define_wide(module: &Module, wish: Option<Wish>) {
    for draft in module.definitions() {
        let Some(name) = draft.text_attribute(DRAFT) else { continue };
        let part = |part| module.function(&format!("{name}.{part}"));
        if let Some((wide, count)) = part("wide").zip(part("lanes")) {
            let lanes = wish.and_then(|wish| vectorize::vectorize(draft, wide, wish));
            if lanes.is_none() {
                define(wide).ret(Some(module.bool(false)));
            }
            wide.mark("alwaysinline");
            // Beside vector code, the scalar code is rare, and would only take registers and time.
            if let Some(each) = part("each") {
                each.mark(if lanes.is_some() { "noinline" } else { "alwaysinline" });
            }
            define(count).ret(Some(module.i64(lanes.unwrap_or(0).into())));
        }
        draft.delete_body();
    }
}
