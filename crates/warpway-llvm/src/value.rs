//! What all values share: kind, type, name, operands and uses.

use std::collections::HashSet;
use std::fmt;
use std::iter::successors;

use crate::liveness::Birth;
use crate::sys::{Ref, bytes, counted, llvm, owned};
use crate::versions::{self, Class};
use crate::{Module, Type, TypeKind};

/// A function, variable, constant, argument or instruction.
#[derive(Clone, Copy)]
pub struct Value<'m> {
    pub(crate) raw: Ref,
    pub(crate) module: &'m Module,
    pub(crate) born: Birth,
    /// Whether it is metadata that stands for a value.
    pub(crate) wraps_value: bool,
}

/// The kinds of value that the compiler tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueKind {
    /// A function's parameter.
    Argument,
    /// A function.
    Function,
    /// Another name for a function or variable.
    Alias,
    /// A function that the dynamic loader picks.
    Resolver,
    /// A global variable.
    Variable,
    /// A constant computed from addresses.
    Expression,
    /// A constant array, struct or vector whose members are its operands.
    Aggregate,
    /// A constant integer, or a vector of one integer.
    Int,
    /// `undef` or `poison`.
    Undefined,
    /// Any other constant: floats, zeros, arrays of numbers.
    Data,
    /// The callee of an `asm` statement.
    Assembly,
    /// An instruction.
    Instruction,
    /// A block, a block's address, metadata, or a constant that belongs to one target.
    Other,
}

/// Compares and hashes a handle by its address.
macro_rules! identity {
    ($handle:ident) => {
        impl PartialEq for $handle<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.raw == other.raw
            }
        }
        impl Eq for $handle<'_> {}
        impl std::hash::Hash for $handle<'_> {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.raw.hash(state);
            }
        }
        impl std::fmt::Debug for $handle<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}
pub(crate) use identity;
identity!(Value);

impl<'m> Value<'m> {
    /// The module that holds the value.
    pub fn module(self) -> &'m Module {
        self.module
    }

    /// What kind of value this is.
    pub fn kind(self) -> ValueKind {
        match self.class() {
            Class::Argument => ValueKind::Argument,
            Class::Function => ValueKind::Function,
            Class::Alias => ValueKind::Alias,
            Class::Resolver => ValueKind::Resolver,
            Class::Variable => ValueKind::Variable,
            Class::Expression => ValueKind::Expression,
            Class::Array | Class::Struct | Class::Vector => ValueKind::Aggregate,
            Class::Undef | Class::Poison => ValueKind::Undefined,
            Class::Zeros | Class::DataArray | Class::DataVector => ValueKind::Data,
            Class::Float | Class::Null | Class::NoToken => ValueKind::Data,
            Class::Int => ValueKind::Int,
            Class::Assembly => ValueKind::Assembly,
            Class::Instruction => ValueKind::Instruction,
            Class::Block | Class::BlockAddress | Class::Metadata => ValueKind::Other,
            Class::NoTarget | Class::SignedPointer | Class::QualifiedAddress => ValueKind::Other,
        }
    }

    /// Reading a module refuses what is unknown, but a pass of a later LLVM may still make it.
    pub(crate) fn class(self) -> Class {
        versions::class(self.live()).unwrap_or_else(|| panic!("{}", versions::unknown(self)))
    }

    #[track_caller]
    pub(crate) fn expect(self, kind: ValueKind) -> Ref {
        assert_eq!(self.kind(), kind, "wrong kind of value");
        self.raw
    }

    /// Whether this is a function.
    pub fn is_function(self) -> bool {
        self.kind() == ValueKind::Function
    }

    /// Whether this is a constant, which the addresses of functions and variables are too.
    pub fn is_constant(self) -> bool {
        llvm!(LLVMIsConstant(self.live())) != 0
    }

    /// The value's type.
    pub fn ty(self) -> Type<'m> {
        self.module.ty(llvm!(LLVMTypeOf(self.live())))
    }

    /// The value's name, which may be empty.
    pub fn name(self) -> String {
        counted(|length| llvm!(LLVMGetValueName2(self.live(), length)))
    }

    /// The value's name, byte for byte.
    pub fn name_bytes(self) -> Vec<u8> {
        let mut length = 0;
        let start = llvm!(LLVMGetValueName2(self.live(), &mut length));
        bytes(start, length).to_vec()
    }

    /// Names the value. If `name` is taken, LLVM appends a number.
    pub fn set_name(self, name: &str) {
        use Class::{Argument, Block, Instruction};
        let can = matches!(self.class(), Argument | Instruction | Block) || self.is_symbol();
        if can && !self.ty().is_void() {
            let name = name.replace('\0', "\\00");
            llvm!(LLVMSetValueName2(self.raw, name.as_ptr().cast(), name.len()));
        }
    }

    fn operand_count(self) -> u32 {
        use ValueKind::{Aggregate, Alias, Expression, Instruction, Variable};
        match self.kind() {
            Instruction | Expression | Aggregate | Alias | Variable => {
                llvm!(LLVMGetNumOperands(self.raw)) as u32
            }
            _ => 0,
        }
    }

    /// Operand `index`.
    #[track_caller]
    pub fn operand(self, index: u32) -> Value<'m> {
        assert!(index < self.operand_count(), "{self} has no operand {index}");
        self.module.value(llvm!(LLVMGetOperand(self.raw, index)))
    }

    /// The operands of an instruction or constant, or a variable's initialiser.
    pub fn operands(self) -> impl Iterator<Item = Value<'m>> {
        // Between two steps a constant can expire, and a variable can lose its initialiser.
        let is_lasting = self.is_instruction();
        (0..self.operand_count()).map(move |index| match is_lasting {
            true => self.module.value(llvm!(LLVMGetOperand(self.raw, index))),
            false => self.operand(index),
        })
    }

    /// Changes an operand of an instruction. A value may give way to one of another type, as long
    /// as the module is valid again before LLVM works on it.
    #[track_caller]
    pub fn set_operand(self, index: u32, value: Value<'_>) {
        let types = [self.operand(index).ty(), value.ty()];
        let is_plain = |ty: Type<'_>| !matches!(ty.kind(), TypeKind::Other | TypeKind::Void);
        assert!(
            types[0] == types[1] || types.into_iter().all(is_plain),
            "{self} cannot use {value}"
        );
        llvm!(LLVMSetOperand(self.expect(ValueKind::Instruction), index, self.module.own(value)));
    }

    /// The module's instructions and constants that use this value, once for each use. Plain data
    /// has none.
    pub fn users(self) -> Vec<Value<'m>> {
        if matches!(self.kind(), ValueKind::Int | ValueKind::Data | ValueKind::Undefined) {
            return Vec::new();
        }
        let present = |raw: Ref| (!raw.is_null()).then_some(raw);
        let first = present(llvm!(LLVMGetFirstUse(self.raw)));
        let mut users: Vec<_> = successors(first, |&last| present(llvm!(LLVMGetNextUse(last))))
            .map(|usage| self.module.value(llvm!(LLVMGetUser(usage))))
            .collect();
        // What mentions no symbol is shared by all the modules of a context, and so are its uses.
        let is_shared = match self.kind() {
            ValueKind::Expression | ValueKind::Aggregate => self.home().is_none(),
            ValueKind::Assembly => true,
            _ => self.is_metadata(),
        };
        if is_shared {
            users.retain(|user| user.home().is_none_or(|home| home == self.module.raw));
        }
        users
    }

    /// Makes every user of an instruction, parameter or symbol use `other` instead. Handles to the
    /// constants that mention a symbol expire.
    #[track_caller]
    pub fn replace_uses(self, other: Value<'_>) {
        assert_eq!(self.ty(), other.ty(), "a replacement has the same type");
        let is_shared =
            self.is_constant() || self.kind() == ValueKind::Assembly || self.is_metadata();
        assert!(self.is_symbol() || !is_shared, "LLVM does not track the uses of {self}");
        if self.raw == self.module.own(other) {
            return;
        }
        let (mut pending, mut rebuilt) =
            (Vec::from_iter(self.is_symbol().then_some(self)), HashSet::new());
        while let Some(part) = pending.pop() {
            for user in part.users().into_iter().filter(|user| user.is_constant()) {
                let fits = if user.kind() == ValueKind::Other { other.is_function() } else { true };
                assert!(other.is_constant() && fits, "the constant {user} cannot hold {other}");
                pending.extend((!user.is_symbol() && rebuilt.insert(user.raw)).then_some(user));
            }
        }
        assert!(!rebuilt.contains(&other.raw), "{other} cannot replace a part of itself");
        llvm!(LLVMReplaceAllUsesWith(self.raw, other.raw));
        self.module.context().clock().expire(rebuilt.into_iter().chain([std::ptr::null_mut()]));
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if versions::class(self.live()) == Some(Class::Instruction) && self.is_erased() {
            return f.write_str("(an erased instruction)");
        }
        f.write_str(owned(llvm!(LLVMPrintValueToString(self.raw))).trim())
    }
}
