//! Reads the line tables out of a module's text.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use warpway_compiler::{Location, Owner};

use super::{Call, Place};

pub(super) struct LineTables<'t> {
    /// The text of each metadata node, by its number.
    nodes: HashMap<u32, &'t str>,
    chains: HashMap<u32, Rc<[Call]>>,
    /// The function and file of each scope that has been seen.
    scopes: HashMap<u32, (Rc<str>, Rc<Path>, Owner)>,
}

/// The digits that follow `label`.
fn number(text: &str, label: &str) -> Option<u32> {
    text.split_once(label)?.1.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()
}

/// The string that follows `label`, which ends with its opening quote.
fn string(text: &str, label: &str) -> Option<String> {
    let mut pieces = text.split_once(label)?.1.split('"').next()?.split('\\');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        match piece
            .split_at_checked(2)
            .and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest)))
        {
            Some((byte, rest)) => bytes.extend([&[byte], rest.as_bytes()].concat()),
            None => bytes.extend(piece.as_bytes()),
        }
    }
    Some(String::from_utf8_lossy(&bytes).into())
}

impl<'t> LineTables<'t> {
    pub(super) fn read(text: &'t str) -> LineTables<'t> {
        let node = |line: &'t str| {
            let (number, node) = line.strip_prefix('!')?.split_once(" = ")?;
            Some((number.parse().ok()?, node))
        };
        let nodes = text.lines().filter_map(node).collect();
        LineTables { nodes, chains: HashMap::new(), scopes: HashMap::new() }
    }

    /// The name that line tables give the function that `line` defines.
    pub(super) fn function(&mut self, line: &str) -> Option<Rc<str>> {
        Some(self.scope(number(line, " !dbg !")?)?.0)
    }

    /// The places of the instruction on `line`, the outermost first.
    pub(super) fn chain(&mut self, line: &str) -> Rc<[Call]> {
        let Some(id) = number(line, ", !dbg !").filter(|_| line.starts_with(' ')) else {
            return Rc::default();
        };
        if let Some(chain) = self.chains.get(&id) {
            return chain.clone();
        }
        let (mut chain, mut next) = (Vec::new(), Some(id));
        while let Some(&node) = next.and_then(|id| self.nodes.get(&id)) {
            let Some((function, file, owner)) =
                number(node, "scope: !").and_then(|it| self.scope(it))
            else {
                break;
            };
            let [line, column] = ["line: ", "column: "].map(|it| number(node, it).unwrap_or(0));
            chain.push(Call { function, place: Place { file, line }, column, owner });
            next = number(node, "inlinedAt: !");
        }
        // A kernel starts where the launcher calls the user's code.
        if chain.last().is_some_and(|outermost| outermost.owner == Owner::Warpway) {
            chain.truncate(
                chain.iter().rposition(|it| it.owner < Owner::Std).map_or(0, |at| at + 1),
            );
        }
        let chain = chain.into_iter().rev().filter(|it| it.owner != Owner::Warpway).collect();
        self.chains.entry(id).or_insert(chain).clone()
    }

    fn scope(&mut self, id: u32) -> Option<(Rc<str>, Rc<Path>, Owner)> {
        if let Some(scope) = self.scopes.get(&id) {
            return Some(scope.clone());
        }
        let node = *self.nodes.get(&id)?;
        let function = match node.contains("!DISubprogram(") {
            true => string(node, "linkageName: \"").or_else(|| string(node, "name: \""))?.into(),
            false => self.scope(number(node, "scope: !")?)?.0,
        };
        let file = self.nodes.get(&number(node, " file: !")?)?;
        let (file, directory) = (string(file, "filename: \"")?, string(file, "directory: \"")?);
        let location = Location { file, directory, line: 0, column: 0 };
        let scope = (function, location.path().into(), location.owner());
        Some(self.scopes.entry(id).or_insert(scope).clone())
    }
}
