//! Opening a device, and waiting for it.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::drivers::choice::{self, Choice, PassedOver};
use crate::drivers::{self, Driver, Host};
use crate::session::Session;
use crate::settings::{self, Settings};
use crate::trace::span;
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
/// Once a thread other than the one that opened it has used a `Device`, each launch that can fault
/// or print waits for its work, so that every thread gets its own faults and shows its own output.
/// For launches that overlap with the host, open a `Device` on each thread.
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    driver: Arc<dyn Driver>,
    /// Unless the device was asked for by name.
    choice: Option<Choice>,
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
    /// `hip[:N]`, `opencl[:NAME]` or `emulate:TARGET`.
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
        let session = Mutex::new(Session::new(driver.clone(), settings));
        let is_native = driver.is_cpu() && (driver.name() == Host.name() || !linked::has_images());
        Ok(Device(Arc::new(Inner { driver, choice, is_native, session })))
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
        self.0.choice.as_ref().map(Choice::passed_over).unwrap_or_default()
    }

    /// The name that opens this device, such as `cpu` or `cuda:0`.
    pub fn name(&self) -> String {
        self.driver().name()
    }

    /// Waits for all launches, shows what they printed, and returns a fault if there was one.
    pub fn synchronize(&self) -> Result<()> {
        span!("wait", device = self.name());
        let findings = self.session().wait();
        findings.report()
    }

    /// Runs `work`, waits for what it launched, and returns its value and how long that took.
    ///
    /// Earlier launches are waited for first, and do not count. The clock is the host's, so the time
    /// includes that of launching and waiting. A kernel's first launch also loads it: time a later one.
    ///
    /// ```
    /// let device = warpway::Device::open()?;
    /// let values = device.upload(&[1u32; 1000])?;
    /// let (sum, took) = device.time(|| device.reduce(&values, |a, b| a + b))?;
    /// println!("summed in {took:?}");
    /// assert_eq!(sum, Some(1000));
    /// # Ok::<(), warpway::Error>(())
    /// ```
    pub fn time<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
        self.synchronize()?;
        let start = Instant::now();
        let value = work()?;
        self.synchronize()?;
        Ok((value, start.elapsed()))
    }

    /// Sets the bytes that all items of a launch can allocate at one time. The default is
    /// `WARPWAY_HEAP_SIZE`, else 256 MiB, or on CUDA and HIP up to an eighth of the GPU's memory.
    /// Only kernels that allocate cause it to be reserved.
    pub fn set_heap_size(&self, bytes: usize) -> Result<()> {
        let bytes = settings::checked(bytes)?;
        self.session().configure(|settings| settings.heap_size = bytes)
    }

    /// Sets the stack that each item can fill by recursion. The default is `WARPWAY_STACK_SIZE`,
    /// else 8 MiB on the CPU, 16 KiB on OpenCL and 8 KiB on other GPUs.
    pub fn set_stack_size(&self, bytes: usize) -> Result<()> {
        let bytes = settings::checked(bytes)?;
        self.session().configure(|settings| settings.stack_size = bytes)
    }

    pub(crate) fn is_native(&self) -> bool {
        self.0.is_native
    }

    pub(crate) fn was_named(&self) -> bool {
        self.0.choice.is_none()
    }

    pub(crate) fn driver(&self) -> &Arc<dyn Driver> {
        &self.0.driver
    }

    pub(crate) fn session(&self) -> MutexGuard<'_, Session> {
        let mut session = self.0.session.lock().unwrap_or_else(PoisonError::into_inner);
        session.note_thread();
        session
    }

    /// Fails unless `owner` is this device or a clone of it.
    pub(crate) fn check_same(&self, owner: &Device) -> Result<()> {
        if self == owner {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "a buffer of another `Device` ({}) was passed to {}; clone one `Device` to share \
             buffers, or copy with `device.upload(&buffer.to_vec()?)`",
            owner.name(),
            self.name()
        )))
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
        write!(f, "{} ({})", self.name(), self.driver().description())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}
