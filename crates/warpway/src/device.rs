//! Opening a device, and waiting for it.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};

use crate::drivers::choice::{self, Choice, PassedOver};
use crate::drivers::{self, Driver, Host, Queue, lock};
use crate::lanes::Scope;
use crate::queues::Common;
use crate::session::Session;
use crate::settings::{self, Settings};
use crate::{Error, Result, linked};

/// A GPU, or the CPU, with a queue of launches that run in order.
///
/// Clones share the queue and the buffers, and are equal. Each call of [`Device::open`] makes a
/// separate one, and a program can have any number.
///
/// # Faults and threads
///
/// A launch may return before its work is done. A panic in it is returned once, as
/// [`Error::Fault`]: by the launch, or by the next call that waits.
///
/// Threads can share a `Device`, and each gets the faults of its own launches. A thread that uses what
/// another has launched into, before that one has waited, takes over its fault.
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    queue: Arc<Queue>,
    common: Arc<Common>,
    /// Unless the device was asked for by name.
    choice: Option<Arc<Choice>>,
    /// Whether its kernels are the program's own code.
    is_native: bool,
    session: Mutex<Session>,
}

impl Device {
    /// The device that `WARPWAY_DEVICE` names. Without that, the best GPU that can run every kernel of
    /// the program and give the host's answers, or else the CPU; [`Device::passed_over`] then says
    /// why each better one was not taken. In a program that was built without the wrapper it is `host`.
    pub fn open() -> Result<Device> {
        match wanted() {
            None if !linked::has_images() => Device::new(Arc::new(Host)),
            _ => Device::open_for_images(None).map_err(with_remedy),
        }
    }

    /// The device called `name`, which is spelt as in `WARPWAY_DEVICE`: `host`, `cpu`, `cuda[:N]`,
    /// `hip[:N]`, `vulkan[:NAME]`, `opencl[:NAME]` or `emulate:TARGET`.
    pub fn open_named(name: &str) -> Result<Device> {
        Device::open_for_images(Some(name)).map_err(with_remedy)
    }

    /// The same as those two, whether or not the program has kernels of its own.
    pub(crate) fn open_for_images(name: Option<&str>) -> Result<Device> {
        match (name, wanted()) {
            (Some(name), _) => Device::new(drivers::open(name)?),
            (_, Some(name)) => Device::open_for_images(Some(&name)).map_err(|error| match error {
                Error::NoDevice(why) => Error::NoDevice(format!("WARPWAY_DEVICE: {why}")),
                other => other,
            }),
            _ => {
                let (driver, choice) = choice::best();
                Device::chosen(driver, Some(choice))
            }
        }
    }

    /// Every device of this machine that can be opened, the CPU last. `host` is not among them.
    pub fn all() -> Result<Vec<Device>> {
        choice::all().into_iter().flatten().map(Device::new).collect()
    }

    pub(crate) fn new(driver: Arc<dyn Driver>) -> Result<Device> {
        Device::chosen(driver, None)
    }

    fn chosen(driver: Arc<dyn Driver>, choice: Option<Choice>) -> Result<Device> {
        let settings = Settings::from_environment(&*driver)?;
        Ok(Device::assemble(driver, Arc::default(), choice.map(Arc::new), settings))
    }

    /// The device with another of its queues.
    pub(crate) fn sibling(&self, driver: Arc<dyn Driver>) -> Device {
        let settings = self.session().settings();
        Device::assemble(driver, self.0.common.clone(), self.0.choice.clone(), settings)
    }

    fn assemble(
        driver: Arc<dyn Driver>,
        common: Arc<Common>,
        choice: Option<Arc<Choice>>,
        settings: Settings,
    ) -> Device {
        let is_native = driver.is_cpu() && (driver.name() == Host.name() || !linked::has_images());
        let (queue, mut queues) = (Queue::new(driver), lock(&common.queues));
        queues.retain(|other| other.strong_count() > 0);
        queues.push(Arc::downgrade(&queue));
        drop(queues);
        let session = Mutex::new(Session::new(queue.clone(), common.clone(), settings));
        Device(Arc::new(Inner { queue, common, choice, is_native, session }))
    }

    /// The GPUs that [`Device::open`] would have preferred to this device, each with the reason why
    /// the program cannot use it. There are none for a device that was asked for by name.
    ///
    /// This may start drivers that the program was not built for, which takes a moment.
    ///
    /// ```
    /// let device = warpway::Device::open()?;
    /// device.passed_over().iter().for_each(|gpu| eprintln!("{gpu}"));
    /// # Ok::<(), warpway::Error>(())
    /// ```
    pub fn passed_over(&self) -> Vec<PassedOver> {
        self.0.choice.as_deref().map(Choice::passed_over).unwrap_or_default()
    }

    /// The name that opens this device, such as `cpu` or `cuda:0`.
    pub fn name(&self) -> String {
        self.queue().name()
    }

    /// Waits for all launches, shows what they printed, and returns a fault if there was one.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: there are no copies.
        unsafe { self.wait_and_fetch(Scope::AllIfIdle, &[]) }
    }

    /// Gives the memory of all dropped buffers back to the drivers, for other libraries and programs.
    ///
    /// A device keeps that memory for its next buffers, and gives it back by itself before it would run out.
    pub fn trim(&self) -> Result<()> {
        self.queue().trim_to(0).map(|()| Queue::trim_all())
    }

    /// Sets the bytes that all items of a launch can allocate at one time. The default is
    /// `WARPWAY_HEAP_SIZE`, else 256 MiB, or on CUDA and HIP up to an eighth of the GPU's memory.
    /// Only kernels that allocate cause it to be reserved.
    pub fn set_heap_size(&self, bytes: usize) -> Result<()> {
        let bytes = settings::checked(bytes)?;
        self.session().configure(|settings| settings.heap_size = bytes);
        Ok(())
    }

    /// Sets the stack that each item can fill by recursion. The default is `WARPWAY_STACK_SIZE`,
    /// else 8 MiB on the CPU, 16 KiB on OpenCL and 8 KiB on other GPUs.
    pub fn set_stack_size(&self, bytes: usize) -> Result<()> {
        let bytes = settings::checked(bytes)?;
        self.session().configure(|settings| settings.stack_size = bytes);
        Ok(())
    }

    pub(crate) fn is_native(&self) -> bool {
        self.0.is_native
    }

    pub(crate) fn was_named(&self) -> bool {
        self.0.choice.is_none()
    }

    pub(crate) fn queue(&self) -> &Arc<Queue> {
        &self.0.queue
    }

    pub(crate) fn common(&self) -> &Arc<Common> {
        &self.0.common
    }

    pub(crate) fn session(&self) -> MutexGuard<'_, Session> {
        let mut session = lock(&self.0.session);
        session.note_thread();
        session
    }
}

fn wanted() -> Option<String> {
    let name = std::env::var_os("WARPWAY_DEVICE").filter(|name| !name.is_empty())?;
    Some(name.to_string_lossy().into())
}

/// A program without kernels could not use the device even if it were there.
fn with_remedy(error: Error) -> Error {
    match error {
        Error::NoDevice(why) if !linked::has_images() => {
            Error::NoDevice(format!("{why}\nbesides, {}", linked::WITHOUT_WRAPPER))
        }
        other => other,
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Device) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

/// The name, then the make and model.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name(), self.queue().description())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}
