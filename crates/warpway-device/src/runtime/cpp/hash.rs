//! `std::unordered_map` and `std::unordered_set`. Their order of iteration follows from the hash and from the number of
//! buckets, so both are the host's.

use crate::runtime::c::{fault, routines};

/// The numbers of buckets that the host's library chooses among, as it gives them when asked for one after the other.
#[rustfmt::skip]
static COUNTS: [u32; 256] = [
    2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89, 97, 103, 109, 113, 127,
    137, 139, 149, 157, 167, 179, 193, 199, 211, 227, 241, 257, 277, 293, 313, 337, 359, 383, 409, 439, 467, 503, 541,
    577, 619, 661, 709, 761, 823, 887, 953, 1031, 1109, 1193, 1289, 1381, 1493, 1613, 1741, 1879, 2029, 2179, 2357,
    2549, 2753, 2971, 3209, 3469, 3739, 4027, 4349, 4703, 5087, 5503, 5953, 6427, 6949, 7517, 8123, 8783, 9497, 10273,
    11113, 12011, 12983, 14033, 15173, 16411, 17749, 19183, 20753, 22447, 24281, 26267, 28411, 30727, 33223, 35933,
    38873, 42043, 45481, 49201, 53201, 57557, 62233, 67307, 72817, 78779, 85229, 92203, 99733, 107897, 116731, 126271,
    136607, 147793, 159871, 172933, 187091, 202409, 218971, 236897, 256279, 277261, 299951, 324503, 351061, 379787,
    410857, 444487, 480881, 520241, 562841, 608903, 658753, 712697, 771049, 834181, 902483, 976369, 1056323, 1142821,
    1236397, 1337629, 1447153, 1565659, 1693859, 1832561, 1982627, 2144977, 2320627, 2510653, 2716249, 2938679,
    3179303, 3439651, 3721303, 4026031, 4355707, 4712381, 5098259, 5515729, 5967347, 6456007, 6984629, 7556579,
    8175383, 8844859, 9569143, 10352717, 11200489, 12117689, 13109983, 14183539, 15345007, 16601593, 17961079,
    19431899, 21023161, 22744717, 24607243, 26622317, 28802401, 31160981, 33712729, 36473443, 39460231, 42691603,
    46187573, 49969847, 54061849, 58488943, 63278561, 68460391, 74066549, 80131819, 86693767, 93793069, 101473717,
    109783337, 118773397, 128499677, 139022417, 150406843, 162723577, 176048909, 190465427, 206062531, 222936881,
    241193053, 260944219, 282312799, 305431229, 330442829, 357502601, 386778277, 418451333, 452718089, 489790921,
    529899637, 573292817, 620239453, 671030513, 725980837, 785430967, 849749479, 919334987, 994618837, 1076067617,
    1164186217, 1259520799, 1362662261, 1474249943, 1594975441, 1725587117, 1866894511, 2019773507, 2185171673,
    2364114217, 2557710269, 2767159799, 2993761039, 3238918481, 3504151727, 3791104843, 4101556399, 4294967291,
];

#[repr(C)]
pub(in crate::runtime) struct Policy {
    most_load: f32,
    /// The elements that fit before the table must grow.
    room: usize,
}

impl Policy {
    fn settle(&mut self, buckets: usize) -> usize {
        self.room = (buckets as f64 * f64::from(self.most_load)) as usize;
        buckets
    }

    fn next_count(&mut self, least: usize) -> usize {
        match COUNTS.get(COUNTS.partition_point(|&count| (count as usize) < least)) {
            _ if least == 0 => 1,
            Some(&count) => self.settle(count as usize),
            None => fault(c"threw std::bad_alloc"),
        }
    }
}

routines! {
    fn _ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm(policy: &mut Policy, least: usize) -> usize { policy.next_count(least) }

    /// Whether the table must grow, and to how many buckets.
    fn out__ZNKSt8__detail20_Prime_rehash_policy14_M_need_rehashEmmm(out: *mut [usize; 2], policy: &mut Policy, buckets: usize, old: usize, new: usize) {
        out.write([0, 0]);
        if old + new > policy.room {
            let elements = (old + new).max(if policy.room == 0 { 11 } else { 0 });
            match elements as f64 / f64::from(policy.most_load) {
                least if least >= buckets as f64 => out.write([1, policy.next_count((least as usize + 1).max(2 * buckets))]),
                _ => _ = policy.settle(buckets),
            }
        }
    }

    /// Appleby's MurmurHash64A.
    fn _ZSt11_Hash_bytesPKvmm(start: *const u8, length: usize, seed: u64) -> u64 {
        const FACTOR: u64 = 0xc6a4_a793_5bd1_e995;
        let mix = |word: u64| word ^ word >> 47;
        let word = |from: usize| (from..length.min(from + 8)).rfold(0, |word, at| word << 8 | u64::from(*start.add(at)));
        let step = |hash: u64, from: usize| match from + 8 <= length {
            true => (hash ^ mix(word(from).wrapping_mul(FACTOR)).wrapping_mul(FACTOR)).wrapping_mul(FACTOR),
            false => (hash ^ word(from)).wrapping_mul(FACTOR),
        };
        mix(mix((0..length).step_by(8).fold(seed ^ (length as u64).wrapping_mul(FACTOR), step)).wrapping_mul(FACTOR))
    }
}
