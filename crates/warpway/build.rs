//! Names the two sets of hosts that `Cargo.toml` has dependencies for.

fn main() {
    let is = |key: &str, value: &str| {
        let values = std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
        values.split(',').any(|it| it == value)
    };
    let (is_x86, is_unix) = (is("ARCH", "x86_64"), is("FAMILY", "unix"));
    let has_fibers =
        is_unix && (is_x86 || is("ARCH", "aarch64")) || is("FAMILY", "windows") && is_x86;
    for (name, holds) in [("has_drivers", is("OS", "linux") && is_x86), ("has_fibers", has_fibers)]
    {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if holds {
            println!("cargo::rustc-cfg={name}");
        }
    }
    println!("cargo::rerun-if-changed=build.rs");
}
