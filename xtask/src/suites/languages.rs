//! Kernels from other languages.

use super::Tests;
use crate::Result;

pub(super) fn run(_: &Tests) -> Result {
    Ok(())
}
