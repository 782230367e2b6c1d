//! The CPU as a device: a vectorised loop over a group's items, for each instruction set of the host.

mod combine_atomics;
mod demote_atomics;
mod entry;
mod inlining;
mod link;
mod load_known_lanes;
mod mark_counters;
mod probe_stack;
mod processor;
mod ready_stretches;
mod rows;
mod split_at_barriers;
mod split_sparse_loads;
mod vectorize;

use warpway_image::{Code, CpuLevel, Host};
use warpway_llvm::{Attribute, Llvm, Machine, Module, Place, Type, TypeKind};

use super::{Target, Variant};
use crate::analysis::effects::atomics;
use crate::ir::facts::GROUP_SHAPE;
use crate::ir::{self, FORCED, ModuleFact};
use crate::passes::{self, Pass, Run};
use crate::{Error, Result};
use processor::{Level, Processor};
use vectorize::Wish;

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
    host: Host,
    only: Option<&'static Level>,
    /// Whether the code runs once, so that only the time to compile it matters.
    throwaway: bool,
}

impl Cpu {
    pub(super) fn parse(detail: Option<&str>, host: Host) -> Result<Cpu> {
        let levels = Processor::of(host).levels;
        let level = |name: &str| {
            levels.iter().find(|level| &level.suffix[1..] == name).ok_or_else(|| {
                let known: String =
                    levels.iter().map(|level| format!(", `cpu{}`", level.suffix)).collect();
                Error::Usage(format!(
                    "there is no target `cpu:{name}` for {host}; try `cpu`{known}"
                ))
            })
        };
        Ok(Cpu { host, only: detail.map(level).transpose()?, throwaway: false })
    }

    pub(super) fn reporter(host: Host) -> Cpu {
        Cpu { host, only: Processor::of(host).levels.first(), throwaway: true }
    }

    fn level_of(&self, machine: &Machine) -> &'static Level {
        let levels = Processor::of(self.host).levels;
        levels.iter().find(|level| level.cpu == machine.cpu()).unwrap_or(&levels[0])
    }
}

impl Target for Cpu {
    fn name(&self) -> String {
        format!("cpu{}", self.only.map_or("", |level| level.suffix))
    }

    fn extension(&self) -> &'static str {
        "o"
    }

    fn variants(&self, llvm: &Llvm) -> Result<Vec<Variant>> {
        let Processor { triple, levels, .. } = Processor::of(self.host);
        let chosen = self.only.map_or(*levels, std::slice::from_ref).iter();
        let variant = |level: &Level| {
            let machine =
                Machine::new(llvm, triple, level.cpu, "", if self.throwaway { 0 } else { 3 })?;
            let is_alone = self.only.is_some() || levels.len() == 1;
            Ok(Variant { suffix: if is_alone { "" } else { level.suffix }, machine })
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
                let has_vectors = self.only.is_none_or(|level| level.register.is_some());
                entry::build(module, machine, has_vectors && !self.throwaway)?;
                rows::simplify_drafts(module, machine, width)
            }
        }
    }

    fn is_worth_building(&self, variant: &Variant, before: &Module) -> bool {
        let (instructions, layout) = (before.instructions(), before.layout());
        let is_wide = |ty: Type<'_>| ty.kind() == TypeKind::Vector && layout.size(ty) >= 32;
        let wide = instructions.iter().filter(|it| is_wide(it.ty())).count();
        self.level_of(&variant.machine).level != CpuLevel::Avx512
            || instructions.len() <= SMALL
            || wide * 10 > instructions.len()
    }

    fn optimize(&self, module: &mut Module, machine: &Machine) -> Result<()> {
        if self.throwaway {
            return Ok(
                module.run_passes("always-inline,globaldce,function(sroa,simplifycfg)", None)?
            );
        }
        let (row, register) = (GROUP_WIDTH.of(module), self.level_of(machine).register);
        let wish = |register| Wish { register, row, is_forced: FORCED.of(module).is_some() };
        rows::define_wide(module, register.map(wish));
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
        let is_fallback = self.only.is_none() && register.is_none();
        Ok(module
            .run_passes(if is_fallback { "default<O1>" } else { "default<O3>" }, Some(machine))?)
    }

    fn legalize(&self, module: &mut Module, machine: &Machine) -> Result<()> {
        module.strip_debug_info();
        if self.level_of(machine).register == Some(256) {
            vectorize::widen_masks(module);
        }
        // Windows may write below the stack pointer at any time.
        if self.host == Host::X86Windows {
            module.definitions().into_iter().for_each(|function| function.mark("noredzone"));
        }
        Ok(())
    }

    fn last_passes(&self) -> &'static [Pass] {
        &[load_known_lanes, split_sparse_loads, probe_stack]
    }

    fn package(&self, _: &Run<'_>, module: Module, machine: &Machine) -> Result<(Vec<u8>, Code)> {
        let (entry, file) = (ir::kernel(&module).name(), self.emit(module, machine)?);
        let code =
            link::link(&file, &entry, Processor::of(self.host), self.level_of(machine).level)?;
        Ok((file, Code::Cpu(self.host, vec![code])))
    }
}
