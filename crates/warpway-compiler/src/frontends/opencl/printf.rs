//! Makes OpenCL C's `printf` C's: a vector is printed lane by lane, with commas between, and the
//! result is 0.
//!
//! ```text
//! before:  %status = call i32 (ptr, ...) @printf(ptr @"%2.1v2hlf", <2 x float> %xy)
//! after:   call i32 (ptr, ...) @printf(ptr @"%2.1f,%2.1f", double %x, double %y)
//! ```

use warpway_device::abi::is_printf_modifier;
use warpway_llvm::{Builder, Module, Opcode, TypeKind, Value};

use crate::analysis::constants::Constant;

pub(super) fn rewrite(module: &Module) {
    let signature = module.int(32).signature(&[module.ptr()], true);
    let Some(printf) = module.function("printf").filter(|it| it.is_declaration()) else { return };
    for call in printf.calls() {
        if !call.is(Opcode::Call) || call.call_signature() != signature {
            continue;
        }
        let (builder, arguments) = (Builder::before(call), call.arguments());
        let format = Constant::at(arguments[0]).and_then(|format| format.c_string());
        let mut passed = vec![arguments[0]];
        for &value in &arguments[1..] {
            // Without its format a vector stays whole, and is refused.
            let is_split = format.is_some() && value.ty().kind() == TypeKind::Vector;
            let lane = |lane| builder.extract(value, lane);
            let lanes = (0..value.ty().len() as u32).filter(|_| is_split).map(lane);
            passed.extend(lanes.chain((!is_split).then_some(value)).map(|it| widen(&builder, it)));
        }
        if let Some(format) = format {
            let text = module.const_bytes(&[&spell_out(&format)[..], &[0]].concat());
            passed[0] = module.add_constant("format", text, 1);
        }
        builder.call_as(signature, printf, &passed);
        call.replace_with(module.i32(0));
    }
}

fn widen<'m>(builder: &Builder<'m>, value: Value<'m>) -> Value<'m> {
    match value.ty().kind() {
        TypeKind::Float(16 | 32) => builder.cast(Opcode::FpExt, value, value.module().double()),
        _ => value,
    }
}

/// `format` with one conversion for each lane of a vector.
fn spell_out(mut format: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    while let Some(start) = format.iter().position(|&byte| byte == b'%') {
        plain.extend(&format[..start]);
        let inside =
            format[start + 1..].iter().take_while(|&&it| is_printf_modifier(it) || it == b'v');
        let end = format.len().min(start + inside.count() + 2);
        let conversion = &format[start..end];
        plain.extend(lanes_of(conversion).unwrap_or_else(|| conversion.to_vec()));
        format = &format[end..];
    }
    plain.extend(format);
    plain
}

fn lanes_of(conversion: &[u8]) -> Option<Vec<u8>> {
    let (options, rest) = str::from_utf8(conversion).ok()?.split_once('v')?;
    let (lanes, ty) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
    let lanes = lanes.parse().ok().filter(|lanes| (2..=16).contains(lanes))?;
    // `hl` is for 32 bits, which C need not be told.
    let lane = format!("{options}{}", ty.strip_prefix("hl").unwrap_or(ty));
    Some(vec![lane; lanes].join(",").into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn vectors_get_a_conversion_for_each_lane() {
        let plain = super::spell_out(b"%%v2d %-4.1v2hlf|%#v3hhx %ld%");
        assert_eq!(str::from_utf8(&plain), Ok("%%v2d %-4.1f,%-4.1f|%#hhx,%#hhx,%#hhx %ld%"));
    }
}
