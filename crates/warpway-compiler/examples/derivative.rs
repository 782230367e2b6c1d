//! Forward-mode differentiation as an added pass, the way that an autodiff tool would embed Warpway.
//!
//! Code asks for the derivative of `double f(double)` by calling `derivative_of_f`. The pass
//! compiles `f` on demand, from the bitcode that a shared library carries, and defines the call.
//!
//! ```sh
//! clang -O1 -fembed-bitcode -fPIC -shared -o libcurve.so curve.c
//! cargo run --example derivative -- libcurve.so curve 1.5
//! ```

use std::collections::HashMap;

use warpway_compiler::llvm::{Builder, Module, Opcode, Value};
use warpway_compiler::{Compiler, Error, Input, Job, Result, Run, Source, Stage, Toolchain};

const PREFIX: &str = "derivative_of_";

fn define_derivatives(run: &Run<'_>, module: &mut Module, library: &Input) -> Result<()> {
    let wanted = module.functions().into_iter().filter(|it| it.is_declaration()).map(Value::name);
    for wanted in wanted.collect::<Vec<_>>() {
        let Some(name) = wanted.strip_prefix(PREFIX) else { continue };
        // At this stage `sin` is still `sin`, and not yet the device runtime's arithmetic.
        let job = Job::function(Source::new([library.clone()], name), Vec::new());
        let mut imported = run.compiler().module(module.context(), &job, Stage::Linked)?;
        for function in imported.definitions() {
            ["noinline", "optnone"].into_iter().for_each(|it| function.unmark(it));
            function.mark("alwaysinline");
        }
        imported.run_passes("always-inline,globaldce,function(sroa,simplifycfg)", None)?;
        let function = imported.function(name).expect("it is the job's entry");
        differentiate(function)?;
        function.set_name(&wanted);
        module.link(imported)?;
    }
    Ok(())
}

/// Has a function of one `double` return its derivative, by computing one beside each value.
fn differentiate(function: Value<'_>) -> Result<()> {
    let (module, double) = (function.module(), function.module().double());
    if function.content_type() != double.function(&[double]) {
        return Err(Error::Input(format!("`{}` is no `double (double)`", function.name())));
    }
    let one = Builder::at_start(function).cast(Opcode::UiToFp, module.i32(1), double);
    let mut tangents = HashMap::from([(function.parameters()[0], one)]);
    let code: Vec<_> =
        function.reverse_postorder().into_iter().flat_map(|it| it.instructions()).collect();
    let phis: Vec<_> = code.iter().filter(|it| it.is(Opcode::Phi) && it.ty() == double).collect();
    tangents.extend(phis.iter().map(|&&phi| (phi, Builder::before(phi).phi(double))));

    for &instruction in code.iter().filter(|it| !it.is(Opcode::Phi)) {
        if instruction.operands().any(|operand| tangents.contains_key(&operand)) {
            let of = |index| *tangents.get(&instruction.operand(index)).unwrap_or(&double.zero());
            let tangent = tangent(instruction, of)?;
            tangents.extend(tangent.map(|tangent| (instruction, tangent)));
        }
    }
    let of = |value| tangents.get(&value).copied().unwrap_or(double.zero());
    for &phi in phis {
        phi.incoming().into_iter().for_each(|(value, from)| of(phi).add_incoming(of(value), from));
    }
    for ret in code.iter().filter(|it| it.is(Opcode::Ret)) {
        ret.set_operand(0, of(ret.operand(0)));
    }
    Ok(())
}

/// The chain rule for one instruction. `of` gives the tangent of each operand.
fn tangent<'m>(it: Value<'m>, of: impl Fn(u32) -> Value<'m>) -> Result<Option<Value<'m>>> {
    use Opcode::{FAdd, FDiv, FMul, FSub};
    let (module, builder) = (it.module(), Builder::before(it.next().unwrap_or(it)));
    let (x, op) = (|index| it.operand(index), |opcode, a, b| builder.binary(opcode, a, b));
    let math = |name| builder.call(module.declare(name, it.ty().function(&[it.ty()])), &[x(0)]);
    let product = || op(FAdd, op(FMul, of(0), x(1)), op(FMul, x(0), of(1)));
    let callee = it.called_function().map(Value::name).unwrap_or_default();
    Ok(Some(match (it.opcode(), callee.trim_start_matches("llvm.").trim_end_matches(".f64")) {
        (Some(Opcode::FCmp | Opcode::Ret), _) => return Ok(None),
        (Some(opcode @ (FAdd | FSub)), _) => op(opcode, of(0), of(1)),
        (Some(FMul), _) => product(),
        (Some(FDiv), _) => op(FDiv, op(FSub, of(0), op(FMul, it, of(1))), x(1)),
        (Some(Opcode::FNeg), _) => builder.negate_float(of(0)),
        (Some(Opcode::Select), _) => builder.select(x(0), of(1), of(2)),
        (_, "fma" | "fmuladd") => op(FAdd, product(), of(2)),
        (_, "sin") => op(FMul, of(0), math("cos")),
        (_, "cos") => builder.negate_float(op(FMul, of(0), math("sin"))),
        (_, "exp") => op(FMul, of(0), it),
        (_, "log") => op(FDiv, of(0), x(0)),
        (_, "sqrt") => op(FDiv, of(0), op(FAdd, it, it)),
        _ => return Err(Error::Input(format!("cannot differentiate `{it}`"))),
    }))
}

/// The derivative of the function `name` in `library`, at each of `points`.
fn slopes(library: Input, name: &str, points: &[f64]) -> Result<Vec<f64>> {
    if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Err(Error::Usage(format!("`{name}` is no name of a C function")));
    }
    let mut compiler = Compiler::new(Toolchain::find()?)?;
    compiler.add_pass(Stage::Input, "define-derivatives", move |run, module| {
        define_derivatives(run, module, &library)
    });
    let caller = format!(
        "declare double @{PREFIX}{name}(double)
         define double @slope(double %x) {{
           %slope = call double @{PREFIX}{name}(double %x)
           ret double %slope
         }}"
    );
    let source = Source::new([Input::Bytes("slope.ll".into(), caller.into())], "slope");
    let code = compiler.jit(&Job::function(source, Vec::new()))?;
    // SAFETY: this is the signature of `slope` above, and `code` outlives the calls.
    let slope: extern "C" fn(f64) -> f64 = unsafe { std::mem::transmute(code.address()) };
    let slopes = points.iter().map(|&x| slope(x)).collect();
    code.take_fault().map_or(Ok(slopes), |fault| Err(Error::Input(fault)))
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let [_, library, name, x] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: derivative LIBRARY FUNCTION X".into());
    };
    let slopes = slopes(library.into(), name, &[x.parse()?]).map_err(|error| error.to_string())?;
    println!("{name}'({x}) = {}", slopes[0]);
    Ok(())
}

#[cfg(test)]
#[path = "../tests/clang/mod.rs"]
mod clang;

#[cfg(test)]
mod tests {
    use super::*;

    const CURVES: &str = "
        #include <assert.h>
        #include <math.h>
        static double power(double x, int n) { double y = 1; while (n--) y *= x; return y; }
        double curve(double x) {
            assert(x < 100);
            return x > 0 ? power(x, 3) * sin(x) + sqrt(x) : exp(-x) / (1 + x * x);
        }
        double steps(double x) { return floor(x); }";

    #[test]
    fn a_function_of_a_shared_library_is_differentiated() {
        let library = clang::compile(CURVES, &["-O0", "-fembed-bitcode", "-fPIC", "-shared"]);
        let exact = |x: f64| match x > 0.0 {
            true => 3.0 * x * x * x.sin() + x.powi(3) * x.cos() + 0.5 / x.sqrt(),
            false => -(-x).exp() * (1.0 + x).powi(2) / (1.0 + x * x).powi(2),
        };
        let points = [-2.5, -0.25, 0.5, 1.5, 7.0];
        for (x, slope) in points.into_iter().zip(slopes(library.clone(), "curve", &points).unwrap())
        {
            assert!((slope - exact(x)).abs() <= 1e-13 * exact(x).abs(), "{x}: {slope}");
        }
        let error = |name, x| slopes(library.clone(), name, &[x]).unwrap_err().to_string();
        assert!(error("curve", 200.0).contains("x < 100"), "{}", error("curve", 200.0));
        assert!(error("steps", 1.0).contains("cannot differentiate"));
        assert!(error("absent", 1.0).contains("no function `absent`"));
    }
}
