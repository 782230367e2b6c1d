//! The stable codes of refusals. `docs/diagnostics.md` explains each.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! codes {
    ($($(#[$doc:meta])* $variant:ident => $name:literal,)*) => {
        /// The kind of a refusal. Its `Display` never changes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[$doc])* $variant,)*
        }

        impl Code {
            /// Every code.
            #[doc(hidden)]
            pub const ALL: &[Code] = &[$(Code::$variant),*];
        }

        impl fmt::Display for Code {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self {
                    $(Code::$variant => $name,)*
                })
            }
        }
    };
}

codes! {
    /// A variable of a host thread.
    ThreadLocal => "thread-local",
    /// A static that the host program may change.
    HostStatic => "host-static",
    /// Captured data, an item or a result that cannot pass between the host and a device.
    HostPointer => "host-pointer",
    /// Files, the network and standard streams.
    Io => "io",
    /// Clocks.
    Clock => "clock",
    /// Threads, sleeping, and waiting on a channel.
    Threads => "threads",
    /// The environment, processes, and the system's random numbers.
    System => "system",
    /// A function or variable that no input defines, or that is declared wrongly.
    Undefined => "undefined",
    /// Inline assembly.
    HostAssembly => "host-assembly",
    /// An instruction of one kind of processor.
    HostIntrinsic => "host-intrinsic",
    /// Catching a panic or an exception.
    CatchUnwind => "catch-unwind",
    /// A type or feature that the target lacks.
    Unsupported => "unsupported",
    /// More shared memory than a group has, or a block of unknown size.
    SharedMemory => "shared-memory",
    /// A barrier that not all items of a group would reach together.
    Barrier => "barrier",
}
