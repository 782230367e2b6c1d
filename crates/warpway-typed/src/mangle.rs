//! The Itanium names that clang gives to OpenCL C's overloaded functions.

use std::fmt::Write;

/// The type of a parameter, in C.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum CType {
    Void,
    Bool,
    Int {
        bits: u32,
        signed: bool,
    },
    Float(u32),
    Vector(Box<CType>, u32),
    Pointer(Box<CType>),
    /// What a pointer points to.
    Qualified {
        space: u32,
        is_const: bool,
        is_volatile: bool,
        inner: Box<CType>,
    },
    Atomic(Box<CType>),
    Named(String),
}

const LETTERS: [(&str, CType); 16] = [
    ("v", CType::Void),
    ("b", CType::Bool),
    ("c", CType::Int { bits: 8, signed: true }),
    ("a", CType::Int { bits: 8, signed: true }),
    ("h", CType::Int { bits: 8, signed: false }),
    ("s", CType::Int { bits: 16, signed: true }),
    ("t", CType::Int { bits: 16, signed: false }),
    ("i", CType::Int { bits: 32, signed: true }),
    ("j", CType::Int { bits: 32, signed: false }),
    ("l", CType::Int { bits: 64, signed: true }),
    ("m", CType::Int { bits: 64, signed: false }),
    ("x", CType::Int { bits: 64, signed: true }),
    ("y", CType::Int { bits: 64, signed: false }),
    ("Dh", CType::Float(16)),
    ("f", CType::Float(32)),
    ("d", CType::Float(64)),
];

impl CType {
    /// A pointer to this type, with these qualifiers.
    pub fn pointer(self, space: u32, is_const: bool, is_volatile: bool) -> CType {
        CType::Pointer(CType::Qualified { space, is_const, is_volatile, inner: self.into() }.into())
    }

    fn inner(&self) -> Option<&CType> {
        match self {
            CType::Vector(inner, _)
            | CType::Pointer(inner)
            | CType::Qualified { inner, .. }
            | CType::Atomic(inner) => Some(inner),
            _ => None,
        }
    }

    /// What is left without pointers, qualifiers and lanes.
    pub fn scalar(&self) -> &CType {
        self.inner().map_or(self, CType::scalar)
    }

    /// Whether its [`CType::scalar`] is an unsigned integer.
    pub fn is_unsigned(&self) -> bool {
        matches!(self.scalar(), CType::Int { signed: false, .. })
    }

    /// What a pointer points to, without qualifiers.
    pub fn pointee(&self) -> Option<&CType> {
        let CType::Pointer(pointee) = self else { return None };
        let is_bare = |it: &&CType| !matches!(it, CType::Qualified { .. } | CType::Atomic(_));
        std::iter::successors(Some(&**pointee), |it| it.inner()).find(is_bare)
    }

    /// Such as `uint4`.
    pub fn source_name(&self) -> String {
        match self {
            CType::Void => "void".into(),
            CType::Bool => "bool".into(),
            CType::Int { bits, signed } => {
                let names = [(8, "char"), (16, "short"), (32, "int"), (64, "long")];
                let name = names.iter().find(|it| it.0 == *bits);
                let name = name.map_or_else(|| format!("int{bits}_t"), |it| it.1.into());
                if *signed { name } else { format!("u{name}") }
            }
            CType::Float(16) => "half".into(),
            CType::Float(32) => "float".into(),
            CType::Float(_) => "double".into(),
            CType::Vector(lane, count) => format!("{}{count}", lane.source_name()),
            CType::Pointer(pointee) => pointee.source_name() + "*",
            CType::Qualified { inner, .. } | CType::Atomic(inner) => inner.source_name(),
            CType::Named(name) => name.clone(),
        }
    }

    /// A number, or a vector of them, from its [`CType::source_name`].
    pub fn from_source_name(name: &str) -> Option<CType> {
        let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
        let scalar = LETTERS[2..].iter().find(|it| it.1.source_name() == stem)?.1.clone();
        match &name[stem.len()..] {
            "" => Some(scalar),
            lanes @ ("2" | "3" | "4" | "8" | "16") => {
                Some(CType::Vector(scalar.into(), lanes.parse().ok()?))
            }
            _ => None,
        }
    }
}

/// The symbol of a function that is in no namespace.
pub fn mangle(name: &str, parameters: &[CType]) -> String {
    let (mut out, mut seen) = (format!("_Z{}{name}", name.len()), Vec::new());
    parameters.iter().for_each(|it| spell(it, &mut seen, &mut out));
    if parameters.is_empty() {
        out.push('v');
    }
    out
}

fn spell<'a>(ty: &'a CType, seen: &mut Vec<&'a CType>, out: &mut String) {
    if let Some((letter, _)) = LETTERS.iter().find(|it| it.1 == *ty) {
        return out.push_str(letter);
    }
    // Builtins have too few parameters for a second digit.
    if let Some(index) = seen.iter().take(37).position(|&it| it == ty) {
        let digit = index.checked_sub(1).and_then(|it| char::from_digit(it as u32, 36));
        return out
            .extend(['S'].into_iter().chain(digit.map(|it| it.to_ascii_uppercase())).chain(['_']));
    }
    let _ = match ty {
        CType::Int { bits, signed } => write!(out, "D{}{bits}_", if *signed { 'B' } else { 'U' }),
        CType::Vector(_, count) => write!(out, "Dv{count}_"),
        CType::Qualified { space, is_const, is_volatile, .. } => {
            let space = if *space == 0 { String::new() } else { format!("U3AS{space}") };
            write!(
                out,
                "{space}{}{}",
                if *is_volatile { "V" } else { "" },
                if *is_const { "K" } else { "" }
            )
        }
        CType::Atomic(_) => write!(out, "U7_Atomic"),
        CType::Named(name) => write!(out, "{}{name}", name.len()),
        _ => write!(out, "P"),
    };
    if let Some(inner) = ty.inner() {
        spell(inner, seen, out);
    }
    seen.push(ty);
}

/// The name of a function that is in no namespace, and as many of its parameters as can be read.
pub fn demangle(symbol: &str) -> Option<(&str, Vec<CType>)> {
    let mut parser =
        Parser { rest: symbol.strip_prefix("_Z")?, seen: Vec::new(), arguments: Vec::new() };
    parser.eat("L");
    let name = parser.name()?;
    // An instance of a template also has its arguments, and its result.
    if parser.eat("I") {
        parser.seen.push(CType::Named(name.into()));
        while let Some(argument) = parser.ty(0) {
            parser.arguments.push(argument);
        }
        if !parser.eat("E") || parser.ty(0).is_none() {
            return Some((name, Vec::new()));
        }
    }
    Some((
        name,
        std::iter::from_fn(|| parser.ty(0)).filter(|it| *it != CType::Void).take(64).collect(),
    ))
}

struct Parser<'a> {
    rest: &'a str,
    seen: Vec<CType>,
    arguments: Vec<CType>,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn number(&mut self) -> Option<u32> {
        let (digits, rest) =
            self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
        self.rest = rest;
        digits.parse().ok()
    }

    fn name(&mut self) -> Option<&'a str> {
        let length = self.number()? as usize;
        let (name, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(name)
    }

    /// The number in `S_`, `S0_` and so on, after the letter.
    fn index(&mut self) -> Option<usize> {
        let (digits, rest) = self.rest.split_once('_')?;
        self.rest = rest;
        if digits.is_empty() {
            Some(0)
        } else {
            usize::from_str_radix(digits, 36).ok()?.checked_add(1)
        }
    }

    fn ty(&mut self, depth: u32) -> Option<CType> {
        if let Some((_, ty)) = LETTERS.into_iter().find(|it| self.eat(it.0)) {
            return Some(ty);
        }
        let inner = |parser: &mut Parser<'_>| parser.ty(depth + 1).map(Box::new);
        let ty = if depth > 8 || self.seen.len() > 64 {
            return None;
        } else if self.eat("DF16_") {
            return Some(CType::Float(16));
        } else if self.eat("S") {
            return self.index().and_then(|index| self.seen.get(index).cloned());
        } else if self.eat("T") {
            self.index().and_then(|index| self.arguments.get(index).cloned())?
        } else if self.eat("Dv") {
            let count = self.number().filter(|_| self.eat("_"))?;
            CType::Vector(inner(self)?, count)
        } else if self.eat("P") || self.eat("R") || self.eat("O") {
            CType::Pointer(inner(self)?)
        } else if self.eat("U7_Atomic") {
            CType::Atomic(inner(self)?)
        } else if self.rest.starts_with(['U', 'r', 'V', 'K']) {
            let space =
                if self.eat("U") { self.name()?.strip_prefix("AS")?.parse().ok()? } else { 0 };
            self.eat("r");
            let (is_volatile, is_const) = (self.eat("V"), self.eat("K"));
            CType::Qualified { space, is_const, is_volatile, inner: inner(self)? }
        } else if self.eat("N") {
            let path: Vec<_> = std::iter::from_fn(|| self.name()).collect();
            let (last, outer) = path.split_last().filter(|_| self.eat("E"))?;
            self.seen.extend(outer.iter().map(|&it| CType::Named(it.into())));
            CType::Named((*last).into())
        } else {
            CType::Named(self.name()?.into())
        };
        self.seen.push(ty.clone());
        Some(ty)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_from_clang_survive() {
        for symbol in [
            "_Z12get_work_dimv",
            "_Z6remquoDv4_fS_PU3AS1Dv4_i",
            "_Z5fractDv2_dPU3AS3S_",
            "_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_f",
            "_Z39atomic_compare_exchange_strong_explicitPU3AS4VU7_AtomiciPU3AS4ii12memory_orderS4_12memory_scope",
        ] {
            let (name, parameters) = demangle(symbol).unwrap();
            assert_eq!(mangle(name, &parameters), symbol);
        }
    }

    #[test]
    fn nonsense_has_no_parameters() {
        for symbol in ["_Z", "_Z9f", "_Z1fS_", "_Z1fDv", "_Z1fP", "_Z1fU", "_Z2é"] {
            assert!(demangle(symbol).is_none_or(|(_, types)| types.is_empty()), "{symbol}");
        }
    }
}
