//! Times the kernels on `cpu` and the host, and if `WARPWAY_DEVICE` names an OpenCL, CUDA or Vulkan
//! device, also there, against C or GLSL. `cargo xtask bench` runs this for each runtime and adds up the results.
//!
//! ```text
//! benches [--json] [NAME..]
//! benches --ispc=LIBRARY.. [NAME..]      also against builds of ISPC
//! benches --twins=FOLDER --json          the sectors on `emulate:ptx`, beside those of the images there
//! benches --loops [--json] [NAME..]      programs of the prelude, in place of the kernels
//! benches --algorithms [--json] [NAME..] the algorithms, against rayon or on `cuda` against CUB
//! benches --sectors | --calls            their counts on `emulate:ptx`, or with the mock of CUDA
//! benches --nvrtc LIBRARIES compute_NN OUTPUT.ptx
//! ```

mod algorithms;
mod cases;
mod host;
mod kernels;
mod loops;
mod matrix_kernels;
mod peers;
mod race;
mod row_kernels;

use warpway::Device;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result {
    if let [_, flag, folder, architecture, output] = &std::env::args().collect::<Vec<_>>()[..]
        && flag == "--nvrtc"
    {
        return peers::nvrtc::run(folder.as_ref(), architecture, output.as_ref());
    }
    let (flags, only): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|it| it.starts_with("--"));
    let has = |flag: &str| flags.iter().any(|it| it == flag);
    if has("--sectors") || has("--calls") {
        let rows = if has("--calls") {
            algorithms::counts::calls()
        } else {
            algorithms::counts::sectors()
        }?;
        println!("{}", serde_json::Value::from(rows));
        return Ok(());
    }
    let values = |flag: &'static str| flags.iter().filter_map(move |it| it.strip_prefix(flag));
    let twins = values("--twins=").next();
    let wanted = twins
        .map_or(std::env::var("WARPWAY_DEVICE").unwrap_or("cpu".into()), |_| "emulate:ptx".into());
    let mut peers = Vec::from_iter(peers::open(&wanted)?.map(|peer| ("c".to_owned(), peer)));
    let mut devices =
        vec![("cpu", Device::open_named(if peers.is_empty() { &wanted } else { "cpu" })?)];
    if !peers.is_empty() {
        devices.push(("device", Device::open()?));
    }
    if let Some(folder) = twins {
        devices[0].0 = "device";
        peers.push((
            "c".into(),
            Box::new(peers::emulated::Emulated(devices[0].1.clone(), folder.into())),
        ));
    }
    for (number, library) in values("--ispc=").enumerate() {
        peers.push((format!("ispc{number}"), Box::new(peers::ispc::Ispc::open(library.as_ref())?)));
    }
    let names: Vec<_> = devices.iter().map(|(_, device)| device.to_string()).collect();
    let mut race =
        race::Race { devices, peers, counts_sectors: twins.is_some(), only, results: Vec::new() };
    match (has("--loops"), has("--algorithms")) {
        (true, _) => loops::run_all(&mut race),
        (_, true) => algorithms::run_all(&mut race),
        _ => cases::run_all(&mut race),
    }?;
    if has("--json") {
        println!("{}", serde_json::json!({"devices": names, "results": race.results}));
        return Ok(());
    }
    println!("{}; median microseconds, with their spread", names.join("; "));
    for result in &race.results {
        let cell = |(name, time): (&String, &serde_json::Value)| {
            let [median, spread] =
                ["median", "spread"].map(|key| time[key].as_f64().unwrap_or(0.0));
            format!("  {name} {:>9.2} {:>3.0}%", median * 1e6, spread * 100.0)
        };
        let cells: String = result["seconds"].as_object().into_iter().flatten().map(cell).collect();
        let median = |side: &str| result["seconds"][side]["median"].as_f64();
        let pairs =
            [("device", "cub"), ("device", "c"), ("cpu", "rayon"), ("cpu", "matrixmultiply")];
        let ratio = pairs.into_iter().find_map(|(ours, theirs)| {
            Some(format!("  {ours}/{theirs} {:.2}", median(ours)? / median(theirs)?))
        });
        let ratio = ratio.unwrap_or_default();
        println!(
            "{:<31}{:>9}{cells}{ratio}",
            result["benchmark"].as_str().unwrap_or(""),
            result["size"].as_u64().map(|size| size.to_string()).unwrap_or_default()
        );
    }
    Ok(())
}
