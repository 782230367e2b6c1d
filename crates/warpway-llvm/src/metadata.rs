//! Reading metadata: named lists, attachments, module flags, and the nodes below them.

use std::fmt;
use std::iter::successors;
use std::ops::Range;
use std::ptr::null_mut;

use crate::liveness::Birth;
use crate::sys::{Ref, bytes, c_string, counted, llvm, owned};
use crate::{Module, Value, ValueKind};

/// A string, a value or a node. Equal metadata is the same object, unless it is `distinct`.
#[derive(Clone, Copy)]
pub struct Metadata<'m> {
    raw: Ref,
    module: &'m Module,
    born: Birth,
}

crate::value::identity!(Metadata);

/// The kinds of metadata that are told apart: what line tables need, and what is not debug
/// information at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MetadataKind {
    /// `!"text"`.
    Text,
    /// A constant, a symbol, or within a call a local value.
    Value,
    /// `!{..}`.
    Tuple,
    /// `DILocation`.
    Location,
    /// `DIFile`.
    File,
    /// `DICompileUnit`.
    Unit,
    /// `DISubprogram`.
    Subprogram,
    /// `DILexicalBlock`.
    Block,
    /// `DILexicalBlockFile`.
    BlockFile,
    /// Any other debug information.
    Other,
}

/// What an attachment is for. It prints as its name, such as `range`; that is slow, so keep the text.
#[derive(Clone, Copy)]
pub struct AttachmentKind<'m> {
    /// A number that has a meaning only in the module's context.
    raw: u32,
    module: &'m Module,
}

crate::value::identity!(AttachmentKind);

/// The C API has no accessor for the name, so it is read from a variable that is made for the purpose.
impl fmt::Display for AttachmentKind<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scratch = self.module.context().module("");
        let variable = scratch.add_variable("v", scratch.int(8), 0);
        let empty = llvm!(LLVMMDNodeInContext2(scratch.context().raw(), null_mut(), 0));
        llvm!(LLVMGlobalSetMetadata(variable.raw, self.raw, empty));
        f.write_str(variable.to_string().split('!').nth(1).unwrap_or_default().trim_end())
    }
}

/// `DIArgList`, which holds values and is no node.
const ARGUMENT_LIST: u32 = 34;

/// Whether LLVM may free this metadata when a value is replaced. It keeps nodes and strings.
pub(crate) fn holds_values(metadata: Ref) -> bool {
    matches!(llvm!(LLVMGetMetadataKind(metadata)), 1 | 2 | ARGUMENT_LIST)
}

impl<'m> Metadata<'m> {
    pub(crate) fn new(raw: Ref, module: &'m Module) -> Option<Metadata<'m>> {
        let born = match (!raw.is_null()).then(|| holds_values(raw))? {
            true => module.context().clock().birth(),
            false => Birth::LASTING,
        };
        Some(Metadata { raw, module, born })
    }

    /// What a field of this node holds.
    pub(crate) fn linked(self, raw: Ref) -> Option<Metadata<'m>> {
        Metadata::new(raw, self.module)
    }

    pub(crate) fn live(self) -> Ref {
        self.module.context().clock().check(null_mut(), self.born);
        self.raw
    }

    /// The C API hands a constant out as itself, and a node wrapped in a value. Wrapping turns a
    /// tuple of one constant into the constant, which is undone here, and `!{null}` into `!{}`.
    fn unwrap(value: Ref, module: &'m Module) -> Option<Metadata<'m>> {
        let is_node = module.maybe_value(value)?.is_metadata();
        let mut inner = Metadata::new(llvm!(LLVMValueAsMetadata(value)), module)?;
        if is_node && inner.kind() == MetadataKind::Value {
            let tuple = llvm!(LLVMMDNodeInContext2(module.context().raw(), &mut inner.raw, 1));
            return Metadata::new(tuple, module);
        }
        Some(inner)
    }

    pub(crate) fn wrapped(self) -> Ref {
        llvm!(LLVMMetadataAsValue(self.module.context().raw(), self.live()))
    }

    pub(crate) fn number(self) -> u32 {
        llvm!(LLVMGetMetadataKind(self.live()))
    }

    fn is_node(self) -> bool {
        const TUPLE: u32 = 4;
        self.number() >= TUPLE && self.number() != ARGUMENT_LIST
    }

    /// What kind of metadata this is.
    pub fn kind(self) -> MetadataKind {
        match self.number() {
            0 => MetadataKind::Text,
            1 | 2 => MetadataKind::Value,
            4 => MetadataKind::Tuple,
            5 => MetadataKind::Location,
            15 => MetadataKind::File,
            16 => MetadataKind::Unit,
            17 => MetadataKind::Subprogram,
            18 => MetadataKind::Block,
            19 => MetadataKind::BlockFile,
            _ => MetadataKind::Other,
        }
    }

    /// The bytes of a string.
    pub fn as_bytes(self) -> Option<Vec<u8>> {
        (self.kind() == MetadataKind::Text).then(|| {
            let mut length = 0;
            let start = llvm!(LLVMGetMDString(self.wrapped(), &mut length));
            bytes(start, length as usize).to_vec()
        })
    }

    /// The text of a string.
    pub fn as_text(self) -> Option<String> {
        self.as_bytes().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The value that this holds.
    pub fn as_value(self) -> Option<Value<'m>> {
        (self.kind() == MetadataKind::Value).then(|| {
            let mut value = null_mut();
            llvm!(LLVMGetMDNodeOperands(self.wrapped(), &mut value));
            self.module.value(value)
        })
    }

    /// The integer that this holds.
    pub fn as_u64(self) -> Option<u64> {
        self.as_value()?.as_u64()
    }

    /// A node's operands, where `None` is `null`. What is not a node has none.
    pub fn operands(self) -> Vec<Option<Metadata<'m>>> {
        self.pick(0..usize::MAX)
    }

    /// Operand `index` of a node.
    pub fn operand(self, index: usize) -> Option<Metadata<'m>> {
        self.pick(index..index.saturating_add(1)).pop()?
    }

    fn pick(self, wanted: Range<usize>) -> Vec<Option<Metadata<'m>>> {
        if !self.is_node() {
            return Vec::new();
        }
        let node = self.wrapped();
        let inner = llvm!(LLVMValueAsMetadata(node));
        if inner != self.raw {
            let inner = Metadata::new(inner, self.module);
            let only = inner.filter(|inner| inner.kind() == MetadataKind::Value);
            return Vec::from_iter(wanted.contains(&0).then_some(only));
        }
        let mut operands = vec![null_mut(); llvm!(LLVMGetMDNodeNumOperands(node)) as usize];
        llvm!(LLVMGetMDNodeOperands(node, operands.as_mut_ptr()));
        let picked = operands.into_iter().take(wanted.end).skip(wanted.start);
        picked.map(|operand| Metadata::unwrap(operand, self.module)).collect()
    }

    /// Whether a node is `distinct`.
    pub fn is_distinct(self) -> bool {
        if self.kind() != MetadataKind::Tuple {
            let distinct = |(_, node): (&str, &str)| node.starts_with("distinct ");
            return self.is_node() && self.to_string().split_once(" = ").is_some_and(distinct);
        }
        // To print a tuple that a call takes, LLVM would number the whole module.
        let mut operands: Vec<_> =
            self.operands().iter().map(|it| it.map_or(null_mut(), |it| it.raw)).collect();
        let context = self.module.context().raw();
        llvm!(LLVMMDNodeInContext2(context, operands.as_mut_ptr(), operands.len())) != self.raw
    }

    /// A field of a debug node that is no operand, as LLVM prints it: `line`, `spFlags`,
    /// `language`. LLVM leaves out a field that is zero.
    #[doc(hidden)]
    pub fn field(self, name: &str) -> Option<String> {
        let text = self.to_string();
        // A quote within a string is printed as an escape.
        let unquoted: String = text.split('"').step_by(2).collect();
        let fields = unquoted.split_once('(')?.1.strip_suffix(')')?;
        let value = |field: &str| Some(field.strip_prefix(name)?.strip_prefix(": ")?.to_owned());
        fields.split(", ").find_map(value)
    }

    /// The line and column of a `DILocation`. Operand 0 is its scope, and 1 where it was inlined.
    pub fn line_and_column(self) -> Option<(u32, u32)> {
        (self.kind() == MetadataKind::Location).then(|| {
            (llvm!(LLVMDILocationGetLine(self.raw)), llvm!(LLVMDILocationGetColumn(self.raw)))
        })
    }
}

impl fmt::Display for Metadata<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&owned(llvm!(LLVMPrintValueToString(self.wrapped()))))
    }
}

impl Module {
    /// The names of the module's lists of metadata, without the `!`.
    pub fn metadata_names(&self) -> Vec<String> {
        let present = |raw: Ref| (!raw.is_null()).then_some(raw);
        let first = present(llvm!(LLVMGetFirstNamedMetadata(self.raw)));
        successors(first, |&last| present(llvm!(LLVMGetNextNamedMetadata(last))))
            .map(|list| counted(|length| llvm!(LLVMGetNamedMetadataName(list, length))))
            .collect()
    }

    /// The nodes of the list called `name`. Empty if there is no such list.
    pub fn named_metadata(&self, name: &str) -> Vec<Metadata<'_>> {
        let name = c_string(name);
        let count = llvm!(LLVMGetNamedMetadataNumOperands(self.raw, name.as_ptr()));
        let mut nodes = vec![null_mut(); count as usize];
        llvm!(LLVMGetNamedMetadataOperands(self.raw, name.as_ptr(), nodes.as_mut_ptr()));
        nodes.into_iter().filter_map(|node| Metadata::unwrap(node, self)).collect()
    }

    /// The value of the module flag `key`.
    pub fn flag(&self, key: &str) -> Option<Metadata<'_>> {
        let flags = self.named_metadata("llvm.module.flags");
        flags.into_iter().find_map(|flag| match flag.operands()[..] {
            [_, Some(name), value] if name.as_text()? == key => value,
            _ => None,
        })
    }
}

impl<'m> Value<'m> {
    /// What is attached to an instruction, a function or a variable. An instruction's `dbg` is not
    /// among these: see [`Value::debug_location`].
    pub fn attachments(self) -> Vec<(AttachmentKind<'m>, Metadata<'m>)> {
        let mut count = 0;
        let entries = match self.kind() {
            ValueKind::Instruction => {
                llvm!(LLVMInstructionGetAllMetadataOtherThanDebugLoc(self.raw, &mut count))
            }
            ValueKind::Function | ValueKind::Variable => {
                llvm!(LLVMGlobalCopyAllMetadata(self.raw, &mut count))
            }
            _ => return Vec::new(),
        };
        let entry = |index| {
            let kind = llvm!(LLVMValueMetadataEntriesGetKind(entries, index));
            let node = llvm!(LLVMValueMetadataEntriesGetMetadata(entries, index));
            Some((
                AttachmentKind { raw: kind, module: self.module },
                Metadata::new(node, self.module)?,
            ))
        };
        let attachments = (0..count as u32).filter_map(entry).collect();
        llvm!(LLVMDisposeValueMetadataEntries(entries));
        attachments
    }

    /// The first attachment called `name`, such as `kernel_arg_type`, or a function's `dbg`.
    pub fn attachment(self, name: &str) -> Option<Metadata<'m>> {
        let (context, start) = (self.module.context().raw(), name.as_ptr().cast());
        let wanted = llvm!(LLVMGetMDKindIDInContext(context, start, name.len() as u32));
        self.attachments().into_iter().find(|&(kind, _)| kind.raw == wanted).map(|(_, node)| node)
    }

    /// An instruction's `DILocation`.
    pub fn debug_location(self) -> Option<Metadata<'m>> {
        let location = llvm!(LLVMInstructionGetDebugLoc(self.expect(ValueKind::Instruction)));
        // Until the module is verified, this can be any node.
        Metadata::new(location, self.module).filter(|it| it.kind() == MetadataKind::Location)
    }

    pub(crate) fn is_metadata(self) -> bool {
        self.class() == crate::versions::Class::Metadata
    }

    /// The metadata that an argument of type `metadata` stands for.
    pub fn as_metadata(self) -> Option<Metadata<'m>> {
        self.is_metadata()
            .then(|| Metadata::new(llvm!(LLVMValueAsMetadata(self.raw)), self.module))?
    }
}
