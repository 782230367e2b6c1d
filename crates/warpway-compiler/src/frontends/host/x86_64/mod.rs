//! x86-64, as which every module counts from the `input` stage on.

mod fold_feature_detection;
mod note_host_flags;
mod translate_assembly;
mod translate_intrinsics;

pub(in crate::frontends) use note_host_flags::HOST_FLAGS;

crate::passes::table! {
    fold_feature_detection,
    /// For a module without a kernel, in which no instruction is cut off.
    fold_cpuid = |module: &mut warpway_llvm::Module| fold_feature_detection::fold(module, false),
    mark_absent_features = fold_feature_detection::mark_absent_features,
    note_host_flags,
    translate_assembly,
    translate_intrinsics,
}
