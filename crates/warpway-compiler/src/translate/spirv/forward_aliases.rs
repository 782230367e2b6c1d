//! SPIR-V has no aliases. Users get the target, and an exported alias becomes a function that calls it.
//!
//! ```text
//! before:  @same = alias void (), ptr @real
//! after:   define void @same() {
//!            call void @real()
//! ```

use warpway_llvm::{Builder, Module, Place};

use crate::{Error, Result, passes};

pub(super) fn forward_aliases(module: &mut Module) -> Result<()> {
    passes::use_targets_of_aliases(module);
    for alias in module.aliases().into_iter().filter(|it| !it.is_local()) {
        let (name, target) = (alias.name(), alias.operand(0));
        if !target.is_function() || target.content_type().is_variadic() {
            return Err(Error::Input(format!(
                "SPIR-V has nothing for `{}`",
                alias.to_string().trim()
            )));
        }
        alias.set_name("");
        let function = module.add_function(&name, target.content_type());
        let (builder, parameters) =
            (Builder::at_end(function.add_block("start")), function.parameters());
        let call = builder.call(target, &parameters);
        builder.ret(Some(call).filter(|it| !it.ty().is_void()));
        function.set_linkage(alias.linkage());
        function.set_convention(target.convention());
        for place in (0..parameters.len() as u32).map(Place::Parameter).chain([Place::Result]) {
            function.copy_attributes(place, target, place);
        }
    }
    Ok(())
}
