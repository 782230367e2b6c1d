//! The `opencl` devices, which are not built yet.

pub(super) fn run(_: &super::Tests) -> crate::Result {
    Ok(())
}
