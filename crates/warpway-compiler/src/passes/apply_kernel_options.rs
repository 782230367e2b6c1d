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

use warpway_llvm::{Attribute, Module, Place, Value};

use crate::{Error, Result, names};

/// All flags but `nnan` and `ninf`, which would make a NaN undefined behaviour in safe code.
const FAST: u32 = 1 | 8 | 16 | 32 | 64;

pub(crate) fn apply_kernel_options(module: &Module) -> Result<()> {
    let fast = names::calls_of(module, "warpway_fast_math");
    if !fast.is_empty() {
        module.instructions().into_iter().for_each(|instruction| instruction.add_fast_math(FAST));
    }
    let bounds = names::calls_of(module, "warpway_group_limit");
    let limits = bounds
        .iter()
        .map(|call| call.arguments().first()?.as_u64().filter(|limit| (1..=1024).contains(limit)));
    let mut limits: Vec<_> = limits
        .collect::<Option<_>>()
        .ok_or_else(|| Error::Input("a launch bound must be a constant from 1 to 1024".into()))?;
    let shapes = names::calls_of(module, "warpway_group_shape");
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
        let shape = Attribute::Text(names::GROUP_SHAPE, &format!("{x},{y},{z}"));
        names::kernel(module).add_attribute(Place::Function, shape);
        limits.push(x * y * z);
    }
    if let Some(limit) = limits.into_iter().min() {
        names::kernel(module).add_attribute(
            Place::Function,
            Attribute::Text(names::GROUP_LIMIT, &limit.to_string()),
        );
    }
    fast.into_iter().chain(bounds).chain(shapes).for_each(|call| call.erase());
    Ok(())
}
