//! Has `cpuid` report the processor's baseline, and fills in the caches that crates keep of its answer,
//! so that the optimiser drops the code for every other feature.
//!
//! A cache is a mutable static, which a kernel must otherwise not touch: the host may have set it.
//! It is told from one by its stores. They differ, or are unknown, until `cpuid` is a constant, and
//! are all one constant afterwards. A function pointer that only its own first target ever sets is
//! a cache too, if it is declared within a function, where no other code can name it. A Rust
//! program's statics have passed the same test with the host's stores, in `feature_caches.rs`.
//!
//! A crate may keep the answer where the optimiser loses sight of it, as the tag of an enum in
//! memory. So in a kernel that asks, instructions that were reported absent become faults.
//!
//! ```text
//! before:  %known = load atomic i8, ptr @HAS_SHA monotonic, align 1
//!          ...
//!          store atomic i8 %from_cpuid, ptr @HAS_SHA monotonic, align 1
//! after:   uses of %known see i8 0, and the store is gone
//! ```

use std::collections::{BTreeMap, HashSet};

use warpway_llvm::{Layout, Module, Opcode, Value, ValueKind};

use super::{aarch64, x86_64};
use crate::analysis::addresses::constant_offset;
use crate::analysis::constants::Constant;
use crate::analysis::graph::{callees, callers, reachable_from};
use crate::ir::{self, Arithmetic, Builtin, define, fault_instead, force_inline};
use crate::{Result, passes};

pub(super) fn fold_feature_detection(module: &mut Module) -> Result<()> {
    fold(module, super::HOST_FLAGS.of(ir::kernel(module)).is_none())
}

/// Shows the optimiser the faults that [`fold_feature_detection`] will add, as `mark_late_faults` does.
pub(super) fn mark_absent_features(module: &Module) {
    if !Builtin::Cpuid.calls(module).is_empty() {
        let absent = module.functions().into_iter().filter(|&it| absent_instruction(it).is_some());
        absent.flat_map(Value::calls).for_each(passes::faults::mark_fault_at);
    }
}

/// `for_baseline` says that the input was compiled for no later processor, so that it has to ask
/// before it uses a later feature.
pub(super) fn fold(module: &mut Module, for_baseline: bool) -> Result<()> {
    let cpuid =
        Builtin::Cpuid.function(module).filter(|it| it.is_declaration() && !it.users().is_empty());
    let mut suspects = find_suspects(module, cpuid.is_some());
    if let Some(cpuid) = cpuid {
        // Detection is kept out of line on the host, but its answer has to reach the stores.
        let accesses = suspects.iter().filter_map(|name| Accesses::of(module.variable(name)?));
        let stores = accesses.flat_map(|it| it.stores);
        let below: HashSet<_> =
            reachable_from(stores.map(|(_, store)| store.parent()), callees).into_iter().collect();
        let asking =
            callers([cpuid]).into_iter().filter(|&it| below.contains(&it) && !ir::is_kernel(it));
        asking.for_each(force_inline);
        // What becomes constant without `cpuid`'s answer is no cache of it.
        passes::simplify.apply(module)?;
        suspects = find_suspects(module, true);
        Builtin::Cpuid.function(module).into_iter().for_each(define_cpuid);
        if for_baseline {
            cut_off_absent_features(module);
        }
        passes::simplify.apply(module)?;
    }
    // One cache may be filled from another.
    loop {
        let before = suspects.len();
        suspects.retain(|name| module.variable(name).and_then(fill).is_none());
        if suspects.len() == before {
            return Ok(());
        }
        passes::simplify.apply(module)?;
    }
}

/// The names of the variables that may turn out to be caches.
fn find_suspects(module: &Module, has_cpuid: bool) -> Vec<String> {
    let is_suspect = |&variable: &Value<'_>| {
        let fits =
            |it: Accesses<'_>| it.patches_itself(variable) || has_cpuid && it.stored().is_none();
        !variable.is_read_only()
            && variable.section() != ir::SET_BY_HOST
            && Accesses::of(variable).is_some_and(fits)
    };
    module.variables().into_iter().filter(is_suspect).map(Value::name).collect()
}

fn define_cpuid(cpuid: Value<'_>) {
    let (module, builder) = (cpuid.module(), define(cpuid));
    let [leaf, register] = cpuid.parameters()[..] else { unreachable!("we declared it") };
    let is = |wanted_leaf, wanted_register| {
        let same = |value, wanted| builder.equal(value, module.i32(wanted));
        builder.and(same(leaf, wanted_leaf), same(register, wanted_register))
    };
    let features = builder.select(is(1, 3), module.i32(x86_64::BASELINE), module.i32(0));
    let features =
        builder.select(is(aarch64::CAPABILITIES, 0), module.i32(aarch64::BASELINE), features);
    // Leaf 0 gives the highest leaf that there is.
    builder.ret(Some(builder.select(is(0, 0), module.i32(1), features)));
}

/// The instruction that `function` stands for, if the baseline lacks it.
fn absent_instruction(function: Value<'_>) -> Option<String> {
    let name = function.name();
    x86_64::absent_instruction(&name).or_else(|| aarch64::absent_instruction(&name))
}

fn cut_off_absent_features(module: &Module) {
    for intrinsic in module.functions() {
        let Some(name) = absent_instruction(intrinsic) else { continue };
        let message = format!("reached {name}, whose feature is reported absent");
        for call in intrinsic.calls() {
            fault_instead(call, &message, &[]);
        }
    }
}

/// Replaces a cache's loads with what is stored in it, if that is known.
fn fill(variable: Value<'_>) -> Option<()> {
    let accesses = Accesses::of(variable)?;
    let stored = accesses.stored().filter(|stored| !stored.is_empty())?;
    let value = |(offset, load): &(i64, Value<'_>)| {
        stored.get(offset).copied().filter(|it| it.ty() == load.ty())
    };
    let values: Vec<_> = accesses.loads.iter().map(value).collect::<Option<_>>()?;
    accesses.loads.iter().zip(values).for_each(|((_, load), value)| load.replace_with(value));
    accesses.stores.iter().for_each(|(_, store)| store.erase());
    variable.set_linkage(warpway_llvm::Linkage::Internal);
    Some(())
}

/// The loads and stores of a variable that has no other use, each with its offset.
#[derive(Default)]
struct Accesses<'m> {
    loads: Vec<(i64, Value<'m>)>,
    stores: Vec<(i64, Value<'m>)>,
}

impl<'m> Accesses<'m> {
    fn of(variable: Value<'m>) -> Option<Accesses<'m>> {
        let mut accesses = Accesses::default();
        accesses.add(&variable.module().layout(), variable, 0)?;
        Some(accesses)
    }

    fn add(&mut self, layout: &Layout, pointer: Value<'m>, offset: i64) -> Option<()> {
        for user in pointer.users() {
            match user.opcode() {
                Some(Opcode::Load) => self.loads.push((offset, user)),
                Some(Opcode::Store) if user.operand(0) != pointer => {
                    self.stores.push((offset, user))
                }
                Some(Opcode::GetElementPtr) => {
                    self.add(layout, user, offset + constant_offset(layout, user)?)?
                }
                _ if user.kind() != ValueKind::Instruction
                    && user.users().is_empty()
                    && !user.is_symbol() => {}
                _ => return None,
            }
        }
        Some(())
    }

    /// The value at each offset, if only one constant is ever stored there.
    fn stored(&self) -> Option<BTreeMap<i64, Value<'m>>> {
        let mut stored = BTreeMap::new();
        let agrees = |(offset, store): &(i64, Value<'m>)| {
            let value = store.operand(0);
            value.is_constant() && *stored.entry(*offset).or_insert(value) == value
        };
        self.stores.iter().all(agrees).then_some(stored)
    }

    fn patches_itself(&self, variable: Value<'m>) -> bool {
        let first = variable.initializer().and_then(|value| Constant::of(value).function(0));
        // In Rust's mangling, each `Nv` is one level of functions or statics.
        let is_nested =
            ir::host_state_name(variable).unwrap_or_else(|| variable.name()).starts_with("_RNvNv");
        is_nested
            && !self.stores.is_empty()
            && self.stores.iter().all(|(_, store)| Some(store.parent()) == first)
    }
}
