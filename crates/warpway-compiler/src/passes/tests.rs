//! Runs the files in `tests/passes`. Each names a pass on its first line, and holds the expected
//! module after `; expect:`. With `WARPWAY_BLESS=1` the expectations are rewritten, for review.

use std::fs;
use std::path::Path;

use warpway_llvm::{Context, Layout, Machine, Module};

use super::*;
use crate::analysis::uniformity::Uniformity;
use crate::{Compiler, Result, Toolchain, names};

const EXPECT: &str = "; expect:\n";

/// Applies a pass, and returns whatever else it has to show.
fn apply(pass: &str, module: &mut Module, compiler: &Compiler) -> Result<String> {
    let runtime = compiler.runtime()?;
    let has_routine = |symbol: &str| runtime.defines(symbol);
    let tidy = |module: &mut Module| {
        Ok(module.run_passes("always-inline,function(instsimplify,simplifycfg),globaldce", None)?)
    };
    match pass {
        "apply-kernel-options" => apply_kernel_options(module)?,
        "bound-positions" => bound_positions(module),
        "drop-fault-marks" => drop_fault_marks(module),
        "drop-idle-barriers" => drop_idle_barriers(module),
        "return-zero-on-fault" => return_zero_on_fault(module),
        "unroll-array-loops" => unroll_array_loops(module)?,
        "drop-proved-checks" => drop_proved_checks(module)?,
        "merge-copied-meetings" => {
            mark_convergent(module, false);
            merge_copied_meetings(module)?;
        }
        "merge-search-loops" => merge_search_loops(module),
        "shortcut" => {
            let premise = crate::pipeline::specialize(module, true).unwrap_or_default();
            return Ok(format!("claims: {}\n", premise.claims.len()));
        }
        "check-divergence" => check_divergence(module),
        "define-portable-builtins" => define_portable_builtins(module)?,
        "ease-constructors" => ease_constructors(module),
        "expand-subgroups" => expand_subgroups(module)?,
        "inline-meetings" => inline_meetings(module)?,
        "leave-host-stubs" => leave_host_stubs(module),
        "leave-together" => leave_together(module)?,
        "mark-convergent" => mark_convergent(module, false),
        "mark-late-faults" => mark_late_faults(module),
        "place-shared-memory" => place_shared_memory(module)?,
        "tag-shared-sites" => tag_shared_sites(module),
        "uniformity" => {
            let (kernel, uniformity) =
                (names::kernel(module), Uniformity::of(names::kernel(module)));
            let named = kernel.instructions().into_iter().filter(|it| !it.name().is_empty());
            let uniform: Vec<_> =
                named.filter(|&it| uniformity.is_uniform(it)).map(|it| it.name()).collect();
            return Ok(format!(
                "uniform: {}\nmeetings are uniform: {}\n",
                uniform.join(" "),
                uniformity.meetings_are_uniform()
            ));
        }
        "call-runtime" => call_runtime(module),
        "capture-panics" => {
            return Ok(capture_panics(module).map(|reporter| show(&reporter)).unwrap_or_default());
        }
        "check-stack" => check_stack(module),
        "declare-builtins" => declare_builtins(module),
        "define-c-library" => define_c_library(module, &has_routine),
        "dispatch-indirect-calls" => dispatch_indirect_calls(module),
        "fold-feature-detection" => fold_feature_detection(module, true, tidy)?,
        "freeze-layout" => {
            let ptx = Machine::new(compiler.llvm(), "nvptx64-nvidia-cuda", "sm_75", "", 0)?;
            freeze_layout(module, &Layout::of(&ptx))?;
        }
        "scope-atomics" => {
            let scopes = Scopes { group: "block", device: "device" };
            scope_atomics(module, scopes);
            narrow_shared_atomics(module, scopes);
        }
        "settle-padding" => settle_padding(module),
        "legalize-for-ptx" => {
            let ptx = crate::targets::parse("ptx")?;
            ptx.legalize(module, &ptx.variants(compiler.llvm())?[0].machine)?;
        }
        "forbid-vectors" => crate::targets::spirv::forbid_vectors(module),
        "hide-round-trips" => crate::targets::spirv::hide_round_trips(module),
        "hide-reductions" => crate::targets::spirv::hide_reductions(module),
        "hide-host-state" => hide_host_state(module, false),
        "inline-panic-helpers" => inline_panic_helpers(module)?,
        "internalize" => internalize(module, names::kernel(module)),
        "number-fault-sites" => {
            let mut sites = Vec::new();
            number_fault_sites(module, &mut sites)?;
            return Ok(sites.iter().map(|site| format!("{:?}\n", site.report)).collect());
        }
        "order-phis" => order_phis(module),
        "pack-printf-arguments" => pack_printf_arguments(module),
        "place-device-statics" => return Ok(format!("{:?}\n", place_device_statics(module))),
        "place-tables" => {
            let mut statics = Vec::new();
            place_tables(module, &mut statics);
            return Ok(statics.iter().map(|it| format!("{} bytes\n", it.initial.len())).collect());
        }
        "propagate-faults" => propagate_faults(module),
        "remove-unwinding" => remove_unwinding(module)?,
        "replace-std-services" => replace_std_services(module),
        "resolve-aliases" => resolve_aliases(module),
        "run-constructors" => run_constructors(module),
        "strip-host-attributes" => strip_host_attributes(module),
        "thread-parameter" => {
            let (kernel, placeholder) = (names::kernel(module), module.function("state"));
            thread_parameter(
                placeholder.expect("the test declares it"),
                kernel,
                kernel.parameters()[0],
            );
        }
        "translate-assembly" => translate_assembly(module),
        "translate-x86" => translate_x86(module, &has_routine),
        _ => panic!("there is no pass `{pass}`"),
    }
    Ok(String::new())
}

/// A module's text, without what is the same in every test or differs between LLVM's versions.
fn show(module: &Module) -> String {
    let text = module.to_text();
    let is_noise = |line: &str| {
        let noise = [";", "source_filename", "target ", "attributes #"];
        line.is_empty()
            || noise.iter().any(|start| line.starts_with(start))
            || line.starts_with("declare") && line.contains("@llvm.")
    };
    let spell_attributes = |word: &str| {
        let group =
            text.lines().find_map(|line| line.strip_prefix(&format!("attributes {word} = {{ ")));
        group.map_or(word, |group| group.trim_end_matches(" }")).to_owned()
    };
    let lines = text.lines().filter(|line| !is_noise(line)).map(|line| {
        let line = line.split("; preds").next().unwrap_or(line).trim_end();
        line.split(' ').map(spell_attributes).collect::<Vec<_>>().join(" ") + "\n"
    });
    lines.collect()
}

/// Returns what went wrong, if anything.
fn check(path: &Path, compiler: &Compiler) -> Option<String> {
    let text = fs::read_to_string(path).unwrap();
    let input = text.split(EXPECT).next().unwrap();
    let passes = input
        .lines()
        .next()
        .and_then(|line| line.strip_prefix("; pass: "))
        .expect("the first line names a pass");
    let mut module =
        Context::new(compiler.llvm()).parse(&path.to_string_lossy(), input.as_bytes()).unwrap();
    module.retarget(&compiler.host().unwrap());
    module.verify().unwrap();
    let shown: Result<String> =
        passes.split(", ").map(|pass| apply(pass, &mut module, compiler)).collect();
    let result = match shown {
        Ok(more) => {
            module.verify().unwrap_or_else(|error| panic!("{}: {error}", path.display()));
            show(&module) + &more
        }
        Err(error) => format!("error: {error}"),
    };
    let actual: String = result.lines().map(|line| format!(";   {line}\n")).collect();
    if std::env::var_os("WARPWAY_BLESS").is_some() {
        fs::write(path, format!("{input}{EXPECT}{actual}")).unwrap();
    }
    (fs::read_to_string(path).unwrap() != format!("{input}{EXPECT}{actual}"))
        .then(|| format!("{} gives:\n{actual}", path.display()))
}

#[test]
fn each_file_gets_its_expected_result() {
    let compiler = Compiler::new(Toolchain::find().unwrap()).unwrap();
    let files: Vec<_> =
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/passes")).unwrap().collect();
    assert!(!files.is_empty());
    let failures: Vec<_> =
        files.into_iter().filter_map(|file| check(&file.unwrap().path(), &compiler)).collect();
    assert!(
        failures.is_empty(),
        "{}\nIf that is right, run this test with WARPWAY_BLESS=1.",
        failures.join("\n")
    );
}
