//! The emulator's own form of a kernel.

use std::fmt;

use crate::address::Space;

/// Declares an enum without fields that can be read back from its number.
macro_rules! numbered {
    ($($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident,)* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            pub(crate) const ALL: &[$name] = &[$($name::$variant),*];
        }
    )*};
}
pub(crate) use numbered;

/// A kernel, with all that it calls and mentions.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    /// Whose rules hold.
    pub family: Family,
    /// The items of a warp or wave: 32 or 64.
    pub lanes: u32,
    /// The offset and size of each parameter, in the block of arguments.
    pub parameters: Vec<(u32, u32)>,
    /// On Metal, the device buffers that the kernel's metadata lists. Its block of arguments is then
    /// the table of their addresses, by index.
    pub buffers: Vec<Buffer>,
    /// The kernel, then the others.
    pub functions: Vec<Function>,
    /// The variables in global and constant memory.
    pub variables: Vec<Variable>,
    /// The size of each variable in shared memory. The one that is sized at launch comes last,
    /// and is not listed.
    pub shared: Vec<u32>,
}

/// A buffer that a host binds.
#[derive(Clone, Debug, PartialEq)]
pub struct Buffer {
    /// The name of its parameter.
    pub name: String,
    /// Where it is bound.
    pub index: u32,
    /// The bytes of what the parameter points to.
    pub size: u32,
    /// Whether the kernel may write it.
    pub writable: bool,
    /// Its fields, if it holds a struct.
    pub fields: Vec<Field>,
}

/// A field of a [`Buffer`].
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Where it starts.
    pub offset: u32,
    /// Its bytes.
    pub size: u32,
}

/// A function, whose arguments arrive in its first registers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    /// For messages.
    pub name: String,
    /// How many registers it has. Each holds up to 128 bits, and zeros above its value.
    pub registers: u32,
    /// The registers that never change.
    pub constants: Vec<(u32, Constant)>,
    /// The registers that calls, returns and warp operations list.
    pub lists: Vec<u32>,
    /// Runs from the first.
    pub code: Vec<Instruction>,
}

/// A number that is known before the kernel runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    /// Its bits.
    pub value: u128,
    /// Whether the loader adds the address of the first variable.
    pub relative: bool,
}

/// A variable in global or constant memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// What a driver looks it up by.
    pub name: String,
    /// Where it lies.
    pub space: Space,
    /// Whether a kernel may write it.
    pub writable: bool,
    /// Its first value.
    pub bytes: Vec<u8>,
    /// The offsets of the 64-bit words to which the loader adds the address of the first variable.
    pub relocations: Vec<u32>,
}

/// One step. Unless its [`Op`] says otherwise, it reads the registers `a`, `b` and `c` as numbers
/// of `bits` bits, and writes the register `to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Instruction {
    pub op: Op,
    pub bits: u8,
    /// For an access, the space of its address.
    pub space: Space,
    pub to: u32,
    pub a: u32,
    pub b: u32,
    pub c: u32,
}

numbered! {
    /// A kind of GPU.
    Family {
        /// NVIDIA's.
        Ptx,
        /// AMD's.
        Gcn,
        /// Apple's.
        Metal,
    }

    /// What an instruction does. Those without a description are LLVM's of the same name.
    #[allow(missing_docs)]
    Op {
        Move, Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor,
        Eq, Ne, Ult, Ule, Slt, Sle, Select, CtPop, Ctlz, Cttz, BitReverse, BSwap,
        /// `a + b * c`.
        MulAdd,
        /// Extends the sign of `a`, to as many bits as the number `c`.
        SExt,
        /// Whether the unsigned product is too large.
        UMulOverflows,
        /// Whether the signed product is out of range.
        SMulOverflows,

        FAdd, FSub, FMul, FDiv, Fma, Sqrt, Floor, Ceil, Trunc, Round, RoundEven,
        MinimumNum, MaximumNum, Minimum, Maximum,
        /// The number `c` lists what counts: 1 equal, 2 greater, 4 less, 8 unordered.
        FCmp,
        /// The float's bit among those that `llvm.is.fpclass` tests.
        Class,
        /// To a float of as many bits as the number `c`.
        FpToFp,
        /// Likewise.
        UiToFp,
        /// Likewise.
        SiToFp,
        /// To an integer of as many bits as the number `c`, saturating.
        FpToUi,
        /// Likewise.
        FpToSi,

        /// From the address `a`, whose alignment is the number `c`.
        Load,
        /// Of `b`, likewise.
        Store,
        /// Checks that an atomic operation may use the address `a`. No other item runs before the
        /// next jump, so a plain load and store follow.
        Atomic,
        /// `c` bytes to the address `a`, from the address `b` in the space numbered `to`.
        Copy,
        /// `c` copies of the byte `b` to the address `a`.
        Fill,
        /// The address `a`, as one of the space numbered `c`.
        Cast,
        /// Whether the generic address `a` lies in the space.
        IsIn,
        /// The private address of `a` new bytes, whose alignment is the number `c`.
        Alloca,
        StackSave, StackRestore,
        /// The number `c` says which kind: 1 acquire, 2 release.
        Fence,

        /// Continues at the instruction numbered `to`.
        Jump,
        /// Continues at the instruction numbered `to` if `a` equals `b`.
        JumpIfEqual,
        /// Continues at the instruction numbered `to` if `a` is not 0, else at that numbered `c`.
        Branch,
        /// Calls the function numbered `a` with the list from `b` to `c`. Results start at `to`.
        Call,
        /// Returns the list from `b` to `c`.
        Return,
        Unreachable, Assume,

        /// The [`Query`] numbered `a`, along the dimension numbered `b`.
        Query,
        /// Waits for the whole group.
        Barrier,
        /// The [`Warp`] operation numbered `a`, on the list from `b` to `c`.
        Warp,
    }

    /// What an item can ask about itself.
    Query {
        /// Its position in its group.
        LocalId,
        /// Its group's position.
        GroupId,
        /// The items of a group.
        GroupSize,
        /// The groups of the grid.
        GroupCount,
        /// Its place in its warp.
        Lane,
        /// Its warp's place in the group.
        Warp,
        /// Its place in its group, counted along x first.
        Index,
        /// The multiprocessor that runs the group.
        Multiprocessor,
        /// The constant address of the block of arguments.
        Arguments,
        /// The constant address of the hidden arguments of AMD's code object version 5.
        HiddenArguments,
    }

    /// What the lanes in a mask do together. The mask comes first in the list.
    Warp {
        /// PTX's `shfl.sync.idx`: a value, a lane, and the clamp and segment mask.
        ShuffleIndex,
        /// `shfl.sync.up`.
        ShuffleUp,
        /// `shfl.sync.down`.
        ShuffleDown,
        /// `shfl.sync.bfly`.
        ShuffleButterfly,
        /// `vote.sync.ballot`, and the ballot of AMD and of Metal: a condition.
        Ballot,
        /// `vote.sync.all`.
        All,
        /// `vote.sync.any`.
        Any,
        /// `bar.warp.sync`.
        Sync,
        /// AMD's `ds_bpermute_b32`: four times a lane, and a value.
        Permute,
        /// Metal's `simd_shuffle`: a value and a lane.
        Shuffle,
    }
}

/// A listing for people.
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "parameters {:?}, shared {:?}", self.parameters, self.shared)?;
        for buffer in &self.buffers {
            writeln!(f, "{buffer:?}")?;
        }
        for Variable { name, space, bytes, .. } in &self.variables {
            writeln!(f, "variable {name}: {} bytes, {space:?}", bytes.len())?;
        }
        for Function { name, constants, lists, code, .. } in &self.functions {
            writeln!(f, "\nfunction {name}, lists {lists:?}")?;
            for (register, Constant { value, relative }) in constants {
                let base = if *relative { "variables + " } else { "" };
                writeln!(f, "       {register} = {base}{value:#x}")?;
            }
            for (number, Instruction { op, bits, space, to, a, b, c }) in code.iter().enumerate() {
                write!(f, "{number:5}: {op:?}.{bits} {to}, {a}, {b}, {c}")?;
                if *space == Space::Generic { writeln!(f)? } else { writeln!(f, " in {space:?}")? }
            }
        }
        Ok(())
    }
}
