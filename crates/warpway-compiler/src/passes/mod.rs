//! Changes to a module that any target may need. None knows a language, a host or a target.
//!
//! Each folder lists its passes in a table. Their tests are the IR files in `tests/passes`.

mod apply_kernel_options;
pub(crate) mod barriers;
mod bound_positions;
mod call_runtime;
mod check_plain_function;
mod declare_builtins;
mod dispatch_indirect_calls;
pub(crate) mod faults;
mod internalize;
pub(crate) mod legalize;
mod limit_inlining;
mod make_shortcut;
pub(crate) mod memory;
mod merge_search_loops;
mod order_phis;
mod pass;
mod refuse;
mod resolve_aliases;
mod run;
mod step_to_bound;
mod thread_parameter;
mod unroll_array_loops;

pub(crate) use declare_builtins::declare_ending;
pub(crate) use internalize::keep_only;
pub use pass::Pass;
pub(crate) use pass::{Step, table};
pub(crate) use refuse::{EXPLANATION, Finding, Problem, explain, refuse_as};
pub(crate) use refuse::{diagnose, find, verdict};
pub(crate) use resolve_aliases::resolve_aliases as use_targets_of_aliases;
pub use run::Run;
pub(crate) use run::Services;
pub(crate) use thread_parameter::{append_parameter, replace_in_functions, thread_parameter};
pub(crate) use unroll_array_loops::unroll_fully;

table! {
    apply_kernel_options,
    bound_positions,
    call_runtime,
    check_plain_function,
    declare_builtins,
    /// The builtins that LLVM has instructions for, and that stable Rust cannot spell.
    define_portable_builtins = |module: &mut warpway_llvm::Module| {
        Ok::<_, crate::Error>(crate::ir::link_text(module, include_str!("portable_builtins.ll"))?)
    },
    dispatch_indirect_calls,
    internalize,
    limit_inlining,
    link_runtime = |run: &Run<'_>, module: &mut warpway_llvm::Module| run.services.link_runtime(module).map(drop),
    make_shortcut,
    make_narrow_shortcut = make_shortcut::make_narrow_shortcut,
    merge_search_loops,
    order_phis,
    /// Linking calls the function itself, since a module need not be valid at that point.
    #[cfg_attr(not(test), expect(dead_code))]
    resolve_aliases,
    step_to_bound,
    unroll_array_loops,

    drop_unused = "globaldce",
    drop_unreachable = "function(unreachableblockelim),globaldce",
    drop_dead_code = "function(early-cse,adce),globaldce",
    drop_settled_branches = "function(simplifycfg,adce),globaldce",
    inline_marked = "always-inline,globaldce",
    /// Unoptimised Rust is mostly tiny functions. This melts them together in a third of the time that
    /// `simplify` would take over each. An iterator's branches must stay branches, to be threaded.
    flatten = "cgscc(inline,function(sroa,early-cse,simplifycfg<no-speculate-blocks>)),globaldce,\
        function(instcombine<no-verify-fixpoint>,jump-threading,simplifycfg<no-speculate-blocks>)",
    /// Inlines and simplifies, but leaves unrolling and vectorising to the targets.
    simplify = "thinlto-pre-link<O2>",
}
