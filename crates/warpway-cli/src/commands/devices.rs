//! `warpway devices`.

use warpway::Device;

use crate::failure::Result;

pub(super) const EXAMPLES: &str = "\
Each line starts with the name that WARPWAY_DEVICE and --device take.

Examples:
  warpway devices
  warpway doctor   # says why a device is missing";

pub(super) fn run() -> Result<()> {
    let line =
        |device: &Device| format!("{device}, for the target {}\n", warpway::raw::target_of(device));
    super::print(Device::all()?.iter().map(line).collect::<String>())
}
