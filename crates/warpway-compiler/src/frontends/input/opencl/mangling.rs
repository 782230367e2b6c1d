//! The types in the mangled names of OpenCL C's builtins. The IR's own types say neither whether an
//! integer is signed nor what a pointer points to.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Signed,
    Unsigned,
    Float,
    /// An event, an image, or anything else that is only handed on.
    Handle,
    Void,
}

/// A scalar or a vector, or a pointer to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Ty {
    pub(super) kind: Kind,
    pub(super) bits: u32,
    pub(super) lanes: u32,
    /// For a pointer, its address space.
    pub(super) space: Option<u32>,
}

impl Ty {
    pub(super) const BOOL: Ty = Ty::new(Kind::Unsigned, 1);
    pub(super) const INT: Ty = Ty::new(Kind::Signed, 32);
    pub(super) const UINT: Ty = Ty::new(Kind::Unsigned, 32);
    pub(super) const SIZE: Ty = Ty::new(Kind::Unsigned, 64);
    pub(super) const HALF: Ty = Ty::new(Kind::Float, 16);
    pub(super) const FLOAT: Ty = Ty::new(Kind::Float, 32);
    pub(super) const VOID: Ty = Ty::new(Kind::Void, 0);

    pub(super) const fn new(kind: Kind, bits: u32) -> Ty {
        Ty { kind, bits, lanes: 1, space: None }
    }

    /// The scalar type that OpenCL C calls `name`.
    pub(super) fn named(name: &str) -> Option<Ty> {
        let (kind, width) =
            name.strip_prefix('u').map_or((Kind::Signed, name), |it| (Kind::Unsigned, it));
        Some(match (name, width) {
            ("half", _) => Ty::HALF,
            ("float", _) => Ty::FLOAT,
            ("double", _) => Ty::new(Kind::Float, 64),
            (_, "char") => Ty::new(kind, 8),
            (_, "short") => Ty::new(kind, 16),
            (_, "int") => Ty::new(kind, 32),
            (_, "long") => Ty::new(kind, 64),
            _ => return None,
        })
    }

    pub(super) fn scalar(self) -> Ty {
        Ty::new(self.kind, self.bits)
    }

    pub(super) fn pointee(self) -> Ty {
        Ty { space: None, ..self }
    }

    pub(super) fn pointer(self) -> Ty {
        Ty { space: Some(0), ..self }
    }

    pub(super) fn is_float(self) -> bool {
        self.kind == Kind::Float && self.space.is_none()
    }

    pub(super) fn is_integer(self) -> bool {
        matches!(self.kind, Kind::Signed | Kind::Unsigned) && self.space.is_none()
    }

    /// The least and the greatest value of an integer type of up to 64 bits.
    pub(super) fn range(self) -> (i128, i128) {
        match self.kind {
            Kind::Signed => (-1 << (self.bits - 1), (1 << (self.bits - 1)) - 1),
            _ => (0, (1 << self.bits) - 1),
        }
    }
}

/// As LLVM spells it.
impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind, self.bits) {
            _ if self.space.is_some() => f.write_str("ptr"),
            _ if self.lanes > 1 => write!(f, "<{} x {}>", self.lanes, self.scalar()),
            (Kind::Handle, _) => f.write_str("ptr"),
            (Kind::Void, _) => f.write_str("void"),
            (Kind::Float, 16) => f.write_str("half"),
            (Kind::Float, 32) => f.write_str("float"),
            (Kind::Float, _) => f.write_str("double"),
            (_, bits) => write!(f, "i{bits}"),
        }
    }
}

/// The name in `symbol`, and what follows it.
pub(super) fn name_of(symbol: &str) -> Option<(&str, &str)> {
    let mut rest = symbol.strip_prefix("_Z")?;
    Some((take_name(&mut rest)?, rest))
}

/// The types of the parameters that follow a name.
pub(super) fn parameters(mut text: &str) -> Option<Vec<Ty>> {
    const LONGEST: usize = 256;
    let (mut seen, mut types) = (Vec::new(), Vec::new());
    (text.len() <= LONGEST).then_some(())?;
    while !text.is_empty() {
        types.push(take_type(&mut text, &mut seen)?.0);
    }
    types.retain(|&ty| ty != Ty::VOID);
    Some(types)
}

fn take(text: &mut &str, start: &str) -> bool {
    text.strip_prefix(start).map(|rest| *text = rest).is_some()
}

fn take_number(text: &mut &str) -> Option<usize> {
    let (digits, rest) = text.split_at(text.find(|it: char| !it.is_ascii_digit())?);
    *text = rest;
    digits.parse().ok()
}

fn take_name<'a>(text: &mut &'a str) -> Option<&'a str> {
    let length = take_number(text)?;
    let (name, rest) = text.split_at_checked(length)?;
    *text = rest;
    Some(name)
}

/// A type, and the address space that qualifies it. `seen` is what a later `S` can refer to.
fn take_type(text: &mut &str, seen: &mut Vec<(Ty, u32)>) -> Option<(Ty, u32)> {
    const SCALARS: [(&str, Kind, u32); 15] = [
        ("v", Kind::Void, 0),
        ("b", Kind::Unsigned, 1),
        ("c", Kind::Signed, 8),
        ("a", Kind::Signed, 8),
        ("h", Kind::Unsigned, 8),
        ("s", Kind::Signed, 16),
        ("t", Kind::Unsigned, 16),
        ("i", Kind::Signed, 32),
        ("j", Kind::Unsigned, 32),
        ("l", Kind::Signed, 64),
        ("m", Kind::Unsigned, 64),
        ("Dh", Kind::Float, 16),
        ("DF16_", Kind::Float, 16),
        ("f", Kind::Float, 32),
        ("d", Kind::Float, 64),
    ];
    if let Some(&(_, kind, bits)) = SCALARS.iter().find(|it| take(text, it.0)) {
        return Some((Ty::new(kind, bits), 0));
    }
    let found = if take(text, "S") {
        let (number, rest) = text.split_once('_')?;
        *text = rest;
        let index = if number.is_empty() {
            0
        } else {
            usize::from(u8::from_str_radix(number, 36).ok()?) + 1
        };
        return seen.get(index).copied();
    } else if take(text, "Dv") {
        let lanes = take_number(text).filter(|lanes| [2, 3, 4, 8, 16].contains(lanes))? as u32;
        take(text, "_").then_some(())?;
        let (lane, _) = take_type(text, seen)?;
        (Ty { lanes, ..lane }, 0)
    } else if take(text, "P") {
        let (pointee, space) = take_type(text, seen)?;
        (Ty { space: Some(space), ..pointee }, 0)
    } else if take(text, "U7_Atomic") {
        take_type(text, seen)?
    } else if text.starts_with(['U', 'V', 'K', 'r']) {
        let mut space = 0;
        if take(text, "U") {
            space = take_name(text)?.strip_prefix("AS")?.parse().ok()?;
        }
        *text = text.trim_start_matches(['r', 'V', 'K']);
        (take_type(text, seen)?.0, space)
    } else {
        let is_enum = take_name(text)?.starts_with("memory_");
        (if is_enum { Ty::INT } else { Ty::new(Kind::Handle, 64) }, 0)
    };
    seen.push(found);
    Some(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn types(symbol: &str) -> Option<Vec<Ty>> {
        parameters(name_of(symbol)?.1)
    }

    #[test]
    fn substitutions_refer_to_earlier_types() {
        let uint4 = Ty { lanes: 4, ..Ty::UINT };
        let to = |ty, space| Ty { space: Some(space), ..ty };
        assert_eq!(types("_Z5clampDv4_jS_S_"), Some(vec![uint4; 3]));
        assert_eq!(types("_Z12get_work_dimv"), Some(vec![]));
        assert_eq!(
            types("_Z4copyPU3AS3Dv4_jPU3AS1KS_m9ocl_event"),
            Some(vec![to(uint4, 3), to(uint4, 1), Ty::SIZE, Ty::new(Kind::Handle, 64)])
        );
        assert_eq!(
            types("_Z3casPU3AS4VU7_AtomicjPU3AS4jj12memory_orderS4_"),
            Some(vec![to(Ty::UINT, 4), to(Ty::UINT, 4), Ty::UINT, Ty::INT, Ty::INT])
        );
    }

    #[test]
    fn nonsense_is_no_signature() {
        for symbol in ["_Z", "_Z9f", "_Z1fS_", "_Z1fDv", "_Z1fDv5_f", "_Z1fP", "_Z1fU", "_Z2é"] {
            assert!(types(symbol).is_none_or(|types| types.is_empty()), "{symbol}");
        }
    }
}
