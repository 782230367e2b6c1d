//! The text of a stage, with where each line comes from in the source.

mod line_tables;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use line_tables::LineTables;
use similar::{Algorithm, DiffOp};
use warpway_compiler::{Owner, function_name};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub(super) file: Rc<Path>,
    pub(super) line: u32,
}

/// A place in a function.
#[derive(Clone, PartialEq)]
pub(super) struct Call {
    pub(super) function: Rc<str>,
    pub(super) place: Place,
    pub(super) column: u32,
    pub(super) owner: Owner,
}

/// What a line has to do with the source.
#[derive(Clone, Default)]
pub(super) struct Tie {
    /// The function that holds it.
    pub(super) function: Option<Rc<str>>,
    /// The calls that it was inlined through, from the outermost, and then its own place.
    pub(super) chain: Rc<[Call]>,
    /// The function that it calls, if the module defines that.
    pub(super) callee: Option<Rc<str>>,
}

impl Tie {
    /// The position of `scope` in the chain. No scope stands for the whole module.
    pub(super) fn level(&self, scope: Option<&str>) -> Option<usize> {
        self.chain.iter().position(|call| scope.is_none_or(|scope| *call.function == *scope))
    }

    pub(super) fn place(&self, scope: Option<&str>) -> Option<&Place> {
        Some(&self.chain[self.level(scope)?].place).filter(|place| place.line != 0)
    }

    pub(super) fn is_in(&self, scope: Option<&str>) -> bool {
        scope.is_none() || self.function.as_deref() == scope || self.level(scope).is_some()
    }

    /// The function that `scope` calls here, inlined or not.
    pub(super) fn callee_of(&self, scope: Option<&str>) -> Option<&Rc<str>> {
        let inlined = self.level(scope).and_then(|level| self.chain.get(level + 1));
        inlined.map(|call| &call.function).or(self.callee.as_ref())
    }
}

pub(super) struct Line {
    pub(super) text: String,
    pub(super) tie: Tie,
}

pub(super) struct Listing {
    pub(super) lines: Vec<Line>,
}

impl Listing {
    pub(super) fn of_module(text: &str) -> Listing {
        let mut tables = LineTables::read(text);
        let mut functions = HashMap::new();
        for line in text.lines().filter(|line| line.starts_with("define ")) {
            let symbol = symbol_in(line).unwrap_or_default();
            functions.insert(symbol, tables.function(line).unwrap_or(symbol.into()));
        }
        let named = |line| functions.get(symbol_in(line)?).cloned();
        let (mut function, mut lines) = (None, Vec::new());
        for line in text.lines() {
            if line.starts_with("define ") {
                function = named(line);
            }
            let callee = line.find("call ").and_then(|start| named(&line[start..]));
            let tie = Tie { function: function.clone(), chain: tables.chain(line), callee };
            lines.push(Line { text: line.into(), tie });
            function = function.filter(|_| line != "}");
        }
        Listing { lines }
    }

    /// `twin` is the same code, with line tables that number the instructions of `module`.
    pub(super) fn of_assembly(text: &str, twin: &str, module: &Listing) -> Listing {
        let instructions: Vec<_> =
            module.lines.iter().filter(|line| line.is_instruction()).collect();
        let (mut number, mut numbered) = (None, Vec::new());
        for line in twin.lines() {
            let mut words = line.split_whitespace();
            match words.next() {
                Some(".loc") => {
                    number = words.nth(1).and_then(|it| it.parse::<usize>().ok()?.checked_sub(1))
                }
                Some(word)
                    if line.starts_with(['\t', ' ']) && !word.starts_with(['.', '/', '#', ';']) =>
                {
                    numbered.push((line, number));
                }
                _ => {}
            }
        }
        number_moved_code(&mut numbered, &instructions);
        let locate = |(text, number): (&str, Option<usize>)| {
            let instruction = number.and_then(|number| instructions.get(number));
            Line {
                text: text.into(),
                tie: instruction.map(|it| it.tie.clone()).unwrap_or_default(),
            }
        };
        let located = numbered.into_iter().map(locate).collect();
        let lines = text.lines().map(|line| Line { text: line.into(), tie: Tie::default() });
        Listing { lines: lines.collect() }.tied_to(&Listing { lines: located })
    }

    /// Gives the values that the optimiser has moved, which lose their places, those that they had
    /// in `before`.
    pub(super) fn recalling(mut self, before: &Listing) -> Listing {
        let key = |line: &Line| {
            let (name, operation) = line.code().strip_prefix("  %")?.split_once(" = ")?;
            let is_named = !name.starts_with(|first: char| first.is_ascii_digit());
            let key = if is_named { name } else { operation.trim_start_matches("tail ") };
            Some((line.tie.function.clone(), key.split(" #").next()?.to_owned()))
        };
        let mut known = HashMap::new();
        for (key, line) in before.lines.iter().filter_map(|line| Some((key(line)?, line))) {
            known
                .entry(key)
                .and_modify(|ambiguous| *ambiguous = None)
                .or_insert(Some(&line.tie.chain));
        }
        for line in self.lines.iter_mut().filter(|line| line.tie.chain.is_empty()) {
            if let Some(&Some(chain)) = key(line).and_then(|key| known.get(&key)) {
                line.tie.chain = chain.clone();
            }
        }
        self
    }

    /// Gives each line the ties of its like in `other`.
    pub(super) fn tied_to(mut self, other: &Listing) -> Listing {
        // Values, labels and attributes are numbered anew by any change.
        let shape = |line: &Line| line.code().replace(|it: char| it.is_ascii_digit(), "");
        let [theirs, ours] =
            [other, &self].map(|it| it.lines.iter().map(shape).collect::<Vec<_>>());
        for change in compare(&theirs, &ours) {
            let (from, to) = (change.old_range(), change.new_range());
            let is_like = |&(from, to): &(usize, usize)| {
                theirs[from].split_whitespace().next() == ours[to].split_whitespace().next()
            };
            for (from, to) in from.zip(to).filter(is_like) {
                if self.lines[to].tie.chain.is_empty() {
                    self.lines[to].tie = other.lines[from].tie.clone();
                }
            }
        }
        self
    }
}

impl Line {
    fn is_instruction(&self) -> bool {
        let indented = self.text.strip_prefix("  ");
        self.tie.function.is_some() && indented.is_some_and(|rest| !rest.starts_with([' ', ']']))
    }

    /// The text without its metadata.
    fn code(&self) -> &str {
        let end = self.text.find(", !").filter(|_| !self.text.starts_with(['@', '\t']));
        &self.text[..end.unwrap_or(self.text.len())]
    }

    /// The text without debug information and mangled names, unless it holds nothing else.
    pub(super) fn plain(&self) -> Option<String> {
        let noise = ["!", "attributes #", "; Function Attrs", "    #dbg_"];
        if noise.iter().any(|start| self.text.starts_with(start)) {
            return None;
        }
        let code = match self.code().split_once(" !dbg !") {
            Some((head, _)) if head.starts_with("define ") => format!("{head} {{"),
            _ => shorten(self.code()),
        };
        let in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        let demangle = |piece: &str| match piece.trim_end_matches(|it| !in_name(it)) {
            symbol if symbol.starts_with("_R") => function_name(symbol) + &piece[symbol.len()..],
            _ => piece.into(),
        };
        Some(if code.contains("_R") {
            code.split_inclusive(|it| !in_name(it)).map(demangle).collect()
        } else {
            code
        })
    }
}

/// A back end drops the place of what it moves. This gives such a line of assembly the number of an
/// instruction that lies between its neighbours', has no assembly yet, and has the same operation.
fn number_moved_code(assembly: &mut [(&str, Option<usize>)], instructions: &[&Line]) {
    let mut taken: HashSet<_> = assembly.iter().filter_map(|(_, number)| *number).collect();
    let mut before = 0;
    for index in 0..assembly.len() {
        let (text, number) = assembly[index];
        let mnemonic = text.split_whitespace().next().unwrap_or_default();
        let is_same = |&candidate: &usize| {
            let code = instructions.get(candidate).and_then(|it| it.code().split_once(" = "));
            let operation =
                code.and_then(|(_, rest)| rest.split(['%', '(']).next()).unwrap_or_default();
            let is_float = ["float", "double", "half"].iter().any(|it| operation.contains(it));
            !taken.contains(&candidate)
                && is_float == mnemonic.contains(".f")
                && mnemonic
                    .split_once('.')
                    .is_some_and(|(stem, _)| stem.len() > 2 && operation.contains(stem))
        };
        let after = || assembly[index..].iter().find_map(|(_, number)| *number).unwrap_or(0);
        if let Some(number) = number.or_else(|| (before..after()).find(is_same)) {
            (assembly[index].1, before) = (Some(number), number);
            taken.insert(number);
        }
    }
}

/// Each inlining adds `.i` to a value's name. This writes `%x.i.i.i` as `%x.3i`.
fn shorten(code: &str) -> String {
    let (mut short, mut rest) = (String::new(), code);
    while let Some(start) = rest.find(".i.i.i") {
        let after = rest[start..].trim_start_matches(".i");
        short += &format!("{}.{}i", &rest[..start], (rest.len() - start - after.len()) / 2);
        rest = after;
    }
    short + rest
}

/// The first global name in `line`.
fn symbol_in(line: &str) -> Option<&str> {
    let rest = line.split_once('@')?.1;
    match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split(['(', ',', ' ', ')']).next(),
    }
}

/// The changes from `old` to `new`; not the fewest, if that would keep the user waiting.
pub(super) fn compare(old: &[String], new: &[String]) -> Vec<DiffOp> {
    let deadline = Instant::now() + Duration::from_secs(3);
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(deadline))
}
