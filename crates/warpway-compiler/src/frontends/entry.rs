//! Finds a job's function by its name, and makes the entry from it.

use warpway_llvm::{Attribute, Builder, Module, Place, Value};

use crate::ir::facts::KERNEL;
use crate::{Error, Result, ir};

pub(super) fn find<'m>(module: &'m Module, name: &str) -> Result<Value<'m>> {
    let mut found: Vec<_> =
        module.function(name).filter(|it| !it.is_declaration()).into_iter().collect();
    if found.is_empty() {
        let aliases = module.aliases().into_iter().filter(|alias| alias.name() == name);
        found.extend(aliases.map(|alias| alias.operand(0)));
        found.extend(module.definitions().into_iter().filter(|&it| ir::path_of(it) == name));
        found.retain(|it| it.is_function());
    }
    match found[..] {
        [function] => Ok(function),
        [] => {
            let mut kernels = module.definitions();
            kernels.retain(|it| it.content_type().result().is_void() && !it.is_local());
            let listed: Vec<_> =
                kernels.iter().take(12).map(|&it| format!("`{}`", ir::path_of(it))).collect();
            let hint = match listed.is_empty() {
                true => String::new(),
                false => format!("; they have {}", listed.join(", ")),
            };
            Err(Error::Input(format!("the inputs define no function `{name}`{hint}")))
        }
        _ => Err(Error::Input(format!(
            "{} functions are called `{name}`; give its symbol",
            found.len()
        ))),
    }
}

/// A kernel cannot be called, and the function may be, so the entry is a new one that calls it.
pub(super) fn wrap<'m>(function: Value<'m>, name: &str, is_plain: bool) -> Result<Value<'m>> {
    let (module, signature) = (function.module(), function.content_type());
    if is_plain && signature.is_variadic() {
        return Err(Error::Input(format!("`{name}` is variadic, which an entry cannot be")));
    }
    if !is_plain && (!signature.result().is_void() || signature.is_variadic()) {
        return Err(Error::Input(format!(
            "`{name}` has the type {signature}, but a kernel is a void function of scalars and pointers"
        )));
    }
    for symbol in module.symbols().into_iter().filter(|symbol| symbol.name() == name) {
        symbol.set_name(&format!("{name}.body"));
    }
    let kernel = module.add_function(name, signature);
    KERNEL.put_on(kernel);
    // LLVM inlines a function only into one that has its features.
    for key in ["target-cpu", "target-features"] {
        if let Some(value) = function.text_attribute(key) {
            kernel.add_attribute(Place::Function, Attribute::Text(key, &value));
        }
    }
    let builder = Builder::at_end(kernel.add_block("start"));
    let call = builder.call(function, &kernel.parameters());
    for (index, (own, original)) in
        (0..).zip(kernel.parameters().into_iter().zip(function.parameters()))
    {
        own.set_name(&original.name());
        for target in [kernel, call] {
            target.copy_attributes(Place::Parameter(index), function, Place::Parameter(index));
        }
    }
    kernel.copy_attributes(Place::Result, function, Place::Result);
    builder.ret((!signature.result().is_void()).then_some(call));
    function.unmark("optnone");
    function.unmark("noinline");
    Ok(kernel)
}
