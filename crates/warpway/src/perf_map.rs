//! Names for the CPU device's kernels in Linux's `perf`, which looks up code that lies in no file
//! in `/tmp/perf-PID.map`.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The map, if `WARPWAY_PERF_MAP` asks for one, or why there is none.
static MAP: LazyLock<Option<Result<File, String>>> = LazyLock::new(|| {
    std::env::var_os("WARPWAY_PERF_MAP").filter(|value| !value.is_empty() && value != "0")?;
    let path = format!("/tmp/perf-{}.map", std::process::id());
    // Another JIT in this process may be writing the same file.
    let opened = warpway_system::os::append_to_public_file(path.as_ref());
    Some(opened.map_err(|error| format!("cannot write {path}: {error}")))
});

pub(crate) fn note(name: &str, code: Range<usize>) {
    static HAS_WARNED: AtomicBool = AtomicBool::new(false);
    match MAP.as_ref().map(Result::as_ref) {
        Some(Ok(mut map)) => {
            let name = name.replace(char::is_control, " ");
            // A profile without a name is no reason to fail a launch.
            let _ = map.write_all(format!("{:x} {:x} {name}\n", code.start, code.len()).as_bytes());
        }
        // Not while the map is opened: a thread that holds standard error may be waiting for that.
        Some(Err(why)) if !HAS_WARNED.swap(true, Relaxed) => eprintln!("warpway: {why}"),
        _ => {}
    }
}
