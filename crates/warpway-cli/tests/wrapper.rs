//! The rustc wrapper and `cargo warpway`, on small projects.

mod project;

use std::process::Command;
use std::sync::LazyLock;

use project::{Project, Run, WARPWAY, assert_has, file_names, target};
use std::path::PathBuf;

const VERSION: &str = env!("CARGO_PKG_VERSION");

static WORKSPACE: LazyLock<Project> = LazyLock::new(|| Project::copy("workspace", "workspace"));

/// The section of a program that holds its images.
fn images_in(program: &str) -> Vec<u8> {
    use object::{Object, ObjectSection};
    let bytes = std::fs::read(target().join("debug").join(program)).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let section = file.section_by_name(warpway_image::SECTION).map(|it| it.data().unwrap());
    section.unwrap_or_default().into()
}

/// The targets of each image in the program.
fn targets_in(program: &str) -> Vec<Vec<String>> {
    let section = images_in(program);
    let images = warpway_image::index(&section).unwrap().into_iter();
    let builds = images.map(|(_, bytes)| warpway_image::Image::from_bytes(bytes).unwrap().builds);
    builds.map(|builds| builds.into_iter().map(|build| build.target).collect()).collect()
}

fn in_workspace(arguments: &str) -> String {
    WORKSPACE.cargo(arguments).env("WARPWAY_TARGETS", "cpu:baseline").prints()
}

/// Calls the plug-in from a program that knows nothing of Warpway.
fn call_plugin(profile: &str) -> String {
    let (source, program) = (format!("{profile}.rs"), WORKSPACE.folder.join(profile));
    let text = "unsafe extern \"C\" { safe fn triple(x: u64) -> u64; } fn main() { print!(\"{}\", triple(5)) }";
    WORKSPACE.write(&source, text);
    let folder = target().join(profile);
    WORKSPACE.command("rustc", &format!("{source} -ldylib=plugin -L")).arg(&folder).prints();
    Command::new(program).env("LD_LIBRARY_PATH", folder).env("WARPWAY_DEVICE", "cpu").prints()
}

#[test]
fn every_kind_of_program_runs_kernels_from_itself_and_its_dependencies() {
    assert_eq!(in_workspace("run --bin app"), "7 1 12 3561\n");
    assert_eq!(in_workspace("run --example shown"), "example 9\n");
    let tests = in_workspace("test");
    for name in ["in_a_library", "in_a_program", "in_a_test"] {
        assert_has(&tests, &format!("test {name} ... ok"));
    }
    assert_eq!(in_workspace("bench --profile dev --bench timed"), "bench 11\n");
    in_workspace("build -p plugin");
    assert_eq!(call_plugin("debug"), "15");
}

#[test]
fn zeros_take_no_room_in_a_program_and_a_table_is_stored_once_for_all_targets() {
    const TABLE: usize = 1 << 20;
    let items = "warpway::device_static! { static ZEROS: [u64; 8 << 20] = [0; 8 << 20]; }
        static TABLE: [u8; 1 << 20] = *include_bytes!(\"table\");";
    let body = "let at = std::hint::black_box(1000);
        print!(\"{}\", one(move || ZEROS[at] + u64::from(TABLE[at])));";
    let project = Project::program("sizes", items, body);
    let table = (0..TABLE).map(|at| char::from(b'a' + (at % 23) as u8));
    project.write("src/table", &table.collect::<String>());
    let mut cargo = project.cargo("run -q");
    assert_eq!(cargo.env("WARPWAY_TARGETS", project::targets().join(",")).prints(), "108");
    let images = images_in("sizes").len();
    assert!((TABLE..TABLE + TABLE / 8).contains(&images), "{images} bytes");
    let program = target().join("debug/sizes").metadata().unwrap().len();
    assert!(program < 64 << 20, "{program} bytes");
}

#[test]
fn release_builds_work_with_lto_and_aborting_panics() {
    assert_eq!(in_workspace("run --release --bin app -- shuffled"), "7 1 12 3560\n");
    in_workspace("build --release -p plugin");
    assert_eq!(call_plugin("release"), "15");
}

#[test]
fn a_macro_that_iterates_a_hash_set_does_not_swap_closures() {
    assert_eq!(in_workspace("run --bin app -- shuffled"), "7 1 12 3561\n");
}

#[test]
fn checking_and_programs_without_warpway_do_no_device_work() {
    // Any device work would fail on these.
    let poison = [("WARPWAY_TARGETS", "nothing"), ("WARPWAY_LLVM", "/nowhere")];
    let checked = Project::program("checked", "", "one(|| 1);");
    checked.cargo("check").envs(poison).prints();
    assert_has(&checked.cargo("build").envs(poison).exits(101).err, "no target `nothing`");

    let plain = Project::program("plain", "", "");
    plain.replace("Cargo.toml", "\nwarpway =", "\n# warpway =");
    plain.write("src/lib.rs", "pub const ANSWER: u8 = 42;");
    plain.write("src/main.rs", "fn main() { print!(\"{}\", plain::ANSWER) }");
    assert_eq!(plain.cargo("run").envs(poison).prints(), "42");
    let kept = project::kept("plain");
    let is_bitcode =
        |path: &PathBuf| path.extension().is_some_and(|it| it == "json" || it == "units");
    assert!(!kept.is_empty() && kept.iter().all(is_bitcode), "{kept:?}");
}

#[test]
fn a_device_build_is_never_stale() {
    let project = Project::program("stale", "", "print!(\"{}\", one(|| near::number()));");
    project
        .append("Cargo.toml", "near = { path = \"near\" }\n[features]\nmore = [\"near/more\"]\n");
    let manifest = |name| format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n");
    project.write("far/Cargo.toml", &manifest("far"));
    project.write(
        "far/src/lib.rs",
        "pub fn number() -> u64 { 1 + option_env!(\"EXTRA\").map_or(0, str::len) as u64 }",
    );
    project.write(
        "near/Cargo.toml",
        &(manifest("near") + "[features]\nmore = []\n[dependencies]\nfar.path = \"../far\""),
    );
    project.write(
        "near/src/lib.rs",
        "pub fn number() -> u64 { far::number() + 10 * cfg!(feature = \"more\") as u64 }",
    );

    assert_eq!(project.cargo("run").prints(), "1");
    assert!(!project.cargo("build").exits(0).err.contains("Compiling"));
    project.replace("far/src/lib.rs", "1 +", "2 +");
    assert_eq!(project.cargo("run").prints(), "2");
    assert_eq!(project.cargo("run --features more").prints(), "12");
    assert_eq!(project.cargo("run").prints(), "2");
    assert_eq!(project.cargo("run").env("EXTRA", "abc").prints(), "5");
    project.replace("src/main.rs", "near::number()", "100 * near::number()");
    assert_eq!(project.cargo("run").prints(), "200");
}

#[test]
fn a_project_can_move_with_its_target_folder() {
    // A stand-in for the launcher keeps this quick: it needs a target folder of its own.
    let project = Project::program("moved", "", "");
    project.replace("Cargo.toml", "\nwarpway = ", "\nwarpway.path = \"inner\"\n# ");
    project.write("src/main.rs", "fn main() { print!(\"{}\", warpway::NUMBER) }");
    project.write(
        "inner/Cargo.toml",
        &format!("package = {{ name = \"warpway\", version = \"{VERSION}\", edition = \"2024\" }}\ndependencies.cfg-if = \"1\""),
    );
    project.write(
        "inner/src/lib.rs",
        "use cfg_if as _; include!(concat!(env!(\"OUT_DIR\"), \"/a.rs\"));",
    );
    let script = "std::fs::write(std::env::var(\"OUT_DIR\").unwrap() + \"/a.rs\", \"pub const NUMBER: u8 = 7;\")";
    project.write("inner/build.rs", &format!("fn main() {{ {script}.unwrap() }}"));
    assert_eq!(project.cargo("run --target-dir target").prints(), "7");

    let moved = Project { folder: project.folder.with_file_name("moved away") };
    let _ = std::fs::remove_dir_all(&moved.folder);
    std::fs::rename(&project.folder, &moved.folder).unwrap();
    moved.replace("src/main.rs", "NUMBER", "NUMBER + 1");
    let answer = moved.cargo("run --target-dir target").exits(0);
    assert_eq!(answer.out, "8");
    assert!(!answer.err.contains("Compiling cfg-if"), "{}", answer.err);
}

#[test]
fn a_launcher_of_another_version_or_commit_gets_one_message() {
    let project = Project::program("mismatched", "", "");
    project.replace("Cargo.toml", "\nwarpway = ", "\nwarpway.path = \"inner\"\n# ");
    let package = |name, version| {
        format!("package = {{ name = \"{name}\", version = \"{version}\", edition = \"2024\" }}\n")
    };
    project.write("src/main.rs", "fn main() {}");
    project.write("inner/Cargo.toml", &package("warpway", "0.0.7"));
    project.write("inner/src/lib.rs", "");
    let refusal = || {
        let found = project::errors(&project.cargo("build --message-format=json").exits(101).out);
        assert_eq!(found.len(), 1, "{found:#?}");
        found[0]["message"].as_str().unwrap().to_owned()
    };
    let message = refusal();
    assert_has(&message, "depends on `warpway` 0.0.7");
    assert_has(&message, &format!("`warpway = \"={VERSION}\"`"));
    assert_has(&project.command(WARPWAY, "doctor").exits(1).out, "depends on `warpway` 0.0.7, but");

    let below = "dependencies.warpway-device.path = \"../device\"";
    project.write("inner/Cargo.toml", &(package("warpway", VERSION) + below));
    project.write("device/Cargo.toml", &package("warpway-device", VERSION));
    project.write("device/src/lib.rs", "mod abi;");
    project.write("device/src/abi.rs", "");
    assert_has(&refusal(), "different commits");
}

#[test]
fn targets_come_from_the_variable_then_the_manifest_then_the_default() {
    let project = Project::program("targeted", "", "print!(\"{}\", one(|| 1));");
    project.cargo("build").prints();
    assert_eq!(targets_in("targeted")[0][..2], ["cpu", "ptx:sm_70"]);

    project.append("Cargo.toml", "[package.metadata.warpway]\ntargets = [\"ptx:sm_90\"]\n");
    assert_has(&project.cargo("run").exits(101).err, "WARPWAY_TARGETS");
    assert_eq!(targets_in("targeted"), [["ptx:sm_90"]]);
    project.replace("Cargo.toml", "sm_90", "sm_80");
    project.cargo("build").prints();
    assert_eq!(targets_in("targeted"), [["ptx:sm_80"]]);

    assert_eq!(project.cargo("run").env("WARPWAY_TARGETS", " ptx, cpu,ptx").prints(), "1");
    assert_eq!(targets_in("targeted"), [["ptx:sm_70", "cpu"]]);
    project.replace("Cargo.toml", "[\"ptx:sm_80\"]", "[3]");
    assert_has(&project.cargo("build").exits(101).err, "must be a list of strings");
}

#[test]
fn a_library_with_kernels_works_with_plain_cargo_and_uses_the_device_with_the_wrapper() {
    let body = "print!(\"{} {}\", warpway::Device::open().unwrap().name(), squares::total(&[3, 4]) + one(|| 1));";
    let project = Project::program("unwrapped", "", body);
    project.append("Cargo.toml", "squares = { path = \"squares\" }\n");
    project.write(
        "squares/Cargo.toml",
        "[package]\nname = \"squares\"\nedition = \"2024\"\n[dependencies]\nwarpway = { path = \"$REPOSITORY/crates/warpway\" }\n",
    );
    let library = "
        use warpway::prelude::*;
        /// ```
        /// assert_eq!(squares::total(&[1, 2]), 5);
        /// assert_eq!(warpway::Device::open().unwrap().filled(9, 1).unwrap().len(), 9);
        /// ```
        pub fn total(values: &[u64]) -> u64 { values.par_iter().map(|x| x * x).sum() }
        #[test]
        fn nothing_is_zero() { assert_eq!(total(&[]), 0); }";
    project.write("squares/src/lib.rs", library);
    let plain = |arguments| {
        let mut cargo = project.command(env!("CARGO"), arguments);
        cargo.env_remove("WARPWAY_DEVICE");
        cargo
    };
    assert_eq!(plain("run").prints(), "host 26");
    assert_eq!(plain("test --package=squares").prints().matches("1 passed").count(), 2);
    for gpu in ["emulate:ptx", "cuda:99"] {
        let complaint = plain("run").env("WARPWAY_DEVICE", gpu).exits(101).err;
        assert_has(&complaint, "built without Warpway's compiler");
        assert_has(&complaint, "cargo warpway run");
    }

    let wrapped = |arguments| {
        let mut cargo = plain(arguments);
        cargo.env("RUSTC_WRAPPER", WARPWAY).env("WARPWAY_TARGETS", "cpu,emulate:ptx");
        cargo
    };
    assert_eq!(wrapped("run").prints(), "cpu 26");
    assert_eq!(wrapped("run").env("WARPWAY_DEVICE", "emulate:ptx").prints(), "emulate:ptx 26");
    assert_eq!(wrapped("test --package=squares").prints().matches("1 passed").count(), 2);
    assert_eq!(plain("run").prints(), "host 26");
}

#[test]
fn another_wrapper_is_chained() {
    let project = Project::program("chained", "", "print!(\"{}\", one(|| 1));");
    let script = project.write_script("tools/log", "echo \"$@\" >> \"$0.txt\"\nexec \"$@\"");
    assert_eq!(project.cargo("run").env("RUSTC_WRAPPER", &script).prints(), "1");
    assert_has(&project.read("tools/log.txt"), "--crate-name chained");

    std::fs::remove_file(project.folder.join("tools/log.txt")).unwrap();
    project.write(".cargo/config.toml", "build.rustc-wrapper = \"tools/log\"");
    project.replace("src/main.rs", "|| 1", "|| 2");
    assert_eq!(project.cargo("run").prints(), "2");
    assert_has(&project.read("tools/log.txt"), "--crate-name chained");
}

#[test]
fn an_ordinary_error_is_shown_once_as_rustc_shows_it() {
    let errors = Project::program("mistyped", "", "one(|| \"1\");").cargo("build").exits(101).err;
    assert_eq!(errors.matches("error[E0308]").count(), 1, "{errors}");
    assert!(!errors.contains("device"), "{errors}");
}

#[test]
fn a_dump_has_each_kernel_of_each_program_and_nothing_older() {
    let project =
        Project::program("dumped", "#[test] fn test() { one(|| 3); }", "one(|| 1); one(|| 2);");
    // This has the name of the first program, and so has its kernel.
    project.write("examples/dumped.rs", &project.read("src/main.rs").replace(" one(|| 2);", ""));
    let dump = project.folder.join("the dump");
    let build = |targets| {
        let mut cargo = project.cargo("build --bins --tests --examples");
        cargo.env("WARPWAY_DUMP", "the dump").env("WARPWAY_TARGETS", targets).prints();
        file_names(&dump)
    };
    let count = |names: &[String], ending| names.iter().filter(|it| it.ends_with(ending)).count();
    let names = build("ptx");
    let (shortcuts, whole): (Vec<_>, Vec<_>) =
        names.iter().cloned().partition(|it| it.contains("-shortcut."));
    assert_eq!(count(&shortcuts, ".ptx"), 4, "{names:#?}");
    for ending in [
        "0-input.ll",
        "1-linked.ll",
        "2-portable.ll",
        "3-lowered.ll",
        "4-optimized.ll",
        "5-legal.ll",
        "6-asm.s",
        ".ptx",
    ] {
        assert_eq!(count(&whole, ending), 4, "{ending} in {names:#?}");
    }

    std::fs::remove_dir_all(&dump).unwrap();
    assert_eq!(build("ptx"), names);
    project.write("the dump/dumped.notes", "the user's own");
    project.replace("src/main.rs", " one(|| 2);", "");
    let names = build("cpu:baseline");
    assert_eq!([".ptx", ".o", ".notes"].map(|it| count(&names, it)), [0, 3, 1], "{names:#?}");
}

#[test]
fn no_secret_of_the_environment_is_recorded() {
    let project = Project::program("secretive", "", "");
    project.write("src/lib.rs", "");
    project.cargo("build").env("CARGO_REGISTRY_TOKEN", "hunter2").prints();
    let mut records = project::kept("secretive");
    records.retain(|path| path.extension().is_some_and(|it| it == "json"));
    let read = |path| std::fs::read_to_string(path).unwrap();
    assert!(!records.is_empty() && records.iter().all(|path| !read(path).contains("hunter2")));
}

#[test]
fn a_kernel_is_compiled_once_and_to_the_same_bytes_in_any_folder() {
    let body = "println!(\"{}\", one(|| [1, 2][std::hint::black_box(1)]));";
    let (first, second) =
        (Project::program("cached", "", body), Project::program("elsewhere", "", body));
    second.replace("Cargo.toml", "elsewhere", "cached");
    let build = |project: &Project| {
        let answer = project.cargo("run").env("WARPWAY_TIMINGS", "1").exits(0);
        assert_eq!(answer.out, "2\n");
        (answer.err.contains("from the cache"), images_in("cached"))
    };
    let (_, images) = build(&first);
    first.append(
        "src/main.rs",
        "\n#[allow(dead_code)]\nfn unrelated() -> &'static [u8] { b\"host\" }\n",
    );
    assert!(build(&first) == (true, images.clone()));
    first.replace("src/main.rs", "[1, 2]", "[3, 2]");
    assert!(build(&first).1 != images);
    // The two share a target folder, and cargo would take the older file for built.
    second.append("src/main.rs", "\n");
    assert!(build(&second).1 == images);
}

#[test]
fn targets_compiled_side_by_side_give_the_same_image() {
    let body = "let device = warpway::Device::open().unwrap();
        let (xs, mut ys) = (device.upload(&[1u8]).unwrap(), device.zeros::<u8>(1).unwrap());
        device.tabulate(&mut ys, &xs, |i, xs| { assert_ne!(xs[i], 0); xs[i] }).unwrap();";
    let project = Project::program("parts", "", body);
    let build = |cores: &str| {
        project.append("src/main.rs", "\n");
        let mut cargo = project.cargo("build");
        cargo
            .env("WARPWAY_TARGETS", "cpu:baseline,ptx,spirv")
            .env("CARGO_BUILD_JOBS", cores)
            .exits(0);
        images_in("parts")
    };
    let whole = build("1");
    let image =
        warpway_image::Image::from_bytes(warpway_image::index(&whole).unwrap()[0].1).unwrap();
    assert!(image.reporter.is_some() && image.shortcuts.iter().map(|it| it.of).eq([1, 2]));
    assert!(build("4") == whole);
}

#[test]
fn the_cache_can_be_shown_and_cleared() {
    let (project, cache) = (Project::program("cleared", "", ""), tempfile::tempdir().unwrap());
    warpway_compiler::Cache::at(cache.path(), 1 << 30)
        .put(warpway_cache::Key::of(&[]), &[0; 1 << 20]);
    let ask = |words| project.command(WARPWAY, words).env("WARPWAY_CACHE", cache.path()).prints();
    assert_has(&ask("cache"), "entries: 1\nsize: 1.0 of 1024 MiB");
    assert_has(&ask("cache clear"), "Removed 1.0 MiB");
    assert_has(&ask("cache show"), "entries: 0");
}
