//! Shows a problem to a person, or as one of rustc's JSON diagnostics.

use std::ffi::OsStr;
use std::io::{IsTerminal, Write};
use std::ops::Range;
use std::path::PathBuf;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde_json::{Value, json};
use warpway_compiler::{Diagnostic, Location};

use crate::environment::{this_command, variable};

/// A chain that is longer loses its middle.
const LONGEST_CHAIN: usize = 14;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Format {
    Human,
    /// On standard output.
    Json,
    /// JSON on standard error, with the rendering that rustc's `--json` asks for.
    Rustc {
        colour: bool,
        short: bool,
    },
}

#[derive(Clone, Debug)]
pub(crate) enum Problem {
    Plain(String),
    Refusal(Box<Diagnostic>, Option<Origin>),
}

/// The kernel that was refused.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub(crate) name: String,
    /// The list of its program's kernels and its symbol there, if cargo has built it.
    pub(crate) catalog: Option<(PathBuf, String)>,
    /// The command that opens the explorer on it.
    command: String,
}

impl Origin {
    pub(crate) fn new(
        name: &str,
        catalog: Option<(PathBuf, String)>,
        arguments: &[&OsStr],
    ) -> Origin {
        let program = this_command();
        let words = [&[program.as_os_str(), "explore".as_ref()], arguments].concat();
        let words: Vec<_> = words.iter().map(|word| quote(&word.to_string_lossy())).collect();
        Origin { name: name.into(), catalog, command: words.join(" ") }
    }
}

/// Shows a warning, on standard error.
pub(crate) fn warn(message: &str, format: Format) {
    let text = format!("warning: {message}\n");
    let line = match format {
        Format::Rustc { .. } => {
            let mut whole = Problem::Plain(message.into()).json(text);
            whole["level"] = "warning".into();
            format!("{whole}\n")
        }
        Format::Human | Format::Json => text,
    };
    let _ = std::io::stderr().write_all(line.as_bytes());
}

/// A word as a shell must be given it.
pub(crate) fn quote(word: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-+.,/:@".contains(letter);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// A line of source, and the word on it that a location points at.
struct Excerpt {
    text: String,
    /// Of the line, in the file.
    offset: usize,
    word: Range<usize>,
}

impl Excerpt {
    fn at(location: &Location) -> Option<Excerpt> {
        let file = std::fs::read(location.path()).ok()?;
        let mut lines = file.split_inclusive(|&byte| byte == b'\n');
        let offset =
            lines.by_ref().take(location.line.checked_sub(1)? as usize).map(<[u8]>::len).sum();
        let text = String::from_utf8_lossy(lines.next()?).trim_end().to_owned();
        let column =
            location.column.checked_sub(1).and_then(|it| text.char_indices().nth(it as usize));
        let Some((start, first)) = column else {
            let word = text.len() - text.trim_start().len()..text.len();
            return Some(Excerpt { text, offset, word });
        };
        let in_path = |letter: char| letter.is_alphanumeric() || "_:!".contains(letter);
        let path = text[start..].split(|letter| !in_path(letter)).next().unwrap_or_default();
        let word = start..start + path.trim_end_matches(':').len().max(first.len_utf8());
        Some(Excerpt { text, offset, word })
    }
}

impl Problem {
    pub(crate) fn is_same(&self, other: &Problem) -> bool {
        let (Problem::Refusal(a, _), Problem::Refusal(b, _)) = (self, other) else { return false };
        a.location().is_some() && (&a.message, a.location()) == (&b.message, b.location())
    }

    pub(crate) fn show(&self, format: Format) {
        let (mut out, mut err) = (std::io::stdout(), std::io::stderr());
        let _ = match format {
            Format::Human => {
                let is_set = |name| variable(name).is_some();
                let colour = !is_set("NO_COLOR") && (err.is_terminal() || is_set("CLICOLOR_FORCE"));
                err.write_all(self.render(colour).as_bytes())
            }
            Format::Json => writeln!(out, "{}", self.json(self.render(false))),
            Format::Rustc { colour, short } => {
                let rendered = if short { self.in_short() } else { self.render(colour) };
                err.write_all(format!("{}\n", self.json(rendered)).as_bytes())
            }
        };
    }

    /// What follows the excerpt, each with whether it is a hint.
    fn notes(&self) -> Vec<(bool, String)> {
        let Problem::Refusal(diagnostic, origin) = self else { return Vec::new() };
        let mut calls: Vec<_> = diagnostic.calls().iter().map(|it| format!("\n  {it}")).collect();
        if calls.len() > LONGEST_CHAIN {
            let middle = LONGEST_CHAIN / 2..calls.len() - LONGEST_CHAIN / 2;
            calls.splice(middle.clone(), [format!("\n  ... {} more", middle.len())]);
        }
        let kernel = origin.as_ref().map_or(String::new(), |it| format!(" `{}`", it.name));
        let through = if calls.is_empty() { "" } else { ", through" };
        let mut notes = vec![(false, format!("in the kernel{kernel}{through}{}", calls.concat()))];
        notes.extend(diagnostic.also.iter().map(|place| (false, format!("also at {place}"))));
        notes.push((true, diagnostic.help.clone()));
        notes.extend(
            origin.iter().map(|it| (true, format!("to see the code, run: {}", it.command))),
        );
        notes
    }

    pub(crate) fn render(&self, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let diagnostic = match self {
            Problem::Plain(message) if colour => {
                return format!("\x1b[1;91merror\x1b[0m: {message}\n");
            }
            Problem::Plain(message) => return format!("error: {message}\n"),
            Problem::Refusal(diagnostic, _) => diagnostic,
        };
        let title = Level::ERROR.primary_title(&diagnostic.message).id(diagnostic.code.to_string());
        let mut group = Group::with_title(title);
        if let Some(location) = diagnostic.location() {
            group = match Excerpt::at(location) {
                Some(Excerpt { text, word, .. }) => group.element(
                    Snippet::source(text)
                        .line_start(location.line as usize)
                        .path(location.short_path())
                        .annotation(AnnotationKind::Primary.span(word)),
                ),
                None => group.element(annotate_snippets::Origin::path(location.to_string())),
            };
        }
        let level = |is_hint| if is_hint { Level::HELP } else { Level::NOTE };
        let notes = self.notes().into_iter().map(|(is_hint, text)| level(is_hint).message(text));
        renderer.render(&[group.elements(notes)]) + "\n\n"
    }

    fn in_short(&self) -> String {
        let Problem::Refusal(diagnostic, _) = self else { return self.render(false) };
        let place = diagnostic.location().map_or(String::new(), |place| format!("{place}: "));
        format!("{place}error[{}]: {}\n", diagnostic.code, diagnostic.message)
    }

    fn json(&self, rendered: String) -> Value {
        let entry = |level: &str, message: &str| json!({"message": message, "code": null, "level": level, "spans": [], "children": [], "rendered": null});
        let mut whole = match self {
            Problem::Plain(message) => entry("error", message),
            Problem::Refusal(diagnostic, origin) => {
                let mut whole = entry("error", &diagnostic.message);
                whole["code"] = json!({"code": diagnostic.code.to_string(), "explanation": null});
                let first = diagnostic.location().map(|place| span(place, true));
                let rest = diagnostic.also.iter().map(|place| span(place, false));
                whole["spans"] = first.into_iter().chain(rest).collect();
                // Cargo passes this on, and the explorer finds a refused program by it.
                if let Some((catalog, symbol)) = origin.as_ref().and_then(|it| it.catalog.as_ref())
                {
                    whole["warpway"] = json!({"catalog": catalog.to_str(), "kernel": symbol});
                }
                whole
            }
        };
        let child =
            |(is_hint, text): &(bool, String)| entry(if *is_hint { "help" } else { "note" }, text);
        whole["children"] = self.notes().iter().map(child).collect();
        whole["$message_type"] = "diagnostic".into();
        whole["rendered"] = rendered.into();
        whole
    }
}

fn span(location: &Location, is_primary: bool) -> Value {
    let (path, here) = (location.path(), std::env::current_dir().unwrap_or_default());
    let (line, excerpt) = (location.line.max(1), Excerpt::at(location));
    let columns = excerpt.as_ref().map_or([location.column.max(1) as usize; 2], |it| {
        [it.word.start, it.word.end].map(|end| it.text[..end].chars().count() + 1)
    });
    let bytes =
        excerpt.as_ref().map_or([0; 2], |it| [it.offset + it.word.start, it.offset + it.word.end]);
    let text = excerpt.map(
        |it| json!({"text": it.text, "highlight_start": columns[0], "highlight_end": columns[1]}),
    );
    json!({
        "file_name": path.strip_prefix(here).unwrap_or(&path).to_string_lossy(),
        "byte_start": bytes[0], "byte_end": bytes[1],
        "line_start": line, "line_end": line,
        "column_start": columns[0], "column_end": columns[1],
        "is_primary": is_primary, "text": Vec::from_iter(text), "label": null,
        "suggested_replacement": null, "suggestion_applicability": null, "expansion": null,
    })
}
