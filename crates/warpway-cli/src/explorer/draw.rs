//! The screen.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Modifier, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Clear, List, ListState, Paragraph, Wrap};
use warpway_compiler::{Stage, function_name};

use super::app::{App, Menu, short};
use super::listing::Place;
use super::pane::{Pane, Row, read_source};
use super::syntax;

const KEYS: &str = "S L N view  [ ] stage  Enter descend  K kernel  T target  F facts  ? help";
/// Rows that stay visible past the cursor.
const MARGIN: usize = 3;

pub(super) fn draw(frame: &mut Frame<'_>, app: &mut App) {
    let details = details(app);
    let width = usize::from(frame.area().width.max(1));
    let rows: usize = details.iter().map(|line| line.width().div_ceil(width).max(1)).sum();
    let height = if app.track.outcome.is_ok() { 2 } else { rows.clamp(2, 7) as u16 };
    let [title, stages, body, detail, status] = Layout::vertical([
        Constraint::Length(1),
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(height + 1),
        Constraint::Length(1),
    ])
    .areas(frame.area());

    frame.render_widget(Paragraph::new(breadcrumbs(app, width)).reversed(), title);
    frame.render_widget(stage_line(app), stages);
    app.page = usize::from(body.height.saturating_sub(2)).max(1);
    let name = match (app.shows_source, app.stage()) {
        (true, _) => "source",
        (false, Some(Stage::Asm)) => "assembly",
        (false, _) => "LLVM IR",
    };
    let name = format!("{name}{}", if app.shows_diff && !app.shows_source { ", diff" } else { "" });
    let look = Look { shift: app.shift, search: &app.search, tied: app.anchor.place.as_ref() };
    let mut left = body;
    if let Some((track, pane)) = &mut app.versus {
        let [first, second] = Layout::horizontal([Constraint::Fill(1); 2]).spacing(1).areas(body);
        look.draw(frame, second, pane, &format!("{}: {name}", track.name()));
        left = first;
    }
    look.draw(frame, left, &mut app.pane, &format!("{}: {name}", app.track.name()));

    let mut text = Paragraph::new(details).block(Block::new().borders(Borders::TOP));
    if app.track.outcome.is_err() {
        text = text.wrap(Wrap { trim: false });
    }
    frame.render_widget(text, detail);
    frame.render_widget(
        match (app.is_typing, app.notice.is_empty()) {
            (true, _) => Line::from(format!("/{}_", app.search)),
            (false, false) => Line::from(&*app.notice).yellow(),
            (false, true) => Line::from(KEYS).dim(),
        },
        status,
    );
    if let Some(menu) = &app.menu {
        draw_menu(frame, menu);
    }
}

/// The kernel and the functions that have been entered, losing the first if there is no room.
fn breadcrumbs(app: &App, width: usize) -> String {
    let entered = app.path.iter().map(|(function, _)| function_name(function));
    let names: Vec<_> = [app.kernels[app.kernel].name.clone()].into_iter().chain(entered).collect();
    let whole = format!(" {}", names.join(" > "));
    match whole.chars().count().checked_sub(width) {
        Some(excess @ 1..) => "…".chars().chain(whole.chars().skip(excess + 1)).collect(),
        _ => whole,
    }
}

fn stage_line(app: &App) -> Line<'static> {
    let names = app.track.steps.iter().enumerate().map(|(index, step)| match index == app.step {
        true => Span::from(format!("[{}]", step.name())).bold(),
        false => Span::from(format!(" {} ", step.name())).dim(),
    });
    names.collect()
}

/// The refusal that the selected row causes; else its source line, and what is inlined there.
fn details(app: &App) -> Vec<Line<'static>> {
    let row = app.pane.row();
    let source = |place: &Place| {
        let lines = read_source(&place.file).unwrap_or_default();
        let text = lines.get(place.line.saturating_sub(1) as usize).map_or("", |it| it.trim());
        let label = Span::from(format!("{}  ", short(place))).bold();
        Line::from([vec![label], syntax::colour(text, true)].concat())
    };
    if let Some(refusal) = row.refusal.map(|index| &app.track.refusals()[index]) {
        let title =
            Line::from(format!("error[{}]: {}", refusal.code, refusal.message)).red().bold();
        let place =
            refusal.location().map(|it| source(&Place { file: it.path().into(), line: it.line }));
        return [title]
            .into_iter()
            .chain(place)
            .chain([format!("help: {}", refusal.help).into()])
            .collect();
    }
    let inner = row.tie.level(app.scope()).map_or(&[][..], |level| &row.tie.chain[level + 1..]);
    let inlined: Vec<_> = inner.iter().map(|call| function_name(&call.function)).collect();
    let mut lines: Vec<_> = row.place.iter().map(source).collect();
    if !inlined.is_empty() {
        lines.push(Line::from(format!("inlined: {}", inlined.join(" > "))).dim());
    } else if app.track.outcome.is_err() {
        lines
            .push(Line::from("this kernel is refused: ! goes to the cause, and F lists all").red());
    }
    lines
}

/// How the rows of every pane are shown.
struct Look<'a> {
    shift: usize,
    search: &'a str,
    /// The selected source line.
    tied: Option<&'a Place>,
}

impl Look<'_> {
    fn draw(&self, frame: &mut Frame<'_>, area: Rect, pane: &mut Pane, name: &str) {
        let position = Line::from(format!(" {}/{} ", pane.cursor + 1, pane.rows.len()));
        let block = Block::new()
            .borders(Borders::TOP)
            .title(format!(" {name} "))
            .title(position.right_aligned());
        let height = usize::from(block.inner(area).height).max(1);
        let margin = MARGIN.min((height - 1) / 2);
        let top = pane.top.unwrap_or(pane.cursor.saturating_sub(height / 2));
        let top = top.clamp(
            (pane.cursor + margin + 1).saturating_sub(height),
            pane.cursor.saturating_sub(margin),
        );
        let top = *pane.top.insert(top.min(pane.rows.len().saturating_sub(height)));
        let rows = pane.rows.iter().enumerate().skip(top).take(height);
        let lines = rows.map(|(index, row)| self.line(row, pane.is_source, index == pane.cursor));
        frame.render_widget(Paragraph::new(lines.collect::<Vec<_>>()).block(block), area);
    }

    fn line(&self, row: &Row, is_source: bool, is_selected: bool) -> Line<'static> {
        let is_tied = row.place.is_some() && row.place.as_ref() == self.tied;
        let mark = match (row.refusal, is_selected, is_tied) {
            (Some(_), ..) => "!".red().bold(),
            (_, true, _) => ">".bold(),
            (_, _, true) => "│".yellow(),
            _ => " ".into(),
        };
        let number = row.place.as_ref().map_or(String::new(), |place| place.line.to_string());
        let gutter = Span::from(format!("{number:>4}{} ", row.sign.unwrap_or(' ')));
        let tab = if is_source { "    " } else { " " };
        let text: String = row.text.replace('\t', tab).chars().skip(self.shift).collect();
        let is_found =
            !self.search.is_empty() && text.to_lowercase().contains(&self.search.to_lowercase());
        let mut spans = match (row.refusal, row.sign) {
            (Some(_), _) | (_, Some('-')) => vec![text.red()],
            (_, Some('+')) => vec![text.green()],
            _ => syntax::colour(&text, is_source),
        };
        if is_found {
            spans.iter_mut().for_each(|span| span.style = span.style.underlined());
        }
        if is_selected {
            spans
                .iter_mut()
                .for_each(|span| span.style = Style::new().add_modifier(Modifier::REVERSED));
        }
        let gutter = if is_tied { gutter.yellow() } else { gutter.fg(Color::DarkGray) };
        Line::from([vec![mark, gutter], spans].concat())
    }
}

fn draw_menu(frame: &mut Frame<'_>, menu: &Menu) {
    let screen = frame.area();
    let widest = menu
        .items
        .iter()
        .map(|(text, _)| text)
        .chain([&menu.title])
        .map(|it| it.chars().count())
        .max();
    let width = (widest.unwrap_or(0) + 6).min(screen.width.into());
    // A line that does not fit goes on below.
    let fold = |(text, _): &(String, _)| {
        let letters: Vec<_> = text.chars().collect();
        let parts = letters.chunks(width.saturating_sub(4).max(1)).map(String::from_iter);
        parts.collect::<Vec<_>>().join("\n") + if text.is_empty() { " " } else { "" }
    };
    let items: Vec<_> = menu.items.iter().map(fold).collect();
    let height = items.iter().map(|it| it.lines().count()).sum::<usize>() + 2;
    let height = height.min(screen.height.saturating_sub(2).into());
    let area = screen.centered(Constraint::Length(width as u16), Constraint::Length(height as u16));
    let list = List::new(items)
        .block(Block::bordered().title(format!(" {} ", menu.title)))
        .highlight_symbol("> ")
        .highlight_style(Style::new().bold());
    frame.render_widget(Clear, area);
    frame.render_stateful_widget(
        list,
        area,
        &mut ListState::default().with_selected(Some(menu.cursor)),
    );
}
