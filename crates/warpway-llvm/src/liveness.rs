//! Keeps every handle that reaches LLVM alive, and in its own module.
//!
//! A handle borrows its module, and whatever frees instructions or symbols takes `&mut Module`. Two
//! kinds of thing escape that, because the context owns them: compound constants, and metadata that
//! wraps a value. LLVM frees them when a symbol in them is replaced, and when passes run on *any*
//! module of the context. So their handles carry the time of their making, and expire.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};

use crate::metadata::holds_values;
use crate::sys::{Ref, llvm};
use crate::versions::{self, Class};
use crate::{Block, Module, Type, Value, ValueKind};

/// A context's record of what it may have freed.
#[derive(Default)]
pub(crate) struct Clock {
    now: Cell<u64>,
    swept: Cell<u64>,
    replaced: RefCell<HashMap<Ref, u64>>,
}

/// When a handle was made, if it can expire.
#[derive(Clone, Copy)]
pub(crate) struct Birth(u64);

impl Birth {
    pub(crate) const LASTING: Birth = Birth(u64::MAX);
}

impl Clock {
    pub(crate) fn birth(&self) -> Birth {
        Birth(self.now.get())
    }

    fn tick(&self) -> u64 {
        self.now.update(|now| now + 1);
        self.now.get()
    }

    /// LLVM may have freed any of them.
    pub(crate) fn sweep(&self) {
        self.swept.set(self.tick());
        self.replaced.borrow_mut().clear();
    }

    /// LLVM may have freed these. Null stands for all metadata that wraps a value.
    pub(crate) fn expire(&self, handles: impl IntoIterator<Item = Ref>) {
        let now = self.tick();
        self.replaced.borrow_mut().extend(handles.into_iter().map(|raw| (raw, now)));
    }

    #[track_caller]
    pub(crate) fn check(&self, raw: Ref, Birth(born): Birth) {
        let is_live = born == Birth::LASTING.0
            || born >= self.swept.get()
                && self.replaced.borrow().get(&raw).is_none_or(|&when| born >= when);
        assert!(
            is_live,
            "this constant was fetched before a pass ran or a part of it was replaced"
        );
    }
}

impl Module {
    /// When a handle to `raw` is made now.
    pub(crate) fn birth_of(&self, raw: Ref) -> (Birth, bool) {
        use Class::{Array, BlockAddress, Expression, Metadata, SignedPointer, Struct, Vector};
        match versions::class(raw) {
            Some(BlockAddress | Expression | Array | Struct | Vector | SignedPointer)
            | Some(Class::QualifiedAddress)
            | None => (self.context().clock().birth(), false),
            Some(Metadata) => {
                (self.context().clock().birth(), holds_values(llvm!(LLVMValueAsMetadata(raw))))
            }
            _ => (Birth::LASTING, false),
        }
    }

    /// A value that may become part of this module.
    #[track_caller]
    pub(crate) fn own(&self, value: Value<'_>) -> Ref {
        let kind = value.kind();
        let is_plain = matches!(kind, ValueKind::Int | ValueKind::Data | ValueKind::Undefined);
        assert!(
            std::ptr::eq(self, value.module) || is_plain && self.shares_context(value.module),
            "{value} belongs to another module"
        );
        assert!(kind != ValueKind::Instruction || !value.is_erased(), "the instruction was erased");
        value.raw
    }

    #[track_caller]
    pub(crate) fn own_type(&self, ty: Type<'_>) -> Ref {
        assert!(self.shares_context(ty.module), "{ty} belongs to another context");
        ty.raw
    }

    #[track_caller]
    pub(crate) fn own_block(&self, block: Block<'_>) -> Ref {
        assert!(std::ptr::eq(self, block.module), "the block belongs to another module");
        assert!(!llvm!(LLVMGetBasicBlockParent(block.raw)).is_null(), "the block was erased");
        block.raw
    }

    pub(crate) fn shares_context(&self, other: &Module) -> bool {
        self.context().raw() == other.context().raw()
    }
}

impl Value<'_> {
    /// The handle, which has not expired.
    #[track_caller]
    pub(crate) fn live(self) -> Ref {
        let key = if self.wraps_value { std::ptr::null_mut() } else { self.raw };
        self.module.context().clock().check(key, self.born);
        self.raw
    }

    /// LLVM's module that holds this value, or for a constant a symbol in it. `None` for what all
    /// the modules of a context share.
    pub(crate) fn home(self) -> Option<Ref> {
        use ValueKind::{Argument, Instruction, Other};
        let (mut pending, mut seen) = (vec![self], HashSet::new());
        while let Some(part) = pending.pop() {
            match part.kind() {
                Instruction | Argument => pending.push(part.parent()),
                _ if part.is_symbol() => return Some(llvm!(LLVMGetGlobalParent(part.raw))),
                Other => pending.extend(part.as_block_address().map(|(function, _)| function)),
                _ => pending.extend(part.operands().filter(|&operand| seen.insert(operand))),
            }
        }
        None
    }
}
