//! x86-64.

use object::elf;
use warpway_image::{CpuLevel, Host};

use super::{Level, Patch, Processor, distance};

pub(super) const PROCESSOR: Processor = Processor {
    triple: Host::X86Linux.triple(),
    levels: &[
        // Hardly any processor has only SSE2.
        Level { level: CpuLevel::Baseline, suffix: ":baseline", cpu: "x86-64", register: None },
        Level { level: CpuLevel::Avx2, suffix: ":avx2", cpu: "x86-64-v3", register: Some(256) },
        Level { level: CpuLevel::Avx512, suffix: ":avx512", cpu: "x86-64-v4", register: Some(512) },
    ],
    page: 4 << 10,
    // `jmp *word(%rip)`, padded with traps.
    stub: |word| (0xcccc_0000_0000_25ff | u64::from(word - 6) << 16).to_le_bytes(),
    relocation: |kind| match kind {
        elf::R_X86_64_64 => Some(Patch::Address),
        elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 => Some(Patch::Direct(distance)),
        elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX => {
            Some(Patch::Indirect(distance))
        }
        _ => None,
    },
};
