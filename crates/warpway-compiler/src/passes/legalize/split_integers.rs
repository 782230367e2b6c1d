//! Replaces each integer of another width than 8, 16, 32 or 64 bits with 64-bit limbs, whose spare
//! bits are zero. An `i1` stays for logic, but is widened for anything else.
//!
//! ```text
//! before:  %sum = add i24 %a, %b
//! after:   %wide = add i64 %a, %b
//!          %sum = and i64 %wide, 16777215
//! ```

use warpway_llvm::{Builder, Module, Opcode, Predicate, Type, TypeKind, Value};

use super::limbs::Limbs;
use super::parts::{Parts, Scheme, split};
use crate::Result;
use crate::ir::{Arithmetic, align_at, width};

pub(crate) fn split_integers(module: &mut Module) -> Result<()> {
    split(module, &Scheme { types, constant: limbs_of_constant, also: computes_with_bool, rewrite })
}

pub(super) fn is_native(ty: Type<'_>) -> bool {
    matches!(ty.kind(), TypeKind::Int(8 | 16 | 32 | 64))
}

fn types(ty: Type<'_>) -> Option<Vec<Type<'_>>> {
    match ty.kind() {
        TypeKind::Int(bits @ 2..) if !is_native(ty) => {
            Some(vec![ty.module().int(64); bits.div_ceil(64) as usize])
        }
        _ => None,
    }
}

fn limbs_of_constant(value: Value<'_>) -> Vec<Value<'_>> {
    let words = value.as_words().expect("constant expressions have been expanded");
    words.into_iter().map(|word| value.module().i64(word)).collect()
}

fn computes_with_bool(instruction: Value<'_>) -> bool {
    use Opcode::*;
    let is_bool = |value: Value<'_>| value.ty().kind() == TypeKind::Int(1);
    match instruction.opcode() {
        Some(
            Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | Load | FpToUi
            | FpToSi | PtrToInt,
        ) => is_bool(instruction),
        Some(Store | Switch | UiToFp | SiToFp | IntToPtr) => is_bool(instruction.operand(0)),
        Some(ICmp) => {
            is_bool(instruction.operand(0))
                && !matches!(instruction.predicate(), Predicate::Eq | Predicate::Ne)
        }
        _ => false,
    }
}

fn rewrite<'m>(
    parts: &Parts<'_, 'm>,
    builder: &Builder<'m>,
    instruction: Value<'m>,
) -> Option<Vec<Value<'m>>> {
    use Opcode::*;
    let (module, ty, opcode) = (instruction.module(), instruction.ty(), instruction.opcode()?);
    let (limbs, word) = (Limbs(builder), module.int(64));
    let unsigned = |index| {
        let parts = parts.of(instruction.operand(index));
        Vec::from_iter(parts.into_iter().map(|part| builder.fit(part, 64)))
    };
    let signed = |index| limbs.sign_extend(unsigned(index), width(instruction.operand(index).ty()));
    let each = |left: Vec<_>, right: Vec<_>| {
        left.into_iter().zip(right).map(|(a, b)| builder.binary(opcode, a, b)).collect()
    };
    let is_narrow = |ty| width(ty) <= 64;
    let mut result: Vec<_> = match opcode {
        And | Or | Xor => return Some(each(unsigned(0), unsigned(1))),
        Add | Sub => limbs.add(opcode, &unsigned(0), &unsigned(1)),
        Mul => limbs.multiply(&unsigned(0), &unsigned(1)),
        UDiv | URem if is_narrow(ty) => each(unsigned(0), unsigned(1)),
        SDiv | SRem if is_narrow(ty) => each(signed(0), signed(1)),
        Shl | LShr => limbs.shift(opcode, unsigned(0), unsigned(1)[0]),
        AShr => limbs.shift(opcode, signed(0), unsigned(1)[0]),
        Trunc | ZExt | BitCast => unsigned(0),
        SExt => {
            let mut low = signed(0);
            low.resize(width(ty).div_ceil(64) as usize, limbs.sign(&low));
            low
        }
        PtrToInt => vec![builder.cast(opcode, instruction.operand(0), word)],
        FpToUi | FpToSi if is_narrow(ty) => {
            vec![builder.cast(opcode, instruction.operand(0), word)]
        }
        Load => {
            let mut loaded = vec![word.zero(); width(ty).div_ceil(64) as usize];
            for (offset, size) in pieces(ty) {
                let address = builder.offset(instruction.operand(0), offset);
                let align = align_at(instruction.align(), offset);
                let piece = builder.load(module.int(8 * size), address, align);
                piece.set_volatile(instruction.is_volatile());
                let piece = builder.shift(builder.fit(piece, 64), offset as i64 % 8 * 8);
                let limb = &mut loaded[offset as usize / 8];
                *limb = if offset % 8 == 0 { piece } else { builder.or(*limb, piece) };
            }
            loaded
        }
        Store => {
            let value = unsigned(0);
            for (offset, size) in pieces(instruction.operand(0).ty()) {
                let lowered = builder.shift(value[offset as usize / 8], -(offset as i64 % 8 * 8));
                let piece = builder.fit(lowered, 8 * size);
                let address = builder.offset(instruction.operand(1), offset);
                builder
                    .store(piece, address, align_at(instruction.align(), offset))
                    .set_volatile(instruction.is_volatile());
            }
            return Some(Vec::new());
        }
        ICmp => {
            let predicate = instruction.predicate();
            let is_signed = matches!(
                predicate,
                Predicate::Sgt | Predicate::Sge | Predicate::Slt | Predicate::Sle
            );
            let [left, right] =
                [0, 1].map(|index| if is_signed { signed(index) } else { unsigned(index) });
            return Some(vec![limbs.compare(predicate, &left, &right)]);
        }
        IntToPtr => return Some(vec![builder.cast(opcode, unsigned(0)[0], ty)]),
        UiToFp if is_narrow(instruction.operand(0).ty()) => {
            return Some(vec![builder.cast(opcode, unsigned(0)[0], ty)]);
        }
        SiToFp if is_narrow(instruction.operand(0).ty()) => {
            return Some(vec![builder.cast(opcode, signed(0)[0], ty)]);
        }
        Switch => {
            switch(builder, instruction, &unsigned(0));
            return Some(Vec::new());
        }
        _ => return None,
    };
    let bits = width(ty);
    if types(ty).is_none() {
        return Some(vec![builder.fit(result[0], bits)]);
    }
    result.resize(bits.div_ceil(64) as usize, word.zero());
    if let Some(top) = result.last_mut().filter(|_| !bits.is_multiple_of(64)) {
        *top = builder.and(*top, module.i64((1 << (bits % 64)) - 1));
    }
    Some(result)
}

/// The offsets and sizes, in bytes, of the native accesses that cover exactly an integer's bytes.
fn pieces(ty: Type<'_>) -> impl Iterator<Item = (u64, u32)> {
    let (total, mut offset) = (width(ty).div_ceil(8), 0);
    std::iter::from_fn(move || {
        let size = 1 << (total - offset).min(8).checked_ilog2()?;
        offset += size;
        Some(((offset - size).into(), size))
    })
}

/// Switches on the one limb, or else on the number of the case that matches.
fn switch<'m>(builder: &Builder<'m>, old: Value<'m>, value: &[Value<'m>]) {
    let (module, cases) = (old.module(), old.cases());
    let (mut selector, mut keys) =
        (if value.len() == 1 { value[0] } else { module.i64(0) }, Vec::new());
    for (number, &(case, _)) in (1..).zip(&cases) {
        let case = limbs_of_constant(case);
        keys.push(if value.len() == 1 { case[0] } else { module.i64(number) });
        if value.len() > 1 {
            let matches = Limbs(builder).compare(Predicate::Eq, value, &case);
            selector = builder.select(matches, module.i64(number), selector);
        }
    }
    let new = builder.switch(selector, old.block().successors()[0]);
    keys.into_iter().zip(cases).for_each(|(key, (_, target))| new.add_case(key, target));
}
