//! `#[derive(Input)]`. The struct is its own shape.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DataStruct, DeriveInput, Error, Fields, Result, parse_quote};

pub(crate) fn derive(input: DeriveInput) -> Result<TokenStream> {
    let DeriveInput { vis, ident: name, generics, data, .. } = &input;
    let fields = match data {
        Data::Struct(DataStruct { fields: Fields::Named(fields), .. })
            if !fields.named.is_empty() =>
        {
            &fields.named
        }
        _ => {
            return Err(Error::new(name.span(), "only a struct with named fields can be an input"));
        }
    };
    let (private, view) = (quote!(::warpway::__kernel), format_ident!("{name}View"));
    let (names, types): (Vec<_>, Vec<_>) =
        fields.iter().map(|field| (&field.ident, &field.ty)).unzip();
    let visibilities = fields.iter().map(|field| &field.vis);
    let shapes = Vec::from_iter(
        types.iter().map(|ty| quote!(<<#ty as #private::Field>::Shape as #private::Shape>)),
    );

    let mut of_view = generics.clone();
    of_view.params.insert(0, parse_quote!('view));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let (view_parameters, view_arguments, _) = of_view.split_for_impl();
    let doc = format!("How a kernel sees a [`{name}`].");
    let result = quote!(::core::result::Result<(), ::warpway::Error>);
    Ok(quote! {
        #[doc = #doc]
        #[allow(missing_docs, dead_code)]
        #vis struct #view #view_parameters #bounds {
            #(#visibilities #names: #shapes::View<'view>,)*
        }

        #[automatically_derived]
        impl #parameters #private::Shape for #name #arguments #bounds {
            type View<'view> = #view #view_arguments;
            const LAYOUT: #private::Layout = #private::Layout::group(&[#(#shapes::LAYOUT),*]);

            #[inline(always)]
            unsafe fn view<'view>(words: &mut *const *mut u8) -> Self::View<'view> {
                unsafe { #view { #(#names: #shapes::view(words),)* } }
            }
        }

        #[automatically_derived]
        unsafe impl #parameters #private::Field for #name #arguments #bounds {
            type Shape = Self;

            fn push<'list, Whole>(&'list self, arguments: &mut #private::Arguments<'list, Whole>) -> #result {
                #(#private::Field::push(&self.#names, arguments)?;)*
                ::core::result::Result::Ok(())
            }
        }

        #[automatically_derived]
        unsafe impl #parameters ::warpway::Input for &#name #arguments #bounds {
            type Shape = #name #arguments;

            fn flatten<'list>(&'list mut self, arguments: &mut #private::Arguments<'list, Self::Shape>) -> #result {
                #private::Field::push(&**self, arguments)
            }
        }
    })
}
