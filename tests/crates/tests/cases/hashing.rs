use kernels::{hash, mix};

use crate::{agree, bytes};

#[test]
fn aes() {
    use aes::cipher::{BlockEncrypt, KeyInit};
    agree(|i, words| {
        let mut block = [words[i] as u8; 16].into();
        aes::Aes128::new(&[i as u8; 16].into()).encrypt_block(&mut block);
        hash(block)
    });
}

#[test]
fn ahash() {
    agree(|i, words| ahash::RandomState::with_seeds(1, 2, 3, 4).hash_one(&words[..i]));
}

#[test]
fn blake2() {
    use blake2::Digest;
    agree(|i, words| hash(blake2::Blake2s256::digest(bytes(i, words))));
}

#[test]
fn crc32fast() {
    agree(|i, words| crc32fast::hash(&bytes(i, words)).into());
}

#[test]
fn hmac_sha1() {
    use hmac::Mac;
    agree(|i, words| {
        let mac = hmac::Hmac::<sha1::Sha1>::new_from_slice(b"key").unwrap();
        let tag = mac.clone().chain_update(bytes(i, words)).finalize().into_bytes();
        mix(hash(tag), mac.verify(&tag).is_ok().into())
    });
}

#[test]
fn indexmap() {
    agree(|i, words| {
        let mut counts = indexmap::IndexMap::new();
        words[..i].iter().for_each(|word| *counts.entry(word % 11).or_insert(0) += 1);
        counts.swap_remove(&3);
        counts.iter().fold(0, |hash, (&key, &count)| mix(mix(hash, key.into()), count))
    });
}

#[test]
fn sha3() {
    use sha3::Digest;
    agree(|i, words| hash(sha3::Sha3_256::digest(bytes(i, words))));
}

#[test]
fn simd_adler32() {
    agree(|i, words| simd_adler32::adler32(&bytes(i, words).as_slice()).into());
}

#[test]
fn xxhash() {
    agree(|i, words| xxhash_rust::xxh3::xxh3_64(&bytes(i, words)));
}
