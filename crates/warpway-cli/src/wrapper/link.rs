//! Holds a program's compilation before its link, and adds the images to that link.
//!
//! Rustc is given a script as its linker. The script says that it has been reached, waits for a
//! lock that the wrapper holds, and runs the real linker. If the wrapper dies the lock is freed, and
//! the link fails for lack of the images.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, ExitCode, ExitStatus};
use std::time::Duration;

use tempfile::TempDir;
use warpway_image::Host;
use warpway_system::tools::become_program;

use super::compilation::Compilation;
use super::images_object::object_of;
use super::{cannot_run, command, remove_folder, script};
use crate::failure::{Failure, Result};

/// The argument that the script puts first.
pub(crate) const LINK: &str = "--link";

const LOCK: &str = "lock";
const REACHED: &str = "reached";
const IMAGES: &str = "images.o";
const POLL: Duration = Duration::from_millis(2);

pub(super) struct Held {
    rustc: Child,
    /// Its name is new each time, so that no caching wrapper serves a program that was linked before.
    folder: TempDir,
    lock: File,
    host: Host,
}

impl Held {
    pub(super) fn start(program: &Compilation, mut rustc: Command) -> Result<Held> {
        let host = program.host().ok_or_else(|| Failure::usage("this target has no kernels"))?;
        let parent = program.kept("link");
        remove_folder(&parent)?;
        let prepare = || -> std::io::Result<_> {
            fs::create_dir_all(&parent)?;
            let folder = tempfile::tempdir_in(&parent)?;
            let lock = File::create(folder.path().join(LOCK))?;
            lock.lock().map(|()| (folder, lock))
        };
        let (folder, lock) = prepare().map_err(|error| Failure::io("write to", &parent, error))?;

        let linker = Path::new(linker_of(program));
        // Rustc goes by a linker's name to choose its options.
        let stand_in = folder.path().join("bin").join(linker.file_name().unwrap_or_default());
        let words = [LINK.as_ref(), folder.path().as_os_str(), linker.as_os_str()];
        script::write(&stand_in, &script::calling(&words)?)?;
        rustc.arg(format!("-Clinker={}", stand_in.display()));
        rustc.arg(format!("-Clink-arg={}", folder.path().join(IMAGES).display()));
        let rustc = rustc.spawn().map_err(|error| cannot_run(&rustc, error))?;
        Ok(Held { rustc, folder, lock, host })
    }

    /// Waits until rustc has come to its link. If it ends before, returns how.
    pub(super) fn wait_until_reached(&mut self) -> Result<Option<ExitStatus>> {
        while !self.folder.path().join(REACHED).exists() {
            if let Some(status) = self.rustc.try_wait().map_err(cannot_wait)? {
                return Ok(Some(status));
            }
            std::thread::sleep(POLL);
        }
        Ok(None)
    }

    /// Lets rustc link with `images`, and waits for its end.
    pub(super) fn finish(mut self, images: &[u8]) -> Result<ExitStatus> {
        let path = self.folder.path().join(IMAGES);
        let written = fs::write(&path, object_of(images, self.host));
        drop(self.lock);
        let status = self.rustc.wait().map_err(cannot_wait);
        written.map_err(|error| Failure::io("write", &path, error)).and(status)
    }
}

fn cannot_wait(error: std::io::Error) -> Failure {
    Failure::io("wait for", "rustc".as_ref(), error)
}

/// The linker that rustc would have run.
fn linker_of(program: &Compilation) -> &str {
    program.invocation.last("-Clinker").unwrap_or(
        match program.invocation.last("-Clinker-flavor") {
            Some("ld") => "ld",
            Some("ld.lld") => "lld",
            Some("lld-link") => "lld",
            _ if program.host() == Some(Host::X86Windows) => "link.exe",
            _ => "cc",
        },
    )
}

/// What the script does. The arguments are its folder, then the linker's command line.
pub(crate) fn wait_and_link(arguments: &[OsString]) -> Result<ExitCode> {
    let (folder, words) =
        arguments.split_first().ok_or_else(|| Failure::usage(format!("{LINK} is for rustc")))?;
    let folder = Path::new(folder);
    fs::write(folder.join(REACHED), [])
        .and_then(|()| File::open(folder.join(LOCK))?.lock_shared())
        .map_err(|error| Failure::io("wait for the kernels in", folder, error))?;
    let mut linker = command(words);
    let error = become_program(&mut linker);
    Err(cannot_run(&linker, error))
}
