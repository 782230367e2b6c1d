//! What the compiler and the command line ask of Linux. On any other Unix, what only Linux can tell is unknown.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::process::{CommandExt, parent_id};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

/// A path that runs this program again. On Linux it does so even if the file has been replaced meanwhile.
pub fn own_program() -> PathBuf {
    match cfg!(target_os = "linux") {
        true => "/proc/self/exe".into(),
        false => std::env::current_exe().unwrap_or_default(),
    }
}

/// Ends this program in `command`. It returns only if that cannot be started.
pub fn become_program(command: &mut Command) -> io::Error {
    command.exec()
}

/// Ends this process with no destructor run, neither Rust's nor a library's.
pub fn end_at_once() -> ! {
    // SAFETY: it does not return.
    unsafe { libc::raise(libc::SIGKILL) };
    std::process::abort()
}

/// The bytes of memory that a process has touched.
pub fn resident_bytes(process: u32) -> Option<u64> {
    let counts = fs::read_to_string(format!("/proc/{process}/statm")).ok()?;
    // SAFETY: it only answers.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
    Some(counts.split(' ').nth(1)?.parse::<u64>().ok()? * page)
}

/// The words of the parent's command line.
pub fn parent_arguments() -> Vec<Vec<u8>> {
    let words = fs::read(format!("/proc/{}/cmdline", parent_id())).unwrap_or_default();
    words.split(|&byte| byte == 0).map(Vec::from).collect()
}

/// The parent's standard error.
pub fn parent_errors() -> Option<File> {
    // Opening a pipe that has lost its reader would block.
    let (path, flags) = (format!("/proc/{}/fd/2", parent_id()), libc::O_NOCTTY | libc::O_NONBLOCK);
    File::options().write(true).custom_flags(flags).open(path).ok()
}

/// The shared libraries that `program` loads when it starts.
pub fn libraries_of(program: &Path) -> io::Result<Vec<PathBuf>> {
    // As for `ldd`, the loader lists them and does not start the program.
    let listing = Command::new(program).env("LD_TRACE_LOADED_OBJECTS", "1").output()?.stdout;
    let path = |line: &str| Some(line.split_once(" => ")?.1.rsplit_once(" (0x")?.0.into());
    Ok(String::from_utf8_lossy(&listing).lines().filter_map(path).collect())
}

/// A standard stream as a file of its own.
pub fn duplicate(stream: impl AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

/// Sends all that this process writes to standard output to `file`.
pub fn redirect_output(file: &File) -> io::Result<()> {
    // SAFETY: both descriptors are open, and the second stays so.
    match unsafe { libc::dup2(file.as_raw_fd(), libc::STDOUT_FILENO) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// An empty file without a name. On Linux it lies in memory, and so needs no folder that can be written to.
pub fn scratch_file() -> io::Result<File> {
    #[cfg(not(target_os = "linux"))]
    return tempfile::tempfile();
    #[cfg(target_os = "linux")]
    // SAFETY: the name is a C string, and a new descriptor has no other owner.
    match unsafe { libc::memfd_create(c"warpway".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: as above.
        descriptor => Ok(unsafe { std::os::fd::FromRawFd::from_raw_fd(descriptor) }),
    }
}

/// A temporary file in `folder`, with the permissions that any new file would get.
pub fn draft_in(folder: &Path, is_executable: bool) -> io::Result<tempfile::NamedTempFile> {
    let permissions = Permissions::from_mode(if is_executable { 0o777 } else { 0o666 });
    tempfile::Builder::new().prefix(".warpway-").permissions(permissions).tempfile_in(folder)
}

/// Whether `path` names one of this process's own open files.
pub fn is_descriptor(path: &Path) -> bool {
    let places = ["/dev/fd", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/proc"];
    places.iter().any(|it| path.starts_with(it))
}

/// Whether `path` is a file that can be run.
pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
}

/// The text of a script that runs the command `words`, and then its own arguments.
pub fn script(words: &[&OsStr]) -> io::Result<Vec<u8>> {
    let mut text = b"#!/bin/sh\nexec".to_vec();
    for word in words {
        let parts: Vec<_> = word.as_encoded_bytes().split(|&byte| byte == b'\'').collect();
        text.extend([b" '", &parts.join(&b"'\\''"[..])[..], b"'"].concat());
    }
    text.extend(b" \"$@\"\n");
    Ok(text)
}

/// Runs `work`. If that uses an invalid address or instruction, the process ends with this message and status, or
/// with those of the first call.
pub fn reporting_crashes<T>(message: &'static str, status: u8, work: impl FnOnce() -> T) -> T {
    static REPORT: OnceLock<(&str, u8)> = OnceLock::new();
    extern "C" fn report(_: libc::c_int) {
        let &(message, status) = REPORT.get().unwrap_or(&("", 1));
        // SAFETY: both calls are allowed in a signal handler.
        unsafe {
            libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
            libc::_exit(status.into());
        }
    }
    let handle = |handler| {
        for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP] {
            // SAFETY: the handler is the default, or `report`.
            unsafe { libc::signal(signal, handler) };
        }
    };
    REPORT.get_or_init(|| (message, status));
    handle(report as *const () as libc::sighandler_t);
    let outcome = work();
    handle(libc::SIG_DFL);
    outcome
}
