//! `warpway translate`.

use crate::failure::{Failure, Result};

#[derive(clap::Args)]
pub(super) struct Arguments {}

pub(super) fn run(_: &Arguments) -> Result<()> {
    Err(Failure::usage("translation is not available yet".to_owned()))
}
