//! The one pipeline. Compiling, dumping and stopping at a stage take the same steps.

mod cached;
mod lists;
mod stages;
#[cfg(test)]
mod tests;

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use warpway_device::abi::slot;
use warpway_image::plan::Plan;
use warpway_image::{Build, Code, Image, Key, Needs, Shortcut};
use warpway_llvm::{Context, Module};

use crate::analysis::{cost, stack};
use crate::frontends::{self, Linker, Resources};
use crate::ir::facts::{EXACT_GRID, GROUP_LIMIT, GROUP_SHAPE};
use crate::passes::{self, Run, barriers, legalize};
use crate::targets::{self, Target, Variant};
use crate::{Compiled, Error, Result, Source, Stage, ir};
pub(crate) use stages::Hooks;

/// Follows a target's name where the stages of its shortcut are named.
pub(crate) const SHORTCUT: &str = ":shortcut";

/// One job on its way through the stages.
pub(crate) struct Pipeline<'a> {
    pub(crate) run: Run<'a>,
    resources: &'a Resources,
    hooks: &'a Hooks,
    /// The reporter's stages are hidden from the caller.
    is_shown: Cell<bool>,
    timings: RefCell<Vec<(Stage, String, Duration)>>,
    last_lap: Cell<Instant>,
}

impl<'a> Pipeline<'a> {
    pub(crate) fn new(run: Run<'a>, resources: &'a Resources, hooks: &'a Hooks) -> Pipeline<'a> {
        let (is_shown, last_lap) = (Cell::new(true), Cell::new(Instant::now()));
        Pipeline { run, resources, hooks, is_shown, timings: RefCell::default(), last_lap }
    }

    /// Takes the job to its end, for every target.
    pub(crate) fn compile(
        &self,
        context: &Context,
        targets: &[Box<dyn Target>],
    ) -> Result<Compiled> {
        self.check(targets, Stage::Asm)?;
        let (module, mut linker, header) = self.input(context)?;
        self.cached(&header, module, targets, |mut module| {
            self.link(&mut linker, &mut module)?;
            self.make_portable(&mut module)?;
            let (mut builds, mut files, mut shortcuts) = (Vec::new(), Vec::new(), Vec::new());
            for target in targets {
                let (general, file) = self.build(&**target, module.clone(), false)?;
                shortcuts.extend(self.shortcut(builds.len() as u32, &**target, &module)?);
                builds.extend(general);
                files.push(file);
            }
            let reporter = self.reporter()?;
            context.take_warnings().into_iter().for_each(|warning| self.run.warn(warning));
            let products = self.run.products.take();
            let (statics, constants) = (products.statics, products.constants);
            let has_statics = products.has_device_statics;
            let finish = |plan| Plan {
                cost: cost::estimate(ir::kernel(&module)),
                has_statics,
                constants,
                ..plan
            };
            let plan = header.plan.clone().map(finish);
            let image = Image { statics, builds, reporter, shortcuts, plan, ..header.clone() };
            Ok(Compiled {
                image: image.to_bytes(),
                files,
                warnings: products.warnings,
                timings: Vec::new(),
            })
        })
    }

    /// Takes the job as far as `last`, for the first variant of its first target, and returns the module.
    /// For `asm`, which has none, that is the `legal` one, and the text comes with it.
    pub(crate) fn stop_at(
        &self,
        context: &Context,
        targets: &[Box<dyn Target>],
        last: Stage,
    ) -> Result<(Module, Option<Vec<u8>>)> {
        self.check(targets, last)?;
        let ((mut module, mut linker, _), mut assembly) = (self.input(context)?, None);
        let first = targets.first().filter(|_| last > Stage::Portable);
        let first =
            first.map(|target| Ok::<_, Error>((&**target, self.variants(&**target)?.remove(0))));
        let first = first.transpose()?;
        for stage in Stage::ALL.into_iter().skip(1).take_while(|&stage| stage <= last) {
            let Some((target, variant)) = first.as_ref().filter(|_| stage > Stage::Portable) else {
                match stage {
                    Stage::Linked => self.link(&mut linker, &mut module)?,
                    _ => self.make_portable(&mut module)?,
                }
                continue;
            };
            let label = target.name() + variant.suffix;
            if stage <= Stage::Optimized {
                // `compile` works on copies here, and a copy has its uses in another order.
                module = module.clone();
            }
            match stage {
                Stage::Lowered => _ = self.lower(*target, variant, &mut module, false)?,
                Stage::Optimized => self.optimize(*target, variant, &label, &mut module)?,
                Stage::Legal => self.legalize(*target, variant, &label, &mut module)?,
                _ => {
                    let text = assembly.insert(target.assembly(module.clone(), &variant.machine)?);
                    self.show(Stage::Asm, &label, || Ok(text.clone()))?;
                }
            }
        }
        Ok((module, assembly))
    }

    fn check(&self, targets: &[Box<dyn Target>], last: Stage) -> Result<()> {
        let job = self.run.job;
        if targets.is_empty() && last > Stage::Portable {
            return Err(Error::Usage("there is no target to compile for".into()));
        }
        if job.is_function && matches!(job.source, Source::Rust(_)) {
            return Err(Error::Usage("a launch in a Rust program is no plain function".into()));
        }
        let wanted = if job.is_function { "plain functions" } else { "kernels" };
        targets.iter().find(|target| !target.compiles(job.is_function)).map_or(Ok(()), |target| {
            Err(Error::Usage(format!("the target `{}` compiles no {wanted}", target.name())))
        })
    }

    fn variants(&self, target: &dyn Target) -> Result<Vec<Variant>> {
        let lack = || Error::Usage(format!("the target `{}` has no variant", target.name()));
        Some(target.variants(self.resources.llvm)?).filter(|all| !all.is_empty()).ok_or_else(lack)
    }

    /// The `input` stage, and the image without its code.
    fn input<'c>(&'c self, context: &'c Context) -> Result<(Module, Linker<'c>, Image)> {
        let job = self.run.job;
        let mut linker = Linker::new(context, self.resources, job)?;
        let (mut module, name, key) = match &job.source {
            Source::Inputs(inputs, name) => (linker.load(inputs, name)?, name.clone(), None),
            Source::Rust(kernel) => {
                let key = Key { id: kernel.id, fingerprint: kernel.fingerprint };
                (linker.load_rust(kernel)?, kernel.name.clone(), Some(key))
            }
        };
        (self.hooks.on_accepted)();
        self.run.apply(&mut module, &[frontends::host::note_host_flags])?;
        let parameters = if job.is_function { Vec::new() } else { frontends::parameters(&module)? };
        self.stage(Stage::Input, "", &mut module)?;
        let (statics, builds, reporter, shortcuts) = Default::default();
        let plan = job.source.plan().cloned();
        Ok((
            module,
            linker,
            Image { key, name, parameters, statics, builds, reporter, shortcuts, plan },
        ))
    }

    fn link(&self, linker: &mut Linker<'_>, module: &mut Module) -> Result<()> {
        linker.finish(module)?;
        self.stage(Stage::Linked, "", module)
    }

    fn make_portable(&self, module: &mut Module) -> Result<()> {
        self.run.apply(
            module,
            &[lists::simplify(&self.run), lists::complete(&self.run, true)].concat(),
        )?;
        self.stage(Stage::Portable, "", module)
    }

    /// Returns what the launcher must provide, but for the stack.
    fn lower(
        &self,
        target: &dyn Target,
        variant: &Variant,
        module: &mut Module,
        is_shortcut: bool,
    ) -> Result<Needs> {
        let (run, name) = (&self.run, target.name() + if is_shortcut { SHORTCUT } else { "" });
        self.begin(Stage::Lowered, &name);
        self.step("prepare", module, |module| target.prepare(run, module))?;
        barriers::prepare_collectives(run, module, target.has_subgroups())?;
        run.apply(module, &lists::lower_faults(run, target))?;
        let needs = needs(module);
        run.apply(module, &[passes::bound_positions, passes::drop_unreachable])?;
        self.step("lower", module, |module| target.lower(run, module, &variant.machine))?;
        if is_shortcut {
            // Until LLVM sees that positions have 32 bits, it would widen what is computed from them.
            module.run_passes("always-inline", None)?;
        }
        self.stage(Stage::Lowered, &name, module).map(|()| needs)
    }

    fn optimize(
        &self,
        target: &dyn Target,
        variant: &Variant,
        label: &str,
        module: &mut Module,
    ) -> Result<()> {
        self.begin(Stage::Optimized, label);
        self.step("optimize", module, |module| target.optimize(module, &variant.machine))?;
        self.run.apply(module, &[passes::order_phis])?;
        self.stage(Stage::Optimized, label, module)
    }

    fn legalize(
        &self,
        target: &dyn Target,
        variant: &Variant,
        label: &str,
        module: &mut Module,
    ) -> Result<()> {
        self.run.apply(module, &[legalize::expand_wide_funnels])?;
        self.step("legalize", module, |module| target.legalize(module, &variant.machine))?;
        self.run.apply(module, target.last_passes())?;
        self.stage(Stage::Legal, label, module)
    }

    /// From `portable` to one target's build, then that of its fallback if it needs one, and its own file.
    fn build(
        &self,
        target: &dyn Target,
        mut module: Module,
        is_shortcut: bool,
    ) -> Result<(Vec<Build>, Vec<u8>)> {
        let (variants, name) =
            (self.variants(target)?, target.name() + if is_shortcut { SHORTCUT } else { "" });
        let mut needs = self.lower(target, &variants[0], &mut module, is_shortcut)?;
        let (mut made, mut next, mut fallback) = (Vec::new(), variants.first(), None);
        while let Some(variant) = next {
            let (label, mut module) = (name.clone() + variant.suffix, module.clone());
            self.optimize(target, variant, &label, &mut module)?;
            next = variants.get(made.len() + 1).filter(|_| !self.run.is_function());
            next = next.filter(|next| target.is_worth_building(next, &module));
            let spare =
                target.fallback().filter(|_| !is_shortcut).map(|other| (other, module.clone()));
            let (file, code) = self.finish(target, variant, &label, module, &mut needs)?;
            if let Some((other, module)) = spare.filter(|_| target.needs_fallback(&code)) {
                let (name, mut needs) = (other.name(), needs.clone());
                match self.finish(&*other, variant, &name, module, &mut needs) {
                    Ok((file, code)) => {
                        self.dump(&format!("{name}.{}", other.extension()), &file)?;
                        fallback = Some((name, needs, code));
                    }
                    // Nobody has asked for this build, and most devices do not need it.
                    Err(Error::Input(why)) => {
                        self.run.warn(format!("the kernel has no build for `{name}`: {why}"))
                    }
                    Err(error) => return Err(error),
                }
            }
            made.push((file, code));
        }
        let (file, mut code) = made.remove(0);
        for (_, other) in made {
            if let (Code::Cpu(_, all), Code::Cpu(_, more)) = (&mut code, other) {
                all.extend(more);
            }
        }
        self.dump(&format!("{name}.{}", target.extension()), &file)?;
        let sites = std::mem::take(&mut self.run.products.borrow_mut().sites);
        let builds = [(target.name(), needs, code)].into_iter().chain(fallback);
        Ok((
            builds
                .map(|(target, needs, code)| Build { target, needs, sites: sites.clone(), code })
                .collect(),
            file,
        ))
    }

    /// From `optimized` to one variant's file and code.
    fn finish(
        &self,
        target: &dyn Target,
        variant: &Variant,
        label: &str,
        mut module: Module,
        needs: &mut Needs,
    ) -> Result<(Vec<u8>, Code)> {
        self.legalize(target, variant, label, &mut module)?;
        needs.stack = needs.stack.max(stack::estimate(ir::kernel(&module)));
        self.show(Stage::Asm, label, || target.assembly(module.clone(), &variant.machine))?;
        let made = match self.run.is_function() {
            true => targets::package_as_file(target, module, &variant.machine)?,
            false => target.package(&self.run, module, &variant.machine)?,
        };
        self.lap(Stage::Asm, label);
        Ok(made)
    }

    /// A second build of the `portable` module, if one is worth having.
    fn shortcut(
        &self,
        of: u32,
        target: &dyn Target,
        portable: &Module,
    ) -> Result<Option<Shortcut>> {
        // An algorithm's stages are long to compile, and have few checks and little arithmetic to save.
        let is_stage = matches!(&self.run.job.source, Source::Rust(kernel) if kernel.is_for_gpus);
        let is_wanted = self.run.job.makes_shortcuts && !self.run.is_function() && !is_stage;
        let Some(pass) = target.shortcut().filter(|_| is_wanted) else { return Ok(None) };
        let mut module = portable.clone();
        self.run.apply(&mut module, &[pass])?;
        let Some(premise) = self.run.products.borrow_mut().premise.take() else { return Ok(None) };
        self.run.apply(&mut module, &[passes::drop_settled_branches])?;
        Ok(Some(Shortcut { of, premise, build: self.build(target, module, true)?.0.remove(0) }))
    }

    fn reporter(&self) -> Result<Option<Build>> {
        let Some(mut module) = self.run.products.borrow_mut().reporter.take() else {
            return Ok(None);
        };
        self.is_shown.set(false);
        self.run.apply(&mut module, &lists::complete(&self.run, false))?;
        let build = self
            .build(&targets::reporter(self.resources.toolchain.host), module, false)?
            .0
            .remove(0);
        self.is_shown.set(true);
        self.lap(Stage::Asm, "reporter");
        Ok(Some(build))
    }
}

/// What the launcher must provide, going by the state that the kernel asks for.
fn needs(module: &Module) -> Needs {
    let (kernel, asks) = (ir::kernel(module), |slot| !ir::reads_of_slot(module, slot).is_empty());
    Needs {
        heap: asks(slot::HEAP),
        output: asks(slot::OUTPUT),
        recursion: asks(slot::STACK_SIZE),
        constructors: asks(slot::CONSTRUCT),
        stack: 0,
        shared: ir::shared_blocks(module).into_iter().map(|(block, _)| ir::block_size(block)).sum(),
        cooperative: ir::is_cooperative(module) || EXACT_GRID.is_on(kernel),
        group_limit: GROUP_LIMIT.of(kernel),
        group_shape: GROUP_SHAPE.of(kernel).map(Vec::from).unwrap_or_default(),
    }
}
