//! The debug information that maps instructions to lines: files, functions, blocks and the chains
//! of inlined calls. Types and variables are left out. The records have LLVM 7's form, which every
//! later version reads.

use warpway_llvm::{Metadata, MetadataKind};

use super::Writer;
use super::metadata::Field::{Number, Optional, Required};
use super::metadata::{Field, Node};
use crate::error::{Result, lack};

const LOCATION: u64 = 7;
const FILE: u64 = 16;
const SIGNATURE: u64 = 19;
const UNIT: u64 = 20;
const SUBPROGRAM: u64 = 21;
const BLOCK: u64 = 22;
const BLOCK_FILE: u64 = 23;

const DISTINCT: u64 = 1;
/// In the first field of a signature or a subprogram, says that it has the form of LLVM 3.9.
const MODERN: u64 = 2;
const NONE: Field = Optional(None);

impl<'m> Writer<'_, 'm> {
    /// The record for `node`, which will be `own`.
    pub(super) fn line_table_record(
        &mut self,
        node: Metadata<'m>,
        own: Node,
    ) -> Result<(u64, Vec<Field>)> {
        let operands = node.operands();
        let mut operand = |index: usize| self.node(operands.get(index).copied().flatten());
        let number = |name| Number(node.field(name).and_then(|it| it.parse().ok()).unwrap_or(0));
        let distinct = u64::from(node.is_distinct());
        Ok(match node.kind() {
            MetadataKind::Location => {
                let (line, column) = node.line_and_column().unwrap_or_default();
                let Some(scope) = operand(0)? else { return lack("a location without a scope") };
                let position = [distinct, line.into(), column.into()].map(Number);
                (LOCATION, [&position[..], &[Required(scope), Optional(operand(1)?)]].concat())
            }
            MetadataKind::File => {
                (FILE, vec![Number(distinct), Optional(operand(0)?), Optional(operand(1)?)])
            }
            MetadataKind::Block | MetadataKind::BlockFile => {
                let start = [Number(distinct), Optional(operand(1)?), Optional(operand(0)?)];
                match node.kind() {
                    MetadataKind::Block => {
                        (BLOCK, [&start[..], &[number("line"), number("column")]].concat())
                    }
                    _ => (BLOCK_FILE, [&start[..], &[number("discriminator")]].concat()),
                }
            }
            MetadataKind::Unit => {
                let (file, producer) = (Optional(operand(0)?), Optional(operand(1)?));
                self.nodes.units.push(own);
                (UNIT, unit_fields(node, file, producer))
            }
            _ => {
                let [file, name, symbol, unit] =
                    [operand(0)?, operand(2)?, operand(3)?, operand(5)?].map(Optional);
                let flags = node.field("spFlags").unwrap_or_default();
                let has = |flag| Number(flags.contains(flag).into());
                let no_types = Optional(Some(self.nodes.tuple(&[])));
                let signature =
                    self.nodes.add(SIGNATURE, vec![Number(MODERN), Number(0), no_types, Number(0)]);
                let fields = [
                    &[Number(distinct | MODERN), file, name, symbol, file, number("line")][..],
                    &[Optional(Some(signature)), has("LocalToUnit"), has("Definition")],
                    &[number("scopeLine"), NONE, Number(0), Number(0), Number(0), has("Optimized")],
                    &[unit, NONE, NONE, NONE, Number(0), NONE],
                ];
                (SUBPROGRAM, fields.concat())
            }
        })
    }
}

fn unit_fields(unit: Metadata<'_>, file: Field, producer: Field) -> Vec<Field> {
    const NO_DEBUG: u64 = 0;
    const LINE_TABLES_ONLY: u64 = 2;
    let is = |name, value| unit.field(name).is_some_and(|it| it == value);
    let language = unit.field("language").or_else(|| unit.field("sourceLanguageName"));
    let emission = if is("emissionKind", "NoDebug") { NO_DEBUG } else { LINE_TABLES_ONLY };
    let fields = [
        &[Number(DISTINCT), Number(language_code(&language.unwrap_or_default())), file, producer][..],
        &[Number(is("isOptimized", "true").into()), NONE, Number(0), NONE, Number(emission)],
        &[NONE; 5],
    ];
    fields.concat()
}

/// DWARF's code for a language, or for the nearest that LLVM 7 knows.
fn language_code(name: &str) -> u64 {
    match name.trim_start_matches("DW_LANG_").trim_start_matches("DW_LNAME_") {
        "C89" => 0x01,
        "C" => 0x02,
        "C_plus_plus" => 0x04,
        "D" => 0x13,
        "OpenCL" | "OpenCL_C" => 0x15,
        "Go" => 0x16,
        "C_plus_plus_11" => 0x1a,
        "Rust" => 0x1c,
        "C11" | "C17" => 0x1d,
        "Swift" => 0x1e,
        "Julia" => 0x1f,
        name if name.starts_with("Fortran") => 0x0e,
        name if name.starts_with("C_plus_plus") || name.contains("CPP") => 0x21,
        _ => 0x0c,
    }
}
