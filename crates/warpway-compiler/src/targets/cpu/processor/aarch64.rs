//! AArch64, as far as every processor has it. The encodings are those of Arm's "ELF for the Arm 64-bit Architecture".

use object::elf;
use warpway_image::{CpuLevel, Host};

use super::{Level, Patch, Processor, distance};

pub(super) const PROCESSOR: Processor = Processor {
    triple: Host::ArmLinux.triple(),
    levels: &[Level {
        level: CpuLevel::Baseline,
        suffix: ":baseline",
        cpu: "generic",
        register: Some(128),
    }],
    page: 64 << 10,
    // `ldr x16, word` and `br x16`.
    stub: |word| (0xd61f_0200_5800_0010 | u64::from(word / 4) << 5).to_le_bytes(),
    relocation: |kind| {
        Some(match kind {
            elf::R_AARCH64_ABS64 => Patch::Address,
            elf::R_AARCH64_PREL32 => Patch::Direct(distance),
            elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26 => Patch::Direct(branch),
            elf::R_AARCH64_ADR_PREL_PG_HI21 => Patch::Direct(page),
            elf::R_AARCH64_ADD_ABS_LO12_NC | elf::R_AARCH64_LDST8_ABS_LO12_NC => {
                Patch::Direct(within_page::<1>)
            }
            elf::R_AARCH64_LDST16_ABS_LO12_NC => Patch::Direct(within_page::<2>),
            elf::R_AARCH64_LDST32_ABS_LO12_NC => Patch::Direct(within_page::<4>),
            elf::R_AARCH64_LDST64_ABS_LO12_NC => Patch::Direct(within_page::<8>),
            elf::R_AARCH64_LDST128_ABS_LO12_NC => Patch::Direct(within_page::<16>),
            elf::R_AARCH64_ADR_GOT_PAGE => Patch::Indirect(page),
            elf::R_AARCH64_LD64_GOT_LO12_NC => Patch::Indirect(within_page::<8>),
            _ => return None,
        })
    },
};

/// `number` as a field of so many bits, if it fits.
fn signed(number: i64, bits: u32) -> Option<u32> {
    matches!(number >> (bits - 1), 0 | -1).then_some(number as u32 & ((1 << bits) - 1))
}

fn branch(instruction: u32, place: i64, target: i64) -> Option<u32> {
    Some(instruction | signed((target - place) / 4, 26)?)
}

/// For `adrp`, which counts in 4 KiB whatever the system's pages are.
fn page(instruction: u32, place: i64, target: i64) -> Option<u32> {
    let pages = signed((target >> 12) - (place >> 12), 21)?;
    Some(instruction | (pages & 3) << 29 | (pages >> 2) << 5)
}

fn within_page<const UNIT: u32>(instruction: u32, _: i64, target: i64) -> Option<u32> {
    let offset = target as u32 & 0xfff;
    offset.is_multiple_of(UNIT).then_some(instruction | (offset / UNIT) << 10)
}
