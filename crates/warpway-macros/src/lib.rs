//! Warpway's derives and attributes. Programs reach them through `warpway`.
#![forbid(unsafe_code)]

mod element;
mod kernel;

use proc_macro::TokenStream;

/// Lets a struct, enum or union lie in a buffer, if all its fields can.
#[proc_macro_derive(Element)]
pub fn derive_element(input: TokenStream) -> TokenStream {
    element::derive(syn::parse_macro_input!(input)).into()
}

/// Makes a function a kernel. Calling it, with a device and a grid before its arguments, launches it.
///
/// | Parameter | Argument |
/// |---|---|
/// | a number or other `Element` | the same |
/// | `&[T]` | `&buffer`, or a slice of one |
/// | `&[AtomicU32]` and the like | `buffer.atomic()` |
/// | `Slot<T>` | `&mut buffer` or `buffer.rows(width)` |
/// | `GroupSlot<T>` | `buffer.per_group()` |
/// | `&mut [T]` | `buffer.chunks(len)` |
/// | `Shared<[T]>` | its length |
/// | `Shared<[T; N]>`, `&mut Group` | none |
///
/// `#[kernel(max_group = 256)]` bounds the size of a group, and `#[kernel(fast_math)]` lets float
/// arithmetic be reordered, fused and approximated.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    let mut parsed = kernel::Options::default();
    let parser = syn::meta::parser(|meta| parsed.parse(meta));
    syn::parse_macro_input!(options with parser);
    kernel::expand(parsed, syn::parse_macro_input!(function))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
