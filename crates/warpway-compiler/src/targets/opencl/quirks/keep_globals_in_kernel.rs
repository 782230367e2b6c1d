//! Lets only the kernel name positions and variables; other functions get them as parameters.
//! PoCL inlines every function that names one, at every call, and most functions can record a fault.
//! The variables become one, so that one parameter does for all.
//!
//! ```text
//! before:  define void @helper() {
//!            %byte = load i8, ptr @text
//! after:   define void @helper(ptr %data) {
//!            %text = getelementptr i8, ptr %data, i64 24
//!            %byte = load i8, ptr %text
//! ```

use std::collections::BTreeMap;

use warpway_llvm::{Builder, Linkage, Module};

use crate::ir::{self, Builtin};
use crate::{Result, passes};

/// A larger variable stays apart, because its zeros would have to be spelt out.
const MOST_ZEROS: u64 = 64 << 10;

/// Initial values must be bytes, and constant expressions gone.
pub(super) fn keep_globals_in_kernel(module: &mut Module) -> Result<()> {
    pass_positions(module);
    pass_variables(module);
    Ok(module.run_passes("globaldce", None)?)
}

pub(super) fn pass_positions(module: &Module) {
    let kernel = ir::kernel(module);
    let names = Builtin::POSITIONS.map(|(builtin, _)| crate::targets::opencl::position(builtin));
    for position in module.functions().into_iter().filter(|it| names.contains(&it.name())) {
        let mut dimensions = BTreeMap::<_, Vec<_>>::new();
        for call in position.calls().into_iter().filter(|call| call.parent() != kernel) {
            dimensions.entry(call.operand(0).as_u64()).or_default().push(call);
        }
        for calls in dimensions.into_values() {
            let value = Builder::at_start(kernel).call(position, &[calls[0].operand(0)]);
            let placeholder =
                module.add_function(&ir::own_name("position"), value.ty().function(&[]));
            calls
                .into_iter()
                .for_each(|call| call.replace_with(Builder::before(call).call(placeholder, &[])));
            passes::thread_parameter(placeholder, kernel, value);
        }
    }
}

fn pass_variables(module: &Module) {
    let (kernel, layout) = (ir::kernel(module), module.layout());
    let initializer = module.function(warpway_device::abi::symbol::INITIALIZER);
    let is_entry = |function| function == kernel || Some(function) == initializer;
    let (mut bytes, mut align, mut placed) = (Vec::new(), 8, Vec::new());
    for variable in module.variables().into_iter().filter(|it| it.ty() == module.ptr()) {
        let (users, size) = (variable.users(), layout.size(variable.content_type()));
        let zeros = || (size <= MOST_ZEROS).then(|| vec![0; size as usize]);
        if users.iter().any(|user| user.is_instruction() && !is_entry(user.parent()))
            && let Some(content) =
                variable.initializer().and_then(|it| it.as_bytes().or_else(zeros))
        {
            let own = variable.align().max(layout.align(variable.content_type()));
            let offset = bytes.len().next_multiple_of(own as usize);
            bytes.resize(offset, 0);
            bytes.extend(content);
            align = align.max(own);
            placed.push((variable, offset as u64));
        }
    }
    if placed.is_empty() {
        return;
    }
    let value = module.const_bytes(&bytes);
    let data = module.add_variable("data", value.ty(), 0);
    data.set_initializer(Some(value));
    data.set_linkage(Linkage::Internal);
    data.set_align(align);
    let placeholder = module.add_function(&ir::own_name("data"), module.ptr().function(&[]));
    for (variable, offset) in placed {
        passes::replace_in_functions(variable, |function, builder| {
            let base = if is_entry(function) {
                builder.freeze(data)
            } else {
                builder.call(placeholder, &[])
            };
            builder.offset(base, offset)
        });
    }
    passes::thread_parameter(placeholder, kernel, Builder::at_start(kernel).freeze(data));
}
