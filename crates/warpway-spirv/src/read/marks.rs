//! Traces a complaint of LLVM's about the text back to an instruction of the module.

use std::fmt::Write;

use super::decode::Instruction;
use super::error::{Problem, ReadError};

/// Whether the text says where its lines come from. That doubles their number, so it is only done
/// once LLVM has refused them.
#[derive(Clone, Copy)]
pub(super) enum Marks {
    Off,
    On,
}

impl Marks {
    /// Notes which instruction the next lines come from.
    pub(super) fn add(self, text: &mut String, it: Instruction<'_>) {
        if let Marks::On = self {
            let _ = writeln!(text, ";{} {}", it.offset, it.op as u32);
        }
    }
}

/// Finds the mark before what LLVM complains of. Its parser gives a line's number, and its
/// verifier quotes an instruction or names a symbol.
pub(super) fn locate(text: &str, message: &str) -> ReadError {
    let number = message.split(':').nth(1).and_then(|it| it.parse::<usize>().ok());
    let number = number.or_else(|| {
        let quote = message.lines().skip(1).find(|it| it.contains(['%', '@']))?.trim();
        let symbol =
            quote.rsplit_once('@').map(|it| it.1.split(['(', ' ']).next().unwrap_or_default());
        let needle = match quote.split_once(" = ") {
            Some((name, _)) if name.starts_with('%') => format!("{name} = "),
            _ => symbol.unwrap_or(quote).to_owned(),
        };
        text.lines().position(|line| line.contains(&needle))
    });
    let place = |line: &str| {
        let (offset, opcode) = line.strip_prefix(';')?.split_once(' ')?;
        Some((offset.parse().ok()?, opcode.parse().ok()))
    };
    let (offset, opcode) =
        text.lines().take(number.unwrap_or(0)).filter_map(place).last().unwrap_or((0, None));
    let first = message.lines().next().unwrap_or_default();
    let why: String =
        first.split_once("error: ").map_or(first, |it| it.1).chars().take(300).collect();
    ReadError {
        offset,
        opcode,
        problem: Problem::Invalid(format!("LLVM refuses its translation: {why}")),
    }
}
