//! Source lines, as LLVM's line tables.

use std::collections::HashMap;
use std::ops::Range;

use rspirv::spirv::Op;

use super::Reader;
use super::decode::Instruction;
use super::error::{Result, invalid};
use super::preamble::Set;
use super::text::quoted;

/// In `NonSemantic.Shader.DebugInfo`.
const DEBUG_LINE: u32 = 103;
const DEBUG_NO_LINE: u32 = 104;

/// The id of a file's name, a line and a column.
type Position = (u32, u32, u32);

#[derive(Default)]
pub(super) struct Lines {
    pub(super) unit: Option<String>,
    /// The node of each file, by the id of its name.
    files: HashMap<u32, String>,
    /// The function's own scope, if it has lines.
    subprogram: Option<String>,
    /// Its scope in each file.
    scopes: HashMap<u32, String>,
}

impl<'a> Reader<'a> {
    /// Whether an instruction is of a set that means nothing to the program.
    pub(super) fn is_ignored(&self, it: Instruction<'a>) -> bool {
        self.set_of(it).is_some_and(|set| set != Set::OpenCl)
    }

    pub(super) fn set_of(&self, it: Instruction<'a>) -> Option<Set> {
        let is_extended = matches!(it.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR);
        self.preamble.sets.get(it.words.first().filter(|_| is_extended)?).copied()
    }

    fn position(&self, it: Instruction<'a>) -> Result<Option<Position>> {
        let position = if it.op == Op::Line {
            (it.word(0)?, it.word(1)?, it.word(2)?)
        } else if self.set_of(it) == Some(Set::Lines) && it.word(1)? == DEBUG_LINE {
            let number = |index| self.literal(it.word(index)?).map(|it| it as u32);
            let source = self.definition(it.word(2)?)?;
            (
                if source.op == Op::String { source.id } else { source.word(2)? },
                number(3)?,
                number(5)?,
            )
        } else {
            return Ok(None);
        };
        match self.preamble.strings.contains_key(&position.0) {
            true => Ok(Some(position)),
            false => invalid("the file is not a string"),
        }
    }

    fn file(&mut self, id: u32) -> String {
        let (name, sections) = (&self.preamble.strings[&id], &mut self.sections);
        let node =
            || sections.node(&format!("!DIFile(filename: {}, directory: \"\")", quoted(name)));
        self.lines.files.entry(id).or_insert_with(node).clone()
    }

    /// Starts a function whose instructions are in `range`, and gives what its header says of that.
    pub(super) fn start_lines(&mut self, name: &str, range: Range<usize>) -> String {
        (self.lines.subprogram, self.lines.scopes) = (None, HashMap::new());
        let first = self.instructions[range].iter().find_map(|&it| self.position(it).ok()?);
        let Some((id, line, _)) = first else { return String::new() };
        let file = self.file(id);
        let unit = self.lines.unit.get_or_insert_with(|| {
            self.sections.node(&format!(
                "distinct !DICompileUnit(language: DW_LANG_OpenCL, file: {file}, \
                 producer: \"warpway\", emissionKind: LineTablesOnly)"
            ))
        });
        let subprogram = self.sections.node(&format!(
            "distinct !DISubprogram(name: {}, scope: {file}, file: {file}, line: {line}, \
             type: !DISubroutineType(types: !{{}}), spFlags: DISPFlagDefinition, unit: {unit})",
            quoted(name)
        ));
        self.lines.scopes.insert(id, subprogram.clone());
        format!(" !dbg {}", self.lines.subprogram.insert(subprogram))
    }

    /// Follows an instruction that may say where the next ones are from.
    pub(super) fn line(&mut self, it: Instruction<'a>) -> Result<()> {
        let position = self.position(it)?;
        let is_end = self.set_of(it) == Some(Set::Lines) && it.word(1)? == DEBUG_NO_LINE;
        if position.is_some() || is_end || it.op == Op::NoLine {
            self.set_line(position);
        }
        Ok(())
    }

    /// An instruction without a position is at line 0, since LLVM needs one for each call.
    pub(super) fn set_line(&mut self, position: Option<Position>) {
        let Some(subprogram) = self.lines.subprogram.clone() else { return };
        let (scope, line, column) = match position {
            None => (subprogram, 0, 0),
            Some((id, line, column)) => {
                let file = self.file(id);
                let block = format!(
                    "!DILexicalBlockFile(scope: {subprogram}, file: {file}, discriminator: 0)"
                );
                let scope =
                    self.lines.scopes.entry(id).or_insert_with(|| self.sections.node(&block));
                (scope.clone(), line, u16::try_from(column).unwrap_or(0))
            }
        };
        self.body.location =
            format!(", !dbg !DILocation(line: {line}, column: {column}, scope: {scope})");
    }
}
