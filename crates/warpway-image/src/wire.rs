//! How values are spelt as bytes: little-endian, fields in order, lengths first.

pub(crate) trait Wire: Sized {
    fn write(&self, out: &mut Vec<u8>);
    fn read(input: &mut &[u8]) -> Option<Self>;

    fn write_all(items: &[Self], out: &mut Vec<u8>) {
        items.iter().for_each(|item| item.write(out));
    }

    fn read_all(count: usize, input: &mut &[u8]) -> Option<Vec<Self>> {
        (0..count).map(|_| Self::read(input)).collect()
    }
}

impl<const N: usize> Wire for [u8; N] {
    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self);
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        input.split_off(..N)?.try_into().ok()
    }
}

impl Wire for u8 {
    fn write(&self, out: &mut Vec<u8>) {
        out.push(*self);
    }

    fn read(input: &mut &[u8]) -> Option<u8> {
        input.split_off_first().copied()
    }

    fn write_all(items: &[u8], out: &mut Vec<u8>) {
        out.extend(items);
    }

    fn read_all(count: usize, input: &mut &[u8]) -> Option<Vec<u8>> {
        input.split_off(..count).map(<[u8]>::to_vec)
    }
}

macro_rules! integer {
    ($($ty:ty),*) => {$(
        impl Wire for $ty {
            fn write(&self, out: &mut Vec<u8>) {
                self.to_le_bytes().write(out);
            }

            fn read(input: &mut &[u8]) -> Option<$ty> {
                Wire::read(input).map(<$ty>::from_le_bytes)
            }
        }
    )*};
}
integer!(u32, u64);

impl Wire for bool {
    fn write(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }

    fn read(input: &mut &[u8]) -> Option<bool> {
        u8::read(input).filter(|&byte| byte < 2).map(|byte| byte == 1)
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn write(&self, out: &mut Vec<u8>) {
        (self.len() as u64).write(out);
        T::write_all(self, out);
    }

    fn read(input: &mut &[u8]) -> Option<Vec<T>> {
        T::read_all(u64::read(input)?.try_into().ok()?, input)
    }
}

impl Wire for String {
    fn write(&self, out: &mut Vec<u8>) {
        (self.len() as u64).write(out);
        out.extend(self.as_bytes());
    }

    fn read(input: &mut &[u8]) -> Option<String> {
        String::from_utf8(Vec::read(input)?).ok()
    }
}

impl<T: Wire> Wire for Option<T> {
    fn write(&self, out: &mut Vec<u8>) {
        self.is_some().write(out);
        self.iter().for_each(|value| value.write(out));
    }

    fn read(input: &mut &[u8]) -> Option<Option<T>> {
        if bool::read(input)? { T::read(input).map(Some) } else { Some(None) }
    }
}

/// Declares structs that are spelt as their fields.
macro_rules! record {
    ($($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $field:ident: $ty:ty,)* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct $name {
            $($(#[$doc])* pub $field: $ty,)*
        }

        impl wire::Wire for $name {
            fn write(&self, out: &mut Vec<u8>) {
                $(wire::Wire::write(&self.$field, out);)*
            }

            fn read(input: &mut &[u8]) -> Option<$name> {
                Some($name { $($field: wire::Wire::read(input)?,)* })
            }
        }
    )*};
}
pub(crate) use record;

/// Declares enums that are spelt as a byte, then the variant's fields. The function after `or` reads
/// the tags that are no longer written.
macro_rules! choice {
    ($($(#[$meta:meta])* $name:ident $(or $retired:path)? {
        $($(#[$doc:meta])* $tag:literal => $variant:ident $(($($field:ident: $ty:ty),*))?,)*
    })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$doc])* $variant $(($($ty),*))?,)*
        }

        impl wire::Wire for $name {
            fn write(&self, out: &mut Vec<u8>) {
                match self {$(
                    $name::$variant $(($($field),*))? => {
                        out.push($tag);
                        $($(wire::Wire::write($field, out);)*)?
                    }
                )*}
            }

            fn read(input: &mut &[u8]) -> Option<$name> {
                match <u8 as wire::Wire>::read(input)? {
                    $($tag => Some($name::$variant $(($(<$ty as wire::Wire>::read(input)?),*))?),)*
                    _tag => None $(.or_else(|| $retired(_tag, input)))?,
                }
            }
        }
    )*};
}
pub(crate) use choice;
