//! The arguments of `warpway run`, and how their values are printed.

use std::path::Path;

use warpway::raw::Argument;

use super::npy;
use crate::commands::input::is_standard;
use crate::failure::{Failure, Result};

/// A type of number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Number {
    pub(super) kind: Kind,
    pub(super) size: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Unsigned,
    Signed,
    Float,
}

#[derive(Debug, PartialEq)]
pub(super) enum Value {
    /// One number, or the lanes of a vector.
    Scalar(Number, Vec<u8>),
    /// The bytes behind one of OpenCL's `local` pointers.
    Local(usize),
    Zeros(Number, usize),
    Array(Number, Vec<u8>),
}

impl Value {
    /// What a word of the command line stands for. A file is read only if the word is nothing else.
    pub(super) fn of(word: &Path) -> Result<Value> {
        Value::parse(&word.to_string_lossy()).or_else(|failure| {
            let is_named = word.extension().is_some_and(|it| it.eq_ignore_ascii_case("npy"));
            if is_named || is_standard(word) || word.exists() {
                npy::read(word)
            } else {
                Err(failure)
            }
        })
    }

    fn parse(text: &str) -> Result<Value> {
        let bad = |why: &str| Failure::usage(format!("the argument `{text}` {why}"));
        let typed = |separator| {
            text.split_once(separator).and_then(|(name, rest)| Some((Number::named(name)?, rest)))
        };
        if let Some((number, literal)) = typed(':') {
            let lanes: Option<Vec<_>> = literal.split(',').map(|it| number.parse(it)).collect();
            let mut bytes = lanes.ok_or_else(|| bad("is no value of its type"))?.concat();
            // Three lanes take the room of four.
            bytes.resize(bytes.len().next_power_of_two(), 0);
            Ok(Value::Scalar(number, bytes))
        } else if let Some(size) = text.strip_prefix("local:") {
            Ok(Value::Local(size.parse().map_err(|_| bad("needs a number of bytes"))?))
        } else if let Some((number, count)) = typed('[') {
            let count = count.strip_suffix(']').and_then(|count| count.parse().ok());
            Ok(Value::Zeros(number, count.ok_or_else(|| bad("needs a length in its brackets"))?))
        } else {
            Err(bad(
                "is no scalar (u32:7), vector (f32:1,2), buffer (f32[256]), .npy file or local memory (local:1024); the types are u8 to u128, i8 to i128, usize, isize, f32 and f64",
            ))
        }
    }
}

fn widen(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte))
}

impl Number {
    fn named(name: &str) -> Option<Number> {
        let (kind, bits) = match name.split_at_checked(1)? {
            ("u", bits) => (Kind::Unsigned, bits),
            ("i", bits) => (Kind::Signed, bits),
            ("f", bits @ ("32" | "64")) => (Kind::Float, bits),
            _ => return None,
        };
        let size = [("8", 1), ("16", 2), ("32", 4), ("64", 8), ("size", 8), ("128", 16)]
            .into_iter()
            .find(|it| it.0 == bits)?
            .1;
        Some(Number { kind, size })
    }

    fn parse(self, text: &str) -> Option<Vec<u8>> {
        let (negative, digits) =
            text.strip_prefix('-').map_or((false, text), |digits| (true, digits));
        let magnitude = || {
            digits
                .strip_prefix("0x")
                .map_or(digits.parse(), |hex| u128::from_str_radix(hex, 16))
                .ok()
        };
        let most = u128::MAX >> (128 - 8 * self.size);
        let bits = match (self.kind, self.size) {
            (Kind::Float, 4) => text.parse::<f32>().ok()?.to_bits().into(),
            (Kind::Float, _) => text.parse::<f64>().ok()?.to_bits().into(),
            (Kind::Unsigned, _) => magnitude().filter(|&it| !negative && it <= most)?,
            (Kind::Signed, _) if negative => {
                magnitude().filter(|&it| it <= most / 2 + 1)?.wrapping_neg()
            }
            (Kind::Signed, _) => magnitude().filter(|&it| it <= most / 2)?,
        };
        Some(bits.to_le_bytes()[..self.size].to_vec())
    }

    pub(super) fn show(self, bytes: &[u8]) -> String {
        let (bits, spare) = (widen(bytes), 128 - 8 * self.size);
        match (self.kind, self.size) {
            (Kind::Unsigned, _) => bits.to_string(),
            (Kind::Signed, _) => ((bits << spare) as i128 >> spare).to_string(),
            (Kind::Float, 4) => f32::from_bits(bits as u32).to_string(),
            (Kind::Float, _) => f64::from_bits(bits as u64).to_string(),
        }
    }

    pub(super) fn argument(self, bytes: &[u8]) -> Argument<'_> {
        match (self.kind, self.size) {
            _ if bytes.len() > self.size => Argument::bytes_of(bytes),
            (Kind::Float, 4) => Argument::f32(f32::from_bits(widen(bytes) as u32)),
            (Kind::Float, _) => Argument::f64(f64::from_bits(widen(bytes) as u64)),
            (_, 16) => Argument::bytes_of(bytes),
            _ => Argument::int(widen(bytes) as u64, 8 * self.size as u32),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Value;

    fn shown(text: &str) -> Option<String> {
        match Value::parse(text).ok()? {
            Value::Scalar(number, bytes) => Some(number.show(&bytes)),
            _ => None,
        }
    }

    #[test]
    fn scalars_keep_their_values() {
        for (text, value) in [
            ("i8:-128", "-128"),
            ("u16:0xffff", "65535"),
            ("f32:0.1", "0.1"),
            ("i128:-1", "-1"),
            ("f64:-inf", "-inf"),
        ] {
            assert_eq!(shown(text).as_deref(), Some(value));
        }
    }

    #[test]
    fn what_does_not_fit_is_refused() {
        for text in [
            "i8:128", "i8:-129", "u8:256", "u8:-1", "u32:1.5", "u32:", "f16:1", "u7:1", "u32[",
            "u32[-1]", "7", "", "é:1", "u8:1,", "u8:1,256", "local:", "local:-1",
        ] {
            assert!(Value::parse(text).is_err(), "{text}");
        }
    }
}
