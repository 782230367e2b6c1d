//! Attributes of functions and calls.

use std::ptr::null_mut;

use crate::sys::{Ref, counted, llvm};
use crate::{Module, Type, Value, ValueKind};

/// What an attribute describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// The function or call as a whole.
    Function,
    /// Its result.
    Result,
    /// One parameter, from 0.
    Parameter(u32),
}

impl Place {
    fn index(self) -> u32 {
        match self {
            Place::Function => u32::MAX,
            Place::Result => 0,
            Place::Parameter(index) => index + 1,
        }
    }
}

/// An attribute to add.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Attribute<'a> {
    /// One like `noinline`.
    Flag(&'a str),
    /// One like `align 8`.
    Number(&'a str, u64),
    /// One like `byval(i64)`.
    Typed(&'a str, Type<'a>),
    /// One like `"target-cpu"="sm_90"`.
    Text(&'a str, &'a str),
}

/// One of LLVM's own attributes. [`Module::attribute_kind`] finds it by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(hidden)]
pub struct AttributeKind(u32);

/// What one of LLVM's own attributes holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(hidden)]
pub enum AttributeValue<'m> {
    /// A number, which is 0 for a plain flag.
    Number(u64),
    /// A type.
    Type(Type<'m>),
}

impl Module {
    /// The attribute called `name`, if this LLVM has it.
    #[doc(hidden)]
    pub fn attribute_kind(&self, name: &str) -> Option<AttributeKind> {
        let kind = kind_of(name);
        (kind != 0).then_some(AttributeKind(kind))
    }
}

/// The built-in attributes that hold something.
const NUMBERS: &str = "align alignstack allockind allocsize captures dereferenceable \
    dereferenceable_or_null memory nofpclass uwtable vscale_range";
const TYPES: &str = "byref byval elementtype inalloca preallocated sret";
const OTHERS: &str = "dead_on_return initializes range";

/// LLVM's number for a built-in attribute, or 0.
fn kind_of(name: &str) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

impl<'m> Value<'m> {
    /// Whether attributes of this function or call are reached through the call-site functions.
    fn is_site(self) -> bool {
        self.is_call() || self.expect(ValueKind::Function).is_null()
    }

    #[track_caller]
    fn attach(self, place: Place, attribute: Ref) {
        // The verifier reports one past the last parameter, but LLVM makes room for all up to it.
        assert!(
            !matches!(place, Place::Parameter(index) if index >= 1 << 20),
            "{self} has no {place:?}"
        );
        if self.is_site() {
            llvm!(LLVMAddCallSiteAttribute(self.raw, place.index(), attribute));
        } else {
            llvm!(LLVMAddAttributeAtIndex(self.raw, place.index(), attribute));
        }
    }

    fn attributes(self, place: Place) -> Vec<Ref> {
        let (raw, index) = (self.raw, place.index());
        if self.is_site() {
            let mut all =
                vec![null_mut(); llvm!(LLVMGetCallSiteAttributeCount(raw, index)) as usize];
            llvm!(LLVMGetCallSiteAttributes(raw, index, all.as_mut_ptr()));
            all
        } else {
            let mut all =
                vec![null_mut(); llvm!(LLVMGetAttributeCountAtIndex(raw, index)) as usize];
            llvm!(LLVMGetAttributesAtIndex(raw, index, all.as_mut_ptr()));
            all
        }
    }

    fn find(self, place: Place, name: &str) -> Option<Ref> {
        let (raw, index, key, length) = (self.raw, place.index(), name.as_ptr(), name.len() as u32);
        let found = match (kind_of(name), self.is_site()) {
            (0, true) => llvm!(LLVMGetCallSiteStringAttribute(raw, index, key.cast(), length)),
            (0, false) => llvm!(LLVMGetStringAttributeAtIndex(raw, index, key.cast(), length)),
            (kind, true) => llvm!(LLVMGetCallSiteEnumAttribute(raw, index, kind)),
            (kind, false) => llvm!(LLVMGetEnumAttributeAtIndex(raw, index, kind)),
        };
        (!found.is_null()).then_some(found)
    }

    /// Adds an attribute to a function or call.
    pub fn add_attribute(self, place: Place, attribute: Attribute<'_>) {
        let context = self.module.context().raw();
        let known = |name: &str| {
            let is_among = |list: &str| list.split(' ').any(|it| it == name);
            let fits = match attribute {
                Attribute::Number(..) => is_among(NUMBERS),
                Attribute::Typed(..) => is_among(TYPES),
                _ => ![NUMBERS, TYPES, OTHERS].into_iter().any(is_among),
            };
            assert!(fits && kind_of(name) != 0, "LLVM has no attribute {attribute:?}");
            kind_of(name)
        };
        if let Attribute::Number("align" | "alignstack", bytes) = attribute {
            assert!(bytes.is_power_of_two() && bytes <= 1 << 32, "{bytes} is no alignment");
        }
        let raw = match attribute {
            Attribute::Flag(name) => llvm!(LLVMCreateEnumAttribute(context, known(name), 0)),
            Attribute::Number(name, n) => llvm!(LLVMCreateEnumAttribute(context, known(name), n)),
            Attribute::Typed(name, ty) => {
                llvm!(LLVMCreateTypeAttribute(context, known(name), self.module.own_type(ty)))
            }
            Attribute::Text(key, text) => llvm!(LLVMCreateStringAttribute(
                context,
                key.as_ptr().cast(),
                key.len() as u32,
                text.as_ptr().cast(),
                text.len() as u32,
            )),
        };
        self.attach(place, raw);
    }

    /// Promises that a call's result, an `i64`, is at least `range.start` and below `range.end`.
    #[doc(hidden)]
    pub fn promise_range(self, range: std::ops::Range<u64>) {
        assert!(self.is_call() && self.ty() == self.module.int(64) && !range.is_empty());
        let (context, kind) = (self.module.context().raw(), kind_of("range"));
        let raw =
            llvm!(LLVMCreateConstantRangeAttribute(context, kind, 64, &range.start, &range.end));
        self.attach(Place::Result, raw);
    }

    /// Removes the attribute called `name`, if it is there.
    pub fn remove_attribute(self, place: Place, name: &str) {
        let (raw, index, key, length) = (self.raw, place.index(), name.as_ptr(), name.len() as u32);
        match (kind_of(name), self.is_site()) {
            (0, true) => llvm!(LLVMRemoveCallSiteStringAttribute(raw, index, key.cast(), length)),
            (0, false) => llvm!(LLVMRemoveStringAttributeAtIndex(raw, index, key.cast(), length)),
            (kind, true) => llvm!(LLVMRemoveCallSiteEnumAttribute(raw, index, kind)),
            (kind, false) => llvm!(LLVMRemoveEnumAttributeAtIndex(raw, index, kind)),
        }
    }

    /// Whether the attribute called `name` is there.
    pub fn has_attribute(self, place: Place, name: &str) -> bool {
        self.find(place, name).is_some()
    }

    /// Whether the function or call as a whole has the attribute called `name`.
    pub fn has(self, name: &str) -> bool {
        self.has_attribute(Place::Function, name)
    }

    /// Gives the function or call as a whole a flag such as `cold`.
    pub fn mark(self, flag: &str) {
        self.add_attribute(Place::Function, Attribute::Flag(flag));
    }

    /// Removes an attribute from the function or call as a whole.
    pub fn unmark(self, name: &str) {
        self.remove_attribute(Place::Function, name);
    }

    /// The `align` attribute.
    pub fn align_attribute(self, place: Place) -> Option<u64> {
        self.find(place, "align").map(|raw| llvm!(LLVMGetEnumAttributeValue(raw)))
    }

    /// The type in a `byref` attribute.
    pub fn byref_type(self, place: Place) -> Option<Type<'m>> {
        self.find(place, "byref").map(|raw| self.module.ty(llvm!(LLVMGetTypeAttributeValue(raw))))
    }

    /// The type in a `byval` attribute.
    pub fn byval_type(self, place: Place) -> Option<Type<'m>> {
        self.find(place, "byval").map(|raw| self.module.ty(llvm!(LLVMGetTypeAttributeValue(raw))))
    }

    /// The keys and values of the attributes that are free text.
    pub fn text_attributes(self, place: Place) -> Vec<(String, String)> {
        let mut all = self.attributes(place);
        all.retain(|&raw| llvm!(LLVMIsStringAttribute(raw)) != 0);
        let read = |raw| {
            (
                counted(|length| llvm!(LLVMGetStringAttributeKind(raw, length))),
                counted(|length| llvm!(LLVMGetStringAttributeValue(raw, length))),
            )
        };
        all.into_iter().map(read).collect()
    }

    /// The value of the function attribute `"key"="value"`.
    pub fn text_attribute(self, key: &str) -> Option<String> {
        let raw = self.find(Place::Function, key).filter(|_| kind_of(key) == 0)?;
        Some(counted(|length| llvm!(LLVMGetStringAttributeValue(raw, length))))
    }

    /// LLVM's own attributes of a function or call, except those that hold ranges.
    #[doc(hidden)]
    pub fn builtin_attributes(self, place: Place) -> Vec<(AttributeKind, AttributeValue<'m>)> {
        let read = |raw: Ref| {
            let value = if llvm!(LLVMIsEnumAttribute(raw)) != 0 {
                AttributeValue::Number(llvm!(LLVMGetEnumAttributeValue(raw)))
            } else if llvm!(LLVMIsTypeAttribute(raw)) != 0 {
                AttributeValue::Type(self.module.ty(llvm!(LLVMGetTypeAttributeValue(raw))))
            } else {
                return None;
            };
            Some((AttributeKind(llvm!(LLVMGetEnumAttributeKind(raw))), value))
        };
        self.attributes(place).into_iter().filter_map(read).collect()
    }

    /// Adds at `place` every attribute that `source` has at `from`.
    pub fn copy_attributes(self, place: Place, source: Value<'_>, from: Place) {
        assert!(self.module.shares_context(source.module), "{source} belongs to another context");
        for attribute in source.attributes(from) {
            self.attach(place, attribute);
        }
    }

    /// Gives this call the attributes of `call`, whose arguments it starts with.
    pub fn copy_call_attributes(self, call: Value<'_>) {
        let parameters = (0..call.arguments().len() as u32).map(Place::Parameter);
        let result = (self.ty() == call.ty()).then_some(Place::Result);
        for place in parameters.chain(result).chain([Place::Function]) {
            self.copy_attributes(place, call, place);
        }
    }
}
