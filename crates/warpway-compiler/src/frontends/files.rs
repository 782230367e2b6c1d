//! Kernels in files of LLVM text or bitcode, or in objects and archives that carry bitcode.

use std::path::PathBuf;

use warpway_llvm::{Attribute, Builder, Context, Machine, Module, Place, Value};

use super::input::{self, bad};
use crate::{Error, Result, names, passes};

/// Links the inputs, and returns the function called `name` as a kernel, with what it reaches.
/// `host` gives the data layout for inputs that have none.
pub(crate) fn load(
    context: &Context,
    host: &Machine,
    paths: &[PathBuf],
    name: &str,
) -> Result<Module> {
    let read = |path| std::fs::read(path).map_err(|it| bad(path, format!("cannot be read: {it}")));
    let contents = paths.iter().map(|path| read(path.as_path())).collect::<Result<Vec<_>>>()?;
    let inputs: Vec<_> = paths.iter().zip(&contents).map(|it| (&**it.0, &it.1[..])).collect();
    let mut module = input::link(context, host, &inputs, &[], &[name])?;
    let kernel = wrap(find(&module, name)?, name)?;
    passes::internalize(&module, kernel);
    input::finish(&mut module)?;
    passes::replace_std_services(&module);
    passes::remove_unwinding(&mut module)?;
    module.run_passes("globaldce", None)?;
    Ok(module)
}

fn find<'m>(module: &'m Module, name: &str) -> Result<Value<'m>> {
    let mut found: Vec<_> =
        module.function(name).filter(|it| !it.is_declaration()).into_iter().collect();
    if found.is_empty() {
        found.extend(
            module
                .aliases()
                .into_iter()
                .filter(|alias| alias.name() == name)
                .map(|it| it.operand(0)),
        );
        found.extend(module.definitions().into_iter().filter(|&it| names::path_of(it) == name));
        found.retain(|it| it.is_function());
    }
    match found[..] {
        [function] => Ok(function),
        [] => {
            let mut kernels = module.definitions();
            kernels.retain(|it| it.content_type().result().is_void() && !it.is_local());
            let listed: Vec<_> =
                kernels.iter().take(12).map(|&it| format!("`{}`", names::path_of(it))).collect();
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

/// A kernel cannot be called, and the function may be, so the kernel is a new one that calls it.
fn wrap<'m>(function: Value<'m>, name: &str) -> Result<Value<'m>> {
    let (module, signature) = (function.module(), function.content_type());
    if !signature.result().is_void() || signature.is_variadic() {
        return Err(Error::Input(format!(
            "`{name}` has the type {signature}, but a kernel is a void function of scalars and pointers"
        )));
    }
    for symbol in module.symbols().into_iter().filter(|symbol| symbol.name() == name) {
        symbol.set_name(&format!("{name}.body"));
    }
    let kernel = module.add_function(name, signature);
    kernel.add_attribute(Place::Function, Attribute::Text(names::KERNEL, ""));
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
    builder.ret(None);
    function.unmark("optnone");
    function.unmark("noinline");
    Ok(kernel)
}
