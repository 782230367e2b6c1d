//! Runs neighbouring items side by side, one in each lane of the vector registers.
//!
//! LLVM's own vectoriser gives up on a loop over items that holds another loop, a check or a call.
//! This one works on the function of a single item, as ISPC does: a value that is the same for all
//! lanes, or that counts up with them, stays one scalar ([`shapes`]), and branches on other values
//! become masks ([`divergence`] and [`control`]).
//!
//! What is rare is not vectorised at all. If a lane is about to fault, or a guess about the lanes
//! turns out wrong, the wide function *gives up*, and its caller runs the same items one by one from
//! their start. So a fault is met by scalar code, in the host's order. [`restart`] says where
//! giving up is harmless.
//!
//! ```text
//! before:  define void @item(ptr %xs, i64 %n, i64 %x)      after:  define i1 @wide(ptr %xs, i64 %n, i64 %x)
//!            %fits = icmp ult i64 %x, %n                             ; gives up unless %x + 7 < %n
//!            br i1 %fits, label %read, label %fault                  %v = load <8 x float>, ptr %at
//!          read:                                                     ...
//!            %v = load float, ptr %at                                ret i1 true
//! ```

mod agreed_rounds;
mod control;
mod cost;
mod divergence;
mod graph;
mod grouped;
mod guesses;
mod interleave;
mod masks;
mod memory;
mod merge_bounds;
mod restart;
mod rounds;
mod shapes;
mod widen;

use warpway_llvm::{Linkage, Module, Value};

use crate::ir::OptionalPath;
pub(super) use agreed_rounds::define_all_lanes;
use graph::Graph;
use guesses::Daring;
pub(super) use masks::widen_masks;
pub(super) use memory::is_packed;
pub(super) use merge_bounds::{Position, merge_bounds};
pub(super) use restart::{DISTINCT, adopt_as_one_lane, cut_rare_paths};
use shapes::Plan;

/// What leaves a function with only the instructions and the forms of loops that are handled here.
/// It must follow `simplifycfg`, which leaves one return.
pub(super) const CANONICAL: &str =
    "scalarizer<load-store>,instcombine<no-verify-fixpoint>,adce,lower-switch,loop-simplify,lcssa";

/// What to vectorise for.
#[derive(Clone, Copy)]
pub(super) struct Wish {
    /// The bits of a vector register.
    pub(super) register: u64,
    /// The items of a row, if it is a row of a cooperative kernel's group and so may be short.
    pub(super) row: Option<u64>,
    /// Vectorise also where that seems slower, for the tests.
    pub(super) is_forced: bool,
}

/// Why a kernel stays scalar, as the explorer says it.
pub(super) type Reason = &'static str;

/// Gives `wide` a body that does the work of `draft` for several items, and returns how many, unless
/// that cannot be done or would not pay. Only the first parameter differs between the items.
pub(super) fn vectorize<'m>(draft: Value<'m>, wide: Value<'m>, wish: Wish) -> Result<u32, Reason> {
    let module: &Module = draft.module();
    interleave::cut_accesses(draft);
    let plan_with = |daring| {
        let interleaved = interleave::interleaved(draft);
        let graph =
            Graph::of(draft).ok_or("it has a loop with several entries, or never returns")?;
        Plan::of(graph, draft.parameters()[0], interleaved, wish.row, daring)
            .ok_or("an item may fault after another has changed what it read")
    };
    let mut usual = plan_with(Daring::Usual)?;
    if agreed_rounds::split_loops(&usual) {
        OptionalPath::AgreedRounds.note(module);
        usual = plan_with(Daring::Usual)?;
    }
    let lanes = cost::lanes(&usual, wish)?;

    // Where guesses may often fail, a version with fewer of them takes over.
    let pays = |plan: &Plan<'m>| cost::lanes(plan, wish).is_ok();
    let other = |daring| plan_with(daring).ok().filter(pays);
    let bolder = usual.has_unknown_stride().then(|| other(Daring::Bold)).flatten();
    let (first, second) =
        match bolder.filter(|bold| cost::count_scattered(bold) < cost::count_scattered(&usual)) {
            Some(bold) => (bold, Some(usual)),
            None if usual.guesses_about_borders() => (usual, other(Daring::Careful)),
            None => (usual, None),
        };
    let fallback = second.map(|plan| {
        let function =
            super::rows::add_twin(draft, &format!("{}.masked", wide.name()), wide.content_type());
        control::emit(&plan, widen::Widener::new(module, &plan, function, lanes, None));
        function.set_linkage(Linkage::Internal);
        function.mark("noinline");
        OptionalPath::SecondVersion.note(module);
        function
    });
    control::emit(&first, widen::Widener::new(module, &first, wide, lanes, fallback));
    wide.set_linkage(Linkage::Internal);
    OptionalPath::VectorCode.note(module);
    Ok(lanes)
}
