//! A line on the terminal that says what a long build is doing, and leaves no trace.

use std::fs::File;
use std::io::{IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use warpway_system::tools::{duplicate, parent_arguments, parent_errors};

use crate::environment::variable;

/// Work that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_secs(1);
const REDRAW: Duration = Duration::from_millis(200);

/// Shows the line for as long as it lives.
pub(crate) struct Progress(Option<(Sender<String>, JoinHandle<()>)>);

impl Progress {
    pub(crate) fn on_standard_error(activity: String) -> Progress {
        let progress = Progress::on(duplicate(std::io::stderr()).ok());
        progress.say(activity);
        progress
    }

    /// In place of cargo's own bar. Cargo stores what a compiler prints and shows it again on every
    /// later build, so this goes straight to cargo's terminal.
    pub(crate) fn under_cargo() -> Progress {
        let mut options = parent_arguments().into_iter().take_while(|word| word != b"--");
        let is_quiet = options.any(|word| word == b"-q" || word == b"--quiet")
            || variable("CARGO_TERM_QUIET").is_some_and(|it| it == "true")
            || variable("CARGO_TERM_PROGRESS_WHEN").is_some_and(|it| it == "never");
        Progress::on(if is_quiet { None } else { parent_errors() })
    }

    fn on(output: Option<File>) -> Progress {
        let is_wanted = variable("CI").is_none() && variable("TERM").is_none_or(|it| it != "dumb");
        Progress(output.filter(|it| is_wanted && it.is_terminal()).map(|mut terminal| {
            let (sender, activities) = mpsc::channel();
            let draw = move || {
                let (start, mut activity, mut is_shown) = (Instant::now(), String::new(), false);
                loop {
                    match activities.recv_timeout(REDRAW) {
                        Ok(next) => activity = next,
                        Err(RecvTimeoutError::Timeout) => {}
                        Err(RecvTimeoutError::Disconnected) => break,
                    }
                    if start.elapsed() >= PATIENCE {
                        let seconds = start.elapsed().as_secs();
                        // With wrapping off, a line that is too long stays one line.
                        let line = format!(
                            "\r\x1b[K\x1b[?7l{:>12} {seconds} s: {activity}\x1b[?7h\r",
                            "Warpway"
                        );
                        is_shown |= terminal.write_all(line.as_bytes()).is_ok();
                    }
                }
                if is_shown {
                    let _ = terminal.write_all(b"\r\x1b[K");
                }
            };
            (sender, std::thread::spawn(draw))
        }))
    }

    pub(crate) fn say(&self, activity: String) {
        if let Some((sender, _)) = &self.0 {
            let _ = sender.send(activity.replace(char::is_control, " "));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.0.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}
