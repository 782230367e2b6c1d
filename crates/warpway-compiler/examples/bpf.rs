//! Adds a target from outside: plain functions as eBPF.
//!
//! ```sh
//! clang -O1 -S -emit-llvm filter.c
//! cargo run --example bpf -- filter.ll filter filter.o
//! ```

use warpway_compiler::llvm::{Llvm, Machine, Module};
use warpway_compiler::{Compiler, Error, Job, Result, Run, Source, Target, Toolchain, Variant};

/// An eBPF program runs alone, as the only item of its grid. It has nowhere to record a fault, so
/// the builtins for that are left out, and a function that can fault is refused.
const BUILTINS: &str = "
    define i64 @warpway_global_id(i32 %dimension) { ret i64 0 }
    define i64 @warpway_group_size(i32 %dimension) { ret i64 1 }";

struct Bpf {
    version: String,
}

impl Target for Bpf {
    fn name(&self) -> String {
        format!("bpf:{}", self.version)
    }

    fn extension(&self) -> &'static str {
        "o"
    }

    fn variants(&self, llvm: &Llvm) -> Result<Vec<Variant>> {
        let machine = Machine::new(llvm, "bpfel", &self.version, "", 2)?;
        Ok(vec![Variant::new(machine)])
    }

    fn compiles(&self, functions: bool) -> bool {
        functions
    }

    fn lower(&self, run: &Run<'_>, module: &mut Module, machine: &Machine) -> Result<()> {
        run.adopt(module, machine, BUILTINS)?;
        // Older kernels allow no calls.
        for function in module.definitions().into_iter().filter(|&it| it != run.entry(module)) {
            function.unmark("noinline");
            function.mark("alwaysinline");
        }
        Ok(())
    }
}

fn compiler() -> Result<Compiler> {
    let mut compiler = Compiler::new(Toolchain::find()?)?;
    compiler.add_target("bpf", |detail| match detail.unwrap_or("v2") {
        version @ ("v1" | "v2" | "v3" | "v4") => Ok(Box::new(Bpf { version: version.into() })),
        other => Err(Error::Usage(format!("eBPF has the versions v1 to v4, not {other}"))),
    });
    Ok(compiler)
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let [_, input, function, output] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: bpf INPUT FUNCTION OUTPUT".into());
    };
    let job = Job::function(Source::new([input], function), vec!["bpf".into()]);
    let compiled = compiler()?.compile(&job).map_err(|error| error.to_string())?;
    Ok(std::fs::write(output, &compiled.files[0])?)
}

#[cfg(test)]
#[path = "../tests/clang/mod.rs"]
mod clang;

#[cfg(test)]
mod tests {
    use object::{Architecture, Object, ObjectSection};

    use super::*;

    fn compile(source: &str) -> Result<Vec<u8>> {
        let input = clang::compile(source, &["-O0", "-c", "-emit-llvm"]);
        let job = Job::function(Source::new([input], "filter"), vec!["bpf".into()]);
        Ok(compiler()?.compile(&job)?.files.remove(0))
    }

    #[test]
    fn a_filter_runs_in_an_independent_machine() {
        let file = compile(
            "static unsigned long mix(unsigned long sum, unsigned char byte) { return sum * 31 + byte; }
             unsigned long filter(const unsigned char *packet) {
                 unsigned long sum = 7;
                 for (int i = 1; i <= packet[0]; i++) sum = mix(sum, packet[i]);
                 return sum;
             }",
        );
        let file = file.unwrap();
        let object = object::File::parse(&*file).unwrap();
        assert_eq!(object.architecture(), Architecture::Bpf);
        let code = object.section_by_name(".text").unwrap().data().unwrap();
        let machine = rbpf::EbpfVmRaw::new(Some(code)).unwrap();
        for length in [0, 1, 5, 40] {
            let mut packet: Vec<u8> = [length].into_iter().chain(200..200 + length).collect();
            let mix = |sum: u64, &byte: &u8| sum.wrapping_mul(31).wrapping_add(byte.into());
            let expected = packet[1..].iter().fold(7, mix);
            assert_eq!(machine.execute_program(&mut packet).unwrap(), expected);
        }
    }

    #[test]
    fn what_the_target_lacks_is_an_error_and_not_an_exit() {
        let faults = compile("int filter(int x) { if (x > 3) __builtin_trap(); return x; }");
        assert!(faults.unwrap_err().to_string().contains("which bpfel lacks"));
        let floats = compile("double filter(double x) { return x * x; }");
        assert!(floats.unwrap_err().to_string().contains("__muldf3"));
    }
}
