//! `warpway new` and `doctor`. `cargo xtask install` tries them after real installations.

mod project;

use std::fs;

use project::{Folder, Project, Run, WARPWAY, assert_has, file_names};

#[test]
fn a_new_package_runs_a_kernel_with_plain_cargo() {
    let above = Project::program("above-new", "", "");
    above.command(WARPWAY, "new").arg("a folder/first-steps").prints();
    let new = Project { folder: above.folder.join("a folder/first-steps") };
    // With the others' versions and profile, it can use their build of the launcher.
    new.write("Cargo.lock", &above.read("Cargo.lock"));
    new.append("Cargo.toml", project::PROFILES);
    assert_has(&new.command(env!("CARGO"), "run").prints(), "reach 1 in [8, 16, 111, 118] steps");
    assert_has(&new.command(WARPWAY, "doctor").prints(), "so plain cargo builds kernels");
}

#[test]
fn new_loses_nothing_and_says_what_is_wrong_with_a_name() {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("used")).unwrap();
    folder.write("used/.notes", "mine");
    folder.write("file", "mine");
    std::os::unix::fs::symlink("nowhere", folder.path("link")).unwrap();
    for (name, status, why) in [
        ("used", 1, "is not empty"),
        (".", 1, "is not empty"),
        ("file", 1, "is not a folder"),
        ("link", 1, "is not a folder"),
        ("file/inner", 1, "cannot create file/inner"),
        ("two words", 2, "--name"),
        ("démo", 2, "ASCII"),
        ("a\"b", 2, "ASCII"),
        ("3d", 2, "start with a letter"),
        ("examples", 2, "has a use for it"),
        ("warpway", 2, "one of Warpway's crates"),
        ("warpway_device", 2, "one of Warpway's crates"),
    ] {
        assert_has(&folder.warpway("new").arg(name).exits(status).err, why);
    }
    folder.shell("trap '' XFSZ; ulimit -f 1; \"$0\" new deep/too-large").exits(1);
    assert_eq!(file_names(&folder.path("")), ["file", "link", "used"]);
    assert_eq!([folder.read("file"), folder.read("used/.notes")], [b"mine"; 2]);

    fs::create_dir_all(folder.path("démo 2/.git")).unwrap();
    let answer =
        folder.warpway("new --name two").arg("démo 2").env("RUSTC_WRAPPER", "sccache").exits(0);
    assert_has(&answer.out, "cd 'démo 2' && cargo run");
    assert_has(&answer.err, "use `cargo warpway run`");
    assert_eq!(file_names(&folder.path("démo 2")), ["Cargo.toml", "src"]);
}

#[test]
fn the_doctor_runs_a_kernel_and_has_a_remedy_for_each_lack() {
    let folder = Folder::new();
    let healthy = folder.warpway("doctor").prints();
    assert_has(&healthy, "a kernel compiles for cpu, ptx, spirv, vulkan, gcn, metal");
    assert!(
        healthy.lines().any(|it| it.contains(" cpu (") && it.ends_with("runs a kernel")),
        "{healthy}"
    );

    let lacks = [
        ("RUSTC_WRAPPER", "absent", "RUSTC_WRAPPER names absent, which is not there"),
        ("WARPWAY_DEVICE", "abacus", "give it a name from `warpway devices`"),
        ("WARPWAY_TARGETS", "abacus", "there is no target `abacus`"),
        ("WARPWAY_CACHE", "/dev/null/cache", "set WARPWAY_CACHE to a folder"),
        ("RUSTC", "/absent", "install Rust 1."),
        ("PATH", "/absent", "install a C compiler"),
    ];
    let report =
        folder.warpway("doctor").envs(lacks.map(|(name, value, _)| (name, value))).exits(1);
    lacks.iter().for_each(|(.., remedy)| assert_has(&report.out, remedy));
}

#[test]
fn an_llvm_that_is_not_supported_gets_one_message() {
    let folder = Folder::of_kernels();
    folder.write("llvm.c", "void LLVMGetVersion(int *major, int *b, int *c) { *major = 20; }");
    folder.command("cc", "-shared -fPIC llvm.c -o llvm.so").prints();
    let with = |arguments| folder.warpway(arguments).env("WARPWAY_LLVM", "./llvm.so").exits(1);
    let errors = with("compile scale.ll --kernel scale --target ptx -o out").err;
    assert_eq!(errors.matches("error").count(), 1, "{errors}");
    for text in [errors, with("doctor").out] {
        assert_has(&text, "it is LLVM 20");
        assert_has(&text, "needs LLVM 21 or later");
    }
}
