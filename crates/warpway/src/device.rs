//! Opening a device, and waiting for it.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::drivers::{self, Driver};
use crate::session::Session;
use crate::settings::Settings;
use crate::{Error, Result, linked};

/// A GPU, or the CPU, with a queue of launches that run in order.
///
/// Clones share the queue and the buffers. Each call of [`Device::open`] makes a separate one.
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    driver: Arc<dyn Driver>,
    session: Mutex<Session>,
}

impl Device {
    /// The device that `WARPWAY_DEVICE` names, else the best GPU that the program was built for,
    /// else the CPU.
    pub fn open() -> Result<Device> {
        match std::env::var_os("WARPWAY_DEVICE").filter(|name| !name.is_empty()) {
            Some(name) => {
                Device::open_named(&name.to_string_lossy()).map_err(|error| match error {
                    Error::NoDevice(why) => Error::NoDevice(format!("WARPWAY_DEVICE: {why}")),
                    other => other,
                })
            }
            None => Device::new(drivers::best(linked::any_image().as_ref())),
        }
    }

    /// The device called `name`, which is spelt as in `WARPWAY_DEVICE`.
    pub fn open_named(name: &str) -> Result<Device> {
        Device::new(drivers::open(name)?)
    }

    /// Every device of this machine, the CPU last.
    pub fn all() -> Result<Vec<Device>> {
        drivers::all().into_iter().map(Device::new).collect()
    }

    pub(crate) fn new(driver: Arc<dyn Driver>) -> Result<Device> {
        let settings = Settings::from_environment(driver.default_stack_size())?;
        let session = Mutex::new(Session::new(driver.clone(), settings));
        Ok(Device(Arc::new(Inner { driver, session })))
    }

    /// The name that opens this device, such as `cpu` or `cuda:0`.
    pub fn name(&self) -> String {
        self.driver().name()
    }

    /// Waits for all launches, shows what they printed, and returns a fault if there was one.
    pub fn synchronize(&self) -> Result<()> {
        self.session().wait()
    }

    /// Sets the bytes that all items of a launch can allocate at one time. The default is
    /// `WARPWAY_HEAP_SIZE`, else 256 MiB. Only kernels that allocate cause it to be reserved.
    pub fn set_heap_size(&self, bytes: usize) -> Result<()> {
        self.session().configure(|settings| settings.heap_size = bytes)
    }

    /// Sets the stack that each item can fill by recursion. The default is `WARPWAY_STACK_SIZE`,
    /// else 8 MiB on the CPU and 8 KiB on a GPU.
    pub fn set_stack_size(&self, bytes: usize) -> Result<()> {
        self.session().configure(|settings| settings.stack_size = bytes)
    }

    pub(crate) fn driver(&self) -> &Arc<dyn Driver> {
        &self.0.driver
    }

    pub(crate) fn session(&self) -> MutexGuard<'_, Session> {
        self.0.session.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Fails unless `owner` is this device or a clone of it.
    pub(crate) fn check_same(&self, owner: &Device) -> Result<()> {
        if Arc::ptr_eq(&self.0, &owner.0) {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "a buffer of another `Device` ({}) was passed to {}; clone one `Device` to share buffers",
            owner.name(),
            self.name()
        )))
    }
}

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
