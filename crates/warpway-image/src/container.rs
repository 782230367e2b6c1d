//! The envelope of an image: magic number, version, length and checksum.

use std::fmt;

use crate::plan::Plan;
use crate::wire::Wire;
use crate::{Image, Key, zeros};

const MAGIC: [u8; 8] = *b"WARPWAY\0";
const HEADER: usize = 28;

/// The version of the format that this crate writes.
pub const VERSION: u32 = 3;

/// Why bytes are not an image.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// They are something else.
    NotAnImage,
    /// They are in a format of this later version.
    TooNew(u32),
    /// They were cut short or changed.
    Damaged,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::NotAnImage => f.write_str("not a Warpway kernel image"),
            Error::TooNew(version) => write!(
                f,
                "the kernel image has format {version}, but this Warpway reads up to {VERSION}"
            ),
            Error::Damaged => f.write_str("the kernel image is damaged"),
        }
    }
}

impl std::error::Error for Error {}

/// 64-bit FNV-1a.
pub(crate) fn hash(bytes: impl IntoIterator<Item = u8>) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, step)
}

/// Takes one image off the front of `input`, and returns its version, checksum and body. From version 2
/// on, the body is packed.
fn open<'a>(input: &mut &'a [u8]) -> Result<(u32, u64, &'a [u8]), Error> {
    if Wire::read(input) != Some(MAGIC) {
        return Err(Error::NotAnImage);
    }
    let version = match u32::read(input) {
        Some(version @ 1..=VERSION) => version,
        Some(version) if version > VERSION => return Err(Error::TooNew(version)),
        _ => return Err(Error::Damaged),
    };
    let (length, checksum) = u64::read(input).zip(u64::read(input)).ok_or(Error::Damaged)?;
    let length = usize::try_from(length).map_err(|_| Error::Damaged)?;
    Ok((version, checksum, input.split_off(..length).ok_or(Error::Damaged)?))
}

/// Finds the images that lie one after the other in `bytes`, with any zeros between them, and
/// returns each one that has a key, without decoding the rest of it.
pub fn index(mut bytes: &[u8]) -> Result<Vec<(Key, &[u8])>, Error> {
    let mut found = Vec::new();
    while let Some(start) = bytes.iter().position(|&byte| byte != 0) {
        let image = &bytes[start..];
        bytes = image;
        let (version, _, mut body) = open(&mut bytes)?;
        let whole = &image[..HEADER + body.len()];
        if version > 1 {
            // The key lies in the first part, after its count.
            u64::read(&mut body).ok_or(Error::Damaged)?;
        }
        found.extend(Option::<Key>::read(&mut body).ok_or(Error::Damaged)?.map(|key| (key, whole)));
    }
    Ok(found)
}

impl Image {
    /// The image as it is stored.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut body = Vec::new();
        self.write(&mut body);
        let body = zeros::pack(&body);
        let mut out = MAGIC.to_vec();
        VERSION.write(&mut out);
        (body.len() as u64).write(&mut out);
        hash(body.iter().copied()).write(&mut out);
        out.extend(body);
        out
    }

    /// Reads a stored image.
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Image, Error> {
        let (version, checksum, body) = open(&mut bytes)?;
        if !bytes.is_empty() || hash(body.iter().copied()) != checksum {
            return Err(Error::Damaged);
        }
        let unpacked = if version > 1 { zeros::unpack(body) } else { Some(body.to_vec()) };
        let mut unpacked = unpacked.ok_or(Error::Damaged)?;
        if version < 3 {
            // Those ended before the plan.
            None::<Plan>.write(&mut unpacked);
        }
        let mut body = &unpacked[..];
        Image::read(&mut body).filter(|_| body.is_empty()).ok_or(Error::Damaged)
    }
}
