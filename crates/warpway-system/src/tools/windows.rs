//! What the compiler and the command line ask of Windows. They build there, but cannot compile a kernel:
//! [`libraries_of`] and [`script`] are missing.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::windows::io::{AsHandle, IntoRawHandle};
use std::path::{Path, PathBuf};
use std::process::Command;

use windows_sys::Win32::System::Console::{STD_OUTPUT_HANDLE, SetStdHandle};

fn missing<T>() -> io::Result<T> {
    let why = "kernels cannot be compiled on Windows; build the program on Linux, with `--target x86_64-pc-windows-msvc`";
    Err(io::Error::new(ErrorKind::Unsupported, why))
}

/// A path that runs this program again.
pub fn own_program() -> PathBuf {
    std::env::current_exe().unwrap_or_default()
}

/// Ends this program in `command`. It returns only if that cannot be started.
pub fn become_program(command: &mut Command) -> io::Error {
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}

/// Ends this process with no destructor run, neither Rust's nor a library's.
pub fn end_at_once() -> ! {
    std::process::abort()
}

/// The bytes of memory that a process has touched, which are unknown.
pub fn resident_bytes(_process: u32) -> Option<u64> {
    None
}

/// The words of the parent's command line, which are unknown.
pub fn parent_arguments() -> Vec<Vec<u8>> {
    Vec::new()
}

/// The parent's standard error, which is out of reach.
pub fn parent_errors() -> Option<File> {
    None
}

/// An error.
pub fn libraries_of(_program: &Path) -> io::Result<Vec<PathBuf>> {
    missing()
}

/// A standard stream as a file of its own.
pub fn duplicate(stream: impl AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}

/// Sends all that this process writes to standard output to `file`.
pub fn redirect_output(file: &File) -> io::Result<()> {
    // SAFETY: the handle is never closed.
    match unsafe { SetStdHandle(STD_OUTPUT_HANDLE, file.try_clone()?.into_raw_handle()) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// An empty file without a name.
pub fn scratch_file() -> io::Result<File> {
    tempfile::tempfile()
}

/// A temporary file in `folder`, with the permissions that any new file would get.
pub fn draft_in(folder: &Path, _is_executable: bool) -> io::Result<tempfile::NamedTempFile> {
    tempfile::Builder::new().prefix(".warpway-").tempfile_in(folder)
}

/// Whether `path` names one of this process's own open files.
pub fn is_descriptor(_path: &Path) -> bool {
    false
}

/// Whether `path` is a file that can be run.
pub fn is_executable(path: &Path) -> bool {
    path.is_file()
}

/// An error.
pub fn script(_words: &[&OsStr]) -> io::Result<Vec<u8>> {
    missing()
}

/// Runs `work`. The system itself reports a crash.
pub fn reporting_crashes<T>(_message: &'static str, _status: u8, work: impl FnOnce() -> T) -> T {
    work()
}
