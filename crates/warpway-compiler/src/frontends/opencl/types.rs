//! The types of OpenCL C's builtins, from their mangled names. The IR's own types say neither whether
//! an integer is signed nor what a pointer points to.

use std::fmt;

use warpway_typed::mangle::CType;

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
        Ty::of(&CType::from_source_name(name)?).filter(|ty| ty.lanes == 1)
    }

    pub(super) fn of(ty: &CType) -> Option<Ty> {
        Some(match ty {
            CType::Void => Ty::VOID,
            CType::Bool => Ty::BOOL,
            CType::Int { bits, signed } => {
                Ty::new(if *signed { Kind::Signed } else { Kind::Unsigned }, *bits)
            }
            CType::Float(bits) => Ty::new(Kind::Float, *bits),
            CType::Vector(lane, lanes @ (2 | 3 | 4 | 8 | 16)) => {
                Ty { lanes: *lanes, ..Ty::of(lane)? }
            }
            CType::Vector(..) => return None,
            CType::Pointer(pointee) => match **pointee {
                CType::Qualified { space, .. } => Ty { space: Some(space), ..Ty::of(pointee)? },
                _ => Ty::of(pointee)?.pointer(),
            },
            CType::Qualified { inner, .. } | CType::Atomic(inner) => Ty::of(inner)?,
            CType::Named(name) if name.starts_with("memory_") => Ty::INT,
            CType::Named(_) => Ty::new(Kind::Handle, 64),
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

#[test]
fn substitutions_refer_to_earlier_types() {
    let (_, types) =
        warpway_typed::mangle::demangle("_Z4copyPU3AS3Dv4_jPU3AS1KS_12memory_orderS4_9ocl_event")
            .unwrap();
    let [shared, global] = [3, 1].map(|space| Ty { lanes: 4, space: Some(space), ..Ty::UINT });
    let expected = [shared, global, Ty::INT, Ty::INT, Ty::new(Kind::Handle, 64)];
    assert_eq!(Vec::from_iter(types.iter().flat_map(Ty::of)), expected);
}
