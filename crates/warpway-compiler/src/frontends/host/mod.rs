//! The processors and systems that inputs are compiled for.

pub(crate) mod aarch64;
mod adopt;
mod assembly;
mod fold_feature_detection;
mod note_host_flags;
mod raise_as_windows_does;
mod strip_host_attributes;
pub(crate) mod x86_64;

pub(super) use adopt::{adopt, check};
pub(in crate::frontends) use note_host_flags::HOST_FLAGS;

crate::passes::table! {
    fold_feature_detection,
    /// For a module without a kernel, in which no instruction is cut off.
    fold_cpuid = |module: &mut warpway_llvm::Module| fold_feature_detection::fold(module, false),
    mark_absent_features = fold_feature_detection::mark_absent_features,
    note_host_flags,
    raise_as_windows_does,
    strip_host_attributes,
    translate_assembly = assembly::translate_assembly,
}
