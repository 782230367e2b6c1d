//! What the programs in `src/bin` share: their command line, a progress bar, and files.
#![forbid(unsafe_code)]

use std::io::IsTerminal;
use std::num::NonZero;
use std::process::ExitCode;

use pico_args::Arguments;

/// The result of a program.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A program's command line.
pub struct Options(Arguments);

impl Options {
    /// The positive number after `name`.
    pub fn count(&mut self, name: &'static str, default: usize) -> Result<usize> {
        // Products of two such counts cannot overflow.
        let count: Option<NonZero<u32>> = self.0.opt_value_from_str(name)?;
        Ok(count.map_or(default, |count| count.get() as usize))
    }

    /// The file after `--output`.
    pub fn output(&mut self, default: &str) -> Result<String> {
        Ok(self.0.opt_value_from_str("--output")?.unwrap_or(default.into()))
    }

    /// Whether `--check` is there. This comes last, and refuses whatever is left.
    pub fn check(mut self) -> Result<bool> {
        let check = self.0.contains("--check");
        match self.0.finish().first() {
            Some(unknown) => Err(format!("there is no option {unknown:?}; try --help").into()),
            None => Ok(check),
        }
    }
}

/// Runs `program`, or for `--help` prints `usage`.
pub fn run(usage: &str, program: fn(Options) -> Result) -> ExitCode {
    let mut arguments = Arguments::from_env();
    if arguments.contains(["-h", "--help"]) {
        println!("{usage}");
    } else if let Err(error) = program(Options(arguments)) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

/// Shows on standard error that step `done` of `total` has ended: as a bar on a terminal, and
/// elsewhere as a line for each quarter.
pub fn progress(what: &str, done: usize, total: usize) {
    if std::io::stderr().is_terminal() {
        let (bar, end) = ("#".repeat(40 * done / total), if done == total { "\n" } else { "" });
        eprint!("\r[{bar:<40}] {done} of {total} {what}{end}");
    } else if 4 * done / total > 4 * (done - 1) / total {
        eprintln!("{done} of {total} {what}");
    }
}

/// Writes a file, and names it if that fails.
pub fn save(path: &str, bytes: &[u8]) -> Result {
    Ok(std::fs::write(path, bytes).map_err(|error| format!("cannot write {path}: {error}"))?)
}

/// Writes rows of `width` pixels as a PNG.
pub fn save_png(path: &str, width: usize, pixels: &[[u8; 3]]) -> Result {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, (pixels.len() / width) as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(pixels.as_flattened())?;
    save(path, &bytes)
}
