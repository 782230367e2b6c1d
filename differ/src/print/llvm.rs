//! LLVM's own text, which has every width and intrinsic. Variables lie in stack slots.

use std::fmt::Write;

use super::{functions, spell};
use crate::launch::Launch;
use crate::program::variable::{PASSED, WIDE};
use crate::program::{
    Address, End, Expr, Function, Language, Memory, Program, Statement, Type, table,
};

/// A module that has the compiler take its optional paths also where they seem slower.
pub const FORCE_PATHS: &str =
    "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"warpway-force-paths\", i32 1}\n";

const CONTEXT: &str =
    "ptr %input, i64 %length, ptr %output, ptr %counters, ptr %shared, i64 %a, i64 %b";
const POSITIONS: [&str; 5] = ["global_id", "local_id", "group_id", "group_size", "group_count"];
const BUILTINS: &str = "declare void @warpway_group_shape(i64, i64, i64)
declare void @warpway_barrier()
declare ptr @warpway_shared(i64, i64)
declare i32 @warpway_subgroup_shuffle(i32, i32)
declare i32 @warpway_subgroup_ballot(i32)
declare void @warpway_fault(ptr, i64, i64, i64, i64)
";

struct Printer<'a> {
    program: &'a Program,
    constants: String,
    code: String,
    names: usize,
}

pub(super) fn source(program: &Program) -> String {
    let positions = POSITIONS.map(|name| format!("declare i64 @warpway_{name}(i32)\n")).concat();
    positions + BUILTINS + &definitions(program)
}

/// A module in which each call of `i64 @f(i64, i64)` runs the next item of a launch's first row, and
/// returns a hash of the output. The program must have no barrier.
pub fn without_a_device(program: &Program, launch: &Launch) -> String {
    let mut program = program.clone();
    program.form.group = None;
    let mut text = definitions(&program);
    for (name, words) in ["input", "output", "counters"].into_iter().zip(launch.buffers()) {
        _ = writeln!(text, "@{name}.words = internal global {}, align 16", array(words));
    }
    let ([width, height], [across, down]) = (launch.group, launch.groups);
    let answers = [
        ("%x", 0),
        ("%x", 0),
        ("0", 0),
        (&*width.to_string(), height),
        (&*across.to_string(), down),
    ]
    .map(|(x, y)| format!("i64 {x}, i64 {y}"));
    for (name, answer) in POSITIONS.into_iter().zip(answers) {
        _ = writeln!(
            text,
            "define internal i64 @warpway_{name}(i32 %dimension) {{\n  %x = load i64, ptr @x\n  \
             %is.x = icmp eq i32 %dimension, 0\n  %answer = select i1 %is.x, {answer}\n  ret i64 %answer\n}}"
        );
    }
    let Launch { length, a, b, .. } = launch;
    let rest = include_str!("without_a_device.ll").replace("$WIDTH", &width.to_string());
    let rest = rest.replace("$WORDS", &Memory::Output.words().to_string());
    text + &rest
        .replace("$LENGTH", &length.to_string())
        .replace("$A", &a.to_string())
        .replace("$B", &b.to_string())
}

fn array(words: Vec<u32>) -> String {
    let members: Vec<_> = words.iter().map(|word| format!("i32 {word}")).collect();
    format!("[{} x i32] [{}]", words.len(), members.join(", "))
}

fn definitions(program: &Program) -> String {
    let constants = format!("@table = internal constant {}, align 16\n", array(table().collect()));
    let mut printer = Printer { program, constants, code: String::new(), names: 0 };
    functions(program).for_each(|(number, function)| printer.function(number, function));
    printer.constants + &printer.code
}

pub(super) fn name(ty: Type) -> String {
    match ty {
        Type::Int(bits) => format!("i{bits}"),
        Type::Float(bits) => ["half", "float", "double"][bits as usize / 32].into(),
    }
}

impl Printer<'_> {
    fn line(&mut self, text: &str) {
        _ = writeln!(self.code, "  {text}");
    }

    fn fresh(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    /// Adds an instruction, and returns its result.
    fn result(&mut self, instruction: &str) -> String {
        let name = format!("%{}", self.fresh());
        self.line(&format!("{name} = {instruction}"));
        name
    }

    /// A helper's result has the variable in an array in a struct, as large results do.
    fn returned(&self) -> String {
        format!("{{ i8, [1 x {}] }}", name(self.program.variables[WIDE]))
    }

    fn head(&mut self, number: usize, function: &Function) {
        let (form, variables) = (self.program.form, &self.program.variables);
        if number > 0 {
            let passed = PASSED.map(|it| format!("{} %passed{it}", name(variables[it]))).join(", ");
            let noinline = if function.is_noinline { " noinline" } else { "" };
            let returned = self.returned();
            _ = writeln!(
                self.code,
                "\ndefine internal {returned} @f{number}({CONTEXT}, ptr %given, {passed}){noinline} {{"
            );
            return;
        }
        let restrict = if form.is_restrict { "noalias " } else { "" };
        _ = writeln!(
            self.code,
            "\ndefine void @kernel(ptr {restrict}readonly \"warpway-element\"=\"4\" %input, i64 %length, \
             ptr {restrict}%output, ptr %counters, i64 %a, ptr readonly byval([3 x i64]) align 8 %values) {{"
        );
        if let Some([x, y]) = form.group {
            self.line(&format!("call void @warpway_group_shape(i64 {x}, i64 {y}, i64 1)"));
        }
        self.line("%second = getelementptr i64, ptr %values, i64 1\n  %b = load i64, ptr %second");
        self.line(&match self.program.is_cooperative() {
            true => format!(
                "%shared = call ptr @warpway_shared(i64 {}, i64 16)",
                4 * Memory::Shared.words()
            ),
            false => "%shared = inttoptr i64 0 to ptr".into(),
        });
    }

    fn function(&mut self, number: usize, function: &Function) {
        self.head(number, function);
        self.line(&format!("%local = alloca [{} x i32], align 16", Memory::Local.words()));
        self.line(&format!(
            "%pointer = alloca ptr\n  store ptr {}, ptr %pointer",
            if number > 0 { "%given" } else { "null" }
        ));
        for (variable, ty) in self.program.variables.iter().map(|&ty| name(ty)).enumerate() {
            let is_passed = number > 0 && PASSED.contains(&variable);
            let first =
                if is_passed { format!("%passed{variable}") } else { "zeroinitializer".into() };
            self.line(&format!(
                "%v{variable} = alloca {ty}\n  store {ty} {first}, ptr %v{variable}"
            ));
        }
        self.line("br label %b0");
        for (at, block) in function.blocks.iter().enumerate() {
            _ = writeln!(self.code, "b{at}:");
            block.statements.iter().for_each(|statement| self.statement(statement));
            let end = match &block.end {
                End::Return if number == 0 => "ret void".into(),
                End::Return => {
                    let (returned, wide) = (self.returned(), self.program.variables[WIDE]);
                    let value = self.typed(&Expr::Variable(wide, WIDE));
                    let whole = self
                        .result(&format!("insertvalue {returned} zeroinitializer, {value}, 1, 0"));
                    format!("ret {returned} {whole}")
                }
                End::Jump(to) => format!("br label %b{to}"),
                End::Branch(condition, [then, otherwise]) => {
                    format!("br {}, label %b{then}, label %b{otherwise}", self.typed(condition))
                }
                End::Switch(choice, targets) => {
                    let (last, cases) = targets.split_last().expect("a switch has targets");
                    let case = |(case, to)| format!(" i32 {case}, label %b{to}");
                    let cases: String = cases.iter().enumerate().map(case).collect();
                    format!("switch {}, label %b{last} [{cases} ]", self.typed(choice))
                }
            };
            self.line(&end);
        }
        self.code += "}\n";
    }

    fn statement(&mut self, statement: &Statement) {
        let set = |variable: &usize, value: String| format!("store {value}, ptr %v{variable}");
        let last = match statement {
            Statement::Set(variable, value) => set(variable, self.typed(value)),
            Statement::Store(at, value) => {
                format!(
                    "store {}, ptr {}, align {}",
                    self.typed(value),
                    self.address(at),
                    at.stride
                )
            }
            Statement::Point(at) => format!("store ptr {}, ptr %pointer", self.address(at)),
            Statement::Copy { to, from, length } => format!(
                "call void @llvm.memmove(ptr align {} {}, ptr align {} {}, {}, i1 false)",
                to.stride,
                self.address(to),
                from.stride,
                self.address(from),
                self.typed(length)
            ),
            Statement::Fill { to, byte, length } => format!(
                "call void @llvm.memset(ptr align {} {}, {}, {}, i1 false)",
                to.stride,
                self.address(to),
                self.typed(byte),
                self.typed(length)
            ),
            Statement::Atomic { operation, at, operand, old } => {
                let operation = operation.map_or("xchg".into(), |it| it.name.replace("sm", "m"));
                let order = if old.is_some() { "seq_cst" } else { "monotonic" };
                let text = format!(
                    "atomicrmw {operation} ptr {}, {} {order}",
                    self.address(at),
                    self.typed(operand)
                );
                match old {
                    Some(variable) => {
                        set(variable, format!("{} {}", name(operand.ty()), self.result(&text)))
                    }
                    None => text,
                }
            }
            Statement::Check { site, condition, value } => {
                let (condition, value) = (self.value(condition), self.value(value));
                return self.check(
                    &condition,
                    &format!("check {site} failed with {{0}}"),
                    [&value, "0"],
                );
            }
            Statement::Read(variable, index) => {
                let index = self.value(index);
                let fits = self.result(&format!("icmp ult i64 {index}, %length"));
                self.check(
                    &fits,
                    "index out of bounds: the len is {0} but the index is {1}",
                    ["%length", &index],
                );
                let at =
                    self.result(&format!("getelementptr inbounds i32, ptr %input, i64 {index}"));
                set(variable, format!("i32 {}", self.result(&format!("load i32, ptr {at}"))))
            }
            Statement::Call(condition, [one, other]) => {
                let (condition, variables) = (self.typed(condition), &self.program.variables);
                let callee =
                    self.result(&format!("select {condition}, ptr @f{one}, ptr @f{other}"));
                let passed =
                    PASSED.map(|it| self.typed(&Expr::Variable(variables[it], it))).join(", ");
                let (pointer, returned) = (self.result("load ptr, ptr %pointer"), self.returned());
                let whole = self.result(&format!(
                    "call {returned} {callee}({CONTEXT}, ptr {pointer}, {passed})"
                ));
                let value = self.result(&format!("extractvalue {returned} {whole}, 1, 0"));
                set(&WIDE, format!("{} {value}", name(variables[WIDE])))
            }
            Statement::Barrier => "call void @warpway_barrier()".into(),
            Statement::Shuffle(variable, lane) => {
                let (own, lane) =
                    (self.result(&format!("load i32, ptr %v{variable}")), self.typed(lane));
                let theirs =
                    self.result(&format!("call i32 @warpway_subgroup_shuffle(i32 {own}, {lane})"));
                set(variable, format!("i32 {theirs}"))
            }
            Statement::Ballot(variable, vote) => {
                let vote = self.typed(&vote.clone().resize(Type::Int(32)));
                set(
                    variable,
                    format!(
                        "i32 {}",
                        self.result(&format!("call i32 @warpway_subgroup_ballot({vote})"))
                    ),
                )
            }
        };
        self.line(&last);
    }

    fn check(&mut self, condition: &str, message: &str, [first, second]: [&str; 2]) {
        let [good, bad] = [(); 2].map(|()| self.fresh());
        _ = writeln!(
            self.constants,
            "@{bad} = private constant [{} x i8] c\"{message}\\00\"",
            message.len() + 1
        );
        self.line(&format!(
            "br i1 {condition}, label %{good}, label %{bad}\n{bad}:\n  \
             call void @warpway_fault(ptr @{bad}, i64 {first}, i64 {second}, i64 0, i64 0)\n  unreachable\n{good}:"
        ));
    }

    fn address(&mut self, at: &Address) -> String {
        let start = match at.memory {
            Memory::Table => "@table".into(),
            Memory::Pointer => self.result("load ptr, ptr %pointer"),
            memory => format!("%{}", memory.name()),
        };
        let index = self.typed(&at.index);
        self.result(&format!("getelementptr inbounds i{}, ptr {start}, {index}", 8 * at.stride))
    }

    fn typed(&mut self, expression: &Expr) -> String {
        format!("{} {}", name(expression.ty()), self.value(expression))
    }

    fn value(&mut self, expression: &Expr) -> String {
        let instruction = match expression {
            Expr::Constant(_, value) => return value.to_string(),
            Expr::Argument(name) => return format!("%{name}"),
            Expr::Variable(ty, number) => format!("load {}, ptr %v{number}", name(*ty)),
            Expr::Position(name, dimension) => format!("call i64 @warpway_{name}(i32 {dimension})"),
            Expr::Load(ty, at) => {
                format!("load {}, ptr {}, align {}", name(*ty), self.address(at), at.stride)
            }
            Expr::Apply(to, operation, operands) => {
                let texts: Vec<_> = operands.iter().map(|it| self.value(it)).collect();
                let from = operands[operands.len() - 1].ty();
                let mut results = Vec::<String>::new();
                for step in spell(Language::Llvm, operation, &texts, [from, *to]).split("; ") {
                    let fill = |step: String, (at, result): (usize, &String)| {
                        step.replace(&format!("#{at}"), result)
                    };
                    results.push(self.result(&results.iter().enumerate().fold(step.into(), fill)));
                }
                return results.pop().expect("an operation has an instruction");
            }
        };
        self.result(&instruction)
    }
}
