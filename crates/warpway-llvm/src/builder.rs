//! Making instructions.

use crate::sys::{NO_NAME, Ref, llvm};
use crate::{
    AtomicOp, Block, Module, Opcode, Ordering, Place, Predicate, Type, TypeKind, Value, ValueKind,
};

/// A place at which instructions are added. Operations on constants fold instead.
pub struct Builder<'m> {
    raw: Ref,
    module: &'m Module,
}

macro_rules! build {
    ($builder:ident, $function:ident($($argument:expr),*)) => {
        $builder.module.value(llvm!($function($builder.raw, $($argument),*)))
    };
}

impl<'m> Builder<'m> {
    pub(crate) fn new(module: &'m Module) -> Builder<'m> {
        Builder { raw: llvm!(LLVMCreateBuilderInContext(module.context().raw())), module }
    }

    pub(crate) fn unlocated(block: Block<'m>) -> Builder<'m> {
        let builder = Builder::new(block.module);
        llvm!(LLVMPositionBuilderAtEnd(builder.raw, block.raw));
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
        let fallback = llvm!(LLVMGetCurrentDebugLocation2(builder.raw));
        llvm!(LLVMPositionBuilderBefore(builder.raw, instruction.raw));
        llvm!(LLVMSetCurrentDebugLocation2(builder.raw, fallback));
        builder.located_at(instruction)
    }

    /// Builds at the start of `function`, where stack slots belong.
    pub fn at_start(function: Value<'m>) -> Builder<'m> {
        function.entry().first().map_or_else(|| Builder::at_end(function.entry()), Builder::before)
    }

    /// Gives what is built from now on the source location of `instruction`, if it has one.
    pub fn located_at(self, instruction: Value<'_>) -> Builder<'m> {
        let location =
            llvm!(LLVMInstructionGetDebugLoc(instruction.expect(ValueKind::Instruction)));
        if !location.is_null() {
            llvm!(LLVMSetCurrentDebugLocation2(self.raw, location));
        }
        self
    }

    /// The module being built.
    pub fn module(&self) -> &'m Module {
        self.module
    }

    /// Moves an instruction here.
    pub fn take(&self, instruction: Value<'_>) {
        instruction.block();
        let name = instruction.name();
        let location = llvm!(LLVMInstructionGetDebugLoc(instruction.raw));
        llvm!(LLVMInstructionRemoveFromParent(instruction.raw));
        llvm!(LLVMInsertIntoBuilderWithName(self.raw, instruction.raw, NO_NAME));
        llvm!(LLVMInstructionSetDebugLoc(instruction.raw, location));
        instruction.set_name(&name);
    }

    /// Adds a copy of an instruction.
    pub fn copy(&self, instruction: Value<'_>) -> Value<'m> {
        let copy = llvm!(LLVMInstructionClone(instruction.expect(ValueKind::Instruction)));
        llvm!(LLVMInsertIntoBuilderWithName(self.raw, copy, NO_NAME));
        self.module.value(copy)
    }

    /// `ret`.
    pub fn ret(&self, value: Option<Value<'_>>) -> Value<'m> {
        match value {
            Some(value) => build!(self, LLVMBuildRet(value.raw)),
            None => build!(self, LLVMBuildRetVoid()),
        }
    }

    /// An unconditional branch.
    pub fn jump(&self, target: Block<'_>) -> Value<'m> {
        build!(self, LLVMBuildBr(target.raw))
    }

    /// A conditional branch.
    pub fn branch(&self, condition: Value<'_>, then: Block<'_>, otherwise: Block<'_>) -> Value<'m> {
        build!(self, LLVMBuildCondBr(condition.raw, then.raw, otherwise.raw))
    }

    /// A `switch` with no cases yet.
    pub fn switch(&self, value: Value<'_>, otherwise: Block<'_>) -> Value<'m> {
        build!(self, LLVMBuildSwitch(value.raw, otherwise.raw, 0))
    }

    /// `unreachable`.
    pub fn unreachable(&self) -> Value<'m> {
        build!(self, LLVMBuildUnreachable())
    }

    /// An arithmetic or logical operation.
    pub fn binary(&self, opcode: Opcode, left: Value<'_>, right: Value<'_>) -> Value<'m> {
        assert!((Opcode::Add as u32..=Opcode::Xor as u32).contains(&(opcode as u32)));
        assert_eq!(left.ty(), right.ty());
        build!(self, LLVMBuildBinOp(opcode as u32, left.raw, right.raw, NO_NAME))
    }

    /// `fneg`.
    pub fn negate_float(&self, value: Value<'_>) -> Value<'m> {
        build!(self, LLVMBuildFNeg(value.raw, NO_NAME))
    }

    /// A conversion. To the value's own type it is nothing.
    pub fn cast(&self, opcode: Opcode, value: Value<'_>, ty: Type<'_>) -> Value<'m> {
        let plain = (Opcode::Trunc as u32..=Opcode::BitCast as u32).contains(&(opcode as u32));
        assert!(plain || opcode == Opcode::AddrSpaceCast);
        build!(self, LLVMBuildCast(opcode as u32, value.raw, ty.raw, NO_NAME))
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
        assert_eq!(left.ty(), right.ty());
        build!(self, LLVMBuildICmp(predicate as u32, left.raw, right.raw, NO_NAME))
    }

    /// `fcmp`, with a predicate as [`Value::float_predicate`] gives it.
    pub fn compare_floats(&self, predicate: u32, left: Value<'_>, right: Value<'_>) -> Value<'m> {
        assert!(predicate < 16 && left.ty() == right.ty());
        build!(self, LLVMBuildFCmp(predicate, left.raw, right.raw, NO_NAME))
    }

    /// `select`.
    pub fn select(&self, condition: Value<'_>, then: Value<'_>, otherwise: Value<'_>) -> Value<'m> {
        assert_eq!(then.ty(), otherwise.ty());
        build!(self, LLVMBuildSelect(condition.raw, then.raw, otherwise.raw, NO_NAME))
    }

    /// A phi with no entries yet.
    pub fn phi(&self, ty: Type<'_>) -> Value<'m> {
        build!(self, LLVMBuildPhi(ty.raw, NO_NAME))
    }

    /// `freeze`.
    pub fn freeze(&self, value: Value<'_>) -> Value<'m> {
        build!(self, LLVMBuildFreeze(value.raw, NO_NAME))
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
        let mut arguments: Vec<_> = arguments.iter().map(|argument| argument.raw).collect();
        let (start, count) = (arguments.as_mut_ptr(), arguments.len() as u32);
        build!(self, LLVMBuildCall2(signature.raw, callee.raw, start, count, NO_NAME))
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
        let slot = build!(self, LLVMBuildAlloca(ty.raw, NO_NAME));
        slot.set_align(align);
        slot
    }

    /// `load`.
    pub fn load(&self, ty: Type<'_>, address: Value<'_>, align: u32) -> Value<'m> {
        let load = build!(self, LLVMBuildLoad2(ty.raw, address.raw, NO_NAME));
        load.set_align(align);
        load
    }

    /// `store`.
    pub fn store(&self, value: Value<'_>, address: Value<'_>, align: u32) -> Value<'m> {
        let store = build!(self, LLVMBuildStore(value.raw, address.raw));
        store.set_align(align);
        store
    }

    /// The address `bytes` bytes after `base`.
    pub fn offset_by(&self, base: Value<'m>, bytes: Value<'_>) -> Value<'m> {
        if bytes.is_zero() {
            return base;
        }
        assert!(base.ty().scalar().is_pointer(), "{base} is no address");
        let mut index = bytes.raw;
        build!(self, LLVMBuildGEP2(self.module.int(8).raw, base.raw, &mut index, 1, NO_NAME))
    }

    /// The address a fixed number of bytes after `base`.
    pub fn offset(&self, base: Value<'m>, bytes: u64) -> Value<'m> {
        self.offset_by(base, self.module.i64(bytes))
    }

    /// Member `index` of a struct, array or vector.
    pub fn extract(&self, whole: Value<'_>, index: u32) -> Value<'m> {
        assert!(u64::from(index) < whole.ty().len());
        if whole.ty().kind() == TypeKind::Vector {
            return build!(
                self,
                LLVMBuildExtractElement(whole.raw, self.module.i32(index).raw, NO_NAME)
            );
        }
        build!(self, LLVMBuildExtractValue(whole.raw, index, NO_NAME))
    }

    /// A struct, array or vector with member `index` replaced.
    pub fn insert(&self, whole: Value<'_>, index: u32, member: Value<'_>) -> Value<'m> {
        assert_eq!(whole.ty().member(index), member.ty());
        if whole.ty().kind() == TypeKind::Vector {
            let index = self.module.i32(index).raw;
            return build!(self, LLVMBuildInsertElement(whole.raw, member.raw, index, NO_NAME));
        }
        build!(self, LLVMBuildInsertValue(whole.raw, member.raw, index, NO_NAME))
    }

    /// A struct, array or vector of these members.
    pub fn compose(&self, ty: Type<'m>, members: impl IntoIterator<Item = Value<'m>>) -> Value<'m> {
        (0..)
            .zip(members)
            .fold(ty.poison(), |whole, (index, member)| self.insert(whole, index, member))
    }

    /// Copies `size` bytes between places that do not overlap.
    pub fn copy_bytes(&self, to: Value<'_>, from: Value<'_>, size: Value<'_>) -> Value<'m> {
        build!(self, LLVMBuildMemCpy(to.raw, 1, from.raw, 1, size.raw))
    }

    /// The address of element `index` of an array of `ty` that starts at `base`.
    pub fn element(&self, ty: Type<'_>, base: Value<'_>, index: Value<'_>) -> Value<'m> {
        assert!(base.ty().is_pointer() && ty.is_sized(), "{base} is no array of {ty}");
        let mut index = index.raw;
        build!(self, LLVMBuildGEP2(ty.raw, base.raw, &mut index, 1, NO_NAME))
    }

    /// An atomic `load` of an integer that is aligned to its size.
    pub fn load_atomic(&self, ty: Type<'_>, address: Value<'_>, ordering: Ordering) -> Value<'m> {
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
        assert!(op != AtomicOp::Other && ordering as u32 >= Ordering::Relaxed as u32);
        build!(self, LLVMBuildAtomicRMW(op as u32, address.raw, value.raw, ordering as u32, 0))
    }

    /// A strong `cmpxchg`, which keeps as much of `ordering` when it fails as a load can have.
    pub fn compare_exchange(
        &self,
        address: Value<'_>,
        expected: Value<'_>,
        new: Value<'_>,
        ordering: Ordering,
    ) -> Value<'m> {
        assert!(expected.ty() == new.ty() && ordering as u32 >= Ordering::Relaxed as u32);
        let failure = match ordering {
            Ordering::Release => Ordering::Relaxed,
            Ordering::AcqRel => Ordering::Acquire,
            same => same,
        };
        let (success, failure) = (ordering as u32, failure as u32);
        build!(
            self,
            LLVMBuildAtomicCmpXchg(address.raw, expected.raw, new.raw, success, failure, 0)
        )
    }

    /// A fence between all threads.
    pub fn fence(&self, ordering: Ordering) -> Value<'m> {
        build!(self, LLVMBuildFence(ordering as u32, 0, NO_NAME))
    }
}

impl Value<'_> {
    /// Gives this call the attributes of `call`, whose arguments it starts with.
    pub fn copy_call_attributes(self, call: Value<'_>) {
        let parameters = (0..call.arguments().len() as u32).map(Place::Parameter);
        let result = (self.ty() == call.ty()).then_some(Place::Result);
        for place in parameters.chain(result).chain([Place::Function]) {
            self.copy_attributes(place, call, place);
        }
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.raw));
    }
}
