//! A generated program: functions whose blocks may jump anywhere, over a fixed set of variables.

use ethnum::U256;

use crate::operations::{self, Operation};

/// The most items in a launch.
pub const ITEMS: u64 = 160;

/// The variables of every function, by number. They start as zero.
pub mod variable {
    /// 32 bits, and mostly the same for all items.
    pub const STEADY: [usize; 2] = [0, 1];
    /// 32 bits.
    pub const WORDS: [usize; 3] = [2, 3, 4];
    /// 64 bits, as are the next four.
    pub const LONG: usize = 5;
    /// The item's number in the grid, and in its group.
    pub const ITEM: usize = 6;
    pub const LOCAL: usize = 7;
    /// One for each depth of counted loops.
    pub const COUNTERS: [usize; 2] = [8, 9];
    /// An `f32`, and a float of any size.
    pub const FLOATS: [usize; 2] = [10, 11];
    /// An integer of any size. It is also the result of a call.
    pub const WIDE: usize = 12;
    /// What a callee gets a copy of, beside the pointer.
    pub const PASSED: [usize; 3] = [STEADY[0], WORDS[0], WIDE];
}

#[derive(Clone)]
pub struct Program {
    pub form: Form,
    /// The type of each variable.
    pub variables: Vec<Type>,
    /// The kernel, then what it calls.
    pub functions: Vec<Function>,
}

/// How a program is spelt and compiled.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub language: Language,
    /// The front end's optimisation level.
    pub level: u32,
    /// Whether the front end's LLVM passes run. Without them, `rustc` has still optimised its own IR.
    pub runs_passes: bool,
    pub has_lines: bool,
    /// Whether the input and the output are `restrict`.
    pub is_restrict: bool,
    /// Whether the CPU makes vector code also where that seems slower.
    pub forces_paths: bool,
    /// The size that the kernel promises for its groups.
    pub group: Option<[u64; 2]>,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Language {
    C,
    Rust,
    Llvm,
}

/// A condition is an `Int(1)`.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Type {
    Int(u32),
    Float(u32),
}

pub const BOOL: Type = Type::Int(1);
pub const U32: Type = Type::Int(32);
pub const U64: Type = Type::Int(64);

impl Type {
    pub fn bits(self) -> u32 {
        let (Type::Int(bits) | Type::Float(bits)) = self;
        bits
    }

    pub fn ones(self) -> U256 {
        U256::MAX >> (256 - self.bits())
    }
}

#[derive(Clone)]
pub struct Function {
    /// It starts at the first.
    pub blocks: Vec<Block>,
    pub is_noinline: bool,
}

#[derive(Clone, Default)]
pub struct Block {
    pub statements: Vec<Statement>,
    pub end: End,
}

#[derive(Clone, Default)]
pub enum End {
    #[default]
    Return,
    Jump(usize),
    /// To the first if the condition holds.
    Branch(Expr, [usize; 2]),
    /// To the target that a 32-bit number counts to, or else the last.
    Switch(Expr, Vec<usize>),
}

#[derive(Clone)]
pub enum Statement {
    Set(usize, Expr),
    Store(Address, Expr),
    /// Sets the function's one pointer.
    Point(Address),
    /// Copies a number of bytes, which may overlap.
    Copy {
        to: Address,
        from: Address,
        length: Expr,
    },
    Fill {
        to: Address,
        byte: Expr,
        length: Expr,
    },
    /// Without an operation, a swap. The old value may go into a variable of the operand's type.
    Atomic {
        operation: Option<&'static Operation>,
        at: Address,
        operand: Expr,
        old: Option<usize>,
    },
    /// Faults unless the condition holds, with the site's number and a 64-bit value in the message.
    Check {
        site: u32,
        condition: Expr,
        value: Expr,
    },
    /// Reads a word of the input, or faults if the index is not below the argument `length`.
    Read(usize, Expr),
    /// Calls the first function if the condition holds, through a pointer, and else the second.
    Call(Expr, [usize; 2]),
    Barrier,
    /// Gives a 32-bit variable the value that it has in another lane of the subgroup.
    Shuffle(usize, Expr),
    /// Gives it a bit for each lane in which the condition holds.
    Ballot(usize, Expr),
}

#[derive(Clone)]
pub enum Expr {
    /// Always an integer.
    Constant(Type, U256),
    Variable(Type, usize),
    /// One of the kernel's 64-bit arguments, by name.
    Argument(&'static str),
    /// What the builtin `warpway_NAME` says of a dimension.
    Position(&'static str, u32),
    Load(Type, Box<Address>),
    Apply(Type, &'static Operation, Vec<Expr>),
}

/// `index` times `stride` bytes into a memory. The stride is also the alignment.
#[derive(Clone)]
pub struct Address {
    pub memory: Memory,
    pub stride: u64,
    pub index: Expr,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Memory {
    Input,
    Output,
    /// A buffer for atomics.
    Counters,
    /// A constant.
    Table,
    Shared,
    /// An array in the function's frame.
    Local,
    /// Wherever the function's pointer points.
    Pointer,
}

impl Memory {
    /// Its size in 32-bit words. The counters reach past those that the CPU collects.
    pub fn words(self) -> u64 {
        match self {
            Memory::Input => 1024,
            Memory::Output => 8 * ITEMS,
            Memory::Counters => 1280,
            Memory::Shared => 4 * ITEMS,
            Memory::Table | Memory::Local => 16,
            Memory::Pointer => 4,
        }
    }

    /// What every language calls the address of its start.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// The words of [`Memory::Table`].
pub fn table() -> impl Iterator<Item = u32> {
    (1..=Memory::Table.words() as u32).map(|it| it.wrapping_mul(0x9e37_79b9) >> it)
}

impl Expr {
    pub fn ty(&self) -> Type {
        match *self {
            Expr::Argument(_) | Expr::Position(..) => U64,
            Expr::Constant(ty, _) | Expr::Variable(ty, _) | Expr::Load(ty, _) => ty,
            Expr::Apply(ty, ..) => ty,
        }
    }

    /// A negative number is extended, and any is cut to fit.
    pub fn int(ty: Type, value: i128) -> Expr {
        Expr::Constant(ty, ethnum::I256::from(value).as_u256() & ty.ones())
    }

    /// The operation called `name`, with a result of the type `ty`.
    pub fn apply<const N: usize>(ty: Type, name: &str, operands: [Expr; N]) -> Expr {
        Expr::Apply(ty, operations::named(name), operands.into())
    }

    pub fn with(self, name: &str, right: Expr) -> Expr {
        Expr::apply(self.ty(), name, [self, right])
    }

    pub fn with_int(self, name: &str, right: i128) -> Expr {
        let right = Expr::int(self.ty(), right);
        self.with(name, right)
    }

    pub fn test(self, name: &str, right: Expr) -> Expr {
        Expr::apply(BOOL, name, [self, right])
    }

    pub fn test_int(self, name: &str, right: i128) -> Expr {
        let right = Expr::int(self.ty(), right);
        self.test(name, right)
    }

    /// An integer, cut or extended with zeros. A float gives its bits.
    pub fn resize(self, ty: Type) -> Expr {
        match self.ty() {
            own if own == ty => self,
            Type::Float(bits) => Expr::apply(Type::Int(bits), "to_bits", [self]).resize(ty),
            Type::Int(bits) if bits > ty.bits() => Expr::apply(ty, "trunc", [self]),
            Type::Int(_) => Expr::apply(ty, "zext", [self]),
        }
    }

    pub fn operands_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Expr::Load(_, address) => vec![&mut address.index],
            Expr::Apply(_, _, operands) => operands.iter_mut().collect(),
            _ => Vec::new(),
        }
    }
}

impl End {
    pub fn targets(&self) -> &[usize] {
        match self {
            End::Return => &[],
            End::Jump(target) => std::slice::from_ref(target),
            End::Branch(_, targets) => targets,
            End::Switch(_, targets) => targets,
        }
    }

    pub fn targets_mut(&mut self) -> &mut [usize] {
        match self {
            End::Return => &mut [],
            End::Jump(target) => std::slice::from_mut(target),
            End::Branch(_, targets) => targets,
            End::Switch(_, targets) => targets,
        }
    }
}

impl Statement {
    pub fn is_meeting(&self) -> bool {
        matches!(self, Statement::Barrier | Statement::Shuffle(..) | Statement::Ballot(..))
    }

    fn expressions_mut(&mut self) -> Vec<&mut Expr> {
        use Statement::*;
        match self {
            Set(_, one) | Read(_, one) | Call(one, _) | Shuffle(_, one) | Ballot(_, one) => {
                vec![one]
            }
            Store(at, operand) | Atomic { at, operand, .. } => vec![&mut at.index, operand],
            Point(at) => vec![&mut at.index],
            Copy { to, from, length } => vec![&mut to.index, &mut from.index, length],
            Fill { to, byte, length } => vec![&mut to.index, byte, length],
            Check { condition, value, .. } => vec![condition, value],
            Barrier => Vec::new(),
        }
    }
}

impl Function {
    /// Drops the blocks that nothing leads to, and puts the others in reverse postorder.
    pub fn tidy(&mut self) {
        fn visit(blocks: &[Block], at: usize, seen: &mut [bool], order: &mut Vec<usize>) {
            if !std::mem::replace(&mut seen[at], true) {
                blocks[at]
                    .end
                    .targets()
                    .iter()
                    .rev()
                    .for_each(|&to| visit(blocks, to, seen, order));
                order.push(at);
            }
        }
        let mut order = Vec::new();
        visit(&self.blocks, 0, &mut vec![false; self.blocks.len()], &mut order);
        order.reverse();
        self.blocks = order.iter().map(|&at| std::mem::take(&mut self.blocks[at])).collect();
        for target in self.blocks.iter_mut().flat_map(|block| block.end.targets_mut()) {
            *target = order.iter().position(|it| it == target).expect("it was visited");
        }
    }
}

impl Program {
    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.functions.iter().flat_map(|it| &it.blocks).flat_map(|block| &block.statements)
    }

    pub fn is_cooperative(&self) -> bool {
        self.statements().any(Statement::is_meeting)
    }

    /// The expressions that are no part of another.
    pub fn expressions_mut(&mut self) -> Vec<&mut Expr> {
        let mut all = Vec::new();
        for block in self.functions.iter_mut().flat_map(|it| &mut it.blocks) {
            all.extend(block.statements.iter_mut().flat_map(Statement::expressions_mut));
            if let End::Branch(choice, _) | End::Switch(choice, _) = &mut block.end {
                all.push(choice);
            }
        }
        all
    }

    /// Whether any expression, at any depth, is `wanted`.
    pub fn has(&self, wanted: impl Fn(&Expr) -> bool) -> bool {
        let mut copy = self.clone();
        let mut pending = copy.expressions_mut();
        while let Some(expression) = pending.pop() {
            if wanted(expression) {
                return true;
            }
            pending.extend(expression.operands_mut());
        }
        false
    }
}
