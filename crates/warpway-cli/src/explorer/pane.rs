//! The rows of one view, and the selection that ties views to each other.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use similar::DiffTag;
use warpway_compiler::Owner;

use super::listing::{Call, Listing, Place, Tie, compare};
use super::track::Track;

/// What is selected, in terms that hold in every view.
#[derive(Clone, Default)]
pub(super) struct Anchor {
    pub(super) place: Option<Place>,
    pub(super) chain: Rc<[Call]>,
}

#[derive(Clone, Default)]
pub(super) struct Row {
    pub(super) text: String,
    /// Its line in the source of the function that is being looked at.
    pub(super) place: Option<Place>,
    pub(super) tie: Tie,
    /// `+` or `-` in a diff; in the source, `*` where a line has code.
    pub(super) sign: Option<char>,
    /// The refusal that it causes.
    pub(super) refusal: Option<usize>,
}

#[derive(Default)]
pub(super) struct Pane {
    /// At least one, once it is built.
    pub(super) rows: Vec<Row>,
    pub(super) cursor: usize,
    /// The first row on the screen, unless that is still to be chosen.
    pub(super) top: Option<usize>,
    pub(super) is_source: bool,
}

/// The file as it is on this machine. The standard library's come with rustup's `rust-src`.
pub(super) fn on_disk(file: &Path) -> PathBuf {
    static SYSROOT: std::sync::LazyLock<PathBuf> = std::sync::LazyLock::new(|| {
        let answer = std::process::Command::new("rustc").args(["--print", "sysroot"]).output();
        answer.map(|it| String::from_utf8_lossy(&it.stdout).trim_end().into()).unwrap_or_default()
    });
    match file.strip_prefix("/rustc") {
        Ok(rest) => {
            SYSROOT.join("lib/rustlib/src/rust").join(rest.iter().skip(1).collect::<PathBuf>())
        }
        Err(_) => file.into(),
    }
}

pub(super) fn read_source(file: &Path) -> Option<Vec<String>> {
    let bytes = std::fs::read(on_disk(file)).ok()?;
    Some(String::from_utf8_lossy(&bytes).lines().map(String::from).collect())
}

/// The first place of `scope` in `listing`, and as near to the user's own code as any.
pub(super) fn first_place(listing: &Listing, scope: Option<&str>) -> Option<Place> {
    let calls = listing.lines.iter().filter_map(|line| line.tie.chain.get(line.tie.level(scope)?));
    calls
        .filter(|it| it.place.line != 0)
        .min_by_key(|it| it.owner.min(Owner::Std))
        .map(|it| it.place.clone())
}

/// `text` without the numbers of unnamed values, attributes and metadata, which any change shifts.
fn unnumbered(text: &str) -> String {
    let mut is_number = false;
    let keep = |&letter: &char| {
        let is_digit = is_number && letter.is_ascii_digit();
        is_number = is_digit || "%#!".contains(letter);
        !is_digit
    };
    text.chars().filter(keep).collect()
}

impl Pane {
    fn new(mut rows: Vec<Row>, otherwise: &str, is_source: bool) -> Pane {
        rows.extend(rows.is_empty().then(|| Row { text: otherwise.into(), ..Row::default() }));
        Pane { rows, cursor: 0, top: None, is_source }
    }

    pub(super) fn of_code(track: &Track, step: usize, scope: Option<&str>, debug: bool) -> Pane {
        let listing = track.listing(step);
        let is_refused = track.steps[step].stage.is_none();
        let refusal = |index| {
            let mut evidence = track.refusals().iter().map(|it| it.evidence.as_ref());
            evidence.position(|it| is_refused && it.is_some_and(|it| it.line == index))
        };
        let lines = listing.lines.iter().enumerate().filter(|(_, line)| line.tie.is_in(scope));
        let rows = lines.filter_map(|(index, line)| {
            let text = if debug { line.text.clone() } else { line.plain()? };
            let (place, tie) = (line.tie.place(scope).cloned(), line.tie.clone());
            Some(Row { text, place, tie, sign: None, refusal: refusal(index) })
        });
        let mut rows: Vec<_> = rows.collect();
        rows.truncate(rows.iter().rposition(|row| !row.text.is_empty()).map_or(0, |last| last + 1));
        Pane::new(rows, "(this function has no code of its own at this stage)", false)
    }

    pub(super) fn of_source(track: &Track, step: usize, scope: Option<&str>, at: &Anchor) -> Pane {
        let listing = track.listing(step);
        let Some(Place { file, .. }) = at.place.clone().or_else(|| first_place(&listing, scope))
        else {
            return Pane::new(
                Vec::new(),
                "(there are no line tables for this; compile with -g)",
                true,
            );
        };
        let coded: HashSet<_> = listing.lines.iter().filter_map(|it| it.tie.place(scope)).collect();
        let row = |(line, text)| {
            let place = Place { file: file.clone(), line };
            let mut places = track.refusals().iter().map(|it| it.location());
            let refusal =
                places.position(|it| it.is_some_and(|it| it.line == line && it.path() == *file));
            let sign = coded.contains(&place).then_some('*');
            Row { text, place: Some(place), tie: Tie::default(), sign, refusal }
        };
        let rows = (1..).zip(read_source(&file).unwrap_or_default()).map(row).collect();
        let remedy = if file.starts_with("/rustc") {
            "run `rustup component add rust-src` for"
        } else {
            "cannot read"
        };
        Pane::new(rows, &format!("({remedy} {})", file.display()), true)
    }

    /// These rows, with what is new since `before` marked, and what has gone put back.
    pub(super) fn against(self, before: &Pane) -> Pane {
        let [old, new] = [before, &self]
            .map(|it| it.rows.iter().map(|row| unnumbered(&row.text)).collect::<Vec<_>>());
        let mut rows = Vec::new();
        for change in compare(&old, &new) {
            let is_same = change.tag() == DiffTag::Equal;
            let mut add =
                |from: &[Row], sign| rows.extend(from.iter().map(|it| Row { sign, ..it.clone() }));
            if !is_same {
                add(&before.rows[change.old_range()], Some('-'));
            }
            add(&self.rows[change.new_range()], (!is_same).then_some('+'));
        }
        Pane { rows, ..self }
    }

    pub(super) fn row(&self) -> &Row {
        &self.rows[self.cursor]
    }

    pub(super) fn anchor(&self) -> Anchor {
        Anchor { place: self.row().place.clone(), chain: self.row().tie.chain.clone() }
    }

    /// Puts the cursor on the row that has most in common with `anchor`.
    pub(super) fn seek(&mut self, anchor: &Anchor) {
        let likeness = |row: &Row| {
            let shared = row.tie.chain.iter().rev().zip(anchor.chain.iter().rev());
            (
                row.sign != Some('-'),
                row.place.is_some() && row.place == anchor.place,
                shared.take_while(|(a, b)| a == b).count(),
                row.place.is_some() && (!self.is_source || row.sign.is_some()),
                row.tie.function.is_some(),
            )
        };
        let best = (0..self.rows.len()).rev().max_by_key(|&at| likeness(&self.rows[at]));
        self.cursor = best.unwrap_or(0);
    }
}
