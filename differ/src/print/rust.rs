//! Rust, whose faults are panics.
//!
//! Rust has no `goto`. An edge forwards breaks out of a labelled block that ends where its target
//! starts, and an edge backwards continues a loop. An edge into the middle of a loop goes to the
//! loop's start, with its target in the variable `skip`.

use std::fmt::Write;
use std::ops::Range;

use super::{functions, spell};
use crate::program::variable::{PASSED, WIDE};
use crate::program::{
    Address, End, Expr, Function, Language, Memory, Program, Statement, Type, table,
};

const CONTEXT: &str = "input, length, output, counters, shared, a, b, pointer";
const START: &str = r#"#![allow(warnings, arithmetic_overflow, unconditional_panic)]
use std::sync::atomic::{Ordering::Relaxed, *};
unsafe extern "C" {
    fn warpway_global_id(_: u32) -> u64; fn warpway_local_id(_: u32) -> u64; fn warpway_group_id(_: u32) -> u64;
    fn warpway_group_size(_: u32) -> u64; fn warpway_group_count(_: u32) -> u64; fn warpway_group_shape(_: u64, _: u64, _: u64);
    fn warpway_barrier(); fn warpway_shared(_: u64, _: u64) -> *mut u8;
    fn warpway_subgroup_shuffle(_: u32, _: u32) -> u32; fn warpway_subgroup_ballot(_: u32) -> u32;
}
#[repr(C)] pub struct Values { first: u64, b: u64, last: u64 }
#[repr(align(16))] struct Words([u32; 16]);
"#;

pub(super) fn source(program: &Program) -> String {
    let mut text = format!("{START}static TABLE: Words = Words({:?});\n", Vec::from_iter(table()));
    for (number, function) in functions(program) {
        if number == 0 {
            text += &kernel_head(program);
        } else {
            let passed = PASSED.map(|it| format!("mut v{it}: {}", name(program.variables[it])));
            _ = writeln!(
                text,
                "\n{}unsafe fn f{number}(input: *mut u8, length: u64, output: *mut u8, counters: *mut u8, \
                 shared: *mut u8, a: u64, b: u64, mut pointer: *mut u8, {}) -> {} {{",
                if function.is_noinline { "#[inline(never)] " } else { "" },
                passed.join(", "),
                name(program.variables[WIDE])
            );
        }
        text += "let mut local = std::mem::MaybeUninit::<Words>::uninit();\n\
                 let (local, table, mut skip) = (&raw mut local as *mut u8, &raw const TABLE as *mut u8, 0u32);\n";
        for (variable, &ty) in program.variables.iter().enumerate() {
            if number == 0 || !PASSED.contains(&variable) {
                _ = write!(text, "let mut v{variable} = 0{}; ", name(ty));
            }
        }
        let flow = Flow::of(function, number == 0);
        _ = writeln!(text, "\n{}}}", flow.sequence(0..function.blocks.len(), false));
    }
    text
}

fn kernel_head(program: &Program) -> String {
    let [input, output] = match program.form.is_restrict {
        true => [("&", Memory::Input), ("&mut ", Memory::Output)],
        false => [("*const ", Memory::Input), ("*mut ", Memory::Output)],
    }
    .map(|(kind, memory)| format!("{kind}[u32; {}]", memory.words()));
    let shared = match program.is_cooperative() {
        true => format!("warpway_shared({}, 16)", 4 * Memory::Shared.words()),
        false => "0 as *mut u8".into(),
    };
    let shape = program.form.group.map(|[x, y]| format!("warpway_group_shape({x}, {y}, 1);\n"));
    format!(
        "\n#[no_mangle]\npub unsafe extern \"C-unwind\" fn kernel(input: {input}, length: u64, output: {output}, \
         counters: *mut u8, a: u64, values: Values) {{\n{}\
         let (input, output) = (&raw const *input as *mut u8, &raw mut *output as *mut u8);\n\
         let (b, shared, mut pointer) = (values.b, {shared}, 0 as *mut u8);\n",
        shape.unwrap_or_default()
    )
}

struct Flow<'a> {
    function: &'a Function,
    is_kernel: bool,
    /// By their starts. Of any two, one lies within the other or wholly after it.
    loops: Vec<Range<usize>>,
}

impl<'a> Flow<'a> {
    fn of(function: &'a Function, is_kernel: bool) -> Flow<'a> {
        let (blocks, mut loops) = (&function.blocks, Vec::<Range<usize>>::new());
        for start in (0..blocks.len()).rev() {
            let latch =
                (start..blocks.len()).rfind(|&it| blocks[it].end.targets().contains(&start));
            if let Some(latch) = latch {
                let begun = loops.iter().filter(|it| it.start <= latch);
                loops.insert(0, start..begun.map(|it| it.end).fold(latch + 1, usize::max));
            }
        }
        Flow { function, is_kernel, loops }
    }

    /// Some blocks, or if `is_loop`, the body of the loop that they are.
    fn sequence(&self, blocks: Range<usize>, is_loop: bool) -> String {
        let (mut parts, mut at) = (Vec::new(), blocks.start);
        while at < blocks.end {
            let inner =
                self.loops.iter().find(|it| it.start == at && (at > blocks.start || !is_loop));
            parts.push((inner.cloned().unwrap_or(at..at + 1), inner.is_some()));
            at = parts[parts.len() - 1].0.end;
        }
        let mut text: String =
            parts[1..].iter().rev().map(|it| format!("'to{}: {{ ", it.0.start)).collect();
        let outside = self.function.blocks[..blocks.start].iter().flat_map(|it| it.end.targets());
        for &to in outside.filter(|&&to| to > blocks.start && to < blocks.end) {
            let start = parts.iter().find(|it| it.0.contains(&to)).expect("it lies here").0.start;
            let arrive = if start == to { "skip = 0; " } else { "" };
            _ = write!(text, "if skip == {to} {{ {arrive}break 'to{start} }} ");
        }
        for (part, is_loop) in parts {
            text += if part.start > blocks.start { "}\n" } else { "\n" };
            text += &match is_loop {
                true => format!(
                    "'loop{}: loop {{ {}}}\n",
                    part.start,
                    self.sequence(part.clone(), true)
                ),
                false => self.block(part.start),
            };
        }
        text
    }

    fn block(&self, at: usize) -> String {
        let (block, go) = (&self.function.blocks[at], |to: &usize| self.go(at, *to));
        let statements = block.statements.iter().map(|it| format!("    {};\n", statement(it)));
        let end = match &block.end {
            End::Return if self.is_kernel => "return".into(),
            End::Return => format!("return v{WIDE}"),
            End::Jump(to) => go(to),
            End::Branch(condition, [then, otherwise]) => {
                format!("if {} {{ {} }} else {{ {} }}", value(condition), go(then), go(otherwise))
            }
            End::Switch(choice, targets) => {
                let (last, cases) = targets.split_last().expect("a switch has targets");
                let case = |(case, to)| format!("{case} => {{ {} }} ", go(to));
                let cases: String = cases.iter().enumerate().map(case).collect();
                format!("match {} {{ {cases}_ => {{ {} }} }}", value(choice), go(last))
            }
        };
        format!("{}    {end}\n", statements.collect::<String>())
    }

    fn go(&self, from: usize, to: usize) -> String {
        match self.loops.iter().find(|it| it.contains(&to) && !it.contains(&from)) {
            _ if to <= from => format!("continue 'loop{to}"),
            Some(entered) if entered.start < to => {
                format!("skip = {to}; break 'to{}", entered.start)
            }
            _ => format!("break 'to{to}"),
        }
    }
}

fn name(ty: Type) -> String {
    format!("{}{}", if matches!(ty, Type::Int(_)) { 'u' } else { 'f' }, ty.bits())
}

fn statement(statement: &Statement) -> String {
    match statement {
        Statement::Set(variable, new) => format!("v{variable} = {}", value(new)),
        Statement::Store(at, new) => {
            format!("*({} as *mut {}) = {}", address(at), name(new.ty()), value(new))
        }
        Statement::Point(at) => format!("pointer = {} as *mut u8", address(at)),
        Statement::Copy { to, from, length } => {
            format!(
                "std::ptr::copy({} as *const u8, {} as *mut u8, {} as usize)",
                address(from),
                address(to),
                value(length)
            )
        }
        Statement::Fill { to, byte, length } => {
            format!(
                "({} as *mut u8).write_bytes({}, {} as usize)",
                address(to),
                value(byte),
                value(length)
            )
        }
        Statement::Atomic { operation, at, operand, old } => {
            let (sign, method) = match operation.map(|it| it.name) {
                None => ("U", "swap".into()),
                Some(name @ ("umin" | "umax")) => ("U", format!("fetch_{}", &name[1..])),
                Some(name @ ("smin" | "smax")) => ("I", format!("fetch_{}", &name[1..])),
                Some(name) => ("U", format!("fetch_{name}")),
            };
            let (bits, at, operand) = (operand.ty().bits(), address(at), value(operand));
            let call = format!(
                "Atomic{sign}{bits}::from_ptr({at}.cast()).{method}({operand} as _, Relaxed)"
            );
            old.map_or(call.clone(), |variable| format!("v{variable} = {call} as _"))
        }
        Statement::Check { site, condition, value: shown } => {
            // A `usize` is spelt out by the launcher, and a `u64` by the image's reporter.
            let cast = if site % 3 == 0 { "" } else { " as usize" };
            format!(
                "assert!({}, \"check {site} failed with {{}}\", {}{cast})",
                value(condition),
                value(shown)
            )
        }
        Statement::Read(variable, index) => format!(
            "v{variable} = std::slice::from_raw_parts(input as *const u32, length as usize)[{} as usize]",
            value(index)
        ),
        Statement::Call(condition, [one, other]) => {
            let callee = match one == other {
                true => format!("f{one}"),
                false => format!("(if {} {{ f{one} }} else {{ f{other} }})", value(condition)),
            };
            format!(
                "v{WIDE} = {callee}({CONTEXT}, {})",
                PASSED.map(|it| format!("v{it}")).join(", ")
            )
        }
        Statement::Barrier => "warpway_barrier()".into(),
        Statement::Shuffle(variable, lane) => {
            format!("v{variable} = warpway_subgroup_shuffle(v{variable}, {})", value(lane))
        }
        Statement::Ballot(variable, vote) => {
            format!("v{variable} = warpway_subgroup_ballot({} as u32)", value(vote))
        }
    }
}

fn address(at: &Address) -> String {
    format!("({} as *mut u{}).add({} as usize)", at.memory.name(), 8 * at.stride, value(&at.index))
}

fn value(expression: &Expr) -> String {
    match expression {
        Expr::Constant(Type::Int(1), truth) => (*truth == 1).to_string(),
        Expr::Constant(ty, number) => format!("{number}{}", name(*ty)),
        Expr::Variable(_, number) => format!("v{number}"),
        Expr::Argument(name) => name.to_string(),
        Expr::Position(name, dimension) => format!("warpway_{name}({dimension})"),
        Expr::Load(ty, at) => format!("(*({} as *const {}))", address(at), name(*ty)),
        Expr::Apply(to, operation, operands) => {
            let texts: Vec<_> = operands.iter().map(value).collect();
            let from = operands[operands.len() - 1].ty();
            format!("({})", spell(Language::Rust, operation, &texts, [from, *to]))
        }
    }
}
