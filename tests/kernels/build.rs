//! Generates the random kernels of `tests/barrier_faults.rs`, the same on each run.

use std::fmt::Write;

const PROGRAMS: u64 = 16;

struct Generator {
    state: u64,
    /// The functions that a program calls.
    helpers: String,
    names: u32,
    /// Whether barriers may lie under conditions that hold for all items, but not provably.
    hides_uniformity: bool,
}

impl Generator {
    fn below(&mut self, limit: u64) -> u64 {
        self.state = self
            .state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) % limit
    }

    /// `together` says whether the whole group runs this block.
    fn block(&mut self, depth: u32, together: bool) -> String {
        (0..2 + self.below(2)).map(|_| self.statement(depth, together)).collect()
    }

    fn statement(&mut self, depth: u32, together: bool) -> String {
        let (which, below) = (self.below(16), depth.saturating_sub(1));
        match self.below(if depth == 0 { 4 } else { 11 }) {
            0 | 1 if together => "item.step();\nitem.barrier();\n".into(),
            0 | 2 => "item.check();\nitem.step();\n".into(),
            1 | 3 => "item.step();\nitem.check();\n".into(),
            4 | 5 => {
                format!("for _ in 0..item.checked({which}) {{\n{}}}\n", self.block(below, together))
            }
            6 => {
                let [then, otherwise] = [(); 2].map(|()| self.block(below, together));
                format!(
                    "if item.checked({which}) > 1 {{\n{then}}} else {{\n{otherwise}item.step();\n}}\n"
                )
            }
            7 if self.hides_uniformity => {
                format!("for _ in 0..item.hidden({which}) {{\n{}}}\n", self.block(below, together))
            }
            7 | 8 => format!("for _ in 0..item.own({which}) {{\n{}}}\n", self.block(below, false)),
            kind => {
                // A call that returns a number, or a struct through a hidden pointer.
                let (body, name) = (self.block(below, together), format!("helper_{}", self.names));
                let (ty, value, user) = if kind == 9 {
                    ("u32", "item.own(1)", "")
                } else {
                    ("[u32; 9]", "[item.own(2); 9]", "[4]")
                };
                self.names += 1;
                let function =
                    format!("fn {name}(item: &mut impl Item) -> {ty} {{\n{body}{value}\n}}");
                writeln!(self.helpers, "#[inline(never)]\n{function}").unwrap();
                format!("if {name}(item){user} == 1 {{\nitem.step();\n}}\n")
            }
        }
    }
}

fn main() {
    let mut generator =
        Generator { state: 1, helpers: String::new(), names: 0, hides_uniformity: false };
    let mut text = String::new();
    for number in 0..PROGRAMS {
        generator.hides_uniformity = number % 3 == 2;
        let mut body = || generator.block(3, true);
        let suits = |body: &String| {
            body.contains("barrier")
                && body.contains("check")
                && (12..70).contains(&body.lines().count())
        };
        let body = std::iter::repeat_with(&mut body)
            .find(|body| suits(body) && (number % 3 != 2 || body.contains("hidden")));
        writeln!(text, "program!(program_{number}, |item| {{\n{}}});", body.unwrap()).unwrap();
    }
    // Programs that were passed over have left helpers behind.
    let helpers =
        generator.helpers.replace("#[inline(never)]", "#[inline(never)]\n#[allow(dead_code)]");
    let out = std::env::var("OUT_DIR").unwrap();
    std::fs::write(format!("{out}/programs.rs"), text + &helpers).unwrap();
    println!("cargo::rerun-if-changed=build.rs");
}
