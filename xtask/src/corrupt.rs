//! `cargo xtask corrupt COUNT`.

use crate::Result;

pub(crate) fn run(_: &[String]) -> Result {
    Err("not available yet".into())
}
