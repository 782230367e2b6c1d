//! NVIDIA's PTX.

mod break_initializer_cycles;
mod legalize_atomics;
mod order_variables;
mod pass_wide_integers;
mod sink_extensions;
mod sink_positions;
pub(super) mod state;

use warpway_image::Code;
use warpway_llvm::{FileKind, Llvm, Machine, Module, Place};

use super::{Output, Target, Variant};
use crate::pipeline::Run;
use crate::{Error, Result, names, passes};

const KERNEL_CONVENTION: u32 = 71;
const SCOPES: passes::Scopes = passes::Scopes { group: "block", device: "device" };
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
        Ok(vec![Variant {
            suffix: "",
            machine: Machine::new(llvm, "nvptx64-nvidia-cuda", &cpu, &features, 3)?,
        }])
    }

    fn has_subgroups(&self) -> bool {
        true
    }

    fn compiles(&self, _: bool) -> bool {
        true
    }

    fn lower(&self, run: &Run<'_>, module: &mut Module, machine: &Machine) -> Result<()> {
        check_parameters(module)?;
        passes::scope_atomics(module, SCOPES);
        let builtins = concat!(include_str!("builtins.ll"), include_str!("cooperative.ll"));
        super::adopt(module, machine, &state::fill_in(module, builtins))?;

        let kernel = names::kernel(module);
        if !run.is_function() {
            kernel.set_convention(KERNEL_CONVENTION);
        }
        if let Some(limit) = kernel.text_attribute(names::GROUP_LIMIT) {
            // With one number, `maxntid` bounds the product of the three sizes.
            kernel.add_attribute(
                Place::Function,
                warpway_llvm::Attribute::Text("nvvm.maxntid", &limit),
            );
        }
        let is_valid = |name: &str| {
            let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            plain
                && name.len() > usize::from(name.starts_with('_'))
                && !name.starts_with(|c: char| c.is_ascii_digit())
        };
        if !is_valid(&kernel.name()) {
            kernel.set_name(&names::identifier(&kernel.name()));
        }
        if let Some(dynamic) = module.variable("warpway.shared.dynamic") {
            dynamic.set_name("warpway_shared_$dynamic");
        }
        // The back end mends only some of the names that PTX does not allow, and none that it reserves.
        for (number, symbol) in module.symbols().into_iter().filter(|it| it.is_local()).enumerate()
        {
            symbol.set_name(&format!("{}_${number}", names::identifier(&names::path_of(symbol))));
        }
        Ok(module.run_passes("globaldce", None)?)
    }

    fn legalize(&self, module: &mut Module, _: &Machine) -> Result<()> {
        module.strip_debug_info();
        pass_wide_integers::pass_wide_integers(module)?;
        state::drop_if_unused(module)?;
        passes::narrow_shared_atomics(module, SCOPES);
        legalize_atomics::legalize_atomics(module);
        // A branch costs a warp more than the few instructions that it would skip.
        module.run_passes("function(simplifycfg<bonus-inst-threshold=4>,sink)", None)?;
        sink_extensions::sink_extensions(module);
        sink_positions::sink_positions(module);
        break_initializer_cycles::break_initializer_cycles(module);
        order_variables::order_variables(module)
    }

    fn assembly(&self, module: Module, machine: &Machine) -> Result<Vec<u8>> {
        self.emit(module, machine)
    }

    fn emit(&self, module: Module, machine: &Machine) -> Result<Vec<u8>> {
        let text = String::from_utf8_lossy(&machine.emit(module, FileKind::Assembly)?).into_owned();
        Ok(respell_wide_parameters(&break_initializer_cycles::declare_ahead(&text)).into_bytes())
    }

    fn package(&self, mut outputs: Vec<Output<'_>>) -> Result<Code> {
        let Output { entry, bytes, .. } = outputs.remove(0);
        Ok(Code::Ptx(self.capability, entry, bytes))
    }
}

/// LLVM declares an entry's parameter of 65 to 127 bits with a type that only PTX 8.3 has, but accesses it
/// as it does an `i128`, which it declares as bytes.
fn respell_wide_parameters(text: &str) -> String {
    let mut parts = text.split(".param .b128");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        let (name, rest) = part.split_at(part.find([',', ';', ')', '\n']).unwrap_or(part.len()));
        text + ".param .align 16 .b8" + name + "[16]" + rest
    })
}

fn check_parameters(module: &Module) -> Result<()> {
    let (kernel, layout) = (names::kernel(module), module.layout());
    let total = (0..).zip(kernel.content_type().parameters()).fold(0u64, |end, (index, ty)| {
        let ty = kernel.byval_type(Place::Parameter(index)).unwrap_or(ty);
        end.next_multiple_of(layout.align(ty).into()) + layout.size(ty)
    });
    if total > MOST_PARAMETER_BYTES {
        return Err(Error::Input(format!(
            "the parameters of `{}` take {total} bytes, past PTX's limit of {MOST_PARAMETER_BYTES}; pass a buffer",
            kernel.name()
        )));
    }
    Ok(())
}
