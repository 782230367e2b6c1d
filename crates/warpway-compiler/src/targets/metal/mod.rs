//! Apple's GPUs.

use super::Target;
use crate::{Error, Result};

pub(super) fn parse(_: Option<&str>) -> Result<Box<dyn Target>> {
    Err(Error::Usage("the target `metal` is not available yet".into()))
}
