//! What the builtins do for an item that is host code.

use std::alloc::Layout;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe, Location};
use std::sync::PoisonError;

use warpway_device::host::{self, Collective, Position, Services};

use super::crew::{Crew, Meeting};
use super::statics::Statics;
use crate::Fault;
use crate::drivers::{Memory, Queue, pointer};

/// The shared memory of the groups that one thread runs. Every item asks for the same blocks in the
/// same order.
#[derive(Default)]
pub(super) struct Blocks(RefCell<Vec<Memory>>);

impl Blocks {
    fn get(&self, number: usize, layout: Layout) -> *mut u8 {
        let mut blocks = self.0.borrow_mut();
        if blocks.len() == number {
            let block = Memory::stale(Queue::host(), layout.size() as u128, layout.align());
            blocks.push(block.unwrap_or_else(|error| panic!("{error} as shared memory")));
        }
        pointer(blocks[number].address())
    }
}

/// Unwinds an item whose group has faulted.
struct Left;

/// Runs items of a kernel, one after the other.
pub(super) struct Runner<'a> {
    crew: &'a Crew<'a>,
    /// Suspends the item, and returns the answer unless it must leave.
    wait: &'a dyn Fn(Meeting) -> Option<u32>,
    position: Position,
    statics: Statics<'a>,
    index: Cell<usize>,
    /// The blocks of shared memory that the item has asked for.
    blocks: Cell<usize>,
    location: Cell<Option<String>>,
}

impl<'a> Runner<'a> {
    pub(super) fn new(crew: &'a Crew<'a>, wait: &'a dyn Fn(Meeting) -> Option<u32>) -> Runner<'a> {
        let geometry = crew.launch.geometry;
        let [size, count] =
            [geometry.group_size, geometry.group_count].map(|it| it.map(|extent| extent as usize));
        let (position, statics) =
            (Position { size, count, ..Position::default() }, Statics::of(crew.hold));
        let (index, blocks, location) = Default::default();
        Runner { crew, wait, position, statics, index, blocks, location }
    }

    /// Runs the items of the crew's group that have not started.
    pub(super) fn run(&self) {
        let launch = self.crew.launch;
        self.position.group.set(self.crew.group.get());
        let run_all = || {
            while let Some((index, local)) = self.crew.next_item() {
                self.index.set(index);
                self.position.local.set(local);
                self.blocks.set(0);
                // SAFETY: whoever has made the launch promises that.
                unsafe { (launch.entry)(launch.words.as_ptr()) };
            }
        };
        while let Err(payload) =
            panic::catch_unwind(AssertUnwindSafe(|| host::enter((&self.position, self), run_all)))
        {
            if !payload.is::<Left>() {
                self.fault(message_of(&*payload).unwrap_or("Box<dyn Any>"), self.location.take());
            }
        }
    }

    fn fault(&self, message: &str, location: Option<String>) {
        let (launch, at) = (self.crew.launch, &self.position);
        let (group, local) = (at.group.get(), at.local.get());
        self.crew.has_faulted.set(true);
        launch.fault.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(|| Fault {
            message: message.into(),
            location,
            chain: Vec::new(),
            kernel: launch.name.into(),
            item: [0, 1, 2].map(|axis| group[axis] * at.size[axis] + local[axis]),
            group,
        });
    }
}

/// The text of a panic.
pub(crate) fn message_of(payload: &(dyn Any + Send)) -> Option<&str> {
    payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str))
}

impl Services for Runner<'_> {
    fn meet(&self, collective: Collective) -> u32 {
        let meeting =
            Meeting { index: self.index.get(), collective, site: self.position.site.get() };
        if let Some(answer) = host::leave(|| (self.wait)(meeting)) {
            return answer;
        }
        if !self.crew.has_faulted.get() {
            if cfg!(not(panic = "unwind")) {
                panic!("{}", meeting.complaint());
            }
            self.fault(meeting.complaint(), meeting.site.map(|(location, _)| location.to_string()));
        }
        panic::resume_unwind(Box::new(Left))
    }

    fn shared(&self, layout: Option<(usize, usize)>) -> *mut u8 {
        let (size, align) = layout.unwrap_or((self.crew.launch.shared, 16));
        let block = Layout::from_size_align(size, align).expect("it is the layout of a type");
        match layout {
            Some(_) => self.crew.fixed.get(self.blocks.replace(self.blocks.get() + 1), block),
            None => self.crew.dynamic.get(0, block),
        }
    }

    unsafe fn device_static(&self, declaration: *const u8) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { self.statics.device_static(declaration) }
    }

    fn note_panic(&self, location: Option<&Location<'_>>) -> bool {
        self.location.set(location.map(Location::to_string));
        true
    }
}
