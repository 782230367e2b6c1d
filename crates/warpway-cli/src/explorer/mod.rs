//! The explorer.
//!
//! It compiles nothing itself: it runs a build's own job with a dump, and shows the files.

mod app;
mod draw;
mod facts;
mod inputs;
mod keys;
mod listing;
mod pane;
mod syntax;
mod track;

use std::io::stdout;
use std::process::Command;

use app::App;
pub(crate) use inputs::Inputs;
use keys::Request;
use listing::Place;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyEventKind};
use ratatui::crossterm::{execute, terminal};
pub(crate) use track::without_shortcut;
use warpway_compiler::Stage;

use crate::environment::variable;
use crate::failure::{Failure, Result};
use crate::progress::Progress;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum View {
    Source,
    Llvm,
    Asm,
    Facts,
}

/// What to open first.
pub(crate) struct Start {
    pub(crate) kernel: Option<String>,
    pub(crate) target: Option<String>,
    pub(crate) view: Option<View>,
    pub(crate) stage: Option<Stage>,
}

/// The view as text, and whether the kernel compiles.
pub(crate) fn text(inputs: &Inputs, start: &Start) -> Result<(Vec<u8>, Result<()>)> {
    let kernels = inputs.kernels()?;
    let chosen = inputs::choose(&kernels, start.kernel.as_deref())?;
    let [only] = chosen[..] else {
        let list: String = chosen.iter().map(|&at| format!("\n  {}", kernels[at].label)).collect();
        return Err(Failure::usage(format!("pick one of these with --kernel:{list}")));
    };
    let app = App::open(kernels, only, start)?;
    let track = app.track.clone();
    let text = match (start.view, start.stage) {
        (Some(View::Facts), _) => {
            facts::of(&track).iter().map(|line| format!("{line}\n")).collect()
        }
        (Some(View::Source), _) => {
            app.pane.rows.iter().map(|row| format!("{}\n", row.text)).collect()
        }
        (None, None) => return Ok((track.steps[track.steps.len() - 1].read()?, track.verdict())),
        _ => return Ok((track.steps[app.step].read()?, track.verdict())),
    };
    Ok((String::into_bytes(text), track.verdict()))
}

pub(crate) fn browse(inputs: &Inputs, start: &Start) -> Result<()> {
    let kernels = inputs.kernels()?;
    let chosen = inputs::choose(&kernels, start.kernel.as_deref())?;
    let progress = Progress::on_standard_error(format!("compiling `{}`", kernels[chosen[0]].name));
    let mut app = App::open(kernels, chosen[0], start)?;
    drop(progress);
    if chosen.len() > 1 {
        app.offer_kernels(&chosen);
    }
    let outcome = ratatui::try_init().and_then(|mut screen| run(&mut screen, &mut app, inputs));
    ratatui::restore();
    outcome.map_err(|error| Failure::refused(format!("cannot use the terminal: {error}")))
}

fn run(screen: &mut DefaultTerminal, app: &mut App, inputs: &Inputs) -> std::io::Result<()> {
    loop {
        screen.draw(|frame| draw::draw(frame, app))?;
        let Event::Key(key) = event::read()? else { continue };
        if key.kind == KeyEventKind::Release {
            continue;
        }
        let outcome = match app.press(key) {
            Ok(None) => Ok(()),
            Ok(Some(Request::Quit)) => return Ok(()),
            Ok(Some(Request::Edit(place))) => aside(screen, || edit(&place))?,
            Ok(Some(Request::Reload)) => aside(screen, || app.reload(inputs.kernels()?))?,
            Err(failure) => Err(failure),
        };
        if let Err(failure) = outcome {
            app.offer_text("Error", failure.to_string().lines().map(String::from));
        }
    }
}

/// Gives the terminal back for as long as `work` takes.
fn aside<T>(screen: &mut DefaultTerminal, work: impl FnOnce() -> T) -> std::io::Result<T> {
    screen.show_cursor()?;
    ratatui::try_restore()?;
    let result = work();
    terminal::enable_raw_mode()?;
    execute!(stdout(), terminal::EnterAlternateScreen)?;
    // Unlike `clear`, this does not ask the terminal where its cursor is.
    screen.resize(screen.size()?.into())?;
    Ok(result)
}

fn edit(place: &Place) -> Result<()> {
    let editor = variable("VISUAL").or_else(|| variable("EDITOR")).unwrap_or("vi".into());
    let editor = editor.to_string_lossy().into_owned();
    // The variable may hold options, as in `emacs -nw`.
    let status = Command::new("sh")
        .args(["-c", &format!("{editor} \"$@\""), "sh", &format!("+{}", place.line)])
        .arg(&*place.file)
        .status();
    match status {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(Failure::io("run", editor.as_ref(), status)),
        Err(error) => Err(Failure::io("run", editor.as_ref(), error)),
    }
}
