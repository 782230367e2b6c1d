//! Arithmetic on integers that are lists of 64-bit limbs, the lowest first.

use warpway_llvm::{Builder, Opcode, Predicate, Value};

use crate::ir::{Arithmetic, Builtin};

pub(super) struct Limbs<'a, 'm>(pub(super) &'a Builder<'m>);

impl<'m> Limbs<'_, 'm> {
    fn word(&self, number: u64) -> Value<'m> {
        self.0.module().i64(number)
    }

    /// Fills the spare bits of an integer of `bits` bits with its sign.
    pub(super) fn sign_extend(&self, mut limbs: Vec<Value<'m>>, bits: u32) -> Vec<Value<'m>> {
        let spare = self.word((bits.next_multiple_of(64) - bits).into());
        if let Some(top) = limbs.last_mut().filter(|_| !spare.is_zero()) {
            *top = self.0.ashr(self.0.shl(*top, spare), spare);
        }
        limbs
    }

    /// A limb full of the sign.
    pub(super) fn sign(&self, limbs: &[Value<'m>]) -> Value<'m> {
        self.0.ashr(limbs[limbs.len() - 1], self.word(63))
    }

    /// Adds or subtracts.
    pub(super) fn add(
        &self,
        opcode: Opcode,
        left: &[Value<'m>],
        right: &[Value<'m>],
    ) -> Vec<Value<'m>> {
        let builder = self.0;
        let step = |a, b: Value<'m>| {
            if b.is_zero() {
                return (a, builder.module().bool(false));
            }
            let result = builder.binary(opcode, a, b);
            (result, builder.below(if opcode == Opcode::Add { result } else { a }, b))
        };
        let mut carry = self.word(0);
        let limb = |(&a, &b)| {
            let (partial, first) = step(a, b);
            let (whole, second) = step(partial, carry);
            carry = builder.fit(builder.or(first, second), 64);
            whole
        };
        left.iter().zip(right).map(limb).collect()
    }

    /// The lower half of the product.
    pub(super) fn multiply(&self, left: &[Value<'m>], right: &[Value<'m>]) -> Vec<Value<'m>> {
        let (builder, count) = (self.0, left.len());
        let mut total = vec![self.word(0); count];
        for (i, j) in (0..count).flat_map(|i| (0..count - i).map(move |j| (i, j))) {
            let (a, b) = (left[i], right[j]);
            if a.is_zero() || b.is_zero() {
                continue;
            }
            let mut product = vec![self.word(0); count - i - j];
            product[0] = builder.mul(a, b);
            if let Some(high) = product.get_mut(1) {
                *high = Builtin::MultiplyHigh.call(builder, &[a, b]);
            }
            let sum = self.add(Opcode::Add, &product, &total[i + j..]);
            total[i + j..].copy_from_slice(&sum);
        }
        total
    }

    /// Shifts by whole limbs, then by what is left. For `ashr` the limbs must be sign-extended.
    pub(super) fn shift(
        &self,
        opcode: Opcode,
        mut limbs: Vec<Value<'m>>,
        amount: Value<'m>,
    ) -> Vec<Value<'m>> {
        let (builder, count) = (self.0, limbs.len());
        let bits = builder.and(amount, self.word(63));
        if count == 1 {
            return vec![builder.binary(opcode, limbs[0], bits)];
        }
        let fill = if opcode == Opcode::AShr { self.sign(&limbs) } else { self.word(0) };
        // Reversed, a shift to the left also takes its bits from later limbs.
        let (forth, back) = if opcode == Opcode::Shl {
            (Opcode::Shl, Opcode::LShr)
        } else {
            (Opcode::LShr, Opcode::Shl)
        };
        if opcode == Opcode::Shl {
            limbs.reverse();
        }
        for distance in (0..).map(|power| 1 << power).take_while(|&distance| distance < count) {
            let moves = builder.is_set(builder.and(amount, self.word(64 * distance as u64)));
            let moved = |at: usize| match (
                moves.as_u64(),
                limbs.get(at + distance).copied().unwrap_or(fill),
            ) {
                (Some(0), _) => limbs[at],
                (Some(_), far) => far,
                (None, far) => builder.select(moves, far, limbs[at]),
            };
            limbs = (0..count).map(moved).collect();
        }
        if !bits.is_zero() {
            limbs.push(fill);
            let rest = builder.xor(bits, self.word(63));
            let joined = |pair: &[Value<'m>]| {
                let borrowed =
                    builder.binary(back, builder.binary(back, pair[1], self.word(1)), rest);
                builder.or(builder.binary(forth, pair[0], bits), borrowed)
            };
            limbs = limbs.windows(2).map(joined).collect();
        }
        if opcode == Opcode::Shl {
            limbs.reverse();
        }
        limbs
    }

    /// The highest limb that differs decides. For a signed order the limbs must be sign-extended.
    pub(super) fn compare(
        &self,
        predicate: Predicate,
        left: &[Value<'m>],
        right: &[Value<'m>],
    ) -> Value<'m> {
        let unsigned = match predicate {
            Predicate::Sgt => Predicate::Ugt,
            Predicate::Sge => Predicate::Uge,
            Predicate::Slt => Predicate::Ult,
            Predicate::Sle => Predicate::Ule,
            same => same,
        };
        let test = |at: usize| {
            let predicate = if at + 1 == left.len() { predicate } else { unsigned };
            self.0.compare(predicate, left[at], right[at])
        };
        (1..left.len()).fold(test(0), |lower, at| {
            self.0.select(self.0.equal(left[at], right[at]), lower, test(at))
        })
    }
}
