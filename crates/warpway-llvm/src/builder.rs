//! Making instructions.

use std::cell::Cell;

use crate::sys::{NO_NAME, Ref, llvm};
use crate::types::Class;
use crate::{
    AtomicOp, Block, Module, Opcode, Ordering, Predicate, Type, TypeKind, Value, ValueKind,
};

/// A place at which instructions are added. Operations on constants fold instead.
pub struct Builder<'m> {
    raw: Ref,
    module: &'m Module,
    /// The block, and the instruction that comes after what is built. Neither, if it only folds.
    place: Cell<Option<(Block<'m>, Option<Value<'m>>)>>,
}

macro_rules! build {
    ($builder:ident, $function:ident($($argument:expr),*)) => {
        $builder.module.value(llvm!($function($builder.placed(), $($argument),*)))
    };
}

impl<'m> Builder<'m> {
    pub(crate) fn new(module: &'m Module) -> Builder<'m> {
        Builder {
            raw: llvm!(LLVMCreateBuilderInContext(module.context().raw())),
            module,
            place: Cell::new(None),
        }
    }

    pub(crate) fn unlocated(block: Block<'m>) -> Builder<'m> {
        let builder = Builder::new(block.module);
        llvm!(LLVMPositionBuilderAtEnd(builder.raw, block.module.own_block(block)));
        builder.place.set(Some((block, None)));
        builder
    }

    /// Builds at the end of `block`, at no line in particular.
    pub fn at_end(block: Block<'m>) -> Builder<'m> {
        let builder = Builder::unlocated(block);
        // In a function with debug information, every call that may be inlined needs a location.
        let scope = llvm!(LLVMGetSubprogram(block.function().raw));
        if !scope.is_null() {
            let (context, none) = (block.module.context().raw(), std::ptr::null_mut());
            let location = llvm!(LLVMDIBuilderCreateDebugLocation(context, 0, 0, scope, none));
            llvm!(LLVMSetCurrentDebugLocation2(builder.raw, location));
        }
        builder
    }

    /// Builds before `instruction`, at its source location.
    pub fn before(instruction: Value<'m>) -> Builder<'m> {
        let builder = Builder::at_end(instruction.block());
        builder.move_before(instruction);
        builder.located_at(instruction)
    }

    fn move_before(&self, instruction: Value<'m>) {
        self.place.set(Some((instruction.block(), Some(instruction))));
        let location = llvm!(LLVMGetCurrentDebugLocation2(self.raw));
        llvm!(LLVMPositionBuilderBefore(self.raw, instruction.raw));
        llvm!(LLVMSetCurrentDebugLocation2(self.raw, location));
    }

    /// LLVM's builder, at a place that still exists.
    #[track_caller]
    fn placed(&self) -> Ref {
        match self.place.get() {
            Some((block, Some(next))) => {
                assert!(!next.is_erased(), "the instruction to build before was erased");
                if next.block() != block {
                    self.move_before(next);
                }
            }
            Some((block, None)) => _ = self.module.own_block(block),
            None => {}
        }
        self.raw
    }

    /// An operand, whose type must pass `test`.
    #[track_caller]
    fn operand(&self, value: Value<'_>, test: impl FnOnce(Type<'_>) -> bool) -> Ref {
        assert!(value.ty().is_member() && test(value.ty()), "{value} does not fit here");
        self.module.own(value)
    }

    /// Two operands of one type, whose class must pass `test`.
    #[track_caller]
    fn pair(&self, left: Value<'_>, right: Value<'_>, test: fn(Class) -> bool) -> [Ref; 2] {
        assert_eq!(left.ty(), right.ty(), "the operands have one type");
        [left, right].map(|value| self.operand(value, |ty| ty.class().is_some_and(test)))
    }

    #[track_caller]
    fn address(&self, value: Value<'_>) -> Ref {
        self.operand(value, |ty| ty.is_pointer())
    }

    #[track_caller]
    fn sized(&self, ty: Type<'_>) -> Ref {
        assert!(ty.is_sized(), "{ty} has no size");
        self.module.own_type(ty)
    }

    fn block(&self, block: Block<'_>) -> Ref {
        self.module.own_block(block)
    }

    /// Builds at the start of `function`, where stack slots belong.
    pub fn at_start(function: Value<'m>) -> Builder<'m> {
        function.entry().first().map_or_else(|| Builder::at_end(function.entry()), Builder::before)
    }

    /// Gives what is built from now on the source location of `instruction`, if it has one.
    pub fn located_at(self, instruction: Value<'_>) -> Builder<'m> {
        self.locate_at(instruction);
        self
    }

    /// The same, for a builder that is kept.
    pub fn locate_at(&self, instruction: Value<'_>) {
        let location =
            llvm!(LLVMInstructionGetDebugLoc(instruction.expect(ValueKind::Instruction)));
        assert!(
            self.module.shares_context(instruction.module),
            "{instruction} belongs to another context"
        );
        if !location.is_null() {
            llvm!(LLVMSetCurrentDebugLocation2(self.raw, location));
        }
    }

    /// The module being built.
    pub fn module(&self) -> &'m Module {
        self.module
    }

    /// Moves an instruction here.
    pub fn take(&self, instruction: Value<'_>) {
        instruction.block();
        let (builder, next) = (self.placed(), self.place.get().and_then(|(_, next)| next));
        if next.is_some_and(|next| next.raw == self.module.own(instruction)) {
            return;
        }
        self.module.own(instruction);
        let name = instruction.name();
        let location = llvm!(LLVMInstructionGetDebugLoc(instruction.raw));
        instruction.detach();
        llvm!(LLVMInsertIntoBuilderWithName(builder, instruction.raw, NO_NAME));
        llvm!(LLVMInstructionSetDebugLoc(instruction.raw, location));
        instruction.set_name(&name);
    }

    /// Adds a copy of an instruction.
    pub fn copy(&self, instruction: Value<'_>) -> Value<'m> {
        instruction.expect(ValueKind::Instruction);
        let (builder, original) = (self.placed(), self.module.own(instruction));
        let copy = llvm!(LLVMInstructionClone(original));
        llvm!(LLVMInsertIntoBuilderWithName(builder, copy, NO_NAME));
        self.module.value(copy)
    }

    /// `ret`.
    pub fn ret(&self, value: Option<Value<'_>>) -> Value<'m> {
        match value {
            Some(value) => build!(self, LLVMBuildRet(self.operand(value, |_| true))),
            None => build!(self, LLVMBuildRetVoid()),
        }
    }

    /// An unconditional branch.
    pub fn jump(&self, target: Block<'_>) -> Value<'m> {
        build!(self, LLVMBuildBr(self.block(target)))
    }

    /// A conditional branch.
    pub fn branch(&self, condition: Value<'_>, then: Block<'_>, otherwise: Block<'_>) -> Value<'m> {
        let condition = self.operand(condition, |ty| ty.kind() == TypeKind::Int(1));
        build!(self, LLVMBuildCondBr(condition, self.block(then), self.block(otherwise)))
    }

    /// A `switch` with no cases yet.
    pub fn switch(&self, value: Value<'_>, otherwise: Block<'_>) -> Value<'m> {
        build!(self, LLVMBuildSwitch(self.operand(value, is_int), self.block(otherwise), 0))
    }

    /// `unreachable`.
    pub fn unreachable(&self) -> Value<'m> {
        build!(self, LLVMBuildUnreachable())
    }

    /// An arithmetic or logical operation.
    pub fn binary(&self, opcode: Opcode, left: Value<'_>, right: Value<'_>) -> Value<'m> {
        assert!((Opcode::Add as u32..=Opcode::Xor as u32).contains(&(opcode as u32)));
        use Opcode::{FAdd, FDiv, FMul, FRem, FSub};
        let [left, right] = match opcode {
            FAdd | FSub | FMul | FDiv | FRem => self.pair(left, right, is_float),
            _ => self.pair(left, right, |class| matches!(class, Class::Int(_))),
        };
        build!(self, LLVMBuildBinOp(opcode as u32, left, right, NO_NAME))
    }

    /// `fneg`.
    pub fn negate_float(&self, value: Value<'_>) -> Value<'m> {
        build!(self, LLVMBuildFNeg(self.pair(value, value, is_float)[0], NO_NAME))
    }

    /// A conversion. To the value's own type it is nothing.
    pub fn cast(&self, opcode: Opcode, value: Value<'_>, ty: Type<'_>) -> Value<'m> {
        let (raw, to) = (self.module.own(value), self.module.own_type(ty));
        if value.ty() == ty {
            return self.module.value(raw);
        }
        assert!(converts(opcode, value.ty(), ty), "{opcode:?} does not make {ty} of {value}");
        build!(self, LLVMBuildCast(opcode as u32, raw, to, NO_NAME))
    }

    /// Cuts or extends an integer to `ty`.
    pub fn resize(&self, value: Value<'_>, ty: Type<'_>, signed: bool) -> Value<'m> {
        let (TypeKind::Int(from), TypeKind::Int(to)) = (value.ty().kind(), ty.kind()) else {
            panic!("cannot resize {value} to {ty}");
        };
        let extend = if signed { Opcode::SExt } else { Opcode::ZExt };
        self.cast(if from > to { Opcode::Trunc } else { extend }, value, ty)
    }

    /// `icmp`.
    pub fn compare(&self, predicate: Predicate, left: Value<'_>, right: Value<'_>) -> Value<'m> {
        assert!(predicate != Predicate::Other);
        let [left, right] = self.pair(left, right, |class| !is_float(class));
        build!(self, LLVMBuildICmp(predicate as u32, left, right, NO_NAME))
    }

    /// `fcmp`, with a predicate as [`Value::float_predicate`] gives it.
    pub fn compare_floats(&self, predicate: u32, left: Value<'_>, right: Value<'_>) -> Value<'m> {
        assert!(predicate < 16);
        let [left, right] = self.pair(left, right, is_float);
        build!(self, LLVMBuildFCmp(predicate, left, right, NO_NAME))
    }

    /// `select`.
    pub fn select(&self, condition: Value<'_>, then: Value<'_>, otherwise: Value<'_>) -> Value<'m> {
        assert_eq!(then.ty(), otherwise.ty());
        let condition = self.operand(condition, |ty| {
            ty.class() == Some(Class::Int(1)) && [None, then.ty().lanes()].contains(&ty.lanes())
        });
        let [then, otherwise] = [then, otherwise].map(|value| self.operand(value, |_| true));
        build!(self, LLVMBuildSelect(condition, then, otherwise, NO_NAME))
    }

    /// A phi with no entries yet.
    pub fn phi(&self, ty: Type<'_>) -> Value<'m> {
        assert!(ty.is_member(), "no phi has the type {ty}");
        build!(self, LLVMBuildPhi(self.module.own_type(ty), NO_NAME))
    }

    /// `freeze`.
    pub fn freeze(&self, value: Value<'_>) -> Value<'m> {
        build!(self, LLVMBuildFreeze(self.operand(value, |_| true), NO_NAME))
    }

    /// Calls a function in its own convention.
    #[track_caller]
    pub fn call(&self, function: Value<'_>, arguments: &[Value<'_>]) -> Value<'m> {
        let call = self.call_as(function.content_type(), function, arguments);
        call.set_convention(function.convention());
        call
    }

    /// Calls `callee` as a function of type `signature`.
    #[track_caller]
    pub fn call_as(
        &self,
        signature: Type<'_>,
        callee: Value<'_>,
        arguments: &[Value<'_>],
    ) -> Value<'m> {
        let parameters = signature.parameters();
        let fits = arguments.len() == parameters.len()
            || arguments.len() > parameters.len() && signature.is_variadic();
        assert!(fits, "{} arguments for {signature}", arguments.len());
        for (index, argument) in arguments.iter().enumerate() {
            let fits =
                parameters.get(index).map_or(argument.ty().is_member(), |&ty| ty == argument.ty());
            assert!(fits, "{argument} is no argument {index} for {signature}");
        }
        let mut arguments: Vec<_> = arguments.iter().map(|&it| self.module.own(it)).collect();
        let (signature, callee) = (self.module.own_type(signature), self.address(callee));
        let (start, count) = (arguments.as_mut_ptr(), arguments.len() as u32);
        build!(self, LLVMBuildCall2(signature, callee, start, count, NO_NAME))
    }

    /// Repeats `call`, with its arguments and attributes, on a function that may take `extra`
    /// arguments after them and may return something else.
    pub fn repeat_call(
        &self,
        call: Value<'m>,
        function: Value<'_>,
        extra: &[Value<'m>],
    ) -> Value<'m> {
        let repeated = self.call(function, &[&call.arguments(), extra].concat());
        repeated.copy_call_attributes(call);
        repeated
    }

    /// A stack slot.
    pub fn alloca(&self, ty: Type<'_>, align: u32) -> Value<'m> {
        let slot = build!(self, LLVMBuildAlloca(self.sized(ty), NO_NAME));
        slot.set_align(align);
        slot
    }

    /// `load`.
    pub fn load(&self, ty: Type<'_>, address: Value<'_>, align: u32) -> Value<'m> {
        let load = build!(self, LLVMBuildLoad2(self.sized(ty), self.address(address), NO_NAME));
        load.set_align(align);
        load
    }

    /// `store`.
    pub fn store(&self, value: Value<'_>, address: Value<'_>, align: u32) -> Value<'m> {
        let value = self.operand(value, |ty| ty.is_sized());
        let store = build!(self, LLVMBuildStore(value, self.address(address)));
        store.set_align(align);
        store
    }

    /// The address `bytes` bytes after `base`.
    pub fn offset_by(&self, base: Value<'m>, bytes: Value<'_>) -> Value<'m> {
        if bytes.is_zero() {
            return base;
        }
        self.element(self.module.int(8), base, bytes)
    }

    /// The address a fixed number of bytes after `base`.
    pub fn offset(&self, base: Value<'m>, bytes: u64) -> Value<'m> {
        self.offset_by(base, self.module.i64(bytes))
    }

    /// Member `index` of a struct, array or vector.
    pub fn extract(&self, whole: Value<'_>, index: u32) -> Value<'m> {
        let raw = self.operand(whole, |ty| u64::from(index) < ty.len());
        if whole.ty().kind() == TypeKind::Vector {
            return build!(self, LLVMBuildExtractElement(raw, self.module.i32(index).raw, NO_NAME));
        }
        build!(self, LLVMBuildExtractValue(raw, index, NO_NAME))
    }

    /// A struct, array or vector with member `index` replaced.
    pub fn insert(&self, whole: Value<'_>, index: u32, member: Value<'_>) -> Value<'m> {
        let raw = self.operand(whole, |ty| u64::from(index) < ty.len());
        let member = self.operand(member, |ty| ty == whole.ty().member(index));
        if whole.ty().kind() == TypeKind::Vector {
            let index = self.module.i32(index).raw;
            return build!(self, LLVMBuildInsertElement(raw, member, index, NO_NAME));
        }
        build!(self, LLVMBuildInsertValue(raw, member, index, NO_NAME))
    }

    /// The lane of a vector that `lane` names at run time.
    pub fn extract_lane(&self, vector: Value<'_>, lane: Value<'_>) -> Value<'m> {
        let vector = self.operand(vector, |ty| ty.lanes().is_some());
        build!(self, LLVMBuildExtractElement(vector, self.operand(lane, is_int), NO_NAME))
    }

    /// A vector with the lane that `lane` names at run time replaced.
    pub fn insert_lane(&self, vector: Value<'_>, lane: Value<'_>, value: Value<'_>) -> Value<'m> {
        let value = self.operand(value, |ty| ty == vector.ty().scalar());
        let vector = self.operand(vector, |ty| ty.lanes().is_some());
        build!(self, LLVMBuildInsertElement(vector, value, self.operand(lane, is_int), NO_NAME))
    }

    /// `shufflevector`: these lanes of two vectors, counted through both.
    pub fn shuffle(&self, left: Value<'_>, right: Value<'_>, lanes: &[u32]) -> Value<'m> {
        let count = left.ty().lanes().unwrap_or(0);
        assert!(lanes.iter().all(|&lane| u64::from(lane) < 2 * count), "{left} lacks {lanes:?}");
        let ty = self.module.int(32).vector(lanes.len() as u32);
        let mask = self.compose(ty, lanes.iter().map(|&lane| self.module.i32(lane)));
        let [left, right] = self.pair(left, right, |_| true);
        build!(self, LLVMBuildShuffleVector(left, right, mask.live(), NO_NAME))
    }

    /// A struct, array or vector of these members.
    pub fn compose(&self, ty: Type<'m>, members: impl IntoIterator<Item = Value<'m>>) -> Value<'m> {
        (0..)
            .zip(members)
            .fold(ty.poison(), |whole, (index, member)| self.insert(whole, index, member))
    }

    /// Copies `size` bytes between places that do not overlap.
    pub fn copy_bytes(&self, to: Value<'_>, from: Value<'_>, size: Value<'_>) -> Value<'m> {
        let size = self.operand(size, is_int);
        build!(self, LLVMBuildMemCpy(self.address(to), 1, self.address(from), 1, size))
    }

    /// The address of element `index` of an array of `ty` that starts at `base`.
    pub fn element(&self, ty: Type<'_>, base: Value<'_>, index: Value<'_>) -> Value<'m> {
        let lanes = base.ty().lanes();
        let mut index = self.operand(index, |ty| {
            is_int(ty.scalar()) && lanes.zip(ty.lanes()).is_none_or(|(a, b)| a == b)
        });
        let base = self.operand(base, |ty| ty.scalar().is_pointer());
        build!(self, LLVMBuildGEP2(self.sized(ty), base, &mut index, 1, NO_NAME))
    }

    /// An atomic `load` of an integer that is aligned to its size.
    pub fn load_atomic(&self, ty: Type<'_>, address: Value<'_>, ordering: Ordering) -> Value<'m> {
        assert!(!matches!(ordering, Ordering::Release | Ordering::AcqRel | Ordering::Other));
        let load = self.load(ty, address, self.module.layout().size(ty) as u32);
        llvm!(LLVMSetOrdering(load.raw, ordering as u32));
        load
    }

    /// `atomicrmw`, on a value that is aligned to its size.
    pub fn atomic(
        &self,
        op: AtomicOp,
        address: Value<'_>,
        value: Value<'_>,
        ordering: Ordering,
    ) -> Value<'m> {
        assert!(op != AtomicOp::Other && is_at_least(ordering, Ordering::Relaxed));
        let (address, value) = (self.address(address), self.atomic_operand(value));
        build!(self, LLVMBuildAtomicRMW(op as u32, address, value, ordering as u32, 0))
    }

    #[track_caller]
    fn atomic_operand(&self, value: Value<'_>) -> Ref {
        self.operand(value, |ty| {
            ty.class().is_some() && self.module.layout().store_size(ty).is_power_of_two()
        })
    }

    /// A strong `cmpxchg`, which keeps as much of `ordering` when it fails as a load can have.
    pub fn compare_exchange(
        &self,
        address: Value<'_>,
        expected: Value<'_>,
        new: Value<'_>,
        ordering: Ordering,
    ) -> Value<'m> {
        assert!(expected.ty() == new.ty() && is_at_least(ordering, Ordering::Relaxed));
        let [expected, new] = [expected, new].map(|value| self.atomic_operand(value));
        let failure = match ordering {
            Ordering::Release => Ordering::Relaxed,
            Ordering::AcqRel => Ordering::Acquire,
            same => same,
        };
        let (success, failure) = (ordering as u32, failure as u32);
        build!(
            self,
            LLVMBuildAtomicCmpXchg(self.address(address), expected, new, success, failure, 0)
        )
    }

    /// A fence between all threads.
    pub fn fence(&self, ordering: Ordering) -> Value<'m> {
        assert!(is_at_least(ordering, Ordering::Acquire), "no fence is {ordering:?}");
        build!(self, LLVMBuildFence(ordering as u32, 0, NO_NAME))
    }
}

fn is_int(ty: Type<'_>) -> bool {
    matches!(ty.kind(), TypeKind::Int(_))
}

fn is_float(class: Class) -> bool {
    matches!(class, Class::Float(_))
}

fn is_at_least(ordering: Ordering, least: Ordering) -> bool {
    (least as u32..=Ordering::SeqCst as u32).contains(&(ordering as u32))
}

fn converts(opcode: Opcode, from: Type<'_>, to: Type<'_>) -> bool {
    use Class::{Float, Int, Pointer};
    let (Some(old), Some(new)) = (from.class(), to.class()) else { return false };
    let bits = |ty: Type<'_>, each: u32| ty.lanes().unwrap_or(1) * u64::from(each);
    match (opcode, old, new) {
        (Opcode::BitCast, Int(a) | Float(a), Int(b) | Float(b)) => bits(from, a) == bits(to, b),
        (Opcode::BitCast, Pointer(a), Pointer(b)) => a == b && bits(from, 1) == bits(to, 1),
        _ if from.lanes() != to.lanes() => false,
        (Opcode::Trunc, Int(a), Int(b)) | (Opcode::FpTrunc, Float(a), Float(b)) => a > b,
        (Opcode::ZExt | Opcode::SExt, Int(a), Int(b)) | (Opcode::FpExt, Float(a), Float(b)) => {
            a < b
        }
        (Opcode::AddrSpaceCast, Pointer(a), Pointer(b)) => a != b,
        (Opcode::FpToUi | Opcode::FpToSi, Float(_), Int(_))
        | (Opcode::UiToFp | Opcode::SiToFp, Int(_), Float(_))
        | (Opcode::PtrToInt, Pointer(_), Int(_))
        | (Opcode::IntToPtr, Int(_), Pointer(_)) => true,
        _ => false,
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.raw));
    }
}
