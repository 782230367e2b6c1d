//! The records for variables, functions and aliases, with their names, sections and comdats.

use std::collections::HashMap;

use warpway_llvm::{Comdat, SymbolForm};
use warpway_llvm::{TypeKind, Value, ValueKind};

use super::headers::Header;
use super::stream::Stream;
use super::{Numbering, Writer};
use crate::error::{Result, lack};
use crate::lower::is_for_nvidia;
use crate::{Version, intrinsics};

const SECTION: u64 = 5;
const VARIABLE: u64 = 7;
const FUNCTION: u64 = 8;
const COLLECTOR: u64 = 11;
const COMDAT: u64 = 12;
const ALIAS: u64 = 14;
const RESOLVER: u64 = 18;

#[derive(Default)]
pub(super) struct Symbols {
    /// All names, one after the other.
    pub(super) names: Vec<u8>,
    sections: Numbering<String>,
    collectors: Numbering<String>,
    comdats: Vec<[u64; 3]>,
    comdat_ids: HashMap<Comdat, u64>,
    records: Vec<(u64, Vec<u64>)>,
}

impl Symbols {
    fn name(&mut self, name: &[u8]) -> [u64; 2] {
        self.names.extend_from_slice(name);
        [(self.names.len() - name.len()) as u64, name.len() as u64]
    }

    /// Like sections and collectors, comdats are numbered from 1, which leaves 0 for none.
    fn comdat(&mut self, comdat: Option<Comdat>, name: &[u8]) -> u64 {
        let Some(comdat) = comdat else { return 0 };
        if !self.comdat_ids.contains_key(&comdat) {
            let [offset, length] = self.name(name);
            self.comdats.push([offset, length, u64::from(comdat.selection) + 1]);
            self.comdat_ids.insert(comdat, self.comdats.len() as u64);
        }
        self.comdat_ids[&comdat]
    }

    pub(super) fn write(&self, stream: &mut Stream) {
        self.comdats.iter().for_each(|comdat| stream.record(COMDAT, comdat));
        for (code, names) in [(SECTION, &self.sections), (COLLECTOR, &self.collectors)] {
            names.all().iter().for_each(|name| stream.text(code, name.as_bytes()));
        }
        self.records.iter().for_each(|(code, operands)| stream.record(*code, operands));
    }
}

fn optional(names: &mut Numbering<String>, name: String) -> u64 {
    if name.is_empty() { 0 } else { names.number(name) + 1 }
}

/// The codes of a symbol's linkage, visibility, DLL storage, thread-local mode and `unnamed_addr`.
fn codes(form: &SymbolForm) -> [u64; 5] {
    let linkage = match form.linkage {
        1 => 12,
        2 => 18,
        3 => 19,
        5 => 16,
        6 => 17,
        7 => 2,
        8 => 3,
        9 => 9,
        12 => 7,
        14 => 8,
        _ => 0,
    };
    let unnamed = [0, 2, 1][form.unnamed_address as usize];
    [linkage, form.visibility, form.dll_storage, form.thread_local, unnamed].map(u64::from)
}

impl<'m> Writer<'_, 'm> {
    /// `resolver` is that of an `ifunc`.
    pub(super) fn add_symbol(
        &mut self,
        symbol: Value<'m>,
        header: &Header,
        resolver: Option<Value<'m>>,
    ) -> Result<()> {
        let (types, form) = (self.types, symbol.symbol_form());
        let name = intrinsics::old_name(symbol, types, self.version)?;
        let name = name.map_or_else(|| symbol.name_bytes(), String::into_bytes);
        let content = types.behind(types.of(symbol), symbol.content_type());
        let TypeKind::Pointer(space) = symbol.ty().kind() else { unreachable!("it is a symbol") };
        let (ty, space) = (self.type_id(content)?, u64::from(space));
        let [linkage, visibility, dll, thread_local, unnamed] = codes(&form);
        let is_local = u64::from(
            header.is_dso_local || symbol.is_local() || visibility != 0 && form.linkage != 12,
        );
        let comdat = self.symbols.comdat(form.comdat, header.comdat.as_ref().unwrap_or(&name));
        let align = self.alignment(form.align)?;
        let section = match symbol.kind() {
            ValueKind::Variable | ValueKind::Function => {
                optional(&mut self.symbols.sections, symbol.section())
            }
            _ => 0,
        };
        let (code, operands) = match (symbol.kind(), resolver) {
            (ValueKind::Variable, _) => {
                const HAS_TYPE: u64 = 2;
                let value =
                    symbol.initializer().map(|it| self.constant(it, content)).transpose()?;
                let flags = u64::from(symbol.is_read_only()) | HAS_TYPE | space << 2;
                let external = form.is_externally_initialized.into();
                let start =
                    [ty, flags, value.map_or(0, |id| id + 1), linkage, align, section, visibility];
                (
                    VARIABLE,
                    [&start[..], &[thread_local, unnamed, external, dll, comdat, 0, is_local]]
                        .concat(),
                )
            }
            (ValueKind::Function, _) => {
                if space != 0 && self.version == Version::V7 {
                    return lack("a function in an address space");
                }
                let extra = symbol.function_form();
                let attributes = self.attributes(symbol, &types.shape(content).parts()[1..])?;
                let collector = optional(&mut self.symbols.collectors, extra.collector);
                let mut id = |value: Option<Value<'m>>| {
                    value.map_or(Ok(0), |value| Ok(self.typed_constant(value)?[1] + 1))
                };
                let [prologue, prefix, personality] =
                    [id(extra.prologue)?, id(extra.prefix)?, id(extra.personality)?];
                let operands = [
                    &[
                        ty,
                        self.convention(symbol)?,
                        symbol.is_declaration().into(),
                        linkage,
                        attributes,
                    ][..],
                    &[
                        align, section, visibility, collector, unnamed, prologue, dll, comdat,
                        prefix,
                    ],
                    &[personality, is_local, space],
                ];
                (FUNCTION, operands.concat())
            }
            (_, Some(resolver)) => {
                let (result, parameters) = (types.of(symbol), Vec::new());
                let signature =
                    types.intern(crate::Shape::Function { result, parameters, variadic: false });
                let resolver = self.constant(resolver, types.aim(resolver, signature))?;
                (RESOLVER, vec![ty, space, resolver, linkage, visibility, is_local])
            }
            _ => {
                let target = self.constant(symbol.operand(0), types.of(symbol))?;
                (
                    ALIAS,
                    vec![
                        ty,
                        space,
                        target,
                        linkage,
                        visibility,
                        dll,
                        thread_local,
                        unnamed,
                        is_local,
                    ],
                )
            }
        };
        let operands = [&self.symbols.name(&name)[..], &operands].concat();
        self.symbols.records.push((code, operands));
        if !symbol.is_function() || symbol.is_declaration() {
            let attachments = self.attachments(symbol)?;
            self.nodes
                .symbols
                .extend((!attachments.is_empty()).then(|| (self.symbol_ids[&symbol], attachments)));
        }
        Ok(())
    }

    /// The calling convention of a function or call.
    pub(super) fn convention(&self, owner: Value<'m>) -> Result<u64> {
        let last = if self.version == Version::V7 { 17 } else { 20 };
        match owner.convention() {
            super::nvvm::KERNEL | super::nvvm::DEVICE if is_for_nvidia(self.module) => Ok(0),
            number if number > last && number < 64 => lack(format!("calling convention {number}")),
            number => Ok(number.into()),
        }
    }
}
