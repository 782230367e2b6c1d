//! What the vendors' address spaces, kernels and intrinsics mean, from LLVM's guides to its NVPTX
//! and AMDGPU back ends and from the PTX manual.

use warpway_emulator::address::Space;
use warpway_emulator::{Family, Op, Query, Warp};
use warpway_llvm::{Type, TypeKind, Value};

use super::code::{Code, Register};
use super::invalid;
use crate::Result;

/// Where a pointer of type `ty` points. NVIDIA and AMD use the same numbers.
pub(super) fn space(family: Family, ty: Type<'_>) -> Result<Space> {
    Ok(match (ty.scalar().kind(), family == Family::Metal) {
        (TypeKind::Pointer(0), false) => Space::Generic,
        (TypeKind::Pointer(1), _) => Space::Global,
        (TypeKind::Pointer(3), _) => Space::Shared,
        (TypeKind::Pointer(4), false) | (TypeKind::Pointer(2), true) => Space::Constant,
        (TypeKind::Pointer(5), false) | (TypeKind::Pointer(0), true) => Space::Private,
        _ => return Err(invalid(format!("`{ty}` points into no memory of the GPU"))),
    })
}

/// `ptx_kernel`, `amdgpu_kernel`, or the function that `air.kernel` names.
pub(super) fn is_kernel(family: Family, function: Value<'_>) -> bool {
    match family {
        Family::Ptx => function.convention() == 71,
        Family::Gcn => function.convention() == 91,
        Family::Metal => super::air::entry(function).is_some(),
    }
}

/// The items of a warp or wave.
pub(super) fn lanes(kernel: Value<'_>) -> u32 {
    let features = kernel.text_attribute("target-features").unwrap_or_default();
    if features.contains("+wavefrontsize64") { 64 } else { 32 }
}

/// Each register or intrinsic that an item reads. Most have a dimension after the name.
const QUERIES: [(Family, &str, Query); 10] = [
    (Family::Ptx, "nvvm.read.ptx.sreg.tid", Query::LocalId),
    (Family::Ptx, "nvvm.read.ptx.sreg.ctaid", Query::GroupId),
    (Family::Ptx, "nvvm.read.ptx.sreg.ntid", Query::GroupSize),
    (Family::Ptx, "nvvm.read.ptx.sreg.nctaid", Query::GroupCount),
    (Family::Ptx, "nvvm.read.ptx.sreg.laneid", Query::Lane),
    (Family::Ptx, "nvvm.read.ptx.sreg.warpid", Query::Warp),
    (Family::Ptx, "nvvm.read.ptx.sreg.smid", Query::Multiprocessor),
    (Family::Gcn, "amdgcn.workitem.id", Query::LocalId),
    (Family::Gcn, "amdgcn.workgroup.id", Query::GroupId),
    (Family::Gcn, "amdgcn.implicitarg.ptr", Query::HiddenArguments),
];

/// These have no mask: the whole wave takes part.
const WAVE: [(&str, Warp); 2] =
    [("amdgcn.ds.bpermute", Warp::Permute), ("amdgcn.ballot", Warp::Ballot)];

const WARP: [(&str, Warp); 8] = [
    ("nvvm.shfl.sync.idx", Warp::ShuffleIndex),
    ("nvvm.shfl.sync.up", Warp::ShuffleUp),
    ("nvvm.shfl.sync.down", Warp::ShuffleDown),
    ("nvvm.shfl.sync.bfly", Warp::ShuffleButterfly),
    ("nvvm.vote.ballot.sync", Warp::Ballot),
    ("nvvm.vote.all.sync", Warp::All),
    ("nvvm.vote.any.sync", Warp::Any),
    ("nvvm.bar.warp.sync", Warp::Sync),
];

/// The result of the intrinsic `llvm.NAME`, if it is one of `family`'s.
pub(super) fn intrinsic(
    code: &mut Code,
    family: Family,
    name: &str,
    arguments: &[Register],
) -> Option<Register> {
    let (stem, suffix) = name.rsplit_once('.')?;
    let dimension = ["x", "y", "z"].iter().position(|&it| it == suffix);
    let plain =
        if dimension.is_some() || ["i32", "i64", "f32"].contains(&suffix) { stem } else { name };
    if let Some(&(.., query)) = QUERIES.iter().find(|it| it.0 == family && it.1 == plain) {
        return Some(code.op(Op::Query, 64, [query as u32, dimension.unwrap_or(0) as u32]));
    }
    if let Some(&(_, op)) = WARP.iter().find(|it| family == Family::Ptx && it.0 == plain) {
        let (start, end) = code.list(arguments);
        return Some(code.op(Op::Warp, 32, [op as u32, start, end]));
    }
    if let Some(&(_, op)) = WAVE.iter().find(|it| family == Family::Gcn && it.0 == plain) {
        let all = code.number(u64::MAX);
        let (start, end) = code.list(&[&[all], arguments].concat());
        let result = code.op(Op::Warp, 64, [op as u32, start, end]);
        return Some(code.resize(result, 64, if suffix == "i64" { 64 } else { 32 }, false));
    }
    let space = match (family, name) {
        // LLVM 21 turns `barrier0` into the first.
        (Family::Ptx, "nvvm.barrier.cta.sync.aligned.all" | "nvvm.barrier.cta.sync.all")
        | (Family::Gcn, "amdgcn.s.barrier") => return Some(code.op(Op::Barrier, 0, [])),
        (Family::Ptx, "nvvm.isspacep.local") | (Family::Gcn, "amdgcn.is.private") => Space::Private,
        (Family::Ptx, "nvvm.isspacep.shared") | (Family::Gcn, "amdgcn.is.shared") => Space::Shared,
        _ => return None,
    };
    Some(code.op_in(space, Op::IsIn, 64, [arguments[0]]))
}
