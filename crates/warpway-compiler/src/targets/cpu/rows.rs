//! The loop over a row of items. The code for one item is a function of its own, *each*, so that it
//! can be vectorised; the loop calls the result, *wide*, and *narrow* runs one by one what that leaves.
//!
//! ```text
//! for x in first..end, in steps of lanes:
//!     unless end - x >= lanes and wide(x, arguments..):
//!         narrow(x, min(x + lanes, end), arguments..)
//! ```
//!
//! `lanes` and `wide` are declarations until the processor is known. A *draft* is a copy of *each*
//! without its rare paths, from which [`vectorize`](super::vectorize) makes *wide*.

use warpway_llvm::{
    Attribute, Block, Builder, Linkage, Machine, Module, Opcode, Place, Predicate, Type, Value,
};

use super::entry::builtin;
use super::vectorize::{self, DISTINCT, Position, Reason, Wish};
use crate::analysis::flow::blocks_in_loops;
use crate::analysis::graph::reachable_from;
use crate::ir::{self, Arithmetic, Fact, Mark, define};

/// These mark the two, the second with the number of its row's `lanes`, `wide` and `narrow`.
const EACH: Mark = Mark::new("each");
const DRAFT: Fact<usize> = Fact::new("draft");
/// *each* takes `x` and, for [`add_loops`] to find, the end of the row. Then come its arguments.
const FIXED: u32 = 2;
/// `%item` in builtins.ll.
const ITEM_WORDS: u64 = 7;
const GROUP_OFFSET: i64 = 32;
/// In a kernel whose stretches have more instructions than this, each that has a loop stays a function. Some of LLVM's
/// passes take time with the square of a function's size.
const LARGE: usize = 800;
/// On a draft with merged bounds, which beats *each* even without vectors.
const MERGED: Mark = Mark::new("merged");
/// On a stack slot in which each item leaves a value for the whole group.
pub(super) const RESULT: Mark = Mark::new("result");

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
    let each = module.add_function(&ir::own_name("cpu.each"), module.void().function(&types));
    let (inner, own) = (define(each), each.parameters());
    EACH.put_on(each);
    ir::forbid_library_calls(each);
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
    for (number, each) in module.definitions().into_iter().filter(|&it| EACH.is_on(it)).enumerate()
    {
        let (call, own) = (each.calls()[0], each.parameters());
        // Lanes differ in their position, so each item has a copy of the row's.
        let (builder, item) = (Builder::at_start(each), own[own.len() - 1]);
        let copy = builder.alloca(module.int(64).array(ITEM_WORDS), 8);
        item.replace_uses(copy);
        for offset in (0..ITEM_WORDS).map(|word| 8 * word) {
            let ty = if offset == 0 { module.ptr() } else { module.int(64) };
            let value = builder.load(ty, builder.offset(item, offset), 8);
            builder.store(value, builder.offset(copy, offset), 8);
        }
        let narrow = add_narrow(each, number);
        if wants_vectors {
            add_draft(call, number);
            add_wide_loop(call, narrow, number);
        } else {
            narrow.mark("alwaysinline");
            Builder::before(call).call(narrow, &call.arguments());
        }
        call.erase();
        (0..own.len() as u32)
            .for_each(|index| each.remove_attribute(Place::Parameter(index), "noalias"));
    }
}

fn part_name(row: usize, part: &str) -> String {
    ir::own_name(format_args!("cpu.row{row}.{part}"))
}

/// A function with the parameters of `each`, and what is known of them.
pub(super) fn add_twin<'m>(each: Value<'m>, name: &str, signature: Type<'m>) -> Value<'m> {
    let twin = each.module().add_function(name, signature);
    ir::forbid_library_calls(twin);
    let count = each.parameters().len() as u32;
    (0..count).map(Place::Parameter).for_each(|place| twin.copy_attributes(place, each, place));
    let item = Place::Parameter(count - 1);
    twin.add_attribute(item, Attribute::Flag("noalias"));
    twin.add_attribute(item, Attribute::Number("dereferenceable", 8 * ITEM_WORDS));
    twin
}

fn add_narrow<'m>(each: Value<'m>, number: usize) -> Value<'m> {
    let narrow = add_twin(each, &part_name(number, "narrow"), each.content_type());
    narrow.set_linkage(Linkage::Internal);
    let own = narrow.parameters();
    count_up(narrow.add_block("start"), [own[0], own[1]], |builder, x| {
        builder.call(each, &[&[x], &own[1..]].concat());
        (builder, each.module().i64(1))
    })
    .ret(None);
    narrow
}

/// Ends `head` with a loop of `x` from `first` to `end`, and returns a builder for what follows.
/// `body` returns where it has ended, and the step.
pub(super) fn count_up<'m>(
    head: Block<'m>,
    [first, end]: [Value<'m>; 2],
    body: impl FnOnce(Builder<'m>, Value<'m>) -> (Builder<'m>, Value<'m>),
) -> Builder<'m> {
    let [test, round, done] = ["row", "items", "done"].map(|name| head.function().add_block(name));
    // Counted from 0, a row of a fixed length has a number of rounds that LLVM can see.
    let builder = Builder::at_end(head);
    let length = builder.sub(end, first);
    builder.jump(test);
    let builder = Builder::at_end(test);
    let count = builder.phi(first.ty());
    builder.branch(builder.less(count, length), round, done);
    let builder = Builder::at_end(round);
    let x = builder.add(first, count);
    let (builder, step) = body(builder, x);
    let next = builder.add(count, step);
    count.add_incoming(first.ty().zero(), head);
    count.add_incoming(next, builder.jump(test).block());
    Builder::at_end(done)
}

fn add_draft(call: Value<'_>, number: usize) {
    let (each, caller) = (call.callee(), call.parent());
    let draft = add_twin(each, &part_name(number, "draft"), each.content_type());
    DRAFT.set(draft, &number);
    let builder = Builder::at_end(draft.add_block("start"));
    builder.call(each, &draft.parameters());
    builder.ret(None);
    let arguments = call.arguments();
    for (own, &argument) in draft.parameters().into_iter().zip(&arguments[..arguments.len() - 1]) {
        if argument.is(Opcode::Alloca)
            || caller.parameters().contains(&argument) && DISTINCT.is_on(argument)
        {
            DISTINCT.put_on(own);
        }
    }
}

fn add_wide_loop<'m>(call: Value<'m>, narrow: Value<'m>, number: usize) {
    let (module, arguments, word) = (call.module(), call.arguments(), call.module().int(64));
    let (head, first, end) = (call.split_before(), arguments[0], arguments[1]);
    let after = count_up(head, [first, end], |builder, x| {
        let [try_wide, one_by_one, next] =
            ["side.by.side", "one.by.one", "next"].map(|name| head.function().add_block(name));
        let lanes =
            builder.call(module.declare(&part_name(number, "lanes"), word.function(&[])), &[]);
        let (is_wide, left) = (builder.differ(lanes, word.zero()), builder.sub(end, x));
        let fits = builder.and(is_wide, builder.compare(Predicate::Sle, lanes, left));
        let step = builder.select(is_wide, lanes, left);
        let expect = module.intrinsic("llvm.expect", &[fits.ty()]);
        builder.branch(builder.call(expect, &[fits, module.bool(true)]), try_wide, one_by_one);

        let builder = Builder::at_end(try_wide);
        let signature = module.int(1).function(&narrow.content_type().parameters());
        let wide = module.declare(&part_name(number, "wide"), signature);
        builder.branch(builder.call(wide, &[&[x], &arguments[1..]].concat()), next, one_by_one);

        let builder = Builder::at_end(one_by_one);
        let stop = builder.add(x, builder.select(fits, lanes, left));
        call_with_copies(&builder, narrow, &[&[x, stop], &arguments[2..]].concat());
        builder.jump(next);
        (Builder::at_end(next), step)
    });
    after.jump(call.block());
}

/// Passes a copy in place of each [`RESULT`] slot, which can so stay in a register for vector code.
fn call_with_copies<'m>(builder: &Builder<'m>, narrow: Value<'m>, arguments: &[Value<'m>]) {
    let transfer = |from: Value<'m>, to| {
        builder.store(builder.load(from.allocated_type(), from, from.align()), to, from.align());
    };
    let stand_in = |&slot: &Value<'m>| {
        if !slot.is(Opcode::Alloca) || !RESULT.is_on(slot) {
            return slot;
        }
        let copy = Builder::before(slot).alloca(slot.allocated_type(), slot.align());
        transfer(slot, copy);
        copy
    };
    let passed: Vec<_> = arguments.iter().map(stand_in).collect();
    builder.call(narrow, &passed);
    let copies = passed.into_iter().zip(arguments).filter(|(copy, slot)| copy != *slot);
    copies.for_each(|(copy, &slot)| transfer(copy, slot));
}

/// Does what all processors share of the work on the drafts.
/// `width` is the usual number of items in a row of a group.
pub(super) fn simplify_drafts(
    module: &mut Module,
    machine: &Machine,
    width: u64,
) -> crate::Result<()> {
    let is_draft = |function: Value<'_>| DRAFT.of(function).is_some();
    if module.definitions().into_iter().any(is_draft) {
        module.run_passes("always-inline,globaldce", None)?;
        module.run_passes_on(is_draft, TIDY, Some(machine))?;
        let drafts = module.definitions().into_iter().filter(|&it| is_draft(it));
        drafts.for_each(vectorize::cut_rare_paths);
        let passes = format!("{SIMPLIFY},{}", vectorize::CANONICAL);
        module.run_passes_on(is_draft, &passes, Some(machine))?;
        for draft in module.definitions().into_iter().filter(|&it| is_draft(it)) {
            let item = draft.parameters().pop().expect("it ends in the item");
            let at = Position { group: (item, GROUP_OFFSET), width: width as i64 };
            if vectorize::merge_bounds(draft, at) {
                MERGED.put_on(draft);
            }
        }
        let again = format!("{TIDY},{}", vectorize::CANONICAL);
        module.run_passes_on(|it| MERGED.is_on(it), &again, Some(machine))?;
    }
    Ok(())
}

/// Defines every `lanes` and `wide`, without vectors if there is no wish, and drops the drafts.
pub(super) fn define_wide(module: &Module, wish: Option<Wish>) {
    let drafts =
        Vec::from_iter(module.definitions().into_iter().filter(|&it| DRAFT.of(it).is_some()));
    let is_large =
        drafts.len() > 1 && drafts.iter().map(|it| it.instructions().len()).sum::<usize>() > LARGE;
    let mut outcomes = Vec::new();
    for draft in module.definitions() {
        let Some(number) = DRAFT.of(draft) else { continue };
        let part = |part| module.function(&part_name(number, part));
        if let Some((wide, count)) = part("wide").zip(part("lanes")) {
            let stands_alone = is_large && !blocks_in_loops(draft).is_empty();
            let inlining = |is_inlined: bool| {
                if is_inlined && !stands_alone { "alwaysinline" } else { "noinline" }
            };
            let one_lane = || MERGED.is_on(draft) && vectorize::adopt_as_one_lane(draft, wide);
            let lanes = wish.and_then(|wish| {
                let outcome = vectorize::vectorize(draft, wide, wish);
                outcomes.push(outcome);
                outcome.ok().or_else(|| one_lane().then_some(1))
            });
            if lanes.is_none() {
                define(wide).ret(Some(module.bool(false)));
            }
            wide.mark(if lanes.is_some() { inlining(true) } else { "alwaysinline" });
            // Beside vector code, the scalar code is rare, and would only take registers and time.
            if let Some(narrow) = part("narrow") {
                narrow.mark(inlining(lanes.is_none()));
                if lanes.is_some() {
                    // This keeps its loop from being unrolled, unswitched or vectorised.
                    narrow.mark("optsize");
                }
            }
            define(count).ret(Some(module.i64(lanes.unwrap_or(0).into())));
        }
        draft.delete_body();
    }
    vectorize::define_all_lanes(module);
    note_outcomes(module, &outcomes);
}

/// Leaves a line for the explorer, on what has become of the kernel, or of each of its stretches.
pub(super) fn note_outcomes(module: &Module, outcomes: &[Result<u32, Reason>]) {
    let describe = |outcome: Result<u32, Reason>| {
        let count = outcomes.iter().filter(|&&it| it == outcome).count();
        let part = if count < outcomes.len() {
            format!(" in {count} of {} stretches", outcomes.len())
        } else {
            String::new()
        };
        match outcome {
            Ok(lanes) => format!("{lanes} items side by side{part}"),
            Err(why) => format!("one item at a time{part}, because {why}"),
        }
    };
    let kinds = Vec::from_iter(
        reachable_from(outcomes.iter().copied(), |_| None).into_iter().map(describe),
    );
    if !kinds.is_empty() {
        module.add_flag(&format!("warpway vectors: {}", kinds.join("; ")), 1);
    }
}
