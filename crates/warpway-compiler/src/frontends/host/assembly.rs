//! Reads inline assembly, and has each processor's module translate what it knows. An empty statement, as in
//! `black_box`, is the same on all. Any other is left for validation to refuse.
//!
//! ```text
//! before:  call void asm sideeffect "", "r,~{memory}"(ptr %slot)
//! after:   call void @warpway_opaque(ptr %slot)
//! ```

use warpway_llvm::{Builder, Module, Opcode, TypeKind, Value};

use super::aarch64;
use crate::ir::Builtin;

pub(crate) fn translate_assembly(module: &Module) {
    for call in module.instructions().into_iter().filter(|it| it.is(Opcode::Call)) {
        let Some((text, constraints)) = call.callee().as_assembly() else { continue };
        if let Some(value) = Statement::new(call, &text, &constraints).and_then(|it| it.translate())
        {
            call.replace_with(value);
        }
    }
}

pub(super) struct Statement<'m> {
    pub(super) call: Value<'m>,
    /// Each instruction as its mnemonic and operands.
    pub(super) lines: Vec<Vec<String>>,
    /// For each operand, outputs first, its register class and the value that it starts with.
    pub(super) operands: Vec<(String, Option<Value<'m>>)>,
    pub(super) outputs: usize,
}

impl<'m> Statement<'m> {
    fn new(call: Value<'m>, text: &str, constraints: &str) -> Option<Statement<'m>> {
        let words = |line: &str| -> Vec<String> {
            let code = line.split("//").next().unwrap_or_default().trim().to_lowercase();
            let is_comment =
                code.starts_with('#') || code.starts_with("/*") && code.ends_with("*/");
            let words = code.split([' ', '\t', ',']).filter(|word| !word.is_empty() && !is_comment);
            words.map(String::from).collect()
        };
        // These surround what only AT&T's syntax has, as in `xchg$(q$)`.
        let text = text.replace("$(", "").replace("$)", "");
        let lines = text.split(['\n', ';']).map(words).filter(|line| !line.is_empty()).collect();
        let (mut operands, mut arguments) =
            (Vec::<(String, Option<Value<'m>>)>::new(), call.arguments().into_iter());
        let mut outputs = 0;
        for constraint in constraints.split(',').filter(|it| !it.is_empty() && !it.starts_with('~'))
        {
            let class = constraint.trim_start_matches(['=', '&']).to_owned();
            if constraint.starts_with('=') && !class.starts_with('*') {
                operands.push((class, None));
                outputs += 1;
            } else if let Ok(tied) = class.parse::<usize>() {
                operands.get_mut(tied)?.1 = arguments.next();
                operands.push(operands[tied].clone());
            } else {
                operands.push((class, arguments.next()));
            }
        }
        Some(Statement { call, lines, operands, outputs })
    }

    /// The number in `${2:q}` or `$2`.
    pub(super) fn number(word: &str) -> Option<usize> {
        let digits = word.strip_prefix('$')?.trim_start_matches('{');
        digits.split([':', '}']).next()?.parse().ok()
    }

    pub(super) fn input(&self, word: &str) -> Option<Value<'m>> {
        self.operands.get(Statement::number(word)?)?.1
    }

    /// No mnemonic that is translated belongs to two processors.
    fn translate(&self) -> Option<Value<'m>> {
        let lines: Vec<Vec<&str>> =
            self.lines.iter().map(|line| line.iter().map(String::as_str).collect()).collect();
        let lines: Vec<&[&str]> = lines.iter().map(Vec::as_slice).collect();
        if lines.is_empty() {
            return self.identity(&Builder::before(self.call));
        }
        self.translate_x86(&lines).or_else(|| aarch64::translate_assembly::translate(self, &lines))
    }

    /// An intrinsic of the inputs that `words` name, if they and the result are floats of so many bits.
    pub(super) fn scalar(
        &self,
        builder: &Builder<'m>,
        stem: &str,
        bits: u32,
        words: &[&str],
    ) -> Option<Value<'m>> {
        let (ty, inputs) = (self.call.ty(), words.iter().map(|word| self.input(word)));
        let inputs: Vec<_> = inputs.collect::<Option<_>>()?;
        let fits =
            ty.kind() == TypeKind::Float(bits) && inputs.iter().all(|input| input.ty() == ty);
        fits.then(|| {
            builder.call(builder.module().intrinsic(&format!("llvm.{stem}"), &[ty]), &inputs)
        })
    }

    /// No instructions: outputs keep their inputs, and the optimiser still must not look through.
    fn identity(&self, builder: &Builder<'m>) -> Option<Value<'m>> {
        let module = builder.module();
        let kept: Vec<_> =
            self.operands[..self.outputs].iter().map(|(_, input)| *input).collect::<Option<_>>()?;
        let result = match kept[..] {
            [] => self.call,
            [only] if only.ty() == self.call.ty() => only,
            [_, _, ..] if (0..).zip(&kept).all(|(at, it)| self.call.ty().member(at) == it.ty()) => {
                builder.compose(self.call.ty(), kept)
            }
            _ => return None,
        };
        for pointer in self.call.arguments().into_iter().filter(|it| it.ty() == module.ptr()) {
            Builtin::Opaque.call(builder, &[pointer]);
        }
        Some(result)
    }
}
