//! Translates the AArch64 assembly that ordinary crates hold: `libm`'s scalar instructions, and hints.
//!
//! ```text
//! before:  %root = call double asm "fsqrt ${0:d}, ${0:d}", "=w,0"(double %x)
//! after:   %root = call double @llvm.sqrt.f64(double %x)
//! ```

use warpway_llvm::{Builder, Value};

use crate::frontends::host::assembly::Statement;

/// Each with LLVM's intrinsic, and the number of its inputs.
const SCALAR: [(&str, &str, usize); 9] = [
    ("fsqrt", "sqrt", 1),
    ("fabs", "fabs", 1),
    ("frintn", "roundeven", 1),
    ("frintx", "roundeven", 1),
    ("frintm", "floor", 1),
    ("frintp", "ceil", 1),
    ("frintz", "trunc", 1),
    ("frinta", "round", 1),
    ("fmadd", "fma", 3),
];

pub(in crate::frontends::host) fn translate<'m>(
    statement: &Statement<'m>,
    lines: &[&[&str]],
) -> Option<Value<'m>> {
    let (call, &[[mnemonic, operands @ ..]]) = (statement.call, lines) else { return None };
    if ["yield", "isb", "prfm"].contains(mnemonic) {
        return call.ty().is_void().then_some(call);
    }
    let (to, inputs) = operands.split_first()?;
    let &(_, intrinsic, _) = SCALAR.iter().find(|it| it.0 == *mnemonic && it.2 == inputs.len())?;
    // The letter after each operand's number is the width at which the register is used.
    let (bits, end) = if to.ends_with(":s}") { (32, ":s}") } else { (64, ":d}") };
    (Statement::number(to) == Some(0) && operands.iter().all(|it| it.ends_with(end)))
        .then_some(())?;
    statement.scalar(&Builder::before(call), intrinsic, bits, inputs)
}
