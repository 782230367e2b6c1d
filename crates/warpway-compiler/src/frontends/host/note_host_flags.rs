//! Notes what the input was compiled for beyond the baseline, before the attributes that say so go.
//! They are read from the first function that the kernel calls, which the user's compiler made.
//!
//! ```text
//! before:  define void @reachable_from() "target-cpu"="znver4"
//! after:   ; and the kernel has "warpway-host-flags"="\22znver4\22"
//! ```

use warpway_llvm::Module;

use crate::ir::{self, Fact};

/// On the kernel: the processor, or a list of features.
pub(crate) const HOST_FLAGS: Fact<String> = Fact::new("host-flags");

/// What x86-64 has, what Windows counts on beyond that, and what AArch64 has.
const BASELINE: &str = "+64bit +cmov +cx8 +fxsr +mmx +nopl +sse +sse2 +x87 +cx16 +sahf +sse3 \
    +v8a +fp-armv8 +neon +outline-atomics";
/// Zig also lists how code is tuned, which adds no instructions.
const TUNING: [&str; 8] = [
    "+slow-",
    "+fast-",
    "+prefer-",
    "+false-deps-",
    "+tuning-",
    "+idiv",
    "+macrofusion",
    "+vzeroupper",
];

pub(super) fn note_host_flags(module: &Module) {
    let kernel = ir::kernel(module);
    let Some(first) = kernel.instructions().into_iter().find_map(|it| it.called_function()) else {
        return;
    };
    let cpu =
        first.text_attribute("target-cpu").filter(|cpu| !["x86-64", "generic"].contains(&&**cpu));
    let features = first.text_attribute("target-features").unwrap_or_default();
    let is_extra = |feature: &&str| {
        feature.starts_with('+')
            && BASELINE.split(' ').all(|it| it != *feature)
            && !TUNING.iter().any(|it| feature.starts_with(it))
    };
    let flags =
        cpu.unwrap_or_else(|| Vec::from_iter(features.split(',').filter(is_extra)).join(","));
    if !flags.is_empty() {
        HOST_FLAGS.set(kernel, &flags);
    }
}
