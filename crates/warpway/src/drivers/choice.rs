//! Which device a program gets unasked, and why it gets none of the GPUs that come before that one.

use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::{fmt, fs};

use warpway_image::Image;

use super::{Driver, processor};
#[cfg(has_drivers)]
use super::{cuda, hip, opencl, vulkan};
use crate::{Error, Result, linked};

/// A GPU that [`Device::open`](crate::Device::open) has not chosen, although it would have preferred it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassedOver {
    /// Its name and model, as far as they are known.
    pub device: String,
    /// What it lacks or what has failed, and where there is one the remedy.
    pub reason: String,
}

impl PassedOver {
    pub(super) fn new(device: impl fmt::Display, reason: impl fmt::Display) -> PassedOver {
        PassedOver { device: device.to_string(), reason: reason.to_string() }
    }
}

impl fmt::Display for PassedOver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is not used: {}", self.device, self.reason)
    }
}

/// A device that a driver has described, but that is not open. It displays as its `Device` would.
pub(super) trait Candidate: fmt::Display {
    fn is_gpu(&self) -> bool {
        true
    }
    /// The number of its vendor on the PCI bus, if its driver is for several.
    fn vendor(&self) -> Option<u32> {
        None
    }
    /// Why it cannot run `image` and give the host's answers.
    fn obstacle(&self, image: &Image) -> Option<String>;
    fn open(&self) -> Result<Arc<dyn Driver>>;
}

/// A device, or a GPU that can run nothing at all.
pub(super) type Found = std::result::Result<Box<dyn Candidate>, PassedOver>;

struct Kind {
    name: &'static str,
    /// What the names of its targets start with.
    target: &'static str,
    /// The vendor whose GPUs need this driver, and its number on the PCI bus.
    vendor: Option<(&'static str, u32)>,
    /// The devices, the fastest first. [`Error::NoDevice`] says that the driver is absent or has none.
    list: fn() -> Result<Vec<Found>>,
}

/// The preferred first.
const KINDS: &[Kind] = &[
    #[cfg(has_drivers)]
    Kind { name: "cuda", target: "ptx", vendor: Some(("NVIDIA", 0x10de)), list: cuda::list },
    #[cfg(has_drivers)]
    Kind { name: "hip", target: "gcn", vendor: Some(("AMD", 0x1002)), list: hip::list },
    #[cfg(has_drivers)]
    Kind { name: "vulkan", target: "vulkan", vendor: None, list: vulkan::list },
    #[cfg(has_drivers)]
    Kind { name: "opencl", target: "spirv", vendor: Some(("Intel", 0x8086)), list: opencl::list },
];

impl Kind {
    /// Starts the driver. A GPU that it should have listed, but has not, is found on the bus.
    fn devices(&self) -> Vec<Found> {
        static VENDORS: LazyLock<Vec<u32>> =
            LazyLock::new(|| vendors_of_gpus("/sys/bus/pci/devices".as_ref()));
        let (mut found, absence) = match (self.list)() {
            Ok(found) => (found, format!("no driver for `{}` lists it; install one", self.name)),
            Err(Error::NoDevice(why)) => (Vec::new(), why),
            Err(error) => return vec![Err(PassedOver::new(self.name, error))],
        };
        if let Some((vendor, number)) = self.vendor
            && !found.iter().any(is_gpu)
            && VENDORS.contains(&number)
        {
            found.push(Err(PassedOver::new(unlisted(vendor), absence)));
        }
        found
    }

    /// Each GPU, or why the program cannot use it.
    fn gpus(&self) -> impl Iterator<Item = Found> + use<> {
        self.devices().into_iter().filter(is_gpu).map(|found| {
            let gpu = found?;
            match linked::images().find_map(|image| gpu.obstacle(&image)) {
                Some(reason) => Err(PassedOver::new(gpu, reason)),
                None => Ok(gpu),
            }
        })
    }
}

/// What a GPU is called that only the bus shows.
fn unlisted(vendor: &str) -> String {
    format!("an {vendor} GPU")
}

fn is_gpu(found: &Found) -> bool {
    found.as_ref().map_or(true, |device| device.is_gpu())
}

fn open(found: Found) -> std::result::Result<Arc<dyn Driver>, PassedOver> {
    found.and_then(|device| device.open().map_err(|error| PassedOver::new(device, error)))
}

/// The vendor of each display controller or accelerator that `folder` lists, in the form of Linux.
fn vendors_of_gpus(folder: &Path) -> Vec<u32> {
    let vendor = |device: fs::DirEntry| {
        let read = |name| {
            let text = fs::read_to_string(device.path().join(name)).ok()?;
            u32::from_str_radix(text.trim().strip_prefix("0x")?, 16).ok()
        };
        // AMD's Instinct is in the class of accelerators, where Intel has what are no GPUs.
        let (class, vendor) = (read("class")? >> 16, read("vendor")?);
        (class == 0x03 || class == 0x12 && vendor == 0x1002).then_some(vendor)
    };
    folder.read_dir().into_iter().flatten().flatten().filter_map(vendor).collect()
}

/// What was passed over on the way to a device.
#[derive(Default)]
pub(crate) struct Choice {
    passed_over: Vec<PassedOver>,
    /// The kinds that the program has no code for. Starting a driver is slow, so that waits until
    /// somebody asks.
    unstarted: Vec<&'static Kind>,
    /// That of the chosen GPU, if its driver is for several.
    vendor: Option<u32>,
}

impl Choice {
    pub(crate) fn passed_over(&self) -> Vec<PassedOver> {
        let others = self.unstarted.iter().flat_map(|kind| kind.gpus()).filter_map(Found::err);
        // The GPU that its vendor's own driver has missed is the chosen one.
        let chosen = KINDS
            .iter()
            .filter_map(|kind| kind.vendor)
            .find(|it| Some(it.1) == self.vendor)
            .map(|it| unlisted(it.0));
        self.passed_over
            .iter()
            .cloned()
            .chain(others)
            .filter(|it| Some(&it.device) != chosen.as_ref())
            .collect()
    }
}

/// Opens the first GPU that can run all of the program's kernels, or else the CPU, and nothing else.
pub(crate) fn best() -> (Arc<dyn Driver>, Choice) {
    // All images have the same targets among the GPUs.
    let (image, mut choice) = (linked::images().next(), Choice::default());
    for kind in KINDS {
        let has_code = |it: &Image| it.builds.iter().any(|it| it.target.starts_with(kind.target));
        if !image.as_ref().is_none_or(has_code) {
            choice.unstarted.push(kind);
            continue;
        }
        for gpu in kind.gpus() {
            let vendor = gpu.as_ref().ok().and_then(|it| it.vendor());
            match open(gpu) {
                Ok(driver) => return (driver, Choice { vendor, ..choice }),
                Err(passed_over) => choice.passed_over.push(passed_over),
            }
        }
    }
    (processor(), choice)
}

/// Opens every device, the CPU last, or says why it cannot.
pub(crate) fn all() -> Vec<std::result::Result<Arc<dyn Driver>, PassedOver>> {
    let cpu = Ok(processor());
    KINDS.iter().flat_map(Kind::devices).map(open).chain([cpu]).collect()
}

/// What to tell the owner of a device that runs `target`, for which a program was not built.
pub(crate) fn add_target(target: &str) -> String {
    format!("add `{target}` to WARPWAY_TARGETS or to `[package.metadata.warpway] targets`")
}

#[test]
fn only_gpus_are_taken_from_the_bus() {
    let folder = tempfile::tempdir().unwrap();
    let devices = [("0x030200", "0x10de"), ("0x120000", "0x1002")];
    let others = [("0x040300", "0x10de"), ("0x120000", "0x8086"), ("0x030000", "")];
    for (number, (class, vendor)) in devices.into_iter().chain(others).enumerate() {
        let device = folder.path().join(number.to_string());
        fs::create_dir(&device).unwrap();
        fs::write(device.join("class"), format!("{class}\n")).unwrap();
        fs::write(device.join("vendor"), format!("{vendor}\n")).unwrap();
    }
    let mut vendors = vendors_of_gpus(folder.path());
    vendors.sort_unstable();
    assert_eq!(vendors, [0x1002, 0x10de]);
}
