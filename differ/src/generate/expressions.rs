//! Values. A *steady* one is made only of what tends to be the same for all items.

use super::{Generator, Theme};
use crate::operations::{self, Class, Operation};
use crate::program::variable::{COUNTERS, FLOATS, ITEM, LOCAL, LONG, STEADY, WIDE, WORDS};
use crate::program::{Address, BOOL, Expr, ITEMS, Language, Memory, Type, U32, U64};

impl Generator {
    pub(super) fn variable(&self, number: usize) -> Expr {
        Expr::Variable(self.variables[number], number)
    }

    pub(super) fn any_variable(&mut self, numbers: &[usize]) -> Expr {
        let number = self.pick(numbers);
        self.variable(number)
    }

    fn operation(&mut self, is_wanted: impl Fn(Class) -> bool) -> &'static Operation {
        let is_spelt = |it: &Operation| !it.spelling(self.form.language).is_empty();
        let all = operations::ALL.iter().filter(|it| is_wanted(it.class) && is_spelt(it));
        self.pick(&all.collect::<Vec<_>>())
    }

    fn constant(&mut self, ty: Type) -> Expr {
        match self.random.u32(..8) {
            0 => Expr::Constant(ty, ty.ones() >> self.random.u32(..ty.bits())),
            1 => Expr::Constant(ty, ty.ones() & ty.ones() << self.random.u32(..ty.bits())),
            2 => Expr::int(ty, self.random.i128(..)),
            _ => Expr::int(ty, self.random.i128(-1..11)),
        }
    }

    pub(super) fn int(&mut self, ty: Type, depth: u32, is_steady: bool) -> Expr {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty, is_steady) };
        if self.features.arithmetic && self.chance(70) {
            return self.unusual(ty, depth, is_steady);
        }
        let left = self.int(ty, depth, is_steady);
        match self.random.u32(..12) {
            0 | 1 => left,
            2 | 3 => {
                let by = self.random.u32(1..ty.bits().min(9));
                left.with_int(self.pick(&["shl", "lshr", "lshr", "ashr"]), by.into())
            }
            4 => {
                let (condition, right) = (self.condition(is_steady), self.leaf(ty, is_steady));
                Expr::apply(ty, "select", [condition, left, right])
            }
            _ => {
                let name = self.pick(&["add", "add", "sub", "mul", "xor", "xor", "and", "or"]);
                left.with(name, self.int(ty, depth, is_steady))
            }
        }
    }

    fn leaf(&mut self, ty: Type, is_steady: bool) -> Expr {
        let value = match self.random.u32(..if is_steady { 6 } else { 18 }) {
            0 => return self.constant(ty),
            1 if self.features.buffers && self.chance(50) => {
                let index = self.any_variable(&STEADY).resize(U64).with_int("and", 15);
                Expr::Load(U32, Address { memory: Memory::Input, stride: 4, index }.into())
            }
            1 => self.steady_number(),
            2..6 => self.any_variable(&STEADY),
            6 => self.number(1),
            7 if self.features.floats => self.integer_of_float(),
            8 | 9 if ty.bits() > 32 => self.any_variable(&[LONG, WIDE]),
            10..13 if self.features.buffers || self.features.local_array => self.load(),
            13 if self.features.arithmetic => self.variable(WIDE),
            _ => self.any_variable(&WORDS),
        };
        match value.ty() {
            Type::Int(bits) if bits < ty.bits() && self.chance(40) => {
                let extended = Expr::apply(ty, "sext", [value]);
                // Without this, a wide number would have only zeros or ones at its top.
                match ty.bits() > 64 {
                    true => extended.with("mul", self.constant(ty)),
                    false => extended,
                }
            }
            _ => value.resize(ty),
        }
    }

    /// Any operation on integers of any width.
    fn unusual(&mut self, result: Type, depth: u32, is_steady: bool) -> Expr {
        use Class::*;
        let operation =
            self.operation(|it| matches!(it, Int(_) | Shift | Division | Overflow | Vector(_)));
        let ty = match operation.class {
            Vector(bits) => Type::Int(bits),
            _ if self.chance(50) && result != BOOL => result,
            _ => self.int_type(),
        };
        let count = if let Int(count) = operation.class { count } else { 2 };
        let mut operands: Vec<_> = (0..count).map(|_| self.int(ty, depth, is_steady)).collect();
        match operation.class {
            Shift => operands[1] = operands[1].clone().with_int("urem", ty.bits().into()),
            // Neither 0 nor -1.
            Division => operands[1] = operands[1].clone().with_int("shl", 1).with_int("or", 2),
            _ => {}
        }
        let value =
            Expr::Apply(if operation.class == Overflow { BOOL } else { ty }, operation, operands);
        let can_swap = value.ty().bits().is_multiple_of(16) && self.form.language != Language::C;
        match can_swap && self.chance(8) {
            true => Expr::apply(ty, "bswap", [value]).resize(result),
            false => value.resize(result),
        }
    }

    pub(super) fn condition(&mut self, is_steady: bool) -> Expr {
        let comparison = self.operation(|it| it == Class::Comparison).name;
        let is_numeric = self.theme == Theme::Indices;
        match self.random.u32(..20) {
            0 => {
                let (left, right) = (self.condition(is_steady), self.condition(is_steady));
                left.with(self.pick(&["and", "or"]), right)
            }
            choice if !is_steady && (choice < 4 || is_numeric) => {
                let depth = self.random.u32(..2);
                self.number(depth).test(comparison, self.steady_number())
            }
            4 | 5 if self.features.floats && !is_steady => {
                let (ty, test) =
                    (self.float_type(), self.operation(|it| it == Class::FloatComparison));
                Expr::Apply(BOOL, test, vec![self.float(ty, 1), self.float(ty, 0)])
            }
            4..8 => {
                let ty = if self.features.arithmetic { self.int_type() } else { U32 };
                self.int(ty, 1, is_steady).test(comparison, self.leaf(ty, is_steady))
            }
            choice => {
                let value = match choice {
                    8..11 => self.int(U32, 1, is_steady),
                    _ => self.any_variable(if is_steady { &STEADY } else { &WORDS }),
                };
                let (mask, shift) = (self.pick(&[1, 1, 3, 3, 7]), self.pick(&[0, 0, 1, 4, 9]));
                let bits = value.with_int("and", mask << shift);
                bits.test_int(self.pick(&["eq", "ne"]), self.random.i128(..) & mask << shift)
            }
        }
    }

    /// Holds for at most one item, and in many launches for none. No compiler can know that.
    pub(super) fn seldom(&mut self) -> Expr {
        let argument = Expr::Argument(self.pick(&["a", "b"]));
        self.variable(ITEM).test("eq", argument.with_int("sub", self.random.i128(0..12)))
    }

    /// A 64-bit number that is the same for the whole group.
    pub(super) fn steady_number(&mut self) -> Expr {
        match self.random.u32(..12) {
            0..5 => Expr::Argument(self.pick(&["a", "b"])),
            5 => Expr::Position(self.pick(&["group_id", "group_size", "group_count"]), 0),
            _ => Expr::int(U64, self.pick(&[0, 0, 1, 2, 3, 7, 16, -1, 100])),
        }
    }

    /// A 64-bit number that tends to count up with the items or with a loop, as an index does.
    pub(super) fn number(&mut self, depth: u32) -> Expr {
        let Some(depth) = depth.checked_sub(1) else {
            return match self.random.u32(..8) {
                0..4 if self.counters > 0 => self.any_variable(&COUNTERS[..self.counters]),
                4 => self.variable(LOCAL),
                5 if self.features.two_dimensions => {
                    Expr::Position("global_id", self.random.u32(..2))
                }
                _ => self.variable(ITEM),
            };
        };
        let (left, small) = (self.number(depth), self.random.i128(0..9));
        let right = if self.chance(75) { self.steady_number() } else { self.number(0) };
        match self.random.u32(..16) {
            0..3 => left.with_int("add", small - 2),
            3..6 => left.with(self.pick(&["add", "add", "add_nsw", "sub", "mul"]), right),
            6 => Expr::int(U64, self.pick(&[ITEMS.into(), 1023])).with("sub", left),
            7 => left.with_int("mul", 2 + small % 3),
            8 | 9 => {
                let divisor = right.with_int("smax", 1);
                left.with(self.pick(&["udiv", "urem", "sdiv", "srem"]), divisor)
            }
            10 | 11 => left.with(self.pick(&["umin", "umax", "smin", "smax", "usub_sat"]), right),
            12 => {
                let ty = self.pick(&[U32, U32, Type::Int(8)]);
                let narrow =
                    left.resize(ty).with(self.pick(&["add", "sub", "mul"]), right.resize(ty));
                Expr::apply(U64, self.pick(&["zext", "sext"]), [narrow])
            }
            13 => left.with_int(self.pick(&["and", "and", "or", "xor"]), self.pick(&[1, 127, 255])),
            14 => left.with_int(self.pick(&["shl", "lshr", "ashr"]), self.pick(&[1, 2, 7, 24, 33])),
            _ => Expr::apply(U64, "select", [self.condition(false), left, right]),
        }
    }

    pub(super) fn float(&mut self, ty: Type, depth: u32) -> Expr {
        if let Some(depth) = depth.checked_sub(1) {
            let operation = match self.chance(if self.features.arithmetic { 40 } else { 85 }) {
                true => operations::named(self.pick(&["fadd", "fadd", "fsub", "fmul", "fdiv"])),
                false => self.operation(|it| matches!(it, Class::Float(_))),
            };
            let Class::Float(count) = operation.class else { unreachable!() };
            return Expr::Apply(ty, operation, (0..count).map(|_| self.float(ty, depth)).collect());
        }
        let value = match self.random.u32(..8) {
            0 => {
                let all =
                    [0.0, -0.0, 1.0, 0.1, -2.5, 1e8, 1e-39, f32::MAX, f32::INFINITY, f32::NAN];
                let bits = Expr::int(U32, self.pick(&all).to_bits().into());
                Expr::apply(Type::Float(32), "from_bits", [bits])
            }
            1 => {
                let from = Type::Int(self.int_type().bits().min(128));
                return Expr::apply(ty, self.pick(&["uitofp", "sitofp"]), [self.leaf(from, false)]);
            }
            2 => {
                // This bit makes a NaN quiet.
                let (whole, quiet) = (Type::Int(ty.bits()), [9, 22, 51][ty.bits() as usize / 32]);
                let bits = self.leaf(whole, false).with_int("or", 1 << quiet);
                return Expr::apply(ty, "from_bits", [bits]);
            }
            3 | 4 => Expr::Load(Type::Float(32), self.address(Memory::Input, 4).into()),
            _ => self.any_variable(&FLOATS),
        };
        match value.ty().bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Less => Expr::apply(ty, "fpext", [value]),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => Expr::apply(ty, "fptrunc", [value]),
        }
    }

    fn integer_of_float(&mut self) -> Expr {
        let (value, ty) = (self.any_variable(&FLOATS), Type::Int(self.int_type().bits().min(64)));
        match self.random.u32(..3) {
            0 => value,
            1 if self.form.language != Language::C => Expr::apply(ty, "fptosi", [value]),
            _ => Expr::apply(ty, "fptoui", [value]),
        }
    }

    fn load(&mut self) -> Expr {
        let mut memories = vec![Memory::Table];
        let features = self.features;
        memories.extend([Memory::Input; 3].into_iter().filter(|_| features.buffers));
        memories.extend(features.updates.then_some(Memory::Output));
        memories.extend([Memory::Local; 2].into_iter().filter(|_| features.local_array));
        memories.extend([Memory::Pointer; 2].into_iter().filter(|_| features.pointer));
        let memory = self.pick(&memories);
        let (ty, at) = self.element(memory);
        Expr::Load(ty, at.into())
    }

    /// A place in `memory`, and the type to access it as.
    pub(super) fn element(&mut self, memory: Memory) -> (Type, Address) {
        let is_plain = matches!(memory, Memory::Output | Memory::Shared) || self.chance(70);
        if is_plain {
            (U32, self.address(memory, 4))
        } else if self.features.arithmetic && self.form.language == Language::Llvm {
            let index = self.any_variable(&WORDS).resize(U64);
            let index = index.with_int("and", (2 * memory.words() - 1).into());
            let most = if memory == Memory::Pointer { 4 } else { 5 };
            (
                Type::Int(self.pick(&[24, 32, 56, 72, 128][..most])),
                Address { memory, stride: 1, index },
            )
        } else {
            let size = self.pick(&[1, 2, 8]);
            (Type::Int(8 * size as u32), self.address(memory, size))
        }
    }

    /// An element of `size` bytes. In the output and in shared memory it is a word of the item's own.
    pub(super) fn address(&mut self, memory: Memory, size: u64) -> Address {
        let (count, depth) = (i128::from(4 * memory.words() / size), self.random.u32(..3));
        let any = match self.random.u32(..if memory == Memory::Input { 6 } else { 3 }) {
            0 => self.any_variable(&STEADY).resize(U64),
            1 => self.any_variable(&WORDS).resize(U64),
            2 if memory != Memory::Input => Expr::int(U64, self.random.i128(0..16)),
            _ => self.number(depth),
        };
        let (item, items) = (self.variable(ITEM), i128::from(ITEMS));
        let index = match (memory, self.random.u32(..4)) {
            (Memory::Output, 0) => item.with_int("add", 2 * items),
            (Memory::Output, 1) => Expr::int(U64, 4 * items - 1).with("sub", item),
            (Memory::Output, 2) => any.with_int("and", 1).with_int("mul", items).with("add", item),
            (Memory::Output, _) => {
                own_four(item).with_int("add", 4 * items).with("add", any.with_int("and", 3))
            }
            (Memory::Shared, _) => {
                own_four(self.variable(LOCAL)).with("add", any.with_int("and", 1))
            }
            // The interpreter refuses the launches for which this is out of bounds.
            (Memory::Input, 0 | 1) => any,
            (Memory::Counters, _) => any.with_int("urem", count),
            _ => any.with_int("and", count - 1),
        };
        Address { memory, stride: size, index }
    }
}

/// The first of the four words that belong to an item.
pub(super) fn own_four(item: Expr) -> Expr {
    item.with_int("mul", 4)
}
