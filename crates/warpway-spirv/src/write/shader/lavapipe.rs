//! Workarounds for lavapipe. The specialisation constant 7 turns them on, and other drivers fold them away. Two use a
//! zero that seems to differ from item to item.

use rspirv::spirv::{BuiltIn, Capability, GlslStd450Op as Glsl, Op, Word};

use super::GLSL;
use super::body::Body;
use super::memory::INPUT;

impl Body<'_, '_> {
    /// The address to load from.
    ///
    /// Lavapipe runs short branches, and the rest of a loop's round after a jump, with all lanes masked off. But since
    /// Mesa 25.1 it loads from an address that is the same for all lanes without looking at the mask
    /// (`visit_load_global` in `lp_bld_nir_soa.c`), and so crashes on loads that no item makes.
    pub(super) fn hide_address(&mut self, address: Word) -> Word {
        if self.starts_round() {
            return address;
        }
        let (long, zero) = (self.shader.int(64), self.unknown_zero());
        self.make(Op::IAdd, long, &[address, zero])
    }

    /// The float `0.0`. Mesa 25.0 takes `x + 0.0` for `x`, which is wrong for `-0.0`, wherever the constant came from.
    pub(super) fn hidden_zero(&mut self, ty: Word, bits: u32) -> Word {
        let (word, zero) = (self.shader.int(32), self.unknown_zero());
        let zero = if bits == 64 { zero } else { self.make(Op::UConvert, word, &[zero]) };
        self.make(Op::Bitcast, ty, &[zero])
    }

    /// What `operation` should have made of the float `x`, where it has made `whole`. With wider vectors than the processor
    /// has, lavapipe loses the sign of a zero, and rounds a tie away from zero.
    pub(super) fn mend_rounding(
        &mut self,
        operation: Glsl,
        float: Word,
        x: Word,
        whole: Word,
    ) -> Word {
        let (word, bool, mut mended) = (self.shader.int(32), self.shader.bool(), whole);
        let [zero, sign, half] = [0, 1 << 31, 0.5f32.to_bits()].map(|bits| self.shader.word(bits));
        if operation == Glsl::RoundEven {
            let (half, error) =
                (self.make(Op::Bitcast, float, &[half]), self.make(Op::FSub, float, &[whole, x]));
            let error = self.make(Op::ExtInst, float, &[GLSL, Glsl::FAbs as Word, error]);
            let (is_tie, halved) = (
                self.make(Op::FOrdEqual, bool, &[error, half]),
                self.make(Op::FMul, float, &[x, half]),
            );
            let pairs = self.make(Op::ExtInst, float, &[GLSL, operation as Word, halved]);
            let even = self.make(Op::FAdd, float, &[pairs, pairs]);
            mended = self.make(Op::Select, float, &[is_tie, even, whole]);
        }
        let [bits, own] = [mended, x].map(|it| self.make(Op::Bitcast, word, &[it]));
        let sign = self.make(Op::BitwiseAnd, word, &[own, sign]);
        let bits = self.make(Op::BitwiseOr, word, &[bits, sign]);
        let (mended, is_on) =
            (self.make(Op::Bitcast, float, &[bits]), self.shader.specialised(7, 0));
        let is_on = self.make(Op::INotEqual, bool, &[is_on, zero]);
        self.make(Op::Select, float, &[is_on, mended, whole])
    }

    /// It has 64 bits.
    fn unknown_zero(&mut self) -> Word {
        let (word, long) = (self.shader.int(32), self.shader.int(64));
        let zero = self.unknown_zero.unwrap_or_else(|| {
            self.at_start(|body| {
                let (is_on, top) = (body.shader.specialised(7, 0), body.shader.word(31));
                // An item's position would not do: in a group of one, that is a constant.
                body.shader.require(Capability::GroupNonUniform);
                let lane =
                    body.shader.global(INPUT, Some(BuiltIn::SubgroupLocalInvocationId), |_| word);
                let (own, mask) = (
                    body.make(Op::Load, word, &[lane]),
                    body.make(Op::ShiftLeftLogical, word, &[is_on, top]),
                );
                let zero = body.make(Op::BitwiseAnd, word, &[own, mask]);
                body.make(Op::UConvert, long, &[zero])
            })
        });
        *self.unknown_zero.insert(zero)
    }
}
