//! Reads parameter types from an Itanium-mangled name, as clang makes them for OpenCL C's builtins
//! and overloaded functions. Nested names and templates are not read.

use warpway_llvm::{Module, Type};

use super::opencl::space_of;

/// How deeply a type may nest.
const DEPTH: usize = 16;

/// A type, as far as a name tells.
#[derive(Clone)]
pub(super) enum Mangled<'m> {
    Number(Type<'m>),
    /// A named struct whose fields are unknown.
    Opaque(String),
    /// A pointer into an address space.
    Pointer(u32, Box<Mangled<'m>>),
    /// A type of the user's.
    Unknown,
}

/// The parameters of the function called `name`.
pub(super) fn parameters<'m>(module: &'m Module, name: &str) -> Option<Vec<Mangled<'m>>> {
    let mut parser = Parser { module, rest: name.strip_prefix("_Z")?, seen: Vec::new() };
    parser.skip("L");
    parser.name()?;
    let mut parameters = Vec::new();
    while !matches!(parser.rest, "" | "z") && !parser.rest.starts_with('.') {
        parameters.push(parser.ty(0)?.1);
    }
    Some(parameters)
}

/// A type, with the address space that it is qualified by.
type Qualified<'m> = (u32, Mangled<'m>);

struct Parser<'a, 'm> {
    module: &'m Module,
    rest: &'a str,
    /// What `S_`, `S0_` and so on stand for.
    seen: Vec<Qualified<'m>>,
}

impl<'a, 'm> Parser<'a, 'm> {
    fn skip(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn number(&mut self) -> Option<usize> {
        let rest = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = &self.rest[..self.rest.len() - rest.len()];
        self.rest = rest;
        digits.parse().ok()
    }

    fn name(&mut self) -> Option<&'a str> {
        let length = self.number()?;
        let (name, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(name)
    }

    fn builtin(&mut self) -> Option<Mangled<'m>> {
        let module = self.module;
        if self.skip("Dh") || self.skip("DF16_") {
            return Some(Mangled::Number(module.half()));
        }
        let ty = match self.rest.bytes().next()? {
            b'v' | b'b' | b'c' | b'a' | b'h' => Mangled::Number(module.int(8)),
            b's' | b't' => Mangled::Number(module.int(16)),
            b'i' | b'j' => Mangled::Number(module.int(32)),
            b'l' | b'm' | b'x' | b'y' => Mangled::Number(module.int(64)),
            b'f' => Mangled::Number(module.float()),
            b'd' => Mangled::Number(module.double()),
            _ => return None,
        };
        self.rest = &self.rest[1..];
        Some(ty)
    }

    fn ty(&mut self, depth: usize) -> Option<Qualified<'m>> {
        if depth > DEPTH || self.seen.len() > DEPTH * DEPTH {
            return None;
        }
        if let Some(builtin) = self.builtin() {
            return Some((0, builtin));
        }
        if self.skip("S") {
            let (digits, rest) = self.rest.split_once('_')?;
            self.rest = rest;
            let index = match digits {
                "" => 0,
                _ => usize::from(u16::from_str_radix(digits, 36).ok()?) + 1,
            };
            return self.seen.get(index).cloned();
        }
        let ty = if self.skip("P") || self.skip("R") || self.skip("O") {
            let (space, pointee) = self.ty(depth + 1)?;
            (0, Mangled::Pointer(space, Box::new(pointee)))
        } else if self.skip("Dv") {
            let lanes = self.number().filter(|lanes| (1..=1024).contains(lanes))?;
            self.skip("_").then_some(())?;
            let Mangled::Number(element) = self.builtin()? else { return None };
            (0, Mangled::Number(element.vector(lanes as u32)))
        } else if self.skip("U7_Atomic") {
            self.ty(depth + 1)?
        } else if self.rest.starts_with(['U', 'K', 'V', 'r']) {
            let space = self.qualifiers()?;
            (space, self.ty(depth + 1)?.1)
        } else {
            (0, named(self.name()?))
        };
        self.seen.push(ty.clone());
        Some(ty)
    }

    /// Reads qualifiers, and gives the address space among them.
    fn qualifiers(&mut self) -> Option<u32> {
        let mut space = 0;
        if self.skip("U") {
            space = self.name()?.strip_prefix("AS")?.parse().ok().filter(|&it| it < 1 << 24)?;
        }
        for qualifier in ["r", "V", "K"] {
            self.skip(qualifier);
        }
        Some(space)
    }
}

fn named<'m>(name: &str) -> Mangled<'m> {
    if let Some(spirv) = name.strip_prefix("__spirv_") {
        return Mangled::Opaque(format!("spirv.{}", spirv.replacen("__", "._", 1)));
    }
    let name = match name.strip_prefix("ocl_") {
        // The name of a pipe does not say which end it is.
        None | Some("pipe") => return Mangled::Unknown,
        Some("clkevent") => "clk_event",
        Some("reserveid") => "reserve_id",
        Some(name) => name,
    };
    Mangled::Pointer(space_of(name), Box::new(Mangled::Opaque(format!("opencl.{name}_t"))))
}
