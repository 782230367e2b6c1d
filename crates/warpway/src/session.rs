//! What a device keeps between launches, whatever its driver: loaded kernels, the fault record,
//! the heap, printed output and statics. Each is made when a kernel first needs it.
//!
//! A session is locked while it is used, and a thread may ask for that lock while it holds any
//! other. So nothing here prints, enters a span or runs the program's code on the host.

use std::any::TypeId;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::thread::{self, ThreadId};

use warpway_device::abi::{self, slot};
use warpway_image::{Build, Image, Premise};

use crate::binding::bind;
use crate::borrow::relocated;
use crate::drivers::{Driver, Executable, Launch, Memory};
use crate::findings::Findings;
use crate::grid::Geometry;
use crate::output::{Output, Text};
use crate::raw::{Argument, Value};
use crate::settings::Settings;
use crate::{Error, Grid, Result, fault};

/// How many copies of large arguments may wait for their launches to end.
const MOST_COPIES: usize = 64;

/// A kernel on a device.
pub(crate) struct Loaded {
    pub(crate) image: Image,
    pub(crate) build: Build,
    /// Its place among the session's kernels, which a fault records.
    number: usize,
    pub(crate) executable: Box<dyn Executable>,
    /// Whether its constructors have yet to be launched.
    is_new: AtomicBool,
    /// If the build is a shortcut, what it stands in for.
    pub(crate) general: Option<General>,
}

/// The build for launches of which a shortcut's premise does not hold. Most programs never load it.
pub(crate) struct General {
    pub(crate) premise: Premise,
    pub(crate) build: Build,
    pub(crate) loaded: OnceLock<Arc<Loaded>>,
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
    driver: Arc<dyn Driver>,
    settings: Settings,
    kernels: Vec<Arc<Loaded>>,
    pub(crate) closures: HashMap<TypeId, Arc<OnceLock<Arc<Loaded>>>>,
    pub(crate) statics: HashMap<[u8; 16], Memory>,
    fault: Option<Memory>,
    heap: Option<Heap>,
    output: Option<Output>,
    copies: Vec<Memory>,
    /// Whether a kernel that can fault, or one that prints, was launched since the last wait.
    may_have_faulted: bool,
    may_have_printed: bool,
    /// Whether a launch that prints has returned since the last wait.
    has_left_output: bool,
    /// What such launches printed, while a thread is showing it. No other wait may end before that.
    left_output: Weak<Text>,
    /// The thread that opened the device, for as long as no other has used it.
    only_thread: Option<ThreadId>,
}

impl Session {
    pub(crate) fn new(driver: Arc<dyn Driver>, settings: Settings) -> Session {
        Session {
            driver,
            settings,
            kernels: Vec::new(),
            closures: HashMap::new(),
            statics: HashMap::new(),
            fault: None,
            heap: None,
            output: None,
            copies: Vec::new(),
            may_have_faulted: false,
            may_have_printed: false,
            has_left_output: false,
            left_output: Weak::new(),
            only_thread: Some(thread::current().id()),
        }
    }

    pub(crate) fn note_thread(&mut self) {
        self.only_thread.take_if(|only| *only != thread::current().id());
    }

    pub(crate) fn configure(&mut self, change: impl FnOnce(&mut Settings)) -> Result<()> {
        self.driver.wait()?;
        change(&mut self.settings);
        self.heap = None;
        Ok(())
    }

    pub(crate) fn takes_shortcuts(&self) -> bool {
        self.settings.takes_shortcuts
    }

    pub(crate) fn load(
        &mut self,
        image: Image,
        build: Build,
        general: Option<General>,
    ) -> Result<Arc<Loaded>> {
        let executable = self.driver.load(&build)?;
        let (number, is_new) = (self.kernels.len(), build.needs.constructors.into());
        let kernel = Arc::new(Loaded { image, build, number, executable, is_new, general });
        self.kernels.push(kernel.clone());
        Ok(kernel)
    }

    /// The memory of a static, and whether it is new.
    pub(crate) fn static_memory(
        &mut self,
        id: [u8; 16],
        size: usize,
        align: usize,
    ) -> Result<(&Memory, bool)> {
        Ok(match self.statics.entry(id) {
            Entry::Occupied(entry) => (entry.into_mut(), false),
            Entry::Vacant(entry) => {
                (entry.insert(Memory::new(&self.driver, size as u128, align)?), true)
            }
        })
    }

    pub(crate) fn stack_size(&self) -> usize {
        self.settings.stack_size
    }

    /// A heap that no other launch will use until it is given back.
    pub(crate) fn take_heap(&mut self) -> Result<Heap> {
        let size = self.settings.heap_size.next_multiple_of(abi::Heap::SPAN);
        if let Some(heap) = self.heap.take().filter(|heap| heap.size == size) {
            return Ok(heap);
        }
        let bytes = (abi::Heap::header_size(size) + size) as u128;
        let memory = Memory::new(&self.driver, bytes, abi::Heap::SPAN).map_err(|error| {
            Error::Limit(format!("{error} for the device heap; lower WARPWAY_HEAP_SIZE"))
        })?;
        Ok(Heap { memory, size })
    }

    pub(crate) fn give_back_heap(&mut self, heap: Heap) {
        self.heap.get_or_insert(heap);
    }

    /// The words of [`slot`] for one launch.
    fn state(&mut self, kernel: &Loaded, grid: Grid) -> Result<Vec<u64>> {
        let mut state = vec![0; slot::STATICS as usize];
        let mut set = |slot: u32, word: u64| state[slot as usize] = word;
        set(slot::KERNEL, kernel.number as u64);
        set(slot::STACK_SIZE, self.settings.stack_size as u64);
        if !kernel.build.sites.is_empty() {
            let record = made(&mut self.fault, || {
                Memory::new(&self.driver, size_of::<abi::Fault>() as u128, 8)
            })?;
            set(slot::FAULT, record.address());
            self.may_have_faulted = true;
        }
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
            let output =
                made(&mut self.output, || Output::new(&self.driver, self.settings.output_size))?;
            set(slot::OUTPUT, output.address());
            self.may_have_printed = true;
        }
        for (index, item) in (0..).zip(&kernel.image.statics) {
            let (memory, new) =
                self.static_memory(item.id, item.initial.len(), item.align as usize)?;
            if new {
                let constants = kernel.image.plan.as_ref().and_then(|plan| plan.constants.as_ref());
                match constants.filter(|constants| constants.index == index) {
                    Some(pool) => {
                        memory.write_bytes(0, &relocated(&item.initial, pool, memory.address()))?
                    }
                    None => memory.write_bytes(0, &item.initial)?,
                }
            }
            state.push(memory.address());
        }
        Ok(state)
    }

    /// How `grid` is cut into groups for this kernel.
    pub(crate) fn geometry(&self, kernel: &Loaded, grid: Grid) -> Result<Geometry> {
        let stack_size = self.settings.stack_size as u64;
        let preferred =
            |items, guarded| kernel.executable.preferred_group(items, guarded, stack_size);
        grid.fit(&kernel.image.name, &kernel.build.needs, preferred)
    }

    /// Queues a launch. If it also had to wait for it, returns what that has found.
    ///
    /// # Safety
    ///
    /// As for [`Program::launch`](crate::raw::Program::launch), and a shortcut's premise must hold.
    pub(crate) unsafe fn launch(
        &mut self,
        kernel: &Loaded,
        grid: Grid,
        geometry: Geometry,
        arguments: &[Argument<'_>],
    ) -> Result<Option<Findings>> {
        if self.copies.len() >= MOST_COPIES {
            self.driver.wait()?;
            self.copies.clear();
        }
        let values = bind(&kernel.image, arguments, &self.driver, &mut self.copies)?;
        if geometry.groups() == 0 {
            return Ok(None);
        }
        let pointer = |value: &Value| match value {
            Value::Word(word, _) => (&raw const *word).cast(),
            Value::Bytes(start, _) => *start,
        };
        let arguments: Vec<*const u8> = values.iter().map(pointer).collect();
        let launch = Launch {
            geometry,
            arguments: &arguments,
            state: &self.state(kernel, grid)?,
            shared: grid.shared as u64,
            parameters: &kernel.image.parameters,
        };
        if kernel.is_new.load(Ordering::Relaxed) {
            let mut state = launch.state.to_vec();
            state[slot::CONSTRUCT as usize] = 1;
            let geometry = Grid::groups([1], [1]).resolve(|_, _| 1)?;
            // SAFETY: as below. This launch does not look at its arguments.
            unsafe { kernel.executable.launch(&Launch { geometry, state: &state, ..launch })? };
            kernel.is_new.store(false, Ordering::Relaxed);
        }
        // SAFETY: the arguments fit the parameters, and the rest is the caller's promise.
        unsafe { kernel.executable.launch(&launch)? };
        // Once the session is unlocked, another thread's wait could take this launch's fault, or
        // show its output after what this thread prints next.
        let must_wait = grid.is_awaited
            || self.only_thread.is_none() && (self.may_have_faulted || self.may_have_printed);
        if must_wait || self.driver.is_cpu() {
            return Ok(Some(self.wait()));
        }
        self.has_left_output = self.may_have_printed;
        Ok(None)
    }

    pub(crate) fn wait(&mut self) -> Findings {
        let mut texts = Vec::from_iter(self.left_output.upgrade());
        let fault = self.driver.wait().and_then(|()| {
            self.copies.clear();
            texts.extend(self.take_output()?);
            self.take_fault()
        });
        Findings { texts, fault }
    }

    fn take_output(&mut self) -> Result<Option<Arc<Text>>> {
        let output = self.output.as_ref().filter(|_| std::mem::take(&mut self.may_have_printed));
        let Some(output) = output else { return Ok(None) };
        let text = Arc::new(output.take()?);
        if std::mem::take(&mut self.has_left_output) {
            self.left_output = Arc::downgrade(&text);
        }
        Ok(Some(text))
    }

    fn take_fault(&mut self) -> Result<Option<(fault::Record, Arc<Loaded>)>> {
        if let Some(memory) =
            self.fault.as_ref().filter(|_| std::mem::take(&mut self.may_have_faulted))
            && let Some(record) = fault::take(memory)?
        {
            return match self.kernels.get(record.kernel()) {
                Some(kernel) => Ok(Some((record, kernel.clone()))),
                None => Err(Error::Driver("a kernel wrote over the fault record".into())),
            };
        }
        Ok(None)
    }
}

/// Shows what was printed, and a fault that no call was left to return. No lock is held by now.
impl Drop for Session {
    fn drop(&mut self) {
        if let Err(error) = self.wait().report() {
            eprintln!("warpway: {} was dropped with an error pending: {error}", self.driver.name());
        }
    }
}

fn made<T>(place: &mut Option<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    Ok(match place {
        Some(value) => value,
        None => place.insert(make()?),
    })
}
