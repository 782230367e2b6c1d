//! Attributes. One that the version lacks is dropped if it only promises something, and refused if
//! it decides how a value is passed.

use std::collections::HashMap;

use warpway_llvm::{AttributeKind, AttributeValue};
use warpway_llvm::{Module, Place, Value};

use super::stream::Stream;
use super::{Numbering, Writer};
use crate::Version;
use crate::error::{Result, lack};
use crate::intrinsics::split_name;
use crate::types::Ty;

const LIST_BLOCK: u64 = 9;
const GROUP_BLOCK: u64 = 10;
const LIST: u64 = 2;
const GROUP: u64 = 3;

/// What starts an attribute within a group.
const FLAG: u64 = 0;
const NUMBER: u64 = 1;
const KEY: u64 = 3;
const KEY_AND_VALUE: u64 = 4;
const TYPE: u64 = 6;

/// The attributes in the order of their codes, from 1. A `-` is one that is never written.
const BY_CODE: &str = "align alwaysinline byval inlinehint inreg minsize naked nest noalias \
    nobuiltin nocapture noduplicate noimplicitfloat noinline nonlazybind noredzone noreturn \
    nounwind optsize readnone readonly returned returns_twice signext alignstack ssp sspreq \
    sspstrong sret sanitize_address sanitize_thread sanitize_memory uwtable zeroext builtin cold \
    optnone - nonnull jumptable dereferenceable dereferenceable_or_null convergent safestack \
    argmemonly swiftself - norecurse inaccessiblememonly inaccessiblemem_or_argmemonly allocsize \
    writeonly speculatable strictfp sanitize_hwaddress nocf_check optforfuzzing shadowcallstack \
    speculative_load_hardening - willreturn nofree nosync sanitize_memtag - nomerge \
    null_pointer_is_valid noundef byref mustprogress nocallback hot noprofile - swiftasync \
    nosanitize_coverage elementtype disable_sanitizer_instrumentation";
const LAST_IN_7: u64 = 58;

const NUMBERS: [&str; 5] =
    ["align", "alignstack", "dereferenceable", "dereferenceable_or_null", "allocsize"];
const ESSENTIAL: [&str; 5] = ["inalloca", "preallocated", "swifterror", "swiftasync", "byref"];

pub(super) struct Attributes {
    names: HashMap<AttributeKind, &'static str>,
    codes: HashMap<&'static str, u64>,
    /// Each group is its place and its attributes, and each list is the numbers of its groups.
    groups: Numbering<Vec<u64>>,
    lists: Numbering<Vec<u64>>,
}

impl Attributes {
    pub(super) fn new(module: &Module, version: Version) -> Attributes {
        let all = BY_CODE.split(' ').chain(ESSENTIAL).chain(["memory", "captures"]);
        let names = all.filter_map(|name| Some((module.attribute_kind(name)?, name))).collect();
        let codes = BY_CODE.split(' ').zip(1..);
        let codes = codes.filter(|&(_, code)| version > Version::V7 || code <= LAST_IN_7).collect();
        Attributes { names, codes, groups: Numbering::default(), lists: Numbering::default() }
    }

    pub(super) fn write(&self, stream: &mut Stream) {
        if self.lists.all().is_empty() {
            return;
        }
        stream.block(GROUP_BLOCK, |stream| {
            for (id, group) in (1..).zip(self.groups.all()) {
                stream.record(GROUP, &[&[id], &group[..]].concat());
            }
        });
        stream.block(LIST_BLOCK, |stream| {
            self.lists.all().iter().for_each(|list| stream.record(LIST, list));
        });
    }
}

impl<'m> Writer<'_, 'm> {
    /// The number of the attributes of a function or call that has these parameters; 0 if none.
    pub(super) fn attributes(&mut self, owner: Value<'m>, parameters: &[Ty]) -> Result<u64> {
        let places = [(Place::Function, u32::MAX, None), (Place::Result, 0, None)].into_iter();
        let parameters =
            (0..).zip(parameters).map(|(n, &ty)| (Place::Parameter(n), n + 1, Some(ty)));
        let mut list = Vec::new();
        for (place, index, ty) in places.chain(parameters) {
            let mut group = vec![index.into()];
            self.builtin_attributes(owner, place, ty, &mut group)?;
            self.text_attributes(owner, place, &mut group);
            if group.len() > 1 {
                list.push(self.attributes.groups.number(group) + 1);
            }
        }
        Ok(if list.is_empty() { 0 } else { self.attributes.lists.number(list) + 1 })
    }

    fn builtin_attributes(
        &mut self,
        owner: Value<'m>,
        place: Place,
        ty: Option<Ty>,
        group: &mut Vec<u64>,
    ) -> Result<()> {
        let is_old = self.version == Version::V7;
        let has = |name| owner.has_attribute(place, name);
        for (kind, value) in owner.builtin_attributes(place) {
            let Some(&name) = self.attributes.names.get(&kind) else { continue };
            let number = if let AttributeValue::Number(number) = value { number } else { 0 };
            let spellings = match name {
                // LLVM 7 takes a call that writes nothing to be one that returns.
                "memory" if is_old && !has("willreturn") => continue,
                "memory" => memory_attributes(number),
                "captures" if number == 0 => [Some("nocapture"), None],
                "align" if ty.is_some_and(|ty| self.types.pointee(ty).is_none()) => continue,
                // To break these promises was undefined behaviour, where now it makes poison.
                "nonnull" | "align" if is_old && !has("noundef") && !has("byval") => {
                    let stem = owner.called_function().and_then(split_name);
                    let is_access = stem.is_some_and(|(stem, _)| stem.starts_with("mem"));
                    [is_access.then_some(name), None]
                }
                "null_pointer_is_valid" if is_old => {
                    push_text(group, "null-pointer-is-valid", "true");
                    continue;
                }
                _ => [Some(name), None],
            };
            for name in spellings.into_iter().flatten() {
                let pointee = ty.and_then(|ty| self.types.pointee(ty));
                match (self.attributes.codes.get(name).copied(), value, pointee) {
                    (None, ..) if ESSENTIAL.contains(&name) => {
                        return lack(format!("the attribute `{name}`"));
                    }
                    (None, ..) => {}
                    (Some(code), AttributeValue::Type(_), Some(pointee)) if !is_old => {
                        group.extend([TYPE, code, self.type_id(pointee)?]);
                    }
                    (Some(code), ..) if NUMBERS.contains(&name) => {
                        group.extend([NUMBER, code, number])
                    }
                    (Some(code), ..) => group.extend([FLAG, code]),
                }
            }
        }
        Ok(())
    }

    fn text_attributes(&self, owner: Value<'m>, place: Place, group: &mut Vec<u64>) {
        for (key, value) in owner.text_attributes(place) {
            match (key.as_str(), value.as_str()) {
                // LLVM 7 would call a function of that name.
                ("probe-stack", "inline-asm") if self.version == Version::V7 => {}
                // These values are newer than their keys, and the verifier knows every value.
                ("frame-pointer", "reserved" | "non-leaf-no-reserve") => {
                    push_text(group, &key, "non-leaf");
                }
                ("denormal-fp-math" | "denormal-fp-math-f32", mode) if mode.contains("dynamic") => {
                }
                _ => push_text(group, &key, &value),
            }
        }
    }
}

fn push_text(group: &mut Vec<u64>, key: &str, value: &str) {
    group.push(if value.is_empty() { KEY } else { KEY_AND_VALUE });
    for text in [Some(key), Some(value).filter(|it| !it.is_empty())].into_iter().flatten() {
        group.extend(text.bytes().map(u64::from).chain([0]));
    }
}

/// How memory is accessed and where, for the value of `memory(..)`. That has two bits, for reading
/// and for writing, for arguments, for inaccessible memory, and then for each other place.
fn memory_attributes(effects: u64) -> [Option<&'static str>; 2] {
    const READS: u64 = 0x5555_5555_5555_5555;
    let how = match (effects & READS != 0, effects & !READS != 0) {
        (false, false) => return [Some("readnone"), None],
        (true, false) => Some("readonly"),
        (false, true) => Some("writeonly"),
        (true, true) => None,
    };
    let place = match (effects & 3 != 0, effects & 12 != 0) {
        _ if effects >> 4 != 0 => None,
        (true, false) => Some("argmemonly"),
        (false, _) => Some("inaccessiblememonly"),
        (true, true) => Some("inaccessiblemem_or_argmemonly"),
    };
    [how, place]
}
