//! Divides integers of more than 64 bits one bit at a time. The runtime has faster routines for
//! what the source divides; this is for what the optimiser has made since, and for wider types.
//!
//! ```text
//! before:  %q = udiv i256 %a, %b
//! after:   %q = call i256 @warpway.divide.256.quotient(i256 %a, i256 %b)
//! ```

use warpway_llvm::{Builder, Module, Opcode};

use crate::Result;
use crate::ir::{Arithmetic, Routines, width};

const DIVIDE: (&str, &str) = (
    "divide",
    "
define i$BITS @$NAME(i$BITS %dividend, i$BITS %divisor) {
start:
  br label %step
step:
  %left = phi i32 [ $BITS, %start ], [ %fewer, %step ]
  %bits = phi i$BITS [ %dividend, %start ], [ %quotient, %step ]
  %rest = phi i$BITS [ 0, %start ], [ %remainder, %step ]
  %next = icmp slt i$BITS %bits, 0
  %lost = icmp slt i$BITS %rest, 0
  %low = zext i1 %next to i$BITS
  %doubled = shl i$BITS %rest, 1
  %raised = or i$BITS %doubled, %low
  %reaches = icmp uge i$BITS %raised, %divisor
  %fits = or i1 %lost, %reaches
  %reduced = sub i$BITS %raised, %divisor
  %remainder = select i1 %fits, i$BITS %reduced, i$BITS %raised
  %digit = zext i1 %fits to i$BITS
  %shifted = shl i$BITS %bits, 1
  %quotient = or i$BITS %shifted, %digit
  %fewer = sub i32 %left, 1
  %done = icmp eq i32 %fewer, 0
  br i1 %done, label %end, label %step
end:
  ret i$BITS %$RESULT
}",
);

pub(crate) fn expand_wide_division(module: &mut Module) -> Result<()> {
    let mut routines = Routines::default();
    for division in module.instructions() {
        let (signed, result) = match division.opcode() {
            Some(Opcode::UDiv) => (false, "quotient"),
            Some(Opcode::SDiv) => (true, "quotient"),
            Some(Opcode::URem) => (false, "remainder"),
            Some(Opcode::SRem) => (true, "remainder"),
            _ => continue,
        };
        let (ty, operands) = (division.ty(), [0, 1].map(|index| division.operand(index)));
        if width(ty) > 64 {
            let builder = Builder::before(division);
            let negate_by = |sign, value| match signed {
                true => {
                    builder.select(builder.is_negative(sign), builder.sub(ty.zero(), value), value)
                }
                false => value,
            };
            let words = [("$BITS", width(ty).to_string()), ("$RESULT", result.into())];
            let routine = routines.need(DIVIDE, &words);
            let magnitude = builder.call_named(&routine, ty, &operands.map(|it| negate_by(it, it)));
            let sign = if signed && result == "quotient" {
                builder.xor(operands[0], operands[1])
            } else {
                operands[0]
            };
            division.replace_with(negate_by(sign, magnitude));
        }
    }
    Ok(routines.define(module)?)
}
