//! A function's body: its records, the casts between them, and the numbering of its values.
//!
//! A value is numbered by the order of the records, after all constants, and named by its distance
//! from the record that uses it. So bodies are built with placeholders, and numbered when written.

use std::collections::HashMap;

use warpway_llvm::Metadata;
use warpway_llvm::{Block, Opcode, Value, ValueKind};

use super::Writer;
use super::instructions::{BITCAST, CAST};
use super::metadata::{Attachments, Field, Node, Nodes};
use super::stream::{Stream, signed};
use crate::error::{Result, lack};
use crate::types::Ty;

const BLOCK: u64 = 12;
const NAME_BLOCK: u64 = 14;
const ATTACHMENT_BLOCK: u64 = 16;
const BLOCK_COUNT: u64 = 1;
const SAME_LOCATION: u64 = 33;
const LOCATION: u64 = 35;
const VALUE_NAME: u64 = 1;
const BLOCK_NAME: u64 = 2;
const ATTACHMENT: u64 = 11;

/// Stands for a parameter or a result.
#[derive(Clone, Copy)]
pub(super) struct Slot(usize);

#[derive(Clone, Copy)]
pub(super) enum Id {
    Constant(u64),
    Local(Slot),
    Metadata(Node),
}

#[derive(Clone, Copy)]
pub(super) enum Operand {
    Field(Field),
    /// A value whose type the reader knows.
    Bare(Id),
    /// A value, followed by the number of its type if it is defined later.
    Typed(Id, u64),
    /// A value by its number, not its distance.
    Absolute(Id),
    /// A phi's value.
    Signed(Id),
}

impl<T: Into<u64>> From<T> for Operand {
    fn from(number: T) -> Operand {
        Operand::Field(Field::Number(number.into()))
    }
}

struct Record {
    code: u64,
    operands: Vec<Operand>,
    result: Option<Slot>,
}

#[derive(Default)]
pub(super) struct Body {
    slots: usize,
    parameters: usize,
    blocks: u64,
    records: Vec<Record>,
    value_names: Vec<(Slot, Vec<u8>)>,
    block_names: Vec<(u64, String)>,
    /// By the position of an instruction; the function's own have none.
    attachments: Vec<(Option<u64>, Attachments)>,
}

/// Builds one body.
pub(super) struct BodyWriter<'w, 'a, 'm> {
    pub(super) writer: &'w mut Writer<'a, 'm>,
    pub(super) function: Value<'m>,
    body: Body,
    slots: HashMap<Value<'m>, Slot>,
    blocks: HashMap<Block<'m>, u64>,
    /// The casts that phis need, at the end of each block.
    edge_casts: HashMap<Block<'m>, Vec<(Value<'m>, Ty, Slot)>>,
    instructions: u64,
    location: Option<Metadata<'m>>,
    last_location: Option<Metadata<'m>>,
}

impl<'m> Writer<'_, 'm> {
    pub(super) fn body(&mut self, function: Value<'m>) -> Result<Body> {
        let blocks = function.blocks();
        let mut builder = BodyWriter {
            writer: self,
            function,
            body: Body { blocks: blocks.len() as u64, ..Body::default() },
            slots: HashMap::new(),
            blocks: blocks.iter().copied().zip(0..).collect(),
            edge_casts: HashMap::new(),
            instructions: 0,
            location: None,
            last_location: None,
        };
        builder.add_all(&blocks)?;
        Ok(builder.body)
    }
}

impl<'m> BodyWriter<'_, '_, 'm> {
    fn add_all(&mut self, blocks: &[Block<'m>]) -> Result<()> {
        self.function.parameters().into_iter().for_each(|parameter| _ = self.slot(parameter));
        self.body.parameters = self.body.slots;
        self.attach(None, self.function)?;
        let blocks: Vec<_> = blocks.iter().map(|&block| (block, block.instructions())).collect();
        for &phi in
            blocks.iter().flat_map(|(_, all)| all.iter().take_while(|it| it.is(Opcode::Phi)))
        {
            self.plan_edge_casts(phi);
        }
        for (number, (block, instructions)) in (0..).zip(blocks) {
            self.body
                .block_names
                .extend(Some((number, block.label())).filter(|it| !it.1.is_empty()));
            let terminator = block.terminator();
            for instruction in instructions {
                self.location = instruction.debug_location();
                if instruction == terminator {
                    self.add_edge_casts(block)?;
                }
                self.add_instruction(instruction).map_err(|lack| lack.at(instruction))?;
            }
        }
        Ok(())
    }

    fn new_slot(&mut self) -> Slot {
        self.body.slots += 1;
        Slot(self.body.slots - 1)
    }

    fn slot(&mut self, value: Value<'m>) -> Slot {
        if let Some(&slot) = self.slots.get(&value) {
            return slot;
        }
        let (slot, name) = (self.new_slot(), value.name_bytes());
        self.body.value_names.extend((!name.is_empty()).then_some((slot, name)));
        self.slots.insert(value, slot);
        slot
    }

    pub(super) fn block(&self, block: Block<'m>) -> Operand {
        self.blocks[&block].into()
    }

    pub(super) fn ty(&mut self, ty: Ty) -> Result<Operand> {
        Ok(self.writer.type_id(ty)?.into())
    }

    pub(super) fn of(&self, value: Value<'m>) -> Ty {
        self.writer.types.of(value)
    }

    fn push(&mut self, code: u64, operands: Vec<Operand>, result: Option<Slot>) -> Result<()> {
        self.body.records.push(Record { code, operands, result });
        self.instructions += 1;
        let Some(location) = self.location else { return Ok(()) };
        let (code, mut operands) = (LOCATION, Vec::new());
        if self.last_location.replace(location) == Some(location) {
            self.body.records.push(Record { code: SAME_LOCATION, operands, result: None });
            return Ok(());
        }
        let ((line, column), nodes) =
            (location.line_and_column().unwrap_or_default(), location.operands());
        operands.extend([Operand::from(line), column.into()]);
        for index in 0..2 {
            let node = self.writer.node(nodes.get(index).copied().flatten())?;
            operands.push(Operand::Field(Field::Optional(node)));
        }
        self.body.records.push(Record { code, operands, result: None });
        Ok(())
    }

    fn attach(&mut self, position: Option<u64>, owner: Value<'m>) -> Result<()> {
        let attachments = self.writer.attachments(owner)?;
        self.body.attachments.extend((!attachments.is_empty()).then_some((position, attachments)));
        Ok(())
    }

    /// Adds the record for `instruction`, whose result a reader will take to have type `natural`.
    pub(super) fn define(
        &mut self,
        instruction: Value<'m>,
        natural: Ty,
        code: u64,
        operands: Vec<Operand>,
    ) -> Result<()> {
        self.attach(Some(self.instructions), instruction)?;
        if instruction.ty().is_void() {
            return self.push(code, operands, None);
        }
        let (slot, wanted) = (self.slot(instruction), self.of(instruction));
        self.writer.type_id(natural)?;
        if natural == wanted {
            return self.push(code, operands, Some(slot));
        }
        let uncast = self.new_slot();
        self.push(code, operands, Some(uncast))?;
        self.cast(uncast, natural, wanted, slot)
    }

    fn cast(&mut self, source: Slot, from: Ty, to: Ty, result: Slot) -> Result<()> {
        let source = Operand::Typed(Id::Local(source), self.writer.type_id(from)?);
        let operands = vec![source, self.ty(to)?, BITCAST.into()];
        self.push(CAST, operands, Some(result))
    }

    /// `value` as a `ty`, after a cast if it has another pointee.
    pub(super) fn id(&mut self, value: Value<'m>, ty: Ty) -> Result<Id> {
        if is_local(value) {
            let (mut slot, own) = (self.slot(value), self.of(value));
            if own != ty {
                let source = std::mem::replace(&mut slot, self.new_slot());
                self.cast(source, own, ty, slot)?;
            }
            return Ok(Id::Local(slot));
        }
        let Some(metadata) = value.as_metadata() else {
            return self.writer.constant(value, ty).map(Id::Constant);
        };
        match self.writer.node(Some(metadata))? {
            Some(node) => Ok(Id::Metadata(node)),
            None => lack("debug information as an argument"),
        }
    }

    pub(super) fn bare(&mut self, value: Value<'m>, ty: Ty) -> Result<Operand> {
        self.id(value, ty).map(Operand::Bare)
    }

    pub(super) fn typed(&mut self, value: Value<'m>, ty: Ty) -> Result<Operand> {
        Ok(Operand::Typed(self.id(value, ty)?, self.writer.type_id(ty)?))
    }

    /// `value`, with the type that it has.
    pub(super) fn own(&mut self, value: Value<'m>) -> Result<Operand> {
        self.typed(value, self.of(value))
    }

    fn edge_cast(&self, value: Value<'m>, from: Block<'m>, ty: Ty) -> Option<Slot> {
        let casts = self.edge_casts.get(&from)?;
        casts.iter().find(|cast| (cast.0, cast.1) == (value, ty)).map(|cast| cast.2)
    }

    fn plan_edge_casts(&mut self, phi: Value<'m>) {
        let ty = self.of(phi);
        for (value, from) in phi.incoming() {
            if is_local(value) && self.of(value) != ty && self.edge_cast(value, from, ty).is_none()
            {
                let slot = self.new_slot();
                self.edge_casts.entry(from).or_default().push((value, ty, slot));
            }
        }
    }

    fn add_edge_casts(&mut self, block: Block<'m>) -> Result<()> {
        for (value, ty, slot) in self.edge_casts.get(&block).cloned().unwrap_or_default() {
            let source = self.slot(value);
            self.cast(source, self.of(value), ty, slot)?;
        }
        Ok(())
    }

    /// The value that a phi of type `ty` takes from a block.
    pub(super) fn incoming(
        &mut self,
        value: Value<'m>,
        from: Block<'m>,
        ty: Ty,
    ) -> Result<Operand> {
        Ok(Operand::Signed(match self.edge_cast(value, from, ty) {
            Some(slot) => Id::Local(slot),
            None => self.id(value, ty)?,
        }))
    }
}

/// The C API takes the constants that it has no name for to be instructions.
fn is_local(value: Value<'_>) -> bool {
    matches!(value.kind(), ValueKind::Instruction | ValueKind::Argument) && !value.is_constant()
}

impl Body {
    /// `first` is the number of the first parameter.
    pub(super) fn write(&self, stream: &mut Stream, first: u64, nodes: &Nodes<'_>) {
        let mut numbers = vec![0; self.slots];
        let results = self.records.iter().filter_map(|record| record.result);
        for (number, slot) in (first..).zip((0..self.parameters).map(Slot).chain(results)) {
            numbers[slot.0] = number;
        }
        let number = |id| match id {
            Id::Constant(number) => number,
            Id::Local(slot) => numbers[slot.0],
            Id::Metadata(node) => nodes.id(node),
        };
        stream.block(BLOCK, |stream| {
            stream.record(BLOCK_COUNT, &[self.blocks]);
            let (mut next, mut operands) = (first + self.parameters as u64, Vec::new());
            for record in &self.records {
                let distance = |id| next as i64 - number(id) as i64;
                operands.clear();
                for &operand in &record.operands {
                    operands.push(match operand {
                        Operand::Field(field) => nodes.number(field),
                        Operand::Bare(id) | Operand::Typed(id, _) => (distance(id) as u32).into(),
                        Operand::Absolute(id) => number(id),
                        Operand::Signed(id) => signed(distance(id)),
                    });
                    if let Operand::Typed(id, ty) = operand
                        && distance(id) <= 0
                    {
                        operands.push(ty);
                    }
                }
                stream.record(record.code, &operands);
                next += u64::from(record.result.is_some());
            }
            self.write_names(stream, &numbers);
            if !self.attachments.is_empty() {
                stream.block(ATTACHMENT_BLOCK, |stream| {
                    for (position, attachments) in &self.attachments {
                        stream.record(ATTACHMENT, &nodes.attached(*position, attachments));
                    }
                });
            }
        });
    }

    fn write_names(&self, stream: &mut Stream, numbers: &[u64]) {
        if self.value_names.is_empty() && self.block_names.is_empty() {
            return;
        }
        stream.block(NAME_BLOCK, |stream| {
            for (slot, name) in &self.value_names {
                stream.named(VALUE_NAME, numbers[slot.0], name);
            }
            for (block, name) in &self.block_names {
                stream.named(BLOCK_NAME, *block, name.as_bytes());
            }
        });
    }
}
