//! The compiler as a library, through its public items alone.

mod clang;

use std::cell::RefCell;
use std::path::Path;
use std::process::Command;
use std::rc::Rc;

use warpway::raw::{Argument, Image, Program};
use warpway::{Device, Grid};
use warpway_compiler::llvm::Opcode;
use warpway_compiler::{Cache, Compiled, Compiler, Input, Job, Source, Stage, Toolchain};

const KERNEL: &str = "
    declare i64 @warpway_global_id(i32)
    define i64 @value(i64 %i) {
      %value = add i64 %i, 10
      ret i64 %value
    }
    define void @fill(ptr %out) {
      %i = call i64 @warpway_global_id(i32 0)
      %value = call i64 @value(i64 %i)
      %at = getelementptr i64, ptr %out, i64 %i
      store i64 %value, ptr %at
      ret void
    }";

fn text(text: &str) -> Input {
    Input::Bytes("input.ll".into(), text.into())
}

fn job(input: Input, targets: &[&str]) -> Job {
    Job::new(Source::new([input], "fill"), targets.iter().map(|&it| it.into()).collect())
}

fn compiler() -> Compiler {
    Compiler::new(Toolchain::find().unwrap()).unwrap()
}

/// Has the launcher load the image, and run it on three items.
fn launch(compiled: &Compiled) -> Vec<u64> {
    let device = Device::open_named("cpu").unwrap();
    let out = device.zeros::<u64>(3).unwrap();
    // SAFETY: the compiler has just made the image, and each of its items writes one element.
    unsafe {
        let program = Program::load(&device, Image::from_bytes(&compiled.image).unwrap()).unwrap();
        program.launch(Grid::items([3]), &[Argument::buffer(&out)]).unwrap();
    }
    out.to_vec().unwrap()
}

#[test]
fn added_passes_change_the_code_and_observers_see_every_stage() {
    let (mut compiler, seen) = (compiler(), Rc::new(RefCell::new(Vec::new())));
    let job = job(text(KERNEL), &["cpu:baseline"]);
    assert_eq!(launch(&compiler.compile(&job).unwrap()), [10, 11, 12]);
    compiler.add_pass(Stage::Linked, "add-more", |run, module| {
        let sums = module.instructions().into_iter().filter(|it| it.is(Opcode::Add));
        sums.for_each(|sum| sum.set_operand(1, module.i64(7700)));
        run.warn("it adds more");
        Ok(())
    });
    let log = Rc::clone(&seen);
    compiler.observe(move |stage, target, text| {
        log.borrow_mut().push((stage, target.to_owned(), text.contains("7700")));
    });
    let compiled = compiler.compile(&job).unwrap();
    assert_eq!(launch(&compiled), [7700, 7701, 7702]);
    assert_eq!(compiled.warnings, ["it adds more"]);
    let expected = Stage::ALL.map(|stage| {
        let target = if stage > Stage::Portable { "cpu:baseline" } else { "" };
        (stage, target.to_owned(), stage > Stage::Input)
    });
    assert_eq!(*seen.borrow(), expected);
}

#[test]
fn a_pass_that_goes_wrong_is_named_and_the_compiler_lives_on() {
    let job = job(text(KERNEL), &["cpu:baseline"]);
    let mut breaking = compiler();
    breaking.add_pass(Stage::Portable, "breaker", |run, module| {
        run.entry(module).add_block("unfinished");
        Ok(())
    });
    let error = breaking.compile(&job).unwrap_err().to_string();
    assert!(error.starts_with("the added pass `breaker` left invalid IR"), "{error}");
    let mut endless = compiler();
    endless.add_pass(Stage::Input, "again", |run, _| run.compiler().compile(run.job()).map(drop));
    for _ in 0..2 {
        assert_eq!(
            endless.compile(&job).unwrap_err().to_string(),
            "jobs start jobs more than 32 deep"
        );
    }
}

#[test]
fn libraries_give_what_is_missing_and_overrides_replace_by_name() {
    let library = clang::compile(
        "long value(long i) { return 1000; }
         long twice(long i) { return 2 * value(i); }
         int narrow(int i) { return i; }
         void unused(void) { extern void undefined(void); undefined(); }",
        &["-O0", "-c", "-emit-llvm"],
    );
    let (compiler, mut job) = (compiler(), job(text(KERNEL), &["cpu:baseline"]));
    job.libraries = vec![library];
    assert_eq!(launch(&compiler.compile(&job).unwrap()), [10, 11, 12]);
    let overriding = |old: &str, new: &str| {
        let mut job = job.clone();
        job.overrides = vec![(old.into(), new.into())];
        compiler.compile(&job).map(|it| launch(&it)).map_err(|error| error.to_string())
    };
    assert_eq!(overriding("value", "twice"), Ok(vec![20, 22, 24]));
    assert!(overriding("value", "narrow").unwrap_err().contains("cannot override `value`"));
    assert!(overriding("valu", "twice").unwrap_err().contains("there is no such function"));
    assert!(overriding("value", "absent").unwrap_err().contains("no function `absent`"));

    let (start, end) = (KERNEL.find("define i64").unwrap(), KERNEL.find("define void").unwrap());
    let declared = [&KERNEL[..start], "declare i64 @value(i64)\n", &KERNEL[end..]].concat();
    job.source = Source::new([text(&declared)], "fill");
    assert_eq!(launch(&compiler.compile(&job).unwrap()), [1000; 3]);
}

#[test]
fn a_plain_function_keeps_its_signature() {
    let source = "#include <math.h>
        struct big { long a, b, c; };
        struct big spread(signed char by, double x) { return (struct big){by, fmod(x, 4), -by}; }
        int checked(int x) { if (x < 0) __builtin_trap(); return x + 1; }
        void *takes(void) { return __builtin_malloc(8); }";
    let (input, compiler) = (clang::compile(source, &["-O0", "-c", "-emit-llvm"]), compiler());
    let job =
        |name, target: &str| Job::function(Source::new([input.clone()], name), vec![target.into()]);

    let folder = tempfile::tempdir().unwrap();
    let main = "struct big { long a, b, c; } spread(signed char, double); int checked(int);
        int main(void) { struct big it = spread(-3, 10.5); return 50 + it.a + it.b * it.c + checked(4); }";
    std::fs::write(folder.path().join("main.c"), main).unwrap();
    for name in ["spread", "checked"] {
        let object = compiler.compile(&job(name, "cpu")).unwrap().files.remove(0);
        std::fs::write(folder.path().join(format!("{name}.o")), object).unwrap();
    }
    let mut link = Command::new("cc");
    assert!(
        link.args(["main.c", "spread.o", "checked.o"])
            .current_dir(&folder)
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(Command::new(folder.path().join("a.out")).status().unwrap().code(), Some(58));

    let ptx = compiler.compile(&job("checked", "ptx")).unwrap().files.remove(0);
    let ptx = String::from_utf8(ptx).unwrap();
    assert!(ptx.contains(".visible .func  (.param .b32 func_retval0) checked("), "{ptx}");
    let error = |name, target| compiler.compile(&job(name, target)).unwrap_err().to_string();
    assert_eq!(error("checked", "spirv"), "the target `spirv` compiles no plain functions");
    assert!(error("takes", "cpu").contains("`takes` allocates, which only a kernel can"));

    let code = compiler.jit(&job("checked", "cpu")).unwrap();
    // SAFETY: this is its signature, and `code` outlives the calls.
    let checked: extern "C" fn(i32) -> i32 = unsafe { std::mem::transmute(code.address()) };
    assert_eq!((checked(41), code.take_fault()), (42, None));
    assert_eq!(checked(-1), 0);
    assert!(code.take_fault().is_some() && code.take_fault().is_none());
}

#[test]
fn a_table_that_precedes_its_entries_compiles_to_the_same_bytes_each_time() {
    let names: Vec<_> = (0..40).map(|index| format!("@entry{index}")).collect();
    let entries = names.iter().zip(0..).map(|(name, at)| format!("{name} = constant i64 {at}\n"));
    let kernel = format!(
        "@table = constant [40 x ptr] [ptr {}]
         {}
         declare i64 @warpway_global_id(i32)
         define void @fill(ptr %out) {{
           %i = call i64 @warpway_global_id(i32 0)
           %place = getelementptr ptr, ptr @table, i64 %i
           %entry = load ptr, ptr %place
           %value = load i64, ptr %entry
           %at = getelementptr i64, ptr %out, i64 %i
           store i64 %value, ptr %at
           ret void
         }}",
        names.join(", ptr "),
        entries.collect::<String>()
    );
    let targets = ["cpu:baseline", "ptx", "gcn", "spirv", "metal"];
    let mut compiler = compiler();
    compiler.set_cache(None);
    let compile = || compiler.compile(&job(text(&kernel), &targets)).unwrap();
    let first = compile();
    assert_eq!(launch(&first), [0, 1, 2]);
    assert!((0..3).all(|_| compile().image == first.image));
}

fn entries(folder: &Path) -> Vec<std::path::PathBuf> {
    let list = |folder: &Path| folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    list(&folder.join("entries")).flat_map(|shard| list(&shard)).collect()
}

#[test]
fn the_cache_goes_by_what_the_kernel_reaches() {
    let (mut compiler, folder) = (compiler(), tempfile::tempdir().unwrap());
    let targets = ["cpu:baseline", "ptx"];
    // This has the compiler fetch the device runtime, from the cache that the other tests share.
    compiler
        .compile(&job(text(&KERNEL.replace("10", &std::process::id().to_string())), &targets))
        .unwrap();
    compiler.set_cache(Some(Cache::at(folder.path(), 1 << 30)));
    let compile = |source: &str, targets: &[&str]| {
        let compiled = compiler.compile(&job(text(source), targets)).unwrap();
        (compiled.timings.len() == 1, launch(&compiled), compiled.image)
    };
    let (was_cached, results, image) = compile(KERNEL, &targets);
    assert!(!was_cached && results == [10, 11, 12]);
    let unrelated = format!("define void @other() {{ ret void }}\n{KERNEL}");
    assert_eq!(compile(&unrelated, &targets), (true, results.clone(), image.clone()));
    assert!(!compile(KERNEL, &targets[..1]).0);
    let (was_cached, changed, _) = compile(&KERNEL.replace("10", "20"), &targets);
    assert!(!was_cached && changed == [20, 21, 22]);

    entries(folder.path()).iter().for_each(|entry| std::fs::write(entry, [7; 999]).unwrap());
    assert_eq!(compile(KERNEL, &targets), (false, results, image));
    assert!(compile(KERNEL, &targets).0);
}

#[test]
fn a_rust_panic_can_be_formatted_on_the_device_and_std_can_be_overridden() {
    let folder = tempfile::tempdir().unwrap();
    let source = r#"
        #[no_mangle] pub extern "C" fn fill(out: &f64) { panic!("{:.2} is too small", *out) }
        #[no_mangle] pub fn dots(_: &f64, f: &mut std::fmt::Formatter) -> std::fmt::Result { f.write_str("...") }"#;
    std::fs::write(folder.path().join("k.rs"), source).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args(["--crate-type=lib", "--emit=llvm-bc", "k.rs"]).current_dir(&folder);
    assert!(rustc.status().unwrap().success());
    let (compiler, mut job) =
        (compiler(), job(folder.path().join("k.bc").into(), &["cpu:baseline"]));
    let fault = |job: &Job| {
        let image = Image::from_bytes(&compiler.compile(job).unwrap().image).unwrap();
        let (has_reporter, device) = (image.reporter.is_some(), Device::open_named("cpu").unwrap());
        let value = device.upload(&[0.125f64]).unwrap();
        // SAFETY: the compiler has just made the image, which reads one number.
        let outcome = unsafe {
            Program::load(&device, image)
                .unwrap()
                .launch(Grid::items([1]), &[Argument::buffer(&value)])
        };
        (has_reporter, outcome.unwrap_err().to_string())
    };
    assert!(matches!(fault(&job), (true, message) if message.contains("0.12 is too small")));
    job.formats_on_device = true;
    assert!(matches!(fault(&job), (false, message) if message.contains("0.12 is too small")));
    job.overrides = vec![("<f64 as core::fmt::Display>::fmt".into(), "dots".into())];
    assert!(fault(&job).1.contains("... is too small"));
}

#[test]
fn a_wide_integer_argument_has_zeros_above_its_value() {
    let wide = "define void @fill(ptr %out, i128 %x) { store i128 %x, ptr %out, align 8 ret void }";
    let compiled = compiler().compile(&job(text(wide), &["cpu:baseline"])).unwrap();
    let device = Device::open_named("cpu").unwrap();
    let out = device.filled(2, 7u64).unwrap();
    // SAFETY: the compiler has just made the image, and its one item writes two elements.
    unsafe {
        let program = Program::load(&device, Image::from_bytes(&compiled.image).unwrap()).unwrap();
        let launch = |bits| {
            program.launch(Grid::items([1]), &[Argument::buffer(&out), Argument::int(!0, bits)])
        };
        launch(128).unwrap();
        assert!(launch(256).unwrap_err().to_string().contains("more than 128 bits"));
    }
    assert_eq!(out.to_vec().unwrap(), [!0, 0]);
}
