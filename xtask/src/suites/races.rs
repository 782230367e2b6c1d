//! Races and divergence, as Oclgrind sees them in the kernels of `tests/barrier_faults.rs`.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::{Tests, on_all_cores, output};
use crate::Result;
use crate::checkers::debian;
use crate::project::{files, target};

/// As in the test, whose kernels have these numbers built in.
const GROUP: u64 = 37;
const ITEMS: u64 = 3 * GROUP;
/// For each kernel, beside the one launch in which no item is to fail.
const LAUNCHES: u64 = 6;
/// The bytes of a fault record.
const RECORD: usize = 17472;

/// Each item reads its neighbour's word, with nothing between that and the neighbour's store.
const RACING: &str = "
declare i64 @warpway_local_id(i32)
declare ptr @warpway_shared(i64, i64)
declare void @warpway_barrier()
define void @control(ptr %out) {
  %i = call i64 @warpway_local_id(i32 0)
  %words = call ptr @warpway_shared(i64 512, i64 8)
  %own = getelementptr i64, ptr %words, i64 %i
  store i64 %i, ptr %own
  ; barrier
  %j = xor i64 %i, 1
  %other = getelementptr i64, ptr %words, i64 %j
  %seen = load i64, ptr %other
  %at = getelementptr i64, ptr %out, i64 %i
  store i64 %seen, ptr %at
  ret void
}";

/// Whole groups skip the barrier, until the builtin is swapped behind the compiler's back. The
/// atomics give the barrier something to order, without which it would be dropped.
const BRANCHING: &str = "
declare i64 @warpway_group_id(i32)
declare void @warpway_barrier()
define void @control(ptr %out) {
  %group = call i64 @warpway_group_id(i32 0)
  %is.first = icmp eq i64 %group, 0
  br i1 %is.first, label %wait, label %end
wait:
  atomicrmw add ptr %out, i32 1 monotonic
  call void @warpway_barrier()
  atomicrmw add ptr %out, i32 1 monotonic
  br label %end
end:
  ret void
}";

pub(super) fn run(tests: &Tests) -> Result {
    if tests.checker(debian("oclgrind", "oclgrind-kernel"), "races").is_none() {
        return Ok(());
    }
    let folder = target().join("races");
    fs::create_dir_all(&folder)?;
    check_controls(&folder)?;

    let mut programs = files(&tests.kernels()?.dump, ".2-portable.ll")?;
    programs.retain(|it| {
        it.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"barrier_faults-"))
    });
    let jobs: Vec<_> = (0..).zip(&programs).collect();
    on_all_cores(&jobs, |&(seed, program)| check_program(program, seed, &folder))?;
    // Each of the two ways of leaving together has shared memory of its own name.
    for memory in ["warpway.shared.flags", "warpway.shared.rounds"] {
        let has = |seed| {
            fs::read_to_string(folder.join(format!("{seed}.ll")))
                .is_ok_and(|it| it.contains(memory))
        };
        if !(0..programs.len()).any(has) {
            return Err(format!("no kernel has `{memory}`").into());
        }
    }
    eprintln!("Oclgrind ran {} kernels, {} times each", programs.len(), LAUNCHES + 1);
    Ok(())
}

/// Oclgrind must report a race and a divergent barrier, and nothing once they are mended.
fn check_controls(folder: &Path) -> Result {
    let (source, module) = (folder.join("control.input.ll"), folder.join("control.ll"));
    let mended = RACING.replace("; barrier", "call void @warpway_barrier()");
    let swap = ("get_group_id", "get_local_id");
    let controls = [
        (RACING, None, Some("data race")),
        (&mended, None, None),
        (BRANCHING, Some(swap), Some("divergence detected (barrier)")),
        (BRANCHING, None, None),
    ];
    for (text, swap, expected) in controls {
        fs::write(&source, text)?;
        compile(&source, "control", &module, |text| {
            swap.map_or(text.into(), |(a, b)| text.replace(a, b))
        })?;
        let (_, report) = simulate(&module, [16, 16], "<size=128 ulong fill=0>")?;
        if !expected.map_or(report.is_empty(), |it| report.contains(it)) {
            return Err(format!(
                "Oclgrind should report {expected:?} for{text}\nbut says:\n{report}"
            )
            .into());
        }
    }
    Ok(())
}

fn check_program(program: &Path, seed: u64, folder: &Path) -> Result {
    let (name, module) = (name_after("define void @", program)?, folder.join(format!("{seed}.ll")));
    compile(program, &name, &module, str::to_owned)?;
    let (mut random, mut faults) = (crate::random::Random(seed), 0);
    for launch in 0..=LAUNCHES {
        let input: Vec<_> = (0..16).map(|_| (random.next() as u32 | 1 << 31).to_string()).collect();
        // Checks count from 1. Early ones are likelier, because an item may make only a few.
        let (item, check) =
            (random.next() % ITEMS, launch.min(1) + random.next() % (launch * launch).max(1));
        let counts = 2 * ITEMS + 1;
        let arguments = format!(
            "<size=16 ulong> {item} {check}
            <size=64 uint ro> {}\n<size=8 ulong> 16
            <size={} uint fill=0 dump>\n<size=8 ulong> {counts}
            <size={RECORD} ulong fill=0 dump>\n<size=8 ulong> 0",
            input.join(" "),
            4 * counts
        );
        let (memory, report) = simulate(&module, [ITEMS, GROUP], &arguments)?;
        let fail = |why: &str| {
            Err(format!("{name}, with check {check} of item {item} failing: {why}").into())
        };
        if !report.is_empty() {
            return fail(&report);
        }
        let word = |argument: u32, index: u64| {
            let start = format!("argument.{argument}[{index}] = ");
            let found = memory
                .lines()
                .find_map(|line| line.trim().strip_prefix(&start)?.parse::<u64>().ok());
            found.ok_or(format!("Oclgrind did not print `{start}`"))
        };
        let has_faulted = word(5, 0)? != 0;
        if word(3, 2 * ITEMS)? != 0 {
            return fail("an item passed a barrier early");
        } else if has_faulted && (check == 0 || word(5, 2)? != item) {
            return fail("another fault was recorded");
        }
        faults += u32::from(has_faulted);
    }
    if faults == 0 { Err(format!("{name} never faulted").into()) } else { Ok(()) }
}

/// The name of the first function of `module` whose definition starts so.
fn name_after(start: &str, module: &Path) -> Result<String> {
    let text = fs::read_to_string(module)?;
    let name = text.lines().find_map(|line| line.strip_prefix(start)?.split('(').next());
    Ok(name.ok_or(format!("{} has no kernel", module.display()))?.into())
}

/// Writes the kernel's last stage to `module`, changed by `edit`, and beside it as LLVM 14's bitcode.
fn compile(source: &Path, kernel: &str, module: &Path, edit: impl Fn(&str) -> String) -> Result {
    let warpway = |command| {
        let mut warpway = Command::new(target().join("debug/warpway"));
        warpway.arg(command);
        warpway
    };
    let options = ["--kernel", kernel, "--target=spirv:oclgrind", "--emit=legal", "-o-"];
    fs::write(module, edit(&output(warpway("compile").arg(source).args(options))?))?;
    output(
        warpway("translate").arg(module).args(["--llvm=14", "-o"]).arg(module.with_extension("bc")),
    )
    .map(drop)
}

/// The memory that Oclgrind prints, and its reports, after which it still exits with 0.
fn simulate(module: &Path, [items, group]: [u64; 2], arguments: &str) -> Result<(String, String)> {
    let (script, bitcode) = (module.with_extension("sim"), module.with_extension("bc"));
    let kernel = name_after("define spir_kernel void @", module)?;
    let file = bitcode.file_name().unwrap_or_default().display();
    fs::write(&script, format!("{file}\n{kernel}\n{items} 1 1\n{group} 1 1\n{arguments}\n"))?;
    let mut oclgrind = Command::new("oclgrind-kernel");
    oclgrind.args(["--data-races", "--uniform-writes", "--max-errors", "3"]).arg(&script);
    let answer = oclgrind.current_dir(module.parent().unwrap_or(module)).output()?;
    let [memory, report] =
        [answer.stdout, answer.stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
    match answer.status {
        status if status.success() => Ok((memory, report)),
        status => Err(format!("{oclgrind:?} failed ({status}):\n{report}").into()),
    }
}
