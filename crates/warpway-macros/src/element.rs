//! `#[derive(Element)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Field, parse_quote};

pub(crate) fn derive(mut input: DeriveInput) -> TokenStream {
    let fields: Vec<&Field> = match &input.data {
        Data::Struct(data) => data.fields.iter().collect(),
        Data::Enum(data) => data.variants.iter().flat_map(|variant| &variant.fields).collect(),
        Data::Union(data) => data.fields.named.iter().collect(),
    };
    // Naming each field's constant is also what checks that it is an element.
    let zeroable = fields.iter().map(|field| {
        let ty = &field.ty;
        quote_spanned!(ty.span()=> <#ty as ::warpway::Element>::ZEROABLE)
    });
    let tag_can_be_zero = match &input.data {
        Data::Enum(data)
            if data.variants.iter().all(|it| matches!(it.fields, syn::Fields::Unit)) =>
        {
            let variants = data.variants.iter().map(|variant| &variant.ident);
            quote!(false #(|| Self::#variants as ::core::primitive::i128 == 0)*)
        }
        // Rust does not say what zeros mean in an enum with fields.
        Data::Enum(_) => quote!(false),
        _ => quote!(true),
    };
    let zeroable = quote!((#tag_can_be_zero) #(& #zeroable)*);

    for parameter in input.generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(::warpway::Element));
    }
    let name = &input.ident;
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    quote! {
        #[automatically_derived]
        unsafe impl #parameters ::warpway::Element for #name #arguments #bounds {
            const ZEROABLE: bool = #zeroable;
        }
    }
}
