//! Warpway's derives and attributes. Programs reach them through `warpway`.
#![forbid(unsafe_code)]

mod element;

use proc_macro::TokenStream;

/// Lets a struct, enum or union lie in a buffer, if all its fields can.
#[proc_macro_derive(Element)]
pub fn derive_element(input: TokenStream) -> TokenStream {
    element::derive(syn::parse_macro_input!(input)).into()
}
