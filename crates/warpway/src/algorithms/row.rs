//! Asks 64 neighbouring elements a question, with no branch for each. So the asking can be vector code, and the
//! answers cost one mispredicted branch at most.

pub(super) const ROW: usize = 64;

/// A bit for each turn, set if `answer` is true.
#[inline(always)]
pub(super) fn answers(mut answer: impl FnMut(usize) -> bool) -> u64 {
    let mut words = [0u64; ROW / 8];
    // SAFETY: the words have a byte for each turn. Unless they are read as volatile, LLVM builds them in registers,
    // bit by bit.
    unsafe {
        (0..ROW).for_each(|turn| *words.as_mut_ptr().cast::<u8>().add(turn) = answer(turn).into());
        // The product gathers the lowest bit of each byte in the highest byte.
        let bits = |word: &u64| {
            u64::from_le(std::ptr::read_volatile(word)).wrapping_mul(0x0102_0408_1020_4080) >> 56
        };
        words.iter().rfold(0, |later, word| later << 8 | bits(word))
    }
}

/// Clears the lowest bit that is set, and returns its turn, or 0 if there is none.
#[inline(always)]
pub(super) fn take_first(bits: &mut u64) -> usize {
    let turn = bits.trailing_zeros() as usize % ROW;
    *bits &= bits.wrapping_sub(1);
    turn
}
