//! The systems whose programs can hold kernels.

use std::fmt;

use crate::wire::{self, choice};

choice! {
    /// A processor with an operating system.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[derive(Copy)]
    Host {
        /// Linux on x86-64.
        0 => X86Linux,
        /// Linux on AArch64.
        1 => ArmLinux,
        /// Windows on x86-64.
        2 => X86Windows,
    }
}

impl Host {
    /// Every host.
    pub const ALL: [Host; 3] = [Host::X86Linux, Host::ArmLinux, Host::X86Windows];

    /// The one that this program runs on, if it is one.
    pub const OWN: Option<Host> = match () {
        () if cfg!(all(target_arch = "x86_64", target_os = "linux")) => Some(Host::X86Linux),
        () if cfg!(all(target_arch = "aarch64", target_os = "linux")) => Some(Host::ArmLinux),
        () if cfg!(all(target_arch = "x86_64", windows)) => Some(Host::X86Windows),
        () => None,
    };

    /// Its name in rustc's `--target`.
    pub const fn triple(self) -> &'static str {
        match self {
            Host::X86Linux => "x86_64-unknown-linux-gnu",
            Host::ArmLinux => "aarch64-unknown-linux-gnu",
            Host::X86Windows => "x86_64-pc-windows-msvc",
        }
    }

    /// The host that has this name in rustc's `--target`.
    pub fn of(triple: &str) -> Option<Host> {
        Host::ALL.into_iter().find(|host| host.triple() == triple)
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.triple())
    }
}
