//! The `metal` target.

use super::Tests;
use crate::Result;

pub(super) fn run(_: &Tests) -> Result {
    Ok(())
}
