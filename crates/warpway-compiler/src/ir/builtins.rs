//! The functions that a module may call without defining them, and all that passes know of each.

use warpway_llvm::{Builder, Module, Type, Value};

use super::{Arithmetic, calls_of};

/// What holds for some builtins.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Trait {
    /// It touches no memory, and gives an item the same answer each time.
    Pure,
    /// Its answer differs from item to item.
    Divergent,
    /// It is a *collective*: the item waits there for others.
    Convergent,
    /// It does not return.
    Ends,
    /// By it a kernel could tell that its groups have been padded.
    SeesGroup,
    /// It may still be undefined when a kernel is validated.
    Late,
}

#[derive(Clone, Copy)]
enum Ty {
    Void,
    Int(u32),
    F32,
    F64,
    Ptr,
}

const BOOL: Ty = Ty::Int(1);
const I16: Ty = Ty::Int(16);
const I32: Ty = Ty::Int(32);
const I64: Ty = Ty::Int(64);

macro_rules! builtins {
    ($($(#[$doc:meta])* $variant:ident $name:literal ($($parameter:expr),*) $result:ident $($trait:ident)*;)*) => {
        /// Those with an underscore in their symbol are the ones that `warpway-device` documents.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Builtin {
            $($(#[$doc])* $variant,)*
        }

        const TABLE: &[(Builtin, &str, &[Ty], Ty, &[Trait])] = {
            use Ty::*;
            &[$((Builtin::$variant, $name, &[$($parameter),*], $result, &[$(Trait::$trait),*]),)*]
        };
    };
}

builtins! {
    // Each target defines these.
    GlobalId "warpway_global_id" (I32) I64 Pure Divergent Late;
    LocalId "warpway_local_id" (I32) I64 Pure Divergent SeesGroup Late;
    GroupId "warpway_group_id" (I32) I64 Pure SeesGroup Late;
    GroupSize "warpway_group_size" (I32) I64 Pure SeesGroup Late;
    GroupCount "warpway_group_count" (I32) I64 Pure SeesGroup Late;
    Worker "warpway_worker" () I32 Pure Divergent Late;
    StateWord "warpway_state_word" (I32) I64 Pure Late;
    StatePointer "warpway_state_pointer" (I32) Ptr Pure Late;
    /// Hides from the optimiser what happens to the memory behind a pointer.
    Opaque "warpway_opaque" (Ptr) Void Late;
    Barrier "warpway_barrier" () Void Convergent SeesGroup Late;
    Shuffle "warpway_subgroup_shuffle" (I32, I32) I32 Convergent Divergent SeesGroup Late;
    Ballot "warpway_subgroup_ballot" (I32) I32 Convergent Divergent SeesGroup Late;

    // A pass lowers these, for all targets.
    Static "warpway_static" (Ptr) Ptr Pure Late;
    Fault "warpway_fault" (Ptr, I64, I64, I64, I64) Void Ends Late;
    Site "warpway_site" (Ptr) I32 Late;
    Unwind "warpway_unwind" () Void Ends Late;
    Shared "warpway_shared" (I64, I64) Ptr SeesGroup Late;
    SharedDynamic "warpway_shared_dynamic" () Ptr SeesGroup Late;
    FastMath "warpway_fast_math" () Void;
    GroupLimit "warpway_group_limit" (I64) Void;
    GroupShape "warpway_group_shape" (I64, I64, I64) Void SeesGroup;
    MayPad "warpway_may_pad" () BOOL;
    HalfToFloat "warpway_half_to_float" (I16) F32;
    FloatToHalf "warpway_float_to_half" (F32) I16;
    AtomicAddFloat "warpway_atomic_add_float" (Ptr, F32) F32;
    AtomicAddDouble "warpway_atomic_add_double" (Ptr, F64) F64;

    // One pass leaves these for a later one.
    /// `Shared`, with the number of its call in the input.
    SharedSite "warpway.shared.site" (I32, I64, I64) Ptr SeesGroup Late;
    /// Between the two halves of an expanded subgroup operation.
    SubgroupBarrier "warpway.subgroup_barrier" () Void Convergent SeesGroup;
    /// Whether the collective that was just passed lacked some of its items.
    Diverged "warpway.diverged" () BOOL;
    /// Sets bits in a word of shared memory, as other items may at the same time.
    Signal "warpway.signal" (Ptr, I32) Void;
    /// Does nothing. LLVM cannot copy it, and so cannot copy the branch that follows it.
    Pin "warpway.pin" () Void;
    /// Stands where a panic or an exception would be caught.
    Catch "warpway.catch" () Void;
    /// Takes a leaf and a register's number, from 0 for `eax`.
    Cpuid "warpway.cpuid" (I32, I32) I32 Pure;
    /// The upper half of an unsigned product.
    MultiplyHigh "warpway.multiply_high" (I64, I64) I64;
    /// The private memory on which recursion runs, aligned to 16.
    StackMemory "warpway.stack.memory" () Ptr;
}

impl Builtin {
    /// Those that take a dimension, each with its answer in a fourth one.
    pub(crate) const POSITIONS: [(Builtin, u32); 5] = {
        use Builtin::*;
        [(GlobalId, 0), (LocalId, 0), (GroupId, 0), (GroupSize, 1), (GroupCount, 1)]
    };

    /// All for which `wanted` holds.
    pub(crate) fn all(wanted: Trait) -> impl Iterator<Item = Builtin> + Clone {
        TABLE.iter().map(|row| row.0).filter(move |builtin| builtin.is(wanted))
    }

    /// The one that a symbol names, whether or not it has been defined yet.
    pub(crate) fn of(symbol: Value<'_>) -> Option<Builtin> {
        let name = symbol.name();
        TABLE.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    pub(crate) fn called_by(instruction: Value<'_>) -> Option<Builtin> {
        Builtin::of(instruction.called_function()?)
    }

    pub(crate) fn is_called_by(self, instruction: Value<'_>) -> bool {
        Builtin::called_by(instruction) == Some(self)
    }

    pub(crate) fn is(self, wanted: Trait) -> bool {
        TABLE[self as usize].4.contains(&wanted)
    }

    pub(crate) fn is_position(self) -> bool {
        Builtin::POSITIONS.iter().any(|&(position, _)| position == self)
    }

    pub(crate) fn symbol(self) -> &'static str {
        TABLE[self as usize].1
    }

    /// Its symbol without our prefix, such as `global_id`.
    pub(crate) fn word(self) -> &'static str {
        &self.symbol()["warpway_".len()..]
    }

    pub(crate) fn signature(self, module: &Module) -> Type<'_> {
        let ty = |ty: &Ty| match *ty {
            Ty::Void => module.void(),
            Ty::Int(bits) => module.int(bits),
            Ty::F32 => module.float(),
            Ty::F64 => module.double(),
            Ty::Ptr => module.ptr(),
        };
        let (_, _, parameters, result, _) = &TABLE[self as usize];
        ty(result).function(&Vec::from_iter(parameters.iter().map(ty)))
    }

    pub(crate) fn function(self, module: &Module) -> Option<Value<'_>> {
        module.function(self.symbol())
    }

    pub(crate) fn calls(self, module: &Module) -> Vec<Value<'_>> {
        calls_of(module, self.symbol())
    }

    pub(crate) fn call<'m>(self, builder: &Builder<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        builder.call_named(self.symbol(), self.signature(builder.module()).result(), arguments)
    }
}

/// Whether `instruction` waits for other items.
pub(crate) fn is_collective(instruction: Value<'_>) -> bool {
    Builtin::called_by(instruction).is_some_and(|builtin| builtin.is(Trait::Convergent))
}

/// The builtins of `module` at which items wait for others.
pub(crate) fn collectives(module: &Module) -> Vec<Value<'_>> {
    Builtin::all(Trait::Convergent).filter_map(|builtin| builtin.function(module)).collect()
}

/// The calls that read the launcher's state, each with its slot if that is a constant.
pub(crate) fn state_reads(module: &Module) -> Vec<(Value<'_>, Option<u32>)> {
    let calls = [Builtin::StateWord, Builtin::StatePointer].map(|builtin| builtin.calls(module));
    let slot = |call: Value<'_>| call.operand(0).as_u64().map(|slot| slot as u32);
    calls.concat().into_iter().map(|call| (call, slot(call))).collect()
}

/// The calls that read this slot of the launcher's state.
pub(crate) fn reads_of_slot(module: &Module, slot: u32) -> Vec<Value<'_>> {
    state_reads(module).into_iter().filter(|read| read.1 == Some(slot)).map(|read| read.0).collect()
}
