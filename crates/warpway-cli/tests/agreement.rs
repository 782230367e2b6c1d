//! A kernel and its host come from one compilation, however a second would have differed.

mod project;

use std::process::Command;

use project::{Project, Run, assert_has};

const MACROS: &str = r##"
use proc_macro::TokenStream;

fn number(value: impl ToString) -> TokenStream {
    value.to_string().trim().parse().unwrap()
}

#[proc_macro]
pub fn first_of_set(_: TokenStream) -> TokenStream {
    number((0..100_000).collect::<std::collections::HashSet<u64>>().iter().next().unwrap())
}

#[proc_macro]
pub fn clock(_: TokenStream) -> TokenStream {
    number(std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos())
}

#[proc_macro]
pub fn from_file(_: TokenStream) -> TokenStream {
    number(std::fs::read_to_string("number.txt").unwrap())
}

#[proc_macro]
pub fn from_variable(_: TokenStream) -> TokenStream {
    number(std::env::var("NUMBER").unwrap())
}

/// The fields `a` and `b`, in another order each time.
#[proc_macro]
pub fn pair(_: TokenStream) -> TokenStream {
    let is_swapped = std::fs::remove_file("swap").is_ok();
    if !is_swapped {
        std::fs::write("swap", "").unwrap();
    }
    let fields = if is_swapped { "b: u64, a: u64" } else { "a: u64, b: u64" };
    format!("#[derive(Clone, Copy)] #[repr(C)] struct Pair {{ {fields} }}").parse().unwrap()
}
"##;

/// A package whose library computes `expression`. Its program prints that from the host, and then
/// from the device.
fn computing(name: &str, expression: &str) -> Project {
    let body = format!("print!(\"{{}} {{}}\", {name}::number(), one(|| {name}::number()));");
    let project = Project::program(name, "", &body);
    project.write("src/lib.rs", &format!("pub fn number() -> u64 {{ {expression} }}"));
    project.append("Cargo.toml", "macros.path = \"macros\"\n");
    let package = "package = { name = \"macros\", edition = \"2024\" }";
    project.write("macros/Cargo.toml", &format!("{package}\nlib.proc-macro = true"));
    project.write("macros/src/lib.rs", MACROS);
    project
}

fn cargo(project: &Project, arguments: &str) -> Command {
    let mut cargo = project.cargo(arguments);
    cargo.env("WARPWAY_TARGETS", "cpu:baseline");
    cargo
}

/// The number that both the host and the device have printed.
#[track_caller]
fn agreed(printed: String) -> u64 {
    let (host, device) = printed.split_once(' ').unwrap();
    assert_eq!(host, device, "the host and the device disagree");
    host.parse().unwrap()
}

#[test]
fn a_macro_may_read_the_clock() {
    let now = || std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64;
    let (project, start) = (computing("timed", "macros::clock!()"), now());
    let time = agreed(cargo(&project, "run").prints());
    assert!((start..now()).contains(&time));
}

#[test]
fn what_a_macro_has_read_may_change_before_the_program_is_built() {
    let project = computing("changed", "macros::from_file!() + macros::from_variable!()");
    project.write("number.txt", "1");
    cargo(&project, "build --lib").env("NUMBER", "10").prints();
    project.write("number.txt", "2");
    assert_eq!(cargo(&project, "run").env("NUMBER", "20").prints(), "11 11");
}

#[test]
fn a_macro_may_lay_out_a_captured_struct_differently_each_time() {
    let project = computing("swapped", "0");
    project.replace(
        "src/main.rs",
        "swapped::number(), one(|| swapped::number())",
        "P.a, one(read)",
    );
    let items = "macros::pair!(); const P: Pair = Pair { a: 1, b: 2 };
        let pair = P;
        let read = move || { let whole = pair; whole.a };";
    project.replace("src/main.rs", "fn main() {", &format!("fn main() {{ {items}"));
    assert_eq!(cargo(&project, "run").prints(), "1 1");
}

#[test]
fn a_source_may_be_saved_during_the_build() {
    let project = computing("saved", "10");
    let edit = "case \"$*\" in *'--crate-name saved'*src/lib.rs*) sed -i s/10/20/ src/lib.rs; esac";
    let script = project.write_script("wrapper", &format!("\"$@\" || exit\n{edit}"));
    assert_eq!(cargo(&project, "run").env("RUSTC_WRAPPER", script).prints(), "10 10");
    assert_has(&project.read("src/lib.rs"), "20");
    assert_eq!(cargo(&project, "run").prints(), "20 20");
}

#[test]
fn a_kernel_has_the_overflow_checks_of_its_own_crate() {
    let items = "fn sum(bytes: [u8; 2]) -> u64 { bytes.iter().sum::<u8>().into() }";
    let body = "
        assert_eq!([unchecked::sum(&[200, 200]), one(|| unchecked::sum(&[200, 200]))], [144; 2]);
        assert!(std::panic::catch_unwind(|| sum([200, 200])).is_err());
        let device = warpway::Device::open().unwrap();
        let mut out = device.zeros::<u64>(1).unwrap();
        let both = |_, ()| unchecked::sum(&[200, 200]) + sum([200, 200]);
        let launched = device.tabulate(&mut out, (), both).and_then(|()| device.synchronize());
        print!(\"{}\", launched.unwrap_err());";
    let project = Project::program("summed", items, body);
    project.append(
        "Cargo.toml",
        "unchecked.path = \"unchecked\"
        [profile.dev.package.unchecked]\nopt-level = 3\noverflow-checks = false",
    );
    project.write("unchecked/Cargo.toml", "package = { name = \"unchecked\", edition = \"2024\" }");
    project.write(
        "unchecked/src/lib.rs",
        "pub fn sum(bytes: &[u8]) -> u64 { bytes.iter().sum::<u8>().into() }",
    );
    assert_has(&cargo(&project, "run").prints(), "attempt to add with overflow");
}

#[test]
#[ignore = "needs sccache, which `cargo xtask test unit` installs"]
fn sccache_serves_a_library_together_with_its_bitcode() {
    let sccache = std::env::var_os("WARPWAY_TEST_SCCACHE").expect("the path of sccache");
    let project = computing("served", "macros::first_of_set!() + macros::clock!()");
    let folder = tempfile::tempdir().unwrap();
    let variables = [
        ("SCCACHE_DIR", folder.path().join("cache")),
        ("SCCACHE_SERVER_UDS", folder.path().join("socket")),
        ("SCCACHE_CONF", folder.path().join("none.toml")),
        ("SCCACHE_IDLE_TIMEOUT", "300".into()),
    ];
    let server = |argument| Command::new(&sccache).arg(argument).envs(variables.clone()).prints();
    let run = || {
        // Cargo compiles the library again, though its text is the same.
        project.append("src/lib.rs", "");
        let mut cargo = cargo(&project, "run");
        agreed(cargo.env("RUSTC_WRAPPER", &sccache).envs(variables.clone()).prints())
    };
    server("--start-server");
    let first = run();
    // Another expansion leaves other bitcode in the target folder.
    project.append("src/lib.rs", "");
    assert_ne!(agreed(cargo(&project, "run").prints()), first);
    assert_eq!(run(), first, "the library was not from the cache");
    server("--stop-server");
}

#[test]
fn a_wrapper_that_serves_a_library_without_its_bitcode_is_refused() {
    let project = computing("bare", "1");
    assert_eq!(cargo(&project, "run").prints(), "1 1");
    project.replace("src/lib.rs", "1", "2");
    // As if it compiled elsewhere, and brought back only what cargo has asked for.
    let text = r#"case "$*" in *'--crate-name bare'*src/lib.rs*) ;; *) exec "$@"; esac
        shift
        for word; do shift; [ "$word" = -Csave-temps ] || set -- "$@" "$word"; done
        exec rustc "$@""#;
    let script = project.write_script("wrapper", text);
    let errors = cargo(&project, "run").env("RUSTC_WRAPPER", script).exits(101).err;
    assert_has(&errors, "the compilation of `bare` has left no bitcode");
}

#[test]
fn an_incremental_build_keeps_the_units_that_it_uses_again() {
    let project = computing("resumed", "tens::get() + ones::get()");
    let module = |name, value| {
        format!("\nmod {name} {{ #[inline(never)] pub fn get() -> u64 {{ {value} }} }}")
    };
    project.append("src/lib.rs", &(module("tens", 10) + &module("ones", 1)));
    project
        .append("Cargo.toml", "[profile.dev.package.resumed]\nincremental = true\nopt-level = 0");
    let run = || {
        let printed = cargo(&project, "run").env_remove("CARGO_INCREMENTAL").prints();
        let folders = project::kept("resumed").into_iter().flat_map(|path| path.read_dir());
        (agreed(printed), folders.flatten().map(|it| it.unwrap().path()).collect::<Vec<_>>())
    };
    for level in ["opt-level = 0", "opt-level = 2"] {
        project.replace("Cargo.toml", "opt-level = 0", level);
        assert_eq!(run().0, 11);
        let start = std::time::SystemTime::now();
        project.replace("src/lib.rs", "{ 1 }", "{ 2 }");
        let (number, files) = run();
        assert_eq!(number, 12);
        let is_new = |it: &&std::path::PathBuf| it.metadata().unwrap().modified().unwrap() > start;
        let sessions: Vec<_> =
            files.iter().filter(|it| it.ends_with("session")).filter(is_new).collect();
        for session in &sessions {
            let mut units = files.iter().filter(|it| it.parent() == session.parent());
            assert!(units.any(|it| !is_new(&it)), "nothing beside {session:?} was used again");
        }
        assert_eq!(sessions.len(), 2, "the library and the program are both incremental");

        // A build is killed after rustc has saved its session, and before the bitcode is kept.
        project.replace("src/lib.rs", "{ 10 }", "{ 30 }");
        let kill = "case \"$*\" in *'--crate-name resumed'*src/lib.rs*) kill -9 $PPID; esac";
        let script = project.write_script("wrapper", &format!("\"$@\" || exit\n{kill}"));
        cargo(&project, "run")
            .env_remove("CARGO_INCREMENTAL")
            .env("RUSTC_WRAPPER", script)
            .exits(101);
        assert_eq!(run().0, 32);
        project.replace("src/lib.rs", "{ 30 }", "{ 10 }");
        project.replace("src/lib.rs", "{ 2 }", "{ 1 }");
    }
}
