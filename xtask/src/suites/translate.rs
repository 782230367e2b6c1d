//! SPIR-V, exchanged with other producers and readers.

use super::Tests;
use crate::Result;

pub(super) fn run(_: &Tests) -> Result {
    Ok(())
}
