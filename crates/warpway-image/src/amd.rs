//! The AMD processors that a [`Code::Gcn`](crate::Code::Gcn) can be for.

/// Each family whose members run one code object, as LLVM's "AMDGPU Generic Processors" lists them.
const FAMILIES: [(&str, &[&str]); 3] = [
    (
        "gfx10-3-generic",
        &["gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036"],
    ),
    (
        "gfx11-generic",
        &["gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153"],
    ),
    ("gfx12-generic", &["gfx1200", "gfx1201"]),
];
const WITHOUT_FAMILY: [&str; 4] = ["gfx908", "gfx90a", "gfx942", "gfx950"];

/// Every processor and every family.
pub fn targets() -> impl Iterator<Item = &'static str> {
    let with_members =
        |(family, members): (_, &'static [_])| members.iter().copied().chain([family]);
    WITHOUT_FAMILY.into_iter().chain(FAMILIES.into_iter().flat_map(with_members))
}

/// Whether `target` is a family, and not one processor.
pub fn is_family(target: &str) -> bool {
    FAMILIES.iter().any(|(family, _)| *family == target)
}

/// The family of `processor`, if it has one.
pub fn family_of(processor: &str) -> Option<&'static str> {
    FAMILIES.iter().find(|(_, members)| members.contains(&processor)).map(|(family, _)| *family)
}
