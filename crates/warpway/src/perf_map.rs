//! Names for the CPU device's kernels in Linux's `perf`, which looks up code that lies in no file
//! in `/tmp/perf-PID.map`.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::LazyLock;

/// The map, if `WARPWAY_PERF_MAP` asks for one.
static MAP: LazyLock<Option<File>> = LazyLock::new(|| {
    std::env::var_os("WARPWAY_PERF_MAP").filter(|value| !value.is_empty() && value != "0")?;
    let path = format!("/tmp/perf-{}.map", std::process::id());
    // Another JIT in this process may be writing the same file.
    let opened =
        File::options().append(true).create(true).custom_flags(libc::O_NOFOLLOW).open(&path);
    opened.inspect_err(|error| eprintln!("warpway: cannot write {path}: {error}")).ok()
});

pub(crate) fn note(name: &str, code: Range<usize>) {
    if let Some(mut map) = MAP.as_ref() {
        let name = name.replace(char::is_control, " ");
        // A profile without a name is no reason to fail a launch.
        let _ = map.write_all(format!("{:x} {:x} {name}\n", code.start, code.len()).as_bytes());
    }
}
