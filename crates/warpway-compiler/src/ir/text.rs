//! Functions that are written as LLVM text.

use std::collections::BTreeMap;

use warpway_llvm::{Attribute, Error, Linkage, Module, Place, Value};

use super::own_name;

/// `text` as a module that can be linked into `module`.
pub(crate) fn parse_beside(module: &Module, text: &str) -> Result<Module, Error> {
    let header = format!("target datalayout = \"{}\"\n", module.layout_text());
    module.context().parse("builtins", (header + text).as_bytes())
}

/// Defines those functions of `text` that `module` calls, to be inlined.
pub(crate) fn link_text(module: &mut Module, text: &str) -> Result<(), Error> {
    let is_wanted =
        |it: Value<'_>| it.is_declaration() && text.contains(&format!("@{}(", it.name()));
    if !module.functions().into_iter().any(is_wanted) {
        return Ok(());
    }
    let source = parse_beside(module, text)?;
    for function in source.definitions() {
        function.set_linkage(Linkage::LinkOnce);
        function.mark("alwaysinline");
        forbid_library_calls(function);
    }
    link_internally(module, source)
}

/// Links `source` in, and makes the functions that it has brought internal.
pub(crate) fn link_internally(module: &mut Module, source: Module) -> Result<(), Error> {
    let names: Vec<_> = source.definitions().into_iter().map(Value::name).collect();
    module.link(source)?;
    let linked = names.iter().filter_map(|name| module.function(name));
    linked.filter(|it| !it.is_declaration()).for_each(|it| it.set_linkage(Linkage::Internal));
    Ok(())
}

/// There is no C library for LLVM to turn loops into calls of, and its math is not the device's.
pub(crate) fn forbid_library_calls(function: Value<'_>) {
    function.add_attribute(Place::Function, Attribute::Text("no-builtins", ""));
}

/// Functions written as text, by name, that a pass has called and must still define.
#[derive(Default)]
pub(crate) struct Routines(BTreeMap<String, String>);

impl Routines {
    /// Notes that the function which `template` defines as `@$NAME` is wanted, with its other words
    /// filled in, and returns its name.
    pub(crate) fn need(
        &mut self,
        (stem, template): (&str, &str),
        words: &[(&str, String)],
    ) -> String {
        let name = words.iter().fold(own_name(stem), |name, (_, word)| name + "." + word);
        let fill = |text: String, (key, word): &(&str, String)| text.replace(key, word);
        let text = || words.iter().fold(template.replace("$NAME", &name), fill);
        self.0.entry(name.clone()).or_insert_with(text);
        name
    }

    pub(crate) fn define(self, module: &mut Module) -> Result<(), Error> {
        if self.0.is_empty() {
            return Ok(());
        }
        link_internally(module, parse_beside(module, &String::from_iter(self.0.into_values()))?)
    }
}
