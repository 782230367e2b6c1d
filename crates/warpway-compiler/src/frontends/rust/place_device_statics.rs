//! Finds the statics that are declared as device state, and gives each a slot in which the launcher
//! puts the address of the device's copy. A kernel keeps only the declaration, and the image the first value.
//!
//! ```text
//! before:  %copy = call ptr @warpway_static(ptr @HITS)
//! after:   %copy = call ptr @warpway_state_pointer(i32 8)      ; once the comparisons have folded
//! ```

use warpway_device::abi::slot;
use warpway_image::Static;
use warpway_llvm::{Module, Value};

use crate::analysis::constants::Constant;
use crate::ir::{Arithmetic, Builtin, define, remake_variable};
use crate::passes::Run;

pub(crate) fn place_device_statics(run: &Run<'_>, module: &Module) {
    let (declarations, statics): (Vec<_>, Vec<_>) =
        module.variables().into_iter().filter_map(take).unzip();
    let Some(lookup) =
        Builtin::Static.function(module).filter(|it| it.is_declaration() && !it.users().is_empty())
    else {
        return;
    };
    let (builder, wanted) = (define(lookup), lookup.parameters()[0]);
    let address = (slot::STATICS..).zip(declarations).fold(
        module.ptr().poison(),
        |other, (slot, declaration)| {
            let copy = Builtin::StatePointer.call(&builder, &[module.i32(slot)]);
            builder.select(builder.equal(wanted, declaration), copy, other)
        },
    );
    builder.ret(Some(address));
    let mut products = run.products.borrow_mut();
    products.statics.extend(statics);
    products.has_device_statics = true;
}

/// Reads a `warpway::DeviceStatic`, and returns with it a copy that leads to no first value.
fn take(variable: Value<'_>) -> Option<(Value<'_>, Static)> {
    let constant = Constant::at(variable)
        .filter(|it| it.bytes(0, 16).is_some_and(|magic| magic == b"warpway static 2"))?;
    let (size, align) = (constant.word(32)?, constant.word(40)?);
    let initial = Constant::of(constant.pointer(48)?.initializer()?).bytes(0, size)?;
    let state = Static { id: constant.bytes(16, 16)?.try_into().ok()?, align, initial };
    let bare = variable.module().const_bytes(&[constant.bytes(0, 48)?, vec![0; 8]].concat());
    let declaration = remake_variable(variable, Some(bare), None);
    variable.replace_uses(declaration);
    Some((declaration, state))
}
