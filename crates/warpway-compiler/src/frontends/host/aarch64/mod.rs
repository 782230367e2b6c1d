//! AArch64.

pub(super) mod ask_for_features;
pub(super) mod translate_assembly;
mod translate_neon;

pub(super) use ask_for_features::{BASELINE, CAPABILITIES};

/// How the names of the intrinsics start that not every processor has, after `llvm.aarch64.`.
const OPTIONAL: &str = "crypto. crc32 sve. sme. neon.pmull64 neon.sdot neon.udot neon.usdot neon.sqrdml \
    neon.vcmla neon.vcadd neon.fmlal neon.fmlsl neon.smmla neon.ummla neon.usmmla neon.bf neon.frint32 neon.frint64";

/// The instruction that an intrinsic stands for, if the baseline lacks it.
pub(super) fn absent_instruction(intrinsic: &str) -> Option<String> {
    let short = intrinsic.strip_prefix("llvm.aarch64.")?;
    let is_optional = OPTIONAL.split(' ').any(|start| short.starts_with(start));
    is_optional.then(|| format!("the AArch64 instruction `{short}`"))
}

crate::passes::table! {
    ask_for_features,
    translate_neon,
}
