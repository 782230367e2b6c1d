//! Reading debug information: where an instruction came from, and what a type holds.

use std::ptr::null_mut;

use crate::sys::{Ref, counted, llvm};
use crate::{Module, Value, ValueKind};

/// A position in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// The file, as its compiler was given it.
    pub file: String,
    /// The folder that `file` is relative to.
    pub directory: String,
    /// The line, from 1; 0 if the optimiser merged several.
    pub line: u32,
    /// The column, from 1; 0 if unknown.
    pub column: u32,
}

/// One level of a call chain.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    /// The function's symbol, or failing that its name in the source.
    pub function: String,
    /// The place within it.
    pub location: Option<Location>,
}

/// A node of debug information. The C API has few accessors, so fields are read by position.
#[derive(Clone, Copy)]
struct Node<'m> {
    raw: Ref,
    module: &'m Module,
}

const STRING: u32 = 0;
const TUPLE: u32 = 4;
const BASIC_TYPE: u32 = 11;
const DERIVED_TYPE: u32 = 12;
const COMPOSITE_TYPE: u32 = 13;
const SUBPROGRAM: u32 = 17;
const LEXICAL_BLOCK: u32 = 18;
const LEXICAL_BLOCK_FILE: u32 = 19;
const TYPE_PARAMETER: u32 = 22;

impl<'m> Node<'m> {
    fn new(raw: Ref, module: &'m Module) -> Option<Node<'m>> {
        (!raw.is_null()).then_some(Node { raw, module })
    }

    fn kind(self) -> u32 {
        llvm!(LLVMGetMetadataKind(self.raw))
    }

    fn as_value(self) -> Ref {
        llvm!(LLVMMetadataAsValue(self.module.context().raw(), self.raw))
    }

    fn fields(self) -> Vec<Option<Node<'m>>> {
        if self.kind() < TUPLE {
            return Vec::new();
        }
        let node = self.as_value();
        let mut fields = vec![null_mut(); llvm!(LLVMGetMDNodeNumOperands(node)) as usize];
        llvm!(LLVMGetMDNodeOperands(node, fields.as_mut_ptr()));
        let wrap = |field: Ref| {
            let raw = if field.is_null() { field } else { llvm!(LLVMValueAsMetadata(field)) };
            Node::new(raw, self.module)
        };
        fields.into_iter().map(wrap).collect()
    }

    fn field(self, index: usize) -> Option<Node<'m>> {
        *self.fields().get(index)?
    }

    fn list(self, index: usize) -> impl Iterator<Item = Node<'m>> {
        self.field(index).map(Node::fields).into_iter().flatten().flatten()
    }

    fn text(self, index: usize) -> Option<String> {
        let string = self.field(index).filter(|field| field.kind() == STRING)?.as_value();
        Some(counted(|length| llvm!(LLVMGetMDString(string, length))))
    }

    /// The name of the function that this scope lies in.
    fn function_name(self) -> Option<String> {
        const PARENT: usize = 1;
        const NAME: usize = 2;
        const SYMBOL: usize = 3;
        match self.kind() {
            SUBPROGRAM => self.text(SYMBOL).or_else(|| self.text(NAME)),
            LEXICAL_BLOCK | LEXICAL_BLOCK_FILE => self.field(PARENT)?.function_name(),
            _ => None,
        }
    }
}

impl<'m> Value<'m> {
    /// Where an instruction is in the source, then each call that it was inlined through.
    /// The last frame is the function that holds it now.
    pub fn frames(self) -> Vec<Frame> {
        let mut frames = Vec::new();
        let mut next = llvm!(LLVMInstructionGetDebugLoc(self.expect(ValueKind::Instruction)));
        while !next.is_null() {
            let scope = llvm!(LLVMDILocationGetScope(next));
            let file = llvm!(LLVMDIScopeGetFile(scope));
            let location = (!file.is_null()).then(|| Location {
                file: counted(|length| llvm!(LLVMDIFileGetFilename(file, length))),
                directory: counted(|length| llvm!(LLVMDIFileGetDirectory(file, length))),
                line: llvm!(LLVMDILocationGetLine(next)),
                column: llvm!(LLVMDILocationGetColumn(next)),
            });
            let function = Node::new(scope, self.module).and_then(Node::function_name);
            frames.push(Frame { function: function.unwrap_or_default(), location });
            next = llvm!(LLVMDILocationGetInlinedAt(next));
        }
        if frames.is_empty() {
            frames.push(Frame { function: self.parent().name(), location: None });
        }
        frames
    }

    /// The file, line and column of an instruction, without the calls that it was inlined through.
    pub fn position(self) -> Option<(String, u32, u32)> {
        let present = |raw: Ref| (!raw.is_null()).then_some(raw);
        let at = present(llvm!(LLVMInstructionGetDebugLoc(self.expect(ValueKind::Instruction))))?;
        let scope = llvm!(LLVMDILocationGetScope(at));
        let file = present(llvm!(LLVMDIScopeGetFile(scope)))?;
        let name = counted(|length| llvm!(LLVMDIFileGetFilename(file, length)));
        Some((name, llvm!(LLVMDILocationGetLine(at)), llvm!(LLVMDILocationGetColumn(at))))
    }

    /// The generic arguments of a function that has full debug information, by parameter name.
    pub fn type_arguments(self) -> Vec<(String, DebugType<'m>)> {
        const TEMPLATE_PARAMETERS: usize = 9;
        let subprogram = llvm!(LLVMGetSubprogram(self.expect(ValueKind::Function)));
        Node::new(subprogram, self.module)
            .into_iter()
            .flat_map(|node| node.list(TEMPLATE_PARAMETERS))
            .filter(|parameter| parameter.kind() == TYPE_PARAMETER)
            .filter_map(|parameter| {
                Some((parameter.text(0)?, DebugType::new(parameter.field(1)?)?))
            })
            .collect()
    }
}

/// A source type, or a member of one.
#[derive(Clone, Copy)]
pub struct DebugType<'m>(Node<'m>);

impl<'m> DebugType<'m> {
    const BASE: usize = 5;
    const ELEMENTS: usize = 6;

    fn new(node: Node<'m>) -> Option<DebugType<'m>> {
        matches!(node.kind(), BASIC_TYPE | DERIVED_TYPE | COMPOSITE_TYPE).then_some(DebugType(node))
    }

    fn tag(self) -> u16 {
        llvm!(LLVMGetDINodeTag(self.0.raw))
    }

    /// The name, which may be empty.
    pub fn name(self) -> String {
        counted(|length| llvm!(LLVMDITypeGetName(self.0.raw, length)))
    }

    /// The size in bits.
    pub fn bits(self) -> u64 {
        llvm!(LLVMDITypeGetSizeInBits(self.0.raw))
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
        let parts: Vec<_> = match node.kind() {
            DERIVED_TYPE if !self.is_pointer() => node.field(Self::BASE).into_iter().collect(),
            COMPOSITE_TYPE => node.list(Self::ELEMENTS).chain(node.field(Self::BASE)).collect(),
            _ => Vec::new(),
        };
        parts.into_iter().filter_map(DebugType::new).collect()
    }
}

impl Module {
    /// Makes each function's symbol its name in debug information, where `wanted` accepts the
    /// symbol. `strip-nonlinetable-debuginfo` keeps only names.
    pub fn name_frames_by_symbol(&self, wanted: impl Fn(&str) -> bool) {
        const PARENT: usize = 1;
        const NAME: u32 = 2;
        const SYMBOL: usize = 3;
        let mut seen = std::collections::HashSet::new();
        for instruction in self.instructions() {
            let mut next = llvm!(LLVMInstructionGetDebugLoc(instruction.raw));
            while !next.is_null() && seen.insert(next) {
                let mut scope = Node::new(llvm!(LLVMDILocationGetScope(next)), self);
                while let Some(node) = scope.filter(|node| seen.insert(node.raw)) {
                    scope = node.field(PARENT).filter(|_| node.kind() != SUBPROGRAM);
                    if node.kind() == SUBPROGRAM
                        && node.text(SYMBOL).is_some_and(|symbol| wanted(&symbol))
                        && let Some(symbol) = node.field(SYMBOL)
                    {
                        llvm!(LLVMReplaceMDNodeOperandWith(node.as_value(), NAME, symbol.raw));
                    }
                }
                next = llvm!(LLVMDILocationGetInlinedAt(next));
            }
        }
    }
}
