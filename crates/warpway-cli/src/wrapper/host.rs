//! Runs the host's compilation beside the device's, and holds it back from linking until the images
//! are there.
//!
//! `rustc --print link-args=FILE` writes to that file just before it starts the linker. Here the
//! file is a full pipe, so the write lasts until we read. That needs no knowledge of the linker, and
//! if this process dies the write fails, so that nothing waits for ever.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::AsRawFd;
use std::process::{Child, Command, ExitStatus};

pub(super) enum Host {
    Waiting(Command),
    Held(Child, PipeReader, PipeWriter),
}

impl Host {
    /// Starts `rustc` at once if it may `overlap` with other work, and can.
    pub(super) fn start(mut rustc: Command, overlap: bool) -> io::Result<Host> {
        let Some((reader, writer, path)) = overlap.then(full_pipe).and_then(Result::ok) else {
            return Ok(Host::Waiting(rustc));
        };
        Ok(Host::Held(rustc.arg(format!("--print=link-args={path}")).spawn()?, reader, writer))
    }

    /// Lets it link, and waits for its end.
    pub(super) fn finish(self) -> io::Result<ExitStatus> {
        match self {
            Host::Waiting(mut rustc) => rustc.status(),
            Host::Held(mut rustc, mut reader, _writer) => {
                // The pipe has no end while we can write to it, so the thread is not waited for.
                std::thread::spawn(move || io::copy(&mut reader, &mut io::sink()));
                rustc.wait()
            }
        }
    }
}

/// Both ends, and the path by which another process opens the one for writing.
fn full_pipe() -> io::Result<(PipeReader, PipeWriter, String)> {
    let (reader, mut writer) = io::pipe()?;
    rustix::io::ioctl_fionbio(&writer, true)?;
    for size in [4096, 1] {
        let error =
            std::iter::repeat_with(|| writer.write(&[0; 4096][..size])).find_map(Result::err);
        if let Some(error) = error.filter(|it| it.kind() != io::ErrorKind::WouldBlock) {
            return Err(error);
        }
    }
    // In a container, /proc may number processes otherwise than we do.
    let path =
        format!("/proc/{}/fd/{}", std::fs::read_link("/proc/self")?.display(), writer.as_raw_fd());
    std::fs::File::options().write(true).open(&path)?;
    Ok((reader, writer, path))
}

#[test]
fn the_compiler_gets_past_its_print_only_when_finished() {
    let folder = tempfile::tempdir().unwrap();
    let mut rustc = Command::new("sh");
    let script = "touch started; echo cc > ${0#--print=link-args=}; test -e images";
    rustc.args(["-c", script]).current_dir(&folder);
    let host = Host::start(rustc, true).unwrap();
    while !folder.path().join("started").exists() {
        std::thread::yield_now();
    }
    std::thread::sleep(std::time::Duration::from_millis(100));
    std::fs::write(folder.path().join("images"), "").unwrap();
    assert!(host.finish().unwrap().success());
}
