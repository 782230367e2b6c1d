//! Workarounds for LLVM's NVPTX back end. Each can go when the oldest LLVM that we support needs it no more.

mod break_initializer_cycles;
mod order_variables;
mod pass_wide_integers;

crate::passes::table! {
    break_initializer_cycles,
    order_variables,
    pass_wide_integers,
}

/// What only the text can say.
pub(super) fn mend_text(text: &str) -> String {
    respell_wide_parameters(&break_initializer_cycles::declare_ahead(text))
}

/// LLVM declares an entry's parameter of 65 to 127 bits with a type that only PTX 8.3 has, but accesses it
/// as it does an `i128`, which it declares as bytes.
fn respell_wide_parameters(text: &str) -> String {
    let mut parts = text.split(".param .b128");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        let (name, rest) = part.split_at(part.find([',', ';', ')', '\n']).unwrap_or(part.len()));
        text + ".param .align 16 .b8" + name + "[16]" + rest
    })
}
