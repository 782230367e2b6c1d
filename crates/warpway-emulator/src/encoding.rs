//! A program as bytes: fields in order, lengths first, and numbers in groups of seven bits.

use crate::address::Space;
use crate::{Buffer, Constant, Family, Field, Function, Instruction, Op, Program, Variable};

impl Program {
    /// The stored form.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.write(&mut out);
        out
    }

    /// Reads the stored form, unless it is cut short or runs on.
    pub fn from_bytes(mut bytes: &[u8]) -> Option<Program> {
        Program::read(&mut bytes).filter(|_| bytes.is_empty())
    }
}

trait Encode: Sized {
    fn write(&self, out: &mut Vec<u8>);
    fn read(input: &mut &[u8]) -> Option<Self>;
}

impl Encode for u8 {
    fn write(&self, out: &mut Vec<u8>) {
        out.push(*self);
    }

    fn read(input: &mut &[u8]) -> Option<u8> {
        input.split_off_first().copied()
    }
}

impl Encode for u128 {
    fn write(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.push(rest as u8);
    }

    fn read(input: &mut &[u8]) -> Option<u128> {
        let (mut value, mut shift) = (0, 0);
        loop {
            let byte = u8::read(input)?;
            value |= u128::from(byte & 0x7f).checked_shl(shift)?;
            if byte < 0x80 {
                return Some(value);
            }
            shift += 7;
        }
    }
}

impl<T: Encode> Encode for Vec<T> {
    fn write(&self, out: &mut Vec<u8>) {
        (self.len() as u128).write(out);
        for item in self {
            item.write(out);
        }
    }

    fn read(input: &mut &[u8]) -> Option<Vec<T>> {
        let mut items = Vec::new();
        for _ in 0..u32::read(input)? {
            items.push(T::read(input)?);
        }
        Some(items)
    }
}

impl<T: Encode> Encode for (u32, T) {
    fn write(&self, out: &mut Vec<u8>) {
        self.0.write(out);
        self.1.write(out);
    }

    fn read(input: &mut &[u8]) -> Option<(u32, T)> {
        Some((u32::read(input)?, T::read(input)?))
    }
}

/// Spells a type as another.
macro_rules! through {
    ($($ty:ty as $via:ty: $write:expr, $read:expr;)*) => {$(
        impl Encode for $ty {
            fn write(&self, out: &mut Vec<u8>) {
                let write: fn(&$ty) -> $via = $write;
                write(self).write(out);
            }

            fn read(input: &mut &[u8]) -> Option<$ty> {
                <$via>::read(input).and_then($read)
            }
        }
    )*};
}

through! {
    u32 as u128: |it| (*it).into(), |it| it.try_into().ok();
    bool as u8: |it| (*it).into(), |it| Some(it != 0);
    String as Vec<u8>: |it| it.clone().into(), |it| String::from_utf8(it).ok();
    Op as u8: |it| *it as u8, |it| Op::ALL.get(usize::from(it)).copied();
    Space as u8: |it| *it as u8, |it| Space::ALL.get(usize::from(it)).copied();
    Family as u8: |it| *it as u8, |it| Family::ALL.get(usize::from(it)).copied();
}

macro_rules! fields {
    ($($name:ident { $($field:ident),* })*) => {$(
        impl Encode for $name {
            fn write(&self, out: &mut Vec<u8>) {
                $(self.$field.write(out);)*
            }

            fn read(input: &mut &[u8]) -> Option<$name> {
                Some($name { $($field: Encode::read(input)?),* })
            }
        }
    )*};
}

fields! {
    Program { family, lanes, parameters, buffers, functions, variables, shared }
    Buffer { name, index, size, writable, fields }
    Field { name, offset, size }
    Function { name, registers, constants, lists, code }
    Constant { value, relative }
    Variable { name, space, writable, bytes, relocations }
    Instruction { op, bits, space, to, a, b, c }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_read_back_only_whole() {
        let step = Instruction {
            op: Op::Warp,
            bits: 128,
            space: Space::Private,
            to: !0,
            a: 0,
            b: 128,
            c: 7,
        };
        let function = Function {
            name: "größe".into(),
            registers: 300,
            constants: vec![(1, Constant { value: u128::MAX, relative: true })],
            lists: vec![5],
            code: vec![step],
        };
        let program = Program {
            family: Family::Gcn,
            lanes: 64,
            parameters: vec![(0, 8)],
            buffers: vec![Buffer {
                name: "block".into(),
                index: 30,
                size: 16,
                writable: false,
                fields: vec![Field { name: "a".into(), offset: 8, size: 4 }],
            }],
            functions: vec![function],
            variables: Vec::new(),
            shared: vec![4],
        };
        let bytes = program.to_bytes();
        assert_eq!(Program::from_bytes(&bytes), Some(program));
        assert!((0..bytes.len()).all(|end| Program::from_bytes(&bytes[..end]).is_none()));
    }
}
