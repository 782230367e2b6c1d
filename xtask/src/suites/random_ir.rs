//! Random IR without undefined behaviour: integers of any width, vectors, floats, pointers into
//! three kinds of memory, atomics, any control flow, and calls that recurse.

use crate::random::Random;

const FUNCTIONS: u64 = 3;
const BLOCKS: u64 = 5;
const STEPS: u64 = 5;
const WIDTHS: [u64; 16] = [1, 3, 8, 16, 17, 24, 32, 33, 48, 63, 64, 65, 96, 128, 200, 256];
const PREDICATES: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];

struct Generator {
    random: Random,
    text: String,
    names: u64,
    /// The `i64` values that the current block may use.
    words: Vec<String>,
}

/// Appends an instruction, and gives its result's name.
macro_rules! value {
    ($this:ident, $($text:tt)*) => {{
        let text = format!($($text)*);
        $this.names += 1;
        $this.text += &format!("  %v{} = {text}\n", $this.names);
        format!("%v{}", $this.names)
    }};
}

macro_rules! emit {
    ($this:ident, $($text:tt)*) => {{
        let text = format!($($text)*);
        $this.text += &(text + "\n");
    }};
}

pub(super) fn module(seed: u64) -> String {
    let mut this =
        Generator { random: Random(seed), text: String::new(), names: 0, words: Vec::new() };
    let table: Vec<_> = (0..16).map(|_| format!("i64 {}", this.next() as i64)).collect();
    emit!(this, "@table = internal constant [16 x i64] [{}], align 16", table.join(", "));
    emit!(
        this,
        "@pointers = internal constant [2 x ptr] [ptr @table, ptr getelementptr (i8, ptr @table, i64 32)]"
    );
    (0..FUNCTIONS).for_each(|number| this.function(number));
    emit!(this, "define i64 @f(i64 %x, i64 %y) {{\n  %memory = alloca [128 x i8], align 16");
    emit!(this, "  call void @llvm.memcpy.p0.p0.i64(ptr %memory, ptr @table, i64 128, i1 false)");
    this.words = vec!["%x".into(), "%y".into()];
    for number in 0..FUNCTIONS {
        this.call(number, "2", "%memory");
    }
    let hash = this.hash();
    emit!(this, "  ret i64 {hash}\n}}");
    this.text
}

impl Generator {
    fn next(&mut self) -> u64 {
        self.random.next()
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.next() as usize % choices.len()].clone()
    }

    fn word(&mut self) -> String {
        self.pick(&self.words.clone())
    }

    fn resize(&mut self, value: &str, from: u64, to: u64) -> String {
        let extend = self.pick(&["zext", "sext"]);
        value!(
            self,
            "{} i{from} {value} to i{to}",
            if from > to {
                "trunc"
            } else if from < to {
                extend
            } else {
                "bitcast"
            }
        )
    }

    /// An integer that is often small, extreme, or full of bits.
    fn int(&mut self, bits: u64) -> String {
        let (word, other, wide) = (self.word(), self.word(), bits.max(64) + 64);
        let (low, high) = (self.resize(&word, 64, wide), self.resize(&other, 64, wide));
        let distance = self.pick(&[0, 64, bits - 1, bits.saturating_sub(64)]);
        let high = value!(self, "shl i{wide} {high}, {distance}");
        let both = value!(self, "xor i{wide} {low}, {high}");
        let both = self.pick(&[both.clone(), both, low, high]);
        self.resize(&both, wide, bits)
    }

    /// Makes every bit of a result count.
    fn keep(&mut self, value: &str, bits: u64) {
        for shift in (0..bits).step_by(64) {
            let part = value!(self, "lshr i{bits} {value}, {shift}");
            let word = self.resize(&part, bits, 64);
            self.words.push(word);
        }
    }

    fn hash(&mut self) -> String {
        self.words.clone().into_iter().fold("1".into(), |hash, word| {
            let turned = value!(self, "call i64 @llvm.fshl.i64(i64 {hash}, i64 {hash}, i64 29)");
            let mixed = value!(self, "xor i64 {turned}, {word}");
            value!(self, "mul i64 {mixed}, -7046029254386353131")
        })
    }

    fn below(&mut self, limit: u64) -> String {
        let word = self.word();
        value!(self, "urem i64 {word}, {limit}")
    }

    fn condition(&mut self) -> String {
        let (bits, predicate) = (self.pick(&WIDTHS), self.pick(&PREDICATES));
        let (a, b) = (self.int(bits), self.int(bits));
        value!(self, "icmp {predicate} i{bits} {a}, {b}")
    }

    fn integers(&mut self) {
        let bits = self.pick(&WIDTHS);
        let (ty, a, b) = (format!("i{bits}"), self.int(bits), self.int(bits));
        let result = match self.next() % 8 {
            0 => value!(
                self,
                "{} {ty} {a}, {b}",
                self.pick(&["add", "sub", "mul", "and", "or", "xor"])
            ),
            1 if bits > 2 => {
                let amount = value!(self, "urem {ty} {b}, {bits}");
                value!(self, "{} {ty} {a}, {amount}", self.pick(&["shl", "lshr", "ashr"]))
            }
            2 if bits > 2 => {
                // Neither 0 nor -1.
                let even = value!(self, "shl {ty} {b}, 2");
                let divisor = value!(self, "or {ty} {even}, 2");
                value!(self, "{} {ty} {a}, {divisor}", self.pick(&["udiv", "urem", "sdiv", "srem"]))
            }
            3 => {
                let name = self.pick(&["uadd", "sadd", "usub", "ssub", "umul", "smul"]);
                let pair = value!(
                    self,
                    "call {{ {ty}, i1 }} @llvm.{name}.with.overflow({ty} {a}, {ty} {b})"
                );
                let flag = value!(self, "extractvalue {{ {ty}, i1 }} {pair}, 1");
                self.keep(&flag, 1);
                value!(self, "extractvalue {{ {ty}, i1 }} {pair}, 0")
            }
            4 => value!(
                self,
                "call {ty} @llvm.{}({ty} {a}, i1 false)",
                self.pick(&["ctlz", "cttz", "abs"])
            ),
            5 => value!(
                self,
                "call {ty} @llvm.{}({ty} {a})",
                self.pick(&[
                    "ctpop",
                    "bitreverse",
                    if bits.is_multiple_of(16) { "bswap" } else { "ctpop" }
                ])
            ),
            6 => value!(
                self,
                "call {ty} @llvm.{}({ty} {a}, {ty} {b}, {ty} {})",
                self.pick(&["fshl", "fshr"]),
                self.int(bits)
            ),
            _ => {
                let order = if bits > 1 { ["scmp", "ucmp"] } else { ["smin", "umax"] };
                let names = [
                    "uadd.sat", "sadd.sat", "usub.sat", "ssub.sat", "smin", "smax", "umin", "umax",
                    order[0], order[1],
                ];
                value!(self, "call {ty} @llvm.{}({ty} {a}, {ty} {b})", self.pick(&names))
            }
        };
        self.keep(&result, bits);
    }

    fn vectors(&mut self) {
        let (lanes, bits) = (self.pick(&[2, 3, 5, 8]), self.pick(&[8, 16, 32, 64]));
        let (ty, total) = (format!("<{lanes} x i{bits}>"), lanes * bits);
        let [a, b] = [(); 2].map(|()| value!(self, "bitcast i{total} {} to {ty}", self.int(total)));
        let mask: Vec<_> =
            (0..lanes).map(|_| format!("i32 {}", self.next() % (2 * lanes))).collect();
        let mixed =
            value!(self, "shufflevector {ty} {a}, {ty} {b}, <{lanes} x i32> <{}>", mask.join(", "));
        let sum = value!(
            self,
            "call {ty} @llvm.{}({ty} {mixed}, {ty} {b})",
            self.pick(&["sadd.sat", "umin", "usub.sat"])
        );
        let tests = value!(self, "icmp {} {ty} {sum}, {a}", self.pick(&PREDICATES));
        let chosen = value!(self, "select <{lanes} x i1> {tests}, {ty} {sum}, {ty} {b}");
        let reduced = value!(
            self,
            "call i{bits} @llvm.vector.reduce.{}({ty} {chosen})",
            self.pick(&["add", "xor", "smax"])
        );
        let changed = value!(
            self,
            "insertelement {ty} {chosen}, i{bits} {reduced}, i64 {}",
            self.below(lanes)
        );
        let (whole, flags) = (
            value!(self, "bitcast {ty} {changed} to i{total}"),
            value!(self, "bitcast <{lanes} x i1> {tests} to i{lanes}"),
        );
        self.keep(&whole, total);
        self.keep(&flags, lanes);
    }

    fn floats(&mut self) {
        let types = [("half", 16), ("float", 32), ("double", 64)];
        let ((ty, bits), (other, size)) = (self.pick(&types), self.pick(&types));
        let a = value!(self, "bitcast i{bits} {} to {ty}", self.int(bits));
        let width = self.pick(&[1, 8, 17, 64]);
        let b = value!(
            self,
            "{} i{width} {} to {ty}",
            self.pick(&["sitofp", "uitofp"]),
            self.int(width)
        );
        let result = value!(self, "{} {ty} {a}, {b}", self.pick(&["fadd", "fsub", "fmul", "fdiv"]));
        let result = value!(
            self,
            "call {ty} @llvm.{}({ty} {result}, {ty} {b})",
            self.pick(&["minimum", "maximum", "copysign", "copysign"])
        );
        let result = value!(
            self,
            "call {ty} @llvm.{}({ty} {result})",
            self.pick(&["sqrt", "sqrt", "round", "rint", "floor", "fabs"])
        );
        let cast = if size < bits {
            "fptrunc"
        } else if size > bits {
            "fpext"
        } else {
            "bitcast"
        };
        let result = value!(self, "{cast} {ty} {result} to {other}");
        let (width, classes) = (self.pick(&[8, 24, 32, 64]), self.next() % 1024);
        let whole = value!(
            self,
            "call i{width} @llvm.{}.sat({other} {result})",
            self.pick(&["fptosi", "fptoui"])
        );
        let class = value!(self, "call i1 @llvm.is.fpclass({ty} {a}, i32 {classes})");
        // The bits of a NaN may differ.
        let is_nan = value!(self, "fcmp uno {other} {result}, {result}");
        let raw = value!(self, "bitcast {other} {result} to i{size}");
        let raw = value!(self, "select i1 {is_nan}, i{size} 1, i{size} {raw}");
        [(whole, width), (class, 1), (raw, size)]
            .into_iter()
            .for_each(|(value, bits)| self.keep(&value, bits));
    }

    /// An address with 32 bytes after it, in this frame or a caller's, or else in a constant.
    fn address(&mut self, is_written: bool, align: u64) -> String {
        let other = match is_written || self.next().is_multiple_of(2) {
            true => "%outer".into(),
            false => value!(
                self,
                "load ptr, ptr {}",
                value!(self, "getelementptr ptr, ptr @pointers, i64 {}", self.below(2))
            ),
        };
        let base = value!(self, "select i1 {}, ptr %memory, ptr {other}", self.condition());
        value!(self, "getelementptr [{align} x i8], ptr {base}, i64 {}", self.below(64 / align))
    }

    fn memory(&mut self) {
        let (bits, size) =
            (self.pick(&[8, 16, 24, 32, 56, 64, 72, 128]), self.pick(&[8, 16, 32, 64]));
        let (to, from) = (self.address(true, 1), self.address(false, 1));
        match self.next() % 4 {
            0 => emit!(self, "  store i{bits} {}, ptr {to}, align 1", self.int(bits)),
            1 => emit!(
                self,
                "  call void @llvm.memmove(ptr {to}, ptr {from}, i64 {}, i1 false)",
                self.below(33)
            ),
            2 => emit!(
                self,
                "  call void @llvm.memset(ptr {to}, i8 {}, i64 {}, i1 false)",
                self.int(8),
                self.below(33)
            ),
            _ => {
                let operation = self.pick(&["xchg", "add", "sub", "nand", "xor", "max", "umin"]);
                let old = value!(
                    self,
                    "atomicrmw {operation} ptr {}, i{size} {} seq_cst",
                    self.address(true, 8),
                    self.int(size)
                );
                self.keep(&old, size);
            }
        }
        let loaded = value!(self, "load i{bits}, ptr {from}, align 1");
        self.keep(&loaded, bits);
    }

    fn call(&mut self, number: u64, depth: &str, memory: &str) {
        let (a, b) = (self.int(100), self.int(24));
        let result = value!(
            self,
            "call {{ i64, [1 x i72] }} @g{number}(i100 {a}, i24 {b}, i64 {depth}, ptr {memory})"
        );
        for (path, bits) in [("0", 64), ("1, 0", 72)] {
            let member = value!(self, "extractvalue {{ i64, [1 x i72] }} {result}, {path}");
            self.keep(&member, bits);
        }
    }

    /// Blocks that go anywhere until the fuel is spent. Then it may call any function, less deeply.
    fn function(&mut self, number: u64) {
        emit!(
            self,
            "define internal {{ i64, [1 x i72] }} @g{number}(i100 %a, i24 %b, i64 %depth, ptr %outer) noinline {{"
        );
        emit!(
            self,
            "  %memory = alloca [128 x i8], align 16\n  %hash = alloca i64\n  %fuel = alloca i64"
        );
        emit!(
            self,
            "  call void @llvm.memcpy.p0.p0.i64(ptr %memory, ptr %outer, i64 128, i1 false)"
        );
        emit!(
            self,
            "  %x = trunc i100 %a to i64\n  %y = sext i24 %b to i64\n  store i64 %x, ptr %hash"
        );
        emit!(self, "  store i64 12, ptr %fuel\n  br label %b0");
        for block in 0..BLOCKS {
            emit!(self, "b{block}:");
            let hash = value!(self, "load i64, ptr %hash");
            let small = value!(self, "ashr i64 {hash}, 61");
            self.words = vec!["%x".into(), "%y".into(), hash, small];
            for _ in 0..STEPS {
                self.pick::<fn(&mut Self)>(&[
                    Self::integers,
                    Self::integers,
                    Self::integers,
                    Self::integers,
                    Self::vectors,
                    Self::floats,
                    Self::memory,
                ])(self);
            }
            emit!(self, "  store i64 {}, ptr %hash", self.hash());
            let fuel = value!(self, "sub i64 {}, 1", value!(self, "load i64, ptr %fuel"));
            emit!(self, "  store i64 {fuel}, ptr %fuel");
            emit!(
                self,
                "  br i1 {}, label %spent, label %on{block}\non{block}:",
                value!(self, "icmp eq i64 {fuel}, 0")
            );
            let (bits, [one, other]) =
                (self.pick(&[3, 8, 65]), [(); 2].map(|()| self.next() % BLOCKS));
            let selector = value!(self, "and i{bits} {}, 3", self.int(bits));
            emit!(
                self,
                "  switch i{bits} {selector}, label %b{} [ i{bits} 0, label %b{one} i{bits} 2, label %b{other} ]",
                (block + 1) % BLOCKS
            );
        }
        emit!(self, "spent:\n  %before = load i64, ptr %hash\n  %is.last = icmp eq i64 %depth, 0");
        emit!(
            self,
            "  br i1 %is.last, label %end, label %deeper\ndeeper:\n  %less = sub i64 %depth, 1"
        );
        self.words = vec!["%before".into(), "%y".into()];
        let callee = self.next() % FUNCTIONS;
        self.call(callee, "%less", "%memory");
        self.memory();
        emit!(
            self,
            "  br label %end\nend:\n  %after = phi i64 [ %before, %spent ], [ {}, %deeper ]",
            self.hash()
        );
        emit!(
            self,
            "  %wide = trunc i100 %a to i72\n  %first = insertvalue {{ i64, [1 x i72] }} poison, i64 %after, 0"
        );
        emit!(
            self,
            "  %both = insertvalue {{ i64, [1 x i72] }} %first, i72 %wide, 1, 0\n  ret {{ i64, [1 x i72] }} %both\n}}"
        );
    }
}
