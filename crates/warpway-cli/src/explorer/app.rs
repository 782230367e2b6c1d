//! What the explorer is showing, and the moves from one view to the next.

use std::rc::Rc;

use warpway_compiler::{Stage, function_name};

use super::inputs::Kernel;
use super::listing::Place;
use super::pane::{Anchor, Pane, first_place};
use super::track::{self, Track};
use super::{Start, View, facts};
use crate::failure::{Failure, Result};

pub(super) struct App {
    pub(super) kernels: Vec<Kernel>,
    pub(super) kernel: usize,
    /// The kernel's tracks so far.
    tracks: Vec<Rc<Track>>,
    pub(super) track: Rc<Track>,
    pub(super) step: usize,
    /// The stage to which `L` returns.
    ir_stage: Option<Stage>,
    /// The functions that have been entered, each with where the cursor was before.
    pub(super) path: Vec<(Rc<str>, Anchor)>,
    pub(super) anchor: Anchor,
    pub(super) pane: Pane,
    /// A second target, beside the first.
    pub(super) versus: Option<(Rc<Track>, Pane)>,
    pub(super) shows_source: bool,
    pub(super) shows_debug: bool,
    pub(super) shows_diff: bool,
    /// How many columns are scrolled out to the left.
    pub(super) shift: usize,
    /// The rows of a page, as last drawn.
    pub(super) page: usize,
    pub(super) menu: Option<Menu>,
    pub(super) search: String,
    pub(super) is_typing: bool,
    /// The answer to the last key, if it had no other effect.
    pub(super) notice: String,
}

pub(super) struct Menu {
    pub(super) title: String,
    pub(super) items: Vec<(String, Option<Choice>)>,
    pub(super) cursor: usize,
}

#[derive(Clone)]
pub(super) enum Choice {
    Kernel(usize),
    Target(String),
    Versus(String),
    Function(Rc<str>, Anchor),
}

impl App {
    pub(super) fn open(kernels: Vec<Kernel>, kernel: usize, start: &Start) -> Result<App> {
        let tracks = track::run(&kernels[kernel], &kernels[kernel].targets)?;
        let mut app = App {
            kernels,
            kernel,
            track: tracks.iter().find(|it| it.outcome.is_err()).unwrap_or(&tracks[0]).clone(),
            tracks,
            step: 0,
            ir_stage: None,
            path: Vec::new(),
            anchor: Anchor::default(),
            pane: Pane::default(),
            versus: None,
            shows_source: false,
            shows_debug: false,
            shows_diff: false,
            shift: 0,
            page: 1,
            menu: None,
            search: String::new(),
            is_typing: false,
            notice: String::new(),
        };
        if let Some(target) = &start.target {
            app.track = app.track_of(target)?;
        }
        app.open_track();
        if let Some(stage) = start.stage.or((start.view == Some(View::Asm)).then_some(Stage::Asm)) {
            let Some(step) = app.track.find(Some(stage)) else {
                app.track.verdict()?;
                return Err(Failure::usage(format!("this target has no stage `{stage}`")));
            };
            app.step = step;
        }
        app.shows_source = start.view == Some(View::Source);
        if app.shows_source || app.step != app.track.nearest(None) {
            app.rebuild();
        }
        if start.view == Some(View::Facts) {
            app.offer_facts();
        }
        Ok(app)
    }

    /// Shows the track's first refusal, or else its optimised IR.
    fn open_track(&mut self) {
        self.step = self.track.nearest(None);
        (self.path, self.shows_source) = (Vec::new(), false);
        let place = first_place(&self.track.listing(self.step), None);
        self.anchor = Anchor { place, ..Anchor::default() };
        self.rebuild();
        if let Some(row) = self.pane.rows.iter().position(|row| row.refusal == Some(0)) {
            self.move_to(row);
        } else if self.track.outcome.is_err() {
            self.offer_facts();
        }
    }

    /// The track called `name`, after running its job if need be.
    fn track_of(&mut self, name: &str) -> Result<Rc<Track>> {
        let find = |tracks: &[Rc<Track>]| {
            tracks.iter().find(|track| track.name() == name || track.target == name).cloned()
        };
        if let Some(track) = find(&self.tracks) {
            return Ok(track);
        }
        let target = track::without_shortcut(name);
        if !self.tracks.iter().any(|track| track.target == target) {
            self.tracks.extend(track::run(&self.kernels[self.kernel], &[target.into()])?);
        }
        find(&self.tracks)
            .ok_or_else(|| Failure::usage(format!("the kernel has no shortcut for `{target}`")))
    }

    pub(super) fn scope(&self) -> Option<&str> {
        self.path.last().map(|(function, _)| &**function)
    }

    pub(super) fn stage(&self) -> Option<Stage> {
        self.track.steps[self.step].stage
    }

    fn pane_of(&self, track: &Track, step: usize) -> Pane {
        let code = |step| Pane::of_code(track, step, self.scope(), self.shows_debug);
        let mut pane = match step.checked_sub(1).filter(|_| self.shows_diff) {
            _ if self.shows_source => Pane::of_source(track, step, self.scope(), &self.anchor),
            Some(before) => code(step).against(&code(before)),
            None => code(step),
        };
        pane.seek(&self.anchor);
        pane
    }

    pub(super) fn rebuild(&mut self) {
        if self.stage() != Some(Stage::Asm) {
            self.ir_stage = self.stage();
        }
        self.pane = self.pane_of(&self.track, self.step);
        if let Some((track, _)) = self.versus.take() {
            let pane = self.pane_of(&track, track.nearest(self.stage()));
            self.versus = Some((track, pane));
        }
    }

    pub(super) fn move_to(&mut self, row: usize) {
        self.pane.cursor = row.min(self.pane.rows.len() - 1);
        if self.pane.row().place.is_some() {
            self.anchor = self.pane.anchor();
            self.versus.iter_mut().for_each(|(_, pane)| pane.seek(&self.anchor));
        }
    }

    pub(super) fn show(&mut self, view: View) {
        match (view, self.track.find(Some(Stage::Asm))) {
            (View::Facts, _) => return self.offer_facts(),
            (View::Asm, None) => {
                return self.notice = "there is no assembly: the job stopped before it".into();
            }
            (View::Asm, Some(step)) => self.step = step,
            (View::Llvm, _) => self.step = self.track.nearest(self.ir_stage),
            (View::Source, _) => {}
        }
        self.shows_source = view == View::Source;
        self.rebuild();
    }

    pub(super) fn step_by(&mut self, distance: isize) {
        self.step = self.step.saturating_add_signed(distance).min(self.track.steps.len() - 1);
        self.shows_source = false;
        self.rebuild();
    }

    /// Goes to the next refusal's instruction, wherever that is.
    pub(super) fn next_refusal(&mut self) {
        let Some(step) = self.track.find(None) else { return self.offer_facts() };
        let current = self.pane.row().refusal.filter(|_| step == self.step && !self.shows_source);
        (self.step, self.path, self.shows_source, self.shows_diff) =
            (step, Vec::new(), false, false);
        self.rebuild();
        let marked =
            self.pane.rows.iter().enumerate().filter_map(|(row, it)| Some((it.refusal?, row)));
        if let Some((_, row)) =
            marked.min_by_key(|&(refusal, _)| (Some(refusal) <= current, refusal))
        {
            self.move_to(row);
        }
    }

    pub(super) fn descend(&mut self) -> Result<()> {
        let (listing, row, scope) = (self.track.listing(self.step), self.pane.row(), self.scope());
        let on_line = listing.lines.iter().map(|line| &line.tie).filter(|tie| {
            self.shows_source && row.place.is_some() && tie.place(scope) == row.place.as_ref()
        });
        let mut items = Vec::<(String, Choice)>::new();
        for tie in on_line.chain([&row.tie]) {
            let Some(callee) = tie.callee_of(scope) else { continue };
            let place =
                tie.place(Some(callee)).cloned().or_else(|| first_place(&listing, Some(callee)));
            if !items
                .iter()
                .any(|(_, it)| matches!(it, Choice::Function(known, _) if known == callee))
            {
                let anchor = Anchor { place, chain: tie.chain.clone() };
                items.push((function_name(callee), Choice::Function(callee.clone(), anchor)));
            }
        }
        match &items[..] {
            [] => self.notice = "this line calls nothing that has code here".into(),
            [(_, only)] => return self.choose(only.clone()),
            _ => self.offer("Callees", items),
        }
        Ok(())
    }

    pub(super) fn ascend(&mut self) {
        if let Some((_, anchor)) = self.path.pop() {
            self.anchor = anchor;
            self.rebuild();
        }
    }

    pub(super) fn choose(&mut self, choice: Choice) -> Result<()> {
        match choice {
            Choice::Function(function, anchor) => {
                self.path.push((function, std::mem::replace(&mut self.anchor, anchor)));
            }
            Choice::Versus(name) => self.versus = Some((self.track_of(&name)?, Pane::default())),
            Choice::Target(name) => {
                let (stage, track) = (self.stage(), self.track_of(&name)?);
                (self.step, self.track) = (track.nearest(stage), track);
                if self.track.outcome.is_err() {
                    self.open_track();
                    return Ok(());
                }
            }
            Choice::Kernel(kernel) => {
                let (name, chosen) = (self.track.name(), &self.kernels[kernel]);
                (self.tracks, self.kernel) = (track::run(chosen, &chosen.targets)?, kernel);
                let refusing = self.tracks.iter().find(|track| track.outcome.is_err()).cloned();
                // Not every kernel has every variant.
                let has_variant = self.tracks.iter().any(|track| track.name() == name);
                let name = if has_variant { name } else { self.track.target.clone() };
                self.track = refusing.map_or_else(|| self.track_of(&name), Ok)?;
                self.versus = None;
                self.open_track();
                return Ok(());
            }
        }
        self.rebuild();
        Ok(())
    }

    /// Trades the two targets that are side by side.
    pub(super) fn swap(&mut self) {
        let stage = self.stage();
        if let Some((other, _)) = &mut self.versus {
            std::mem::swap(other, &mut self.track);
            self.step = self.track.nearest(stage);
            self.rebuild();
        }
    }

    /// Shows the same view of the kernel as it now is.
    pub(super) fn reload(&mut self, kernels: Vec<Kernel>) -> Result<()> {
        let same = |it: &Kernel| it.symbol == self.kernels[self.kernel].symbol;
        let kernel = kernels.iter().position(same).unwrap_or(0);
        let start =
            Start { kernel: None, target: Some(self.track.name()), view: None, stage: None };
        let new = App::open(kernels, kernel, &start)?;
        let old = std::mem::replace(self, new);
        if self.track.outcome.is_ok() && old.track.outcome.is_ok() {
            self.step = self.track.nearest(old.stage());
            (self.path, self.anchor, self.shows_source) = (old.path, old.anchor, old.shows_source);
            (self.shows_debug, self.shows_diff) = (old.shows_debug, old.shows_diff);
            if let Some((track, _)) = old.versus {
                self.versus = Some((self.track_of(&track.name())?, Pane::default()));
            }
            self.rebuild();
        }
        self.notice = "reloaded".into();
        Ok(())
    }

    fn offer(&mut self, title: &str, items: Vec<(String, Choice)>) {
        let items = items.into_iter().map(|(text, choice)| (text, Some(choice))).collect();
        self.menu = Some(Menu { title: title.into(), items, cursor: 0 });
    }

    pub(super) fn offer_text(&mut self, title: &str, lines: impl IntoIterator<Item = String>) {
        let items = lines.into_iter().map(|line| (line, None)).collect();
        self.menu = Some(Menu { title: title.into(), items, cursor: 0 });
    }

    pub(super) fn offer_facts(&mut self) {
        let title = if self.track.outcome.is_ok() { "Facts" } else { "Refused" };
        self.offer_text(title, facts::of(&self.track));
    }

    pub(super) fn offer_kernels(&mut self, which: &[usize]) {
        let item = |&at: &usize| (self.kernels[at].label.clone(), Choice::Kernel(at));
        self.offer("Kernels", which.iter().map(item).collect());
    }

    pub(super) fn offer_targets(&mut self, title: &str, choice: fn(String) -> Choice) {
        let others = crate::TARGETS.into_iter().flat_map(warpway_compiler::check_target);
        let others = others.filter(|name| self.tracks.iter().all(|track| track.target != *name));
        let names = self.tracks.iter().map(|track| track.name()).chain(others);
        self.offer(title, names.map(|name| (name.clone(), choice(name))).collect());
    }

    /// Of the function that was entered last, or else of the one that holds the selected line.
    pub(super) fn offer_callers(&mut self) {
        let entered = self.path.last().map(|(function, _)| function);
        let selected = self.anchor.chain.first().map(|call| &call.function);
        let function = entered.or(self.pane.row().tie.function.as_ref()).or(selected).cloned();
        let mut items = Vec::new();
        for tie in self.track.listing(self.step).lines.iter().map(|line| &line.tie) {
            let is_called = function.is_some() && tie.callee == function;
            let level = function.as_deref().and_then(|function| tie.level(Some(function)));
            let (caller, place, how) =
                match (level.filter(|_| !is_called), tie.chain.last(), &tie.function) {
                    (Some(level @ 1..), ..) => (
                        &tie.chain[level - 1].function,
                        Some(&tie.chain[level - 1].place),
                        ", inlined",
                    ),
                    (_, Some(call), _) if is_called => (&call.function, Some(&call.place), ""),
                    (_, None, Some(holder)) if is_called => (holder, None, ""),
                    _ => continue,
                };
            let at = place.map_or(String::new(), |place| format!(" at {}", short(place)));
            let text = format!("{}{at}{how}", function_name(caller));
            if items.iter().all(|(known, _)| *known != text) {
                let anchor = Anchor { place: place.cloned(), chain: tie.chain.clone() };
                items.push((text, Choice::Function(caller.clone(), anchor)));
            }
        }
        match function.filter(|_| !items.is_empty()) {
            Some(function) => {
                self.offer(&format!("Callers of {}", function_name(&function)), items)
            }
            None => self.notice = "only the launch calls this".into(),
        }
    }

    /// Moves to the next row that holds the search text, going round at the ends.
    pub(super) fn find(&mut self, forwards: bool) {
        let (count, wanted) = (self.pane.rows.len(), self.search.to_lowercase());
        let mut rows = (1..=count)
            .map(|by| (self.pane.cursor + if forwards { by } else { count - by }) % count);
        match rows.find(|&row| self.pane.rows[row].text.to_lowercase().contains(&wanted)) {
            Some(row) => self.move_to(row),
            None => self.notice = format!("`{}` is not in this view", self.search),
        }
    }
}

/// The file's name and the line.
pub(super) fn short(place: &Place) -> String {
    format!("{}:{}", place.file.file_name().unwrap_or_default().display(), place.line)
}
