//! Launching stored images, with arguments that are checked only for size.
//!
//! This is how `warpway run` launches kernels from any language.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

pub use warpway_image::{Image, Parameter};

use crate::buffer::Storage;
use crate::drivers::{Driver, choice};
use crate::session::Loaded;
use crate::{Buffer, Device, Element, Grid, PassedOver, Result};

/// An image that is ready to run on one device.
pub struct Program {
    device: Device,
    loaded: Arc<Loaded>,
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Program `{}` on {}", self.loaded.image.name, self.device.name())
    }
}

/// An argument of [`Program::launch`].
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    pub(crate) value: Value,
    pub(crate) owner: Option<Owner<'a>>,
    borrow: PhantomData<&'a ()>,
}

/// The buffer of an argument.
#[derive(Clone, Copy)]
pub(crate) struct Owner<'a>(&'a Storage);

impl fmt::Debug for Owner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.device.fmt(f)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Value {
    /// Something of up to 64 bits, and the parameter that it fits. Zeros follow, for a wider one.
    Word([u64; 2], Parameter),
    /// Host memory, which may hold padding.
    Bytes(*const u8, usize),
}

impl Value {
    pub(crate) fn word(word: u64, fits: Parameter) -> Value {
        Value::Word([word, 0], fits)
    }
}

impl<'a> Argument<'a> {
    fn new(value: Value) -> Argument<'a> {
        Argument { value, owner: None, borrow: PhantomData }
    }

    /// The address of a buffer.
    pub fn buffer<T: Element>(buffer: &'a Buffer<T>) -> Argument<'a> {
        Argument::buffer_at(buffer, 0)
    }

    pub(crate) fn buffer_at<T: Element>(buffer: &'a Buffer<T>, start: usize) -> Argument<'a> {
        let address = buffer.memory().address() + (start * size_of::<T>()) as u64;
        Argument { owner: Some(Owner(&buffer.storage)), ..Argument::address(address) }
    }

    pub(crate) fn address(address: u64) -> Argument<'a> {
        Argument::new(Value::word(address, Parameter::Pointer))
    }

    /// The low `bits` bits of `value`, or for up to 128 bits `value` with zeros above it.
    pub fn int(value: u64, bits: u32) -> Argument<'a> {
        let mask = u64::MAX.checked_shr(64u32.saturating_sub(bits)).unwrap_or(0);
        Argument::new(Value::word(value & mask, Parameter::Int(bits)))
    }

    /// A word, for a parameter that takes its bytes.
    pub(crate) fn word_by_value(value: u64) -> Argument<'a> {
        Argument::new(Value::word(value, Parameter::Bytes(8, 8)))
    }

    /// A `float`.
    pub fn f32(value: f32) -> Argument<'a> {
        Argument::new(Value::word(value.to_bits().into(), Parameter::Float(32)))
    }

    /// A `double`.
    pub fn f64(value: f64) -> Argument<'a> {
        Argument::new(Value::word(value.to_bits(), Parameter::Float(64)))
    }

    /// A struct, or anything else of the parameter's size, by value.
    pub fn bytes_of<T: ?Sized>(value: &'a T) -> Argument<'a> {
        Argument::new(Value::Bytes((&raw const *value).cast(), size_of_val(value)))
    }
}

impl Program {
    /// Prepares the build of `image` that suits `device`. It stays loaded for as long as the device.
    ///
    /// # Safety
    ///
    /// The image must be one that Warpway's compiler wrote: on the CPU it is run as it stands.
    pub unsafe fn load(device: &Device, image: Image) -> Result<Program> {
        Ok(Program { device: device.clone(), loaded: device.load(image, &OnceLock::new())? })
    }

    /// Queues a launch.
    ///
    /// # Safety
    ///
    /// The kernel must stay within its buffers, leave only values of their types in them, and
    /// have no data race, within itself or with other threads that use those buffers.
    pub unsafe fn launch(&self, grid: Grid, arguments: &[Argument<'_>]) -> Result<()> {
        let owners = arguments.iter().filter_map(|argument| argument.owner);
        let _visits: Vec<_> =
            owners.map(|owner| self.device.visit(owner.0, true)).collect::<Result<_>>()?;
        // SAFETY: the caller's promise.
        unsafe { self.device.launch(&self.loaded, grid, arguments) }
    }
}

/// The device called `name`, or without one that of `WARPWAY_DEVICE`, or else the best GPU or the CPU.
///
/// This is for a program that launches only stored images. If that is built without the wrapper,
/// [`Device::open`] gives it `host`, which runs only an image's code for `cpu`.
pub fn open_device(name: Option<&str>) -> Result<Device> {
    Device::open_for_images(name)
}

/// The target whose builds `device` runs, as `WARPWAY_TARGETS` spells it.
pub fn target_of(device: &Device) -> String {
    device.queue().target()
}

/// A device, with what some kernels need and it lacks; or why a GPU cannot be opened.
type Surveyed = std::result::Result<(Device, Vec<&'static str>), PassedOver>;

/// Every device, the CPU last.
#[doc(hidden)]
pub fn survey() -> Result<Vec<Surveyed>> {
    let describe = |found: std::result::Result<Arc<dyn Driver>, _>| match found {
        Ok(driver) => Ok(Ok((Device::new(driver.clone())?, driver.lacks()))),
        Err(gpu) => Ok(Err(gpu)),
    };
    choice::all().into_iter().map(describe).collect()
}
