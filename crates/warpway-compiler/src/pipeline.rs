//! The one pipeline. Compiling, dumping and stopping at a stage are the same run of this code.

mod portable;
mod run;

use std::cell::OnceCell;

use warpway_device::abi::slot;
use warpway_image::{Build, Image, Key, Needs};
use warpway_llvm::{Context, Llvm, Machine, Module};

use crate::analysis::uniformity::Uniformity;
use crate::libraries::Libraries;
use crate::targets::{self, Target};
use crate::{
    Compiled, Error, Job, Program, Result, RustKernel, Source, Stage, Toolchain, frontends, names,
    passes, runtime,
};
pub(crate) use run::Run;
use run::{Flow, Stop};

/// The compiler, in this process.
pub struct Compiler {
    llvm: &'static Llvm,
    toolchain: Toolchain,
    standard_library: Libraries,
    /// The runtime, then the standard library again, which it calls.
    runtime: OnceCell<Libraries>,
    /// Called when the inputs have been read and found valid.
    pub(crate) on_accepted: fn(),
}

impl Compiler {
    /// Loads the toolchain's LLVM, or the one that `WARPWAY_LLVM` names.
    pub fn new(toolchain: Toolchain) -> Result<Compiler> {
        let llvm = Llvm::load(&Llvm::locate(|| Ok(toolchain.sysroot.clone()))?)?;
        let standard_library = Libraries::open(&toolchain.standard_library()?)?;
        Ok(Compiler {
            llvm,
            toolchain,
            standard_library,
            runtime: OnceCell::new(),
            on_accepted: || {},
        })
    }

    pub(crate) fn llvm(&self) -> &'static Llvm {
        self.llvm
    }

    pub(crate) fn runtime(&self) -> Result<&Libraries> {
        if let Some(libraries) = self.runtime.get() {
            return Ok(libraries);
        }
        let paths =
            [runtime::libraries(&self.toolchain)?, self.toolchain.standard_library()?].concat();
        let libraries = Libraries::open(&paths)?;
        Ok(self.runtime.get_or_init(|| libraries))
    }

    pub(crate) fn host(&self) -> Result<Machine> {
        Ok(Machine::new(self.llvm, crate::toolchain::HOST, "x86-64", "", 0)?)
    }

    /// Finds the kernels of a Rust program, and checks what their closures capture.
    pub fn gather(&self, program: &Program) -> Result<Vec<RustKernel>> {
        (self.on_accepted)();
        frontends::rust::gather(&Context::new(self.llvm), program)
    }

    /// Compiles one kernel.
    pub fn compile(&self, job: &Job) -> Result<Compiled> {
        match self.run(job) {
            Ok(compiled) => Ok(compiled),
            Err(Stop::Reached(text)) => Ok(Compiled { image: Vec::new(), files: vec![text] }),
            Err(Stop::Failed(error)) => Err(error),
        }
    }

    fn run(&self, job: &Job) -> Flow<Compiled> {
        let targets =
            job.targets.iter().map(|name| targets::parse(name)).collect::<Result<Vec<_>>>()?;
        if targets.is_empty() {
            return Err(Error::Usage("there is no target to compile for".into()).into());
        }
        let context = Context::new(self.llvm);
        let (mut module, name, key) = match &job.source {
            Source::Files { paths, kernel } => (
                frontends::files::load(&context, &self.host()?, paths, kernel)?,
                kernel.clone(),
                None,
            ),
            Source::Rust(kernel) => {
                let key = Key { id: kernel.id, fingerprint: kernel.fingerprint };
                (frontends::rust::load(&context, kernel)?, kernel.name.clone(), Some(key))
            }
        };
        (self.on_accepted)();
        let run = Run::new(self, job, &module);
        let parameters = frontends::parameters(&module)?;
        run.stage(Stage::Input, "", &module)?;
        self.standard_library.resolve(&mut module)?;
        run.stage(Stage::Linked, "", &module)?;

        let reporter = portable::simplify(&run, &mut module)?;
        let statics = portable::complete(&run, &mut module)?;
        run.stage(Stage::Portable, "", &module)?;

        let (mut builds, mut files) = (Vec::new(), Vec::new());
        for target in &targets {
            let (build, file) = build(&run, &**target, module.clone())?;
            run.dump(&format!("{}.{}", target.name(), target.extension()), || file.clone())?;
            builds.push(build);
            files.push(file);
        }
        let reporter = reporter.map(|mut module| {
            let run = run.for_reporter();
            portable::complete(&run, &mut module)?;
            build(&run, &targets::reporter(), module).map(|(build, _)| build)
        });
        let image =
            Image { key, name, parameters, statics, builds, reporter: reporter.transpose()? };
        Ok(Compiled { image: image.to_bytes(), files })
    }
}

/// From `portable` to one target's code, and its own file.
fn build(run: &Run<'_>, target: &dyn Target, mut module: Module) -> Flow<(Build, Vec<u8>)> {
    let (name, variants) = (target.name(), target.variants(run.llvm())?);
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
    run.pass("leave-together", &mut module, |module| {
        passes::leave_together(module)?;
        if target.has_shared_memory() {
            passes::inline_shared_accessors(module);
        }
        Ok(())
    })?;
    let mut needs = needs(&module);
    run.pass("tidy", &mut module, |module| {
        Ok(module.run_passes("function(unreachableblockelim),globaldce", None)?)
    })?;
    run.pass("lower", &mut module, |module| target.lower(run, module, &variants[0].machine))?;
    run.stage(Stage::Lowered, &name, &module)?;

    let (mut outputs, mut previous) = (Vec::new(), None);
    for variant in &variants {
        if previous.is_some_and(|hint| !target.is_worth_building(variant, hint)) {
            continue;
        }
        let (label, machine, mut module) =
            (format!("{name}{}", variant.suffix), &variant.machine, module.clone());
        run.pass("optimize", &mut module, |module| target.optimize(module, machine))?;
        run.stage(Stage::Optimized, &label, &module)?;
        previous = Some(targets::Hint::of(&module));
        run.pass("legalize", &mut module, |module| target.legalize(module, machine))?;
        run.stage(Stage::Legal, &label, &module)?;
        needs.stack = needs.stack.max(crate::analysis::stack::estimate(names::kernel(&module)));
        run.assembly(&label, || target.assembly(module.clone(), machine))?;
        let entry = names::kernel(&module).name();
        outputs.push(targets::Output { variant, entry, bytes: target.emit(module, machine)? });
    }
    let file = outputs[0].bytes.clone();
    Ok((Build { target: name, needs, sites, code: target.package(outputs)? }, file))
}

/// Chooses between the two schemes of `leave_together`, and readies the kernel for the one chosen.
fn prepare_meetings(module: &mut Module, target: &dyn Target) -> Result<()> {
    if !names::is_cooperative(module) {
        return Ok(());
    }
    let are_uniform = Uniformity::of(names::kernel(module)).meetings_are_uniform();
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
        stack: 0,
        shared: passes::shared_size(module),
        cooperative: names::is_cooperative(module),
        group_limit: names::group_limit(module),
    }
}
