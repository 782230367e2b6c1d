//! Functions and global variables.

use std::iter::successors;
use std::ptr::null_mut;

use crate::sys::{NO_NAME, Ref, borrowed, c_string, llvm};
use crate::{Block, Place, Type, Value, ValueKind};

/// Who else can see and replace a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Linkage {
    /// Visible to other modules.
    External = 0,
    /// A copy, for inlining, of what another module defines.
    AvailableExternally = 1,
    /// Linked only where it is used, and the same in every module.
    LinkOnce = 3,
    /// Kept, unless another module defines it.
    Weak = 5,
    /// One of LLVM's own lists.
    Appending = 7,
    /// Local to the module.
    Internal = 8,
    /// Local to the module, and without a symbol.
    Private = 9,
    /// Null unless another module defines it.
    ExternalWeak = 12,
}

impl<'m> Value<'m> {
    /// Whether this is a function, a global variable, or another name for one.
    pub fn is_symbol(self) -> bool {
        use ValueKind::{Alias, Function, Resolver, Variable};
        matches!(self.kind(), Function | Variable | Alias | Resolver)
    }

    #[track_caller]
    fn symbol(self) -> Ref {
        assert!(self.is_symbol(), "{self} is no symbol");
        self.raw
    }

    /// Whether a symbol is defined elsewhere.
    pub fn is_declaration(self) -> bool {
        llvm!(LLVMIsDeclaration(self.symbol())) != 0
    }

    /// A symbol's linkage.
    pub fn linkage(self) -> Linkage {
        match llvm!(LLVMGetLinkage(self.symbol())) {
            1 => Linkage::AvailableExternally,
            2..=4 => Linkage::LinkOnce,
            5 | 6 | 14 => Linkage::Weak,
            7 => Linkage::Appending,
            8 => Linkage::Internal,
            9 => Linkage::Private,
            12 => Linkage::ExternalWeak,
            _ => Linkage::External,
        }
    }

    /// Whether only this module can name a symbol.
    pub fn is_local(self) -> bool {
        matches!(self.linkage(), Linkage::Internal | Linkage::Private)
    }

    /// Sets a symbol's linkage, and drops what the old one implied: visibility and comdat.
    pub fn set_linkage(self, linkage: Linkage) {
        llvm!(LLVMSetVisibility(self.symbol(), 0));
        llvm!(LLVMSetDLLStorageClass(self.raw, 0));
        llvm!(LLVMSetLinkage(self.raw, linkage as u32));
        if matches!(self.kind(), ValueKind::Function | ValueKind::Variable) {
            llvm!(LLVMSetComdat(self.raw, null_mut()));
        }
    }

    /// A function's signature, or the type of what a variable holds.
    pub fn content_type(self) -> Type<'m> {
        self.module.ty(llvm!(LLVMGlobalGetValueType(self.symbol())))
    }

    /// The section that a symbol asks for, which is usually empty.
    pub fn section(self) -> String {
        borrowed(llvm!(LLVMGetSection(self.symbol())))
    }

    /// Puts a function or variable in a section, or with `""` in the usual one.
    pub fn set_section(self, section: &str) {
        assert!(matches!(self.kind(), ValueKind::Function | ValueKind::Variable));
        let section = c_string(section);
        llvm!(LLVMSetSection(self.raw, section.as_ptr()));
    }

    /// Whether a program may tell this symbol from an equal one by its address.
    pub fn address_matters(self) -> bool {
        const GLOBAL_UNNAMED: u32 = 2;
        llvm!(LLVMGetUnnamedAddress(self.symbol())) != GLOBAL_UNNAMED
    }

    /// A variable's initial value.
    pub fn initializer(self) -> Option<Value<'m>> {
        self.module.maybe_value(llvm!(LLVMGetInitializer(self.expect(ValueKind::Variable))))
    }

    /// Sets a variable's initial value. Without one it is a declaration.
    pub fn set_initializer(self, value: Option<Value<'_>>) {
        assert!(value.is_none_or(|value| value.ty() == self.content_type()));
        let value = value.map_or(null_mut(), |value| {
            value.expect_constant();
            self.module.own(value)
        });
        llvm!(LLVMSetInitializer(self.expect(ValueKind::Variable), value));
    }

    /// Whether this is a variable that is never written.
    pub fn is_read_only(self) -> bool {
        self.kind() == ValueKind::Variable && llvm!(LLVMIsGlobalConstant(self.raw)) != 0
    }

    /// Says whether a variable is never written.
    pub fn set_read_only(self, read_only: bool) {
        llvm!(LLVMSetGlobalConstant(self.expect(ValueKind::Variable), read_only.into()));
    }

    /// Whether each thread has its own copy of a variable.
    pub fn is_thread_local(self) -> bool {
        llvm!(LLVMIsThreadLocal(self.expect(ValueKind::Variable))) != 0
    }

    /// Says that something outside the module may change a variable before any code runs.
    pub fn set_externally_initialized(self) {
        llvm!(LLVMSetExternallyInitialized(self.expect(ValueKind::Variable), 1));
    }

    fn function(self) -> Ref {
        self.expect(ValueKind::Function)
    }

    /// Whether this is one of LLVM's own functions.
    pub fn is_intrinsic(self) -> bool {
        self.is_function() && llvm!(LLVMGetIntrinsicID(self.raw)) != 0
    }

    /// A function's parameters.
    pub fn parameters(self) -> Vec<Value<'m>> {
        let count = llvm!(LLVMCountParams(self.function()));
        (0..count).map(|index| self.module.value(llvm!(LLVMGetParam(self.raw, index)))).collect()
    }

    /// A function's blocks, the entry first.
    pub fn blocks(self) -> Vec<Block<'m>> {
        let first = self.module.maybe_block(llvm!(LLVMGetFirstBasicBlock(self.function())));
        successors(first, |last| self.module.maybe_block(llvm!(LLVMGetNextBasicBlock(last.raw))))
            .collect()
    }

    /// The first block of a function that has a body.
    pub fn entry(self) -> Block<'m> {
        self.module.block(llvm!(LLVMGetFirstBasicBlock(self.function())))
    }

    /// A function's instructions.
    pub fn instructions(self) -> Vec<Value<'m>> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    /// Adds a block at the end of a function.
    pub fn add_block(self, name: &str) -> Block<'m> {
        let context = self.module.context().raw();
        let raw = llvm!(LLVMAppendBasicBlockInContext(context, self.function(), NO_NAME));
        self.module.block(raw).named(name)
    }

    /// The calls of a function, not counting those that only pass its address.
    pub fn calls(self) -> Vec<Value<'m>> {
        let mut calls = self.users();
        calls.retain(|user| user.is_call() && user.callee() == self);
        // Use lists run from the newest use to the oldest.
        calls.reverse();
        let mut seen = std::collections::HashSet::new();
        calls.retain(|&call| seen.insert(call));
        calls
    }

    /// The calling convention of a function or call, as LLVM numbers them.
    pub fn convention(self) -> u32 {
        if self.is_call() {
            llvm!(LLVMGetInstructionCallConv(self.raw))
        } else {
            llvm!(LLVMGetFunctionCallConv(self.function()))
        }
    }

    /// Sets the calling convention of a function or call.
    pub fn set_convention(self, convention: u32) {
        assert!(convention < 1024, "there is no calling convention {convention}");
        if self.is_call() {
            llvm!(LLVMSetInstructionCallConv(self.raw, convention));
        } else {
            llvm!(LLVMSetFunctionCallConv(self.function(), convention));
        }
    }

    /// Forgets the function that unwinds a function's frames.
    pub fn clear_personality(self) {
        if llvm!(LLVMHasPersonalityFn(self.function())) != 0 {
            llvm!(LLVMSetPersonalityFn(self.raw, null_mut()));
        }
    }

    /// Turns a function into a declaration.
    pub fn delete_body(self) {
        let blocks = self.blocks();
        self.instructions().into_iter().for_each(Value::erase);
        for block in blocks {
            llvm!(LLVMRemoveBasicBlockFromParent(block.raw));
            self.module.erased_blocks.borrow_mut().push(block.raw);
        }
        self.forget_body();
    }

    /// Moves this function's blocks to the end of `other`. Both keep their debug information, and
    /// uses of the parameters are not changed.
    pub fn move_blocks_to(self, other: Value<'_>) {
        other.function();
        let other = self.module.own(other);
        for block in self.blocks() {
            llvm!(LLVMRemoveBasicBlockFromParent(block.raw));
            llvm!(LLVMAppendExistingBasicBlock(other, block.raw));
        }
    }

    /// Moves this function's name, body and debug information to a new one of type `signature`.
    /// The caller replaces the uses of the old parameters, and of the old function.
    pub fn move_body(self, signature: Type<'_>) -> Value<'m> {
        let moved = self.hand_over(signature);
        ["allockind", "allocsize", "memory"].into_iter().for_each(|name| moved.unmark(name));
        moved
    }

    fn hand_over(self, signature: Type<'_>) -> Value<'m> {
        let name = self.name();
        self.set_name("");
        let moved = self.module.add_function(&name, signature);
        moved.set_linkage(self.linkage());
        moved.set_convention(self.convention());
        moved.copy_attributes(Place::Function, self, Place::Function);
        self.move_blocks_to(moved);
        let subprogram = llvm!(LLVMGetSubprogram(self.raw));
        if !subprogram.is_null() {
            llvm!(LLVMSetSubprogram(moved.raw, subprogram));
        }
        self.forget_body();
        moved
    }

    fn forget_body(self) {
        self.clear_personality();
        llvm!(LLVMGlobalClearMetadata(self.raw));
        self.set_linkage(Linkage::External);
    }

    /// Moves this function's name, body and attributes to a new one of type `signature`, whose
    /// first parameters are the old ones. The old function is left as a nameless declaration, with
    /// its users; returns in the body are not changed.
    pub fn move_to_signature(self, signature: Type<'_>) -> Value<'m> {
        let moved = self.hand_over(signature);
        if signature.result() == self.content_type().result() {
            moved.copy_attributes(Place::Result, self, Place::Result);
        }
        for (index, (old, new)) in (0..).zip(self.parameters().into_iter().zip(moved.parameters()))
        {
            moved.copy_attributes(Place::Parameter(index), self, Place::Parameter(index));
            new.set_name(&old.name());
            old.replace_uses(new);
        }
        moved
    }
}
