//! What all values share: kind, type, name, operands and uses.

use std::fmt;
use std::iter::successors;

use crate::sys::{Ref, counted, llvm, owned};
use crate::{Module, Type};

/// A function, variable, constant, argument or instruction.
#[derive(Clone, Copy)]
pub struct Value<'m> {
    pub(crate) raw: Ref,
    pub(crate) module: &'m Module,
}

/// The kinds of value that the compiler tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// A block, a block's address, or metadata.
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
        match llvm!(LLVMGetValueKind(self.raw)) {
            0 => ValueKind::Argument,
            5 => ValueKind::Function,
            6 => ValueKind::Alias,
            7 => ValueKind::Resolver,
            8 => ValueKind::Variable,
            10 => ValueKind::Expression,
            11..=13 => ValueKind::Aggregate,
            14 | 25 => ValueKind::Undefined,
            15..=17 | 19..=21 => ValueKind::Data,
            18 => ValueKind::Int,
            23 => ValueKind::Assembly,
            24 => ValueKind::Instruction,
            _ => ValueKind::Other,
        }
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
        llvm!(LLVMIsConstant(self.raw)) != 0
    }

    /// The value's type.
    pub fn ty(self) -> Type<'m> {
        self.module.ty(llvm!(LLVMTypeOf(self.raw)))
    }

    /// The value's name, which may be empty.
    pub fn name(self) -> String {
        counted(|length| llvm!(LLVMGetValueName2(self.raw, length)))
    }

    /// Names the value. If `name` is taken, LLVM appends a number.
    pub fn set_name(self, name: &str) {
        if !self.ty().is_void() {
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
        (0..self.operand_count())
            .map(move |index| self.module.value(llvm!(LLVMGetOperand(self.raw, index))))
    }

    /// Changes an operand of an instruction.
    pub fn set_operand(self, index: u32, value: Value<'_>) {
        assert!(index < self.operand_count(), "{self} has no operand {index}");
        llvm!(LLVMSetOperand(self.expect(ValueKind::Instruction), index, value.raw));
    }

    /// The instructions and constants that use this value, once for each use. Plain data has none.
    pub fn users(self) -> Vec<Value<'m>> {
        if matches!(self.kind(), ValueKind::Int | ValueKind::Data | ValueKind::Undefined) {
            return Vec::new();
        }
        let present = |raw: Ref| (!raw.is_null()).then_some(raw);
        let first = present(llvm!(LLVMGetFirstUse(self.raw)));
        successors(first, |&last| present(llvm!(LLVMGetNextUse(last))))
            .map(|usage| self.module.value(llvm!(LLVMGetUser(usage))))
            .collect()
    }

    /// Makes every user use `other` instead.
    #[track_caller]
    pub fn replace_uses(self, other: Value<'_>) {
        assert_eq!(self.ty(), other.ty(), "a replacement has the same type");
        if self.raw != other.raw {
            llvm!(LLVMReplaceAllUsesWith(self.raw, other.raw));
        }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(owned(llvm!(LLVMPrintValueToString(self.raw))).trim())
    }
}
