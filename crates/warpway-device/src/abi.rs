//! The memory that a kernel shares with the launcher. Changing it changes the image format.

use core::sync::atomic::AtomicU32;

/// Ends the path of the function within a `#[kernel]` by which that is known.
pub const KERNEL_FUNCTION: &str = "::__warpway_kernel";

/// The names in a target's file that a host looks for.
pub mod symbol {
    use core::ffi::CStr;

    /// In PTX and in AMD's code objects, the variable that holds the words of [`slot`](super::slot).
    pub const STATE: &CStr = c"__warpway_state";
    /// A fault record of the module's own, for a host that gives it none.
    pub const FAULT: &str = "__warpway_fault";
    /// In SPIR-V, the kernel that must run once before the other.
    pub const INITIALIZER: &str = "warpway_initialize";
    /// In SPIR-V, starts the name of a parameter that takes a word of state. Its slot follows.
    pub const STATE_PARAMETER: &str = "warpway.state.";
    /// In the SPIR-V of an image of version 1, a part of the name of each variable that a launch may change.
    pub const STATIC_OF_VERSION_1: &str = "warpway.static.";
}

/// The 64-bit words of state that the launcher gives a kernel.
pub mod slot {
    /// The address of a [`Fault`](super::Fault).
    pub const FAULT: u32 = 0;
    /// The number by which the launcher knows the kernel.
    pub const KERNEL: u32 = 1;
    /// The bytes of stack that recursion may take.
    pub const STACK_SIZE: u32 = 2;
    /// The address of the heap: a [`Heap`](super::Heap), its bitmap, then its memory.
    pub const HEAP: u32 = 3;
    /// The bytes of the heap's memory.
    pub const HEAP_SIZE: u32 = 4;
    /// The address of an [`Output`](super::Output).
    pub const OUTPUT: u32 = 5;
    /// 1 in the launch that runs the constructors instead of the kernel, and otherwise 0.
    pub const CONSTRUCT: u32 = 6;
    /// The address of the first device static. The others follow.
    pub const STATICS: u32 = 8;
}

/// The types by which a loop holds its elements, which the compiler knows by their names. Each has an
/// address, a length, and a word that is not 0 if the address is a device's.
pub mod source {
    /// Where they are declared.
    pub const MODULE: &str = "warpway::borrow::sources";
    /// Those of elements that the loop reads, that it changes, and that it takes.
    pub const NAMES: [&str; 3] = ["Lent", "LentMut", "Given"];
    /// The offset of the length.
    pub const LENGTH: u64 = 8;
    /// The offset of the last word.
    pub const HOME: u64 = 16;
}

/// The rounds that the estimate of a kernel's cost counts for each loop.
pub const ASSUMED_ROUNDS: u64 = 32;
/// The message of a barrier to which only some items have come.
pub const BARRIER_DIVERGED: &str = "only part of the group reached this barrier";
/// The same for an operation of a subgroup.
pub const SUBGROUP_DIVERGED: &str = "only part of the subgroup reached this subgroup operation";

/// The most items of a group, on every device.
pub const GROUP_LIMIT: u64 = 1024;
/// The most bytes of shared memory, on every device.
pub const SHARED_LIMIT: u64 = 48 << 10;

/// Ends each piece of a fault's text. UTF-8 never holds it.
pub const END_OF_PIECE: u8 = 0xff;

/// What the first item to fault leaves behind.
#[repr(C)]
pub struct Fault {
    /// 0 until an item takes the record, and [`Fault::FORMATTING`] while that formats a message.
    pub claimed: AtomicU32,
    /// An index into the build's sites.
    pub site: u32,
    /// The kernel's [`slot::KERNEL`].
    pub kernel: u32,
    /// The bytes of `text` that are used.
    pub length: u32,
    /// The item's position in the grid.
    pub item: [u64; 3],
    /// Its group's.
    pub group: [u64; 3],
    /// The site's operands.
    pub words: [u64; Fault::WORDS],
    /// Pieces of text. One that fills the record has been cut.
    pub text: [u8; Fault::TEXT],
}

impl Fault {
    /// Stays in `claimed` if the formatting itself faults, and so leaves the text incomplete.
    pub const FORMATTING: u32 = 2;
    /// Room for operands.
    pub const WORDS: usize = 128;
    /// Room for text.
    pub const TEXT: usize = 16 << 10;
}

/// The start of the heap. It and the bitmap after it are zero at each launch.
#[repr(C)]
pub struct Heap {
    /// For small blocks and for large ones, how far past its home each worker last found room.
    pub hints: [[AtomicU32; Heap::HINTS]; 2],
}

impl Heap {
    /// Workers share this many hints.
    pub const HINTS: usize = 4096;
    /// The bytes that one bit of the bitmap stands for.
    pub const GRANULE: usize = 16;
    /// The bytes that one word of the bitmap stands for. A heap's size is a multiple.
    pub const SPAN: usize = 32 * Heap::GRANULE;

    /// The bytes before the memory of a heap of `size` bytes.
    pub const fn header_size(size: usize) -> usize {
        (size_of::<Heap>() + size / Heap::SPAN * 4 + Heap::SPAN - 1) & !(Heap::SPAN - 1)
    }
}

/// The start of what kernels have printed. Records follow, each a [`Printed`] and its bytes,
/// padded to a multiple of 8.
#[repr(C)]
pub struct Output {
    /// The bytes that were asked for. Once it passes `capacity`, nothing more is written.
    pub reserved: AtomicU32,
    /// The bytes of the records that were written.
    pub written: AtomicU32,
    /// The line ends that found no room.
    pub dropped: AtomicU32,
    /// Room for records.
    pub capacity: u32,
}

/// The start of a record of output.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Printed {
    /// The item that printed, counted through the whole grid.
    pub item: u64,
    /// One of the constants below.
    pub kind: u32,
    /// The bytes that follow.
    pub length: u32,
}

impl Printed {
    /// Text for standard output.
    pub const STDOUT: u32 = 0;
    /// Text for standard error.
    pub const STDERR: u32 = 1;
    /// A `printf`: its format and a NUL, then for each argument 8 bytes, or for `%s` the text and
    /// a NUL. With [`Printed::STDERR`] added, it is for standard error.
    pub const PRINTF: u32 = 2;
}

/// Whether `byte` can stand between a `%` and its conversion.
pub const fn is_printf_modifier(byte: u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'-' | b'+' | b' ' | b'#' | b'.' | b'*' | b'\'')
        || matches!(byte, b'h' | b'l' | b'j' | b'z' | b't')
}

/// Whether the launcher prints `format` as the host's C library would. It does not for `%n`, `%m`,
/// a position like `%1$d`, wide characters, `long double`, or what C leaves undefined.
pub fn is_printf_format(format: &[u8]) -> bool {
    let mut bytes = format.iter().copied().peekable();
    while bytes.any(|byte| byte == b'%') {
        let mut take = |choices: &[u8]| bytes.next_if(|byte| choices.iter().any(|it| it == byte));
        if take(b"%").is_some() {
            continue;
        }
        while take(b"-+ #0'").is_some() {}
        // A width, then a precision.
        for is_precision in [false, true] {
            if (!is_precision || take(b".").is_some()) && take(b"*").is_none() {
                while take(b"0123456789").is_some() {}
            }
        }
        let letters: &[u8] = match take(b"hljzt") {
            Some(length @ (b'h' | b'l')) if take(&[length]).is_some() => b"diouxX",
            None | Some(b'h') => b"diouxXaAeEfFgGcsp",
            Some(b'l') => b"diouxXaAeEfFgG",
            Some(_) => b"diouxX",
        };
        if take(letters).is_none() {
            return false;
        }
    }
    true
}

/// What the CPU device tells a kernel's entry function.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CpuLaunch {
    /// The address of the words of [`slot`].
    pub state: u64,
    /// See [`warpway_worker`](crate::builtins::warpway_worker).
    pub worker: u64,
    /// The items of the grid. The last group of a row may be cut short.
    pub items: [u64; 3],
    /// The items of a group.
    pub group_size: [u64; 3],
    /// The groups of the grid.
    pub group_count: [u64; 3],
}

#[cfg(test)]
mod tests {
    use super::is_printf_format;

    #[test]
    fn only_what_the_launcher_prints_as_the_c_library_does_is_a_format() {
        for format in ["", "100%% n$", "%-+ #0'12.34lld", "%*.*f%.s", "%hhx%zu%lg%hf%5c%p"] {
            assert!(is_printf_format(format.as_bytes()), "{format}");
        }
        let others = "%n %hhn %m %1$d %*2$d %ls %lc %zs %S %Lf %llf %b %Id %v2d % %5 %5% %5-d \
                      %.1.2f %l5d %*5d %**d %hld %llld";
        for format in others.split(' ') {
            assert!(!is_printf_format(format.as_bytes()), "{format}");
        }
    }
}
