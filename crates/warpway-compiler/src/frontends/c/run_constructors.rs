//! Has the device run the constructors that the optimiser could not, in a launch of their own. The
//! launcher makes that launch first, with one item. Should anyone leave it out, the kernel faults.
//!
//! ```text
//! before:  @llvm.global_ctors = [{ i32 65535, ptr @init, ptr null }]
//! after:   define void @kernel() {
//!            ; if the state's word CONSTRUCT is set: call @init, set @warpway.constructed, return
//!            ; if @warpway.constructed is not set: fault
//! ```

use warpway_device::abi::slot;
use warpway_llvm::{Builder, Linkage, Module, Value};

use crate::analysis::graph::{callees, reachable_from};
use crate::ir::{self, Arithmetic, Builtin, end_in_fault, first_after_slots};
use crate::passes::refuse_as;
use crate::{Code, Result};

/// The function that calls all constructors.
const CONSTRUCT: &str = "construct";

pub(crate) fn run_constructors(module: &Module) {
    let Some(list) = module.variable("llvm.global_ctors") else { return };
    let entries = (0..).map_while(|index| list.initializer()?.member(index));
    let mut constructors: Vec<_> =
        entries.filter_map(|entry| Some((entry.member(0)?.as_u64(), entry.member(1)?))).collect();
    constructors.retain(|(_, function)| !function.is_zero());
    constructors.sort_by_key(|&(priority, _)| priority);
    let plain = module.void().function(&[]);
    let is_plain = |function: Value<'_>| function.is_function() && function.content_type() == plain;
    // One that wants the host's arguments is left for validation to refuse.
    if !constructors.iter().all(|&(_, function)| is_plain(function)) {
        return;
    }
    list.set_name("");
    list.set_linkage(Linkage::Private);
    if constructors.is_empty() {
        return;
    }
    let construct = module.add_function(&ir::own_name(CONSTRUCT), plain);
    construct.set_linkage(Linkage::Internal);
    construct.mark("noinline");
    let builder = Builder::at_end(construct.add_block("start"));
    constructors.into_iter().for_each(|(_, function)| _ = builder.call(function, &[]));
    builder.ret(None);

    let (kernel, word) = (ir::kernel(module), module.int(32));
    // What the optimiser has concluded about the kernel no longer holds.
    ["memory", "willreturn", "nosync", "nofree", "noreturn"]
        .into_iter()
        .for_each(|it| kernel.unmark(it));
    let done = module.add_variable(&ir::own_name("constructed"), word, 0);
    done.set_initializer(Some(word.zero()));
    done.set_linkage(Linkage::Internal);
    done.set_align(4);
    let body = first_after_slots(kernel);
    let builder = Builder::at_end(body.split_before());
    let [first, later, early] =
        ["first", "later", "early"].map(|it| body.block().insert_before(it));
    let asked = Builtin::StateWord.call(&builder, &[module.i32(slot::CONSTRUCT)]);
    builder.branch(builder.differ(asked, module.i64(0)), first, later);

    let builder = Builder::at_end(first);
    builder.call(construct, &[]);
    builder.store(module.i32(1), done, 4);
    builder.ret(None);

    let builder = Builder::at_end(later);
    let is_done = builder.differ(builder.load(word, done, 4), word.zero());
    builder.branch(is_done, body.block(), early);

    let builder = Builder::at_end(early);
    end_in_fault(&builder, "the kernel's constructors have not run to their end", &[]);
}

/// Refuses constructors that allocate. The module has its runtime, and no indirect calls.
pub(crate) fn check_constructors(module: &Module) -> Result<()> {
    let Some(construct) = ir::own_function(module, CONSTRUCT) else { return Ok(()) };
    let (early, asks) =
        (reachable_from([construct], callees), ir::reads_of_slot(module, slot::HEAP));
    refuse_as(Code::Unsupported, module, |it| {
        (asks.contains(&it) && early.contains(&it.parent())).then(|| {
            let message = "a constructor or the first value of a `static` may allocate, but the heap lasts for only one launch";
            (message.into(), "keep its data in a static array or a `std::string_view`".into())
        })
    })
}
