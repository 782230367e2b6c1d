//! Collects the code of a whole Rust program that may write the statics which look like caches of
//! feature detection. Kernels hold only their own writers, and the host may have others.
//!
//! A function that names such a static and does more than read it is a *writer*. One that detects
//! features itself is taken as it is, with any arguments. Any other is a helper, such as a setter,
//! and its callers stand in for it. So a setter that nobody calls does no harm.

use std::collections::HashSet;

use warpway_llvm::{Context, Linkage, Module, Opcode, Value, ValueKind};

use crate::analysis::addresses::is_only_read;
use crate::analysis::graph::{mentioned, reachable_from};
use crate::frontends::libraries::{Libraries, absorb_with_unwinding, make_optional};
use crate::{Result, ir};

/// How many helpers may lie between a static and the detection that fills it.
const MOST_HELPERS: usize = 3;

/// The name of the constant that keeps a writer from being dropped. Without a number, how all those start.
pub(super) fn holder(number: impl std::fmt::Display) -> String {
    ir::own_name(format_args!("writer.{number}"))
}

/// The names of the statics that `kernels` may fill from feature detection.
pub(crate) fn possible_caches(kernels: &Module) -> Vec<String> {
    let mut statics = kernels.variables();
    statics.retain(|&it| is_mutable(it) && !it.is_declaration() && has_rust_name(it));
    let detecting = if statics.is_empty() { HashSet::new() } else { detecting(kernels) };
    let is_filled = |&variable: &Value<'_>| {
        let mut writers = naming(variable);
        writers.retain(|&it| it.is_function() && !is_only_read(variable, it));
        let patches_itself = mentioned(variable).iter().any(|it| writers.contains(it));
        for _ in 0..MOST_HELPERS {
            let above = writers.iter().flat_map(|&it| naming(it).into_iter().chain([it]));
            writers = reachable_from(above, |_| None);
        }
        patches_itself || writers.iter().any(|it| detecting.contains(it))
    };
    statics.into_iter().filter(is_filled).map(Value::name).collect()
}

/// A module with every writer of `statics`, each held by a constant. `crates` has all of the program
/// but `std`, whose own statics no other crate can write.
///
/// A writer may be `main`, which reaches the whole program. So of what the writers call, only
/// helpers and what `kernels` has too keep their bodies. That is all that filling a cache needs.
pub(crate) fn collect(
    context: &Context,
    crates: &Libraries,
    kernels: &Module,
    statics: &[String],
) -> Result<Module> {
    let shared: HashSet<_> = kernels.functions().into_iter().map(ir::path_of).collect();
    let (mut module, mut held, mut helpers) = (context.module("writers"), Vec::new(), Vec::new());
    let mut wanted = statics.to_vec();
    for depth in 0..=MOST_HELPERS {
        let first = held.len();
        for source in crates.load_all_naming(context, &wanted)? {
            let source = hold_users(source, &wanted, &mut held)?;
            absorb_with_unwinding(&mut module, source)?;
        }
        let is_needed = |symbol: Value<'_>| {
            !symbol.is_function()
                || !has_rust_name(symbol)
                || held.contains(&symbol.name())
                || shared.contains(&ir::path_of(symbol))
        };
        let prune = |module: &mut Module| {
            for function in module.definitions().into_iter().filter(|&it| !is_needed(it)) {
                function.delete_body();
                function.set_linkage(Linkage::External);
            }
            Ok(module.run_passes("globaldce", None)?)
        };
        prune(&mut module)?;
        crates.resolve_with(&mut module, is_needed, |module, source| {
            share_functions(&source);
            absorb_with_unwinding(module, source).and_then(|()| prune(module))
        })?;

        wanted.clear();
        let variables: Vec<_> = statics.iter().filter_map(|name| module.variable(name)).collect();
        let detecting = detecting(&module);
        for (number, name) in held.iter().enumerate().skip(first) {
            let holder = module.variable(&holder(number)).expect("it is external");
            let user = holder.initializer().expect("it holds a symbol");
            if !user.is_function() || user.is_declaration() {
                continue;
            }
            let is_first_target = variables.iter().any(|&it| mentioned(it).contains(&user));
            if depth == 0 && variables.iter().all(|&it| is_only_read(it, user)) {
                holder.set_linkage(Linkage::Private);
            } else if depth < MOST_HELPERS
                && has_rust_name(user)
                && !detecting.contains(&user)
                && !is_first_target
            {
                helpers.push(holder.name());
                wanted.push(name.clone());
            }
        }
        if wanted.is_empty() {
            break;
        }
    }
    let helpers = helpers.iter().filter_map(|name| module.variable(name));
    helpers.for_each(|holder| holder.set_linkage(Linkage::Private));
    module.run_passes("globaldce", None)?;
    // What no kernel calls is not to be taken from `std` either.
    for function in module.functions().into_iter().filter(|it| it.is_declaration()) {
        if has_rust_name(function) && !shared.contains(&ir::path_of(function)) {
            function.set_name("");
        }
    }
    Ok(module)
}

/// All of `source`, in which whatever names one of `symbols` gets a holder and a place in `held`.
fn hold_users(source: Module, symbols: &[String], held: &mut Vec<String>) -> Result<Module> {
    // Only linking reads the bodies, and only those that it may not leave out.
    for symbol in source.symbols().into_iter().filter(|it| !it.is_declaration()) {
        if has_rust_name(symbol) {
            symbol.set_linkage(Linkage::External);
        }
    }
    let mut whole = source.context().module("whole");
    whole.link(source)?;
    whole.strip_debug_info();
    let named = whole.symbols().into_iter().filter(|it| symbols.contains(&it.name()));
    for user in reachable_from(named.flat_map(naming), |_| None) {
        // LLVM's own lists only keep a symbol alive, and on Windows each static has a pointer for DLLs to import it by.
        if user.linkage() != Linkage::Appending && !user.name().starts_with("\u{1}__imp_") {
            whole.add_constant(&holder(held.len()), user, 8);
            held.push(user.name());
        }
    }
    make_optional(&whole);
    share_functions(&whole);
    let holders = whole.variables().into_iter().filter(|it| it.name().starts_with(&holder("")));
    holders.for_each(|holder| holder.set_linkage(Linkage::External));
    Ok(whole)
}

/// Has a local function keep its name when it is linked, so that each call of a helper finds the
/// one that has its body.
fn share_functions(source: &Module) {
    let local = source.functions().into_iter().filter(|&it| it.is_local() && has_rust_name(it));
    local.for_each(|function| function.set_linkage(Linkage::LinkOnce));
}

/// Code in another language can name any other symbol.
fn has_rust_name(symbol: Value<'_>) -> bool {
    let name = symbol.name();
    name.starts_with("_R") || name.starts_with("_ZN")
}

fn is_mutable(variable: Value<'_>) -> bool {
    !variable.is_read_only() && !variable.is_thread_local()
}

/// The functions and variables that name `value`.
fn naming(value: Value<'_>) -> Vec<Value<'_>> {
    let is_nested =
        |it: &Value<'_>| matches!(it.kind(), ValueKind::Expression | ValueKind::Aggregate);
    let users =
        reachable_from(value.users(), |it| if is_nested(&it) { it.users() } else { Vec::new() });
    let owners = users.into_iter().filter(|it| !is_nested(it));
    reachable_from(owners.map(|it| if it.is_instruction() { it.parent() } else { it }), |_| None)
}

/// All that leads to a `cpuid` or a `getauxval`, or to a mutable static of `std`, as `is_x86_feature_detected!` does.
fn detecting(module: &Module) -> HashSet<Value<'_>> {
    let is_cpuid = |it: &Value<'_>| {
        it.is(Opcode::Call)
            && it.callee().as_assembly().is_some_and(|(text, _)| text.contains("cpuid"))
    };
    let asking = module.instructions().into_iter().filter(is_cpuid).map(Value::parent);
    let asking = asking.chain(module.function("getauxval"));
    let of_std = module.variables().into_iter().filter(|&it| is_mutable(it) && it.is_declaration());
    reachable_from(asking.chain(of_std), naming).into_iter().collect()
}
