//! The `vulkan` device on lavapipe, as it is and passed off as other GPUs. `cargo xtask test vulkan` installs that,
//! and runs these under the validation layer.

mod gpu;
mod project;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use gpu::Kernel;
use project::{Answer, Project, Run, WARPWAY, assert_has, target};

const BODY: &str = r#"
let device = warpway::Device::open().unwrap();
println!("on {device}");
device.passed_over().iter().for_each(|gpu| println!("{gpu}"));
let run = || -> Result<(), warpway::Error> {
    // Long enough to be copied in parts, which do not start at a multiple of anything.
    let bytes = Vec::from_iter((0..5_000_003u32).map(|i| (i % 251) as u8));
    assert!(device.upload(&bytes)?.to_vec()? == bytes);
    let small: Vec<_> = (0..1000u32).map(|i| device.upload(&[i; 3])).collect::<Result<_, _>>()?;
    assert_eq!(small[777].to_vec()?, [777; 3]);

    let (mut places, step) = (device.zeros(700 * 90)?, |[x, y]: [usize; 2]| (x as f64).sqrt() / (y as f64 + 0.1));
    for _ in 0..320 {
        device.update(&mut device.zeros::<f32>(1)?, (), |_, x, ()| *x += 1.5)?;
    }
    device.tabulate_2d(&mut places, [700, 90], (), move |at, ()| step(at))?;
    assert!(places.to_vec()?.into_iter().eq((0..700 * 90).map(|i| step([i % 700, i / 700]))));
    Ok(())
};
println!("{:?}", run().map_err(|error| error.to_string()));"#;

/// The folder of the mock loader. The program is built by then.
static MOCK: LazyLock<PathBuf> = LazyLock::new(|| {
    Project::program("shaded", "", BODY).cargo("build").exits(0);
    let prefix = PathBuf::from(std::env::var_os("WARPWAY_TEST_LAVAPIPE").unwrap());
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("vulkan");
    std::fs::create_dir_all(&folder).unwrap();
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-o"])
        .arg(folder.join("libvulkan.so.1"))
        .arg("-I")
        .arg(prefix.join("include"));
    cc.arg(format!("-DREAL_LOADER={:?}", prefix.join("lib/libvulkan.so.1")));
    cc.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/gpu/vulkan.c")).exits(0);
    folder
});

fn mocked(mut command: Command, words: &str) -> Command {
    let paths = [
        MOCK.clone(),
        std::env::var_os("WARPWAY_TEST_LAVAPIPE").map(|it| Path::new(&it).join("lib")).unwrap(),
    ];
    command
        .env("LD_LIBRARY_PATH", std::env::join_paths(paths).unwrap())
        .env("MOCK_VULKAN", words)
        .env_remove("WARPWAY_DEVICE");
    command
}

fn program(words: &str) -> Command {
    let mut program = mocked(Command::new(target().join("debug/shaded")), words);
    // The layer knows that lavapipe does not offer subnormal numbers.
    words.contains("keeps").then(|| program.env_remove("VK_LOADER_LAYERS_ENABLE"));
    program
}

fn count(answer: &Answer, what: &str) -> u32 {
    answer
        .err
        .lines()
        .find_map(|line| line.strip_prefix(&format!("mock: {what} ")))
        .unwrap()
        .parse()
        .unwrap()
}

#[test]
#[ignore = "needs lavapipe"]
fn a_small_gpu_gets_split_grids_staged_copies_batches_and_kept_pipelines() {
    let cache = tempfile::tempdir().unwrap();
    let [first, second] =
        [(); 2].map(|()| program("keeps").env("WARPWAY_CACHE", cache.path()).exits(0));
    assert_eq!(first.out, "on vulkan:Mock (Mesa 26)\nOk(())\n");
    assert_eq!(
        [&first, &second].map(|it| count(it, "pipelines from the cache") > 0),
        [false, true]
    );
    // There are 1,600 commands. How many are submitted together depends on how quickly they come.
    assert!(count(&second, "submissions") < 1500, "{}", second.err);
}

#[test]
#[ignore = "needs lavapipe"]
fn a_gpu_without_doubles_gets_them_in_software() {
    let printed = program("no-doubles").env("WARPWAY_DEVICE", "vulkan:mock").prints();
    assert_eq!(printed, "on vulkan:Mock (Mesa 26, may flush subnormals)\nOk(())\n");
}

#[test]
#[ignore = "needs lavapipe"]
fn a_device_that_could_give_other_answers_is_passed_over() {
    let reasons = [
        ("", "needs subnormal `f32` numbers"),
        ("old", "Mesa 22.3.6, which ends long loops early"),
        ("no-longs", "it lacks integers"),
    ];
    for (words, reason) in reasons {
        let printed = program(words).prints();
        assert!(printed.starts_with("on cpu (") && printed.ends_with("Ok(())\n"), "{printed}");
        assert_has(&printed, "vulkan:Mock (");
        assert_has(&printed, reason);
    }
    assert_has(
        &program("old").env("WARPWAY_DEVICE", "vulkan").exits(101).err,
        "ends long loops early",
    );
    // As itself, lavapipe is no GPU.
    let printed = Command::new(target().join("debug/shaded")).env_remove("WARPWAY_DEVICE").prints();
    assert!(printed.starts_with("on cpu (") && !printed.contains("vulkan"), "{printed}");
}

#[test]
#[ignore = "needs lavapipe"]
fn a_lost_device_is_an_error() {
    assert_has(
        &program("keeps lost").prints(),
        "Err(\"Vulkan cannot finish the queued work: The logical device has been lost",
    );
}

#[test]
#[ignore = "needs lavapipe"]
fn the_commands_know_the_device() {
    assert_has(&Command::new(WARPWAY).arg("devices").prints(), "vulkan:llvmpipe");
    let report =
        String::from_utf8(Command::new(WARPWAY).arg("doctor").output().unwrap().stdout).unwrap();
    assert!(
        report
            .lines()
            .any(|line| line.contains("vulkan:llvmpipe") && line.contains("runs a kernel")),
        "{report}"
    );
}

/// The layer must be able to fail the other tests.
#[test]
#[ignore = "needs lavapipe"]
fn the_layer_sees_a_store_past_a_buffer() {
    let kernel = Kernel::new(
        "define void @k(ptr %out, i64 %at) {\n%p = getelementptr i8, ptr %out, i64 %at\nstore i8 1, ptr %p\nret void\n}",
    );
    let store = |at| {
        let mut run = kernel.command("run", &format!("--device vulkan --grid 1 -- u8[8] u64:{at}"));
        run.env("VK_LAYER_GPUAV_ENABLE", "1").env("VK_LAYER_GPUAV_SAFE_MODE", "1").output().unwrap()
    };
    let (within, past) = (store(7), store(600));
    assert!(within.status.success() && !past.status.success(), "{within:?}\n{past:?}");
}

/// Each would nest a hundred deep, if it were written as it stands.
#[test]
#[ignore = "needs lavapipe"]
fn long_chains_of_branches_give_the_cpus_values() {
    let each = |text: &str| String::from_iter((0..100).map(|n| text.replace('N', &n.to_string())));
    let bodies = [
        format!(
            "switch (i) {{ {} }}",
            each("case N: x = x * 3 + N; *o = x; if (x % 7 == 0) break;")
        ),
        format!("{} x = 5;", each("if ((x = x * 5 + N) % 97 == 0) *o = x + N; else ")),
        each("if ((x = x * 5 + N) % 97 == 0) { out[i] = *o + N; return; } *o = x;"),
        format!(
            "for (int k = 0; k < 3; k++) {{ {} }}",
            each("if ((x = x * 5 + N) % 97 == 0) { *o = x; continue; }")
        ),
        format!(
            "{}{}",
            each("if ((x = x * 5 + N) % 97) { *o = x;"),
            each("x = x * 3 + N; *o += x; }")
        ),
        format!("{}{}", each("if (i % 101 == N) goto toN;"), each("toN: x = x * 3 + *o; *o = x;")),
        each(
            "if (x & 64) { if ((x = x * 5 + N) % 197 == 0) { *o = N; goto end; } *o = x; } x += *o + 7;",
        ) + "end:",
        each(
            "for (int k = 0; k < x % 5; k++) if ((x = x * 5 + *o + N) % 397 == 0) { *o = N; goto end; }",
        ) + "end:",
    ];
    // These nest a third as deep each, and call each other from the inside. `v` stays a variable.
    let third = |text: &str| String::from_iter((0..35).map(|n| text.replace('N', &n.to_string())));
    let function = |name, inner| {
        let (way_in, way_out) =
            (third("if ((x = x * 5 + N) % 197) { *o = v = x;"), third("x = x * 3 + v; *o += x; }"));
        format!(
            "__attribute__((noinline)) unsigned {name}(unsigned x, volatile unsigned *o) {{ volatile unsigned v = 0; {way_in} {inner} {way_out} return x; }}"
        )
    };
    let functions =
        [function("h", ""), function("g", "x = h(x, o);"), function("f", "x = g(x, o);")].concat();
    let folder = tempfile::tempdir().unwrap();
    for body in bodies.into_iter().chain(["x = f(x, o);".into()]) {
        let head = "unsigned long warpway_global_id(unsigned); void k(unsigned *out) { unsigned i = warpway_global_id(0), x = i;";
        std::fs::write(
            folder.path().join("k.c"),
            format!(
                "{functions} {head} volatile unsigned *o = out + 128 + i; {body} out[i] = x; }}"
            ),
        )
        .unwrap();
        Command::new("clang-22")
            .args(["-O1", "-c", "-emit-llvm", "k.c"])
            .current_dir(&folder)
            .exits(0);
        let run = |device| {
            let launch =
                format!("run k.bc --kernel=k --device={device} --grid=128 --print=0 -- u32[256]");
            Command::new(WARPWAY).args(launch.split(' ')).current_dir(&folder).prints()
        };
        assert!(run("vulkan") == run("cpu:baseline"), "{body:.200}");
    }
}

#[test]
#[ignore = "needs lavapipe"]
fn loops_nest_as_deep_as_lavapipe_can_and_are_an_error_past_that() {
    let nest = |count: usize| {
        let each = |line: &dyn Fn(usize) -> String| String::from_iter((0..count).map(line));
        // Each loop has one round, which the optimiser cannot know.
        let ways_in =
            each(&|n| format!("br label %in{n}\nin{n}:\nstore volatile i32 {n}, ptr %out\n"));
        let ways_out = each(&|n| {
            let header = count - 1 - n;
            format!(
                "%v{n} = load volatile i32, ptr %out\n%c{n} = icmp eq i32 %v{n}, -1\nbr i1 %c{n}, label %in{header}, label %out{n}\nout{n}:\n"
            )
        });
        Kernel::new(&format!("define void @k(ptr %out) {{\n{ways_in}{ways_out}ret void\n}}"))
            .run("vulkan", "--grid 1 --print 0 -- u32[1]")
    };
    assert_eq!(nest(30).succeeded().trim(), "29");
    nest(100).failed_with("nest more than 80 deep");
}

#[test]
#[ignore = "needs lavapipe"]
fn a_shared_byte_that_many_items_store_has_one_of_their_values() {
    let kernel = Kernel::new(
        "declare ptr @warpway_shared(i64, i64)
         declare void @warpway_barrier()
         define void @k(ptr %out) {
           %tile = call ptr @warpway_shared(i64 4, i64 4)
           %id = call i64 @warpway_local_id(i32 0)
           %short = trunc i64 %id to i8
           %bit = shl i8 1, %short
           store volatile i8 %bit, ptr %tile
           call void @warpway_barrier()
           %winner = load volatile i8, ptr %tile
           store i8 %winner, ptr %out
           ret void
         }",
    );
    let printed = kernel.run("vulkan", "--grid 8 --group 8 --print 0 -- u8[1]").succeeded();
    assert!(printed.trim().parse::<u8>().unwrap().is_power_of_two(), "{printed}");
}

#[test]
#[ignore = "needs lavapipe"]
fn local_variables_work_up_to_the_limit_and_are_an_error_past_it() {
    for (bytes, escape) in
        [255u64 << 10, 256 << 10, 5 << 30].into_iter().flat_map(|it| [(it, false), (it, true)])
    {
        // The slot in which the address is kept takes some of the room.
        let (size, last) = (bytes - 32 * u64::from(escape && bytes < 256 << 10), bytes - 64);
        let escape =
            if escape { "%kept = alloca ptr\nstore volatile ptr %slot, ptr %kept" } else { "" };
        let kernel = Kernel::new(&format!(
            "define void @k(ptr %out) {{
               %slot = alloca [{size} x i8], align 4
               {escape}
               %id = call i64 @warpway_local_id(i32 0)
               %last = getelementptr i8, ptr %slot, i64 {last}
               %mine = getelementptr i32, ptr %last, i64 %id
               store volatile i32 77, ptr %mine
               %value = load volatile i32, ptr %last
               store i32 %value, ptr %out
               ret void
             }}"
        ));
        let outcome = kernel.run("vulkan", "--grid 1 --print 0 -- u32[1]");
        if bytes < 256 << 10 {
            assert_eq!(outcome.succeeded().trim(), "77");
        } else {
            outcome.failed_with("bytes of local variables is past the limit of 261120");
        }
    }
}
