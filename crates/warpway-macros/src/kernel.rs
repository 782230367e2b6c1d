//! `#[kernel]`.
//!
//! The function becomes its own launcher, with the original inside. Buffers go through the
//! launcher's typed inputs, and everything that is passed by value is captured by a closure.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Error, Expr, FnArg, GenericArgument, GenericParam, Ident, ItemFn, Pat, PathArguments, Result,
    Type, parse_quote,
};

#[derive(Default)]
pub(crate) struct Options {
    fast_math: bool,
    max_group: Option<Expr>,
    group: Option<Expr>,
}

impl Options {
    pub(crate) fn parse(&mut self, meta: syn::meta::ParseNestedMeta<'_>) -> Result<()> {
        if meta.path.is_ident("fast_math") {
            self.fast_math = true;
        } else if meta.path.is_ident("max_group") {
            self.max_group = Some(meta.value()?.parse()?);
        } else if meta.path.is_ident("group") {
            self.group = Some(meta.value()?.parse()?);
        } else {
            let options = "`group = [WIDTH, ..]`, `max_group = ITEMS` and `fast_math`";
            return Err(meta.error(format!("a kernel's options are {options}")));
        }
        Ok(())
    }
}

/// What a parameter is, going by how its type is spelt.
enum Role<'a> {
    Group,
    /// A buffer, with its shape.
    Buffer(TokenStream),
    /// Shared memory of this array type.
    Shared(&'a Type),
    /// Shared memory of this element type, whose length the launch gives.
    SizedAtLaunch(&'a Type),
    Value(&'a Type),
}

fn role(ty: &Type) -> Result<Role<'_>> {
    let private = quote!(::warpway::__kernel);
    Ok(match (ty, last_segment(ty)) {
        (Type::Group(inner), _) => role(&inner.elem)?,
        (Type::Paren(inner), _) => role(&inner.elem)?,
        (Type::Reference(reference), _) => match (&*reference.elem, reference.mutability) {
            (Type::Slice(syn::TypeSlice { elem, .. }), None) => {
                Role::Buffer(quote!(#private::Elements<#elem>))
            }
            (Type::Slice(syn::TypeSlice { elem, .. }), Some(_)) => {
                Role::Buffer(quote!(#private::Chunks<#elem>))
            }
            (other, _) if last_segment(other).is_some_and(|(name, _)| name == "Group") => {
                Role::Group
            }
            _ => {
                return Err(Error::new(
                    ty.span(),
                    "a kernel takes references only to slices and to its `Group`; pass this by value",
                ));
            }
        },
        (_, Some((name, Some(element)))) if name == "Slot" => {
            Role::Buffer(quote!(#private::Slots<#element>))
        }
        (_, Some((name, Some(element)))) if name == "GroupSlot" => {
            Role::Buffer(quote!(#private::GroupSlots<#element>))
        }
        (_, Some((name, Some(element)))) if name == "Scatter" => {
            Role::Buffer(quote!(#private::Scattered<#element>))
        }
        (_, Some((name, Some(element)))) if name == "Tile" => {
            Role::Buffer(quote!(#private::Tiles<#element>))
        }
        (_, Some((name, Some(Type::Slice(slice))))) if name == "Shared" => {
            Role::SizedAtLaunch(&slice.elem)
        }
        (_, Some((name, Some(array)))) if name == "Shared" => Role::Shared(array),
        (Type::ImplTrait(_), _) => {
            return Err(Error::new(
                ty.span(),
                "give this type a name among the kernel's generic parameters",
            ));
        }
        _ => Role::Value(ty),
    })
}

/// The last name of a path, and its first type argument.
fn last_segment(ty: &Type) -> Option<(&Ident, Option<&Type>)> {
    let Type::Path(path) = ty else { return None };
    let segment = path.path.segments.last()?;
    let PathArguments::AngleBracketed(list) = &segment.arguments else {
        return Some((&segment.ident, None));
    };
    Some((
        &segment.ident,
        list.args
            .iter()
            .find_map(|it| if let GenericArgument::Type(ty) = it { Some(ty) } else { None }),
    ))
}

/// The pieces of the launcher that each parameter adds to.
#[derive(Default)]
struct Pieces {
    /// The launcher's parameters.
    outer: Vec<TokenStream>,
    buffers: Vec<Ident>,
    shapes: Vec<TokenStream>,
    /// The names and types of what the closure captures.
    values: Vec<Ident>,
    value_types: Vec<TokenStream>,
    /// Statements on the host before the launch, and on the device before the call.
    on_host: Vec<TokenStream>,
    on_device: Vec<TokenStream>,
    arguments: Vec<TokenStream>,
    has_group: bool,
    has_shared: bool,
}

impl Pieces {
    fn add(&mut self, name: Ident, ty: &Type, launch: &Ident) -> Result<()> {
        let private = quote!(::warpway::__kernel);
        match role(ty)? {
            Role::Group if self.has_group => {
                return Err(Error::new(ty.span(), "a kernel has only one `Group`"));
            }
            Role::Group => {
                self.has_group = true;
                self.on_device.push(quote!(let #name = &mut unsafe { ::warpway::Group::new() };));
            }
            Role::Buffer(shape) => {
                self.outer.push(quote!(#name: impl ::warpway::Input<Shape = #shape>));
                self.buffers.push(name.clone());
                self.shapes.push(shape);
            }
            Role::Shared(array) => {
                self.has_shared = true;
                let block = quote!(#private::warpway_shared(const { ::core::mem::size_of::<#array>() }, const { ::core::mem::align_of::<#array>() }));
                self.on_device.push(quote!(let #name = #block.cast::<#array>();));
                self.on_device.push(quote!(let #name = unsafe { #private::shared(#name) };));
            }
            Role::SizedAtLaunch(element) => {
                self.has_shared = true;
                self.capture(&name, quote!(::core::primitive::usize));
                self.on_host.push(quote!(let #name = #launch.reserve::<#element>(#name);));
                self.on_device.push(quote!(let #name = #private::dynamic::<#element>(#name);));
                self.on_device.push(quote!(let #name = unsafe { #private::shared(#name) };));
            }
            Role::Value(ty) => {
                self.capture(&name, quote!(#ty));
                self.on_host.push(quote_spanned!(ty.span()=> let #name = ::warpway::__kernel::by_value::<#ty>(#name);));
            }
        }
        self.arguments.push(quote!(#name));
        Ok(())
    }

    fn capture(&mut self, name: &Ident, ty: TokenStream) {
        self.outer.push(quote!(#name: #ty));
        self.values.push(name.clone());
        self.value_types.push(ty);
    }
}

pub(crate) fn expand(options: Options, mut function: ItemFn) -> Result<TokenStream> {
    let signature = &function.sig;
    if !matches!(signature.output, syn::ReturnType::Default) {
        return Err(Error::new(
            signature.output.span(),
            "a kernel returns nothing; write to a `Slot` or an atomic",
        ));
    }
    if signature.asyncness.is_some() || signature.generics.lifetimes().next().is_some() {
        return Err(Error::new(
            signature.span(),
            "a kernel is not `async`, and has no lifetime parameters",
        ));
    }
    let [device, grid, launch, inputs] =
        ["device", "grid", "launch", "inputs"].map(|name| Ident::new(name, Span::mixed_site()));
    let mut pieces = Pieces::default();
    for (index, parameter) in signature.inputs.iter().enumerate() {
        let FnArg::Typed(parameter) = parameter else {
            return Err(Error::new(parameter.span(), "a kernel is a free function"));
        };
        let name = match &*parameter.pat {
            Pat::Ident(pattern) if pattern.ident != signature.ident => pattern.ident.clone(),
            _ => format_ident!("argument{index}", span = Span::mixed_site()),
        };
        pieces.add(name, &parameter.ty, &launch)?;
    }
    let Pieces {
        outer,
        buffers,
        shapes,
        values,
        value_types,
        on_host,
        on_device,
        arguments,
        has_shared,
        ..
    } = pieces;

    let mut generics = signature.generics.clone();
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!('static));
    }
    let names = generics.params.iter().map(|parameter| match parameter {
        GenericParam::Type(parameter) => &parameter.ident,
        GenericParam::Const(parameter) => &parameter.ident,
        GenericParam::Lifetime(_) => unreachable!("refused above"),
    });
    let instance = quote!(::<#(#names),*>);
    let (parameters, _, bounds) = generics.split_for_impl();
    let (name, safety) = (signature.ident.clone(), signature.safety.clone());
    let fast_math = options.fast_math.then(|| quote!(::warpway::__kernel::warpway_fast_math();));
    let optional = |value: Option<TokenStream>| match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    };
    let most = optional(options.max_group.as_ref().map(|items| quote!(#items)));
    let limit = options
        .max_group
        .map(|items| quote!(::warpway::__kernel::warpway_group_limit(const { #items });));
    let size = options.group.map(|size| quote!(::warpway::__kernel::widen(#size)));
    let shape = size.as_ref().map(|size| {
        quote!(::warpway::__kernel::warpway_group_shape(const { #size[0] }, const { #size[1] }, const { #size[2] });)
    });
    let fixed = optional(size.clone());
    let grouped = size.map_or(
        quote!(#grid.into()),
        |size| quote!(::warpway::__kernel::grouped(#grid.into(), #size)),
    );
    let after_zeroing = has_shared.then(|| quote!(::warpway::barrier();));
    let call = quote!(#name #instance(#(#arguments),*));
    let call =
        if matches!(safety, syn::Safety::Unsafe(_)) { quote!(unsafe { #call }) } else { call };

    let visibility = std::mem::replace(&mut function.vis, syn::Visibility::Inherited);
    let attributes = std::mem::take(&mut function.attrs);
    Ok(quote! {
        #(#attributes)*
        #[allow(clippy::multiple_bound_locations, clippy::too_many_arguments, clippy::undocumented_unsafe_blocks)]
        #visibility #safety fn #name #parameters(
            #device: &::warpway::Device,
            #grid: impl ::core::convert::Into<::warpway::Grid>,
            #(#outer),*
        ) -> ::core::result::Result<(), ::warpway::Error> #bounds {
            #function

            // Apart, so that the closure's type does not hold the arguments' lifetimes. Its path,
            // without its own name, is what the compiler calls the kernel.
            fn __warpway_kernel #parameters(
                #[allow(unused_mut)] mut #launch: ::warpway::__kernel::Launch<'_, (#(#shapes,)*)>,
                #(#values: #value_types),*
            ) -> ::core::result::Result<(), ::warpway::Error> #bounds {
                #(#on_host)*
                #launch.run(__warpway_kernel #instance, move |(#(#buffers,)*)| {
                    #fast_math
                    #limit
                    #shape
                    #(#on_device)*
                    #after_zeroing
                    #call
                })
            }
            let #inputs = &mut (#(#buffers,)*);
            __warpway_kernel #instance(::warpway::__kernel::Launch::new(#device, #grouped, #inputs)?.bounded(#most, #fixed), #(#values),*)
        }
    })
}
