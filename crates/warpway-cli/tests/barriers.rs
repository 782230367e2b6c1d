//! Cooperative kernels in C, whose compiler copies barriers freely.

use std::process::Command;

const SOURCE: &str = r#"
#include <assert.h>
#include <stddef.h>
size_t warpway_local_id(unsigned), warpway_global_id(unsigned);
void warpway_barrier(void), *warpway_shared(size_t, size_t);

void reverse(unsigned *restrict out, unsigned n, unsigned bad) {
    unsigned *tile = warpway_shared(64 * sizeof(unsigned), 4), i = warpway_local_id(0);
    assert(warpway_global_id(0) != bad);
    if (i < n) tile[i] = 10 * warpway_global_id(0);
    warpway_barrier();
    if (i < n) out[warpway_global_id(0)] = tile[n - 1 - i];
}

void leave_early(unsigned *out, unsigned n, unsigned unused) {
    if (warpway_local_id(0) >= n) return;
    warpway_barrier();
    out[0] = unused;
}
"#;

#[test]
fn barriers_in_c_hold_at_every_optimisation_level() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.c"), SOURCE).unwrap();
    for flags in [&["-O0", "-g"][..], &["-O2", "-g"], &["-O2"]] {
        let compiled = Command::new("clang-22")
            .args(flags)
            .args(["-c", "-emit-llvm", "k.c"])
            .current_dir(&folder)
            .status();
        assert!(compiled.expect("clang-22 is installed; `cargo xtask test` does that").success());
        let run = |kernel: &str, bad: &str| {
            let mut warpway = Command::new(env!("CARGO_BIN_EXE_warpway"));
            warpway.args([
                "run",
                "k.bc",
                "--device=cpu",
                "--grid=8",
                "--group=4",
                "--print=0",
                "--kernel",
                kernel,
            ]);
            let answer =
                warpway.args(["--", "u32[8]", "u32:3", bad]).current_dir(&folder).output().unwrap();
            (
                answer.status.code(),
                String::from_utf8([answer.stdout, answer.stderr].concat())
                    .unwrap()
                    .replace('\n', " "),
            )
        };
        assert_eq!(
            run("reverse", "u32:99"),
            (Some(0), "20 10 0 0 60 50 40 0 ".into()),
            "{flags:?}"
        );
        let (status, text) = run("reverse", "u32:5");
        assert!(
            status == Some(3) && text.contains("item 5 of group 1") && text.contains("k.c:9"),
            "{flags:?}: {text}"
        );
        let (status, text) = run("leave_early", "u32:0");
        assert!(status == Some(3) && text.contains("only part of the group"), "{flags:?}: {text}");
        assert_eq!(text.contains("k.c:17"), flags.contains(&"-g"), "{text}");
    }
}
