//! All that the `cpu` target knows of each kind of processor.

mod aarch64;
mod x86_64;

use object::elf::RelocationType;
use warpway_image::{CpuLevel, Host};

pub(super) struct Processor {
    /// On every system the code is Linux's, in an ELF object. The launcher calls it in that convention.
    pub(super) triple: &'static str,
    /// The oldest first.
    pub(super) levels: &'static [Level],
    /// The largest page that a system may have.
    pub(super) page: u64,
    /// Code that jumps to the address in the word so many bytes after its own start.
    pub(super) stub: fn(u32) -> [u8; 8],
    /// What a relocation does, if it is supported.
    pub(super) relocation: fn(RelocationType) -> Option<Patch>,
}

pub(super) struct Level {
    pub(super) level: CpuLevel,
    /// What follows `cpu` in its name.
    pub(super) suffix: &'static str,
    /// LLVM's name.
    pub(super) cpu: &'static str,
    /// The bits of a vector register, if it gets vector code.
    pub(super) register: Option<u64>,
}

/// Gives four bytes their new value, from their old one, their own offset and that of their target. `None` if that is
/// out of reach.
pub(super) type Encode = fn(u32, i64, i64) -> Option<u32>;

pub(super) enum Patch {
    /// The target's whole address.
    Address,
    /// The way to the target.
    Direct(Encode),
    /// The way to a word that holds the target's address.
    Indirect(Encode),
}

impl Processor {
    pub(super) fn of(host: Host) -> &'static Processor {
        match host {
            Host::X86Linux | Host::X86Windows => &x86_64::PROCESSOR,
            Host::ArmLinux => &aarch64::PROCESSOR,
        }
    }
}

fn distance(_: u32, place: i64, target: i64) -> Option<u32> {
    i32::try_from(target - place).ok().map(i32::cast_unsigned)
}
