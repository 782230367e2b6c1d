//! Seeded kernels that mix uniform, linear and varying values in nested branches and loops, with
//! early exits, checks, a stack array, and every pattern of addresses. None has undefined behaviour.

use crate::seeded::{Random, Text, WritesText};

pub(super) const INPUTS: usize = 1024;
/// Each item has this many words: half of them apart from each other, and half side by side.
pub(super) const OUTPUTS: usize = 8;

struct Writer {
    random: Random,
    text: Text,
    items: usize,
    /// For each loop around: its counter, where it goes on, and where it ends.
    loops: Vec<[String; 3]>,
    /// Whether the kernel reads its own output, which limits where vector code can give up.
    updates: bool,
}

/// Variables 0 and 1 tend to stay uniform.
const VARIABLES: usize = 5;

pub(super) fn kernel(seed: u64, items: usize) -> String {
    let (random, text) = (Random(seed), Text::default());
    let mut writer = Writer { random, text, items, loops: Vec::new(), updates: seed % 4 == 3 };
    for variable in 0..VARIABLES {
        writer.line(&format!("%v{variable} = alloca i32"));
        writer.line(&format!("store i32 %salt, ptr %v{variable}"));
    }
    writer.statements(3, 5);
    writer.line("br label %end\nend:");
    for variable in 1..VARIABLES {
        let value = writer.value(&format!("load i32, ptr %v{variable}"));
        writer.line(&format!("store i32 {value}, ptr %at{}", variable - 1));
    }
    let outputs: String = (0..OUTPUTS)
        .map(|word| {
            let (stride, start) =
                if word < 4 { (1, word * items) } else { (4, 4 * items + word - 4) };
            format!(
                "%at{word}.0 = mul i64 %i, {stride}\n%at{word}.1 = add i64 %at{word}.0, {start}\n\
                 %at{word} = getelementptr i32, ptr %out, i64 %at{word}.1\n"
            )
        })
        .collect();
    format!(
        "declare i64 @warpway_global_id(i32)
         declare void @warpway_fault(ptr, i64, i64, i64, i64)
         !llvm.module.flags = !{{!0}}
         !0 = !{{i32 1, !\"warpway-force-vectors\", i32 1}}
         @message = constant [10 x i8] c\"index {{0}}\\00\"
         define void @k(ptr noalias readonly %in, ptr noalias %out, i32 %salt, i64 %width) {{
         %array = alloca [8 x i32], align 8
         call void @llvm.memset.p0.i64(ptr align 8 %array, i8 1, i64 32, i1 false)
         %i = call i64 @warpway_global_id(i32 0)
         {outputs}{}ret void
         }}",
        writer.text.lines
    )
}

fn fault(index: &str) -> String {
    format!("call void @warpway_fault(ptr @message, i64 {index}, i64 0, i64 0, i64 0)\nunreachable")
}

impl WritesText for Writer {
    fn text(&mut self) -> &mut Text {
        &mut self.text
    }
}

impl Writer {
    /// An `i64` that tends to count up with the items.
    fn index(&mut self, depth: u32) -> String {
        if depth == 0 {
            return "%i".into();
        }
        let (inner, small) = (self.index(depth - 1), self.random.below(9));
        let last = self.items - 1;
        let narrow = |writer: &mut Writer, cast| {
            let cut = writer.value(&format!("trunc i64 {inner} to i32"));
            let moved = writer.value(&format!("sub i32 {cut}, {small}"));
            format!("{cast} i32 {moved} to i64")
        };
        let instruction = match self.random.below(14) {
            0 => format!("add i64 {inner}, {small}"),
            1 => format!("sub i64 {last}, {inner}"),
            2 => format!("mul i64 {inner}, {}", 2 + small % 3),
            3 => format!(
                "{} i64 {inner}, %width",
                self.random.pick(&["urem", "udiv", "srem", "sdiv"])
            ),
            4 => format!(
                "call i64 @llvm.{}.i64(i64 {inner}, i64 %width)",
                self.random.pick(&["umin", "umax", "smin", "smax", "usub.sat"])
            ),
            5 => narrow(self, "zext"),
            6 => narrow(self, "sext"),
            7 => format!("and i64 {inner}, {}", self.random.pick(&[127, 255, 1023])),
            8 => format!("{} i64 {inner}, 7", self.random.pick(&["lshr", "ashr"])),
            9 => format!("sub i64 {inner}, {small}"),
            10 => format!("add i64 {inner}, %width"),
            _ => {
                let step = self.uniform();
                let step = self.value(&format!("and i32 {step}, 15"));
                format!("add i64 {inner}, {}", self.value(&format!("zext i32 {step} to i64")))
            }
        };
        self.value(&instruction)
    }

    fn uniform(&mut self) -> String {
        let counter = (!self.loops.is_empty()).then(|| self.random.pick(&self.loops)[0].clone());
        match (self.random.below(4), counter) {
            (0, _) => self.random.below(7).to_string(),
            (1, _) => {
                let variable = self.random.below(2);
                self.value(&format!("load i32, ptr %v{variable}"))
            }
            (_, Some(counter)) => self.value(&format!("load i32, ptr {counter}")),
            _ => "%salt".into(),
        }
    }

    /// An index below `length`: cut to that, or checked.
    fn within(&mut self, index: &str, length: usize, is_checked: bool) -> String {
        if !is_checked {
            return self.value(&format!("and i64 {index}, {}", length - 1));
        }
        let (fits, good, bad) =
            (self.value(&format!("icmp ult i64 {index}, {length}")), self.name(), self.name());
        self.line(&format!(
            "br i1 {fits}, label %{good}, label %{bad}\n{bad}:\n{}\n{good}:",
            fault(index)
        ));
        index.into()
    }

    fn element(&mut self, of: &str, length: usize) -> String {
        let depth = self.random.below(3) as u32;
        let index = match self.random.below(if length < INPUTS { 2 } else { 6 }) {
            choice @ (0 | 1) => {
                let narrow = if choice == 0 { self.uniform() } else { self.expression(0) };
                let wide = self.value(&format!("zext i32 {narrow} to i64"));
                self.within(&wide, length, false)
            }
            choice => {
                let index = self.index(depth);
                self.within(&index, length, choice > 2)
            }
        };
        self.value(&format!("getelementptr i32, ptr {of}, i64 {index}"))
    }

    fn expression(&mut self, depth: u32) -> String {
        let instruction = match self.random.below(if depth == 0 { 3 } else { 12 }) {
            0 => return self.uniform(),
            1 => format!("load i32, ptr %v{}", self.random.below(VARIABLES)),
            2 => format!("trunc i64 {} to i32", self.index(depth)),
            3 | 4 => format!("load i32, ptr {}", self.element("%in", INPUTS)),
            5 if self.updates => format!("load i32, ptr %at{}", self.random.below(OUTPUTS)),
            5 => format!("load i32, ptr {}", self.element("%array", 8)),
            6 => {
                let (condition, a, b) =
                    (self.condition(), self.expression(depth - 1), self.expression(0));
                format!("select i1 {condition}, i32 {a}, i32 {b}")
            }
            7 => {
                let (a, b) = (self.expression(depth - 1), self.expression(0));
                format!("call i32 @llvm.fshl.i32(i32 {a}, i32 {b}, i32 {b})")
            }
            _ => {
                let (a, b) = (self.expression(depth - 1), self.expression(depth - 1));
                format!("{} i32 {a}, {b}", self.random.pick(&["add", "sub", "mul", "xor"]))
            }
        };
        self.value(&instruction)
    }

    fn condition(&mut self) -> String {
        let predicate = self.random.pick(&["eq", "ne", "ult", "ugt", "slt", "sge"]);
        let (ty, left, right) = match self.random.below(4) {
            0 => ("i64", self.index(1), self.random.pick(&["%width", "5", "100", "%i"]).into()),
            choice => {
                let value = if choice == 1 { self.uniform() } else { self.expression(1) };
                (
                    "i32",
                    self.value(&format!("and i32 {value}, 3")),
                    (1 + self.random.below(2)).to_string(),
                )
            }
        };
        self.value(&format!("icmp {predicate} {ty} {left}, {right}"))
    }

    /// Indices close to the item's own, each tested against one length that may be too short.
    fn neighbours(&mut self) {
        for _ in 0..2 + self.random.below(3) {
            let offset = self.random.below(24) as i64 - 2;
            let index = self.value(&format!("add i64 %i, {offset}"));
            let fits = self.value(&format!("icmp ult i64 {index}, %width"));
            let [inside, outside, next] = [(); 3].map(|()| self.name());
            self.line(&format!("br i1 {fits}, label %{inside}, label %{outside}\n{outside}:"));
            let is_check = self.random.below(6) == 0;
            self.line(&if is_check { fault(&index) } else { format!("br label %{next}") });
            self.line(&format!("{inside}:"));
            let place = self.value(&format!("getelementptr i32, ptr %in, i64 {index}"));
            let target =
                self.random.pick(&["%v2", "%v3", if self.updates { "%at5" } else { "%v4" }]);
            let [value, old] =
                [&*place, target].map(|it| self.value(&format!("load i32, ptr {it}")));
            let sum = self.value(&format!("add i32 {old}, {value}"));
            self.line(&format!("store i32 {sum}, ptr {target}\nbr label %{next}\n{next}:"));
        }
    }

    fn statements(&mut self, depth: u32, most: usize) {
        (0..=self.random.below(most) + most / 2).for_each(|_| self.statement(depth));
    }

    fn statement(&mut self, depth: u32) {
        let [first, second, third] = [(); 3].map(|()| self.name());
        if self.random.below(8) == 0 {
            return self.neighbours();
        }
        match self.random.below(if depth == 0 { 7 } else { 12 }) {
            0 => {
                let (a, b, variable) = (self.uniform(), self.uniform(), self.random.below(2));
                let sum = self.value(&format!("add i32 {a}, {b}"));
                self.line(&format!("store i32 {sum}, ptr %v{variable}"));
            }
            choice @ 1..=4 => {
                let value = self.expression(2);
                let place = match choice {
                    1 => self.element("%array", 8),
                    2 => format!("%at{}", self.random.below(OUTPUTS)),
                    _ => format!("%v{}", 2 + self.random.below(VARIABLES - 2)),
                };
                self.line(&format!("store i32 {value}, ptr {place}"));
            }
            5 => {
                // A division that only its branch keeps from trapping.
                let (a, b) = (self.expression(1), self.expression(1));
                let divisor = self.value(&format!("and i32 {b}, 3"));
                let is_zero = self.value(&format!("icmp eq i32 {divisor}, 0"));
                self.line(&format!("br i1 {is_zero}, label %{second}, label %{first}\n{first}:"));
                let quotient = self.value(&format!("udiv i32 {a}, {divisor}"));
                self.line(&format!("store i32 {quotient}, ptr %v3\nbr label %{second}\n{second}:"));
            }
            6 => {
                let mut targets: Vec<_> =
                    self.loops.iter().flat_map(|it| it[1..].to_vec()).collect();
                targets.push("end".into());
                let (condition, target) = (self.condition(), self.random.pick(&targets));
                self.line(&format!("br i1 {condition}, label %{target}, label %{first}\n{first}:"));
            }
            7..=9 => {
                let condition = self.condition();
                self.line(&format!("br i1 {condition}, label %{first}, label %{second}"));
                for arm in [first, second] {
                    self.line(&format!("{arm}:"));
                    self.statements(depth - 1, 1);
                    self.line(&format!("br label %{third}"));
                }
                self.line(&format!("{third}:"));
            }
            choice => {
                let rounds = if choice == 10 { self.uniform() } else { self.expression(1) };
                let (rounds, counter) =
                    (self.value(&format!("and i32 {rounds}, 7")), format!("%{}", self.name()));
                self.text.lines.insert_str(0, &format!("{counter} = alloca i32\n"));
                self.line(&format!("store i32 0, ptr {counter}\nbr label %{first}\n{first}:"));
                self.loops.push([counter.clone(), second.clone(), third.clone()]);
                self.statements(depth - 1, 2);
                self.loops.pop();
                self.line(&format!("br label %{second}\n{second}:"));
                let round = self.value(&format!("load i32, ptr {counter}"));
                let (next, more) = (
                    self.value(&format!("add i32 {round}, 1")),
                    self.value(&format!("icmp ult i32 {round}, {rounds}")),
                );
                self.line(&format!("store i32 {next}, ptr {counter}\nbr i1 {more}, label %{first}, label %{third}\n{third}:"));
            }
        }
    }
}
