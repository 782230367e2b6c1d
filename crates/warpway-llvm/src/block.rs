//! Basic blocks.

use std::fmt;
use std::iter::successors;

use crate::sys::{NO_NAME, Ref, llvm};
use crate::{Builder, Module, Value};

/// A basic block.
#[derive(Clone, Copy)]
pub struct Block<'m> {
    pub(crate) raw: Ref,
    pub(crate) module: &'m Module,
}

crate::value::identity!(Block);

impl Module {
    #[track_caller]
    pub(crate) fn block(&self, raw: Ref) -> Block<'_> {
        self.maybe_block(raw).expect("LLVM returned a block")
    }

    pub(crate) fn maybe_block(&self, raw: Ref) -> Option<Block<'_>> {
        (!raw.is_null()).then_some(Block { raw, module: self })
    }
}

impl<'m> Block<'m> {
    fn as_value(self) -> Value<'m> {
        self.module.value(llvm!(LLVMBasicBlockAsValue(self.raw)))
    }

    pub(crate) fn named(self, name: &str) -> Block<'m> {
        self.as_value().set_name(name);
        self
    }

    /// The block's label, which may be empty.
    pub fn label(self) -> String {
        self.as_value().name()
    }

    /// The function that holds the block.
    pub fn function(self) -> Value<'m> {
        self.module.value(llvm!(LLVMGetBasicBlockParent(self.raw)))
    }

    /// The first instruction.
    pub fn first(self) -> Option<Value<'m>> {
        self.module.maybe_value(llvm!(LLVMGetFirstInstruction(self.raw)))
    }

    /// The instructions, in order.
    pub fn instructions(self) -> Vec<Value<'m>> {
        successors(self.first(), |last| last.next()).collect()
    }

    /// The last instruction of a finished block.
    pub fn terminator(self) -> Value<'m> {
        self.module.value(llvm!(LLVMGetBasicBlockTerminator(self.raw)))
    }

    pub(crate) fn maybe_terminator(self) -> Option<Value<'m>> {
        self.module.maybe_value(llvm!(LLVMGetBasicBlockTerminator(self.raw)))
    }

    /// Where a finished block may go next, once for each edge.
    pub fn successors(self) -> Vec<Block<'m>> {
        let terminator = self.terminator().raw;
        (0..llvm!(LLVMGetNumSuccessors(terminator)))
            .map(|index| self.module.block(llvm!(LLVMGetSuccessor(terminator, index))))
            .collect()
    }

    /// The blocks that may come here, once for each edge.
    pub fn predecessors(self) -> Vec<Block<'m>> {
        let users = self.as_value().users().into_iter();
        users.filter(|user| user.is_instruction()).map(Value::block).collect()
    }

    /// Makes this block's edges to `old` go to `new`. Phis are not changed.
    pub fn redirect(self, old: Block<'_>, new: Block<'_>) {
        for (index, successor) in (0..).zip(self.successors()) {
            if successor == old {
                llvm!(LLVMSetSuccessor(self.terminator().raw, index, self.module.own_block(new)));
            }
        }
    }

    /// Adds an empty block before this one.
    pub fn insert_before(self, name: &str) -> Block<'m> {
        let context = self.module.context().raw();
        self.module
            .block(llvm!(LLVMInsertBasicBlockInContext(
                context,
                self.module.own_block(self),
                NO_NAME
            )))
            .named(name)
    }
}

impl<'m> Value<'m> {
    /// The blocks of a function that can be reached, each after all that dominate it.
    pub fn reverse_postorder(self) -> Vec<Block<'m>> {
        crate::graph::reverse_postorder(self.entry(), Block::successors)
    }

    /// Whether a function jumps to a block that was erased, or that another function has.
    pub(crate) fn has_stray_edge(self) -> bool {
        let finished = self.blocks().into_iter().filter(|it| it.maybe_terminator().is_some());
        let mut targets = finished.flat_map(Block::successors);
        targets.any(|block| llvm!(LLVMGetBasicBlockParent(block.raw)) != self.raw)
    }

    /// Moves the instructions before this one into a new block, which takes over the edges into
    /// the old one and is returned without a terminator. The old block keeps its outgoing edges,
    /// so no phi changes.
    pub fn split_before(self) -> Block<'m> {
        let tail = self.block();
        let name = tail.as_value().name();
        let head = tail.named("").insert_before(&name);
        for predecessor in tail.predecessors() {
            predecessor.redirect(tail, head);
        }
        let builder = Builder::unlocated(head);
        while let Some(first) = tail.first().filter(|&first| first != self) {
            builder.take(first);
        }
        head
    }
}

impl fmt::Display for Block<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_value().fmt(f)
    }
}
