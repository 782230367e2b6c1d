//! Turning a fault record into the message that the host would have printed.

use std::mem::offset_of;

use warpway_device::abi;
use warpway_image::{Image, Parameter, Report};

use crate::drivers::Memory;
use crate::raw::{Argument, Program};
use crate::session::Loaded;
use crate::{Device, Error, Fault, Grid, Result};

/// The host's copy of a record.
pub(crate) struct Record(Box<abi::Fault>);

/// Reads a record that an item has claimed, and frees it for the next launch.
pub(crate) fn take(memory: &Memory) -> Result<Record> {
    let mut record = Box::<abi::Fault>::new_uninit();
    // SAFETY: the memory holds a record, of which any bytes are a value.
    let record = unsafe {
        memory.read(0, record.as_mut_ptr().cast(), size_of::<abi::Fault>())?;
        record.assume_init()
    };
    memory.zero(0, offset_of!(abi::Fault, text))?;
    Ok(Record(record))
}

impl Record {
    pub(crate) fn kernel(&self) -> usize {
        self.0.kernel as usize
    }

    pub(crate) fn explain(mut self, kernel: &Loaded) -> Fault {
        let site = kernel.build.sites.get(self.0.site as usize);
        let mut location = site.and_then(|site| site.location.clone());
        let text = &self.0.text[..abi::Fault::TEXT.min(self.0.length as usize)];
        let explained = site.and_then(|site| site.explain(&self.0.words, text));
        let mut message = match (explained, site.map(|site| &site.report)) {
            (Some((message, place)), _) => {
                location = place;
                message
            }
            (_, Some(&Report::Reporter(case))) => match self.report(&kernel.image, case) {
                Err(Error::Fault(fault)) => {
                    location = fault.location.or(location);
                    fault.message
                }
                Err(error) => format!("(the message could not be formatted: {error})"),
                Ok(()) => "(the message could not be formatted)".into(),
            },
            _ => "(a kernel wrote over the fault record)".into(),
        };
        const CUT: &str = " [cut short]";
        if self.0.length as usize >= abi::Fault::TEXT && !message.ends_with(CUT) {
            message += CUT;
        }
        if *self.0.claimed.get_mut() == abi::Fault::FORMATTING {
            message +=
                " [incomplete: formatting it panicked, or needs a larger WARPWAY_STACK_SIZE]";
        }
        let [item, group] =
            [self.0.item, self.0.group].map(|position| position.map(|at| at as usize));
        let chain = site.map(|site| site.chain.clone()).unwrap_or_default();
        Fault { message, location, chain, kernel: kernel.image.name.clone(), item, group }
    }

    /// Has the image's reporter repeat the panic on the CPU. The answer is its fault.
    fn report(&mut self, image: &Image, case: u32) -> Result<()> {
        let reporter = Image {
            key: None,
            name: image.name.clone(),
            parameters: vec![
                Parameter::Copied(size_of::<abi::Fault>() as u64, 8),
                Parameter::Int(32),
            ],
            statics: image.statics.clone(),
            builds: image.reporter.iter().cloned().collect(),
            reporter: None,
            shortcuts: Vec::new(),
            plan: None,
        };
        let device = Device::open_named("cpu")?;
        device.set_stack_size(1 << 20)?;
        device.set_heap_size(16 << 20)?;
        // SAFETY: the reporter comes from the same image as the kernel, and reads only the record.
        unsafe {
            let arguments = [Argument::bytes_of(&*self.0), Argument::int(case.into(), 32)];
            Program::load(&device, reporter)?.launch(Grid::items([1]), &arguments)
        }
    }
}
