//! Constants. All lie in the module's own block, each after those that it is made of, and each is
//! made with the typing that its user wants.

use std::collections::HashMap;

use warpway_llvm::{Opcode, TypeKind, Value, ValueKind};

use super::Writer;
use super::instructions::{BITCAST, binary_code, cast_code};
use super::stream::{Stream, signed};
use crate::Version;
use crate::error::{Result, lack};
use crate::types::{Shape, Ty};

const BLOCK: u64 = 11;
const SET_TYPE: u64 = 1;
const NULL: u64 = 2;
const UNDEF: u64 = 3;
const INTEGER: u64 = 4;
const WIDE_INTEGER: u64 = 5;
const FLOAT: u64 = 6;
const AGGREGATE: u64 = 7;
const STRING: u64 = 8;
const BINARY: u64 = 10;
const CAST: u64 = 11;
const ADDRESS: u64 = 12;
const ADDRESS_IN_BOUNDS: u64 = 20;
const BLOCK_ADDRESS: u64 = 21;
const DATA: u64 = 22;
const ASSEMBLY_7: u64 = 23;
const POISON: u64 = 26;
const ASSEMBLY: u64 = 30;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Content {
    Record(u64, Vec<u64>),
    Bytes(Vec<u8>),
}

#[derive(Default)]
pub(super) struct Constants<'m> {
    /// The numbers of their types, with their content. They are numbered after the symbols.
    entries: Vec<(u64, Content)>,
    by_content: HashMap<(u64, Content), u64>,
    by_value: HashMap<(Value<'m>, Ty), u64>,
}

impl<'m> Writer<'_, 'm> {
    /// The number of the first value that belongs to a function.
    pub(super) fn first_local(&self) -> u64 {
        (self.symbol_ids.len() + self.constants.entries.len()) as u64
    }

    fn add_constant(&mut self, ty: Ty, content: Content) -> Result<u64> {
        let (key, next) = ((self.type_id(ty)?, content), self.first_local());
        let id = *self.constants.by_content.entry(key.clone()).or_insert(next);
        if id == next {
            self.constants.entries.push(key);
        }
        Ok(id)
    }

    fn add_record(&mut self, ty: Ty, code: u64, operands: Vec<u64>) -> Result<u64> {
        self.add_constant(ty, Content::Record(code, operands))
    }

    fn cast_constant(&mut self, id: u64, from: Ty, to: Ty) -> Result<u64> {
        if from == to {
            return Ok(id);
        }
        let from = self.type_id(from)?;
        self.add_record(to, CAST, vec![BITCAST, from, id])
    }

    /// The number of a constant, a symbol or inline assembly, as a value of type `ty`.
    pub(super) fn constant(&mut self, value: Value<'m>, ty: Ty) -> Result<u64> {
        if let Some(&id) = self.constants.by_value.get(&(value, ty)) {
            return Ok(id);
        }
        let id = match value.kind() {
            _ if value.is_symbol() => match self.symbol_ids.get(&value) {
                Some(&id) => self.cast_constant(id, self.types.of(value), ty)?,
                None => return lack(format!("the address of `{}`", value.name())),
            },
            ValueKind::Undefined if value.is_poison() && self.version > Version::V7 => {
                self.add_record(ty, POISON, Vec::new())?
            }
            ValueKind::Undefined => self.add_record(ty, UNDEF, Vec::new())?,
            _ if value.is_zero() => self.add_record(ty, NULL, Vec::new())?,
            ValueKind::Expression => self.expression(value, ty)?,
            ValueKind::Assembly => self.assembly(value, ty)?,
            ValueKind::Int | ValueKind::Data | ValueKind::Aggregate => {
                let content = self.content(value, ty)?;
                self.add_constant(ty, content)?
            }
            _ => self.block_address(value, ty)?,
        };
        self.constants.by_value.insert((value, ty), id);
        Ok(id)
    }

    /// The number of a constant's own type, and of the constant.
    pub(super) fn typed_constant(&mut self, value: Value<'m>) -> Result<[u64; 2]> {
        let ty = self.types.of(value);
        Ok([self.type_id(ty)?, self.constant(value, ty)?])
    }

    fn content(&mut self, value: Value<'m>, ty: Ty) -> Result<Content> {
        let (code, operands) = match self.types.shape(ty) {
            Shape::Leaf(leaf) => match (leaf.kind(), &bits(value)?[..]) {
                (TypeKind::Int(..=64), _) => {
                    (INTEGER, value.as_i64().into_iter().map(signed).collect())
                }
                (TypeKind::Int(_), words) => {
                    (WIDE_INTEGER, words.iter().map(|&word| signed(word as i64)).collect())
                }
                (TypeKind::Float(80), &[low, high]) => {
                    (FLOAT, vec![high << 48 | low >> 16, low & 0xffff])
                }
                (_, words) => (FLOAT, words.to_vec()),
            },
            _ => return self.members(value, ty),
        };
        Ok(Content::Record(code, operands))
    }

    fn members(&mut self, value: Value<'m>, ty: Ty) -> Result<Content> {
        if let Some(bytes) = value.as_bytes() {
            return Ok(Content::Bytes(bytes));
        }
        let members = (0..value.ty().len() as u32).map(|index| value.member(index));
        let Some(members) = members.collect::<Option<Vec<_>>>().filter(|it| !it.is_empty()) else {
            return lack(format!("the constant `{value}`"));
        };
        let is_packed = value.kind() == ValueKind::Data
            && matches!(
                members[0].ty().kind(),
                TypeKind::Int(8 | 16 | 32 | 64) | TypeKind::Float(16 | 32 | 64)
            );
        if is_packed {
            let numbers = members.into_iter().map(|member| Ok(bits(member)?[0]));
            return Ok(Content::Record(DATA, numbers.collect::<Result<_>>()?));
        }
        let fields = self.types.fields(ty);
        let mut ids = Vec::new();
        for (index, member) in members.into_iter().enumerate() {
            let ty = fields.get(index).copied().unwrap_or_else(|| self.types.member(ty, 0));
            ids.push(self.constant(member, ty)?);
        }
        Ok(Content::Record(AGGREGATE, ids))
    }

    fn expression(&mut self, value: Value<'m>, ty: Ty) -> Result<u64> {
        let opcode = value.opcode().unwrap_or(Opcode::Other);
        if let Some(code) = cast_code(opcode) {
            let [from, id] = self.typed_constant(value.operand(0))?;
            return self.add_record(ty, CAST, vec![code, from, id]);
        }
        if let Some(code) = binary_code(opcode) {
            let (left, right) =
                (self.constant(value.operand(0), ty)?, self.constant(value.operand(1), ty)?);
            return self.add_record(ty, BINARY, vec![code, left, right]);
        }
        if opcode != Opcode::GetElementPtr {
            return lack(format!("the constant `{value}`"));
        }
        let (source, result) = self.types.indexed(value);
        let base = self.types.aim(value.operand(0), source);
        let mut operands = vec![
            self.type_id(source)?,
            self.type_id(base)?,
            self.constant(value.operand(0), base)?,
        ];
        for index in value.operands().skip(1) {
            operands.extend(self.typed_constant(index)?);
        }
        let code = if value.keywords().inbounds { ADDRESS_IN_BOUNDS } else { ADDRESS };
        let id = self.add_record(result, code, operands)?;
        self.cast_constant(id, result, ty)
    }

    fn block_address(&mut self, value: Value<'m>, ty: Ty) -> Result<u64> {
        let Some((function, block)) = value.as_block_address() else {
            return lack(format!("the constant `{value}`"));
        };
        let index = function.blocks().into_iter().take_while(|&it| it != block).count();
        let ([signature, id], bytes) = (self.typed_constant(function)?, self.types.of(value));
        let id = self.add_record(bytes, BLOCK_ADDRESS, vec![signature, id, index as u64])?;
        self.cast_constant(id, bytes, ty)
    }

    fn assembly(&mut self, value: Value<'m>, ty: Ty) -> Result<u64> {
        let (form, (text, constraints)) =
            (value.assembly_form(), value.as_assembly().unwrap_or_default());
        let flags = [form.has_side_effects, form.aligns_stack, form.is_intel, form.can_unwind];
        let mut operands =
            vec![flags.into_iter().rfold(0, |bits, flag| bits << 1 | u64::from(flag))];
        for text in [text, constraints] {
            operands.push(text.len() as u64);
            operands.extend(text.bytes().map(u64::from));
        }
        match self.types.pointee(ty).filter(|_| self.version > Version::V7) {
            None if form.can_unwind => lack("inline assembly that unwinds"),
            None => self.add_record(ty, ASSEMBLY_7, operands),
            Some(signature) => {
                operands.insert(0, self.type_id(signature)?);
                self.add_record(ty, ASSEMBLY, operands)
            }
        }
    }

    /// The type and the number of the mask of a `shufflevector`.
    pub(super) fn mask(&mut self, shuffle: Value<'m>) -> Result<(Ty, u64)> {
        let (word, mut lanes) = (self.types.plain(self.module.int(32)), Vec::new());
        for lane in shuffle.shuffle_mask() {
            lanes.push(match lane {
                Some(lane) => self.constant(self.module.i32(lane), word)?,
                None => self.add_record(word, UNDEF, Vec::new())?,
            });
        }
        let ty = self.types.intern(Shape::Vector(lanes.len() as u32, word));
        Ok((ty, self.add_record(ty, AGGREGATE, lanes)?))
    }
}

/// The bits of a number, in words from the lowest.
fn bits(number: Value<'_>) -> Result<Vec<u64>> {
    let brain_float = || {
        let text = number.to_string();
        Some(vec![u64::from_str_radix(text.strip_prefix("bfloat 0xR")?, 16).ok()?])
    };
    let words =
        number.as_u64().map(|it| vec![it]).or_else(|| number.as_words()).or_else(brain_float);
    words.map_or_else(|| lack(format!("the constant `{number}`")), Ok)
}

impl Constants<'_> {
    pub(super) fn write(&self, stream: &mut Stream) {
        if self.entries.is_empty() {
            return;
        }
        stream.block(BLOCK, |stream| {
            let mut current = None;
            for (ty, content) in &self.entries {
                if current.replace(*ty) != Some(*ty) {
                    stream.record(SET_TYPE, &[*ty]);
                }
                match content {
                    Content::Record(code, operands) => stream.record(*code, operands),
                    Content::Bytes(bytes) => stream.text(STRING, bytes),
                }
            }
        });
    }
}
