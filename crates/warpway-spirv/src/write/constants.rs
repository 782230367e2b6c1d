//! Constants. What is undefined becomes zero, which also makes it safe to `freeze`.

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, Op, Word};
use warpway_llvm::{TypeKind, Value, ValueKind};

use super::module::{ids, literals};
use super::types::{Kind, MOST_MEMBERS};
use super::{Held, Result, Writer, refuse, unsupported};
use crate::handle::Handle;

/// An instruction has fewer than 65536 words, so a longer array is written in rows.
pub(super) const LONGEST: u64 = 65000;

pub(super) fn is_blank(value: Value<'_>) -> bool {
    value.is_zero() || value.kind() == ValueKind::Undefined
}

pub(super) fn bits_of(value: Value<'_>) -> Option<u64> {
    value.as_u64().or_else(|| Some(value.as_words()?[0]))
}

fn members(value: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    (0..value.ty().len() as u32).map_while(move |index| value.member(index))
}

/// Whether a constant has no array that is too long to spell out.
pub(super) fn is_short(value: Value<'_>) -> bool {
    match value.kind() {
        _ if is_blank(value) => true,
        ValueKind::Aggregate => value.ty().len() <= LONGEST && value.operands().all(is_short),
        _ => value.ty().kind() != TypeKind::Array || value.ty().len() <= LONGEST,
    }
}

impl<'m> Writer<'m> {
    /// A number from its bits, in each lane.
    pub(super) fn bits(&mut self, ty: Word, bits: u64) -> Held {
        self.note_halves(ty);
        let (op, operands) = match *self.kind(ty) {
            Kind::Vector(lane, count) => {
                (Op::ConstantComposite, ids(&vec![self.bits(lane, bits).id; count as usize]))
            }
            Kind::Int(1) => {
                (if bits & 1 == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, Vec::new())
            }
            Kind::Int(width @ ..=32) | Kind::Float(width @ ..=32) => {
                (Op::Constant, literals(&[bits as u32 & u32::MAX >> (32 - width)]).collect())
            }
            _ => (Op::Constant, vec![Operand::LiteralBit64(bits)]),
        };
        Held { id: self.intern(op, Some(ty), operands), ty }
    }

    pub(super) fn number(&mut self, width: u32, number: u64) -> Held {
        let ty = self.int(width);
        self.bits(ty, number)
    }

    pub(super) fn word(&mut self, number: u32) -> Held {
        self.number(32, number.into())
    }

    /// A value of half precision needs more than a pointer to one does.
    pub(super) fn note_halves(&mut self, ty: Word) {
        if *self.scalar(ty) == Kind::Float(16) {
            self.require(Capability::Float16);
        }
    }

    pub(super) fn null(&mut self, ty: Word) -> Held {
        match self.kind(ty) {
            Kind::Int(_) | Kind::Float(_) => self.bits(ty, 0),
            _ => {
                let op = if self.has_null(ty) { Op::ConstantNull } else { Op::Undef };
                Held { id: self.intern(op, Some(ty), Vec::new()), ty }
            }
        }
    }

    pub(super) fn has_null(&self, ty: Word) -> bool {
        match self.kind(ty) {
            Kind::Handle(it) => matches!(
                it,
                Handle::Event | Handle::DeviceEvent | Handle::ReserveId | Handle::Queue
            ),
            Kind::Array(element) => self.has_null(*element),
            Kind::Struct(fields) => fields.iter().all(|&it| self.has_null(it)),
            _ => true,
        }
    }

    /// From the bits of a `sampler_t`.
    pub(super) fn sampler(&mut self, bits: u64) -> Result<Held> {
        let (ty, modes) = (
            self.handle(Handle::Sampler),
            [bits >> 1 & 7, bits & 1, bits >> 5 & 1].map(|it| it as u32),
        );
        if modes[0] > 4 {
            return refuse(format!("{bits:#x} is no sampler"));
        }
        Ok(Held { id: self.intern(Op::ConstantSampler, Some(ty), literals(&modes).collect()), ty })
    }

    /// Makes constants of whatever `work` computes.
    pub(super) fn constantly<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let was_constant = std::mem::replace(&mut self.body.is_constant, true);
        let result = work(self);
        self.body.is_constant = was_constant;
        result
    }

    /// A number, or an aggregate, as a `ty`.
    pub(super) fn constant(&mut self, value: Value<'m>, ty: Word) -> Result<Held> {
        match value.ty().kind() {
            _ if is_blank(value) => Ok(self.null(ty)),
            TypeKind::Int(_) | TypeKind::Float(_) => {
                bits_of(value).map_or_else(|| unsupported(value), |it| Ok(self.bits(ty, it)))
            }
            TypeKind::Array | TypeKind::Struct | TypeKind::Vector
                if value.ty().len() <= LONGEST =>
            {
                let parts = self.constantly(|writer| {
                    let part = |(index, it)| writer.value_as(it, writer.member(ty, index));
                    members(value).enumerate().map(part).collect::<Result<Vec<_>>>()
                })?;
                self.composite(ty, &parts)
            }
            _ => unsupported(value.to_string().chars().take(200).collect::<String>()),
        }
    }

    /// A constant from its members. One that is only known at link time makes it special.
    pub(super) fn composite(&mut self, ty: Word, parts: &[Held]) -> Result<Held> {
        let mut members = Vec::new();
        for &part in parts {
            // A variable is no constant, but an offset from it is.
            let is_variable = self.variables.ids.contains(&part.id);
            let zero = is_variable.then(|| self.word(0));
            let offset = |zero: Held| {
                self.constantly(|it| Ok(it.apply(Op::PtrAccessChain, part.ty, &[part, zero])))
            };
            members.push(zero.map_or(Ok(part), offset)?.id);
        }
        let is_special = members.iter().any(|it| self.variables.special.contains(it));
        let id = self.intern(
            if is_special { Op::SpecConstantComposite } else { Op::ConstantComposite },
            Some(ty),
            ids(&members),
        );
        if is_special {
            self.variables.special.insert(id);
        }
        Ok(Held { id, ty })
    }

    /// A constant whose type SPIR-V lacks, as a packed struct of those pieces that it has.
    pub(super) fn in_pieces(&mut self, value: Value<'m>) -> Result<Held> {
        let (mut pieces, mut end) = (Vec::new(), 0);
        self.add_pieces(value, 0, &mut pieces, &mut end)?;
        self.pad(self.layout.size(value.ty()).max(1), &mut pieces, &mut end);
        while pieces.len() > 1 {
            let mut pack = |row: &[Held]| {
                let ty = self.record(&row.iter().map(|it| it.ty).collect::<Vec<_>>(), true);
                self.composite(ty, row)
            };
            pieces = pieces.chunks(MOST_MEMBERS).map(&mut pack).collect::<Result<_>>()?;
        }
        Ok(pieces[0])
    }

    fn pad(&mut self, offset: u64, pieces: &mut Vec<Held>, end: &mut u64) {
        if offset > *end {
            let ty = self.bytes(offset - std::mem::replace(end, offset));
            pieces.push(self.null(ty));
        }
    }

    fn add_pieces(
        &mut self,
        value: Value<'m>,
        offset: u64,
        pieces: &mut Vec<Held>,
        end: &mut u64,
    ) -> Result<()> {
        let ty = value.ty();
        if is_blank(value) {
            return Ok(());
        }
        self.pad(offset, pieces, end);
        let bytes = value.as_bytes().or_else(|| {
            let words = value.as_words().filter(|_| !self.fits(ty))?;
            Some(
                words
                    .into_iter()
                    .flat_map(u64::to_le_bytes)
                    .take(self.layout.store_size(ty) as usize)
                    .collect(),
            )
        });
        if let Some(bytes) = bytes {
            for row in bytes.chunks(LONGEST as usize) {
                let (ty, row): (_, Vec<_>) = (
                    self.bytes(row.len() as u64),
                    row.iter().map(|&it| self.number(8, it.into())).collect(),
                );
                pieces.push(self.composite(ty, &row)?);
            }
            *end += bytes.len() as u64;
        } else if self.fits(ty) && is_short(value) {
            pieces.push(self.constantly(|writer| writer.held(value))?);
            *end += self.layout.size(ty);
        } else if value.kind() == ValueKind::Expression
            || ty.len() == 0
            || ty.kind() == TypeKind::Vector && !self.has_whole_lanes(value)
        {
            return unsupported(value);
        } else {
            for (index, member) in (0..).zip(members(value)) {
                self.add_pieces(member, offset + self.layout.offset(ty, index), pieces, end)?;
            }
        }
        Ok(())
    }

    fn has_whole_lanes(&self, vector: Value<'m>) -> bool {
        self.layout.store_size(vector.ty())
            == vector.ty().len() * self.layout.size(vector.ty().scalar())
    }
}
