//! `spirv:oclgrind`: the same kernel as SPIR bitcode of LLVM 14, in which Oclgrind finds races and
//! divergent barriers. It has no generic pointers, and only the builtins of OpenCL 1.2.
//!
//! ```text
//! before:  %old = atomicrmw add ptr %count, i32 1 monotonic
//! after:   %old = call i32 @_Z10atomic_addPU3AS1Vjj(ptr addrspace(1) %count, i32 1)
//! ```

use warpway_llvm::{AtomicOp, Builder, Linkage, Llvm, Machine, Module, Opcode, Place, Value};
use warpway_typed::{Fixed, Version};

use super::SPIRV;
use crate::analysis::addresses::accessed;
use crate::analysis::effects::atomics;
use crate::ir::facts::KERNEL;
use crate::ir::{self, Arithmetic, Builtin, Space, replace_members, width};
use crate::passes::legalize::{self, make_non_atomic};
use crate::passes::{self, Pass, Run};
use crate::targets::{Target, Variant};
use crate::{Error, Result};

/// OpenCL C's names for [`Builtin::POSITIONS`].
const POSITIONS: [&str; 5] =
    ["get_global_id", "get_local_id", "get_group_id", "get_local_size", "get_num_groups"];
/// `CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE`.
const BOTH_MEMORIES: u32 = 3;

pub(super) struct Oclgrind;

impl Target for Oclgrind {
    fn name(&self) -> String {
        "spirv:oclgrind".into()
    }

    fn extension(&self) -> &'static str {
        "bc"
    }

    fn variants(&self, llvm: &Llvm) -> Result<Vec<Variant>> {
        SPIRV.variants(llvm)
    }

    fn prepare(&self, run: &Run<'_>, module: &mut Module) -> Result<()> {
        SPIRV.prepare(run, module)?;
        match Builtin::StackMemory.calls(module).is_empty() {
            true => Ok(()),
            false => Err(Error::Input("this target has no recursion and no variable stack".into())),
        }
    }

    fn lower(&self, run: &Run<'_>, module: &mut Module, machine: &Machine) -> Result<()> {
        SPIRV.lower(run, module, machine)
    }

    fn optimize(&self, module: &mut Module, machine: &Machine) -> Result<()> {
        SPIRV.optimize(module, machine)
    }

    fn legalize(&self, _: &mut Module, _: &Machine) -> Result<()> {
        Ok(())
    }

    fn last_passes(&self) -> &'static [Pass] {
        &[
            super::drop_opaque_calls_for_opencl,
            legalize::expand_atomics,
            legalize::reduce,
            passes::memory::remove_generic_pointers,
            super::call_opencl_builtins,
            passes::drop_unused,
            super::wrap_kernel_for_oclgrind,
        ]
    }

    fn assembly(&self, module: Module, _: &Machine) -> Result<Vec<u8>> {
        Ok(module.to_text().into_bytes())
    }

    fn emit(&self, module: Module, _: &Machine) -> Result<Vec<u8>> {
        warpway_typed::write(&module, Version::V14, &Fixed::default())
            .map_err(|error| Error::Input(error.to_string()))
    }
}

fn mangle(name: &str, parameters: &str) -> String {
    format!("_Z{}{name}{parameters}", name.len())
}

pub(super) fn call_builtins(module: &Module) {
    let positions = Builtin::POSITIONS.into_iter().zip(POSITIONS);
    let positions =
        positions.map(|((ours, _), theirs)| (super::position(ours), mangle(theirs, "j")));
    for (ours, theirs) in
        positions.chain([(Builtin::MultiplyHigh.symbol().into(), mangle("mul_hi", "mm"))])
    {
        module.function(&ours).into_iter().for_each(|function| function.set_name(&theirs));
    }
    let order = |old: Value<'_>, name| {
        let (name, flags) = (mangle(name, "j"), module.i32(BOTH_MEMORIES));
        Builder::before(old).call_named(&name, module.void(), &[flags]);
        old.erase();
    };
    Builtin::Barrier.calls(module).into_iter().for_each(|call| order(call, "barrier"));
    for atomic in atomics(module) {
        match accessed(atomic) {
            Some(address) => call_atomic(atomic, address),
            None => order(atomic, "mem_fence"),
        }
    }
}

fn call_atomic<'m>(atomic: Value<'m>, address: Value<'m>) {
    let builder = Builder::before(atomic);
    let Some(space @ (Space::Global | Space::Shared)) = Space::of(address.ty()) else {
        return make_non_atomic(atomic, address);
    };
    let (operation, signed, values) = match atomic.opcode() {
        Some(Opcode::Load) => ("add", false, vec![atomic.ty().zero()]),
        Some(Opcode::Store) => ("xchg", false, vec![atomic.operand(0)]),
        Some(Opcode::CmpXchg) => ("cmpxchg", false, vec![atomic.operand(1), atomic.operand(2)]),
        _ => {
            let operation = match atomic.atomic_op() {
                AtomicOp::Xchg => "xchg",
                AtomicOp::Add => "add",
                AtomicOp::Sub => "sub",
                AtomicOp::And => "and",
                AtomicOp::Or => "or",
                AtomicOp::Xor => "xor",
                AtomicOp::Max | AtomicOp::UMax => "max",
                AtomicOp::Min | AtomicOp::UMin => "min",
                _ => unreachable!("`expand_atomics` leaves no others"),
            };
            let signed = matches!(atomic.atomic_op(), AtomicOp::Max | AtomicOp::Min);
            (operation, signed, vec![atomic.operand(1)])
        }
    };
    let ty = values[0].ty();
    let (stem, letters) =
        if width(ty) == 32 { ("atomic", ["j", "i"]) } else { ("atom", ["m", "l"]) };
    let parameters =
        format!("PU3AS{}V{}", space as u32, letters[usize::from(signed)].repeat(1 + values.len()));
    let name = mangle(&format!("{stem}_{operation}"), &parameters);
    let old = builder.call_named(&name, ty, &[&[address], &values[..]].concat());
    match atomic.opcode() {
        Some(Opcode::Store) => atomic.erase(),
        Some(Opcode::CmpXchg) => replace_members(atomic, &[old, builder.equal(old, values[0])]),
        _ => atomic.replace_with(old),
    }
}

/// Makes the kernel an ordinary function, which an entry point with OpenCL's metadata calls.
pub(super) fn wrap_kernel(module: &mut Module) -> Result<()> {
    // Only scalars and arrays of them are left, on which every 64-bit layout agrees.
    module.set_target("spir64-unknown-unknown", "e-i64:64")?;
    let kernel = ir::kernel(module);
    // That is how Oclgrind tells which kernel a shared variable belongs to.
    for variable in module.variables().into_iter().filter(|&it| ir::is_shared(it)) {
        variable.set_name(&format!("{}.{}", kernel.name(), variable.name()));
    }
    let (mut declared, mut passed, mut spaces) = (Vec::new(), Vec::new(), Vec::new());
    for (index, parameter) in (0..).zip(kernel.parameters()) {
        let (place, ty) = (Place::Parameter(index), parameter.ty());
        let by_value =
            kernel.byval_type(place).map(|it| format!("byval({it}) ")).unwrap_or_default();
        kernel.remove_attribute(place, "byval");
        declared.push(format!("{ty} {by_value}%argument.{index}"));
        passed.push(format!("{ty} %argument.{index}"));
        spaces.push(format!("i32 {}", Space::of(ty).unwrap_or(Space::Private) as u32));
    }
    let (name, types) = (kernel.name(), vec!["!\"\""; spaces.len()].join(", "));
    let [declared, passed, spaces] = [declared, passed, spaces].map(|list| list.join(", "));
    let (body, mark) = (ir::own_name("body"), KERNEL.key());
    kernel.set_name(&body);
    KERNEL.take_off(kernel);
    let entry = format!(
        "declare void @{body}({passed})
         define spir_kernel void @\"{name}\"({declared}) \"{mark}\" \
         !kernel_arg_addr_space !{{{spaces}}} !kernel_arg_type !{{{types}}} {{
           call void @{body}({passed})
           ret void
         }}"
    );
    module.link(ir::parse_beside(module, &entry)?)?;
    module.function(&body).inspect(|body| body.set_linkage(Linkage::Internal));
    Ok(())
}
