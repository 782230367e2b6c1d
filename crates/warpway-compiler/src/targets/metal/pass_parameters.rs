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

use warpway_image::{Binding, Bound, MetalCode};
use warpway_llvm::{Builder, Linkage, Module, Opcode, Type, Value};

use super::POSITIONS;
use super::annotate::{name_of, name_parameter};
use crate::analysis::graph::{closure, mentioned};
use crate::spaces::{Packed, Space};
use crate::{Result, legalize, names, passes};

const DYNAMIC: &str = "warpway.shared.dynamic";

/// The variables that can change, and the shared memory that is sized at launch. The module has
/// no constant expressions, and is left with none.
pub(super) fn pass_variables(module: &mut Module, code: &mut MetalCode) -> Result<()> {
    let variables = in_buffer(module);
    if !variables.is_empty() {
        let packed = Packed::of(module, &variables)?;
        let buffer =
            add_buffer(module, &mut code.bindings, Bound::Variables, packed.bytes.len() as u64);
        replace(&packed.offsets, buffer);
        (code.variables, code.relocations) = (packed.bytes, packed.pointers);
        code.align = packed.align.into();
    }
    if let Some(variable) = module.variable(DYNAMIC) {
        code.bindings.push(Binding { value: Bound::Shared, index: 0, offset: None, size: 0 });
        replace(&[(variable, 0)], append(module, variable.ty(), &name_of(Bound::Shared)));
    }
    module.run_passes("globaldce", None)?;
    legalize::expand_constants(module)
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
    closure(all.into_iter().filter(|it| !it.is_read_only()), |it| {
        links.remove(&it).unwrap_or_default()
    })
}

/// Has each variable's users find it at its offset from `parameter`.
fn replace<'m>(variables: &[(Value<'m>, u64)], parameter: Value<'m>) {
    let module = parameter.module();
    let placeholder =
        module.add_function(&format!("warpway.{}", parameter.name()), parameter.ty().function(&[]));
    for &(variable, offset) in variables {
        let mut addresses = HashMap::new();
        for user in variable.users().into_iter().filter(|user| user.is_instruction()) {
            let address = *addresses.entry(user.parent()).or_insert_with(|| {
                let builder = Builder::at_start(user.parent());
                let address = builder.offset(builder.call(placeholder, &[]), offset);
                builder.cast(Opcode::AddrSpaceCast, address, variable.ty())
            });
            let uses = (0..).zip(user.operands()).filter(|it| it.1 == variable);
            uses.for_each(|(index, _)| user.set_operand(index, address));
        }
    }
    passes::thread_parameter(placeholder, names::kernel(module), parameter);
}

/// Adds a parameter for a buffer of `size` bytes, at the next free index.
pub(super) fn add_buffer<'m>(
    module: &'m Module,
    bindings: &mut Vec<Binding>,
    value: Bound,
    size: u64,
) -> Value<'m> {
    let index =
        bindings.iter().filter(|it| it.offset.is_none() && it.value != Bound::Shared).count();
    bindings.push(Binding { value, index: index as u32, offset: None, size });
    append(module, Space::Global.pointer(module), &name_of(value))
}

pub(super) fn pass_positions(module: &Module) {
    let word = module.int(32);
    let used = |name: String| module.function(&name).filter(|it| !it.calls().is_empty());
    for (_, name, _) in POSITIONS {
        let lanes: Vec<_> = (0..3)
            .filter_map(|lane| Some((lane, used(format!("warpway.air.{name}.{lane}"))?)))
            .collect();
        let vector = (!lanes.is_empty()).then(|| append(module, word.vector(3), name));
        for (vector, (lane, placeholder)) in vector.into_iter().cycle().zip(lanes) {
            let value = Builder::at_start(vector.parent()).extract(vector, lane);
            passes::thread_parameter(placeholder, vector.parent(), value);
        }
    }
    let name = "thread_index_in_threadgroup";
    if let Some(placeholder) = used(format!("warpway.air.{name}")) {
        let index = append(module, word, name);
        passes::thread_parameter(placeholder, index.parent(), index);
    }
}

fn append<'m>(module: &'m Module, ty: Type<'m>, name: &str) -> Value<'m> {
    let old = names::kernel(module);
    let types = [old.content_type().parameters(), vec![ty]].concat();
    let kernel = old.move_to_signature(module.void().function(&types));
    name_parameter(kernel, types.len() as u32 - 1, name)
}
