//! Tells the compiler's build script where this crate's source is, for it to embed.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=source={}/src", env!("CARGO_MANIFEST_DIR"));
}
