//! The `opencl` devices, which are not built yet.

use std::sync::Arc;

use super::Driver;
use crate::{Error, Result};

pub(super) fn open(_: Option<&str>) -> Result<Arc<dyn Driver>> {
    Err(Error::NoDevice("this version has no `opencl` devices".into()))
}

/// The devices, the fastest first. With `gpus_only`, those that may be chosen unasked.
pub(super) fn all(_gpus_only: bool) -> Vec<Arc<dyn Driver>> {
    Vec::new()
}
