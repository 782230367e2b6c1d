//! Leaves long runs of zeros out of an image's body, wherever in it they are.
//!
//! A packed body is a series of parts: a list of bytes, then a 64-bit count of the zeros after them.

use crate::wire::Wire;

/// Zeros are left out in blocks of this many, so a part always saves more than its counts take.
const BLOCK: usize = 64;

/// The first block is always kept, so that a key can be read without unpacking.
pub(crate) fn pack(body: &[u8]) -> Vec<u8> {
    let (mut packed, mut rest) = (Vec::new(), body);
    let is_zero = |block: &&[u8]| **block == [0; BLOCK];
    while !rest.is_empty() {
        let blocks = 1 + rest.chunks(BLOCK).skip(1).take_while(|it| !is_zero(it)).count();
        let (bytes, after) = rest.split_at(rest.len().min(blocks * BLOCK));
        let zeros = after.chunks(BLOCK).take_while(is_zero).count() * BLOCK;
        (bytes.len() as u64).write(&mut packed);
        packed.extend(bytes);
        (zeros as u64).write(&mut packed);
        rest = &after[zeros..];
    }
    packed
}

pub(crate) fn unpack(mut packed: &[u8]) -> Option<Vec<u8>> {
    let (mut parts, mut length) = (Vec::new(), 0usize);
    while !packed.is_empty() {
        let count = usize::try_from(u64::read(&mut packed)?).ok()?;
        parts.push((length, packed.split_off(..count)?));
        let zeros = usize::try_from(u64::read(&mut packed)?).ok()?;
        length = length.checked_add(count)?.checked_add(zeros)?;
    }
    // `vec!` would end the process for a length that cannot be had.
    Vec::<u8>::new().try_reserve_exact(length).ok()?;
    let mut body = vec![0; length];
    for (start, bytes) in parts {
        body[start..][..bytes.len()].copy_from_slice(bytes);
    }
    Some(body)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_of_any_length_at_any_place_comes_back() {
        for before in [0, 1, 63, 64, 65, 200] {
            for (zeros, after) in (0..200).flat_map(|zeros| [0, 1, 64].map(|it| (zeros, it))) {
                let body = [vec![7; before], vec![0; zeros], vec![9; after]].concat();
                assert_eq!(unpack(&pack(&body)), Some(body));
            }
        }
    }

    #[test]
    fn more_zeros_than_memory_can_hold_are_refused() {
        assert_eq!(unpack(&[0u64, 1 << 62].map(u64::to_le_bytes).concat()), None);
    }
}
