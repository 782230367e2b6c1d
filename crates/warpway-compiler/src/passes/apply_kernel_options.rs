//! Acts on the calls by which a kernel asks for fast math, or bounds or fixes its groups. Calls work
//! from any language; attributes would not.
//!
//! ```text
//! before:  call void @warpway_fast_math()
//!          call void @warpway_group_limit(i64 256)
//!          %y = fmul float %a, %x
//! after:   %y = fmul reassoc nsz arcp contract afn float %a, %x
//!          ; and the kernel has "warpway-group-limit"="256"
//! ```

use warpway_llvm::{Module, Value};

use crate::ir::facts::{GROUP_LIMIT, GROUP_SHAPE};
use crate::ir::{self, Builtin};
use crate::{Error, Result};

/// All flags but `nnan` and `ninf`, which would make a NaN undefined behaviour in safe code.
const FAST: u32 = 1 | 8 | 16 | 32 | 64;

pub(crate) fn apply_kernel_options(module: &Module) -> Result<()> {
    let fast = Builtin::FastMath.calls(module);
    if !fast.is_empty() {
        module.instructions().into_iter().for_each(|instruction| instruction.add_fast_math(FAST));
    }
    let bounds = Builtin::GroupLimit.calls(module);
    let limits = bounds
        .iter()
        .map(|call| call.arguments().first()?.as_u64().filter(|limit| (1..=1024).contains(limit)));
    let mut limits: Vec<_> = limits
        .collect::<Option<_>>()
        .ok_or_else(|| Error::Input("a launch bound must be a constant from 1 to 1024".into()))?;
    let shapes = Builtin::GroupShape.calls(module);
    let read = |call: &Value<'_>| -> Option<[u64; 3]> {
        let extents =
            call.arguments().into_iter().map(|it| it.as_u64().filter(|it| (1..=1024).contains(it)));
        extents.collect::<Option<Vec<_>>>()?.try_into().ok()
    };
    if let Some(first) = shapes.first() {
        let most = limits.iter().copied().min().unwrap_or(1024);
        let fits = |&it: &[u64; 3]| {
            it.iter().product::<u64>() <= most && shapes.iter().all(|other| read(other) == Some(it))
        };
        let [x, y, z] = read(first).filter(fits).ok_or_else(|| {
            Error::Input(format!(
                "a kernel gives its groups one size, in three constants, of 1 to {most} items"
            ))
        })?;
        GROUP_SHAPE.set(ir::kernel(module), &[x, y, z]);
        limits.push(x * y * z);
    }
    if let Some(limit) = limits.into_iter().min() {
        GROUP_LIMIT.set(ir::kernel(module), &limit);
    }
    fast.into_iter().chain(bounds).chain(shapes).for_each(|call| call.erase());
    Ok(())
}
