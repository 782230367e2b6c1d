//! The one pipeline. Compiling, dumping and stopping at a stage are the same run of this code.

mod cached;
mod feature_caches;
mod portable;
mod run;
mod shortcut;

use warpway_device::abi::slot;
use warpway_image::{Build, Code, Image, Key, Needs, Shortcut};
use warpway_llvm::{Context, Module};

use crate::analysis::uniformity::Uniformity;
use crate::frontends::link::Linker;
use crate::targets::{self, Target};
use crate::{Compiled, Compiler, Error, Job, Result, Source, Stage, frontends, names, passes};
pub(crate) use feature_caches::mark_set_by_host;
pub use run::Run;
pub(crate) use run::{Flow, Goal, Stop};
pub(crate) use shortcut::SHORTCUT;
#[cfg(test)]
pub(crate) use shortcut::specialize;

pub(crate) fn run(
    compiler: &Compiler,
    context: &Context,
    job: &Job,
    targets: &[Box<dyn Target>],
    goal: Goal,
) -> Flow<Compiled> {
    check(job, targets, goal)?;
    let mut run = Run::new(compiler, job, goal);
    let mut linker = Linker::new(context, compiler.host()?, job);
    let (mut module, name, key) = match &job.source {
        Source::Inputs(inputs, name) => (linker.load(inputs, name)?, name.clone(), None),
        Source::Rust(kernel) => {
            let key = Key { id: kernel.id, fingerprint: kernel.fingerprint };
            (linker.load_rust(kernel)?, kernel.name.clone(), Some(key))
        }
    };
    (compiler.on_accepted)();
    run.note_host(&module);
    let parameters = if job.is_function { Vec::new() } else { frontends::parameters(&module)? };
    run.stage(Stage::Input, "", &mut module)?;
    let (statics, builds, reporter, shortcuts) = Default::default();
    let image = Image { key, name, parameters, statics, builds, reporter, shortcuts };

    cached::cached(&run, &image, module, targets, |mut module| {
        compiler.standard_library.resolve(&mut module)?;
        linker.finish(&module)?;
        run.stage(Stage::Linked, "", &mut module)?;

        let reporter = portable::simplify(&run, &mut module)?;
        let mut statics = Vec::new();
        portable::complete(&run, &mut module, &mut statics)?;
        passes::order_phis(&module);
        run.stage(Stage::Portable, "", &mut module)?;

        let (mut builds, mut files, mut shortcuts) = (Vec::new(), Vec::new(), Vec::new());
        for (of, target) in (0..).zip(targets) {
            let (general, file) = build(&run, &**target, module.clone(), "")?;
            if let Some((premise, module)) = shortcut::shortcut(&run, &module, &general.code)? {
                let (build, _) = build(&run, &**target, module, SHORTCUT)?;
                shortcuts.push(Shortcut { of, premise, build });
            }
            builds.push(general);
            files.push(file);
        }
        let reporter = reporter.map(|mut module| {
            let run = run.for_reporter();
            portable::complete(&run, &mut module, &mut statics)?;
            build(&run, &targets::reporter(), module, "").map(|(build, _)| build)
        });
        let reporter = reporter.transpose()?.inspect(|_| run.lap(Stage::Asm, "reporter"));
        context.take_warnings().into_iter().for_each(|warning| run.warn(warning));
        let image = Image { statics, builds, reporter, shortcuts, ..image.clone() }.to_bytes();
        Ok(Compiled { image, files, warnings: run.take_warnings(), timings: Vec::new() })
    })
}

fn check(job: &Job, targets: &[Box<dyn Target>], goal: Goal) -> Result<()> {
    if targets.is_empty() && !matches!(goal, Goal::Module(stage) if stage <= Stage::Portable) {
        return Err(Error::Usage("there is no target to compile for".into()));
    }
    if job.is_function && matches!(job.source, Source::Rust(_)) {
        return Err(Error::Usage("a launch in a Rust program is no plain function".into()));
    }
    let wanted = if job.is_function { "plain functions" } else { "kernels" };
    match targets.iter().find(|target| !target.compiles(job.is_function)) {
        Some(target) => {
            Err(Error::Usage(format!("the target `{}` compiles no {wanted}", target.name())))
        }
        None => Ok(()),
    }
}

/// From `portable` to one target's code, and its own file. The stages go by the target's name and
/// `suffix`.
fn build(
    run: &Run<'_>,
    target: &dyn Target,
    mut module: Module,
    suffix: &str,
) -> Flow<(Build, Vec<u8>)> {
    let (name, variants) = (target.name() + suffix, target.variants(run.llvm())?);
    if variants.is_empty() {
        return Err(Error::Usage(format!("the target `{name}` has no variant")).into());
    }
    run.begin(Stage::Lowered, &name);
    run.pass("prepare", &mut module, |module| target.prepare(run, module))?;
    run.pass("prepare-meetings", &mut module, |module| prepare_meetings(module, target))?;
    let mut sites = Vec::new();
    run.pass("number-fault-sites", &mut module, |module| {
        passes::number_fault_sites(module, &mut sites)
    })?;
    run.link_runtime(&mut module)?;
    run.pass("propagate-faults", &mut module, |module| {
        passes::forget_inferred_attributes(module);
        passes::propagate_faults(module);
        Ok(module.run_passes("function(unreachableblockelim),globaldce", None)?)
    })?;
    if run.is_function() {
        check_function(&module)?;
        passes::return_zero_on_fault(&module);
    }
    run.pass("leave-together", &mut module, |module| {
        passes::leave_together(module)?;
        if target.has_shared_memory() {
            passes::inline_shared_accessors(module);
        }
        Ok(())
    })?;
    let mut needs = needs(&module);
    run.pass("tidy", &mut module, |module| {
        passes::bound_positions(module);
        Ok(module.run_passes("function(unreachableblockelim),globaldce", None)?)
    })?;
    run.pass("lower", &mut module, |module| {
        target.lower(run, module, &variants[0].machine)?;
        // Until LLVM sees that positions have 32 bits, it would widen what is computed from them.
        Ok(module
            .run_passes(if suffix.is_empty() { "no-op-module" } else { "always-inline" }, None)?)
    })?;
    run.stage(Stage::Lowered, &name, &mut module)?;

    let (mut outputs, mut is_wanted) = (Vec::new(), true);
    for (index, variant) in variants.iter().enumerate() {
        if !is_wanted {
            break;
        }
        let (label, machine, mut module) =
            (format!("{name}{}", variant.suffix), &variant.machine, module.clone());
        run.begin(Stage::Optimized, &label);
        run.pass("optimize", &mut module, |module| target.optimize(module, machine))?;
        passes::order_phis(&module);
        run.stage(Stage::Optimized, &label, &mut module)?;
        let next = variants.get(index + 1).filter(|_| !run.is_function());
        is_wanted = next.is_some_and(|next| target.is_worth_building(next, &module));
        run.pass("legalize", &mut module, |module| {
            crate::legalize::expand_wide_funnels(module)?;
            target.legalize(module, machine)
        })?;
        run.stage(Stage::Legal, &label, &mut module)?;
        needs.stack = needs.stack.max(crate::analysis::stack::estimate(names::kernel(&module)));
        run.assembly(&label, || target.assembly(module.clone(), machine))?;
        let entry = names::kernel(&module).name();
        outputs.push(targets::Output { variant, entry, bytes: target.emit(module, machine)? });
        run.lap(Stage::Asm, &label);
    }
    let file = outputs[0].bytes.clone();
    run.dump(&format!("{name}.{}", target.extension()), || file.clone())?;
    let code = match run.is_function() {
        true => Code::File(outputs.remove(0).entry, file.clone()),
        false => target.package(outputs)?,
    };
    Ok((Build { target: target.name(), needs, sites, code }, file))
}

/// A plain function has no launcher to provide for it.
fn check_function(module: &Module) -> Result<()> {
    let Needs { heap, output, cooperative, .. } = needs(module);
    let state = names::calls_of(module, names::STATE_POINTER);
    let statics = state.iter().any(|it| it.operand(0).as_u64() >= Some(slot::STATICS.into()));
    let lacks = [
        (heap, "allocates"),
        (output, "prints"),
        (cooperative, "works with its group"),
        (statics, "uses a device static"),
    ];
    lacks.iter().find(|(does, _)| *does).map_or(Ok(()), |(_, what)| {
        let name = names::path_of(names::kernel(module));
        Err(Error::Input(format!("`{name}` {what}, which only a kernel can, not a plain function")))
    })
}

/// Chooses between the two schemes of `leave_together`, and readies the kernel for the one chosen.
fn prepare_meetings(module: &mut Module, target: &dyn Target) -> Result<()> {
    if !names::is_cooperative(module) {
        return Ok(());
    }
    let are_uniform = Uniformity::of(names::kernel(module)).meetings_are_uniform();
    if are_uniform {
        passes::drop_idle_barriers(module);
    }
    if !are_uniform || !target.has_subgroups() {
        passes::expand_subgroups(module)?;
    }
    if !are_uniform {
        passes::check_divergence(module);
    }
    Ok(())
}

/// What the launcher must provide, going by the state that the kernel asks for.
fn needs(module: &Module) -> Needs {
    let calls = [names::STATE_POINTER, names::STATE_WORD]
        .map(|name| names::calls_of(module, name))
        .concat();
    let asks = |slot: u32| calls.iter().any(|call| call.operand(0).as_u64() == Some(slot.into()));
    Needs {
        heap: asks(slot::HEAP),
        output: asks(slot::OUTPUT),
        recursion: asks(slot::STACK_SIZE),
        constructors: asks(slot::CONSTRUCT),
        stack: 0,
        shared: passes::shared_size(module),
        cooperative: names::is_cooperative(module) || names::kernel(module).has(names::EXACT_GRID),
        group_limit: names::group_limit(module),
        group_shape: names::group_shape(module).map(Vec::from).unwrap_or_default(),
    }
}
