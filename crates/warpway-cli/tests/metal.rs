//! What is hard for Metal, run on `emulate:metal` against the CPU, and libraries as inputs.

mod gpu;

use std::fmt::Write;
use std::process::Command;

use gpu::{Kernel, RECURSIVE, finish};
use warpway_metallib::Library;

#[track_caller]
fn agree(kernel: &str, rest: &str) -> String {
    let kernel = Kernel::new(kernel);
    let expected = kernel.run("cpu:baseline", rest).succeeded();
    assert_eq!(kernel.run("emulate:metal", rest).succeeded(), expected);
    expected
}

/// Each item picks one of five places, and reaches it by the way that `$WAY` says.
const ANYWHERE: &str = "
declare ptr @warpway_shared(i64, i64)
declare ptr @warpway_shared_dynamic()
@table = constant [2 x i32] [i32 10, i32 20]
@counter = global [8 x i32] zeroinitializer
define internal ptr @pass(ptr %p) noinline { ret ptr %p }
define void @k(ptr %out, ptr %buffer) {
  %id = call i64 @warpway_global_id(i32 0)
  %slot = alloca i32
  %holder = alloca ptr
  %tile = call ptr @warpway_shared(i64 32, i64 4)
  %late = call ptr @warpway_shared_dynamic()
  %in.tile = getelementptr i32, ptr %tile, i64 %id
  %in.late = getelementptr i32, ptr %late, i64 %id
  %in.buffer = getelementptr i32, ptr %buffer, i64 %id
  %in.counter = getelementptr i32, ptr @counter, i64 %id
  store i32 1, ptr %slot
  store i32 2, ptr %in.tile
  store i32 3, ptr %in.late
  store i32 4, ptr %in.buffer
  %is0 = icmp eq i64 %id, 0
  %is1 = icmp eq i64 %id, 1
  %is2 = icmp eq i64 %id, 2
  %is3 = icmp eq i64 %id, 3
  %is4 = icmp eq i64 %id, 4
  %p0 = select i1 %is0, ptr %slot, ptr %in.counter
  %p1 = select i1 %is1, ptr %in.tile, ptr %p0
  %p2 = select i1 %is2, ptr %in.late, ptr %p1
  %p = select i1 %is3, ptr %in.buffer, ptr %p2
  %old = atomicrmw add ptr %p, i32 100 monotonic
  %any = select i1 %is4, ptr getelementptr (i32, ptr @table, i64 1), ptr %p
  $WAY
  %x = load volatile i32, ptr %reached
  %same = icmp eq ptr %reached, %slot
  %y = select i1 %same, i32 7, i32 %x
  %to = getelementptr i32, ptr %out, i64 %id
  store i32 %y, ptr %to
  ret void
}";

#[test]
fn one_pointer_reaches_every_memory_by_every_way() {
    for way in [
        "%reached = call ptr @pass(ptr %any)",
        "store volatile ptr %any, ptr %holder\n%reached = load volatile ptr, ptr %holder",
        "%number = ptrtoint ptr %any to i64\n%hidden = xor i64 %number, 1
         store volatile i64 %hidden, ptr %holder\n%back = load volatile i64, ptr %holder
         %found = xor i64 %back, 1\n%reached = inttoptr i64 %found to ptr",
    ] {
        let rest = "--grid 6 --group 6 --shared 24 --print 0 -- u32[6] u32[6]";
        assert_eq!(agree(&ANYWHERE.replace("$WAY", way), rest), "7\n102\n103\n104\n20\n100\n");
    }
}

#[test]
fn variables_and_constants_may_point_to_each_other() {
    let kernel = "
        @text = constant [3 x i8] c\"abc\"
        @cursor = global ptr getelementptr (i8, ptr @text, i64 1)
        @places = constant [2 x ptr] [ptr @cursor, ptr @other]
        @other = global ptr @other
        define void @k(ptr %out, i64 %which) {
          %at = getelementptr ptr, ptr @places, i64 %which
          %place = load ptr, ptr %at
          %old = load ptr, ptr %place
          %next = getelementptr i8, ptr %old, i64 1
          store ptr %next, ptr %place
          %now = load volatile ptr, ptr @cursor
          %byte = load i8, ptr %now
          store i8 %byte, ptr %out
          ret void
        }";
    assert_eq!(agree(kernel, "--grid 1 --print 0 -- u8[1] u64:0"), "99\n");
    assert_eq!(agree(kernel, "--grid 1 --print 0 -- u8[1] u64:1"), "98\n");
}

#[test]
fn pointers_past_the_limit_of_buffers_go_in_the_block() {
    let parameters: Vec<_> = (0..40).map(|at| format!("ptr %p{at}, i8 %v{at}")).collect();
    let mut kernel = format!("define void @k({}) {{\n", parameters.join(", "));
    let (mut printed, mut arguments) = (String::new(), String::new());
    for at in 0..40 {
        writeln!(kernel, "store i8 %v{at}, ptr %p{at}").unwrap();
        write!(printed, " --print {}", 2 * at).unwrap();
        write!(arguments, " u8[1] u8:{at}").unwrap();
    }
    let out = agree(&(kernel + "ret void\n}"), &format!("--grid 1{printed} --{arguments}"));
    assert!(out.lines().map(|line| line.parse::<u8>().unwrap()).eq(0..40));
}

#[test]
fn wide_atomics_carry_between_their_halves_also_where_lanes_diverge() {
    let kernel = "
        declare ptr @warpway_shared(i64, i64)
        declare void @warpway_barrier()
        declare i32 @warpway_subgroup_ballot(i32)
        define void @k(ptr %out) {
        start:
          %id = call i64 @warpway_local_id(i32 0)
          %sum = call ptr @warpway_shared(i64 8, i64 8)
          store atomic i64 0, ptr %sum monotonic, align 8
          call void @warpway_barrier()
          %odd = trunc i64 %id to i1
          br i1 %odd, label %add, label %vote
        add:
          atomicrmw add ptr %sum, i64 3000000000 monotonic
          br label %vote
        vote:
          %lanes = call i32 @warpway_subgroup_ballot(i32 1)
          %votes = zext i32 %lanes to i64
          call void @warpway_barrier()
          %total = load atomic i64, ptr %sum monotonic, align 8
          %both = add i64 %total, %votes
          atomicrmw add ptr %out, i64 %both monotonic
          ret void
        }";
    let expected = 128 * (32 * 3_000_000_000 + u64::from(u32::MAX));
    assert_eq!(agree(kernel, "--grid 128 --group 64 --print 0 -- u64[1]"), format!("{expected}\n"));
}

#[test]
fn vectors_of_doubles_are_exact_down_to_denormals() {
    let kernel = "
        define void @k(ptr %out, double %x, i128 %wide) {
          %lanes = bitcast i128 %wide to <4 x i32>
          %turned = shufflevector <4 x i32> %lanes, <4 x i32> zeroinitializer, <4 x i32> <i32 1, i32 0, i32 4, i32 2>
          %least = call <4 x i32> @llvm.umin(<4 x i32> %lanes, <4 x i32> %turned)
          %floats = uitofp <4 x i32> %least to <4 x double>
          %one = insertelement <4 x double> splat (double 0.1), double %x, i32 1
          %fused = call <4 x double> @llvm.fma(<4 x double> %floats, <4 x double> %one, <4 x double> %one)
          %roots = call <4 x double> @llvm.sqrt(<4 x double> %fused)
          store <4 x double> %roots, ptr %out, align 8
          ret void
        }";
    agree(kernel, "--grid 1 --print 0 -- u64[4] f64:1e-310 u128:0x500000004000000030000000f");
}

#[test]
fn the_limits_of_a_launch_are_metals() {
    let kernel = Kernel::new(&ANYWHERE.replace("$WAY", "%reached = freeze ptr %any"));
    kernel
        .run("emulate:metal", "--grid 6 --group 6 --shared 32740 -- u32[6] u32[6]")
        .failed_with("past Metal's limit of 32768");
    let kernel = Kernel::new(RECURSIVE);
    let mut deep = kernel.command("run", "--device emulate:metal --grid 1 -- u64[1] u64:1");
    finish(deep.env("WARPWAY_STACK_SIZE", "33K")).failed_with("32768 bytes of stack");
}

#[test]
fn a_library_is_the_same_each_time_and_is_an_input() {
    let kernel = Kernel::new(gpu::REVERSE);
    let compile = || kernel.command("compile", "--target metal:26 -o -").output().unwrap().stdout;
    let bytes = compile();
    assert!(bytes == compile());
    let library = Library::from_bytes(&bytes).unwrap();
    for content in [&bytes[..], library.functions()[0].module()] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        let mut translate = Command::new(env!("CARGO_BIN_EXE_warpway"));
        translate.arg("translate").arg(file.path()).args(["--to", "ll", "-o", "-"]);
        let text = finish(&mut translate).succeeded();
        assert!(text.contains("air64_v28-apple-macosx26") && text.contains("@air.wg.barrier"));
    }
}
