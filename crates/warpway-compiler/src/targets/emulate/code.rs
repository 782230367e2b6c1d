//! Writes a function's instructions. A value of any type is a list of registers, its parts.

use std::collections::HashMap;

use warpway_emulator::address::Space;
use warpway_emulator::{Constant, Function, Instruction, Op};
use warpway_llvm::{Layout, Type, TypeKind};

pub(super) type Register = u32;

/// The bits of each part of a value of type `ty`.
pub(super) fn widths(layout: &Layout, ty: Type<'_>) -> Vec<u8> {
    match ty.kind() {
        TypeKind::Int(bits) | TypeKind::Float(bits) => limbs(bits),
        TypeKind::Pointer(_) => vec![8 * layout.size(ty) as u8],
        TypeKind::Array | TypeKind::Vector => {
            widths(layout, ty.member(0)).repeat(ty.len() as usize)
        }
        _ => (0..ty.len() as u32).flat_map(|index| widths(layout, ty.member(index))).collect(),
    }
}

/// The parts of an integer. One too wide for a register has 64 bits in each, so that carries fit.
pub(super) fn limbs(bits: u32) -> Vec<u8> {
    match bits {
        ..=128 => vec![bits as u8],
        _ => (0..bits).step_by(64).map(|start| (bits - start).min(64) as u8).collect(),
    }
}

pub(super) fn mask(bits: u8) -> u128 {
    u128::MAX >> (128 - bits)
}

#[derive(Default)]
pub(super) struct Code {
    pub(super) function: Function,
    constants: HashMap<Constant, Register>,
}

impl Code {
    /// New registers, one after the other.
    pub(super) fn fresh(&mut self, count: usize) -> Vec<Register> {
        let first = self.function.registers;
        self.function.registers += count as u32;
        (first..self.function.registers).collect()
    }

    pub(super) fn constant(&mut self, constant: Constant) -> Register {
        *self.constants.entry(constant).or_insert_with(|| {
            self.function.constants.push((self.function.registers, constant));
            self.function.registers += 1;
            self.function.registers - 1
        })
    }

    pub(super) fn number(&mut self, value: impl Into<u128>) -> Register {
        self.constant(Constant { value: value.into(), relative: false })
    }

    /// Where `registers` start and end among the function's lists.
    pub(super) fn list(&mut self, registers: &[Register]) -> (u32, u32) {
        let start = self.function.lists.len() as u32;
        self.function.lists.extend(registers);
        (start, self.function.lists.len() as u32)
    }

    /// The number of the next instruction.
    pub(super) fn here(&self) -> u32 {
        self.function.code.len() as u32
    }

    pub(super) fn push<const N: usize>(
        &mut self,
        space: Space,
        op: Op,
        bits: u8,
        to: u32,
        operands: [u32; N],
    ) {
        let [a, b, c] = [0, 1, 2].map(|at| operands.get(at).copied().unwrap_or(0));
        self.function.code.push(Instruction { op, bits, space, to, a, b, c });
    }

    /// Adds an instruction that says itself what `to` is.
    pub(super) fn effect<const N: usize>(&mut self, op: Op, to: u32, operands: [u32; N]) {
        self.push(Space::Generic, op, 0, to, operands);
    }

    /// Adds an instruction on addresses in `space`, and returns its result.
    pub(super) fn op_in<const N: usize>(
        &mut self,
        space: Space,
        op: Op,
        bits: u8,
        operands: [u32; N],
    ) -> Register {
        let to = self.fresh(1)[0];
        self.push(space, op, bits, to, operands);
        to
    }

    /// Adds an instruction, and returns its result.
    pub(super) fn op<const N: usize>(&mut self, op: Op, bits: u8, operands: [u32; N]) -> Register {
        self.op_in(Space::Generic, op, bits, operands)
    }

    /// The same, with a number as the second operand.
    pub(super) fn with(&mut self, op: Op, bits: u8, a: Register, b: impl Into<u128>) -> Register {
        let b = self.number(b);
        self.op(op, bits, [a, b])
    }

    pub(super) fn select(&mut self, condition: Register, a: Register, b: Register) -> Register {
        self.op(Op::Select, 0, [condition, a, b])
    }

    pub(super) fn resize(&mut self, value: Register, from: u8, to: u8, signed: bool) -> Register {
        match to.cmp(&from) {
            std::cmp::Ordering::Less => self.with(Op::And, from, value, mask(to)),
            std::cmp::Ordering::Greater if signed => self.op(Op::SExt, from, [value, 0, to.into()]),
            _ => value,
        }
    }

    pub(super) fn cast(&mut self, address: Register, from: Space, to: Space) -> Register {
        if from == to { address } else { self.op_in(from, Op::Cast, 64, [address, 0, to as u32]) }
    }

    /// Reads `parts` as one row of bits with zeros on both sides, and cuts it into parts of the
    /// widths `to`, from bit `start` on.
    pub(super) fn regroup(
        &mut self,
        parts: &[Register],
        from: &[u8],
        to: &[u8],
        mut start: i64,
    ) -> Vec<Register> {
        let mut cut = |width: u8| {
            let (mut position, mut whole) = (-start, None);
            for (&part, &bits) in parts.iter().zip(from) {
                if position < width.into() && position + i64::from(bits) > 0 {
                    let piece = match position.unsigned_abs() {
                        0 => self.resize(part, bits, width, false),
                        shift if position > 0 => self.with(Op::Shl, width, part, shift),
                        shift => {
                            let high = self.with(Op::LShr, bits, part, shift);
                            self.resize(high, bits - shift as u8, width, false)
                        }
                    };
                    whole = Some(whole.map_or(piece, |low| self.op(Op::Or, width, [low, piece])));
                }
                position += i64::from(bits);
            }
            start += i64::from(width);
            whole.unwrap_or_else(|| self.number(0u8))
        };
        to.iter().map(|&width| cut(width)).collect()
    }

    pub(super) fn load(&mut self, layout: &Layout, ty: Type<'_>, at: Address) -> Vec<Register> {
        if matches!(ty.kind(), TypeKind::Struct | TypeKind::Array) {
            let member =
                |index| self.load(layout, ty.member(index), at.plus(layout.offset(ty, index)));
            return (0..ty.len() as u32).flat_map(member).collect();
        }
        let (widths, pieces) = in_memory(layout, ty);
        let parts: Vec<_> = self.access(Op::Load, at, &pieces, &vec![0; pieces.len()]);
        self.regroup(&parts, &pieces, &widths, 0)
    }

    pub(super) fn store(
        &mut self,
        layout: &Layout,
        ty: Type<'_>,
        at: Address,
        mut parts: &[Register],
    ) {
        if matches!(ty.kind(), TypeKind::Struct | TypeKind::Array) {
            for index in 0..ty.len() as u32 {
                let (member, rest) = parts.split_at(widths(layout, ty.member(index)).len());
                self.store(layout, ty.member(index), at.plus(layout.offset(ty, index)), member);
                parts = rest;
            }
            return;
        }
        let (widths, pieces) = in_memory(layout, ty);
        let parts = self.regroup(parts, &widths, &pieces, 0);
        self.access(Op::Store, at, &pieces, &parts);
    }

    fn access(
        &mut self,
        op: Op,
        mut at: Address,
        widths: &[u8],
        parts: &[Register],
    ) -> Vec<Register> {
        let one = |(&bits, &part): (&u8, &Register)| {
            let address = match at.offset {
                0 => at.base,
                offset => self.with(Op::Add, 64, at.base, offset),
            };
            let align = 1 << (at.offset | u64::from(at.align)).trailing_zeros();
            at.offset += u64::from(bits / 8);
            self.op_in(at.space, op, bits, [address, part, align])
        };
        widths.iter().zip(parts).map(one).collect()
    }
}

/// The widths of a number or vector, and those of the pieces in which it is stored.
fn in_memory(layout: &Layout, ty: Type<'_>) -> (Vec<u8>, Vec<u8>) {
    let widths = widths(layout, ty);
    let pieces = match widths.iter().all(|bits| bits % 8 == 0) {
        true => widths.clone(),
        false => limbs(widths.iter().map(|&bits| u32::from(bits)).sum()),
    };
    (widths, pieces)
}

/// Where an access goes.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub(super) space: Space,
    pub(super) base: Register,
    /// That of `base`.
    pub(super) align: u32,
    pub(super) offset: u64,
}

impl Address {
    fn plus(self, bytes: u64) -> Address {
        Address { offset: self.offset + bytes, ..self }
    }
}
