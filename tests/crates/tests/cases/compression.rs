use std::io::{Read, Write};

use kernels::{hash, mix};

use crate::{agree, bytes};

#[test]
fn flate2() {
    agree(|i, words| {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
        encoder.write_all(&bytes(i, words)).unwrap();
        let (packed, mut unpacked) = (encoder.finish().unwrap(), Vec::new());
        flate2::read::ZlibDecoder::new(&packed[..]).read_to_end(&mut unpacked).unwrap();
        mix(hash(packed), hash(unpacked))
    });
}

#[test]
fn lz4_flex() {
    agree(|i, words| {
        let packed = lz4_flex::compress_prepend_size(&bytes(i, words));
        mix(hash(lz4_flex::decompress_size_prepended(&packed).unwrap()), hash(packed))
    });
}

#[test]
fn snap() {
    agree(|i, words| {
        let packed = snap::raw::Encoder::new().compress_vec(&bytes(i, words)).unwrap();
        mix(hash(snap::raw::Decoder::new().decompress_vec(&packed).unwrap()), hash(packed))
    });
}
