//! Compiles a plain function into this process, with LLVM's ORC.

use std::mem::offset_of;

use warpway_device::abi::{Fault, symbol};
use warpway_image::{Host, Site};
use warpway_llvm::Jit;
use warpway_system::processor;

use crate::{Compiler, Error, Job, Result, Stage, ir};

/// A function's machine code, which lives as long as this does.
pub struct Jitted {
    jit: Jit,
    address: usize,
    sites: Vec<Site>,
}

impl Compiler {
    /// Compiles a job's entry as a plain function for this processor, whatever its targets.
    pub fn jit(&self, job: &Job) -> Result<Jitted> {
        if Some(self.resources.toolchain.host) != Host::OWN {
            return Err(Error::Usage("code for another system cannot run in this process".into()));
        }
        // ORC generates the code, for this processor. The level only guides the optimiser.
        let level = processor::LEVELS[processor::level()];
        let (jit, cpu) = (Jit::new(self.llvm())?, [self.target(&format!("cpu:{level}"))?]);
        let is_watched = job.dump.is_some() || !self.hooks.observers.is_empty();
        let (module, sites) = self.run(&Job { is_function: true, ..job.clone() }, |pipeline| {
            let last = if is_watched { Stage::Asm } else { Stage::Legal };
            Ok((pipeline.stop_at(jit.context(), &cpu, last)?.0, pipeline.run.products.take().sites))
        })?;
        let entry = ir::kernel(&module).name();
        jit.add(module)?;
        Ok(Jitted { address: jit.address(&entry)?, jit, sites })
    }
}

impl Jitted {
    /// The function's address. It has the signature of its source, in C's convention.
    pub fn address(&self) -> *const () {
        std::ptr::with_exposed_provenance(self.address)
    }

    /// The first fault since this was last asked, with its place. A call that faults returns zero.
    pub fn take_fault(&self) -> Option<String> {
        let record = self.jit.take_variable(symbol::FAULT)?;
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
