//! What can go wrong.

use std::fmt;

/// The error of every call in this crate.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A work item panicked. The device and its buffers stay usable.
    #[error("{0}")]
    Fault(Box<Fault>),
    /// The device that was asked for is not there.
    #[error("{0}")]
    NoDevice(String),
    /// The program holds no code for this kernel and device.
    #[error("{0}")]
    NotBuilt(String),
    /// The device, or for a download the host, has no room.
    #[error("cannot allocate {bytes} bytes on {device}")]
    #[non_exhaustive]
    OutOfMemory {
        /// The size that was asked for.
        bytes: u128,
        /// The device's name.
        device: String,
    },
    /// A launch is past one of the device's limits.
    #[error("{0}")]
    Limit(String),
    /// An argument or a setting makes no sense, such as a buffer of another device.
    #[error("{0}")]
    Invalid(String),
    /// The device's driver failed.
    #[error("{0}")]
    Driver(String),
}

/// The same as `Display`, because this is what `main` and `unwrap` show.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A panic, abort or trap in a kernel, from [`Error::Fault`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fault {
    /// The message, as the host would print it.
    pub message: String,
    /// `file:line:column`, unless the code has neither a panic location nor line tables.
    pub location: Option<String>,
    /// The calls on the device that led there, the innermost first. `Display` shows them when
    /// `RUST_BACKTRACE` is set.
    pub chain: Vec<String>,
    /// The kernel's name.
    pub kernel: String,
    /// The work item's position in the grid.
    pub item: [usize; 3],
    /// Its group's.
    pub group: [usize; 3],
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let position = |position: [usize; 3]| match (position, self.item) {
            ([x, ..], [_, 0, 0]) => x.to_string(),
            ([x, y, _], [.., 0]) => format!("({x}, {y})"),
            ([x, y, z], _) => format!("({x}, {y}, {z})"),
        };
        write!(f, "work item {} of group {} panicked", position(self.item), position(self.group))?;
        match &self.location {
            Some(location) => write!(f, " at {location}:\n{}", self.message),
            None => write!(f, " in `{}`:\n{}", self.kernel, self.message),
        }?;
        let is_wanted = std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0");
        if is_wanted && !self.chain.is_empty() {
            write!(f, "\ndevice call chain:")?;
            for (depth, frame) in self.chain.iter().enumerate() {
                write!(f, "\n{depth:4}: {frame}")?;
            }
        }
        Ok(())
    }
}

impl std::error::Error for Fault {}
