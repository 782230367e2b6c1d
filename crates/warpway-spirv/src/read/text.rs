//! LLVM's text. Whatever comes from the module goes in through [`quoted`] or [`identifier`].

use std::collections::HashSet;
use std::fmt::{Display, Write};

pub(super) fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for byte in text.bytes() {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => out.push(byte.into()),
            _ => drop(write!(out, "\\{byte:02X}")),
        }
    }
    out + "\""
}

/// A name, if it needs no quotes and is short.
pub(super) fn identifier(name: &str) -> Option<&str> {
    let is_plain = name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_' || it == b'.');
    let starts_well = name.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_');
    (is_plain && starts_well && name.len() <= 64).then_some(name)
}

pub(super) fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut out = String::new();
    for (index, item) in items.into_iter().enumerate() {
        let _ = write!(out, "{}{item}", if index == 0 { "" } else { ", " });
    }
    out
}

/// The names that are taken in one of LLVM's namespaces.
#[derive(Default)]
pub(super) struct Names(HashSet<String>);

impl Names {
    /// Whether the name was free.
    pub(super) fn take(&mut self, name: &str) -> bool {
        self.0.insert(name.to_owned())
    }

    /// `stem`, or else a name that starts with it.
    pub(super) fn claim(&mut self, stem: &str, id: u32) -> String {
        let mut name = stem.to_owned();
        while !self.take(&name) {
            let _ = write!(name, ".{id}");
        }
        name
    }
}
