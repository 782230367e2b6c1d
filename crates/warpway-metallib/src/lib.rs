//! Reads and writes Apple's metallib container: a list of functions, each with a whole module of
//! AIR, which is LLVM bitcode.
//!
//! **Internal to Warpway:** this interface may change in any release.
//!
//! This crate never looks inside a module. What it has no use for, such as reflection and embedded
//! sources, it keeps as it is, so a library that Apple's tools made is written back byte for byte.
#![forbid(unsafe_code)]

mod read;
mod release;
mod tags;
mod write;

use sha2::{Digest, Sha256};

pub use release::Release;
use tags::Tag;

const MAGIC: &[u8; 4] = b"MTLB";
/// The bytes before the list of functions.
const HEADER: usize = 88;
/// The `TYPE` of a compute kernel.
const KERNEL: u8 = 2;

/// A `.metallib` file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Library {
    /// The versions of the container and of the system, and the kinds of file and of platform.
    identity: [u8; 12],
    functions: Vec<Function>,
    /// The tags between the list of functions and their metadata, if the file has that part. In
    /// place of a section's offset and size, a tag holds the section.
    extension: Option<Vec<Tag>>,
}

/// A function of a [`Library`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    name: String,
    /// Its entry in the list. The values that follow from the other fields are left empty.
    entry: Vec<Tag>,
    public_metadata: Vec<Tag>,
    private_metadata: Vec<Tag>,
    module: Vec<u8>,
}

/// Why bytes are not a library.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// They are something else.
    #[error("not a Metal library")]
    NotALibrary,
    /// This part is cut short, or makes no sense.
    #[error("the Metal library is damaged in {0}")]
    Damaged(&'static str),
    /// The module of this function is not the one that was hashed.
    #[error("the Metal library is damaged: the module of `{0}` does not match its hash")]
    WrongHash(String),
}

/// Whether `bytes` start as a library does. A `.air` file does not: it is one module, which LLVM
/// reads as it stands.
pub fn is_library(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

impl Library {
    /// A library for `release` with one compute kernel, whose module is `bitcode` in Apple's wrapper.
    ///
    /// # Panics
    ///
    /// If the name takes 64 KiB, or the bitcode 4 GiB.
    pub fn of_kernel(release: Release, name: &str, bitcode: &[u8]) -> Library {
        assert!(name.len() < u16::MAX.into(), "the name fits in a tag");
        let module = wrap(bitcode);
        let versions = [release.air(), release.language()].concat();
        let entry = vec![
            Tag::new(b"NAME", [name.as_bytes(), &[0]].concat()),
            Tag::new(b"TYPE", [KERNEL]),
            Tag::new(b"HASH", []),
            Tag::new(b"OFFT", []),
            Tag::new(b"VERS", versions.into_iter().flat_map(u16::to_le_bytes).collect::<Vec<_>>()),
            Tag::new(b"MDSZ", []),
        ];
        // Made from the content, so that equal input gives equal output.
        let extension = Some(vec![Tag::new(b"UUID", &Sha256::digest(&module)[..16])]);
        let (public_metadata, private_metadata) = Default::default();
        let function =
            Function { name: name.into(), entry, public_metadata, private_metadata, module };
        Library { identity: release.identity(), functions: vec![function], extension }
    }

    /// The functions, in the file's order.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }
}

impl Function {
    /// What a host looks it up by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is a compute kernel.
    pub fn is_kernel(&self) -> bool {
        tags::find(&self.entry, b"TYPE") == Some(&[KERNEL])
    }

    /// Its module, as a `.air` file holds it.
    pub fn module(&self) -> &[u8] {
        &self.module
    }
}

/// LLVM's wrapper for bitcode, and padding to 16 bytes.
fn wrap(bitcode: &[u8]) -> Vec<u8> {
    const ANY_PROCESSOR: u32 = u32::MAX;
    let size = u32::try_from(bitcode.len()).expect("the bitcode fits in a wrapper");
    let mut module = [0x0b17_c0de, 0, 20, size, ANY_PROCESSOR].map(u32::to_le_bytes).concat();
    module.extend(bitcode);
    module.resize(module.len().next_multiple_of(16), 0);
    module
}
