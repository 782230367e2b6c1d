//! What a type of the source holds, by full debug information. The C API has few accessors, so
//! fields are read by position.

use crate::sys::{counted, llvm};
use crate::{Metadata, Value, ValueKind};

const BASIC_TYPE: u32 = 11;
const DERIVED_TYPE: u32 = 12;
const COMPOSITE_TYPE: u32 = 13;
const NAMESPACE: u32 = 20;
const TYPE_PARAMETER: u32 = 22;

fn list(node: Metadata<'_>, index: usize) -> impl Iterator<Item = Metadata<'_>> {
    node.operand(index).map(Metadata::operands).into_iter().flatten().flatten()
}

fn arguments(node: Metadata<'_>, index: usize) -> Vec<(String, DebugType<'_>)> {
    let parameters = list(node, index).filter(|parameter| parameter.number() == TYPE_PARAMETER);
    let named =
        parameters.map(|it| Some((it.operand(0)?.as_text()?, DebugType::new(it.operand(1)?)?)));
    named.flatten().collect()
}

impl<'m> Value<'m> {
    /// The generic arguments of a function that has full debug information, by parameter name.
    #[doc(hidden)]
    pub fn type_arguments(self) -> Vec<(String, DebugType<'m>)> {
        const TEMPLATE_PARAMETERS: usize = 9;
        let subprogram = llvm!(LLVMGetSubprogram(self.expect(ValueKind::Function)));
        let node = Metadata::new(subprogram, self.module);
        node.map(|node| arguments(node, TEMPLATE_PARAMETERS)).unwrap_or_default()
    }
}

/// A source type, or a member of one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DebugType<'m>(Metadata<'m>);

/// What a [`DebugType`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DebugKind {
    /// A number, or an enum without fields.
    Scalar,
    /// A pointer or a reference of one word.
    Pointer,
    /// A field, or one of the [`DebugKind::Variants`].
    Member,
    /// An array.
    Array,
    /// A struct. That of an enum has [`DebugKind::Variants`] as its only part.
    Struct,
    /// A union.
    Union,
    /// The variants of an enum with fields.
    Variants,
    /// Anything else.
    Other,
}

impl<'m> DebugType<'m> {
    const SCOPE: usize = 1;
    const NAME: usize = 2;
    const BASE: usize = 5;
    /// Of a composite. In a member, this is the value that selects a variant.
    const ELEMENTS: usize = 6;
    const TEMPLATE_PARAMETERS: usize = 8;
    const DISCRIMINATOR: usize = 10;

    fn new(node: Metadata<'m>) -> Option<DebugType<'m>> {
        matches!(node.number(), BASIC_TYPE | DERIVED_TYPE | COMPOSITE_TYPE)
            .then_some(DebugType(node))
    }

    /// What it is, by its tag in DWARF.
    pub fn kind(self) -> DebugKind {
        match llvm!(LLVMGetDINodeTag(self.0.live())) {
            0x04 | 0x24 => DebugKind::Scalar,
            0x0f | 0x10 => DebugKind::Pointer,
            0x0d => DebugKind::Member,
            0x01 => DebugKind::Array,
            0x13 => DebugKind::Struct,
            0x17 => DebugKind::Union,
            0x33 => DebugKind::Variants,
            _ => DebugKind::Other,
        }
    }

    /// The name, which may be empty.
    pub fn name(self) -> String {
        counted(|length| llvm!(LLVMDITypeGetName(self.0.live(), length)))
    }

    /// The namespaces and types that it is declared in, joined by `::`.
    pub fn scope(self) -> String {
        let outer = |node: &Metadata<'m>| {
            node.operand(Self::SCOPE).filter(|it| matches!(it.number(), NAMESPACE | COMPOSITE_TYPE))
        };
        let scopes = std::iter::successors(outer(&self.0), outer);
        let mut names = Vec::from_iter(scopes.filter_map(|it| it.operand(Self::NAME)?.as_text()));
        names.reverse();
        names.join("::")
    }

    /// The size in bytes.
    pub fn size(self) -> u64 {
        llvm!(LLVMDITypeGetSizeInBits(self.0.live())) / 8
    }

    /// The alignment in bytes, or 0 if none is given, as for a number.
    pub fn align(self) -> u64 {
        u64::from(llvm!(LLVMDITypeGetAlignInBits(self.0.live()))) / 8
    }

    /// Where a member lies, in bytes.
    pub fn offset(self) -> u64 {
        llvm!(LLVMDITypeGetOffsetInBits(self.0.live())) / 8
    }

    /// A member's type, an array's element, or what a pointer points to.
    pub fn base(self) -> Option<DebugType<'m>> {
        DebugType::new(self.0.operand(Self::BASE)?)
    }

    /// The fields of a struct or a union, or the variants.
    pub fn members(self) -> Vec<DebugType<'m>> {
        let node = Some(self.0).filter(|node| node.number() == COMPOSITE_TYPE);
        node.into_iter()
            .flat_map(|it| list(it, Self::ELEMENTS))
            .filter_map(DebugType::new)
            .collect()
    }

    /// The number of an array's elements.
    pub fn count(self) -> Option<u64> {
        list(self.0, Self::ELEMENTS).next()?.operand(0)?.as_value()?.as_words()?.first().copied()
    }

    /// The first generic argument of a struct.
    pub fn argument(self) -> Option<DebugType<'m>> {
        arguments(self.0, Self::TEMPLATE_PARAMETERS).first().map(|&(_, ty)| ty)
    }

    /// The member by which [`DebugKind::Variants`] are told apart.
    pub fn discriminator(self) -> Option<DebugType<'m>> {
        DebugType::new(self.0.operand(Self::DISCRIMINATOR)?)
    }

    /// The value of that member for a variant, unless the variant is for all other values.
    pub fn discriminant(self) -> Option<u128> {
        let data = self.0.operand(Self::ELEMENTS)?;
        let words = data.as_value().or_else(|| data.operand(0)?.as_value())?.as_words()?;
        Some(words.iter().take(2).rfold(0, |high, &word| high << 64 | u128::from(word)))
    }
}
