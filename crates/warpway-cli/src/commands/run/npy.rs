//! Reads NumPy's `.npy` files, as flat arrays in C's order.

use std::io::{self, Read};
use std::path::Path;

use super::values::{Kind, Number, Value};
use crate::commands::input;
use crate::failure::{Failure, Result};

/// The most bytes of data, which is held twice on its way to the device.
const LARGEST_ARRAY: usize = 4 << 30;
/// Only records, which are not read, have longer headers.
const LONGEST_HEADER: u32 = 1 << 20;

struct Header {
    number: Number,
    shape: Vec<usize>,
    is_big_endian: bool,
    is_fortran: bool,
}

pub(super) fn read(path: &Path) -> Result<Value> {
    let (file, _) = input::open(path)?;
    decode(file).map_err(|error| match error.kind() {
        io::ErrorKind::Other => Failure::refused(format!("{}: {error}", input::name(path))),
        _ => input::unreadable(path, error),
    })
}

fn decode(mut file: impl Read) -> io::Result<Value> {
    let header = parse_header(&read_header(&mut file)?).map_err(io::Error::other)?;
    let Header { number, shape, .. } = &header;
    let size = shape.iter().try_fold(number.size, |size, &extent| size.checked_mul(extent));
    let size = size.filter(|&size| size <= LARGEST_ARRAY).ok_or_else(|| {
        let limit = LARGEST_ARRAY >> 30;
        io::Error::other(format!(
            "its shape {shape:?} is past the limit of {limit} GiB for an array"
        ))
    })?;
    let mut data = take(&mut file, size as u64 + 1)?;
    if data.len() != size {
        let how = if data.len() < size { "is cut short of" } else { "goes on after" };
        return Err(io::Error::other(format!("it {how} the {size} bytes of its shape {shape:?}")));
    }
    if header.is_fortran {
        // Taking the coordinates from the last one on, and giving it the longest stride, transposes.
        let step = |(rest, at): (usize, usize), &extent: &usize| {
            (rest / extent, at * extent + rest % extent)
        };
        let places =
            (0..size / number.size).map(|index| shape.iter().rev().fold((index, 0), step).1);
        data = places.flat_map(|at| &data[at * number.size..][..number.size]).copied().collect();
    }
    if header.is_big_endian {
        data.chunks_mut(number.size).for_each(<[u8]>::reverse);
    }
    Ok(Value::Array(*number, data))
}

/// The next `count` bytes, or all that are left.
fn take(file: &mut impl Read, count: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(count).read_to_end(&mut bytes).map(|_| bytes)
}

fn read_header(file: &mut impl Read) -> io::Result<String> {
    let start = take(file, 8)?;
    let width = match start.strip_prefix(b"\x93NUMPY") {
        Some([1, _]) => 2,
        Some([2 | 3, _]) => 4,
        Some([major, minor]) => {
            let why = format!("it has format version {major}.{minor}, but only 1 to 3 are read");
            return Err(io::Error::other(why));
        }
        _ => {
            let why = input::unpacking(&start).unwrap_or("this is no .npy file".into());
            return Err(io::Error::other(why + " (`numpy.save` writes one array as .npy)"));
        }
    };
    let bytes = take(file, width)?;
    let length = bytes.iter().rev().fold(0, |length, &byte| length << 8 | u32::from(byte));
    let header = take(file, length.min(LONGEST_HEADER).into())?;
    if bytes.len() as u64 != width || header.len() != length as usize {
        return Err(io::Error::other("its header is cut short, or too long"));
    }
    Ok(String::from_utf8_lossy(&header).into())
}

fn parse_header(header: &str) -> std::result::Result<Header, String> {
    let field = |key: &str| {
        let (_, rest) = header.split_once(key)?;
        Some(rest.split_once(':')?.1.trim_start())
    };
    let malformed = || "its header is malformed".to_owned();
    let description = field("descr").ok_or_else(malformed)?;
    let name = description
        .strip_prefix(['\'', '"'])
        .and_then(|rest| rest.split(['\'', '"']).next())
        .ok_or("its elements are records; save each field as an array")?;
    let number = number(name).ok_or_else(|| {
        format!("its elements are `{name}`; use integers, booleans, float32 or float64")
    })?;
    let shape = field("shape")
        .and_then(|it| it.strip_prefix('(')?.split_once(')'))
        .ok_or_else(malformed)?
        .0;
    let shape = shape
        .split(',')
        .map(str::trim)
        .filter(|it| !it.is_empty())
        .map(|it| it.trim_end_matches('L').parse().ok());
    let shape: Vec<usize> = shape.collect::<Option<_>>().ok_or_else(malformed)?;
    let is_fortran = field("fortran_order").ok_or_else(malformed)?.starts_with("True");
    Ok(Header { number, shape, is_big_endian: name.starts_with('>'), is_fortran })
}

fn number(name: &str) -> Option<Number> {
    let (kind, size) = match name.trim_start_matches(['<', '>', '|', '=']).split_at_checked(1)? {
        ("b", size @ "1") | ("u", size @ ("1" | "2" | "4" | "8")) => (Kind::Unsigned, size),
        ("i", size @ ("1" | "2" | "4" | "8")) => (Kind::Signed, size),
        ("f", size @ ("4" | "8")) => (Kind::Float, size),
        _ => return None,
    };
    Some(Number { kind, size: size.parse().ok()? })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(description: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
        let header =
            format!("{{'descr': {description}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
        [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
            .concat()
    }

    fn read(file: &[u8]) -> std::result::Result<Value, String> {
        decode(file).map_err(|error| error.to_string())
    }

    fn bytes(file: &[u8]) -> Vec<u8> {
        let Ok(Value::Array(_, bytes)) = read(file) else { panic!("{:?}", read(file)) };
        bytes
    }

    #[test]
    fn arrays_come_out_little_endian_and_in_c_order() {
        assert_eq!(bytes(&file("'>i2'", "False", "(2,)", &[0, 1, 0, 2])), [1, 0, 2, 0]);
        assert_eq!(
            bytes(&file("'|u1'", "True", "(2, 3)", &[1, 4, 2, 5, 3, 6])),
            [1, 2, 3, 4, 5, 6]
        );
        assert_eq!(bytes(&file("'|b1'", "False", "()", &[1])), [1]);
        assert_eq!(bytes(&file("'<f4'", "True", "(0, 3)", &[])), [0u8; 0]);
    }

    #[test]
    fn damaged_and_unsupported_files_are_refused() {
        let whole = file("'<u4'", "False", "(2,)", &[0; 8]);
        assert!((0..whole.len()).all(|length| read(&whole[..length]).is_err()));
        assert!(read(&file("'<c8'", "False", "(1,)", &[0; 8])).unwrap_err().contains("<c8"));
        assert!(
            read(&file("[('a', '<u4')]", "False", "(1,)", &[0; 4]))
                .unwrap_err()
                .contains("records")
        );
        for shape in ["(4611686018427387904, 8)", "(1073741825,)"] {
            assert!(read(&file("'<u4'", "False", shape, &[])).unwrap_err().contains("4 GiB"));
        }
        assert!(read(&whole.repeat(2)).unwrap_err().contains("goes on after the 8 bytes"));
        assert!(read(b"\x93NUMPY\x04\x00").unwrap_err().contains("version 4.0"));
    }
}
