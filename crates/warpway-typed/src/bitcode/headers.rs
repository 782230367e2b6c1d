//! What the C API does not tell about a symbol, read from the line that LLVM prints for it.

use std::collections::HashMap;

use warpway_llvm::{Module, Value};

#[derive(Default)]
pub(super) struct Header {
    pub(super) is_dso_local: bool,
    /// The name of its comdat, unless that is the symbol's own.
    pub(super) comdat: Option<Vec<u8>>,
}

pub(super) fn headers(module: &Module) -> HashMap<Value<'_>, Header> {
    let resolvers = module.resolvers().into_iter().map(|(symbol, _)| symbol).collect();
    let printed = [module.variables(), module.aliases(), resolvers, module.functions()].concat();
    let text = module.to_text();
    let starts = |line: &&str| ["@", "define ", "declare "].iter().any(|it| line.starts_with(it));
    printed.into_iter().zip(text.lines().filter(starts).map(parse)).collect()
}

fn parse(line: &str) -> Header {
    // A quote within a name or a string is printed as an escape.
    let pieces: Vec<_> = line.split('"').collect();
    let mut words = pieces.iter().step_by(2).flat_map(|piece| piece.split(' '));
    let comdat = pieces.iter().enumerate().step_by(2).find_map(|(index, piece)| {
        Some(match piece.split_once(" comdat($")?.1 {
            "" => unescape(pieces.get(index + 1)?),
            rest => rest.split(')').next()?.into(),
        })
    });
    Header { is_dso_local: words.any(|word| word == "dso_local"), comdat }
}

fn unescape(text: &str) -> Vec<u8> {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let Some((plain, escape)) = rest.split_once('\\') {
        let code = escape.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.extend(plain.bytes().chain([code.unwrap_or(b'\\')]));
        rest = escape.get(if code.is_some() { 2 } else { 1 }..).unwrap_or_default();
    }
    bytes.extend(rest.bytes());
    bytes
}
