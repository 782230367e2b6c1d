//! Checks that a program's `warpway` crate is the one that this compiler writes code for.

use super::record::Record;
use crate::VERSION;
use crate::environment::this_program;
use crate::failure::{Failure, Result};

/// The layouts that kernels and the launcher share.
const ABI: &str = include_str!(concat!(env!("DEVICE_SOURCE"), "/abi.rs"));

/// `record` is of any of the program's crates.
pub(super) fn check(record: &Record) -> Result<()> {
    if !["warpway", "warpway-device"].contains(&record.package()) || !record.invocation.is_library()
    {
        return Ok(());
    }
    check_version(record.variables.get("CARGO_PKG_VERSION").map_or("", String::as_str))?;
    // Between two releases, commits differ while the version does not.
    let abi = record.source().filter(|_| record.package() == "warpway-device");
    match abi.map(|root| root.with_file_name("abi.rs")) {
        Some(abi) if std::fs::read_to_string(&abi).is_ok_and(|text| text != ABI) => {
            Err(Failure::refused(format!(
                "the program's `warpway` crate and {} are from different commits of Warpway \
                 {VERSION}: {} has changed\n\
                 install `warpway-cli` from the same source as the dependency",
                this_program().display(),
                abi.display()
            )))
        }
        _ => Ok(()),
    }
}

pub(crate) fn check_version(version: &str) -> Result<()> {
    if version == VERSION {
        return Ok(());
    }
    Err(Failure::refused(format!(
        "the program depends on `warpway` {version}, but {} is version {VERSION}, and they must be the same\n\
         install `warpway-cli` {version}, or depend on `warpway = \"={VERSION}\"`",
        this_program().display()
    )))
}
