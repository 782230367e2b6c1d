//! Reading and changing instructions.

use std::ptr::null_mut;

use crate::sys::{Ref, counted, llvm};
use crate::{Block, Type, Value, ValueKind, versions};

macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $number:literal),* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(missing_docs)]
        #[non_exhaustive]
        pub enum $name { $($variant = $number,)* Other = 255 }

        impl From<u32> for $name {
            fn from(number: u32) -> $name {
                match number {
                    $($number => $name::$variant,)*
                    _ => $name::Other,
                }
            }
        }
    };
}
pub(crate) use numbered;

numbered! {
    /// What an instruction or constant expression does, named as in LLVM's language reference.
    Opcode {
        Ret = 1, Br = 2, Switch = 3, IndirectBr = 4, Invoke = 5, Unreachable = 7, Add = 8, FAdd = 9,
        Sub = 10, FSub = 11, Mul = 12, FMul = 13, UDiv = 14, SDiv = 15, FDiv = 16, URem = 17,
        SRem = 18, FRem = 19, Shl = 20, LShr = 21, AShr = 22, And = 23, Or = 24, Xor = 25,
        Alloca = 26, Load = 27, Store = 28, GetElementPtr = 29, Trunc = 30, ZExt = 31, SExt = 32,
        FpToUi = 33, FpToSi = 34, UiToFp = 35, SiToFp = 36, FpTrunc = 37, FpExt = 38, PtrToInt = 39,
        IntToPtr = 40, BitCast = 41, ICmp = 42, FCmp = 43, Phi = 44, Call = 45, Select = 46,
        VaArg = 49, ExtractElement = 50, InsertElement = 51, ShuffleVector = 52, ExtractValue = 53,
        InsertValue = 54, Fence = 55, CmpXchg = 56, AtomicRmw = 57, Resume = 58, LandingPad = 59,
        AddrSpaceCast = 60, CleanupRet = 61, CatchRet = 62, CatchPad = 63, CleanupPad = 64,
        CatchSwitch = 65, FNeg = 66, CallBr = 67, Freeze = 68, PtrToAddr = 69
    }
}

numbered! {
    /// A comparison of integers or pointers.
    Predicate {
        Eq = 32, Ne = 33, Ugt = 34, Uge = 35, Ult = 36, Ule = 37, Sgt = 38, Sge = 39, Slt = 40,
        Sle = 41
    }
}

const ACCESSES: [Opcode; 4] = [Opcode::Load, Opcode::Store, Opcode::AtomicRmw, Opcode::CmpXchg];

impl<'m> Value<'m> {
    /// Whether this is an instruction.
    pub fn is_instruction(self) -> bool {
        self.kind() == ValueKind::Instruction
    }

    /// What an instruction or constant expression does. It is never [`Opcode::Other`].
    pub fn opcode(self) -> Option<Opcode> {
        let number = match self.kind() {
            ValueKind::Instruction => llvm!(LLVMGetInstructionOpcode(self.raw)),
            ValueKind::Expression => llvm!(LLVMGetConstOpcode(self.raw)),
            _ => return None,
        };
        // The C API takes `no_cfi` and `dso_local_equivalent` for instructions without an opcode.
        let unknown = || panic!("{}", versions::unknown(self));
        (number != 0).then(|| versions::opcode(number).unwrap_or_else(unknown))
    }

    /// Whether this is an instruction or constant expression that does `opcode`.
    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    #[track_caller]
    pub(crate) fn one_of(self, opcodes: &[Opcode]) -> Ref {
        let found = self.opcode().is_some_and(|opcode| opcodes.contains(&opcode));
        assert!(found, "{self} is none of {opcodes:?}");
        assert!(!self.is_instruction() || !self.is_erased(), "the instruction was erased");
        self.raw
    }

    /// Whether an instruction has been erased.
    pub fn is_erased(self) -> bool {
        llvm!(LLVMGetInstructionParent(self.expect(ValueKind::Instruction))).is_null()
    }

    /// The block that holds an instruction.
    #[track_caller]
    pub fn block(self) -> Block<'m> {
        self.module.block(llvm!(LLVMGetInstructionParent(self.expect(ValueKind::Instruction))))
    }

    /// The function that holds an instruction or parameter.
    pub fn parent(self) -> Value<'m> {
        match self.kind() {
            ValueKind::Argument => self.module.value(llvm!(LLVMGetParamParent(self.raw))),
            _ => self.block().function(),
        }
    }

    /// The next instruction of the block.
    pub fn next(self) -> Option<Value<'m>> {
        self.block();
        self.module.maybe_value(llvm!(LLVMGetNextInstruction(self.raw)))
    }

    /// The previous instruction of the block.
    pub fn previous(self) -> Option<Value<'m>> {
        self.block();
        self.module.maybe_value(llvm!(LLVMGetPreviousInstruction(self.raw)))
    }

    /// Removes an instruction. Whatever still uses it gets `poison`.
    pub fn erase(self) {
        if self.is_erased() {
            return;
        }
        if !self.ty().is_void() {
            self.replace_uses(self.ty().poison());
        }
        for index in 0..llvm!(LLVMGetNumOperands(self.raw)) as u32 {
            llvm!(LLVMSetOperand(self.raw, index, null_mut()));
        }
        self.detach();
        self.module.erased.borrow_mut().push(self.raw);
    }

    /// Erases an instruction, and gives its users and its name to `other`.
    #[track_caller]
    pub fn replace_with(self, other: Value<'_>) {
        let name = self.name();
        if !self.ty().is_void() {
            self.replace_uses(other);
        }
        self.erase();
        if other.is_instruction() && other.name().is_empty() {
            other.set_name(&name);
        }
    }

    /// Whether this is a `call`, `invoke` or `callbr`.
    pub fn is_call(self) -> bool {
        matches!(self.opcode(), Some(Opcode::Call | Opcode::Invoke | Opcode::CallBr))
    }

    #[track_caller]
    fn call(self) -> Ref {
        self.one_of(&[Opcode::Call, Opcode::Invoke, Opcode::CallBr])
    }

    /// What a call calls: a function, a pointer, or inline assembly.
    #[track_caller]
    pub fn callee(self) -> Value<'m> {
        self.module.value(llvm!(LLVMGetCalledValue(self.call())))
    }

    /// The function that this calls, if it is a call and names one.
    pub fn called_function(self) -> Option<Value<'m>> {
        self.is_call().then(|| self.callee()).filter(|callee| callee.is_function())
    }

    /// The signature that a call assumes.
    pub fn call_signature(self) -> Type<'m> {
        self.module.ty(llvm!(LLVMGetCalledFunctionType(self.call())))
    }

    /// A call's arguments.
    pub fn arguments(self) -> Vec<Value<'m>> {
        self.operands().take(llvm!(LLVMGetNumArgOperands(self.call())) as usize).collect()
    }

    /// The tags of a call's operand bundles.
    #[doc(hidden)]
    pub fn bundle_tags(self) -> Vec<String> {
        assert!(self.is_call(), "{self} is no call");
        let tag = |index| {
            let bundle = llvm!(LLVMGetOperandBundleAtIndex(self.raw, index));
            let tag = counted(|length| llvm!(LLVMGetOperandBundleTag(bundle, length)));
            llvm!(LLVMDisposeOperandBundle(bundle));
            tag
        };
        (0..llvm!(LLVMGetNumOperandBundles(self.raw))).map(tag).collect()
    }

    /// Removes a `call`'s claim that the callee does not touch the caller's stack.
    pub fn clear_tail_call(self) {
        llvm!(LLVMSetTailCallKind(self.one_of(&[Opcode::Call]), 0));
    }

    /// A phi's values, each with the block that it comes from.
    pub fn incoming(self) -> Vec<(Value<'m>, Block<'m>)> {
        let entry = |index| {
            (
                self.module.value(llvm!(LLVMGetIncomingValue(self.raw, index))),
                self.module.block(llvm!(LLVMGetIncomingBlock(self.raw, index))),
            )
        };
        (0..llvm!(LLVMCountIncoming(self.one_of(&[Opcode::Phi])))).map(entry).collect()
    }

    /// Adds an entry to a phi.
    pub fn add_incoming(self, value: Value<'_>, from: Block<'_>) {
        assert_eq!(self.ty(), value.ty(), "a phi takes its own type");
        let (mut value, mut from) = (self.module.own(value), self.module.own_block(from));
        llvm!(LLVMAddIncoming(self.one_of(&[Opcode::Phi]), &mut value, &mut from, 1));
    }

    /// Adds a case to a `switch`.
    pub fn add_case(self, value: Value<'_>, target: Block<'_>) {
        assert!(
            value.kind() == ValueKind::Int && value.ty() == self.operand(0).ty(),
            "{value} is no case"
        );
        let (value, target) = (self.module.own(value), self.module.own_block(target));
        llvm!(LLVMAddCase(self.one_of(&[Opcode::Switch]), value, target));
    }

    /// The type that an `alloca` makes room for.
    pub fn allocated_type(self) -> Type<'m> {
        self.module.ty(llvm!(LLVMGetAllocatedType(self.one_of(&[Opcode::Alloca]))))
    }

    /// The type that a `getelementptr` indexes.
    pub fn indexed_type(self) -> Type<'m> {
        self.module.ty(llvm!(LLVMGetGEPSourceElementType(self.one_of(&[Opcode::GetElementPtr]))))
    }

    fn aligned(self) -> Ref {
        use Opcode::{Alloca, AtomicRmw, CmpXchg, Load, Store};
        match self.kind() {
            ValueKind::Variable => self.raw,
            _ => self.one_of(&[Alloca, Load, Store, AtomicRmw, CmpXchg]),
        }
    }

    /// The alignment of a variable (0 if it gives none), an `alloca` or an access.
    pub fn align(self) -> u32 {
        llvm!(LLVMGetAlignment(self.aligned()))
    }

    /// Sets the alignment of a variable, an `alloca` or an access.
    pub fn set_align(self, align: u32) {
        assert!(align.is_power_of_two(), "{align} is no alignment");
        llvm!(LLVMSetAlignment(self.aligned(), align));
    }

    /// Whether this is an `or` whose operands have no bit in common, and so also a sum.
    pub fn is_disjoint(self) -> bool {
        self.is_instruction() && self.is(Opcode::Or) && llvm!(LLVMGetIsDisjoint(self.raw)) != 0
    }

    /// Whether this is a `getelementptr inbounds nuw`.
    #[doc(hidden)]
    pub fn goes_forwards_within_object(self) -> bool {
        const BOTH: u32 = 1 | 4;
        self.is_instruction()
            && self.is(Opcode::GetElementPtr)
            && llvm!(LLVMGEPGetNoWrapFlags(self.raw)) & BOTH == BOTH
    }

    /// Makes an `add`, `sub`, `mul` or `shl` poison if it overflows as signed. Anything else stays
    /// as it is.
    #[doc(hidden)]
    pub fn promise_no_signed_wrap(self) {
        use Opcode::{Add, Mul, Shl, Sub};
        if self.is_instruction() && matches!(self.opcode(), Some(Add | Sub | Mul | Shl)) {
            llvm!(LLVMSetNSW(self.live(), 1));
        }
    }

    /// What an `icmp` asks.
    pub fn predicate(self) -> Predicate {
        llvm!(LLVMGetICmpPredicate(self.one_of(&[Opcode::ICmp]))).into()
    }

    /// Whether an access to memory is volatile.
    pub fn is_volatile(self) -> bool {
        llvm!(LLVMGetVolatile(self.one_of(&ACCESSES))) != 0
    }

    /// Makes an access to memory volatile, or not.
    pub fn set_volatile(self, volatile: bool) {
        llvm!(LLVMSetVolatile(self.one_of(&ACCESSES), volatile.into()));
    }

    /// Whether a `landingpad` stops an exception, as against cleaning up or ending the program.
    pub fn catches(self) -> bool {
        (0..llvm!(LLVMGetNumClauses(self.one_of(&[Opcode::LandingPad]))))
            .any(|index| self.module.value(llvm!(LLVMGetClause(self.raw, index))).ty().is_pointer())
    }

    /// What an `fcmp` asks, as bits: 1 equal, 2 greater, 4 less, 8 unordered.
    pub fn float_predicate(self) -> u32 {
        llvm!(LLVMGetFCmpPredicate(self.one_of(&[Opcode::FCmp])))
    }

    /// The lanes that a `shufflevector` picks; `None` is poison.
    pub fn shuffle_mask(self) -> Vec<Option<u32>> {
        self.expect(ValueKind::Instruction);
        let count = llvm!(LLVMGetNumMaskElements(self.one_of(&[Opcode::ShuffleVector])));
        (0..count).map(|lane| llvm!(LLVMGetMaskValue(self.raw, lane)).try_into().ok()).collect()
    }

    /// The path of an `extractvalue` or `insertvalue`.
    pub fn indices(self) -> Vec<u32> {
        let count =
            llvm!(LLVMGetNumIndices(self.one_of(&[Opcode::ExtractValue, Opcode::InsertValue])));
        let bytes = crate::sys::bytes(llvm!(LLVMGetIndices(self.raw)).cast(), 4 * count as usize);
        bytes.as_chunks().0.iter().map(|&index| u32::from_ne_bytes(index)).collect()
    }

    /// The cases of a `switch`. Its default is its block's first successor.
    pub fn cases(self) -> Vec<(Value<'m>, Block<'m>)> {
        self.one_of(&[Opcode::Switch]);
        let targets = (1..).zip(self.block().successors().into_iter().skip(1));
        targets.map(|(index, target)| (versions::case_value(self, index), target)).collect()
    }

    /// An instruction's fast-math flags, as bits: 1 reassoc, 2 nnan, 4 ninf, 8 nsz, 16 arcp,
    /// 32 contract, 64 afn. `None` if it cannot have any.
    pub fn fast_math(self) -> Option<u32> {
        let can = llvm!(LLVMCanValueUseFastMathFlags(self.expect(ValueKind::Instruction))) != 0;
        can.then(|| llvm!(LLVMGetFastMathFlags(self.raw)))
    }

    /// Adds fast-math flags to an instruction that can have them.
    pub fn add_fast_math(self, flags: u32) {
        if let Some(old) = self.fast_math() {
            llvm!(LLVMSetFastMathFlags(self.raw, old | flags));
        }
    }

    /// Makes a hint such as `llvm.loop.unroll.full` the only one of the loop that this branch closes.
    #[doc(hidden)]
    pub fn set_loop_hint(self, hint: &str) {
        let context = self.module.context().raw();
        let mut text = llvm!(LLVMMDStringInContext2(context, hint.as_ptr().cast(), hint.len()));
        // A loop's node starts with itself.
        let itself = llvm!(LLVMTemporaryMDNode(context, null_mut(), 0));
        let mut parts = [itself, llvm!(LLVMMDNodeInContext2(context, &mut text, 1))];
        let node = llvm!(LLVMMDNodeInContext2(context, parts.as_mut_ptr(), parts.len()));
        llvm!(LLVMMetadataReplaceAllUsesWith(itself, node));
        let kind = llvm!(LLVMGetMDKindIDInContext(context, c"llvm.loop".as_ptr(), 9));
        let node = llvm!(LLVMMetadataAsValue(context, node));
        llvm!(LLVMSetMetadata(self.one_of(&[Opcode::Br]), kind, node));
    }

    /// Gives an instruction empty metadata of a kind, such as `invariant.load`, or takes it away.
    pub fn set_tag(self, kind: &str, present: bool) {
        // LLVM casts these to the nodes that it expects, without a look.
        assert!(!["dbg", "DIAssignID"].contains(&kind), "`{kind}` cannot be empty");
        let context = self.module.context().raw();
        let kind =
            llvm!(LLVMGetMDKindIDInContext(context, kind.as_ptr().cast(), kind.len() as u32));
        let empty = llvm!(LLVMMDNodeInContext2(context, null_mut(), 0));
        let node = if present { llvm!(LLVMMetadataAsValue(context, empty)) } else { null_mut() };
        llvm!(LLVMSetMetadata(self.expect(ValueKind::Instruction), kind, node));
    }
}
