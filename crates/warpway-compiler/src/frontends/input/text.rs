//! LLVM text: its encodings, and changes to it for what the C API cannot change: the types throughout a module.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

use warpway_llvm::Module;

use crate::{Error, Result};

/// The text in `bytes` as UTF-8 with no byte-order mark, unless they are no text. PowerShell's `>`
/// writes UTF-16.
pub(crate) fn decode(bytes: &[u8]) -> Option<Vec<u8>> {
    let (mut text, mut decoder) = (Vec::new(), DecodeReaderBytesBuilder::new());
    decoder.utf8_passthru(true).strip_bom(true).build(bytes).read_to_end(&mut text).ok()?;
    (!text.contains(&0)).then_some(text)
}

/// The modules that were printed one after the other into `text`, as today's LLVM reads them.
/// Each keeps its line numbers.
pub(super) fn modules(text: &[u8]) -> Vec<Cow<'static, [u8]>> {
    let (mut modules, mut module) = (Vec::new(), Vec::new());
    let mut has_header = false;
    for (number, line) in text.split_inclusive(|&byte| byte == b'\n').enumerate() {
        if line.starts_with(b"; ModuleID = ") && std::mem::replace(&mut has_header, true) {
            modules.push(std::mem::replace(&mut module, vec![b'\n'; number]).into());
        }
        // Before LLVM 19 this hint, which every C++ class with a vtable has, was spelt otherwise.
        respell(line, &mut module, |rest| rest.starts_with(b", inrange i").then_some((9, ",")));
    }
    modules.push(module.into());
    modules
}

/// `module` with every pointer in address space 0, and with pointers for a target's own types. The C API
/// can change the type of nothing, so this goes through the text.
pub(in crate::frontends) fn flatten(module: &Module) -> Result<Module> {
    let mut flat = Vec::new();
    let rule = |rest: &[u8]| {
        let group = || Some(rest.iter().position(|&byte| byte == b')')? + 1);
        if rest.starts_with(b" addrspace(") {
            Some((group()?, ""))
        } else if rest.starts_with(b" addrspacecast ") {
            Some((b" addrspacecast".len(), " bitcast"))
        } else if rest.starts_with(b"target(\"") {
            Some((group()?, "ptr"))
        } else {
            None
        }
    };
    module.to_text().split_inclusive('\n').for_each(|it| respell(it.as_bytes(), &mut flat, rule));
    let unflat = |error| Error::Input(format!("its address spaces cannot be merged: {error}"));
    let flat = module.context().parse("merged", &flat).map_err(unflat)?;
    flat.verify().map_err(unflat)?;
    Ok(flat)
}

/// Appends `line` to `out`. Outside strings, `rule` can replace a number of bytes with a text.
fn respell(
    mut line: &[u8],
    out: &mut Vec<u8>,
    rule: impl Fn(&[u8]) -> Option<(usize, &'static str)>,
) {
    let mut is_quoted = false;
    while let Some(&byte) = line.first() {
        let can_start = !is_quoted && matches!(byte, b' ' | b',' | b't');
        if can_start && let Some((length, text)) = rule(line) {
            out.extend_from_slice(text.as_bytes());
            line = &line[length..];
        } else {
            is_quoted ^= byte == b'"';
            out.push(byte);
            line = &line[1..];
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn modules_keep_their_lines_and_strings() {
        let text =
            b"; a\n; ModuleID = 'a'\nc\", inrange i\", inrange i32 0\n; ModuleID = 'b'\nlast";
        let first = b"; a\n; ModuleID = 'a'\nc\", inrange i\", i32 0\n";
        assert_eq!(super::modules(text), [&first[..], b"\n\n\n; ModuleID = 'b'\nlast"]);
    }
}
