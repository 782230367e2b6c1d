//! The compiled form of a kernel, which the compiler writes and the launcher reads.
//!
//! **Internal to Warpway:** but for what `warpway::raw` shows of it, this interface may change in
//! any release. Stored images stay readable.
//!
//! This crate knows neither LLVM nor any driver. `docs/image-format.md` describes the bytes.
#![forbid(unsafe_code)]

pub mod amd;
mod container;
mod explain;
mod host;
pub mod plan;
mod premise;
mod retired;
pub mod spirv;
mod wire;
mod zeros;

pub use container::{Error, VERSION, index};
pub use host::Host;
pub use premise::{Claim, Facts, Operation, Premise, Ranges, Step};
use wire::{choice, record};

/// The section of a program that holds its images, one after the other.
pub const SECTION: &str = "warpway_images";

record! {
    /// One kernel, compiled for any number of targets.
    Image {
        /// What a Rust program looks the kernel up by.
        #[doc(hidden)]
        key: Option<Key>,
        /// The kernel's name, for people.
        name: String,
        /// What a launch must pass.
        #[doc(hidden)]
        parameters: Vec<Parameter>,
        /// The device statics and large tables that it and its reporter use, in the order of their state slots.
        #[doc(hidden)]
        statics: Vec<Static>,
        /// The code for each target.
        #[doc(hidden)]
        builds: Vec<Build>,
        /// A CPU kernel of one item that takes a fault record and repeats its panic, this time
        /// with formatting.
        #[doc(hidden)]
        reporter: Option<Build>,
        /// Faster code for some of the builds.
        #[doc(hidden)]
        shortcuts: Vec<Shortcut>,
        /// What a closure borrows from the host. Only a loop, or a closure that borrows, has one.
        #[doc(hidden)]
        plan: Option<plan::Plan>,
    }

    /// What stands in for a build in the launches of which a premise holds.
    Shortcut {
        /// The place of that build in the image.
        of: u32,
        /// What the launcher must check.
        premise: Premise,
        /// The code, which takes the premise for granted.
        build: Build,
    }

    /// The identity of a closure or generic instance in a Rust program.
    Key {
        /// The bytes of a `TypeId`.
        id: [u8; 16],
        /// A hash of the name and signature, against two builds that number closures differently.
        fingerprint: u64,
    }

    /// State that lives on a device, between launches and across kernels.
    Static {
        /// The bytes of a `TypeId` that belongs to its declaration, or for a table a hash.
        id: [u8; 16],
        /// Its alignment.
        align: u64,
        /// Its first value.
        initial: Vec<u8>,
    }

    /// A kernel's code for one target.
    Build {
        /// The target, as `WARPWAY_TARGETS` spells it.
        target: String,
        /// What the launcher must provide.
        needs: Needs,
        /// The places where it can fault, by the number that a fault records.
        sites: Vec<Site>,
        /// What the device runs.
        code: Code,
    }

    /// What a build needs at run time, beside a fault record if it has sites.
    #[derive(Default)]
    Needs {
        /// It allocates.
        heap: bool,
        /// It prints.
        output: bool,
        /// It recurses, and checks its stack against the configured size.
        recursion: bool,
        /// One item must first be launched with the state's word `CONSTRUCT` set.
        constructors: bool,
        /// An upper estimate of the stack, in bytes, with no function entered twice.
        stack: u64,
        /// Bytes of shared memory, not counting what is sized at launch.
        shared: u64,
        /// Its items work together, or ask about their group, so a group cannot be padded or cut short.
        cooperative: bool,
        /// The most items that a group may have, if the kernel says.
        group_limit: Option<u64>,
        /// The three extents that every group must have, or none.
        group_shape: Vec<u64>,
    }

    /// A place where a kernel can fault.
    Site {
        /// How to get the message.
        report: Report,
        /// `file:line:column`, for a message that does not bring its own.
        location: Option<String>,
        /// The calls that lead there, the innermost first, each as `function at file:line:column`.
        chain: Vec<String>,
    }

    /// Machine code, linked but for its own address and its imports.
    CpuCode {
        /// The instructions that it needs.
        level: CpuLevel,
        /// Loaded at offset 0, as executable.
        text: Vec<u8>,
        /// Where `data` is loaded, a multiple of the page size.
        data_offset: u64,
        /// Constants and variables.
        data: Vec<u8>,
        /// The whole size when loaded; what follows `data` is zero.
        size: u64,
        /// The alignment of the whole.
        align: u64,
        /// The entry function's offset.
        entry: u64,
        /// The 64-bit words that hold addresses.
        relocations: Vec<Relocation>,
    }

    /// A Metal library, and what a host must bind to launch it.
    #[derive(Default)]
    MetalCode {
        /// The kernel's name in the library.
        entry: String,
        /// The `.metallib` file.
        library: Vec<u8>,
        /// Where each value goes.
        bindings: Vec<Binding>,
        /// The first value of [`Bound::Variables`].
        variables: Vec<u8>,
        /// The alignment of that buffer.
        align: u64,
        /// The offsets there of the 64-bit words to which the host adds that buffer's address.
        relocations: Vec<u64>,
    }

    /// A module of SPIR-V for OpenCL, and all that a host must know to launch it.
    #[derive(Default)]
    SpirvCode {
        /// The kernel's name in the module.
        entry: String,
        /// The id of its function.
        function: u32,
        /// The `.spv` file.
        module: Vec<u8>,
        /// The optional capabilities that it needs of a device.
        features: Vec<String>,
        /// The optional kinds of atomics and fences that it has.
        orderings: Vec<String>,
        /// What each parameter takes.
        bindings: Vec<Binding>,
        /// The kernel that must run once before the other.
        initializer: Option<String>,
        /// Whether launches change variables of the module.
        has_statics: bool,
        /// The bytes of the largest variable in global memory.
        largest_variable: u64,
        /// The bytes of the private variables in the kernel's own frame, once a driver has inlined what
        /// it may, without the stack for recursion. `None` if it must inline more, to get at a barrier.
        own_variables: Option<u64>,
        /// The offset in the module of the word that gives the size of the stack for recursion.
        stack_size_at: Option<u64>,
    }

    /// A compute shader for Vulkan, and all that a host must know to launch it.
    #[derive(Default)]
    VulkanCode {
        /// The `.spv` file, whose entry is `main`.
        module: Vec<u8>,
        /// What it needs of a device, or asks for, beyond what every shader does.
        features: Vec<String>,
        /// The instructions that ask for subnormal numbers, in order.
        requests: Vec<Request>,
        /// Where each value lies in the block of arguments.
        bindings: Vec<Binding>,
        /// The first value of [`Bound::Variables`], without its last zeros.
        variables: Vec<u8>,
        /// The bytes of that buffer, or 0 if there is none.
        variables_size: u64,
        /// Its alignment.
        variables_align: u64,
        /// The offsets there of the 64-bit words to which the host adds that buffer's address.
        relocations: Vec<u64>,
        /// The bytes of shared memory before what is sized at launch.
        shared: u64,
        /// The bytes in which the specialisation constant 3 counts shared memory.
        shared_unit: u32,
        /// The bytes of private memory before the stack for recursion. The constant 4 counts both in words.
        private: u64,
        /// The same, with the bytes of the variables that are arrays of their own.
        frames: u64,
    }

    /// Bytes of a shader that a host must cut out, if the device has none of these features.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    Request {
        /// Their names.
        features: Vec<String>,
        /// Where the bytes start.
        offset: u64,
        /// How many there are.
        size: u64,
    }

    /// Where a kernel finds a value.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    Binding {
        /// The value.
        value: Bound,
        /// Its index among the parameters. On Metal, that among the buffers, or for [`Bound::Shared`]
        /// among the threadgroup's memories.
        index: u32,
        /// If it lies within [`Bound::Block`], its offset there. Otherwise it is the parameter.
        offset: Option<u64>,
        /// Its bytes; 0 for a buffer whose size is not the kernel's to say.
        size: u64,
    }

    /// A 64-bit word to which the loader adds an address.
    Relocation {
        /// Where the word is.
        offset: u64,
        /// The function of the launcher whose address is added; if none, the code's own.
        import: Option<String>,
    }
}

choice! {
    /// A kernel's parameter.
    #[derive(Copy)]
    #[doc(hidden)]
    Parameter {
        /// The address of device memory.
        0 => Pointer,
        /// An integer of this many bits.
        1 => Int(bits: u32),
        /// A float of this many bits.
        2 => Float(bits: u32),
        /// Bytes passed by value: size and alignment.
        3 => Bytes(size: u64, align: u64),
        /// Bytes too many for a parameter, which the launcher copies to device memory.
        4 => Copied(size: u64, align: u64),
    }

    /// What a device runs.
    Code or retired::read_code {
        /// A GPU's last IR, in the emulator's own form.
        4 => Emulated(program: Vec<u8>),
        /// A target's own file, for which Warpway has no driver: the entry's name, and the file.
        5 => File(entry: String, bytes: Vec<u8>),
        /// A library for Apple's GPUs.
        6 => Metal(code: MetalCode),
        /// A module for OpenCL.
        7 => Spirv(code: SpirvCode),
        /// The oldest compute capability (75 for `sm_75`), the entry's name, whether it has the variable
        /// for the launcher's state, and the text.
        8 => Ptx(capability: u32, entry: String, has_state: bool, text: Vec<u8>),
        /// The same for a code object, and its processor (`gfx1100`) or family (`gfx11-generic`).
        9 => Gcn(processor: String, entry: String, has_state: bool, object: Vec<u8>),
        /// A shader for Vulkan.
        10 => Vulkan(code: VulkanCode),
        /// The same kernel for several instruction sets of one host.
        11 => Cpu(host: Host, variants: Vec<CpuCode>),
    }

    /// What a host gives a kernel.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[derive(Copy)]
    Bound {
        /// An argument, counted without those of no size.
        0 => Argument(number: u32),
        /// A word of the launcher's state, by its slot.
        1 => State(slot: u32),
        /// The buffer that holds every value which is not a buffer of its own.
        2 => Block,
        /// The variables that the kernel can change.
        3 => Variables,
        /// Zeroed words, which guard atomics of 64 bits.
        4 => Locks,
        /// The shared memory that is sized at launch.
        5 => Shared,
    }

    /// Where the message of a fault comes from.
    Report {
        /// This text, in which `{0}` to `{3}` stand for the recorded words and `{{` for a brace.
        0 => Text(template: String),
        /// This case of the image's reporter.
        1 => Reporter(case: u32),
        /// The record: the device has formatted it.
        2 => Recorded,
    }

    /// The instruction sets that the CPU device chooses from.
    #[derive(Copy, PartialOrd, Ord)]
    CpuLevel {
        /// What every processor of the host has: SSE2, or NEON.
        0 => Baseline,
        /// `x86-64-v3`.
        1 => Avx2,
        /// `x86-64-v4`.
        2 => Avx512,
    }
}

impl CpuLevel {
    /// Every level, the oldest first.
    pub const ALL: [CpuLevel; 3] = [CpuLevel::Baseline, CpuLevel::Avx2, CpuLevel::Avx512];
}

impl VulkanCode {
    /// The bytes at the start of the arguments, which hold a dispatch's first group and the number of all groups.
    pub const HEADER: u64 = 24;
    /// The bytes of the arguments that are push constants. The address of all of them follows, which makes the 128 bytes
    /// that every device has.
    pub const PUSHED: u64 = 120;
    /// The bytes of stack that recursion has, unless the specialisation constant 4 says otherwise.
    pub const STACK: u64 = 8 << 10;
}

impl Key {
    /// The key of the kernel with this `TypeId`, name, and sizes and alignments of its arguments.
    pub fn new(id: [u8; 16], name: &str, shape: impl IntoIterator<Item = u64>) -> Key {
        let bytes = name.bytes().chain(shape.into_iter().flat_map(u64::to_le_bytes));
        Key { id, fingerprint: container::hash(bytes) }
    }
}
