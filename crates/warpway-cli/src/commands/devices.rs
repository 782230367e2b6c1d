//! `warpway devices`.

use warpway::Device;

use crate::failure::Result;

pub(super) const EXAMPLES: &str = "\
The columns are the name for WARPWAY_DEVICE or --device, the target that it runs, and the model.
Notes on standard error say what a device lacks, and why a GPU is not listed.

Examples:
  warpway devices
  warpway doctor   # says why a device is missing";

pub(super) fn run() -> Result<()> {
    let row = |device: &Device| {
        let model = device.to_string().replacen(&device.name(), "", 1);
        [device.name(), warpway::raw::target_of(device), model]
    };
    let found = warpway::raw::survey()?;
    let rows: Vec<_> = found.iter().flatten().map(|(device, _)| row(device)).collect();
    let [names, targets] =
        [0, 1].map(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    let line =
        |[name, target, model]: &[String; 3]| format!("{name:names$}  {target:targets$} {model}\n");
    super::print(rows.iter().map(line).collect::<String>())?;
    for device in &found {
        match device {
            Ok((_, lacks)) if lacks.is_empty() => {}
            Ok((device, lacks)) => eprintln!("note: {} lacks {}", device.name(), lacks.join("; ")),
            Err(gpu) => eprintln!("note: {gpu}"),
        }
    }
    Ok(())
}
