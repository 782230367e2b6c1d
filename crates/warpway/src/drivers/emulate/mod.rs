//! The `emulate` devices, which are not built yet.

use std::sync::Arc;

use super::Driver;
use crate::{Error, Result};

pub(super) fn open(_: Option<&str>) -> Result<Arc<dyn Driver>> {
    Err(Error::NoDevice("this version has no `emulate` devices".into()))
}
