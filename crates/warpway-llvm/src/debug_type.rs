//! What a type of the source holds, by full debug information. The C API has few accessors, so
//! fields are read by position.

use crate::sys::{counted, llvm};
use crate::{Metadata, Value, ValueKind};

const BASIC_TYPE: u32 = 11;
const DERIVED_TYPE: u32 = 12;
const COMPOSITE_TYPE: u32 = 13;
const TYPE_PARAMETER: u32 = 22;

fn list(node: Metadata<'_>, index: usize) -> impl Iterator<Item = Metadata<'_>> {
    node.operand(index).map(Metadata::operands).into_iter().flatten().flatten()
}

impl<'m> Value<'m> {
    /// The generic arguments of a function that has full debug information, by parameter name.
    #[doc(hidden)]
    pub fn type_arguments(self) -> Vec<(String, DebugType<'m>)> {
        const TEMPLATE_PARAMETERS: usize = 9;
        let subprogram = llvm!(LLVMGetSubprogram(self.expect(ValueKind::Function)));
        Metadata::new(subprogram, self.module)
            .into_iter()
            .flat_map(|node| list(node, TEMPLATE_PARAMETERS))
            .filter(|parameter| parameter.number() == TYPE_PARAMETER)
            .filter_map(|it| Some((it.operand(0)?.as_text()?, DebugType::new(it.operand(1)?)?)))
            .collect()
    }
}

/// A source type, or a member of one.
#[derive(Clone, Copy)]
pub struct DebugType<'m>(Metadata<'m>);

impl<'m> DebugType<'m> {
    const BASE: usize = 5;
    const ELEMENTS: usize = 6;

    fn new(node: Metadata<'m>) -> Option<DebugType<'m>> {
        matches!(node.number(), BASIC_TYPE | DERIVED_TYPE | COMPOSITE_TYPE)
            .then_some(DebugType(node))
    }

    fn tag(self) -> u16 {
        llvm!(LLVMGetDINodeTag(self.0.live()))
    }

    /// The name, which may be empty.
    pub fn name(self) -> String {
        counted(|length| llvm!(LLVMDITypeGetName(self.0.live(), length)))
    }

    /// The size in bits.
    pub fn bits(self) -> u64 {
        llvm!(LLVMDITypeGetSizeInBits(self.0.live()))
    }

    /// Whether this is a pointer or reference.
    pub fn is_pointer(self) -> bool {
        const POINTER: u16 = 0x0f;
        const REFERENCE: u16 = 0x10;
        matches!(self.tag(), POINTER | REFERENCE)
    }

    /// Whether this is a field or variant, as against a type.
    pub fn is_member(self) -> bool {
        const MEMBER: u16 = 0x0d;
        self.tag() == MEMBER
    }

    /// What lies directly within: a type's members, an array's element, a member's type.
    pub fn parts(self) -> Vec<DebugType<'m>> {
        let node = self.0;
        let parts: Vec<_> = match node.number() {
            DERIVED_TYPE if !self.is_pointer() => node.operand(Self::BASE).into_iter().collect(),
            COMPOSITE_TYPE => list(node, Self::ELEMENTS).chain(node.operand(Self::BASE)).collect(),
            _ => Vec::new(),
        };
        parts.into_iter().filter_map(DebugType::new).collect()
    }
}
