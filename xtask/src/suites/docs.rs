//! The manual: its examples run, and its links lead somewhere.

#[cfg(test)]
mod links;

use super::Tests;
use crate::Result;

pub(super) fn run(tests: &Tests) -> Result {
    tests.build("docs", "dev", "cpu,ptx,spirv", &[])?.run("cpu", &[])
}
