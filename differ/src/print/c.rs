//! C with `goto`. Integers other than those of 32 and 64 bits are `_BitInt`s, which C does not promote.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::{functions, spell};
use crate::program::variable::{PASSED, WIDE};
use crate::program::{
    Address, End, Expr, Function, Language, Memory, Program, Statement, Type, table,
};

const CONTEXT: &str = "input, length, output, counters, shared, a, b, pointer";

struct Printer {
    /// The widths of the integers that were named.
    widths: BTreeSet<u32>,
}

pub(super) fn source(program: &Program) -> String {
    let mut printer = Printer { widths: [8, 32, 64].into() };
    let passed =
        PASSED.map(|it| format!("{} v{it}", printer.name(program.variables[it]))).join(", ");
    let (result, mut heads, mut bodies) =
        (printer.name(program.variables[WIDE]), String::new(), String::new());
    for (number, function) in functions(program) {
        let head = match number {
            0 => kernel_head(program),
            _ => {
                let head = format!(
                    "static {}{result} f{number}(const void *input, u64 length, void *output, void *counters, \
                     void *shared, u64 a, u64 b, void *pointer, {passed})",
                    if function.is_noinline { "__attribute__((noinline)) " } else { "" }
                );
                _ = writeln!(heads, "{head};");
                head + " {\n"
            }
        };
        _ = writeln!(bodies, "\n{head}{}}}", printer.body(program, number, function));
    }
    let mut text = "#include <warpway.h>\n".to_owned();
    for bits in printer.widths {
        _ = match bits {
            1 => writeln!(text, "typedef unsigned _BitInt(1) u1;"),
            32 => writeln!(text, "typedef unsigned u32; typedef int i32; typedef float f32;"),
            64 => {
                writeln!(text, "typedef unsigned long u64; typedef long i64; typedef double f64;")
            }
            _ => writeln!(
                text,
                "typedef unsigned _BitInt({bits}) u{bits}; typedef _BitInt({bits}) i{bits};"
            ),
        };
    }
    let words: Vec<_> = table().map(|it| it.to_string()).collect();
    format!(
        "{text}struct values {{ u64 first, b, last; }};\n\
         alignas(16) static const u32 table[] = {{{}}};\n{heads}{bodies}",
        words.join(", ")
    )
}

fn kernel_head(program: &Program) -> String {
    let restrict = if program.form.is_restrict { "restrict " } else { "" };
    let shared = match program.is_cooperative() {
        true => format!("warpway_shared({}, 16)", 4 * Memory::Shared.words()),
        false => "0".into(),
    };
    let shape = program.form.group.map(|[x, y]| format!("  warpway_group_shape({x}, {y}, 1);\n"));
    format!(
        "void kernel(const void *{restrict}input, u64 length, void *{restrict}output, void *counters, \
         u64 a, struct values values) {{\n{}  u64 b = values.b;\n  void *shared = {shared}, *pointer = 0;\n",
        shape.unwrap_or_default()
    )
}

impl Printer {
    fn name(&mut self, ty: Type) -> String {
        self.widths.insert(ty.bits());
        format!("{}{}", if matches!(ty, Type::Int(_)) { 'u' } else { 'f' }, ty.bits())
    }

    fn body(&mut self, program: &Program, number: usize, function: &Function) -> String {
        let mut text = format!("  alignas(16) u32 local[{}];\n ", Memory::Local.words());
        for (variable, &ty) in program.variables.iter().enumerate() {
            if number == 0 || !PASSED.contains(&variable) {
                _ = write!(text, " {} v{variable} = 0;", self.name(ty));
            }
        }
        for (at, block) in function.blocks.iter().enumerate() {
            _ = writeln!(text, "\nb{at}:");
            block.statements.iter().for_each(|it| _ = writeln!(text, "  {};", self.statement(it)));
            _ = match &block.end {
                End::Return if number == 0 => write!(text, "  return;"),
                End::Return => write!(text, "  return v{WIDE};"),
                End::Jump(to) => write!(text, "  goto b{to};"),
                End::Branch(condition, [then, otherwise]) => {
                    write!(
                        text,
                        "  if ({}) goto b{then}; else goto b{otherwise};",
                        self.value(condition)
                    )
                }
                End::Switch(choice, targets) => {
                    let (last, cases) = targets.split_last().expect("a switch has targets");
                    let case = |(case, to)| format!("case {case}: goto b{to}; ");
                    let cases: String = cases.iter().enumerate().map(case).collect();
                    write!(
                        text,
                        "  switch ({}) {{ {cases}default: goto b{last}; }}",
                        self.value(choice)
                    )
                }
            };
        }
        text + "\n"
    }

    fn statement(&mut self, statement: &Statement) -> String {
        match statement {
            Statement::Set(variable, value) => format!("v{variable} = {}", self.value(value)),
            Statement::Store(at, value) => {
                format!(
                    "*({} *){} = {}",
                    self.name(value.ty()),
                    self.address(at),
                    self.value(value)
                )
            }
            Statement::Point(at) => format!("pointer = {}", self.address(at)),
            Statement::Copy { to, from, length } => format!(
                "__builtin_memmove({}, {}, {})",
                self.address(to),
                self.address(from),
                self.value(length)
            ),
            Statement::Fill { to, byte, length } => format!(
                "__builtin_memset({}, {}, {})",
                self.address(to),
                self.value(byte),
                self.value(length)
            ),
            Statement::Atomic { operation, at, operand, old } => {
                let (sign, name) = match operation.map(|it| it.name) {
                    None => ("u", "exchange_n".into()),
                    Some(name @ ("umin" | "umax")) => ("u", format!("fetch_{}", &name[1..])),
                    Some(name @ ("smin" | "smax")) => ("i", format!("fetch_{}", &name[1..])),
                    Some(name) => ("u", format!("fetch_{name}")),
                };
                format!(
                    "{}__atomic_{name}(({sign}{} *){}, {}, __ATOMIC_RELAXED)",
                    old.map(|variable| format!("v{variable} = ")).unwrap_or_default(),
                    operand.ty().bits(),
                    self.address(at),
                    self.value(operand)
                )
            }
            Statement::Check { site, condition, value } => format!(
                "if (!{}) warpway_fault(\"check {site} failed with {{0}}\", {}, 0, 0, 0)",
                self.value(condition),
                self.value(value)
            ),
            Statement::Read(variable, index) => format!(
                "{{ u64 at = {}; if (at >= length) warpway_fault(\"index out of bounds: the len is {{0}} but \
                 the index is {{1}}\", length, at, 0, 0); v{variable} = ((const u32 *)input)[at]; }}",
                self.value(index)
            ),
            Statement::Call(condition, [one, other]) => {
                let callee = match one == other {
                    true => format!("f{one}"),
                    false => format!("({} ? f{one} : f{other})", self.value(condition)),
                };
                format!(
                    "v{WIDE} = {callee}({CONTEXT}, {})",
                    PASSED.map(|it| format!("v{it}")).join(", ")
                )
            }
            Statement::Barrier => "warpway_barrier()".into(),
            Statement::Shuffle(variable, lane) => {
                format!("v{variable} = warpway_subgroup_shuffle(v{variable}, {})", self.value(lane))
            }
            Statement::Ballot(variable, vote) => {
                format!("v{variable} = warpway_subgroup_ballot({})", self.value(vote))
            }
        }
    }

    fn address(&mut self, at: &Address) -> String {
        let element = self.name(Type::Int(8 * at.stride as u32));
        format!("(({element} *){} + {})", at.memory.name(), self.value(&at.index))
    }

    fn value(&mut self, expression: &Expr) -> String {
        let ty = self.name(expression.ty());
        match expression {
            Expr::Constant(Type::Int(32), value) => format!("{value}u"),
            Expr::Constant(Type::Int(64), value) => format!("{value}ul"),
            Expr::Constant(_, value) => format!("({ty}){value}uwb"),
            Expr::Variable(_, number) => format!("v{number}"),
            Expr::Argument(name) => name.to_string(),
            Expr::Position(name, dimension) => format!("warpway_{name}({dimension})"),
            Expr::Load(_, at) => format!("(*({ty} *){})", self.address(at)),
            Expr::Apply(to, operation, operands) => {
                let texts: Vec<_> = operands.iter().map(|it| self.value(it)).collect();
                let from = operands[operands.len() - 1].ty();
                format!("({ty})({})", spell(Language::C, operation, &texts, [from, *to]))
            }
        }
    }
}
