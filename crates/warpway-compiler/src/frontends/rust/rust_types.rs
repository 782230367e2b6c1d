//! Recognises the types that hold addresses: references, the containers of `std`, and the sources of
//! the launcher's loops. Their layouts are private, so each part is found by its debug information, and
//! a type that is not as expected is taken for the raw pointer that it holds.

use warpway_device::abi::source;
use warpway_llvm::DebugKind;

use super::source_type::SourceType;

pub(super) enum Known<'m> {
    Holder(Holder<'m>),
    Atomic,
    /// `ManuallyDrop`, whose value may be gone.
    MaybeDropped,
    /// What it is, and what to use instead.
    Refused(&'static str, &'static str),
}

/// A type that leads to elements elsewhere.
pub(super) struct Holder<'m> {
    pub(super) ownership: Ownership,
    pub(super) element: SourceType<'m>,
    /// The offsets of the address and of the number of elements.
    pub(super) address: u64,
    pub(super) length: Option<u64>,
    /// The bytes between the address and the first element.
    pub(super) header: u64,
    /// Whether the elements are a hash table's, whose length is its number of buckets less one.
    pub(super) is_table: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Ownership {
    Shared,
    Exclusive,
    Heap,
    /// Its place in [`source::NAMES`].
    Source(usize),
}

/// Types of no fixed size that are only bytes.
const BYTES: [&str; 4] =
    ["str", "std::path::Path", "std::ffi::os_str::OsStr", "core::ffi::c_str::CStr"];

const RAW: Known<'_> = Known::Refused(
    "a raw pointer",
    "a device cannot tell what it leads to; borrow the data as a slice, or in a `Vec`, a `Box`, an `Arc` or a `HashMap`",
);
const FUNCTION: Known<'_> = Known::Refused(
    "a function pointer",
    "it is the address of the host's code; name the function, or take it as an `impl Fn`",
);
const DYNAMIC: Known<'_> = Known::Refused(
    "a trait object",
    "its methods are the host's code; use an enum or a generic parameter",
);
const UNSIZED: Known<'_> = Known::Refused(
    "a value of no fixed size",
    "borrow its fields, and the slice at its end, one by one",
);
const CELL: Known<'_> = Known::Refused(
    "a lock or a cell",
    "a device works on a copy, which the host's other threads would not see; take the value out first, or use atomics",
);

/// Whether the fields of the types in `scope` are best left out of a path.
pub(super) fn is_transparent(scope: &str) -> bool {
    ["core::option", "core::result"].iter().any(|start| scope.starts_with(start))
}

/// Whether it is `!` or an empty enum, or must hold one.
pub(super) fn has_no_values(ty: SourceType<'_>) -> bool {
    match ty.kind() {
        DebugKind::Scalar => ty.name() == "!",
        DebugKind::Member => ty.base().is_some_and(has_no_values),
        DebugKind::Array => ty.count() != Some(0) && ty.base().is_some_and(has_no_values),
        DebugKind::Struct => ty.members().into_iter().any(has_no_values),
        DebugKind::Variants => ty.members().into_iter().all(has_no_values),
        _ => false,
    }
}

pub(super) fn recognize(ty: SourceType<'_>) -> Option<Known<'_>> {
    let (name, scope) = (ty.name(), ty.scope());
    if ty.kind() == DebugKind::Pointer
        || scope.is_empty() && name.starts_with(['&', '*'])
        || name.starts_with("alloc::boxed::Box<")
    {
        return Some(reference(ty, &name));
    }
    let holder = match (scope.as_str(), name.split('<').next()?) {
        ("alloc::vec", "Vec") => vector(ty),
        ("alloc::sync", "Arc") => counted(ty),
        ("hashbrown::raw", "RawTable") => table(ty),
        (source::MODULE, stem) => {
            let ownership = Ownership::Source(source::NAMES.iter().position(|it| *it == stem)?);
            Some(Holder::new(ownership, ty.argument()?, 0, Some(source::LENGTH)))
        }
        ("core::sync::atomic", stem) if stem.starts_with("Atomic") => {
            return Some(if stem == "AtomicPtr" || name.contains('*') {
                RAW
            } else {
                Known::Atomic
            });
        }
        ("core::cell", "UnsafeCell") => return Some(CELL),
        (scope, _) if scope.starts_with("std::sync") => return Some(CELL),
        (_, "ManuallyDrop") if scope.starts_with("core::") => return Some(Known::MaybeDropped),
        _ => None,
    };
    holder.map(Known::Holder)
}

impl<'m> Holder<'m> {
    fn new(
        ownership: Ownership,
        element: SourceType<'m>,
        address: u64,
        length: Option<u64>,
    ) -> Self {
        Holder { ownership, element, address, length, header: 0, is_table: false }
    }
}

fn member<'m>(ty: SourceType<'m>, name: &str) -> Option<SourceType<'m>> {
    ty.members().into_iter().find(|member| member.name() == name)
}

/// A reference or a `Box`, which has one word or two.
fn reference<'m>(ty: SourceType<'m>, name: &str) -> Known<'m> {
    let kinds = [
        ("&mut ", Ownership::Exclusive),
        ("&", Ownership::Shared),
        ("alloc::boxed::Box<", Ownership::Heap),
    ];
    let found = kinds.into_iter().find_map(|(start, kind)| Some((name.strip_prefix(start)?, kind)));
    match found {
        Some(_) if member(ty, "vtable").is_some() => DYNAMIC,
        Some((pointee, _)) if ty.kind() != DebugKind::Pointer && !is_slice(pointee) => UNSIZED,
        Some((_, ownership)) => words(ty, ownership).map_or(RAW, Known::Holder),
        None if name.starts_with('*') => RAW,
        None => FUNCTION,
    }
}

/// Whether the type whose name starts `text` is a run of elements.
fn is_slice(text: &str) -> bool {
    text.starts_with('[') || text.split([',', '>']).next().is_some_and(|name| BYTES.contains(&name))
}

/// The first pointer in `ty`, with its length if it has one.
fn words(ty: SourceType<'_>, ownership: Ownership) -> Option<Holder<'_>> {
    if ty.kind() == DebugKind::Pointer {
        return Some(Holder::new(ownership, ty.base()?, 0, None));
    }
    let (inner, holder) =
        ty.members().into_iter().find_map(|it| Some((it, words(it.base()?, ownership)?)))?;
    let own_length = member(ty, "length").map(SourceType::offset);
    let length = holder.length.map(|length| inner.offset() + length).or(own_length);
    let mut element = holder.element;
    // The struct of a `Path` has no size, and ends in the bytes.
    while own_length.is_some()
        && !ty.name().contains('[')
        && !ty.name().contains("ArcInner<")
        && let Some(last) = element.members().pop()
    {
        element = last.base()?;
    }
    Some(Holder { address: inner.offset() + holder.address, length, element, ..holder })
}

fn vector(ty: SourceType<'_>) -> Option<Holder<'_>> {
    let (address, length) = (words(ty, Ownership::Heap)?.address, member(ty, "len")?.offset());
    Some(Holder::new(Ownership::Heap, ty.argument()?, address, Some(length)))
}

/// An `Arc`.
fn counted(ty: SourceType<'_>) -> Option<Holder<'_>> {
    let holder = words(ty, Ownership::Heap)?;
    let (data, name) = (member(holder.element, "data")?, holder.element.name());
    let pointee = name.strip_prefix("ArcInner<")?;
    let is_run = pointee.starts_with('[') || pointee == "str>";
    let is_sized = holder.length.is_none() && ty.size() == 8;
    (is_sized || is_run).then_some(Holder {
        element: data.base()?,
        header: data.offset(),
        ..holder
    })
}

/// The table of a `HashMap` or a `HashSet`.
fn table(ty: SourceType<'_>) -> Option<Holder<'_>> {
    let inner = member(ty, "table")?;
    let [control, mask] = ["ctrl", "bucket_mask"]
        .map(|name| Some(inner.offset() + member(inner.base()?, name)?.offset()));
    Some(Holder {
        is_table: true,
        ..Holder::new(Ownership::Heap, ty.argument()?, control?, Some(mask?))
    })
}
