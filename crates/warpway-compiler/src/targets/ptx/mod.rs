//! NVIDIA's PTX.

mod legalize_atomics;
mod lighten_checks;
pub(super) mod quirks;
mod sink_extensions;
mod sink_positions;

use warpway_image::Code;
use warpway_llvm::{Attribute, FileKind, Llvm, Machine, Module, Place};

use super::{Target, Variant};
use crate::ir::facts::{GROUP_LIMIT, PLAIN};
use crate::passes::memory::{self, Scopes, state};
use crate::passes::{self, Pass, Run};
use crate::{Error, Result, ir};

const KERNEL_CONVENTION: u32 = 71;
const SCOPES: Scopes = Scopes { group: "block", device: "device" };
const MOST_PARAMETER_BYTES: u64 = 4096;

/// Each compute capability with the oldest PTX that has it. 7.3 brings stack slots of variable size.
const CAPABILITIES: [(u32, u32); 13] = [
    (70, 73),
    (72, 73),
    (75, 73),
    (80, 73),
    (86, 73),
    (87, 74),
    (89, 78),
    (90, 78),
    (100, 86),
    (101, 86),
    (103, 88),
    (120, 87),
    (121, 88),
];

passes::table! {
    legalize_atomics,
    lighten_checks,
    narrow_scopes_for_ptx = |module: &Module| memory::narrow_shared_atomics(module, SCOPES),
    scope_atomics_for_ptx = |module: &Module| memory::scope_atomics(module, SCOPES),
    sink_extensions,
    sink_positions,
    /// A branch costs a warp more than the few instructions that it would skip.
    speculate_and_sink = "function(simplifycfg<bonus-inst-threshold=4>,sink)",
}

pub(super) struct Ptx {
    capability: u32,
    version: u32,
}

impl Ptx {
    pub(super) fn parse(detail: Option<&str>) -> Result<Ptx> {
        // The driver compiles the oldest for any later GPU.
        let name = detail.unwrap_or("sm_70");
        let known = CAPABILITIES.iter().find(|(capability, _)| format!("sm_{capability}") == name);
        known.map(|&(capability, version)| Ptx { capability, version }).ok_or_else(|| {
            let all = CAPABILITIES.map(|(capability, _)| format!("sm_{capability}")).join(", ");
            Error::Usage(format!(
                "there is no target `ptx:{name}`; PTX for one of {all} also runs on any later GPU"
            ))
        })
    }
}

impl Target for Ptx {
    fn name(&self) -> String {
        format!("ptx:sm_{}", self.capability)
    }

    fn extension(&self) -> &'static str {
        "ptx"
    }

    fn variants(&self, llvm: &Llvm) -> Result<Vec<Variant>> {
        let (cpu, features) = (format!("sm_{}", self.capability), format!("+ptx{}", self.version));
        Ok(vec![Variant::new(Machine::new(llvm, "nvptx64-nvidia-cuda", &cpu, &features, 3)?)])
    }

    fn has_subgroups(&self) -> bool {
        true
    }

    fn compiles(&self, _: bool) -> bool {
        true
    }

    fn lower(&self, run: &Run<'_>, module: &mut Module, machine: &Machine) -> Result<()> {
        check_parameters(module)?;
        run.apply(module, &[scope_atomics_for_ptx])?;
        let builtins = concat!(include_str!("builtins.ll"), include_str!("cooperative.ll"));
        super::adopt(module, machine, &state::fill_in(module, builtins))?;

        let kernel = ir::kernel(module);
        match run.is_function() {
            true => PLAIN.put_on(kernel),
            false => kernel.set_convention(KERNEL_CONVENTION),
        }
        if let Some(limit) = GROUP_LIMIT.of(kernel) {
            // With one number, `maxntid` bounds the product of the three sizes.
            kernel.add_attribute(
                Place::Function,
                Attribute::Text("nvvm.maxntid", &limit.to_string()),
            );
        }
        let is_valid = |name: &str| {
            ir::is_plain_name(name)
                && name.len() > usize::from(name.starts_with('_'))
                && !name.starts_with(|c: char| c.is_ascii_digit())
        };
        if !is_valid(&kernel.name()) {
            kernel.set_name(&ir::identifier(&kernel.name()));
        }
        ir::dynamic_block(module)
            .inspect(|block| block.set_name(&ir::own_identifier("shared_$dynamic")));
        // The back end mends only some of the names that PTX does not allow, and none that it reserves.
        for (number, symbol) in module.symbols().into_iter().filter(|it| it.is_local()).enumerate()
        {
            symbol.set_name(&format!("{}_${number}", ir::identifier(&ir::path_of(symbol))));
        }
        Ok(module.run_passes("globaldce", None)?)
    }

    fn last_passes(&self) -> &'static [Pass] {
        &[
            passes::legalize::expand_vector_calls,
            quirks::pass_wide_integers,
            memory::drop_unused_state,
            narrow_scopes_for_ptx,
            legalize_atomics,
            speculate_and_sink,
            sink_extensions,
            sink_positions,
            lighten_checks,
            quirks::break_initializer_cycles,
            quirks::order_variables,
        ]
    }

    fn assembly(&self, module: Module, machine: &Machine) -> Result<Vec<u8>> {
        self.emit(module, machine)
    }

    fn emit(&self, module: Module, machine: &Machine) -> Result<Vec<u8>> {
        Ok(quirks::mend_text(&String::from_utf8_lossy(&machine.emit(module, FileKind::Assembly)?))
            .into_bytes())
    }

    fn shortcut(&self) -> Option<Pass> {
        Some(passes::make_narrow_shortcut)
    }

    fn package(&self, _: &Run<'_>, module: Module, machine: &Machine) -> Result<(Vec<u8>, Code)> {
        let (entry, has_state) = (ir::kernel(&module).name(), state::has_variable(&module));
        let file = self.emit(module, machine)?;
        Ok((file.clone(), Code::Ptx(self.capability, entry, has_state, file)))
    }
}

fn check_parameters(module: &Module) -> Result<()> {
    let (kernel, layout) = (ir::kernel(module), module.layout());
    let total = (0..).zip(kernel.content_type().parameters()).fold(0u64, |end, (index, ty)| {
        let ty = kernel.byval_type(Place::Parameter(index)).unwrap_or(ty);
        end.next_multiple_of(layout.align(ty).into()) + layout.size(ty)
    });
    super::check_parameter_bytes(kernel, total, MOST_PARAMETER_BYTES, "PTX")
}
