//! Races and divergence, as Oclgrind sees them.

use super::Tests;
use crate::Result;

pub(super) fn run(_: &Tests) -> Result {
    Ok(())
}
