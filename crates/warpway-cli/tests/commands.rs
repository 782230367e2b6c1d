//! `warpway compile`, `run` and `devices`, on text and bitcode.

mod project;

use std::fs;
use std::io::Read;
use std::os::fd::AsFd;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use project::{Folder, Run, SCALE, assert_has, file_names, targets};
use warpway_compiler::Stage;

const COMPILE: &str = "compile scale.ll --kernel scale --target ptx";
const RUN: &str = "--kernel scale --grid 3 --print 0 -- i32[3]";

#[test]
fn text_and_bitcode_run_whatever_their_names() {
    let folder = Folder::of_kernels();
    folder.write("bitcode.ll", folder.bitcode());
    folder.write("text.bc", format!("\u{feff}{}", SCALE.replace('\n', "\r\n")));
    for input in ["scale.ll", "scale.bc", "bitcode.ll", "text.bc", "-"] {
        let mut command = folder.warpway(&format!("run {input} {RUN} in.npy i32:-5"));
        command.stdin(fs::File::open(folder.path("scale.bc")).unwrap());
        assert_eq!(command.prints(), "-5\n-10\n-15\n", "{input}");
    }
    let grouped = format!("run scale.ll --group 1 --device cpu --print 1 {RUN} in.npy i32:2");
    assert_eq!(folder.warpway(&grouped).prints(), "1\n2\n3\n2\n4\n6\n");
}

#[test]
fn shared_memory_is_sized_at_launch_or_checked_at_build() {
    let folder = Folder::of_kernels();
    let swap = include_str!("fixtures/swap.ll");
    folder.write("swap.ll", swap);
    let run = |bytes| {
        format!("run swap.ll --kernel swap --grid 4 --group 2 --shared {bytes} --print 0 -- u64[4]")
    };
    assert_eq!(folder.warpway(&run(16)).prints(), "1\n0\n3\n2\n");
    assert_has(&folder.warpway(&run(1 << 20)).exits(2).err, "shared");

    let fixed = swap
        .replace("declare ptr @warpway_shared_dynamic()", "declare ptr @warpway_shared(i64, i64)");
    folder.write(
        "swap.ll",
        fixed.replace("warpway_shared_dynamic()", "warpway_shared(i64 1048576, i64 8)"),
    );
    assert_has(
        &folder.warpway(&run(0)).exits(1).err,
        "error[shared-memory]: the kernel uses 1048576 bytes",
    );
}

#[test]
fn several_inputs_are_linked() {
    let folder = Folder::of_kernels();
    folder.write("a.ll", "declare i64 @f()\ndefine void @k(ptr %p) {\n%x = call i64 @f()\nstore i64 %x, ptr %p\nret void\n}");
    folder.write("b.ll", "define i64 @f() { ret i64 42 }");
    let run =
        |inputs| folder.warpway(&format!("run {inputs} --kernel k --grid 1 --print 0 -- u64[1]"));
    assert_eq!(run("a.ll b.ll").prints(), "42\n");
    assert_has(&run("a.ll").exits(1).err, "error[undefined]: the kernel calls `f`");
    assert_has(&run("a.ll b.ll b.ll").exits(1).err, "b.ll");
}

#[test]
fn every_stage_is_the_same_from_emit_the_dump_and_the_explorer() {
    let folder = Folder::of_kernels();
    for target in targets() {
        let kernel = format!("scale.ll --kernel scale --target {target}");
        folder.warpway(&format!("compile {kernel} -o file")).env("WARPWAY_DUMP", &target).prints();
        let dump = folder.path(&target);
        let mut names = file_names(&dump);
        // `--emit` gives the first of several variants.
        names.retain(|name| !name.contains("avx"));
        let read = |name: &String| fs::read(dump.join(name)).unwrap();
        assert!(names.iter().any(|name| read(name) == folder.read("file")), "{names:?}");
        for stage in Stage::ALL {
            let dumped =
                read(names.iter().find(|name| name.contains(&format!("-{stage}."))).unwrap());
            for command in [
                format!("compile {kernel} --emit {stage} -o -"),
                format!("explore {kernel} --stage {stage}"),
            ] {
                assert!(folder.warpway(&command).raw(0).stdout == dumped, "{command}");
            }
        }
    }
    assert_has(&folder.warpway(&format!("{COMPILE} -o -")).prints(), ".entry scale(");
}

#[test]
fn devices_lists_the_cpu() {
    let listed = Folder::new().warpway("devices").prints();
    assert!(listed.lines().any(|it| it.split_whitespace().take(2).eq(["cpu", "cpu"])), "{listed}");
}

#[test]
fn each_mistake_has_its_exit_status_and_its_message() {
    let folder = Folder::of_kernels();
    folder.write("empty.ll", "");
    folder.write("typo.ll", SCALE.replace("mul i32", "mull i32"));
    folder.write("invalid.ll", SCALE.replace("mul i32 %x", "mul i32 %y"));
    folder.write("cut.npy", &folder.read("in.npy")[..70]);
    let compile = |input: &str| format!("compile {input} --kernel scale --target ptx -o out");
    for (status, command, message) in [
        (1, compile("missing.ll"), "missing.ll"),
        (1, compile("."), "cannot read .: Is a directory"),
        (1, compile("empty.ll"), "empty.ll: it is empty"),
        (1, compile("host.ll"), "they have `host`"),
        (1, compile("typo.ll"), "typo.ll:15:8"),
        (1, compile("invalid.ll"), "invalid.ll"),
        (1, compile("in.npy"), "neither LLVM text nor bitcode"),
        (1, format!("{COMPILE} -o missing/out"), "cannot write missing/out"),
        (1, format!("run scale.ll {RUN} cut.npy i32:1"), "cut.npy"),
        (1, "explore missing.ll".into(), "missing.ll"),
        (2, String::new(), "Usage"),
        (2, "complie".into(), "compile"),
        (2, "./scale.ll --kernel scale".into(), "unrecognized subcommand"),
        (2, COMPILE.into(), "--output"),
        (2, format!("{COMPILE}:sm_1 -o out"), "sm_75"),
        (2, format!("{COMPILE} --emit nothing -o out"), "optimized"),
        (2, format!("{COMPILE} -o ./scale.ll"), "is an input"),
        (2, format!("run scale.ll {RUN} in.npy"), "3"),
        (2, format!("run scale.ll {RUN} in.npy f32:1"), "argument 2"),
        (2, format!("run scale.ll {RUN} in.npy i32:one"), "i32:one"),
        (2, format!("run scale.ll --print 2 {RUN} in.npy i32:1"), "not a buffer"),
        (2, format!("run scale.ll --group 2 {RUN} in.npy i32:1"), "group"),
        (2, format!("run scale.ll --device abacus {RUN} in.npy i32:1"), "abacus"),
        (2, "explore scale.ll".into(), "--kernel"),
        (3, format!("run scale.ll {RUN} negative.npy i32:1"), "work item 1 "),
    ] {
        let answer = folder.warpway(&command).exits(status);
        assert_has(&answer.err, message);
        assert!(answer.out.is_empty() && !folder.path("out").exists(), "{command}");
    }
    assert_eq!(folder.read("scale.ll"), SCALE.as_bytes());
    let answer = folder.warpway(&compile("scale.ll")).env("WARPWAY_LLVM", "/nowhere.so").exits(1);
    assert_has(&answer.err, "/nowhere.so");
    let answer = folder.warpway(&compile("scale.ll")).env("WARPWAY_COMPILE_MIB", "8G").exits(2);
    assert_has(&answer.err, "WARPWAY_COMPILE_MIB is `8G`");
}

#[test]
fn a_kernel_that_crashes_the_cpu_device_has_faulted() {
    let folder = Folder::of_kernels();
    folder.write(
        "wild.ll",
        "define void @k(i64 %a) {\n%p = inttoptr i64 %a to ptr\nstore i8 0, ptr %p\nret void\n}",
    );
    assert_has(
        &folder.warpway("run wild.ll --kernel k --grid 1 -- u64:8").exits(3).err,
        "invalid address",
    );
}

#[test]
fn a_crash_of_the_compiler_is_reported_as_ours() {
    let folder = Folder::of_kernels();
    // The worker accepts its input, and then waits for a reader of this file.
    folder.command("mkfifo", "scale.1-linked.ll").prints();
    let mut command = folder.warpway(&format!("{COMPILE} -o out"));
    let child = command.env("WARPWAY_DUMP", ".").stderr(Stdio::piped()).spawn().unwrap();
    let start = Instant::now();
    while !folder.path("scale.0-input.ll").exists() {
        assert!(start.elapsed() < Duration::from_secs(120));
        std::thread::sleep(Duration::from_millis(10));
    }
    let worker =
        fs::read_to_string(Path::new(&format!("/proc/{0}/task/{0}/children", child.id()))).unwrap();
    folder.command("sh", "-c").arg(format!("kill -KILL {worker}")).prints();
    let answer = child.wait_with_output().unwrap();
    assert_eq!(answer.status.code(), Some(70));
    assert_has(&String::from_utf8_lossy(&answer.stderr), "a fault of Warpway's");
}

#[test]
fn corrupt_bitcode_is_refused_or_compiled_but_never_crashes() {
    let folder = Folder::of_kernels();
    let (bitcode, mut refused) = (folder.bitcode(), 0);
    for round in 1..=60 {
        let mut bytes = bitcode.clone();
        let bit = round * 7919 % (8 * bytes.len());
        match round % 10 {
            0 => bytes.truncate(bit / 8),
            _ => bytes[bit / 8] ^= 0x11u8.rotate_left(bit as u32),
        }
        folder.write("corrupt.bc", bytes);
        let answer = folder
            .warpway("compile corrupt.bc --kernel scale --target ptx -o out")
            .output()
            .unwrap();
        let (status, errors) = (answer.status.code(), String::from_utf8_lossy(&answer.stderr));
        assert!(
            status == Some(0) || status == Some(1) && errors.starts_with("error"),
            "round {round}: {status:?} {errors}"
        );
        refused += usize::from(status == Some(1));
    }
    assert!(refused >= 10, "only {refused} were refused");
}

#[test]
fn refusals_come_as_text_in_colour_or_as_json() {
    let folder = Folder::of_kernels();
    let compile = |options| {
        folder.warpway(&format!("compile host.ll --kernel host --target ptx -o out {options}"))
    };
    let plain = compile("").exits(1).err;
    let titles: Vec<_> = plain.lines().filter(|line| line.starts_with("error")).collect();
    assert_eq!(
        titles,
        [
            "error[io]: the kernel opens a file",
            "error[clock]: the kernel reads the clock",
            "error[thread-local]: the kernel uses the thread-local `counter`, which belongs to a host thread"
        ]
    );
    assert!(
        plain.trim_end().ends_with("warpway explore host.ll --kernel host --target ptx:sm_70"),
        "{plain}"
    );
    assert_has(&compile("").env("CLICOLOR_FORCE", "1").exits(1).err, "\x1b[");
    assert_eq!(compile("").envs([("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]).exits(1).err, plain);

    let json = compile("--message-format json").exits(1).out;
    let parse = |line| serde_json::from_str::<serde_json::Value>(line).unwrap();
    let rendered = json.lines().map(|line| parse(line)["rendered"].as_str().unwrap().to_owned());
    assert_eq!(rendered.collect::<String>(), plain);
}

#[test]
fn a_kernel_can_call_a_kernel_as_clang_14_writes_it() {
    let folder = Folder::new();
    folder.write(
        "calls.ll",
        "target triple = \"spir64-unknown-unknown\"
        define spir_kernel void @inner(ptr addrspace(1) %out, i32 %x) {
          store i32 %x, ptr addrspace(1) %out
          ret void
        }
        define spir_kernel void @outer(ptr addrspace(1) %out) {
          call spir_kernel void @inner(ptr addrspace(1) %out, i32 7)
          ret void
        }",
    );
    let run = |rest| folder.warpway(&format!("run calls.ll --grid 1 --print 0 --kernel {rest}"));
    assert_eq!(run("outer -- u32[1]").prints(), "7\n");
    assert_eq!(run("inner -- u32[1] u32:9").prints(), "9\n");
}

#[test]
fn only_features_past_the_baseline_are_blamed_for_assembly() {
    let folder = Folder::new();
    let zig = "+64bit,+cmov,+cx8,+fxsr,+idivq-to-divl,+macrofusion,+mmx,+nopl,+slow-3ops-lea,\
               +slow-incdec,+sse,+sse2,+vzeroupper,+x87,-avx";
    let refusal = |features: &str| {
        let body = "call void asm sideeffect \"syscall\", \"\"()  ret void";
        folder.write(
            "k.ll",
            format!("define void @k() \"target-features\"=\"{features}\" {{ {body} }}"),
        );
        folder.warpway("compile k.ll --kernel k --target ptx -o out").exits(1).err
    };
    assert_has(&refusal(zig), "write it in plain code");
    assert_has(&refusal(&format!("{zig},+bmi2")), "choose code for +bmi2;");
}

#[test]
fn a_long_compilation_shows_progress_on_a_terminal_and_then_clears_it() {
    let folder = Folder::of_kernels();
    // The worker waits for a reader of this file.
    folder.command("mkfifo", "scale.1-linked.ll").prints();
    let (mut terminal, other_end) = pty_process::blocking::open().unwrap();
    let mut command = folder.warpway(&format!("{COMPILE} -o out"));
    command
        .env("WARPWAY_COMPILE_SECONDS", "60")
        .env("WARPWAY_DUMP", ".")
        .env("TERM", "xterm")
        .env_remove("CI");
    let mut child =
        command.stderr(other_end.as_fd().try_clone_to_owned().unwrap()).spawn().unwrap();
    drop((command, other_end));
    let (mut screen, mut bytes, mut was_shown) = (vt100::Parser::default(), [0; 256], false);
    while let Ok(count @ 1..) = terminal.read(&mut bytes) {
        screen.process(&bytes[..count]);
        if !was_shown && screen.screen().contents().contains("compiling `scale` for ptx:sm_70") {
            was_shown = !folder.read("scale.1-linked.ll").is_empty();
        }
    }
    assert!(child.wait().unwrap().success() && was_shown);
    assert_eq!(screen.screen().contents().trim(), "");
}

#[test]
fn a_shell_completes_commands_and_options() {
    let folder = Folder::new();
    folder.write("script", folder.warpway("completions bash").prints());
    let complete = |words: &str, before: &str, last: &str| {
        let script = format!(
            ". ./script; COMP_WORDS=(warpway {words} {last}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _warpway warpway {last} {before}; echo ${{COMPREPLY[@]}}"
        );
        folder.command("bash", "-c").arg(script).prints()
    };
    assert_eq!(complete("", "warpway", "doc"), "doctor\n");
    assert_eq!(complete("compile --emit", "--emit", "opt"), "optimized\n");
}

#[test]
fn the_header_declares_what_a_kernel_in_c_calls() {
    let folder = Folder::new();
    folder.write("warpway.h", folder.warpway("header c").prints());
    folder.write("k.c", "#include \"warpway.h\"\nsize_t f(void) { return warpway_global_id(0); }");
    folder.command("cc", "-Werror -Wall -fsyntax-only k.c").prints();
    assert_has(&folder.warpway("header julia").prints(), "module Warpway");
}
