//! The table of types. Each follows its parts, except that a named struct may be pointed at early.

use std::collections::HashMap;

use warpway_llvm::{Type, TypeKind};

use super::Writer;
use super::stream::Stream;
use crate::Version;
use crate::error::{Result, lack};
use crate::types::{Shape, Ty};

const BLOCK: u64 = 17;
const COUNT: u64 = 1;
const OPAQUE: u64 = 6;
const POINTER: u64 = 8;
const ARRAY: u64 = 11;
const VECTOR: u64 = 12;
const LITERAL_STRUCT: u64 = 18;
const STRUCT_NAME: u64 = 19;
const NAMED_STRUCT: u64 = 20;
const FUNCTION: u64 = 21;

#[derive(Default)]
pub(super) struct TypeTable {
    ids: HashMap<Ty, u64>,
    entries: Vec<Entry>,
    /// Named structs that have been pointed at, and are yet to be entered.
    pointed_at: Vec<Ty>,
}

/// A record of `before`, the numbers of `parts`, and `after`.
struct Entry {
    name: String,
    code: u64,
    before: Option<u64>,
    parts: Vec<Ty>,
    after: Option<u64>,
}

impl<'m> Writer<'_, 'm> {
    pub(super) fn type_id(&mut self, ty: Ty) -> Result<u64> {
        if let Some(&id) = self.type_table.ids.get(&ty) {
            return Ok(id);
        }
        self.enter_type(ty, false)?;
        while let Some(named) = self.type_table.pointed_at.pop() {
            self.enter_type(named, false)?;
        }
        Ok(self.type_table.ids[&ty])
    }

    fn enter_type(&mut self, ty: Ty, is_behind_pointer: bool) -> Result<()> {
        let shape = self.types.shape(ty);
        if is_behind_pointer && matches!(shape, Shape::Struct(_)) {
            self.type_table.pointed_at.push(ty);
            return Ok(());
        }
        if self.type_table.ids.contains_key(&ty) {
            return Ok(());
        }
        let (mut name, mut parts) = (String::new(), shape.parts());
        let is_behind_pointer = is_behind_pointer || matches!(shape, Shape::Pointer { .. });
        let (code, before, after) = match shape {
            Shape::Leaf(leaf) => {
                let (code, width) = leaf_record(leaf, self.version)?;
                (code, width, None)
            }
            Shape::Pointer { space, .. } => (POINTER, None, Some(space.into())),
            Shape::Array(length, _) => (ARRAY, Some(length), None),
            Shape::Vector(length, _) => (VECTOR, Some(length.into()), None),
            Shape::Record { packed, .. } => (LITERAL_STRUCT, Some(packed.into()), None),
            Shape::Function { variadic, .. } => (FUNCTION, Some(variadic.into()), None),
            Shape::Opaque(own) => {
                name = own;
                (OPAQUE, Some(0), None)
            }
            Shape::Struct(named) => {
                let form = named.struct_form().expect("this is a struct");
                (name, parts) = (form.name.unwrap_or_default(), self.types.fields(ty));
                let code = if form.is_opaque { OPAQUE } else { NAMED_STRUCT };
                (code, Some(form.is_packed.into()), None)
            }
        };
        parts.iter().try_for_each(|&part| self.enter_type(part, is_behind_pointer))?;
        let table = &mut self.type_table;
        // A part may have pointed at this type, and so entered it.
        table.ids.entry(ty).or_insert_with(|| {
            table.entries.push(Entry { name, code, before, parts, after });
            table.entries.len() as u64 - 1
        });
        Ok(())
    }
}

/// The code of a type that has no parts, and an integer's width.
fn leaf_record(ty: Type<'_>, version: Version) -> Result<(u64, Option<u64>)> {
    let code = match ty.kind() {
        TypeKind::Int(bits) => return Ok((7, Some(bits.into()))),
        TypeKind::Void => 2,
        TypeKind::Float(16) => 10,
        TypeKind::Float(32) => 3,
        TypeKind::Float(64) => 4,
        TypeKind::Float(80) => 13,
        TypeKind::Float(128) => 14,
        _ => match ty.to_string().as_str() {
            "label" => 5,
            "ppc_fp128" => 15,
            "metadata" => 16,
            "token" => 22,
            "bfloat" if version >= Version::V14 => 23,
            "x86_amx" if version >= Version::V14 => 24,
            other => return lack(format!("the type `{other}`")),
        },
    };
    Ok((code, None))
}

impl TypeTable {
    pub(super) fn write(&self, stream: &mut Stream) {
        stream.block(BLOCK, |stream| {
            stream.record(COUNT, &[self.entries.len() as u64]);
            for entry in &self.entries {
                if !entry.name.is_empty() {
                    stream.text(STRUCT_NAME, entry.name.as_bytes());
                }
                let parts = entry.parts.iter().map(|part| self.ids[part]);
                let operands: Vec<_> =
                    entry.before.into_iter().chain(parts).chain(entry.after).collect();
                stream.record(entry.code, &operands);
            }
        });
    }
}
