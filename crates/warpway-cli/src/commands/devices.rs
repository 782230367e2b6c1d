//! `warpway devices`.

use warpway::Device;

use crate::failure::Result;

pub(super) const EXAMPLES: &str = "\
The columns are the name for WARPWAY_DEVICE or --device, the target that it runs, and the model.

Examples:
  warpway devices
  warpway doctor   # says why a device is missing";

pub(super) fn run() -> Result<()> {
    let row = |device: &Device| {
        let model = device.to_string().replacen(&device.name(), "", 1);
        [device.name(), warpway::raw::target_of(device), model]
    };
    let rows: Vec<_> = Device::all()?.iter().map(row).collect();
    let [names, targets] =
        [0, 1].map(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    let line =
        |[name, target, model]: &[String; 3]| format!("{name:names$}  {target:targets$} {model}\n");
    super::print(rows.iter().map(line).collect::<String>())
}
