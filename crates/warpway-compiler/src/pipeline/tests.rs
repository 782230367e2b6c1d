//! Runs the files in `tests/passes`. Each names passes on its first line, and holds the expected
//! module after `; expect:`. With `WARPWAY_BLESS=1` the expectations are rewritten, for review.
//!
//! A module gets the host's data layout, and its passes are those of a job for inputs.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use warpway_llvm::{Context, Layout, Machine, Module};

use crate::analysis::uniformity::Uniformity;
use crate::frontends::{self, Resources};
use crate::passes::{self, Pass, Run};
use crate::{Job, Result, Source, Toolchain, ir, targets, translate};

const EXPECT: &str = "; expect:\n";

fn all_passes() -> Vec<Pass> {
    use frontends::{c, host, rust};
    use passes::{barriers, faults, legalize, memory};
    let of_frontends = [
        frontends::TABLE,
        c::TABLE,
        host::TABLE,
        host::aarch64::TABLE,
        host::x86_64::TABLE,
        rust::TABLE,
    ];
    let shared = [passes::TABLE, barriers::TABLE, faults::TABLE, legalize::TABLE, memory::TABLE];
    [&of_frontends[..], &shared, &targets::TABLES, &[translate::spirv::TABLE, TABLE]]
        .concat()
        .concat()
}

// What takes more than a module, or changes nothing.
passes::table! {
    freeze_for_ptx = |module: &Module| {
        let ptx = Machine::new(resources().llvm, "nvptx64-nvidia-cuda", "sm_75", "", 0)?;
        passes::memory::freeze_layout(module, &Layout::of(&ptx))
    },
    retarget_for_gcn = |module: &Module| {
        module.retarget(&targets::parse_for_gpu("gcn")?.variants(resources().llvm)?[0].machine);
        Ok::<_, crate::Error>(())
    },
    legalize_for_ptx = |run: &Run<'_>, module: &mut Module| run.apply(module, targets::parse_for_gpu("ptx")?.last_passes()),
    thread_state = |module: &Module| {
        let (kernel, placeholder) = (ir::kernel(module), module.function("state"));
        passes::thread_parameter(placeholder.expect("it is declared"), kernel, kernel.parameters()[0]);
    },
    uniformity = |run: &Run<'_>, module: &Module| {
        let found = Uniformity::of(ir::kernel(module));
        let values = ir::kernel(module).instructions().into_iter().filter(|&it| found.is_uniform(it));
        let names = values.map(|value| value.name()).filter(|name| !name.is_empty());
        run.warn(format!("uniform: {}", Vec::from_iter(names).join(" ")));
        run.warn(format!("collectives are uniform: {}", found.collectives_are_uniform()));
    },
}

fn resources() -> Resources {
    Resources::new(Toolchain::find().unwrap()).unwrap()
}

/// A module's text, without what is the same in every test or differs between LLVM's versions.
fn show(module: &Module) -> String {
    let text = module.to_text();
    let is_noise = |line: &str| {
        let noise = [";", "source_filename", "target ", "attributes #"];
        line.is_empty()
            || noise.iter().any(|start| line.starts_with(start))
            || line.starts_with("declare") && line.contains("@llvm.")
            || line
                .split_once(" = ")
                .is_some_and(|(node, _)| text.contains(&format!("!guid {node}")))
    };
    let normalize = |word: &str| {
        if let Some(bits) = word.strip_prefix("f0x").and_then(|it| u32::from_str_radix(it, 16).ok())
        {
            return format!("0x{:016X}", f64::from(f32::from_bits(bits)).to_bits());
        }
        let group =
            text.lines().find_map(|line| line.strip_prefix(&format!("attributes {word} = {{ ")));
        let all = group.map_or(word, |group| group.trim_end_matches(" }"));
        // What the optimiser infers is left out.
        let own =
            if all.starts_with("mustprogress") { all.find('"').unwrap_or(all.len()) } else { 0 };
        all[own..].to_owned()
    };
    let lines = text.lines().filter(|line| !is_noise(line)).map(|line| {
        let line = line.split("; preds").next().unwrap_or(line).trim_end();
        // LLVM 23 gives each symbol a number, after which only a brace can follow.
        let line = line.split_once(" !guid !").map_or(line.into(), |(start, end)| {
            start.trim_end_matches(',').to_owned() + end.trim_start_matches(char::is_numeric)
        });
        line.split(' ').map(normalize).collect::<Vec<_>>().join(" ") + "\n"
    });
    lines.collect()
}

/// The module after the passes, and what they have taken out of it.
fn apply(passes: &[Pass], mut module: Module, resources: &Resources) -> Result<String> {
    let job = Job::new(Source::Inputs(Vec::new(), String::new()), Vec::new());
    let products = Default::default();
    let run = Run { compiler: &(), services: resources, job: &job, has_host: false, products };
    passes.iter().try_for_each(|pass| (pass.step)(Some(&run), &mut module))?;
    module.verify().unwrap();
    let products = run.products.take();
    let statics = products.statics.iter().map(|it| format!("{:?}", it).chars().take(160).collect());
    let sites = products.sites.iter().map(|site| format!("{:?}", site.report));
    let claims = products.premise.map(|premise| format!("claims: {}", premise.claims.len()));
    let notes = Vec::from_iter(statics.chain(sites).chain(claims).chain(products.warnings));
    Ok(show(&module)
        + &products.reporter.as_ref().map(show).unwrap_or_default()
        + &notes.join("\n"))
}

/// Returns what went wrong, if anything.
fn check(path: &Path, resources: &Resources, tested: &mut HashSet<&str>) -> Option<String> {
    let text = fs::read_to_string(path).unwrap();
    let input = text.split(EXPECT).next().unwrap();
    let names = input.lines().next().and_then(|line| line.strip_prefix("; pass: "));
    let find = |name| all_passes().into_iter().find(|pass| pass.name() == name).expect(name);
    let passes = Vec::from_iter(names.expect("the first line names passes").split(", ").map(find));
    tested.extend(passes.iter().map(|pass| pass.name));
    let module =
        Context::new(resources.llvm).parse(&path.to_string_lossy(), input.as_bytes()).unwrap();
    module.retarget(&resources.host().unwrap());
    module.verify().unwrap();
    let result =
        apply(&passes, module, resources).unwrap_or_else(|error| format!("error: {error}"));
    let actual: String = result.lines().map(|line| format!(";   {line}\n")).collect();
    if std::env::var_os("WARPWAY_BLESS").is_some() {
        fs::write(path, format!("{input}{EXPECT}{actual}")).unwrap();
    }
    (fs::read_to_string(path).unwrap() != format!("{input}{EXPECT}{actual}"))
        .then(|| format!("{} gives:\n{actual}", path.display()))
}

#[test]
fn each_file_gets_its_expected_result() {
    let (resources, mut tested) = (resources(), HashSet::new());
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/passes")).unwrap();
    let failures = Vec::from_iter(
        files.filter_map(|file| check(&file.unwrap().path(), &resources, &mut tested)),
    );
    assert!(
        failures.is_empty(),
        "{}\nIf that is right, run this test with WARPWAY_BLESS=1.",
        failures.join("\n")
    );
    let is_untested = |pass: &&Pass| !tested.contains(pass.name);
    let untested =
        Vec::from_iter(passes::legalize::TO_SCALARS.iter().filter(is_untested).map(|it| it.name));
    assert_eq!(untested, [""; 0]);
}

#[test]
fn each_pass_has_its_own_name() {
    let mut names = HashSet::new();
    all_passes().into_iter().for_each(|pass| assert!(names.insert(pass.name), "{}", pass.name));
}
