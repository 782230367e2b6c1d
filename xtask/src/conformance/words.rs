//! The translator's own text form, `.spt`: the words of a module, some of them by name.

use std::collections::HashMap;
use std::fmt::Debug;

use rspirv::grammar::{
    NONSEMANTIC_SHADER_DEBUGINFO_100_INSTRUCTION_TABLE, OPENCL_DEBUGINFO_100_INSTRUCTION_TABLE,
};
use rspirv::spirv::{Capability, Decoration, LinkageType, Op, OpenclStd100Op};

type Names = HashMap<String, u32>;

fn names<T: Debug>(from: fn(u32) -> Option<T>) -> impl Iterator<Item = (String, u32)> {
    (0..7000).filter_map(move |number| Some((format!("{:?}", from(number)?), number)))
}

/// Each word or quoted string of each line, without comments.
fn tokens(text: &str) -> Vec<Vec<String>> {
    let (mut lines, mut rest) = (vec![Vec::new()], text.chars().peekable());
    while let Some(first) = rest.next() {
        let mut token = String::from(first);
        match first {
            '\n' => lines.push(Vec::new()),
            ';' => while rest.next_if(|&it| it != '\n').is_some() {},
            '"' => {
                while let Some(next) = rest.next().filter(|&it| it != '"') {
                    token.push(rest.next_if(|&it| next == '\\' && it == '"').unwrap_or(next));
                }
            }
            _ => token.extend(std::iter::from_fn(|| {
                rest.next_if(|it| !first.is_whitespace() && !it.is_whitespace())
            })),
        }
        if first != ';' && !first.is_whitespace() {
            lines.last_mut().expect("there is a line").push(token);
        }
    }
    lines
}

/// The binary form. The error is a name that the grammar lacks.
pub(super) fn assemble(text: &str) -> Result<Vec<u8>, String> {
    let debug = NONSEMANTIC_SHADER_DEBUGINFO_100_INSTRUCTION_TABLE
        .iter()
        .chain(OPENCL_DEBUGINFO_100_INSTRUCTION_TABLE.iter());
    let extended: Names = names(OpenclStd100Op::from_u32)
        .chain(debug.map(|it| (it.opname.into(), it.opcode.into())))
        .collect();
    let decorations: Names =
        names(Decoration::from_u32).chain(names(LinkageType::from_u32)).collect();
    let (opcodes, capabilities): (Names, Names) =
        (names(Op::from_u32).collect(), names(Capability::from_u32).collect());
    let mut words: Vec<u32> = Vec::new();
    for line in tokens(text) {
        let table = match line.get(1).map(String::as_str) {
            Some("ExtInst") => &extended,
            Some("Capability") => &capabilities,
            _ => &decorations,
        };
        for (index, token) in line.iter().enumerate() {
            let unknown = || format!("the name `{token}` is unknown");
            match (token.strip_prefix('"'), token.parse::<i64>(), words.last_mut()) {
                (Some(string), ..) => {
                    let padded = string.to_owned() + "\0\0\0\0";
                    words.extend(
                        padded.as_bytes().as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)),
                    );
                }
                (_, Ok(number), _) => words.push(number as u32),
                (_, _, Some(count)) if index == 1 => {
                    *count = *count << 16 | opcodes.get(token).ok_or_else(unknown)?
                }
                _ => words.push(*table.get(token).ok_or_else(unknown)?),
            }
        }
    }
    Ok(words.into_iter().flat_map(u32::to_ne_bytes).collect())
}
