//! Seeded kernels whose indices come from positions, arguments and the counters of every kind of
//! loop, under guards. Each index is checked against a length, and goes into a hash.

use crate::seeded::{Random, Text, WritesText};

struct Writer {
    random: Random,
    text: Text,
    /// The `i64`s in scope that vary.
    numbers: Vec<String>,
}

const PREDICATES: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];

pub(super) fn kernel(seed: u64) -> String {
    let numbers = ["%x", "%y", "%local", "%group"].map(String::from).to_vec();
    let mut writer = Writer { random: Random(seed), text: Text::default(), numbers };
    (0..2).for_each(|_| writer.statement(2));
    format!(
        "declare i64 @warpway_global_id(i32)
         declare i64 @warpway_local_id(i32)
         declare i64 @warpway_group_id(i32)
         declare void @warpway_fault(ptr, i64, i64, i64, i64)
         @message = constant [6 x i8] c\"index\\00\"
         define void @k(ptr noalias readonly \"warpway-element\"=\"8\" %table, i64 %length,
                        ptr noalias %out, i64 %a, ptr readonly byval([16 x i8]) align 8 %values) {{
         %hash = alloca i64
         store i64 1, ptr %hash
         %second = getelementptr i8, ptr %values, i64 8
         %b = load i64, ptr %second
         %x = call i64 @warpway_global_id(i32 0)
         %y = call i64 @warpway_global_id(i32 1)
         %local = call i64 @warpway_local_id(i32 0)
         %group = call i64 @warpway_group_id(i32 0)
         {}
         %at = getelementptr [12 x i64], ptr %out, i64 %y, i64 %x
         %result = load i64, ptr %hash
         store i64 %result, ptr %at
         ret void
         fault:
         call void @warpway_fault(ptr @message, i64 0, i64 0, i64 0, i64 0)
         unreachable
         }}",
        writer.text.lines
    )
}

impl WritesText for Writer {
    fn text(&mut self) -> &mut Text {
        &mut self.text
    }
}

impl Writer {
    fn steady(&mut self) -> String {
        self.random.pick(&["%a", "%b", "%a", "%b", "0", "1", "2", "3", "7", "-1", "100"]).into()
    }

    /// Mostly the newest in scope.
    fn varying(&mut self) -> String {
        let back = self.random.below(self.numbers.len()) * self.random.below(2);
        self.numbers[self.numbers.len() - 1 - back].clone()
    }

    fn any(&mut self, depth: u32) -> String {
        if self.random.below(3) > 0 { self.steady() } else { self.number(depth) }
    }

    fn number(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.varying() };
        let (mut left, mut right) = (self.number(depth), self.any(depth));
        if self.random.below(4) == 0 {
            (left, right) = (right, left);
        }
        let instruction = match self.random.below(12) {
            0..=4 => {
                let all = ["add", "add", "add", "sub", "mul", "and", "or", "xor"];
                format!("{} i64 {left}, {right}", self.random.pick(&all))
            }
            5 => {
                let opcode = self.random.pick(&["udiv", "urem", "sdiv", "srem"]);
                let is_divisor = self.value(&format!("icmp sgt i64 {right}, 0"));
                self.check(&is_divisor);
                format!("{opcode} i64 {left}, {right}")
            }
            6 => {
                let places = self.random.pick(&[1, 2, 4, 24, 31, 33]);
                format!("{} i64 {left}, {places}", self.random.pick(&["shl", "lshr", "ashr"]))
            }
            7 => {
                let name = self.random.pick(&["umin", "umax", "smin", "smax", "usub.sat"]);
                format!("call i64 @llvm.{name}.i64(i64 {left}, i64 {right})")
            }
            8 => {
                let ty = self.random.pick(&["i8", "i32"]);
                let [left, right] =
                    [left, right].map(|it| self.value(&format!("trunc i64 {it} to {ty}")));
                let opcode = self.random.pick(&["add", "sub", "mul"]);
                let result = self.value(&format!("{opcode} {ty} {left}, {right}"));
                format!("{} {ty} {result} to i64", self.random.pick(&["zext", "sext"]))
            }
            9 => format!("select i1 {}, i64 {left}, i64 {right}", self.condition()),
            10 => {
                let name = self.random.pick(&["uadd", "usub", "umul", "sadd", "ssub", "smul"]);
                let pair = self.value(&format!(
                    "call {{i64, i1}} @llvm.{name}.with.overflow.i64(i64 {left}, i64 {right})"
                ));
                let overflows = self.value(&format!("extractvalue {{i64, i1}} {pair}, 1"));
                let fits = self.value(&format!("xor i1 {overflows}, true"));
                self.check(&fits);
                format!("extractvalue {{i64, i1}} {pair}, 0")
            }
            _ => return left,
        };
        self.value(&instruction)
    }

    fn condition(&mut self) -> String {
        let depth = self.random.below(2) as u32;
        let (left, right) = (self.number(depth), self.any(0));
        let predicate = self.random.pick(&PREDICATES);
        let own = self.value(&format!("icmp {predicate} i64 {left}, {right}"));
        if self.random.below(4) > 0 {
            return own;
        }
        let (other, opcode) = (self.condition(), self.random.pick(&["and", "or"]));
        self.value(&format!("{opcode} i1 {own}, {other}"))
    }

    fn check(&mut self, condition: &str) {
        let good = self.name();
        self.line(&format!("br i1 {condition}, label %{good}, label %fault\n{good}:"));
    }

    fn index(&mut self) {
        let depth = self.random.below(3) as u32;
        let index = self.number(depth);
        let fits = self.value(&format!("icmp ult i64 {index}, %length"));
        self.check(&fits);
        let slot = self.value(&format!("urem i64 {index}, 61"));
        let address = self.value(&format!("getelementptr i64, ptr %table, i64 {slot}"));
        let word = self.value(&format!("load i64, ptr {address}"));
        let hash = self.value("load i64, ptr %hash");
        let hash = self.value(&format!("mul i64 {hash}, {word}"));
        let hash = self.value(&format!("add i64 {hash}, {index}"));
        self.line(&format!("store i64 {hash}, ptr %hash"));
    }

    fn statement(&mut self, depth: u32) {
        let Some(depth) = depth.checked_sub(1) else { return self.index() };
        match self.random.below(5) {
            0 => self.index(),
            1 | 2 => {
                let (condition, [then, after]) = (self.condition(), [(); 2].map(|()| self.name()));
                self.line(&format!("br i1 {condition}, label %{then}, label %{after}\n{then}:"));
                self.statement(depth);
                self.line(&format!("br label %{after}\n{after}:"));
            }
            _ => self.repeat(depth),
        }
    }

    /// A loop, which a second counter ends after a few rounds, whatever the arguments.
    fn repeat(&mut self, depth: u32) {
        let [before, head, body, latch, after, own, next, fuel, less] =
            [(); 9].map(|()| self.name());
        let (start, bound) = (self.any(0), self.any(0));
        let (step, predicates): (_, &[_]) = match self.random.below(8) {
            0..=2 => (format!("add i64 %{own}, 1"), &["ne", "ne", "ult", "slt", "ule"]),
            3 | 4 => (format!("add i64 %{own}, -1"), &["ne", "ne", "ugt", "sgt", "sge"]),
            5 => (
                format!("{} i64 %{own}, {}", self.random.pick(&["add", "sub"]), self.steady()),
                &PREDICATES,
            ),
            _ => (format!("{} i64 %{own}, 1", self.random.pick(&["shl", "lshr"])), &PREDICATES),
        };
        let (predicate, tests_first) = (self.random.pick(predicates), self.random.below(3) == 0);
        let test = |counter: &str| format!("icmp {predicate} i64 %{counter}, {bound}");
        let ahead = self.random.pick(&["ult", "slt", "ugt", "sgt", "ne", ""]);
        let enters = match ahead {
            "" => "true".into(),
            _ => self.value(&format!("icmp {ahead} i64 {start}, {bound}")),
        };
        self.line(&format!(
            "br i1 {enters}, label %{before}, label %{after}\n{before}:\nbr label %{head}\n{head}:
             %{own} = phi i64 [ {start}, %{before} ], [ %{next}, %{latch} ]
             %{fuel} = phi i32 [ 1, %{before} ], [ %{less}, %{latch} ]"
        ));
        let goes_on = if tests_first { self.value(&test(&own)) } else { "true".into() };
        self.line(&format!("br i1 {goes_on}, label %{body}, label %{after}\n{body}:"));
        self.numbers.push(format!("%{own}"));
        self.statement(depth);
        self.numbers.pop();
        self.line(&format!("%{next} = {step}\n%{less} = mul i32 %{fuel}, 3"));
        let goes_on = if tests_first { "true".into() } else { self.value(&test(&next)) };
        let has_fuel = self.value(&format!("icmp ult i32 %{less}, 100000"));
        let both = self.value(&format!("and i1 {goes_on}, {has_fuel}"));
        self.line(&format!(
            "br label %{latch}\n{latch}:\nbr i1 {both}, label %{head}, label %{after}\n{after}:"
        ));
    }
}
