//! Modules whose pointers are used as every type at once, and lead back to themselves. They are not
//! meant to run: whatever recovery makes of them, the bitcode must be valid.

use std::fmt::Write;

use crate::random::Random;

const TYPES: [&str; 10] = [
    "i8",
    "i64",
    "ptr",
    "%list",
    "%tree",
    "{ ptr, i64 }",
    "[2 x ptr]",
    "{ [2 x ptr], %list }",
    "[2 x %tree]",
    "<2 x ptr>",
];

/// Aggregates, each with the path to a pointer within it.
const PATHS: [(&str, &[u32]); 6] = [
    ("%list", &[1]),
    ("%tree", &[0, 1]),
    ("{ ptr, i64 }", &[0]),
    ("[2 x ptr]", &[1]),
    ("{ [2 x ptr], %list }", &[1, 1]),
    ("[2 x %tree]", &[1, 1, 0]),
];

const COUNT: usize = 4;

struct Generator {
    random: Random,
    /// The pointers that may be used here.
    pointers: Vec<String>,
}

pub(super) fn module(seed: u64) -> String {
    let symbols = (0..COUNT).flat_map(|n| [format!("@g{n}"), format!("@f{n}")]);
    let pointers =
        symbols.chain(["null".into(), "getelementptr (%list, ptr @g0, i64 1, i32 1)".into()]);
    let mut generator = Generator { random: Random(seed), pointers: pointers.collect() };
    let mut text =
        "%list = type { i64, ptr }\n%tree = type { [2 x ptr], { ptr, i64 } }\n".to_owned();
    for n in 0..COUNT {
        let [a, b] = generator.pointers();
        let _ = match generator.random.below(3) {
            0 => writeln!(text, "@g{n} = global [2 x ptr] [ptr {a}, ptr {b}]"),
            1 => writeln!(text, "@g{n} = global %list {{ i64 1, ptr {a} }}"),
            _ => writeln!(
                text,
                "@g{n} = global {{ ptr, {{ ptr, i64 }} }} {{ ptr {a}, {{ ptr, i64 }} {{ ptr {b}, i64 1 }} }}"
            ),
        };
    }
    (0..COUNT).fold(text, |text, n| text + &generator.function(n))
}

impl Generator {
    fn pointers<const N: usize>(&mut self) -> [String; N] {
        std::array::from_fn(|_| {
            let index = self.random.below(self.pointers.len());
            self.pointers[index].clone()
        })
    }

    fn parameter(&mut self) -> String {
        match self.random.below(4) {
            0 => format!("ptr byval({})", TYPES[self.random.below(TYPES.len())]),
            _ => "ptr".into(),
        }
    }

    fn function(&mut self, n: usize) -> String {
        let (constants, [start]) = (self.pointers.len(), self.pointers());
        self.pointers.extend(["%a", "%b", "%again"].map(String::from));
        let body: String =
            (0..self.random.below(24)).map(|index| self.instruction(index)).collect();
        let ([callee, argument, result], parameter) = (self.pointers(), self.parameter());
        self.pointers.truncate(constants);
        format!(
            "define ptr @f{n}(ptr %a, {parameter} %b) personality ptr @f0 {{
            start:
              br label %loop
            loop:
              %again = phi ptr [ {start}, %start ], [ %next, %loop ]
              {body}
              %next = invoke ptr {callee}(ptr {argument}, ptr %a) to label %loop unwind label %pad
            pad:
              %exception = landingpad {{ ptr, i32 }} catch ptr {start}
              ret ptr {result}
            }}\n"
        )
    }

    /// Instructions of which the last gives a new pointer.
    fn instruction(&mut self, n: usize) -> String {
        let ([a, b, c], ty) = (self.pointers(), TYPES[self.random.below(TYPES.len())]);
        let ((whole, path), parameter) = (PATHS[self.random.below(PATHS.len())], self.parameter());
        let join =
            |prefix| path.iter().map(|index| format!(", {prefix}{index}")).collect::<String>();
        let (first, last) = match self.random.below(11) {
            0 => (format!("store ptr {a}, ptr {b}"), format!("load ptr, ptr {c}")),
            1 => (format!("store {ty} zeroinitializer, ptr {a}"), format!("alloca {ty}")),
            2 => (String::new(), format!("getelementptr {ty}, ptr {a}, i64 8")),
            3 => (String::new(), format!("getelementptr {whole}, ptr {a}, i64 0{}", join("i32 "))),
            4 => (
                format!("%t{n} = icmp eq ptr {a}, {c}"),
                format!("select i1 %t{n}, ptr {a}, ptr {b}"),
            ),
            5 => (String::new(), format!("call ptr {a}(ptr {b}, {parameter} {c})")),
            6 => (String::new(), format!("call ptr (ptr, ...) {a}(ptr {b}, {parameter} {c})")),
            7 => (
                format!(
                    "%t{n} = load {whole}, ptr {a}
                    %u{n} = insertvalue {whole} %t{n}, ptr {b}{}
                    store {whole} %u{n}, ptr {c}",
                    join("")
                ),
                format!("extractvalue {whole} %t{n}{}", join("")),
            ),
            8 => (
                format!("%t{n} = cmpxchg ptr {a}, ptr {b}, ptr {c} monotonic monotonic"),
                format!("extractvalue {{ ptr, i1 }} %t{n}, 0"),
            ),
            9 => (
                format!(
                    "%t{n} = addrspacecast ptr {a} to ptr addrspace(1)\nload {ty}, ptr addrspace(1) %t{n}"
                ),
                format!("addrspacecast ptr addrspace(1) %t{n} to ptr"),
            ),
            _ => (
                format!(
                    "%t{n} = getelementptr {ty}, ptr {a}, <2 x i64> <i64 0, i64 1>
                    %u{n} = insertelement <2 x ptr> %t{n}, ptr {b}, i32 0"
                ),
                format!("extractelement <2 x ptr> %u{n}, i32 1"),
            ),
        };
        self.pointers.push(format!("%p{n}"));
        format!("{first}\n%p{n} = {last}\n")
    }
}
