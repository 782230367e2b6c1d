//! Metadata: strings, nodes, named lists and attachments. All nodes lie in the module's own block.

use std::collections::HashMap;

use warpway_llvm::{AttachmentKind, Metadata, MetadataKind};
use warpway_llvm::{Opcode, Place, TypeKind, Value};

use super::stream::Stream;
use super::{Numbering, Writer};
use crate::Version;
use crate::error::{Result, lack};

const BLOCK: u64 = 15;
const KIND_BLOCK: u64 = 22;
const VALUE: u64 = 2;
const TUPLE: u64 = 3;
const NAME: u64 = 4;
const DISTINCT_TUPLE: u64 = 5;
const KIND: u64 = 6;
const NAMED_LIST: u64 = 10;
const STRINGS: u64 = 35;
const SYMBOL_ATTACHMENT: u64 = 36;

/// Attachments that hold debug information, or that an old verifier reads differently.
const DROPPED: [&str; 9] = [
    "DIAssignID",
    "heapallocsite",
    "annotation",
    "memprof",
    "callsite",
    "noalias.addrspace",
    "mmra",
    "captures",
    "nofpclass",
];

/// A string or a node, whose number is known only when all are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Text(u64),
    Record(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Field {
    Number(u64),
    /// A node's number and one, or 0 for none.
    Optional(Option<Node>),
    Required(Node),
}

/// The number of each kind, with its node.
pub(super) type Attachments = Vec<(u64, Node)>;

#[derive(Default)]
pub(super) struct Nodes<'m> {
    strings: Numbering<Vec<u8>>,
    /// Each record's place among those written, once it is complete.
    places: Vec<u64>,
    records: Vec<(u64, Vec<Field>)>,
    known: HashMap<Metadata<'m>, Option<Node>>,
    kinds: Numbering<String>,
    kind_names: HashMap<AttachmentKind<'m>, String>,
    pub(super) lists: Vec<(String, Vec<Node>)>,
    /// By the number of a variable or a declaration.
    pub(super) symbols: Vec<(u64, Attachments)>,
    pub(super) units: Vec<Node>,
}

impl Nodes<'_> {
    pub(super) fn text(&mut self, text: &[u8]) -> Node {
        Node::Text(self.strings.number(text.to_vec()))
    }

    fn reserve(&mut self) -> usize {
        self.places.push(0);
        self.places.len() - 1
    }

    fn complete(&mut self, index: usize, code: u64, fields: Vec<Field>) -> Node {
        self.places[index] = self.records.len() as u64;
        self.records.push((code, fields));
        Node::Record(index)
    }

    pub(super) fn add(&mut self, code: u64, fields: Vec<Field>) -> Node {
        let index = self.reserve();
        self.complete(index, code, fields)
    }

    pub(super) fn tuple(&mut self, members: &[Option<Node>]) -> Node {
        self.add(TUPLE, members.iter().copied().map(Field::Optional).collect())
    }

    /// Adds to the list called `name`.
    pub(super) fn list(&mut self, name: &str, nodes: impl IntoIterator<Item = Node>) {
        match self.lists.iter_mut().find(|(known, _)| known == name) {
            Some((_, list)) => list.extend(nodes),
            None => self.lists.push((name.to_owned(), nodes.into_iter().collect())),
        }
    }

    pub(super) fn id(&self, node: Node) -> u64 {
        match node {
            Node::Text(index) => index,
            Node::Record(index) => self.strings.all().len() as u64 + self.places[index],
        }
    }

    pub(super) fn number(&self, field: Field) -> u64 {
        match field {
            Field::Number(number) => number,
            Field::Optional(node) => node.map_or(0, |node| self.id(node) + 1),
            Field::Required(node) => self.id(node),
        }
    }

    /// A record of `first`, if there is one, and then attachments.
    pub(super) fn attached(&self, first: Option<u64>, attachments: &Attachments) -> Vec<u64> {
        let pairs = attachments.iter().flat_map(|&(kind, node)| [kind, self.id(node)]);
        first.into_iter().chain(pairs).collect()
    }

    pub(super) fn write(&self, stream: &mut Stream) {
        if !self.kinds.all().is_empty() {
            stream.block(KIND_BLOCK, |stream| {
                for (id, name) in (0..).zip(self.kinds.all()) {
                    stream.named(KIND, id, name.as_bytes());
                }
            });
        }
        let strings = self.strings.all();
        if strings.is_empty() && self.records.is_empty() && self.lists.is_empty() {
            return;
        }
        stream.block(BLOCK, |stream| {
            if !strings.is_empty() {
                let lengths = Stream::pack(strings.iter().map(|text| text.len() as u64));
                let header = [strings.len() as u64, lengths.len() as u64];
                stream.blob(STRINGS, &header, &[lengths, strings.concat()].concat());
            }
            for (code, fields) in &self.records {
                stream.record(*code, &fields.iter().map(|&it| self.number(it)).collect::<Vec<_>>());
            }
            for (name, nodes) in &self.lists {
                // A reader takes the record after a name to be its list, so the name is plain.
                stream.record(NAME, &name.bytes().map(u64::from).collect::<Vec<_>>());
                stream.record(NAMED_LIST, &nodes.iter().map(|&it| self.id(it)).collect::<Vec<_>>());
            }
            for (symbol, attachments) in &self.symbols {
                stream.record(SYMBOL_ATTACHMENT, &self.attached(Some(*symbol), attachments));
            }
        });
    }
}

impl<'m> Writer<'_, 'm> {
    /// `None` for debug information that is no part of a line table.
    pub(super) fn node(&mut self, metadata: Option<Metadata<'m>>) -> Result<Option<Node>> {
        let Some(metadata) = metadata else { return Ok(None) };
        if let Some(&known) = self.nodes.known.get(&metadata) {
            return Ok(known);
        }
        let node = match (metadata.kind(), metadata.as_bytes(), metadata.as_value()) {
            (MetadataKind::Other, ..) => None,
            (_, Some(text), _) => Some(self.nodes.text(&text)),
            (_, _, Some(value)) => Some(self.value_node(value)?),
            (kind, ..) => {
                // It may contain itself.
                let index = self.nodes.reserve();
                self.nodes.known.insert(metadata, Some(Node::Record(index)));
                let (code, fields) = match kind {
                    MetadataKind::Tuple => self.tuple_record(metadata)?,
                    _ => self.line_table_record(metadata, Node::Record(index))?,
                };
                Some(self.nodes.complete(index, code, fields))
            }
        };
        self.nodes.known.insert(metadata, node);
        Ok(node)
    }

    pub(super) fn value_node(&mut self, value: Value<'m>) -> Result<Node> {
        if !value.is_constant() {
            return lack("a local value as metadata");
        }
        let fields = self.typed_constant(value)?.map(Field::Number);
        Ok(self.nodes.add(VALUE, fields.into()))
    }

    fn tuple_record(&mut self, tuple: Metadata<'m>) -> Result<(u64, Vec<Field>)> {
        let members = tuple.operands().into_iter().map(|it| self.node(it).map(Field::Optional));
        let code = if tuple.is_distinct() { DISTINCT_TUPLE } else { TUPLE };
        Ok((code, members.collect::<Result<_>>()?))
    }

    pub(super) fn attachments(&mut self, owner: Value<'m>) -> Result<Attachments> {
        let mut attachments = Vec::new();
        for (kind, metadata) in owner.attachments() {
            let names = self.nodes.kind_names.entry(kind);
            let name = names.or_insert_with(|| kind.to_string()).clone();
            if self.is_kept(owner, &name, metadata)
                && let Some(node) = self.node(Some(metadata))?
            {
                attachments.push((self.nodes.kinds.number(name), node));
            }
        }
        Ok(attachments)
    }

    fn is_kept(&self, owner: Value<'m>, name: &str, metadata: Metadata<'m>) -> bool {
        let is_old = self.version == Version::V7;
        match name {
            "dbg" => owner.is_function() && !owner.is_declaration(),
            // Counts have since gained a string that says where they come from.
            "prof" => metadata.operand(1).is_some_and(|it| it.kind() == MetadataKind::Value),
            "range" | "nonnull" | "align" => is_defined(owner),
            "dereferenceable" | "dereferenceable_or_null" => !is_old || owner.is(Opcode::Load),
            // Without the calls that say where a scope starts, unrolling would make these false.
            "alias.scope" | "noalias" => !is_old,
            _ => !DROPPED.contains(&name),
        }
    }

    pub(super) fn add_named_metadata(&mut self) -> Result<()> {
        for name in self.module.metadata_names() {
            let mut nodes = Vec::new();
            for entry in self.module.named_metadata(&name) {
                nodes.extend(match name.as_str() {
                    "llvm.module.flags" => Some(self.module_flag(entry)?),
                    _ => self.node(Some(entry))?,
                });
            }
            if name != "llvm.dbg.cu" {
                self.nodes.list(&name, nodes);
            }
        }
        Ok(())
    }

    /// A flag, whose behaviour must be the one that the version's own compilers give it.
    fn module_flag(&mut self, flag: Metadata<'m>) -> Result<Node> {
        const ERROR: u32 = 1;
        const MAXIMUM: u32 = 7;
        const MINIMUM: u64 = 8;
        let members = flag.operands().into_iter().map(|it| self.node(it));
        let mut members = members.collect::<Result<Vec<_>>>()?;
        let is_pic =
            flag.operand(1).and_then(Metadata::as_text).is_some_and(|it| it == "PIC Level");
        if flag.operand(0).and_then(Metadata::as_u64) == Some(MINIMUM)
            && (is_pic || self.version < Version::V15)
        {
            members[0] =
                Some(self.value_node(self.module.i32(if is_pic { MAXIMUM } else { ERROR }))?);
        }
        Ok(self.nodes.tuple(&members))
    }
}

/// Whether an instruction's result is a scalar that must not be poison. Only then does a false
/// promise about it mean today what it did up to LLVM 15: undefined behaviour.
fn is_defined(instruction: Value<'_>) -> bool {
    let is_vector = instruction.ty().kind() == TypeKind::Vector;
    let is_call = instruction.is_call() && instruction.has_attribute(Place::Result, "noundef");
    !is_vector && (is_call || instruction.attachment("noundef").is_some())
}
