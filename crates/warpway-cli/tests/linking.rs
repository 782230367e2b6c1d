//! A program keeps its kernels with every linker, and with the options that change how it is built.

mod project;

use std::process::Command;

use object::{Object, ObjectSection};
use project::{Project, Run, assert_has, file_names, target};

const BODY: &str = "print!(\"{}\", one(|| 6 * std::hint::black_box(7)));";

/// Builds the project's program, with `options` for its own rustc.
fn build(project: &Project, options: &str) {
    let mut cargo = project.cargo(&format!("rustc --bins {options}"));
    cargo.env("WARPWAY_TARGETS", "cpu:baseline").prints();
}

fn program(name: &str) -> Command {
    let mut program = Command::new(target().join("debug").join(name));
    program.env("WARPWAY_DEVICE", "cpu");
    program
}

/// The names of the sections of a program, and what its linker has said of itself in them.
fn sections(path: &str) -> (Vec<String>, String) {
    let bytes = std::fs::read(target().join(path)).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let notes = [".comment", ".note.gnu.gold-version"].map(|name| file.section_by_name(name));
    let notes: Vec<_> = notes.iter().flatten().map(|it| it.data().unwrap()).collect();
    let names = file.sections().map(|it| it.name().unwrap().to_owned()).collect();
    (names, String::from_utf8_lossy(&notes.concat()).into_owned())
}

#[test]
fn the_systems_linkers_keep_the_kernels() {
    let project = Project::program("linked", "", BODY);
    for (options, mark) in [
        ("", Some("LLD")),
        ("-Clink-arg=-fuse-ld=bfd", None),
        ("-Clink-arg=-fuse-ld=gold", Some("gold")),
        ("-Clinker=gcc -Clink-arg=-fuse-ld=gold -Crelocation-model=static", Some("gold")),
    ] {
        build(&project, &format!("-- {options}"));
        assert_eq!(program("linked").prints(), "42", "{options}");
        let notes = sections("debug/linked").1;
        let used = ["LLD", "gold"].into_iter().find(|it| notes.contains(it));
        // Only rustup's toolchains link with LLD unasked.
        assert!(used == mark || options.is_empty() && used.is_none(), "{options}: {notes}");
    }
}

#[test]
#[ignore = "needs mold, which `cargo xtask test unit` installs"]
fn mold_keeps_the_kernels() {
    let mold = std::env::var_os("WARPWAY_TEST_MOLD").expect("the path of mold");
    let project = Project::program("molded", "", BODY);
    project.write_script("mold/ld", &format!("exec {mold:?} \"$@\""));
    build(&project, "-- -Clinker=gcc -Clink-arg=-Bmold");
    assert_eq!(program("molded").prints(), "42");
    assert!(sections("debug/molded").1.contains("mold"));
}

#[test]
fn a_reduction_without_the_cpu_target_asks_for_it() {
    let body = "use warpway::prelude::*; println!(\"{}\", (0..9u32).into_par_iter().sum::<u32>());";
    Project::program("uncpu", "", body)
        .cargo("rustc --bins")
        .env("WARPWAY_TARGETS", "ptx")
        .prints();
    assert_has(&program("uncpu").exits(101).err, "add `cpu`");
}

#[test]
fn a_program_whose_kernels_were_wiped_out_says_so() {
    build(&Project::program("wiped", "", BODY), "");
    let mut bytes = std::fs::read(target().join("debug/wiped")).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let section = file.section_by_name(warpway_image::SECTION).unwrap();
    let (start, size) = section.file_range().unwrap();
    bytes[start as usize..][..size as usize].fill(0);
    std::fs::write(target().join("debug/wiped"), bytes).unwrap();
    assert_has(&program("wiped").exits(101).err, "is missing or damaged");
}

#[test]
fn kernels_run_in_a_build_for_coverage_and_in_one_that_keeps_dead_code() {
    let project = Project::program("measured", "", BODY);
    for options in ["-- -Cinstrument-coverage", "-- -Clink-dead-code"] {
        build(&project, options);
        let mut program = program("measured");
        assert_eq!(program.current_dir(&project.folder).prints(), "42", "{options}");
    }
}

#[test]
fn kernels_are_launched_from_a_dylib() {
    let project = Project::program("dynamic", "", "");
    let manifest = "package = { name = \"shared\", edition = \"2024\" }
        lib.crate-type = [\"dylib\"]
        dependencies.warpway.path = \"$REPOSITORY/crates/warpway\"";
    project.write("shared/Cargo.toml", manifest);
    project.append("Cargo.toml", "shared.path = \"shared\"\n");
    let launching = project.read("src/main.rs").replace("fn one(", "pub fn one(");
    let six = "pub fn six() -> u64 { one(|| 6)";
    project.write("shared/src/lib.rs", &launching.replace("fn main() {", six));
    let main = "fn main() { print!(\"{} {}\", shared::six(), shared::one(|| 7)) }";
    project.write("src/main.rs", main);
    assert_eq!(project.cargo("run").env("WARPWAY_TARGETS", "cpu:baseline").prints(), "6 7");
}

#[test]
fn a_build_leaves_no_temporary_files_and_no_debug_information_that_was_not_asked_for() {
    // A stand-in for the launcher keeps this quick: it needs a target folder of its own.
    let project = Project::program("tidy", "", "");
    project.replace("Cargo.toml", "\nwarpway = ", "\nwarpway.path = \"inner\"\n# ");
    project.write("src/main.rs", "fn main() { warpway::nothing() }");
    let version = env!("CARGO_PKG_VERSION");
    let package = format!("package = {{ name = \"warpway\", version = \"{version}\" }}");
    project.write("inner/Cargo.toml", &package);
    project.write("inner/src/lib.rs", "pub fn nothing() {}");
    for profile in ["dev", "release"] {
        project.cargo(&format!("build --target-dir target --profile {profile}")).prints();
        let folder = project.folder.join("target").join(profile.replace("dev", "debug"));
        let outputs = project::outputs(&folder, "tidy");
        let mut names: Vec<_> = outputs.iter().flat_map(|folder| file_names(folder)).collect();
        names.retain(|name| ![".d", ".rlib", ".rmeta"].iter().any(|it| name.ends_with(it)));
        assert!(names.len() == 2 && names[0].starts_with("tidy"), "{names:?}");
        let names = sections(folder.join("tidy").to_str().unwrap()).0;
        assert!(!names.iter().any(|it| it == ".debug_info" || it == ".debug_line"), "{names:?}");
    }
}
