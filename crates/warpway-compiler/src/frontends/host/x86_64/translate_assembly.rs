//! Translates the x86 assembly that ordinary crates hold: `cpuid`, `libm`'s scalar
//! instructions, Eigen's minima and maxima, streaming stores, and simple arithmetic on registers.
//!
//! ```text
//! before:  %root = call double asm inteldialect "sqrtsd ${0}, ${0}", "=x,0"(double %x)
//! after:   %root = call double @llvm.sqrt.f64(double %x)
//! ```

mod registers;

use warpway_llvm::{Builder, TypeKind, Value};

use crate::frontends::host::assembly::Statement;
use crate::ir::Builtin;

impl<'m> Statement<'m> {
    pub(crate) fn translate_x86(&self, lines: &[&[&str]]) -> Option<Value<'m>> {
        let (builder, ty) = (Builder::before(self.call), self.call.ty());
        let scalar = |name, mnemonic: &str, words: &[&str]| {
            self.scalar(&builder, name, if mnemonic.ends_with("ss") { 32 } else { 64 }, words)
        };
        let writes_result = |word| Statement::number(word) == Some(0);
        match *lines {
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
                scalar("sqrt", mnemonic, &[a])
            }
            [[mnemonic @ ("vfmadd213ss" | "vfmadd213sd"), a, b, c]] if writes_result(a) => {
                scalar("fma", mnemonic, &[a, b, c])
            }
            [[mnemonic @ ("vfmaddss" | "vfmaddsd"), to, a, b, c]] if writes_result(to) => {
                scalar("fma", mnemonic, &[a, b, c])
            }
            // As Eigen has them, in AT&T's order. Unless the first operand is beyond the second, the result is the second.
            [[mnemonic @ ("minps" | "minpd" | "maxps" | "maxpd"), second, first]]
                if writes_result(first) && !self.is_intel() =>
            {
                self.extremum(&builder, mnemonic, [first, second])
            }
            [[mnemonic @ ("vminps" | "vminpd" | "vmaxps" | "vmaxpd"), second, first, to]]
                if writes_result(to) && !self.is_intel() =>
            {
                self.extremum(&builder, mnemonic, [first, second])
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

    fn extremum(
        &self,
        builder: &Builder<'m>,
        mnemonic: &str,
        words: [&str; 2],
    ) -> Option<Value<'m>> {
        const GREATER: u32 = 2;
        const LESS: u32 = 4;
        let (ty, bits) = (self.call.ty(), if mnemonic.ends_with("ps") { 32 } else { 64 });
        let [first, second] = words.map(|word| self.input(word).filter(|it| it.ty() == ty));
        (ty.kind() == TypeKind::Vector && ty.scalar().kind() == TypeKind::Float(bits))
            .then_some(())?;
        let is_beyond = builder.compare_floats(
            if mnemonic.contains("max") { GREATER } else { LESS },
            first?,
            second?,
        );
        Some(builder.select(is_beyond, first?, second?))
    }

    fn is_intel(&self) -> bool {
        let text = self.call.callee().to_string();
        text.split('"').next().is_some_and(|keywords| keywords.contains("inteldialect"))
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
