//! The versions that go with each release of macOS, as Apple's compiler writes them.

/// A release of macOS that a library can be made for. Later ones load it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Release {
    macos: u16,
    /// The last part of the container's version, after 1.2.
    container: u16,
    air: [u16; 2],
    language: [u16; 2],
}

impl Release {
    /// Every release, the oldest first.
    pub const ALL: &[Release] = &[
        Release { macos: 14, container: 7, air: [2, 6], language: [3, 1] },
        Release { macos: 15, container: 8, air: [2, 7], language: [3, 2] },
        Release { macos: 26, container: 9, air: [2, 8], language: [4, 0] },
    ];

    /// The major version of macOS.
    pub fn macos(self) -> u16 {
        self.macos
    }

    /// The major and minor version of AIR.
    pub fn air(self) -> [u16; 2] {
        self.air
    }

    /// The major and minor version of the shading language.
    pub fn language(self) -> [u16; 2] {
        self.language
    }

    /// The bytes of the header that follow the magic number.
    pub(crate) fn identity(self) -> [u8; 12] {
        const FOR_MACOS: u16 = 0x8000;
        // The low byte is 0, for an executable library.
        const MACOS_OF_64_BITS: u16 = 0x8100;
        let words = [FOR_MACOS | 1, 2, self.container, MACOS_OF_64_BITS, self.macos, 0];
        std::array::from_fn(|at| words[at / 2].to_le_bytes()[at % 2])
    }
}
