//! The explorer, by keys and screens on a pseudo-terminal.

mod project;

use std::io::{Read, Write};
use std::process::Child;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use project::{CARGO_WARPWAY, Project, Run, UNSET, WARPWAY, assert_has, target, targets};
use pty_process::Size;
use pty_process::blocking::{Command, Pty};

/// Long enough to wait for other tests' builds.
const PATIENCE: Duration = Duration::from_secs(600);
const BACKSPACE: &str = "\x7f";

static EXPLORED: LazyLock<Project> = LazyLock::new(|| Project::copy("explored", "explored"));

fn cells(count: u16) -> std::num::NonZero<u16> {
    count.try_into().unwrap()
}

struct Terminal {
    pty: Arc<Pty>,
    screen: Arc<Mutex<vt100::Parser>>,
    child: Child,
    patience: Duration,
}

impl Terminal {
    fn open(project: &Project, program: &str, arguments: &str) -> Terminal {
        let (pty, other_end) = pty_process::blocking::open().unwrap();
        pty.resize(Size::new(24, 80)).unwrap();
        let command = UNSET.into_iter().fold(Command::new(program), Command::env_remove);
        let child = (command.args(arguments.split(' ')).current_dir(&project.folder))
            .envs([("WARPWAY_TARGETS", "ptx,cpu"), ("EDITOR", "sh edit.sh"), ("TERM", "xterm")])
            .env("CARGO_TARGET_DIR", target())
            .spawn(other_end)
            .unwrap();
        let (pty, screen) =
            (Arc::new(pty), Arc::new(Mutex::new(vt100::Parser::new(cells(24), cells(80), 0))));
        let (reader, parser) = (pty.clone(), screen.clone());
        std::thread::spawn(move || {
            let mut bytes = [0; 1 << 16];
            while let Ok(count @ 1..) = (&*reader).read(&mut bytes) {
                parser.lock().unwrap().process(&bytes[..count]);
            }
        });
        Terminal { pty, screen, child, patience: PATIENCE }
    }

    /// Waits until each of `wanted` is on the screen. The parts of one, between ` … `, share a row.
    #[track_caller]
    fn shows(&mut self, wanted: &[&str]) -> String {
        let start = Instant::now();
        loop {
            let rows: Vec<_> = self.screen.lock().unwrap().screen().rows(0, u16::MAX).collect();
            let is_there =
                |it: &&str| rows.iter().any(|row| it.split(" … ").all(|part| row.contains(part)));
            if wanted.iter().all(is_there) {
                self.patience = Duration::from_secs(15);
                return rows.join("\n");
            }
            let is_alive =
                self.child.try_wait().unwrap().is_none() || start.elapsed().as_secs() < 2;
            assert!(
                is_alive && start.elapsed() < self.patience,
                "no {wanted:?} in:\n{}",
                rows.join("\n")
            );
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    #[track_caller]
    fn press(&mut self, keys: &str, wanted: &[&str]) -> String {
        (&*self.pty).write_all(keys.as_bytes()).unwrap();
        self.shows(wanted)
    }

    fn resize(&mut self, rows: u16, columns: u16) {
        let mut parser = self.screen.lock().unwrap();
        parser.screen_mut().set_size(cells(rows), cells(columns));
        // Whatever is seen next has been drawn for the new size.
        parser.process(b"\x1b[2J");
        self.pty.resize(Size::new(rows, columns)).unwrap();
    }

    fn quit(mut self) {
        self.press("q", &[]);
        let start = Instant::now();
        while self.screen.lock().unwrap().screen().alternate_screen()
            || self.child.try_wait().unwrap().is_none()
        {
            assert!(start.elapsed() < self.patience, "the terminal was not restored");
            std::thread::sleep(Duration::from_millis(20));
        }
        assert!(self.child.wait().unwrap().success());
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn norm() -> Terminal {
    let mut terminal = Terminal::open(&EXPLORED, CARGO_WARPWAY, "warpway explore --kernel norm");
    terminal.shows(&[" explored::norm", "[optimized]", "ptx:sm_70: LLVM IR"]);
    terminal
}

#[test]
fn a_kernel_and_a_target_are_picked_from_lists() {
    let mut terminal = Terminal::open(&EXPLORED, CARGO_WARPWAY, "warpway explore");
    terminal.shows(&[
        "Kernels",
        "> explored_main_closure",
        "explored_norm  (in explored at src/main.rs:11)",
    ]);
    terminal.press("j\r", &[" explored::norm", "fmul"]);
    terminal
        .press("T", &["Targets", "> ptx:sm_70", "ptx:sm_70:shortcut", "cpu:baseline", "cpu:avx2"]);
    terminal.press("j\rN/sqrt\r", &["ptx:sm_70:shortcut: assembly", ">  13 … sqrt.rn"]);
    terminal.press("Tjj\rN/sqrt\r", &["cpu:baseline: assembly", ">  13 … sqrts"]);
    terminal.press("K\r", &[" explored::main::{{closure}}"]);
    terminal.press("?", &["Keys", "Backspace … return", "q … quit"]);
    terminal.press("q", &[]);
    terminal.quit();
}

#[test]
fn the_selected_line_is_tied_between_source_ir_and_assembly() {
    let mut terminal = norm();
    terminal.press("S/sum.sqrt\r", &["source", ">  13* … sum.sqrt()"]);
    terminal.press("L", &[">  13 … @llvm.sqrt", "main.rs:13  sum.sqrt()"]);
    terminal.press("N", &["[asm]", ">  13 … sqrt.rn.f32"]);
    terminal.press(
        "/mul.rn\r",
        &[">  12 … mul.rn.f32", "│  12 … add.rn.f32", "inlined: explored::square"],
    );
    terminal.press("L", &["[optimized]", ">  12 … fmul"]);
    terminal.press("S", &[">  12* … let sum"]);
    let screen = terminal.screen.lock().unwrap().screen().clone();
    let all = (0..24).flat_map(|row| (0..80).map(move |column| (row, column)));
    let colours: Vec<_> =
        all.map(|(row, column)| screen.cell(row, column).unwrap().fgcolor()).collect();
    assert!(colours.contains(&vt100::Color::Idx(12)), "keywords have no colour");
    terminal.press("/nowhere\r", &["`nowhere` is not in this view"]);
    terminal.quit();
}

#[test]
fn enter_descends_and_backspace_returns() {
    let mut terminal = norm();
    terminal.press("/fmul\r\r", &["explored::norm > explored::square", ">   2 … fmul"]);
    terminal.press("S", &[">   2* … x * x"]);
    terminal.press("C", &["Callers of explored::square", "explored::norm at main.rs:12, inlined"]);
    terminal.press(&format!("q{BACKSPACE}"), &[">  12* … let sum"]);
    terminal.press("k\r", &["explored::norm > explored::pick", ">   7* … xs[i + 1]"]);
    terminal.press("C", &["explored::norm at main.rs:11"]);
    terminal.press("\r", &["explored::pick > explored::norm", ">  11* … let next"]);
    terminal.quit();
}

#[test]
fn stages_are_stepped_through_and_compared() {
    let mut terminal = norm();
    terminal.press("/fmul\r[[[[", &["[input]", ">  12 "]);
    terminal.press("]]", &["[portable]", ">  12 … fmul"]);
    terminal.press(
        "]Dg/nvptx\r",
        &["[lowered]", "LLVM IR, diff", "+ target triple … nvptx64", "- target triple … x86_64"],
    );
    terminal.press("D/fmul\rd", &["fmul … !dbg"]);
    terminal.press(
        "F",
        &["stack: at most", "shared: 0 bytes", "registers: ", "src/main.rs:7:5  xs[i + 1]"],
    );
    terminal.press("q", &[]);
    terminal.quit();
}

#[test]
fn two_targets_are_side_by_side_at_any_size() {
    let mut terminal = norm();
    terminal.press(
        "NVjj\r/sqrt.rn\r",
        &["ptx:sm_70: assembly … cpu:baseline: assembly", "sqrt.rn", "sqrts"],
    );
    terminal.resize(40, 132);
    let rule = "─".repeat(132);
    let screen = terminal.shows(&[&rule, "sqrt.rn", "sqrts", "? help"]);
    assert_has(screen.lines().nth(39).unwrap(), "? help");
    terminal.resize(8, 30);
    terminal.shows(&["S L N view"]);
    terminal.press("?", &["Keys"]);
    terminal.resize(24, 80);
    terminal.shows(&["Keys", "? help"]);
    let screen =
        terminal.press("q\tV", &["cpu:baseline: assembly ──────────────────────", ">  13 … sqrts"]);
    assert!(!screen.contains("ptx"), "{screen}");
    terminal.quit();
}

#[test]
fn a_refusal_is_opened_marked_then_edited_and_reloaded() {
    let project = Project::copy("explored", "mended");
    project.replace("src/main.rs", "x * x", "x * STEP.get()");
    project.append(
        "src/main.rs",
        "thread_local!(static STEP: std::cell::Cell<f32> = const { std::cell::Cell::new(1.0) });",
    );
    project.write("edit.sh", "echo \"$1\" > edited; sed -i 's/STEP.get()/3.0/' \"$2\"");
    let marked = [
        "[refused]",
        "!  12 … @llvm.threadlocal",
        "error[thread-local]",
        "main.rs:2  x * STEP.get()",
    ];
    let mut terminal = Terminal::open(&project, WARPWAY, "explore --kernel norm");
    terminal.shows(&["[refused]"]);
    terminal.shows(&marked);
    for (index, target) in targets().iter().enumerate() {
        let mut other =
            Terminal::open(&project, WARPWAY, &format!("explore --kernel norm --target {target}"));
        other.shows(&["[refused]"]);
        other.shows(&[&marked[..], &[&format!("{target}: LLVM IR")]].concat());
        if index == 0 {
            other.press("N", &["there is no assembly"]);
            other.press("[", &["[linked]", "this kernel is refused"]);
            other.press("!", &marked);
        }
        other.quit();
    }
    terminal.press("\rS", &["mended::square", "!   2* … STEP.get()"]);
    terminal.patience = PATIENCE;
    terminal.press("ER", &["reloaded", "[optimized]"]);
    assert_eq!(project.read("edited"), "+2\n");
    terminal.press("/fmul\r", &["fmul … 3.0"]);
    terminal.quit();
}

#[test]
fn the_last_view_is_what_the_build_embedded() {
    let explore = |options| {
        let mut command = EXPLORED.cargo(&format!("explore --kernel norm {options}"));
        command.env("WARPWAY_TARGETS", "ptx,cpu").prints()
    };
    let assembly = explore("");
    assert_has(&assembly, ".entry explored_norm(");
    assert_eq!(explore("--view asm"), assembly);
    let program = std::fs::read(target().join("debug/explored")).unwrap();
    // In an image, code follows its length.
    let stored = [&(assembly.len() as u64).to_le_bytes(), assembly.as_bytes()].concat();
    assert!(program.windows(stored.len()).any(|window| window == stored));

    assert_has(&explore("--view source"), "fn norm(");
    let facts = explore("--view facts");
    assert_has(&facts, "src/main.rs:7:5  xs[i + 1]");
    if let Some(ptxas) = std::env::var_os("WARPWAY_TEST_PTXAS") {
        let folder = std::path::Path::new(&ptxas).parent().unwrap().display();
        let mut command = EXPLORED.cargo("explore --kernel norm --view facts");
        command.env("PATH", format!("{}:{folder}", std::env::var("PATH").unwrap()));
        assert_has(&command.env("WARPWAY_TARGETS", "ptx,cpu").prints(), ", says ptxas");
    }
}

#[test]
fn a_shortcut_opens_by_its_name_and_the_facts_say_what_became_vector_code() {
    let folder = tempfile::tempdir().unwrap();
    let source = "unsigned long warpway_global_id(unsigned);
        void checked(float *out, unsigned long n) { unsigned long i = warpway_global_id(0); if (i >= n) __builtin_trap(); out[i] = 1; }
        unsigned fib(unsigned n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
        void recursive(unsigned *out) { *out = fib(*out); }";
    std::fs::write(folder.path().join("k.c"), source).unwrap();
    let run = |program: &str, words: &str| {
        let mut command = std::process::Command::new(program);
        command.args(words.split(' ')).current_dir(&folder);
        command
    };
    run("clang-22", "-O1 -c -emit-llvm k.c").exits(0);
    let facts = |kernel, target| {
        run(WARPWAY, &format!("explore k.bc --view facts --kernel {kernel} --target {target}"))
    };
    assert_has(&facts("checked", "ptx").prints(), "fault checks: 1");
    let shortcut = facts("checked", "ptx:shortcut").prints();
    assert!(
        shortcut.starts_with("target: ptx:sm_70:shortcut\n")
            && shortcut.contains("fault checks: 0"),
        "{shortcut}"
    );
    assert_has(&facts("checked", "cpu:shortcut").exits(2).err, "no shortcut for `cpu`");

    assert_has(&facts("checked", "cpu:avx2").prints(), "vectors: 16 items side by side\n");
    assert_has(
        &facts("checked", "cpu:baseline").prints(),
        "vectors: one item at a time, because on x86-64 only",
    );
    assert_has(
        &facts("recursive", "cpu:avx2").prints(),
        "vectors: one item at a time, because it recurses\n",
    );
}
