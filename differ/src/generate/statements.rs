//! What a block does.
//!
//! An item owns eight words of the output: four that each lie beside its neighbours', and four in a
//! row. It also owns four words of shared memory, which others read after a barrier.

use super::expressions::own_four;
use super::{Generator, Theme};
use crate::operations::named;
use crate::program::Statement::{self, *};
use crate::program::variable::{FLOATS, ITEM, LOCAL, LONG, STEADY, WIDE, WORDS};
use crate::program::{Address, BOOL, Expr, ITEMS, Memory, Type, U32, U64};

/// The atomic operations whose order does not matter.
pub(super) const UPDATES: [&str; 10] =
    ["add", "add", "sub", "and", "or", "xor", "umin", "umax", "smin", "smax"];

fn word(memory: Memory, index: Expr) -> Address {
    Address { memory, stride: 4, index }
}

fn start(memory: Memory) -> Address {
    word(memory, Expr::int(U64, 0))
}

impl Generator {
    fn has_barriers(&self) -> bool {
        matches!(self.theme, Theme::Barriers | Theme::LooseBarriers)
    }

    /// A position or a size in both dimensions, as one number.
    fn flattened(&self, id: &'static str, width: Expr) -> Expr {
        match self.features.two_dimensions {
            true => Expr::Position(id, 1).with("mul", width).with("add", Expr::Position(id, 0)),
            false => Expr::Position(id, 0),
        }
    }

    pub(super) fn prologue(&mut self) -> Vec<Statement> {
        let (width, item) = (Expr::Position("group_size", 0), self.variable(ITEM).resize(U32));
        let across = width.clone().with("mul", Expr::Position("group_count", 0));
        let mut all = vec![
            Set(ITEM, self.flattened("global_id", across)),
            Set(LOCAL, self.flattened("local_id", width)),
            Set(
                STEADY[1],
                Expr::Argument("b").resize(U32).with_int("xor", self.random.i128(0..20)),
            ),
            Set(WORDS[1], item.clone().with_int("mul", 0x9e37_79b1)),
            Set(WORDS[2], Expr::Argument("b").resize(U32)),
        ];
        if self.function == 0 {
            all.push(Set(STEADY[0], Expr::Argument("a").resize(U32)));
            all.push(Set(WORDS[0], item.with_int("add", 1)));
        }
        if self.features.local_array || self.features.pointer {
            let (to, length) = (start(Memory::Local), Expr::int(U64, 64));
            all.push(match self.chance(50) {
                true => Copy { to, from: start(Memory::Table), length },
                false => Fill { to, byte: Expr::int(Type::Int(8), 1), length },
            });
        }
        if self.function == 0 && self.has_barriers() {
            let to = word(Memory::Shared, own_four(self.variable(LOCAL)));
            all.push(Fill { to, byte: Expr::int(Type::Int(8), 3), length: Expr::int(U64, 16) });
        }
        if self.function == 0 && self.features.pointer {
            all.push(Point(start(Memory::Local)));
        }
        all
    }

    /// Makes every variable count.
    pub(super) fn epilogue(&mut self) -> Vec<Statement> {
        let mut parts: Vec<_> = STEADY.iter().chain(&WORDS).map(|&it| self.variable(it)).collect();
        for number in
            [LONG, WIDE].into_iter().chain(FLOATS.into_iter().filter(|_| self.features.floats))
        {
            let (value, bits) = (self.variable(number), self.variables[number].bits());
            let whole = value.resize(Type::Int(bits));
            let part = |shift: u32| whole.clone().with_int("lshr", shift.into()).resize(U32);
            parts.extend((0..bits).step_by(32).map(part));
        }
        if self.features.local_array || self.features.pointer {
            parts.extend([(); 2].map(|()| Expr::Load(U32, self.address(Memory::Local, 4).into())));
        }
        let hash = parts.into_iter().reduce(|hash, it| hash.with_int("mul", 31).with("add", it));
        let hash = hash.expect("there are variables");
        if self.function > 0 {
            let ty = self.variables[WIDE];
            return vec![Set(
                WIDE,
                self.variable(WIDE).with_int("mul", 3).with("add", hash.resize(ty)),
            )];
        }
        let at = word(Memory::Output, self.variable(ITEM));
        let old = Expr::Load(U32, at.clone().into());
        vec![Store(at, if self.features.updates { hash.with("xor", old) } else { hash })]
    }

    /// `is_together` says whether the whole group runs the block.
    pub(super) fn statements(&mut self, is_together: bool) -> Vec<Statement> {
        let mut all = Vec::new();
        for _ in 0..self.random.u32(..if self.theme == Theme::Flow { 2 } else { 3 }) {
            self.statement(is_together, &mut all);
        }
        if self.theme == Theme::Indices {
            self.checked_index(&mut all);
        } else if self.theme == Theme::Counting && self.chance(60) {
            self.atomic(&mut all);
        } else if is_together && self.chance(55) {
            self.meeting(&mut all);
        }
        if self.features.strides && self.chance(40) {
            self.strided_statement(&mut all);
        }
        for _ in 0..self.pick(&[0, 1, 1, 2]) {
            all.insert(self.random.usize(..=all.len()), self.stir(is_together));
        }
        all
    }

    /// Changes a variable, so that a loop on it may end.
    fn stir(&mut self, is_together: bool) -> Statement {
        let is_steady = self.may_set_steady(is_together);
        let number = self.pick(if is_steady { &STEADY } else { &WORDS });
        let old = self.variable(number);
        Set(
            number,
            match self.random.u32(..6) {
                0 | 1 => old.with_int("mul", 1_664_525).with_int("add", 1_013_904_223),
                2 => old.with_int("lshr", 1),
                3 => old.with("add", self.int(U32, 0, is_steady)),
                _ => old.with_int("add", self.pick(&[1, 7, 37, 531])),
            },
        )
    }

    /// Where only some items set a steady variable, it is steady no more. That is worth testing,
    /// but would leave few barriers that can be proved uniform.
    fn may_set_steady(&mut self, is_together: bool) -> bool {
        self.chance(if is_together {
            60
        } else if self.theme == Theme::Barriers {
            0
        } else {
            35
        })
    }

    fn statement(&mut self, is_together: bool, all: &mut Vec<Statement>) {
        let features = self.features;
        let statement = match self.random.u32(..20) {
            0 | 1 if features.buffers => {
                Store(self.address(Memory::Output, 4), self.int(U32, 1, false))
            }
            2 | 3 if features.local_array => self.store(Memory::Local),
            4 if features.local_array && self.chance(50) => self.block_operation(),
            5 if features.pointer => self.store(Memory::Pointer),
            6 if features.pointer => self.point(),
            7 | 8 if features.checks => self.check(),
            9 if features.checks && features.buffers && self.theme != Theme::Indices => {
                let depth = self.random.u32(..3);
                Read(self.pick(&WORDS), self.number(depth))
            }
            10 if features.buffers && self.chance(40) => return self.neighbours(all),
            11 if features.atomics => return self.atomic(all),
            12..14 if self.callees(is_together).next().is_some() => {
                let callees: Vec<_> = self.callees(is_together).collect();
                let pair = [(); 2].map(|()| self.pick(&callees));
                let is_direct = pair[0] == pair[1];
                Call(if is_direct { Expr::int(BOOL, 1) } else { self.condition(is_together) }, pair)
            }
            choice @ 14..18 if features.floats => {
                let number = self.pick(&FLOATS);
                let (old, ty) = (self.variable(number), self.variables[number]);
                Set(
                    number,
                    match choice {
                        14 | 15 => old
                            .with(self.pick(&["fadd", "fadd", "fmul", "fsub"]), self.float(ty, 0)),
                        _ => self.float(ty, 2),
                    },
                )
            }
            _ if self.may_set_steady(is_together) && self.chance(50) => {
                Set(self.pick(&STEADY), self.int(U32, 1, true))
            }
            _ if self.chance(if features.arithmetic { 70 } else { 15 }) => {
                let number = self.pick(&[LONG, WIDE, WIDE]);
                let value = self.int(self.variables[number], 2, false);
                Set(number, value.with("xor", self.variable(number).with_int("mul", 5)))
            }
            _ => Set(self.pick(&WORDS), self.int(U32, 2, false)),
        };
        all.push(statement);
    }

    /// Only the first helper may hold a barrier.
    fn callees(&self, is_together: bool) -> impl Iterator<Item = usize> + use<> {
        let first = match self.features.recursion {
            true => 1,
            false if self.has_barriers() && !is_together => self.function.max(1) + 1,
            false => self.function + 1,
        };
        first..=self.features.helpers
    }

    fn store(&mut self, memory: Memory) -> Statement {
        let (ty, at) = self.element(memory);
        Store(at, self.int(ty, 1, false))
    }

    fn block_operation(&mut self) -> Statement {
        let stride = self.pick(&[1, 4]);
        let mut within = |memory| {
            let index = self.int(U64, 0, false).with_int("and", 7);
            Address { memory, stride, index }
        };
        let (to, from, table) =
            (within(Memory::Local), within(Memory::Local), within(Memory::Table));
        let length = match self.chance(50) {
            true => Expr::int(U64, self.pick(&[4, 8, 12, 32])),
            false => self.int(U64, 0, false).with_int("and", 31),
        };
        match self.random.u32(..3) {
            0 => Copy { to, from, length },
            1 => Copy { to, from: table, length },
            _ => Fill { to, byte: self.int(Type::Int(8), 0, false), length },
        }
    }

    fn point(&mut self) -> Statement {
        let some = self.any_variable(&WORDS).resize(U64).with_int("and", 12);
        Point(match self.random.u32(..6) {
            0 => word(self.pick(&[Memory::Table, Memory::Input]), some),
            1 | 2 => word(Memory::Local, some),
            3 | 4 if self.has_barriers() => word(Memory::Shared, own_four(self.variable(LOCAL))),
            _ => word(
                Memory::Output,
                own_four(self.variable(ITEM)).with_int("add", (4 * ITEMS).into()),
            ),
        })
    }

    fn check_that(&mut self, condition: Expr, value: Expr) -> Statement {
        self.sites += 1;
        Check { site: self.sites, condition, value }
    }

    pub(super) fn check(&mut self) -> Statement {
        let fails = match self.random.u32(..6) {
            0 => self.any_variable(&WORDS).with_int("and", 255).test_int("eq", 77),
            1 => self.any_variable(&STEADY).with_int("and", 15).test_int("eq", 9),
            2 => self.seldom().with("and", self.condition(false)),
            _ => self.seldom(),
        };
        let value = self.int(U64, 0, false);
        self.check_that(fails.with_int("xor", 1), value)
    }

    fn checked_index(&mut self, all: &mut Vec<Statement>) {
        let depth = self.random.u32(..3);
        let index = self.number(depth);
        self.read_checked(index, all);
    }

    pub(super) fn read_checked(&mut self, index: Expr, all: &mut Vec<Statement>) {
        if self.chance(20) {
            let name = self.pick(&["uadd", "usub", "umul", "sadd", "ssub", "smul"]);
            let overflows = index.clone().test(&format!("{name}_overflows"), self.steady_number());
            all.push(self.check_that(overflows.with_int("xor", 1), Expr::int(U64, 0)));
        }
        all.push(
            self.check_that(index.clone().test("ult", Expr::Argument("length")), index.clone()),
        );
        let element = word(Memory::Input, index.clone().with_int("urem", 61));
        let hash = self.variable(LONG).with("mul", Expr::Load(U32, element.into()).resize(U64));
        all.push(Set(LONG, hash.with("add", index)));
    }

    /// Indices close to the item's own, each compared with the length.
    fn neighbours(&mut self, all: &mut Vec<Statement>) {
        for _ in 0..self.random.u32(2..5) {
            let index = self.variable(ITEM).with_int("add", self.random.i128(-1..22));
            let [read, sum] = [WORDS[2], self.pick(&WORDS[..2])];
            if self.features.checks && self.theme != Theme::Indices && self.chance(50) {
                all.push(Read(read, index));
            } else {
                let fits = index.clone().test("ult", Expr::Argument("length"));
                let index = Expr::apply(U64, "select", [fits, index, Expr::int(U64, 0)]);
                all.push(Set(read, Expr::Load(U32, word(Memory::Input, index).into())));
            }
            all.push(Set(sum, self.variable(sum).with("add", self.variable(read))));
        }
    }

    fn atomic(&mut self, all: &mut Vec<Statement>) {
        if self.theme == Theme::Counting && self.chance(95) || self.chance(50) {
            let (name, ty) = self.tally;
            let (at, operand) =
                (self.address(Memory::Counters, (ty.bits() / 8).into()), self.int(ty, 0, false));
            return all.push(Atomic { operation: Some(named(name)), at, operand, old: None });
        }
        let operation = self.chance(85).then(|| named(self.pick(&UPDATES)));
        let (memory, ty) = match self.random.u32(..3) {
            0 if self.features.local_array => (Memory::Local, self.atomic_type()),
            1 if self.has_barriers() => (Memory::Shared, U32),
            _ => (Memory::Output, U32),
        };
        let old = [(U32, WORDS[2]), (U64, LONG)].into_iter().find(|it| it.0 == ty).map(|it| it.1);
        let (at, operand) = (self.address(memory, (ty.bits() / 8).into()), self.int(ty, 0, false));
        all.push(Atomic { operation, at, operand, old });
    }

    fn meeting(&mut self, all: &mut Vec<Statement>) {
        let number = self.pick(&WORDS);
        let size = Expr::Position("group_size", 0).with("mul", Expr::Position("group_size", 1));
        let other = match self.random.u32(..4) {
            0 => Expr::int(U64, self.random.i128(0..8)),
            1 => self.any_variable(&WORDS).resize(U64).with("urem", size),
            _ => self.variable(LOCAL).with_int("add", self.random.i128(1..40)).with("urem", size),
        };
        let theirs = word(Memory::Shared, own_four(other));
        match self.random.u32(..10) {
            0 | 1 if self.features.subgroups => {
                all.push(Shuffle(number, self.int(U32, 1, false).with_int("and", 31)));
            }
            2 | 3 if self.features.subgroups => all.push(Ballot(number, self.condition(false))),
            0..6 => {
                let operand = self.int(U32, 0, false);
                if self.features.atomics && self.chance(50) {
                    let operation = Some(named(self.pick(&UPDATES)));
                    all.extend([
                        Barrier,
                        Atomic { operation, at: theirs.clone(), operand, old: None },
                    ]);
                } else {
                    all.push(Store(word(Memory::Shared, own_four(self.variable(LOCAL))), operand));
                }
                all.push(Barrier);
                all.extend((self.features.checks && self.chance(30)).then(|| self.check()));
                // A word that the whole group reads is steady.
                let is_steady = matches!(&theirs.index, Expr::Apply(_, _, it) if matches!(it[0], Expr::Constant(..)));
                let number = if is_steady { self.pick(&STEADY) } else { number };
                all.push(Set(
                    number,
                    self.variable(number).with("add", Expr::Load(U32, theirs.into())),
                ));
                all.extend(self.chance(85).then_some(Barrier));
            }
            _ => all.push(Barrier),
        }
    }
}
