use kernels::{hash, mix};

use crate::{agree, bytes, sentence};

#[test]
fn anyhow() {
    use anyhow::Context;
    agree(|i, words| {
        let parse = |text: &str| -> anyhow::Result<u8> {
            anyhow::ensure!(i % 5 != 0, "item {i} is left out");
            text.parse().with_context(|| format!("cannot read {text}"))
        };
        parse(&(words[i] % 500).to_string()).map_or_else(|it| hash(format!("{it:#}")), u64::from)
    });
}

#[test]
fn byteorder() {
    use byteorder::{BigEndian, ReadBytesExt};
    agree(|i, words| match std::io::Cursor::new(bytes(i % 4, words)).read_u128::<BigEndian>() {
        Ok(number) => (number >> 40) as u64,
        Err(error) => hash(error.to_string()),
    });
}

#[test]
fn csv_core() {
    agree(|i, words| {
        let (line, mut fields, mut ends) =
            (sentence(i, words) + ",\"a,\"\"b\"\n", [0; 128], [0; 12]);
        let (_, _, written, count) =
            csv_core::Reader::new().read_record(line.as_bytes(), &mut fields, &mut ends);
        ends[..count].iter().fold(hash(&fields[..written]), |hash, &end| mix(hash, end as u64))
    });
}

#[test]
fn postcard() {
    agree(|i, words| {
        let mut room = [0; 64];
        let value = (words[i], Some(-(i as i64)), "text", [1.5f32; 2]);
        let packed = postcard::to_slice_cobs(&value, &mut room).unwrap();
        let sum = hash(&packed);
        mix(sum, (postcard::from_bytes_cobs(packed) == Ok(value)).into())
    });
}

#[test]
fn serde_json() {
    agree(|i, words| {
        let text = format!(r#"{{"b": [{}.5e-3, null, {{"c": "\u00e9"}}], "a": {i}}}"#, words[i]);
        match serde_json::from_str::<serde_json::Value>(&text[..text.len() - i % 3 / 2]) {
            Ok(value) => hash(serde_json::to_vec(&value).unwrap()),
            Err(error) => hash(error.to_string()),
        }
    });
}
