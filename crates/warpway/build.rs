//! Names the two sets of hosts that `Cargo.toml` has dependencies for.

fn main() {
    let is = |key: &str, value: &str| {
        let values = std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
        values.split(',').any(|it| it == value)
    };
    let is_known = is("ARCH", "x86_64") || is("ARCH", "aarch64");
    let is_windows = is("FAMILY", "windows") && is("ARCH", "x86_64");
    let has_drivers = is("OS", "linux") && is_known || is_windows;
    let has_fibers = is("FAMILY", "unix") && is_known || is_windows;
    for (name, holds) in [("has_drivers", has_drivers), ("has_fibers", has_fibers)] {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if holds {
            println!("cargo::rustc-cfg={name}");
        }
    }
    println!("cargo::rerun-if-changed=build.rs");
}
