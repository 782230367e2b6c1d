//! A type of a Rust program, whichever debugger rustc has described it for.
//!
//! For Microsoft's debuggers it writes names that parse as C++, such as `ref$<slice2$<u8> >`, and an enum with fields as a
//! union of structs. Here those look as they do in DWARF: `&[u8]`, and a struct whose only part is its variants.

use warpway_llvm::{DebugKind, DebugType};

/// How the name of a union starts that stands for an enum.
const ENUM: &str = "enum2$<";

/// Each generic form for Microsoft's debuggers, and what Rust has before, between and after its arguments.
const FORMS: [(&str, [&str; 3]); 9] = [
    ("ref$", ["&", "", ""]),
    ("ref_mut$", ["&mut ", "", ""]),
    ("ptr_const$", ["*const ", "", ""]),
    ("ptr_mut$", ["*mut ", "", ""]),
    ("slice2$", ["[", "", "]"]),
    ("array$", ["[", "; ", "]"]),
    ("tuple$", ["(", ", ", ")"]),
    ("dyn$", ["dyn ", " + ", ""]),
    ("enum2$", ["", "", ""]),
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SourceType<'m> {
    node: DebugType<'m>,
    role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Itself,
    /// The union of an enum, as its variants.
    Variants,
    /// The struct around one variant, which has the tag's value as a constant.
    Variant,
    /// The low half of a tag of 128 bits, as the whole.
    WideTag,
}

impl<'m> From<DebugType<'m>> for SourceType<'m> {
    fn from(mut node: DebugType<'m>) -> Self {
        // Numbers are typedefs there.
        while let (DebugKind::Other, Some(base)) = (node.kind(), node.base()) {
            node = base;
        }
        SourceType { node, role: Role::Itself }
    }
}

impl<'m> SourceType<'m> {
    fn is_enum_union(self) -> bool {
        self.role == Role::Itself
            && self.node.kind() == DebugKind::Union
            && self.node.name().starts_with(ENUM)
    }

    fn part(self, name: &str) -> Option<DebugType<'m>> {
        self.node.members().into_iter().find(|it| it.name() == name)
    }

    pub(super) fn kind(self) -> DebugKind {
        match self.role {
            Role::Itself if self.is_enum_union() => DebugKind::Struct,
            Role::Itself => self.node.kind(),
            Role::Variants => DebugKind::Variants,
            Role::Variant | Role::WideTag => DebugKind::Member,
        }
    }

    /// The scope and the name. The name of an enum's union holds both.
    fn path(self) -> (String, String) {
        let name = as_in_rust(&self.node.name());
        let plain = &name[..name.find('<').unwrap_or(name.len())];
        match plain.rfind("::").filter(|_| self.is_enum_union()) {
            Some(end) => (name[..end].into(), name[end + 2..].into()),
            None => (as_in_rust(&self.node.scope()), name),
        }
    }

    pub(super) fn scope(self) -> String {
        self.path().0
    }

    pub(super) fn name(self) -> String {
        self.path().1
    }

    pub(super) fn size(self) -> u64 {
        if self.role == Role::WideTag { 16 } else { self.node.size() }
    }

    pub(super) fn align(self) -> u64 {
        self.node.align()
    }

    pub(super) fn offset(self) -> u64 {
        self.node.offset()
    }

    pub(super) fn count(self) -> Option<u64> {
        self.node.count()
    }

    pub(super) fn argument(self) -> Option<Self> {
        self.node.argument().map(Self::from)
    }

    pub(super) fn base(self) -> Option<Self> {
        let holder = if self.role == Role::Variant { self.part("value")? } else { self.node };
        holder.base().map(Self::from)
    }

    pub(super) fn members(self) -> Vec<Self> {
        let members = self.node.members().into_iter();
        match self.role {
            Role::Variants => {
                let variants = members
                    .filter(|it| it.name().starts_with("variant"))
                    .filter_map(DebugType::base);
                variants.map(|node| SourceType { node, role: Role::Variant }).collect()
            }
            _ if self.is_enum_union() => vec![SourceType { role: Role::Variants, ..self }],
            _ => members.map(Self::from).collect(),
        }
    }

    /// The member by which variants are told apart.
    pub(super) fn discriminator(self) -> Option<Self> {
        if self.role != Role::Variants {
            return self.node.discriminator().map(Self::from);
        }
        let wide = self.part("tag128_lo").map(|node| SourceType { node, role: Role::WideTag });
        // With only one variant, the tag is a constant, which has no size.
        wide.or(self.part("tag").filter(|it| it.size() > 0).map(Self::from))
    }

    /// The value of that member for a variant, unless the variant is for all other values.
    pub(super) fn discriminant(self) -> Option<u128> {
        if self.role != Role::Variant {
            return self.node.discriminant();
        }
        let constant = |name| self.part(name)?.discriminant();
        let wide = || Some(constant("DISCR128_EXACT_HI")? << 64 | constant("DISCR128_EXACT_LO")?);
        constant("DISCR_EXACT").or_else(wide)
    }
}

/// A name as rustc writes it for DWARF.
fn as_in_rust(name: &str) -> String {
    if !name.contains('$') {
        return name.into();
    }
    let word = |word: &str| match word.split_once('$') {
        Some(("str", "")) => "str".into(),
        Some(("never", "")) => "!".into(),
        Some((kind, number)) => format!("{{{kind}#{number}}}"),
        None => word.into(),
    };
    let path = |text: &str| Vec::from_iter(text.trim_end().split("::").map(word)).join("::");
    let (mut out, mut open) = (String::new(), Vec::new());
    for piece in name.split_inclusive(['<', ',', '>']) {
        let text = piece.trim_end_matches(['<', ',', '>']);
        let form = FORMS.iter().find_map(|(name, form)| Some((text.strip_suffix(name)?, *form)));
        let (text, mark) = match piece.chars().last() {
            Some('<') => {
                let (text, [before, between, after]) = form.unwrap_or((text, ["<", ", ", ">"]));
                open.push((between, after));
                (text, before)
            }
            Some(',') => (text, open.last().map_or(", ", |it| it.0)),
            Some('>') => (text, open.pop().map_or(">", |it| it.1)),
            _ => (text, ""),
        };
        // A function pointer starts with what it returns, which must not be taken for its own kind.
        if open.is_empty() && text.contains("(*)(") && !out.starts_with("fn ") {
            out.insert_str(0, "fn ");
        }
        out += &(path(text) + mark);
    }
    out
}

#[test]
fn names_for_microsofts_debuggers_are_read_as_rust() {
    let cases = [
        ("ref_mut$<slice2$<u32> >", "&mut [u32]"),
        (
            "alloc::boxed::Box<str$,alloc::alloc::Global>",
            "alloc::boxed::Box<str, alloc::alloc::Global>",
        ),
        ("ref$<array$<enum2$<core::option::Option<u8> >,3> >", "&[core::option::Option<u8>; 3]"),
        ("tuple$<u8,ptr_const$<never$> >", "(u8, *const !)"),
        ("a::impl$2::f::closure_env$0<tuple$<> >", "a::{impl#2}::f::{closure_env#0}<()>"),
        ("ref$<u8> (*)(u8)", "fn &u8 (*)(u8)"),
    ];
    assert_eq!(cases.map(|it| as_in_rust(it.0)), cases.map(|it| it.1));
}
