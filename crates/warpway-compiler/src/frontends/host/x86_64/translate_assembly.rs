//! Translates the x86 assembly that ordinary crates hold: `black_box`, `cpuid`, `libm`'s scalar
//! instructions, streaming stores, and simple arithmetic on registers. Any other is left for
//! validation to refuse.
//!
//! ```text
//! before:  %root = call double asm inteldialect "sqrtsd ${0}, ${0}", "=x,0"(double %x)
//! after:   %root = call double @llvm.sqrt.f64(double %x)
//! ```

mod registers;

use warpway_llvm::{Builder, Module, Opcode, TypeKind, Value};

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

struct Statement<'m> {
    call: Value<'m>,
    /// Each instruction as its mnemonic and operands.
    lines: Vec<Vec<String>>,
    /// For each operand, outputs first, its register class and the value that it starts with.
    operands: Vec<(String, Option<Value<'m>>)>,
    outputs: usize,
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
    fn number(word: &str) -> Option<usize> {
        let digits = word.strip_prefix('$')?.trim_start_matches('{');
        digits.split([':', '}']).next()?.parse().ok()
    }

    fn input(&self, word: &str) -> Option<Value<'m>> {
        self.operands.get(Statement::number(word)?)?.1
    }

    fn translate(&self) -> Option<Value<'m>> {
        let (builder, module, ty) =
            (Builder::before(self.call), self.call.module(), self.call.ty());
        let lines: Vec<Vec<&str>> =
            self.lines.iter().map(|line| line.iter().map(String::as_str).collect()).collect();
        let lines: Vec<&[&str]> = lines.iter().map(Vec::as_slice).collect();
        let scalar = |name, mnemonic: &str, words: &[&str]| {
            let bits = if mnemonic.ends_with("ss") { 32 } else { 64 };
            let inputs: Vec<_> =
                words.iter().map(|word| self.input(word)).collect::<Option<_>>()?;
            let fits =
                ty.kind() == TypeKind::Float(bits) && inputs.iter().all(|input| input.ty() == ty);
            fits.then(|| builder.call(module.intrinsic(name, &[ty]), &inputs))
        };
        let writes_result = |word| Statement::number(word) == Some(0);
        match lines[..] {
            [] => self.identity(&builder),
            // A request to Valgrind, as in Zig's debug builds. These turns add up to none.
            [
                ["rolq", "$$3", "%rdi"],
                ["rolq", "$$13", "%rdi"],
                ["rolq", "$$61", "%rdi"],
                ["rolq", "$$51", "%rdi"],
                ["xchgq", "%rbx", "%rbx"],
            ] => {
                let in_rdx = self.operands.iter().filter(|(class, _)| class.ends_with("dx}"));
                in_rdx.filter_map(|(_, input)| *input).find(|default| default.ty() == ty)
            }
            [["pause" | "nop"]] if ty.is_void() => Some(self.call),
            [["cpuid"]] | [["mov" | "movq" | "xchgq", ..], ["cpuid"], ["xchg" | "xchgq", ..]] => {
                self.cpuid(&builder)
            }
            // With one register on both sides, the two syntaxes agree.
            [[mnemonic @ ("sqrtss" | "sqrtsd"), a, b]] if a == b && writes_result(a) => {
                scalar("llvm.sqrt", mnemonic, &[a])
            }
            [[mnemonic @ ("vfmadd213ss" | "vfmadd213sd"), a, b, c]] if writes_result(a) => {
                scalar("llvm.fma", mnemonic, &[a, b, c])
            }
            [[mnemonic @ ("vfmaddss" | "vfmaddsd"), to, a, b, c]] if writes_result(to) => {
                scalar("llvm.fma", mnemonic, &[a, b, c])
            }
            [["movnti" | "movntdq" | "movntps" | "movntpd", to, from]] if ty.is_void() => {
                let address = self
                    .input(to.strip_prefix('[')?.strip_suffix(']')?)
                    .filter(|it| it.ty().is_pointer())?;
                Some(builder.store(self.input(from)?, address, 1))
            }
            _ if self.is_intel() => registers::evaluate(self, &builder),
            _ => None,
        }
    }

    fn is_intel(&self) -> bool {
        let text = self.call.callee().to_string();
        text.split('"').next().is_some_and(|keywords| keywords.contains("inteldialect"))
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

    fn cpuid(&self, builder: &Builder<'m>) -> Option<Value<'m>> {
        let (module, ty) = (builder.module(), self.call.ty());
        // `rbx` is LLVM's own, so its value comes back in whatever other register is named.
        let register = |class: &str| match class.trim_matches(['{', '}']).trim_start_matches('e') {
            "ax" => 0,
            "cx" => 2,
            "dx" => 3,
            _ => 1,
        };
        let leaf = self
            .operands
            .iter()
            .find_map(|(class, input)| input.filter(|_| register(class) == 0))?;
        (self.outputs == 4 && matches!(leaf.ty().kind(), TypeKind::Int(_))).then_some(())?;
        let leaf = builder.resize(leaf, module.int(32), false);
        let values = (0..).zip(&self.operands[..4]).map(|(at, (class, _))| {
            let value = Builtin::Cpuid.call(builder, &[leaf, module.i32(register(class))]);
            builder.resize(value, ty.member(at), false)
        });
        Some(builder.compose(ty, values))
    }
}
