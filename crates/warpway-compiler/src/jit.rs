//! Compiles a plain function into this process, with LLVM's ORC.

use std::cell::RefCell;
use std::mem::offset_of;
use std::rc::Rc;

use warpway_device::abi::Fault;
use warpway_image::{Code, Image, Site};
use warpway_llvm::{Jit, Llvm, Machine, Module};

use crate::pipeline::Goal;
use crate::{Compiler, Error, Job, Result, Run, Target, Variant};

const RECORD: &str = "__warpway_fault";

/// A function's machine code, which lives as long as this does.
pub struct Jitted {
    jit: Jit,
    address: usize,
    sites: Vec<Site>,
}

impl Compiler {
    /// Compiles a job's entry as a plain function for this processor, whatever its targets.
    pub fn jit(&self, job: &Job) -> Result<Jitted> {
        let (jit, legal) = (Jit::new(self.llvm())?, Rc::default());
        let cpu = self.target(&format!("cpu:{}", level()))?;
        let target = Box::new(Keep { cpu, legal: Rc::clone(&legal) });
        let job = Job { is_function: true, ..job.clone() };
        let compiled = self.run(jit.context(), &job, &[target], Goal::Loaded);
        let image = Image::from_bytes(&compiled.map_err(|stop| stop.into_error())?.image);
        let build = image.map_err(|error| Error::Internal(error.to_string()))?.builds.remove(0);
        let (Code::File(entry, _), Some(module)) = (&build.code, legal.take()) else {
            return Err(Error::Internal("the function has no code".into()));
        };
        jit.add(module)?;
        Ok(Jitted { address: jit.address(entry)?, jit, sites: build.sites })
    }
}

impl Jitted {
    /// The function's address. It has the signature of its source, in C's convention.
    pub fn address(&self) -> *const () {
        std::ptr::with_exposed_provenance(self.address)
    }

    /// The first fault since this was last asked, with its place. A call that faults returns zero.
    pub fn take_fault(&self) -> Option<String> {
        let record = self.jit.take_variable(RECORD)?;
        let word = |offset: usize| record[offset..].first_chunk().map(|it| u64::from_le_bytes(*it));
        let field = |offset| word(offset).map(|it| it as u32);
        let claimed = field(offset_of!(Fault, claimed)).filter(|&claimed| claimed != 0)?;
        let site = self.sites.get(field(offset_of!(Fault, site))? as usize)?;
        let words = (0..4).filter_map(|index| word(offset_of!(Fault, words) + 8 * index));
        let length = Fault::TEXT.min(field(offset_of!(Fault, length))? as usize);
        let text = record.get(offset_of!(Fault, text)..)?.get(..length)?;
        let (mut message, location) = site.explain(&words.collect::<Vec<_>>(), text)?;
        message.extend(
            (claimed == Fault::FORMATTING).then_some(" [incomplete: formatting it faulted]"),
        );
        Some(location.map_or(message.clone(), |at| format!("{message}, at {at}")))
    }
}

fn level() -> &'static str {
    use std::arch::is_x86_feature_detected as has;
    // ORC generates the code, for this processor. The level only guides the optimiser.
    match (has!("avx512vl"), has!("avx2")) {
        (true, _) => "avx512",
        (_, true) => "avx2",
        _ => "baseline",
    }
}

/// The CPU, but that its last module is kept and not turned into a file.
struct Keep {
    cpu: Box<dyn Target>,
    legal: Rc<RefCell<Option<Module>>>,
}

impl Target for Keep {
    fn name(&self) -> String {
        self.cpu.name()
    }

    fn extension(&self) -> &'static str {
        "jit"
    }

    fn variants(&self, llvm: &Llvm) -> Result<Vec<Variant>> {
        self.cpu.variants(llvm)
    }

    fn compiles(&self, functions: bool) -> bool {
        functions
    }

    fn lower(&self, run: &Run<'_>, module: &mut Module, machine: &Machine) -> Result<()> {
        self.cpu.lower(run, module, machine)
    }

    fn legalize(&self, module: &mut Module, machine: &Machine) -> Result<()> {
        self.cpu.legalize(module, machine)
    }

    fn emit(&self, module: Module, _: &Machine) -> Result<Vec<u8>> {
        self.legal.replace(Some(module));
        Ok(Vec::new())
    }
}
