//! The CPU as a device: a vectorised loop over a group's items, for three instruction sets.

mod combine_atomics;
mod demote_atomics;
mod entry;
mod inlining;
mod link;
mod load_known_lanes;
mod mark_counters;
mod probe_stack;
mod ready_stretches;
mod rows;
mod split_at_barriers;
mod split_sparse_loads;
mod vectorize;

use warpway_image::{Code, CpuLevel};
use warpway_llvm::{Attribute, Llvm, Machine, Module, Place, Type, TypeKind};

use super::{Target, Variant};
use crate::analysis::effects::atomics;
use crate::ir::facts::GROUP_SHAPE;
use crate::ir::{self, FORCED, ModuleFact};
use crate::passes::{self, Pass, Run};
use crate::toolchain::HOST;
use crate::{Error, Result};
use vectorize::Wish;

/// Each instruction set with its suffix and LLVM's name.
const LEVELS: [(CpuLevel, &str, &str); 3] = [
    (CpuLevel::Baseline, ":baseline", "x86-64"),
    (CpuLevel::Avx2, ":avx2", "x86-64-v3"),
    (CpuLevel::Avx512, ":avx512", "x86-64-v4"),
];

/// What a cooperative kernel's groups are taken to have in a row, unless it says.
const USUAL_WIDTH: u64 = 8;
/// That number, for a kernel that was split at its barriers.
const GROUP_WIDTH: ModuleFact = ModuleFact("group-width");

/// Up to this many instructions, one more variant costs too little to think about.
const SMALL: usize = 600;

passes::table! {
    load_known_lanes,
    mark_counters,
    probe_stack,
    ready_stretches,
    split_sparse_loads,
}

pub(super) struct Cpu {
    only: Option<CpuLevel>,
    /// Whether the code runs once, so that only the time to compile it matters.
    throwaway: bool,
}

impl Cpu {
    pub(super) fn parse(detail: Option<&str>) -> Result<Cpu> {
        let level = |name: &str| {
            let known =
                LEVELS.iter().find(|(_, suffix, _)| &suffix[1..] == name).map(|(level, ..)| *level);
            known.ok_or_else(|| Error::Usage(format!("there is no target `cpu:{name}`; try `cpu`, `cpu:baseline`, `cpu:avx2` or `cpu:avx512`")))
        };
        Ok(Cpu { only: detail.map(level).transpose()?, throwaway: false })
    }

    pub(super) fn reporter() -> Cpu {
        Cpu { only: Some(CpuLevel::Baseline), throwaway: true }
    }
}

impl Target for Cpu {
    fn name(&self) -> String {
        format!("cpu{}", self.only.map_or("", |level| LEVELS[level as usize].1))
    }

    fn extension(&self) -> &'static str {
        "o"
    }

    fn variants(&self, llvm: &Llvm) -> Result<Vec<Variant>> {
        let chosen =
            LEVELS.into_iter().filter(|(level, ..)| self.only.is_none_or(|only| only == *level));
        let variant = |(_, suffix, cpu)| {
            let machine = Machine::new(llvm, HOST, cpu, "", if self.throwaway { 0 } else { 3 })?;
            Ok(Variant { suffix: if self.only.is_some() { "" } else { suffix }, machine })
        };
        chosen.map(variant).collect()
    }

    fn has_shared_memory(&self) -> bool {
        false
    }

    fn compiles(&self, _: bool) -> bool {
        true
    }

    fn prepare(&self, run: &Run<'_>, module: &mut Module) -> Result<()> {
        if run.is_function() {
            Ok(())
        } else {
            run.apply(module, &[mark_counters, ready_stretches])
        }
    }

    fn lower(&self, run: &Run<'_>, module: &mut Module, machine: &Machine) -> Result<()> {
        match run.is_function() {
            true => {
                let fault = size_of::<warpway_device::abi::Fault>().to_string();
                run.adopt(module, machine, &include_str!("function.ll").replace("$FAULT", &fault))
            }
            false => {
                let width =
                    GROUP_SHAPE.of(ir::kernel(module)).map_or(USUAL_WIDTH, |[width, ..]| width);
                if ir::is_cooperative(module) {
                    GROUP_WIDTH.set(module, width as u32);
                }
                entry::build(module, machine, self.only != Some(CpuLevel::Baseline))?;
                rows::simplify_drafts(module, machine, width)
            }
        }
    }

    fn is_worth_building(&self, variant: &Variant, before: &Module) -> bool {
        let (instructions, layout) = (before.instructions(), before.layout());
        let is_wide = |ty: Type<'_>| ty.kind() == TypeKind::Vector && layout.size(ty) >= 32;
        let wide = instructions.iter().filter(|it| is_wide(it.ty())).count();
        level_of(&variant.machine) != CpuLevel::Avx512
            || instructions.len() <= SMALL
            || wide * 10 > instructions.len()
    }

    fn optimize(&self, module: &mut Module, machine: &Machine) -> Result<()> {
        if self.throwaway {
            return Ok(
                module.run_passes("always-inline,globaldce,function(sroa,simplifycfg)", None)?
            );
        }
        let row = GROUP_WIDTH.of(module);
        let wish = |register| Wish { register, row, is_forced: FORCED.of(module).is_some() };
        rows::define_wide(module, register_bits(machine).map(wish));
        if (row.is_some() || !combine_atomics::counters(module).is_empty())
            && !atomics(module).is_empty()
        {
            let passes = "always-inline,globaldce,function(sroa,early-cse,instsimplify)";
            module.run_passes(passes, None)?;
            demote_atomics::demote_atomics(module);
            ir::own_function(module, entry::RUN)
                .into_iter()
                .for_each(combine_atomics::combine_atomics);
        }
        for function in module.definitions() {
            function.add_attribute(Place::Function, Attribute::Text("prefer-vector-width", "512"));
        }
        // What stands in for processors that hardly exist is not worth the time.
        let is_fallback = self.only.is_none() && register_bits(machine).is_none();
        Ok(module
            .run_passes(if is_fallback { "default<O1>" } else { "default<O3>" }, Some(machine))?)
    }

    fn legalize(&self, module: &mut Module, machine: &Machine) -> Result<()> {
        module.strip_debug_info();
        if register_bits(machine) == Some(256) {
            vectorize::widen_masks(module);
        }
        Ok(())
    }

    fn last_passes(&self) -> &'static [Pass] {
        &[load_known_lanes, split_sparse_loads, probe_stack]
    }

    fn package(&self, _: &Run<'_>, module: Module, machine: &Machine) -> Result<(Vec<u8>, Code)> {
        let (entry, file) = (ir::kernel(&module).name(), self.emit(module, machine)?);
        let code = link::link(&file, &entry, level_of(machine))?;
        Ok((file, Code::Cpu(vec![code])))
    }
}

fn level_of(machine: &Machine) -> CpuLevel {
    let found = LEVELS.iter().find(|(.., cpu)| *cpu == machine.cpu());
    found.map_or(CpuLevel::Baseline, |level| level.0)
}

/// The bits of a vector register, for the processors that get vector code. Hardly any has only SSE2.
fn register_bits(machine: &Machine) -> Option<u64> {
    [None, Some(256), Some(512)][level_of(machine) as usize]
}
