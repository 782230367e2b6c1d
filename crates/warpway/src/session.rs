//! What a queue keeps between launches, whatever its driver: loaded kernels, fault records,
//! the heap and printed output. Each is made when a kernel first needs it.
//!
//! A session is locked while it is used, and a thread may ask for that lock while it holds any
//! other. So nothing here prints, enters a span or runs the program's code on the host.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock, Weak};
use std::thread::{self, ThreadId};

use warpway_device::abi::{self, slot};
use warpway_image::{Build, Image, Premise};

use crate::borrow::relocated;
use crate::drivers::{Executable, Memory, Queue};
use crate::findings::Findings;
use crate::grid::Geometry;
use crate::lanes::Lanes;
use crate::output::{Output, Text};
use crate::queues::Common;
use crate::settings::Settings;
use crate::{Error, Grid, Result, fault};

/// A kernel on a device.
pub(crate) struct Loaded {
    pub(crate) image: Image,
    pub(crate) build: Build,
    /// Its place among the session's kernels, which a fault records.
    number: usize,
    pub(crate) executable: Box<dyn Executable>,
    /// Whether its constructors have yet to be launched.
    pub(crate) is_new: AtomicBool,
    /// If the build is a shortcut, what it stands in for.
    pub(crate) general: Option<General>,
}

/// The build for launches of which a shortcut's premise does not hold. Most programs never load it.
pub(crate) struct General {
    pub(crate) premise: Premise,
    pub(crate) build: Build,
    pub(crate) loaded: OnceLock<Arc<Loaded>>,
}

impl Loaded {
    /// The build that has every check.
    pub(crate) fn whole_build(&self) -> &Build {
        self.general.as_ref().map_or(&self.build, |general| &general.build)
    }
}

/// What kernels allocate from.
pub(crate) struct Heap {
    pub(crate) memory: Memory,
    size: usize,
}

impl Heap {
    /// Frees the blocks that items have left by a fault or a leak, and returns the address and the size.
    pub(crate) fn clear(&self) -> Result<(u64, u64)> {
        self.memory.zero(0, abi::Heap::header_size(self.size))?;
        Ok((self.memory.address(), self.size as u64))
    }
}

pub(crate) struct Session {
    queue: Arc<Queue>,
    common: Arc<Common>,
    settings: Settings,
    kernels: Vec<Arc<Loaded>>,
    pub(crate) closures: HashMap<TypeId, Arc<OnceLock<Arc<Loaded>>>>,
    pub(crate) lanes: Lanes,
    heap: Option<Heap>,
    output: Option<Output>,
    /// Whether a kernel that prints was launched since the last wait.
    may_have_printed: bool,
    /// Whether a launch that prints has returned since the last wait.
    has_left_output: bool,
    /// What such launches printed, while a thread is showing it. No other wait may end before that.
    left_output: Weak<Text>,
    /// The thread that opened the device, for as long as no other has used it.
    only_thread: Option<ThreadId>,
}

impl Session {
    pub(crate) fn new(queue: Arc<Queue>, common: Arc<Common>, settings: Settings) -> Session {
        Session {
            queue,
            common,
            settings,
            kernels: Vec::new(),
            closures: HashMap::new(),
            lanes: Lanes::default(),
            heap: None,
            output: None,
            may_have_printed: false,
            has_left_output: false,
            left_output: Weak::new(),
            only_thread: Some(thread::current().id()),
        }
    }

    pub(crate) fn note_thread(&mut self) {
        self.only_thread.take_if(|only| *only != thread::current().id());
    }

    pub(crate) fn configure(&mut self, change: impl FnOnce(&mut Settings)) {
        change(&mut self.settings);
        self.heap = None;
    }

    pub(crate) fn settings(&self) -> Settings {
        self.settings
    }

    pub(crate) fn load(
        &mut self,
        image: Image,
        build: Build,
        general: Option<General>,
    ) -> Result<Arc<Loaded>> {
        let executable = self.queue.making_room(|| self.queue.load(&build))?;
        let (number, is_new) = (self.kernels.len(), build.needs.constructors.into());
        let kernel = Arc::new(Loaded { image, build, number, executable, is_new, general });
        self.kernels.push(kernel.clone());
        Ok(kernel)
    }

    /// A heap that no other launch will use until it is given back.
    pub(crate) fn take_heap(&mut self) -> Result<Heap> {
        let size = self.settings.heap_size.next_multiple_of(abi::Heap::SPAN);
        if let Some(heap) = self.heap.take().filter(|heap| heap.size == size) {
            return Ok(heap);
        }
        let bytes = (abi::Heap::header_size(size) + size) as u128;
        let memory = Memory::stale(&self.queue, bytes, abi::Heap::SPAN).map_err(|error| {
            Error::Limit(format!("{error} for the device heap; lower WARPWAY_HEAP_SIZE"))
        })?;
        Ok(Heap { memory, size })
    }

    pub(crate) fn give_back_heap(&mut self, heap: Heap) {
        self.heap.get_or_insert(heap);
    }

    /// The words of [`slot`] for one launch.
    pub(crate) fn state(&mut self, kernel: &Loaded, grid: Grid) -> Result<Vec<u64>> {
        let mut state = vec![0; slot::STATICS as usize];
        let mut set = |slot: u32, word: u64| state[slot as usize] = word;
        set(slot::KERNEL, kernel.number as u64);
        set(slot::STACK_SIZE, self.settings.stack_size as u64);
        set(slot::FAULT, self.lanes.note_launch(&self.queue, !kernel.build.sites.is_empty())?);
        if kernel.build.needs.heap {
            let (address, size) = match grid.heap {
                Some(own) => own,
                None => {
                    let heap = self.take_heap()?;
                    self.heap.insert(heap).clear()?
                }
            };
            set(slot::HEAP, address);
            set(slot::HEAP_SIZE, size);
        }
        if kernel.build.needs.output {
            let output = match &mut self.output {
                Some(output) => output,
                none => none.insert(Output::new(&self.queue, self.settings.output_size)?),
            };
            set(slot::OUTPUT, output.address());
            self.may_have_printed = true;
        }
        for (index, item) in (0..).zip(&kernel.image.statics) {
            let constants = kernel.image.plan.as_ref().and_then(|plan| plan.constants.as_ref());
            let fill =
                |memory: &Memory| match constants.filter(|constants| constants.index == index) {
                    Some(pool) => {
                        memory.write_bytes(0, &relocated(&item.initial, pool, memory.address()))
                    }
                    None => memory.write_bytes(0, &item.initial),
                };
            let layout = (item.initial.len(), item.align as usize);
            state.push(self.common.static_address(&self.queue, item.id, layout, fill)?);
        }
        Ok(state)
    }

    /// How `grid` is cut into groups for this kernel.
    pub(crate) fn geometry(&self, kernel: &Loaded, grid: Grid) -> Result<Geometry> {
        let stack_size = self.settings.stack_size as u64;
        let preferred =
            |items, guarded| kernel.executable.preferred_group(items, guarded, stack_size);
        let grid =
            if kernel.executable.builds_each_shape() { grid.with_few_shapes() } else { grid };
        grid.fit(&kernel.image.name, &kernel.build.needs, preferred)
    }

    /// Says that a launch returns without a wait, unless it must not: once the session is unlocked, another
    /// thread's wait could show its output after what this thread prints next.
    pub(crate) fn may_leave_launch(&mut self) -> bool {
        let may = self.only_thread.is_some() || !self.may_have_printed;
        self.has_left_output |= may && self.may_have_printed;
        may
    }

    pub(crate) fn may_have_printed(&self) -> bool {
        self.may_have_printed
    }

    pub(crate) fn left_output(&self) -> Option<Arc<Text>> {
        self.left_output.upgrade()
    }

    /// The queue must be idle.
    pub(crate) fn take_output(&mut self) -> Result<Arc<Text>> {
        let output = self.output.as_ref().filter(|_| std::mem::take(&mut self.may_have_printed));
        let text = Arc::new(output.map(Output::take).transpose()?.unwrap_or_default());
        if std::mem::take(&mut self.has_left_output) {
            self.left_output = Arc::downgrade(&text);
        }
        Ok(text)
    }

    pub(crate) fn with_kernel(
        &self,
        record: fault::Record,
    ) -> Result<(fault::Record, Arc<Loaded>)> {
        match self.kernels.get(record.kernel()) {
            Some(kernel) => Ok((record, kernel.clone())),
            None => Err(Error::Driver("a kernel wrote over the fault record".into())),
        }
    }
}

/// Shows what was printed, and the faults that no call was left to return. No lock is held by now.
impl Drop for Session {
    fn drop(&mut self) {
        let shown = self.queue.wait().and_then(|()| self.take_output()).map(|text| text.show());
        let records =
            if shown.is_ok() { std::mem::take(&mut self.lanes) } else { Lanes::default() };
        let report = |record: Memory| match record.read_bytes(0, 4)?[..] {
            [0, 0, 0, 0] => Ok(()),
            _ => Findings {
                texts: Vec::new(),
                fault: self.with_kernel(fault::take(&record)?).map(Some),
            }
            .report(),
        };
        for error in records.into_records().map(report).chain([shown]).filter_map(Result::err) {
            eprintln!("warpway: {} was dropped with an error pending: {error}", self.queue.name());
        }
        // A static's memory may keep the queue alive.
        (self.heap, self.output) = (None, None);
        _ = self.queue.trim_to(0);
    }
}
