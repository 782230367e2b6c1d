//! Reads NumPy's `.npy` files, as flat arrays in C's order.

use super::values::{Kind, Number, Value};

pub(super) fn read(file: &[u8]) -> Result<Value, String> {
    let (header, data) = split(file).ok_or("this is not a .npy file, or it is cut short")?;
    let field = |key: &str| {
        let (_, rest) = header.split_once(key)?;
        Some(rest.split_once(':')?.1.trim_start())
    };
    let malformed = || "its header is malformed".to_owned();
    let description = field("descr").ok_or_else(malformed)?;
    let name = description
        .strip_prefix(['\'', '"'])
        .and_then(|rest| rest.split(['\'', '"']).next())
        .unwrap_or("a record");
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
    let size = shape.iter().try_fold(number.size, |size, &extent| size.checked_mul(extent));
    if size != Some(data.len()) {
        return Err(format!(
            "it has {} bytes of data, which does not fit its shape {shape:?}",
            data.len()
        ));
    }

    let fortran = field("fortran_order").ok_or_else(malformed)?.starts_with("True");
    let mut bytes = Vec::with_capacity(data.len());
    for index in 0..data.len() / number.size {
        // Taking the coordinates from the last one on, and giving it the longest stride, transposes.
        let transpose = |(rest, at): (usize, usize), &extent: &usize| {
            (rest / extent, at * extent + rest % extent)
        };
        let at = if fortran { shape.iter().rev().fold((index, 0), transpose).1 } else { index };
        bytes.extend(&data[at * number.size..][..number.size]);
    }
    if name.starts_with('>') {
        bytes.chunks_mut(number.size).for_each(<[u8]>::reverse);
    }
    Ok(Value::Array(number, bytes))
}

fn split(file: &[u8]) -> Option<(&str, &[u8])> {
    let (length, rest) = match file.strip_prefix(b"\x93NUMPY")? {
        [1, _, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return None,
    };
    let (header, data) = rest.split_at_checked(length as usize)?;
    Some((str::from_utf8(header).ok()?, data))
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
                .contains("a record")
        );
        assert!(read(&file("'<u4'", "False", "(4611686018427387904, 8)", &[])).is_err());
    }
}
