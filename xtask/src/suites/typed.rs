//! Typed-pointer bitcode, checked by the old tools that read it.

use super::Tests;
use crate::Result;

pub(super) fn run(_: &Tests) -> Result {
    Ok(())
}
