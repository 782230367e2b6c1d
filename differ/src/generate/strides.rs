//! The shapes that the CPU's vectoriser has special ways for, and shapes that only look like them.

use super::Generator;
use crate::program::Statement::{self, Read, Set, Shuffle};
use crate::program::variable::{COUNTERS, ITEM, LOCAL, LONG, WORDS};
use crate::program::{Address, End, Expr, Memory, Type, U32, U64};

impl Generator {
    fn mix_in(&self, value: Expr) -> Statement {
        Set(LONG, self.variable(LONG).with_int("mul", 5).with("add", value.resize(U64)))
    }

    fn input(ty: Type, index: Expr) -> Expr {
        Expr::Load(
            ty,
            Address { memory: Memory::Input, stride: (ty.bits() / 8).into(), index }.into(),
        )
    }

    pub(super) fn strided_statement(&mut self, all: &mut Vec<Statement>) {
        let (item, argument) = (self.variable(ITEM), Expr::Argument(self.pick(&["a", "b"])));
        match self.random.u32(..4) {
            // Some fields of a struct.
            0 | 1 => {
                let (ty, stride) = (Type::Int(self.pick(&[8, 16, 32, 32])), self.random.i128(2..7));
                for _ in 0..self.random.i128(1..=2 * stride) {
                    let index = item
                        .clone()
                        .with_int("mul", stride)
                        .with_int("add", self.random.i128(0..stride + 2));
                    all.push(self.mix_in(Generator::input(ty, index)));
                }
            }
            // A stride that is often 1, and what is left of a buffer.
            2 => {
                let index = item.with("mul", argument.clone().with_int("and", 2).with_int("or", 1));
                let left = Expr::int(U64, self.pick(&[40, 100, 500])).with("sub", index.clone());
                all.extend([
                    self.mix_in(Generator::input(U32, index)),
                    self.mix_in(left.with("umin", argument)),
                ]);
            }
            // A border.
            _ => {
                let index = Expr::apply(
                    U64,
                    "select",
                    [item.clone().test("eq", argument), Expr::int(U64, 0), item],
                );
                all.push(self.mix_in(Generator::input(U32, index)));
            }
        }
    }

    /// A loop in which each item goes from its own start to a common bound. It may count its rounds as `step_by` does.
    pub(super) fn strided_loop(&mut self, before: usize, after: usize, is_together: bool) {
        let ([entry, body], [index, rounds]) =
            ([(); 2].map(|()| self.block()), COUNTERS.map(|it| self.variable(it)));
        let own = self.pick(&[ITEM, ITEM, LOCAL]);
        let own = if is_together { Expr::int(U64, self.pick(&[0, 1])) } else { self.variable(own) };
        let (is_far, argument) = (self.chance(20), Expr::Argument(self.pick(&["a", "b"])));
        let (start, end) = match self.random.u32(..3) {
            // These may lie where the index wraps.
            _ if is_far => (
                own.with("add", Expr::Argument("a")),
                Expr::Argument("a").with_int("add", self.random.i128(0..90)),
            ),
            0 => (own, Expr::Argument("length").with_int("and", 255)),
            _ => (own, argument),
        };
        let step = match self.chance(75) {
            true => Expr::int(U64, self.pick(&[2, 7, 16, 32, 32, 64])),
            false => Expr::Argument("b").with_int("and", 63).with_int("add", 5),
        };
        let counts = self.chance(60);
        let less = if counts && self.chance(90) {
            "ult"
        } else {
            self.pick(&["ult", "ult", "slt", "ule"])
        };
        self.blocks[before].end =
            End::Branch(start.clone().test(less, end.clone()), [entry, after]);

        let distance = end.clone().with("sub", start.clone());
        let has_rest = distance
            .clone()
            .with("urem", step.clone())
            .test_int("ne", self.pick(&[0, 0, 0, 0, 0, 0, 1]));
        let count = distance.with("udiv", step.clone()).with("add", has_rest.resize(U64));
        self.blocks[entry].statements = vec![Set(COUNTERS[0], start), Set(COUNTERS[1], count)];
        self.blocks[entry].end = End::Jump(body);

        let mut all =
            vec![self.mix_in(index.clone()), self.mix_in(index.clone().test("ult", end.clone()))];
        if !is_far {
            all.push(if self.chance(50) {
                Read(WORDS[2], index.clone())
            } else {
                self.mix_in(Generator::input(U32, index.clone()))
            });
        }
        if self.chance(40) {
            self.counters += 1;
            all.extend(self.statements(is_together));
            self.counters -= 1;
        }
        let moved = if self.chance(90) { step } else { step.with_int("add", 1) };
        all.extend([
            Set(COUNTERS[0], index.clone().with("add", moved)),
            Set(COUNTERS[1], rounds.clone().with_int("sub", 1)),
        ]);
        self.blocks[body].statements = all;
        self.blocks[body].end = End::Branch(
            if counts { rounds.test_int("ne", 0) } else { index.test(less, end) },
            [body, after],
        );
    }

    /// An index that is used only in some rows, which a quotient tells.
    pub(super) fn some_rows(&mut self, before: usize, after: usize) {
        let (body, depth) = (self.block(), self.random.u32(..2));
        let (number, width) = (self.number(depth), self.steady_number().with_int("umax", 1));
        let test = self.pick(&["ne", "ne", "eq", "ult", "ugt", "slt", "sge"]);
        let is_chosen = number.clone().with("udiv", width.clone()).test(test, self.steady_number());
        self.blocks[before].end = End::Branch(is_chosen, [body, after]);
        let (mut all, index) = (Vec::new(), number.with(self.pick(&["add", "add", "sub"]), width));
        self.read_checked(index, &mut all);
        (self.blocks[body].statements, self.blocks[body].end) = (all, End::Jump(after));
    }

    /// A few rounds of shuffles, as in a reduction.
    pub(super) fn exchange_loop(&mut self, before: usize, after: usize) {
        let (body, round, [sum, theirs]) =
            (self.block(), self.variable(COUNTERS[0]), [WORDS[0], WORDS[2]]);
        let lane = self
            .variable(LOCAL)
            .with_int("and", 31)
            .with("add", Expr::int(U64, 1).with("shl", round.clone()));
        self.blocks[before].statements.push(Set(COUNTERS[0], Expr::int(U64, 0)));
        self.blocks[before].end = End::Jump(body);
        let mut all = vec![
            Set(theirs, self.variable(sum)),
            Shuffle(theirs, lane.with_int("and", 31).resize(U32)),
        ];
        all.extend(self.chance(30).then(|| self.check()));
        all.extend([
            Set(sum, self.variable(sum).with("add", self.variable(theirs))),
            Set(COUNTERS[0], round.clone().with_int("add", 1)),
        ]);
        self.blocks[body].statements = all;
        self.blocks[body].end =
            End::Branch(round.test_int("ne", self.random.i128(2..7)), [body, after]);
    }
}
