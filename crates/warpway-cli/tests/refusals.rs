//! What the user is told when a kernel cannot run on a device, or faults there.

mod project;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use project::{Project, Run, WARPWAY, assert_has, errors, repository, targets};
use serde_json::Value;

/// The project, and the errors of its build.
static REFUSED: LazyLock<(Project, Vec<Value>)> = LazyLock::new(|| {
    let project = Project::copy("refused", "refused");
    let errors = errors(&project.cargo("build --message-format=json").exits(101).out);
    (project, errors)
});

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn errors_in(file: &str) -> Vec<&'static Value> {
    let is_there = |error: &&Value| text(&error["spans"][0]["file_name"]).ends_with(file);
    REFUSED.1.iter().filter(is_there).collect()
}

fn rendered(errors: &[&Value]) -> String {
    errors.iter().map(|error| text(&error["rendered"])).collect()
}

fn of_rand() -> &'static Value {
    REFUSED.1.iter().find(|error| text(&error["message"]).contains("rand::")).unwrap()
}

#[test]
fn each_refused_case_of_the_corpus_gets_one_diagnostic_at_its_own_line() {
    for (case, code, message, source) in [
        ("extern_c", "undefined", "calls `getpid`", "getpid() as u64"),
        ("file_io", "io", "opens a file", "std::fs::read"),
        ("inline_asm", "host-assembly", "inline assembly: `bswap", "asm!(\"bswap"),
        ("thread_local", "thread-local", "reject_thread_local::COUNT`", "COUNT.replace"),
        ("time", "clock", "reads the clock", "Instant::now"),
    ] {
        let errors = errors_in(&format!("reject_{case}.rs"));
        let [error] = errors[..] else { panic!("{case}:\n{}", rendered(&errors)) };
        assert_eq!(error["code"]["code"], code);
        assert_has(text(&error["message"]), message);
        assert_has(text(&error["spans"][0]["text"][0]["text"]), source);
        assert_has(text(&error["rendered"]), source);
    }
}

#[test]
fn each_cause_gets_one_diagnostic_and_all_come_at_once() {
    let (source, errors) = (REFUSED.0.read("src/main.rs"), errors_in("src/main.rs"));
    for (number, line) in (1..).zip(source.lines()) {
        let mut here = errors.clone();
        here.retain(|error| error["spans"][0]["line_start"] == number);
        match (line.split_once(" // ").and_then(|(_, comment)| comment.split_once(": ")), &here[..])
        {
            (None, []) => {}
            (Some((code, message)), [error]) if error["code"]["code"] == code => {
                assert_has(text(&error["message"]), message);
            }
            _ => panic!("{line}\n{}", rendered(&here)),
        }
    }
    assert_eq!(REFUSED.1.len(), errors.len() + 5, "{}", rendered(&Vec::from_iter(&REFUSED.1)));
}

#[test]
fn a_static_that_is_filled_from_cpuid_is_refused_only_if_the_host_can_set_it_too() {
    let project = Project::copy("caches", "caches");
    let refused = || {
        let mut cargo = project.cargo("build --message-format=json");
        let errors = errors(&cargo.env("WARPWAY_TARGETS", "cpu:baseline").exits(101).out);
        let owner = |error: &Value| {
            assert_eq!(error["code"]["code"], "host-static", "{}", text(&error["rendered"]));
            text(&error["message"]).rsplit("::").nth(1).unwrap().to_owned()
        };
        errors.iter().map(owner).collect::<BTreeSet<_>>()
    };
    let set = "set_directly set_by_pointer set_by_table set_in_unwinding set_from_outside \
               set_by_its_helper set_by_argument set_function";
    let expected: BTreeSet<_> = set.split(' ').map(String::from).collect();
    assert_eq!(refused(), expected);

    // The kernel's own code stays the same, so its result must not come from the cache.
    project.replace("src/main.rs", "set_by_argument(true);", "levels::never_set::force();");
    assert!(refused().contains("never_set"));
}

#[test]
fn a_diagnostic_has_the_chain_and_a_span_that_editors_can_use() {
    let (error, source) = (of_rand(), REFUSED.0.read("src/main.rs"));
    let [start, end] = ["byte_start", "byte_end"].map(|it| error["spans"][0][it].as_u64().unwrap());
    assert_eq!(&source[start as usize..end as usize], "rand::random");
    assert_eq!(error["spans"][0]["file_name"], "src/main.rs");
    let chain = text(&error["children"][0]["message"]).lines().skip(1);
    let chain: Vec<_> = chain.map(|frame| frame.trim().split(" at ").next().unwrap()).collect();
    assert_eq!(chain[..3], ["refused::dice", "rand::random", "rand::rngs::thread::rng"]);
}

#[test]
fn cargo_shows_refusals_in_the_form_that_it_is_asked_for() {
    let project = Project::program("formats", "", "one(|| std::process::id().into());");
    let shown = |options| project.cargo(options).exits(101).err;
    let plain = shown("build");
    assert_has(&plain, "error[system]: the kernel ");
    assert_has(&plain, "3 | one(|| std::process::id().into());\n  |        ^^^^^^^^^^^^^^^^\n");
    assert_has(&plain, "due to 1 previous error");
    assert!(!plain.contains('\x1b'));
    assert_has(&shown("build --color=always"), "\x1b[1m\x1b[91merror[system]");
    assert_has(&shown("build --message-format=short"), "src/main.rs:3:8: error[system]: ");
}

#[test]
fn the_command_at_the_end_of_a_refusal_shows_the_access_on_every_target() {
    let last = text(&of_rand()["rendered"]).trim_end().lines().last().unwrap();
    let command = last.split_once("run: ").unwrap().1;
    for option in targets().iter().map(|it| format!("--target {it}")).chain([String::new()]) {
        let line = format!("{command} --view llvm {option}");
        let answer = REFUSED.0.command("sh", "-c").arg(line).exits(1);
        let marked = answer.out.lines().find(|line| line.contains("!warpway.refused.0 ")).unwrap();
        assert_has(marked, "@llvm.threadlocal.address");
        assert_has(marked, "THREAD_RNG_KEY");
        assert_has(&answer.err, "error[thread-local]");
    }
    // The stages before are there, and the ones after are not.
    let stage =
        |name| REFUSED.0.command("sh", "-c").arg(format!("{command} --stage {name}")).exits(1);
    assert_has(&stage("linked").out, "THREAD_RNG_KEY");
    assert_eq!(stage("lowered").out, "");
}

#[test]
fn a_refused_package_is_explored_through_cargo() {
    let answer = REFUSED.0.cargo("explore --kernel dice --view source").exits(1);
    assert_has(&answer.out, "rand::random()");
    assert_has(
        &REFUSED.0.command(WARPWAY, "explore").exits(2).err,
        "refused_dice  (in refused at src/main.rs:33, refused)",
    );
}

#[test]
fn a_fault_prints_its_call_chain_on_request() {
    let project = Project::copy("explored", "faulting");
    let run = |backtrace| project.cargo("run -q").env("RUST_BACKTRACE", backtrace).exits(1).err;
    let fault = run("0");
    assert!(
        fault.ends_with("src/main.rs:7:5:\nindex out of bounds: the len is 2 but the index is 2\n")
    );
    let chain = "device call chain:\n   0: faulting::pick at src/main.rs:7:5\n   1: faulting::norm at src/main.rs:11:16\n";
    assert_eq!(run("1"), fault + chain);
}

#[test]
fn every_code_is_documented() {
    let page = std::fs::read_to_string(repository().join("docs/diagnostics.md")).unwrap();
    for code in warpway_compiler::Code::ALL {
        assert_has(&page, &format!("| `{code}` |"));
    }
}

#[test]
fn only_a_loop_is_told_to_keep_rayon() {
    for error in errors_in("src/main.rs") {
        let source = text(&error["spans"][0]["text"][0]["text"]);
        let is_loop = source.contains("all()") || source.contains("par_iter");
        assert_eq!(
            text(&error["rendered"]).contains("or keep rayon for this loop"),
            is_loop,
            "{source}"
        );
    }
}
