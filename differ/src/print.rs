//! Spells a program in its language.

mod c;
mod llvm;
mod rust;

use crate::operations::Operation;
use crate::program::{Language, Program, Type};
pub use llvm::{FORCE_PATHS, without_a_device};

pub fn source(program: &Program) -> String {
    match program.form.language {
        Language::C => c::source(program),
        Language::Rust => rust::source(program),
        Language::Llvm => llvm::source(program),
    }
}

/// The spelling of an operation whose last operand and result have the types `from` and `to`.
fn spell(
    language: Language,
    operation: &Operation,
    operands: &[String],
    [from, to]: [Type; 2],
) -> String {
    let name = |ty, is_signed: bool| match (language, ty) {
        (Language::Llvm, _) => llvm::name(ty),
        (Language::Rust, Type::Int(1)) => "bool".into(),
        (_, Type::Int(bits)) => format!("{}{bits}", if is_signed { 'i' } else { 'u' }),
        (_, Type::Float(bits)) => format!("f{bits}"),
    };
    let mut parts = operation.spelling(language).split('$');
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| {
        let (key, rest) = part.split_at(1);
        let value = match key {
            "T" | "R" => name(to, key == "R"),
            "U" | "S" => name(from, key == "S"),
            "N" => from.bits().to_string(),
            _ => operands[key.parse::<usize>().expect("it is an operand's number")].clone(),
        };
        text + &value + rest
    })
}

/// The kernel, and the helpers that it may reach.
fn functions(program: &Program) -> impl Iterator<Item = (usize, &crate::program::Function)> {
    let mut reached = vec![0];
    for at in 0.. {
        let Some(&number) = reached.get(at) else { break };
        for statement in program.functions[number].blocks.iter().flat_map(|it| &it.statements) {
            if let crate::program::Statement::Call(_, callees) = statement {
                for callee in callees {
                    reached.extend((!reached.contains(callee)).then_some(callee));
                }
            }
        }
    }
    program.functions.iter().enumerate().filter(move |(number, _)| reached.contains(number))
}
