//! Variables, and other programs.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use warpway_system::tools::is_executable;

/// The value of a variable. An empty one counts as unset.
pub(crate) fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// The file that a shell would run for `program`, with no links in its path.
pub(crate) fn find(program: impl AsRef<OsStr>) -> Option<PathBuf> {
    let (program, path) = (program.as_ref(), variable("PATH").unwrap_or_default());
    let found = match program.as_encoded_bytes().contains(&b'/') {
        true => Some(program.into()).filter(|it: &PathBuf| is_executable(it)),
        false => env::split_paths(&path).map(|it| it.join(program)).find(|it| is_executable(it)),
    };
    found?.canonicalize().ok()
}

pub(crate) fn this_program() -> PathBuf {
    env::current_exe().unwrap_or("warpway".into())
}

/// What to type to run this program: its name if the path leads here, else where it is.
pub(crate) fn this_command() -> PathBuf {
    if find("warpway") == Some(this_program()) { "warpway".into() } else { this_program() }
}

/// What a command prints, or why it has failed.
pub(crate) fn ask(command: &mut Command) -> Result<String, String> {
    let program = command.get_program().display().to_string();
    let answer = command.stdin(Stdio::null()).output();
    let answer = answer.map_err(|error| format!("cannot run {program}: {error}"))?;
    let [out, errors] = [&answer.stdout, &answer.stderr].map(|it| String::from_utf8_lossy(it));
    match errors.trim().trim_start_matches("error: ") {
        _ if answer.status.success() => Ok(out.trim().into()),
        "" => Err(format!("it has failed ({})", answer.status)),
        why => Err(why.into()),
    }
}
