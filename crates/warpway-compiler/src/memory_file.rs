//! Bytes under a path, for the code that reads rlibs from files. Nothing touches a disk, and nothing
//! is left behind by a process that is killed.

use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::path::PathBuf;

use rustix::fs::{MemfdFlags, memfd_create};

use crate::{Error, Result};

pub(crate) struct MemoryFile(File);

impl MemoryFile {
    pub(crate) fn new(content: &[u8]) -> Result<MemoryFile> {
        let create = || -> std::io::Result<File> {
            let mut file = File::from(memfd_create("warpway", MemfdFlags::CLOEXEC)?);
            file.write_all(content).map(|()| file)
        };
        let failed = |error| Error::Environment(format!("cannot make a file in memory: {error}"));
        create().map(MemoryFile).map_err(failed)
    }

    /// Valid in this process, while the file lives.
    pub(crate) fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.0.as_raw_fd()).into()
    }
}
