//! Writes bitcode with typed pointers.
//!
//! The tables that a reader needs first are complete only when every function has been seen. So the
//! whole module is turned into records, and then those are written in the reader's order.

mod accesses;
mod attributes;
mod body;
mod constants;
mod headers;
mod instructions;
mod line_tables;
mod metadata;
mod nvvm;
mod stream;
mod symbols;
mod type_table;

use std::collections::HashMap;
use std::hash::Hash;

use warpway_llvm::SyncScope;
use warpway_llvm::{Module, Value};

use crate::error::{Result, lack};
use crate::lower::is_for_nvidia;
use crate::types::Types;
use crate::{Version, intrinsics};
pub(crate) use accesses::lacks_atomic;
use stream::Stream;

const MODULE_BLOCK: u64 = 8;
const IDENTIFICATION_BLOCK: u64 = 13;
const NAME_BLOCK: u64 = 23;
const SCOPE_BLOCK: u64 = 26;

const PRODUCER: u64 = 1;
const EPOCH: u64 = 2;
const FORMAT: u64 = 1;
const TRIPLE: u64 = 2;
const LAYOUT: u64 = 3;
const ASSEMBLY: u64 = 4;
const SOURCE_NAME: u64 = 16;
/// The code in a block that has one kind of record.
const ONLY: u64 = 1;

/// Numbers things from 0, in the order in which they are first seen.
struct Numbering<T> {
    all: Vec<T>,
    numbers: HashMap<T, u64>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Numbering { all: Vec::new(), numbers: HashMap::new() }
    }
}

impl<T: Clone + Eq + Hash> Numbering<T> {
    fn number(&mut self, thing: T) -> u64 {
        *self.numbers.entry(thing).or_insert_with_key(|thing| {
            self.all.push(thing.clone());
            self.all.len() as u64 - 1
        })
    }

    fn all(&self) -> &[T] {
        &self.all
    }
}

struct Writer<'a, 'm> {
    module: &'m Module,
    types: &'a Types<'m>,
    version: Version,
    stack_space: u32,
    /// The symbols that are written. Their numbers come before those of the constants.
    symbol_ids: HashMap<Value<'m>, u64>,
    symbols: symbols::Symbols,
    type_table: type_table::TypeTable,
    constants: constants::Constants<'m>,
    attributes: attributes::Attributes,
    nodes: metadata::Nodes<'m>,
    scopes: Numbering<String>,
    scope_ids: HashMap<SyncScope<'m>, u64>,
}

pub(crate) fn write<'m>(
    module: &'m Module,
    types: &Types<'m>,
    version: Version,
) -> Result<Vec<u8>> {
    let layout = old_layout(&module.layout_text(), version)?;
    let resolvers: HashMap<_, _> = module.resolvers().into_iter().collect();
    let mut functions = module.functions();
    // An intrinsic that cannot be written is reported at a call, if there is one.
    functions.retain(|&function| match intrinsics::old_name(function, types, version) {
        Ok(None) => true,
        Ok(Some(_)) => !function.users().is_empty(),
        Err(_) => false,
    });
    let indirect = module.resolvers().into_iter().map(|(symbol, _)| symbol).collect();
    let symbols = [module.variables(), functions, module.aliases(), indirect].concat();
    let mut writer = Writer {
        module,
        types,
        version,
        stack_space: layout
            .split('-')
            .find_map(|it| it.strip_prefix('A')?.parse().ok())
            .unwrap_or(0),
        symbol_ids: symbols.iter().copied().zip(0..).collect(),
        symbols: Default::default(),
        type_table: Default::default(),
        constants: Default::default(),
        attributes: attributes::Attributes::new(module, version),
        nodes: Default::default(),
        scopes: Default::default(),
        scope_ids: HashMap::new(),
    };
    for name in ["singlethread", ""] {
        writer.scopes.number(name.to_owned());
    }

    let bodies =
        module.definitions().into_iter().map(|it| writer.body(it).map_err(|lack| lack.at(it)));
    let bodies = bodies.collect::<Result<Vec<_>>>()?;
    let headers = headers::headers(module);
    for symbol in symbols {
        let resolver = resolvers.get(&symbol).copied();
        writer.add_symbol(symbol, &headers[&symbol], resolver).map_err(|lack| lack.at(symbol))?;
    }
    writer.add_named_metadata()?;
    if is_for_nvidia(module) {
        writer.add_nvvm_annotations()?;
    }
    let units = std::mem::take(&mut writer.nodes.units);
    if !units.is_empty() {
        writer.nodes.list("llvm.dbg.cu", units);
    }
    Ok(writer.finish(&layout, &bodies))
}

impl<'m> Writer<'_, 'm> {
    /// The number of the scope of an atomic operation.
    fn scope(&mut self, atomic: Value<'m>) -> u64 {
        let entry = self.scope_ids.entry(atomic.sync_scope());
        *entry.or_insert_with_key(|&scope| self.scopes.number(scope.to_string()))
    }

    /// An alignment in bytes as its logarithm and one, which leaves 0 for none.
    fn alignment(&self, bytes: u32) -> Result<u64> {
        if bytes > 1 << 29 && self.version == Version::V7 {
            return lack(format!("an alignment of {bytes} bytes"));
        }
        Ok(bytes.checked_ilog2().map_or(0, |log| u64::from(log) + 1))
    }

    fn finish(&self, layout: &str, bodies: &[body::Body]) -> Vec<u8> {
        const NAMES_IN_TABLE: u64 = 2;
        let mut stream = Stream::new();
        stream.block(IDENTIFICATION_BLOCK, |stream| {
            stream.text(PRODUCER, format!("LLVM{}.0.1", self.version as u32).as_bytes());
            stream.record(EPOCH, &[0]);
        });
        stream.block(MODULE_BLOCK, |stream| {
            stream.record(FORMAT, &[NAMES_IN_TABLE]);
            self.type_table.write(stream);
            self.attributes.write(stream);
            let texts = [
                (TRIPLE, self.module.triple()),
                (LAYOUT, layout.to_owned()),
                (ASSEMBLY, self.module.assembly()),
                (SOURCE_NAME, self.module.source_name()),
            ];
            for (code, text) in texts.into_iter().filter(|(_, text)| !text.is_empty()) {
                stream.text(code, text.as_bytes());
            }
            self.symbols.write(stream);
            self.constants.write(stream);
            self.nodes.write(stream);
            stream.block(SCOPE_BLOCK, |stream| {
                self.scopes.all().iter().for_each(|name| stream.text(ONLY, name.as_bytes()));
            });
            bodies.iter().for_each(|body| body.write(stream, self.first_local(), &self.nodes));
        });
        stream.block(NAME_BLOCK, |stream| stream.blob(ONLY, &[], &self.symbols.names));
        stream.finish()
    }
}

/// A data layout without the parts that `version` cannot read, none of which moves any data.
fn old_layout(layout: &str, version: Version) -> Result<String> {
    let mut parts = Vec::new();
    for part in layout.split('-') {
        let has_flags =
            part.strip_prefix('p').is_some_and(|it| it.starts_with(char::is_alphabetic));
        if has_flags {
            return lack(format!("`{part}` in the data layout"));
        }
        if version > Version::V7 || !part.starts_with(['G', 'F']) {
            parts.push(part);
        }
    }
    Ok(parts.join("-"))
}
