//! Defines the builtins of OpenCL C that a module declares, each from its mangled name.

mod atomics;
mod conversions;
mod geometry;
mod groups;
mod integers;
mod math;
mod memory;
mod relations;

use std::collections::BTreeSet;

use warpway_llvm::{Module, Value};
use warpway_typed::mangle::demangle;

use super::body::{Body, Val};
use super::types::Ty;
use crate::passes::explain;
use crate::{Code, Result, ir};

/// Each computes the builtin of a name from its arguments, if it is one of its own.
type Family = for<'b> fn(&'b Body, &str, &[Val<'b>]) -> Option<Val<'b>>;

const FAMILIES: [Family; 8] = [
    groups::call,
    atomics::call,
    memory::call,
    conversions::call,
    relations::call,
    geometry::call,
    integers::call,
    math::call,
];

pub(super) fn define(module: &mut Module) -> Result<()> {
    let parse = |definitions: &str, declarations: &BTreeSet<String>| {
        let text: String =
            [definitions].into_iter().chain(declarations.iter().map(|it| &**it)).collect();
        let parsed = ir::parse_beside(module, &text)?;
        parsed.verify().map(|()| parsed)
    };
    let (mut definitions, mut declarations) = (String::new(), BTreeSet::new());
    for function in module.functions() {
        if !function.is_declaration() || function.is_intrinsic() || function.users().is_empty() {
            continue;
        }
        match write(function).filter(|(text, needs)| parse(text, needs).is_ok()) {
            Some((text, needs)) => {
                definitions += &text;
                declarations.extend(needs);
            }
            None => describe(function),
        }
    }
    let builtins = parse(&definitions, &declarations)?;
    Ok(module.link(builtins)?)
}

/// The text of `function`, and the declarations that it needs.
fn write(function: Value<'_>) -> Option<(String, BTreeSet<String>)> {
    let (symbol, signature) = (function.name(), function.content_type());
    // No builtin is an instance of a template.
    let (name, types) =
        demangle(&symbol).filter(|(name, _)| !symbol.contains(&format!("{name}I")))?;
    let types = types.iter().map(Ty::of).collect::<Option<Vec<_>>>()?;
    let declared: Vec<_> = signature.parameters().iter().map(ToString::to_string).collect();
    let is_plain = ir::is_plain_name(&symbol);
    let is_as_declared = types.iter().map(ToString::to_string).eq(declared)
        && function.calls().iter().all(|call| call.call_signature() == signature);
    (is_plain && is_as_declared && !signature.is_variadic()).then_some(())?;
    FAMILIES.iter().find_map(|family| {
        let body = Body::default();
        let arguments: Vec<_> =
            (0..).zip(&types).map(|(at, &ty)| body.operand(ty, format!("%a{at}"))).collect();
        let value = family(&body, name, &arguments)?;
        let list = arguments.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        let (result, (lines, needs)) = (signature.result(), body.finish());
        let returned = if result.is_void() { "void".into() } else { value.to_string() };
        // An input that has its own definition keeps it.
        let head = format!("define linkonce_odr {result} @{symbol}({list}) alwaysinline");
        Some((format!("{head} {{\n{lines}  ret {returned}\n}}\n"), needs))
    })
}

fn describe(function: Value<'_>) {
    let symbol = function.name();
    let name = demangle(&symbol).map_or(&*symbol, |(name, _)| name);
    if name.contains("image") || name.contains("Image") || name.contains("sampler") {
        let message = format!("the kernel uses an image or a sampler, with `{name}`");
        explain(function, Code::Unsupported, &message, "pass the pixels in a buffer");
    } else if name != symbol || name.starts_with("__") {
        explain(
            function,
            Code::Undefined,
            &format!(
                "the kernel calls `{name}`, which is no builtin that Warpway has for OpenCL C"
            ),
            "docs/other-languages.md lists those that it has; a function of your own needs its file as an input",
        );
    }
}
