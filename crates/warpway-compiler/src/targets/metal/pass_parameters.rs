//! Adds the kernel's parameters that only the optimised code can tell it needs, and hands each down
//! to the functions that use it. In AIR a position is a trailing parameter, not an intrinsic. Metal
//! has no variables in device memory, so those that can change lie in a buffer of the host's.
//!
//! ```text
//! before:  %x = call i32 @warpway.air.thread_position_in_grid.0()
//!          store i32 %x, ptr @last
//! after:   define void @k(ptr addrspace(1) %variables, <3 x i32> %thread_position_in_grid) {
//!            %x = extractelement <3 x i32> %thread_position_in_grid, i32 0
//! ```

use std::collections::{HashMap, HashSet};

use warpway_image::{Binding, Bound};
use warpway_llvm::{Builder, Linkage, Module, Opcode, Type, Value};

use super::POSITIONS;
use super::annotate::{name_of, name_parameter};
use crate::Result;
use crate::analysis::graph::{mentioned, reachable_from};
use crate::ir::{self, Space};
use crate::passes::memory::Packed;
use crate::passes::{self, legalize};

/// The variables that can change, and the shared memory that is sized at launch. The module has
/// no constant expressions, and is left with none.
pub(super) fn pass_variables(module: &mut Module) -> Result<()> {
    let variables = in_buffer(module);
    if !variables.is_empty() {
        let packed = Packed::of(module, &variables)?;
        replace(&packed.offsets, add_buffer(module, Bound::Variables, packed.bytes.len() as u64));
        let used = packed.bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let variables = (packed.bytes[..used].into(), packed.align.into(), packed.pointers);
        super::VARIABLES.set(ir::kernel(module), &variables);
    }
    if let Some(variable) = ir::dynamic_block(module) {
        let binding = Binding { value: Bound::Shared, index: 0, offset: None, size: 0 };
        replace(&[(variable, 0)], bind(variable.ty(), binding));
    }
    module.run_passes("globaldce", None)?;
    legalize::expand_constants.apply(module)
}

/// With a variable that can change goes each constant that is linked with it by addresses, either
/// way. Then the host has only one base to add.
fn in_buffer(module: &Module) -> Vec<Value<'_>> {
    let mut all = module.variables();
    all.retain(|it| {
        Space::of(it.ty()) != Some(Space::Shared) && it.linkage() != Linkage::Appending
    });
    let (mut links, known) =
        (HashMap::<_, Vec<_>>::new(), HashSet::<_>::from_iter(all.iter().copied()));
    for &variable in &all {
        for other in mentioned(variable).into_iter().filter(|it| known.contains(it)) {
            links.entry(variable).or_default().push(other);
            links.entry(other).or_default().push(variable);
        }
    }
    reachable_from(all.into_iter().filter(|it| !it.is_read_only()), |it| {
        links.remove(&it).unwrap_or_default()
    })
}

/// Has each variable's users find it at its offset from `parameter`.
fn replace<'m>(variables: &[(Value<'m>, u64)], parameter: Value<'m>) {
    let module = parameter.module();
    let placeholder =
        module.add_function(&ir::own_name(parameter.name()), parameter.ty().function(&[]));
    for &(variable, offset) in variables {
        passes::replace_in_functions(variable, |_, builder| {
            let address = builder.offset(builder.call(placeholder, &[]), offset);
            builder.cast(Opcode::AddrSpaceCast, address, variable.ty())
        });
    }
    passes::thread_parameter(placeholder, ir::kernel(module), parameter);
}

/// Adds a parameter for a buffer of `size` bytes, at the next free index.
pub(super) fn add_buffer(module: &Module, value: Bound, size: u64) -> Value<'_> {
    let is_buffer = |binding: &Binding| binding.offset.is_none() && binding.value != Bound::Shared;
    let index = super::bindings(module).into_iter().filter(is_buffer).count() as u32;
    bind(Space::Global.pointer(module), Binding { value, index, offset: None, size })
}

fn bind(ty: Type<'_>, binding: Binding) -> Value<'_> {
    let (module, name) = (ty.module(), name_of(binding.value));
    super::BINDINGS.set(ir::kernel(module), &[super::bindings(module), vec![binding]].concat());
    append(ty, &name)
}

pub(super) fn pass_positions(module: &Module) {
    let word = module.int(32);
    let used = |name: String| module.function(&name).filter(|it| !it.calls().is_empty());
    for name in POSITIONS {
        let lanes: Vec<_> = (0..3)
            .filter_map(|lane| Some((lane, used(ir::own_name(format_args!("air.{name}.{lane}")))?)))
            .collect();
        let vector = (!lanes.is_empty()).then(|| append(word.vector(3), name));
        for (vector, (lane, placeholder)) in vector.into_iter().cycle().zip(lanes) {
            let value = Builder::at_start(vector.parent()).extract(vector, lane);
            passes::thread_parameter(placeholder, vector.parent(), value);
        }
    }
    let name = "thread_index_in_threadgroup";
    if let Some(placeholder) = used(ir::own_name(format_args!("air.{name}"))) {
        let index = append(word, name);
        passes::thread_parameter(placeholder, index.parent(), index);
    }
}

fn append<'m>(ty: Type<'m>, name: &str) -> Value<'m> {
    name_parameter(passes::append_parameter(ty, name), name)
}
