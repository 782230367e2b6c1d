//! Loops in C that items go round by different ways give the native build's values on the CPU.

use std::path::Path;
use std::process::Command;

#[test]
fn unstructured_loops_give_the_hosts_values() {
    let folder = tempfile::tempdir().unwrap();
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/control_flow");
    let run = |command: &mut Command| {
        let answer = command.current_dir(&folder).output();
        let answer = answer.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        assert!(answer.status.success(), "{command:?}: {answer:?}");
        String::from_utf8(answer.stdout).unwrap()
    };
    for file in ["two_back_edges.c", "never_ends.c"].map(|name| sources.join(name)) {
        run(Command::new("clang-22").args([&file, &sources.join("host.c")]).arg("-ohost"));
        let expected = run(&mut Command::new(folder.path().join("host")));
        assert_eq!(expected.lines().count(), 150);
        for level in ["-O0", "-O1", "-O2"] {
            run(Command::new("clang-22").arg(&file).args([level, "-c", "-emit-llvm", "-ok.bc"]));
            let launch = "run k.bc --kernel=k --device=cpu --grid=75 --print=0 -- u32[150] u32:5";
            let found = run(Command::new(env!("CARGO_BIN_EXE_warpway")).args(launch.split(' ')));
            assert_eq!(found, expected, "{} {level}", file.display());
        }
    }
}
