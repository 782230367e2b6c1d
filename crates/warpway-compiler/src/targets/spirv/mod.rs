//! The `spirv` target, which is not built yet.

use super::Target;
use crate::{Error, Result};

pub(super) fn parse(_: Option<&str>) -> Result<Box<dyn Target>> {
    Err(Error::Usage("this version has no `spirv` target".into()))
}
